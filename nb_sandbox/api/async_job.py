"""``AsyncJob``: ``Job`` with ``await``."""

from __future__ import annotations

from .bridge import in_thread
from .jobs import Job


class AsyncJob:
    """Every method is awaited. Cancelling a wait leaves the job running."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __repr__(self) -> str:
        return repr(self._job).replace("Job", "AsyncJob", 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AsyncJob) and self._job == other._job

    def __hash__(self) -> int:
        return hash(self._job)

    @property
    def number(self) -> int:
        return self._job.number

    @property
    def command(self) -> str:
        return self._job.command

    @property
    def returncode(self) -> int | None:
        return self._job.returncode

    @property
    def state(self) -> str:
        return self._job.state

    async def read(self) -> str:
        return self._job.read()

    async def send(self, text: str | bytes = "", *, eof: bool = False) -> None:
        self._job.send(text, eof=eof)

    async def wait_for(
        self, text: str | None = None, port: int | None = None, timeout: float | str | None = None
    ) -> AsyncJob:
        await in_thread(lambda: self._job.wait_for(text, port, timeout))
        return self

    async def wait(self, timeout: float | str | None = None) -> int:
        return await in_thread(lambda: self._job.wait(timeout))

    async def kill(self) -> None:
        await in_thread(self._job.kill)
