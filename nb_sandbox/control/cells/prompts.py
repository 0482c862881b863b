"""Marks a sandbox's own prompt, so that it can't pass for the host's, Jupyter's or the system's."""

from __future__ import annotations

import re

from ...displays import plain
from ...project.changes import visible

MARK = "[sandbox] "
WIDTH, MAX_LINES = 80, 40

_PIECE = re.compile(rf".{{1,{WIDTH}}}$|.{{1,{WIDTH}}} |.{{{WIDTH}}}")


def marked(prompt: str) -> str:
    """Every line starts with the mark, and is too short for a page to wrap it past that."""
    text = plain(prompt[-WIDTH * MAX_LINES :]).expandtabs(4)
    lines = [piece for line in text.split("\n") for piece in _PIECE.findall(visible(line)) or [""]]
    return "\n".join(MARK + line for line in lines[-MAX_LINES:])
