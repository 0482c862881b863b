"""The requests that keep a copy of the project in a sandbox's /workspace.

The supervisor remembers what it last saw at each path, and reports only the differences. Each path
is relative to /workspace. Lists that may be long travel as the channel's data, as messages that
each follow their length.
"""

from __future__ import annotations

from .schema import Message, boolean, choice, exact, integer, nested, sequence, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

MAX_PATHS = 200_000
"""The most files and folders that are followed."""
BATCH = 500
MAX_OPEN = 2000
SKIPPED_FOLDERS = ("__pycache__", "node_modules")
CACHE_MARKER = "CACHEDIR.TAG"
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
FOLDER_MARKERS = (*ENVIRONMENT_MARKERS, CACHE_MARKER)
"""A folder that holds one of these is an environment or a cache."""


class PathState(Message):
    """``closed`` is a folder whose content isn't followed, ``cache`` such a folder that says it can
    be made again, ``mount`` a mount point, and ``other`` a pipe or the like.

    ``stamp`` changes whenever the file may have. ``content`` is a link's target, or a file's
    SHA-256 if that was asked for. Like all that the guest says, it is a claim.
    """

    path: str = exact()
    kind: str = choice("file", "folder", "link", "closed", "cache", "mount", "other", "gone")
    size: int = integer(default=0)
    stamp: str = exact(100, default="")
    content: str = exact(default="")
    mode: int = integer(0, 0o7777, default=0)
    mtime: int = integer(-1 << 94, 1 << 94, default=0)

    @property
    def executable(self) -> bool:
        return self.kind == "file" and bool(self.mode & 0o100)


class PathStates(Message):
    states: Sequence[PathState] = sequence(nested(PathState), BATCH)


class ScanProject(Message):
    """Sends ``PathStates`` for what has changed since the last scan, and replies ``Scanned``."""

    from_scratch: bool = boolean()


class Scanned(Message):
    complete: bool = boolean()
    """False if there are more than ``MAX_PATHS``. Nothing was sent then."""


class HashFiles(Message):
    """Sends ``PathStates`` with the digest of each that is a readable file. Replies ``Done``."""

    paths: Sequence[str] = unchecked()


class UpdateProject(Message):
    """``Update``s follow. Sends ``PathStates`` for those that were made, and replies ``Done``.

    A path that has changed since the last scan is left alone, so that no edit is overwritten.
    """


class Update(Message):
    """A file's bytes follow, in pieces that each follow their length. An empty piece ends them.

    ``gone`` takes a folder only if it is empty, and ``purged`` takes a closed one with all in it.
    """

    path: str = unchecked()
    kind: str = choice("file", "folder", "link", "gone", "purged")
    target: str = unchecked(default="")
    executable: bool = boolean(default=False)
    mtime: int = unchecked(default=0)


class ListOpenPaths(Message):
    """Replies ``OpenPaths``."""


class OpenPaths(Message):
    """A closed folder stands for the files in it."""

    reading: Sequence[str] = sequence(exact(), MAX_OPEN)
    writing: Sequence[str] = sequence(exact(), MAX_OPEN)


class MoveProject(Message):
    """Moves all that /workspace holds into this new folder of it. Replies ``Done``."""

    into: str = unchecked()


class HoldStill(Message):
    """Stops every process where it is, or lets them go on again. Replies ``Done``.

    Meanwhile each request waits, but those that only look at the project.
    """

    still: bool = boolean()


class PackProject(Message):
    """Sends a ``tree`` of what is at or under ``paths`` in /workspace. Replies ``SavedTree``.

    During a load, it leaves out each file that the checkpoint has too.
    """

    paths: Sequence[str] = unchecked()


REQUESTS = (
    ScanProject,
    HashFiles,
    UpdateProject,
    ListOpenPaths,
    MoveProject,
    HoldStill,
    PackProject,
)
