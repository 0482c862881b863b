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
import stat
import sys
import threading
import warnings
from typing import Sequence

from ...protocol import wire
from ..orders import NoStandby, StandbyReady
from ..process_stat import ProcessStat
from . import late
from .recovery import heap, locks, native, obstacles, pools
from .recovery.files import OpenFiles
from .recovery.streams import Streams
from .recovery.threads import busy as threads

__all__ = ["Standby", "fork", "reap", "threads"]

RELEASE_TIMEOUT = 3.0
"""Seconds that the worker waits for a new standby to let go of its ports, pipes and locks."""
WORTH_TRIMMING = 4 << 20
"""Bytes of data, freed or not. With less, a trim takes longer than the copies that it saves."""

_children: set[int] = set()


class Standby:
    """What the worker had open at the fork. It is made in the worker, and used in the copy."""

    def __init__(self, ours: tuple[int, ...]) -> None:
        kept = {0, 1, 2, *ours, *pools.tracker_descriptors()}
        files, streams = [], {}
        for fd in set(map(int, os.listdir("/proc/self/fd"))) - kept:
            with contextlib.suppress(OSError):
                info = os.fstat(fd)
                if stat.S_ISREG(info.st_mode) or (stat.S_ISDIR(info.st_mode) and locks.held(fd)):
                    files.append(fd)
                elif stat.S_ISFIFO(info.st_mode) or stat.S_ISSOCK(info.st_mode) or os.isatty(fd):
                    streams[fd] = info.st_ino
        self._files, self._streams, self._pools = OpenFiles(files), Streams(streams), pools.Pools()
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


_SIGNALS = frozenset(map(int, signal.valid_signals()))


def _give_up_on_processes(objects: heap.Heap) -> list[str]:
    running = [each for each in objects.instances("subprocess", "Popen") if each.returncode is None]
    for process in running:
        process.returncode = -1
    pids = ", ".join(str(process.pid) for process in running)
    return [f"The Popen of process {pids} has lost track of it, and reports -1."] if pids else []


def _stand_by(standby: Standby, control: int, obstacle: str, released: Sequence[int]) -> Standby:
    try:
        _children.clear()
        os.setsid()
        standby.release_descriptors()
        if released:
            os.write(released[1], b".")
        standby.keep_seed()
        os.write(control, wire.counted(StandbyReady(pid=os.getpid(), obstacle=obstacle)))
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
    if late.serving:
        reap(wait_for_dying=True)


os.register_at_fork(before=_before_any_fork)


def _fork(standby: Standby) -> int:
    pid = -1
    standby.pause()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pid = os.fork()
    finally:
        if pid:
            standby.resume()
    return pid


def fork(control: int, ours: tuple[int, ...]) -> Standby | None:
    """Returns a ``Standby`` in the copy. The supervisor hears on ``control`` what came of it."""
    released: Sequence[int] = ()
    try:
        obstacle = obstacles.why_not_promote()
        if obstacles.data_size() > WORTH_TRIMMING:
            native.release_free_memory()
        standby = Standby((control, *ours))
        released = os.pipe() if standby.is_in_the_way() else ()
        pid = _fork(standby)
        if not pid:
            return _stand_by(standby, control, obstacle, released)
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
