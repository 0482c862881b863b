"""``after_import``: sets a library up if a cell ever imports it, and costs nothing until then."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder, SourceFileLoader
from typing import Any, Callable


class _Hook:
    """An import finder that finds nothing itself."""

    def __init__(self) -> None:
        self.actions: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.actions:
            return None
        action = self.actions[name]

        class Loader(SourceFileLoader):
            def exec_module(self, module: Any) -> None:
                super().exec_module(module)
                action(module)

        spec = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = Loader(name, spec.loader.path)
        return spec


_hook = _Hook()


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """``action`` gets the module, at once if it is loaded already."""
    _hook.actions[name] = action
    if _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
    if name in sys.modules:
        action(sys.modules[name])
