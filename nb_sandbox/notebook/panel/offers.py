"""``Offer``: a notice's fix as a button. Only the kernel makes one, and only a click takes it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from ...api.sandbox import Sandbox
from ...config import hosts
from ...errors import SandboxError
from ...notices import AllowHost, ChangeOption, ChangeSetting, Fix, InstallPackage
from ...project.changes import visible
from ...protocol.text import one_line

MAX_OFFERS = 4

Confirm = Callable[[str, str], None]
"""Takes a question and the word on its button. It returns only if the person has agreed."""

_LIMITS = {"memory": "of memory", "disk": "of disk", "pids": "processes"}


@dataclass(frozen=True)
class Taken:
    text: str = ""
    header: str = ""
    """The ``%%sandbox`` line that the cell needs in place of its own."""


@dataclass(frozen=True)
class Offer:
    label: str
    take: Callable[[Confirm], Taken]
    stands: Callable[[], bool]
    """Whether it may still be shown and taken."""
    key: str = field(default_factory=lambda: os.urandom(8).hex())


def label_of(fix: Fix | None) -> str:
    """Nothing for a fix that takes more thought than a click, such as a way to this machine."""
    match fix:
        case AllowHost(entry) if entry in hosts.PRESETS or _is_public(entry):
            return f"Allow {visible(entry)}"
        case ChangeSetting("project", True):
            return "Use this folder"
        case ChangeSetting("project", str(folder)):
            return f"Use the folder {visible(folder)}"
        case ChangeSetting(name, value) if name in _LIMITS:
            return f"Allow {value} {_LIMITS[name]}"
        case ChangeOption("timeout", seconds):
            return f"Allow {seconds} s"
        case InstallPackage(name):
            return f"Install {visible(name)}"
    return ""


def until_changed(box: Sandbox, fix: Fix) -> Callable[[], bool]:
    """An offer lapses once its setting has changed, since it might then take something away."""

    def setting() -> object:
        match fix:
            case AllowHost(entry):
                return {entry, hosts.ANY}.isdisjoint(hosts.entries_of(box.policy.network))
            case ChangeSetting(name) | ChangeOption(name):
                return getattr(box.policy, name, None)
        return None

    before = setting()
    return lambda: setting() == before


def install(box: Sandbox, name: str) -> Taken:
    result = box.install(name)
    if not result.success:
        lines = [*result.output.strip().splitlines()[-2:], *result.notices]
        raise SandboxError(f"{name} was not installed. {one_line(' '.join(lines), 1000)}")
    return Taken()


def _is_public(entry: str) -> bool:
    rule = hosts.parse_entry(entry)[0]
    return not rule.wildcard and hosts.looks_public(rule.host)
