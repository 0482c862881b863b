"""The commands that a page puts to the sandbox's Python between cells.

They list variables, read tables, complete and explain what is typed, and run a widget's callbacks.
"""

from __future__ import annotations

import builtins
import keyword
import pkgutil
import posixpath
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..api.sandbox import Sandbox, parts_of
from ..client import files
from ..client import variables as in_worker
from ..client.client import Client
from ..errors import SandboxError
from ..protocol.messages import GetUsage, Usage
from ..protocol.widget_messages import NoSuchWidget, WidgetEvent
from ..protocol.worker_messages import (
    Completion,
    Completions,
    Finished,
    NoSuchVariable,
    PageColumn,
    ReadPage,
    SortRefused,
    VariableList,
)
from ..results import Result
from ..runtime.gate import WorkerIsBusy
from ..runtime.lifecycle import NotRunning
from ..system.cancellation import Scope
from .cells.parser import Language
from .commands import Context, Response, command

Seen = TypeVar("Seen")

IS_COMPLETE_TIMEOUT = 10.0

_SHELL_WORD = re.compile(r"""(?:\\.|[^\s;|&<>()=`'"\\])*$""")
_SPECIAL = re.compile(r"""[^\w@%+:,./~-]""")
# Even parsing is left to the sandbox. As in IPython, a blank line ends a block or a cell magic.
_IS_COMPLETE = r"""
import codeop, re, sys
source = sys.stdin.buffer.read().decode(errors="replace")
last = source.rpartition("\n")[2]
python = re.sub(r"(?m)^([ \t]*)(?:(?:\w+ *= *)?[%!?].*|[\w.]+\?+)$", r"\1pass", source)
try:
    whole = source.startswith("%%") or codeop.compile_command(python, symbol="exec")
except Exception:
    print("invalid")
else:
    in_block = last.strip() and (source.startswith("%%") or last[0] in " \t")
    print("complete" if whole and not in_block else "incomplete")
"""


class WidgetIsGone(SandboxError):
    pass


@command()
def variables(context: Context, wait: bool = False) -> Response[VariableList | None]:
    """List the cells' variables, or give None while Python is busy. It starts nothing.

    With ``wait``, it waits for a table's page or sort, though never for a cell.
    """
    if is_busy(context.box) and not wait:
        return Response(None)
    nothing = VariableList(variables=())
    return Response(_look(context.box, lambda client, _: in_worker.summarize(client), nothing))


@command()
def page(
    context: Context,
    name: str,
    row: int = 0,
    column: int = 0,
    sort: int | None = None,
    descending: bool = False,
) -> Response[dict[str, Any]]:
    """Read a part of a table as JSON, or say that it is ``busy``, ``gone`` or ``unsorted``.

    ``sort`` is a column, and the levels of the index count back from -1. It gives way to any work.
    """
    if not all(type(each) is int for each in (row, column, sort or 0)) or min(row, column) < 0:
        raise ValueError("A page begins at a row and a column of 0 or more, and sorts by a number.")
    gate = parts_of(context.box).runtime.gate
    wanted = ReadPage(
        name=str(name), row=row, column=column, sort=sort, descending=bool(descending)
    )

    def read(client: Client, usage: Usage) -> dict[str, Any]:
        limit = client.policy.memory or client.machine_memory
        request = wanted.replace(free_memory=limit - usage.memory if limit else None)
        found = in_worker.read_page(client, request, lambda: gate.has_work)
        if isinstance(found, NoSuchVariable):
            return {"gone": True}
        if isinstance(found, SortRefused):
            return {"busy": True} if gate.has_work else {"unsorted": found.reason}
        index, body = _described(found.index), _described(found.body)
        return {"rows": found.rows, "columns": found.columns, "index": index, "body": body}

    return Response(_look(context.box, read, {"gone": True}) or {"busy": True})


def _described(columns: Iterable[PageColumn]) -> list[dict[str, Any]]:
    return [
        {"name": each.name, "dtype": each.dtype, "isNumber": each.is_number, "cells": each.cells}
        for each in columns
    ]


def _look(box: Sandbox, look: Callable[[Client, Usage], Seen], nothing: Seen) -> Seen | None:
    """It is no cell: it waits for none, starts no worker, and leaves no record or standby."""
    runtime = parts_of(box).runtime

    def run() -> Seen:
        with runtime.gate.look(), runtime.client(start=False, refresh=False) as client:
            usage = client.request(GetUsage(), Usage) if runtime.backlog.has_variables else None
            return look(client, usage) if usage and usage.has_worker else nothing

    try:
        # In a scope of its own: to interrupt the worker is riskier than to let it finish.
        return Scope().run(run)
    except WorkerIsBusy:
        return None
    except NotRunning:
        return nothing


@command()
def complete(
    context: Context, language: Language, code: str, cursor: int, start: bool = False
) -> Response[Completions]:
    """Give what Tab offers. It waits for no cell, and starts the sandbox only with ``start``."""
    runtime = parts_of(context.box).runtime
    if start or runtime.running():
        if language == "bash":
            with runtime.client() as client:
                return Response(_paths(client, code[:cursor]))
        if not runtime.gate.worker_is_busy:
            with runtime.worker(refresh=False) as client:
                return Response(in_worker.complete(client, code, cursor))
    return Response(complete_without_sandbox(language, code, cursor))


@command()
def inspect(
    context: Context, code: str, cursor: int, detail: int = 0, start: bool = False
) -> Response[str | None]:
    """Give what Shift-Tab shows, or None where ``complete`` would not ask the sandbox."""
    runtime = parts_of(context.box).runtime
    if runtime.gate.worker_is_busy or not (start or runtime.running()):
        return Response(None)
    with runtime.worker(refresh=False) as client:
        return Response(in_worker.inspect(client, code, cursor, detail))


@command()
def is_complete(context: Context, code: str) -> Response[str]:
    """Say whether a console should run this code now, in the words of Jupyter's protocol."""
    argv = [parts_of(context.box).runtime.ensure().python_path, "-I", "-S", "-c", _IS_COMPLETE]
    result = context.box.exec(argv, stdin=code, timeout=IS_COMPLETE_TIMEOUT)
    verdict = result.stdout.strip()
    is_known = verdict in ("complete", "incomplete", "invalid")
    return Response(verdict if is_known else "unknown", notices=result.notice_data)


@command()
def widget_event(context: Context, event: WidgetEvent) -> Response[Result]:
    """Run a widget's callbacks, or raise ``WidgetIsGone``. It starts no container."""
    parts = parts_of(context.box)
    try:
        with parts.runtime.worker(start=False, refresh=False) as client:
            result, reply = client.call_worker(
                event,
                [Finished, NoSuchWidget],
                changes_variables=bool(event.widget),
                command="(a widget's callback)" if event.widget else "",
                on_output=context.on_output,
                tools=dict(parts.tools),
            )
    except NotRunning:
        raise WidgetIsGone from None
    parts.runtime.backlog.put_back(result, notices=context.on_output is None)
    if isinstance(reply, NoSuchWidget):
        raise WidgetIsGone
    return Response(result)


def is_busy(box: Sandbox) -> bool:
    return parts_of(box).runtime.gate.worker_is_busy


def _paths(client: Client, before: str) -> Completions:
    line = before[-4096:].rpartition("\n")[2]
    typed = _SHELL_WORD.findall(line)[0]
    opener = line[: len(line) - len(typed)][-1:]
    is_quoted = opener in ("'", '"')
    folder, start = posixpath.split(re.sub(r"\\(.)", r"\1", typed))
    matches = []
    for entry in files.list_folder(client, folder or ".").entries:
        name = entry.name
        is_plain = name.isprintable() and not (is_quoted and re.search(r"""['"$`\\]""", name))
        if name.startswith(start) and is_plain and (start or not name.startswith(".")):
            # A name is the sandbox's, so it must stay one word of the command.
            text = name if is_quoted else _SPECIAL.sub(r"\\\g<0>", name)
            matches.append(Completion(text=text + "/" * entry.is_folder, kind="path"))
    return Completions(matches=matches, start=len(before) - len(typed.rpartition("/")[2]))


def complete_without_sandbox(language: Language, code: str, cursor: int) -> Completions:
    """Python's own words and the cell's. A package of the kernel's arrives when it is imported."""
    before = code[:cursor]
    if language == "bash" or re.search(r"\.\w*$", before[-200:]):
        return _among([], before, "")
    if re.fullmatch(r"\s*(?:import|from)\s+\w*", before.rpartition("\n")[2]):
        folders = [folder for folder in sys.path if folder.endswith("-packages")]
        installed = (module.name for module in pkgutil.iter_modules(folders))
        return _among({*sys.stdlib_module_names, *installed}, before, "module")
    typed = re.findall(r"\w*$", before[-200:])[0]
    words = re.findall(r"\b[^\W\d]\w*", code)
    return _among({*keyword.kwlist, *vars(builtins), *words} - {typed}, before, "")


def _among(names: Iterable[str], before: str, kind: str) -> Completions:
    word = re.findall(r"\w*$", before[-200:])[0]
    found = (name for name in names if name.startswith(word) and (word or name[0] != "_"))
    matches = [Completion(text=name, kind=kind) for name in sorted(found)]
    return Completions(matches=matches, start=len(before) - len(word))
