"""The bytes under the nodes.

Small things travel in length-prefixed chunks, so that the reader needs few reads and never reads
past the end. A large payload lies bare between two chunks, so that neither side copies it.
"""

from __future__ import annotations

import io
import struct
import sys
from typing import Callable

from .nodes import Malformed, require

HEAD = struct.Struct("<Bq")
FLOAT_HEAD = struct.Struct("<Bd")
LENGTH = struct.Struct("<I")
LARGE = 1 << 15
_MAX_CHUNK = 4 * LARGE


class NodeWriter:
    def __init__(self) -> None:
        self._pieces: list[bytes | memoryview] = []
        self._chunk = bytearray()

    def head(self, tag: int, number: float = 0, layout: struct.Struct = HEAD) -> None:
        if len(self._chunk) >= 2 * LARGE:
            self._flush()
        self._chunk += layout.pack(tag, number)

    def sized(self, tag: int, payload: bytes | memoryview) -> None:
        self.head(tag, len(payload))
        if len(payload) < LARGE:
            self._chunk += payload
        else:
            self._flush()
            self._pieces.append(payload)

    def finish(self) -> list[bytes | memoryview]:
        self._flush()
        return self._pieces

    def _flush(self) -> None:
        if self._chunk:
            self._pieces.append(LENGTH.pack(len(self._chunk)) + self._chunk)
            self._chunk.clear()


class NodeReader:
    def __init__(self, read_into: Callable[[memoryview], None]) -> None:
        self._read_into = read_into
        self._chunk = b""
        self._at = 0

    def head(self) -> tuple[int, int]:
        if self._at == len(self._chunk):
            (size,) = LENGTH.unpack(self._read(LENGTH.size))
            require(HEAD.size <= size <= _MAX_CHUNK, "a chunk has an impossible length")
            self._chunk, self._at = self._read(size), 0
        at = self._at
        self._at += HEAD.size
        if self._at > len(self._chunk):
            raise Malformed("a node runs past its chunk")
        return HEAD.unpack_from(self._chunk, at)

    def skip(self, tag: int) -> bool:
        """Read the next head only if it has this tag."""
        if self.head()[0] == tag:
            return True
        self._at -= HEAD.size
        return False

    def last_float(self) -> float:
        """The number in the head that was just read, as a float."""
        number: float = FLOAT_HEAD.unpack_from(self._chunk, self._at - HEAD.size)[1]
        return number

    def payload(self, size: int) -> bytes:
        if size >= LARGE:
            self.expect_boundary()
            return self._read(size)
        at = self._at
        self._at += size
        if self._at > len(self._chunk):
            raise Malformed("a node runs past its chunk")
        return self._chunk[at : self._at]

    def fill(self, view: memoryview) -> None:
        if len(view) < LARGE:
            view[:] = self.payload(len(view))
        else:
            self.expect_boundary()
            self._read_into(view)

    def expect_boundary(self) -> None:
        require(self._at == len(self._chunk), "a chunk has bytes left over")

    def _read(self, size: int) -> bytes:
        # A BytesIO that is the only owner of its bytes fills and returns them without a copy.
        target = io.BytesIO(bytes(size))
        self._read_into(target.getbuffer())
        return target.getvalue()


def allocate(size: int) -> memoryview:
    """Writable memory. NumPy's is not zeroed and uses huge pages, which are cheaper to fault in."""
    empty = getattr(sys.modules.get("numpy"), "empty", None)
    return memoryview(empty(size, "u1") if empty else bytearray(size))
