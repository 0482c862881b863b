"""``WorkerWidgets``: stands in for the kernel's comms, so that ipywidgets works as it is.

A widget's state goes to the host once it is shown, and again as it changes.
"""

from __future__ import annotations

import base64
import functools
import importlib.util
import json
import os
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, Iterable, Iterator, Mapping, NoReturn

from ...protocol.widget_messages import BYTES, REFERENCE, VIEW, WidgetChange, WidgetEvent
from ...protocol.worker_messages import Display
from . import interrupts, streams
from .link import HostLink

_TOGETHER = ({"description", "description_allow_html"}, {"value", "format"})
"""The host can judge each of these only beside the other."""
_UPLOADED = ("value", "data")

_MAX_TEXT = 1000
_BOTH_WAYS = {"LinkModel": True, "DirectionalLinkModel": False}


class WidgetComm:
    """What ipywidgets needs of a comm."""

    comm_id = ""
    kernel: Any = None

    def __init__(self, widgets: WorkerWidgets, widget: Any, kernel: object) -> None:
        self.comm_id, self.kernel = os.urandom(16).hex(), kernel
        self.widget, self.widgets = widget, widgets
        self.deliver: Callable[[object], object] = lambda message: None
        self.on_close_of_widget: Callable[[], object] = lambda: None
        self.display: Display | None = None
        self.text = ""
        """The widget's text, when that latest display was made or updated."""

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


class WorkerWidgets:
    """Any thread may change a widget. Between requests the change waits for the next one."""

    def __init__(self, host: HostLink, has_page: bool) -> None:
        self.has_page = has_page
        """Without one, nothing is sent, and what an ``Output`` captures stays in its cell."""
        self.requests = 0
        self.interrupted = False
        """An ``Output`` is about to swallow the interrupt that should stop the cell."""
        self._host = host
        self._comms: dict[str, WidgetComm] = {}
        self._shown: dict[str, None] = {}
        self._unsent: dict[str, set[str]] = {}
        self._capturing: set[str] = set()
        self._displayed: set[WidgetComm] = set()
        """In this request."""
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
        self._displayed.clear()
        if self._pid != os.getpid():
            # A standby has taken over, and the page shows a later state than this one.
            self._pid, shown, self._shown = os.getpid(), list(self._shown), {}
            self._unsent.clear()
            for name in shown:
                self.show(name)
        for name in list(self._unsent):
            keys, comm = self._unsent.pop(name, set()), self._comms.get(name)
            if comm:
                self.changed(comm, keys)
            else:
                self._host.tell(WidgetChange(widget=name, state={}, closed=True))

    def before_display(self, bundle: object) -> None:
        self.show(_viewed(bundle))

    def follow(self, display: Display) -> Display:
        """Give a widget's display an id, by which ``update_text`` can reach it."""
        comm = self._comms.get(_viewed(display.data))
        is_free = display.kind == "display" and display.display_id is None and not self.capturing
        if comm and is_free and self.has_page and _is_stock(_module_of(comm.widget)):
            display = display.replace(display_id=os.urandom(16).hex())
            comm.display, comm.text = display, _text_of(comm.widget)
            self._displayed.add(comm)
        return display

    def update_text(self, comm: WidgetComm) -> None:
        """A saved notebook shows a widget's text, and for a closed one nothing.

        A page draws the widget afresh, so this is not for every change. It never waits for the
        host, since the garbage collector may call it within another question.
        """
        if comm.display is None:
            return
        is_open = comm.comm_id in self._comms
        text = (_text_of(comm.widget) or comm.text) if is_open else ""
        if text != comm.text:
            comm.text = text
            data = {**(comm.display.data if is_open else {}), "text/plain": text}
            update = comm.display.replace(kind="update", data=data)
            if not self._host.tell(update):
                streams.hold_display(update)

    def end_cell(self) -> None:
        for comm in list(self._displayed):
            self.update_text(comm)

    def show(self, name: str) -> None:
        comm = self._comms.get(name)
        if comm is None or name in self._shown or not (self.has_page and self._host.connected):
            return
        self._shown[name] = None
        widget = comm.widget
        named = widget.get_state(["_model_name", "_model_module"])
        model, module = named["_model_name"], named["_model_module"]
        state = self._state(comm, widget.keys) if _is_stock(module) else {}
        kept = self._host.ask(WidgetChange(widget=name, model=model, module=module, state=state))
        if kept:
            self.take_outputs({name: json.loads(kept)})

    def changed(self, comm: WidgetComm, keys: set[str]) -> None:
        name = comm.comm_id
        if "msg_id" in keys and self._host.connected:
            self._capture(comm, bool(comm.widget.msg_id))
        keys = keys - {"msg_id"}
        if not keys or name not in self._shown:
            return
        if self._host.connected:
            is_stock = _is_stock(_module_of(comm.widget))
            if not is_stock or self._host.tell(
                WidgetChange(widget=name, state=self._state(comm, keys))
            ):
                return
        self._unsent[name] = self._unsent.get(name, set()) | keys

    def closed(self, comm: WidgetComm) -> None:
        name = comm.comm_id
        self._comms.pop(name, None)
        self.update_text(comm)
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

    def adopt(self, comm: WidgetComm) -> None:
        """Give a new widget its comm, before it opens one of its own."""
        self._comms[comm.comm_id] = comm.widget.comm = comm
        comm.on_close_of_widget = _bind_link(comm.widget)

    def _capture(self, comm: WidgetComm, on: bool) -> None:
        """Waiting for the host keeps the prints that follow on the right side of this."""
        name = comm.comm_id
        self.show(name)
        (self._capturing.add if on else self._capturing.discard)(name)
        if self.has_page:
            self._host.ask(WidgetChange(widget=name, state={"msg_id": on}))
        if self.interrupted and not on:
            self.interrupted = False
            raise interrupts.exception()

    def _state(self, comm: WidgetComm, keys: Iterable[str]) -> dict[str, Any]:
        widget, wanted = comm.widget, set(keys)
        for group in _TOGETHER:
            if group & wanted:
                wanted |= group
        known = wanted.intersection(widget.keys) - {"msg_id"}
        # ipywidgets fails to name a widget that has been closed, so those are left out.
        closed = {key for key in known & {"layout", "style"} if _is_closed(getattr(widget, key))}
        state: dict[str, Any] = widget.get_state(known - closed - {"children"})
        if "children" in known:
            children = [child for child in widget.children if not _is_closed(child)]
            state["children"] = [REFERENCE + child.model_id for child in children]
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


def _is_closed(widget: object) -> bool:
    return getattr(widget, "comm", True) is None


def _text_of(widget: object) -> str:
    """Whole or not at all: the host can't mask a secret that has been cut short."""
    from IPython.lib.pretty import pretty

    try:
        text: str = pretty(widget)
    except Exception:  # Its class may be the cell's own.
        return ""
    return text if len(text) <= _MAX_TEXT else ""


def _module_of(widget: Any) -> str:
    return str(widget.get_state("_model_module")["_model_module"])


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


def _bind_link(widget: Any) -> Callable[[], object]:
    """If the widget is a ``jslink``, keep its ends equal. Return the function that unlinks them.

    In the browser, a link would copy one widget's text into another's HTML, past the host's checks.
    """
    model = widget.get_state("_model_name")["_model_name"]
    if model not in _BOTH_WAYS:
        return lambda: None
    ends = [(widget.source, widget.target)]
    if _BOTH_WAYS[model]:
        ends.append((widget.target, widget.source))
    copying: list[bool] = []
    observers = [(source, _copier(target, copying)) for source, target in ends]
    for (owner, name), copy in observers:
        owner.observe(copy, name)
    observers[0][1]({"new": getattr(*widget.source)})
    return lambda: [owner.unobserve(copy, name) for (owner, name), copy in observers]


def _copier(target: Any, copying: list[bool]) -> Callable[[Any], None]:
    import traitlets

    owner, name = target

    def copy(change: Any) -> None:
        if copying:
            return
        value = change["new"]
        # The browser would show a number in a label.
        is_text = isinstance(owner.traits()[name], traitlets.Unicode) and value is not None
        copying.append(True)
        try:
            owner.set_trait(name, str(value) if is_text else value)
        finally:
            copying.clear()

    return copy


class _KernelStandIn:
    """As much of one as ipywidgets 7 and 8 use."""

    def __init__(self, widgets: WorkerWidgets) -> None:
        self.comm_manager, self._widgets = self, widgets

    def register_target(self, name: str, callback: object) -> None:
        """No page opens a comm to a sandbox."""

    def get_parent(self) -> dict[str, Any]:
        """An ``Output`` takes this id to say that it is capturing."""
        return {"header": {"msg_id": str(self._widgets.requests)}}

    _parent_header = property(get_parent)


@functools.lru_cache(maxsize=None)
def _comm_class(widget_class: Any) -> type[WidgetComm]:
    """Before 8.1, a widget takes only an instance of ipykernel's class."""
    if getattr(widget_class.comm, "klass", None) is None:
        return WidgetComm
    from ipykernel.comm import Comm as Required

    return type(Required)("WidgetComm", (WidgetComm, Required), {})  # type: ignore[no-any-return,misc]


def fit_ipywidgets(shell: Any, widgets: WorkerWidgets, module: Any) -> None:
    """Give its widgets our comms. ``module`` is the one that defines ``Widget``."""

    def on_widget(widget: Any) -> None:
        if widget.comm is None:
            widgets.adopt(_comm_class(module.Widget)(widgets, widget, shell.kernel))

    shell.kernel = shell.kernel or _KernelStandIn(widgets)
    module.Widget.on_widget_constructed(on_widget)


def fit_tqdm(module: Any) -> None:
    """Update a bar's text as it closes. Later its clock has run on, or the bar is gone."""
    close = module.tqdm_notebook.close

    @functools.wraps(close)
    def close_and_update(bar: Any) -> None:
        close(bar)
        comm = getattr(getattr(bar, "container", None), "comm", None)
        if isinstance(comm, WidgetComm):
            comm.widgets.update_text(comm)
            comm.display = None

    module.tqdm_notebook.close = close_and_update


class ProgressBars:
    """Gives tqdm the kind of bar that can be shown: a widget on a page, and else text.

    It is an importer of tqdm's two modules that look for ipykernel, which a sandbox doesn't run.
    """

    def __init__(self, page_has_widgets: bool) -> None:
        self._page_has_widgets = page_has_widgets

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in ("tqdm.notebook", "tqdm.autonotebook"):
            return None
        widgets = self._page_has_widgets and importlib.util.find_spec("ipywidgets") is not None
        ours = "tqdm.autonotebook" if widgets else "tqdm.notebook"
        return ModuleSpec(name, self) if name == ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "tqdm.notebook":
            vars(module).update(_text_bars())
        else:
            from tqdm import notebook

            vars(module).update(tqdm=notebook.tqdm, trange=notebook.trange)


def _text_bars() -> dict[str, object]:
    from tqdm import tqdm, trange

    class tqdm_notebook(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, display: object = None, **options: Any) -> None:
            super().__init__(*args, **options)

    names: dict[str, object] = {"tqdm": tqdm_notebook, "tqdm_notebook": tqdm_notebook}
    return dict(names, trange=trange, tnrange=trange, WARN_NOIPYW="", IProgress=True)
