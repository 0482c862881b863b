"""The commands that show a sandbox's settings, and the lines that change them.

What the person types holds until the kernel ends. What untrusted code asks for goes to ``grants``.
"""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..api.reconfiguring import Reconfigured
from ..api.sandbox import Sandbox, parts_of
from ..api.status import Status, port_url
from ..checkpoints.losses import lost_variables
from ..config import hosts, parsing
from ..config.flags import FlagError, flag
from ..config.mounts import WORKSPACE, Mount, notebook_folder, parse_mount
from ..config.policy import SETTINGS, SandboxPolicy
from ..errors import PolicyError
from ..storage.record import Choice
from . import repository
from .commands import Context, Response, Risk, Speaker, command
from .grants import MAX_HOSTS_IN_A_LINE, Access, mount_word, word_for
from .jobs import ended, running_jobs
from .layers import LIMITS, Layers

Changed = tuple[str, ...]
"""The names of the settings that a command has changed."""

_SIZES = ("memory", "disk", "max_output", "max_value")


@command(watchers="record")
def status(context: Context) -> Response[Status]:
    found = context.box.status()
    answers = Access(context).answers() if context.settings else []
    return Response(found, "\n".join([str(found), *answers]))


@command(refuses=Risk.WIDENS)
def start(
    context: Context, settings: Mapping[str, object] | None = None, resume: bool = False
) -> Response[Changed]:
    """Start unless it is running. ``settings`` replace all that earlier lines have given."""
    box, response, lost = context.box, Response[Changed](()), ""
    before, was_running = box.policy, bool(parts_of(box).runtime.running())
    if settings is None:
        started(context).start(resume=resume)
    else:
        layers = context.layers
        earlier = layers.lines
        response = reported(box, lambda: layers.replace_lines(context, settings))
        try:
            started(context).start(resume=resume)
        except BaseException:
            # So that the next cell goes back to them.
            layers.lines = earlier
            raise
        lost = _dropped(before, box.policy, earlier)
    if not was_running:
        response = replace(response, text=f"Started on {parts_of(box).runtime.engine_name}.")
    if lost:
        lost = f"start replaces the settings of every earlier line, so it dropped: {lost}"
    return _with_lines(response, [lost, *_ports(box)])


@command(asks=Risk.WIDENS, name="set")
def change(context: Context, settings: Mapping[str, object]) -> Response[Changed]:
    if context.speaker is Speaker.UNTRUSTED:
        if not can_be_asked_for(settings):
            raise PolicyError("A cell can ask only for its own folder, and for packages.")
        access = Access(context)
        if set(settings) & set(repository.ENVIRONMENT[1:]):
            access.ask_for_build({n: v for n, v in settings.items() if n in repository.ENVIRONMENT})
        elif "requirements" in settings:
            access.ask_for_repository(needs_file=True)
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
    """Withdraw what the person chose. A typed line also takes away what lines and config gave."""
    box, layers = context.box, context.layers
    is_typed = context.speaker is not Speaker.UNTRUSTED
    chosen = [each for each in layers.grants().chosen if is_typed or _narrows(each, layers)]
    known = [*map(word_for, chosen), *(revocable(box.policy) if is_typed else [])]
    words = [part for each in grants for part in _parts(known, each)]
    named = {word: [each for each in chosen if _names(word, each)] for word in words}
    others = [word for word in words if not named[word]]
    if is_typed:
        _revoking(box.policy, others, known)
    elif others:
        raise FlagError(
            f"Nothing was revoked. You have not granted {others[0][:80]!a}. "
            f"You can revoke: {', '.join(known) or 'nothing'}"
        )
    response = Response[Changed](())
    if found := [choice for each in named.values() for choice in each]:
        response = reported(box, lambda: layers.withdraw(context, found), "Revoked.")
    if not is_typed:
        return _with_lines(response, [f"Still granted: {Access(context).listed()}."])
    if others := [word for word in words if word in others or word in revocable(box.policy)]:
        rest = _amend(context, _revoking(box.policy, others, known))
        changed, notices = (*response.value, *rest.value), [*response.notices, *rest.notices]
        response = _with_lines(Response(changed, response.text, notices), [rest.text])
    still = [
        f"{word} is still allowed, wholly or in part, by {wider}"
        for word in words
        if (wider := _covering(box.policy, word))
    ]
    return _with_lines(response, still)


def has_project(box: Sandbox) -> bool:
    """Changes also wait for a folder that it had earlier."""
    return bool(box.policy.project or parts_of(box).project.waiting()[1])


def started(context: Context) -> Sandbox:
    """Start it with what the person chose, unless it is running."""
    if context.settings:
        context.settings.start()
    return context.box


def reported(box: Sandbox, change: Callable[[], Reconfigured], lead: str = "") -> Response[Changed]:
    """Make a change of settings. With no ``lead``, the text is empty if nothing was done."""
    was_running, jobs = bool(parts_of(box).runtime.running()), running_jobs(box)
    done = change()
    changed, text = ", ".join(done.changed), ""
    if done.restarted:
        why = f"for the change of {changed}" if changed else "to renew the mounts"
        rest = ", apart from what follows" if done.lost else ""
        text = f"Restarted, {why}. Files, env, cwd and variables are kept{rest}.{ended(jobs)}"
    elif changed and not lead:
        text = f"Changed {changed}, {'with no restart' if was_running else 'for when it starts'}."
    return Response(done.changed, f"{lead} {text}".strip(), lost_variables(done.lost))


def can_be_asked_for(settings: Mapping[str, object]) -> bool:
    """Whether these are only the notebook's own folder, and packages and the ways to build them."""

    def is_askable(name: str, value: str) -> bool:
        if name in ("project", "requirements"):
            return os.path.normpath(value) in (".", str(notebook_folder()))
        if name == "build_network":
            entries = value.split(",")
            return len(entries) <= MAX_HOSTS_IN_A_LINE and all(
                map(repository.is_open_to_builds, entries)
            )
        wanted = {"kernel_packages": True, "pins": False}.get(name)
        return name == "python" or (parsing.is_switch(value) and parsing.switch(value) is wanted)

    return bool(settings) and all(is_askable(name, str(v)) for name, v in settings.items())


def _amend(context: Context, settings: Mapping[str, object]) -> Response[Changed]:
    response = reported(context.box, lambda: context.layers.set_lines(context, settings))
    return replace(response, text=response.text or "That is so already.")


def _narrows(choice: Choice, layers: Layers) -> bool:
    """Whether to withdraw it can only take something away. The kernel's own may be the larger."""
    is_replaced = choice.name in ("project", "requirements") and getattr(layers.base, choice.name)
    return choice.name not in LIMITS and not is_replaced


def _names(word: str, choice: Choice) -> bool:
    """A host with no port stands for all of its ports."""
    if choice.name == "network":
        return word.lower() in (choice.value, choice.value.rpartition(":")[0])
    return word == word_for(choice) or (os.path.isabs(word) and word == choice.value)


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


def _revoking(policy: SandboxPolicy, words: list[str], known: list[str]) -> dict[str, object]:
    """Raises ``FlagError`` unless every word names something that can be withdrawn."""
    settings: dict[str, object] = {}
    entries, mounts = hosts.entries_of(policy.network), policy.mounts
    for word in words:
        named_entries = [e for e in hosts.entries_of(policy.network) if _same_entry(e, word)]
        named_mounts = [mount for mount in policy.mounts if _names_mount(word, mount)]
        if word in ("project", "packages"):
            settings["project" if word == "project" else "kernel_packages"] = False
        elif word == "requirements" and policy.requirements:
            settings["requirements"] = False
        elif named_entries:
            entries = tuple(entry for entry in entries if entry not in named_entries)
            settings["network"] = entries
        elif named_mounts:
            mounts = tuple(mount for mount in mounts if mount not in named_mounts)
            settings["mounts"] = mounts
        elif word in policy.models:
            settings["models"] = tuple(model for model in policy.models if model not in words)
        else:
            wider = _covering(policy, word)
            why = f"it is allowed only as part of {wider}" if wider else "it is not granted"
            raise FlagError(
                f"Nothing was revoked. Can't revoke {word!r}: {why}. "
                f"You can revoke: {', '.join(dict.fromkeys(known)) or 'nothing'}"
            )
    return settings


def revocable(policy: SandboxPolicy) -> list[str]:
    return [
        *hosts.entries_of(policy.network),
        *(["project"] if policy.project else []),
        *(["requirements"] if policy.requirements else []),
        *(["packages"] if policy.kernel_packages else []),
        *(mount_word(mount.target) for mount in policy.mounts),
        *policy.models,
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
            text = ",".join(mount_word(e.target) if isinstance(e, Mount) else e for e in gone)
        elif old == new or old is None:
            text = ""
        else:
            text = parsing.show_size(old) if name in _SIZES else str(old).removesuffix(".0")
        if text:
            lost.append(f"{flag(name)} {text}")
    return "; ".join(lost)


def _parts(known: list[str], word: str) -> list[str]:
    """Commas separate, unless they are part of a mount's name."""
    return [word] if word in known else list(parsing.texts(word)) or [word]


def _same_entry(entry: str, word: str) -> bool:
    try:
        return hosts.parse_entry(entry) == hosts.parse_entry(word)
    except ValueError:
        return False


def _names_mount(word: str, mount: Mount) -> bool:
    if word and posixpath.normpath(posixpath.join(WORKSPACE, word)) == mount.target:
        return True
    try:
        return parse_mount(word).source == mount.source
    except PolicyError:
        return False
