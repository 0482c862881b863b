"""A MIME bundle: which of its forms are kept, and in what shape."""

import logging
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ..notices import Notice
from ..protocol.widget_messages import VIEW
from ..protocol.worker_messages import PAGE
from . import charts, frames, images, latex
from .omissions import Omissions, Refused
from .text import encodable, plain

View = Callable[[str], str]
"""Gives the host's id for a sandbox's widget, or raises ``Refused``."""
Scripts = Literal["offered", "framed", "named"]
"""An output that has script always gets the form ``PAGE``, which the extension offers to show. For
other editors it can also be put in a frame that runs at once, or be named in a notice."""

log = logging.getLogger("nb_sandbox")

_TEXT, _HTML, _MARKDOWN, _LATEX = "text/plain", "text/html", "text/markdown", "text/latex"
_SVG, _JSON, _SCRIPT = "image/svg+xml", "application/json", "application/javascript"
_KNOWN = {_TEXT, _HTML, _MARKDOWN, _LATEX, _SVG, _JSON, _SCRIPT, PAGE, *images.RASTER_TYPES}
_MIME_TYPE = re.compile(r"(?:application|audio|image|text|video)/[a-z0-9.+-]{1,50}")

MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 500_000
_MAX_INT_BITS = 1000  # A browser reads numbers as doubles.


@dataclass(frozen=True)
class Sanitized:
    """A bundle that is safe to display. `data` is empty when no form of it could be kept."""

    data: dict[str, Any]
    metadata: dict[str, Any]
    notices: tuple[Notice, ...]
    omitted: tuple[str, ...] = ()
    """What the notices name."""


def sanitize(
    data: object, metadata: object, *, scripts: Scripts = "named", view: View | None = None
) -> Sanitized:
    """Rebuild a sandbox's MIME bundle from what is allowed. Takes any JSON and never raises."""
    if not isinstance(data, dict):
        return Sanitized({}, {}, Omissions(["malformed data"]).notices(), ("malformed data",))
    if len(data) == 1 and isinstance(text := data.get(_TEXT), str):
        return Sanitized({_TEXT: plain(text)}, {}, ())
    return _Bundle(data, _mapping(metadata), scripts, view).sanitized()


class _Bundle:
    def __init__(
        self, data: dict[Any, Any], metadata: dict[Any, Any], scripts: Scripts, view: View | None
    ) -> None:
        self._view = view
        self._data, self._metadata, self._scripts = data, metadata, scripts
        self._kept: dict[str, Any] = {}
        self._kept_metadata: dict[str, Any] = {}
        self._omissions = Omissions()

    def sanitized(self) -> Sanitized:
        steps = {
            _TEXT: self._text,
            **dict.fromkeys(images.RASTER_TYPES, self._raster),
            _JSON: self._json,
            VIEW: self._widget,
            # In the order that front ends prefer them.
            **dict.fromkeys(filter(charts.is_chart, self._data), self._chart),
            PAGE: self._page,
            _HTML: self._html,
            _SCRIPT: self._script,
            _MARKDOWN: self._markdown,
            _LATEX: self._latex,
            _SVG: self._svg,
        }
        for mime, step in steps.items():
            if mime in self._data:
                self._attempt(step, mime)
        # The forms of a bundle are alternatives: nothing is lost while a rich one remains.
        if self._kept.keys() <= {_TEXT}:
            self._note_unknown_type()
        self._for_other_editors()
        omissions = self._omissions
        return Sanitized(self._kept, self._kept_metadata, omissions.notices(), (*omissions.kinds,))

    def _attempt(self, step: Callable[[str], None], mime: str) -> None:
        try:
            step(mime)
        except Refused as refusal:
            self._omissions.add(str(refusal))
        except Exception:
            # The parsers are other people's, and their input is chosen to break them.
            log.debug("Could not sanitise %s", mime, exc_info=True)
            self._omissions.add(f"unreadable {mime}")

    def _source(self, mime: str) -> str:
        value = self._data[mime]
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            return "".join(value)
        if not isinstance(value, str):
            raise Refused(f"malformed {mime}")
        return value

    def _size(self, mime: str) -> dict[str, int]:
        return images.display_size(_mapping(self._metadata.get(mime)) or self._metadata)

    def _background(self, mime: str) -> str | None:
        """What a transparent plot must be shown on."""
        given = {**_mapping(self._metadata.get(mime)), **self._metadata}.get("needs_background")
        return given if given in ("light", "dark") else None

    def _text(self, mime: str) -> None:
        self._kept[mime] = plain(self._source(mime))

    def _raster(self, mime: str) -> None:
        actual, self._kept[actual], _ = images.raster(self._source(mime))
        if size := self._size(mime):
            self._kept_metadata[actual] = size
        if background := self._background(mime):
            self._kept_metadata["needs_background"] = background

    def _json(self, mime: str) -> None:
        self._kept[mime] = _clean_json(self._data[mime])
        if options := _json_options(_mapping(self._metadata.get(mime))):
            self._kept_metadata[mime] = options

    def _widget(self, mime: str) -> None:
        if self._view:
            shown = self._view(str(self._data[mime]["model_id"]))
            self._kept[mime] = {"version_major": 2, "version_minor": 0, "model_id": shown}

    def _chart(self, mime: str) -> None:
        chart = charts.checked(mime, self._data[mime], _mapping(self._metadata.get(mime)))
        self._kept |= {charts.CHART: chart, _TEXT: charts.as_text(chart)}

    def _page(self, mime: str) -> None:
        form = _mapping(self._data[mime])
        self._kept[PAGE] = frames.page(form.get("html"), form.get("library"))

    def _html(self, mime: str) -> None:
        source = self._source(mime)
        if charts.CHART in self._kept:
            return
        if frames.is_needed(source):
            self._kept.setdefault(PAGE, frames.page(source))
        if not (_TEXT in self._kept and frames.has_text_fallback(source)):
            self._markup(source)

    def _script(self, mime: str) -> None:
        if self._kept.keys().isdisjoint({charts.CHART, PAGE, _HTML}):
            self._kept[PAGE] = frames.page(frames.around_script(self._source(mime)))
            self._omissions.add("scripts")

    def _for_other_editors(self) -> None:
        chart, page = self._kept.get(charts.CHART), self._kept.get(PAGE)
        if self._scripts == "framed" and (chart or (page and "library" not in page)):
            self._omissions = Omissions()
            self._attempt(self._frame, _HTML)
        elif page and self._scripts == "offered":
            self._omissions = Omissions()
        elif page:
            self._omissions.frame_would_help = True

    def _frame(self, mime: str) -> None:
        chart = self._kept.get(charts.CHART)
        source = charts.as_page(chart) if chart else self._kept[PAGE]["html"]
        self._kept[mime] = frames.isolate(source)

    def _markdown(self, mime: str) -> None:
        if _HTML in self._kept:
            return
        from . import markdown

        source = plain(self._source(mime))
        try:
            self._markup(markdown.render(source.removeprefix("\ufeff")))
        except Refused:
            self._kept[_TEXT] = source
            raise

    def _markup(self, source: str) -> None:
        from . import html

        if cleaned := html.clean(source, self._omissions):
            self._kept[_HTML] = cleaned

    def _latex(self, mime: str) -> None:
        source = plain(self._source(mime))
        try:
            self._kept[mime] = latex.clean_document(source)
        except Refused:
            if _HTML not in self._kept:
                if self._kept.get(_TEXT, "<").startswith("<"):  # None, or a bare object's repr.
                    self._kept[_TEXT] = source
                raise

    def _svg(self, mime: str) -> None:
        if _HTML not in self._kept and _LATEX not in self._kept:
            self._kept[mime] = images.svg_document(self._source(mime), self._background(mime))

    def _note_unknown_type(self) -> None:
        if VIEW in self._data:
            if not self._view:
                self._omissions.add("a widget, which needs a live notebook")
        else:
            for mime in self._data:
                if mime not in _KNOWN and not charts.is_chart(mime):
                    named = isinstance(mime, str) and _MIME_TYPE.fullmatch(mime)
                    self._omissions.add(f"{mime} content" if named else "an unknown type")
                    return


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _clean_json(document: object) -> Any:
    """Copy a document. Numbers that JSON lacks become their names, as in JavaScript."""
    left = MAX_JSON_VALUES

    def copy(value: object, depth: int) -> Any:
        nonlocal left
        left -= 1
        if left < 0:
            raise Refused(f"JSON of over {MAX_JSON_VALUES:,} values")
        if depth > MAX_JSON_DEPTH:
            raise Refused(f"JSON nested over {MAX_JSON_DEPTH} deep")
        if isinstance(value, str):
            return encodable(value)
        if isinstance(value, dict):
            return {encodable(str(key)): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [copy(item, depth + 1) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        if isinstance(value, int) and value.bit_length() > _MAX_INT_BITS:
            raise Refused("JSON with a number too large for a browser")
        if value is None or isinstance(value, int | float):
            return value
        raise Refused("malformed application/json")

    return copy(document, 0)


def _json_options(metadata: dict[Any, Any]) -> dict[str, Any]:
    """The two options of `IPython.display.JSON`."""
    options: dict[str, Any] = {}
    if isinstance(expanded := metadata.get("expanded"), bool):
        options["expanded"] = expanded
    if isinstance(root := metadata.get("root"), str):
        options["root"] = plain(root[:200])
    return options
