"""Each module here has a ``measure(bench)`` that yields the rows of one table."""

import importlib
import os
import sys

from ..rows import Row

TITLES = {
    "calls": "Warm calls",
    "kernel": "Through a kernel",
    "server": "The server's check",
    "widgets": "Widgets",
    "charts": "A chart in JupyterLab",
    "tables": "A table in JupyterLab",
    "project": "A project",
    "environments": "A repository's environment",
    "cold": "Cold starts",
    "pool": "A warm pool",
    "jobs": "Jobs and prepared sandboxes",
    "watching": "Calls that are watched",
    "secrets": "Requests with a secret",
    "stream": "Streamed output",
    "files": "Files",
    "frames": "Values",
    "compute": "CPU-bound work",
    "standby": "What the standby costs",
    "undo": "Undo",
    "limits": "A change of limits",
    "checkpoints": "Checkpoints",
    "turns": "Turns",
    "grading": "Grading",
    "grading_large": "Grading a large class",
    "idle": "An idle sandbox",
    "sizing": "Memory and start time per sandbox",
    "scaling": "Ten times the work",
    "soak": "Soak",
}
LONG = ("charts", "environments", "grading_large", "soak")
"""Each takes minutes, so it runs only when it is asked for."""


def run(name: str, quick: bool) -> list[Row]:
    # Installed packages come with bytecode. Without it, every start would time the compiler.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    from ..bench import prepared

    with prepared(quick) as bench:
        return list(importlib.import_module(f".{name}", __name__).measure(bench))
