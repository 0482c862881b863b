"""``GuestSettings``: takes up a change of settings, and says how far the limits may fall."""

from __future__ import annotations

import contextlib
import os

from ...protocol import messages
from ..session import difference
from . import memory, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session import GuestSession
    from .channels import GuestChannel
    from .process_limit import ProcessLimit
    from .python import PythonCalls
    from .watch import Watch

_SPARE_THREADS = 2
"""For the next cell's shell, and a program of its."""


def own_process_limit(limits: messages.GuestLimits) -> int:
    return 0 if "pids" in limits.enforced else limits.pids


class GuestSettings:
    """Neither request waits for a running call."""

    def __init__(
        self,
        hello: messages.Hello,
        session: GuestSession,
        watch: Watch,
        python: PythonCalls,
        process_limit: ProcessLimit,
    ) -> None:
        self._now, self._session, self._watch = hello, session, watch
        self._python, self._process_limit = python, process_limit

    async def needs(self, channel: GuestChannel, request: messages.GetNeeds) -> messages.Needs:
        disk = await self._watch.disk_used() if request.disk else 0
        pids = [os.getpid(), *processes.everyone()]
        statuses = (memory.fields(processes.read_text(f"/proc/{pid}/status")) for pid in pids)
        threads = sum(status.get("Threads:", 1) for status in statuses)
        is_the_engines = "pids" in self._watch.limits.enforced
        return messages.Needs(
            memory=self._watch.least_memory(),
            # Past half of the limit, the watch ends undo's standbys.
            pids=max(threads + _SPARE_THREADS, 2 * len(pids)),
            disk=disk,
            takes_pids=is_the_engines or self._process_limit.can_become(request.pids),
        )

    async def change(self, channel: GuestChannel, new: messages.NewSettings) -> messages.Done:
        old, limits, session = self._now, new.limits, self._session
        self._process_limit.change(own_process_limit(limits))
        self._watch.change(
            memory=limits.memory, pids=limits.pids, disk=limits.disk, enforced=limits.enforced
        )
        self._python.follow(new.recover)
        changed = difference(old.default_env, new.default_env)
        if self._python.has_worker():
            # Once Numba's threads have started, it raises an error at any other value.
            changed.pop("NUMBA_NUM_THREADS", None)
        session.change_defaults({k: v for k, v in changed.items() if k not in os.environ})
        if new.cwd != old.cwd:
            with contextlib.suppress(OSError):
                os.makedirs(new.cwd, exist_ok=True)
            session.change_first_cwd(new.cwd)
        self._now = new
        return messages.Done()
