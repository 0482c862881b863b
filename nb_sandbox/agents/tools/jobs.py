"""The tools that start a job, read it, type into it and kill it."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ...api.jobs import Job, summary, table
from ...errors import JobError, JobTimeoutError
from ...system.excerpts import excerpt
from . import masks
from .reply import Reply, for_model
from .signatures import DEFAULT_WAIT, InvalidCall
from .wording import allowed_time

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

GLANCE, QUIET = 2.0, 0.3
"""With nothing to wait for, a call lasts ``GLANCE`` seconds, or until output pauses this long."""


class JobTools:
    """Each method of ``by_name`` takes a tool's checked arguments. Any thread may call it."""

    def __init__(self, box: Sandbox, limit: int) -> None:
        self._box, self._limit = box, limit
        self.by_name: dict[str, Callable[..., Reply]] = {
            "start_job": self._start,
            "read_job": self._read,
            "send_to_job": self._send,
            "kill_job": self._kill,
            "list_jobs": self._list,
        }

    def left_since(self, known: Collection[int]) -> list[str]:
        """Return a note on each job that a call has left running."""
        new = [self._box.job(n) for n in self._box.internal.job_numbers() if n not in known]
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
        self._box.internal.pass_job_output(job)
        found.send(f"{text}\n" if enter and not is_whole else text, eof=eof)
        return self._answer(found, wait_for, None, timeout)

    def _kill(self, job: int) -> Reply:
        found = self._box.job(job)
        was_running = found.returncode is None
        found.kill()
        return self._reply(found, "was killed" if was_running else found.state, is_error=False)

    def _list(self) -> Reply:
        return Reply(table(self._box.jobs()))

    def _answer(self, job: Job, text: str | None, port: int | None, timeout: float | None) -> Reply:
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
            self._glance(job)
        code = job.returncode
        state = "is running" if code is None else job.state
        return self._reply(job, state + missed, is_error=bool(missed) or (code or 0) > 0)

    def _glance(self, job: Job) -> None:
        deadline, size = time.monotonic() + GLANCE, -1
        with contextlib.suppress(JobError):
            job.wait_for(timeout=GLANCE)
        while time.monotonic() < deadline and size != self._box.internal.job_size(job.number):
            size = self._box.internal.job_size(job.number)
            with contextlib.suppress(JobTimeoutError):
                job.wait(QUIET)

    def _reply(self, job: Job, state: str, is_error: bool) -> Reply:
        output = for_model(self._box, job.read()).strip("\n") or "(no new output)"
        notes = [f"Job {job.number} {state}.", *masks.notes(self._box.policy, output)]
        footer = "".join(f"\n[{note}]" for note in notes)
        return Reply(excerpt(output, self._limit - len(footer)) + footer, is_error)


def _check_port(port: int | None) -> None:
    if port is not None and port > 65535:
        raise InvalidCall("port must be 65535 or less.")
