"""``Pace``: keeps messages to the page under a rate, after a first burst."""

from __future__ import annotations

import time

BYTES_A_MESSAGE = 100_000


class Pace:
    """A large message counts as several. Its caller keeps other threads out."""

    def __init__(self, burst: int, rate: int) -> None:
        self._burst, self._rate = burst, rate
        self._free_at = 0.0

    def delay(self) -> float:
        """Seconds until the next message may go."""
        return max(self._free_at - time.monotonic(), 0.0)

    def spend(self, size: int, messages: float = 1) -> None:
        start = max(self._free_at, time.monotonic() - self._burst / self._rate)
        self._free_at = start + min(messages + size / BYTES_A_MESSAGE, self._burst) / self._rate

    def wait(self, size: int, messages: float = 1) -> None:
        if seconds := self.delay():
            time.sleep(seconds)
        self.spend(size, messages)
