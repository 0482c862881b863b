"""``Frame``: one panel, from the cell that shows it until it is closed or replaced."""

from __future__ import annotations

import threading
import weakref
from importlib import resources
from typing import Any

import ipywidgets as widgets

from ...core.registry import all_sandboxes
from ...core.sandbox import Sandbox
from ...core.status import Status
from . import parts, tables
from .controls import Controls
from .footer import Footer
from .jobs import Jobs
from .meters import Meters
from .subject import Subject, short_name
from .tabs import Tabs
from .watcher import Watcher

QUEUED = (
    "If Stop has no effect, the click is waiting for the cell: use Jupyter's interrupt button (■)."
)

_open: list[Frame] = []


class Frame:
    def __init__(self, shell: Any, subject: Subject) -> None:
        self._shell, self._first = shell, weakref.ref(subject.box)
        self._cell = _request(shell).get("cellId")
        self._cell_is_running = True
        # A front end that doesn't name its cells can't tell us that this one was run again.
        for other in list(_open):
            if other._cell is None and self._cell is None and other._first() is subject.box:
                other.close()
        self._lock = threading.RLock()
        self._changes = 0
        self._stored_at: object = None
        self._variables_at: object = None
        self._watcher = Watcher(self._signs, self._draw)
        self._footer = Footer()
        self._jobs = Jobs(self._footer, self._refresh)
        self._tabs = Tabs(subject, self._jobs, self._footer, self._refresh)
        self._controls = Controls(lambda: self._tabs.subject, self._jobs, self._footer)
        self._meters = Meters()
        self._picker = parts.Choice[weakref.ref[Sandbox]](widgets.Dropdown(), self._pick)
        self._state = parts.markup("grow")
        sheet = parts.markup("sheet")
        sheet.value = (
            f"<style>{resources.files(__package__).joinpath('panel.css').read_text()}</style>"
        )
        picker = parts.styled(self._picker.widget, "picker")
        header = parts.row([picker, self._state, *self._controls.widgets], "header")
        self._body = parts.column([self._tabs.widget])
        self.root = parts.column(
            [sheet, header, self._meters.widget, self._body, self._footer.widget], "panel"
        )
        for name in ("tex2jax_ignore", "mathjax_ignore"):
            self.root.add_class(name)
        self.root._view_count = 0  # A number asks the front end to keep count.
        self.root.observe(self._views_changed, "_view_count")
        self.root.observe(lambda _: self.close(), "comm")
        self._events = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell}
        for event, callback in self._events.items():
            shell.events.register(event, callback)
        _open.append(self)
        self._draw()
        self._watcher.start()

    def close(self) -> None:
        if self not in _open:
            return
        _open.remove(self)
        self._watcher.stop()
        for scope in self._jobs.scopes:
            scope.cancel()
        for event, callback in self._events.items():
            self._shell.events.unregister(event, callback)
        with self._lock:
            for part in (self._tabs, self._controls, self._footer):
                part.close()
            parts.close(self.root)

    def _before_cell(self, info: object = None) -> None:
        self._jobs.let_cell_start()
        self._cell_is_running = True
        self._footer.clear()
        request = _request(self._shell)
        if self._cell and self._cell in (request.get("cellId"), *request.get("deletedCells", ())):
            self.close()

    def _after_cell(self, result: object = None) -> None:
        # No wake-up: a run of quick cells costs one redraw a tick, not one each.
        self._cell_is_running = False
        self._changes += 1

    def _views_changed(self, change: Any) -> None:
        """A cleared output has no view. It is not closed, since Undo can bring it back."""
        if change["new"]:
            self._watcher.start()
        else:
            self._watcher.stop()

    def _refresh(self) -> None:
        self._changes += 1
        self._watcher.wake()

    def _pick(self, reference: weakref.ref[Sandbox]) -> None:
        with self._lock:
            before, box = self._tabs, reference()
            if box is not None and box is not before.subject.box:
                self._footer.clear()
                self._tabs = Tabs(Subject(box), self._jobs, self._footer, self._refresh)
                self._tabs.widget.selected_index = before.widget.selected_index
                self._body.children = [self._tabs.widget]
                before.close()
        self._refresh()

    def _version(self) -> object:
        """Differs whenever the files or the variables may."""
        subject = self._tabs.subject
        return self._changes, subject.box.internal.is_running, subject.box.internal.history()[-1:]

    def _signs(self) -> object:
        box = self._tabs.subject.box
        api = box.internal
        calls, traffic = api.running_calls(), api.traffic()
        return self._version(), len(all_sandboxes()), api.state, box.policy, calls, traffic

    def _draw(self) -> bool:
        tabs, version = self._tabs, self._version()
        subject, status = tabs.subject, tabs.subject.box.status()
        with self._lock:
            if self not in _open or tabs is not self._tabs:
                return True
            options = [
                (subject.line(short_name(box), 60), weakref.ref(box)) for box in all_sandboxes()
            ]
            self._picker.fill(options, weakref.ref(subject.box))
            self._state.value = _state(subject, status)
            self._controls.show(subject)
            self._meters.show(status)
            self._footer.rest(self._at_rest(subject, status))
            tabs.show(status)
            if self._stored_at != version and tabs.list_stored():
                self._stored_at = version
            if self._variables_at != version and tabs.list_variables():
                self._variables_at = version
        listed = self._stored_at == self._variables_at == version
        return bool(status.running or self._jobs.scopes or self._meters.cores or not listed)

    def _at_rest(self, subject: Subject, status: Status) -> str:
        if self._cell_is_running and (status.running or self._jobs.scopes):
            text = QUEUED
        elif status.protections:
            text = f"{status.processes} process{'es' * (status.processes != 1)}, in {status.cwd}"
        else:
            text = status.reason
        return f'<div class="nbs-dim">{subject.html(text)}</div>'


def _state(subject: Subject, status: Status) -> str:
    detail = f"on {subject.html(status.engine)}" if status.protections else ""
    if status.running:
        oldest = max(status.running, key=lambda call: call.elapsed)
        code = subject.html(tables.first_line(subject, oldest.command), 120)
        more = f" and {len(status.running) - 1} more" * (len(status.running) > 1)
        detail = f'<span class="nbs-code">{code}</span>{more}'
    return (
        f'<div class="nbs-line"><span class="nbs-state nbs-{status.state}">{status.state}</span>'
        f'<span class="nbs-dim">{detail}</span></div>'
    )


def _request(shell: Any) -> dict[str, Any]:
    """What the front end has said of the cell that is being run."""
    return dict(getattr(shell, "parent_header", {}).get("metadata") or {})
