"""``Traffic``: the latest connections that the sandbox asked the proxy for."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...system.events import Events

KEPT = 200


@dataclass
class Visit:
    time: float
    """Seconds since the epoch."""
    host: str
    """Chosen by the sandbox, but always a well-formed name or address."""
    port: int
    allowed: bool
    reason: str = ""
    """Why it was blocked, or why it failed though allowed. Empty if neither."""
    sent: int = 0
    """Bytes that left the sandbox so far."""
    received: int = 0


class Traffic:
    def __init__(self, events: Events) -> None:
        self._events = events
        self.on_blocked: Callable[[Visit], object] = lambda visit: None
        self._visits: deque[Visit] = deque(maxlen=KEPT)
        self._lock = threading.Lock()

    def add(self, visit: Visit) -> None:
        with self._lock:
            self._visits.append(visit)
        if not visit.allowed:
            self.on_blocked(visit)
        self._events.publish("traffic")

    def recent(self) -> list[Visit]:
        """Copies, oldest first."""
        with self._lock:
            return [replace(visit) for visit in self._visits]
