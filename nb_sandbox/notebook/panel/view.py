"""``PanelView``: one panel, from the cell that shows it until it is closed or replaced."""

from __future__ import annotations

import threading
import weakref
from importlib import resources
from typing import Any

import ipywidgets as widgets

from ...core import registry
from ...core.internal import Visit
from ...core.sandbox import Sandbox
from ...core.status import Status
from ...events import Event
from . import parts, tables
from .controls import Controls
from .footer import Footer
from .jobs import Jobs
from .meters import Meters
from .model import PanelModel, short_name
from .tabs import Tabs
from .watcher import Watcher

STOP_MAY_BE_QUEUED = (
    "If Stop has no effect, the click is waiting for the cell: use Jupyter's interrupt button (■)."
)

_open_panels: list[PanelView] = []


class PanelView:
    """Owns the panel's widgets, its watcher, its jobs and its subscriptions.

    Clicks and IPython's events come on the kernel's threads, and the watcher draws on its own.
    The lock keeps a redraw apart from closing, and from a change of the sandbox on show.
    """

    def __init__(self, shell: Any, model: PanelModel) -> None:
        self._shell, self._opened_for = shell, weakref.ref(model.box)
        self._cell = _request(shell).get("cellId")
        self._cell_is_running = True
        if self._cell is None:
            # A front end that doesn't name its cells can't tell us that this one was run again.
            for other in list(_open_panels):
                if other.is_in_unnamed_cell_for(model.box):
                    other.close()
        self._lock = threading.RLock()
        self._version = 0
        """Goes up whenever the files or the variables may have changed."""
        self._stored_at: int | None = None
        self._variables_at: int | None = None
        self._traffic: list[Visit] = []
        self._watcher = Watcher(self._draw)
        self._footer = Footer()
        self._jobs = Jobs(self._footer, self._refresh)
        self._tabs = Tabs(model, self._jobs, self._footer, self._refresh)
        self._controls = Controls(lambda: self._tabs.model, self._jobs, self._footer)
        self._meters = Meters()
        self._picker = parts.Selector[weakref.ref[Sandbox]](widgets.Dropdown(), self._pick)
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
        self.root.set_trait("_view_count", 0)  # A number asks the front end to keep count.
        self.root.observe(self._views_changed, "_view_count")
        self.root.observe(lambda _: self.close(), "comm")
        self._events = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell}
        for event, callback in self._events.items():
            shell.events.register(event, callback)
        self._leave_registry = registry.events.subscribe(self._on_event)
        self._leave_sandbox = model.box.internal.subscribe(self._on_event)
        _open_panels.append(self)
        self._draw()
        self._watcher.start()

    def is_in_unnamed_cell_for(self, box: Sandbox) -> bool:
        return self._cell is None and self._opened_for() is box

    def close(self) -> None:
        if self not in _open_panels:
            return
        _open_panels.remove(self)
        self._watcher.stop()
        for scope in self._jobs.scopes:
            scope.cancel()
        for event, callback in self._events.items():
            self._shell.events.unregister(event, callback)
        with self._lock:
            self._leave_registry()
            self._leave_sandbox()
            for part in (self._tabs, self._controls, self._footer):
                part.close()
            parts.close(self.root)

    def _before_cell(self, info: object = None) -> None:
        self._jobs.wait_for_blocking()
        self._cell_is_running = True
        self._footer.clear()
        request = _request(self._shell)
        if self._cell and self._cell in (request.get("cellId"), *request.get("deletedCells", ())):
            self.close()

    def _after_cell(self, result: object = None) -> None:
        self._cell_is_running = False
        self._version += 1
        self._watcher.redraw_soon()

    def _on_event(self, event: Event) -> None:
        if event in ("state", "history"):
            self._version += 1
        self._watcher.redraw_soon()

    def _views_changed(self, change: Any) -> None:
        """A cleared output has no view. It is not closed, since Undo can bring it back."""
        if change["new"]:
            self._watcher.start()
        else:
            self._watcher.stop()

    def _refresh(self) -> None:
        self._version += 1
        self._watcher.redraw_now()

    def _pick(self, reference: weakref.ref[Sandbox]) -> None:
        with self._lock:
            before, box = self._tabs, reference()
            if box is not None and box is not before.model.box:
                self._footer.clear()
                self._tabs = Tabs(PanelModel(box), self._jobs, self._footer, self._refresh)
                self._tabs.widget.selected_index = before.widget.selected_index
                self._body.children = [self._tabs.widget]
                before.close()
                self._leave_sandbox()
                self._leave_sandbox = box.internal.subscribe(self._on_event)
        self._refresh()

    def _draw(self) -> bool:
        tabs, version = self._tabs, self._version
        model, status = tabs.model, tabs.model.box.status()
        with self._lock:
            if self not in _open_panels or tabs is not self._tabs:
                return True
            options = [
                (model.line(short_name(box), 60), weakref.ref(box))
                for box in registry.all_sandboxes()
            ]
            self._picker.fill(options, weakref.ref(model.box))
            self._state.value = _state(model, status)
            self._controls.show(model)
            self._meters.show(status)
            self._footer.rest(self._at_rest(model, status))
            tabs.show(status)
            if self._stored_at != version and tabs.list_stored():
                self._stored_at = version
            if self._variables_at != version and tabs.list_variables():
                self._variables_at = version
        listed = self._stored_at == self._variables_at == version
        # An open connection's byte counts grow with no event.
        before, self._traffic = self._traffic, model.box.internal.traffic()
        busy = status.running or self._jobs.scopes or self._meters.cores
        return bool(busy or not listed or before != self._traffic)

    def _at_rest(self, model: PanelModel, status: Status) -> str:
        if self._cell_is_running and (status.running or self._jobs.scopes):
            text = STOP_MAY_BE_QUEUED
        elif status.protections:
            noun = "process" if status.processes == 1 else "processes"
            text = f"{status.processes} {noun}, in {status.cwd}"
        else:
            text = status.reason
        return f'<div class="nbs-dim">{model.html(text)}</div>'


def _state(model: PanelModel, status: Status) -> str:
    detail = f"on {model.html(status.engine)}" if status.protections else ""
    if status.running:
        oldest = max(status.running, key=lambda call: call.elapsed)
        code = model.html(tables.first_line(model, oldest.command), 120)
        more = f" and {len(status.running) - 1} more" if len(status.running) > 1 else ""
        detail = f'<span class="nbs-code">{code}</span>{more}'
    return (
        f'<div class="nbs-line"><span class="nbs-state nbs-{status.state}">{status.state}</span>'
        f'<span class="nbs-dim">{detail}</span></div>'
    )


def _request(shell: Any) -> dict[str, Any]:
    """What the front end has said of the cell that is being run."""
    return dict(getattr(shell, "parent_header", {}).get("metadata") or {})
