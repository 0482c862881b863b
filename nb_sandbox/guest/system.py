"""What the guest asks of Linux: a process's state, and calls that some builds of Python lack.

conda and uv build Python against an old C library, which leaves out whatever came later. Every
call of the guest that can be missing goes through here, and has a second way.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import resource
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

O_PATH = getattr(os, "O_PATH", 0o10000000)

_SET_DUMPABLE = 4
_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279, "riscv64": 279, "ppc64le": 360, "s390x": 350}
_MFD_CLOEXEC = 1
_SET_PIPE_SIZE = 1031
_TIOCSCTTY = 0x540E
_RESET_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT, signal.SIGHUP)

_EXITING, _SIGNALED = 0x4, 0x400
"""Among a process's flags."""


def _call_libc(name: str, *arguments: object) -> int:
    """Returns -1 on failure, also where this Python can't call C at all."""
    try:
        # ctypes itself takes four times as long to import.
        import _ctypes

        function = type("function", (_ctypes.CFuncPtr,), {"_flags_": _ctypes.FUNCFLAG_CDECL})
        address = _ctypes.dlsym(_ctypes.dlopen(None), name)  # type: ignore[arg-type]
        return int(function(address)(*arguments))
    except (ImportError, AttributeError, OSError):
        return -1


def forbid_tracing() -> bool:
    """Keep other processes from tracing this one, or opening its descriptors through /proc."""
    return _call_libc("prctl", _SET_DUMPABLE, 0, 0, 0, 0) == 0


def release_free_memory() -> None:
    """Have malloc give back what it keeps for reuse. Only glibc's can."""
    _call_libc("malloc_trim", 0)


def rank(pid: int, score: int) -> bool:
    """When memory runs out, Linux ends a process with a higher score sooner. False if refused."""
    with contextlib.suppress(OSError):
        fd = os.open(f"/proc/{pid}/oom_score_adj", os.O_WRONLY)
        try:
            os.write(fd, b"%d" % score)
        finally:
            os.close(fd)
        return True
    return False


def memory_file(data: bytes = b"") -> int:
    """Open a file that has no name. Wherever Linux can, it needs no room on any disk."""
    try:
        fd = os.memfd_create("nb-sandbox")
    except (AttributeError, OSError):
        number = _MEMFD_CREATE.get(os.uname().machine)
        fd = _call_libc("syscall", number, b"nb-sandbox", _MFD_CLOEXEC) if number else -1
    if fd < 0:
        fd = _unlinked_file()
    try:
        os.pwrite(fd, data, 0)
    except OSError:
        os.close(fd)
        raise
    return fd


def _unlinked_file() -> int:
    # A shell must still start when a cell has filled one of these, or nothing could empty it.
    def free(folder: str) -> int:
        if not os.access(folder, os.W_OK):
            return -1
        info = os.statvfs(folder)
        return info.f_bavail * info.f_frsize

    folder = max(("/tmp", "/dev/shm", "/var/tmp", "/run"), key=free)
    path = f"{folder}/.nb-sandbox-{os.urandom(8).hex()}"
    fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(path)
    return fd


def spawn(
    program: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    fds: Mapping[int, int],
    terminal: bool = False,
) -> int:
    """Start a program in a session of its own, and return its id once it runs.

    ``fds`` is ``{its descriptor: ours}``. None of ours may also be one of its. With ``terminal``,
    its input becomes its controlling terminal, so that Ctrl-C and /dev/tty work.
    """
    if terminal:
        return _fork_and_exec(program, argv, env, fds, terminal)
    try:
        return os.posix_spawn(
            program,
            list(argv),
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in fds.items()],
            setsid=True,
            setsigdef=_RESET_SIGNALS,
        )
    except (AttributeError, NotImplementedError):
        return _fork_and_exec(program, argv, env, fds, terminal)


def _fork_and_exec(
    program: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    fds: Mapping[int, int],
    terminal: bool,
) -> int:
    # The pipe closes when exec succeeds, and otherwise carries its error.
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as errors:
        try:
            pid = os.fork()
            if not pid:
                _exec(program, argv, env, fds, terminal, writer)
        finally:
            os.close(writer)
        code = errors.read()
    if code:
        os.waitpid(pid, 0)
        raise OSError(int(code), os.strerror(int(code)), program)
    return pid


def _exec(
    program: str,
    argv: Sequence[str],
    env: Mapping[str, str],
    fds: Mapping[int, int],
    terminal: bool,
    errors: int,
) -> None:
    try:
        while errors in fds:
            errors = os.dup(errors)
        os.setsid()
        for number in _RESET_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        for its, ours in fds.items():
            os.dup2(ours, its)
        if terminal:
            # Old releases of gVisor refuse it, and the terminal works in all else.
            with contextlib.suppress(OSError):
                fcntl.ioctl(0, _TIOCSCTTY, 0)
        os.execve(program, list(argv), env)
    except OSError as error:
        os.write(errors, b"%d" % (error.errno or 0))
    finally:
        os._exit(127)


def tag_of(pid: int) -> int:
    """Return a process's tag, which is its hard RLIMIT_RSS, or -1 if it has none or has gone."""
    try:
        return resource.prlimit(pid, resource.RLIMIT_RSS)[1]
    except (AttributeError, OSError):
        # prlimit is also refused for a process of another user, such as apt's downloader.
        with contextlib.suppress(OSError), open(f"/proc/{pid}/limits", "rb") as file:
            words = file.read().partition(b"Max resident set")[2].split()
            if len(words) > 1 and words[1].isdigit():
                return int(words[1])
        return -1


def fork() -> int:
    """Fork without Python's warning about threads, which the caller has thought of."""
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


def widen_pipe(fd: int) -> None:
    """A pipe holds 64 kB, which would wake its reader four times for each frame."""
    with contextlib.suppress(OSError):
        fcntl.fcntl(fd, _SET_PIPE_SIZE, 1 << 20)


class ProcessStat:
    """A process that has gone has no ``state``, and zeros."""

    def __init__(self, pid: int) -> None:
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read(4096).rpartition(b")")[2].split()
        except OSError:
            fields = []
        self.state = fields[0].decode() if fields else ""
        fields += [b"0"] * (29 - len(fields))
        self.parent, self.minor_faults = int(fields[1]), int(fields[7])
        self.cpu_ticks = sum(map(int, fields[11:15]))
        """With those of the children that it has waited for."""
        self.start_time = int(fields[19])
        self.pending = int(fields[28])
        """A bit for each signal that its main thread has yet to take."""
        is_killed = self.pending & 1 << signal.SIGKILL - 1
        self.is_dying = bool(is_killed or int(fields[6]) & (_EXITING | _SIGNALED))
        """A killed process keeps its descriptors until it has run again and freed its memory."""


def is_moving(pid: int) -> bool:
    """Whether a thread of it runs, or is at work in the kernel.

    SIGSTOP goes to one thread, and the others run on until that one has had a processor.
    """
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return any(ProcessStat(int(thread)).state in ("R", "D") for thread in threads)
