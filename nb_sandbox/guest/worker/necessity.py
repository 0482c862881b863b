"""Tells from the stack whether the user's code needs the module that is being imported."""

from __future__ import annotations

import ast
import linecache
from types import FrameType

from ..boot import FOLDER

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ANY_ERROR = {"Exception", "BaseException"}
_GO_BETWEENS = {
    "importlib",
    "importlib._bootstrap",
    "importlib._bootstrap_external",
    "_frozen_importlib",
    "_frozen_importlib_external",
}
"""Modules that import only what their caller names."""


def is_needed(name: str, frame: FrameType | None) -> bool:
    """``frame`` is the import system's."""
    while frame and _module(frame) in _GO_BETWEENS:
        frame = frame.f_back
    if frame is None:
        return False
    loads_an_extension = _module(frame) == "IPython.core.extensions"
    if not (_is_users(frame) or loads_an_extension or _rebuilds_a_value(frame)):
        frame = _user_who_would_fail(name, frame)
        if frame is None:
            return False
    caught = _IMPORT_ERRORS | _ANY_ERROR
    while frame:
        if _is_users(frame):
            if _catches(frame, caught):
                return False
            if frame.f_code.co_name != "<module>":
                # A catch-all around a call is there for failures, and makes no import optional.
                caught = _IMPORT_ERRORS
        frame = frame.f_back
    return True


def _user_who_would_fail(name: str, importer: FrameType) -> FrameType | None:
    """Follow the failure of a library's ``import`` statement up, unless a library may catch it."""
    names = importer.f_code.co_names
    # Libraries try many imports, so most are settled here, with no source to parse.
    if not _IMPORT_ERRORS.isdisjoint(names) or not any(
        f"{each}.".startswith(f"{name}.") for each in names
    ):
        return None
    frame: FrameType | None = importer
    while frame and not _is_users(frame):
        # A magic such as %run catches everything, but only to show it.
        only_shows = frame is not importer and _module(frame).startswith("IPython.")
        caught = _IMPORT_ERRORS if only_shows else _IMPORT_ERRORS | _ANY_ERROR
        if _module(frame) not in _GO_BETWEENS and _catches(frame, caught):
            return None
        frame = frame.f_back
    return frame


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_users(frame: FrameType) -> bool:
    """Whether it is a cell's, or that of a module which is neither installed nor Python's own."""
    if _module(frame) == "__main__":
        return not frame.f_code.co_filename.startswith(FOLDER)
    path = str(frame.f_globals.get("__file__"))
    return path.startswith("/workspace/") and "-packages/" not in path


def _rebuilds_a_value(frame: FrameType) -> bool:
    code = frame.f_code
    if code.co_name in ("find_class", "subimport"):
        return True
    return code.co_filename.startswith(FOLDER) and (
        code.co_name in ("unpickle", "load") or ".protocol.values." in _module(frame)
    )


def _catches(frame: FrameType, errors: set[str]) -> bool:
    code = frame.f_code
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    try:
        tree = ast.parse(source) if source else None
    except (SyntaxError, ValueError):
        tree = None
    if tree is None:
        # As under %%time and exec, which keep no source.
        return not _IMPORT_ERRORS.isdisjoint(code.co_names)
    return _guards(tree, frame.f_lineno, errors, False)


def _guards(node: ast.AST, line: int, errors: set[str], guarded: bool) -> bool:
    """Go down to the statement at ``line``, and return whether one on the way catches these."""
    for field, children in ast.iter_fields(node):
        for child in children if isinstance(children, list) else ():
            # A ``with`` may have its body on the same line as its items.
            if field == "items" or not isinstance(child, ast.AST) or not _holds(child, line):
                continue
            if field == "body" and isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                guarded = False
            elif field == "body":
                guarded = guarded or not errors.isdisjoint(_caught_by(node))
            return _guards(child, line, errors, guarded)
    return guarded


def _holds(node: ast.AST, line: int) -> bool:
    if hasattr(node, "lineno"):
        return bool(node.lineno <= line <= getattr(node, "end_lineno", 0))
    return any(_holds(child, line) for child in ast.iter_child_nodes(node))


def _caught_by(node: ast.AST) -> set[str]:
    names: set[str] = set()
    for handler in getattr(node, "handlers", ()):
        names |= _names(handler.type) if handler.type else _ANY_ERROR
    for item in node.items if isinstance(node, ast.With) else ():
        if "suppress" in _names(item.context_expr):
            names |= _names(item.context_expr)
    return names


def _names(node: ast.AST) -> set[str]:
    return {getattr(each, "id", "") or getattr(each, "attr", "") for each in ast.walk(node)}
