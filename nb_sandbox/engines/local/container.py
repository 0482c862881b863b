"""A sandbox under a launcher that is its PID 1's parent, with cgroups of ours."""

from __future__ import annotations

import os
import select
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..base import Ending
from .cgroups import Cgroup
from .process import ProcessContainer


class NamespaceContainer(ProcessContainer):
    """Also owns the cgroup and a handle on PID 1. ``adopt`` and ``await_text`` are for a start."""

    def __init__(
        self,
        command: Sequence[str],
        cgroup: Cgroup,
        *,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._cgroup = cgroup
        self._pid = 0
        self._init: int | None = None
        bus = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS") if cgroup.launcher else ()
        env = {**env, **{name: os.environ[name] for name in bus if name in os.environ}}
        super().__init__([*cgroup.launcher, *command], env=env, pass_fds=pass_fds)

    def adopt(self, pid: int) -> None:
        """Note the host's id of the sandbox's PID 1."""
        self._pid = pid
        with suppress(AttributeError, OSError):  # Linux 5.3, and not every build of Python
            self._init = os.pidfd_open(pid)

    def await_text(self, end: bytes, seconds: float, fd: int | None = None) -> bytes:
        """What ``fd`` or stdout gives until it has given ``end`` and a whole line. Empty if the
        writer ends or falls silent first."""
        fd = self._stdout if fd is None else fd
        readable = select.poll()
        readable.register(fd, select.POLLIN)
        data = b""
        while end not in data or not data.endswith(b"\n"):
            more = os.read(fd, 4096) if readable.poll(seconds * 1000) else b""
            if not more:
                return b""
            data = data[-4096:] + more
        return data

    def terminate(self) -> None:
        # The launcher outlives PID 1, which outlives all in its namespace: so once the launcher
        # has ended everything is gone, and the cgroup can be removed.
        if self._init is not None:
            signal.pidfd_send_signal(self._init, signal.SIGKILL)
        elif self._pid and self.process.poll() is None:
            os.kill(self._pid, signal.SIGKILL)
        else:
            super().terminate()

    def release(self) -> None:
        self._forget_init()
        self._cgroup.remove()

    def explain(self) -> Ending:
        ending = super().explain()
        if self.process.returncode in (137, -9) and self._cgroup.ran_out_of_memory():
            return Ending("It ran out of memory.", "out_of_memory")
        return ending

    def disown(self) -> None:
        super().disown()
        self._forget_init()

    def _forget_init(self) -> None:
        fd, self._init = self._init, None
        if fd is not None:
            os.close(fd)
