"""Which of a sandbox's file names mean the same on the host, and no other file."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from . import WINDOWS

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"\\|?*]')
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\..*)?", re.I | re.S)


def objection_on_windows(path: str) -> str:
    """Say why Windows would take a relative path for something else. Empty if it wouldn't."""
    for name in path.split("/"):
        if found := _FORBIDDEN.search(name):
            shown = found[0] if found[0].isprintable() else "control character"
            return f"a name on Windows can't hold a {shown}"
        if name.endswith((".", " ")) and name not in (".", ".."):
            return "a name on Windows can't end in a dot or a space"
        if device := _DEVICE.fullmatch(name):
            return f"Windows takes {device[1].upper()} for a device"
    return ""


def objection(path: str) -> str:
    """Say why the host must not even look this relative path up. Empty if it may."""
    return objection_on_windows(path) if WINDOWS else ""


def folded(name: str) -> str:
    """Names that a disk may take for the same are equal in this form."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())


class Spellings:
    """Tells a file's own name from another that the disk takes for it. It lists a folder once.

    That is one in another case or with its accents stored otherwise, or a short one, as ``GIT~1``.
    """

    def __init__(self) -> None:
        self._listed: dict[str, set[str] | None] = {}

    def is_alias(self, path: str | Path) -> bool:
        if not os.path.lexists(path):
            return False
        folder, name = os.path.split(path)
        if folder not in self._listed:
            try:
                self._listed[folder] = set(os.listdir(folder or "."))
            except OSError:
                self._listed[folder] = None
        names = self._listed[folder]
        return names is not None and name not in names
