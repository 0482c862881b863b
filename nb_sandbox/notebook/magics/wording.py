"""``MagicWording``: a notice's fix as a line for a notebook's cell."""

from __future__ import annotations

import shlex

from ...config.flags import as_flag, flag
from ...notices import (
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    PassVariable,
    ProvideFile,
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
            case InstallPackage(name):
                return f"%sandbox install {name}"
            case ProvideFile(path):
                return f"%sandbox upload {shlex.join([path, path] if '/' in path else [path])}"
            case PassVariable(name):
                return f"-i {name}"
