"""The state and the requests of the Jobs tab."""

from __future__ import annotations

from ...api.jobs import summary
from ...api.sandbox import Sandbox
from .state import Json
from .tail import MAX_TAIL, final_text
from .task import Task, said


def listed(box: Sandbox) -> list[Json]:
    return [
        {
            "number": job.number,
            "command": summary(job.command, 200),
            "state": job.state,
            "running": job.returncode is None,
            "size": box.internal.job_size(job.number),
        }
        for job in reversed(box.jobs())
    ]


def job_output(task: Task, number: int) -> str:
    return final_text(task.box.internal.job_output(number, MAX_TAIL))


def send_to_job(task: Task, number: int, text: str) -> Json:
    task.box.job(number).send(f"{text}\n")
    return said()


def kill_job(task: Task, number: int) -> Json:
    task.box.job(number).kill()
    return said(f"Killed job {number}.")
