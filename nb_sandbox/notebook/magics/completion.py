"""Tab completion: flags on a magic's line, and the sandbox's own names in a cell's body."""

from __future__ import annotations

import contextlib
import re
import shlex
from typing import Any

from ...cells import parser
from ...config.flags import FlagError, Parser
from ...config.hosts import PRESETS
from ...errors import SandboxError
from . import grammar, grants
from .boxes import Boxes
from .routing import Router

Matches = tuple[str, list[tuple[str, str]]]
"""The text before the cursor that is replaced, and each (text, type) that could replace it."""


def register(shell: Any, boxes: Boxes, router: Router) -> None:
    try:
        from IPython.core.completer import SimpleCompletion, context_matcher
    except ImportError:
        _register_without_matchers(shell.Completer, boxes, router)
        return

    def matcher(context: Any) -> Any:
        lines = context.full_text.split("\n")
        cursor = (
            sum(len(line) + 1 for line in lines[: context.cursor_line]) + context.cursor_position
        )
        found = _find(context.full_text, cursor, boxes, router)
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


def _register_without_matchers(completer: Any, boxes: Boxes, router: Router) -> None:
    """Before IPython 8.6, a matcher sees one line, and so can't tell whose cell it is."""
    from IPython.core.completer import Completion

    def completions(source: str, cursor: int) -> Any:
        found = _find(source, cursor, boxes, router)
        if found is None:
            return type(completer).completions(completer, source, cursor)
        fragment, matches = found[0], found[1] or [(found[0], "")]
        start = cursor - len(fragment)
        return iter([Completion(start, cursor, text, type=kind) for text, kind in matches])

    completer.completions = completions


def _find(source: str, cursor: int, boxes: Boxes, router: Router) -> Matches | None:
    line = source[:cursor].rpartition("\n")[2]
    if magic := re.match(r"\s*(%%?)(?:nb_)?sandbox\s+(.*)", line):
        return _complete_magic_line(magic[1] == "%%", magic[2], boxes)
    parts = parser.split(source)
    if not parts and (router.flags is None or line.startswith("%")):
        return None
    flags, body = parts or ("", source)
    cursor -= len(source) - len(body)
    if cursor < 0:
        return None
    with contextlib.suppress(FlagError, SandboxError):
        header = grammar.parse_cell(f"{router.flags or ''} {flags}")
        box = boxes.find(header.name)
        idle = box and box.internal.is_running and not box.internal.worker_is_busy
        if box and idle and header.language == "python":
            found = box.internal.complete(body, cursor)
            return body[found.start : cursor], [(each.text, each.kind) for each in found.matches]
    return re.findall(r"\w*$", line)[0], []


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
    try:
        args = grammar.line_parser("revoke").parse_args([*parser.split_words(" ".join(words)), ""])
    except FlagError:
        return []
    box = boxes.find(args.name)
    return [shlex.quote(each) for each in grants.revocable(box.policy)] if box else []


def _flags(of: Parser) -> list[str]:
    # argparse has no public list of a parser's flags.
    flags = of._option_string_actions  # noqa: SLF001
    return [flag for flag in flags if "_" not in flag]
