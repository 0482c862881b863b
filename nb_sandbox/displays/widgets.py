"""A widget's state, rebuilt key by key.

The page's controls write their state into HTML, styles, classes and URLs, pass it to MathJax, and
quote it as HTML when they fail. So every key has a rule, and a key with none is dropped. A rule
needs no earlier state: keys that change each other's meaning are judged and sent together.
"""

import math
import re
import time
from collections.abc import Callable
from typing import Any, Literal, Protocol

from ..protocol.widget_messages import REFERENCE
from . import css, html, images, latex
from .bundle import sanitize
from .omissions import Omissions, Refused
from .text import plain

Role = Literal["children", "layout", "style"]
Rule = Callable[[Any], Any]

MAX_ITEMS = 20_000
MAX_TEXT = 1_000_000
MAX_CPU_SECONDS = 10.0
"""For one state. Each of its many items may be slow to parse, and no timeout stops the host."""
MIN_INTERVAL = 10
"""Milliseconds between two steps of a ``Play``."""

_CLASS_OF_INTERACT = "widget-interact"
_WORDS = re.compile(r"[a-z0-9-]{0,50}")
_NUMBER_FORMAT = re.compile(r"[\w ,.%$#~(+=^>-]{0,20}", re.ASCII)
_MOMENT = html.names("year month date hours minutes seconds milliseconds")
_AS_HTML_IN_7 = str.maketrans('<"&', "\uff1c\uff02\uff06")
_NO_COMMAND = "\u29f5"
"""It looks like a backslash."""


class OtherWidgets(Protocol):
    """The widgets that a state may name. Each method gives the host's id, or raises ``Refused``."""

    def held(self, name: str, role: Role) -> str: ...

    def view(self, name: str) -> str: ...


class StateCleaner:
    """``old_page`` is ipywidgets 7, which takes more of a widget's text for HTML than 8 does."""

    def __init__(
        self, model: str, others: OtherWidgets, omissions: Omissions, *, old_page: bool
    ) -> None:
        self._model, self._others, self._omissions = model, others, omissions
        self._old_page = old_page
        self._deadline = time.thread_time() + MAX_CPU_SECONDS

    def clean(self, state: object) -> dict[str, Any]:
        """Takes any JSON and never raises."""
        if not isinstance(state, dict):
            self._omissions.add("malformed data")
            return {}
        kept: dict[str, Any] = {}
        for key, value in state.items():
            try:
                kept |= self._entry(key, value, state)
            except Refused as refusal:
                self._omissions.add(str(refusal))
            except Exception:
                # The parsers are other people's, and their input is chosen to break them.
                self._omissions.add(f"a widget's malformed {key}")
        return kept

    def _entry(self, key: str, value: Any, state: dict[str, Any]) -> dict[str, Any]:
        if key == "focus":
            raise Refused("a widget's request for the keyboard")
        if key == "too_large":
            raise Refused("a widget's state of over 32 MB")
        if self._model == "LayoutModel" or self._model.endswith("StyleModel"):
            return {key: _or_none(_style)(value)} if key in _STYLES else {}
        if key == "description":
            return self._description(value, state.get("description_allow_html") is True)
        if key == "value" and self._model in images.MEDIA_MODELS:
            return images.widget_media(self._model, _typed(value, str), state.get("format"))
        rule = self._rule(key)
        return {key: rule(value)} if rule else {}

    def _rule(self, key: str) -> Rule | None:
        if key in ("value", "allowed_tags", "min", "max"):
            return self._value_rule(key)
        if key == "format":
            return None if self._model in images.MEDIA_MODELS else _number_format
        rules: dict[str, Rule] = {
            **dict.fromkeys(_TEXTS, _or_none(self._text)),
            **dict.fromkeys(("titles", "tooltips", "options"), _list(self._text)),
            "_titles": self._numbered_titles,
            "_options_labels": _list(self._label),
            "readout": self._label if self._model == "ValidModel" else _boolean,
            "layout": lambda name: self._reference(name, "layout"),
            "style": lambda name: self._reference(name, "style"),
            "children": self._children,
            "outputs": _list(self._in_time(self._output)),
        }
        return rules.get(key) or _RULES.get(key)

    def _value_rule(self, key: str) -> Rule | None:
        model = self._model.removesuffix("Model")
        if model in ("DatePicker", "Datetime", "NaiveDatetime", "Time"):
            return _or_none(_moment)
        if key in ("min", "max"):
            return _or_none(_number)
        lists: dict[str, Rule] = {
            "TagsInput": self._text,
            "ColorsInput": self._in_time(_style),
            **dict.fromkeys(("IntsInput", "FloatsInput"), _number),
            **dict.fromkeys(("IntRangeSlider", "FloatRangeSlider"), _number),
        }
        if model in lists:
            return _list(lists[model])
        rules: dict[str, Rule] = {
            **dict.fromkeys(("Text", "Textarea", "Password", "Combobox"), _typed_text),
            **dict.fromkeys(("Checkbox", "ToggleButton", "Valid"), _boolean),
            "Label": self._label,
            "HTML": self._html,
            "HTMLMath": self._markup,
            "ColorPicker": _style,
            "FileUpload": lambda files: [],
        }
        return rules.get(model, _number) if key == "value" else None

    def _in_time(self, rule: Rule) -> Rule:
        def timed(value: Any) -> Any:
            if time.thread_time() > self._deadline:
                raise Refused("a widget's contents that take too long to check")
            return rule(value)

        return timed

    def _text(self, value: Any) -> str:
        text = _typed_text(value)
        return text.translate(_AS_HTML_IN_7) if self._old_page else text

    def _label(self, value: Any) -> str:
        """Text that MathJax reads."""
        text = self._text(value)
        if "\\" not in text or not latex.may_be_typeset(text):
            return text
        try:
            return latex.clean(text)
        except Refused as refusal:
            self._omissions.add(str(refusal))
            return text.replace("\\", _NO_COMMAND)

    def _html(self, value: Any) -> str:
        text = _typed(value, str)
        return _typed_text(text) if "<" not in text else self._markup(text)

    def _markup(self, value: Any) -> str:
        return html.clean(_typed(value, str), self._omissions)

    def _description(self, value: Any, is_html: bool) -> dict[str, Any]:
        # A button shows its description as text, whatever it is told.
        is_html &= not self._old_page and self._model not in _BUTTONS
        if not (is_html and "<" in _typed(value, str)):
            return {"description": self._label(value), "description_allow_html": False}
        markup = self._markup(value)
        if "\\" in markup:
            # The page drops some tags, such as the <pre> that had kept MathJax from a command.
            self._omissions.add("LaTeX commands in a description that has HTML tags too")
            markup = markup.replace("\\", _NO_COMMAND)
        return {"description": markup, "description_allow_html": True}

    def _numbered_titles(self, value: Any) -> dict[str, str]:
        titles = _bounded(list(_typed(value, dict).items()))
        return {str(int(at)): self._text(title) for at, title in titles}

    def _reference(self, value: Any, role: Role) -> str:
        return REFERENCE + self._others.held(_typed(value, str).removeprefix(REFERENCE), role)

    def _children(self, value: Any) -> list[str]:
        children = []
        for each in _bounded(value):
            try:
                children.append(self._reference(each, "children"))
            except Refused as refusal:
                self._omissions.add(str(refusal))
        return children

    def _output(self, value: Any) -> dict[str, Any]:
        kind = _typed(value, dict).get("output_type")
        if kind == "stream":
            name = "stderr" if value.get("name") == "stderr" else "stdout"
            return {"output_type": kind, "name": name, "text": _typed_text("".join(value["text"]))}
        if kind == "error":
            text = _typed_text("\n".join(value["traceback"]))
            return {"output_type": "stream", "name": "stderr", "text": text}
        safe = sanitize(value["data"], value.get("metadata"), view=self._others.view)
        for omitted in safe.omitted:
            self._omissions.add(omitted)
        return {"output_type": "display_data", "data": safe.data, "metadata": safe.metadata}


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _bounded(value: Any) -> list[Any]:
    if len(_typed(value, list)) > MAX_ITEMS:
        raise Refused(f"a widget's list of over {MAX_ITEMS:,} items")
    return list(value)


def _list(rule: Rule) -> Rule:
    return lambda value: [rule(each) for each in _bounded(value)]


def _or_none(rule: Rule) -> Rule:
    return lambda value: None if value is None else rule(value)


def _matching(pattern: re.Pattern[str]) -> Rule:
    def rule(value: Any) -> Any:
        if not pattern.fullmatch(value):
            raise ValueError
        return value

    return rule


_word, _number_format = _matching(_WORDS), _matching(_NUMBER_FORMAT)


def _typed_text(value: Any) -> str:
    if len(_typed(value, str)) > MAX_TEXT:
        raise Refused(f"a widget's text of over {MAX_TEXT:,} characters")
    return plain(value)


def _boolean(value: Any) -> Any:
    return _typed(value, bool)


def _number(value: Any) -> Any:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError
    return value


def _moment(value: Any) -> dict[str, Any]:
    return {part: _number(each) for part, each in value.items() if part in _MOMENT}


def _style(value: Any) -> str:
    return css.value(_typed(value, str))


def _dom_class(name: Any) -> str:
    return name if name == _CLASS_OF_INTERACT else css.private_name(name) or "sandboxed"


def _icon(value: Any) -> str:
    return " ".join(map(_word, value.split()[:5]))


_BUTTONS = ("ButtonModel", "ToggleButtonModel", "FileUploadModel")
_TEXTS = html.names("tooltip description_tooltip placeholder accept error")
_STYLES = html.names(
    """align_content align_items align_self border border_bottom border_left border_right border_top
    bottom display flex flex_flow grid_area grid_auto_columns grid_auto_flow grid_auto_rows
    grid_column grid_gap grid_row grid_template_areas grid_template_columns grid_template_rows
    height justify_content justify_items left margin max_height max_width min_height min_width
    object_fit object_position order overflow overflow_x overflow_y padding right top visibility
    width background bar_color button_color button_width description_width font_family font_size
    font_style font_variant font_weight handle_color text_color text_decoration"""
)
_SWITCHES = html.names(
    """allow_duplicates autoplay concise continuous_update controls disabled ensure_option indent
    loop multiple playing repeat show_repeat _playing _repeat"""
)
_CHOICES = html.names("bar_style behavior box_style button_style orientation tag_style")
_RULES: dict[str, Rule] = {
    **dict.fromkeys(_SWITCHES, _boolean),
    **dict.fromkeys(_CHOICES, _word),
    **dict.fromkeys(("base", "selected_index", "_counter"), _or_none(_number)),
    **dict.fromkeys(("width", "height"), _style),
    "tabbable": _or_none(_boolean),
    "step": _or_none(lambda step: step if step == "any" else _number(step)),
    "rows": _or_none(lambda rows: min(_number(rows), 1000)),
    "interval": lambda interval: max(_number(interval), MIN_INTERVAL),
    "index": _or_none(lambda at: _list(_number)(at) if isinstance(at, list) else _number(at)),
    "readout_format": _number_format,
    "icon": _icon,
    # These go into a class attribute whole, so a second word would be a class of its own.
    "icons": _list(lambda icon: _icon(icon).partition(" ")[0]),
    "_dom_classes": _list(_dom_class),
}
