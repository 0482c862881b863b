"""What must hold of any sanitised output, checked with a parser that the sanitiser doesn't use."""

import json
import re
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

from nb_sandbox.displays import PAGE, TextFilter, plain, sanitize
from nb_sandbox.displays.charts import CHART
from nb_sandbox.displays.words import words

_TYPES = {"text/plain", "text/html", "text/latex", "application/json", "image/svg+xml"} | {
    f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp")
}
_ACTIVE_TAGS = re.compile(
    "script|iframe|frame|object|embed|link|meta|base|form|input|button|svg|math|audio|video|dialog"
)
_ACTIVE_ATTRIBUTES = re.compile("on.*|data.*|name|srcset|background|ping|popover.*|is|tabindex")
_CSS_STRING = re.compile("'[^']*'")
_ACTIVE_CSS = re.compile(r"""url\(|image-set\(|src\(|position:fixed|[@\\"'<]|/\*""", re.IGNORECASE)
_ACTIVE_TEX = re.compile(r"\\(href|style|class|cssId|require|def|let|newcommand|bbox)(?![A-Za-z])")
_HARMLESS_ESCAPE = re.compile(r"\x1b\[[0-9;:]*[mKAG]")
_CONTROL = re.compile("[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def check_text(text, cuts=()):
    whole = plain(text)
    whole.encode()
    assert not _CONTROL.search(_HARMLESS_ESCAPE.sub("", whole))
    assert plain(whole) == whole
    stream, edges = TextFilter(), [0, *sorted(cuts), len(text)]
    chunks = [stream.feed(text[a:b]) for a, b in pairwise(edges)]
    assert "".join(chunks) == whole


def check_bundle(data, metadata=None):
    result = sanitize(data, metadata)
    message = [result.data, result.metadata, result.omitted, words(result.data)]
    json.dumps(message, allow_nan=False, ensure_ascii=False).encode()
    assert result.data.keys() <= {*_TYPES, CHART, PAGE}
    for form in result.data.get(CHART, {}), result.data.get(PAGE, {}):
        assert all(isinstance(each, str) for each in form.values())
    for notice in result.notices:
        assert str(notice).isprintable()
        assert "unreadable" not in notice.text, "a parser raised"
    assert not _ACTIVE_TEX.search(result.data.get("text/latex", ""))
    if "image/svg+xml" in result.data:
        _check_svg(result.data["image/svg+xml"])
    check_markup(result.data.get("text/html", ""))
    return result


def check_markup(markup):
    page = _Page()
    page.feed(markup)
    page.close()
    assert page.open == []


def _check_svg(source):
    """It must be harmless inline, so all of the sandbox's is within one image."""
    root = ElementTree.fromstring(source)
    (image,) = root
    assert root.attrib.keys() <= {"width", "height", "viewBox", "style"} and not len(image)
    assert root.get("style", "background:#fff") in ("background:#fff", "background:#111")
    assert image.tag.endswith("}image") and image.attrib.keys() == {"width", "height", "href"}
    assert re.fullmatch(r"data:image/svg\+xml;base64,[A-Za-z0-9+/=]+", image.get("href"))


def check_css(source):
    assert not _ACTIVE_CSS.search(_CSS_STRING.sub("", source))


class _Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attributes):
        assert not _ACTIVE_TAGS.fullmatch(tag)
        assert (tag in ("style", "section")) == (not self.open) or tag == "img"
        for name, value in attributes:
            assert not _ACTIVE_ATTRIBUTES.fullmatch(name)
            if name == "style":
                check_css(value)
            elif name == "src":
                assert re.fullmatch(r"data:image/[a-z+]+;base64,[A-Za-z0-9+/=]+", value)
            elif name == "href":
                assert value.startswith(("http://", "https://", "mailto:"))
            elif name in ("class", "id") and tag != "section":
                assert all(re.match("sandboxed-|dataframe$", word) for word in value.split())
        if tag not in ("br", "col", "hr", "img"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        if self.open == ["style"]:
            check_css(text)
            for selectors in re.findall(r"([^{}]*)\{", text):
                for selector in selectors.split(","):
                    assert re.match(r"\.sandbox-output-[0-9a-f]{20} [^\s+~]", selector)
        elif not {"code", "pre"} & set(self.open) and text.count("$") > 1:
            assert not _ACTIVE_TEX.search(text)
