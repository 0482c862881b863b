"""``Execution``: one submission's run in its sandbox, under one clock."""

from __future__ import annotations

import time
from functools import partial

from ...api.sandbox import Sandbox
from ...control.cells import parser
from ...control.cells.hints import Surroundings
from ...control.cells.runner import CellOutcome, CellRequest, CellRunner
from ...control.cells.wording import FlagWording
from ...errors import SandboxDeadError, SandboxError
from ...notices import ChangeSetting, Notice
from ...results import Result
from ...system.cancellation import Cancelled
from ..wording import error_text
from . import scripts
from .outputs import Outputs
from .submission import Cell, Submission
from .summary import FileSummary

SPARE_CLOCKS = 2
"""With tests, the cells after a timeout get the whole limit again, this many times."""

_CHDIR_TIMEOUT = 60
_CELL_SHARE = 10
"""A cell, or a script, may keep one part in so many of the file's output."""
_INTERRUPTED = Notice("interrupted", "Interrupted.")
_GUESSED = Notice(
    "encoding_guessed",
    "This file is not UTF-8, and was read as Windows-1252. If that is wrong, use --encoding.",
)


class Execution:
    """Fills in the submission's outputs and its entry, which it owns until ``run`` returns."""

    def __init__(
        self, box: Sandbox, submission: Submission, entry: FileSummary, for_tests: bool
    ) -> None:
        self._box, self._submission, self._entry = box, submission, entry
        self._time_limit, budget = box.policy.timeout, box.policy.max_output
        self._outputs = Outputs(budget, budget // _CELL_SHARE)
        self._for_tests = for_tests
        self.fatal: set[int] = set()
        """The numbers of the cells in which the variables were lost."""

    def run(self, stop_on_error: bool) -> None:
        entry, folder = self._entry, self._submission.folder
        code = [
            (number, cell)
            for number, cell in enumerate(self._submission.cells, 1)
            if cell.kind == "code" and cell.source.strip() and "skip-execution" not in cell.tags
        ]
        if folder and (self._for_tests or self._submission.script is None):
            self._box.internal.run_quietly(f"__import__('os').chdir({folder!r})", _CHDIR_TIMEOUT)
        entry.status, entry.cells = "ok", len(code)
        began = clock = time.monotonic()
        spare_clocks = SPARE_CLOCKS if self._for_tests else 0
        for number, cell in code:
            left = self._time_limit - (time.monotonic() - clock) if self._time_limit else 0
            if self._time_limit and left <= 0:
                entry.fail(number, "timeout", str(self._timeout_notice()))
                break
            entry.cells_run = cell.count = entry.cells_run + 1
            status = self._run_cell(number, cell, left)
            if stop_on_error and status != "ok":
                break
            if status == "timeout" and spare_clocks:
                clock, spare_clocks = time.monotonic(), spare_clocks - 1
            elif status in ("timeout", "interrupted", "lost"):
                break
        entry.seconds = round(time.monotonic() - began, 3)
        entry.truncated = self._outputs.truncated

    def _run_cell(self, number: int, cell: Cell, seconds: float) -> str:
        """Return a result's status, or "lost" if the sandbox died."""
        self._outputs.begin(cell)
        if self._submission.is_guessed and cell.count == 1:
            self._outputs.tell(_GUESSED)
        error, reason = None, ""
        notices: list[Notice] = []
        status: str
        try:
            outcome = self._outcome(cell, seconds)
            error, status = outcome.result.error, outcome.result.status
            if outcome.result.state_lost:
                self.fatal.add(number)
            if outcome.error:
                reason, notices = _reason(outcome.result), list(outcome.error.notices)
        except Cancelled:
            status = "interrupted"
        except (SandboxError, OSError, ValueError) as failure:
            status = "lost" if isinstance(failure, SandboxDeadError) else "error"
            reason = error_text(failure)
            notices = [Notice("cell_not_run", reason)]
        if status == "lost":
            self.fatal.add(number)
        if status in ("timeout", "interrupted"):
            notices = [_INTERRUPTED if status == "interrupted" else self._timeout_notice()]
            reason = str(notices[0])
        self._outputs.end(error, notices)
        if status == "error" and "raises-exception" in cell.tags:
            return "ok"
        if status != "ok":
            self._entry.fail(number, "crashed" if status == "lost" else status, reason)
        return status

    def _timeout_notice(self) -> Notice:
        text = f"Stopped after {self._time_limit:g} s (the limit for a file)."
        longer = ChangeSetting("timeout", str(max(60, round(self._time_limit * 4))))
        return Notice("timeout", text, longer, "Allow longer with {}.").worded(FlagWording())

    def _outcome(self, cell: Cell, seconds: float) -> CellOutcome:
        # The folder is the teacher's, so no hint may tell a submission what is in it.
        runner = CellRunner(self._box, self._outputs, Surroundings())
        if self._submission.script is not None:
            script = partial(scripts.run, self._box, self._submission, for_tests=self._for_tests)
            return runner.call(partial(script, seconds))
        parsed = parser.parse_untrusted(cell.source)
        with self._box.internal.counted(cell.count or 0):
            return runner.run(
                CellRequest(
                    parsed.language, parsed.code, timeout=seconds, background=parsed.background
                )
            )


def _reason(result: Result) -> str:
    if result.status != "error":
        return "\n".join(str(notice.worded(FlagWording())) for notice in result.notice_data)
    if result.error:
        return f"{result.error.name}: {result.error.message}".removesuffix(": ")
    last = result.stderr[-2000:].strip().rpartition("\n")[2]
    return f"Exited with status {result.returncode}. {last}".strip()
