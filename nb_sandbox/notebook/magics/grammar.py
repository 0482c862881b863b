"""The commands of ``%sandbox``, and the help of both magics."""

from __future__ import annotations

import argparse
import functools
from typing import Any

from ...config import flags, parsing
from ...config.flags import FlagError
from ...config.policy import SETTINGS
from ...control.cells.parser import (
    Header,
    add_name_flag,
    add_timeout_flag,
    header_parser,
    parse_header,
    split_words,
)

COMMANDS = {
    "start": "start with these settings, which replace the earlier ones; variables are kept",
    "set": "change only these settings; variables are carried over a restart",
    "allow": "add hosts or presets to the network's allow-list",
    "revoke": "withdraw a host, a preset, a mount, project, requirements, packages, or a choice",
    "diff": "show the sandbox's changes to the project",
    "apply": "bring those changes to the project's own folder",
    "discard": "drop those changes",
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
    "proxy": "use variables from the notebook, while they stay in the sandbox",
    "upload": "copy a file or folder in",
    "download": "copy a file or folder out",
    "install": "pip-install into the sandbox's home; takes -r FILE, -U and the like",
    "jobs": "list the jobs: cells run with --bg, and what other cells left running",
    "logs": "show the latest output of a job",
    "kill": "end a job, and every process that it started",
    "undo": "put variables, env and cwd back to before the last cell, or the last N",
    "save": "keep files, env, cwd and variables as a checkpoint",
    "load": "go back to a checkpoint; with --from, to one of another sandbox",
    "on": "send every following cell to the sandbox",
    "off": "run cells in the notebook's kernel again",
}
_TAKE_SETTINGS = ("start", "set", "doctor")
_ONE_PERCENT = (
    "To run a cell in the sandbox, start it with %%sandbox (two % signs). Nothing was run."
)


@functools.cache
def line_parser(command: str) -> flags.Parser:
    parser = flags.Parser(prog=f"%sandbox {command}", add_help=False)
    add = parser.add_argument
    if command not in ("ls", "off"):
        add_name_flag(parser)
    if command in _TAKE_SETTINGS:
        flags.add_settings(parser)
    if command == "start":
        add("--resume", action="store_true")
    elif command == "allow":
        add("hosts", nargs="+", metavar="HOST")
    elif command == "revoke":
        add("grants", nargs="+", metavar="WHAT")
    elif command in ("diff", "apply", "discard"):
        add("paths", nargs="*", metavar="PATH")
        if command == "apply":
            add("--overwrite", action="store_true")
    elif command in ("put", "get", "proxy"):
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
    elif command == "undo":
        add("count", nargs="?", default=1, type=_count, metavar="N")
    elif command in ("save", "load"):
        add("label", metavar="LABEL")
        if command == "load":
            add("--from", dest="source", metavar="NAME")
    elif command in ("logs", "kill"):
        add("job", type=_job, metavar="N")
    if command in ("reset", "remove", "load"):
        add("--discard", action="store_true")
    if command in ("on", "install"):
        add_timeout_flag(parser)
    return parser


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError(f"give a number of cells, 1 or more, not {text!r:.40}")
    return int(text)


def _job(text: str) -> int:
    number = text.removeprefix("%")
    if not (number.isdecimal() and len(number) < 10):
        raise argparse.ArgumentTypeError(f"give a number from %sandbox jobs, not {text!r:.40}")
    return int(number)


def parse_cell(line: str) -> Header:
    first = line.split(maxsplit=1)[:1]
    if first and first[0] in COMMANDS:
        raise FlagError(f"{first[0]} is a command. Write %sandbox {first[0]}, with one % sign.")
    return parse_header(line)


def parse_line(line: str) -> tuple[str, str | None, dict[str, Any]]:
    """Return the command, the name of its sandbox, and its arguments as the table takes them."""
    command, *rest = split_words(line) or [""]
    if command == "rm":
        command = "remove"
    if command not in COMMANDS:
        raise FlagError(_no_such_command(command))
    if command == "install":
        rest = _separate_pip_arguments(rest)
    args = line_parser(command).parse_args(rest)
    arguments = vars(args)
    if command in _TAKE_SETTINGS:
        arguments = {key: value for key, value in arguments.items() if key not in SETTINGS}
        arguments["settings"] = flags.settings_in(args)
    return command, arguments.pop("name", None), arguments


def _no_such_command(word: str) -> str:
    advice = f"{_ONE_PERCENT} For the commands, see %sandbox?"
    if word in ("", "python", "bash", "sh") or word.startswith("-"):
        return advice
    return f"%sandbox has no command {word!r}.{parsing.suggest(word, COMMANDS)} {advice}"


def _separate_pip_arguments(words: list[str]) -> list[str]:
    """Return our own flags, then "--", then the words for pip, with its flags among them."""
    ours, pips, rest = [], [], iter(words)
    for word in rest:
        if word not in ("-n", "--name", "-t", "--timeout"):
            pips.append(word)
            continue
        value = next(rest, "")
        # To pip, -t names a target folder.
        if word == "-t" and value and not _is_duration(value):
            pips += [word, value]
        else:
            ours += [word, value]
    return [*ours, "--", *pips]


def _is_duration(text: str) -> bool:
    try:
        parsing.duration(text)
    except ValueError:
        return False
    return True


def cell_help() -> str:
    return (
        "Run this cell in the notebook's sandbox: a persistent, hardened container.\n\n"
        "Variables, env and cwd carry over from cell to cell. The first cell starts the sandbox;\n"
        "to choose its settings, see %sandbox?\n\n" + header_parser().format_help()
    )


def line_help() -> str:
    lines = ["Control the sandbox that %%sandbox cells run in.", ""]
    for command, summary in COMMANDS.items():
        usage = " ".join(line_parser(command).format_usage().split()[1:])
        if command in _TAKE_SETTINGS:
            resume = " [--resume]" if command == "start" else ""
            usage = f"%sandbox {command} [-n NAME]{resume} [--SETTING VALUE ...]"
        lines += [usage, f"    {summary}"]
    lines += ["", "Settings"]
    for name, setting in SETTINGS.items():
        default = "" if setting.default in (None, ()) else f" (default: {setting.default})"
        lines += [f"{flags.flag(name)}{default}", f"    {setting.help}"]
    return "\n".join(lines)
