"""``SocketRelay``: copies between one channel and one socket of the host."""

from __future__ import annotations

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from ...errors import SandboxDeadError
from ...protocol import wire
from ...protocol.messages import StoppedReading
from ..connection import Channel, Connection


def spawn(target: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, name="nb-sandbox network", daemon=True)
    thread.start()
    return thread


class SocketRelay:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._socket: socket.socket | None = None
        self.is_cut = False
        # Held so that ``cut`` never acts on a descriptor that was closed and given out again.
        self._lock = threading.Lock()

    def attach(self, connection: socket.socket) -> None:
        """Own a socket from now on, in place of any before it."""
        with self._lock:
            earlier, self._socket = self._socket, connection
            if earlier:
                earlier.close()
            if self.is_cut:
                raise ConnectionAbortedError
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    def cut(self) -> None:
        """End both directions now, from any thread."""
        self.channel.abandon()
        with self._lock, contextlib.suppress(OSError):
            self.is_cut = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def disown(self) -> None:
        if self._socket:
            self._socket.close()

    @contextlib.contextmanager
    def serving(self, connection: Connection) -> Iterator[None]:
        """However the work within ends, the channel and the socket end with it."""
        try:
            yield
        except wire.ProtocolError as error:
            connection.violation(error)
        except (OSError, SandboxDeadError, RuntimeError):
            # The last is Python's word for having run out of threads.
            pass
        finally:
            self.channel.abandon()
            with self._lock:
                self.disown()

    def read(self, deadline: float | None = None) -> bytes:
        """The sandbox's next bytes. Empty at a half-close, and once the channel has ended."""
        return self._next(deadline) or b""

    def answer(self, data: bytes, deadline: float) -> None:
        """Send last words. Ending the channel before the guest does would drop them."""
        self.channel.feed([data], end=True)
        while self._next(deadline) is not None:
            pass

    def write(self, data: bytes) -> None:
        assert self._socket
        self._socket.sendall(data)

    def from_sandbox(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def from_socket(self) -> Iterator[bytes]:
        connection = self._socket
        assert connection
        return iter(lambda: connection.recv(wire.CHUNK // 2), b"")

    def run(self, outward: Iterable[bytes], inward: Iterable[bytes]) -> None:
        """Copy until the guest ends the channel. Each direction ends on its own, as in TCP."""
        self.clear_timeout()
        self.run_both(lambda: self._to_socket(outward), lambda: self._to_sandbox(inward))

    def run_both(self, outward: Callable[[], object], inward: Callable[[], object]) -> None:
        """Like ``run``, for two functions that each may write to both sides."""
        thread = spawn(inward)
        try:
            outward()
            while self._next(None) is not None:
                pass
        finally:
            self.cut()
            thread.join()

    def clear_timeout(self) -> None:
        assert self._socket
        self._socket.settimeout(None)

    def stop_writing(self) -> None:
        assert self._socket
        self._socket.shutdown(socket.SHUT_WR)

    def _to_socket(self, outward: Iterable[bytes]) -> None:
        try:
            for data in outward:
                self.write(data)
            self.stop_writing()
        except OSError:
            # What the peer sent before it stopped reading must still arrive.
            self.channel.notify(StoppedReading())

    def _to_sandbox(self, inward: Iterable[bytes]) -> None:
        with contextlib.suppress(OSError):
            for data in inward:
                if data and not self.channel.send(data):
                    return
        self.channel.send(b"")

    def _next(self, deadline: float | None) -> bytes | None:
        timeout = None if deadline is None else deadline - time.monotonic()
        if timeout is not None and timeout <= 0:
            raise TimeoutError
        frame = self.channel.receive(timeout)
        if frame and frame[0] != wire.DATA:
            raise wire.ProtocolError("something other than data on a network connection")
        return frame[1] if frame else None
