"""Whether ``sys.exit(0)`` ended a cell as it ends a script, or cut a check short.

In ipykernel every ``SystemExit`` is an error. Here it is one unless it clearly skips nothing.
"""

from __future__ import annotations

import ast
import traceback
from types import FrameType
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def is_zero(error: BaseException | None) -> bool:
    return isinstance(error, SystemExit) and error.code in (None, 0)


def skips_nothing(error: BaseException, source: str, namespace: dict[str, Any]) -> bool:
    """``source`` is the cell as Python, and ``namespace`` its globals."""
    # As by the final_answer of agents/smolagents.py.
    if getattr(error, "nb_sandbox_on_purpose", False):
        return True
    steps = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not _is_machinery(frame)
    ]
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    if not steps or not tree.body:
        return False
    (top, line), last = steps[0], tree.body[-1]
    if line < last.lineno or _asserts(last, line) or _shares_its_line(tree, last):
        return False
    if len(steps) == 1:
        return top.f_globals is namespace
    if len(tree.body) > 1 and tree.body[-2].end_lineno == last.lineno:
        return False
    for frame, line in steps[1:]:
        if frame.f_globals is namespace:
            if frame.f_code.co_filename != top.f_code.co_filename:
                return False
            if any(_asserts(each, line) for each in _functions_at(tree, line)):
                return False
    return _starts_a_program(last)


def _is_machinery(frame: FrameType) -> bool:
    """IPython's and ours, and the ``exit`` of ``site``."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("IPython", "_sitebuiltins", __name__.partition(".")[0])


def _shares_its_line(tree: ast.Module, last: ast.stmt) -> bool:
    """Of ``exit(); check()``, a line number can't tell which one exited."""
    beside = [each for each in tree.body[:-1] if each.end_lineno == last.lineno]
    if _is_exit(last):
        return any(map(_is_exit, beside))
    return any(
        isinstance(node, (ast.Call, ast.Raise)) for each in beside for node in ast.walk(each)
    )


def _asserts(node: ast.AST, line: int) -> bool:
    """Whether it has an ``assert`` that has not passed, for all that this line tells."""
    asserts = (each for each in ast.walk(node) if isinstance(each, ast.Assert))
    return any((each.end_lineno or line) >= line for each in asserts)


def _functions_at(tree: ast.Module, line: int) -> list[ast.AST]:
    functions = (node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS))
    return [each for each in functions if each.lineno <= line <= (each.end_lineno or line)]


def _is_exit(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    function = call.func if isinstance(call, ast.Call) else None
    name = getattr(function, "attr", None) or getattr(function, "id", None)
    return name in ("exit", "quit") or isinstance(statement, ast.Raise)


def _starts_a_program(statement: ast.stmt) -> bool:
    """``main()``, ``sys.exit(main())``, or anything under ``if __name__ == "__main__":``."""
    if isinstance(statement, ast.If):
        return any(getattr(node, "id", "") == "__name__" for node in ast.walk(statement.test))
    call = statement.value if isinstance(statement, ast.Expr) else None
    bare = isinstance(call, ast.Call) and not call.args
    return bare or _is_exit(statement)
