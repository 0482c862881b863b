"""The number that a notebook shows beside the cell being run, for its tracebacks and ``Out``."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

COUNT: ContextVar[int] = ContextVar("count", default=0)
"""With 0, the sandbox counts for itself."""


@contextmanager
def counted(count: int) -> Iterator[None]:
    token = COUNT.set(count)
    try:
        yield
    finally:
        COUNT.reset(token)
