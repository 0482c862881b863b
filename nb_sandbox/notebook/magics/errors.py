"""Makes a magic fail in IPython with the sandbox's traceback or one line, and no frame of ours."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from ...config.flags import FlagError
from ...errors import CellError, SandboxError

if TYPE_CHECKING:
    from ...control.cells.failures import ErrorReport
    from ...results import Result

_HOOK = "_render_traceback_"
"""IPython shows what this method of an exception returns, in place of its traceback."""


def cell_error(result: Result, report: ErrorReport) -> CellError:
    """Jupyter reports the class's name, so the class is named after the sandbox's exception."""
    kind: type[CellError] = type(report.name, (CellError,), {})
    error = kind(report.message, result)
    _show_as(error, report)
    return error


@contextmanager
def without_host_traceback() -> Iterator[None]:
    try:
        yield
    except FlagError as error:
        raise UsageError(str(error)) from None
    except (SandboxError, OSError, KeyboardInterrupt) as error:
        if not hasattr(error, _HOOK):
            from ...control.cells.failures import exception_report

            _show_as(error, exception_report(error))
        raise


def _show_as(error: BaseException, report: ErrorReport) -> None:
    setattr(error, _HOOK, lambda: report.lines)
