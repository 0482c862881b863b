"""One ``%%sandbox`` cell: the notebook's values go in, the cell runs, and values come out."""

from __future__ import annotations

import builtins
import getpass
import inspect
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from ...config.flags import FlagError
from ...config.parsing import suggest
from ...control.cells.hints import Surroundings
from ...control.cells.parser import Copy, Header, lines_above
from ...control.cells.renderer import Renderer, ShellPage
from ...control.cells.runner import CellOutcome, CellRequest, CellRunner
from ...control.commands import Question, Risk
from ...errors import CellError, TransferError
from .boxes import NamedSandbox
from .routing import typed_cell
from .wording import Longer


def run_cell(
    shell: Any, named: NamedSandbox, header: Header, code: str, longer: Longer | None
) -> CellOutcome:
    request = CellRequest(
        header.language,
        code,
        header.timeout,
        header.cwd,
        notebook_values(shell, header.inputs),
        header.background,
        count=max(shell.displayhook.prompt_count, 0),
        lines_above=lines_above(code, typed_cell(shell)),
    )
    with named.wording.timed_by(longer):
        return runner_in(shell, named).run(request)


def conclude(shell: Any, named: NamedSandbox, header: Header, outcome: CellOutcome) -> None:
    if header.result:
        shell.user_ns[header.result] = outcome.job or outcome.result
    if outcome.error is None:
        take_out(shell, named.box.get, header.outputs)
    elif header.raise_error or outcome.result.status == "interrupted":
        raise_if_failed(outcome)
    else:
        ShellPage(shell).write("stderr", "\n".join(outcome.error.lines) + "\n")


def runner_in(shell: Any, named: NamedSandbox) -> CellRunner:
    """Return a runner that shows its output in the cell that the shell is running."""
    surroundings = Surroundings(
        has_variable=lambda name: name in shell.user_ns and name not in shell.user_ns_hidden,
        has_magics=True,
        has_folder=True,
    )
    renderer = Renderer(ShellPage(shell), named.namespace)
    return CellRunner(named.box, renderer, surroundings, prompt, ask)


def raise_if_failed(outcome: CellOutcome) -> None:
    """Jupyter reports the class's name, and shows what its hook returns in place of our frames."""
    if report := outcome.error:
        kind = type(report.name, (CellError,), {"_render_traceback_": lambda _: report.lines})
        raise kind(report.message, outcome.result)


def notebook_values(shell: Any, copies: Sequence[Copy]) -> dict[str, object]:
    """Read names as the code around the magic would: a function's own come first."""
    if not copies:
        return {}
    caller = _magics_caller()
    scope = dict(shell.user_ns)
    if caller and caller.f_locals is not shell.user_ns:
        # A local that has no value yet still hides the notebook's variable.
        for name in (*caller.f_code.co_varnames, *caller.f_code.co_cellvars):
            scope.pop(name, None)
        scope.update(caller.f_locals)
    return {target: _value_in(scope, source) for target, source in copies}


def take_out(shell: Any, take: Callable[[str], object], copies: Sequence[Copy]) -> None:
    """Set all of these variables of the notebook's, or none."""
    try:
        shell.user_ns.update({target: take(source) for target, source in copies})
    except TransferError as error:
        if len(copies) == 1:
            raise
        names = ", ".join(target for target, _ in copies)
        raise TransferError(f"None of {names} was changed in the notebook. {error}") from None


def _magics_caller() -> FrameType | None:
    """IPython's own ``needs_local_scope`` gives a cell magic only the notebook's variables."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name not in ("run_line_magic", "run_cell_magic"):
        frame = frame.f_back
    return frame.f_back if frame else None


def _value_in(scope: dict[str, object], source: str) -> object:
    first, *attributes = source.split(".")
    try:
        value = scope[first]
        for attribute in attributes:
            value = getattr(value, attribute)
    except (KeyError, AttributeError):
        guess = suggest(source, scope)
        raise FlagError(f"The notebook has no variable {source!r}.{guess}") from None
    return value


def ask(question: Question) -> bool:
    """With no prompt, a restart goes on and tells of what it lost, and all else is a no."""
    try:
        return question.answer_at(lambda text: prompt(text, False))
    except EOFError:
        return question.risk is Risk.LOSES


def prompt(question: str, password: bool) -> str:
    try:
        return getpass.getpass(question) if password else builtins.input(question)
    except NotImplementedError:
        # This is how ipykernel says that its front end takes no input.
        raise EOFError from None
