"""Ends the container that a killed host left running, before its files are used again.

A container ends by itself once it reads the end of its input, which a busy one may not do for long.
"""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from ...errors import EngineError
from ...system import atomic
from ..base import Storage

_NOTE = "process"
_TIMEOUT = 30


def note(storage: Storage, pid: int) -> None:
    """Remember a container's PID 1, before it is asked to do anything."""
    atomic.write(storage.folder / _NOTE, f"{pid} {_identity(pid)}".encode())


def end(storage: Storage) -> None:
    """Return once nothing runs in the last container. PID 1 is the last of its processes to go."""
    try:
        number, identity = (storage.folder / _NOTE).read_text().split(" ", 1)
        pid = int(number)
    except (OSError, ValueError):
        return
    deadline = time.monotonic() + _TIMEOUT
    while identity and _identity(pid) == identity:
        if time.monotonic() > deadline:
            raise EngineError(
                f"The sandbox's last container (process {pid}) doesn't end, and may still write to "
                "its files. Try again once it has ended."
            )
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
    (storage.folder / _NOTE).unlink(missing_ok=True)


def _identity(pid: int) -> str:
    """Tell a live process from any other that has had its id, here or on another machine."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""
    state, started = fields[0], fields[19]
    return "" if state in "ZX" else f"{boot} {namespace} {started}"
