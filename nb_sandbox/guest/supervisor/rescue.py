"""Moves the variables of a standby that can't be promoted into a new worker."""

from __future__ import annotations

import os
import signal
import time

from ...protocol.messages import RESCUE_TIMEOUT
from .. import orders, system
from . import loop, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Awaitable, Callable

    from .control import Control

    Ask = Callable[[Control, orders.Order, "list[int]"], Awaitable["orders.OrderDone | None"]]

SECONDS = 15
"""For the new worker to unpickle one variable, with the imports that it takes."""
ATTEMPTS = 4


class Rescue:
    """The standby only forks and is read, so it is still there if this fails.

    A variable that kills or hangs the new worker is left out of the next attempt.
    """

    def __init__(self, standby: Control) -> None:
        self._standby = standby
        self._deadline = time.monotonic() + RESCUE_TIMEOUT
        self._omitted: dict[str, str] = {}
        self._failed = False

    def may_try(self) -> bool:
        in_time = time.monotonic() < self._deadline and len(self._omitted) < ATTEMPTS
        return in_time and self._standby.alive and not self._failed

    async def attempt(
        self, worker: Control, ask: Ask, order: orders.Absorb
    ) -> orders.OrderDone | None:
        (source, sink), progress = os.pipe(), system.memory_file()
        try:
            await self._standby.send(orders.Dump(), [sink])
            os.close(sink)
            guard = loop.Task(self._guard(worker, progress))
            done = await ask(worker, order.replace(omit=self._omitted), [source, os.dup(progress)])
            guard.cancel()
            name = os.pread(progress, 4096, 0).decode(errors="replace")
        finally:
            os.close(progress)
        if not done and name:
            self._omitted[name] = "unpickling it crashed, hung or ran out of memory"
        self._failed = not name
        return done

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
            processes.send(worker.child.pid, signal.SIGKILL)
