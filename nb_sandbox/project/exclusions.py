"""``Exclusions``: the paths of a project that never enter a sandbox, and that it never changes."""

from __future__ import annotations

import os
import posixpath
import re
from pathlib import Path
from typing import Any

from ..config.mounts import WORKSPACE
from ..config.policy import SandboxPolicy
from ..errors import PolicyError
from ..protocol.project_messages import SKIPPED_FOLDERS
from ..protocol.tree import MAX_DEPTH, open_regular
from ..system.files import slashed
from ..system.text import decode
from .changes import parents
from .keys import is_named_as_key

IGNORE_FILE = ".sandboxignore"
MAX_IGNORE_FILE = 100_000

HIDDEN, NAMED_AS_KEY = "hidden", "named as keys and tokens are"
STARTS_AS_KEY = "starting as a private key does"

_TOO_DEEP = f"over {MAX_DEPTH} folders deep"


class Exclusions:
    """Judges by names alone. ``folder.Scanner`` adds what only the disk can tell."""

    def __init__(self, root: Path, policy: SandboxPolicy) -> None:
        self._ignore_file = root / IGNORE_FILE
        self.claimed = _named_by(policy, root)
        """The paths that other settings keep out, with the reasons."""
        self.let_in = {_key_file(entry, root) for entry in policy.key_files}
        """The files that the person has let in, though they are hidden or look like keys."""
        self._ignore_text = ""
        self._ignored: Any = None
        self._reasons: dict[tuple[str, bool], str] = {}

    def reload(self) -> bool:
        """Take up an edit of the ignore file, and return whether there was one."""
        text = _read_ignore_file(self._ignore_file)
        if text == self._ignore_text:
            return False
        self._ignored = _parse(text, self._ignore_file)
        self._ignore_text, self._reasons = text, {}
        return True

    def own_reason(self, path: str, is_folder: bool) -> str:
        """Say why this path is left out, whatever the folders above it are. Empty if it isn't."""
        reason = self._reasons.get((path, is_folder))
        if reason is None:
            reason = self._judge(path, is_folder)
            if len(self._reasons) < 500_000:
                self._reasons[path, is_folder] = reason
        return reason

    def reason(self, path: str, is_folder: bool = False) -> str:
        """Say why this path or a folder above it is left out. Empty if none is."""
        if path.count("/") > MAX_DEPTH:
            return _TOO_DEEP
        for parent in parents(path):
            if reason := self.own_reason(parent, True):
                return reason
        return self.own_reason(path, is_folder)

    def yields_to_grant(self, path: str) -> bool:
        """Whether this file would enter if ``key_files`` had it."""
        parent = path.rpartition("/")[0]
        return not (self._firm_reason(path, False) or (parent and self.reason(parent, True)))

    def _judge(self, path: str, is_folder: bool) -> str:
        name, is_let_in = path.rpartition("/")[2], not is_folder and path in self.let_in
        if name.startswith(".") and not is_let_in:
            return HIDDEN
        if not (is_folder or is_let_in) and is_named_as_key(name):
            return NAMED_AS_KEY
        return self._firm_reason(path, is_folder)

    def _firm_reason(self, path: str, is_folder: bool) -> str:
        name = path.rpartition("/")[2].lower()
        if path.count("/") > MAX_DEPTH:
            return _TOO_DEEP
        if name in SKIPPED_FOLDERS or name.endswith(".pyc"):
            return "a cache"
        if self._ignored and self._ignored.match_file(f"{path}/" if is_folder else path):
            return f"listed in {IGNORE_FILE}"
        return self.claimed.get(path.casefold(), "")


def _key_file(entry: str, root: Path) -> str:
    path = posixpath.normpath(slashed(entry)).removeprefix(f"{slashed(str(root))}/")
    *folders, name = path.split("/")
    if os.path.isabs(path) or ".." in folders or name in (".", ".."):
        raise PolicyError(
            f"key_files has {entry!r}, which is no file inside the project {root}. Give its path "
            "from the project's top."
        )
    if any(folder.startswith(".") for folder in folders):
        raise PolicyError(
            f"key_files has {entry!r}, but nothing in a hidden folder enters the project. Give "
            "that file as one of the mounts."
        )
    return path


def _named_by(policy: SandboxPolicy, root: Path) -> dict[str, str]:
    """Return the paths that another setting has a claim on, with the reasons."""
    found = {}
    on_host = {policy.state_dir: "nb-sandbox's own state"}
    if policy.env_file:
        on_host[policy.env_file] = "the env_file"
    for mount in policy.mounts:
        if mount.target == WORKSPACE:
            raise PolicyError("project and a mount are both set to be /workspace. Keep only one.")
        if mount.target.startswith(f"{WORKSPACE}/"):
            found[mount.target.removeprefix(f"{WORKSPACE}/").casefold()] = "a mount"
        if not (mount.read_only or mount.volume):
            # There, the sandbox could swap a file for a link while the host is reading it.
            if root.is_relative_to(mount.source):
                raise PolicyError(
                    f"The project {root} is within the writable mount of {mount.source}, so its "
                    "files would not be safe from the sandbox. Keep only one of them."
                )
            on_host[mount.source] = "a writable mount"
    for path, reason in on_host.items():
        real = Path(os.path.realpath(path))
        if real.is_relative_to(root):
            found[real.relative_to(root).as_posix().casefold()] = reason
    return found


def _read_ignore_file(path: Path) -> str:
    try:
        # It may be a stranger's link to a pipe or a terminal, which would never end.
        with open(open_regular(str(path)), "rb") as file:
            data = file.read(MAX_IGNORE_FILE + 1)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise PolicyError(f"Can't read {path}: {error.strerror}.") from None
    if len(data) > MAX_IGNORE_FILE:
        raise PolicyError(f"{path} is over 100 kB. Use patterns, such as data/raw/ or *.zip.")
    try:
        return decode(data, strict=True)
    except UnicodeError:
        raise PolicyError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def _parse(text: str, path: Path) -> Any:
    from pathspec import GitIgnoreSpec

    # git would take these as part of the name, and so leave in what the user meant to keep out.
    lines = [line.strip().removeprefix("./") for line in text.splitlines()]
    lines = [re.sub(r"\\(?=[\w.]|\*\.|$)", "/", line) for line in lines]
    for number, line in enumerate(lines, 1):
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            raise PolicyError(
                f"Line {number} of {path} is not a pattern. Write them as in a .gitignore."
            ) from None
    return GitIgnoreSpec.from_lines(lines)
