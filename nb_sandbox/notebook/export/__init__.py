"""Puts charts, and outputs that have script, into nbconvert's HTML, with each library once."""

from __future__ import annotations

import html
import json
from importlib import resources
from typing import Any

from nbconvert.preprocessors import Preprocessor
from traitlets import Bool

from ...displays import PAGE
from ...displays.charts import CHART
from ...displays.frames import in_script
from ...errors import SandboxError

_HTML = "text/html"


class ExportFrames(Preprocessor):
    """frontend/src/export.ts draws what this writes. Without script, a page shows the rest."""

    enabled = Bool(True).tag(config=True)

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        bundles = [
            output.data
            for cell in nb.cells
            for output in cell.get("outputs", ())
            if any(isinstance(output.get("data", {}).get(mime), dict) for mime in (CHART, PAGE))
        ]
        names = set()
        for data in bundles:
            if chart := data.get(CHART):
                names.add("plotly" if chart.get("grammar") == "plotly" else "vega")
            text = f"<pre>{html.escape(data.get('text/plain', ''))}</pre>"
            # The form for other editors runs at once. Sanitised HTML never has a frame.
            rest = text if chart or "<iframe" in data.get(_HTML, "") else data.get(_HTML, text)
            held = _as_data("nbs-output", {"chart": chart, "page": data.get(PAGE)})
            data[_HTML] = f"<div>{held}<div>{rest}</div></div>"
        if bundles:
            libraries = {name: self._library(name) for name in sorted(names)}
            bundles[-1][_HTML] += f"{_as_data('nbs-libraries', libraries)}<script>{_own()}</script>"
        return nb, resources

    def _library(self, name: str) -> dict[str, str]:
        from ...control import charts

        try:
            return {"script": charts.library(name)}
        except SandboxError as error:
            self.log.warning("%s", error)
            return {"error": str(error)}


def _as_data(kind: str, value: object) -> str:
    text = in_script(json.dumps(value))
    return f'<script type="application/json" class="{kind}">{text}</script>'


def _own() -> str:
    return resources.files(__name__).joinpath("draw.js").read_text(encoding="utf-8")
