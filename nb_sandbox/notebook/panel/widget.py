"""``%sandbox panel``: the view as a widget, whose comm carries its messages."""

from __future__ import annotations

import html
from functools import cache
from importlib import resources
from importlib.util import find_spec
from typing import Any

import ipywidgets

from .host import PanelHost, cell_id
from .session import Message, PanelSession

MIME_TYPE = "application/vnd.nb-sandbox.panel+json"
_DESTRUCTIVE = ("restart", "reset", "load", "undo", "discard", "resume")
CAME_LATE = "Nothing was done, because other cells ran before the click arrived."
TO_INSTALL = "For the live panel in this editor, install anywidget where the kernel runs."

_open: dict[object, PanelWidget] = {}


def show(shell: Any, host: PanelHost, key: str, status: str) -> None:
    """Show one output, of which each editor draws the best form that it knows.

    It replaces its cell's earlier one. Where cells have no ids, that of its sandbox.
    """
    place = cell_id(shell.kernel) or key
    if earlier := _open.pop(place, None):
        earlier.close()
    widget = _open[place] = PanelWidget(shell, host, key, status)
    model = widget.model_id
    view = {"version_major": 2, "version_minor": 0, "model_id": model}
    ours = {"kernel": host.instance, "sandbox": key, "comm": model, "relay": host.is_served}
    bundle = {"application/vnd.jupyter.widget-view+json": view, MIME_TYPE: ours}
    # Not by display(), since ipywidgets cuts a widget's plain text to one short line.
    shell.display_pub.publish({**bundle, "text/plain": status})


@cache
def _anywidget_class() -> Any:
    import anywidget

    view = resources.files(__package__).joinpath("view.js").read_text("utf-8")
    return type("SandboxPanel", (anywidget.AnyWidget,), {"_esm": view})


def _new_widget(status: str) -> Any:
    """Our extension draws the view in the place of either. Other editors draw the widget itself.

    anywidget isn't required, since it runs any script that a notebook's file holds. Nor does the
    widget name a module of ours, which some editors would look for on a CDN.
    """
    if find_spec("anywidget"):
        return _anywidget_class()()
    return ipywidgets.HTML(f"<pre>{html.escape(status)}</pre>{TO_INSTALL}")


class PanelWidget:
    """Has a session only while a page shows it. Its clicks wait behind the queued cells."""

    def __init__(self, shell: Any, host: PanelHost, key: str, status: str) -> None:
        self._shell, self._host, self._key = shell, host, key
        self._session: PanelSession | None = None
        self._views: set[str] = set()
        self._cells_begun = 0
        self._widget = _new_widget(status)
        self.model_id: str = self._widget.model_id
        self._widget.on_msg(lambda _, message, buffers: self._receive(message))
        # ipykernel 7.4 routes a click to the shell that made the comm, behind the running cell,
        # even if the front end sent it to a subshell. Forgetting that shell undoes it.
        self._widget.comm.__dict__.pop("_reply_subshell_id", None)

    def close(self) -> None:
        self._end_session()
        self._widget.close()

    def _receive(self, message: Message) -> None:
        if "opened" in message:
            self._views.add(message["opened"])
            if self._session is None:
                self._session = PanelSession(self._host, self._send_to_views, self._key)
                self._shell.events.register("pre_run_cell", self._before_cell)
        elif "closed" in message:
            self._views.discard(message["closed"])
            if not self._views:
                self._end_session()
        elif self._session is None:
            return
        elif message["op"] not in _DESTRUCTIVE:
            self._session.receive(message)
        elif message.get("turn") == self._cells_begun:
            # On this thread, so that a cell that is run after the click comes after it.
            self._session.receive(message, wait=True)
        else:
            self._send_to_views({"type": "reply", "id": message["id"], "error": CAME_LATE})

    def _send_to_views(self, message: Message) -> None:
        self._widget.send({**message, "turn": self._cells_begun})

    def _before_cell(self, info: object = None) -> None:
        self._cells_begun += 1
        self._send_to_views({"type": "turn"})

    def _end_session(self) -> None:
        session, self._session = self._session, None
        if session:
            self._shell.events.unregister("pre_run_cell", self._before_cell)
            session.close()
