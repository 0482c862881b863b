"""``Trail``: the present state of the variables, and the earlier ones that undo goes back to."""

from __future__ import annotations

import contextlib
import signal
import time

from .. import orders
from . import loop, processes
from .control import Control

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from ..session import Mark
    from .processes import Child

MAX_FORKS, MAX_STEPS = 3, 20
"""Earlier states that are kept, and cells: a bash cell needs no fork of its own."""


class State:
    """The variables at one moment, and the standby that holds them, if there is one."""

    def __init__(self, empty: bool = False) -> None:
        self.empty = empty
        """There was no worker, so there is nothing to hold."""
        self.control: Control | None = None
        self.obstacle = ""
        """Why the standby can't be promoted, so that its variables must be rescued."""
        self.cause, self.reason = "failed", ""
        """Why there is no standby: one of ``UNDO_LIMITS``, and in words."""

    def hold(self, fd: int, done: orders.OrderDone) -> None:
        """The worker has answered, and is about to fork with ``fd`` as the control socket."""
        self.drop("failed", "")
        self.control, self.obstacle = Control(fd), ""
        if done.too_much_data:
            self.drop("data", "the data in memory takes more than a quarter of the memory limit")

    def child(self) -> Child | None:
        control = self.control
        if control and not control.child:
            control.read()
            news = control.messages.pop(0) if control.messages else None
            if isinstance(news, orders.StandbyReady):
                control.attach(processes.Child(news.pid))
                self.obstacle = news.obstacle
            elif isinstance(news, orders.NoStandby):
                self.drop("failed", news.reason)
        if self.control and not self.control.alive:
            self.drop("ended", "it was ended, to leave its memory to the cell or by a signal")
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
                if control.open:
                    control.child.signal(signal.SIGKILL)
                processes.forget(control.child)
            control.close()


class Step:
    """A cell, by the host's number and its processes' tag, with what was there before it."""

    def __init__(self, cell: int, tag: int, state: State, session: Mark) -> None:
        self.cell, self.tag, self.state, self.session = cell, tag, state, session


class Trail:
    """A cell is recorded as it ends, which puts cells that overlap in one order."""

    def __init__(self, limit: str = "start") -> None:
        self.present = State(empty=True)
        self.steps: list[Step] = []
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
            self.steps.append(Step(cell, tag, self.present, session))
            self.forget(len(self.steps) - MAX_STEPS, "depth")

    def advance(self, state: State) -> None:
        before, self.present = self.present, state
        self._release([before])
        while len(self.earlier()) > MAX_FORKS:
            self.give_up_oldest("depth")
        pids = self.earlier_pids()
        for pid in set(pids) - set(self._ranked):
            processes.rank(pid, processes.FIRST_VICTIM)
        self._ranked = pids

    def go_back(self, first: Step) -> list[Step]:
        """Return the steps that are undone: this one, and all after it."""
        at = self.steps.index(first)
        self.steps, undone = self.steps[:at], self.steps[at:]
        before, self.present = self.present, first.state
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

    def earlier(self) -> list[State]:
        """The states whose standbys only undo needs, oldest first."""
        self.depth()
        states = dict.fromkeys(step.state for step in self.steps)
        return [state for state in states if state is not self.present and not state.empty]

    def earlier_pids(self) -> list[int]:
        return [child.pid for child in map(State.child, self.earlier()) if child]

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

    def close(self) -> None:
        self.forget(len(self.steps), "start")
        self.present.drop("failed", "")

    def _release(self, states: list[State]) -> None:
        needed = [self.present, *(step.state for step in self.steps)]
        for state in states:
            if state not in needed:
                state.drop("failed", "")
