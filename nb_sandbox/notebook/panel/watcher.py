"""``Watcher``: the thread that redraws a view, and leaves an idle sandbox alone."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ...errors import SandboxError

MIN_INTERVAL = 0.3
"""Seconds between two redraws, so that a run of quick cells doesn't cost one each."""
MAX_INTERVAL = 30.0
"""Seconds between two looks at a quiet sandbox, where a background job may yet wake up."""
SETTLE_TIME = 0.1
"""Seconds from a change to its redraw, in which a quick call can end without flashing by."""

_log = logging.getLogger("nb_sandbox")


class Watcher:
    """Owns the thread that calls ``draw``, which returns whether anything is still going on.

    It draws after a change, at every interval while something goes on, and otherwise ever more
    rarely. ``start`` and ``stop`` are for the kernel's thread. Any thread may call the rest.
    """

    def __init__(self, draw: Callable[[], bool]) -> None:
        self._draw = draw
        self._changed = self._urgent = False
        # Not an Event: a collected sandbox notifies from a finalizer, which may interrupt a thread
        # that holds the Event's lock. Each thread has its own queue, and ends when it is replaced.
        self._wakeups: queue.SimpleQueue[None] | None = None

    def start(self) -> None:
        if self._wakeups is None:
            self._changed, self._wakeups = True, queue.SimpleQueue()
            threading.Thread(
                target=self._run, args=[self._wakeups], name="nb-sandbox-panel", daemon=True
            ).start()

    def stop(self) -> None:
        wakeups, self._wakeups = self._wakeups, None
        if wakeups is not None:
            wakeups.put(None)

    def redraw_soon(self) -> None:
        if not self._changed:
            self._changed = True
            self._wake()

    def redraw_now(self) -> None:
        """Skip the interval, because a person has clicked and is waiting."""
        self._changed = self._urgent = True
        self._wake()

    def _wake(self) -> None:
        if (wakeups := self._wakeups) is not None:
            wakeups.put(None)

    def _run(self, wakeups: queue.SimpleQueue[None]) -> None:
        def sleep(seconds: float, until: Callable[[], bool]) -> None:
            deadline = time.monotonic() + seconds
            while self._wakeups is wakeups and not until():
                if (left := deadline - time.monotonic()) <= 0:
                    return
                with suppress(queue.Empty):
                    wakeups.get(timeout=left)

        interval = MIN_INTERVAL
        while self._wakeups is wakeups:
            changed = self._changed
            self._changed = self._urgent = False
            try:
                active = self._draw()
            except (SandboxError, OSError) as error:
                _log.debug("The panel could not look at the sandbox: %s", error)
                active = False
            interval = MIN_INTERVAL if active or changed else min(interval * 3, MAX_INTERVAL)
            sleep(MIN_INTERVAL - SETTLE_TIME, until=lambda: self._urgent)
            sleep(interval - MIN_INTERVAL, until=lambda: self._changed)
            sleep(SETTLE_TIME, until=lambda: self._urgent)
