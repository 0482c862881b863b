"""The folder in which checkpoints keep their data: each piece once, under its SHA-256.

The host computes each hash. A stream is a list of ``[hash, size]``.
"""

from __future__ import annotations

import contextlib
import hashlib
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ..protocol import tree, wire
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

    def read_checked(self, name: str) -> bytes:
        if hashlib.sha256(data := self.read(name)).hexdigest() != name:
            raise ValueError("a chunk has changed")
        return data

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


SIZE = wire.CHUNK
_SMALLEST, _LARGEST = SIZE // 16, SIZE * 4


class Chunker:
    """Cuts a stream into chunks that come out the same when something before them changes size.

    A stream of files and one of variables are both rows of items: a counted JSON header, and as
    many bytes as its ``size``. A large item is cut at fixed distances from its own start. Small
    ones are gathered, and their own content decides after which of them a chunk ends.

    The stream is a sandbox's, so it may be anything. No chunk grows without a bound.
    """

    def __init__(self, on_chunk: Callable[[bytearray], object]) -> None:
        self._on_chunk = on_chunk
        self._chunk, self._head = bytearray(), bytearray()
        self._size = self._done = self._start = 0

    def write(self, data: bytes | bytearray) -> None:
        view = memoryview(data)
        while view:
            if self._done < self._size:
                count = min(len(view), self._size - self._done, SIZE - self._done % SIZE)
                self._chunk += view[:count]
                self._done += count
                self._after_data()
            else:
                count = self._wanted() - len(self._head)
                self._head += view[:count]
                if len(self._head) == self._wanted():
                    self._begin_item()
            view = view[count:]

    def close(self) -> None:
        self._chunk += self._head
        self._cut()

    def _wanted(self) -> int:
        count: int = wire.COUNT.unpack_from(self._head)[0] if len(self._head) >= 4 else 0
        if count > tree.MAX_HEADER:
            raise wire.ProtocolError("a header that is too large")
        return 4 + count

    def _begin_item(self) -> None:
        size = wire.load(self._head[4:]).get("size", 0)
        if not isinstance(size, int) or size < 0:
            raise wire.ProtocolError("a size that is not a number")
        if size >= SIZE:
            self._cut()
        self._size, self._done, self._start = size, 0, len(self._chunk)
        self._chunk += self._head
        self._head = bytearray()
        if not size:
            self._after_data()

    def _after_data(self) -> None:
        is_last = self._done == self._size
        if self._size >= SIZE:
            if is_last or self._done % SIZE == 0:
                self._cut()
        elif is_last and len(self._chunk) >= _SMALLEST:
            item = self._chunk[self._start :]
            if zlib.crc32(item) % SIZE < len(item) or len(self._chunk) >= _LARGEST:
                self._cut()

    def _cut(self) -> None:
        chunk, self._chunk = self._chunk, bytearray()
        if chunk:
            self._on_chunk(chunk)
