"""The frames that cross the pipe. Bytes in, frames out, no I/O.

A frame is a header (payload length, channel, kind) and a payload. The host opens odd channels
and the guest even ones. The guest ends every channel with exactly one CLOSE; the host's CLOSE
only asks for that. A sender may go on while it has credit left, so it overshoots by a little, and
a receiver allows twice the window.
"""

from __future__ import annotations

import json
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Tuple

    JSONObject = Dict[str, Any]
    Frame = Tuple[int, int, bytes]

OPEN, MESSAGE, CLOSE = 1, 2, 3  # JSON objects
DATA, STDOUT, STDERR, SESSION = 4, 5, 6, 7  # bytes; an empty DATA is the end of the stream
CREDIT = 8

HEADER = struct.Struct(">IIB")
COUNT = struct.Struct(">I")

MAX_FRAME = 2 << 20
CHUNK = 256 << 10
MAX_TUNNELS = 128
"""The most channels that the guest may have opened at once."""


class ProtocolError(Exception):
    """The other end sent what it never should."""


def window(channel: int) -> int:
    return 4 << 20 if channel % 2 else 512 << 10


def cost(size: int) -> int:
    """The credit that a payload uses. The fixed part bounds a flood of tiny frames."""
    return size + 256


def frame_header(channel: int, kind: int, size: int) -> bytes:
    """What goes before a payload of this size. Both ends write every frame with it."""
    if size > MAX_FRAME:
        raise ValueError(f"a frame of {size} bytes is too large")
    return HEADER.pack(size, channel, kind)


def _to_json(value: Any) -> object:
    return value.to_json() if hasattr(value, "to_json") else dict(value)


_encode = json.JSONEncoder(default=_to_json).encode


def dump(message: object) -> bytes:
    """Write a ``schema.Message``, or plain data, as JSON."""
    return _encode(message).encode()


def load(payload: bytes | bytearray) -> JSONObject:
    try:
        message = json.loads(payload.decode())
    except (ValueError, RecursionError):
        raise ProtocolError("a message that is not JSON, or is nested too deeply") from None
    if not isinstance(message, dict):
        raise ProtocolError("a message that is not a JSON object")
    return message


def counted(message: object) -> bytes:
    """A message for a plain byte stream: its length, then its JSON."""
    payload = dump(message)
    return COUNT.pack(len(payload)) + payload


class Decoder:
    """Cuts a byte stream into frames, copying each payload once. A violation is final."""

    def __init__(self) -> None:
        self._head: tuple[int, int] | None = None
        self._pieces: list[memoryview] = []
        self._missing = HEADER.size
        self._failure: str | None = None

    def feed(self, data: bytes) -> list[Frame]:
        if self._failure:
            raise ProtocolError(self._failure)
        frames: list[Frame] = []
        view = memoryview(data)
        while len(view) >= self._missing:
            whole = b"".join([*self._pieces, view[: self._missing]])
            view, self._pieces = view[self._missing :], []
            if self._head:
                frames.append((*self._head, whole))
                self._head, self._missing = None, HEADER.size
                continue
            size, channel, kind = HEADER.unpack(whole)
            if size > MAX_FRAME or not OPEN <= kind <= CREDIT:
                self._failure = f"a frame of kind {kind} and {size} bytes"
                raise ProtocolError(self._failure)
            self._head, self._missing = (channel, kind), size
        if view:
            self._pieces.append(view)
            self._missing -= len(view)
            if len(self._pieces) > 1024:
                # A view weighs far more than the one byte that a hostile peer may send at a time.
                self._pieces = [memoryview(b"".join(self._pieces))]
        return frames
