"""The standby: a paused fork of the worker, which takes over when a cell kills the worker.

Losing variables with a notice is better than a copy that hangs, so there is none wherever a fork
is known to be unsound.
"""

from __future__ import annotations

import contextlib
import fcntl
import gc
import os
import socket
import stat
import sys
import threading
import warnings
from typing import Any

from ...protocol import wire
from .. import system
from ..orders import NoStandby, StandbyReady

MEMORY_DIVISOR = 4
"""Pages that a cell changes are held twice, so a standby is kept up to this part of the limit."""

_FORK_UNSAFE = ("polars", "duckdb", "jax", "tensorflow", "grpc", "torch.cuda._initialized")
_HARMLESS_THREADS = ("TMonitor",)

_children: list[int] = []
_openmp: list[Any] = []
_modules = 0


def threads() -> list[threading.Thread]:
    main = threading.main_thread()
    others = (thread for thread in threading.enumerate() if thread is not main)
    return [thread for thread in others if type(thread).__name__ not in _HARMLESS_THREADS]


def _obstacle(memory: int) -> str:
    for name in _FORK_UNSAFE:
        module, _, flag = name.rpartition("._")
        if getattr(sys.modules.get(module), f"_{flag}", False) if module else name in sys.modules:
            return f"{module or name} doesn't survive a fork"
    others = threads()
    if others:
        return f"a thread is running ({others[0].name}), and threads don't survive a fork"
    with open("/proc/self/statm", "rb") as file:
        _, resident, shared = map(int, file.read().split()[:3])
    if memory and (resident - shared) * os.sysconf("SC_PAGE_SIZE") > memory // MEMORY_DIVISOR:
        return "the variables take more than a quarter of the memory limit"
    return ""


def _pause_openmp() -> None:
    """A forked OpenMP pool waits for threads that no longer exist. A paused one starts anew."""
    global _modules
    if _modules != len(sys.modules):
        with open("/proc/self/maps", "rb") as file:
            paths = {line.split(None, 5)[-1].strip() for line in file if b"omp" in line}
        names = (b"libgomp", b"libomp", b"libiomp")
        paths = {path for path in paths if os.path.basename(path).startswith(names)}
        if paths:
            import ctypes

            _openmp[:] = [ctypes.CDLL(os.fsdecode(path)).omp_pause_resource_all for path in paths]
        _modules = len(sys.modules)
    for pause in _openmp:
        pause(1)


class Standby:
    """The descriptors as they were at the fork, let go so that they hold nothing open.

    A pipe that the standby shared would never reach its end, and a file would stay locked.
    """

    def __init__(self, ours: tuple[int, ...]) -> None:
        self._files: dict[int, tuple[int, int, bool]] = {}
        self._streams: list[int] = []
        self._random = sys.modules["random"].getstate() if "random" in sys.modules else None
        for fd in map(int, os.listdir("/proc/self/fd")):
            with contextlib.suppress(OSError):
                mode = os.fstat(fd).st_mode if fd > 2 and fd not in ours else 0
                if stat.S_ISREG(mode):
                    flags = fcntl.fcntl(fd, fcntl.F_GETFL)
                    self._files[fd] = flags, os.lseek(fd, 0, os.SEEK_CUR), os.get_inheritable(fd)
                elif stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                    self._streams.append(fd)

    def release_descriptors(self) -> None:
        # A library may have closed its own files in the fork, as matplotlib does its fonts.
        self._files = {
            fd: how for fd, how in self._files.items() if _reopen(fd, system.O_PATH, False)
        }
        with socket.socket(socket.AF_UNIX) as dead:
            for fd in self._streams:
                os.dup2(dead.fileno(), fd, inheritable=False)
        for fd in (1, 2):
            os.dup2(0, fd)

    def take_over(self, loop_descriptors: int) -> list[str]:
        """Put back what can be, and say what can't."""
        notes = []
        if self._random:
            sys.modules["random"].setstate(self._random)
        for fd, (flags, offset, inheritable) in self._files.items():
            if _reopen(fd, flags & (os.O_ACCMODE | os.O_APPEND), inheritable):
                os.lseek(fd, offset, os.SEEK_SET)
            else:
                notes.append("An open file could not be opened again.")
        if len(self._streams) > loop_descriptors:
            notes.append("Open sockets and pipes were closed.")
        popen = getattr(sys.modules.get("subprocess"), "Popen", ())
        everything = gc.get_objects() if popen else []
        running = [each for each in everything if issubclass(type(each), popen)]
        for process in running:
            if process.returncode is None:
                process.returncode = -1
                notes.append(
                    f"The Popen of process {process.pid} has lost track of it, and reports -1."
                )
        return notes


def _reopen(fd: int, flags: int, inheritable: bool) -> bool:
    try:
        copy = os.open(f"/proc/self/fd/{fd}", flags)
    except OSError:
        return False
    os.dup2(copy, fd, inheritable)
    os.close(copy)
    return True


def _stand_by(standby: Standby, control: int) -> Standby:
    try:
        _children.clear()
        os.setsid()
        standby.release_descriptors()
        os.write(control, wire.counted(StandbyReady(pid=os.getpid())))
    except BaseException:
        # The supervisor has already moved on. Returning would make this a second worker.
        os._exit(0)
    return standby


def fork(control: int, ours: tuple[int, ...], memory: int) -> Standby | None:
    """Returns a ``Standby`` in the copy. The supervisor hears on ``control`` what came of it."""
    for pid in _children[:]:
        try:
            ended = os.waitpid(pid, os.WNOHANG)[0]
        except ChildProcessError:
            ended = pid
        if ended:
            _children.remove(pid)
    try:
        reason = _obstacle(memory)
        if not reason:
            _pause_openmp()
            standby = Standby((control, *ours))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                pid = os.fork()
            if not pid:
                return _stand_by(standby, control)
            _children.append(pid)
    except (OSError, AttributeError, MemoryError) as error:
        reason = f"the fork failed ({error})"
    with contextlib.suppress(OSError):
        if reason:
            os.write(control, wire.counted(NoStandby(reason=reason)))
    os.close(control)
    return None
