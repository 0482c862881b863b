"""The standby: a paused fork of the worker, which takes over when a cell kills the worker.

Until it takes over it runs no code of a cell's, and it can neither write nor lock a file. So it
may be killed at any time, however many cells old it is.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextlib
import gc
import os
import select
import signal
import socket
import stat
import sys
import threading
from typing import Any, Collection, Sequence

from ....protocol import wire
from ... import system
from ...orders import NoStandby, StandbyReady, is_too_much
from ...system import ProcessStat
from .. import streams
from . import file_state, heap, pools
from .files import OpenFiles

RELEASE_TIMEOUT = 3.0
"""Seconds that the worker waits for a new standby to let go of its ports, pipes and locks."""
WORTH_TRIMMING = 4 << 20
"""Bytes of data, freed or not. With less, a trim takes longer than the copies that it saves."""

_children: set[int] = set()

_SIGNALS = frozenset(map(int, signal.valid_signals()))

_dead: set[int] = set()
"""The inodes of the sockets that stand in for closed streams."""

MODULE_SIZE = 96 << 10
"""What a module is taken to cost. NumPy's, pandas', matplotlib's and SciPy's average less."""
_FORK_UNSAFE = ("polars", "duckdb", "jax", "tensorflow", "grpc")

_openmp_pauses: list[Any] = []
_modules_seen = 0


class Standby:
    """What the worker had open at the fork. It is made in the worker, and used in the copy."""

    def __init__(self, ours: tuple[int, ...]) -> None:
        kept = {0, 1, 2, *ours, *pools.tracker_descriptors()}
        files, inodes = [], {}
        for fd in set(map(int, os.listdir("/proc/self/fd"))) - kept:
            with contextlib.suppress(OSError):
                info = os.fstat(fd)
                if stat.S_ISREG(info.st_mode) or (
                    stat.S_ISDIR(info.st_mode) and file_state.locks_held(fd)
                ):
                    files.append(fd)
                elif stat.S_ISFIFO(info.st_mode) or stat.S_ISSOCK(info.st_mode) or os.isatty(fd):
                    inodes[fd] = info.st_ino
        self._files, self._streams, self._pools = (
            OpenFiles(files),
            _OpenStreams(inodes),
            pools.IdlePools(),
        )
        self._random = sys.modules["random"].getstate() if "random" in sys.modules else None
        # Freed in the fork, another thread's file would be flushed and its database rolled back.
        at_risk = threading.active_count() > 1 and self._files.has_writers()
        self._thread_locals = heap.thread_locals() if at_risk else []
        self._collects = gc.isenabled()
        self._blocked = _signal.pthread_sigmask(signal.SIG_BLOCK, ())

    def pause(self) -> None:
        """Keep finalizers and signal handlers from running."""
        gc.disable()
        _signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)

    def resume(self) -> None:
        if self._collects:
            gc.enable()
        # The public one makes an enum of each signal that was blocked, after every cell.
        _signal.pthread_sigmask(signal.SIG_SETMASK, self._blocked)

    def is_in_the_way(self) -> bool:
        """Whether a cell could notice that the copy has yet to release its descriptors."""
        return bool(self._streams.count(())) or self._files.has_writers() or self._files.has_locks()

    def release_descriptors(self) -> None:
        self._files.release()
        self._streams.release()

    def keep_seed(self) -> None:
        """Python seeds ``random`` anew in a fork."""
        if self._random:
            sys.modules["random"].setstate(self._random)

    def take_over(self) -> list[str]:
        """Put back what can be, and say what can't. The old worker must have ended.

        If this raises, the process must exit without running a cell.
        """
        objects = heap.Heap()
        notes = self._files.take_up(objects)
        # What was sent to the paused copy was not meant for the new worker.
        while signal.sigtimedwait(_SIGNALS, 0):
            pass
        self.resume()
        restarted = self._pools.restart(objects)
        if self._streams.count(without=self._pools.descriptors):
            notes.append("Open sockets and pipes were closed.")
        notes += restarted + _give_up_on_processes(objects)
        objects.forget()
        return notes


def _give_up_on_processes(objects: heap.Heap) -> list[str]:
    running = [each for each in objects.instances("subprocess", "Popen") if each.returncode is None]
    for process in running:
        process.returncode = -1
    pids = ", ".join(str(process.pid) for process in running)
    return [f"The Popen of process {pids} has lost track of it, and reports -1."] if pids else []


def _stand_by(
    standby: Standby, control: int, obstacle: str, released: Sequence[int], rank: int
) -> Standby:
    try:
        pid = os.getpid()
        system.rank(pid, rank)
        _children.clear()
        os.setsid()
        standby.release_descriptors()
        if released:
            os.write(released[1], b".")
        standby.keep_seed()
        os.write(control, wire.counted(StandbyReady(pid=pid, obstacle=obstacle)))
    except BaseException:
        # The supervisor has already moved on. Returning would make this a second worker.
        os._exit(0)
    return standby


def reap(wait_for_dying: bool = False) -> None:
    for pid in _children.copy():
        try:
            waits = wait_for_dying and ProcessStat(pid).is_dying
            ended = os.waitpid(pid, 0 if waits else os.WNOHANG)[0]
        except ChildProcessError:
            ended = pid
        if ended:
            _children.discard(pid)


def _before_any_fork() -> None:
    """A standby is ended after each cell. The next one's ``os.wait()`` would return with it."""
    if streams.serving:
        reap(wait_for_dying=True)


os.register_at_fork(before=_before_any_fork)


def _fork(standby: Standby) -> int:
    pid = -1
    standby.pause()
    try:
        pid = system.fork()
    finally:
        if pid:
            standby.resume()
    return pid


def fork(control: int, ours: tuple[int, ...], rank: int) -> Standby | None:
    """Returns a ``Standby`` in the copy. The supervisor hears on ``control`` what came of it."""
    released: Sequence[int] = ()
    try:
        obstacle = _why_not_promote()
        if data_size() > WORTH_TRIMMING:
            # Freed memory would be shared with the standby, and copied when it is reused.
            system.release_free_memory()
        standby = Standby((control, *ours))
        released = os.pipe() if standby.is_in_the_way() else ()
        pid = _fork(standby)
        if not pid:
            return _stand_by(standby, control, obstacle, released, rank)
        _children.add(pid)
        if released:
            poll = select.poll()
            poll.register(released[0], select.POLLIN)
            poll.poll(RELEASE_TIMEOUT * 1000)
    except Exception as error:
        with contextlib.suppress(OSError):
            os.write(control, wire.counted(NoStandby(reason=f"the fork failed ({error})")))
    finally:
        for fd in released:
            os.close(fd)
    os.close(control)
    return None


class _OpenStreams:
    """Pipes, sockets and terminals. One that a standby shared would never reach its end."""

    def __init__(self, inodes: dict[int, int]) -> None:
        """``inodes`` is by descriptor."""
        self._fds = {fd for fd, inode in inodes.items() if inode not in _dead}

    def release(self) -> None:
        if self._fds:
            with socket.socket(socket.AF_UNIX) as dead:
                _dead.add(os.fstat(dead.fileno()).st_ino)
                for fd in self._fds:
                    os.dup2(dead.fileno(), fd, inheritable=False)
        for fd in (1, 2):
            os.dup2(0, fd)

    def count(self, without: Collection[int]) -> int:
        return len(self._fds.difference(without))


def too_much_data(memory: int) -> int:
    """The data's size if a fork isn't worth its memory, under a limit of so many bytes. Else 0."""
    if not memory or not is_too_much(data_size(), memory):
        return 0
    system.release_free_memory()
    size = data_size()
    return size if is_too_much(size, memory) else 0


def evident_obstacle() -> str:
    """An obstacle to a promotion that shows at once, with no wait for threads to settle."""
    return _library() or _thread(pools.name_of_surely_busy())


def _why_not_promote() -> str:
    """Nothing if a fork made now could run cells. Otherwise it can still pickle its variables.

    Call it in the worker just before the fork, which has lost the threads.
    """
    return _library() or _thread(pools.name_of_busy()) or _pause_openmp()


def _library() -> str:
    for name in _FORK_UNSAFE:
        if name in sys.modules:
            return f"{name} doesn't survive a fork"
    if getattr(sys.modules.get("torch.cuda"), "_initialized", False):
        return "torch.cuda doesn't survive a fork"
    return ""


def _thread(name: str) -> str:
    return f"a thread is running ({name[:100]}), and threads don't survive a fork" if name else ""


def data_size() -> int:
    """The worker's own memory, less an estimate of what Python and the libraries take."""
    with open("/proc/self/statm", "rb", buffering=0) as file:
        _, resident, shared = map(int, file.read(256).split()[:3])
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE") - len(sys.modules) * MODULE_SIZE


def _pause_openmp() -> str:
    """A forked OpenMP pool waits for threads that no longer exist. A paused one starts anew.

    Returns the obstacle to a promotion, if it can't be paused.
    """
    global _modules_seen
    if _modules_seen != len(sys.modules):
        with open("/proc/self/maps", "rb") as file:
            paths = {line.split(None, 5)[-1].strip() for line in file if b"omp" in line}
        names = (b"libgomp", b"libomp", b"libiomp")
        paths = {path for path in paths if os.path.basename(path).startswith(names)}
        if paths:
            import ctypes

            try:
                libraries = [ctypes.CDLL(os.fsdecode(path)) for path in paths]
                _openmp_pauses[:] = [each.omp_pause_resource_all for each in libraries]
            except (AttributeError, OSError):
                return "this version of OpenMP doesn't survive a fork"
        _modules_seen = len(sys.modules)
    for pause in _openmp_pauses:
        pause(1)
    return ""
