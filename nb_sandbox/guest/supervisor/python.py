"""The supervisor's hold on the Python worker and its standby."""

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

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Awaitable, Callable

    from ..session import Session
    from .channels import GuestChannel
    from .processes import Child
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
        self.why_no_standby = ""
        self._bundle, self._find_interpreter, self._settings = bundle, find_interpreter, settings
        self._session, self._watch, self._notices = session, watch, notices
        self._worker: Control | None = None
        self._standby: Control | None = None
        self._env_version: int | None = None
        """The version of the session whose env the worker has."""
        self._has_threads = False
        self._out_of_memory: Callable[[], bool] = lambda: False
        """Whether something was killed for memory since the last request began."""
        self._told_of_ipython = False
        self._busy = False
        self._free = loop.Event()
        self._aside: tuple[Control | None, Control | None, bool, str] | None = None
        """The worker and its standby, while a new worker tries to load a checkpoint."""

    def has_worker(self) -> bool:
        return self._worker is not None

    def has_standby(self) -> bool:
        return self._standby_child() is not None

    def idle(self) -> list[int]:
        worker = self._worker.child if self._worker and not self._has_threads else None
        return [child.pid for child in (worker, self._standby_child()) if child]

    def pair(self) -> tuple[int, int] | None:
        standby = self._standby_child()
        worker = self._worker.child if self._worker else None
        return (worker.pid, standby.pid) if worker and standby else None

    def set_aside(self) -> None:
        """Until ``take_back`` or ``drop_set_aside``, a new worker serves, and is killed first."""
        self._rank(processes.LAST_VICTIM)
        self._aside = self._worker, self._standby, self._has_threads, self.why_no_standby
        self._worker, self._standby, self._has_threads = None, None, False

    def drop_set_aside(self) -> None:
        aside, self._aside = self._aside, None
        for control in aside[:2] if aside else ():
            if control:
                control.close()
        self._rank(processes.VICTIM)

    async def take_back(self) -> None:
        """End the new worker, and go on with the one that was set aside."""
        while self._busy:
            if self._worker and self._worker.child:
                self._worker.child.signal(signal.SIGKILL)
            await loop.sleep(0.01)
        if self._aside:
            self._drop_standby()
            if self._worker:
                await self._end(self._worker)
            self._worker, self._standby, self._has_threads, self.why_no_standby = self._aside
            self._aside, self._env_version = None, None
            self._rank(processes.VICTIM)

    def _rank(self, score: int) -> None:
        for child in (self._worker and self._worker.child, self._standby_child()):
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
                channel.notify(await self._replace())
            if not self._worker:
                channel.notify(messages.WorkerStarting())
                await self._start()
                channel.notify(messages.WorkerStarted())
            if early_stops:
                return messages.CallEnded(stopped=early_stops[0])
            return await self._call(channel, request)
        finally:
            self._busy = False
            self._free.fire()

    async def _start(self) -> None:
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
        self._worker, self._env_version, self.why_no_standby = worker, None, ""
        if self._aside:
            self._rank(processes.FIRST_VICTIM)
        if ready.why_no_ipython is not None and not self._told_of_ipython:
            self._told_of_ipython = True
            notice = messages.GuestNotice(code="no_ipython", detail=ready.why_no_ipython)
            self._notices.append(notice)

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
        answer = self._ask(worker, order, fds, fork=request.changes_variables)
        feeder = loop.Task(channel.copy_to(outgoing))
        with self._watch.over(call) as self._out_of_memory:
            done = await answer
            if done is None:
                await self._end(worker)
            feeder.cancel()
            reply = await call.finish(crashed=done is None)
        # stdout and stderr stay open for as long as a background job holds them.
        loop.close(outgoing)
        link_pump.close()
        if done is None:
            return reply.replace(died=await self._replace())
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

    def _ask(
        self, worker: Control, order: orders.Order, fds: list[int], fork: bool
    ) -> Awaitable[orders.OrderDone | None]:
        """With ``fork``, the worker answers and then forks the standby for the next request."""
        ours, theirs = _socket_pair() if fork and self._settings.recover else (-1, -1)
        fds = [*fds, theirs] if theirs >= 0 else fds
        sender = loop.Task(worker.send(order.replace(fork=theirs >= 0), fds))
        for fd in fds:
            os.close(fd)
        return self._answer(worker, sender, ours)

    async def _answer(
        self, worker: Control, sender: loop.Task, standby_fd: int
    ) -> orders.OrderDone | None:
        done = await worker.receive()
        sender.cancel()
        if not isinstance(done, orders.OrderDone):
            if standby_fd >= 0:
                os.close(standby_fd)
            return None
        if standby_fd >= 0:
            self._drop_standby()
            self._standby, self.why_no_standby = Control(standby_fd), ""
        return done

    def _standby_child(self) -> Child | None:
        standby = self._standby
        if standby and not standby.child:
            standby.read()
            news = standby.messages.pop(0) if standby.messages else None
            if isinstance(news, orders.StandbyReady):
                standby.attach(processes.Child(news.pid))
            elif isinstance(news, orders.NoStandby):
                self.why_no_standby = news.reason
        if standby and standby.child and not standby.alive:
            self._drop_standby()
            self.why_no_standby = "it was ended, to leave its memory to the cell or by a signal"
        return self._standby.child if self._standby else None

    def _drop_standby(self) -> None:
        standby, self._standby = self._standby, None
        if standby:
            if standby.child:
                if standby.open:
                    standby.child.signal(signal.SIGKILL)
                processes.forget(standby.child)
            standby.close()

    async def _end(self, worker: Control) -> int:
        child = worker.child
        assert child
        # Its socket closes a moment before its status can be read.
        timer = loop.Timer(0.2, lambda: child.signal(signal.SIGKILL))
        status = await child.wait()
        timer.cancel()
        worker.close()
        return status

    async def _replace(self) -> messages.WorkerDied:
        """The worker is dead. Promote the standby if there is one, and say what was kept."""
        assert self._worker
        status = await self._end(self._worker)
        died = messages.WorkerDied(
            status=status, out_of_memory=self._out_of_memory(), recovered=False
        )
        self._worker, self._env_version = None, None
        promoted = await self._promote()
        if promoted:
            return died.replace(recovered=True, notes=promoted.notes)
        self._drop_standby()
        return died.replace(why_no_standby=self.why_no_standby)

    async def _promote(self) -> orders.OrderDone | None:
        standby = self._standby
        if not standby:
            return None
        timer = loop.Timer(PROMOTION_TIMEOUT, standby.close)
        try:
            while standby.open and not standby.child and not standby.messages:
                await standby.changed
            child = self._standby_child()
            if not child:
                return None
            self._standby = None
            child.signal(signal.SIGCONT)
            done = await self._ask(standby, orders.Promote(tag=processes.new_tag()), [], fork=True)
        finally:
            timer.cancel()
        if done:
            self._worker = standby
        else:
            child.signal(signal.SIGKILL)
            standby.close()
            self.why_no_standby = "it was ended too"
        return done
