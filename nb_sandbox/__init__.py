"""Run code that you don't trust in a persistent, hardened container."""

from __future__ import annotations

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from .api.asynchronous import AsyncSandbox
    from .api.jobs import Job
    from .api.pool import SandboxPool
    from .api.proxy import Proxy
    from .api.sandbox import Sandbox
    from .api.turns.turn import Turn
    from .config.mounts import Mount
    from .config.policy import SandboxPolicy
    from .errors import SandboxError
    from .results import Output, Result

__all__ = [
    "AsyncSandbox",
    "Job",
    "Mount",
    "Output",
    "Proxy",
    "Result",
    "Sandbox",
    "SandboxError",
    "SandboxPolicy",
    "SandboxPool",
    "Turn",
]

# Each is imported when first used, so that loading the extension costs a kernel next to nothing.
_HOMES = {
    "AsyncSandbox": "api.asynchronous",
    "Job": "api.jobs",
    "Mount": "config.mounts",
    "Output": "results",
    "Proxy": "api.proxy",
    "Result": "results",
    "Sandbox": "api.sandbox",
    "SandboxError": "errors",
    "SandboxPolicy": "config.policy",
    "SandboxPool": "api.pool",
    "Turn": "api.turns.turn",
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
    from .notebook.magics.extension import register

    register(shell)
