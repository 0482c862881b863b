"""Chart libraries, set up so that each output stands alone in an isolated frame.

This is for convenience only: the host trusts nothing that is made here.
"""

from __future__ import annotations

import builtins
import functools
import os
from types import SimpleNamespace
from typing import Any

from .import_hooks import after_import

are_interactive = False
"""The setting ``interactive_html``, as of the present request."""

_PLOTLY = "application/vnd.plotly.v1+json"
_PLOTLY_HEIGHT = 450
_VEGA_HEIGHT, _VEGA_MARGIN = 300, 110
_FOLIUM_NOTE = "Make this Notebook Trusted to load map"

_PLOTLY_PAGE = """\
<div id="chart" style="height:100vh"></div>
<script>
const packed = Uint8Array.from(atob("%s"), (char) => char.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
new Response(unpacked).text().then((library) => {
  (0, eval)(library);
  const figure = %s;
  Plotly.newPlot("chart", {...figure, config: {responsive: true, ...figure.config}});
});
</script>"""


def prepare() -> None:
    """Arrange to set the libraries up if they are ever imported."""
    after_import("plotly.io._renderers", _configure)
    after_import("logging", _hide_font_cache_warning)


def _hide_font_cache_warning(logging: Any) -> None:
    """Each new sandbox has an empty home, so Matplotlib builds that cache in every one."""
    logging.getLogger("matplotlib.font_manager").addFilter(
        lambda record: "building the font cache" not in str(record.msg)
    )


def self_contained(bundle: dict[str, Any]) -> dict[str, Any]:
    """Give a chart an HTML form that needs nothing of the notebook's page. Others pass as is."""
    html = bundle.get("text/html")
    try:
        if _PLOTLY in bundle:
            page = _plotly_page(bundle[_PLOTLY])
        elif isinstance(html, str) and '<div id="altair-viz-' in html:
            page = _altair_page(html)
        elif isinstance(html, str) and _FOLIUM_NOTE in html:
            page = _folium_page(html)
        else:
            return bundle
    except (ImportError, AttributeError, LookupError, OverflowError, TypeError, ValueError):
        return bundle  # It only looked like a chart.
    return {**{mime: form for mime, form in bundle.items() if mime != _PLOTLY}, "text/html": page}


def _configure(module: Any) -> None:
    # Plotly's own choice here is to open a browser, or to print its 5 MB library into the page.
    if not os.environ.get("PLOTLY_RENDERER"):
        module.renderers.default = "plotly_mimetype"
    # It won't display without these two, though it reads only the version of the first.
    if getattr(module, "nbformat", None) is None:
        module.nbformat = SimpleNamespace(__version__="5.0.0")
    if getattr(module, "ipython_display", None) is None and hasattr(builtins, "display"):
        module.ipython_display = SimpleNamespace(display=builtins.display)


def _with_height(height: float, page: str) -> str:
    return f'<meta name="frame-height" content="{int(height)}">{page}'


def _plotly_page(figure: dict[str, Any]) -> str:
    import json

    literal = json.dumps(figure, separators=(",", ":")).replace("<", "\\u003c")
    height = figure.get("layout", {}).get("height") or _PLOTLY_HEIGHT
    return _with_height(height, _PLOTLY_PAGE % (_packed_plotly(), literal))


@functools.lru_cache(maxsize=None)
def _packed_plotly() -> str:
    """Frames share nothing, so every chart carries the library into the saved notebook."""
    import base64
    import gzip
    import importlib

    library = importlib.import_module("plotly.offline").get_plotlyjs()
    return base64.b64encode(gzip.compress(library.encode(), 6, mtime=0)).decode()


def _altair_page(html: str) -> str:
    import json

    start = html.index("})({") + len("})(")
    spec, _ = json.JSONDecoder().raw_decode(html, start)
    return _with_height(_vega_height(spec), html)


def _vega_height(spec: dict[str, Any]) -> float:
    """An estimate. The frame scrolls, and can be dragged taller."""
    if "vconcat" in spec:
        return sum(map(_vega_height, spec["vconcat"]))
    if "hconcat" in spec:
        return max(map(_vega_height, spec["hconcat"]))
    height = spec.get("height")
    return (height if isinstance(height, (int, float)) else _VEGA_HEIGHT) + _VEGA_MARGIN


def _folium_page(html: str) -> str:
    """The map's own page, which fills the frame, without the wrapper that sizes it by width."""
    from html import unescape

    return unescape(html.split('<iframe srcdoc="', 1)[1].split('"', 1)[0])
