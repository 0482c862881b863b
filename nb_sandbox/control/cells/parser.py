"""The one reader of a cell's ``%%sandbox`` line, and of the ``%sandbox`` lines in a hostile cell.

It needs no IPython, and evaluates nothing. A hostile cell may hold IPython's syntax, so it is only
scanned for strings.
"""

from __future__ import annotations

import argparse
import functools
import io
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NoReturn

from ... import system
from ...config import flags, parsing
from ...config.flags import FlagError
from ...config.policy import SETTINGS

Language = Literal["python", "bash"]
Copy = tuple[str, str]
"""The variable to set, and the one to read, which may be dotted."""

MAX_HEADER = 10_000
"""Characters. It holds only for a hostile notebook."""

_LANGUAGES: dict[str, Language] = {"python": "python", "bash": "bash", "sh": "bash"}
_HEADER = re.compile(r"\s*%%(?:nb_)?sandbox(?:[ \t]+([^\r\n]*))?(?:\r\n|\r|\n|\Z)")
_LIST_FLAG = re.compile(r"-[io]|--(?:in|out)put\b")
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
_UNCLEAR = (
    "This cell was not run, because its %%sandbox line doesn't say clearly whether it is Python "
    "or bash. Start it with just %%sandbox, or with %%sandbox bash."
)


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a ``%%sandbox`` line says."""

    language: Language
    name: str | None
    timeout: float | None
    cwd: str | None
    inputs: tuple[Copy, ...]
    outputs: tuple[Copy, ...]
    result: str | None
    raise_error: bool
    background: bool = False


@dataclass(frozen=True)
class UntrustedCell:
    """A cell of a notebook that runs in a sandbox as a whole."""

    language: Language
    code: str
    has_flags: bool
    commands: tuple[str, ...]
    """The text after each ``%sandbox`` that was taken out of the code."""
    background: bool
    """Whether it is bash with ``--bg``, which gives it nothing that a final ``&`` would not."""
    lines_above: int


def split(source: str) -> tuple[str, str] | None:
    """Return the line's text and the body of a ``%%sandbox`` cell, or None for any other cell."""
    header = _HEADER.match(source)
    return (header[1] or "", source[header.end() :]) if header else None


def lines_above(body: str, source: str) -> int:
    """Count the lines of a cell that come before its body, or 0 if it doesn't end with that."""
    # IPython takes away the indent of an indented cell.
    inner, whole = ([line.strip() for line in text.rstrip().split("\n")] for text in (body, source))
    return len(whole) - len(inner) if whole[-len(inner) :] == inner else 0


@functools.lru_cache(maxsize=64)
def parse_header(line: str) -> Header:
    """Read the text after ``%%sandbox``, or raise ``FlagError``."""
    args = header_parser().parse_args(_join_lists(split_words(line)))
    if args.result is not None and not args.result.isidentifier():
        raise FlagError(f"--result takes a variable's name, not {args.result!r}.")
    header = Header(
        language=_LANGUAGES[args.language],
        name=args.name,
        timeout=args.timeout,
        cwd=args.cwd,
        inputs=parse_copies(args.input),
        outputs=parse_copies(args.output),
        result=args.result,
        raise_error=not args.no_raise_error,
        background=args.bg,
    )
    if header.background and header.language != "bash":
        raise FlagError(
            "--bg is for bash cells. Write %%sandbox bash --bg, and start a script there."
        )
    if header.background and header.timeout is not None:
        raise FlagError("A job has no time limit, so --bg takes no -t. End it with %sandbox kill.")
    if header.outputs and header.language == "bash":
        raise FlagError("-o is for Python cells. For a bash cell's output, use --result VAR.")
    return header


def parse_untrusted(source: str) -> UntrustedCell:
    """Read a hostile notebook's cell, in which only the choice of language counts.

    A wrong flag is ignored like a right one, unless the line could then mean either language. That
    raises ``FlagError``.
    """
    line, body = split(source) or ("", source)
    if len(line) > MAX_HEADER:
        raise FlagError(_UNCLEAR)
    try:
        words = _join_lists(split_words(line))
    except FlagError:
        raise FlagError(_UNCLEAR) from None
    try:
        language = parse_header(line).language
    except FlagError:
        language = _language_among_wrong_flags(words)
    background = language == "bash" and "--bg" in words
    has_flags = any(word.startswith("-") and not (background and word == "--bg") for word in words)
    code, commands = (body, ()) if language == "bash" else _remove_our_lines(body)
    return UntrustedCell(language, code, has_flags, commands, background, lines_above(body, source))


def code_lines(source: str) -> list[str]:
    """Return the lines that are neither blank nor only a comment."""
    return [line for line in source.splitlines() if line.strip()[:1] not in ("", "#")]


def split_words(line: str) -> list[str]:
    """Split a line as a shell would. A # starts a comment only at the start of a word."""
    stream = io.StringIO(line)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if system.WINDOWS:
        # A backslash is part of a path there.
        lexer.escape = ""
    words: list[str] = []
    try:
        while not line[stream.tell() :].lstrip().startswith("#"):
            word = lexer.get_token()
            if word is None:
                break
            words.append(word)
    except ValueError as error:
        raise FlagError(f"Can't read {line!r}: {str(error).lower()}.") from None
    return words


def parse_copies(entries: Iterable[str]) -> tuple[Copy, ...]:
    """Read lists of variables, such as ``a,b`` and ``new=old``."""
    copies = []
    for entry in filter(None, (part.strip() for each in entries for part in each.split(","))):
        target, _, source = entry.rpartition("=")
        target = target or source.rpartition(".")[2]
        if not all(name.isidentifier() for name in (target, *source.split("."))):
            raise FlagError(f"{entry!r} is not a variable. Write name, a.b or new=old.")
        copies.append((target, source))
    return tuple(copies)


def add_name_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--name", help="a sandbox other than the notebook's own")


def add_timeout_flag(parser: argparse.ArgumentParser) -> None:
    help = "the time limit, such as 30 or 5m; 0 for none"
    parser.add_argument("-t", "--timeout", type=_timeout, metavar="SECONDS", help=help)


@functools.cache
def header_parser() -> flags.Parser:
    parser = _HeaderParser(prog="%%sandbox", add_help=False)
    add = parser.add_argument
    add("language", nargs="?", default="python", choices=list(_LANGUAGES), metavar="python|bash")
    add_name_flag(parser)
    add_timeout_flag(parser)
    for spellings, help in (
        (("-i", "--input"), "copy in first: a,b or inner=outer"),
        (("-o", "--output"), "copy out afterwards: a,b or outer=inner"),
    ):
        add(*spellings, action="append", default=[], metavar="VAR", help=help)
    add("--cwd", metavar="DIR", help="run this one cell in another folder")
    add("--bg", action="store_true", help="run a bash cell in the background, as a job")
    add(
        "--result",
        metavar="VAR",
        help="store the Result, or the Job, in a variable of the notebook",
    )
    add("--no-raise-error", action="store_true", help="let Run All go on if the cell fails")
    return parser


class _HeaderParser(flags.Parser):
    def unknown(self, word: str) -> NoReturn:
        if word.lstrip("-").replace("-", "_") in SETTINGS:
            raise FlagError(f"{word} belongs to the whole sandbox. Use %sandbox set {word} ...")
        super().unknown(word)


def _timeout(text: str) -> float:
    try:
        return parsing.duration(text)
    except ValueError as error:
        reason = str(error).removesuffix(".")
        raise argparse.ArgumentTypeError(f"can't use {text!r}: {reason}") from None


def _join_lists(words: list[str]) -> list[str]:
    """Make one word of a list that was typed with spaces, as in ``-i a, b``."""
    joined: list[str] = []
    in_list = False
    for word in words:
        previous = joined[-1] if joined else ""
        is_name = not word.startswith("-") and word not in _LANGUAGES
        if in_list and (word.startswith(",") or (previous.endswith(",") and is_name)):
            joined[-1] += word
            continue
        is_first_value = _LIST_FLAG.fullmatch(previous)
        has_value_attached = _LIST_FLAG.match(word) and not _LIST_FLAG.fullmatch(word)
        in_list = bool(is_first_value or has_value_attached)
        joined.append(word)
    return joined


def _language_among_wrong_flags(words: list[str]) -> Language:
    """The first word's, or Python if that is a flag. No word may name the other language."""
    language = "python" if words[0].startswith("-") else _LANGUAGES.get(words[0])
    if language is None or any(_LANGUAGES.get(word, language) != language for word in words):
        raise FlagError(_UNCLEAR)
    return language


def _remove_our_lines(code: str) -> tuple[str, tuple[str, ...]]:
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


def _end_of_string(code: str, start: int, quote: str) -> int:
    ending = quote if len(quote) == 3 else rf"{quote}|\n"
    for match in re.compile(rf"(\\\r?.)|{ending}", re.DOTALL).finditer(code, start):
        if not match[1]:
            return match.end()
    return len(code)
