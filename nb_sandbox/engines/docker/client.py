"""``Client``: docker-py's API client, over the sockets of an ``Endpoint``."""

from __future__ import annotations

import contextlib
import socket
import weakref
from typing import Any

import docker
import urllib3
from docker.transport import UnixHTTPAdapter

from .endpoint import Endpoint


class Client(docker.APIClient):
    """One way of dialling serves calls and the attached stream alike, and ssh needs no paramiko."""

    def __init__(self, endpoint: Endpoint, version: str, timeout: float) -> None:
        super().__init__("unix:///unused", version=version, timeout=timeout)  # type: ignore[arg-type]
        self.trust_env = False
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        sockets = self._sockets

        class Connection(urllib3.connection.HTTPConnection):
            def connect(self) -> None:
                self.sock = endpoint.dial(timeout)
                sockets.add(self.sock)

        class Pool(urllib3.HTTPConnectionPool):
            ConnectionCls = Connection

        pool = Pool("localhost", maxsize=32)

        class Adapter(UnixHTTPAdapter):
            def get_connection(self, url: object, proxies: object = None) -> Any:
                return pool

        self.mount("http+docker://", Adapter("unused"))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Make a request that docker-py has no method for, or none that takes a timeout."""
        options.setdefault("timeout", self.timeout)
        response = self.request(method, f"{self.base_url}/v{self.api_version}{path}", **options)
        self._raise_for_status(response)  # type: ignore[attr-defined]
        return response

    def close(self) -> None:
        """Hang up, which is also what cancels a pull or a build."""
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()
        super().close()
