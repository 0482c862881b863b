"""Serves ``Undo``: the variables and the session go back to before a cell, or nothing changes."""

from __future__ import annotations

import signal

from ...protocol.messages import CallEnded, Restored, Restoring, Undo, UndoReport
from . import processes, workers
from .takeover import PROMOTION_TIMEOUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection

    from ..session import Session
    from .channels import GuestChannel
    from .python import Python
    from .states import Trail

_POOL_COMMANDS = (workers.PROGRAM, "from multiprocessing.", "loky.backend.popen")
"""What shows that a process is a fork of a worker, or was spawned by a pool."""


async def undo(python: Python, session: Session, channel: GuestChannel, request: Undo) -> CallEnded:
    channel.on_message, channel.on_cancel = lambda message: None, lambda: None
    await python.take_turn()
    try:
        trail = python.trail
        if request.count > trail.depth():
            return CallEnded(undo=_report(trail))
        channel.notify(Restoring())
        first = trail.steps[-request.count]
        restored: Restored | None = Restored()
        if first.state is not trail.present:
            with trail.kept_whole():
                # Until it has come, the latest standby shares the worker's locks.
                await trail.present.arrival(PROMOTION_TIMEOUT)
                restored = await python.go_to(first.state)
        if not restored:
            died = await python.replace_if_dead(None)
            return CallEnded(undo=_report(trail), died=died)
        # A bash cell that has ended meanwhile is undone too.
        steps = trail.go_back(first)
        session.go_back(first.session)
        jobs = _end_pools({step.tag for step in steps})
        cells = [step.cell for step in reversed(steps)]
        return CallEnded(undo=_report(trail).replace(cells=cells, jobs=jobs, **vars(restored)))
    finally:
        python.end_turn()


def _report(trail: Trail) -> UndoReport:
    return UndoReport(depth=trail.depth(), limit=trail.limit)


def _end_pools(tags: Collection[int]) -> bool:
    """End the pools' processes of these calls, which no worker will give work again.

    Returns whether other processes of theirs are running.
    """
    others = False
    for pid in processes.everyone():
        if processes.tag_of(pid) not in tags:
            continue
        command = processes.read_text(f"/proc/{pid}/cmdline")
        if not command or "resource_tracker" in command:
            continue
        if any(sign in command for sign in _POOL_COMMANDS):
            processes.send(pid, signal.SIGKILL)
        else:
            others = True
    return others
