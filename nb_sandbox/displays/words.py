"""An output as text, for a reader who has no page to see it on."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ..protocol.worker_messages import PAGE
from . import html
from .bundle import sanitize
from .charts import CHART, TITLES
from .omissions import Refused

_HTML = "text/html"
_ONLY_A_NAME = re.compile(r"(<.*>)?")
_EMPTY_DISPLAY = re.compile(r"<IPython\.(core|lib)\.display\.\w+ (object|at \w+)>")
_AS_PNG = "To look at it, draw it with matplotlib, or save it as a PNG file and read that."
_SAVING = {"plotly": "write_image needs kaleido", "vegalite": "save needs vl-convert-python"}

_OPENING = {
    **{f"h{level}": "#" * level + " " for level in range(1, 7)},
    "blockquote": "> ",
    "hr": "---",
    "sup": "^(",
    "sub": "_(",
}
_CLOSING = {"sup": ")", "sub": ")"}
_STRUCK = ("del", "s", "strike")
_MAX_SPAN = 20
"""Columns of one cell. Without a bound, a short table could make a very long text."""


def is_only_a_name(text: str) -> bool:
    """Whether a plain form is missing, or one line in angle brackets like Python's default."""
    return _ONLY_A_NAME.fullmatch(text) is not None


def words(bundle: Mapping[str, Any]) -> str:
    """Give a sanitised bundle's plain form, or if that is only a name, what a richer one says.

    Markup may have split a private value, so mask the text again.
    """
    text: str = bundle.get("text/plain", "")
    if not is_only_a_name(text):
        return text
    if CHART in bundle:
        grammar = bundle[CHART]["grammar"]
        needs = f" Its {_SAVING[grammar]}." if grammar in _SAVING else ""
        return f"[A {TITLES[grammar]} chart, which you can't see. {_AS_PNG}{needs}]"
    if PAGE in bundle:
        # Its text/html may be no more than a frame around the page.
        said = _of_html(sanitize({_HTML: bundle[PAGE]["html"]}, {}).data.get(_HTML, ""))
        return f"{said}\n[An interactive output. You can't see what its script would draw.]".strip()
    if said := _of_html(bundle.get(_HTML, "")) or bundle.get("text/latex", ""):
        return said
    if "application/json" in bundle:
        return json.dumps(bundle["application/json"], ensure_ascii=False)
    if "image/svg+xml" in bundle:
        return f"[An SVG image, which you can't see. {_AS_PNG}]"
    if any(mime.startswith("image/") for mime in bundle):
        return "[An image, which you can't see.]"
    return "[An output with no text.]" if _EMPTY_DISPLAY.fullmatch(text) else text


def _of_html(cleaned: str) -> str:
    writer = _TextWriter()
    try:
        for token in html.read_tags(cleaned):
            if isinstance(token, str):
                writer.text(token)
            elif token.closing:
                writer.end(token.name)
            else:
                writer.start(token.name, token.attributes())
    except Refused:
        writer.text(" [The rest was left out.]")
    return writer.finished()


class _TextWriter:
    """A block is a line, and so is a table's row, with a bar between its cells.

    It takes only cleaned markup, in which every element is closed and none is deep.
    """

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._lists: list[int | None] = []
        """The next number of each open list, or None for bullets."""
        self._link = ""
        self._in_pre = self._in_cell = 0
        self._at_start = True
        """Nothing but a marker is on this line, or in this cell."""
        self._column = self._span = 0
        """The next cell's column, and how many columns the last one took."""
        self._rows_left: dict[int, int] = {}
        """For each column, how many more rows a cell from above covers."""

    def finished(self) -> str:
        return "\n".join(line.rstrip() for line in "".join(self._parts).split("\n")).strip("\n")

    def text(self, text: str) -> None:
        if self._in_cell or not self._in_pre:
            text = re.sub(r"\s+", " ", text)
            if self._at_start or self._parts[-1].endswith(" "):
                text = text.lstrip()
        if text:
            self._parts.append(text)
            self._at_start = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("td", "th"):
            self._start_cell(attributes)
            return
        self._break_at(name)
        if name == "a":
            self._link = attributes.get("href", "")
        elif name == "img":
            self.text(f"[{': '.join(filter(None, ['image', attributes.get('alt')]))}]")
        elif name == "pre":
            self._in_pre += 1
        elif name in ("ol", "ul"):
            self._lists.append(_number(attributes.get("start")) if name == "ol" else None)
        elif name == "li":
            self._start_item()
        elif name == "tr" and not self._in_cell:
            self._column = 0
        elif name == "table" and not self._in_cell:
            self._rows_left.clear()
        elif name in _STRUCK:
            self.text("~~")
        elif name in _OPENING:
            self.text(_OPENING[name])
            self._at_start = name not in html.INLINE and name != "hr"

    def end(self, name: str) -> None:
        if name in ("td", "th"):
            self._in_cell -= 1
            if not (self._in_cell or self._at_start):
                self._parts[-1], self._at_start = self._parts[-1].rstrip(), True
            return
        if name == "a" and self._link and self._parts[-1:] != [self._link]:
            self.text(f" ({self._link})")
        elif name == "pre":
            self._in_pre -= 1
        elif name in ("ol", "ul"):
            del self._lists[-1:]
        elif name in _STRUCK or name in _CLOSING:
            self.text(_CLOSING.get(name, "~~"))
        self._break_at(name)

    def _break_at(self, name: str) -> None:
        if name in html.INLINE and name != "br":
            return
        if self._in_cell:
            self.text(" ")
        # A paragraph that opens an item stays on its marker's line.
        elif not self._at_start or name in ("li", "tr"):
            if self._parts and not self._parts[-1].endswith("\n"):
                self._parts.append("\n")
            self._at_start = True

    def _start_item(self) -> None:
        number = self._lists[-1] if self._lists else None
        if number is not None:
            self._lists[-1] = number + 1
        self._parts.append(
            "  " * (len(self._lists) - 1) + ("- " if number is None else f"{number}. ")
        )
        self._at_start = True

    def _start_cell(self, attributes: dict[str, str]) -> None:
        """What a cell spans is filled with empty ones, so that each value stays in its column."""
        self._in_cell += 1
        if self._in_cell > 1:
            self.text(" ")
            return
        first = self._column
        while self._rows_left.get(self._column) and self._column < _MAX_SPAN:
            self._rows_left[self._column] -= 1
            self._column += 1
        self._parts.append(" | " * (self._column - first + (self._span if first else 0)))
        self._span = min(_number(attributes.get("colspan")), _MAX_SPAN)
        for column in range(self._column, min(self._column + self._span, _MAX_SPAN)):
            self._rows_left[column] = _number(attributes.get("rowspan")) - 1
        self._column += self._span
        self._at_start = True


def _number(text: str | None) -> int:
    return max(int(text), 1) if text and text.isdecimal() and len(text) < 10 else 1
