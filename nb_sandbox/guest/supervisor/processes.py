"""Starting, finding, killing and reaping the sandbox's processes.

Each call has a *tag*, kept as the hard RLIMIT_RSS of its processes. Linux ignores that limit,
but every descendant inherits it, through ``setsid`` and double forks too, and none can raise it.
Tags only fall, so a process can't pass for an earlier call's background job.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import resource
import signal
import stat
import time

from .. import boot, system
from ..system import ProcessStat, tag_of
from . import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Collection, Iterator, Mapping, Sequence

WORKER_PROGRAM = "import sys; del sys.path[0]\n" + boot.PROGRAM

_HELPERS = (WORKER_PROGRAM, "from multiprocessing.", "loky.backend.popen")
_TRACKER = "resource_tracker import main"

_children: dict[int, Child] = {}
_hard = resource.getrlimit(resource.RLIMIT_RSS)[1]
_tag = 1 << 62 if _hard == resource.RLIM_INFINITY else _hard


class Child:
    """A process whose end we wait for. ``status`` is negative for a signal."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.status: int | None = None
        self.changed = loop.Event()
        _children[pid] = self

    def signal(self, number: int) -> None:
        if self.status is None:
            send(self.pid, number)

    async def wait(self) -> int:
        while self.status is None:
            await self.changed
        return self.status


def adopt_orphans() -> None:
    woken, wake = os.pipe()
    for fd in (woken, wake):
        os.set_blocking(fd, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # The kernel shields PID 1 only from signals that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def on_signal() -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(woken, 4096)
        reap()

    loop.on_readable(woken, on_signal)


def reap() -> None:
    # Bounded, so that a fork storm can't keep the loop here. Each later death signals again.
    for _ in range(10_000):
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        if not pid:
            return
        child = _children.pop(pid, None)
        if child:
            child.status = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else status >> 8
            child.changed.fire()


def adopt(pid: int) -> Child | None:
    """Wait for an orphan that has come to us. None if it has ended, or never was one."""
    return Child(pid) if ProcessStat(pid).parent == os.getpid() and pid not in _children else None


def forget(child: Child) -> None:
    """Stop waiting for a process that another will reap."""
    _children.pop(child.pid, None)


def new_tag() -> int:
    """The next process started has this tag. ``tag - 1`` is the worker's between two cells."""
    global _tag
    _tag -= 2
    resource.setrlimit(resource.RLIMIT_RSS, (_tag, _tag))
    return _tag


def lowest_tag() -> int:
    """A process with a lower one has changed its own."""
    return _tag - 1


def spawn(
    argv: Sequence[str],
    env: Mapping[str, str],
    cwd: str,
    umask: int,
    fds: Mapping[int, int],
    program: str | None = None,
    terminal: bool = False,
) -> Child:
    """Start a program with ``fds`` as ``{its descriptor: ours}``, in a session of its own."""
    floor = max(fds) + 1
    # A source that is also a target would be overwritten before it is copied.
    copies = {fd: fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, floor) for fd in fds.values() if fd in fds}
    before = os.umask(umask)
    try:
        os.chdir(cwd)
        sources = {its: copies.get(ours, ours) for its, ours in fds.items()}
        pid = system.spawn(program or argv[0], argv, env, sources, terminal)
    finally:
        os.umask(before)
        os.chdir("/")
        for fd in copies.values():
            os.close(fd)
    _rank_new(pid)
    return Child(pid)


def _rank_new(pid: int) -> None:
    """It has inherited our own rank, at which Linux would end us before it."""
    if not system.rank(pid, VICTIM):
        # Its files in /proc stay as closed as ours until exec is over, and it has a command line.
        deadline = time.monotonic() + 1
        while not (command_of(pid) or _is_zombie(pid)) and time.monotonic() < deadline:
            time.sleep(0.0005)
        system.rank(pid, VICTIM)
    # On a busy machine it has had time to start others.
    for each in everyone():
        if each != pid and tag_of(each) == _tag:
            system.rank(each, VICTIM)


def errno_name(error: OSError) -> str:
    return errno.errorcode.get(error.errno or 0, "EIO")


def which(name: str, path: str, cwd: str = "/") -> str | None:
    if "/" in name:
        return os.path.join(cwd, name)
    for folder in path.split(":"):
        candidate = os.path.join(cwd, folder, name)
        if os.access(candidate, os.X_OK) and os.path.isfile(candidate):
            return candidate
    return None


def read_text(path: str) -> str:
    """A small file of /proc or /sys, or nothing if it has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(16384).decode(errors="replace")
    except OSError:
        return ""


# Values of oom_score_adj, to which Linux adds a process's size in thousandths of the limit. They
# start from our own, which may be the lowest that we can set, as under a desktop's systemd.
LAST_VICTIM = min(max(int(read_text("/proc/self/oom_score_adj") or 0), 0) + 1, 998)
"""For the last standby and an idle worker, which are ended when nothing else is left but us."""
VICTIM = min(LAST_VICTIM + 500, 999)
FIRST_VICTIM = 1000


def everyone() -> list[int]:
    me = os.getpid()
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and int(name) != me]


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def tagged(tag: int, spare: Collection[int]) -> list[int]:
    """The processes of one call, with any that changed their tag to hide."""
    found = ((pid, tag_of(pid)) for pid in everyone() if pid not in spare)
    return [pid for pid, its in found if its == tag or 0 <= its < lowest_tag()]


def command_of(pid: int) -> str:
    """Nothing if it has been killed: on a busy machine it may be a while in going."""
    return "" if ProcessStat(pid).is_dying else read_text(f"/proc/{pid}/cmdline")


def commands_of(tag: int) -> list[str]:
    """The command lines of one call's living processes, the oldest first.

    Python's tracker of shared memory is left out, since it stays for as long as its parent does.
    """
    pids = sorted(pid for pid in everyone() if tag_of(pid) == tag and not _is_zombie(pid))
    commands = (read_text(f"/proc/{pid}/cmdline") for pid in pids)
    return [command for command in commands if _TRACKER not in command]


def open_files(pid: int) -> Iterator[tuple[str, bool]]:
    """The path of each of its descriptors, and whether it can write."""
    with contextlib.suppress(OSError):
        for fd in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                link = f"/proc/{pid}/fd/{fd}"
                # The link's own mode tells how the file was opened.
                yield os.readlink(link), bool(os.lstat(link).st_mode & stat.S_IWUSR)


def mapped_for_writing(pid: int) -> list[str]:
    try:
        with open(f"/proc/{pid}/maps", "rb") as file:
            rows = [line.split(None, 5) for line in file if b" rw-s " in line]
    except OSError:
        return []
    return [os.fsdecode(row[5][:-1]) for row in rows if len(row) > 5]


async def kill_tagged(tag: int, spare: Collection[int]) -> None:
    await kill_all(lambda: tagged(tag, spare))


async def kill_all(find: Callable[[], list[int]]) -> None:
    for attempt in range(200):
        # A fork storm outruns a scan. One signal to everyone is atomic, so it holds them still.
        freeze = attempt >= 3 and os.getpid() == 1
        if freeze:
            send(-1, signal.SIGSTOP)
        victims = find()
        alive = [pid for pid in victims if not _is_zombie(pid)]
        for pid in victims:
            send(pid, signal.SIGKILL)
        if freeze:
            send(-1, signal.SIGCONT)
        if not alive:
            reap()
            return
        await loop.sleep(0.002 * (attempt + 1) if attempt < 5 else 0.01)


def pool_writes_to(fd: int, worker: int) -> bool:
    """Whether this pipe is the stdout or stderr of a process that works for a Python pool."""
    pipe = f"pipe:[{os.fstat(fd).st_ino}]"
    for pid in everyone():
        # A new standby, which has a tag from between two cells, holds it for a moment too.
        if pid == worker or (tag_of(pid) - _tag) % 2:
            continue
        command = read_text(f"/proc/{pid}/cmdline")
        if is_helper(command) and _TRACKER not in command:
            with contextlib.suppress(OSError):
                if pipe in (os.readlink(f"/proc/{pid}/fd/{each}") for each in (1, 2)):
                    return True
    return False


def is_helper(command: str) -> bool:
    """Whether this command line is that of a fork of the worker, or of a pool's process."""
    return any(sign in command for sign in _HELPERS)


def end_pools(tags: Collection[int]) -> bool:
    """End the pools' processes of calls that were undone, which no worker will give work again.

    Returns whether other processes of theirs are running.
    """
    others = False
    for pid in everyone():
        command = command_of(pid) if tag_of(pid) in tags else ""
        if not command or _TRACKER in command:
            continue
        if is_helper(command):
            send(pid, signal.SIGKILL)
        else:
            others = True
    return others


def _is_zombie(pid: int) -> bool:
    return ProcessStat(pid).state in ("Z", "")
