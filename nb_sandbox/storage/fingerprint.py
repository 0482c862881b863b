"""``NotebookFingerprint``: how to know a notebook again, after a save, a rename or a move."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import stat
import struct
from dataclasses import dataclass, field
from pathlib import Path

from .. import system

_MAX_NOTEBOOK = 200 << 20
_ENOUGH_CELLS = 3
"""Notebooks that have nothing to do with each other often begin with a cell or two alike."""

_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


@dataclass(frozen=True)
class NotebookFingerprint:
    """A notebook's file at one moment. Times are in nanoseconds, and ``born`` is 0 if unknown."""

    device: int
    inode: int
    born: int
    modified: int
    cell_ids: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """A digest of each cell that isn't empty."""

    @classmethod
    def of(cls, path: str) -> NotebookFingerprint | None:
        try:
            info = os.stat(path)
        except OSError:
            return None
        if not stat.S_ISREG(info.st_mode):
            return None
        cells = _cells(path) if info.st_size <= _MAX_NOTEBOOK else ([], [])
        return cls(info.st_dev, info.st_ino, birth_time(path, info), info.st_mtime_ns, *cells)

    def is_same_file(self, now: NotebookFingerprint | None) -> bool:
        """Inodes are used again, so one counts only with its time of birth, or its content."""
        if now is None or now.inode != self.inode:
            return False
        if self.born and now.born:
            # A device's number may change when it is mounted again.
            return self.born == now.born
        return self.device == now.device and (self.modified == now.modified or self.resembles(now))

    def resembles(self, now: NotebookFingerprint | None) -> bool:
        """Whether that is a version of this notebook, or of a copy of it."""
        if now is None:
            return False
        if set(self.cell_ids) & set(now.cell_ids):
            return True
        shared = len(set(self.sources) & set(now.sources))
        if self.cell_ids and now.cell_ids and shared < _ENOUGH_CELLS:
            return False
        return 2 * shared > len(self.sources)

    def find_beside(self, path: str) -> str | None:
        """Return the notebook in this path's folder that is this very file."""
        with contextlib.suppress(OSError), os.scandir(os.path.dirname(path)) as entries:
            for entry in entries:
                # An editor may rename a file to make its backup, which is hidden or ends otherwise.
                if entry.name.endswith(".ipynb") and not entry.name.startswith("."):
                    same_inode = os.lstat(entry.path).st_ino == self.inode
                    if same_inode and self.is_same_file(NotebookFingerprint.of(entry.path)):
                        return entry.path
        return None


def _cells(path: str) -> tuple[list[str], list[str]]:
    try:
        cells = json.loads(Path(path).read_bytes())["cells"]
        ids = {str(cell.get("id", "")) for cell in cells}
        texts = {"".join(cell["source"]).strip().encode(errors="replace") for cell in cells}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [], []
    # Some tools number the cells of every notebook from 0.
    telling = sorted(each for each in ids if len(each.removeprefix("cell-")) > 4)
    return telling, sorted(hashlib.sha256(text).hexdigest()[:12] for text in texts if text)


def birth_time(path: str, info: os.stat_result) -> int:
    """In nanoseconds, or 0 if the disk doesn't say."""
    if not system.LINUX:
        return int(getattr(info, "st_birthtime", 0) * 1e9)
    # Python's own stat doesn't ask Linux for it.
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        found = ctypes.create_string_buffer(_STATX_SIZE)
        failed = ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found)
        if not failed and struct.unpack_from("I", found)[0] & _STATX_BTIME:
            seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
            return int(seconds * 10**9 + nanoseconds)
    return 0
