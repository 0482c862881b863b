"""``Updates``: passes changes on to the mirrors, no faster than a page can take them."""

from __future__ import annotations

import contextvars
import threading
import time
from collections.abc import Callable
from typing import Any

from ...control.cells.pace import Pace

BURST, RATE = 600, 400
"""Messages, and messages a second. Jupyter's server drops what comes past 1,000 a second."""
INTERVAL = 0.025
"""Seconds between two states of one widget."""
MAX_WAITING = 64 << 20


class Updates:
    """Owns the changes that wait, and a timer thread. A later value takes an earlier one's place.

    Its caller holds ``lock``, which the timer takes too.
    """

    def __init__(self, apply: Callable[[str, object], object], lock: threading.RLock) -> None:
        self.pace = Pace(BURST, RATE)
        self._apply, self._lock = apply, lock
        self._waiting: dict[str, tuple[dict[str, Any], int]] = {}
        self._size = 0
        self._sent_at = 0.0
        self._timer: threading.Timer | None = None

    def add(self, name: str, state: dict[str, Any], size: int) -> None:
        earlier, before = self._waiting.get(name, ({}, 0))
        total = size if earlier.keys() <= state.keys() else before + size
        self._waiting[name] = earlier | state, total
        self._size += total - before
        while self._size > MAX_WAITING:
            self.send_now(next(iter(self._waiting)))
        if time.monotonic() - self._sent_at > INTERVAL:
            self.send_some()
        else:
            self._schedule(INTERVAL)

    def send_now(self, name: str) -> None:
        if name in self._waiting:
            state, size = self._waiting[name]
            self.drop(name)
            self.pace.wait(size)
            self._apply(name, state)

    def drop(self, name: str) -> None:
        self._size -= self._waiting.pop(name, ({}, 0))[1]

    def send_some(self) -> None:
        """It never waits, so that a cell that is being stopped is heard to its end."""
        if self._waiting:
            while self._waiting and not self.pace.delay():
                self.send_now(next(iter(self._waiting)))
            self._sent_at = time.monotonic()
        if self._waiting:
            self._schedule(max(self.pace.delay(), INTERVAL))

    def _schedule(self, seconds: float) -> None:
        if self._timer is None:
            # ipykernel finds the request that a message belongs to through a context variable.
            self._timer = threading.Timer(seconds, contextvars.copy_context().run, [self._on_timer])
            self._timer.daemon = True
            self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            self._timer = None
            self.send_some()
