"""Static HTML: tables, text and embedded images, in a box that they can't leave.

The markup is first rewritten, which gives classes, styles and URLs their safe values and notes
what is lost. Then nh3, which parses as a browser does, has the last word on its structure.

A standard HTML parser takes quadratic time on deep nesting, long lists of attributes and stray
content in tables, and copies misnested formatting elements without limit. Our reader is linear,
and hands nh3 a short, shallow, balanced stream of tags with none of those. Where it reads markup
differently from a browser, the output only looks different.
"""

import hashlib
import re
from collections.abc import Iterator
from html import escape, unescape
from typing import NamedTuple

import nh3

from . import css, images, latex
from .omissions import Omissions, Refused
from .text import plain

MAX_LENGTH = 16_000_000
MAX_TAGS = 200_000
MAX_DEPTH = 64
_MAX_ATTRIBUTES, _MAX_TAG_ATTRIBUTES = 400_000, 40
_MAX_CLASSES = 16
_MAX_RESCANNED = 4 * 10**9
_MAX_IMAGES = 10_000
_MAX_SPECIAL_CHARACTERS = 1_000_000

# Nothing after a tag's first letter can fail to match, so nothing is scanned twice.
TAG = re.compile(
    rf"""<(?P<closing>/?)(?P<name>[A-Za-z][^\s/>]*)
         (?P<attributes>(?:[^>=]+|=\s*(?:"[^"]*"?|'[^']*'?)?){{0,{2 * _MAX_TAG_ATTRIBUTES}}}[^>]*)>?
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

_TAGS = INLINE | names(
    """blockquote caption center col colgroup dd details div dl dt figcaption figure h1 h2 h3 h4 h5
    h6 hr li ol p pre summary table tbody td tfoot th thead tr ul"""
)
# Shown as a <div>. A <section> is the box, whose end tag the content must never hold.
_BLOCKS = names("address article aside footer header main nav section")
_DROPPED = {
    "script": "scripts",
    **dict.fromkeys(("audio", "video"), "audio or video"),
    **dict.fromkeys(("button", "form", "input", "select", "textarea"), "form controls"),
    **dict.fromkeys(("embed", "frame", "iframe", "object"), "an embedded page"),
    **dict.fromkeys(("base", "link"), "linked files"),
    "math": "the layout of MathML",
}
_PLAIN_ATTRIBUTES = names(
    """align alt bgcolor border cellpadding cellspacing color colspan dir face height hidden lang
    open rowspan scope size span start title valign width"""
)
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS),
    attributes={"*": {"class", "id", "style", *_PLAIN_ATTRIBUTES}, "a": {"href"}, "img": {"src"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto", "data"},
    url_relative="deny",
)
_LINK = re.compile(r"https?://[\w\[]|mailto:")
# Paint containment clips everything inside, whatever its position, transform or shadow.
_BOX = "position:relative;overflow:auto;contain:paint;max-height:100000px"


class Tag(NamedTuple):
    name: str
    closing: bool
    attribute_source: str
    content: str  # Of an opaque element.

    def attributes(self) -> dict[str, str]:
        found: dict[str, str] = {}
        matches = _ATTRIBUTE.finditer(self.attribute_source)
        for _, match in zip(range(_MAX_TAG_ATTRIBUTES), matches, strict=False):
            value = match[2] or match[3] or match[4] or ""
            found.setdefault(match[1].lower(), _unescaped(value))
        return found


def read_tags(source: str) -> Iterator[Tag | str]:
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


def _is_sheet(token: Tag | str) -> bool:
    return isinstance(token, Tag) and token.name == "style"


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


def clean(source: str, omissions: Omissions) -> str:
    """Return safe HTML, or nothing if no part of it is left to see."""
    if len(source) > MAX_LENGTH:
        raise Refused(f"HTML of over {MAX_LENGTH // 10**6} MB")
    # Each may become an entity, which is several times as long and as slow to parse.
    if sum(map(source.count, "<>&%'\"\xa0")) > _MAX_SPECIAL_CHARACTERS:
        raise Refused(f"HTML of over {_MAX_SPECIAL_CHARACTERS:,} markup characters")
    source = plain(source)
    scope = "sandbox-output-" + hashlib.sha256(source.encode()).hexdigest()[:20]
    rewriter = _Rewriter(css.Styles(scope, omissions), omissions)
    # The sheets come first, as an element gets a copy of its own rules.
    for token in sorted(read_tags(source), key=lambda each: not _is_sheet(each)):
        rewriter.take(token)
    if not rewriter.visible or rewriter.is_placeholder:
        return ""
    body = _guard_maths(_settled(rewriter.writer.finish()), omissions)
    sheet = "".join(rewriter.sheets)
    style = f"<style>{sheet}</style>" if sheet else ""
    return f'{style}<section class="{scope}" style="{_BOX}">{body}</section>'


class _Rewriter:
    def __init__(self, styles: css.Styles, omissions: Omissions) -> None:
        self._styles, self._omissions = styles, omissions
        self._pixels_left, self._attributes_left = images.MAX_PIXELS, _MAX_ATTRIBUTES
        self._images_left = _MAX_IMAGES
        self.writer = MarkupWriter()
        self.sheets: list[str] = []
        self.visible = False
        # The text around an inline page, such as Folium's, asks to trust the notebook: no help.
        self.is_placeholder = False

    def take(self, token: Tag | str) -> None:
        if isinstance(token, str):
            self.visible = self.visible or bool(token.strip())
            self.writer.text(token)
            return
        name = "div" if token.name in _BLOCKS else token.name
        if token.closing:
            self.writer.end(name)
        elif name == "br":
            self.writer.start(name, "")  # Bare, as _guard_maths expects.
        elif name in _TAGS:
            self._element(name, self._read(token))
        elif name == "style":
            self.sheets.append(self._styles.sheet(token.content))
        elif name == "svg":
            drawing = f"<svg {token.attribute_source}>{token.content}</svg>".replace("%", "%25")
            self._element("img", {"src": f"data:image/svg+xml,{drawing}"})
        elif name in _DROPPED:
            self._omissions.add(_DROPPED[name])
            self.is_placeholder |= name == "iframe" and "srcdoc=" in token.attribute_source
        elif name == "meta" and "refresh" in token.attribute_source.lower():
            self._omissions.add("a redirect")

    def _read(self, tag: Tag) -> dict[str, str]:
        attributes = tag.attributes() if tag.attribute_source else {}
        self._attributes_left -= len(attributes)
        if self._attributes_left < 0:
            raise Refused(f"HTML of over {_MAX_ATTRIBUTES:,} attributes")
        return attributes

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        self._images_left -= name == "img"
        if self._images_left < 0:
            raise Refused(f"HTML of over {_MAX_IMAGES:,} images")
        kept: dict[str, str] = {}
        for key, value in attributes.items():
            try:
                if (safe := self._attribute(name, key, value)) is not None:
                    kept[key] = safe
            except Refused as refusal:
                self._omissions.add(str(refusal))
        self.visible |= name in ("hr", "table") or bool(kept.keys() & {"src", "style", "class"})
        if "id" in kept and (rules := self._styles.inline(name, kept["id"])):
            kept["style"] = f"{rules};{kept.get('style', '')}".rstrip(";")
        self.writer.start(name, "".join(f' {key}="{escape(kept[key])}"' for key in kept))

    def _attribute(self, tag: str, name: str, value: str) -> str | None:
        if name in _PLAIN_ATTRIBUTES:
            return value[:1000]
        if name == "style":
            return self._styles.attribute(value) or None
        if name == "id":
            return css.private_name(value)
        if name == "class":
            names = map(css.private_name, value.split(maxsplit=_MAX_CLASSES)[:_MAX_CLASSES])
            return " ".join(filter(None, names)) or None
        if (tag, name) == ("a", "href"):
            # JupyterLab takes anything else for a file, and asks its server about it unprompted.
            if not _LINK.match(value):
                raise Refused("a link that is not a web address")
            return value
        if (tag, name) == ("img", "src"):
            uri, pixels = images.embedded(value)
            self._pixels_left -= pixels
            if self._pixels_left < 0:
                raise Refused(f"images past the first {images.MAX_PIXELS // 10**6} megapixels")
            return uri
        if name.startswith("on"):
            raise Refused("scripts")
        if name in ("background", "srcset"):
            raise Refused("an image loaded from a URL or a path")
        return None


def _settled(markup: str) -> str:
    """Clean until parsing changes nothing, so that a browser builds the tree that nh3 saw."""
    # nh3's serialiser scans the rest of a text again at each ampersand and each UTF-8 byte C2.
    runs = markup.encode().split(b"<")
    if sum(len(run) * (run.count(b"&amp;") + run.count(0xC2)) for run in runs) > _MAX_RESCANNED:
        raise Refused("HTML with a very long text full of entities")
    for _ in range(4):
        cleaned = _CLEANER.clean(markup)
        if cleaned == markup:
            return plain(cleaned)  # An entity may have named a control character.
        markup = cleaned
    raise Refused("malformed text/html")


def _guard_maths(markup: str, omissions: Omissions) -> str:
    """Put text that MathJax must not typeset in <code>, which it skips, as it does <pre>.

    A formula can span <br> and no other tag, so each run between other tags is judged alone.
    """
    if "\\" not in markup:
        return markup
    parts: list[str] = []
    position, skipped, told = 0, 0, False
    for tag in TAG.finditer(markup + "<end>"):
        if tag["name"] == "br":
            continue
        run = markup[position : tag.start()]
        if not skipped and "\\" in run and latex.may_be_typeset(run):
            try:
                run = latex.clean(run)
            except Refused as refusal:
                run = f"<code>{run}</code>"
                if not told:
                    omissions.add(str(refusal))
                told = True
        if tag["name"] in ("pre", "code"):
            skipped += -1 if tag["closing"] else 1
        parts += run, markup[tag.start() : tag.end()]
        position = tag.end()
    return "".join(parts)
