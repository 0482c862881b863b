"""Where a repository begins, and which folders are too wide to count as one."""

from __future__ import annotations

import os
from pathlib import Path

REQUIREMENTS = (
    *("environment.yml", "environment.yaml"),
    *("uv.lock", "requirements.txt", "pyproject.toml"),
)
"""Of those in one folder, the first counts."""
BINDER = ("binder", ".binder")
MAX_LEVELS_UP = 2

_HOMES = {"/home", "/Users"}


def repository_root(folder: Path) -> Path:
    """The nearest folder with a ``.git``. In a download, it is the nearest with requirements.

    ``folder`` is a real path, and its own root if there is no other.
    """
    line = [folder, *folder.parents]
    names = (*REQUIREMENTS, *BINDER)
    tops = [each for each in line if os.path.lexists(each / ".git")][:1]
    tops += [e for e in line[: MAX_LEVELS_UP + 1] if any(os.path.lexists(e / n) for n in names)][:1]
    return next((top for top in tops if top == folder or not _is_too_wide(top)), folder)


def holds_a_home(folder: Path) -> bool:
    """/home/NAME is somebody's home even when it isn't this user's."""
    tops = {each.as_posix()[len(each.drive) :] for each in (folder, folder.parent)}
    return real_home().is_relative_to(folder) or bool(_HOMES & tops)


def is_shared(folder: Path) -> bool:
    """Such as /tmp."""
    return len(folder.parts) < 3


def real_home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _is_too_wide(folder: Path) -> bool:
    """A stray file, or a home that is kept in git, makes no repository of all that is there."""
    import platformdirs

    usual = (
        platformdirs.user_downloads_path(),
        platformdirs.user_documents_path(),
        platformdirs.user_desktop_path(),
    )
    return holds_a_home(folder) or is_shared(folder) or folder in map(Path.resolve, usual)
