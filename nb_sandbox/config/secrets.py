"""Which of the variables that a sandbox is given are kept out of its output."""

from __future__ import annotations

import re

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|APIKEY|ACCESSKEY|CONNECTION_STRING"
    r"|DATABASE_URL|(?:^|_)(?:KEYS?|PASS|AUTH\w*|PAT|DSN|JWT|BEARER|CREDS?|SESSION|WEBHOOK)(?:_|$)"
    r"|._PWD$",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?|[a-z]{1,15}|[A-Z][a-z]{0,14}|[A-Z]{1,15}")
"""A number, or one plain word, which a boolean is too."""


def looks_secret(name: str, value: str = "") -> bool:
    return bool(_SECRET_NAME.search(name) or re.search(r"://[^/\s@]*:[^/\s@]+@", value))


def should_mask(name: str, value: str, *, private: bool) -> bool:
    """``private``: it was forwarded or read from a file, and not typed as part of ``env``.

    Masking a value as short or as common as "1" or "production" would only garble the output.
    """
    if looks_secret(name, value):
        return len(value) >= 4
    return private and len(value) >= 6 and not _HARMLESS.fullmatch(value)
