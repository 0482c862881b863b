"""The supervisor's hold on the Python worker and its standbys."""

from __future__ import annotations

import contextlib
import os
import signal

from ...protocol import messages, wire
from .. import orders, system
from ..session import checked
from ..system import ProcessStat
from . import loop, processes, workers
from .call import Pump, RunningCall, stop_reason
from .undo_stack import LossWarnings, UndoStack, VariableState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..session import GuestSession
    from .channels import GuestChannel
    from .watch import Watch
    from .workers import WorkerSocket

GRACE = 2.0
"""Seconds between SIGINT and SIGKILL: longer than a program gets, as variables are at stake."""
EXIT_GRACE = 0.2
"""A dying worker's socket closes a moment before its status can be read."""


class PythonCalls:
    """Starts the worker when first needed, gives it one request at a time, and replaces it."""

    def __init__(
        self,
        launcher: workers.WorkerLauncher,
        session: GuestSession,
        watch: Watch,
        notices: list[messages.GuestNotice],
    ) -> None:
        self.undo_stack = UndoStack()
        self._launcher, self._session, self._watch = launcher, session, watch
        self._recovers, self._warnings = launcher.settings.recover, LossWarnings(notices)
        self._worker: WorkerSocket | None = None
        self._env_version: int | None = None
        """The version of the session whose env the worker has."""
        self._has_threads = False
        self._shortage: Callable[[], messages.Shortage | None] = lambda: None
        """Gives one if something was killed for memory since the last request began."""
        self._busy = False
        self._free = loop.Event()
        self._aside: tuple[WorkerSocket | None, UndoStack, bool] | None = None
        """The worker and its standbys, while a new worker tries to load a checkpoint."""
        self._has_news = False
        """The settings have changed, and the standbys have yet to follow."""
        self._notices, self._has_pinned_standby = notices, False
        watch.on_change, watch.last_standby = self._on_change, self._last_standby
        watch.standbys = self._standbys
        launcher.memory = watch.limits.memory

    def follow(self, recover: bool) -> None:
        """Take up new settings, also during a call."""
        launcher, self._recovers = self._launcher, recover
        launcher.settings = launcher.settings.replace(recover=recover)
        self._on_change()

    def _on_change(self) -> None:
        """As soon as the worker is free, it gets the standby that it may now have, or has none."""
        memory = self._launcher.memory = self._watch.limits.memory
        self._has_news = self._busy
        if self._busy:
            return
        state = self.undo_stack.present
        if not self._recovers:
            self.undo_stack.close()
        elif self._worker and not (state.empty or state.is_held()):
            workers.fork_later(self._worker, state, memory)

    def has_worker(self) -> bool:
        return self._worker is not None

    def has_threads(self) -> bool:
        return self._has_threads

    def idle(self) -> list[int]:
        return self._standbys() + ([] if self._has_threads else self.worker_pids())

    def worker_pids(self) -> list[int]:
        return [self._worker.child.pid] if self._worker and self._worker.child else []

    def _standbys(self) -> list[int]:
        states = {self.undo_stack.present, self._own_stack().pinned}
        return [child.pid for child in map(VariableState.child, states) if child] + self.earlier()

    def _own_stack(self) -> UndoStack:
        """During a load, it is that of the variables which were set aside."""
        return self._aside[1] if self._aside else self.undo_stack

    def pair(self) -> tuple[int, int] | None:
        standby = self.undo_stack.present.child()
        worker = self._worker.child if self._worker else None
        return (worker.pid, standby.pid) if worker and standby else None

    def _last_standby(self) -> int:
        """Or 0."""
        state = self._own_stack().present
        child = state.heir or state.child()
        return child.pid if child else 0

    def earlier(self) -> list[int]:
        """The standbys that only undo needs."""
        return self._own_stack().earlier_pids()

    def give_up_oldest(self, cause: str) -> None:
        self._own_stack().give_up_oldest(cause)

    def record(self, cell: int, tag: int) -> None:
        if cell and self._recovers:
            self.undo_stack.record(cell, tag, self._session.mark())

    def set_aside(self) -> None:
        """Until ``take_back`` or ``drop_set_aside``, a new worker serves, and is killed first."""
        self._rank_idle(is_aside=True)
        self._aside = self._worker, self.undo_stack, self._has_threads
        self._worker, self.undo_stack, self._has_threads = None, UndoStack("load"), False

    def drop_set_aside(self) -> None:
        aside, self._aside = self._aside, None
        if aside:
            self._has_pinned_standby = False
            aside[1].pin(VariableState(empty=True))
            aside[1].close()
            if aside[0] and aside[0].child:
                aside[0].child.signal(signal.SIGKILL)
                aside[0].close()
        self._rank_idle()

    async def take_back(self) -> None:
        """End the new worker, and go on with the one that was set aside."""
        while self._busy:
            if self._worker and self._worker.child:
                self._worker.child.signal(signal.SIGKILL)
            await loop.sleep(0.01)
        if self._aside:
            self.undo_stack.close()
            if self._worker:
                await workers.end(self._worker)
            self._worker, self.undo_stack, self._has_threads = self._aside
            self._aside, self._env_version = None, None
            self._rank_idle()
            self._on_change()

    def _rank_idle(self, is_aside: bool = False) -> None:
        """As the worker ranks itself after an order: last, unless a cell's code still runs."""
        score = processes.VICTIM if self._has_threads and not is_aside else processes.LAST_VICTIM
        if self._worker and self._worker.child:
            system.rank(self._worker.child.pid, score)

    async def _take_turn(self) -> None:
        """Until ``_end_turn``, nobody else uses or replaces the worker."""
        while self._busy:
            await self._free
        self._busy = True
        processes.reap()

    def _end_turn(self) -> None:
        self._busy = False
        if self._has_news:
            self._on_change()
        self._free.fire()
        self._watch.wake()

    async def serve(self, channel: GuestChannel, request: messages.UseWorker) -> messages.CallEnded:
        early_stops: list[str] = []
        channel.on_message = lambda message: early_stops.append(stop_reason(message))
        channel.on_cancel = lambda: early_stops.append("interrupted")
        await self._take_turn()
        try:
            died = await self._replace_if_dead(channel)
            if died:
                channel.notify(died)
            if not self._worker:
                channel.notify(messages.WorkerStarting())
                self._serve_with(await self._launcher.start())
                channel.notify(messages.WorkerStarted())
            if early_stops:
                return messages.CallEnded(stopped=early_stops[0])
            return await self._call(channel, request)
        finally:
            self._end_turn()

    async def undo(self, channel: GuestChannel, request: messages.Undo) -> messages.CallEnded:
        """The variables and the session go back to before a cell, or nothing changes."""
        channel.on_message, channel.on_cancel = lambda message: None, lambda: None
        await self._take_turn()
        try:
            stack = self.undo_stack
            if request.count > stack.depth():
                return messages.CallEnded(undo=stack.report())
            channel.notify(messages.Restoring())
            first = stack.steps[-request.count]
            restored: messages.Restored | None = messages.Restored()
            if first.state is not stack.present:
                with stack.kept_whole():
                    # Until it has come, the latest standby shares the worker's locks.
                    await stack.present.arrival(workers.PROMOTION_TIMEOUT)
                    restored = await self._go_to(first.state)
            if not restored:
                died = await self._replace_if_dead(None)
                return messages.CallEnded(undo=stack.report(), died=died)
            # A bash cell that has ended meanwhile is undone too.
            steps = stack.go_back(first)
            self._session.go_back(first.session)
            jobs = processes.end_pools({step.tag for step in steps})
            cells = [step.cell for step in reversed(steps)]
            report = stack.report().replace(cells=cells, jobs=jobs, **vars(restored))
            return messages.CallEnded(undo=report)
        finally:
            self._end_turn()

    async def drop_variables(
        self, channel: GuestChannel, request: messages.DropVariables
    ) -> messages.Done:
        await self._take_turn()
        try:
            await self._go_to(nothing := VariableState(empty=True))
            self.undo_stack.forget(len(self.undo_stack.steps), "memory")
            self.undo_stack.advance(nothing)
        finally:
            self._end_turn()
        return messages.Done()

    async def pin(self) -> bool:
        """Keep the present variables for a rollback. False if no standby can hold them."""
        await self._take_turn()
        try:
            state, self._has_pinned_standby = self.undo_stack.present, False
            self.undo_stack.pin(state)
            # A thread or a task may have changed them since the last cell's fork.
            if self._worker and self.is_at_pin() and (self._has_threads or not state.is_held()):
                workers.fork_later(self._worker, state, self._launcher.memory)
            self._has_pinned_standby = bool(await state.arrival(workers.PROMOTION_TIMEOUT))
            return state.empty or self._has_pinned_standby
        finally:
            self._end_turn()

    def unpin(self) -> None:
        self._has_pinned_standby = False
        self.undo_stack.pin(VariableState(empty=True))
        self._on_change()

    def is_at_pin(self) -> bool:
        """Whether the worker lives, and no request has changed its variables since the pin."""
        state = self.undo_stack.pinned
        return self.undo_stack.present is state and not state.empty and self._is_alive()

    def review_pin(self) -> None:
        """Say once that the turn's standby has gone."""
        state = self._own_stack().pinned
        if self._has_pinned_standby and not (self._busy or state.is_held()):
            self._has_pinned_standby = False
            self._notices.append(messages.GuestNotice(code="turn_lost", detail=state.reason))

    async def go_to_pin(self, source: str) -> messages.Restored:
        """``source`` is as in ``RollbackPlan``. A failure may cost the present worker."""
        await self._take_turn()
        try:
            stack = self.undo_stack
            if source == "checkpoint":
                self.drop_set_aside()
                stack.pin(stack.present)
            elif source == "gone":
                self._has_pinned_standby = False
                stack.pin(VariableState(empty=True))
                stack.forget(len(stack.steps), "ended")
            restored: messages.Restored | None = messages.Restored()
            if source in ("standby", "gone"):
                with stack.kept_whole():
                    restored = await self._go_to(stack.pinned)
            if not restored:
                raise RuntimeError(f"The turn's standby failed: {stack.pinned.reason}.")
            stack.go_back_to_pin()
            return restored.replace(lost=stack.pinned.lost)
        finally:
            self._end_turn()

    async def _go_to(
        self, state: VariableState, channel: GuestChannel | None = None
    ) -> messages.Restored | None:
        """Put a worker with these variables in place. A failure may cost the present one."""
        if state.empty:
            if self._worker:
                await workers.end(self._worker)
            self._serve_with(None)
            return messages.Restored()
        taken = await workers.take_over(state, self._worker, self._launcher, channel)
        if not taken:
            return None
        self._serve_with(taken[0])
        return taken[1]

    async def _replace_if_dead(self, channel: GuestChannel | None) -> messages.WorkerDied | None:
        """Bring back the variables if that can be, and say what was kept."""
        worker = self._worker
        if not worker or self._is_alive():
            return None
        status = await workers.end(worker, EXIT_GRACE)
        shortage = self._shortage()
        died = messages.WorkerDied(
            status=status, out_of_memory=bool(shortage), shortage=shortage, recovered=False
        )
        self._serve_with(None)
        state = self.undo_stack.present
        restored = None if state.empty else await self._go_to(state, channel)
        if restored:
            return died.replace(recovered=True, **vars(restored))
        nothing = VariableState(empty=True)
        nothing.reason = state.reason
        self.undo_stack.advance(nothing)
        return died.replace(why_no_standby=nothing.reason)

    def _is_alive(self) -> bool:
        worker = self._worker
        if not (worker and worker.child):
            return False
        return worker.alive and not ProcessStat(worker.child.pid).is_dying

    def _serve_with(self, worker: WorkerSocket | None) -> None:
        self._worker, self._env_version, self._has_threads = worker, None, False

    async def _call(self, channel: GuestChannel, request: messages.UseWorker) -> messages.CallEnded:
        worker, session = self._worker, self._session
        assert worker and worker.child
        cwd, version = session.enter(request.cwd), session.version
        call = RunningCall(channel, processes.new_tag(), worker.child, GRACE)
        call.before_interrupt = lambda reason: worker.post(orders.Interrupt(reason=reason), [])
        env = None if self._env_version == version else session.env
        order = orders.Serve(
            tag=call.tag,
            rank=processes.FIRST_VICTIM if self._aside else processes.VICTIM,
            cwd=cwd,
            env=env,
            umask=session.umask,
        )

        # Fresh descriptors for each request, so that no cell sees another's output.
        (stdout, its_stdout), (stderr, its_stderr) = os.pipe(), os.pipe()
        link, its_link = workers.socket_pair(for_values=True)
        outgoing = os.dup(link)
        call.carry(stdout, stderr)
        link_pump = Pump(link, channel, wire.DATA, first=list(call.pumps))
        call.pumps.append(link_pump)

        fds = [its_stdout, its_stderr, its_link]
        after = VariableState() if request.changes_variables else None
        feeder = loop.Task(channel.copy_to(outgoing))
        with self._watch.over(call) as self._shortage:
            held = after if self._recovers else None
            done = await workers.ask(worker, order, fds, held, self._launcher.memory)
            if done is None:
                await workers.end(worker, EXIT_GRACE)
            feeder.cancel()
            reply = await call.finish(crashed=done is None)
        # stdout and stderr stay open for as long as a background job holds them.
        loop.close(outgoing)
        link_pump.close()
        self.record(request.cell, call.tag)
        if done is None:
            return reply.replace(died=await self._replace_if_dead(channel))
        if done.last_bytes:
            channel.post(wire.DATA, done.last_bytes.encode("latin-1", "replace"))
        if done.refused is not None:
            needed = done.refused and done.refused + self._watch.memory.used()
            reply = reply.replace(shortage=messages.Shortage(needed=needed))
        elif after and (shortage := self._shortage()):
            reply = reply.replace(out_of_memory=True, shortage=shortage)
        if after:
            self._warnings.review(self.undo_stack.present, done, self._watch.limits.memory)
            self.undo_stack.advance(after)
        self._has_threads = done.has_threads
        if call.was_spared:
            self._rank_idle()
        self._env_version = version
        if done.changes is None:
            return reply
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
            changes = {table: done.changes[table] for table in ("env", "place")}
            if request.cwd is not None:
                changes["place"].pop("cwd", None)
            if changes["env"]:
                self._env_version = None
            session.apply(checked(changes))
        return reply
