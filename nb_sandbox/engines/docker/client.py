"""``ApiClient``: docker-py's API client, over the sockets of an ``Endpoint``."""

from __future__ import annotations

import contextlib
import socket
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import docker
import urllib3
from docker.auth import encode_header
from docker.errors import InvalidConfigFile
from docker.transport import UnixHTTPAdapter
from docker.utils import parse_repository_tag, version_lt
from docker.utils.json_stream import json_stream

from ...config.sockets import docker_folder
from ...errors import EngineError
from .endpoint import Endpoint


class ApiClient(docker.APIClient):
    """Owns a pool of connections, which threads may share. A pull or a build needs its own.

    One way of dialling serves calls and the attached stream alike, and ssh needs no paramiko.
    """

    def __init__(self, endpoint: Endpoint, version: str, timeout: float) -> None:
        try:
            super().__init__("unix:///unused", version=version, timeout=timeout)  # type: ignore[arg-type]
        except (InvalidConfigFile, ValueError, TypeError, AttributeError):
            raise EngineError(
                f"{docker_folder() / 'config.json'} has a malformed entry under auths or proxies. "
                "Remove that entry."
            ) from None
        self.logins: Mapping[str, Mapping[str, str]] = {}
        """By registry, all that a pull or a build is told."""
        self.trust_env = False
        if endpoint.is_pipe:
            # urllib3 tests a connection with select before it uses it again, which no pipe allows.
            self.headers["Connection"] = "close"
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

    def fetch(
        self, image: str, platform: str | None, answer_timeout: float | None
    ) -> Iterator[Any]:
        """Pull an image, and yield the events. The first must come within ``answer_timeout``."""
        repository, tag = parse_repository_tag(image)
        login = next(iter(self.logins.values()), None)
        response = self.call(
            "POST",
            "/images/create",
            params={"fromImage": repository, "tag": tag or "latest", "platform": platform},
            # Even an empty header would keep Podman from using its own logins.
            headers={"X-Registry-Auth": encode_header(dict(login))} if login else {},
            stream=True,
            timeout=answer_timeout,
        )
        for event in json_stream(response.iter_content(None)):
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    connection.settimeout(None)
            yield event

    def _set_auth_headers(self, headers: dict[str, Any]) -> None:
        """docker-py's, which a build calls, would run every credential helper."""
        if self.logins:
            headers["X-Registry-Config"] = encode_header(dict(self.logins))

    def speaks(self, version: str) -> bool:
        return not version_lt(self.api_version, version)

    def close(self) -> None:
        """Hang up, which is also what cancels a pull or a build."""
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()
        super().close()
