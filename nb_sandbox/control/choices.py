"""The commands by which the person chooses settings, in the sidebar or by a button.

A choice is remembered for the notebook. No line of a cell leads here.
"""

from __future__ import annotations

import itertools
import math
import os
import posixpath
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..api.sandbox import parts_of
from ..config import hosts
from ..config.mounts import Mount, notebook_folder
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxError
from ..project.changes import visible
from ..storage.record import Choice
from . import folders
from .commands import NO_SETTINGS, Context, Question, Response, Risk, Speaker, command
from .grants import Access, can_ask_for, refused_hosts
from .layers import LIMITS, Layers, check_host, label
from .overview import mask
from .settings import Changed, reported

MAX_VALUE = 4096

_TITLES = {"memory": "Memory", "timeout": "Time", "cpus": "CPUs"}


@command(watchers="record")
def choices(context: Context) -> Response[dict[str, Any]]:
    """Give what can be chosen and what was, as JSON. It starts nothing."""
    policy, layers = context.box.policy, context.settings
    notes = layers.notes() if layers else {}
    projects = folders.projects(distrusted=layers.distrusts) if layers and layers.is_open else []
    own = str(notebook_folder().resolve())
    shown = {
        "locked": _why_locked(context),
        "problem": layers.remembered.problem if layers else "",
        "limits": [
            {
                "name": name,
                "title": title,
                "value": _typed(policy, name),
            }
            for name, title in _TITLES.items()
        ],
        "folders": [
            {"value": path, "label": "This notebook's folder" if path == own else visible(path)}
            for path in projects
        ],
        "project": os.path.realpath(policy.project) if policy.project else "",
        "chosen": [
            {"name": each.name, "value": each.value, "label": label(each), "note": note}
            for each, note in notes.items()
        ],
    }
    return Response(shown)


@command(refuses=Risk.WIDENS)
def choose(context: Context, name: str, value: str) -> Response[Changed]:
    """Set a limit or the project, add a host or a folder, use the requirements, or show scripts."""
    layers = open_layers(context)
    if name == "requirements":
        (access := Access(context)).ask_for_repository(needs_file=True)
        return access.response()
    if not (isinstance(value, str) and value.strip() and len(value) <= MAX_VALUE):
        raise PolicyError("Nothing was changed. Give a value.")
    if name in (*LIMITS, "interactive_html"):
        choice = Choice(name, value.strip())
    elif name == "network":
        choice = host_choice(value.strip())
    elif name == "mounts":
        choice = _folder_to_read(context, value.strip())
    elif name == "project":
        folders.check_project(value, distrusted=layers.distrusts)
        if value not in folders.projects(distrusted=layers.distrusts):
            raise PolicyError(f"{visible(value)} is not in the notebook's repository.")
        choice = Choice(name, value)
    else:
        raise PolicyError(f"{name!a:.80} is not a setting that can be chosen here.")
    return remember(context, choice)


@command(asks=Risk.WIDENS | Risk.EXPOSES)
def allow_blocked(context: Context, host: str) -> Response[tuple[str, ...]]:
    """The sandbox chose the name, so the question is the one that untrusted code gets."""
    if host not in blocked(context):
        raise SandboxError("That host is no longer waiting to be allowed.")
    (access := Access(replace(context, speaker=Speaker.UNTRUSTED))).ask_for_host(host)
    return access.response()


@command(refuses=Risk.WIDENS)
def withdraw(context: Context, name: str, value: str) -> Response[Changed]:
    """To withdraw a low limit raises it, so untrusted code has only ``revoke``."""
    layers = open_layers(context)
    found = [each for each in layers.grants().chosen if (each.name, each.value) == (name, value)]
    if not found:
        raise SandboxError("That is withdrawn already.")
    text = f"Withdrawn: {label(found[0])}."
    return reported(context.box, lambda: layers.withdraw(context, found), text)


@command(refuses=Risk.WIDENS)
def more_time(context: Context, call: int, seconds: float) -> Response[float]:
    """Add to the limit of one running call, and give its new limit."""
    if context.settings:
        open_layers(context)
    if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise PolicyError("More time is a number of seconds above 0.")
    for each in parts_of(context.box).runtime.visible_calls():
        if each.number == call and each.extend(seconds):
            return Response(each.timeout, f"It may now run for {each.timeout:g} s.")
    raise SandboxError("No time was added: that code has ended, or has no limit.")


def remember(context: Context, choice: Choice) -> Response[Changed]:
    """The person has agreed to it already."""
    layers = open_layers(context)
    text = f"Remembered for this notebook: {label(choice)}."
    return reported(context.box, lambda: layers.choose(context, choice), text)


def blocked(context: Context) -> list[str]:
    """The hosts that were blocked, and that a click could still allow, the latest first."""
    box = context.box
    client = parts_of(box).runtime.running()
    visits = client.network.traffic.recent() if client and is_open(context) else []
    latest = {(visit.host, visit.port): visit for visit in visits}
    places = [
        (visit.host, visit.port)
        for visit in sorted(latest.values(), key=lambda visit: -visit.time)
        if not visit.allowed and can_ask_for(box, visit.host, visit.port)
    ]
    refused = refused_hosts(box) if places else set()
    entries = [hosts.authority(host, port) for host, port in places if host not in refused]
    # A name that holds a private value can't be shown, so it can't be agreed to.
    return [entry for entry in entries if mask(box, entry) == entry]


def is_open(context: Context) -> bool:
    return not _why_locked(context)


def is_live(name: str) -> bool:
    """Whether it can change under a running cell."""
    return name in (*LIMITS, "network", "interactive_html")


def open_layers(context: Context) -> Layers:
    if why := _why_locked(context):
        raise PolicyError(why)
    return context.layers


def host_choice(entry: str) -> Choice:
    """Each host has one spelling."""
    check_host(entry := entry.lower())
    rule = hosts.parse_entry(entry)[0]
    is_exact = entry not in hosts.PRESETS and not rule.wildcard
    return Choice("network", hosts.authority(rule.host, rule.port) if is_exact else entry)


def _why_locked(context: Context) -> str:
    if context.settings is None:
        return NO_SETTINGS
    if not context.settings.is_open:
        return "This kernel has settings of its own, which can't be changed from here."
    return ""


def _folder_to_read(context: Context, path: str) -> Choice:
    """It appears in /workspace under its own name, with a number if that would hide something."""
    mount, layers, policy = Mount(path), context.layers, context.box.policy
    if layers.distrusts:
        folders.check_way_to(path)
    folders.check_readable(mount, policy.state_dir)
    if why := folders.why_private(mount.source):
        text = f"Let the sandbox read all of this folder?\n    {visible(mount.source)}\n{why}"
        context.confirm(Question(Risk.WIDENS | Risk.EXPOSES, text, "Allow"))
    taken = {each.target for each in policy.mounts if each.source != mount.source}
    taken |= {each.target for each in layers.grants().chosen if each.value != mount.source}
    top = Path(policy.project or notebook_folder())

    def is_free(target: str) -> bool:
        there = top / posixpath.basename(target)
        hides = os.path.lexists(there) and os.path.realpath(there) != mount.source
        return not (hides or target in taken)

    numbered = (f"{mount.target}-{number}" for number in itertools.count(2))
    target = next(filter(is_free, itertools.chain([mount.target], numbered)))
    return Choice("mounts", mount.source, target)


def _typed(policy: SandboxPolicy, name: str) -> str:
    value = getattr(policy, name)
    return show_size(value) if name == "memory" and value else f"{value:g}"
