"""This process, and those that it starts."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

if sys.platform == "win32":
    APART: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }

    def after_fork(action: Callable[[], object]) -> None:
        """Windows never forks."""

    def user_ids() -> tuple[int, int] | None:
        return None

    def kernel_release() -> str:
        return "Windows"

    def may_be_running(pid: int) -> bool:
        # Here, signal 0 is Ctrl-C.
        import pywintypes
        import win32api
        import win32con

        try:
            win32api.OpenProcess(win32con.SYNCHRONIZE, False, pid).Close()
        except pywintypes.error:
            return False
        return True

    def parent_id(told: int) -> int:
        # Here, Jupyter tells a handle of the process.
        import ctypes

        return int(ctypes.windll.kernel32.GetProcessId(ctypes.c_void_p(told)))

    def kill_apart(process: subprocess.Popen[bytes]) -> None:
        with contextlib.suppress(OSError):
            process.kill()

    def unless_told(command: Sequence[str]) -> list[str]:
        program = (
            "import subprocess, sys; sys.stdin.readline() or "
            "subprocess.run(sys.argv[1:], creationflags=subprocess.CREATE_NO_WINDOW)"
        )
        return [sys.executable, "-I", "-S", "-c", program, *command]

    def command_line(words: Sequence[str]) -> str:
        return subprocess.list2cmdline(words)

else:
    APART: dict[str, Any] = {"start_new_session": True}
    """The options of a ``Popen`` that no interrupt of ours reaches."""

    def after_fork(action: Callable[[], object]) -> None:
        os.register_at_fork(after_in_child=action)

    def user_ids() -> tuple[int, int] | None:
        """Return the user's id and group, on a system whose files have such owners."""
        return os.getuid(), os.getgid()

    def kernel_release() -> str:
        return os.uname().release

    def may_be_running(pid: int) -> bool:
        """Whether a process of this user has the id."""
        try:
            os.kill(pid, 0)
        except OSError:
            return False
        return True

    def parent_id(told: int) -> int:
        """Return the id of the process that Jupyter names in ``JPY_PARENT_PID``, or 0."""
        return told

    def kill_apart(process: subprocess.Popen[bytes]) -> None:
        """Kill one that was started ``APART``, and outside Windows its children."""
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

    def unless_told(command: Sequence[str]) -> list[str]:
        """Return a command that sleeps on its stdin, and runs this one if that ends empty."""
        return ["/bin/sh", "-c", 'read -r goodbye || exec "$@"', "nb-sandbox", *command]

    def command_line(words: Sequence[str]) -> str:
        """Write a command as it is typed in this system's terminal."""
        return shlex.join(words)
