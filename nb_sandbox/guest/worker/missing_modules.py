"""``MissingModules``: the last finder of modules, which asks the host for one that is required.

An import is required if its failure would reach the user's code, and nothing there catches it.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import linecache
import os
import re
import site
import sys
from collections import deque
from importlib.machinery import ModuleSpec
from types import FrameType
from typing import Any

from ...protocol import worker_messages as messages
from ..boot import FOLDER
from .link import HostLink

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


class MissingModules:
    def __init__(self, host: HostLink) -> None:
        self._host = host
        self._busy, self._changed = False, 0
        self.packages = site.getusersitepackages()
        self._passed_over: deque[str] = deque(maxlen=200)
        """The latest modules that were not found, and that the host was not asked for."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Python calls it under its import lock, so one thread at a time."""
        if self._busy or not self._host.connected or sys.implementation.name != "cpython":
            return None
        self._busy = True
        try:
            if not _is_required(name, sys._getframe(1)):  # noqa: SLF001
                self._passed_over.append(name)
                return None
            # The cell may have installed it, or added a finder that has it.
            self.notice_installs()
            spec = _find(name, path, target)
            return _find(name, path, target) if spec is None and self._ask_for(name) else spec
        finally:
            self._busy = False

    def explain(self, error: BaseException) -> None:
        """Tell the host which modules a cell's error blames, of those that were passed over."""
        named: list[str] = []
        mentioned: list[str] = []
        cause: BaseException | None = error
        for _ in range(10):
            if isinstance(cause, ImportError):
                named += filter(None, [cause.name])
                mentioned += re.findall(r"\w+", str(cause.msg)[:2000])
            elif cause is not None and cause.args and isinstance(cause.args[0], str):
                mentioned += re.findall(r"(?:requires|install) ['`]?(\w+)", cause.args[0][:2000])
            cause = cause and (cause.__cause__ or cause.__context__)
        names = [n for n in dict.fromkeys(named or mentioned) if n in self._passed_over]
        names = [name for name in names if name not in sys.modules]
        if names and self._host.connected:
            self._host.send(messages.FailedWithout(names=names[:5]))

    def notice_installs(self) -> None:
        with contextlib.suppress(OSError):
            changed = os.stat(self.packages).st_mtime_ns
            if changed != self._changed:
                self._changed = changed
                sys.path_importer_cache.pop(self.packages, None)
                importlib.invalidate_caches()
                site.addsitedir(self.packages)

    def _ask_for(self, name: str) -> bool:
        imported = [each for each in list(sys.modules) if "." not in each]
        if self._host.ask(messages.MissingModule(name=name, imported=imported)) is None:
            return False
        self._changed = 0
        self.notice_installs()
        return True


def _find(name: str, path: Any, target: Any) -> ModuleSpec | None:
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
    return next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)


def _is_required(name: str, frame: FrameType | None) -> bool:
    """Whether nothing would catch this import's failure. ``frame`` is the import system's."""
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
