"""Moves the variables of a standby that can't be promoted into a new worker."""

from __future__ import annotations

import os
import signal
import time

from ...protocol.messages import RESCUE_TIMEOUT
from .. import orders, system
from . import loop, processes, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .control import Control
    from .states import State

SECONDS = 30
"""For the new worker to unpickle one variable, with the imports that it takes."""
MAX_ATTEMPTS = 4


class Rescue:
    """The standby only forks and is read, so it is still there if an attempt fails.

    A variable that kills or hangs the new worker is left out of the next attempt.
    """

    def __init__(self, state: State, launcher: workers.Launcher) -> None:
        assert state.control
        self._state, self._standby, self._launcher = state, state.control, launcher
        self._deadline = time.monotonic() + RESCUE_TIMEOUT
        self._omitted: dict[str, str] = {}

    async def run(self) -> tuple[Control, orders.OrderDone] | None:
        """The state then has the new worker's standby, or none."""
        for _ in range(MAX_ATTEMPTS):
            try:
                worker = await self._launcher.start()
            except (OSError, RuntimeError):
                break
            done, culprit = await self._attempt(worker)
            if done:
                return worker, done
            await workers.end(worker)
            if not culprit or not self._standby.alive or time.monotonic() > self._deadline:
                break
            self._omitted[culprit] = "unpickling it crashed, hung or ran out of memory"
        obstacle = self._state.obstacle
        self._state.drop("failed", f"{obstacle}, and the variables could not be copied")
        return None

    async def _attempt(self, worker: Control) -> tuple[orders.OrderDone | None, str]:
        """Also returns the variable at which the worker died, if it did."""
        (source, sink), progress = os.pipe(), system.memory_file()
        try:
            await self._standby.send(orders.Dump(), [sink])
            os.close(sink)
            guard = loop.Task(self._guard(worker, progress))
            order = orders.Absorb(tag=processes.new_tag(), seconds=SECONDS, omit=self._omitted)
            done = await workers.ask(worker, order, [source, os.dup(progress)], self._state)
            guard.cancel()
            return done, os.pread(progress, 4096, 0).decode(errors="replace")
        finally:
            os.close(progress)

    async def _guard(self, worker: Control, progress: int) -> None:
        """A signal handler can't stop a library's compiled code."""
        name, since = b"", 0.0
        while time.monotonic() < self._deadline:
            await loop.sleep(0.25)
            present = os.pread(progress, 4096, 0)
            if present != name:
                name, since = present, time.monotonic()
            elif name and time.monotonic() > since + SECONDS + 3:
                break
        if worker.child:
            worker.child.signal(signal.SIGKILL)
