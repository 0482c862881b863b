"""Where the kernel's Python gets packages from, besides its own ``sys.prefix``."""

from __future__ import annotations

import os
import site
import sys
from pathlib import Path


def other_sites() -> list[Path]:
    """The folders of packages on ``sys.path`` that aren't its own, such as the user's."""
    own = {os.path.realpath(folder) for folder in site.getsitepackages()}
    return [
        path
        for path in map(Path, dict.fromkeys(map(str, sys.path)))
        if path.name in ("site-packages", "dist-packages")
        and path.is_absolute()
        and os.path.isdir(path)
        and os.path.realpath(path) not in own
    ]


def other_environments() -> list[Path]:
    """The virtual environments that those belong to. ``uv run --with`` stacks two that way."""
    folders = (folder for path in other_sites() for folder in path.parents[1:3])
    return [folder for folder in folders if os.path.isfile(folder / "pyvenv.cfg")]
