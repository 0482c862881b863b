"""Hostile markup as a short, shallow, balanced stream of tags.

A standard HTML parser takes quadratic time on deep nesting, long lists of attributes and stray
content in tables, and copies misnested formatting elements without limit. This reader is linear and
hands the parser none of those. Where it reads markup differently from a browser, the output only
looks different.
"""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import NamedTuple

from .omissions import Refused

MAX_TAGS = 200_000
MAX_DEPTH = 64
_MAX_ATTRIBUTES = 40

# Nothing after a tag's first letter can fail to match, so nothing is scanned twice.
TAG = re.compile(
    rf"""<(?P<closing>/?)(?P<name>[A-Za-z][^\s/>]*)
         (?P<attributes>(?:[^>=]+|=\s*(?:"[^"]*"?|'[^']*'?)?){{0,{2 * _MAX_ATTRIBUTES}}}[^>]*)>?
      | <!--.*?(?:-->|\Z) | <[!?][^>]*>?""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)\s*(?:=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""")
# Elements that are taken whole, with their content unread.
_OPAQUE = {
    name: re.compile(rf"</{name}(?=[\s/>])[^>]*>?|\Z", re.IGNORECASE)
    for name in (
        *("script", "style", "svg", "title", "textarea", "select", "template"),
        *("iframe", "audio", "video", "object", "noscript", "noembed", "noframes"),
    )
}


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


VOID = names("br col hr img")
FORMATTING = names("a b big code em font i s small strike strong tt u")
INLINE = FORMATTING | names("abbr br cite del img ins kbd mark q samp span sub sup var")
# The open elements that a start tag closes, their end tags being optional.
_CLOSES = {"li": names("li p"), "dd": names("dd dt p"), "dt": names("dd dt p")}
_TABLE_PARENTS = {
    **dict.fromkeys(("caption", "colgroup", "thead", "tbody", "tfoot"), names("table")),
    **dict.fromkeys(("td", "th"), names("table thead tbody tfoot tr")),
    "tr": names("table thead tbody tfoot"),
    "col": names("table colgroup"),
}
_TABLE_STRUCTURE = names("table colgroup thead tbody tfoot tr")


class Tag(NamedTuple):
    name: str
    closing: bool
    attribute_source: str
    content: str  # Of an opaque element.

    def attributes(self) -> dict[str, str]:
        found: dict[str, str] = {}
        matches = _ATTRIBUTE.finditer(self.attribute_source)
        for _, match in zip(range(_MAX_ATTRIBUTES), matches, strict=False):
            value = match[2] or match[3] or match[4] or ""
            found.setdefault(match[1].lower(), _unescaped(value))
        return found


def read(source: str) -> Iterator[Tag | str]:
    """Yield tags, and the text between them."""
    position = 0
    for _ in range(MAX_TAGS):
        match = TAG.search(source, position)
        if match is None:
            yield _unescaped(source[position:])
            return
        if match.start() > position:
            yield _unescaped(source[position : match.start()])
        position = match.end()
        if match["name"]:
            name, closing, content = match["name"].lower(), bool(match["closing"]), ""
            if not closing and name in _OPAQUE and (end := _OPAQUE[name].search(source, position)):
                content, position = source[position : end.start()], end.end()
            yield Tag(name, closing, match["attributes"], content)
    raise Refused(f"HTML of over {MAX_TAGS:,} tags")


def _unescaped(value: str) -> str:
    try:
        return unescape(value)
    except ValueError:  # A character number of more digits than Python converts.
        return ""


class MarkupWriter:
    """Writes markup in which every element is closed, in order."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._open: list[str] = []

    def text(self, text: str) -> None:
        if text.strip(" \t\r\n"):
            self._enter_cell()
        self._parts.append(escape(text, quote=False))

    def start(self, name: str, attributes: str) -> None:
        if name in _TABLE_PARENTS:
            if "table" not in self._open:
                return
            while self._open[-1] not in _TABLE_PARENTS[name]:
                self._pop()
        else:
            if name not in INLINE:
                # A parser reopens a formatting element, attributes and all, in each later block.
                while not FORMATTING.isdisjoint(self._open):
                    self._pop()
                while self._open and self._open[-1] in _CLOSES.get(name, ("p",)):
                    self._pop()
            self._enter_cell()
        self._parts.append(f"<{name}{attributes}>")
        if name not in VOID:
            self._open.append(name)
            if len(self._open) > MAX_DEPTH:
                raise Refused(f"HTML nested over {MAX_DEPTH} deep")

    def end(self, name: str) -> None:
        if name in self._open:
            while self._pop() != name:
                pass

    def finish(self) -> str:
        while self._open:
            self._pop()
        return "".join(self._parts)

    def _enter_cell(self) -> None:
        if self._open and self._open[-1] in _TABLE_STRUCTURE:
            self.start("td", "")

    def _pop(self) -> str:
        name = self._open.pop()
        self._parts.append(f"</{name}>")
        return name
