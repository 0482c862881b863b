"""``Execution``: one submission's run in its sandbox, under one clock."""

from __future__ import annotations

import posixpath
import time

from ...cancellation import Cancelled
from ...cells import parser
from ...cells.hints import Surroundings
from ...cells.runner import CellOutcome, CellRequest, CellRunner
from ...cells.wording import FlagWording
from ...config.mounts import WORKSPACE
from ...core.sandbox import Sandbox
from ...errors import SandboxDeadError, SandboxError
from ...notices import ChangeSetting, Notice
from ...results import OnOutput, Output, Result
from ..wording import error_text
from .outputs import Outputs
from .submission import Cell, Submission
from .summary import FileSummary

_CELL_SHARE = 10
"""A cell, or a script, may keep one part in so many of the file's output."""
_INTERRUPTED = Notice("interrupted", "Interrupted.")


class Execution:
    """Fills in the submission's outputs and its entry, which it owns until ``run`` returns."""

    def __init__(self, box: Sandbox, name: str, submission: Submission, entry: FileSummary) -> None:
        self._box, self._name, self._submission, self._entry = box, name, submission, entry
        self._time_limit, budget = box.policy.timeout, box.policy.max_output
        self._outputs = Outputs(budget, budget // _CELL_SHARE)

    def run(self, stop_on_error: bool) -> None:
        entry, began = self._entry, time.monotonic()
        code = [
            (number, cell)
            for number, cell in enumerate(self._submission.cells, 1)
            if cell.kind == "code" and cell.source.strip() and "skip-execution" not in cell.tags
        ]
        entry.status, entry.cells = "ok", len(code)
        for number, cell in code:
            left = self._time_limit - (time.monotonic() - began) if self._time_limit else 0
            if self._time_limit and left <= 0:
                entry.fail(number, "timeout", self._timeout_notice())
                break
            entry.cells_run = cell.count = entry.cells_run + 1
            status = self._run_cell(number, cell, left)
            if status in ("timeout", "interrupted", "lost") or (stop_on_error and status != "ok"):
                break
        entry.seconds = round(time.monotonic() - began, 3)
        entry.truncated = self._outputs.truncated

    def _run_cell(self, number: int, cell: Cell, seconds: float) -> str:
        """Return a result's status, or "lost" if the sandbox died."""
        self._outputs.begin(cell)
        error, reason = None, ""
        notices: list[Notice] = []
        status: str
        try:
            outcome = self._outcome(cell, seconds)
            error, status = outcome.result.error, outcome.result.status
            if outcome.error:
                reason, notices = _reason(outcome.result), list(outcome.error.notices)
        except Cancelled:
            status = "interrupted"
        except (SandboxError, OSError, ValueError) as failure:
            status = "lost" if isinstance(failure, SandboxDeadError) else "error"
            reason = error_text(failure)
            notices = [Notice("cell_not_run", reason)]
        if status in ("timeout", "interrupted"):
            notices = [_INTERRUPTED if status == "interrupted" else self._timeout_notice()]
            reason = notices[0]
        self._outputs.end(error, notices)
        if status == "error" and "raises-exception" in cell.tags:
            return "ok"
        if status != "ok":
            self._entry.fail(number, "crashed" if status == "lost" else status, reason)
        return status

    def _timeout_notice(self) -> Notice:
        text = f"Stopped after {self._time_limit:g} s (the limit for a file)."
        longer = ChangeSetting("timeout", str(max(60, round(self._time_limit * 4))))
        return Notice("timeout", text, longer, "Allow longer with {}.", FlagWording())

    def _outcome(self, cell: Cell, seconds: float) -> CellOutcome:
        # The folder is the teacher's, so no hint may tell a submission what is in it.
        runner = CellRunner(self._box, self._outputs, Surroundings())
        script = self._submission.script
        if script is not None:
            return runner.call(lambda on_output: self._run_script(script, seconds, on_output))
        parsed = parser.parse_untrusted(cell.source)
        with self._box.internal.counted(cell.count or 0):
            return runner.run(CellRequest(parsed.language, parsed.code, timeout=seconds))

    def _run_script(self, content: bytes, seconds: float, on_output: OnOutput) -> Result:
        """Run it as a program, from a file of its own name, which is never put on a mount."""
        box, cwd = self._box, self._box.policy.cwd
        path = posixpath.join(cwd, self._name)
        mounted = any(f"{path}/".startswith(f"{mount.target}/") for mount in box.policy.mounts)
        env = {}
        if mounted or not path.startswith(f"{WORKSPACE}/"):
            path = f"/tmp/submission/{self._name}"
            env = {"PYTHONPATH": ":".join(filter(None, [cwd, box.policy.env.get("PYTHONPATH")]))}
        box.write_file(path, content)
        for program in ("bash",) if self._name.lower().endswith(".sh") else ("python", "python3"):
            result = box.exec([program, path], env=env, timeout=seconds, on_output=on_output)
            if program != "python" or not result.error:
                break
            on_output(Output("clear"))  # This image has only python3.
        return result


def _reason(result: Result) -> str:
    if result.status != "error":
        return "\n".join(notice.worded(FlagWording()) for notice in result.notices)
    if result.error:
        return f"{result.error.name}: {result.error.message}".removesuffix(": ")
    last = result.stderr[-2000:].strip().rpartition("\n")[2]
    return f"Exited with status {result.returncode}. {last}".strip()
