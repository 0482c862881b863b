"""Fits ipywidgets to a shell that has no kernel, at the moment that a cell imports it."""

from __future__ import annotations

import functools
import sys
from typing import Any

from .widgets import Comm, Widgets


class _Kernel:
    """As much of one as ipywidgets 7 and 8 use."""

    def __init__(self, widgets: Widgets | None) -> None:
        self.comm_manager, self._widgets = self, widgets

    def register_target(self, name: str, callback: object) -> None:
        """No page opens a comm to a sandbox."""

    def get_parent(self) -> dict[str, Any]:
        """An ``Output`` takes this id to say that it is capturing."""
        return {"header": {"msg_id": str(self._widgets.requests) if self._widgets else ""}}

    _parent_header = property(get_parent)


@functools.lru_cache(maxsize=None)
def _comm_class(widget_class: Any) -> type[Comm]:
    """Before 8.1, a widget takes only an instance of ipykernel's class."""
    if getattr(widget_class.comm, "klass", None) is None:
        return Comm
    from ipykernel.comm import Comm as Required

    return type(Required)("Comm", (Comm, Required), {})  # type: ignore[no-any-return,misc]


class WidgetImports:
    """An importer that finds nothing. With no ``widgets``, there is no page to show any."""

    def __init__(self, shell: Any, widgets: Widgets | None) -> None:
        self._shell, self._widgets = shell, widgets
        self._widget_class: Any = None

    def find_spec(self, name: str, *_: object) -> None:
        if not name.startswith("ipywidgets."):
            return
        self._shell.kernel = self._shell.kernel or _Kernel(self._widgets)
        found = getattr(sys.modules.get("ipywidgets.widgets.widget"), "Widget", None)
        if self._widgets and found is not None and found is not self._widget_class:
            self._widget_class = found
            found.on_widget_constructed(self._on_widget)

    def _on_widget(self, widget: Any) -> None:
        if self._widgets and widget.comm is None:
            kind = _comm_class(self._widget_class)
            self._widgets.adopt(kind(self._widgets, widget, self._shell.kernel))
