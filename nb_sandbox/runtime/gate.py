"""``Gate``: admits work to one sandbox, and gives its Python worker to one caller at a time.

A caller takes what it needs in this order, so that no two wait for each other:

1. ``worker``: the turn to use Python. A change that carries variables takes it first.
2. ``admitted`` for work, or ``shut`` for a start, a stop or a change of settings. Admitted work may
   go on to shut the gate, because whoever shuts it waits for admitted work only a short while.
3. The project's lock.
4. The small locks, such as the state machine's, under which nothing waits.

What a caller holds is known by its context and not by its thread. So a call from within a callback
is recognised also when it comes through an event loop.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from ..errors import SandboxError
from ..system import waiting
from ..system.cancellation import check_cancelled

_turns: ContextVar[list[object]] = ContextVar("nb_sandbox_turns")
"""What this caller holds, at any sandbox's gate."""


class WorkerIsBusy(SandboxError):
    pass


class Gate:
    """Each kind of turn is given in the order in which it was asked for."""

    def __init__(self) -> None:
        self._changed = waiting.Condition()
        self._for_worker: deque[object] = deque()
        self._looks: set[object] = set()
        """Those in the worker's line that only look."""
        self._for_shutting: deque[object] = deque()
        self._admitted: deque[object] = deque()

    @property
    def worker_is_busy(self) -> bool:
        return bool(self._for_worker)

    @property
    def has_work(self) -> bool:
        """Whether anything but a look has the worker's turn, waits for it, or shuts the gate."""
        with self._changed:
            return bool(self._for_shutting) or not self._looks.issuperset(self._for_worker.copy())

    @contextmanager
    def look(self) -> Iterator[None]:
        """The worker's turn, after other looks only. Behind any work it raises ``WorkerIsBusy``."""
        mine = []

        def enter(turn: object) -> None:
            if self.has_work:
                raise WorkerIsBusy("Python is busy.")
            mine.append(turn)
            self._looks.add(turn)
            self._for_worker.append(turn)
            self._wait(lambda: self._for_worker[0] is turn)

        try:
            with self._turn(self._for_worker, enter):
                yield
        finally:
            self._looks.difference_update(mine)

    def worker(self) -> AbstractContextManager[None]:
        """Raises in a callback of the worker's present request, which would wait for itself."""
        self.refuse_reentry()
        return self._queue(self._for_worker, check_cancelled)

    def refuse_reentry(self) -> None:
        if self._holds(self._for_worker):
            raise SandboxError(
                "The sandbox's Python is waiting for this callback or tool, so it can't be used "
                "from within it. Shell and file calls can."
            )

    def admitted(self) -> AbstractContextManager[None]:
        """Waits while another caller has the gate shut."""

        def enter(turn: object) -> None:
            self._wait(lambda: not self._for_shutting or self._holds(self._for_shutting))
            self._admitted.append(turn)

        return self._turn(self._admitted, enter)

    def shut(self) -> AbstractContextManager[None]:
        """Admitted work goes on. Cancelling doesn't end the wait, so a stop always succeeds."""
        if self._holds(self._for_shutting):
            return nullcontext()
        return self._queue(self._for_shutting, check=lambda: None)

    def drain(self, seconds: float) -> bool:
        """While it is shut: wait for others' admitted work, and return whether all has ended."""
        mine = set(_turns.get(()))
        with self._changed:
            return self._changed.wait_for(lambda: mine.issuperset(self._admitted), seconds)

    @contextmanager
    def _turn(self, line: deque[object], enter: Callable[[object], None]) -> Iterator[None]:
        turn, token = object(), None
        try:
            with self._changed:
                enter(turn)
            token = _turns.set([*_turns.get(()), turn])
            yield
        finally:
            # First, and with no Python call before it, in which an interrupt could be raised.
            try:  # noqa: SIM105
                line.remove(turn)
            except ValueError:
                pass
            with self._changed:
                self._changed.notify_all()
            if token:
                _turns.reset(token)

    def _queue(
        self, line: deque[object], check: Callable[[], None]
    ) -> AbstractContextManager[None]:
        """A turn that comes once it is first in its line. ``check`` may raise to end the wait."""

        def enter(turn: object) -> None:
            line.append(turn)
            self._wait(lambda: line[0] is turn, check)

        return self._turn(line, enter)

    def _holds(self, line: deque[object]) -> bool:
        with self._changed:
            return any(turn in _turns.get(()) for turn in list(line)[:1])

    def _wait(
        self, is_over: Callable[[], bool], check: Callable[[], None] = check_cancelled
    ) -> None:
        while not is_over():
            check()
            self._changed.wait(waiting.SLICE)


@contextmanager
def lending_turns() -> Iterator[None]:
    """For a callback on an event loop. A task that it starts shares its turns until it ends."""
    lent = list(_turns.get(()))
    _turns.set(lent)
    try:
        yield
    finally:
        lent.clear()
