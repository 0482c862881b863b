"""The supervisor's hold on the Python worker and its standbys."""

from __future__ import annotations

import _socket
import contextlib
import os
import signal

from ...protocol import messages, wire
from .. import boot, orders, system
from ..session import checked
from . import loop, processes
from .call import Pump, RunningCall, stop_reason
from .control import Control
from .rescue import SECONDS, Rescue
from .states import State, Trail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..session import Session
    from .channels import GuestChannel
    from .watch import Watch

GRACE = 2.0
"""Seconds between SIGINT and SIGKILL: longer than a program gets, as variables are at stake."""
PROMOTION_TIMEOUT = 10.0


def _socket_pair() -> tuple[int, int]:
    ours, theirs = _socket.socketpair()
    for end in (ours, theirs):
        # The usual buffer is smaller than one frame of a value.
        end.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, wire.CHUNK)
    return ours.detach(), theirs.detach()


class Python:
    """Starts the worker when first needed, gives it one request at a time, and replaces it."""

    def __init__(
        self,
        bundle: bytes,
        find_interpreter: Callable[[], str],
        settings: orders.WorkerSettings,
        session: Session,
        watch: Watch,
        notices: list[messages.GuestNotice],
    ) -> None:
        self.trail = Trail()
        self._bundle, self._find_interpreter, self._settings = bundle, find_interpreter, settings
        self._session, self._watch, self._notices = session, watch, notices
        self._worker: Control | None = None
        self._env_version: int | None = None
        """The version of the session whose env the worker has."""
        self._has_threads = False
        self._out_of_memory: Callable[[], bool] = lambda: False
        """Whether something was killed for memory since the last request began."""
        self._told_of_ipython = self._told_of_no_standby = False
        self._busy = False
        self._free = loop.Event()
        self._aside: tuple[Control | None, Trail, bool] | None = None
        """The worker and its standbys, while a new worker tries to load a checkpoint."""

    def has_worker(self) -> bool:
        return self._worker is not None

    def idle(self) -> list[int]:
        worker = self._worker.child if self._worker and not self._has_threads else None
        present = [child.pid for child in (worker, self.trail.present.child()) if child]
        return present + self.earlier()

    def pair(self) -> tuple[int, int] | None:
        standby = self.trail.present.child()
        worker = self._worker.child if self._worker else None
        return (worker.pid, standby.pid) if worker and standby else None

    def earlier(self) -> list[int]:
        """The standbys that only undo needs."""
        return (self._aside[1] if self._aside else self.trail).earlier_pids()

    def give_up_oldest(self, cause: str) -> None:
        (self._aside[1] if self._aside else self.trail).give_up_oldest(cause)

    def record(self, cell: int, tag: int) -> None:
        if cell and self._settings.recover:
            self.trail.record(cell, tag, self._session.mark())

    def set_aside(self) -> None:
        """Until ``take_back`` or ``drop_set_aside``, a new worker serves, and is killed first."""
        self._rank(processes.LAST_VICTIM)
        self._aside = self._worker, self.trail, self._has_threads
        self._worker, self.trail, self._has_threads = None, Trail("load"), False

    def drop_set_aside(self) -> None:
        aside, self._aside = self._aside, None
        if aside:
            aside[1].close()
            if aside[0]:
                aside[0].close()
        self._rank(processes.VICTIM)

    async def take_back(self) -> None:
        """End the new worker, and go on with the one that was set aside."""
        while self._busy:
            if self._worker and self._worker.child:
                self._worker.child.signal(signal.SIGKILL)
            await loop.sleep(0.01)
        if self._aside:
            self.trail.close()
            if self._worker:
                await self._end(self._worker)
            self._worker, self.trail, self._has_threads = self._aside
            self._aside, self._env_version = None, None
            self._rank(processes.VICTIM)

    def _rank(self, score: int) -> None:
        for child in (self._worker and self._worker.child, self.trail.present.child()):
            if child:
                processes.rank(child.pid, score)

    async def serve(self, channel: GuestChannel, request: messages.UseWorker) -> messages.CallEnded:
        early_stops: list[str] = []
        channel.on_message = lambda message: early_stops.append(stop_reason(message))
        channel.on_cancel = lambda: early_stops.append("interrupted")
        while self._busy:
            await self._free
        self._busy = True
        try:
            processes.reap()
            if self._worker and not self._worker.alive:
                channel.notify(await self._replace(channel))
            if not self._worker:
                channel.notify(messages.WorkerStarting())
                self._serve_with(await self._start())
                channel.notify(messages.WorkerStarted())
            if early_stops:
                return messages.CallEnded(stopped=early_stops[0])
            return await self._call(channel, request)
        finally:
            self._busy = False
            self._free.fire()

    async def undo(self, channel: GuestChannel, request: messages.Undo) -> messages.CallEnded:
        channel.on_message, channel.on_cancel = lambda message: None, lambda: None
        while self._busy:
            await self._free
        self._busy = True
        try:
            processes.reap()
            return await self._undo(channel, request.count)
        finally:
            self._busy = False
            self._free.fire()
            self._watch.wake()

    async def _undo(self, channel: GuestChannel, count: int) -> messages.CallEnded:
        trail = self.trail
        if count > trail.depth():
            return messages.CallEnded(undo=self._report())
        channel.notify(messages.Restoring())
        steps = trail.steps[-count:]
        target, restored = steps[0].state, messages.Restored()
        if target is not trail.present:
            # From here on it is not the watch's to give up.
            present, trail.present = trail.present, target
            kept, trail.steps = trail.steps, []
            try:
                outcome = await self._go_to(target)
            finally:
                # A bash cell that has ended meanwhile counts as later than the undo.
                later, trail.steps, trail.present = trail.steps, kept, present
            if not outcome:
                target.drop("failed", "")
                dead = self._worker and not self._worker.alive
                died = await self._replace(None) if dead else None
                return messages.CallEnded(undo=self._report(), died=died)
            restored = outcome
            trail.go_back(count)
            trail.steps += later
        else:
            trail.go_back(count)
        self._session.go_back(steps[0].session)
        jobs = processes.end_helpers({step.tag for step in steps})
        cells = [step.cell for step in reversed(steps)]
        return messages.CallEnded(
            undo=self._report().replace(cells=cells, jobs=jobs, **vars(restored))
        )

    def _report(self) -> messages.UndoReport:
        return messages.UndoReport(depth=self.trail.depth(), limit=self.trail.limit)

    def _serve_with(self, worker: Control | None) -> None:
        self._worker, self._env_version, self._has_threads = worker, None, False
        self._rank(processes.FIRST_VICTIM if self._aside else processes.VICTIM)

    async def _start(self) -> Control:
        session = self._session
        ours, theirs = _socket_pair()
        bundle, log = system.memory_file(self._bundle), system.memory_file()
        worker = Control(ours)
        try:
            processes.new_tag()
            program = "import sys; del sys.path[0]\n" + boot.PROGRAM
            argv = [self._find_interpreter(), "-c", program, "worker"]
            fds = {0: bundle, 1: log, 2: log, orders.CONTROL_FD: theirs}
            worker.attach(processes.spawn(argv, session.env, session.enter(), session.umask, fds))
            os.close(theirs)
            theirs = -1
            await worker.send(self._settings, [])
            ready = await worker.receive()
            if not isinstance(ready, orders.WorkerReady):
                tail = os.pread(log, 1500, max(os.fstat(log).st_size - 1500, 0))
                raise RuntimeError(f"Python did not start in the sandbox. {os.fsdecode(tail)}")
        except BaseException:
            worker.close()
            raise
        finally:
            for fd in (bundle, log, theirs):
                if fd >= 0:
                    os.close(fd)
        if ready.why_no_ipython is not None and not self._told_of_ipython:
            self._told_of_ipython = True
            notice = messages.GuestNotice(code="no_ipython", detail=ready.why_no_ipython)
            self._notices.append(notice)
        return worker

    async def _call(self, channel: GuestChannel, request: messages.UseWorker) -> messages.CallEnded:
        worker, session = self._worker, self._session
        assert worker and worker.child
        cwd, version = session.enter(request.cwd), session.version
        call = RunningCall(channel, processes.new_tag(), worker.child, GRACE)
        call.before_interrupt = lambda: worker.post(orders.Interrupt(), [])
        env = None if self._env_version == version else session.env
        order = orders.Serve(tag=call.tag, cwd=cwd, env=env, umask=session.umask)

        # Fresh descriptors for each request, so that no cell sees another's output.
        (stdout, its_stdout), (stderr, its_stderr) = os.pipe(), os.pipe()
        link, its_link = _socket_pair()
        outgoing = os.dup(link)
        call.carry(stdout, stderr)
        link_pump = Pump(link, channel, wire.DATA, first=list(call.pumps))
        call.pumps.append(link_pump)

        fds = [its_stdout, its_stderr, its_link]
        after = State() if request.changes_variables else None
        feeder = loop.Task(channel.copy_to(outgoing))
        with self._watch.over(call) as self._out_of_memory:
            done = await self._ask(worker, order, fds, after)
            if done is None:
                await self._end(worker)
            feeder.cancel()
            reply = await call.finish(crashed=done is None)
        # stdout and stderr stay open for as long as a background job holds them.
        loop.close(outgoing)
        link_pump.close()
        self.record(request.cell, call.tag)
        if done is None:
            return reply.replace(died=await self._replace(channel))
        if after:
            self._tell_of_no_standby(done)
            self.trail.advance(after)
        self._has_threads = done.has_threads
        self._env_version = version
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
            changes = {table: done.changes[table] for table in ("env", "place")}
            if request.cwd is not None:
                changes["place"].pop("cwd", None)
            if changes["env"]:
                self._env_version = None
            session.apply(checked(changes))
        return reply

    def _tell_of_no_standby(self, done: orders.OrderDone) -> None:
        """Once, until there has been one again. A fork that failed is known a request later."""
        last, notice = self.trail.present, None
        last.child()
        failure = last.reason if last.cause == "failed" else ""
        if done.too_much_data:
            notice = messages.GuestNotice(code="too_much_data", subject=str(done.too_much_data))
        elif failure:
            notice = messages.GuestNotice(code="no_standby", detail=failure)
        if notice and not self._told_of_no_standby:
            self._notices.append(notice)
        self._told_of_no_standby = notice is not None

    async def _ask(
        self, worker: Control, order: orders.Order, fds: list[int], state: State | None
    ) -> orders.OrderDone | None:
        """With a ``state``, the worker answers and then forks the standby that holds it."""
        ours, theirs = _socket_pair() if state and self._settings.recover else (-1, -1)
        fds = [*fds, theirs] if theirs >= 0 else fds
        sender = loop.Task(worker.send(order.replace(fork=theirs >= 0), fds))
        for fd in fds:
            os.close(fd)
        done = await worker.receive()
        sender.cancel()
        if not isinstance(done, orders.OrderDone):
            if ours >= 0:
                os.close(ours)
            return None
        if state and ours >= 0:
            state.hold(ours, done)
        return done

    async def _end(self, worker: Control) -> int:
        child = worker.child
        assert child
        # Its socket closes a moment before its status can be read.
        timer = loop.Timer(0.2, lambda: child.signal(signal.SIGKILL))
        status = await child.wait()
        timer.cancel()
        worker.close()
        return status

    async def _replace(self, channel: GuestChannel | None) -> messages.WorkerDied:
        """The worker is dead. Bring back the variables if that can be, and say what was kept."""
        assert self._worker
        status = await self._end(self._worker)
        died = messages.WorkerDied(
            status=status, out_of_memory=self._out_of_memory(), recovered=False
        )
        self._serve_with(None)
        state = self.trail.present
        if channel and await state.arrival(PROMOTION_TIMEOUT) and state.obstacle:
            channel.notify(messages.Restoring())
        restored = None if state.empty else await self._go_to(state)
        if restored:
            return died.replace(recovered=True, **vars(restored))
        if not state.empty:
            state.drop(state.cause, state.reason or "it failed too" * self._settings.recover)
            self.trail.advance(State(empty=True))
            self.trail.present.reason = state.reason
        return died.replace(why_no_standby=state.reason)

    async def _go_to(self, state: State) -> messages.Restored | None:
        """Put a worker with these variables in place. The old one is ended as late as can be."""
        old, obstacle = self._worker, ""
        worker: Control | None = None
        done: orders.OrderDone | None = orders.OrderDone()
        if not state.empty:
            child = await state.arrival(PROMOTION_TIMEOUT)
            if not child:
                return None
            child.signal(signal.SIGCONT)
            obstacle = state.obstacle
        if obstacle:
            worker, done = await self._rescue(state)
        if done and old and old.child:
            old.child.signal(signal.SIGKILL)
            await self._end(old)
        if not state.empty and not obstacle:
            worker, done = await self._promote(state)
        if not done:
            return None
        self._serve_with(worker)
        return messages.Restored(notes=done.notes, lost=dict(done.lost), why_rescue=obstacle)

    async def _promote(self, state: State) -> tuple[Control | None, orders.OrderDone | None]:
        standby, state.control = state.control, None
        if not standby or not standby.child:
            return None, None
        # Its own next standby inherits the rank.
        processes.rank(standby.child.pid, processes.VICTIM)
        timer = loop.Timer(PROMOTION_TIMEOUT, standby.close)
        done = await self._ask(standby, orders.Promote(tag=processes.new_tag()), [], state)
        timer.cancel()
        if not done:
            standby.child.signal(signal.SIGKILL)
            standby.close()
            state.drop("ended", "it was ended too")
        return standby, done

    async def _rescue(self, state: State) -> tuple[Control | None, orders.OrderDone | None]:
        assert state.control
        rescue, obstacle = Rescue(state.control), state.obstacle
        while rescue.may_try():
            try:
                worker = await self._start()
            except (OSError, RuntimeError):
                break
            order = orders.Absorb(tag=processes.new_tag(), seconds=SECONDS)
            done = await rescue.attempt(
                worker, lambda w, o, fds: self._ask(w, o, fds, state), order
            )
            if done:
                return worker, done
            await self._end(worker)
        state.drop("failed", f"{obstacle}, and its variables could not be moved to a new Python")
        return None, None
