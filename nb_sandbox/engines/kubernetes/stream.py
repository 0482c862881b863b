"""One WebSocket to a container. Each message is a byte that names a channel, then data."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import socket
import ssl
import threading
from collections.abc import Callable
from typing import Any, TypeVar

STDIN, STDOUT, STDERR = range(3)

_MESSAGE = 256 << 10
_BINARY, _CLOSE = 0x2, 0x8

T = TypeVar("T")


class _Duplex:
    """A socket that one thread reads while another writes, which TLS forbids without a lock."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._lock = threading.Lock()
        self._closed = False
        self._waiting = 0
        self.read_timeout: float | None = None

    def gettimeout(self) -> None:
        return None

    def recv(self, size: int) -> bytes:
        return self._when_ready(lambda: self._socket.recv(size), select.POLLIN, self.read_timeout)

    def send(self, data: bytes) -> int:
        rest = memoryview(data)

        def write() -> int:
            return self._socket.send(rest)

        while rest:
            rest = rest[self._when_ready(write, select.POLLOUT, None) :]
        return len(data)

    def _when_ready(self, act: Callable[[], T], event: int, seconds: float | None) -> T:
        while True:
            poll = select.poll()
            with self._lock:
                if self._closed:
                    raise BrokenPipeError(errno.EPIPE, "The connection is closed")
                try:
                    return act()
                except ssl.SSLWantReadError:
                    poll.register(self._socket, select.POLLIN)
                except ssl.SSLWantWriteError:
                    poll.register(self._socket, select.POLLOUT)
                except BlockingIOError:
                    poll.register(self._socket, event)
                self._waiting += 1
            try:
                if not poll.poll(None if seconds is None else max(seconds, 0) * 1000):
                    raise TimeoutError("timed out")
            finally:
                with self._lock:
                    self._waiting -= 1
                    self._release()

    def _release(self) -> None:
        # The descriptor's number must not be reused while a thread is about to wait on it.
        if self._closed and not self._waiting:
            self._socket.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._release()

    def disown(self) -> None:
        self._lock, self._closed = threading.Lock(), True
        with contextlib.suppress(OSError):
            os.close(self._socket.detach())


class PodStream:
    """Takes over an open ``websocket.WebSocket``. One thread may read, and any write or close."""

    def __init__(self, connection: Any) -> None:
        import websocket

        self._connection = connection
        self._socket = connection.sock = _Duplex(connection.sock)
        self._silence = (websocket.WebSocketTimeoutException, TimeoutError)
        self._failure = (websocket.WebSocketException, OSError)

    def read(self, seconds: float | None = None) -> tuple[int, bytes] | None:
        """The next channel and its data, None at the end, or ``TimeoutError`` after a silence."""
        self._socket.read_timeout = seconds
        while True:
            try:
                kind, data = self._connection.recv_data()
            except self._silence:
                if seconds is None:
                    return None
                raise TimeoutError from None
            except self._failure:
                return None
            if kind == _CLOSE:
                return None
            if len(data) > 1:
                return data[0], bytes(data[1:])

    def write(self, data: bytes | memoryview) -> None:
        view = memoryview(data).cast("B")
        for start in range(0, len(view), _MESSAGE):
            self._send(view[start : start + _MESSAGE])

    def keep_alive(self) -> None:
        """Proxies count pings as traffic, but the runtime's idle timer counts only messages."""
        with contextlib.suppress(*self._failure):
            self._connection.ping()
            self._send(b"")

    def _send(self, data: bytes | memoryview) -> None:
        try:
            self._connection.send(bytes([STDIN]) + data, _BINARY)
        except self._failure as error:
            raise BrokenPipeError(errno.EPIPE, f"The connection has ended: {error}") from None

    def close(self) -> None:
        self._socket.close()

    def disown(self) -> None:
        self._socket.disown()
