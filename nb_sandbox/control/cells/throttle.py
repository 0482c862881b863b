"""Keeps a cell from flooding the page: ``Throttle`` for its streams, and ``Pace`` for messages.

Jupyter's server drops output beyond 1,000 messages or 1 MB a second, and a browser suffers long
before that. So text is paid for from an allowance that refills slowly. Once it is spent, only the
latest lines are kept, and shown now and then and at the end.
"""

from __future__ import annotations

import time

from ...system.excerpts import Tail

ALLOWANCE = 400_000
REFILL_RATE = 8_000
"""Characters a second."""
LINE_COST, SWITCH_COST = 40, 600
"""What a line, and a change of stream (a message of its own), cost beside their characters."""
TAIL_LINES, TAIL_SIZE = 60, 16_000
REDRAW_INTERVAL = 0.05
"""Seconds between two states of a progress bar."""
BYTES_A_MESSAGE = 100_000

Piece = tuple[str, str]
"""``stdout``, ``stderr`` or ``notice``, with its text."""


class Throttle:
    """Owns one cell's allowance and held-back text. It has no I/O, no clock and no lock."""

    def __init__(self, now: float) -> None:
        self.due: float | None = None
        """When to call ``release`` if nothing else happens."""
        self._allowance, self._spent_at = float(ALLOWANCE), now
        self._stream = ""
        self._bar: Piece | None = None
        self._drawn_at = now - REDRAW_INTERVAL
        self._tail: Tail[str] | None = None
        self._pause = 1.0

    def feed(self, stream: str, text: str, now: float) -> list[Piece]:
        """Take text, and return what to show now."""
        if self._tail is not None:
            self._tail.add(stream, text)
            return []
        if text.startswith("\r") and "\n" not in text and len(bar := _last_state(text)) < 1000:
            other = self.release(now) if self._bar and self._bar[0] != stream else []
            self._bar, self.due = (stream, bar), self._drawn_at + REDRAW_INTERVAL
            if not other and now < self.due:
                return []
            return self._spend(other, now) if other else self.release(now)
        return self.release(now) + self._spend([(stream, text)], now)

    def release(self, now: float) -> list[Piece]:
        """Return whatever is being held back."""
        self.due = None
        if self._tail is not None:
            pieces, left_out = list(self._tail.pieces), self._tail.left_out.total()
            self._tail = None
            if not left_out:
                return pieces
            text = f"{left_out:,} characters of output are left out here."
            return [("notice", text), *pieces]
        bar, self._bar = self._bar, None
        if bar:
            self._drawn_at = now
        return [bar] if bar else []

    def _spend(self, pieces: list[Piece], now: float) -> list[Piece]:
        ((stream, text),) = pieces
        self._allowance = min(self._allowance + (now - self._spent_at) * REFILL_RATE, ALLOWANCE)
        if stream != self._stream:
            self._allowance -= SWITCH_COST
        self._spent_at, self._stream = now, stream
        cost = len(text) + LINE_COST * text.count("\n")
        if cost <= self._allowance:
            self._allowance -= cost
            return pieces
        fits = max(int(len(text) * self._allowance / cost), 0)
        fits = text.rfind("\n", 0, fits) + 1 or fits
        self._allowance = 0
        self._tail = Tail(TAIL_SIZE, switch_cost=TAIL_SIZE // TAIL_LINES, max_lines=TAIL_LINES)
        if self._bar:
            self._tail.add(*self._bar)
            self._bar = None
        self._tail.add(stream, text[fits:])
        self._pause = min(self._pause * 2, 30)
        self.due = now + self._pause
        return [(stream, text[:fits])] if fits else []


class Pace:
    """Holds messages to a rate after a first burst. A large one counts as several. No lock."""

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


def _last_state(text: str) -> str:
    """Of several redraws of one line, all but the last are overwritten."""
    return text[max(text.rstrip("\r").rfind("\r"), 0) :]
