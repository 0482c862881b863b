"""``WidgetMirror``: a widget of the host's own ipywidgets, whose state is a plain dictionary."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets
from traitlets import Unicode

from ...protocol.widget_messages import REFERENCE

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
