"""A running Pod, and the pipe to it.

Input goes over attach, whose end closes the program's stdin. Output can't: the runtime copies a
container's stdout into the node's log, and from there often into a log service. It doesn't log an
exec, so an exec'd process hands its own stdout to the program and then sleeps.

Each is a WebSocket, whose messages are a byte that names a channel, then data.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import select
import socket
import ssl
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ..base import Container, Ending
from . import pod
from .api import Api, Json
from .limits import PodLimits
from .manifests import CONTAINER, PYTHON

KEEP_ALIVE = 20.0
"""Seconds between pings. Load balancers often drop a connection after 60 silent ones."""

_TAIL = 2000

# It stays, since a runtime may end the stream with it, under a name that `pkill python` spares.
_HAND_OVER = """\
import array,os,signal,socket,time
s=socket.socket(socket.AF_UNIX)
while s.connect_ex("\\0nb-sandbox"):time.sleep(.02)
s.sendmsg([b"."],[(socket.SOL_SOCKET,socket.SCM_RIGHTS,array.array("i",[1]))])
s.close();os.close(1)
try:os.write(os.open("/proc/self/comm",os.O_WRONLY),b"nb-sandbox-pipe")
except OSError:pass
for n in 1,2,15:signal.signal(n,signal.SIG_IGN)
signal.pause()"""
STDIN, STDOUT, STDERR = range(3)

_MESSAGE = 256 << 10
_BINARY, _CLOSE = 0x2, 0x8

T = TypeVar("T")


class PodContainer(Container):
    """Owns the two streams to a Pod, and a thread that keeps them alive and collects stderr.

    ``remove`` deletes the Pod and whatever else this run made.
    """

    in_cluster = True
    limits: PodLimits
    """Set once it runs."""

    def __init__(self, api: Api, name: str, remove: Callable[[], None]) -> None:
        self.id = f"{api.namespace}/{name}"
        self._api, self._name, self._remove = api, name, remove
        self._streams: list[PodStream] = []
        self._killed = threading.Event()
        self._unread = self._stderr = b""

    def connect(self) -> Json:
        """Open the pipe, and return what the Pod found out about itself."""
        self._input = self._open("attach", stdin="true", stderr="true")
        self._output = self._open("exec", stdout="true", command=[*PYTHON, _HAND_OVER])
        threading.Thread(target=self._watch_streams, name="nb-sandbox-pod", daemon=True).start()
        data = b""
        with contextlib.suppress(TimeoutError, ValueError, TypeError):
            while b"\n" not in data and len(data) < 4096 and (message := self._output.read(60)):
                data += message[1] if message[0] == STDOUT else b""
            line, _, self._unread = data.partition(b"\n")
            return dict(json.loads(line[:4096]))
        raise EngineError(f"The Pod started, but didn't answer. {self.explain()}")

    def _open(self, verb: str, **query: object) -> PodStream:
        stream = PodStream(self._api.connect(self._name, verb, {"container": CONTAINER, **query}))
        self._streams.append(stream)
        return stream

    def _watch_streams(self) -> None:
        """Collect stderr, and ping both streams while it is silent."""
        while True:
            try:
                message = self._input.read(KEEP_ALIVE)
            except TimeoutError:
                self._output.keep_alive()
                self._input.keep_alive()
                continue
            if message is None:
                break
            if message[0] == STDERR:
                self._stderr = (self._stderr + message[1])[-_TAIL:]
        self._input.close()
        # The last output may still be on its way. After that, half a pipe is no use.
        self._killed.wait(5)
        self._output.close()

    def set_limits(self, policy: SandboxPolicy) -> bool:
        is_set = self.limits.change(policy)
        self.protections = self.limits.protections
        return is_set

    def receive(self) -> bytes:
        data, self._unread = self._unread, b""
        while not data and (message := self._output.read()):
            data = message[1] if message[0] == STDOUT else b""
        return data

    def send(self, data: bytes | memoryview) -> None:
        self._input.write(data)

    def kill(self) -> None:
        if self._killed.is_set():
            return
        self._killed.set()
        for stream in self._streams:
            stream.close()
        _run_with_timeout(self._remove, 8)

    def explain(self) -> Ending:
        ending = Ending("The connection to the Pod was lost, and Kubernetes doesn't answer.")

        def ask() -> None:
            nonlocal ending
            ending = pod.explain(self._api, self._name)

        _run_with_timeout(ask, 8)
        stderr = self._stderr.decode(errors="replace").strip()
        return (
            ending if stderr[-200:] in ending.text else Ending(f"{ending}\n{stderr}", ending.cause)
        )

    def disown(self) -> None:
        self._killed = threading.Event()
        self._killed.set()
        for stream in self._streams:
            stream.disown()


def _run_with_timeout(work: Callable[[], None], seconds: float) -> None:
    """Wait no longer for a cluster that hangs or refuses. The lease clears up what is left."""

    def attempt() -> None:
        with contextlib.suppress(EngineError, OSError):
            work()

    thread = threading.Thread(target=attempt, name="nb-sandbox-pod", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # The interpreter is shutting down.
        attempt()
    else:
        thread.join(seconds)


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
