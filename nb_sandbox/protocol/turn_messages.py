"""The requests that mark the start of a turn, and go back to it.

A path is one of /workspace or the home, without its first slash. A rollback is a load whose steps
are ``BeginLoad``, ``HoldForRollback``, ``ScanRoots``, ``PlanRollback``, each ``StageTree``,
``SwapState``, perhaps a ``UseWorker`` that loads the variables, ``CommitRollback`` and ``EndLoad``.
"""

from __future__ import annotations

from .file_messages import ReadFiles
from .job_messages import Transients
from .project_messages import MAX_OPEN, HashFiles, ScanProject
from .schema import Message, boolean, choice, exact, line, nested, sequence, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence


class BeginTurn(Message):
    """Pins the present variables, in place of the last turn's. Replies with ``Pinned``."""


class Pinned(Message):
    is_held: bool = boolean()
    """False if there are variables, and no standby can hold them."""


class Unpin(Message):
    """Lets the turn's standby go. Replies with ``Done``."""


class SavePinned(Message):
    """Sends the variables of the turn's standby, as a checkpoint has them. Replies ``Restored``."""


class ScanRoots(ScanProject):
    """Of all that /workspace and the home hold."""


class HashRoots(HashFiles):
    """Of files that ``ScanRoots`` has reported."""


class ReadRoots(ReadFiles):
    """Also of files that their owner has closed."""


class HoldForRollback(Message):
    """Stops the calls that the turn began, and holds every process still. Replies ``Done``."""


class PlanRollback(Message):
    """``paths`` are to be replaced or deleted. Replies with ``RollbackPlan``."""

    paths: Sequence[str] = unchecked()
    has_checkpoint: bool = boolean()


class RollbackPlan(Message):
    variables: str = choice("worker", "standby", "checkpoint", "gone")
    """Where they will come from. For a ``checkpoint``, the next worker is a new one."""
    why_gone: str = line(default="")
    writing: Sequence[str] = sequence(exact(), MAX_OPEN)
    """Those of the paths that a process which is to go on has open for writing."""
    reading: Sequence[str] = sequence(exact(), MAX_OPEN)
    """Those of which such a process will be left with another file or folder than the path has."""
    transients: Transients = nested(Transients)
    """The processes that the turn began, and the temporary files that it changed."""


class CommitRollback(Message):
    """A call: the variables come back, and the turn's processes end. See ``CallEnded.undo``."""


REQUESTS = (
    BeginTurn,
    Unpin,
    SavePinned,
    ScanRoots,
    HashRoots,
    ReadRoots,
    HoldForRollback,
    PlanRollback,
    CommitRollback,
)
