"""The supervisor's end of the socket on which a worker takes orders."""

from __future__ import annotations

import _socket
import contextlib
import struct

from ...protocol import schema, wire
from ..orders import FROM_WORKER
from . import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...protocol.schema import Message
    from .processes import Child

MAX_MESSAGE = 32 << 20


class Control:
    """One for each worker and each standby. A cell can write to it, so it is read with care."""

    def __init__(self, fd: int) -> None:
        self.child: Child | None = None
        self.messages: list[Message] = []
        self.changed = loop.Event()
        self.open = True
        self._socket = _socket.socket(fileno=fd)
        self._socket.setblocking(False)
        self._buffer = b""
        loop.on_readable(fd, self.read)

    def attach(self, child: Child) -> None:
        self.child = child
        child.changed = self.changed

    @property
    def alive(self) -> bool:
        return self.open and (not self.child or self.child.status is None)

    def post(self, message: Message, fds: list[int]) -> bytes:
        """Send what fits at once, and return the rest."""
        data = wire.counted(message)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(fds)}i", *fds))
        return data[self._socket.sendmsg([data], [rights] if fds else []) :]

    async def send(self, message: Message, fds: list[int]) -> None:
        with contextlib.suppress(OSError):
            await loop.write(self._socket.fileno(), self.post(message, fds))

    async def receive(self) -> Message | None:
        while self.alive and not self.messages:
            await self.changed
        if not self.messages:
            self.read()
        return self.messages.pop(0) if self.messages else None

    def read(self) -> None:
        if not self.open:
            return
        try:
            data = self._socket.recv(65536)
            self._buffer += data
            while len(self._buffer) >= 4:
                end = 4 + wire.COUNT.unpack_from(self._buffer)[0]
                if end > MAX_MESSAGE or len(self.messages) > 8:
                    raise wire.ProtocolError("too much")
                if len(self._buffer) < end:
                    break
                self.messages.append(schema.decode(self._buffer[4:end], FROM_WORKER))
                self._buffer = self._buffer[end:]
        except BlockingIOError:
            return
        except (OSError, wire.ProtocolError):
            data = b""
        if not data:
            self.close()
        self.changed.fire()

    def close(self) -> None:
        if self.open:
            self.open = False
            loop.close(self._socket.detach())
            self.changed.fire()
