"""Which of the host's folders a click or a yes can give a sandbox.

What lies in and above a notebook's folder may have come with the notebook, links and ``.git`` too.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
from pathlib import Path

from ..checkpoints.losses import listed
from ..config import served
from ..config.mounts import Mount, check_mounts, leaves_by_link, notebook_folder
from ..config.repository import holds_a_home, is_shared, real_home, repository_root
from ..errors import PolicyError
from ..project.changes import visible
from ..project.keys import looks_like_key
from ..protocol import disk

MAX_LOOKED_AT = 1000
"""Files of a further folder, whose top comes first."""


def own_folder(*, distrusted: bool) -> Path:
    """Return the real path of the notebook's folder."""
    written = notebook_folder()
    if distrusted and (link := _strange_link(written)):
        raise PolicyError(
            f"{visible(str(link))} is a link, and may have come with the notebook. If it is "
            f"yours, open the notebook in {visible(str(written.resolve()))}."
        )
    return written.resolve()


def check_project(folder: str, *, distrusted: bool) -> None:
    """Raise unless this real path is the notebook's folder, or a harmless one above it."""
    own, path = own_folder(distrusted=distrusted), Path(folder)
    if not own.is_relative_to(path):
        raise PolicyError(f"The notebook is not in {visible(folder)} now.")
    if holds_a_home(path) or (path != own and is_shared(path)):
        raise PolicyError(
            f"The sandbox can't have {visible(folder)}, which holds a whole home folder or "
            "everybody's files. Put the notebook and its data in a folder of their own."
        )
    # A server judges by name, so the folder is reached from the notebook's as that is written.
    levels = [os.pardir] * (len(own.parts) - len(path.parts))
    written = os.path.normpath(os.path.join(notebook_folder(), *levels))
    served.check_folder(written if os.path.realpath(written) == folder else folder)


def projects(*, distrusted: bool) -> list[str]:
    """List the notebook's folder, and then each above it up to the top of its repository."""
    own, found = notebook_folder().resolve(), []
    line = [own, *own.parents]
    for folder in map(str, line[: line.index(repository_root(own)) + 1]):
        with contextlib.suppress(PolicyError):
            check_project(folder, distrusted=distrusted)
            found.append(folder)
    return found


def check_way_to(path: str) -> None:
    """Raise if a link that may be a stranger's decides which folder this path names."""
    written = Path(os.path.abspath(notebook_folder() / os.path.expanduser(path)))
    # First, so that a server's client learns nothing of what is outside the served folder.
    served.check_folder(str(written))
    if link := leaves_by_link(Mount(path), notebook_folder()) or _strange_link(written):
        raise PolicyError(
            f"{visible(str(link))} is a link, and may have come with the notebook. If it is "
            f"yours, name {visible(os.path.realpath(written))}."
        )


def check_readable(mount: Mount, state_dir: str) -> None:
    """Raise unless this is a folder that can be shown read-only."""
    source = visible(mount.source)
    served.check_folder(mount.source)
    if not os.path.isdir(mount.source):
        raise PolicyError(f"There is no folder {source}.")
    if holds_a_home(Path(mount.source)):
        raise PolicyError(f"{source} holds a whole home folder. Choose the one that has the data.")
    if Path(mount.source).is_relative_to(os.path.realpath(state_dir)):
        raise PolicyError(f"{source} is where nb-sandbox keeps your other sandboxes.")
    check_mounts([mount], state_dir)


def why_private(folder: str) -> str:
    """Say what a person may not know that they give with this folder, or nothing."""
    if any(part.startswith(".") for part in Path(folder).parts):
        return "It is a hidden folder, or in one. Programs keep their logins in those."
    paths = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    found = [
        visible(os.path.relpath(path, folder))
        for path in itertools.islice(paths, MAX_LOOKED_AT)
        if not os.path.islink(path) and (looks_like_key(path) or _is_socket(path))
    ]
    names = listed(sorted(found))
    return f"These may hold keys or passwords, or lead to your programs:\n    {names}" * bool(found)


def _strange_link(path: Path) -> Path | None:
    """Those in the home itself, or above it, are the user's and the system's."""
    links = filter(_is_link, (path, *path.parents))
    return next(
        (each for each in links if not real_home().is_relative_to(each.parent.resolve())), None
    )


def _is_socket(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.is_socket()
    return False


def _is_link(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISLNK(disk.lstat(path).st_mode)
