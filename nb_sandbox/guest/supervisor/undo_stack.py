"""The present state of the variables, and the earlier ones that undo and a turn go back to."""

from __future__ import annotations

import contextlib
import signal
import time

from ...protocol.messages import GuestNotice, UndoReport
from .. import orders, system
from . import loop, processes
from .workers import WorkerSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from ..session import Mark
    from .processes import Child

MAX_FORKS, MAX_STEPS = 3, 20
"""Earlier states that are kept, and cells: a bash cell needs no fork of its own."""

MAX_NAMED = 8

_TOO_MUCH_DATA = "data", "the data in memory takes more than a quarter of the memory limit"


class VariableState:
    """The variables at one moment, and the standby that holds them, if there is one."""

    killed = 0
    """How many standbys were found ended, and not by us."""

    def __init__(self, empty: bool = False) -> None:
        self.empty = empty
        """There was no worker, so there is nothing to hold."""
        self.control: WorkerSocket | None = None
        self.heir: Child | None = None
        """Its standby, while that is being promoted."""
        self.obstacle = ""
        """Why the standby can't be promoted, so that its variables must be rescued."""
        self.cause, self.reason = "failed", ""
        """Why there is no standby: one of ``UNDO_LIMITS``, and in words."""
        self.lost: dict[str, str] = {}
        """What rescues have cost it since it was pinned, with the reasons."""

    def hold(self, fd: int, too_much_data: bool = False) -> None:
        """The worker is about to fork, with ``fd`` as the control socket."""
        self.drop("failed", "")
        self.control, self.obstacle = WorkerSocket(fd), ""
        if too_much_data:
            self.drop(*_TOO_MUCH_DATA)

    def child(self) -> Child | None:
        control = self.control
        if control and not control.child:
            control.read()
            news = control.messages.pop(0) if control.messages else None
            if isinstance(news, orders.StandbyReady):
                control.attach(processes.Child(news.pid))
                self.obstacle = news.obstacle
            elif isinstance(news, orders.NoStandby):
                self.drop(*(_TOO_MUCH_DATA if news.too_much_data else ("failed", news.reason)))
        if self.control and not self.control.alive:
            self.drop("ended", "it was killed")
        return self.control.child if self.control else None

    def is_held(self) -> bool:
        """Whether it has a standby, or one is coming."""
        self.child()
        return self.control is not None

    async def arrival(self, seconds: float) -> Child | None:
        """Wait for a standby that is coming."""
        control, deadline = self.control, time.monotonic() + seconds
        if control:
            timer = loop.Timer(seconds, control.changed.fire)
            control.read()
            while not self.child() and self.control is control and time.monotonic() < deadline:
                await control.changed
            timer.cancel()
        return self.child()

    def drop(self, cause: str, reason: str) -> None:
        control, self.control = self.control, None
        self.cause, self.reason = cause, reason
        if control:
            if control.child:
                if cause == "ended" or (
                    cause == "memory" and system.ProcessStat(control.child.pid).is_dying
                ):
                    VariableState.killed += 1
                if control.open:
                    control.child.signal(signal.SIGKILL)
                processes.forget(control.child)
            control.close()


class UndoStep:
    """A cell, by the host's number and its processes' tag, with what was there before it."""

    def __init__(self, cell: int, tag: int, state: VariableState, session: Mark) -> None:
        self.cell, self.tag, self.state, self.session = cell, tag, state, session


class UndoStack:
    """A cell is recorded as it ends, which puts cells that overlap in one order."""

    def __init__(self, limit: str = "start") -> None:
        self.present = VariableState(empty=True)
        self.pinned = self.present
        """That of a turn's start. Its standby is never given up, and recovery needn't be on."""
        self.steps: list[UndoStep] = []
        self._last_before_pin: UndoStep | None = None
        self.limit = limit
        """Why it goes no further back: one of ``UNDO_LIMITS``."""
        self._kept_whole = False
        self._ranked: list[int] = []
        """The standbys that have been made the first to go when memory runs out."""

    @contextlib.contextmanager
    def kept_whole(self) -> Iterator[None]:
        """Nothing is let go while an earlier state takes over."""
        self._kept_whole = True
        try:
            yield
        finally:
            self._kept_whole = False

    def record(self, cell: int, tag: int, session: Mark) -> None:
        """Before the cell's changes count. Its inputs come first, under the same number."""
        if self.steps and self.steps[-1].cell == cell:
            self.steps[-1].tag = tag
        else:
            self.steps.append(UndoStep(cell, tag, self.present, session))
            self.forget(len(self.steps) - MAX_STEPS, "depth")

    def advance(self, state: VariableState) -> None:
        before, self.present = self.present, state
        self._release([before])
        while len(self.earlier()) > MAX_FORKS:
            self.give_up_oldest("depth")
        pids = self.earlier_pids()
        for pid in set(pids) - set(self._ranked):
            system.rank(pid, processes.FIRST_VICTIM)
        self._ranked = pids

    def go_back(self, first: UndoStep) -> list[UndoStep]:
        """Return the steps that are undone: this one, and all after it."""
        return self._go_back(self.steps.index(first), first.state)

    def pin(self, state: VariableState) -> None:
        before, self.pinned, state.lost = self.pinned, state, {}
        self._last_before_pin = self.steps[-1] if self.steps else None
        self._release([before])

    def go_back_to_pin(self) -> None:
        """If an undo has gone further back, the cells that are left no longer lead to it."""
        last = self._last_before_pin
        if last and last not in self.steps:
            self.limit = "depth"
        self._go_back(self.steps.index(last) + 1 if last in self.steps else 0, self.pinned)

    def _go_back(self, at: int, state: VariableState) -> list[UndoStep]:
        self.steps, undone = self.steps[:at], self.steps[at:]
        before, self.present = self.present, state
        self._release([before, *(step.state for step in undone)])
        return undone

    def depth(self) -> int:
        """How many cells can be undone. Those behind one that can't are let go."""
        for at, step in reversed(list(enumerate(self.steps))):
            state = step.state
            if not (state is self.present or state.empty or state.is_held()):
                self.forget(at + 1, state.cause)
                break
        return len(self.steps)

    def earlier(self) -> list[VariableState]:
        """The states whose standbys only undo needs, oldest first."""
        self.depth()
        states = dict.fromkeys(step.state for step in self.steps)
        return [
            state for state in states if not (state.empty or state in (self.present, self.pinned))
        ]

    def earlier_pids(self) -> list[int]:
        return [child.pid for child in map(VariableState.child, self.earlier()) if child]

    def give_up_oldest(self, cause: str) -> None:
        earlier = self.earlier()
        if earlier and not self._kept_whole:
            earlier[0].drop(cause, "")
            self.depth()

    def forget(self, count: int, limit: str) -> None:
        """Let the oldest cells go."""
        if count > 0 and not self._kept_whole:
            gone, self.steps, self.limit = self.steps[:count], self.steps[count:], limit
            self._release([step.state for step in gone])

    def report(self) -> UndoReport:
        return UndoReport(depth=self.depth(), limit=self.limit)

    def close(self) -> None:
        """Let all go but what is pinned."""
        self.forget(len(self.steps), "start")
        if self.present is not self.pinned:
            self.present.drop("failed", "")

    def _release(self, states: list[VariableState]) -> None:
        needed = [self.present, self.pinned, *(step.state for step in self.steps)]
        for state in states:
            if state not in needed:
                state.drop("failed", "")


class LossWarnings:
    """Says once, before any crash, what a crash would lose."""

    def __init__(self, notices: list[GuestNotice]) -> None:
        self._notices = notices
        self._told_of_no_standby = False
        self._named: set[str] = set()

    def review(self, before: VariableState, done: orders.OrderDone, memory: int) -> None:
        """After a request that changed variables, which had the state ``before``.

        ``memory`` is the limit as it is now, which may have been raised during the request.
        """
        excess = done.too_much_data
        self._review_standby(before, excess if orders.is_too_much(excess, memory) else 0)
        names = [name for name in done.unpicklable if name not in self._named]
        if names:
            self._named.update(names)
            listed = ", ".join(name[:40] for name in names[:MAX_NAMED])
            if len(names) > MAX_NAMED:
                listed += f" and {len(names) - MAX_NAMED} more"
            notice = GuestNotice(code="unpicklable", subject=listed, detail=done.obstacle)
            self._notices.append(notice)

    def _review_standby(self, before: VariableState, too_much_data: int) -> None:
        """Once, until there has been one again. A fork that failed is known a request later."""
        notice = None
        if too_much_data:
            notice = GuestNotice(code="too_much_data", subject=str(too_much_data))
        elif not (before.empty or before.is_held()) and before.cause == "failed" and before.reason:
            notice = GuestNotice(code="no_standby", detail=before.reason)
        if notice and (before.is_held() or not self._told_of_no_standby):
            self._notices.append(notice)
        self._told_of_no_standby = notice is not None
