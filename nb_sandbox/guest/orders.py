"""Every message between the supervisor and a worker or its standby, on their control socket.

A cell can write to that socket, so the supervisor checks what it reads as the host does.
"""

from __future__ import annotations

from ..protocol.messages import MAX_LOST, STOP_REASONS
from ..protocol.schema import (
    Message,
    boolean,
    choice,
    exact,
    integer,
    line,
    mapping,
    optional,
    sequence,
    unchecked,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Sequence

CONTROL_FD = 3
"""The socket's descriptor in a new worker."""
MAX_LAST_BYTES = 8192
MAX_REFUSED = 1 << 60


def is_too_much(data: int, memory: int) -> bool:
    """Pages that a cell changes are held twice, so a standby gets a quarter of the limit."""
    return bool(memory) and data > memory // 4


class WorkerSettings(Message):
    """The first order. The worker answers with ``WorkerReady``."""

    recover: bool = boolean()
    widgets: bool = boolean()
    shell: str = unchecked()
    standby_rank: int = integer(default=0)
    """The oom_score_adj that each standby gives itself, as does a worker between orders."""


class WorkerReady(Message):
    why_no_ipython: str | None = optional(line(300))


class Order(Message):
    """Answered with ``OrderDone``. With ``fork``, the worker then forks a standby, and the last
    descriptor that came with the order is that standby's control socket."""

    tag: int = integer()
    rank: int = integer()
    """The oom_score_adj that the worker gives itself while a cell's code may run."""
    fork: bool = boolean(default=False)
    memory: int = integer(default=0)
    """The sandbox's present limit, which says how much data is too much for that fork."""


class Serve(Order):
    """Serve one request of the host's. It comes with stdout, stderr and a socket to the host.

    ``env`` is None if the worker has the session's already.
    """

    cwd: str = unchecked()
    env: Mapping[str, str] | None = unchecked()
    umask: int = integer()


class Promote(Order):
    """To a standby: you are the worker now."""


class Fork(Message):
    """To a worker between orders: fork a standby, whose control socket comes with this.

    It has no answer, so nothing waits for a worker that a task of a cell's is keeping busy.
    """

    memory: int = integer()
    """As for an ``Order``."""


class SaveToPipe(Message):
    """To a standby: write your variables to the pipe that comes with this. It has no answer."""


class LoadFromPipe(Order):
    """To a new worker: read the variables from that pipe, each within ``seconds``.

    The second descriptor is a file, which has the name of the one that is being unpickled.
    """

    seconds: float = unchecked()
    omit: Mapping[str, str] = unchecked(default={})


class Interrupt(Message):
    """Goes with SIGINT, which a worker that hasn't yet begun its order would ignore."""

    reason: str = choice(*STOP_REASONS)


class OrderDone(Message):
    last_bytes: str = exact(MAX_LAST_BYTES, default="")
    """The end of the worker's stream to the host, in Latin-1, if it is short.

    A small call then wakes the supervisor once, and reaches the host in one write.
    """
    changes: Any = unchecked(default=None)
    """To the session's env and place, which ``session.checked`` judges. None if it has none."""
    has_threads: bool = boolean(default=False)
    notes: Sequence[str] = sequence(line(), 5, default=())
    lost: Mapping[str, str] = mapping(line(1000), line(), MAX_LOST, default={})
    too_much_data: int = integer(default=0)
    """Its bytes, if they rule out the fork that was ordered."""
    unpicklable: Sequence[str] = sequence(line(100), MAX_LOST, default=())
    """The variables that a rescue would lose, if there is an ``obstacle`` to a promotion."""
    obstacle: str = line(300, default="")
    refused: int | None = optional(integer(0, MAX_REFUSED), default=None)
    """If a ``MemoryError`` ended the cell, the bytes that it asked for, or 0 if it doesn't say."""


class StandbyReady(Message):
    pid: int = integer(2)
    obstacle: str = line(300)
    """Why it can't be promoted, if it can't."""


class NoStandby(Message):
    reason: str = line(300, default="")
    too_much_data: bool = boolean(default=False)


TO_WORKER: Sequence[type[Message]] = (Serve, Promote, Fork, SaveToPipe, LoadFromPipe, Interrupt)
FROM_WORKER = (WorkerReady, OrderDone, StandbyReady, NoStandby)
