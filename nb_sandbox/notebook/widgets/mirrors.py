"""``Mirrors``: one sandbox's widgets as the page has them, within bounds."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import ipywidgets
from traitlets import Unicode

from ...displays.omissions import Omissions, Refused
from ...displays.widgets import Role, StateCleaner
from ...protocol.widget_messages import REFERENCE, VIEW

IS_OLD = ipywidgets.__version__.startswith("7.")

# Not Controller, whose parts the page makes by itself, and no link.
_CLASSES = """Accordion Audio BoundedFloatText BoundedIntText Box Button ButtonStyle Checkbox
CheckboxStyle ColorPicker ColorsInput Combobox DatePicker DatetimePicker DescriptionStyle Dropdown
FileUpload FloatLogSlider FloatProgress FloatRangeSlider FloatSlider FloatText FloatsInput GridBox
HBox HTML HTMLMath HTMLMathStyle HTMLStyle Image IntProgress IntRangeSlider IntSlider IntText
IntsInput Label LabelStyle Layout NaiveDatetimePicker Output Play ProgressStyle RadioButtons Select
SelectMultiple SelectionRangeSlider SelectionSlider SliderStyle Stack Tab TagsInput Text TextStyle
Textarea TimePicker ToggleButton ToggleButtonStyle ToggleButtons ToggleButtonsStyle VBox Valid
Video"""
_MODEL = ("_model_name", "_model_module", "_model_module_version")
_IDENTITY = (*_MODEL, "_view_name", "_view_module", "_view_module_version")


@functools.cache
def known_models() -> dict[str, dict[str, str]]:
    """The code that the page loads for each model is the host's choice, at the host's version."""
    wanted, models = set(_CLASSES.split()), {}
    classes = ipywidgets.Widget.__subclasses__()
    for kind in classes:
        classes += kind.__subclasses__()
        is_stock = kind.__module__.startswith("ipywidgets.") and "controller" not in kind.__module__
        if is_stock and kind.__name__ in wanted:
            identity = {key: getattr(kind, key).default() for key in _IDENTITY}
            models[identity["_model_name"]] = identity
    return models


class WidgetMirror(ipywidgets.Widget):  # type: ignore[misc]
    """Being a ``Widget``, it comes back when the page is reloaded, as the host's own do."""

    _model_name, _model_module, _model_module_version = Unicode(), Unicode(), Unicode()

    def __init__(
        self,
        model: str,
        state: Mapping[str, Any],
        on_event: Callable[[WidgetMirror, dict[str, Any]], object] = lambda mirror, data: None,
    ) -> None:
        identity = known_models()[model]
        self.model, self.state, self._on_event = model, {**state, **identity}, on_event
        super().__init__(**{key: identity[key] for key in _MODEL})
        self.name: str = self.model_id
        """It outlasts the comm."""
        self.on_msg(lambda _, content, __: on_event(self, {"method": "custom", "content": content}))

    def __repr__(self) -> str:
        return f"<a sandbox's {self.model}>"

    def get_state(
        self, key: str | Iterable[str] | None = None, drop_defaults: bool = False
    ) -> dict[str, Any]:
        keys = self.state if key is None else [key] if isinstance(key, str) else key
        return {each: self.state[each] for each in keys}

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """The page has changed it."""
        if self.model != "FileUploadModel":
            self.state.update(sync_data)
            if not IS_OLD and "outputs" not in sync_data:
                # For any other page that shows it.
                self.comm.send({"method": "echo_update", "state": sync_data, "buffer_paths": []})
        self._on_event(self, {"method": "update", "state": sync_data})

    def update(self, state: Mapping[str, Any]) -> None:
        self.state.update(state)
        self.send_state(list(state))

    def forget_child(self, child: WidgetMirror) -> None:
        """The page has removed it, and would look for it in vain after a reload."""
        if "children" in self.state:
            gone = REFERENCE + child.name
            self.state["children"] = [each for each in self.state["children"] if each != gone]


MAX_WIDGETS, MAX_BYTES = 20_000, 256 << 20
"""Past either, the oldest widgets are closed. A layout and a style each count as a widget."""
MAX_DEPTH, MAX_VIEWS = 50, 20_000

_PASSWORD = "the dots of a password box, which the browser might fill with your Jupyter password"


@dataclass
class _Entry:
    mirror: WidgetMirror | None
    refusal: str = ""
    """Why there is no mirror."""
    sizes: dict[str, int] = field(default_factory=dict)
    frame: WidgetMirror | None = None
    """The box that a display shows it in, which has room for a note."""
    note: WidgetMirror | None = None


class Mirrors:
    """A *name* is the sandbox's, and an *id* the host's. Its caller keeps other threads out."""

    def __init__(self, on_event: Callable[[str, dict[str, Any]], object]) -> None:
        self.omissions = Omissions()
        self._on_event = on_event
        self._entries: dict[str, _Entry] = {}
        self._names: dict[str, str] = {}
        """By the id of a mirror or of its frame."""
        self._nesting = Nesting()
        self._size = 0
        self._frame_layout: WidgetMirror | None = None

    def find(self, name: str) -> WidgetMirror | None:
        entry = self._entries.get(name)
        return entry.mirror if entry else None

    def open(self, name: str, model: str, module: str, state: object) -> None:
        if name in self._entries:
            self.update(name, state)
            return
        if model == "PasswordModel":
            model = "TextModel"
            self.omissions.add(_PASSWORD)
        entry = _Entry(None)
        if not module.startswith("@jupyter-widgets/"):
            library = _word(module) or "another library"
            entry.refusal = f"a widget of {library}, since only ipywidgets' own work in a sandbox"
        elif model not in known_models():
            entry.refusal = f"a {_word(model).removesuffix('Model')} widget, which isn't supported"
        else:
            safe = self._clean(name, entry, model, state)
            entry.mirror = WidgetMirror(model, safe, lambda _, data: self._on_event(name, data))
            self._names[entry.mirror.name] = name
        self._entries[name] = entry
        self._make_room()

    def update(self, name: str, state: object) -> None:
        if mirror := self.find(name):
            if safe := self._clean(name, self._entries[name], mirror.model, state):
                mirror.update(safe)
            self._make_room()

    def close(self, name: str) -> None:
        entry = self._entries.pop(name, None)
        if entry is None:
            return
        self._size -= sum(entry.sizes.values())
        for parent in map(self.find, self._nesting.around(name)):
            if parent and entry.mirror:
                parent.forget_child(entry.mirror)
        self._nesting.remove(name)
        for mirror in filter(None, (entry.frame, entry.note, entry.mirror)):
            self._names.pop(mirror.name, None)
            mirror.close()

    def held(self, name: str, role: Role) -> str:
        entry = self._entries.get(name)
        if entry is None or entry.mirror is None:
            raise Refused(entry.refusal if entry else "a widget that is closed")
        if _role(entry.mirror.model) != role:
            raise Refused("a widget in the place of another kind")
        return entry.mirror.name

    def view(self, name: str) -> str:
        child, entry = self.held(name, "children"), self._entries[name]
        if entry.frame is None:
            # As a block, the frame leaves the widget the size that it would have alone.
            self._frame_layout = self._frame_layout or WidgetMirror(
                "LayoutModel", {"display": "block"}
            )
            layout = REFERENCE + self._frame_layout.name
            entry.frame = WidgetMirror(
                "BoxModel", {"children": [REFERENCE + child], "layout": layout}
            )
            self._names[entry.frame.name] = name
        return entry.frame.name

    def show_within(self, output: str, name: str) -> None:
        """An ``Output`` is capturing the display of this widget. Raises ``Refused``."""
        self._nesting.hold(output, [*self._nesting.inside(output), name])

    def outputs_for_sandbox(self, name: str, outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The page has said what an ``Output`` holds. Return that, with names in place of ids."""
        renamed = []
        for output in outputs:
            if shown := self._names.get(_viewed(output)):
                view = {**output["data"][VIEW], "model_id": shown}
                output = {**output, "data": {**output["data"], VIEW: view}}
            renamed.append(output)
        try:
            self._nesting.hold(name, self._inside({"outputs": outputs}))
        except Refused as refusal:
            self.omissions.add(str(refusal))
        return renamed

    def annotate(self, name: str, markup: str) -> bool:
        """Show the host's own HTML under the display that has this widget, if there is one."""
        entries = filter(None, map(self._entries.get, self._nesting.outward(name)))
        entry = next((each for each in entries if each.frame), None)
        if not (entry and entry.frame and entry.mirror):
            return False
        if entry.note:
            entry.note.update({"value": markup})
        elif markup:
            entry.note = WidgetMirror("HTMLModel", {"value": markup})
            children = [REFERENCE + each.name for each in (entry.mirror, entry.note)]
            entry.frame.update({"children": children})
        return True

    def _clean(self, name: str, entry: _Entry, model: str, state: object) -> dict[str, Any]:
        safe = StateCleaner(model, self, self.omissions, old_page=IS_OLD).clean(state)
        # Only one key of each model holds widgets, so that key's are all that it holds.
        key, other = ("outputs", "children") if model == "OutputModel" else ("children", "outputs")
        safe.pop(other, None)
        if key in safe:
            try:
                self._nesting.hold(name, self._inside(safe))
            except Refused as refusal:
                self.omissions.add(str(refusal))
                del safe[key]
        for each, value in safe.items():
            size = size_of(value)
            self._size += size - entry.sizes.get(each, 0)
            entry.sizes[each] = size
        return safe

    def _inside(self, state: dict[str, Any]) -> list[str]:
        ids = [each.removeprefix(REFERENCE) for each in state.get("children", ())]
        ids += map(_viewed, state.get("outputs", ()))
        return [self._names[each] for each in ids if each in self._names]

    def _make_room(self) -> None:
        while len(self._entries) > MAX_WIDGETS or self._size > MAX_BYTES:
            self.close(next(iter(self._entries)))
            self.omissions.add(
                f"the oldest widgets, to stay within {MAX_WIDGETS:,} and {MAX_BYTES >> 20} MB"
            )


class Nesting:
    """Which widget shows which, so that none can make a page draw without end.

    A widget is drawn once for each place in which it stands, so boxes multiply.
    """

    def __init__(self) -> None:
        self._inside: dict[str, Sequence[str]] = {}
        self._around: defaultdict[str, set[str]] = defaultdict(set)

    def inside(self, name: str) -> Sequence[str]:
        return self._inside.get(name, ())

    def around(self, name: str) -> set[str]:
        return set(self._around.get(name, ()))

    def outward(self, name: str) -> list[str]:
        """The widget and all that hold it, the nearest first."""
        found, seen = [name], {name}
        for each in found:
            found += self.around(each) - seen
            seen |= self.around(each)
        return found

    def hold(self, name: str, children: Sequence[str]) -> None:
        """Raises ``Refused``, and then changes nothing."""
        before = self.inside(name)
        self._link(name, children)
        try:
            sizes: dict[str, tuple[int, int]] = {}
            for each in self.outward(name):
                self._measure(each, 1, sizes)
        except Refused:
            self._link(name, before)
            raise

    def remove(self, name: str) -> None:
        self._link(name, ())
        self._around.pop(name, None)

    def _link(self, name: str, children: Sequence[str]) -> None:
        for child in set(self._inside.pop(name, ())):
            self._around.get(child, set()).discard(name)
        if children:
            self._inside[name] = children
        for child in children:
            self._around[child].add(name)

    def _measure(self, name: str, level: int, sizes: dict[str, tuple[int, int]]) -> tuple[int, int]:
        """Return its views and its depth."""
        if name not in sizes and level <= MAX_DEPTH:
            parts = [self._measure(child, level + 1, sizes) for child in self.inside(name)]
            sizes[name] = 1 + sum(n for n, _ in parts), 1 + max((d for _, d in parts), default=0)
        if name not in sizes or sizes[name][1] > MAX_DEPTH:
            raise Refused(f"widgets that hold themselves, or are nested over {MAX_DEPTH} deep")
        if sizes[name][0] > MAX_VIEWS:
            raise Refused(f"a box of over {MAX_VIEWS:,} widgets")
        return sizes[name]


def size_of(value: object) -> int:
    """Roughly the bytes of checked state."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return 60 + sum(map(size_of, value))
    return 30 + (len(value) if isinstance(value, str | bytes) else 0)


def _role(model: str) -> Role:
    if model == "LayoutModel":
        return "layout"
    return "style" if model.endswith("StyleModel") else "children"


def _viewed(output: dict[str, Any]) -> str:
    return str(output.get("data", {}).get(VIEW, {}).get("model_id", ""))


def _word(text: str) -> str:
    return "".join(each for each in text[:50] if each.isalnum() or each in "@/_-")
