"""Lets Jupyter and IPython find the wheel's config under ``uv run --with``.

There, ``sys.prefix`` is a temporary overlay, and the environment that has nb-sandbox is only on
``sys.path``. Both programs look under ``sys.prefix`` alone, and uv links just one environment's
Jupyter folders into it. So this adds our environment to their lists, in this process only.

nb_sandbox.pth imports this as Python starts, unless nb-sandbox is installed in ``sys.prefix``.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_LISTS = {
    "jupyter_core.paths": {"ENV_CONFIG_PATH": "etc/jupyter", "ENV_JUPYTER_PATH": "share/jupyter"},
    "IPython.core.application": {"ENV_CONFIG_DIRS": "etc/ipython"},
}
# The packages are in Lib/site-packages on Windows, and a level deeper elsewhere.
_PREFIX = os.path.join(os.path.dirname(__file__), "../.." if os.name == "nt" else "../../..")


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for name, folder in _LISTS[self.name].items():
            listed, ours = getattr(module, name, []), os.path.abspath(f"{_PREFIX}/{folder}")
            if os.path.realpath(ours) not in map(os.path.realpath, listed):
                listed.append(ours)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _LISTS else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def _is_an_overlay(prefix: str) -> bool:
    try:
        with open(os.path.join(prefix, "pyvenv.cfg"), "rb") as file:
            return b"\nextends-environment" in file.read()
    except OSError:
        return False


if _is_an_overlay(sys.prefix):
    sys.meta_path.insert(0, _Finder())
