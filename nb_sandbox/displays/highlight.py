"""Colours for a block of code in Markdown, taken from the page's theme."""

from __future__ import annotations

import time
from html import escape

from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
from pygments.token import Token  # type: ignore[import-untyped]

MAX_LENGTH, MAX_LINE = 10_000, 500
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
    (Token.Comment, "comment", "#408080"),
    (Token.Keyword, "keyword", "#008000"),
    (Token.Operator.Word, "keyword", "#008000"),
    (Token.Operator, "operator", "#7800c2"),
    (Token.String, "string", "#ba2121"),
    (Token.Number, "number", "#008800"),
    (Token.Name.Builtin, "builtin", "#008000"),
    (Token.Name.Function, "def", "#2060e0"),
    (Token.Name.Class, "def", "#2060e0"),
    (Token.Name.Tag, "tag", "#2060e0"),
    (Token.Generic.Inserted, "number", "#008800"),
    (Token.Generic.Deleted, "string", "#ba2121"),
)


def highlighted(code: str, language: str, deadline: float) -> str:
    """Return HTML, or nothing if the block is to stay plain."""
    name = _LANGUAGES.get(language.lower())
    if not name or len(code) > MAX_LENGTH or max(map(len, code.split("\n"))) > MAX_LINE:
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
