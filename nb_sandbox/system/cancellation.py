"""``Scope``: stops the calls of one task or one click, and never those of another."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ..errors import SandboxError

T = TypeVar("T")

_current: ContextVar[Scope | None] = ContextVar("nb_sandbox_scope", default=None)


class Cancelled(SandboxError):
    """The call's scope was cancelled before it began, or during a transfer."""

    def __init__(self, message: str = "The call was cancelled.") -> None:
        super().__init__(message)


class Scope:
    def __init__(self) -> None:
        self.cancelled = False
        self._stops: set[Callable[[], object]] = set()
        self._lock = threading.Lock()

    def run(self, work: Callable[[], T]) -> T:
        """Do ``work`` on this thread. Any call that it makes on a sandbox belongs to the scope."""
        token = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(token)

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
        """Call ``stop`` if the scope is cancelled before the block ends, or has been already."""
        with self._lock:
            self._stops.add(stop)
        try:
            if self.cancelled:
                stop()
            yield
        finally:
            with self._lock:
                self._stops.discard(stop)

    def cancel(self) -> None:
        """From any thread. Running code ends as ``interrupted``; the rest raises ``Cancelled``."""
        with self._lock:
            self.cancelled = True
            stops = list(self._stops)
        for stop in stops:
            stop()


def check_cancelled() -> None:
    scope = _current.get()
    if scope and scope.cancelled:
        raise Cancelled


def on_cancel(stop: Callable[[], object]) -> AbstractContextManager[None]:
    return (_current.get() or Scope()).stopping(stop)
