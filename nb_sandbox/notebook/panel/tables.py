"""The tabs that are only read, as HTML. All text in them passes through ``PanelModel.html``."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from ...core.internal import HistoryEntry, Variable, Visit
from ...core.status import Status, port_url
from . import formats
from .model import PanelModel

NOT_RUNNING = "The sandbox is not running. A cell, or Start, starts it."

_TITLES = {"cpus": "CPUs", "pids": "Processes", "read_only": "Read-only"}
_KINDS = {"shell": "bash"}
_BREAK = '<span class="nbs-dim"> ↵ </span>'


def empty(text: str) -> str:
    return f'<div class="nbs-empty">{text}</div>'


def protections(model: PanelModel, status: Status) -> str:
    if not status.protections:
        return empty(NOT_RUNNING)
    items = [
        _item(
            "on" if each.enforced else "off",
            _TITLES.get(name, name.replace("_", " ").capitalize()),
            model.html(f"{each.detail}. {each.fix}" if each.fix else each.detail, 600),
        )
        for name, each in status.protections.items()
    ]
    policy = status.policy
    opened = {
        "Allowed hosts": "any public host"
        if policy.network is True
        else ", ".join(policy.network or ()),
        "Mounts": ", ".join(map(str, policy.mounts)),
        "Ports": ", ".join(f"{port} at {port_url(host)}" for port, host in status.ports.items()),
        "Recovery": status.recovery,
    }
    items += [_item("note", name, model.html(text, 600)) for name, text in opened.items() if text]
    return f'<div class="nbs-grid">{"".join(items)}</div>'


def variables(model: PanelModel, found: Sequence[Variable]) -> str:
    rows = [[model.html(text) for text in (v.name, v.type_name, v.summary)] for v in found]
    return _table({"Name": "code", "Type": "dim", "Value": "code wide"}, rows, "No variables yet.")


def environment(model: PanelModel, status: Status) -> str:
    if not status.protections:
        return empty(NOT_RUNNING)
    rows = [[model.html(name), model.html(text)] for name, text in status.env.items()]
    cwd = ['<span class="nbs-dim">cwd</span>', model.html(status.cwd)]
    return _table({"Name": "code", "Value": "code wide"}, [cwd, *rows], "")


def history(model: PanelModel, entries: Sequence[HistoryEntry]) -> str:
    rows = []
    for entry in reversed(entries):
        lines = [model.html(line, 120) for line in _lines(model, entry.command)[:8]]
        whole = "&#10;".join(lines)
        failed = entry.status == "error" and entry.kind in ("shell", "exec")
        rows.append(
            [
                formats.clock(entry.ended),
                _KINDS.get(entry.kind, entry.kind),
                f'<span title="{whole}">{_BREAK.join(lines)}</span>',
                _badge(
                    f"exit {entry.returncode}" if failed else entry.status, entry.status == "ok"
                ),
                formats.duration(entry.elapsed),
            ]
        )
    heads = {"Ended": "dim", "Kind": "dim", "Code": "code wide cut", "Result": "", "Took": "number"}
    return _table(heads, rows, "Nothing has run yet.")


def traffic(model: PanelModel, status: Status, visits: Sequence[Visit]) -> str:
    rows = [
        [
            formats.clock(visit.time),
            model.html(f"{visit.host}:{visit.port}"),
            _badge("allowed" if visit.allowed else "blocked", visit.allowed),
            model.html(visit.reason),
            formats.size(visit.sent) if visit.allowed else "",
            formats.size(visit.received) if visit.allowed else "",
        ]
        for visit in reversed(visits)
    ]
    heads = {"Time": "dim", "Host": "code", "Result": "", "": "dim wide"}
    nothing = "No connection has been asked for."
    if status.policy.engine_network:
        nothing = "The sandbox is on the engine's own network, whose traffic is not seen here."
    return _table(heads | {"Sent": "number", "Received": "number"}, rows, nothing)


def first_line(model: PanelModel, command: str) -> str:
    return "".join(_lines(model, command)[:1])


def _lines(model: PanelModel, command: str) -> list[str]:
    # Masked first, since a secret can span lines.
    return [line.expandtabs(4) for line in model.mask(command).splitlines() if line.strip()]


def _item(kind: str, title: str, detail: str) -> str:
    mark, meaning = {"on": ("✓", "in force"), "off": ("!", "not in force"), "note": ("i", "")}[kind]
    return (
        f'<div class="nbs-item"><span class="nbs-mark nbs-{kind}" title="{meaning}">{mark}</span>'
        f'<span>{html.escape(title)}</span><span class="nbs-dim">{detail}</span></div>'
    )


def _badge(text: str, good: bool) -> str:
    return f'<span class="nbs-badge nbs-{"on" if good else "bad"}">{text}</span>'


def _table(heads: dict[str, str], rows: Iterable[Sequence[str]], nothing: str) -> str:
    """``heads`` maps each column's title to its styles. ``rows`` hold HTML."""
    styles = [" ".join(f"nbs-{name}" for name in names.split()) for names in heads.values()]

    def line(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return "<tr>" + "".join(f'<{tag} class="{s}">{cell}</{tag}>' for s, cell in pairs) + "</tr>"

    body = "".join(line("td", cells) for cells in rows)
    if not body:
        return empty(nothing)
    return f"<table><thead>{line('th', heads)}</thead><tbody>{body}</tbody></table>"
