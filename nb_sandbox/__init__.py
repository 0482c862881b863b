"""Run code that you don't trust in a persistent, hardened container."""

from __future__ import annotations

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from .asynchronous import AsyncSandbox
    from .errors import SandboxError
    from .mounts import Mount
    from .policy import SandboxPolicy
    from .pool import SandboxPool
    from .results import Output, Result
    from .sandbox import Sandbox

__all__ = [
    "AsyncSandbox",
    "Mount",
    "Output",
    "Result",
    "Sandbox",
    "SandboxError",
    "SandboxPolicy",
    "SandboxPool",
]

# Each is imported when first used, so that loading the extension costs a kernel next to nothing.
_HOMES = {
    "AsyncSandbox": "asynchronous",
    "Mount": "mounts",
    "Output": "results",
    "Result": "results",
    "Sandbox": "sandbox",
    "SandboxError": "errors",
    "SandboxPolicy": "policy",
    "SandboxPool": "pool",
}


def __getattr__(name: str) -> object:
    if name == "errors":
        return _importlib.import_module(".errors", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "errors", "load_ipython_extension"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """What ``%load_ext nb_sandbox`` calls."""
    from .notebook.magics import register

    register(shell)
