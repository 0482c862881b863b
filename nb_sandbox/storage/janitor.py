"""Deletes the files of unnamed sandboxes whose host process was killed, and any one's turn.

Containers end by themselves when their pipe closes, but their storage outlives them on purpose.
So a sleeping shell waits on a pipe of ours, and runs ``sweep`` if that closes with no goodbye.
One that had a project may hold work, so ``control`` is left to start it and keep a copy.
"""

from __future__ import annotations

import contextlib
import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

from ..errors import SandboxError
from ..system import atomic, processes
from .record import ProjectRecord
from .store import InUse, Store, changing_names

_SWEEP = (
    "import sys; sys.path.append(sys.argv[1]); from nb_sandbox.control import stored; "
    "stored.sweep(sys.argv[2], attempts=3)"
)
_janitors: dict[str, tuple[subprocess.Popen[bytes], int]] = {}
_lock = threading.Lock()


def watch(state_dir: str) -> None:
    with _lock:
        if state_dir in _janitors:
            return
        theirs, ours = os.pipe()
        sweeper = [sys.executable, "-c", _SWEEP, str(Path(__file__).parents[2]), state_dir]
        with os.fdopen(theirs) as pipe:
            process = subprocess.Popen(
                processes.unless_told(sweeper),
                stdin=pipe,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=Path(sys.executable).anchor or "/",
                **processes.APART,
            )
        _janitors[state_dir] = process, ours


def dismiss() -> None:
    """Everything was cleared up in good order."""
    while _janitors:
        process, pipe = _janitors.popitem()[1]
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.write(pipe, b"\n")
            process.wait(1)
        os.close(pipe)


def disown() -> None:
    """In a fork, which must not keep the janitors asleep."""
    global _lock
    _lock = threading.Lock()
    while _janitors:
        process, pipe = _janitors.popitem()[1]
        process.returncode = 0
        os.close(pipe)


def sweep(state_dir: str, attempts: int = 1) -> list[str]:
    """One that may hold work gets a name in place of being deleted. Returns those names."""
    spared = []
    for attempt in range(attempts):
        time.sleep(attempt / 2)
        failed = False
        for store in Store.all(state_dir):
            try:
                if store.turn.exists():
                    store.acquire(wait=False)
                    # A new kernel may be waiting for the lock.
                    draft = store.turn.rename(atomic.draft_path(store.folder))
                    store.release()
                    shutil.rmtree(draft, ignore_errors=True)
                if store.folder.name.startswith("unnamed.") and not store.name():
                    store.acquire(wait=False)
                    if (project := store.read(ProjectRecord)) and project.may_have_work():
                        with changing_names(state_dir):
                            store.rename(store.folder.name)
                        spared.append(store.folder.name)
                    else:
                        store.delete()
            except InUse:
                pass
            except (SandboxError, OSError) as error:
                logging.getLogger("nb_sandbox").info("Left %s: %s", store.folder, error)
                failed = True
            finally:
                store.release()
        if not failed:
            break
    return spared
