"""``Offer``: the fix for what a cell has lacked, as a command that takes one click or one yes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..api.sandbox import Sandbox, parts_of
from ..config import hosts
from ..errors import SandboxError
from ..notices import AllowHost, ChangeOption, ChangeSetting, Fix, InstallPackage, Notice
from ..project.changes import visible
from ..protocol.text import one_line
from .commands import Context, Response, Speaker
from .grants import is_allowed, is_public_host
from .lifecycle import install
from .settings import allow, change

MAX_OFFERS = 4
FOLDER = ChangeSetting("project", True)

_LIMITS = {"memory": "of memory", "disk": "of disk", "pids": "processes"}


@dataclass(frozen=True)
class Offer:
    fix: Fix
    speaker: Speaker
    present: object
    """The setting as it was when the offer was made."""
    key: str = field(default_factory=lambda: os.urandom(8).hex())

    @property
    def label(self) -> str:
        return _label(self.fix)

    def stands(self, box: Sandbox) -> bool:
        """It lapses once its setting has changed, since it might then take something away."""
        return _setting(box, self.fix) == self.present

    def take(self, context: Context) -> Response[tuple[str, ...]]:
        context = replace(context, speaker=self.speaker)
        match self.fix:
            case AllowHost(entry):
                return allow(context, [entry])
            case ChangeSetting("project", True):
                return change(context, {"project": "."})
            case ChangeSetting(name, value) | ChangeOption(name, value):
                return change(context, {name: value})
            case InstallPackage(name):
                result = install(context, [name]).value
                if not result.success:
                    why = " ".join([*result.output.strip().splitlines()[-2:], *result.notices])
                    raise SandboxError(f"{name} was not installed. {one_line(why, 1000)}")
        return Response(())


def for_notices(context: Context, notices: Sequence[Notice]) -> list[Offer]:
    """``context`` is that of the cell that has ended with these notices."""
    fixes = [notice.fix for notice in notices if notice.fix]
    if context.speaker is Speaker.UNTRUSTED:
        lacked = [FOLDER for n in notices if (n.code, n.fix) == ("file_outside", FOLDER)]
        others = [fix for fix in fixes if isinstance(fix, InstallPackage) or _is_limit(fix)]
        fixes = [*lacked, *_blocked(context.box, notices), *others]
    by_label = {_label(fix): fix for fix in fixes}
    found = (offer(context, fix) for label, fix in by_label.items() if label)
    return list(filter(None, found))[:MAX_OFFERS]


def offer(context: Context, fix: Fix) -> Offer | None:
    """Return None where nobody may change the sandbox's settings from a page."""
    is_untrusted = context.speaker is Speaker.UNTRUSTED
    if context.settings is None or (is_untrusted and context.box.policy.ask is not True):
        return None
    # A higher limit gives access to nothing, and its label says all that it does.
    speaker = Speaker.UNTRUSTED if is_untrusted and not _is_limit(fix) else Speaker.CLICK
    return Offer(fix, speaker, _setting(context.box, fix))


def _label(fix: Fix) -> str:
    """Nothing for a fix that takes more thought than a click, such as a way to this machine."""
    match fix:
        case AllowHost(entry) if entry in hosts.PRESETS or is_public_host(entry):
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


def _is_limit(fix: Fix) -> bool:
    if isinstance(fix, ChangeOption):
        return fix.name == "timeout"
    return isinstance(fix, ChangeSetting) and fix.name in _LIMITS


def _setting(box: Sandbox, fix: Fix) -> object:
    match fix:
        case AllowHost(entry):
            return {entry, hosts.ANY}.isdisjoint(hosts.entries_of(box.policy.network))
        case ChangeSetting(name) | ChangeOption(name):
            return getattr(box.policy, name, None)
    return None


def _blocked(box: Sandbox, notices: Sequence[Notice]) -> list[Fix]:
    """A notice's fix may be a whole preset, so the host and port come from the proxy's log."""
    fixes = {n.fix.entry for n in notices if n.code == "blocked" and isinstance(n.fix, AllowHost)}
    client, latest = parts_of(box).runtime.running(), {}
    for visit in client.network.traffic.recent() if client and fixes else ():
        place = visit.host, visit.port
        fix, entry = hosts.entry_for(*place), hosts.authority(*place)
        if fix in fixes and not is_allowed(box, *place) and is_public_host(entry):
            latest[fix] = AllowHost(entry)
    return list(latest.values())
