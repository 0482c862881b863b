"""Telling whether a file has changed since a fork."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

_COARSE_CLOCK = 5
"""CLOCK_REALTIME_COARSE, from which Linux dates files. It ticks every 1 to 10 ms."""
_SECOND = 10**9
_LONGEST_WAIT = 0.025


class Stamp(NamedTuple):
    path: str
    identity: tuple[int, int]
    links: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, fd: int) -> Stamp:
        info = os.fstat(fd)
        path, identity = os.readlink(f"/proc/self/fd/{fd}"), (info.st_dev, info.st_ino)
        return cls(path, identity, info.st_nlink, info.st_size, info.st_mtime_ns, info.st_ctime_ns)

    def undated(self) -> Stamp:
        return self._replace(modified=0, changed=0)


def is_too_coarse(changed: int, moment: int) -> bool:
    """Whether a change just after ``moment`` could get this same date, in whole seconds."""
    return changed % _SECOND == 0 and changed > moment - 2 * _SECOND


def wait_for_tick(after: int) -> None:
    """Return once any change to a file would be dated later than ``after``."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.clock_gettime_ns(_COARSE_CLOCK) <= after and time.monotonic() < deadline:
        time.sleep(0.001)


def changed_since(path: str | bytes, moment: int) -> bool:
    """For a file that has no stamp. ``wait_for_tick`` must have followed ``moment``."""
    try:
        changed = os.stat(path).st_ctime_ns
    except OSError:
        return True
    return changed > moment or is_too_coarse(changed, moment)
