"""The commands for jobs."""

from __future__ import annotations

from dataclasses import dataclass

from ..api.jobs import summary, table
from ..api.sandbox import Sandbox, parts_of
from ..client import explanations
from .commands import Context, Response, command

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


@command(watchers="record")
def jobs(context: Context) -> Response[list[JobRow]]:
    box = context.box
    found = box.jobs()
    rows = [
        JobRow(
            job.number,
            summary(job.command, 200),
            job.state,
            job.returncode is None,
            parts_of(box).jobs.find(job.number).stream.size,
        )
        for job in found
    ]
    return Response(rows, table(found))


@command(watchers="record")
def logs(context: Context, job: int, limit: int = MAX_SHOWN) -> Response[str]:
    """Give a job's latest output: the same each time, unlike ``Job.read``."""
    box = context.box
    found = box.job(job)
    state = "is running" if found.returncode is None else found.state
    output = parts_of(box).jobs.latest_output(job, limit)
    shown = output.removesuffix("\n") or "(no output)"
    if "\x1b" in shown:
        shown += "\x1b[0m"
    masked = sorted(parts_of(box).jobs.find(job).stream.masks.used.copy())
    notices = [explanations.masked(masked)] if masked else []
    return Response(output, f"{shown}\n[Job {job} {state}.]", notices)


@command()
def send(context: Context, job: int, text: str) -> Response[None]:
    context.box.job(job).send(text)
    return Response(None)


@command(watchers="record")
def kill(context: Context, job: int) -> Response[bool]:
    """End a job, and say whether it was still running."""
    found = context.box.job(job)
    was_running = found.returncode is None
    text = f"Killed job {job}." if was_running else f"Job {job} had {found.state}."
    found.kill()
    return Response(was_running, text)


def running_jobs(box: Sandbox) -> list[int]:
    return [job.number for job in box.jobs() if job.returncode is None]


def ended(numbers: list[int]) -> str:
    """Return the line that follows the report of a restart or a load, if it ended any jobs."""
    return f"\nThat ended the running jobs: {', '.join(map(str, numbers))}." if numbers else ""
