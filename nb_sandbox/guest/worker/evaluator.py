"""Runs cells where the sandbox has no IPython, and is the base of the one that uses it."""

from __future__ import annotations

import ast
import builtins
import codeop
import contextlib
import inspect
import linecache
import math
import re
import sys
import traceback
from types import ModuleType, TracebackType
from typing import Any, Callable, Sequence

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
from ..orders import MAX_REFUSED, WorkerSettings
from .eventloop import CellLoop
from .link import HostLink
from .missing_modules import MissingModules
from .widgets import WorkerWidgets

_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_IS_MAIN = [
    ast.dump(ast.parse(test, mode="eval").body)
    for test in ("__name__ == '__main__'", "'__main__' == __name__")
]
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
    def __init__(self, host: HostLink, loop: CellLoop, settings: WorkerSettings) -> None:
        self.host, self.loop = host, loop
        self.remarks: list[Remark] = []
        """For the host to hear as the cell ends."""
        self.refused: int | None = None
        """For ``OrderDone``."""
        self.widgets = WorkerWidgets(host, has_page=settings.widgets)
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

    def run(self, code: str, count: int, lines_above: int) -> Raised | None:
        """Run a cell, and describe its error if it has one."""
        self._count = count or self._count + 1
        name, code = f"<cell {self._count}>", "\n" * lines_above + code
        linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
        left: list[ast.stmt] = []
        try:
            tree = compile(code, name, "exec", ast.PyCF_ONLY_AST | _AWAIT, dont_inherit=True)
            assert isinstance(tree, ast.Module)
            # It remembers the cell's imports from __future__.
            compiler, left = codeop.Compile(), tree.body
            compiler.flags = _AWAIT
            for node in list(left):
                if len(left) == 1 and isinstance(node, ast.Expr) and code.rstrip()[-1] != ";":
                    self._show_value(self._evaluate(compiler, ast.Expression(node.value), name))
                else:
                    self._evaluate(compiler, ast.Module([node], []), name)
                del left[0]
        except BaseException as error:
            self.explain(error)
            return None if self.exits_well(error, left) else describe(error)
        return None

    def explain(self, error: BaseException) -> None:
        """Pass on what the host needs to offer a fix for the error that ends a cell."""
        self.missing_modules.explain(error)
        if isinstance(error, MemoryError):
            self.refused = 0
            # NumPy's tells of its array.
            with contextlib.suppress(Exception):
                size = math.prod(vars(error)["shape"]) * vars(error)["dtype"].itemsize
                self.refused = min(max(int(size), 0), MAX_REFUSED)

    def exits_well(self, error: BaseException, left: Sequence[ast.stmt]) -> bool:
        """Whether the error is an exit that counts as success. In ipykernel none does.

        It must have status 0, cut no ``assert`` short, and come from the cell's last statement:
        from the cell's own code, or from anything that a main block calls. ``left`` has the
        statement that raised it, and those after it.
        """
        if not isinstance(error, SystemExit) or error.code not in (None, 0):
            return False
        # As by the final_answer of agents/smolagents.py.
        if getattr(error, "nb_sandbox_on_purpose", False):
            return True
        is_last = len(left) == 1 and not _is_within_an_assert(error)
        if is_last and (_is_main_block(left[0]) or _is_the_cells_own(error)):
            return True
        self.remarks.append(Remark(code="early_exit"))
        return False

    def warm_up(self) -> None:
        """Do a cell's kind of work, but run none of the user's code, hooks or formatters."""
        compile(ast.parse("x.y(1)"), "<warm-up>", "exec", dont_inherit=True)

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

    def _evaluate(self, compiler: Any, tree: ast.Module | ast.Expression, name: str) -> Any:
        code = compiler(tree, name, "exec" if isinstance(tree, ast.Module) else "eval")
        value = eval(code, self.namespace)
        return self.loop.wait_for(value) if code.co_flags & inspect.CO_COROUTINE else value

    def _show_value(self, value: object) -> None:
        if value is not None:
            self.namespace["_"] = value
            self.host.display_last(Display(kind="value", data={"text/plain": repr(value)}))

    def _display(self, *values: object) -> None:
        for value in values:
            self.host.display(Display(kind="display", data={"text/plain": repr(value)}))


def _is_main_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.dump(statement.test) in _IS_MAIN


def _is_within_an_assert(error: BaseException) -> bool:
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            try:
                tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
            except (SyntaxError, ValueError):  # Its file has changed since.
                continue
            asserts = (node for node in ast.walk(tree) if isinstance(node, ast.Assert))
            if any(node.lineno <= line <= (node.end_lineno or line) for node in asserts):
                return True
    return False


def _is_the_cells_own(error: BaseException) -> bool:
    """Whether all its frames, from the cell's down, are one cell's or those of ``exit`` itself."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    names = [frame.f_globals.get("__name__") for frame in frames]
    below = frames[names.index("__main__") :] if "__main__" in names else []
    exiting = ("_sitebuiltins", f"{__package__}.ipython")
    own = (frame for frame in below if frame.f_globals.get("__name__") not in exiting)
    return len({frame.f_code.co_filename for frame in own}) == 1
