"""What a notebook shows of jobs, for the magics and the sandboxed kernel."""

from __future__ import annotations

from ...api.jobs import Job, table
from ...api.sandbox import Sandbox
from ...notices import ReadJob
from ...results import OnOutput, Output, Result

MAX_SHOWN = 100_000
"""Bytes of a job's output."""


def announce(box: Sandbox, job: Job, on_output: OnOutput) -> Result:
    """Return the result of a cell that has started a job."""
    notices = tuple(box.internal.take_notices())
    for notice in notices:
        on_output(Output.of_notice(notice))
    advice = box.internal.front_end.wording.advice("See its output with {}.", ReadJob(job.number))
    text = f"Started job {job.number}. {advice}".strip() + "\n"
    on_output(Output("stdout", text))
    return Result(
        status="ok",
        returncode=0,
        stdout=text,
        output=text,
        notice_data=notices,
        command=job.command,
    )


def listing(box: Sandbox) -> str:
    return table(box.jobs())


def running(box: Sandbox) -> list[int]:
    return [job.number for job in box.jobs() if job.returncode is None]


def logs(box: Sandbox, number: int) -> str:
    """The same each time that a cell is run again, unlike ``Job.read``."""
    job = box.job(number)
    state = "is running" if job.returncode is None else job.state
    output = box.internal.job_output(number, MAX_SHOWN).removesuffix("\n")
    if "\x1b" in output:
        output += "\x1b[0m"
    notes = [f"Job {number} {state}.", *box.internal.job_notices(number)]
    return "\n".join([output or "(no output)", *(f"[{note}]" for note in notes)])


def kill(box: Sandbox, number: int) -> str:
    job = box.job(number)
    said = f"Killed job {number}." if job.returncode is None else f"Job {number} had {job.state}."
    job.kill()
    return said
