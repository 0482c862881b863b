"""``Widgets``: stands in for the kernel's comms, so that ipywidgets works as it is.

A widget's state goes to the host once it is shown, and again as it changes.
"""

from __future__ import annotations

import base64
import os
from typing import TYPE_CHECKING, Any, Callable, Iterable, Iterator, Mapping, NoReturn

from ...protocol.widget_messages import BYTES, REFERENCE, VIEW, WidgetChange, WidgetEvent
from . import widget_links

if TYPE_CHECKING:
    from .link import HostLink

_TOGETHER = ({"description", "description_allow_html"}, {"value", "format"})
"""The host can judge each of these only beside the other."""
_UPLOADED = ("value", "data")


class Comm:
    """What ipywidgets needs of a comm."""

    comm_id = ""
    kernel: Any = None

    def __init__(self, widgets: Widgets, widget: Any, kernel: object) -> None:
        self.comm_id, self.kernel = os.urandom(16).hex(), kernel
        self.widget, self.widgets = widget, widgets
        self.deliver: Callable[[object], object] = lambda message: None
        self.on_close_of_widget: Callable[[], object] = lambda: None

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a widget belongs to the page that shows it")

    def __del__(self) -> None:
        """ipykernel's would close it."""

    def on_msg(self, callback: Callable[[object], object]) -> None:
        self.deliver = callback

    def send(self, data: Mapping[str, Any], metadata: object = None, buffers: object = ()) -> None:
        if data["method"] == "update":
            paths = data.get("buffer_paths", ())
            self.widgets.changed(self, {*data["state"], *(path[0] for path in paths)})
        elif data["method"] == "custom" and data["content"] == {"do": "focus"}:
            self.widgets.changed(self, {"focus"})

    def close(self, *_: object, **__: object) -> None:
        self.on_close_of_widget()
        self.widgets.closed(self)


class Widgets:
    """Any thread may change a widget. Between requests the change waits for the next one."""

    def __init__(self, host: HostLink) -> None:
        self.requests = 0
        self.interrupted = False
        """An ``Output`` is about to swallow the interrupt that should stop the cell."""
        self._host = host
        self._comms: dict[str, Comm] = {}
        self._shown: dict[str, None] = {}
        self._unsent: dict[str, set[str]] = {}
        self._capturing: set[str] = set()
        self._pid = os.getpid()

    @property
    def any_shown(self) -> bool:
        return bool(self._shown)

    @property
    def capturing(self) -> bool:
        return bool(self._capturing)

    def begin_request(self) -> None:
        self.requests += 1
        self.interrupted = False
        self._capturing.clear()
        if self._pid != os.getpid():
            # A standby has taken over, and the page shows a later state than this one.
            self._pid, shown, self._shown = os.getpid(), list(self._shown), {}
            self._unsent.clear()
            for name in shown:
                self.show(name)
        self.send_waiting()

    def send_waiting(self) -> None:
        for name in list(self._unsent):
            keys, comm = self._unsent.pop(name, set()), self._comms.get(name)
            if comm:
                self.changed(comm, keys)
            else:
                self._host.tell(WidgetChange(widget=name, state={}, closed=True))

    def before_display(self, bundle: object) -> None:
        self.show(_viewed(bundle))

    def show(self, name: str) -> None:
        comm = self._comms.get(name)
        if comm is None or name in self._shown or not self._host.connected:
            return
        self._shown[name] = None
        widget = comm.widget
        named = widget.get_state(["_model_name", "_model_module"])
        model, module = named["_model_name"], named["_model_module"]
        state = self._state(comm, widget.keys) if _is_stock(module) else {}
        self._host.ask(WidgetChange(widget=name, model=model, module=module, state=state))

    def changed(self, comm: Comm, keys: set[str]) -> None:
        name = comm.comm_id
        if "msg_id" in keys and self._host.connected:
            self._capture(comm, bool(comm.widget.msg_id))
        keys = keys - {"msg_id"}
        if not keys or name not in self._shown:
            return
        if self._host.connected:
            is_stock = _is_stock(comm.widget.get_state("_model_module")["_model_module"])
            if not is_stock or self._host.tell(
                WidgetChange(widget=name, state=self._state(comm, keys))
            ):
                return
        self._unsent[name] = self._unsent.get(name, set()) | keys

    def closed(self, comm: Comm) -> None:
        name = comm.comm_id
        self._comms.pop(name, None)
        if name in self._shown:
            del self._shown[name]
            if not self._host.tell(WidgetChange(widget=name, state={}, closed=True)):
                self._unsent[name] = set()

    def has(self, name: str) -> bool:
        return name in self._comms

    def take_outputs(self, shown: Mapping[str, Any]) -> None:
        for name, outputs in shown.items():
            if name in self._comms:
                self._comms[name].widget.set_state({"outputs": outputs})

    def receive(self, event: WidgetEvent) -> None:
        """Run the widget's callbacks."""
        message = {"content": {"data": _with_bytes(event.data)}, "buffers": []}
        self._comms[event.widget].deliver(message)

    def adopt(self, comm: Comm) -> None:
        """Give a new widget its comm, before it opens one of its own."""
        self._comms[comm.comm_id] = comm.widget.comm = comm
        comm.on_close_of_widget = widget_links.bind(comm.widget)

    def _capture(self, comm: Comm, on: bool) -> None:
        """Waiting for the host keeps the prints that follow on the right side of this."""
        name = comm.comm_id
        self.show(name)
        (self._capturing.add if on else self._capturing.discard)(name)
        self._host.ask(WidgetChange(widget=name, state={"msg_id": on}))
        if self.interrupted and not on:
            self.interrupted = False
            raise KeyboardInterrupt

    def _state(self, comm: Comm, keys: Iterable[str]) -> dict[str, Any]:
        widget, wanted = comm.widget, set(keys)
        for group in _TOGETHER:
            if group & wanted:
                wanted |= group
        state: dict[str, Any] = widget.get_state(wanted.intersection(widget.keys) - {"msg_id"})
        if "focus" in wanted:
            state["focus"] = True
        if "multiple" in widget.keys:
            # The page has the files that it uploaded, and needs only to hear that they are gone.
            state = {k: v for k, v in state.items() if not (k in _UPLOADED and v)}
        if isinstance(state.get("value"), memoryview):
            state["value"] = bytes(state["value"])
        for name in _held(state):
            self.show(name)
        return state


def _is_stock(module: str) -> bool:
    return module.startswith("@jupyter-widgets/")


def _viewed(bundle: object) -> str:
    view = bundle.get(VIEW) if isinstance(bundle, dict) else None
    return str(view.get("model_id")) if isinstance(view, dict) else ""


def _held(state: Mapping[str, Any]) -> Iterator[str]:
    for each in (state.get("layout"), state.get("style"), *state.get("children", ())):
        if isinstance(each, str):
            yield each[len(REFERENCE) :]
    for output in state.get("outputs", ()):
        yield _viewed(output.get("data"))


def _with_bytes(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_bytes(each) for each in value]
    if not isinstance(value, dict):
        return value
    if list(value) == [BYTES]:
        return memoryview(base64.b64decode(value[BYTES]))
    return {key: _with_bytes(each) for key, each in value.items()}
