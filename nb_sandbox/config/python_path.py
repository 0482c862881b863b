"""The virtual environments that the kernel's Python has packages from, besides its own."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def other_environments() -> dict[Path, Path]:
    """Each one's site-packages, by its prefix. ``uv run --with`` puts two on ``sys.path``."""
    folders = (Path(entry) for entry in sys.path if os.path.isabs(entry))
    return {
        prefix: site
        for site in folders
        if site.name == "site-packages" and os.path.isdir(site)
        # It is Lib/site-packages on Windows, and a level deeper elsewhere.
        for prefix in site.parents[1:3]
        if os.path.isfile(prefix / "pyvenv.cfg") and prefix.resolve() != Path(sys.prefix).resolve()
    }
