"""``Execution``: one submission's run in its sandbox, under one clock."""

from __future__ import annotations

import posixpath
import time

from ...cancellation import Cancelled
from ...cells import parser
from ...config.mounts import WORKSPACE
from ...core.sandbox import Sandbox
from ...errors import SandboxDeadError, SandboxError
from ...results import Output, Result
from .outputs import Outputs
from .submission import Cell, Submission
from .summary import Entry

_CELL_SHARE = 10
"""A cell, or a script, may keep one part in so many of the file's output."""


class Execution:
    """Fills in the submission's outputs, and the entry."""

    def __init__(self, box: Sandbox, name: str, submission: Submission, entry: Entry) -> None:
        self._box, self._name, self._submission, self._entry = box, name, submission, entry
        self._limit, room = box.policy.timeout, box.policy.max_output
        self._outputs = Outputs(room, room // _CELL_SHARE)

    def run(self, stop_on_error: bool) -> None:
        entry, began = self._entry, time.monotonic()
        code = [
            (number, cell)
            for number, cell in enumerate(self._submission.cells, 1)
            if cell.kind == "code" and cell.source.strip() and "skip-execution" not in cell.tags
        ]
        entry.status, entry.cells = "ok", len(code)
        for number, cell in code:
            left = self._limit - (time.monotonic() - began) if self._limit else 0
            if self._limit and left <= 0:
                entry.fail(number, "timeout", self._timeout())
                break
            entry.cells_run = cell.count = entry.cells_run + 1
            status = self._step(number, cell, left)
            if status in ("timeout", "interrupted", "lost") or (stop_on_error and status != "ok"):
                break
        entry.seconds = round(time.monotonic() - began, 3)
        entry.truncated = self._outputs.truncated

    def _step(self, number: int, cell: Cell, seconds: float) -> str:
        self._outputs.begin(cell)
        error, status = None, "error"
        notices: list[str]
        try:
            result = self._call(cell, seconds)
            error, status, notices = result.error, result.status, list(result.notices)
            reason = _reason(result)
        except Cancelled:
            status = "interrupted"
        except (SandboxError, OSError, ValueError) as failure:
            status = "lost" if isinstance(failure, SandboxDeadError) else "error"
            reason, notices = str(failure), [str(failure)]
        if status in ("timeout", "interrupted"):
            reason = "Interrupted." if status == "interrupted" else self._timeout()
            notices = [reason]
        self._outputs.end(error, notices)
        if status == "error" and "raises-exception" in cell.tags:
            return "ok"
        if status != "ok":
            self._entry.fail(number, "crashed" if status == "lost" else status, reason)
        return status

    def _timeout(self) -> str:
        return (
            f"Stopped after {self._limit:g} s (the limit for a file). "
            f"Allow longer with --timeout {max(60, round(self._limit * 4))}."
        )

    def _call(self, cell: Cell, seconds: float) -> Result:
        if self._submission.script is not None:
            return self._script(self._submission.script, seconds)
        language, code = parser.contained(cell.source)
        run = self._box.shell if language == "bash" else self._box.run
        return run(code, timeout=seconds, on_output=self._outputs.take)

    def _script(self, content: bytes, seconds: float) -> Result:
        """As a program of its own, from a file of its own name, which is never put on a mount."""
        box, cwd = self._box, self._box.policy.cwd
        path = posixpath.join(cwd, self._name)
        mounted = any(f"{path}/".startswith(f"{mount.target}/") for mount in box.policy.mounts)
        env = {}
        if mounted or not path.startswith(f"{WORKSPACE}/"):
            path = f"/tmp/submission/{self._name}"
            env = {"PYTHONPATH": ":".join(filter(None, [cwd, box.policy.env.get("PYTHONPATH")]))}
        box.write_file(path, content)
        for program in ("bash",) if self._name.lower().endswith(".sh") else ("python", "python3"):
            result = box.exec(
                [program, path], env=env, timeout=seconds, on_output=self._outputs.take
            )
            if program != "python" or not result.error:
                break
            self._outputs.take(Output("clear"))  # This image has only python3.
        return result


def _reason(result: Result) -> str:
    if result.status != "error":
        return " ".join(result.notices)
    if result.error:
        return f"{result.error.name}: {result.error.message}".removesuffix(": ")
    last = result.stderr[-2000:].strip().rpartition("\n")[2]
    return f"Exited with status {result.returncode}. {last}".strip()
