"""``MagicWording``: a notice's fix as a line for a notebook's cell."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...config.flags import as_flag, flag
from ...control.cells.wording import as_argument, ending_with
from ...notices import (
    AllowHost,
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    PassVariable,
    ProvideFile,
    ReadJob,
    RunCommand,
    UseProxy,
    Wording,
)

Longer = Callable[[int], str]
"""Returns the line that gives the running call so many seconds."""


def command_line(command: str, name: str | None, *words: str) -> str:
    """``words`` are quoted already."""
    if name is None:
        return " ".join(["%sandbox", command, *words])
    which = [f"--name={name}"] if name.startswith("-") else ["-n", name]
    return " ".join(["%sandbox", command, shlex.join(which), *words])


class MagicWording(Wording):
    """Each line changes only what it names. ``name`` is None for the notebook's own sandbox."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name
        self._longer: Longer | None = None

    def line(self, command: str, *words: str) -> str:
        return command_line(command, self._name, *words)

    @contextmanager
    def timed_by(self, longer: Longer | None) -> Iterator[None]:
        """For a call with a time limit of its own, which the sandbox's setting would not change."""
        self._longer = longer
        try:
            yield
        finally:
            self._longer = None

    def advice(self, template: str, fix: Fix) -> str:
        return ending_with(template, self.how(fix))

    def how(self, fix: Fix) -> str:
        match fix:
            case ChangeSetting("requirements", False):
                return self.line("revoke", "requirements")
            case ChangeSetting(name, value):
                return self.line("set", as_flag(name, value))
            case AllowHost(entry):
                return self.line("allow", shlex.quote(entry))
            case ChangeOption("timeout", seconds) if self._longer:
                return self._longer(seconds)
            case ChangeOption("timeout", seconds):
                return self.line("set", f"--timeout {seconds}")
            case ChangeOption(name):
                return flag(name)
            case RunCommand(name):
                return self.line(name)
            case ReadJob(number):
                return self.line("logs", str(number))
            case InstallPackage(name):
                return self.line("install", shlex.quote(name))
            case ProvideFile(path, target):
                # With no second path, a file in a folder would arrive without that folder.
                paths = [path, target or path] if target or "/" in path else [path]
                return self.line("upload", shlex.join(map(as_argument, paths)))
            case PassVariable(name):
                return f"-i {name}"
            case UseProxy(name):
                return self.line("proxy", shlex.quote(name))
