"""Fuzz what a sandbox says of its widgets: python -m tests.fuzz.widgets -max_total_time=600

An input picks a series of openings, changes and closings. They go to real mirrors, and every state
that a page would get is then checked by rules that the decoder doesn't use.
"""

import base64
import contextlib
import json
import re
import sys

with (
    __import__("atheris").instrument_imports(include=["nb_sandbox", "tinycss2"])
    if __name__ == "__main__"
    else contextlib.nullcontext()
):
    from nb_sandbox.displays.omissions import Refused
    from nb_sandbox.notebook.widgets.mirrors import Mirrors, known_models
    from nb_sandbox.protocol.widget_messages import VIEW
    from tests.displays import checks, hostile, hostile_widgets

MODELS = [*sorted(known_models()), "PasswordModel", "LinkModel", "AnyModel"]
STATES = list(hostile_widgets.states("http://127.0.0.1:9").values())
KEYS = sorted(
    {key for state in STATES for key in state}
    | {"value", "index", "icon", "icons", "width", "background", "format", "_options_labels"}
    | {"readout", "titles", "step", "min", "msg_id", "source", "_esm", "_css", "_model_module"}
)
RICH = ["HTMLModel", "HTMLMathModel", "LabelModel", "BoxModel", "OutputModel", "ImageModel"]
NAMES = "abcdef"
_PIECES = [
    *(each for state in STATES for each in state.values() if isinstance(each, str)),
    *("url", "svg+xml", "10px", "rgb(1,2,3)", "jp-Dialog x"),
    *("$", "\\", "<", "<b>", "&#92;", "\x1b"),
    *(hostile.PIXEL, base64.b64encode(b"#EXTM3U\n").decode(), base64.b64encode(b"OggS").decode()),
]
_TEX = re.compile(r"\\(href|style|class|cssId|require|def|bbox)(?![A-Za-z])")


class Source:
    def __init__(self, data):
        self._rest = iter(data)

    def below(self, count):
        return next(self._rest, 0) % count

    def pick(self, options):
        return options[self.below(len(options))]

    def take(self, count):
        return bytes(self.below(256) for _ in range(count))


def _text(source):
    return "".join(source.pick(_PIECES) for _ in range(1 + source.below(2)))


def _outputs(source):
    forms = {VIEW: {"model_id": source.pick(NAMES)}, "text/html": _text(source)}
    return [{"output_type": source.pick(["display_data", "stream", "error"]), "data": forms}]


def _value(source, depth=0):
    kind = source.below(9 if depth < 3 else 6)
    if kind < 2:
        return _text(source)
    if kind == 2:
        return source.take(source.below(30)).decode(errors="surrogateescape")
    if kind == 3:
        return source.pick([None, True, False, 0, -1, 0.5, 10**400, float("nan")])
    if kind < 6:
        return "IPY_MODEL_" + source.pick(NAMES)
    if kind == 6:
        return [_value(source, depth + 1) for _ in range(source.below(4))]
    if kind == 7:
        return {source.pick(KEYS): _value(source, depth + 1)}
    return _outputs(source)


def _state(source):
    """Mostly of the right shape, or little of it would get far."""
    shaped = {
        "value": lambda: _text(source),
        "description": lambda: _text(source),
        "description_allow_html": lambda: True,
        "children": lambda: ["IPY_MODEL_" + source.pick(NAMES) for _ in range(source.below(4))],
        "outputs": lambda: _outputs(source),
        "_dom_classes": lambda: [_text(source)],
    }
    state = {key: make() for key, make in shaped.items() if source.below(2)}
    return state | {source.pick(KEYS): _value(source) for _ in range(source.below(3))}


def _check_state(model, state, ids):
    assert known_models()[model].items() <= state.items()
    assert not {"msg_id", "source", "_esm", "_css"} & state.keys()
    json.dumps(state, allow_nan=False, ensure_ascii=False, default=bytes.hex).encode()
    for each in (state.get("layout"), state.get("style"), *state.get("children", ())):
        assert each is None or each.removeprefix("IPY_MODEL_") in ids
    value = state.get("value", "")
    if model == "LayoutModel" or model.endswith("StyleModel"):
        checks.check_css(" ".join(str(state[key]) for key in state if not key.startswith("_")))
    elif model in ("HTMLModel", "HTMLMathModel"):
        # Only HTMLMath is typeset.
        checks.check_markup(value if model == "HTMLMathModel" or "<" in value else "")
    elif isinstance(value, bytes):
        assert value.startswith(b"data:image/") == (state["format"] == "url")
        assert not value.startswith((b"#", b"<"))
    labels = [state.get("description", ""), value if model == "LabelModel" else ""]
    assert not any(_TEX.search(label) for label in labels if label.count("$") > 1)
    if state.get("description_allow_html"):
        checks.check_markup(state["description"])
    for output in state.get("outputs", ()):
        checks.check_markup(output.get("data", {}).get("text/html", ""))
    for name in state.get("_dom_classes", ()):
        assert re.fullmatch(r"sandboxed[\w-]*|widget-interact|dataframe", name)
    assert "<" not in str([state.get(key) for key in ("icon", "icons", "readout_format")])


def check(data):
    """Return the states that reached the page."""
    source, mirrors, ids, reached = Source(data), Mirrors(lambda name, event: None), set(), []
    try:
        for _ in range(12):
            name, action = source.pick(NAMES), source.below(8)
            state = _state(source)
            if action < 4:
                mirrors.open(
                    name,
                    source.pick(source.pick([MODELS, RICH])),
                    "@jupyter-widgets/controls",
                    state,
                )
            elif action < 6:
                mirrors.update(name, state)
            elif action == 6:
                with contextlib.suppress(Refused):
                    mirrors.view(name)
            else:
                mirrors.close(name)
            if mirror := mirrors.find(name):
                ids.add(mirror.name)
                _check_state(mirror.model, mirror.state, ids)
                reached.append(dict(mirror.state))
        assert all(str(notice).isprintable() for notice in mirrors.omissions.notices())
    finally:
        for name in NAMES:
            mirrors.close(name)
    return reached


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
