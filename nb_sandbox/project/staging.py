"""``Staging``: changes many files of the project whole or not at all, and keeps what they replace.

A hidden folder in the project holds the new files in ``new/``, and takes the old ones in ``old/``,
so every step is one rename. While its ``journal`` exists, the change can be rolled back, also by a
later process if this one is killed.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from ..system import atomic


class Staging:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._root = folder.parent
        self._journal = folder / "journal"

    def new_file(self, path: str) -> Path:
        """Return where to write the file that ``commit`` will put at this path."""
        staged = self.folder / "new" / path
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def commit(self, written: Sequence[str], deleted: Sequence[str]) -> None:
        """On failure, ``close`` puts everything back."""
        root = self._root
        parents = {parent for path in written for parent in Path(path).parents[:-1]}
        journal = {
            "written": {path: _identity(self.folder / "new" / path) for path in written},
            "deleted": list(deleted),
            "folders": sorted(str(each) for each in parents if not (root / each).is_dir()),
        }
        self.folder.mkdir(exist_ok=True)
        atomic.write(self._journal, json.dumps(journal).encode(), durable=True)
        for path in deleted:
            self._set_aside(path)
        for path in written:
            if (root / path).is_dir():
                remove_empty_folders(root / path)
            self._set_aside(path)
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "new" / path).rename(root / path)
        self._journal.unlink()

    def close(self, state_dir: str) -> Path | None:
        """Roll back unless it was committed, and return where the old files now are, if any."""
        if self._journal.exists():
            self._roll_back(json.loads(self._journal.read_bytes()))
        old, backup = self.folder / "old", None
        if any(path.is_file() for path in old.rglob("*")):
            try:
                backup = new_backup_folder(state_dir, self._root, "replaced")
                shutil.move(old, backup)
            except OSError:
                backup = old.rename(self._root / f".replaced-{os.urandom(4).hex()}")
        if self.folder.exists():
            shutil.rmtree(self.folder)
        return backup

    def _set_aside(self, path: str) -> None:
        if (self._root / path).is_dir():
            raise IsADirectoryError(21, "A folder with other files in it is in the way", path)
        if os.path.lexists(self._root / path):
            aside = self.folder / "old" / path
            aside.parent.mkdir(parents=True, exist_ok=True)
            # A disk that ignores case may still show a file that has left under another spelling.
            with contextlib.suppress(FileNotFoundError):
                (self._root / path).rename(aside)

    def _roll_back(self, journal: dict[str, dict[str, list[int]]]) -> None:
        root = self._root
        for path, identity in journal["written"].items():
            # One that the user has edited since then stays, and its old form goes to the backup.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if _identity(root / path) == identity:
                    (root / path).unlink()
        for path in sorted(journal["folders"], reverse=True):
            with contextlib.suppress(OSError):
                (root / path).rmdir()
        for path in (*journal["written"], *journal["deleted"]):
            aside = self.folder / "old" / path
            if aside.is_file() and not os.path.lexists(root / path):
                with contextlib.suppress(OSError):
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    aside.rename(root / path)
        self._journal.unlink()


def new_backup_folder(state_dir: str, root: Path, what: str) -> Path:
    """Name a new folder outside any sandbox's own, so that ``remove`` and ``prune`` leave it."""
    backups = Path(state_dir, "backups")
    backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{root.name}-{what}"
    while True:
        folder = backups / f"{stem}-{os.urandom(4).hex()}"
        if not os.path.lexists(folder):
            return folder


def remove_empty_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _identity(path: Path) -> list[int]:
    info = path.lstat()
    return [info.st_ino, info.st_size, info.st_mtime_ns]
