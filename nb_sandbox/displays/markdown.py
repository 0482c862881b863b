"""Markdown as HTML. It is rendered here so that the sanitiser sees what the browser will."""

import time
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from .omissions import Refused

MAX_LENGTH = 2_000_000
MAX_CPU_SECONDS = 2.0
_MAX_TOKENS = 200_000
_TOO_COMPLEX = "the formatting of Markdown this large or complex"
_DELIMITERS = {"math_inline": "$", "math_inline_double": "$$", "math_block": "$$", "amsmath": ""}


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

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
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


def _maths(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    token = tokens[index]
    tag, delimiter = "p" if token.block else "span", _DELIMITERS[token.type]
    return f"<{tag}>{delimiter}{escape(token.content, quote=False)}{delimiter}</{tag}>"
