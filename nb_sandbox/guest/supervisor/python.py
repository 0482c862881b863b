"""The supervisor's hold on the Python worker and its standby."""

from __future__ import annotations

import contextlib
import os
import signal

from ...protocol import wire
from .. import boot, system
from ..session import checked
from . import loop, processes
from .call import Call
from .control import Control
from .plumbing import Plumbing, socket_pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Awaitable, Callable

    from ...protocol.wire import Message
    from ..session import Session
    from .channels import Channel
    from .processes import Child
    from .watch import Watch

CONTROL = 3
GRACE = 2.0
"""Seconds between SIGINT and SIGKILL: longer than a program gets, as variables are at stake."""
PATIENCE = 10.0
RETIRE_DELAY = 0.012


def _retire(standby: Control | None) -> None:
    if standby:
        if standby.child:
            if standby.open:
                system.lower_priority(standby.child.pid)
                standby.child.signal(signal.SIGKILL)
            processes.forget(standby.child)
        standby.close()


class Python:
    def __init__(self, bundle: bytes, session: Session, watch: Watch, settings: Message) -> None:
        self.find: Callable[[], str] = str
        """Gives the interpreter to start."""
        self._bundle, self._session, self._watch, self._settings = bundle, session, watch, settings
        self._worker: Control | None = None
        self._standby: Control | None = None
        self._reason = ""
        self._synced: object = None
        self._threads = False
        self._ran_out: Callable[[], bool] = bool
        self._plumbing: Plumbing | None = None
        self._busy = False
        self._free = loop.Event()

    def idle(self) -> list[int]:
        worker = self._worker.child if self._worker and not self._threads else None
        return [child.pid for child in (worker, self._standby_child()) if child]

    def pair(self) -> tuple[int, int] | None:
        standby = self._standby_child()
        worker = self._worker.child if self._worker else None
        return (worker.pid, standby.pid) if worker and standby else None

    def describe(self) -> Message:
        ready = self._standby_child() is not None
        return {"worker": self._worker is not None, "standby": ready, "no_standby": self._reason}

    async def serve(self, channel: Channel, request: Message) -> Message:
        """One request at a time. The host hears ``began`` once the worker is up."""
        early: list[str] = []
        channel.on_message = lambda message: early.append(message["stop"])
        channel.on_cancel = lambda: early.append("interrupted")
        while self._busy:
            await self._free
        self._busy = True
        try:
            processes.reap()
            news = await self._replace() if self._worker and not self._worker.alive else {}
            if news:
                channel.post(wire.MESSAGE, wire.dump({"died": news}))
            if not self._worker:
                await self._start(channel)
                channel.post(wire.MESSAGE, wire.dump({"began": True}))
            if early:
                return {"stopped": early[0]}
            return await self._call(channel, request)
        finally:
            self._busy = False
            self._free.fire()

    async def _start(self, channel: Channel) -> None:
        channel.post(wire.MESSAGE, wire.dump({"starting": True}))
        session = self._session
        ours, theirs = socket_pair()
        bundle, log = system.memory_file(self._bundle), system.memory_file()
        worker = Control(ours)
        try:
            processes.new_tag()
            argv = [self.find(), "-c", "import sys; del sys.path[0]\n" + boot.PROGRAM, "worker"]
            fds = {0: bundle, 1: log, 2: log, CONTROL: theirs}
            worker.attach(processes.spawn(argv, session.env, session.enter(), session.umask, fds))
            os.close(theirs)
            theirs = -1
            await worker.send(self._settings, [])
            if await worker.receive() is None:
                tail = os.pread(log, 1500, max(os.fstat(log).st_size - 1500, 0))
                raise RuntimeError(f"Python did not start in the sandbox. {os.fsdecode(tail)}")
        except BaseException:
            worker.close()
            raise
        finally:
            for fd in (bundle, log, theirs):
                if fd >= 0:
                    os.close(fd)
        self._worker, self._synced, self._reason = worker, None, ""

    async def _call(self, channel: Channel, request: Message) -> Message:
        worker, session = self._worker, self._session
        assert worker and worker.child
        cwd = session.enter(request.get("cwd"))
        call = Call(channel, processes.new_tag(), worker.child, GRACE)
        call.before_interrupt = lambda: worker.post({"stop": call.tag}, [])
        order: Message = {"tag": call.tag, "cwd": cwd}
        if self._synced != session.version:
            order.update(env=session.env, umask=session.umask)
        version = session.version
        plumbing, self._plumbing = self._plumbing, None
        if plumbing and not plumbing.reuse(channel):
            plumbing.close()
            plumbing = None
        plumbing = plumbing or Plumbing(channel)
        fds, plumbing.theirs, call.pumps = plumbing.theirs, [], plumbing.pumps
        answer = self._ask(worker, {**order, "fresh": bool(fds)}, fds, request["changes"])
        feeder = loop.Task(channel.pour(plumbing.outgoing))
        with self._watch.over(call) as self._ran_out:
            done = await answer
            if done is None:
                await self._end(worker)
            feeder.cancel()
            reply = await call.finish(crashed=done is None)
        if done and done.get("keeps") and not reply["stopped"]:
            self._plumbing = plumbing
        else:
            plumbing.close()
        if done is None:
            return {**reply, "died": await self._replace()}
        if done.get("last"):
            channel.post(wire.DATA, str(done["last"]).encode("latin-1", "replace")[: wire.CHUNK])
        undisturbed = session.version == version
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
            if request.get("cwd") is not None:
                done["place"].pop("cwd", None)
            if done["env"] or done["place"]:
                session.apply(checked({"env": done["env"], "place": done["place"]}))
        self._synced = version if undisturbed and not done.get("env") else None
        self._threads = bool(done.get("threads"))
        return reply

    def _ask(
        self, worker: Control, order: Message, fds: list[int], fork: bool
    ) -> Awaitable[Message | None]:
        """With ``fork``, the worker answers and then forks the standby for the next request."""
        ours, theirs = socket_pair() if fork and self._settings["recover"] else (-1, -1)
        fds = [*fds, theirs] if theirs >= 0 else fds
        sender = loop.Task(worker.send({**order, "fork": theirs >= 0}, fds))
        for fd in fds:
            os.close(fd)
        return self._answer(worker, sender, ours)

    async def _answer(self, worker: Control, sender: loop.Task, ours: int) -> Message | None:
        done = await worker.receive()
        sender.cancel()
        if ours >= 0 and done is None:
            os.close(ours)
        elif ours >= 0:
            # Freeing the old one's memory takes a core for a while, so it waits for the answer.
            old, self._standby, self._reason = self._standby, Control(ours), ""
            loop.Timer(RETIRE_DELAY, lambda: _retire(old))
        return done

    def _standby_child(self) -> Child | None:
        standby = self._standby
        if standby and not standby.child:
            standby.read()
            if standby.messages:
                news = standby.messages.pop(0)
                self._reason = str(news.get("reason", ""))[:300]
                if isinstance(news.get("pid"), int) and news["pid"] > 1:
                    standby.attach(processes.Child(news["pid"]))
        if standby and standby.child and not standby.alive:
            self._drop_standby()
            self._reason = "it was ended, to leave its memory to the cell or by a signal"
        return self._standby.child if self._standby else None

    def _drop_standby(self) -> None:
        standby, self._standby = self._standby, None
        _retire(standby)

    async def _end(self, worker: Control) -> int:
        child = worker.child
        assert child
        # Its socket closes a moment before its status can be read.
        timer = loop.Timer(0.2, lambda: child.signal(signal.SIGKILL))
        status = await child.wait()
        timer.cancel()
        worker.close()
        return status

    async def _replace(self) -> Message:
        """The worker is dead. Promote the standby if there is one, and say what was kept."""
        assert self._worker
        news: Message = {"exit": await self._end(self._worker), "kept": False}
        news["oom"] = self._ran_out()
        self._worker, self._synced = None, None
        if self._plumbing:
            self._plumbing.close()
            self._plumbing = None
        standby = self._standby
        if standby:
            timer = loop.Timer(PATIENCE, standby.close)
            while standby.open and not standby.child and not standby.messages:
                await standby.changed
            child = self._standby_child()
            if child:
                self._standby = None
                child.signal(signal.SIGCONT)
                done = await self._ask(
                    standby, {"promote": True, "tag": processes.new_tag()}, [], fork=True
                )
                if done is None:
                    child.signal(signal.SIGKILL)
                    standby.close()
                    self._reason = "it was ended too"
                else:
                    self._worker = standby
                    news.update(kept=True, notes=done.get("notes"))
            timer.cancel()
        if not news["kept"]:
            self._drop_standby()
            news["reason"] = self._reason
        return news
