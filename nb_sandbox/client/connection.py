"""``Connection``: channels over one container's byte stream.

A reader and a writer thread own the stream. So no caller blocks on a sandbox that has stopped
reading, and no ``KeyboardInterrupt`` can cut a frame in two.
"""

from __future__ import annotations

import itertools
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..displays import plain
from ..engines import Container
from ..engines.base import Cause
from ..errors import SandboxDeadError
from ..protocol import wire
from ..protocol.messages import LongRequest
from ..protocol.schema import Message
from ..system import waiting

Bytes = bytes | memoryview

_MAX_QUEUED = 100_000


@dataclass(frozen=True)
class ContainerEnd:
    """``sentence`` says that the container has ended and why, and ``reason`` only why."""

    sentence: str
    reason: str
    cause: Cause = "other"

    def __str__(self) -> str:
        return self.sentence


STOPPED = ContainerEnd("The sandbox was stopped.", "it was stopped.")


def chunks(pieces: Iterable[Bytes]) -> Iterator[Bytes]:
    for piece in pieces:
        view = memoryview(piece)
        for at in range(0, len(view), wire.CHUNK):
            yield view[at : at + wire.CHUNK]


class Channel:
    """One request and its streams. ``reply`` is set once the guest has closed it.

    One thread at a time may call ``receive``. Any thread may send, notify or abandon.
    """

    def __init__(self, connection: Connection, number: int) -> None:
        self.number = number
        self.reply: bytes | None = None
        self._connection = connection
        self._window = self._credit = wire.window(number)
        self._changed = waiting.Condition()
        self._inbox: deque[tuple[int, bytes]] = deque()
        self._sources: deque[Iterator[Bytes]] = deque()
        self._received = 0
        self._owed = 0
        self._written = self._credited = 0
        self._abandoned = False

    def feed(self, pieces: Iterable[Bytes], end: bool = False) -> None:
        """Have ``receive`` send these as credit allows, so that one thread serves both ways."""
        self._sources.append(itertools.chain(chunks(pieces), [b""] * end))

    @property
    def unsent(self) -> int:
        """How many of the things given to ``feed`` are still waiting for credit."""
        return len(self._sources)

    def stop_feeding(self) -> None:
        self._sources = deque()

    def send(self, data: Bytes) -> bool:
        """Wait for credit, then send. Empty ends the stream. False once the channel has ended."""
        for chunk in chunks([data]) if data else [data]:
            with self._changed:
                self._changed.wait_for(lambda: self._credit > 0 or self._is_over())
                if self._is_over():
                    return False
            self._send_data(chunk)
        return True

    def notify(self, message: Message) -> None:
        self._connection.post(self, wire.MESSAGE, message.encode())

    def receive(self, timeout: float | None = None) -> tuple[int, bytes] | None:
        """The next frame, or None after the last. Raises ``TimeoutError`` after ``timeout``."""
        while True:
            sources = self._sources
            while sources and self._credit > 0 and not self._is_over():
                chunk = next(sources[0], None)
                if chunk is None:
                    sources.popleft()
                else:
                    self._send_data(chunk)
            with self._changed:
                if self._inbox:
                    kind, payload = self._inbox.popleft()
                    self._grant(payload)
                    return kind, payload
                if self.reply is not None or self._abandoned:
                    return None
                self._connection.check()
                if not (self._sources and self._credit > 0) and not self._changed.wait(timeout):
                    raise TimeoutError

    def abandon(self) -> None:
        """Ask the guest to end it, and drop whatever still comes."""
        with self._changed:
            if not self._is_over():
                self._connection.post(self, wire.CLOSE, b"{}")
            self._abandoned = True
            while self._inbox:
                self._grant(self._inbox.popleft()[1])
            self._changed.notify_all()

    def _is_over(self) -> bool:
        return self.reply is not None or self._abandoned or self._connection.failure is not None

    def _send_data(self, chunk: Bytes) -> None:
        with self._changed:
            self._credit -= wire.cost(len(chunk))
        self._connection.post(self, wire.DATA, chunk)

    def _grant(self, payload: bytes) -> None:
        self._owed += wire.cost(len(payload))
        if self._owed >= self._window // 4 and self.reply is None:
            owed, self._owed = self._owed, 0
            self._received -= owed
            self._connection.post(self, wire.CREDIT, wire.COUNT.pack(owed))

    def count_written(self, size: int) -> None:
        """For the connection's writer. The guest may grant credit only for what was written."""
        self._written += wire.cost(size)

    def deliver(self, kind: int, payload: bytes) -> None:
        """For the connection's reader."""
        with self._changed:
            if kind == wire.CLOSE:
                self.reply = payload
            elif kind == wire.CREDIT:
                count = wire.COUNT.unpack(payload)[0] if len(payload) == 4 else 0
                self._credited += count
                if not count or self._credited > self._written:
                    raise wire.ProtocolError("credit for data that it was never sent")
                self._credit += count
            else:
                self._received += wire.cost(len(payload))
                if self._received > 2 * self._window:
                    raise wire.ProtocolError("more than it had credit for")
                if self._abandoned:
                    self._grant(payload)
                else:
                    self._inbox.append((kind, payload))
            self._changed.notify_all()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


class Connection:
    """Owns the container's stream, its two threads and the open channels. Any thread may use it."""

    def __init__(self, container: Container, greeting: bytes) -> None:
        self.failure: ContainerEnd | None = None
        self.snapshot: bytes | None = None
        """The latest session snapshot, which the host never reads."""
        self.on_tunnel: Callable[[Channel], object] = Channel.abandon
        """Gets each channel that the guest opens, on the reader's thread: it must not block."""
        self.on_failure: Callable[[], object] = lambda: None
        """Called once ``failure`` is set, before any caller is woken. It must not block."""
        self.on_end: Callable[[], object] = lambda: None
        """Called once the engine has let go of the container."""
        self._container = container
        self._channels: dict[int, Channel] = {}
        self._numbers = itertools.count(1, 2)
        self._tunnels = 0
        self._outbox: queue.SimpleQueue[tuple[Channel, int, Bytes] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._spawn(self._write, greeting)
        self._spawn(self._read)

    def open(self, request: Message) -> Channel:
        channel = Channel(self, next(self._numbers))
        self._channels[channel.number] = channel
        payload = request.encode()
        if len(payload) > wire.CHUNK:
            channel.feed([payload])
            payload = LongRequest(size=len(payload)).encode()
        self.post(channel, wire.OPEN, payload)
        return channel

    def post(self, channel: Channel, kind: int, payload: Bytes) -> None:
        if self.failure is None:
            self._outbox.put((channel, kind, payload))

    def check(self) -> None:
        if self.failure is not None:
            raise SandboxDeadError(str(self.failure))

    def fail(self, reason: str) -> None:
        """End the sandbox, without waiting for that. The first reason given stands."""
        if self._mark(ContainerEnd(reason, reason)):
            self._spawn(self._end)

    def violation(self, error: wire.ProtocolError) -> SandboxDeadError:
        self.fail(f"The sandbox broke the protocol and was ended: it sent {error}.")
        return SandboxDeadError(str(self.failure))

    def close(self) -> None:
        """End the sandbox, and wait until the engine has let go of it."""
        if self._mark(STOPPED):
            self._end()
        self._ended.wait(30)

    def _mark(self, end: ContainerEnd) -> bool:
        with self._lock:
            if self.failure is not None:
                return False
            self.failure = end
        self.on_failure()
        self._outbox.put(None)
        for channel in list(self._channels.values()):
            channel.wake()
        return True

    def _end(self) -> None:
        try:
            self._container.kill()
            self.on_end()
        finally:
            self._ended.set()

    def _spawn(self, target: Callable[..., None], *arguments: object) -> None:
        threading.Thread(target=target, args=arguments, name="nb-sandbox pipe", daemon=True).start()

    def _write(self, greeting: bytes) -> None:
        send, small = self._container.send, b""
        try:
            send(greeting)
            while item := self._outbox.get():
                channel, kind, payload = item
                if kind == wire.DATA:
                    channel.count_written(len(payload))
                small += wire.frame_header(channel.number, kind, len(payload))
                large = len(payload) > 16384
                if not large:
                    small += payload
                if large or self._outbox.empty() or len(small) > 65536:
                    send(small)
                    small = b""
                if large:
                    send(payload)
                del item, channel, payload
        except OSError:
            # The reader sees the same end, and can tell more of it.
            if not self._ended.wait(10):
                self.fail("The sandbox stopped reading its requests, and was ended.")

    def _read(self) -> None:
        decoder = wire.Decoder()
        try:
            while self.failure is None and (data := self._container.receive()):
                for frame in decoder.feed(data):
                    self._dispatch(*frame)
        except wire.ProtocolError as error:
            self.violation(error)
        finally:
            if self.failure is None and self._mark(_explained(self._container)):
                self._spawn(self._end)

    def _dispatch(self, number: int, kind: int, payload: bytes) -> None:
        channel = self._channels.get(number)
        if self._outbox.qsize() > _MAX_QUEUED:
            raise wire.ProtocolError("requests without reading the answers")
        if kind == wire.OPEN:
            self._tunnels += 1
            if channel or number % 2 or self._tunnels > wire.MAX_TUNNELS:
                raise wire.ProtocolError("a request that it may not make")
            self._channels[number] = Channel(self, number)
            self.on_tunnel(self._channels[number])
        elif not channel:
            raise wire.ProtocolError("a frame that nothing asked for")
        elif kind == wire.SESSION:
            self.snapshot = payload
        else:
            channel.deliver(kind, payload)
            if kind == wire.CLOSE:
                del self._channels[number]
                self._tunnels -= number % 2 == 0


def _explained(container: Container) -> ContainerEnd:
    ending = container.explain()
    reason = plain(ending.text[-2000:]).strip() or "the engine gave no reason"
    reason += "" if reason.endswith((".", "?")) else "."
    return ContainerEnd(f"The sandbox ended: {reason}", reason, ending.cause)
