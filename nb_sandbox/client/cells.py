"""``Cells``: numbers for the user's cells, by which the guest tells which ones it has undone."""

from __future__ import annotations

import itertools
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..protocol.text import one_line
from .masks import Masks

MAX_KEPT = 200
MAX_LINE = 80

NUMBERING: ContextVar[tuple[int, int]] = ContextVar("nb_sandbox_numbering", default=(0, 0))
"""The ``count`` and ``lines_above`` of the notebook's cell being run, as ``RunCell`` has them."""


@contextmanager
def numbered(count: int, lines_above: int) -> Iterator[None]:
    token = NUMBERING.set((count, lines_above))
    try:
        yield
    finally:
        NUMBERING.reset(token)


def at_its_line(script: str) -> str:
    """Move a bash cell's code down, so that bash numbers its lines as the editor does."""
    return "\n" * NUMBERING.get()[1] + script


_numbers = itertools.count(1)
"""For all containers, since a sandbox's history outlasts each."""
_given: ContextVar[list[int]] = ContextVar("nb_sandbox_cells")


@contextmanager
def numbers_given() -> Iterator[list[int]]:
    """Collect the number of the block's cell, but not those of a block within it."""
    token = _given.set(given := list[int]())
    try:
        yield given
    finally:
        _given.reset(token)


class Cells:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._lines: deque[tuple[int, str]] = deque(maxlen=MAX_KEPT)
        self._thread = threading.local()

    @property
    def begun(self) -> int:
        """The number of the cell whose inputs this thread is sending, or 0."""
        return int(getattr(self._thread, "number", 0))

    @contextmanager
    def with_inputs(self, code: str, masks: Masks) -> Iterator[None]:
        """The variables that are put in this block are part of the cell that ends it."""
        self._thread.number = self.number(code, masks)
        try:
            yield
        finally:
            self._thread.number = 0

    def number(self, code: str, masks: Masks) -> int:
        number, self._thread.number = self.begun, 0
        if not number:
            # Masked whole, as a secret may have several lines.
            line = masks.copy().mask(code).strip().partition("\n")[0].rstrip()
            number, more = next(_numbers), "..." * (len(line) > MAX_LINE)
            self._lines.append((number, one_line(line[:MAX_LINE], MAX_LINE) + more))
        _given.get([]).append(number)
        return number

    def first_line(self, number: int) -> str:
        return dict(self._lines.copy()).get(number) or "(empty)"
