"""The commands that show and change a sandbox's settings, and the kernel's memory of those.

What the person types holds until the kernel ends. What untrusted code asks for goes to ``grants``.
"""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..api.sandbox import Sandbox, parts_of
from ..api.status import Status, port_url
from ..checkpoints.checkpoints import lost_variables
from ..config import hosts, parsing
from ..config.flags import FlagError, flag
from ..config.mounts import WORKSPACE, Mount, notebook_folder, parse_mount
from ..config.policy import SETTINGS, SandboxPolicy
from ..errors import PolicyError
from .commands import Context, Response, Risk, Speaker, command
from .grants import MAX_HOSTS_IN_A_LINE, Access
from .jobs import ended, running_jobs

Changed = tuple[str, ...]
"""The names of the settings that a command has changed."""

_SIZES = ("memory", "disk", "max_output", "max_value")


class KernelSettings:
    """Owns the flags that the person has given one sandbox in this kernel.

    They go on top of ``base``, the sandboxed kernel's own policy, or else of the config as it is
    at the time. A cell's thread and a button's take turns with it.
    """

    def __init__(self, base: SandboxPolicy | None = None) -> None:
        self._base = base
        self.started_with: Mapping[str, object] = {}
        self.set_since: Mapping[str, object] = {}

    def policy(self) -> SandboxPolicy:
        flags = {**self.started_with, **self.set_since}
        return SandboxPolicy(**flags) if self._base is None else self._base.replace(**flags)

    def refresh(self, box: Sandbox) -> None:
        """Have a stopped sandbox take up what ``%config`` has changed."""
        if parts_of(box).runtime.state == "stopped":
            box.configure(self.policy())


@command()
def status(context: Context) -> Response[Status]:
    found = context.box.status()
    answers = Access(context).answers() if context.speaker is Speaker.UNTRUSTED else []
    return Response(found, "\n".join([str(found), *answers]))


@command(refuses=Risk.WIDENS)
def start(
    context: Context, settings: Mapping[str, object] | None = None, resume: bool = False
) -> Response[Changed]:
    """Start unless it is running. ``settings`` replace all that were given before."""
    box, response, lost = context.box, Response[Changed](()), ""
    before, was_running = box.policy, bool(parts_of(box).runtime.running())
    if settings is not None:
        kept = _kept(context)
        response = _configure(box, lambda _: SandboxPolicy(**settings))
        lost = _dropped(before, box.policy, kept.set_since)
    box.start(resume=resume)
    if settings is not None:
        # Only now, so that the next cell goes back to the earlier ones if these don't start.
        kept.started_with, kept.set_since = settings, {}
    if not was_running:
        response = replace(response, text=f"Started on {parts_of(box).runtime.engine_name}.")
    if lost:
        lost = f"start replaces every setting, so it dropped what was added since: {lost}"
    return _with_lines(response, [lost, *_ports(box)])


@command(asks=Risk.WIDENS, name="set")
def change(context: Context, settings: Mapping[str, object]) -> Response[Changed]:
    if context.speaker is Speaker.UNTRUSTED:
        if not can_be_asked_for(settings):
            raise PolicyError("A cell can ask only for its own folder, and for packages.")
        access = Access(context)
        if "project" in settings:
            access.ask_for_folder()
        if "kernel_packages" in settings:
            access.ask_for_packages()
        return access.response()
    if not settings:
        raise FlagError("Name a setting, as in: %sandbox set --memory 4g")
    box, before = context.box, context.box.policy
    response = _amend(context, settings)
    if lost := _dropped(before, box.policy, (name for name in settings if SETTINGS[name].many)):
        lost = f"A list is replaced whole, so this dropped: {lost}"
    has_ports = "ports" in settings and parts_of(box).runtime.running()
    return _with_lines(response, [lost, *(_ports(box) if has_ports else [])])


@command(asks=Risk.WIDENS)
def allow(context: Context, hosts: Sequence[str]) -> Response[Changed]:
    if context.speaker is not Speaker.UNTRUSTED:
        return _amend(context, _allowing(context.box.policy, hosts))
    access = Access(context)
    for entry in parsing.texts(",".join(hosts))[:MAX_HOSTS_IN_A_LINE]:
        access.ask_for_host(entry)
    return access.response()


@command()
def revoke(context: Context, grants: Sequence[str]) -> Response[Changed]:
    box = context.box
    if context.speaker is Speaker.UNTRUSTED:
        access = Access(context)
        access.revoke(parsing.texts(",".join(grants)))
        return access.response()
    response = _amend(context, _revoking(box.policy, grants))
    still = [
        f"{word} is still allowed, wholly or in part, by {wider}"
        for word in grants
        if (wider := _covering(box.policy, word))
    ]
    return _with_lines(response, still)


def can_be_asked_for(settings: Mapping[str, object]) -> bool:
    """Whether these are only the notebook's own folder and the kernel's packages."""

    def is_askable(name: str, value: str) -> bool:
        if name == "project":
            return os.path.normpath(value) in (".", str(notebook_folder()))
        return name == "kernel_packages" and parsing.is_switch(value) and parsing.switch(value)

    return bool(settings) and all(is_askable(name, str(v)) for name, v in settings.items())


def _kept(context: Context) -> KernelSettings:
    if context.settings is None:
        raise PolicyError("This sandbox's settings can't be changed from here.")
    return context.settings


def _amend(context: Context, settings: Mapping[str, object]) -> Response[Changed]:
    kept = _kept(context)
    response = _configure(context.box, lambda now: now.replace(**settings))
    kept.set_since = {**kept.set_since, **settings}
    return replace(response, text=response.text or "That is so already.")


def _configure(box: Sandbox, change: Callable[[SandboxPolicy], SandboxPolicy]) -> Response[Changed]:
    """The text is empty if nothing was done."""
    was_running, jobs = bool(parts_of(box).runtime.running()), running_jobs(box)
    done = parts_of(box).configure(change)
    changed, text = ", ".join(done.changed), ""
    if done.restarted:
        why = f"for the change of {changed}" if changed else "to renew the mounts"
        which = "the other variables" if done.lost else "variables"
        text = f"Restarted, {why}. Files, env, cwd and {which} are kept.{ended(jobs)}"
    elif changed:
        text = f"Changed {changed}, {'with no restart' if was_running else 'for when it starts'}."
    return Response(done.changed, text, lost_variables(done.lost))


def _with_lines(response: Response[Changed], lines: Iterable[str]) -> Response[Changed]:
    return replace(response, text="\n".join(filter(None, [response.text, *lines])))


def _ports(box: Sandbox) -> list[str]:
    return [f"Port {port} is at {port_url(box.host_port(port))}" for port in box.policy.ports]


def _allowing(policy: SandboxPolicy, words: Iterable[str]) -> dict[str, object]:
    entries = {entry.lower(): entry for entry in hosts.entries_of(policy.network)}
    before = len(entries)
    for entry in parsing.texts(",".join(words)):
        try:
            hosts.parse_entry(entry)
        except ValueError as error:
            raise FlagError(f"Can't allow {entry!r}: {error}") from None
        entries.setdefault(entry.lower(), entry)
    return {"network": tuple(entries.values()) if len(entries) > before else policy.network}


def _revoking(policy: SandboxPolicy, words: Iterable[str]) -> dict[str, object]:
    """Raises ``FlagError`` unless every word names something that can be withdrawn."""
    settings: dict[str, object] = {}
    entries, mounts = hosts.entries_of(policy.network), policy.mounts
    for word in (part for each in words for part in _parts(policy, each)):
        named_entries = [e for e in hosts.entries_of(policy.network) if _same_entry(e, word)]
        named_mounts = [mount for mount in policy.mounts if _names_mount(word, mount)]
        if word in ("project", "packages"):
            settings["project" if word == "project" else "kernel_packages"] = False
        elif named_entries:
            entries = tuple(entry for entry in entries if entry not in named_entries)
            settings["network"] = entries
        elif named_mounts:
            mounts = tuple(mount for mount in mounts if mount not in named_mounts)
            settings["mounts"] = mounts
        else:
            wider = _covering(policy, word)
            why = f"it is allowed only as part of {wider}" if wider else "it is not granted"
            raise FlagError(
                f"Nothing was revoked. Can't revoke {word!r}: {why}. "
                f"You can revoke: {', '.join(revocable(policy)) or 'nothing'}"
            )
    return settings


def revocable(policy: SandboxPolicy) -> list[str]:
    return [
        *hosts.entries_of(policy.network),
        *(["project"] if policy.project else []),
        *(["packages"] if policy.kernel_packages else []),
        *map(_mount_name, policy.mounts),
    ]


def _covering(policy: SandboxPolicy, word: str) -> str:
    """Return an entry of ``network`` that lets this host through, or nothing."""
    with contextlib.suppress(ValueError):
        for rule in hosts.parse_entry(word):
            for entry in hosts.entries_of(policy.network):
                if hosts.AllowList.of([entry]).names(rule.host, rule.port or 443):
                    return entry
    return ""


def _dropped(before: SandboxPolicy, after: SandboxPolicy, names: Iterable[str]) -> str:
    """List what these settings had and no longer have. A variable's value is never shown."""
    lost = []
    for name in names:
        old, new = getattr(before, name), getattr(after, name)
        if name == "network":
            old, new = hosts.entries_of(before.network), hosts.entries_of(after.network)
        if isinstance(old, Mapping):
            text = ",".join(str(key) for key in old if key not in new or old[key] != new[key])
        elif SETTINGS[name].many:
            gone = [each for each in old or () if each not in (new or ())]
            text = ",".join(_mount_name(e) if isinstance(e, Mount) else e for e in gone)
        elif old == new or old is None:
            text = ""
        else:
            text = parsing.show_size(old) if name in _SIZES else str(old).removesuffix(".0")
        if text:
            lost.append(f"{flag(name)} {text}")
    return "; ".join(lost)


def _parts(policy: SandboxPolicy, word: str) -> list[str]:
    """Commas separate, unless they are part of a mount's name."""
    return [word] if word in revocable(policy) else list(parsing.texts(word)) or [word]


def _same_entry(entry: str, word: str) -> bool:
    try:
        return hosts.parse_entry(entry) == hosts.parse_entry(word)
    except ValueError:
        return False


def _mount_name(mount: Mount) -> str:
    inside = mount.target.removeprefix(f"{WORKSPACE}/")
    return mount.target if inside in ("project", "packages") or inside[0] == "-" else inside


def _names_mount(word: str, mount: Mount) -> bool:
    if word and posixpath.normpath(posixpath.join(WORKSPACE, word)) == mount.target:
        return True
    try:
        return parse_mount(word).source == mount.source
    except PolicyError:
        return False
