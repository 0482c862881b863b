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
SKIPPED_FOLDERS = ("__pycache__", "node_modules")
FOLDER_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
"""A folder that holds one of these is an environment or a cache."""


class PathState(Message):
    """``closed`` is a folder whose content isn't followed, and ``other`` a pipe or the like.

    ``stamp`` changes whenever the file may have. ``content`` is a link's target, or a file's
    SHA-256 if that was asked for. Like all that the guest says, it is a claim.
    """

    path: str = exact()
    kind: str = choice("file", "folder", "link", "closed", "other", "gone")
    size: int = integer(default=0)
    stamp: str = exact(100, default="")
    content: str = exact(default="")
    executable: bool = boolean(default=False)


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
    """A file's bytes follow, in pieces that each follow their length. An empty piece ends them."""

    path: str = unchecked()
    kind: str = choice("file", "folder", "link", "gone")
    target: str = unchecked(default="")
    executable: bool = boolean(default=False)
    mtime: int = unchecked(default=0)


REQUESTS = (ScanProject, HashFiles, UpdateProject)
