"""Pipes and sockets across a fork. One that a standby shared would never reach its end."""

from __future__ import annotations

import os
import socket
from typing import Collection

_dead: set[int] = set()
"""The inodes of the sockets that stand in for closed streams."""


class Streams:
    def __init__(self, inodes: dict[int, int]) -> None:
        """``inodes`` is by descriptor."""
        self._fds = {fd for fd, inode in inodes.items() if inode not in _dead}

    def release(self) -> None:
        with socket.socket(socket.AF_UNIX) as dead:
            _dead.add(os.fstat(dead.fileno()).st_ino)
            for fd in self._fds:
                os.dup2(dead.fileno(), fd, inheritable=False)
        for fd in (1, 2):
            os.dup2(0, fd)

    def count(self, without: Collection[int]) -> int:
        return len(self._fds.difference(without))
