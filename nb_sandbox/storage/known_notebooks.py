"""What the host knows of a notebook, whatever its file says: its kernel, and its cells' marks.

Each entry is stored twice, under the notebook's path and under its file's inode. So it is found
with no search, both after an editor has replaced the file and after the file was moved.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import SandboxError
from ..system import formats
from .fingerprint import birth_time

FORMAT = 1
FOLDER = "notebooks"


@dataclass(frozen=True)
class NotebookEntry:
    kernel: str = ""
    """The sandboxed kernel that it must run in. Empty if it may run in any."""
    marks: tuple[str, ...] = ()
    """A digest of each saved cell whose outputs came from a sandbox, the oldest first."""


class KnownNotebooks:
    """Every method raises ``SandboxError`` rather than take a sandboxed notebook for another."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / FOLDER

    def find(self, notebook: str) -> NotebookEntry:
        kernel, marks = "", dict[str, None]()
        for file, modified in self._files(notebook):
            stored = _read(file)
            if stored and stored["modified"] == modified:
                kernel = stored["kernel"] or kernel
                marks |= dict.fromkeys(stored["marks"])
        return NotebookEntry(kernel, tuple(marks))

    def keep(self, notebook: str, entry: NotebookEntry) -> None:
        """Writes only what differs, so it is also the way to take up a move or a replacement."""
        fields = {"path": _real(notebook), "kernel": entry.kernel, "marks": [*entry.marks]}
        try:
            for file, modified in self._files(notebook):
                stored = {"format": FORMAT, **fields, "modified": modified}
                if entry == NotebookEntry():
                    if file.exists():
                        file.unlink()
                elif _read(file) != stored:
                    self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._folder.mkdir(mode=0o700, exist_ok=True)
                    formats.write(file, FORMAT, stored)
        except OSError as error:
            raise SandboxError(
                f"Can't note in {self._folder} which notebooks are sandboxed: {error.strerror}. "
                "Make room there, or set NB_SANDBOX_STATE_DIR to a folder that you can write to."
            ) from None

    def within(self, folder: str) -> Iterator[str]:
        """Yield the relative path of each notebook below a folder. This reads every entry."""
        folder = _real(folder)
        for file in sorted(self._folder.glob("path-*.json")):
            if (stored := _read(file)) and Path(stored["path"]).is_relative_to(folder):
                yield os.path.relpath(stored["path"], folder)

    def _files(self, notebook: str) -> Iterator[tuple[Path, int]]:
        """An inode is used again, so it counts only with its time of birth, or else of change."""
        digest = hashlib.sha256(os.fsencode(_real(notebook))).hexdigest()
        yield self._folder / f"path-{digest}.json", 0
        if os.path.isfile(notebook):
            info = os.stat(notebook)
            born = birth_time(notebook, info)
            yield self._folder / f"inode-{info.st_ino}-{born}.json", 0 if born else info.st_mtime_ns


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _read(file: Path) -> dict[str, Any] | None:
    def parse(stored: dict[str, Any]) -> dict[str, Any]:
        return {key: stored[key] for key in ("format", "path", "kernel", "marks", "modified")}

    try:
        return formats.read(file, FORMAT, parse)
    except formats.NewerFormat as error:
        raise SandboxError(str(error)) from None
    except (OSError, formats.DamagedFormat) as error:
        why = error.strerror if isinstance(error, OSError) else "it is damaged"
        raise SandboxError(
            f"Can't read {file}, which says whether a notebook is sandboxed: {why}. Make it "
            "readable, or delete it and choose Open in a Sandbox again."
        ) from None
