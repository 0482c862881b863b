"""A server on this machine, reached by its path: a Unix socket, or on Windows a named pipe."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

if sys.platform == "win32":
    from typing import cast

    SCHEME = "npipe://"
    EXAMPLE = "npipe:////./pipe/name"

    def connect(path: str, timeout: float | None) -> socket.socket:
        from .pipes import Pipe

        return cast(socket.socket, Pipe.connect(path.replace("/", "\\"), timeout))

    def dial(path: Path, timeout: float) -> socket.socket:
        return connect(path.read_text("ascii"), timeout)

    def _listen(path: Path) -> socket.socket:
        """A pipe is in no folder, so the file has its name, which nobody can take beforehand."""
        from .pipes import PipeServer

        server = PipeServer(name := rf"\\.\pipe\nb-sandbox-{os.urandom(16).hex()}")
        path.write_text(name, "ascii")
        return cast(socket.socket, server)

else:
    import tempfile
    from collections.abc import Iterator

    SCHEME = "unix://"
    EXAMPLE = "unix:///path"
    _MAX_PATH = 100
    """Bytes. Linux takes 107 for a socket, and a Mac 103."""

    def connect(path: str, timeout: float | None) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(path)
        except BaseException:
            connection.close()
            raise
        return connection

    def dial(path: Path, timeout: float) -> socket.socket:
        """Connect to a ``Listener``."""
        with _short_way_to(path) as address:
            return connect(address, timeout)

    def _listen(path: Path) -> socket.socket:
        with _short_way_to(path) as address:
            return socket.create_server(address, family=socket.AF_UNIX)

    @contextlib.contextmanager
    def _short_way_to(path: Path) -> Iterator[str]:
        if len(os.fsencode(path)) <= _MAX_PATH:
            yield str(path)
            return
        with tempfile.TemporaryDirectory() as folder:
            os.symlink(path.parent, f"{folder}/to")
            yield f"{folder}/to/{path.name}"


def listens(path: str) -> bool:
    """One that is busy, or closed to this user, does too."""
    try:
        connect(path, 0.1).close()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | ConnectionRefusedError)
    return True


class Listener:
    """Serves each connection on a thread of its own. ``path`` is in a folder that is private."""

    def __init__(self, path: Path, serve: Callable[[socket.socket], object]) -> None:
        path.unlink(missing_ok=True)
        self._path, self._serve, self._socket = path, serve, _listen(path)
        self._is_open = True
        threading.Thread(target=self._accept, name="nb-sandbox listener", daemon=True).start()

    def close(self) -> None:
        self._is_open = False
        with contextlib.suppress(OSError):
            self._path.unlink()
        # On Linux only this ends the wait for a connection.
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def disown(self) -> None:
        """In a fork: close this copy, and leave the parent's listening."""
        self._socket.close()

    def _accept(self) -> None:
        while self._is_open:
            try:
                work = self._serve, "nb-sandbox watcher", (self._socket.accept()[0],)
                threading.Thread(None, *work, daemon=True).start()
            except (OSError, RuntimeError):
                # It has been closed, or for now there is no descriptor or thread to spare.
                time.sleep(0.1 * self._is_open)
