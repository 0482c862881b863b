"""``Attachment``: a container's stdin, stdout and stderr on one socket."""

from __future__ import annotations

import contextlib
import json
import re
import socket
import ssl
import struct
import threading

from docker.errors import APIError

from .endpoint import Endpoint

_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_CHUNK = 1 << 18
_TAIL = 4096


class Demultiplexer:
    """Splits the daemon's frames, however they are cut, and keeps only the tail of stderr."""

    def __init__(self) -> None:
        self.stderr = b""
        self._header = b""
        self._stream = self._left = 0

    def feed(self, data: bytes) -> bytes:
        """Return the bytes of stdout among ``data``."""
        view, stdout = memoryview(data), []
        while view:
            if self._left:
                piece, view = view[: self._left], view[self._left :]
                self._left -= len(piece)
                if self._stream == _STDOUT:
                    stdout.append(piece)
                else:
                    self.stderr = (self.stderr + piece[-_TAIL:])[-_TAIL:]
                continue
            wanted = _HEADER.size - len(self._header)
            self._header, view = self._header + view[:wanted], view[wanted:]
            if len(self._header) == _HEADER.size:
                self._stream, self._left = _HEADER.unpack(self._header)
                self._header = b""
        return b"".join(stdout)


class _Tls:
    """TLS that one thread may read while another writes, which an ``SSLSocket`` forbids."""

    def __init__(self, connection: socket.socket, endpoint: Endpoint) -> None:
        self._connection = connection
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._lock = threading.Lock()
        self._tls = endpoint.tls().wrap_bio(
            self._incoming, self._outgoing, server_hostname=endpoint.host
        )
        while True:
            try:
                return self._tls.do_handshake()
            except ssl.SSLWantReadError:
                connection.sendall(self._outgoing.read())
                if not self._fill():
                    raise ConnectionResetError("the daemon hung up") from None

    def _fill(self) -> bool:
        data = self._connection.recv(_CHUNK)
        with self._lock:
            return bool(self._incoming.write(data))

    def recv(self, size: int) -> bytes:
        while True:
            with self._lock, contextlib.suppress(ssl.SSLWantReadError):
                return self._tls.read(size)
            if not self._fill():
                return b""

    def sendall(self, data: bytes | memoryview) -> None:
        view = memoryview(data)
        while view:
            with self._lock:
                view = view[self._tls.write(view[:_CHUNK]) :]
                encrypted = self._outgoing.read()
            self._connection.sendall(encrypted)


class Attachment:
    """Owns the socket. One thread may receive while another sends, and any may hang up.

    It makes its own request, because docker-py's reader can swallow the first frame:
    https://github.com/docker/docker-py/issues/3332
    """

    def __init__(self, endpoint: Endpoint, version: str, container: str) -> None:
        self._socket = endpoint.dial_plain(30)
        self._frames = Demultiplexer()
        try:
            plain = endpoint.certificates is None
            self._stream = self._socket if plain else _Tls(self._socket, endpoint)
            self._early = self._upgrade(f"/v{version}/containers/{container}/attach")
            self._socket.settimeout(None)
        except BaseException:
            self._socket.close()
            raise

    def _upgrade(self, path: str) -> bytes:
        self._stream.sendall(
            f"POST {path}?stream=1&stdin=1&stdout=1&stderr=1 HTTP/1.1\r\nHost: localhost\r\n"
            "Connection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 0\r\n\r\n".encode()
        )
        reply = b""
        while b"\r\n\r\n" not in reply and len(reply) < _CHUNK:
            if not (data := self._stream.recv(_CHUNK)):
                break
            reply += data
        head, _, rest = reply.partition(b"\r\n\r\n")
        if not head:
            raise ConnectionResetError("the daemon hung up")
        if head[9:12] not in (b"101", b"200"):
            # Podman prepares the container now, so this is where it tells why it can't.
            message = re.search(rb'"message":("(?:[^"\\]|\\.)*")', rest)
            explanation = json.loads(message[1]) if message else rest.decode(errors="replace")
            raise APIError("attach", explanation=explanation)
        return self._frames.feed(rest)

    @property
    def stderr(self) -> str:
        return self._frames.stderr.decode(errors="replace").strip()

    def receive(self) -> bytes:
        stdout, self._early = self._early, b""
        with contextlib.suppress(OSError):
            while not stdout and (data := self._stream.recv(_CHUNK)):
                stdout = self._frames.feed(data)
        return stdout

    def send(self, data: bytes | memoryview) -> None:
        self._stream.sendall(data)

    def hang_up(self) -> None:
        """Wake both directions, and close the container's stdin."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
