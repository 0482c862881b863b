"""A chart's spec, as data under a MIME type that only our own renderer draws.

What a spec asks for is refused where it is drawn, in frontend/src/frames/, since a spec can make a
URL out of its data, and a notebook's file can bring one that never passed through here.
"""

import json
import re
from typing import Any

from .frames import in_script
from .omissions import Refused

CHART = "application/vnd.nb-sandbox.chart.v1+json"
MAX_LENGTH = 40_000_000

_FORMS = re.compile(r"application/vnd\.(plotly|vegalite|vega)\.v[0-9]{1,2}[.+]json")
TITLES = {"plotly": "Plotly", "vegalite": "Vega-Lite", "vega": "Vega"}
_CDN = '<script src="https://cdn.jsdelivr.net/npm/{}"></script>'
_PLOTLY_PAGE = _CDN.format("plotly.js-dist-min@4") + '<script>Plotly.newPlot("chart", %s)</script>'
_VEGA_PAGE = "".join(map(_CDN.format, ("vega@6", "vega-lite@6", "vega-embed@7")))
_VEGA_PAGE += '<script>vegaEmbed("#chart", %s)</script>'


def is_chart(mime: object) -> bool:
    return mime == CHART or (isinstance(mime, str) and _FORMS.fullmatch(mime) is not None)


def checked(mime: str, form: Any, metadata: dict[Any, Any]) -> dict[str, str]:
    """The spec is kept as text, which Jupyter neither indents, sorts nor copies value by value."""
    try:
        if found := _FORMS.fullmatch(mime):
            grammar, spec = found[1], form
        else:
            grammar, spec = form["grammar"], json.loads(form["spec"])
        if options := metadata.get("embed_options"):
            own = spec.get("usermeta", {}).get("embedOptions", {})
            spec = {**spec, "usermeta": {"embedOptions": {**options, **own}}}
        if grammar not in TITLES or not isinstance(spec, dict):
            raise TypeError
        text = _as_json(spec)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Refused("a malformed chart") from None
    if len(text) > MAX_LENGTH:
        raise Refused(f"a chart of over {MAX_LENGTH // 10**6} MB")
    return {"grammar": grammar, "spec": text}


def as_text(chart: dict[str, str]) -> str:
    return (
        f"<{TITLES[chart['grammar']]} chart: JupyterLab and Notebook draw it, "
        "and other editors need the setting interactive_html>"
    )


def as_page(chart: dict[str, str]) -> str:
    """For an editor that has no renderer of ours."""
    page = _PLOTLY_PAGE if chart["grammar"] == "plotly" else _VEGA_PAGE
    return '<div id="chart"></div>' + page % in_script(chart["spec"])


def _as_json(spec: object) -> str:
    """A number that JSON lacks becomes null, which both libraries take for a gap."""
    try:
        return json.dumps(spec, separators=(",", ":"), allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(spec), parse_constant=lambda _: None)
        return json.dumps(finite, separators=(",", ":"), allow_nan=False)
