"""Why there can be no fork, and why a fork can be read but not promoted."""

from __future__ import annotations

import os
import sys

from . import native, threads

MEMORY_DIVISOR = 4
"""Pages that a cell changes are held twice, so a standby is kept up to this part of the limit."""
MODULE_SIZE = 96 << 10
"""What a module is taken to cost. NumPy's, pandas', matplotlib's and SciPy's average less."""

_FORK_UNSAFE = ("polars", "duckdb", "jax", "tensorflow", "grpc")


def too_much_data(memory: int) -> int:
    """The data's size if a fork isn't worth its memory, under a limit of so many bytes. Else 0."""
    if not memory or data_size() <= memory // MEMORY_DIVISOR:
        return 0
    native.release_free_memory()
    size = data_size()
    return size if size > memory // MEMORY_DIVISOR else 0


def evident() -> str:
    """An obstacle to a promotion that shows at once, with no wait for threads to settle."""
    return _library() or _thread(threads.name_of_surely_busy())


def why_not_promote() -> str:
    """Nothing if a fork made now could run cells. Otherwise it can still pickle its variables.

    Call it in the worker just before the fork, which has lost the threads.
    """
    return _library() or _thread(threads.name_of_busy()) or _openmp()


def _library() -> str:
    for name in _FORK_UNSAFE:
        if name in sys.modules:
            return f"{name} doesn't survive a fork"
    if getattr(sys.modules.get("torch.cuda"), "_initialized", False):
        return "torch.cuda doesn't survive a fork"
    return ""


def _thread(name: str) -> str:
    return f"a thread is running ({name[:100]}), and threads don't survive a fork" if name else ""


def _openmp() -> str:
    try:
        native.pause_openmp()
    except (AttributeError, OSError):
        return "this version of OpenMP doesn't survive a fork"
    return ""


def data_size() -> int:
    """The worker's own memory, less an estimate of what Python and the libraries take."""
    with open("/proc/self/statm", "rb", buffering=0) as file:
        _, resident, shared = map(int, file.read(256).split()[:3])
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE") - len(sys.modules) * MODULE_SIZE
