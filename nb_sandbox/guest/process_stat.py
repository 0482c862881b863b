"""``ProcessStat``: the one reader of /proc/PID/stat."""

from __future__ import annotations

import os
import signal

_EXITING, _SIGNALED = 0x4, 0x400
"""Among a process's flags."""


class ProcessStat:
    """A process that has gone has no ``state``, and zeros."""

    def __init__(self, pid: int) -> None:
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read(4096).rpartition(b")")[2].split()
        except OSError:
            fields = []
        self.state = fields[0].decode() if fields else ""
        fields += [b"0"] * (29 - len(fields))
        self.parent, self.minor_faults = int(fields[1]), int(fields[7])
        self.cpu_ticks = sum(map(int, fields[11:15]))
        """With those of the children that it has waited for."""
        self.start_time = int(fields[19])
        self.pending = int(fields[28])
        """A bit for each signal that its main thread has yet to take."""
        is_killed = self.pending & 1 << signal.SIGKILL - 1
        self.is_dying = bool(is_killed or int(fields[6]) & (_EXITING | _SIGNALED))
        """A killed process keeps its descriptors until it has run again and freed its memory."""


def is_moving(pid: int) -> bool:
    """Whether a thread of it runs, or is at work in the kernel.

    SIGSTOP goes to one thread, and the others run on until that one has had a processor.
    """
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return any(ProcessStat(int(thread)).state in ("R", "D") for thread in threads)
