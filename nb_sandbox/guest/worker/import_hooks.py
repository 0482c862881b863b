"""How the worker changes imports: a library's set-up follows it, and its bytecode is kept."""

from __future__ import annotations

import contextlib
import os
import sys
from importlib import machinery
from typing import Any, Callable

_BYTECODE = os.path.expanduser("~/.cache/nb-sandbox/bytecode")


class _ImportHook:
    """An import finder that finds nothing itself."""

    def __init__(self) -> None:
        self.actions: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.actions:
            return None
        action = self.actions[name]

        class HookedLoader(machinery.SourceFileLoader):
            def exec_module(self, module: Any) -> None:
                super().exec_module(module)
                action(module)

        spec = machinery.PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, machinery.SourceFileLoader):
            return None
        spec.loader = HookedLoader(name, spec.loader.path)
        return spec


_hook = _ImportHook()


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """``action`` gets the module: at once if it is loaded already, and else if it ever is."""
    _hook.actions[name] = action
    if _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
    if name in sys.modules:
        action(sys.modules[name])


class _BytecodeLoader(machinery.SourceFileLoader):
    """Python checks what is kept against its source, as it does any bytecode."""

    def get_data(self, path: str) -> bytes:
        if path.endswith(".pyc"):
            with contextlib.suppress(OSError):
                return super().get_data(f"{_BYTECODE}/{path}")
        return super().get_data(path)

    def set_data(self, path: str, data: Any, **_: Any) -> None:
        # Python's own leaves half a file on a full disk (python/cpython#126606).
        kept = f"{_BYTECODE}/{path}"
        draft = f"{kept}.{os.getpid()}"
        try:
            os.makedirs(os.path.dirname(kept), exist_ok=True)
            with open(draft, "wb") as file:
                file.write(data)
            os.replace(draft, kept)
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(draft)


def _finder(folder: str) -> machinery.FileFinder:
    if "-packages" not in folder or not os.path.isdir(folder) or os.access(folder, os.W_OK):
        raise ImportError("not a folder of read-only packages", path=folder)
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_BytecodeLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def keep_bytecode_in_home() -> None:
    """From now on, the bytecode of read-only packages is kept where it outlasts a restart.

    uv installs packages with no bytecode, and Python writes it at the first import. In a sandbox
    it can't, so each new worker would spend seconds on compiling them again.
    ``PYTHONPYCACHEPREFIX`` would not do, as it also hides the bytecode that a package does have.
    """
    sys.path_hooks.insert(0, _finder)
    sys.path_importer_cache.clear()
