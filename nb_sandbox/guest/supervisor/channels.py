"""The guest's end of the pipe: channels over the frames of ``wire``."""

from __future__ import annotations

import os
from collections import deque

from ...protocol import schema, wire
from ...protocol.messages import REQUESTS, InstallAnswered, LongRequest, Stop, StoppedReading
from .. import system
from . import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ...protocol.schema import Message


class GuestChannel:
    def __init__(self, pipe: HostPipe, number: int) -> None:
        self.number = number
        self.credit = wire.window(number)
        self.credited = loop.Event()
        self.on_message: Callable[[Message], object] = lambda message: None
        """Gets ``Stop`` during a call, and ``StoppedReading`` on a TCP channel."""
        self.on_cancel: Callable[[], object] = lambda: None
        self._pipe = pipe
        self._inbox: deque[bytes] = deque()
        self._arrived = loop.Event()
        self._owed = 0
        pipe.channels[number] = self

    def post(self, kind: int, payload: bytes | memoryview) -> None:
        """Send without waiting for credit."""
        if self.number in self._pipe.channels:
            self.credit -= wire.cost(len(payload))
            self._pipe.post(self.number, kind, payload)

    def notify(self, message: Message) -> None:
        self.post(wire.MESSAGE, message.encode())

    async def wait_for_credit(self) -> None:
        while self.credit <= 0:
            await self.credited

    async def send(self, data: bytes) -> None:
        await self.wait_for_credit()
        self.post(wire.DATA, data)

    async def receive(self) -> bytes:
        while not self._inbox:
            await self._arrived
        data = self._inbox.popleft()
        self._owed += wire.cost(len(data))
        if self._owed >= wire.window(self.number) // 4 and self.number in self._pipe.channels:
            self._pipe.post(self.number, wire.CREDIT, wire.COUNT.pack(self._owed))
            self._owed = 0
        return data

    async def receive_exactly(self, size: int) -> bytes:
        pieces = []
        while size > 0:
            pieces.append(await self.receive())
            size -= len(pieces[-1])
        return b"".join(pieces)

    async def copy_to(self, fd: int) -> None:
        """Write the channel's stream to ``fd``, until either ends."""
        while True:
            data = await self.receive()
            if not data:
                return
            try:
                await loop.write(fd, data)
            except OSError:
                return

    def close(self, reply: Message) -> None:
        self.post(wire.CLOSE, reply.encode())
        self._pipe.channels.pop(self.number, None)

    def deliver(self, kind: int, payload: bytes) -> None:
        if kind == wire.DATA:
            self._inbox.append(payload)
            self._arrived.fire()
        elif kind == wire.CREDIT:
            self.credit += wire.COUNT.unpack(payload)[0]
            self.credited.fire()
        elif kind == wire.MESSAGE:
            self.on_message(schema.decode(payload, (Stop, StoppedReading, InstallAnswered)))
        elif kind == wire.CLOSE:
            self.on_cancel()


class HostPipe:
    """Takes over stdin and stdout, and ends the process when either closes."""

    def __init__(self, on_open: Callable[[GuestChannel, Message], None]) -> None:
        self.channels: dict[int, GuestChannel] = {}
        self._on_open = on_open
        self._decoder = wire.Decoder()
        self._outbox: deque[bytes | memoryview] = deque()
        self._last = 0
        self._in, self._out = os.dup(0), os.dup(1)
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
        os.close(null)
        for fd in (self._in, self._out):
            os.set_blocking(fd, False)
            system.widen_pipe(fd)
        loop.on_readable(self._in, self._read)

    def open(self, request: Message) -> GuestChannel:
        self._last += 2
        channel = GuestChannel(self, self._last)
        channel.post(wire.OPEN, request.encode())
        return channel

    def post(self, number: int, kind: int, payload: bytes | memoryview) -> None:
        self._outbox.append(wire.frame_header(number, kind, len(payload)))
        if payload:
            self._outbox.append(payload)

    def flush(self) -> None:
        """Called once per turn of the loop, so that a call's last frames share one write."""
        outbox = self._outbox
        while outbox:
            try:
                sent = os.writev(self._out, [outbox[at] for at in range(min(len(outbox), 64))])
            except BlockingIOError:
                break
            except OSError:
                os._exit(0)
            while outbox and sent >= len(outbox[0]):
                sent -= len(outbox.popleft())
            if sent:
                outbox[0] = memoryview(outbox[0])[sent:]
        loop.on_writable(self._out, self.flush if outbox else None)

    def _read(self) -> None:
        try:
            data = os.read(self._in, wire.CHUNK + wire.HEADER.size)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            os._exit(0)
        for number, kind, payload in self._decoder.feed(data):
            if kind == wire.OPEN:
                request = schema.decode(payload, (LongRequest, *REQUESTS))
                self._on_open(GuestChannel(self, number), request)
            elif number in self.channels:
                self.channels[number].deliver(kind, payload)
