"""TCP through the pipe: the proxy's port on our loopback, and the host's calls to our ports."""

from __future__ import annotations

import _socket
import contextlib
import errno
import os

from ...protocol import wire
from ...protocol.job_messages import CheckPort, PortState
from ...protocol.messages import Dial, Done, ProxyConnection
from . import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .channels import GuestChannel, HostPipe

_LISTEN = "0A"


async def _join(channel: GuestChannel, connection: _socket.socket) -> None:
    """Copy both ways. Each direction ends on its own, as in TCP."""
    fd = connection.fileno()
    running, changed = {"in", "out"}, loop.Event()

    def end(*directions: str) -> None:
        running.difference_update(directions)
        changed.fire()

    async def inward() -> None:
        await channel.copy_to(fd)
        with contextlib.suppress(OSError):
            connection.shutdown(_socket.SHUT_WR)
        end("in")

    async def outward() -> None:
        try:
            data = b"."
            while data:
                await channel.wait_for_credit()
                data = await loop.read(fd, 65536)
                channel.post(wire.DATA, data)
            end("out")
        except OSError:
            end("in", "out")

    # The host's one message says that the far end has stopped reading.
    channel.on_message = lambda message: end("out")
    tasks = [loop.Task(inward()), loop.Task(outward())]
    try:
        while running:
            await changed
    finally:
        for task in tasks:
            task.cancel()


async def dial(channel: GuestChannel, request: Dial) -> Done:
    await _connect(request.port, channel)
    return Done()


async def check_port(request: CheckPort, own_kernel: bool) -> PortState:
    """Linux's tables are asked where they are true, as some servers take only one connection."""
    if own_kernel or not os.path.exists("/proc/net/tcp"):
        try:
            await _connect(request.port, None)
        except OSError:
            return PortState(is_listening=False)
        return PortState(is_listening=True)
    ending = f":{request.port:04X}"
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(FileNotFoundError), open(table, encoding="ascii") as file:
            for fields in map(str.split, file):
                if fields[1].endswith(ending) and fields[3] == _LISTEN:
                    return PortState(is_listening=True)
    return PortState(is_listening=False)


async def _connect(port: int, channel: GuestChannel | None) -> None:
    code = errno.ECONNREFUSED
    for family, host in ((_socket.AF_INET, "127.0.0.1"), (_socket.AF_INET6, "::1")):
        try:
            connection = _socket.socket(family, _socket.SOCK_STREAM | _socket.SOCK_NONBLOCK)
        except OSError:
            continue
        try:
            if connection.connect_ex((host, port)) in (0, errno.EINPROGRESS):
                await loop.writable(connection.fileno())
                if not connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_ERROR):
                    connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
                    if channel:
                        await _join(channel, connection)
                    return
        finally:
            connection.close()
    raise OSError(code, os.strerror(code))


class ProxyPort:
    """Hands each connection to the host unread. The host decides and connects."""

    def __init__(self, pipe: HostPipe) -> None:
        self._pipe = pipe
        self._count = 0
        self._listener = _socket.socket(
            _socket.AF_INET, _socket.SOCK_STREAM | _socket.SOCK_NONBLOCK
        )
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen(512)
        self.port: int = self._listener.getsockname()[1]
        self._listen()

    def _listen(self) -> None:
        accepting = self._count < wire.MAX_TUNNELS
        loop.on_readable(self._listener.fileno(), self._accept if accepting else None)

    def _accept(self) -> None:
        try:
            # The socket module, which has the public method, is slow to import.
            fd = self._listener._accept()[0]  # type: ignore[attr-defined]  # noqa: SLF001
            connection = _socket.socket(fileno=fd)
        except OSError:
            return
        connection.setblocking(False)
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        channel = self._pipe.open(ProxyConnection())
        channel.on_cancel = loop.Task(self._carry(channel, connection)).cancel

    async def _carry(self, channel: GuestChannel, connection: _socket.socket) -> None:
        self._count += 1
        self._listen()
        try:
            await _join(channel, connection)
        finally:
            connection.close()
            channel.close(Done())
            self._count -= 1
            self._listen()
