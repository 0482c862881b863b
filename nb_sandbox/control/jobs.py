"""The commands for jobs."""

from __future__ import annotations

from dataclasses import dataclass

from ..api.jobs import summary, table
from .commands import Context, Reply, command

MAX_SHOWN = 100_000
"""Bytes of a job's output."""


@dataclass(frozen=True)
class JobRow:
    number: int
    command: str
    state: str
    running: bool
    size: int
    """Bytes that it has written."""


@command()
def jobs(context: Context) -> Reply[list[JobRow]]:
    box = context.box
    found = box.jobs()
    rows = [
        JobRow(
            job.number,
            summary(job.command, 200),
            job.state,
            job.returncode is None,
            box.internal.job_size(job.number),
        )
        for job in found
    ]
    return Reply(rows, table(found))


@command()
def logs(context: Context, job: int, limit: int = MAX_SHOWN) -> Reply[str]:
    """Give a job's latest output: the same each time, unlike ``Job.read``."""
    box = context.box
    found = box.job(job)
    state = "is running" if found.returncode is None else found.state
    output = box.internal.job_output(job, limit)
    shown = output.removesuffix("\n") or "(no output)"
    if "\x1b" in shown:
        shown += "\x1b[0m"
    return Reply(output, f"{shown}\n[Job {job} {state}.]", tuple(box.internal.job_notices(job)))


@command()
def send(context: Context, job: int, text: str) -> Reply[None]:
    context.box.job(job).send(text)
    return Reply(None)


@command()
def kill(context: Context, job: int) -> Reply[bool]:
    """End a job, and say whether it was still running."""
    found = context.box.job(job)
    was_running = found.returncode is None
    text = f"Killed job {job}." if was_running else f"Job {job} had {found.state}."
    found.kill()
    return Reply(was_running, text)
