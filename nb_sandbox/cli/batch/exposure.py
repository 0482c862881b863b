"""Refuses settings under which a sandbox would see the tests, the results or another student."""

from __future__ import annotations

import fnmatch
import re
from pathlib import Path

from ...api.sandbox import Sandbox
from ...config.policy import SandboxPolicy
from ...control import unattended
from ...errors import PolicyError
from ...protocol.text import one_line
from ...system.text import decode

_COPY = re.compile(r"(?im)^[ \t]*(?:COPY|ADD)[ \t]+(?!--from)(.*)")


def check_settings(policy: SandboxPolicy, private: list[Path]) -> None:
    mounted = [Path(mount.source).resolve() for mount in policy.mounts if not mount.volume]
    is_in_project = unattended.project_filter(policy)
    context, copied = _copied_by(policy.dockerfile)
    for path in private:
        for source in mounted:
            if path.is_relative_to(source):
                raise _seen(path, f"the mount of {source}", "Mount only the data.")
        if is_in_project(path):
            raise _seen(path, "the project", "Move it, or list it in .sandboxignore.")
        if copied and path.is_relative_to(context):
            name = path.relative_to(context).as_posix()
            if any(fnmatch.fnmatch(f"{name}/", f"{pattern}/*") for pattern in copied):
                raise _seen(path, "the Dockerfile's COPY", "Give the Dockerfile its own folder.")


def check_inside(box: Sandbox, tests: Path) -> None:
    """An engine may show folders of the host by itself, such as those of installed packages."""
    content = tests.read_bytes()
    try:
        seen = box.read_file(tests.as_posix(), limit=len(content))
    except OSError:
        return
    if seen == content:
        raise _seen(tests, "the engine's view of Python", "Move it to another folder.")


def _copied_by(dockerfile: str | None) -> tuple[Path, list[str]]:
    """Return the build's folder, and patterns for what it copies from there."""
    if not dockerfile or not Path(dockerfile).is_file():
        return Path(), []
    try:
        text = re.sub(r"\\\r?\n", " ", decode(Path(dockerfile).read_bytes()))
    except UnicodeError:
        raise PolicyError(f"{dockerfile} is not UTF-8. Save it as UTF-8.") from None
    sources = [
        word for line in _COPY.findall(text) for word in re.findall(r'[^\s"\[\],]+', line)[:-1]
    ]
    patterns = [word.removeprefix("./").strip("/") for word in sources]
    return Path(dockerfile).parent.resolve(), ["*" if p in ("", ".") else p for p in patterns]


def _seen(path: Path, how: str, fix: str) -> PolicyError:
    return PolicyError(
        f"Nothing ran, as submissions could read {one_line(str(path))} through {how}. {fix}"
    )
