"""What a view is told of a sandbox, as JSON, and when to look again. All its text is masked."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ..api.sandbox import Sandbox, parts_of
from ..api.status import Status, allowed_hosts, port_url
from ..client.network import Visit
from ..config.destinations import describe
from ..config.mounts import notebook_path
from ..protocol.text import one_line
from ..runtime.naming import open_notebook
from ..system.events import Subscriber
from .commands import Context, Response, command
from .jobs import jobs
from .lifecycle import undo_top
from .log import outcome_of

Json = dict[str, Any]

MAX_HISTORY = 100

_TITLES = {"cpus": "CPUs", "pids": "Processes", "read_only": "Read-only"}


@command(watchers="record")
def overview(context: Context) -> Response[Json]:
    """Give all that the sidebar shows at a glance. It starts nothing."""
    box, status = context.box, context.box.status()
    parts, policy, is_live = parts_of(box), status.policy, bool(status.protections)
    folder, waiting = parts.project.waiting()
    is_left = parts.runtime.front_end.is_visitor
    shown = {
        "state": status.state,
        "live": is_live,
        "dormant": not (is_left or parts.runtime.engine_name) and parts.runtime.store.exists(),
        "left": is_left,
        "engine": status.engine,
        "reason": line(box, status.reason, 1000),
        "cwd": line(box, status.cwd),
        "processes": status.processes,
        "memory": status.memory,
        "container": status.container,
        "cpuSeconds": status.cpu_seconds,
        "limits": {"memory": policy.memory, "cpus": policy.cpus, "timeout": policy.timeout},
        "cpusEnforced": not is_live or status.protections["cpus"].enforced,
        "calls": calls(context).value,
        "jobs": [asdict(row) for row in reversed(jobs(context).value)],
        "undoDepth": status.undo_depth,
        "undo": status.undo,
        "undoTop": undo_top(box, status),
        "project": line(box, policy.project or (folder if waiting or is_left else ""), 1000),
        "waiting": waiting,
        "environment": line(box, status.environment),
        "building": building(box),
        "hasProject": bool(policy.project),
        "protections": _protections(box, status),
        "env": [[line(box, name), line(box, text)] for name, text in status.env.items()],
        "history": _history(box),
        "traffic": _traffic(box),
        "engineNetwork": bool(policy.engine_network),
    }
    return Response(shown)


@command()
def calls(context: Context) -> Response[list[Json]]:
    """List the user's calls that have not ended, each by a number that is used only once."""
    box, now = context.box, time.monotonic()
    running = [
        {
            "number": call.number,
            "code": "".join(_lines(box, call.command)[:1]),
            "elapsed": now - call.started,
            "limit": call.timeout,
        }
        for call in sorted(parts_of(box).runtime.visible_calls(), key=lambda call: call.number)
    ]
    return Response(running)


def building(box: Sandbox) -> str:
    """The latest line about a build that is under way."""
    return line(box, parts_of(box).packages.activity)


def subscribe(box: Sandbox, subscriber: Subscriber) -> Callable[[], object]:
    """Hear of each change, as ``Events`` describes. Returns the function that ends that."""
    return parts_of(box).runtime.events.subscribe(subscriber)


def mask(box: Sandbox, text: str) -> str:
    # The sandbox cuts long names and values short, and may have cut through a secret.
    return parts_of(box).runtime.masks().mask_cut_short(text)


def line(box: Sandbox, text: str, limit: int = 300) -> str:
    text = mask(box, text)
    return one_line(text if len(text) <= limit else text[: limit - 1] + "…", limit)


def short_name(box: Sandbox) -> str:
    """A notebook's own sandbox is named by the notebook's whole path."""
    if box.name is None:
        return "this notebook" if parts_of(box).runtime.front_end.follows_notebook else "unnamed"
    name = (box.name == str(notebook_path()) and notebook_now()) or box.name
    return line(box, os.path.basename(name) if os.path.isabs(name) else name, 60)


def notebook_now() -> str:
    """Where this kernel's notebook is, which Jupyter told only at the start. Empty with none."""
    notebook = open_notebook()
    return notebook.path() if notebook else ""


def look_for_notebook() -> None:
    """For when it may have moved. An earlier look may have come before its server knew."""
    if (path := notebook_now()) and not os.path.exists(path) and (notebook := open_notebook()):
        notebook.record(thorough=True)


def _protections(box: Sandbox, status: Status) -> list[Json]:
    policy = status.policy
    items = [
        (
            "on" if each.enforced else "off",
            _TITLES.get(name, name.replace("_", " ").capitalize()),
            f"{each.detail}. {each.fix}" if each.fix else each.detail,
        )
        for name, each in status.protections.items()
    ]
    opened = {
        "Project": policy.project,
        "Environment": status.environment,
        "Models": ", ".join(policy.models),
        "Allowed hosts": allowed_hosts(policy),
        "Secrets": describe(policy.secrets),
        "Mounts": ", ".join(map(str, policy.mounts)),
        "Ports": ", ".join(f"{port} at {port_url(host)}" for port, host in status.ports.items()),
        "Recovery": status.recovery,
    }
    items += [("note", name, text) for name, text in opened.items() if text]
    return [
        {"kind": kind, "title": name, "detail": line(box, text, 600)} for kind, name, text in items
    ]


def _history(box: Sandbox) -> list[Json]:
    rows = []
    for entry in parts_of(box).runtime.history.entries()[::-1][:MAX_HISTORY]:
        rows.append(
            {
                "number": entry.number,
                "ended": entry.ended,
                "kind": "bash" if entry.kind == "shell" else entry.kind,
                "lines": _lines(box, entry.command),
                "result": outcome_of(entry),
                "elapsed": entry.elapsed,
            }
        )
    return rows


def _traffic(box: Sandbox) -> list[Json]:
    """Of a sandbox that has stopped, only what was blocked is known."""
    runtime = parts_of(box).runtime
    if client := runtime.running():
        visits = client.network.traffic.recent()
    else:
        visits = [Visit(e.time, e.host, e.port, False, e.reason) for e in runtime.history.blocked()]
    return [
        {
            "time": visit.time,
            "host": line(box, f"{visit.host}:{visit.port}"),
            "allowed": visit.allowed,
            "reason": line(box, visit.reason),
            "sent": visit.sent,
            "received": visit.received,
        }
        for visit in reversed(visits)
    ]


def _lines(box: Sandbox, command: str) -> list[str]:
    # Masked first, since a secret can span lines.
    lines = [each for each in mask(box, command).splitlines() if each.strip()]
    return [one_line(each.expandtabs(4), 120) for each in lines[:8]]
