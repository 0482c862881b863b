"""Runs cells where the sandbox has no IPython, and is the base of the one that uses it."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
import re
import sys
import traceback
from types import ModuleType, TracebackType
from typing import Any, Callable

from ...protocol.worker_messages import (
    MAX_MATCHES,
    MAX_TEXT,
    Completion,
    Completions,
    Display,
    Raised,
    Remark,
)
from ..boot import FOLDER
from . import exits
from .eventloop import CellLoop
from .imports import MissingModules
from .link import HostLink
from .widgets import Widgets

_IPYTHON_CELL = re.compile(r'File "<ipython-input-(\d+)-\w+>"')


def without_our_frames(error: BaseException) -> TracebackType | None:
    """Cut our frames out of an error and of those that caused it."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        kept = []
        step = link.__traceback__
        while step:
            if not step.tb_frame.f_code.co_filename.startswith(FOLDER):
                kept.append(step)
            step = step.tb_next
        for step, following in zip(kept, [*kept[1:], None]):
            step.tb_next = following
        link.__traceback__ = kept[0] if kept else None
        link = link.__cause__ or link.__context__
    return error.__traceback__


def describe(error: BaseException, lines: list[str] | None = None) -> Raised:
    """What the host is told of an exception."""
    if lines is None:
        step = without_our_frames(error)
        while step and "/IPython/" in step.tb_frame.f_code.co_filename:
            step = step.tb_next
        text = "".join(traceback.format_exception(type(error), error, step)).rstrip()
        lines = [_IPYTHON_CELL.sub(r"Cell In[\1]", text)]
    try:
        message = str(error)
    except Exception:
        message = "<its message could not be read>"
    text = "\n".join(lines)
    if len(text) > MAX_TEXT:
        text = f"{text[: MAX_TEXT // 2]}\n[...]\n{text[-MAX_TEXT // 2 :]}"
    code = error.code if isinstance(error, SystemExit) and isinstance(error.code, int) else 1
    return Raised(
        name=type(error).__name__,
        message=message[:MAX_TEXT],
        traceback=text,
        exit_status=code % 256 or 1,
        built_ins=[each.__name__ for each in type(error).__mro__ if each.__module__ == "builtins"],
    )


class Evaluator:
    def __init__(self, host: HostLink, loop: CellLoop) -> None:
        self.host, self.loop = host, loop
        self.remarks: list[Remark] = []
        """For the host to hear as the cell ends."""
        self.widgets = Widgets(host)
        self.module = ModuleType("__main__")
        self.namespace: dict[str, Any] = vars(self.module)
        self.namespace["__builtins__"] = builtins
        self.hidden: dict[str, Any] = {}
        """What the namespace held before any cell ran."""
        self._count = 0
        sys.modules["__main__"] = self.module
        vars(builtins)["display"] = self._display
        self.missing_modules = MissingModules(host)
        # An evaluator that failed to start has left its own.
        sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, MissingModules)]
        sys.meta_path.append(self.missing_modules)

    def run(self, code: str, count: int) -> Raised | None:
        """Run a cell, and describe its error if it has one."""
        self._count = count or self._count + 1
        name = f"<cell {self._count}>"
        linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
        try:
            tree = compile(code, name, "exec", ast.PyCF_ONLY_AST | _AWAIT, dont_inherit=True)
            assert isinstance(tree, ast.Module)
            last = tree.body[-1] if tree.body else None
            if not isinstance(last, ast.Expr) or code.rstrip().endswith(";"):
                self._evaluate(tree, name, "exec")
                return None
            tree.body.pop()
            self._evaluate(tree, name, "exec")
            value = self._evaluate(ast.Expression(last.value), name, "eval")
            if value is not None:
                self.namespace["_"] = value
                self.host.display(Display(kind="value", data={"text/plain": repr(value)}))
        except BaseException as error:
            self.missing_modules.explain(error)
            return None if exits.is_zero(error) and self.ends_well(error, code) else describe(error)
        return None

    def ends_well(self, error: BaseException, source: str) -> bool:
        """Judge a cell that has exited with status 0."""
        if exits.skips_nothing(error, source, self.namespace):
            return True
        self.remarks.append(Remark(code="early_exit"))
        return False

    def call_back(self, function: Callable[[], object]) -> Raised | None:
        """Run a widget's callbacks, with what goes before and after a cell."""
        function()
        return None

    def complete(self, code: str, cursor: int) -> Completions:
        import rlcompleter

        word = re.findall(r"[\w.]*$", code[:cursor][-500:])[0]
        completer = rlcompleter.Completer(self.namespace)
        found = completer.attr_matches(word) if "." in word else completer.global_matches(word)
        matches = [Completion(text=text.rstrip("(): "), kind="") for text in found[:MAX_MATCHES]]
        return Completions(matches=matches, start=cursor - len(word))

    def inspect(self, code: str, cursor: int, detail: int) -> str:
        import pydoc

        word = re.findall(r"[\w.]*$", code[:cursor][-500:].rstrip("("))[0]
        first, *rest = (word + re.findall(r"^\w*", code[cursor:])[0]).split(".")
        try:
            value = {**vars(builtins), **self.namespace}[first]
            for part in rest:
                value = getattr(value, part)
        except (KeyError, AttributeError):
            return ""
        return pydoc.plain(pydoc.render_doc(value, "%s"))

    def _evaluate(self, tree: ast.Module | ast.Expression, name: str, mode: str) -> Any:
        code = compile(tree, name, mode, _AWAIT, dont_inherit=True)
        value = eval(code, self.namespace)
        return self.loop.wait_for(value) if code.co_flags & inspect.CO_COROUTINE else value

    def _display(self, *values: object) -> None:
        for value in values:
            self.host.display(Display(kind="display", data={"text/plain": repr(value)}))


_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
