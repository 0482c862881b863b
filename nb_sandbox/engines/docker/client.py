"""The two kinds of connection to a daemon: ``ApiClient`` for requests, and ``Attachment`` for a
container's stdin, stdout and stderr."""

from __future__ import annotations

import contextlib
import json
import re
import socket
import struct
import weakref
from collections.abc import Iterator
from typing import Any

import docker
import urllib3
from docker.errors import APIError, InvalidConfigFile, create_api_error_from_http_exception
from docker.transport import UnixHTTPAdapter
from docker.utils.json_stream import json_stream
from requests import HTTPError

from ...config.sockets import docker_folder
from ...errors import EngineError
from .endpoint import Endpoint

_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_CHUNK = 1 << 18
_TAIL = 4096


class ApiClient(docker.APIClient):
    """Owns a pool of connections, which threads may share. A pull or a build needs its own.

    One way of dialling serves calls and the attached stream alike. Pulls and builds are requests of
    our own, since docker-py's would run every credential helper, with no limit on their time.
    """

    def __init__(self, endpoint: Endpoint, version: str, timeout: float) -> None:
        try:
            super().__init__("unix:///unused", version=version, timeout=timeout)  # type: ignore[arg-type]
        except (InvalidConfigFile, ValueError, TypeError, AttributeError):
            raise EngineError(
                f"{docker_folder() / 'config.json'} has a malformed entry under auths or proxies. "
                "Remove that entry."
            ) from None
        self.trust_env = False
        if endpoint.is_pipe:
            # urllib3 tests a connection with select before it uses it again, which no pipe allows.
            self.headers["Connection"] = "close"
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        sockets = self._sockets

        class DialledConnection(urllib3.connection.HTTPConnection):
            def connect(self) -> None:
                self.sock = endpoint.dial(timeout)
                sockets.add(self.sock)

        class Pool(urllib3.HTTPConnectionPool):
            ConnectionCls = DialledConnection

        pool = Pool("localhost", maxsize=32)

        class Adapter(UnixHTTPAdapter):
            def get_connection(self, url: object, proxies: object = None) -> Any:
                return pool

        self.mount("http+docker://", Adapter("unused"))

    def call(self, method: str, path: str, version: str = "", **options: Any) -> Any:
        """Make a request that docker-py has no method for, or none that takes a timeout."""
        options.setdefault("timeout", self.timeout)
        url = f"{self.base_url}/v{version or self.api_version}{path}"
        response = self.request(method, url, **options)
        if not response.ok:
            create_api_error_from_http_exception(HTTPError(response=response))
        return response

    def follow(self, path: str, **options: Any) -> Iterator[Any]:
        """Begin a pull or a build, and yield its events. Only the first has a time limit."""
        for event in json_stream(
            self.call("POST", path, stream=True, **options).iter_content(None)
        ):
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    connection.settimeout(None)
            yield event

    def close(self) -> None:
        """Hang up, which is also what cancels a pull or a build."""
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()
        super().close()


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


class Attachment:
    """Owns the socket. One thread may receive while another sends, and any may hang up.

    It makes its own request, because docker-py's reader can swallow the first frame:
    https://github.com/docker/docker-py/issues/3332
    """

    def __init__(self, endpoint: Endpoint, version: str, container: str) -> None:
        self._socket = endpoint.dial(30)
        self._frames = Demultiplexer()
        try:
            self._early = self._upgrade(f"/v{version}/containers/{container}/attach")
            self._socket.settimeout(None)
        except BaseException:
            self._socket.close()
            raise

    def _upgrade(self, path: str) -> bytes:
        self._socket.sendall(
            f"POST {path}?stream=1&stdin=1&stdout=1&stderr=1 HTTP/1.1\r\nHost: localhost\r\n"
            "Connection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 0\r\n\r\n".encode()
        )
        reply = b""
        while b"\r\n\r\n" not in reply and len(reply) < _CHUNK:
            if not (data := self._socket.recv(_CHUNK)):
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
            while not stdout and (data := self._socket.recv(_CHUNK)):
                stdout = self._frames.feed(data)
        return stdout

    def send(self, data: bytes | memoryview) -> None:
        self._socket.sendall(data)

    def hang_up(self) -> None:
        """Wake both directions, and close the container's stdin."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
