"""``HostUnpacker``: unpacks a sandbox's folder onto a disk whose names may not be Linux's."""

from __future__ import annotations

import os

from ..errors import TransferError
from ..protocol import tree
from ..protocol.text import one_line
from ..system import names


class HostUnpacker(tree.Unpacker):
    """It leaves out a name that the disk would take for a device, a stream or another's twin."""

    def __init__(self, target: str, name: str, limit: int, *, overwrite: bool) -> None:
        super().__init__(target, name, limit, overwrite=overwrite)
        self._spellings = names.Spellings()
        self._folded: dict[str, str] = {}

    def _accepts(self, name: str, staged: str) -> bool:
        if names.objection(name):
            return False
        first = self._folded.setdefault(names.folded(name), name)
        if first == name:
            # On Windows, a file also answers to a short name.
            return "~" not in name or not names.Spellings().is_alias(staged)
        # A link is made last, so the disk can't yet say whether it tells the two apart.
        return not (os.path.lexists(staged) or self._ignores_case())

    def _ignores_case(self) -> bool:
        folder, draft = os.path.split(self._stage)
        return os.path.lexists(os.path.join(folder, draft.upper()))

    def _make_stage(self, is_file: bool) -> None:
        if is_file and self._name and os.path.isdir(self.target):
            check_name(self.target, self._name)
        super()._make_stage(is_file)

    def _check_existing(self, destination: str) -> None:
        if self._spellings.is_alias(destination):
            raise _taken(destination)


def check_name(folder: str, name: str) -> None:
    """Refuse to put a file of the sandbox's in a folder under its own name, if that is unsafe."""
    if why := names.objection(name):
        raise TransferError(
            f"Can't download {one_line(name, 80)} under that name: {why}. Give it another."
        )
    if names.Spellings().is_alias(path := os.path.join(folder, name)):
        raise _taken(path)


def _taken(path: str) -> TransferError:
    return TransferError(
        f"Nothing was downloaded: this disk takes {one_line(path, 200)} for another file that is "
        "there, whose name is spelled differently. Rename one of them, or use another folder."
    )
