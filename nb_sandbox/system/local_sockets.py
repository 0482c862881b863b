"""A server on this machine, reached by its path: a Unix socket, or on Windows a named pipe."""

from __future__ import annotations

import socket
import sys

if sys.platform == "win32":
    from typing import cast

    SCHEME = "npipe://"
    EXAMPLE = "npipe:////./pipe/name"

    def connect(path: str, timeout: float | None) -> socket.socket:
        from .pipes import Pipe

        return cast(socket.socket, Pipe.connect(path.replace("/", "\\"), timeout))

else:
    SCHEME = "unix://"
    EXAMPLE = "unix:///path"

    def connect(path: str, timeout: float | None) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(path)
        except BaseException:
            connection.close()
            raise
        return connection


def listens(path: str) -> bool:
    """One that is busy, or closed to this user, does too."""
    try:
        connect(path, 0.1).close()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | ConnectionRefusedError)
    return True
