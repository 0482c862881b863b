"""What a view is told of a sandbox, as JSON. All its text is masked."""

from __future__ import annotations

import os
from typing import Any

from ...api.sandbox import Sandbox
from ...api.status import Status, allowed_hosts, port_url
from ...config.destinations import describe
from ...protocol.text import one_line
from .host import CellRun

Json = dict[str, Any]

_TITLES = {"cpus": "CPUs", "pids": "Processes", "read_only": "Read-only"}


def mask(box: Sandbox, text: str) -> str:
    # The sandbox cuts long names and values short, and may have cut through a secret.
    return box.internal.mask(text, cut_short=True)[0]


def line(box: Sandbox, text: str, limit: int = 300) -> str:
    text = mask(box, text)
    return one_line(text if len(text) <= limit else text[: limit - 1] + "…", limit)


def key_of(box: Sandbox) -> str:
    return f"{id(box):x}"


def short_name(box: Sandbox) -> str:
    """A notebook's own sandbox is named by the notebook's whole path."""
    if box.name is None:
        return "this notebook" if box.internal.front_end.follows_notebook else "unnamed"
    return line(box, os.path.basename(box.name) if os.path.isabs(box.name) else box.name, 60)


def of_cell(cell: str, run: CellRun) -> Json:
    box, question = run.box(), run.question
    calls = box.internal.running() if box and run.is_running else {}
    latest = calls[max(calls)] if calls else None
    return {
        "id": cell,
        "running": run.is_running,
        "clock": latest and {"elapsed": latest.elapsed, "limit": latest.timeout},
        "offers": [{"key": each.key, "label": each.label} for each in run.offers if each.stands()],
        "question": question and {"key": question.key, "text": question.text},
    }


def of_sandbox(box: Sandbox, status: Status) -> Json:
    policy, is_live = status.policy, bool(status.protections)
    calls = [
        {
            "number": number,
            "code": "".join(_lines(box, call.command)[:1]),
            "elapsed": call.elapsed,
            "limit": call.timeout,
        }
        for number, call in sorted(box.internal.running().items())
    ]
    return {
        "state": status.state,
        "live": is_live,
        "engine": status.engine,
        "reason": line(box, status.reason, 1000),
        "cwd": line(box, status.cwd),
        "processes": status.processes,
        "memory": status.memory,
        "limits": {"memory": policy.memory, "cpus": policy.cpus, "timeout": policy.timeout},
        "cpusEnforced": not is_live or status.protections["cpus"].enforced,
        "calls": calls,
        "undoDepth": status.undo_depth,
        "undo": status.undo,
        "project": line(box, policy.project or "", 1000),
        "protections": _protections(box, status),
        "env": [[line(box, name), line(box, text)] for name, text in status.env.items()],
        "history": _history(box),
        "traffic": _traffic(box),
        "engineNetwork": bool(policy.engine_network),
    }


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
    for entry in reversed(box.internal.history()):
        failed = entry.status == "error" and entry.kind in ("shell", "exec")
        rows.append(
            {
                "ended": entry.ended,
                "kind": "bash" if entry.kind == "shell" else entry.kind,
                "lines": _lines(box, entry.command),
                "result": f"exit {entry.returncode}" if failed else entry.status,
                "elapsed": entry.elapsed,
            }
        )
    return rows


def _traffic(box: Sandbox) -> list[Json]:
    return [
        {
            "time": visit.time,
            "host": line(box, f"{visit.host}:{visit.port}"),
            "allowed": visit.allowed,
            "reason": line(box, visit.reason),
            "sent": visit.sent,
            "received": visit.received,
        }
        for visit in reversed(box.internal.traffic())
    ]


def _lines(box: Sandbox, command: str) -> list[str]:
    # Masked first, since a secret can span lines.
    lines = [each for each in mask(box, command).splitlines() if each.strip()]
    return [one_line(each.expandtabs(4), 120) for each in lines[:8]]
