"""Waits that an interrupt ends.

An interrupt sets a flag, which the main thread sees when it next runs Python. Nothing wakes that
thread if the signal comes just before it begins to wait, or goes to another thread, or if the
system is Windows. So it waits a slice at a time.
"""

from __future__ import annotations

import math
import signal
import sys
import threading
import time
from concurrent import futures
from typing import TypeVar

T = TypeVar("T")

SLICE = 0.05


class Condition(threading.Condition):
    """Any ``notify`` wakes the main thread, so it must wait in a loop, as ``wait_for`` does."""

    _notified = 0

    def notify(self, n: int = 1) -> None:
        self._notified += 1
        super().notify(n)

    def wait(self, timeout: float | None = None) -> bool:
        if threading.current_thread() is not threading.main_thread():
            return super().wait(timeout)
        # A notify that comes just as a slice ends would be lost, but for the count.
        before = self._notified
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self._notified == before and (left := deadline - time.monotonic()) > 0:
            super().wait(min(left, SLICE))
        return self._notified != before


def until_done(*pending: futures.Future[T]) -> None:
    while not all(future.done() for future in pending):
        futures.wait(pending, SLICE)


def result(future: futures.Future[T]) -> T:
    until_done(future)
    return future.result()


def interrupt_main_thread() -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
