"""One running ``bwrap``, and the handshake that starts it."""

from __future__ import annotations

import json
import os
import select
import signal
from collections.abc import Sequence
from contextlib import suppress

from ..process import ProcessContainer
from . import cgroups
from .account import Account

_START_SECONDS = 60


class BubblewrapContainer(ProcessContainer):
    def __init__(self, command: Sequence[str], fds: Sequence[int], cgroup: cgroups.Cgroup) -> None:
        self._cgroup = cgroup
        self._groups = list(cgroup.folders.values())
        self._pid = 0
        self._init: int | None = None
        # bwrap itself needs no variables, but systemd-run finds its bus by them.
        env: dict[str, str] | None = None if cgroup.launcher else {}
        super().__init__([*cgroup.launcher, *command], env=env, pass_fds=fds)

    def shake_hands(self, account: Account, info: int, proceed: int, report: int) -> bytes:
        """Map the user, apply the limits, and return the prelude's report: empty if it failed."""
        described = _read_until(info, b"}")
        if not described:
            return b""
        pid = self._pid = json.loads(described)["child-pid"]
        with suppress(AttributeError, OSError):  # Linux 5.3, and not every build of Python
            self._init = os.pidfd_open(pid)
        account.map_ids(pid)
        os.write(proceed, b"!")
        # A move waits for the kernel for milliseconds, so it overlaps with Python's start.
        self._cgroup.add(pid)
        return _read_until(report, b"\n")

    def terminate(self) -> None:
        # bwrap outlives PID 1, which outlives all in its namespace: so waiting for bwrap then
        # means that everything is gone, and that the cgroup can be removed.
        if self._init is not None:
            signal.pidfd_send_signal(self._init, signal.SIGKILL)
        elif self._pid and self.process.poll() is None:
            os.kill(self._pid, signal.SIGKILL)
        else:
            super().terminate()

    def release(self) -> None:
        self._forget_init()
        cgroups.remove(self._groups)

    def explain(self) -> str:
        told = super().explain()
        if self.process.returncode in (137, -9) and self._cgroup.ran_out_of_memory():
            return "It ran out of memory."
        return told

    def disown(self) -> None:
        super().disown()
        self._forget_init()

    def _forget_init(self) -> None:
        fd, self._init = self._init, None
        if fd is not None:
            os.close(fd)


def _read_until(fd: int, end: bytes) -> bytes:
    """Empty if the writer ends or falls silent first."""
    readable = select.poll()
    readable.register(fd, select.POLLIN)
    data = b""
    while end not in data:
        more = os.read(fd, 4096) if readable.poll(_START_SECONDS * 1000) else b""
        if not more:
            return b""
        data += more
    return data
