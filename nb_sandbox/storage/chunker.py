"""Cuts a stream into chunks that come out the same when something before them changes size.

A stream of files and one of variables are both rows of items: a counted JSON header, and as many
bytes as its ``size``. A large item is cut at fixed distances from its own start. Small ones are
gathered, and their own content decides after which of them a chunk ends.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable

from ..protocol import tree, wire

SIZE = wire.CHUNK
_SMALLEST, _LARGEST = SIZE // 16, SIZE * 4


class Chunker:
    """The stream is a sandbox's, so it may be anything. No chunk grows without a bound."""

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
