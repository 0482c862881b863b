"""A worker process: how one is started, given an order, and ended."""

from __future__ import annotations

import _socket
import os
import signal

from ...protocol import wire
from ...protocol.messages import GuestNotice
from .. import boot, orders, system
from . import loop, processes
from .control import Control

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ..session import Session
    from .states import State

PROGRAM = "import sys; del sys.path[0]\n" + boot.PROGRAM
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""After each fork a cell faults its working memory in anew, which huge pages make far cheaper.

glibc reads this as the worker starts. Its first order then gives it the session's env, without it.
https://sourceware.org/glibc/manual/latest/html_node/Memory-Allocation-Tunables.html
"""


def socket_pair() -> tuple[int, int]:
    ours, theirs = _socket.socketpair()
    for end in (ours, theirs):
        # The usual buffer is smaller than one frame of a value.
        end.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, wire.CHUNK)
    return ours.detach(), theirs.detach()


class Launcher:
    """Starts new workers, in the session's env and cwd."""

    def __init__(
        self,
        bundle: bytes,
        find_interpreter: Callable[[], str],
        settings: orders.WorkerSettings,
        session: Session,
        notices: list[GuestNotice],
    ) -> None:
        self.settings = settings
        self._bundle, self._find_interpreter = bundle, find_interpreter
        self._session, self._notices = session, notices
        self._told_of_ipython = False

    async def start(self) -> Control:
        session = self._session
        ours, theirs = socket_pair()
        bundle, log = system.memory_file(self._bundle), system.memory_file()
        worker = Control(ours)
        try:
            processes.new_tag()
            argv = [self._find_interpreter(), "-c", PROGRAM, "worker"]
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
    worker: Control, order: orders.Order, fds: list[int], state: State | None
) -> orders.OrderDone | None:
    """Closes ``fds``, and returns nothing if the worker has died.

    With a ``state``, the worker answers and then forks the standby that holds it.
    """
    if state:
        ours, theirs = socket_pair()
        order, fds = order.replace(fork=True), [*fds, theirs]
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
        state.hold(ours, done)
    return done


async def end(worker: Control, grace: float = 0.0) -> int:
    """Return its status. It has ``grace`` seconds to end by itself."""
    child = worker.child
    assert child
    timer = loop.Timer(grace, lambda: child.signal(signal.SIGKILL))
    status = await child.wait()
    timer.cancel()
    worker.close()
    return status
