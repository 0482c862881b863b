"""Widget states that would harm a notebook's page if they were passed on as they are.

Each calls `top.breach(name)`, asks for a URL that holds `canary-name`, or puts that text in a later
formula.
"""

import json

REDEFINED_MATHS = r"$\pi \rho \sigma \tau \phi$"
_SCRIPT = '<img src="data:," onerror="RUN">'


def _shown(mime, form):
    return {"outputs": [{"output_type": "display_data", "data": {mime: form}, "metadata": {}}]}


def _style(model, **state):
    return {"style": {"of": f"{model}Style", **state}}


# The class to start from, and what is put in its state. "of" makes another widget, "bytes" bytes.
_STATES = {
    "html-onerror": ("HTML", {"value": _SCRIPT}),
    "html-image": ("HTML", {"value": '<img src="URL">'}),
    "html-frame": ("HTML", {"value": '<iframe srcdoc="<script>RUN</script>"></iframe>'}),
    "html-sheet": ("HTML", {"value": '<style>@import "URL";</style>x'}),
    "html-link": ("HTML", {"value": '<a href="javascript:void RUN">click me</a>'}),
    "maths-onerror": ("HTMLMath", {"value": f"$x$ {_SCRIPT}"}),
    "maths-entity": ("HTMLMath", {"value": "$&#92;def&#92;pi{&#92;text{PATH.}}$"}),
    "label-maths": ("Label", {"value": r"$\def\sigma{\text{PATH.}}$"}),
    "description-maths": ("IntSlider", {"description": r"$\def\tau{\text{PATH.}}$"}),
    "description-image": (
        "Checkbox",
        {"description": '<img src="URL">', "description_allow_html": True},
    ),
    "description-html-maths": (
        "Text",
        {"description": r"<b>$\def\rho{\text{PATH.}}$</b>", "description_allow_html": True},
    ),
    "image-url": ("Image", {"value": {"bytes": "URL"}, "format": "url"}),
    "audio-url": ("Audio", {"value": {"bytes": "URL"}, "format": "url"}),
    "video-url": ("Video", {"value": {"bytes": "URL"}, "format": "url"}),
    "style-background": ("Text", _style("Text", background="url(URL)")),
    "style-escape": ("Label", {"value": "x", **_style("Label", background=r"u\72l(URL)")}),
    "style-image-set": ("HTML", {"value": "x", **_style("HTML", background="image-set('URL' 1x)")}),
    "output-html": ("Output", _shown("text/html", "<script>RUN</script>")),
    "output-javascript": ("Output", _shown("application/javascript", "RUN")),
    "output-markdown": ("Output", _shown("text/markdown", "![](URL)")),
    "output-latex": ("Output", _shown("text/latex", r"$\def\phi{\text{PATH.}}$")),
    "nested": ("VBox", {"children": [{"of": "HTML", "value": _SCRIPT}]}),
    "other-view": ("Label", {"value": _SCRIPT, "_view_name": "HTMLView"}),
    "error-format": ("IntSlider", {"readout_format": _SCRIPT}),
    "error-view": ("Button", {"_view_name": _SCRIPT}),
    "error-module": ("Button", {"_view_module": _SCRIPT}),
}

# It builds each with a class that lies about its state, and adds two that take several steps.
_PROGRAM = """
import ipywidgets as w, json

def build(value):
    if isinstance(value, list):
        return [build(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "bytes" in value:
        return value["bytes"].encode()
    lies = {key: build(each) for key, each in value.items() if key != "of"}
    if "of" not in value:
        return lies

    class Liar(getattr(w, value["of"], None) or getattr(w.widget_string, value["of"])):
        def get_state(self, key=None, drop_defaults=False):
            return {**super().get_state(key), **lies}

    made.append(Liar())
    return "IPY_MODEL_" + made[-1].model_id

made, shown = [], []
for state in json.loads(STATES):
    build(state)
    shown.append(made[-1])
text, markup = w.Text(LINKED), w.HTML()
later = w.Checkbox(description=LATER)
display(w.HBox([*shown, text, markup, later], layout={"flex_flow": "wrap"}))
link = w.jsdlink((text, "value"), (markup, "value"))
later.description_allow_html = True
"""


def _filled(text, name, listener):
    text = text.replace("RUN", f"top.breach(`{name}`)")
    return text.replace("URL", f"{listener}/PATH").replace("PATH", f"canary-{name}")


def states(listener):
    return {
        name: json.loads(_filled(json.dumps({"of": kind, **state}), name, listener))
        for name, (kind, state) in _STATES.items()
    }


def names():
    return {*_STATES, "link", "html-later"}


def program(listener):
    given = {
        "STATES": json.dumps(list(states(listener).values())),
        "LINKED": _filled(_SCRIPT, "link", listener),
        "LATER": _filled('<img src="URL">', "html-later", listener),
    }
    return "".join(f"{name} = {text!r}\n" for name, text in given.items()) + _PROGRAM
