"""``CellRunner``: the one way that a cell runs, for the magic, the kernel and ``nb-sandbox run``.

A front end reads the cell with ``parser``, and says where its output goes and who answers its
prompts. What every cell should do before or after its code belongs in ``run``, and what it should
say afterwards in ``_closing_notices``.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ...api.jobs import Job
from ...api.sandbox import Sandbox
from ...errors import Interrupted
from ...notices import Notice
from ...results import OnOutput, Output, Result
from . import jobs
from .failures import ErrorReport, error_report
from .hints import Surroundings, hints
from .parser import Language
from .prompts import marked

Prompt = Callable[[str, bool], str]
"""Asks the person for a line, hidden if it is a password. Raises ``EOFError`` if nobody can."""


class Sink(Protocol):
    """Where one cell's output goes."""

    def take(self, output: Output) -> None:
        """Show a piece of output. Text may be held back briefly, and so may notices."""

    def catch_up(self) -> None:
        """Show the text that is held back, as before a prompt."""

    def finish(self) -> list[Notice]:
        """End the code's output, and give up the notices that are held back."""

    def tell(self, notice: Notice) -> None:
        """Show a notice now."""


@dataclass(frozen=True)
class CellRequest:
    language: Language
    code: str
    timeout: float | None = None
    cwd: str | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """Variables for Python, or environment variables for bash."""
    background: bool = False
    """Start bash as a job, and don't wait for it."""


@dataclass(frozen=True)
class CellOutcome:
    result: Result
    error: ErrorReport | None
    """For the front end to show, if the cell failed. Its closing notices are in there."""
    closing_notices: tuple[Notice, ...] = ()
    job: Job | None = None


class CellRunner:
    """Runs one cell. It owns the sink until the cell ends, and is for the calling thread only."""

    def __init__(
        self, box: Sandbox, sink: Sink, surroundings: Surroundings, prompt: Prompt | None = None
    ) -> None:
        self._box, self._sink, self._surroundings, self._prompt = box, sink, surroundings, prompt

    def run(self, cell: CellRequest) -> CellOutcome:
        """Code that fails or is interrupted gives an outcome. A sandbox that fails raises."""
        if cell.background:
            job = self._box.spawn(cell.code, cwd=cell.cwd, env=cell.inputs)
            outcome = self.call(lambda on_output: jobs.announce(self._box, job, on_output))
            return replace(outcome, job=job)
        return self.call(lambda on_output: self._execute(cell, on_output))

    def call(self, start: Callable[[OnOutput], Result], *, with_hints: bool = True) -> CellOutcome:
        """Show any call as a cell, such as an install or a whole script."""
        widgets = self._box.internal.front_end.widgets
        try:
            with widgets.during_cell(self._sink.catch_up) if widgets else contextlib.nullcontext():
                result = _until_interrupted(lambda: start(self._sink.take))
        except BaseException:
            self._tell(self._sink.finish())
            raise
        notices = self._closing_notices(result, with_hints)
        if result.success:
            self._tell(notices)
            return CellOutcome(result, None, tuple(notices))
        return CellOutcome(result, error_report(result, notices), tuple(notices))

    def _execute(self, cell: CellRequest, on_output: OnOutput) -> Result:
        if cell.language == "bash":
            return self._box.shell(
                cell.code, env=cell.inputs, timeout=cell.timeout, cwd=cell.cwd, on_output=on_output
            )
        if not cell.inputs:
            return self._run_python(cell, on_output)
        with self._box.internal.one_cell(cell.code):
            for name, value in cell.inputs.items():
                self._box.put(name, value)
            return self._run_python(cell, on_output)

    def _run_python(self, cell: CellRequest, on_output: OnOutput) -> Result:
        return self._box.run(
            cell.code,
            timeout=cell.timeout,
            cwd=cell.cwd,
            on_output=on_output,
            on_input=self._answer_input if self._prompt else None,
        )

    def _answer_input(self, question: str, password: bool) -> str:
        assert self._prompt
        self._sink.catch_up()
        needs_mark = password or self._surroundings.host_asks
        return self._prompt(marked(question) if needs_mark else question, password)

    def _closing_notices(self, result: Result, with_hints: bool) -> list[Notice]:
        notices = self._sink.finish()
        if with_hints:
            wording = self._box.internal.front_end.wording
            advice = hints(
                result, self._box.policy, self._surroundings, self._box.internal.why_left_out
            )
            notices += [hint.worded(wording) for hint in advice]
        return notices

    def _tell(self, notices: list[Notice]) -> None:
        for notice in notices:
            self._sink.tell(notice)


def _until_interrupted(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except Interrupted as interrupt:
        if interrupt.result.status != "interrupted":
            # The code ended by itself just then, but the user still wants Run All to stop.
            raise
        return interrupt.result
