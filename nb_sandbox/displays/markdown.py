"""Markdown as HTML. It is rendered here so that the sanitiser sees what the browser will."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
from pygments.token import Token as Syntax  # type: ignore[import-untyped]

from .omissions import Refused

MAX_LENGTH = 2_000_000
MAX_CPU_SECONDS = 2.0
_MAX_TOKENS = 200_000
_TOO_COMPLEX = "the formatting of Markdown this large or complex"
_DELIMITERS = {"math_inline": "$", "math_inline_double": "$$", "math_block": "$$", "amsmath": ""}
_TASK = re.compile(r"\[([ xX])\] ")
_ADDRESS = re.compile(
    r"(?<![\w/.@-])(?:https?://|www\.)[^\W_][^\s<>]{0,2000}"
    r"|(?<![\w.+/:-])[\w.+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8}"
)

_MAX_CODE, _MAX_CODE_LINE = 10_000, 500
"""A longer block stays plain. A lexer's patterns can't be interrupted, and its input is hostile."""

_LANGUAGES = {
    **{name: name for name in ("bash", "c", "css", "diff", "go", "java", "json", "julia")},
    **{name: name for name in ("cpp", "javascript", "python", "r", "rust", "sql", "toml", "yaml")},
    **dict.fromkeys(("py", "python3", "ipython"), "python"),
    "sh": "bash",
    "shell": "bash",
    "js": "javascript",
    "c++": "cpp",
    "yml": "yaml",
}
# JupyterLab's variable for each kind of token, and a colour for other pages. The first match wins.
_COLOURS = (
    (Syntax.Comment, "comment", "#408080"),
    (Syntax.Keyword, "keyword", "#008000"),
    (Syntax.Operator.Word, "keyword", "#008000"),
    (Syntax.Operator, "operator", "#7800c2"),
    (Syntax.String, "string", "#ba2121"),
    (Syntax.Number, "number", "#008800"),
    (Syntax.Name.Builtin, "builtin", "#008000"),
    (Syntax.Name.Function, "def", "#2060e0"),
    (Syntax.Name.Class, "def", "#2060e0"),
    (Syntax.Name.Tag, "tag", "#2060e0"),
    (Syntax.Generic.Inserted, "number", "#008800"),
    (Syntax.Generic.Deleted, "string", "#ba2121"),
)


def render(source: str) -> str:
    """Return HTML that is still hostile, with maths left between delimiters for MathJax."""
    if len(source) > MAX_LENGTH or source.count("\n") + source.count("|") > _MAX_TOKENS:
        raise Refused(_TOO_COMPLEX)
    parser = _parser(time.thread_time() + MAX_CPU_SECONDS)
    tokens = parser.parse(source)
    # Each use of a reference repeats its URL and title, so a short source can render to gigabytes.
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(value)) for token in inline for value in token.attrs.values()) > 4 * MAX_LENGTH:
        raise Refused(_TOO_COMPLEX)
    return str(parser.renderer.render(tokens, parser.options, {}))


def _parser(deadline: float) -> MarkdownIt:
    def watch(state: Any, *_: object) -> bool:
        """A rule that matches nothing and is tried first: some inputs take quadratic time."""
        if time.thread_time() > deadline or len(state.tokens) > _MAX_TOKENS:
            raise Refused(_TOO_COMPLEX)
        return False

    def colour(code: str, language: str, _: str) -> str:
        return _highlighted(code, language, deadline - MAX_CPU_SECONDS / 2)

    parser = MarkdownIt("commonmark", {"highlight": colour}).enable(["table", "strikethrough"])
    parser.core.ruler.push("tasks", _mark_tasks)
    parser.core.ruler.push("addresses", _link_addresses)
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)
    parser.block.ruler.before(
        parser.block.ruler.get_all_rules()[0],
        "watch",
        watch,
        {"alt": ["paragraph", "reference", "blockquote", "list"]},
    )
    parser.inline.ruler.before("text", "watch", watch)
    for kind in _DELIMITERS:
        parser.add_render_rule(kind, _maths)
    # URLs are the sanitiser's to judge, and it says what it drops.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _mark_tasks(state: StateCore) -> None:
    """``- [x] done`` gets a box, as a character, since no form control is let through."""
    for item, text in zip(state.tokens, state.tokens[2:], strict=False):
        first = text.children[0] if item.type == "list_item_open" and text.children else None
        if first and first.type == "text" and (task := _TASK.match(first.content)):
            box = "\N{BALLOT BOX}" if task[1] == " " else "\N{BALLOT BOX WITH CHECK}"
            first.content = f"{box} {first.content[task.end() :]}"
            item.attrSet("style", "list-style:none")


def _link_addresses(state: StateCore) -> None:
    for block in state.tokens:
        in_link = False
        for token in block.children or ():
            if token.type == "link_open" or re.match(r"<a[\s>]", token.content, re.IGNORECASE):
                in_link = True
            elif token.type == "link_close" or token.content.lower().startswith("</a>"):
                in_link = False
            elif token.type == "text" and not in_link and _ADDRESS.search(token.content):
                token.type, token.content = "html_inline", _with_links(token.content)


def _with_links(text: str) -> str:
    parts, copied = [], 0
    for found in _ADDRESS.finditer(text):
        shown = found[0].rstrip(".,:;!?'\"")
        if shown.endswith(")") and shown.count(")") > shown.count("("):
            shown = shown[:-1]
        scheme = "" if "://" in shown[:8] else "http://" if shown[:4] == "www." else "mailto:"
        parts.append(escape(text[copied : found.start()], quote=False))
        parts.append(f'<a href="{escape(scheme + shown)}">{escape(shown, quote=False)}</a>')
        copied = found.start() + len(shown)
    return "".join(parts) + escape(text[copied:], quote=False)


def _maths(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    token = tokens[index]
    tag, delimiter = "p" if token.block else "span", _DELIMITERS[token.type]
    return f"<{tag}>{delimiter}{escape(token.content, quote=False)}{delimiter}</{tag}>"


def _highlighted(code: str, language: str, deadline: float) -> str:
    """Return HTML in the colours of the page's theme, or nothing if the block stays plain."""
    name = _LANGUAGES.get(language.lower())
    if not name or len(code) > _MAX_CODE or max(map(len, code.split("\n"))) > _MAX_CODE_LINE:
        return ""
    if time.thread_time() > deadline:
        return ""
    parts = []
    for kind, text in get_lexer_by_name(name, stripnl=False).get_tokens(code):
        if time.thread_time() > deadline:
            return ""
        part = escape(text, quote=False)
        for family, variable, colour in _COLOURS:
            if kind in family:
                style = f"color:var(--jp-mirror-editor-{variable}-color,{colour})"
                part = f'<span style="{style}">{part}</span>'
                break
        parts.append(part)
    return "".join(parts)
