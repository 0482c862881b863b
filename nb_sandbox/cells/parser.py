"""Reads the ``%%sandbox`` line of a cell, without IPython."""

from __future__ import annotations

import re
from typing import Literal

_HEADER = re.compile(r"\s*%%(?:nb_)?sandbox(?:[ \t]+([^\r\n]*))?(?:\r\n|\r|\n|\Z)")
_OURS = re.compile(r"^(?:%(?:re)?load_ext[ \t]+nb_sandbox|%(?:nb_)?sandbox)\b.*$", re.MULTILINE)


def split(source: str) -> tuple[str, str] | None:
    """The flags and the body of a ``%%sandbox`` cell, or None for any other."""
    header = _HEADER.match(source)
    return (header[1] or "", source[header.end() :]) if header else None


def contained(source: str) -> tuple[Literal["python", "bash"], str]:
    """A cell of a notebook that runs in a sandbox as a whole: its language, and its code.

    Such a notebook is hostile, so of our own magics only the choice of language counts.
    """
    flags, body = split(source) or ("", source)
    if {"bash", "sh"} & set(re.sub(r"(?:-[nio]|--cwd|--result)\s+\S+", "", flags).split()):
        return "bash", body
    return "python", _OURS.sub("", body)
