"""``ErrorReport``: what a failed cell shows, which is the sandbox's traceback or plain lines."""

from __future__ import annotations

from dataclasses import dataclass

from ...notices import Notice
from ...results import Result

_NAMES = {"timeout": "TimeoutError", "interrupted": "KeyboardInterrupt", "oom": "MemoryError"}
_KILLED = 137


@dataclass(frozen=True)
class ErrorReport:
    """The parts of Jupyter's error output. It holds no frame of the host's."""

    name: str
    message: str
    traceback: tuple[str, ...] = ()
    """The sandbox's traceback or the exit status, unless the notices say it all."""
    notices: tuple[Notice, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [*self.traceback, *map(str, self.notices)]


def error_report(result: Result, notices: list[Notice]) -> ErrorReport:
    """Report code that failed. ``notices`` are those that have not been shown yet."""
    if result.status != "error":
        notices = notices or list(result.notice_data[-1:])
        message = str(notices[-1]) if notices else ""
        # Where the code was when it was stopped.
        where = result.error.coloured_traceback if result.error else ""
        stack = (where, "") if "\n" in where else ()
        return ErrorReport(_NAMES.get(result.status, "CellError"), message, stack, tuple(notices))
    error = result.error
    if error is None or result.returncode == _KILLED:
        exited = f"Exited with status {result.returncode}."
        message = str(notices[-1]) if notices else exited
        return ErrorReport("CellError", message, (exited,), tuple(notices))
    name = error.name if error.name.isidentifier() else "CellError"
    traceback = [error.coloured_traceback or f"{error.name}: {error.message}"]
    if notices:
        traceback.append("")
    return ErrorReport(name, error.message, tuple(traceback), tuple(notices))


def exception_report(error: BaseException) -> ErrorReport:
    """Report, in one line, a cell that the host could not run or gave up on."""
    name, message = type(error).__name__, str(error)
    if isinstance(error, KeyboardInterrupt):
        return ErrorReport("KeyboardInterrupt", "", ("Interrupted.",))
    return ErrorReport(name, message, (f"{name}: {message}" if message else name,))
