"""Advice for a file, folder or module that the host has and the sandbox lacks.

The sandbox chooses the name, so it must not be able to talk its user into sending a hidden file or
a key, or into widening the project far.
"""

from __future__ import annotations

import contextlib
import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ...config.mounts import WORKSPACE, notebook_folder
from ...config.policy import SandboxPolicy
from ...notices import ChangeSetting, Notice, ProvideFile
from ...project.exclusions import KEY_FILES
from ...system.files import slashed
from ...system.names import objection

MAX_LEVELS_UP = 2
MAX_CANDIDATES = 40

_COMPLAINT = re.compile(
    r"No such file|not found|does not exist|non-existent directory|cannot find or open", re.I
)
_NAMES = [
    re.compile(pattern)
    for pattern in (
        # The apostrophe of "can't" opens no name.
        r"""['"\u2018](?!t )([^'"\u2019]{1,200})['"\u2019]""",
        r"(?:^|: |can't read )([^:]{1,200}): (?:\[Errno 2\] )?No such file",
        r"No such file or directory(?: \(os error 2\))?: ([^']{1,200})$",
        r"^(?:File )?(.{1,200}?) (?:not found|does not exist)\.?$",
        r"cannot (?:find or )?open ([^\s,']{1,200})",
    )
]


def paths_in(text: str) -> list[str]:
    """Return what may be the path in each complaint of a missing file."""
    lines = filter(_COMPLAINT.search, text.splitlines())
    found = (name for line in lines for pattern in _NAMES for name in pattern.findall(line))
    return list(dict.fromkeys(found))[:MAX_CANDIDATES]


class HostFiles:
    """The host's files, as a cell in the sandbox's folder ``cwd`` would name them."""

    def __init__(self, policy: SandboxPolicy, cwd: str, why_left_out: Callable[[str], str]) -> None:
        self._policy, self._cwd, self._why_left_out = policy, cwd, why_left_out
        self._beside = notebook_folder().resolve()
        self._root = Path(os.path.realpath(policy.project or self._beside))

    def explain(self, paths: Iterable[str]) -> Notice | None:
        for path in paths:
            with contextlib.suppress(OSError):
                on_host = self._locate(path)
                if on_host and on_host.exists() and (notice := self._explain(on_host)):
                    return notice
        return None

    def explain_module(self, module: str) -> Notice | None:
        """The folder above counts too, since notebooks often put it on ``sys.path``."""
        for folder in (self._beside, self._beside.parent):
            with contextlib.suppress(OSError):
                file, package = folder / f"{module}.py", folder / module
                found = file if file.is_file() else any(package.glob("*.py")) and package
                if found and (notice := self._explain(found)):
                    return notice
        return None

    def _locate(self, path: str) -> Path | None:
        full = posixpath.join(self._cwd, path)
        if not path.isprintable() or objection(full) or not full.startswith(f"{WORKSPACE}/"):
            return None
        return Path(os.path.normpath(f"{self._root}/{full.removeprefix(WORKSPACE)}"))

    def _explain(self, path: Path) -> Notice | None:
        if path.drive != self._beside.drive:
            return None
        name = slashed(os.path.relpath(path, self._beside))
        if self._beside.is_relative_to(path) or not name.isprintable():
            return None
        if self._policy.project and path.is_relative_to(self._root):
            return self._left_out(path, name)
        levels = Path(name).parts.count("..")
        if levels > MAX_LEVELS_UP or self._is_private(path):
            return None
        folder = self._beside.parents[levels - 1] if levels else self._beside
        where = "above" if levels else "beside"
        text = f"{name} is {where} the notebook, not in the sandbox."
        if self._can_be_project(folder):
            fix = ChangeSetting("project", "/".join([".."] * levels) or True)
            what = str(folder) if levels else "the notebook's folder"
            advice = f"Give it a private copy of {_without_braces(what)} with {{}}"
            return Notice("file_outside", text, fix, advice)
        if levels or not path.is_file():
            return None
        return Notice("file_outside", text, self._provide(name), "Use {}")

    def _left_out(self, path: Path, name: str) -> Notice | None:
        inside = path.relative_to(self._root).as_posix()
        why = self._why_left_out(inside)
        if not why or why == "a mount":
            return None
        text = f"{name} stays out of the project ({why})."
        if self._is_private(path):
            caution = "Such a file may hold secrets, so don't send it because code asks for it."
            return Notice("private_file", f"{text} {caution}")
        # A folder would go whole, with whatever is hidden in it.
        if not path.is_file():
            return Notice("file_left_out", text)
        fix = self._provide(name, f"{WORKSPACE}/{inside}")
        return Notice("file_left_out", text, fix, "If you mean to hand it over, use {}")

    def _provide(self, name: str, target: str = "") -> ProvideFile:
        return ProvideFile(name, target, tuple(map(str, self._policy.mounts)))

    def _is_private(self, path: Path) -> bool:
        """Judges both its name and where it leads, below what they share with the notebook."""
        real = Path(os.path.realpath(path))
        claimed = filter(None, (self._policy.env_file, self._policy.state_dir))
        if any(real.is_relative_to(os.path.realpath(each)) for each in claimed):
            return True
        for each in (path, real):
            parts = Path(os.path.relpath(each, self._beside)).parts
            if any(part.startswith(".") and part != ".." for part in parts):
                return True
            if any(fnmatch.fnmatchcase(each.name.lower(), key) for key in KEY_FILES):
                return True
        return False

    def _can_be_project(self, folder: Path) -> bool:
        home = Path(os.path.realpath(os.path.expanduser("~")))
        # /home/NAME is somebody's home even when it isn't this user's, and /tmp is everybody's.
        is_shared = len(folder.parts) < 3 or str(folder.parent) in ("/home", "/Users")
        is_taken = any(mount.target == WORKSPACE for mount in self._policy.mounts)
        return not (
            is_taken or home.is_relative_to(folder) or (is_shared and folder != self._beside)
        )


def _without_braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
