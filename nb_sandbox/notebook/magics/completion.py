"""Tab and Shift-Tab: flags on a magic's line, and only the sandbox's own names in a cell's body."""

from __future__ import annotations

import builtins
import contextlib
import functools
import re
import shlex
from typing import Any

from ...config.flags import FlagError, Parser
from ...config.hosts import PRESETS
from ...control.cells import parser
from ...control.commands import Context
from ...errors import SandboxError
from . import grammar
from .boxes import Boxes
from .routing import Router

Matches = tuple[str, list[tuple[str, str]]]
"""The text before the cursor that is replaced, and each (text, type) that could replace it."""

_AFTER_FLAG = re.compile(
    r"(?:^|\s)(?:(?P<inward>-i|--input)|-o|--output)[\s=]+(?:[\w.]+(?:=|,\s*))*(?P<word>\w*)$"
)
_AFTER_COMMAND = re.compile(
    r"^(?:(?P<inward>put)|get|proxy)\s(?:.*[\s,=])?(?<!-n )(?<!--name[ =])(?P<word>\w*)$"
)
_NAME = re.compile(r"""(?:^|\s)(?:-n|--name)[\s=]+('[^']+'|"[^"]+"|\S+)""")


def register(shell: Any, boxes: Boxes, router: Router) -> None:
    try:
        from IPython.core.completer import SimpleCompletion, context_matcher
    except ImportError:
        _register_without_matchers(shell, boxes, router)
        return

    def matcher(context: Any) -> Any:
        lines = context.full_text.split("\n")
        cursor = (
            sum(len(line) + 1 for line in lines[: context.cursor_line]) + context.cursor_position
        )
        found = _find(shell, context.full_text, cursor, boxes, router)
        if found is None:
            return {"completions": []}
        # With nothing to offer, IPython would fall back to the host's names.
        fragment, matches = found[0], found[1] or [(found[0], "")]
        return {
            "completions": [SimpleCompletion(text, type=kind) for text, kind in matches],
            "matched_fragment": fragment,
            "suppress": True,
        }

    matchers = shell.Completer.custom_matchers
    matchers[:] = [m for m in matchers if getattr(m, "matcher_identifier", "") != "nb_sandbox"]
    matchers.append(context_matcher(priority=100, identifier="nb_sandbox")(matcher))


def _register_without_matchers(shell: Any, boxes: Boxes, router: Router) -> None:
    """Before IPython 8.6, a matcher sees one line, and so can't tell whose cell it is."""
    from IPython.core.completer import Completion

    completer = shell.Completer

    def completions(source: str, cursor: int) -> Any:
        found = _find(shell, source, cursor, boxes, router)
        if found is None:
            return type(completer).completions(completer, source, cursor)
        fragment, matches = found[0], found[1] or [(found[0], "")]
        start = cursor - len(fragment)
        return iter([Completion(start, cursor, text, type=kind) for text, kind in matches])

    completer.completions = completions


def register_help(shell: Any, boxes: Boxes, router: Router) -> None:
    """IPython is told only the name at the cursor, so the kernel's own method is wrapped."""
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        return
    original = kernel.do_inspect

    @functools.wraps(original)
    def do_inspect(
        code: str, cursor_pos: int, detail_level: int = 0, *args: Any, **more: Any
    ) -> Any:
        text = ""
        with contextlib.suppress(FlagError, SandboxError, OSError):
            cell = _sandbox_cell(code, cursor_pos, router)
            if cell is None:
                return original(code, cursor_pos, detail_level, *args, **more)
            header, body, cursor = cell
            if header.language == "python":
                text = _help(shell, boxes.find(header.name), body, cursor, detail_level)
        data = {"text/plain": text} if text else {}
        return {"status": "ok", "found": bool(text), "data": data, "metadata": {}}

    kernel.do_inspect = do_inspect


def _help(shell: Any, box: Any, code: str, cursor: int, detail: int) -> str:
    from IPython.utils.tokenutil import token_at_cursor

    from ...control.interpreter import inspect

    text = inspect(Context(box), code, cursor, detail).value if box else None
    if text is not None:
        return text
    name = token_at_cursor(code, cursor)
    is_built_in = hasattr(builtins, name) and name not in shell.user_ns
    return str(shell.object_inspect_text(name, detail)) if is_built_in else ""


def _sandbox_cell(
    source: str, cursor: int, router: Router
) -> tuple[parser.Header, str, int] | None:
    """Return the header, the body and the cursor within it, if that is in a sandbox's code."""
    parts = parser.split(source)
    line = source[:cursor].rpartition("\n")[2]
    if not parts and (router.flags is None or line.startswith("%")):
        return None
    flags, body = parts or ("", source)
    cursor -= len(source) - len(body)
    if cursor < 0:
        return None
    return grammar.parse_cell(f"{router.flags or ''} {flags}"), body, cursor


def _find(shell: Any, source: str, cursor: int, boxes: Boxes, router: Router) -> Matches | None:
    line = source[:cursor].rpartition("\n")[2]
    with contextlib.suppress(FlagError, SandboxError, OSError):
        if magic := re.match(r"\s*(%%?)(?:nb_)?sandbox\s+(.*)", line):
            names = _complete_variable(shell, magic[1] == "%%", magic[2], boxes, router)
            return names or _complete_magic_line(magic[1] == "%%", magic[2], boxes)
        cell = _sandbox_cell(source, cursor, router)
        if cell is None:
            return None
        from ...control.interpreter import complete, complete_without_sandbox

        header, body, cursor = cell
        if box := boxes.find(header.name):
            found = complete(Context(box), header.language, body, cursor).value
        else:
            found = complete_without_sandbox(header.language, body, cursor)
        return body[found.start : cursor], [(each.text, each.kind) for each in found.matches]
    return re.findall(r"\w*$", line)[0], []


def _complete_variable(
    shell: Any, is_cell: bool, text: str, boxes: Boxes, router: Router
) -> Matches | None:
    """The notebook's names for what goes in, and the sandbox's for what comes out."""
    copy = (_AFTER_FLAG if is_cell else _AFTER_COMMAND).search(text)
    if not copy:
        return None
    word = copy["word"]
    if copy["inward"]:
        names = [name for name in shell.user_ns if name not in shell.user_ns_hidden]
    else:
        from ...control.interpreter import variables

        named = _NAME.findall(f"{router.flags or ''} {text}")
        box = boxes.find(parser.split_words(named[-1])[0] if named else None)
        found = variables(Context(box)).value if box else None
        names = [each.name for each in found.variables] if found else []
    wanted = (name for name in names if name.startswith(word) and (word or name[:1] != "_"))
    return word, [(name, "variable") for name in sorted(wanted)]


def _complete_magic_line(is_cell: bool, text: str, boxes: Boxes) -> Matches | None:
    *before, word = re.split(r"\s+", text)
    if not is_cell and not before:
        options = list(grammar.COMMANDS)
    elif word.startswith("-") and (is_cell or before[0] in grammar.COMMANDS):
        options = _flags(parser.header_parser() if is_cell else grammar.line_parser(before[0]))
    elif is_cell and not before:
        options = ["python", "bash"]
    elif not is_cell and before[0] in ("allow", "revoke") and before[-1] not in ("-n", "--name"):
        options = list(PRESETS) if before[0] == "allow" else _revocable(before[1:], boxes)
    else:
        return None
    return word, [(option, "keyword") for option in options if option.startswith(word)]


def _revocable(words: list[str], boxes: Boxes) -> list[str]:
    from ...control.settings import revocable

    try:
        args = grammar.line_parser("revoke").parse_args([*parser.split_words(" ".join(words)), ""])
    except FlagError:
        return []
    box = boxes.find(args.name)
    return [shlex.quote(each) for each in revocable(box.policy)] if box else []


def _flags(of: Parser) -> list[str]:
    # argparse has no public list of a parser's flags.
    flags = of._option_string_actions  # noqa: SLF001
    return [flag for flag in flags if "_" not in flag]
