"""Makes a cell fail with the sandbox's traceback or one plain line, and no frame of ours."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from ..config.flags import FlagError
from ..errors import CellError, SandboxError
from ..results import Result

Error = TypeVar("Error", bound=BaseException)

_NAMES = {"timeout": "TimeoutError", "interrupted": "KeyboardInterrupt", "oom": "MemoryError"}


def report(result: Result, notices: list[str]) -> tuple[str, str, list[str]]:
    """The name, the message and the lines of the error output for a failed cell."""
    error = result.error if result.status == "error" and result.returncode != 137 else None
    if error:
        lines = [
            error.coloured_traceback or f"{error.name}: {error.message}",
            *[""] * bool(notices),
            *notices,
        ]
        return error.name if error.name.isidentifier() else "CellError", error.message, lines
    exited = [f"Exited with status {result.returncode}."] * (result.status == "error")
    lines = [*exited, *notices] or list(result.notices[-1:])
    return _NAMES.get(result.status, "CellError"), lines[-1], lines


def failure(result: Result, notices: list[str]) -> CellError:
    """Jupyter reports the class's name, so the class is named after the sandbox's exception."""
    name, message, lines = report(result, notices)
    kind: type[CellError] = type(name, (CellError,), {})
    return showing(kind(message, result), lines)


def showing(error: Error, lines: list[str]) -> Error:
    vars(error)["_render_traceback_"] = lambda: lines
    return error


@contextmanager
def plainly() -> Iterator[None]:
    from IPython.core.error import UsageError

    try:
        yield
    except FlagError as error:
        raise UsageError(str(error)) from None
    except (SandboxError, OSError, KeyboardInterrupt) as error:
        if not hasattr(error, "_render_traceback_"):
            showing(error, [f"{type(error).__name__}: {error}" if str(error) else "Interrupted."])
        raise
