"""File locks, which a fork doesn't inherit and a standby must not hold."""

from __future__ import annotations

import fcntl
import functools
import os
import struct
from typing import NamedTuple

from ... import system

_OFD_SETLK = 37


class Lock(NamedTuple):
    kind: str
    """POSIX, FLOCK or OFDLCK, as Linux names them."""
    exclusive: bool
    start: int
    length: int
    """0 reaches to the end of the file."""

    def take(self, fd: int) -> None:
        """Raises OSError if another process has it by now."""
        mode = (fcntl.LOCK_EX if self.exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB
        if self.kind == "FLOCK":
            fcntl.flock(fd, mode)
        elif self.kind == "POSIX":
            fcntl.lockf(fd, mode, self.length, self.start)
        else:
            access = fcntl.F_WRLCK if self.exclusive else fcntl.F_RDLCK
            request = struct.pack("hhqqi4x", access, os.SEEK_SET, self.start, self.length, 0)
            fcntl.fcntl(fd, _OFD_SETLK, request)


def held(fd: int) -> tuple[Lock, ...]:
    """The locks that this process has taken through a descriptor."""
    try:
        with open(f"/proc/self/fdinfo/{fd}", "rb") as file:
            rows = [line.decode().split() for line in file if line.startswith(b"lock:")]
    except FileNotFoundError:
        return ()
    locks = []
    for _, _, kind, _, access, *_, first, last in rows:
        length = 0 if last == "EOF" else int(last) - int(first) + 1
        if kind in ("POSIX", "FLOCK", "OFDLCK"):
            locks.append(Lock(kind, access == "WRITE", int(first), length))
    return tuple(locks)


@functools.lru_cache(maxsize=None)
def are_listed() -> bool:
    """Whether ``held`` can be believed. gVisor's /proc shows no locks."""
    fd = system.memory_file()
    try:
        fcntl.lockf(fd, fcntl.LOCK_SH)
        return bool(held(fd))
    except OSError:
        return False
    finally:
        os.close(fd)
