"""The folder in which checkpoints keep their data: each piece once, under its SHA-256.

The host computes each hash. A stream is a list of ``[hash, size]``.
"""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ..system import atomic, files, locks

Chunk = tuple[str, int]
_HASH = re.compile(r"[0-9a-f]{64}")


class Chunks:
    def __init__(self, checkpoints: Path) -> None:
        self.folder = checkpoints / "chunks"
        self._unsynced: list[Path] = []

    def add(self, data: bytes | bytearray, before_writing: Callable[[int], object]) -> Chunk:
        """A chunk that is there already is compared, so one that was damaged is mended."""
        name = hashlib.sha256(data).hexdigest()
        path = self.folder / name
        with contextlib.suppress(FileNotFoundError):
            if path.read_bytes() == data:
                return name, len(data)
        before_writing(len(data))
        with atomic.replacing(path) as file:
            file.write(data)
        self._unsynced.append(path)
        return name, len(data)

    def sync(self) -> None:
        """Wait until what was added is on the disk."""
        for path in (*self._unsynced, self.folder):
            files.sync(path)
        self._unsynced.clear()

    def read(self, name: str) -> bytes:
        if not _HASH.fullmatch(name):
            raise ValueError("not the name of a chunk")
        return (self.folder / name).read_bytes()

    def check(self, name: str) -> None:
        if hashlib.sha256(self.read(name)).hexdigest() != name:
            raise ValueError("a chunk has changed")

    def keep_only(self, names: Collection[str]) -> None:
        for path in self.folder.iterdir():
            if path.name != "lock" and path.name not in names:
                path.unlink()

    @contextlib.contextmanager
    def in_use(self, tidy: Callable[[], object]) -> Iterator[None]:
        """Readers and writers work side by side. The last to leave runs ``tidy``, alone."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "a+b") as lock:
            locks.lock(lock.fileno(), shared=True)
            try:
                yield
            finally:
                locks.unlock(lock.fileno())
                with contextlib.suppress(OSError):
                    if locks.try_lock(lock.fileno()):
                        try:
                            tidy()
                        finally:
                            locks.unlock(lock.fileno())
