"""One ``%%sandbox`` cell: the notebook's values go in, the cell runs, and values come out."""

from __future__ import annotations

import builtins
import getpass
import inspect
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from ...api.sandbox import Sandbox
from ...config.flags import FlagError
from ...config.parsing import suggest
from ...control.cells.hints import Surroundings
from ...control.cells.page import ShellPage
from ...control.cells.parser import Copy, Header
from ...control.cells.renderer import Renderer
from ...control.cells.runner import CellOutcome, CellRequest, CellRunner
from ...errors import TransferError
from ...notices import Notice
from .errors import cell_error
from .wording import Longer, MagicWording


def run_cell(
    shell: Any,
    box: Sandbox,
    header: Header,
    code: str,
    longer: Longer | None,
    on_notices: Callable[[list[Notice]], object],
) -> None:
    inputs = notebook_values(shell, header.inputs)
    request = CellRequest(
        header.language, code, header.timeout, header.cwd, inputs, header.background
    )
    with wording_of(box).timed_by(longer):
        outcome = runner_in(shell, box).run(request)
    on_notices([*outcome.result.notice_data, *outcome.closing_notices])
    if header.result:
        shell.user_ns[header.result] = outcome.job or outcome.result
    if outcome.error is None:
        take_out(shell, box.get, header.outputs)
    elif header.raise_error or outcome.result.status == "interrupted":
        raise_if_failed(outcome)
    else:
        ShellPage(shell).write("stderr", "\n".join(outcome.error.lines) + "\n")


def runner_in(shell: Any, box: Sandbox) -> CellRunner:
    """Return a runner that shows its output in the cell that the shell is running."""
    renderer = Renderer(ShellPage(shell), namespace_of(box))
    variables = shell.user_ns.keys() - shell.user_ns_hidden.keys()
    surroundings = Surroundings(variables=variables, has_magics=True, has_folder=True)
    return CellRunner(box, renderer, surroundings, _prompt)


def namespace_of(box: Sandbox) -> str:
    return f"nb-sandbox-{id(box):x}"


def wording_of(box: Sandbox) -> MagicWording:
    wording = box.internal.front_end.wording
    assert isinstance(wording, MagicWording)
    return wording


def raise_if_failed(outcome: CellOutcome) -> None:
    if outcome.error:
        raise cell_error(outcome.result, outcome.error)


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


def _prompt(question: str, password: bool) -> str:
    try:
        return getpass.getpass(question) if password else builtins.input(question)
    except NotImplementedError:
        # This is how ipykernel says that its front end takes no input.
        raise EOFError from None
