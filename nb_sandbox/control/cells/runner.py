"""``CellRunner``: the one way that a cell runs, for the magic, the kernel and ``nb-sandbox run``.

A front end reads the cell with ``parser``, and says where its output goes and who answers its
prompts. What every cell should do before or after its code belongs in ``run``, and what it should
say afterwards in ``_closing_notices``.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ...api.jobs import Job
from ...api.sandbox import Sandbox, parts_of
from ...client.call import ON_INSTALL
from ...client.cells import numbered
from ...displays import plain
from ...errors import Interrupted
from ...notices import Notice, ReadJob
from ...project.changes import visible
from ...results import OnOutput, Output, Result
from .. import lifecycle
from ..commands import Context, Question
from .hints import Surroundings, hints
from .installs import CellInstalls
from .parser import Language, UntrustedCell

Prompt = Callable[[str, bool], str]
"""Asks the person for a line, hidden if it is a password. Raises ``EOFError`` if nobody can."""

MARK = "[sandbox] "
WIDTH, MAX_LINES = 80, 40

_PIECE = re.compile(rf".{{1,{WIDTH}}}$|.{{1,{WIDTH}}} |.{{{WIDTH}}}")
_NAMES = {"timeout": "TimeoutError", "interrupted": "KeyboardInterrupt", "oom": "MemoryError"}
_KILLED = 137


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
    count: int = 0
    """The cell's number in its notebook, for tracebacks. With 0, the sandbox counts for itself."""
    lines_above: int = 0
    """Those that the editor has above the code, such as ``%%sandbox``. Line numbers count them."""

    @classmethod
    def of(cls, cell: UntrustedCell, count: int, timeout: float | None = None) -> CellRequest:
        request = cls(cell.language, cell.code, timeout, background=cell.background)
        return replace(request, count=count, lines_above=cell.lines_above)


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


@dataclass(frozen=True)
class CellOutcome:
    result: Result
    error: ErrorReport | None
    """For the front end to show, if the cell failed. Its closing notices are in there."""
    closing_notices: tuple[Notice, ...] = ()
    job: Job | None = None

    @property
    def notices(self) -> list[Notice]:
        return [*self.result.notice_data, *self.closing_notices]


class CellRunner:
    """Runs one cell. It owns the sink until the cell ends, and is for the calling thread only."""

    def __init__(
        self,
        box: Sandbox,
        sink: Sink,
        surroundings: Surroundings,
        prompt: Prompt | None = None,
        ask: Callable[[Question], bool] | None = None,
    ) -> None:
        """With ``ask``, a cell's own ``pip install`` works, if need be after a question."""
        self._ask = ask
        self._box, self._sink, self._surroundings, self._prompt = box, sink, surroundings, prompt
        self._parts = parts_of(box)
        self._front_end = self._parts.runtime.front_end

    def run(self, cell: CellRequest) -> CellOutcome:
        """Code that fails or is interrupted gives an outcome. A sandbox that fails raises."""
        if cell.background:
            with numbered(cell.count, cell.lines_above):
                job = self._box.spawn(cell.code, cwd=cell.cwd, env=cell.inputs)
            outcome = self.call(lambda on_output: self._announce(job, on_output))
            return replace(outcome, job=job)
        trusts = self._surroundings.has_magics
        installs = CellInstalls(self._box, cell.code, self._agrees, trusts=trusts)
        token = ON_INSTALL.set(installs if self._ask else None)
        try:
            with numbered(cell.count, cell.lines_above):
                return self.call(lambda on_output: self._execute(cell, on_output))
        finally:
            ON_INSTALL.reset(token)

    def call(self, start: Callable[[OnOutput], Result], *, with_hints: bool = True) -> CellOutcome:
        """Show any call as a cell, such as an install or a whole script."""
        widgets = self._front_end.widgets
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
        return CellOutcome(result, _error_report(result, notices), tuple(notices))

    def _execute(self, cell: CellRequest, on_output: OnOutput) -> Result:
        if cell.language == "bash":
            return self._box.shell(
                cell.code, env=cell.inputs, timeout=cell.timeout, cwd=cell.cwd, on_output=on_output
            )
        if not cell.inputs:
            return self._run_python(cell, on_output)
        client = self._parts.runtime.ensure()
        # So that they are undone with the cell.
        with client.cells.with_inputs(cell.code, client.masks):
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

    def _announce(self, job: Job, on_output: OnOutput) -> Result:
        notices = tuple(lifecycle.notices(Context(self._box)).notices)
        for notice in notices:
            on_output(Output.of_notice(notice))
        wording = self._front_end.wording
        advice = wording.advice("See its output with {}.", ReadJob(job.number))
        text = f"Started job {job.number}. {advice}".strip() + "\n"
        on_output(Output("stdout", text))
        return Result(
            status="ok",
            returncode=0,
            stdout=text,
            output=text,
            notice_data=notices,
            command=job.command,
        )

    def _agrees(self, question: Question) -> bool:
        self._sink.catch_up()
        return bool(self._ask and self._ask(question))

    def _answer_input(self, question: str, password: bool) -> str:
        assert self._prompt
        self._sink.catch_up()
        needs_mark = password or self._surroundings.host_asks
        return self._prompt(marked(question) if needs_mark else question, password)

    def _closing_notices(self, result: Result, with_hints: bool) -> list[Notice]:
        notices = self._sink.finish()
        if with_hints:
            wording = self._front_end.wording
            advice = hints(result, self._box.policy, self._surroundings, self._parts.project)
            notices += [hint if hint.advice == "" else hint.worded(wording) for hint in advice]
        return notices

    def _tell(self, notices: list[Notice]) -> None:
        for notice in notices:
            self._sink.tell(notice)


def marked(prompt: str) -> str:
    """Mark a sandbox's prompt, so that it can't pass for the host's, Jupyter's or the system's.

    Every line starts with the mark, and is too short for a page to wrap it past that.
    """
    text = plain(prompt[-WIDTH * MAX_LINES :]).expandtabs(4)
    lines = [piece for line in text.split("\n") for piece in _PIECE.findall(visible(line)) or [""]]
    return "\n".join(MARK + line for line in lines[-MAX_LINES:])


def exception_report(error: BaseException) -> ErrorReport:
    """Report, in one line, a cell that the host could not run or gave up on."""
    name, message = type(error).__name__, str(error)
    if isinstance(error, KeyboardInterrupt):
        return ErrorReport("KeyboardInterrupt", "", ("Interrupted.",))
    return ErrorReport(name, message, (f"{name}: {message}" if message else name,))


def _error_report(result: Result, notices: list[Notice]) -> ErrorReport:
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


def _until_interrupted(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except Interrupted as interrupt:
        if interrupt.result.status != "interrupted":
            # The code ended by itself just then, but the user still wants Run All to stop.
            raise
        return interrupt.result
