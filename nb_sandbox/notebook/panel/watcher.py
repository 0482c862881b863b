"""``Watcher``: the thread that redraws the panel, and leaves an idle sandbox alone."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from ...errors import SandboxError

TICK = 0.3
LONGEST_PAUSE = 30.0
"""Between two looks at a quiet sandbox, where a background job may yet wake up."""

_log = logging.getLogger("nb_sandbox")


class Watcher:
    """``signs`` gives what the host knows without asking the sandbox. ``draw`` asks it, and
    returns whether anything is still going on. It is called when the signs change, on every tick
    while something goes on, and otherwise ever more rarely.
    """

    def __init__(self, signs: Callable[[], object], draw: Callable[[], bool]) -> None:
        self._signs, self._draw = signs, draw
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="nb-sandbox-panel", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._thread = None
        self._wake.set()

    def wake(self) -> None:
        self._wake.set()

    def _run(self) -> None:
        seen: object = None
        pause, due = TICK, 0.0
        while self._thread is threading.current_thread():
            signs = self._signs()
            if signs != seen or time.monotonic() >= due:
                try:
                    active = self._draw()
                except (SandboxError, OSError) as error:
                    _log.debug("The panel could not look at the sandbox: %s", error)
                    active = False
                pause = TICK if active or signs != seen else min(pause * 3, LONGEST_PAUSE)
                seen, due = signs, time.monotonic() + pause
            self._wake.wait(TICK)
            self._wake.clear()
