"""``ProcessContainer``: a container whose byte stream is a child process's stdin and stdout."""

from __future__ import annotations

import fcntl
import os
import re
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...errors import EngineError
from ..base import Container, Ending, cause_of

# Larger pipes would soon use up a user's allowance, after which Linux makes all new ones tiny.
_PIPE_SIZE = 256 << 10
_TAIL = 4000
_EXIT_TIMEOUT = 3.0


class ProcessContainer(Container):
    """Starts ``command`` in a session of its own, where Jupyter's interrupt can't reach it.

    Owns the process and its pipes. A lock for each pipe lets any thread ``kill`` while others
    read and write. A subclass sets ``protections``, and may extend ``terminate``, ``release`` and
    ``explain``.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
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
                command,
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
                    self.terminate()
                if not self.wait(_EXIT_TIMEOUT):
                    self._kill_group()
            finally:
                with self._reading, self._writing, self._draining:
                    self._close()
                self.release()

    def explain(self) -> Ending:
        ended = self.wait(1)
        code = self.process.returncode
        if not ended:
            how = "It closed its output"
        elif code < 0 or code - 128 in signal.valid_signals():
            how = f"It was ended by signal {-code if code < 0 else code - 128}"
        else:
            how = f"It exited with status {code}"
        errors = self.errors()
        return Ending(f"{how}: {errors}" if errors else f"{how}.", cause_of(code))

    def disown(self) -> None:
        # A thread that held a lock at the fork does not exist in this copy.
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._draining, self._killing = threading.Lock(), threading.Lock()
        self._killed = True
        self._close()
        # Not this copy's child: Popen must neither wait for it nor warn that it still runs.
        self.process.returncode = 0

    def terminate(self) -> None:
        """Make the process end. Called once, by ``kill``, which then waits for it."""
        self._kill_group()

    def release(self) -> None:
        """Free what is left once the process has ended. Called once, and must not raise."""

    def wait(self, seconds: float) -> bool:
        """Whether the process has ended, or does within this time."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def errors(self) -> str:
        """The tail of the process's stderr, with no control characters."""
        self._drain()
        text = self._errors.decode(errors="replace")
        return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text).strip()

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
