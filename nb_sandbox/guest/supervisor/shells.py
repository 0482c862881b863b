"""Shell cells and plain programs. Each cell gets a fresh shell, started before it is needed."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import signal
import struct

from ...protocol.messages import CallEnded
from .. import system
from ..session import checked
from ..system import ProcessStat
from . import loop, processes, scripts
from .call import RunningCall
from .shell_jobs import ShellJob, ShellJobs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Mapping, Sequence

    from ...protocol.job_messages import StartJob
    from ...protocol.messages import RunProgram, RunShell
    from ..session import GuestSession
    from .channels import GuestChannel
    from .processes import Child
    from .watch import Watch

GRACE = 0.5
"""Seconds between SIGINT and SIGKILL."""
LOGIN_TIMEOUT = 10.0
MAX_STATE = 32 << 20
_SYSTEM = ("/bin", "/usr/bin", "/usr/local/bin")

ROWS, COLUMNS = 50, 120
TERMINAL_ENV = {"TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
"""What a terminal outputs is read as text, so programs are asked not to draw."""


class Process:
    """A started program, with our ends of its descriptors."""

    def __init__(
        self, start: Callable[[dict[int, int]], Child], stdin: bool, merge: bool, tty: bool = False
    ) -> None:
        self.tag = processes.new_tag()
        if tty:
            self.stdout, stdout = _open_terminal()
            self.stdin, self.stderr = os.dup(self.stdout), -1
            theirs = stderr = stdout
        else:
            self.stdout, stdout = os.pipe()
            self.stderr, stderr = os.pipe()
            theirs, self.stdin = os.pipe() if stdin else (os.open(os.devnull, os.O_RDONLY), -1)
        try:
            self.child = start({0: theirs, 1: stdout, 2: stdout if merge else stderr})
        except BaseException:
            self.close()
            raise
        finally:
            for fd in {theirs, stdout, stderr}:
                os.close(fd)

    def close(self) -> None:
        for fd in (self.stdout, self.stderr, self.stdin):
            if fd >= 0:
                os.close(fd)

    async def run(self, channel: GuestChannel, watch: Watch) -> CallEnded:
        call = RunningCall(channel, self.tag, self.child, GRACE, of_worker=False)
        call.carry(self.stdout, self.stderr)
        feeder = loop.Task(self.feed(channel))
        with watch.over(call) as find_shortage:
            await self.child.wait()
            feeder.cancel()
            reply, shortage = await call.finish(), find_shortage()
        if not shortage:
            return reply
        # The standby is not this call's.
        return reply.replace(out_of_memory=True, shortage=shortage.replace(standby=0))

    async def feed(self, channel: GuestChannel) -> None:
        if self.stdin >= 0:
            try:
                os.set_blocking(self.stdin, False)
                await channel.copy_to(self.stdin)
            finally:
                loop.close(self.stdin)


class WaitingShell:
    """A shell that has loaded the session and waits for its cell."""

    unchanged: tuple[bytes, object] | None = None
    """The last state that was found to be what its shell began with. Most cells repeat it."""

    def __init__(
        self,
        path: str,
        session: GuestSession,
        cwd: str,
        env: Mapping[str, str],
        stdin: bool,
        tty: bool = False,
    ) -> None:
        self.bash = os.path.basename(path) == "bash"
        self.origin = _origin(session, cwd)
        self.before = dict(session.tables)
        self.before["env"] = {**session.env, **env}
        self.before["place"] = {**session.tables["place"], "cwd": cwd}
        load = system.memory_file(os.fsencode(scripts.loader(self.before, self.bash)))
        self.state = system.memory_file()
        cell, self._cell = os.pipe()
        own = {scripts.LOAD: load, scripts.CELL: cell, scripts.STATE: self.state}
        argv = [os.path.basename(path), "-c", scripts.command(self.bash)]
        env = {**self.before["env"], "PWD": cwd}
        try:
            self.process = Process(
                lambda fds: processes.spawn(
                    argv, env, cwd, session.umask, {**fds, **own}, path, tty
                ),
                stdin,
                merge=False,
                tty=tty,
            )
        except BaseException:
            os.close(self.state)
            os.close(self._cell)
            raise
        finally:
            os.close(load)
            os.close(cell)

    async def begin(self, code: str, merge_stderr: bool, jobs: ShellJobs) -> None:
        code, before = jobs.prepare(code, self.before["functions"])
        try:
            os.set_blocking(self._cell, False)
            with contextlib.suppress(BrokenPipeError):
                await loop.write(
                    self._cell, os.fsencode(scripts.cell(code, self.bash, merge_stderr, before))
                )
        finally:
            loop.close(self._cell)

    def save(self, session: GuestSession, keep_cwd: bool, jobs: ShellJobs) -> list[ShellJob]:
        """Return the jobs that it left running."""
        state = os.pread(self.state, min(os.fstat(self.state).st_size, MAX_STATE), 0)
        os.close(self.state)
        started = jobs.take(scripts.jobs(state))
        if (state, self.before) == WaitingShell.unchanged:
            return started
        changes = scripts.changes(self.before, state, self.bash)
        if changes and not any(changes.values()):
            WaitingShell.unchanged = state, self.before
        elif changes:
            if not keep_cwd:
                changes["place"].pop("cwd", None)
            with contextlib.suppress(ValueError):
                session.apply(checked(changes))
        return started

    def discard(self) -> None:
        self.process.child.signal(signal.SIGKILL)
        self.process.close()
        os.close(self.state)
        os.close(self._cell)


def _origin(session: GuestSession, cwd: str) -> tuple[int, str, int]:
    """A waiting shell is of use only while this stays the same."""
    return session.version, cwd, os.stat(cwd).st_ino


class Shells:
    def __init__(self, session: GuestSession, watch: Watch) -> None:
        self._session, self._watch = session, watch
        self._spare: WaitingShell | None = None
        self._jobs = ShellJobs()
        self.on_cell: Callable[[int, int], None] = lambda cell, tag: None
        """Called as a call ends, before its changes count."""
        self.on_end: Callable[[int, Sequence[ShellJob]], None] = lambda tag, started: None
        """Called after a shell cell, with the jobs that it has left running."""
        path = session.env["PATH"] + ":/usr/bin:/bin"
        self.path = processes.which("bash", path) or processes.which("sh", path) or "/bin/sh"

    def idle(self) -> list[int]:
        return [self._spare.process.child.pid] if self._spare else []

    def discard_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.discard()

    async def log_in(self) -> None:
        """Take the first session from the login profile, as a login shell would read it."""
        session = self._session
        shell = WaitingShell(self.path, session, session.enter(), {}, stdin=False)
        profiles = "~/.bash_profile ~/.bash_login ~/.profile" if shell.bash else "~/.profile"
        timer = loop.Timer(LOGIN_TIMEOUT, lambda: shell.process.child.signal(signal.SIGKILL))
        await shell.begin(
            "{ [ -r /etc/profile ] && . /etc/profile\n"
            f'for __nb_file in {profiles}; do [ -r "$__nb_file" ] && {{ . "$__nb_file"; break; }}\n'
            "done; } >/dev/null 2>&1",
            merge_stderr=False,
            jobs=ShellJobs(),
        )
        await shell.process.child.wait()
        timer.cancel()
        shell.process.close()
        image = session.env["PATH"].split(":")
        shell.save(session, keep_cwd=False, jobs=ShellJobs())
        # Debian's profile resets PATH. What a profile adds goes first, then all of the image's.
        login = session.env.get("PATH", "").split(":")
        added = [entry for entry in login if entry not in image and "/games" not in entry]
        usual = [entry for entry in added if entry.endswith("/sbin") or entry in _SYSTEM]
        path = [entry for entry in added if entry and entry not in usual] + image + usual
        session.apply({"env": {"PATH": ":".join(dict.fromkeys(path))}})

    async def run_shell(self, channel: GuestChannel, request: RunShell) -> CallEnded:
        session = self._session
        cwd = session.enter(request.cwd)
        plain = not (request.env or request.has_stdin)
        shell = self._take_spare(cwd) if plain else None
        shell = shell or WaitingShell(self.path, session, cwd, request.env, request.has_stdin)
        writer = loop.Task(shell.begin(request.code, request.merge_stderr, self._jobs))
        # The next shell starts while this one works.
        loop.Timer(0, self._prepare)
        reply = await shell.process.run(channel, self._watch)
        writer.cancel()
        self.on_cell(request.cell, shell.process.tag)
        started = shell.save(session, keep_cwd=request.cwd is None, jobs=self._jobs)
        if not reply.stopped:
            self.on_end(shell.process.tag, started)
        loop.Timer(0, self._prepare)
        return reply

    async def run_program(self, channel: GuestChannel, request: RunProgram) -> CallEnded:
        cwd = self._session.enter(request.cwd)
        try:
            process = self._start(
                request.argv, cwd, request.env, request.has_stdin, request.merge_stderr
            )
        except OSError as error:
            return CallEnded(not_started=processes.errno_name(error))
        return await process.run(channel, self._watch)

    def start_job(self, request: StartJob) -> Process:
        """It has the session as a cell does, and changes nothing of it."""
        session, tty = self._session, request.terminal
        cwd = session.enter(request.cwd)
        env = {**(TERMINAL_ENV if tty else {}), **request.env}
        if request.argv:
            return self._start(request.argv, cwd, env, stdin=True, merge=True, tty=tty)
        shell = WaitingShell(self.path, session, cwd, env, stdin=True, tty=tty)
        os.close(shell.state)
        loop.Task(shell.begin(request.code, True, ShellJobs()))
        return shell.process

    def _start(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        stdin: bool,
        merge: bool,
        tty: bool = False,
    ) -> Process:
        umask, env = self._session.umask, {**self._session.env, "PWD": cwd, **env}
        program = processes.which(argv[0], env.get("PATH", os.defpath), cwd)
        if not program:
            raise FileNotFoundError(errno.ENOENT, "command not found", argv[0])
        return Process(
            lambda fds: processes.spawn(argv, env, cwd, umask, fds, program, tty), stdin, merge, tty
        )

    def _take_spare(self, cwd: str) -> WaitingShell | None:
        processes.reap()
        spare = self._spare
        if spare and spare.origin == _origin(self._session, cwd) and self._is_alive(spare):
            self._spare = None
            return spare
        return None

    def _is_alive(self, shell: WaitingShell) -> bool:
        # A signal from a cell may have ended or stopped it, or be about to.
        child = shell.process.child
        stat = ProcessStat(child.pid)
        is_untouched = stat.state in ("R", "S", "D") and not (stat.is_dying or stat.pending)
        return child.status is None and is_untouched

    def _prepare(self) -> None:
        session = self._session
        with contextlib.suppress(OSError):
            spare = self._spare
            if spare and spare.origin[0] == session.version and spare.process.child.status is None:
                return
            self.discard_spare()
            self._spare = WaitingShell(self.path, session, session.cwd, {}, stdin=False)


def _open_terminal() -> tuple[int, int]:
    """Return our end and the program's."""
    import termios

    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    # Lines end in \n, as they do without a terminal.
    modes[1] &= ~termios.ONLCR
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    return ours, theirs
