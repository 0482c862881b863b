"""Keeps the head and the tail of what is too long, of a whole text or of output as it comes.

Output is a series of pieces, each the name of a stream and some text or bytes. Nothing here takes
a lock, so one thread at a time may use an object.
"""

from __future__ import annotations

from collections import Counter, deque
from typing import AnyStr, Generic

_JOIN_BELOW = 4096
"""A piece that is shorter than this takes in the next one of its stream."""


def gap(count: int, unit: str = "characters") -> str:
    """Return the line that stands between a head and a tail."""
    return f"\n[... {count:,} {unit} left out ...]\n"


def excerpt(text: str, limit: int) -> str:
    """Return the text, or its head and tail in ``limit`` characters, counting the gap's line."""
    if len(text) <= limit:
        return text
    kept = max(limit - len(gap(len(text))), 0)
    head_size = kept // 2
    tail_start = len(text) - (kept - head_size)
    return text[:head_size] + gap(len(text) - kept) + text[tail_start:]


class Tail(Generic[AnyStr]):
    """The latest output: ``limit`` characters or bytes, with at most ``max_lines`` line ends.

    Each change of stream counts as ``switch_cost``, which bounds the number of tiny pieces.
    ``size`` is how much of the limit is in use, and ``left_out`` how much each stream has lost.
    """

    def __init__(self, limit: int, *, switch_cost: int = 0, max_lines: int | None = None) -> None:
        self.pieces: deque[tuple[str, AnyStr]] = deque()
        self.left_out: Counter[str] = Counter()
        self.size = 0
        self._limit, self._switch_cost, self._max_lines = limit, switch_cost, max_lines
        self._lines = 0

    def add(self, stream: str, data: AnyStr) -> None:
        if not data:
            return
        self._append(stream, data)
        while self.pieces and self.size > self._limit:
            self._drop(self.size - self._limit)
        while self._max_lines is not None and self._lines > self._max_lines:
            oldest = self.pieces[0][1]
            rest = oldest.split(_newline(oldest), self._lines - self._max_lines)
            holds_the_last_to_go = len(rest) > self._lines - self._max_lines
            self._drop(len(oldest) - len(rest[-1]) if holds_the_last_to_go else len(oldest))

    def _append(self, stream: str, data: AnyStr) -> None:
        self.size += len(data)
        self._lines += self._count_lines(data)
        if self.pieces and self.pieces[-1][0] != stream:
            self.size += self._switch_cost
        elif self.pieces and len(self.pieces[-1][1]) < _JOIN_BELOW:
            data = self.pieces.pop()[1] + data
        self.pieces.append((stream, data))

    def _drop(self, count: int) -> None:
        """Drop the start of the oldest piece, or all of it if it is no longer than ``count``."""
        stream, oldest = self.pieces.popleft()
        if count < len(oldest):
            self.pieces.appendleft((stream, oldest[count:]))
        elif self.pieces and self.pieces[0][0] != stream:
            self.size -= self._switch_cost
        dropped = oldest[:count]
        self.size -= len(dropped)
        self._lines -= self._count_lines(dropped)
        self.left_out[stream] += len(dropped)

    def _count_lines(self, data: AnyStr) -> int:
        return 0 if self._max_lines is None else data.count(_newline(data))


class HeadAndTail(Generic[AnyStr]):
    """The first and the latest output, each in half of ``limit``. None keeps everything.

    ``head_size`` and ``tail.size`` are how much of the limit is in use.
    """

    def __init__(self, limit: int | None, *, switch_cost: int = 0) -> None:
        self._half = 1 << 62 if limit is None else max(limit, 0) // 2
        self._switch_cost = switch_cost
        self.head: list[tuple[str, AnyStr]] = []
        self.head_size = 0
        self.tail: Tail[AnyStr] = Tail(self._half, switch_cost=switch_cost)

    def add(self, stream: str, data: AnyStr) -> AnyStr:
        """Take more output. Return the part that went into the head, and so is sure to be kept."""
        first = data[: max(self._half - self.head_size, 0)]
        if first:
            self._add_to_head(stream, first)
        self.tail.add(stream, data[len(first) :])
        return first

    def _add_to_head(self, stream: str, data: AnyStr) -> None:
        self.head_size += len(data)
        if self.head and self.head[-1][0] != stream:
            self.head_size += self._switch_cost
        elif self.head and len(self.head[-1][1]) < _JOIN_BELOW:
            data = self.head.pop()[1] + data
        self.head.append((stream, data))


def _newline(data: AnyStr) -> AnyStr:
    return "\n" if isinstance(data, str) else b"\n"
