"""Makes untrusted text safe to quote."""

from __future__ import annotations

import re

MASK = "***"
"""What stands in the place of a forwarded value."""

_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]"


def one_line(text: str, limit: int = 500) -> str:
    """Cut text short, and replace whatever could end, hide or reorder a line of our own."""
    text = text[:limit]
    return text if text.isascii() and text.isprintable() else re.sub(_UNPRINTABLE, "\ufffd", text)
