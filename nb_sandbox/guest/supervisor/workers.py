"""A worker process: how one is started, given an order, ended, and replaced by a standby."""

from __future__ import annotations

import _socket
import contextlib
import os
import signal
import struct
import time

from ...protocol import schema, wire
from ...protocol.messages import RESCUE_TIMEOUT, GuestNotice, Restored, Restoring
from .. import orders, system
from . import loop, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ...protocol.schema import Message
    from ..session import GuestSession
    from .channels import GuestChannel
    from .processes import Child
    from .undo_stack import VariableState

MAX_MESSAGE = 32 << 20

HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""After each fork a cell faults its working memory in anew, which huge pages make far cheaper.

glibc reads this as the worker starts. Its first order then gives it the session's env, without it.
https://sourceware.org/glibc/manual/latest/html_node/Memory-Allocation-Tunables.html
"""

PROMOTION_TIMEOUT = 10.0

UNPICKLE_TIMEOUT = 30
"""For the new worker to unpickle one variable, with the imports that it takes."""
MAX_ATTEMPTS = 4


class WorkerSocket:
    """Our end of the socket on which a worker or a standby takes orders.

    A cell can write to it, so it is read with care.
    """

    def __init__(self, fd: int) -> None:
        self.child: Child | None = None
        self.messages: list[Message] = []
        self.changed = loop.Event()
        self.open = True
        self._socket = _socket.socket(fileno=fd)
        self._socket.setblocking(False)
        self._buffer = b""
        loop.on_readable(fd, self.read)

    def attach(self, child: Child) -> None:
        self.child = child
        child.changed = self.changed

    @property
    def alive(self) -> bool:
        return self.open and (not self.child or self.child.status is None)

    def post(self, message: Message, fds: list[int]) -> bytes:
        """Send what fits at once, and return the rest."""
        data = wire.counted(message)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(fds)}i", *fds))
        return data[self._socket.sendmsg([data], [rights] if fds else []) :]

    async def send(self, message: Message, fds: list[int]) -> None:
        with contextlib.suppress(OSError):
            await loop.write(self._socket.fileno(), self.post(message, fds))

    async def receive(self) -> Message | None:
        while self.alive and not self.messages:
            await self.changed
        if not self.messages:
            self.read()
        return self.messages.pop(0) if self.messages else None

    def read(self) -> None:
        if not self.open:
            return
        try:
            data = self._socket.recv(65536)
            self._buffer += data
            while len(self._buffer) >= 4:
                end = 4 + wire.COUNT.unpack_from(self._buffer)[0]
                if end > MAX_MESSAGE or len(self.messages) > 8:
                    raise wire.ProtocolError("too much")
                if len(self._buffer) < end:
                    break
                self.messages.append(schema.decode(self._buffer[4:end], orders.FROM_WORKER))
                self._buffer = self._buffer[end:]
        except BlockingIOError:
            return
        except (OSError, wire.ProtocolError):
            data = b""
        if not data:
            self.close()
        self.changed.fire()

    def close(self) -> None:
        if self.open:
            self.open = False
            loop.close(self._socket.detach())
            self.changed.fire()


def socket_pair(for_values: bool = False) -> tuple[int, int]:
    ours, theirs = _socket.socketpair()
    for end in (ours, theirs) if for_values else ():
        # The usual buffer is smaller than one frame of a value.
        end.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, wire.CHUNK)
    return ours.detach(), theirs.detach()


class WorkerLauncher:
    """Starts new workers, in the session's env and cwd."""

    def __init__(
        self,
        bundle: bytes,
        find_interpreter: Callable[[], str],
        settings: orders.WorkerSettings,
        session: GuestSession,
        notices: list[GuestNotice],
    ) -> None:
        self.settings = settings.replace(standby_rank=processes.LAST_VICTIM)
        self.memory = 0
        """The sandbox's present limit."""
        self._bundle, self._find_interpreter = bundle, find_interpreter
        self._session, self._notices = session, notices
        self._told_of_ipython = False

    async def start(self) -> WorkerSocket:
        session = self._session
        ours, theirs = socket_pair()
        bundle, log = system.memory_file(self._bundle), system.memory_file()
        worker = WorkerSocket(ours)
        try:
            processes.new_tag()
            argv = [self._find_interpreter(), "-c", processes.WORKER_PROGRAM, "worker"]
            fds = {0: bundle, 1: log, 2: log, orders.CONTROL_FD: theirs}
            env = {**HUGE_PAGES, **session.env} if self.settings.recover else session.env
            worker.attach(processes.spawn(argv, env, session.enter(), session.umask, fds))
            os.close(theirs)
            theirs = -1
            await worker.send(self.settings, [])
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
            self._notices.append(GuestNotice(code="no_ipython", detail=ready.why_no_ipython))
        return worker


async def ask(
    worker: WorkerSocket,
    order: orders.Order,
    fds: list[int],
    state: VariableState | None,
    memory: int,
) -> orders.OrderDone | None:
    """Closes ``fds``, and returns nothing if the worker has died.

    With a ``state``, the worker answers and then forks the standby that holds it, unless it has
    too much data for a limit of ``memory``.
    """
    if state:
        ours, theirs = socket_pair()
        order, fds = order.replace(fork=True, memory=memory), [*fds, theirs]
    sender = loop.Task(worker.send(order, fds))
    for fd in fds:
        os.close(fd)
    done = await worker.receive()
    sender.cancel()
    if not isinstance(done, orders.OrderDone):
        if state:
            os.close(ours)
        return None
    if state:
        state.hold(ours, bool(done.too_much_data))
    return done


def fork_later(worker: WorkerSocket, state: VariableState, memory: int) -> None:
    """Give a standby to the present state of an idle worker, if that fits."""
    ours, theirs = socket_pair()
    with contextlib.suppress(OSError):
        worker.post(orders.Fork(memory=memory), [theirs])
    os.close(theirs)
    state.hold(ours)


async def end(worker: WorkerSocket, grace: float = 0.0) -> int:
    """Return its status. It has ``grace`` seconds to end by itself."""
    child = worker.child
    assert child
    timer = loop.Timer(grace, lambda: child.signal(signal.SIGKILL))
    status = await child.wait()
    timer.cancel()
    worker.close()
    return status


async def take_over(
    state: VariableState,
    old: WorkerSocket | None,
    launcher: WorkerLauncher,
    channel: GuestChannel | None,
) -> tuple[WorkerSocket, Restored] | None:
    """Get a worker that has a state's variables: its standby, or a new one that rescues them.

    The ``old`` worker is ended as late as can be. After a failure, ``state`` says why.
    ``channel`` is told if this may take long.
    """
    child = await state.arrival(PROMOTION_TIMEOUT)
    if not child:
        if state.is_held():
            state.drop("failed", "the fork did not answer")
        return None
    child.signal(signal.SIGCONT)
    # It is the last standby now, until the worker that comes of it has one.
    system.rank(child.pid, processes.LAST_VICTIM)
    obstacle = state.obstacle
    if obstacle:
        if channel:
            channel.notify(Restoring())
        taken = await Rescue(state, launcher).run()
        if taken and old:
            await end(old)
    else:
        # Its locks on files would be in the way.
        if old:
            await end(old)
        taken = await _promote(state, launcher.memory)
    if not taken:
        return None
    worker, done = taken
    state.lost.update(done.lost)
    return worker, Restored(notes=done.notes, lost=done.lost, why_rescue=obstacle)


async def _promote(
    state: VariableState, memory: int
) -> tuple[WorkerSocket, orders.OrderDone] | None:
    standby, state.control = state.control, None
    if not standby or not standby.child:
        return None
    state.heir = standby.child
    timer = loop.Timer(PROMOTION_TIMEOUT, standby.close)
    order = orders.Promote(tag=processes.new_tag(), rank=processes.VICTIM)
    done = await ask(standby, order, [], state, memory)
    timer.cancel()
    if done:
        await state.arrival(PROMOTION_TIMEOUT)
    state.heir = None
    if done:
        return standby, done
    standby.child.signal(signal.SIGKILL)
    standby.close()
    state.drop("ended", "it was ended too")
    return None


class Rescue:
    """Moves the variables of a standby that can't be promoted into a new worker.

    The standby only forks and is read, so it is still there if an attempt fails. A variable that
    kills or hangs the new worker is left out of the next attempt.
    """

    def __init__(self, state: VariableState, launcher: WorkerLauncher) -> None:
        assert state.control
        self._state, self._standby, self._launcher = state, state.control, launcher
        self._deadline = time.monotonic() + RESCUE_TIMEOUT
        self._omitted: dict[str, str] = {}

    async def run(self) -> tuple[WorkerSocket, orders.OrderDone] | None:
        """The state then has the new worker's standby, or none."""
        for _ in range(MAX_ATTEMPTS):
            try:
                worker = await self._launcher.start()
            except (OSError, RuntimeError):
                break
            done, culprit = await self._attempt(worker)
            if done:
                return worker, done
            await end(worker)
            if not culprit or not self._standby.alive or time.monotonic() > self._deadline:
                break
            self._omitted[culprit] = "unpickling it crashed, hung or ran out of memory"
        obstacle = self._state.obstacle
        self._state.drop("failed", f"{obstacle}, and the variables could not be copied")
        return None

    async def _attempt(self, worker: WorkerSocket) -> tuple[orders.OrderDone | None, str]:
        """Also returns the variable at which the worker died, if it did."""
        (source, sink), progress = os.pipe(), system.memory_file()
        try:
            await self._standby.send(orders.SaveToPipe(), [sink])
            os.close(sink)
            guard = loop.Task(self._guard(worker, progress))
            order = orders.LoadFromPipe(
                tag=processes.new_tag(),
                rank=processes.VICTIM,
                seconds=UNPICKLE_TIMEOUT,
                omit=self._omitted,
            )
            fds = [source, os.dup(progress)]
            done = await ask(worker, order, fds, self._state, self._launcher.memory)
            guard.cancel()
            return done, os.pread(progress, 4096, 0).decode(errors="replace")
        finally:
            os.close(progress)

    async def _guard(self, worker: WorkerSocket, progress: int) -> None:
        """A signal handler can't stop a library's compiled code."""
        name, since = b"", 0.0
        while time.monotonic() < self._deadline:
            await loop.sleep(0.25)
            present = os.pread(progress, 4096, 0)
            if present != name:
                name, since = present, time.monotonic()
            elif name and time.monotonic() > since + UNPICKLE_TIMEOUT + 3:
                break
        if worker.child:
            worker.child.signal(signal.SIGKILL)
