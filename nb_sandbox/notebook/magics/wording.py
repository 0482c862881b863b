"""``MagicWording``: a notice's fix as a line for a notebook's cell."""

from __future__ import annotations

import shlex

from ...cells.wording import as_argument
from ...config.flags import as_flag, flag
from ...notices import (
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    PassVariable,
    ProvideFile,
    RunCommand,
    Wording,
)


class MagicWording(Wording):
    def how(self, fix: Fix) -> str:
        match fix:
            case ChangeSetting(name, value):
                return f"%sandbox start {as_flag(name, value)}"
            case ChangeOption("timeout", seconds):
                return f"%%sandbox -t {seconds}"
            case ChangeOption(name):
                return flag(name)
            case RunCommand(name):
                return f"%sandbox {name}"
            case InstallPackage(name):
                return f"%sandbox install {name}"
            case ProvideFile(path):
                # With no second path, a file in a folder would arrive without that folder.
                paths = [path, path] if "/" in path else [path]
                return f"%sandbox upload {shlex.join(map(as_argument, paths))}"
            case PassVariable(name):
                return f"-i {name}"
