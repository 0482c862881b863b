"""``Offer``: the fix for what a cell has lacked, as a command that takes one click or one yes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..api.sandbox import Sandbox, parts_of
from ..config import hosts
from ..config.mounts import notebook_folder
from ..errors import SandboxError
from ..notices import AllowHost, ChangeOption, ChangeSetting, Fix, InstallPackage, Notice
from ..project.changes import visible
from ..protocol.text import one_line
from ..storage.record import Choice
from . import folders
from .choices import host_choice, is_open, remember
from .commands import Context, Response, Speaker, with_warnings
from .grants import Access, can_ask_for, is_public_host
from .lifecycle import install
from .repository import ENVIRONMENT, is_open_to_builds
from .settings import revoke

MAX_OFFERS = 4
FOLDER = ChangeSetting("project", True)

_HINTS = ("file_outside", "private_file", "model_outside")
_FOR_LATER_CELLS = ("no_standby", "requirements_changed", "requirements_unused")
_LIMITS = {"memory": "of memory", "disk": "of disk", "pids": "processes"}


@dataclass(frozen=True)
class Offer:
    fix: Fix
    speaker: Speaker
    present: object
    """The setting as it was when the offer was made."""
    reruns: bool = True
    """The cell is run again afterwards. It isn't for what only later cells lack."""
    key: str = field(default_factory=lambda: os.urandom(8).hex())

    @property
    def label(self) -> str:
        return _label(self.fix)

    def stands(self, box: Sandbox) -> bool:
        """It lapses once its setting has changed, since it might then take something away."""
        return _setting(box, self.fix) == self.present

    def take(self, context: Context) -> Response[tuple[str, ...]]:
        """What a restart has lost is told by the cell's next run, so that it stays under it."""
        is_click, own = context.on_output is None, replace(context, speaker=self.speaker)
        hearer = replace(context, speaker=Speaker.CLICK) if is_click else context
        response = with_warnings(hearer, lambda: self._take(own))
        if not (is_click and self.reruns):
            return response
        lost = [notice for notice in response.notices if notice.code == "variable_skipped"]
        parts_of(context.box).runtime.backlog.add(*lost)
        return replace(response, notices=[each for each in response.notices if each not in lost])

    def _take(self, context: Context) -> Response[tuple[str, ...]]:
        access, is_untrusted = Access(context), self.speaker is Speaker.UNTRUSTED
        match self.fix:
            case AllowHost(entry) if is_untrusted:
                access.ask_for_host(entry)
            case AllowHost(entry):
                return remember(context, host_choice(entry))
            case ChangeSetting("key_files", (*_, str(path))):
                access.ask_for_key_file(path)
            case ChangeSetting("models", (*_, str(model))) if is_untrusted:
                access.ask_for_model(model)
            case ChangeSetting("models", (*_, str(model))):
                return remember(context, Choice("models", model))
            case ChangeSetting("requirements", False):
                return revoke(context, ["requirements"])
            case ChangeSetting("requirements"):
                access.ask_for_repository(needs_file=True)
            case ChangeSetting(name, value) if name in ENVIRONMENT:
                access.ask_for_build({name: value})
            case ChangeSetting("project", True) if is_untrusted:
                access.ask_for_folder()
            case ChangeSetting("project") if is_untrusted:
                access.ask_for_repository()
            case ChangeSetting("project", above):
                folder = _folder("" if above is True else str(above))
                return remember(context, Choice("project", folder))
            case ChangeSetting(name, value) | ChangeOption(name, value):
                return remember(context, Choice(name, str(value)))
            case InstallPackage(name):
                result = install(context, [name]).value
                if not result.success:
                    why = " ".join([*result.output.strip().splitlines()[-2:], *result.notices])
                    raise SandboxError(f"{name} was not installed. {one_line(why, 1000)}")
        return access.response()


def for_notices(context: Context, notices: Sequence[Notice]) -> list[Offer]:
    """``context`` is that of the cell that has ended with these notices."""
    fixes = [notice.fix for notice in notices if notice.fix]
    if context.speaker is Speaker.UNTRUSTED:
        lacked = [n.fix for n in notices if n.fix and is_lacked_file(n.fix) and n.code in _HINTS]
        others = [fix for fix in fixes if isinstance(fix, InstallPackage) or is_limit(fix)]
        others = [*filter(is_build, fixes), *others]
        fixes = [*lacked, *_blocked(context.box, notices), *others]
    needed = [notice.fix for notice in notices if notice.code not in _FOR_LATER_CELLS]
    # Of two fixes for one limit, the one that the cell needs. A model before the host that has it.
    fixes.sort(key=lambda fix: (fix not in needed, not is_model(fix)))
    found: dict[str, Offer] = {}
    for fix in fixes:
        if _label(fix) and (made := offer(context, fix)):
            key = fix.name if isinstance(fix, ChangeSetting) and not is_build(fix) else made.label
            reruns = fix in needed or not (is_limit(fix) or is_build(fix))
            found.setdefault(key, replace(made, reruns=reruns))
    return list(found.values())[:MAX_OFFERS]


def offer(context: Context, fix: Fix) -> Offer | None:
    """Return None where nobody may change the sandbox's settings from a page."""
    if not is_open(context):
        return None
    # These give access to nothing, and the label says all that they do.
    is_plain = is_limit(fix) or (isinstance(fix, ChangeSetting) and fix.name in ("python", "pins"))
    is_untrusted = context.speaker is Speaker.UNTRUSTED and not is_plain
    speaker = Speaker.UNTRUSTED if is_untrusted else Speaker.CLICK
    return Offer(fix, speaker, _setting(context.box, fix))


def is_lacked_file(fix: Fix) -> bool:
    """Whether it is for a folder of the notebook's repository, a key file or a model."""
    match fix:
        case ChangeSetting("project", str(above)):
            return _folder(above) in folders.projects(distrusted=True)
    return fix == FOLDER or (isinstance(fix, ChangeSetting) and fix.name in ("key_files", "models"))


def is_build(fix: Fix) -> bool:
    return isinstance(fix, ChangeSetting) and fix.name in ENVIRONMENT


def is_model(fix: Fix) -> bool:
    return isinstance(fix, ChangeSetting) and fix.name == "models"


def _folder(above: str) -> str:
    return os.path.normpath(notebook_folder().resolve() / above)


def _label(fix: Fix) -> str:
    """Nothing for a fix that takes more thought than a click, such as a way to this machine."""
    match fix:
        case AllowHost(entry) if entry in hosts.PRESETS or is_public_host(entry):
            return f"Allow {visible(entry)}"
        case ChangeSetting("project", True):
            return "Use this folder"
        case ChangeSetting("project", str(folder)):
            return f"Use the folder {visible(folder)}"
        case ChangeSetting("key_files", (*_, str(path))):
            return f"Let in {visible(path)}"
        case ChangeSetting("models", (*_, str(model))):
            return f"Share {visible(model)}"
        case ChangeSetting("requirements", value):
            return "Install the requirements" if value else "Go without the requirements"
        case ChangeSetting("python", version):
            return f"Use Python {version}"
        case ChangeSetting("pins", False):
            return "Install them unpinned"
        case ChangeSetting("build_network", tuple(entries)) if all(map(is_open_to_builds, entries)):
            return f"Let builds reach {', '.join(entries)}"
        case ChangeSetting(name, value) if name in _LIMITS:
            return f"Allow {value} {_LIMITS[name]}"
        case ChangeOption("timeout", seconds):
            return f"Allow {seconds} s"
        case InstallPackage(name):
            return f"Install {visible(name)}"
    return ""


def is_limit(fix: Fix) -> bool:
    if isinstance(fix, ChangeOption):
        return fix.name == "timeout"
    return isinstance(fix, ChangeSetting) and fix.name in _LIMITS


def _setting(box: Sandbox, fix: Fix) -> object:
    match fix:
        case AllowHost(entry):
            return {entry, hosts.ANY}.isdisjoint(hosts.entries_of(box.policy.network))
        case ChangeSetting("key_files"):
            return box.policy.project, box.policy.key_files
        case ChangeSetting(name) if name in ENVIRONMENT:
            wanted = parts_of(box).packages.wanted
            return wanted and wanted.digest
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
        if fix in fixes and can_ask_for(box, *place):
            latest[fix] = AllowHost(entry)
    return list(latest.values())
