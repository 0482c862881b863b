"""``Job``, a command that goes on while other calls run, and ``Jobs``, a sandbox's list of them."""

from __future__ import annotations

import contextlib
import itertools
import math
import threading
import time
from dataclasses import dataclass
from functools import partial

from ..client import explanations
from ..client.client import Client
from ..client.jobs import UNKNOWN, JobStream
from ..displays import plain
from ..errors import JobError, JobTimeoutError, SandboxDeadError
from ..notices import Notice
from ..protocol import job_messages
from ..protocol.job_messages import KEPT_OUTPUT, MAX_JOBS, StartJob
from ..protocol.text import one_line
from ..results import Result
from ..runtime.history import MAX_OUTPUT
from ..runtime.lifecycle import FOR_A_WATCHER, Runtime
from ..system.cancellation import Scope
from . import arguments

MAX_ENDED = 50
"""How many jobs that have ended stay listed."""
PORT_POLL = 0.02
_QUOTED = 1000
"""Bytes of output in an error."""


@dataclass(eq=False)
class JobEntry:
    number: int
    command: str
    stream: JobStream
    has_terminal: bool = False
    takes_input: bool = False
    needs_notice: bool = False
    """A call left it running, and the user has yet to hear of its output."""
    has_written: bool = False


class Job:
    """A command that runs in the background. Get one from ``Sandbox.spawn`` or ``Sandbox.jobs``.

    Any thread may use it. Its output comes from untrusted code.
    """

    def __init__(self, entry: JobEntry, runtime: Runtime, owner: object) -> None:
        self._entry, self._stream, self._runtime = entry, entry.stream, runtime
        self._owner = owner
        """The sandbox, which would be stopped if it were collected."""

    def __repr__(self) -> str:
        return f"<Job {self.number}, {self.state}: {summary(self.command, 60)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and self._entry is other._entry

    def __hash__(self) -> int:
        return hash(self._entry)

    @property
    def number(self) -> int:
        return self._entry.number

    @property
    def command(self) -> str:
        return self._entry.command

    @property
    def returncode(self) -> int | None:
        """None while it runs. Then its exit status, 128 + N for signal N, or -1 if unknown."""
        return self._stream.returncode

    @property
    def state(self) -> str:
        """A few words for a person, such as "running" or "exited with 1"."""
        code = self.returncode
        if code is None:
            return "running"
        if self._stream.ended_with_sandbox:
            return "ended with the sandbox"
        return "ended" if code == UNKNOWN else f"exited with {code}"

    def read(self) -> str:
        """Return what it has written since the last ``read``, with no wait.

        The latest 1 MB is kept. If more was unread, a first line says how much is missing.
        """
        return self._stream.read()

    def send(self, text: str | bytes = "", *, eof: bool = False) -> None:
        """Write to its input, adding no line end. ``eof`` then ends the input, as Ctrl-D does."""
        if not isinstance(text, str | bytes):
            raise TypeError(f"send takes text or bytes, not a {type(text).__name__}.")
        entry, data = self._entry, text.encode() if isinstance(text, str) else text
        if self.returncode is not None:
            raise JobError(f"Job {self.number} has {self.state}, so it takes no input.")
        if not entry.takes_input:
            raise JobError(
                f"Job {self.number} has no input: that was ended, or a cell left the job running. "
                "Start it as a job of its own to send it text."
            )
        if eof and entry.has_terminal:
            # Within a line, the first Ctrl-D only hands that line over.
            data += b"\x04" if data[-1:] in b"\r\n" else b"\x04\x04"
        elif eof:
            entry.takes_input = False
        self._stream.send(data, end=not entry.takes_input)

    def wait_for(
        self, text: str | None = None, port: int | None = None, timeout: float | str | None = None
    ) -> Job:
        """Wait until it writes ``text``, and something in the sandbox listens on ``port``.

        With neither, wait for unread output. ``text`` is looked for after what ``read`` has given
        and after the last match, and is left for ``read``. Raises ``JobError`` if the job ends
        first, and ``JobTimeoutError`` after ``timeout``, by default the sandbox's.
        """
        if text is not None and not isinstance(text, str):
            raise TypeError(f"wait_for takes text, not {text!r:.40}. For a port, write port=8000.")
        if port is not None and not (type(port) is int and 0 < port < 65536):
            raise ValueError(f"A port is a whole number from 1 to 65535, not {port!r:.40}.")
        seconds, stream = self._seconds(timeout), self._stream
        deadline = time.monotonic() + seconds
        if text or port is None:
            wanted, found = (text or "").encode(), False

            def is_settled() -> bool:
                nonlocal found
                found = stream.find(wanted) if wanted else stream.has_unread
                return found or stream.is_over

            stream.wait_until(is_settled, seconds)
            if not found:
                raise self._failure(f"wrote {text!r:.200}" if text else "wrote more", seconds)
        while port is not None and not self._is_listening(port):
            if stream.is_over or time.monotonic() >= deadline:
                raise self._failure(f"listened on port {port}", seconds)
            stream.wait_until(lambda: stream.is_over, PORT_POLL)
        return self

    def wait(self, timeout: float | str | None = None) -> int:
        """Wait for its end, and return its return code. A timeout leaves it running."""
        seconds = self._seconds(timeout)
        self._stream.wait_until(lambda: self.returncode is not None, seconds)
        if self.returncode is None:
            raise self._failure("ended", seconds)
        return self.returncode

    def kill(self) -> None:
        """End it and every process that it started, and wait for that. Its output is kept."""
        self._stream.kill()

    def _seconds(self, timeout: float | str | None) -> float:
        return arguments.timeout(self._runtime.policy, timeout) or math.inf

    def _is_listening(self, port: int) -> bool:
        if self._stream.is_over:
            return False
        request = job_messages.CheckPort(port=port)
        with contextlib.suppress(SandboxDeadError):
            return self._stream.client.request(request, job_messages.PortState).is_listening
        return False

    def _failure(self, what: str, seconds: float) -> JobError:
        output = plain(self._stream.latest(_QUOTED)).strip()
        rest = f"Its output ends:\n{output}" if output else "It has written nothing."
        if self._stream.is_over:
            return JobError(f"Job {self.number} {self.state} before it {what}. {rest}")
        what = what.replace("wrote", "written", 1) if what.startswith("wrote") else what
        return JobTimeoutError(
            f"Job {self.number} has not {what} after {seconds:g} s, and goes on. {rest}"
        )


class Jobs:
    """Numbers a sandbox's jobs, and keeps them past a restart. Any thread may call any method."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._entries: dict[int, JobEntry] = {}
        self._numbers = itertools.count(1)
        self._adding, self._asking = threading.Lock(), threading.Lock()

    def start(self, request: StartJob, command: str) -> JobEntry:
        with self._runtime.client() as client, self._runtime.history.noting("job", command):
            stream = self._open(client, request)
            stream.wait_for_start()
        command = client.masks.copy().mask(command)
        entry = self._add(command, stream, has_terminal=request.terminal, takes_input=True)
        stream.when_over(partial(self._log_end, entry, time.monotonic()))
        return entry

    def _log_end(self, entry: JobEntry, began: float) -> None:
        history, code = self._runtime.history, entry.stream.returncode or 0
        if not entry.stream.ended_with_sandbox:
            result = Result(
                status="error" if code else "ok",
                returncode=code,
                output=entry.stream.latest(MAX_OUTPUT - 100),
                elapsed=time.monotonic() - began,
            )
            what = f"job {entry.number} {Job(entry, self._runtime, None).state}: {entry.command}"
            history.end(history.begin("job", what), result)

    def entries(self) -> list[JobEntry]:
        """It starts no container."""
        self._follow_left()
        return self.known()

    def known(self) -> list[JobEntry]:
        """Like ``entries``, without asking the sandbox."""
        with self._adding:
            return list(self._entries.values())

    def find(self, number: int) -> JobEntry:
        entry = self._entries.get(number)
        if entry is None:
            entries = {each.number: each for each in self.entries()}
            if number not in entries:
                listed = ", ".join(map(str, entries))
                known = f"There are: {listed}." if listed else "This sandbox has none."
                raise JobError(f"There is no job {number}. {known}")
            entry = entries[number]
        return entry

    def latest_output(self, number: int, limit: int = KEPT_OUTPUT) -> str:
        entry = self.find(number)
        # That a person has looked from elsewhere tells its program nothing.
        entry.needs_notice &= FOR_A_WATCHER.get()
        return plain(entry.stream.latest(limit))

    def after_call(self) -> list[Notice]:
        """Take over what the call left running, and tell once of each such job's output."""
        if not (self._entries or self._runtime.backlog.has_left_jobs):
            return []
        for entry in self.known():
            entry.has_written |= entry.stream.size > 0
        if self._runtime.backlog.has_left_jobs:
            self._follow_left()
        untold = [each for each in self.known() if each.needs_notice and each.has_written]
        for entry in untold:
            entry.needs_notice = False
        return [explanations.job_output(e.number) for e in untold if not e.stream.was_looked_at]

    def _follow_left(self) -> None:
        client = self._runtime.running()
        if client is None:
            return
        request = job_messages.ListLeftJobs()
        with self._asking, contextlib.suppress(SandboxDeadError):
            self._runtime.backlog.has_left_jobs = False
            # In a scope of its own, as the call before it may have been cancelled.
            left = Scope().run(lambda: client.request(request, job_messages.LeftJobs))
            room = MAX_JOBS - sum(not each.stream.is_over for each in self.known())
            for job in left.jobs[: max(room, 0)]:
                stream = self._open(client, job_messages.FollowJob(key=job.key))
                self._add(job.command, stream, needs_notice=True, has_written=job.has_written)
                # So that what it wrote before now can be read at once.
                Scope().run(stream.wait_for_start)

    def _open(self, client: Client, request: StartJob | job_messages.FollowJob) -> JobStream:
        events = self._runtime.events
        return JobStream(client, request, lambda: events.publish("jobs"))

    def _add(self, command: str, stream: JobStream, **flags: bool) -> JobEntry:
        with self._adding:
            entry = JobEntry(next(self._numbers), command, stream, **flags)
            ended = [each for each in self._entries.values() if each.stream.is_over]
            for each in ended[:-MAX_ENDED]:
                del self._entries[each.number]
            self._entries[entry.number] = entry
        self._runtime.events.publish("jobs")
        return entry


def summary(command: str, limit: int) -> str:
    """Return a command as one short line."""
    text = " ".join(command[: 100 * limit].split())
    return one_line(text if len(text) <= limit else text[: limit - 3] + "...")


def table(jobs: list[Job]) -> str:
    if not jobs:
        return "There are no jobs."
    rows = [("JOB", "STATE", "COMMAND")]
    rows += [(str(job.number), job.state, summary(job.command, 100)) for job in jobs]
    width = max(len(state) for _, state, _ in rows)
    return "\n".join(f"{number:<4} {state:<{width}}  {command}" for number, state, command in rows)
