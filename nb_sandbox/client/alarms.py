"""The host's clock. Deadlines ring on a thread of their own, whatever the caller is busy with."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from ..system.processes import after_fork


class _Clock:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.due: dict[Alarm, float] = {}
        self.wakes_at: float | None = None
        self.started = False

    def run(self) -> None:
        while True:
            with self.changed:
                now = time.monotonic()
                ringing = [alarm for alarm, due in self.due.items() if due <= now]
                for alarm in ringing:
                    del self.due[alarm]
                if not ringing:
                    self.wakes_at = min(self.due.values(), default=None)
                    self.changed.wait(self.wakes_at and min(self.wakes_at - now, 86400))
            while ringing:
                ringing.pop().action()


_clock = _Clock()
after_fork(lambda: _Clock.__init__(_clock))


class Alarm:
    """``action`` must neither block nor raise."""

    def __init__(self, seconds: float, action: Callable[[], object]) -> None:
        self.action = action
        due = time.monotonic() + seconds
        with _clock.changed:
            _clock.due[self] = due
            if not _clock.started:
                _clock.started = True
                threading.Thread(target=_clock.run, name="nb-sandbox clock", daemon=True).start()
            if _clock.wakes_at is None or due < _clock.wakes_at:
                _clock.changed.notify()

    def cancel(self) -> None:
        with _clock.changed:
            _clock.due.pop(self, None)
