"""``GuestTurn``: what the supervisor knows of a turn's start. The host has the files."""

from __future__ import annotations

import contextlib
import os
import re

from ...protocol import messages, turn_messages, wire
from ...protocol.messages import Done
from ...protocol.project_messages import MAX_OPEN
from ..orders import SaveToPipe
from ..system import tag_of
from . import jobs, loop, processes, workers
from .scanning import stamp_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

    from ..session import GuestSession, Mark
    from .channels import GuestChannel
    from .loading import Loading
    from .python import PythonCalls
    from .scanning import Stamp
    from .shells import Shells
    from .watch import Watch

_DELETED = " (deleted)"
_COMPANION = re.compile(r"-(journal|wal|shm)$")
"""An SQLite database and these change together."""
_END = wire.counted({"kind": "end", "size": 0})


class GuestTurn:
    """Until ``begin``, a turn is from before this container, which began with nothing of it."""

    def __init__(
        self,
        session: GuestSession,
        watch: Watch,
        python: PythonCalls,
        shells: Shells,
        loading: Loading,
    ) -> None:
        self._session, self._watch, self._python = session, watch, python
        self._shells, self._loading = shells, loading
        self._tag = processes.new_tag()
        """Tags only fall, so the turn's processes have this one or less."""
        self._held_at = 0
        """The same for a rollback, whose own processes stay."""
        self._worker: list[int] = []
        """One that has taken its place in the turn has started pools, which are to be ended."""
        self._mark: Mark | None = None
        self._temporary: dict[str, Stamp] = {}
        self._source = ""
        """Of the variables, in the present rollback."""

    async def begin(
        self, channel: GuestChannel, request: turn_messages.BeginTurn
    ) -> turn_messages.Pinned:
        is_held = await self._python.pin()
        self._draw_line()
        self._mark, self._temporary = self._session.mark(), self._temporary_files()
        return turn_messages.Pinned(is_held=is_held)

    async def unpin(self, channel: GuestChannel, request: turn_messages.Unpin) -> Done:
        self._python.unpin()
        return Done()

    async def save(
        self, channel: GuestChannel, request: turn_messages.SavePinned
    ) -> messages.Restored:
        state, tail = self._python.undo_stack.pinned, b""
        if state.child() and state.control:
            source, sink = os.pipe()
            try:
                state.control.post(SaveToPipe(), [sink])
            finally:
                os.close(sink)
            os.set_blocking(source, False)
            try:
                while data := await loop.read(source, wire.CHUNK):
                    tail = (tail + data[-len(_END) :])[-len(_END) :]
                    await channel.send(data)
            finally:
                loop.close(source)
        if tail != _END:
            raise RuntimeError(f"Its standby was ended: {state.reason or 'it failed'}.")
        return messages.Restored(lost=state.lost)

    async def hold(self, channel: GuestChannel, request: turn_messages.HoldForRollback) -> Done:
        with self._loading.to_the_end(channel):
            await self._loading.stop_calls(lambda call: call.tag <= self._tag)
            # Until it has come, the latest standby shares the worker's locks.
            await self._python.undo_stack.present.arrival(workers.PROMOTION_TIMEOUT)
            await self._loading.hold_undecided()
            self._held_at = processes.new_tag()
        return Done()

    async def plan(
        self, channel: GuestChannel, request: turn_messages.PlanRollback
    ) -> turn_messages.RollbackPlan:
        python, paths = self._python, request.paths
        state, worker, later = python.undo_stack.pinned, python.worker_pids(), self._later()
        earlier = set(processes.everyone()) - {*later, *self._ours()}
        standby = state.child()
        if request.has_checkpoint:
            source = "checkpoint"
        else:
            source = "standby" if state.empty or standby else "gone"
        # A worker that no cell has used is worth more than a copy, unless a handle of its is stale.
        is_fit = worker == self._worker and (
            python.has_threads() or not any(_in_use(paths, worker))
        )
        if python.is_at_pin() and (is_fit or source == "gone"):
            source = "worker"
        writing, reading = _in_use(paths, [*earlier, *worker * (source == "worker")], earlier)
        if source == "standby" and standby and not state.obstacle:
            reading += _in_use(paths, [standby.pid])[1]
        if len(writing) > MAX_OPEN:
            raise RuntimeError(f"Earlier processes are writing to over {MAX_OPEN:,} of the files.")
        if source == "checkpoint":
            python.set_aside()
        self._source, then, now = source, self._temporary, self._temporary_files()
        changed = [path for path in then.keys() | now.keys() if then.get(path) != now.get(path)]
        return turn_messages.RollbackPlan(
            variables=source,
            why_gone=state.reason,
            writing=writing,
            reading=reading[:MAX_OPEN],
            transients=jobs.transients(later, changed),
        )

    async def commit(
        self, channel: GuestChannel, request: turn_messages.CommitRollback
    ) -> messages.CallEnded:
        """If the variables fail, nothing is decided, and ``EndLoad`` puts the files back."""
        python = self._python
        with self._loading.to_the_end(channel):
            channel.notify(messages.Restoring())
            restored = await python.go_to_pin(self._source)
            self._loading.commit_files()
            if self._mark:
                self._session.go_back(self._mark)
            await processes.kill_all(self._later)
            # What the new worker has started, such as a pool, belongs to the state of before.
            self._draw_line()
            self._loading.go_on()
        return messages.CallEnded(undo=python.undo_stack.report().replace(**vars(restored)))

    def _draw_line(self) -> None:
        # The shell that waits for the next cell has a tag of before.
        self._shells.discard_spare()
        self._tag, self._worker = processes.new_tag(), self._python.worker_pids()

    def _ours(self) -> list[int]:
        return [*self._watch.idle(), *self._python.worker_pids()]

    def _later(self) -> list[int]:
        """The turn's processes, with any that changed their tag to hide."""
        own = range(processes.lowest_tag(), self._held_at + 1)
        found = ((pid, tag_of(pid)) for pid in set(processes.everyone()) - set(self._ours()))
        return [pid for pid, tag in found if 0 <= tag <= self._tag and tag not in own]

    def _temporary_files(self) -> dict[str, Stamp]:
        stamps = {}
        for path in jobs.temporary_files(self._watch.limits.mounts):
            with contextlib.suppress(OSError):
                stamps[path] = stamp_at(path)
        return stamps


def _in_use(
    paths: Iterable[str], pids: Iterable[int], with_cwd: Iterable[int] = ()
) -> tuple[list[str], list[str]]:
    """Return the paths that these processes write to, and those that they hold in another way."""
    written, held = set(), set()
    for pid in pids:
        mapped = ((path, True) for path in processes.mapped_for_writing(pid))
        for path, writes in (*processes.open_files(pid), *mapped):
            if path.endswith(_DELETED):
                held.add(path[: -len(_DELETED)])
            elif writes:
                written.add(_COMPANION.sub("", path))
            else:
                held.add(path)
    for pid in with_cwd:
        with contextlib.suppress(OSError):
            held.add(os.readlink(f"/proc/{pid}/cwd").replace(_DELETED, ""))
    writing = [path for path in paths if _COMPANION.sub("", f"/{path}") in written]
    return writing, [path for path in paths if f"/{path}" in held]
