"""The flags of ``%%sandbox`` and the commands of ``%sandbox``."""

from __future__ import annotations

import argparse
import functools
import shlex
from typing import NoReturn

from ...config import flags
from ...config.flags import FlagError
from ...config.policy import SETTINGS

COMMANDS = {
    "start": "start with these settings; other settings than before restart it",
    "status": "show the state and the protections in force",
    "ls": "list the named sandboxes",
    "panel": "show the control panel",
    "stop": "end the container; a named sandbox keeps its files",
    "restart": "end every process; keeps files, env and cwd",
    "reset": "start afresh, with /workspace and home emptied",
    "remove": "stop, and delete the files and checkpoints (or: rm)",
    "doctor": "name the engine, and try each protection",
    "put": "copy variables in",
    "get": "copy variables out",
    "upload": "copy a file or folder in",
    "download": "copy a file or folder out",
    "install": "pip-install into the sandbox's home; takes -r FILE, -U and the like",
    "save": "keep files, env, cwd and variables as a checkpoint",
    "load": "go back to a checkpoint",
    "on": "send every following cell to the sandbox",
    "off": "run cells in the notebook's kernel again",
}
_ONE_PERCENT = (
    "To run a cell in the sandbox, start it with %%sandbox (two % signs). Nothing was run."
)


class _CellParser(flags.Parser):
    def unknown(self, word: str) -> NoReturn:
        if word.lstrip("-").replace("-", "_") in SETTINGS:
            raise FlagError(f"{word} belongs to the whole sandbox. Use %sandbox start {word} ...")
        super().unknown(word)


def _add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--name", help="a sandbox other than the notebook's own")


@functools.cache
def cell_parser() -> flags.Parser:
    parser = _CellParser(prog="%%sandbox", add_help=False)
    add = parser.add_argument
    add(
        "language",
        nargs="?",
        default="python",
        choices=["python", "bash", "sh"],
        metavar="python|bash",
    )
    _add_name(parser)
    add("-t", "--timeout", metavar="SECONDS", help="this cell's time limit; 0 for none")
    listed = {"action": "append", "default": [], "metavar": "VAR"}
    add("-i", "--input", help="copy in first: a,b or inner=outer", **listed)  # type: ignore[arg-type]
    add("-o", "--output", help="copy out afterwards: a,b or outer=inner", **listed)  # type: ignore[arg-type]
    add("--cwd", metavar="DIR", help="run this one cell in another folder")
    add("--result", metavar="VAR", help="store the Result in a variable of the notebook")
    add("--no-raise-error", action="store_true", help="let Run All go on if the cell fails")
    return parser


@functools.cache
def line_parser(command: str) -> flags.Parser:
    parser = flags.Parser(prog=f"%sandbox {command}", add_help=False)
    add = parser.add_argument
    if command not in ("ls", "off"):
        _add_name(parser)
    if command in ("start", "doctor"):
        flags.add_settings(parser)
    if command == "start":
        add("--resume", action="store_true")
    elif command in ("put", "get"):
        add("variables", nargs="+", metavar="VAR")
    elif command == "upload":
        add("local", metavar="LOCAL")
        add("remote", nargs="?", metavar="REMOTE")
    elif command == "download":
        add("remote", metavar="REMOTE")
        add("local", nargs="?", metavar="LOCAL")
        add("--overwrite", action="store_true")
    elif command == "install":
        add("packages", nargs="+", metavar="PACKAGE")
    elif command in ("save", "load"):
        add("label", metavar="LABEL")
    if command in ("on", "install"):
        add("-t", "--timeout", metavar="SECONDS")
    return parser


def words(line: str) -> list[str]:
    """As a shell would split it. A # starts a comment only at the start of a word."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    found: list[str] = []
    try:
        while not line[lexer.instream.tell() :].lstrip().startswith("#"):  # type: ignore[attr-defined]
            word = lexer.get_token()
            if word is None:
                break
            found.append(word)
    except ValueError as error:
        raise FlagError(f"Can't read {line!r}: {str(error).lower()}.") from None
    return found


@functools.lru_cache(maxsize=64)
def parse_cell(line: str) -> argparse.Namespace:
    found = words(line)
    if found and found[0] in COMMANDS:
        raise FlagError(f"{found[0]} is a command. Write %sandbox {found[0]}, with one % sign.")
    return cell_parser().parse_args(found)


def parse_line(line: str) -> tuple[str, argparse.Namespace]:
    from ...config.parsing import suggest

    command, *rest = words(line) or [""]
    command = "remove" if command == "rm" else command
    if command not in COMMANDS:
        plain = command in ("", "python", "bash", "sh") or command.startswith("-")
        guess = (
            "" if plain else f"%sandbox has no command {command!r}.{suggest(command, COMMANDS)} "
        )
        raise FlagError(f"{guess}{_ONE_PERCENT} For the commands, see %sandbox?")
    return command, line_parser(command).parse_args(
        _for_pip(rest) if command == "install" else rest
    )


def _for_pip(given: list[str]) -> list[str]:
    """Our own flags, then "--", then the words that go to pip, its own flags among them."""
    ours, theirs, rest = [], [], iter(given)
    for word in rest:
        if word in ("-n", "--name", "-t", "--timeout"):
            ours += [word, next(rest, "")]
        else:
            theirs.append(word)
    return [*ours, "--", *theirs]


def pairs(entries: list[str]) -> list[tuple[str, str]]:
    """``a,b`` and ``new=old`` as (the name to set, the name to read), which may be dotted."""
    found = []
    for entry in filter(None, (part.strip() for each in entries for part in each.split(","))):
        target, _, source = entry.rpartition("=")
        target = target or source.rpartition(".")[2]
        if not all(name.isidentifier() for name in (target, *source.split("."))):
            raise FlagError(f"{entry!r} is not a variable. Write name, a.b or new=old.")
        found.append((target, source))
    return found


def cell_help() -> str:
    return (
        "Run this cell in the notebook's sandbox: a persistent, hardened container.\n\n"
        "Variables, env and cwd carry over from cell to cell. The first cell starts the sandbox;\n"
        "to choose its settings, see %sandbox?\n\n" + cell_parser().format_help()
    )


def line_help() -> str:
    lines = ["Control the sandbox that %%sandbox cells run in.", ""]
    for command, summary in COMMANDS.items():
        usage = " ".join(line_parser(command).format_usage().split()[1:])
        if command in ("start", "doctor"):
            resume = " [--resume]" * (command == "start")
            usage = f"%sandbox {command} [-n NAME]{resume} [--SETTING VALUE ...]"
        lines += [usage, f"    {summary}"]
    lines += ["", "Settings"]
    for name, setting in SETTINGS.items():
        default = "" if setting.default in (None, ()) else f" (default: {setting.default})"
        lines += [f"{flags.flag(name)}{default}", f"    {setting.help}"]
    return "\n".join(lines)
