"""Pools and memory of C libraries, put in order before a fork."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

_openmp: list[Any] = []
_modules = 0


def pause_openmp() -> None:
    """A forked OpenMP pool waits for threads that no longer exist. A paused one starts anew."""
    global _modules
    if _modules != len(sys.modules):
        with open("/proc/self/maps", "rb") as file:
            paths = {line.split(None, 5)[-1].strip() for line in file if b"omp" in line}
        names = (b"libgomp", b"libomp", b"libiomp")
        paths = {path for path in paths if os.path.basename(path).startswith(names)}
        if paths:
            import ctypes

            _openmp[:] = [ctypes.CDLL(os.fsdecode(path)).omp_pause_resource_all for path in paths]
        _modules = len(sys.modules)
    for pause in _openmp:
        pause(1)


def release_free_memory() -> None:
    """Freed memory that malloc keeps would be shared with the standby, and copied when reused."""
    trim = _malloc_trim()
    if trim:
        trim(0)


@functools.lru_cache(maxsize=None)
def _malloc_trim() -> Any:
    """Only glibc has it."""
    try:
        import ctypes

        return ctypes.CDLL(None).malloc_trim
    except (ImportError, AttributeError, OSError):
        return None
