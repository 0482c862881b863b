"""``Throttle``: shows a cell's streams promptly, but never floods the page. No I/O, no clock.

Jupyter's server drops output beyond 1,000 messages or 1 MB a second, and a browser suffers long
before that. So text is paid for from an allowance that refills slowly. Once it is spent, only the
latest lines are kept, and shown now and then and at the end.
"""

from __future__ import annotations

from collections import deque

ALLOWANCE = 400_000
REFILL = 8_000
"""Characters a second."""
LINE, SWITCH = 40, 600
"""What a line, and a change of stream (a message of its own), cost beside their characters."""
TAIL_LINES, TAIL_SIZE = 60, 16_000
REDRAW = 0.05
"""Seconds between two states of a progress bar."""

Piece = tuple[str, str]
"""``stdout``, ``stderr`` or ``notice``, and text."""


class Throttle:
    def __init__(self, now: float) -> None:
        self.due: float | None = None
        """When to call ``release`` if nothing else happens."""
        self._allowance, self._paid_at = float(ALLOWANCE), now
        self._stream = ""
        self._bar: Piece | None = None
        self._drawn_at = now - REDRAW
        self._tail: deque[Piece] | None = None
        self._left_out = 0
        self._pause = 1.0

    def feed(self, stream: str, text: str, now: float) -> list[Piece]:
        """What to show now."""
        if self._tail is not None:
            self._keep(self._tail, stream, text)
            return []
        if text.startswith("\r") and "\n" not in text and len(bar := _last_state(text)) < 1000:
            other = self.release(now) if self._bar and self._bar[0] != stream else []
            self._bar, self.due = (stream, bar), self._drawn_at + REDRAW
            if not other and now < self.due:
                return []
            return self._pay(other, now) if other else self.release(now)
        return self.release(now) + self._pay([(stream, text)], now)

    def release(self, now: float) -> list[Piece]:
        """Whatever is being held back."""
        self.due = None
        if self._tail is not None:
            pieces, self._tail = list(self._tail), None
            left_out, self._left_out = self._left_out, 0
            if not left_out:
                return pieces
            return [("notice", f"{left_out:,} characters of output are left out here."), *pieces]
        bar, self._bar = self._bar, None
        if bar:
            self._drawn_at = now
        return [bar] if bar else []

    def _pay(self, pieces: list[Piece], now: float) -> list[Piece]:
        ((stream, text),) = pieces
        self._allowance = min(self._allowance + (now - self._paid_at) * REFILL, ALLOWANCE)
        self._allowance -= SWITCH * (stream != self._stream)
        self._paid_at, self._stream = now, stream
        cost = len(text) + LINE * text.count("\n")
        if cost <= self._allowance:
            self._allowance -= cost
            return pieces
        fits = max(int(len(text) * self._allowance / cost), 0)
        fits = text.rfind("\n", 0, fits) + 1 or fits
        self._allowance, self._tail = 0, deque([self._bar] if self._bar else [])
        self._bar = None
        self._keep(self._tail, stream, text[fits:])
        self._pause = min(self._pause * 2, 30)
        self.due = now + self._pause
        return [(stream, text[:fits])] if fits else []

    def _keep(self, tail: deque[Piece], stream: str, text: str) -> None:
        if tail and tail[-1][0] == stream:
            text = tail.pop()[1] + text
        kept = "\n".join(text[-TAIL_SIZE:].rsplit("\n", TAIL_LINES + 1)[-TAIL_LINES - 1 :])
        self._left_out += len(text) - len(kept)
        tail.append((stream, kept))
        while len(tail) > TAIL_LINES or sum(len(part) for _, part in tail) > 2 * TAIL_SIZE:
            self._left_out += len(tail.popleft()[1])


def _last_state(text: str) -> str:
    """Of several redraws of one line, all but the last are overwritten."""
    return text[max(text.rstrip("\r").rfind("\r"), 0) :]
