"""Takes our own line magics out of a Python cell that runs where they don't exist.

The cell is hostile and may hold IPython's syntax, so it is scanned for strings and never parsed.
"""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"^%(?:nb_)?sandbox\b(?P<command>.*)"
    r"|(?P<load>^%(?:re)?load_ext[ \t]+nb_sandbox\b.*)"
    # A quote opens no string in a comment, in another magic or in a shell command.
    r"|#.*|^[ \t]*(?:%%?\w|!(?!=)).*"
    r"""|(?P<quote>"{3}|'{3}|["'])""",
    re.MULTILINE,
)
_BODY_IS_DATA = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug)\b)")
"""A cell magic such as ``%%writefile``, whose body is not Python."""


def remove_our_lines(code: str) -> tuple[str, tuple[str, ...]]:
    """Return the code with those lines blank, and the text after each ``%sandbox``."""
    if "sandbox" not in code or _BODY_IS_DATA.match(code):
        return code, ()
    kept, commands = [], []
    kept_from = position = 0
    while token := _TOKEN.search(code, position):
        position = token.end()
        if token["quote"]:
            position = _end_of_string(code, position, token["quote"])
        elif token["command"] is not None or token["load"]:
            kept.append(code[kept_from : token.start()])
            kept_from = position
            if not token["load"]:
                commands.append(token["command"].strip())
    return "".join([*kept, code[kept_from:]]), tuple(commands)


def code_lines(source: str) -> list[str]:
    """Return the lines that are neither blank nor only a comment."""
    return [line for line in source.splitlines() if line.strip()[:1] not in ("", "#")]


def _end_of_string(code: str, start: int, quote: str) -> int:
    ending = quote if len(quote) == 3 else rf"{quote}|\n"
    for match in re.compile(rf"(\\\r?.)|{ending}", re.DOTALL).finditer(code, start):
        if not match[1]:
            return match.end()
    return len(code)
