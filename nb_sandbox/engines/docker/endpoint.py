"""``Endpoint``: where a daemon listens, and how to open a socket to it."""

from __future__ import annotations

import shlex
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ... import system
from ...errors import EngineError
from ...system import local_sockets


@dataclass(frozen=True)
class Endpoint:
    """``certificates`` turns TLS on: a folder that may hold ca.pem, cert.pem and key.pem.

    ``program`` is the engine's command, which relays the stream at the far end of ssh.
    """

    url: str
    certificates: str | None = None
    verify: bool = True
    program: str = "docker"

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = bool(self.path or (parts.scheme in ("tcp", "ssh") and parts.hostname))
            valid = valid and parts.port != 0 and not parts.password
        except ValueError:
            valid = False
        if not valid:
            raise EngineError(
                f"{self.url.rpartition('@')[2]!r} is not a daemon's address. "
                f"Write {local_sockets.EXAMPLE}, tcp://host:port or ssh://user@host, with no "
                "password."
            )
        if system.WINDOWS and parts.scheme == "ssh":
            raise EngineError("ssh:// doesn't work on Windows. Use tcp:// with TLS, or WSL.")

    @property
    def path(self) -> str | None:
        """The socket's file, or the pipe. Any other kind of endpoint counts as another machine."""
        scheme = local_sockets.SCHEME
        return self.url.removeprefix(scheme) if self.url.startswith(scheme) else None

    @property
    def is_pipe(self) -> bool:
        return self.url.startswith("npipe://")

    def is_within(self, folder: str) -> bool:
        path = None if self.is_pipe else self.path
        return bool(path and Path(path).resolve().is_relative_to(folder))

    def dial(self, timeout: float | None) -> socket.socket:
        """A connected socket, with TLS on if the endpoint has it."""
        connection = self.dial_plain(timeout)
        if self.certificates is None:
            return connection
        with connection:
            return self.tls().wrap_socket(connection, server_hostname=self.host)

    def dial_plain(self, timeout: float | None) -> socket.socket:
        if self.url.startswith("tcp://"):
            port = urlsplit(self.url).port or (2375 if self.certificates is None else 2376)
            connection = socket.create_connection((self.host, port), timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            return connection
        if self.path:
            return local_sockets.connect(self.path, timeout)
        connection = _Relay(self._ssh())
        connection.settimeout(timeout)
        return connection

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def tls(self) -> ssl.SSLContext:
        authority, certificate, key = (
            Path(self.certificates or "", f"{name}.pem") for name in ("ca", "cert", "key")
        )
        context = ssl.create_default_context(cafile=authority if authority.exists() else None)
        # Certificates made as Docker's manual says lack extensions that Python 3.13 asks for.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not self.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        if certificate.exists():
            if not key.exists():
                raise EngineError(f"{certificate} has no key.pem beside it. Put its key there.")
            context.load_cert_chain(certificate, key, password="")
        return context

    def _ssh(self) -> list[str]:
        parts = urlsplit(self.url)
        # A kernel has no terminal at which ssh could ask for a password.
        options = ("BatchMode=yes", "ConnectTimeout=8", "ServerAliveInterval=15")
        command = ["ssh", "-T", *(f"-o{option}" for option in options)]
        command += ["-l", unquote(parts.username)] if parts.username else []
        command += ["-p", str(parts.port)] if parts.port else []
        relay = [self.program, "system", "dial-stdio"]
        if parts.path.strip("/"):
            variable = "DOCKER_HOST" if self.program == "docker" else "CONTAINER_HOST"
            relay = ["env", f"{variable}=unix://{parts.path}", *relay]
        return [*command, "--", self.host, shlex.join(relay)]


class RelayError(ConnectionError):
    """ssh ended with a complaint, which is this error's text."""


class _Relay(socket.socket):
    """A socket whose far end is the stdio of a command. The command ends when it is closed."""

    def __init__(self, command: list[str]) -> None:
        near, far = socket.socketpair()
        super().__init__(fileno=near.detach())
        self._complaint = ""
        self._ended = threading.Event()
        with far:
            try:
                # In a session of its own, Jupyter's interrupt doesn't reach it.
                process = subprocess.Popen(
                    command,
                    stdin=far.fileno(),
                    stdout=far.fileno(),
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                self.close()
                raise RelayError(f"{command[0]} can't be run: {error.strerror}") from None
        threading.Thread(target=self._reap, args=(process,), daemon=True).start()

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        complaint = process.communicate()[1]
        if process.returncode:
            self._complaint = complaint[-2000:].decode(errors="replace").strip()
        self._ended.set()

    def recv_into(self, *args: object, **options: object) -> int:
        try:
            count = super().recv_into(*args, **options)  # type: ignore[arg-type]
        except ConnectionResetError:
            count = 0
        if not count and self._ended.wait(1) and self._complaint:
            raise RelayError(self._complaint)
        return count
