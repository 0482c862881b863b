"""The tools that start a job, read it, type into it and kill it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ...api.jobs import Job, summary
from ...control import jobs, unattended
from ...control.commands import Context, Speaker
from ...errors import JobError, JobTimeoutError
from .reply import Reply, for_model
from .signatures import DEFAULT_WAIT, InvalidCall
from .wording import allowed_time, mask_notes, with_notes

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

GLANCE, QUIET = 2.0, 0.3
"""With nothing to wait for, a call lasts ``GLANCE`` seconds, or until output pauses this long."""


class JobTools:
    """Each method of ``by_name`` takes a tool's checked arguments. Any thread may call it."""

    def __init__(self, box: Sandbox, limit: int) -> None:
        self._box, self._limit = box, limit
        self._context = Context(box, Speaker.UNTRUSTED)
        self.by_name: dict[str, Callable[..., Reply]] = {
            "start_job": self._start,
            "read_job": self._read,
            "send_to_job": self._send,
            "kill_job": self._kill,
            "list_jobs": self._list,
        }

    def left_since(self, known: Collection[int]) -> list[str]:
        """Return a note on each job that a call has left running."""
        new = [self._box.job(n) for n in unattended.job_numbers(self._box) if n not in known]
        return [
            f"Job {job.number} is running: {summary(job.command, 60)}. read_job gives its output."
            for job in new
            if job.returncode is None
        ]

    def _start(
        self,
        command: str,
        terminal: bool = False,
        wait_for: str | None = None,
        port: int | None = None,
        timeout: float | None = None,
    ) -> Reply:
        _check_port(port)
        return self._answer(self._box.spawn(command, pty=terminal), wait_for, port, timeout)

    def _read(
        self,
        job: int,
        wait_for: str | None = None,
        port: int | None = None,
        timeout: float | None = None,
    ) -> Reply:
        _check_port(port)
        return self._answer(self._box.job(job), wait_for, port, timeout)

    def _send(
        self,
        job: int,
        text: str,
        enter: bool = True,
        eof: bool = False,
        wait_for: str | None = None,
        timeout: float | None = None,
    ) -> Reply:
        found = self._box.job(job)
        is_key = len(text) == 1 and text < " "
        is_whole = is_key or text.endswith("\n") or (eof and not text)
        # A prompt from before the input is not the one that the model waits for.
        earlier = found.read()
        try:
            found.send(f"{text}\n" if enter and not is_whole else text, eof=eof)
        except JobError as error:
            return self._reply(earlier, str(error), is_error=True)
        return self._answer(found, wait_for, None, timeout, earlier)

    def _kill(self, job: int) -> Reply:
        found = self._box.job(job)
        state = "was killed" if jobs.kill(self._context, job).value else found.state
        return self._reply(found.read(), f"Job {job} {state}.", is_error=False)

    def _list(self) -> Reply:
        return Reply(jobs.jobs(self._context).text)

    def _answer(
        self, job: Job, text: str | None, port: int | None, timeout: float | None, output: str = ""
    ) -> Reply:
        seconds = allowed_time(self._box.policy, timeout or DEFAULT_WAIT)
        missed = ""
        if text or port:
            try:
                job.wait_for(text or None, port, seconds)
            except JobError as error:
                wanted = [f"{text!r:.80}"] if text else []
                wanted += [f"port {port}"] if port else []
                when = f" after {seconds:g} s" if isinstance(error, JobTimeoutError) else ""
                missed = f". The wait for {' and '.join(wanted)} failed{when}"
        elif timeout:
            with contextlib.suppress(JobTimeoutError):
                job.wait(seconds)
        else:
            output += _glance(job)
        code = job.returncode
        state = "is running" if code is None else job.state
        is_error = bool(missed) or (code or 0) > 0
        return self._reply(output + job.read(), f"Job {job.number} {state}{missed}.", is_error)

    def _reply(self, output: str, state: str, is_error: bool) -> Reply:
        output = for_model(self._box, output).strip("\n") or "(no new output)"
        notes = [state, *mask_notes(self._box.policy, output)]
        return Reply(with_notes(output, notes, self._limit), is_error)


def _glance(job: Job) -> str:
    """Return what it writes until its output pauses."""
    deadline = time.monotonic() + GLANCE
    with contextlib.suppress(JobError):
        job.wait_for(timeout=GLANCE)
    pieces = [job.read()]
    while pieces[-1] and time.monotonic() < deadline:
        with contextlib.suppress(JobTimeoutError):
            job.wait(QUIET)
        pieces.append(job.read())
    return "".join(pieces)


def _check_port(port: int | None) -> None:
    if port is not None and port > 65535:
        raise InvalidCall("port must be 65535 or less.")
