"""What a new worker would lack, apart from the variables that can't be saved."""

from __future__ import annotations

import ast
import contextlib
import linecache
import sys
from types import ModuleType
from typing import Any, Iterator

from ....protocol.worker_messages import MAX_LISTED, Unsaved
from ..recovery import pools
from .modules import Modules

_CELLS = ("<cell ", "<ipython-input-")
"""How the file names of cells begin."""


def find(namespace: dict[str, Any]) -> Unsaved:
    modules = Modules()
    return Unsaved(
        running=sorted(_running())[:MAX_LISTED],
        modules=modules.own_names()[:MAX_LISTED],
        assigned=sorted(set(_assigned(namespace, modules)))[:MAX_LISTED],
    )


def _running() -> list[str]:
    names = [each.name for each in pools.busy_threads()] if pools.name_of_busy() else []
    # Either may be missing, and ``asyncio.run`` leaves no current loop.
    with contextlib.suppress(KeyError, RuntimeError):
        asyncio = sys.modules["asyncio"]
        names += [task.get_name() for task in asyncio.all_tasks(asyncio.get_event_loop())]
    with contextlib.suppress(KeyError):
        children = sys.modules["multiprocessing"].active_children()
        # joblib's processes come and go by themselves.
        names += [each.name for each in children if "loky" not in type(each).__module__]
    return list(map(str, names))


def _assigned(namespace: dict[str, Any], modules: Modules) -> Iterator[str]:
    """It goes by the cells' source, so what a module does to itself, such as caching, is left out.

    In a library only a name of the module itself counts. What lies deeper is mostly an option, as
    in ``plt.rcParams[...]``, and those are saved. So are ``sys.path`` and ``__main__``.
    """
    own, variables = modules.own_names(), set(map(id, namespace.values()))
    for first, *steps in _targets():
        owner = namespace.get(first)
        if owner is sys or owner is sys.modules.get("__main__"):
            continue
        while type(owner) is ModuleType and steps and steps[0] in vars(owner):
            module, name = owner.__name__, steps.pop(0)
            owner = vars(owner)[name]
            if steps and (type(owner) is ModuleType or module.partition(".")[0] not in own):
                continue
            # A variable's object is put back in its module.
            if id(owner) not in variables or modules.of_user.get(id(owner)) != (module, name):
                yield f"{module}.{name}"
            break


def _targets() -> Iterator[list[str]]:
    """What the cells assign to: ``a.b[0].c = 1`` gives ``["a", "b", "[]", "c"]``."""
    for name in [name for name in list(linecache.cache) if str(name).startswith(_CELLS)]:
        try:
            tree = ast.parse("".join(linecache.getlines(name)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue  # Then it never ran.
        for node in ast.walk(tree):
            steps: list[str] = []
            if isinstance(getattr(node, "ctx", None), ast.Store):
                while isinstance(node, (ast.Attribute, ast.Subscript)):
                    steps.insert(0, getattr(node, "attr", "[]"))
                    node = node.value
            if steps and isinstance(node, ast.Name):
                yield [node.id, *steps]
