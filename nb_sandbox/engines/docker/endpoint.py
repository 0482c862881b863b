"""``Endpoint``: where a daemon listens, how it is found, and how to open a socket to it.

A socket of this machine and plain TCP are dialled directly, and need no command. The docker command
reads contexts and speaks TLS, and ssh runs the engine's command at its far end.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shlex
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from docker.utils.config import load_general_config

from ... import system
from ...config import sockets
from ...errors import EngineError
from ...system import local_sockets, processes
from ..base import find_program

_GET_DOCKER = "Get it from https://docs.docker.com/get-docker/"
_SETTLED = ("HOST", "CONTEXT", "TLS", "TLS_VERIFY", "DEFAULT_PLATFORM")
"""Our flags settle what these ``DOCKER_`` variables would, so no command gets them."""


@dataclass(frozen=True)
class Endpoint:
    """``program`` is the engine's command. With ``flags``, only that knows how to reach ``url``.

    ``certificates`` is the folder in which it then finds ca.pem, cert.pem and key.pem.
    """

    url: str
    program: str = "docker"
    flags: tuple[str, ...] = ()
    certificates: str = ""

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

    @property
    def is_ssh(self) -> bool:
        return self.url.startswith("ssh://")

    def is_within(self, folder: str) -> bool:
        path = None if self.is_pipe else self.path
        return bool(path and Path(path).resolve().is_relative_to(folder))

    def run(self, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
        """Start the engine's command on this daemon, where Jupyter's interrupt can't reach it."""
        program = find_program(self.program)
        if not program:
            raise EngineError(
                f"The {self.program} command, which knows TLS and logins, is not on PATH. "
                "Install it."
            )
        address = f"--{'host' if self.program == 'docker' else 'url'}={self.url}"
        settled = [f"DOCKER_{name}" for name in _SETTLED]
        env = {name: value for name, value in os.environ.items() if name not in settled}
        if self.certificates:
            env["DOCKER_CERT_PATH"] = self.certificates
        command = [program, *(self.flags or [address]), *arguments]
        return subprocess.Popen(command, env=env, **streams, **processes.APART)

    def dial(self, timeout: float | None) -> socket.socket:
        if self.path:
            return local_sockets.connect(self.path, timeout)
        connection: socket.socket
        if self.is_ssh:
            connection = _Relay(self._ssh)
        elif self.flags:
            connection = _Relay(functools.partial(self.run, "system", "dial-stdio"))
        else:
            parts = urlsplit(self.url)
            connection = socket.create_connection((parts.hostname, parts.port or 2375), timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.settimeout(timeout)
        return connection

    def _ssh(self, **streams: Any) -> subprocess.Popen[bytes]:
        """The docker command runs the same, but with no keep-alive, and never for Podman."""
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
        command += ["--", parts.hostname or "", shlex.join(relay)]
        return subprocess.Popen(command, **streams, **processes.APART)


class RelayError(ConnectionError):
    """The command that carried a connection ended with a complaint, which is this error's text."""


class _Relay(socket.socket):
    """A socket whose far end is the stdio of a command. The command ends when it is closed."""

    def __init__(self, start: Callable[..., subprocess.Popen[bytes]]) -> None:
        near, far = socket.socketpair()
        super().__init__(near.family, fileno=near.detach())
        self._complaint = ""
        self._ended = threading.Event()
        # On Windows a socket is no file, so its bytes are copied to and from pipes.
        stdio = subprocess.PIPE if system.WINDOWS else far.fileno()
        with far:
            try:
                process = start(stdin=stdio, stdout=stdio, stderr=subprocess.PIPE, bufsize=0)
            except OSError as error:
                self.close()
                raise RelayError(f"{error.filename} can't be run: {error.strerror}") from None
            if system.WINDOWS:
                for copy in _copy_to, _copy_from:
                    threading.Thread(target=copy, args=(process, far.dup()), daemon=True).start()
        threading.Thread(target=self._reap, args=(process,), daemon=True).start()

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stderr
        with process.stderr:
            complaint = process.stderr.read()
        if process.wait():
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


def _copy_to(process: subprocess.Popen[bytes], connection: socket.socket) -> None:
    assert process.stdin
    with contextlib.suppress(OSError), connection, process.stdin:
        while data := connection.recv(1 << 16):
            process.stdin.write(data)


def _copy_from(process: subprocess.Popen[bytes], connection: socket.socket) -> None:
    assert process.stdout
    with contextlib.suppress(OSError), connection, process.stdout:
        while data := process.stdout.read(1 << 16):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)


def find_daemon(options: Mapping[str, str]) -> Endpoint:
    """``options`` are the policy's ``engine_options``, which act as the command's flags do."""
    host = options.get("host") or os.environ.get("DOCKER_HOST")
    if options.get("context") or not host:
        found = _context(options.get("context") or os.environ.get("DOCKER_CONTEXT"))
        if found:
            return found
    if not host:
        return _usual_socket()
    url = host.strip() if "://" in host else f"tcp://{host.strip()}"
    verify = options.get("cert_path") or os.environ.get("DOCKER_TLS_VERIFY")
    if not url.startswith("tcp://") or not (verify or os.environ.get("DOCKER_TLS")):
        return Endpoint(url)
    folder = options.get("cert_path") or os.environ.get("DOCKER_CERT_PATH")
    return Endpoint(
        url,
        flags=(f"--host={url}", "--tlsverify" if verify else "--tls"),
        certificates=os.path.abspath(os.path.expanduser(folder or sockets.docker_folder())),
    )


def _context(name: str | None) -> Endpoint | None:
    """The endpoint of this context, or else of the current one. None for the default."""
    folder, docker = sockets.docker_folder(), find_program("docker")
    stored = sorted(folder.glob("contexts/meta/*/meta.json"))
    if stored and not (name or docker):
        # The usual socket may be another daemon's, which lacks a named sandbox's files.
        name = load_general_config(str(folder / "config.json")).get("currentContext") or "default"
    if name == "default" or not (name or stored):
        return None
    if not docker:
        raise EngineError(
            f"The context {name!r} needs the docker command, which is not on PATH. "
            f"{_GET_DOCKER}, or set DOCKER_HOST."
        )
    files = [path for path in (folder / "config.json", *stored) if os.path.exists(path)]
    return _inspect(docker, name, tuple((path, path.stat().st_mtime_ns) for path in files))


@functools.lru_cache(maxsize=16)
def _inspect(docker: str, name: str | None, changed_at: Sequence[object]) -> Endpoint | None:
    """Asked once while the command's files stand still, since each start looks several times."""
    command = [docker, "context", "inspect", "--", *([name] if name else [])]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, **processes.APART
        )
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip())
        (found,) = json.loads(done.stdout)
        name, url = found["Name"], found["Endpoints"]["docker"]["Host"]
    except (OSError, subprocess.TimeoutExpired, ValueError, LookupError) as error:
        raise EngineError(
            f"Docker can't open its context: {error}\nChoose one of `docker context ls` with "
            "`docker context use NAME` or DOCKER_CONTEXT."
        ) from None
    if name == "default":
        return None
    return Endpoint(url, flags=(f"--context={name}",) if url.startswith("tcp://") else ())


def _usual_socket() -> Endpoint:
    if system.WINDOWS:
        if shutil.which("docker") or local_sockets.listens(sockets.DEFAULT_PIPE):
            return Endpoint(f"npipe://{sockets.DEFAULT_PIPE}")
    else:
        usual = sockets.docker_sockets()
        found = [path for path in usual if os.path.exists(path)]
        # None is running, so name the one that is installed, for the advice on starting it.
        found += [path for path in usual if os.path.islink(path)]
        if found or shutil.which("dockerd") or shutil.which("docker"):
            return Endpoint(f"unix://{found[0] if found else sockets.DEFAULT}")
    raise EngineError(
        f"Docker is not installed. {_GET_DOCKER}, or set DOCKER_HOST to a daemon elsewhere."
    )
