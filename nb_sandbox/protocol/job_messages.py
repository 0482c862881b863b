"""The messages about jobs, which are processes that outlast the call that began them.

A job has a channel for as long as any of its processes lives. Its data is the job's output one way
and its input the other, and ``Stop`` kills it. The reply is ``Done``.
"""

from __future__ import annotations

from .schema import Message, boolean, integer, line, nested, optional, sequence, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

MAX_JOBS = 64
"""How many may have a channel at once."""
MAX_TRANSIENTS = 5
KEPT_OUTPUT = 1 << 20
"""Bytes of a job's latest output that either end holds."""


class StartJob(Message):
    """Runs ``argv`` if it has any words, and else ``code`` in a shell."""

    code: str = unchecked(default="")
    argv: Sequence[str] = unchecked(default=())
    cwd: str | None = unchecked(default=None)
    env: Mapping[str, str] = unchecked(default={})
    terminal: bool = boolean(default=False)


class ListLeftJobs(Message):
    """Asks for what calls have left running, and has no channel yet. Replies with ``LeftJobs``."""


class LeftJob(Message):
    key: int = integer()
    command: str = line(300)
    has_written: bool = boolean()
    """Whether it was found by its output."""


class LeftJobs(Message):
    jobs: Sequence[LeftJob] = sequence(nested(LeftJob), MAX_JOBS)


class FollowJob(Message):
    """Opens the channel of a ``LeftJob``."""

    key: int = integer()


class JobStarted(Message):
    """Sent once on a job's channel, after the output that was waiting for it."""


class OutputDropped(Message):
    """So many bytes belong before the next data, and were overwritten before they could be sent."""

    size: int = integer(0, 1 << 50)


class JobExited(Message):
    """``status`` is negative for a signal, and None if only the process's own parent knows it."""

    status: int | None = optional(integer(-127, 255))


class ListTransients(Message):
    """Asks for what would end with the container. Replies with ``Transients``."""


class Transients(Message):
    """The first few of each, and how many were found."""

    commands: Sequence[str] = sequence(line(100), MAX_TRANSIENTS)
    command_count: int = integer()
    files: Sequence[str] = sequence(line(100), MAX_TRANSIENTS)
    file_count: int = integer()


class CheckPort(Message):
    """Replies with ``PortState``."""

    port: int = integer(1, 65535)


class PortState(Message):
    is_listening: bool = boolean()


REQUESTS = (StartJob, ListLeftJobs, FollowJob, ListTransients, CheckPort)
