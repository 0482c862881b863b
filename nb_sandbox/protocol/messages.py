"""Every message between the host and the supervisor.

A request opens a channel, and its reply closes it. Any request may get ``OSFailure`` or ``Failed``
in place of the reply that its docstring names. ``worker_messages`` has what the host and the worker
say to each other within ``UseWorker``.
"""

from __future__ import annotations

from . import file_messages, job_messages, project_messages, turn_messages
from .schema import (
    Message,
    boolean,
    choice,
    exact,
    integer,
    label,
    line,
    mapping,
    nested,
    optional,
    paragraphs,
    sequence,
    unchecked,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

RUN_FOLDER = "/run/nb-sandbox"
"""The guest's own scratch folder, which also holds the files of ``Provide``."""
ENVIRONMENT = "/home/sandbox/.nb-sandbox-env"
"""Where an environment is built, and where every sandbox has it. No checkpoint holds it."""
BUILT = "/mnt/environment"
"""Where the home of its builder is mounted."""
MAX_VARIABLE = 128 << 10
"""Linux starts no program that has a longer ``NAME=value``."""
MAX_ENTRIES = 1000
MAX_ENV_LISTED = 500
MAX_NOTICES = 20
STOP_REASONS = ("timeout", "interrupted", "disk")
UNDO_LIMITS = ("start", "load", "depth", "memory", "processes", "data", "ended", "failed")
"""Why undo goes no further back."""
RESCUE_TIMEOUT = 120.0
"""Seconds to move the variables of a standby that can't be promoted into a new worker."""
MAX_LOST = 1000


# For any request


class LongRequest(Message):
    """Opens a channel for a request that is too large for a frame, and follows as data."""

    size: int = integer()


class Done(Message):
    pass


class OSFailure(Message):
    """``errno`` is a name such as ENOENT, because the host's numbers may not be Linux's."""

    errno: str = label(20)
    filename: str | None = optional(line())


class Failed(Message):
    reason: str = paragraphs(2000)


# The session


class GuestLimits(Message):
    """0 is no limit. The supervisor watches those that the engine has not ``enforced``."""

    memory: int = integer()
    pids: int = integer()
    disk: int = integer()
    enforced: Sequence[str] = unchecked()
    own_kernel: bool = boolean()
    roots: Sequence[str] = unchecked()
    """/workspace and home, which share the disk limit."""
    mounts: Sequence[str] = unchecked()


class Hello(Message):
    """The first request. Replies with ``Welcome``."""

    home: str = unchecked()
    cwd: str = unchecked()
    python: str | None = unchecked()
    default_env: Mapping[str, str] = unchecked()
    limits: GuestLimits = nested(GuestLimits)
    recover: bool = boolean()
    widgets: bool = boolean()
    """Whether the front end has a page that shows widgets."""


class NewSettings(Hello):
    """The greeting again, after a change. Sends a ``SessionReport``, and replies with ``Done``."""


class GetNeeds(Message):
    """Replies with ``Needs``. The files are counted only with ``disk``, since that is slow."""

    disk: bool = boolean()
    pids: int = integer()


class Needs(Message):
    """The lowest limits under which all that the sandbox holds now can stay."""

    memory: int = integer()
    pids: int = integer()
    disk: int = integer()
    takes_pids: bool = boolean()
    """Whether it can go to the ``pids`` that was asked about with no restart."""


class Welcome(Message):
    proxy_port: int = integer(1, 65535)
    shielded: bool = boolean()
    """Whether cells are kept from tracing the supervisor."""
    python: str = label(4096)
    committed_load: str = label(100, default="")
    """The token of a load that the last container committed, and ended before ``EndLoad``."""
    machine_memory: int = integer(default=0)
    """Bytes, or 0 if that isn't known. It is read before any cell has run."""


class Provide(Message):
    """Sets variables and small files that come from the policy. Replies with ``Done``."""

    env: Mapping[str, str | None] = unchecked()
    secrets: Mapping[str, str] = unchecked(default={})
    files: Mapping[str, str] = unchecked(default={})


class PrepareHome(Message):
    """Gives the sandbox its environment, by its key. Replies with ``HomeReady``."""

    environment: str = unchecked(default="")
    stand_in: str = unchecked(default="")
    """The script that takes the place of pip, uv and conda, where someone can be asked."""


class HomeReady(Message):
    python: str = label(4096)
    """Empty if the environment must first be sent."""


class Installed(Message):
    """A Python, as ``guest/installer.py`` describes it."""

    minor: int = integer(0, 99)
    micro: int = integer(0, 99)
    machine: str = exact(20)
    musl: bool = boolean()
    prefix: str = exact()
    """Where packages are added. Their modules go in ``site``, below that."""
    site: str = exact(100)
    packages: Mapping[str, Sequence[str]] = mapping(exact(100), sequence(exact(500), 1000), 5000)
    """Each one's version, and then its requirements."""
    conda: Mapping[str, str] = mapping(exact(100), exact(100), 5000)


class InstallAsked(Message):
    """During a call: a program of it has run ``pip install`` or the like, with these words."""

    tool: str = label(20)
    words: Sequence[str] = sequence(exact(), 20_000)
    cwd: str = exact()


class InstallAnswered(Message):
    """With no ``status``, the real program is to run."""

    status: int | None = unchecked(default=None)
    text: str = unchecked(default="")


class RestoreSession(Message):
    """A snapshot of ``size`` bytes follows. Sends a ``SessionReport``, and replies ``Done``."""

    size: int = integer()


class GuestNotice(Message):
    """Something to tell the user. The host chooses the words."""

    code: str = choice(
        "cwd_gone",
        "snapshot_damaged",
        "snapshot_too_large",
        "snapshot_needs_secret",
        "variable_too_large",
        "disk",
        "jobs_filled_disk",
        "jobs_took_pids",
        "no_ipython",
        "no_standby",
        "too_much_data",
        "turn_lost",
        "unpicklable",
    )
    subject: str = line(default="")
    detail: str = line(default="")


class SessionReport(Message):
    """Sent just before the reply to a request that may have changed the session."""

    cwd: str = exact()
    notices: Sequence[GuestNotice] = sequence(nested(GuestNotice), MAX_NOTICES)


class GetUsage(Message):
    """Replies with ``Usage``."""


class Usage(Message):
    memory: int = integer()
    cpu_milliseconds: int = integer()
    processes: int = integer()
    cwd: str = line()
    env: Mapping[str, str] = mapping(line(100), line(300), MAX_ENV_LISTED)
    has_worker: bool = boolean()
    has_threads: bool = boolean(default=False)
    """The worker's last request left a thread or a task at work."""
    has_standby: bool = boolean()
    why_no_standby: str = line()
    why_rescue: str = line(default="")
    """Why the standby can't be promoted."""
    undo_depth: int = integer(default=0)
    undo_limit: str = choice(*UNDO_LIMITS, default="start")


# Calls, which run the user's code. Each sends a ``SessionReport``, and replies with ``CallEnded``.


class ProcessRequest(Message):
    """With ``has_stdin``, the channel's data is the process's input."""

    cwd: str | None = unchecked(default=None)
    env: Mapping[str, str] = unchecked(default={})
    has_stdin: bool = boolean(default=False)
    merge_stderr: bool = boolean(default=False)


class RunShell(ProcessRequest):
    code: str = unchecked()
    cell: int = integer(default=0)
    """The host's number for a cell of the user's, which can be undone. 0 for any other call."""


class RunProgram(ProcessRequest):
    argv: Sequence[str] = unchecked()


class UseWorker(Message):
    """Joins the channel's data to the Python worker, for one of ``worker_messages``' requests."""

    cwd: str | None = unchecked(default=None)
    changes_variables: bool = boolean()
    cell: int = integer(default=0)
    """As for ``RunShell``. The variables that are put for a cell have its number too."""


class Undo(Message):
    """Goes back to before so many cells, or changes nothing. ``CallEnded.undo`` says which."""

    count: int = integer(1)


class Stop(Message):
    """From the host, during a call."""

    reason: str = choice(*STOP_REASONS)


class WorkerStarting(Message):
    """The call's clock stands still until ``WorkerStarted``."""


class WorkerStarted(Message):
    pass


class Restoring(Message):
    """No cell is running, and bringing back its variables may take ``RESCUE_TIMEOUT``."""


class Shortage(Message):
    """What is known of a call's running out of memory, in bytes."""

    needed: int = integer(default=0)
    """With all that was asked for. 0 if nothing more is known than that the limit was reached."""
    standby: int = integer(default=0)
    """What the last standby held beyond what it shared with the worker."""
    is_upper_bound: bool = boolean(default=False)
    """That could not be measured in time, so ``standby`` counts what it shared too."""


class Restored(Message):
    """What did not come back with the variables."""

    notes: Sequence[str] = sequence(line(), 5, default=())
    why_rescue: str = line(default="")
    """Why the standby could not be promoted, if they were moved to a new worker."""
    lost: Mapping[str, str] = mapping(line(100), line(300), MAX_LOST, default={})
    """The variables that could not be moved, with the reasons."""


class UndoReport(Restored):
    cells: Sequence[int] = sequence(integer(), 100, default=())
    """Those that were undone, the latest first."""
    depth: int = integer()
    limit: str = choice(*UNDO_LIMITS)
    jobs: bool = boolean(default=False)
    """Whether processes of theirs are still running."""


class WorkerDied(Restored):
    """Sent on its own when that happened before the call. ``status`` is negative for a signal."""

    status: int = integer(-127, 255)
    out_of_memory: bool = boolean()
    recovered: bool = boolean()
    """Whether a standby took over, with the variables."""
    why_no_standby: str = line(default="")
    shortage: Shortage | None = optional(nested(Shortage), default=None)


class CallEnded(Message):
    stopped: str | None = optional(choice(*STOP_REASONS), default=None)
    status: int | None = optional(integer(-127, 255), default=None)
    out_of_memory: bool = boolean(default=False)
    died: WorkerDied | None = optional(nested(WorkerDied), default=None)
    undo: UndoReport | None = optional(nested(UndoReport), default=None)
    not_started: str | None = optional(label(20), default=None)
    """The errno with which a program failed to start."""
    left_jobs: bool = boolean(default=False)
    """Whether ``ListLeftJobs`` has something to tell."""
    shortage: Shortage | None = optional(nested(Shortage), default=None)


# Files


class Size(Message):
    """Announces how many bytes of files will follow."""

    size: int = integer()


class ReadFile(Message):
    """Sends ``Size`` and the bytes, and replies with ``Done``."""

    path: str = unchecked()


class WriteFile(Message):
    """The bytes follow. Replies with ``Done``."""

    path: str = unchecked()


class PackTree(Message):
    """Sends ``Size`` and a stream of ``tree``, and replies with ``Done``."""

    path: str = unchecked()


class UnpackTree(Message):
    """A stream of ``tree`` follows. Replies with ``Unpacked``."""

    path: str = unchecked()
    name: str = unchecked(default="")


class Unpacked(Message):
    path: str = exact()
    skipped: Sequence[str] = sequence(line(80), 100)


class ListFolder(Message):
    """Replies with ``Folder``."""

    path: str = unchecked()


class FolderEntry(Message):
    name: str = exact(255)
    is_folder: bool = boolean()
    size: int = integer()


class Folder(Message):
    path: str = exact()
    entries: Sequence[FolderEntry] = sequence(nested(FolderEntry), MAX_ENTRIES)
    total: int = integer()


# Checkpoints


class SaveTree(Message):
    """Like ``PackTree``, with closed folders and without mounts. Replies with ``SavedTree``."""

    path: str = unchecked()


class SavedTree(Message):
    skipped: Sequence[str] = sequence(line(), MAX_ENTRIES)
    """The first of the ``total`` paths that could not be kept."""
    total: int = integer()


class BeginLoad(Message):
    """Followed by each ``StageTree``, ``SetAside``, ``SwapState``, a ``UseWorker`` that loads the
    variables, and ``CommitLoad``; and by ``EndLoad``, however far they got. Each replies ``Done``.
    """


class StageTree(Message):
    """A stream of ``tree`` follows, which is to replace the contents of one of the roots."""

    path: str = unchecked()


class SetAside(Message):
    """Stops the calls, and holds every process still. The next worker is a new one."""


class SwapState(Message):
    """A snapshot of ``size`` bytes follows. It and the staged files take effect.

    With ``paths``, only those are exchanged. ``stamps`` then has the mode, and for a file the
    mtime, of what stays in place, which must include each folder above them.
    """

    token: str = unchecked()
    size: int = integer()
    paths: Sequence[str] | None = unchecked(default=None)
    stamps: Mapping[str, tuple[int, int | None]] = unchecked(default={})


class DropVariables(Message):
    """Ends the worker and undo's standbys, to leave their memory to a load. Replies ``Done``."""


class CommitLoad(Message):
    """Ends the processes from before. Sends a ``SessionReport``."""


class EndLoad(Message):
    """Puts everything back unless it was committed, and deletes the files that are left over."""


# TCP


class Dial(Message):
    """Joins the channel's data to a port of the sandbox. Replies with ``Done``."""

    port: int = integer(1, 65535)


class ProxyConnection(Message):
    """The only request of the guest's: a program has connected to the proxy's port."""


class StoppedReading(Message):
    """From the host, on either kind of TCP channel: the far end takes no more data."""


REQUESTS = (
    Hello,
    NewSettings,
    GetNeeds,
    Provide,
    PrepareHome,
    RestoreSession,
    GetUsage,
    RunShell,
    RunProgram,
    UseWorker,
    Undo,
    ReadFile,
    file_messages.ReadFiles,
    WriteFile,
    PackTree,
    UnpackTree,
    ListFolder,
    SaveTree,
    BeginLoad,
    StageTree,
    SetAside,
    SwapState,
    DropVariables,
    CommitLoad,
    EndLoad,
    Dial,
    *job_messages.REQUESTS,
    *project_messages.REQUESTS,
    *turn_messages.REQUESTS,
)
"""What the host may open a channel with."""
