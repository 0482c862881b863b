"""``ProcessContainer``: a container whose byte stream is a child process's stdin and stdout."""

from __future__ import annotations

import fcntl
import functools
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path

from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ...system import atomic
from ..base import Container, Ending, Storage, cause_of
from ..isolation import Scratch, scratch_mounts, with_old_scratch
from .cgroups import Cgroup

# Larger pipes would soon use up a user's allowance, after which Linux makes all new ones tiny.
_PIPE_SIZE = 256 << 10
_TAIL = 4000
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EXIT_TIMEOUT = 3.0
_NOTE = "process"
_SURVIVOR_TIMEOUT = 30


class ProcessContainer(Container):
    """Starts ``command`` in a session of its own, where Jupyter's interrupt can't reach it.

    The command is a launcher, whose child is the sandbox's PID 1. This owns both, their pipes and
    the cgroup. A lock for each pipe lets any thread ``kill`` while others read and write.
    ``adopt`` and ``await_text`` are for a start.
    """

    def __init__(
        self,
        command: Sequence[str],
        cgroup: Cgroup,
        *,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
    ) -> None:
        bus = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS") if cgroup.launcher else ()
        env = {**env, **{name: os.environ[name] for name in bus if name in os.environ}}
        self.cgroup = cgroup
        self.as_root = False
        """Whether its user is the host's root."""
        self.scratch: list[Scratch] | None = None
        """Its folders in memory, unless a change of their sizes has failed."""
        self._pid = 0
        self._pidfd: int | None = None
        self._errors = b""
        self._killed = False
        # Held while a descriptor is in use, so that its number is never closed and reused then.
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._draining, self._killing = threading.Lock(), threading.Lock()
        pipes = [os.pipe() for _ in range(4)]
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = pipes[:3]
        self._woken, self._wake = pipes[3]
        self._owned = [self._stdin, self._stdout, self._stderr, self._woken, self._wake]
        try:
            for fd in self._owned:
                os.set_blocking(fd, False)
            if sys.platform == "linux":
                with suppress(AttributeError, OSError):  # Not every build of Python has it.
                    fcntl.fcntl(stdin, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
                    fcntl.fcntl(stdout, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
            self.process = subprocess.Popen(
                [*cgroup.launcher, *command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=env,
                cwd="/",
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except BaseException as error:
            self._close()
            if isinstance(error, OSError):
                raise EngineError(f"Can't run {command[0]}: {error.strerror}.") from None
            raise
        finally:
            for fd in (stdin, stdout, stderr):
                os.close(fd)
        self.id = str(self.process.pid)
        self._readable, self._writable = select.poll(), select.poll()
        for fd in (self._stdout, self._stderr, self._woken):
            self._readable.register(fd, select.POLLIN)
        self._writable.register(self._stdin, select.POLLOUT)
        self._writable.register(self._woken, select.POLLIN)

    def adopt(self, pid: int) -> None:
        """Note the host's id of the sandbox's PID 1."""
        self._pid = pid
        with suppress(AttributeError, OSError):  # Linux 5.3, and not every build of Python
            self._pidfd = os.pidfd_open(pid)
            self._owned.append(self._pidfd)

    def await_text(self, end: bytes, seconds: float, fd: int | None = None) -> bytes:
        """What ``fd`` or stdout gives until it has given ``end`` and a whole line. Empty if the
        writer ends or falls silent first."""
        fd = self._stdout if fd is None else fd
        readable = select.poll()
        readable.register(fd, select.POLLIN)
        data = b""
        while end not in data or not data.endswith(b"\n"):
            more = os.read(fd, 4096) if readable.poll(seconds * 1000) else b""
            if not more:
                return b""
            data = data[-4096:] + more
        return data

    def set_limits(self, policy: SandboxPolicy) -> bool:
        self.cgroup.change(policy)
        limits, scratch = self.cgroup.protections(as_root=self.as_root), scratch_mounts(policy)
        if scratch != self.scratch and self.resizes_scratch:
            self.scratch = scratch if self._resize(scratch) else None
        if scratch != self.scratch:
            limits["memory"] = with_old_scratch(limits["memory"])
        self.protections = {**self.protections, **limits}
        return True

    def _resize(self, scratch: list[Scratch]) -> bool:
        """Only a process with one thread may enter the sandbox's namespaces, so a new one does."""
        sizes = [(each.path, each.size, each.executable) for each in scratch]
        code = f"{prelude_source()}resize({self._pid}, {sizes!a})"
        # While the launcher lives, the id is still that of the sandbox's PID 1.
        if self.process.poll() is not None:
            return False
        try:
            command = [sys.executable, "-I", "-S", "-"]
            subprocess.run(
                command, input=code.encode(), capture_output=True, timeout=10, check=True
            )
        except (OSError, subprocess.SubprocessError):
            return False
        return True

    def receive(self) -> bytes:
        with self._reading:
            while not self._killed:
                ready = dict(self._readable.poll())
                if self._stderr in ready and not self._drain():
                    self._readable.unregister(self._stderr)
                if self._stdout in ready and not self._killed:
                    return os.read(self._stdout, _PIPE_SIZE)
        return b""

    def send(self, data: bytes | memoryview) -> None:
        rest = memoryview(data).cast("B")
        with self._writing:
            while not self._killed:
                with suppress(BlockingIOError):
                    rest = rest[os.write(self._stdin, rest) :]
                if not rest:
                    return
                self._writable.poll()
        raise BrokenPipeError("The sandbox has ended.")

    def kill(self) -> None:
        with self._killing:
            if self._killed:
                return
            self._killed = True
            os.write(self._wake, b"!")
            try:
                with suppress(OSError):
                    self._terminate()
                if not self.wait(_EXIT_TIMEOUT):
                    self._kill_group()
            finally:
                with self._reading, self._writing, self._draining:
                    self._close()
                self.cgroup.remove()

    def explain(self) -> Ending:
        ended = self.wait(1)
        code = self.process.returncode
        if code in (137, -9) and self.cgroup.ran_out_of_memory():
            return Ending("It ran out of memory.", "out_of_memory")
        if not ended:
            how = "It closed its output"
        elif code < 0 or code - 128 in signal.valid_signals():
            how = f"It was ended by signal {-code if code < 0 else code - 128}"
        else:
            how = f"It exited with status {code}"
        self._drain()
        errors = _CONTROLS.sub("", self._errors.decode(errors="replace")).strip()
        return Ending(f"{how}: {errors}" if errors else f"{how}.", cause_of(code))

    def disown(self) -> None:
        # A thread that held a lock at the fork does not exist in this copy.
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._draining, self._killing = threading.Lock(), threading.Lock()
        self._killed = True
        self._close()
        # Not this copy's child: Popen must neither wait for it nor warn that it still runs.
        self.process.returncode = 0

    def wait(self, seconds: float) -> bool:
        """Whether the process has ended, or does within this time."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def _terminate(self) -> None:
        # The launcher outlives PID 1, which outlives all in its namespace: so once the launcher
        # has ended everything is gone, and the cgroup can be removed.
        if self._pidfd is not None:
            signal.pidfd_send_signal(self._pidfd, signal.SIGKILL)
        elif self._pid and self.process.poll() is None:
            os.kill(self._pid, signal.SIGKILL)
        else:
            self._kill_group()

    def _drain(self) -> bool:
        """Keep the tail of what stderr holds now. False once no more can come."""
        with self._draining:
            if not self._owned:
                return False
            try:
                data = os.read(self._stderr, _PIPE_SIZE)
            except BlockingIOError:
                return True
            self._errors = (self._errors + data)[-_TAIL:]
            return bool(data)

    def _kill_group(self) -> None:
        # Once the process is reaped, its id may be someone else's.
        if self.process.returncode is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def _close(self) -> None:
        while self._owned:
            os.close(self._owned.pop())


@functools.cache
def prelude_source() -> str:
    return (resources.files(__package__) / "prelude.py").read_text(encoding="utf-8")


def note_process(storage: Storage, pid: int) -> None:
    """Remember a container's PID 1, before it is asked to do anything."""
    atomic.write(storage.folder / _NOTE, f"{pid} {_identity(pid)}".encode())


def end_survivor(storage: Storage) -> None:
    """End the container that a killed host left running, before its files are used again.

    It would end by itself at the end of its input, which a busy one may not read for long. PID 1
    is the last of its processes to go.
    """
    try:
        number, identity = (storage.folder / _NOTE).read_text().split(" ", 1)
        pid = int(number)
    except (OSError, ValueError):
        return
    deadline = time.monotonic() + _SURVIVOR_TIMEOUT
    while identity and _identity(pid) == identity:
        if time.monotonic() > deadline:
            raise EngineError(
                f"The sandbox's last container (process {pid}) doesn't end, and may still write to "
                "its files. Try again once it has ended."
            )
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
    (storage.folder / _NOTE).unlink(missing_ok=True)


def _identity(pid: int) -> str:
    """Tell a live process from any other that has had its id, here or on another machine."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""
    state, started = fields[0], fields[19]
    return "" if state in "ZX" else f"{boot} {namespace} {started}"
