"""One ``%%sandbox`` cell: the notebook's values go in, the cell runs, and values come out."""

from __future__ import annotations

import builtins
import getpass
from collections.abc import Iterable
from typing import Any

from ...cells.hints import Surroundings
from ...cells.page import ShellPage
from ...cells.parser import Copy, Header
from ...cells.renderer import Renderer
from ...cells.runner import CellOutcome, CellRequest, CellRunner
from ...config.flags import FlagError
from ...config.parsing import suggest
from ...core.sandbox import Sandbox
from .errors import cell_error
from .wording import Longer, MagicWording


def run_cell(shell: Any, box: Sandbox, header: Header, code: str, longer: Longer | None) -> None:
    inputs = notebook_values(shell, header.inputs)
    request = CellRequest(header.language, code, header.timeout, header.cwd, inputs)
    with wording_of(box).timed_by(longer):
        outcome = runner_in(shell, box).run(request)
    if header.result:
        shell.user_ns[header.result] = outcome.result
    if outcome.error is None:
        copy_out(shell, box, header.outputs)
    elif header.raise_error or outcome.result.status == "interrupted":
        raise_if_failed(outcome)
    else:
        ShellPage(shell).write("stderr", "\n".join(outcome.error.lines) + "\n")


def runner_in(shell: Any, box: Sandbox) -> CellRunner:
    """Return a runner that shows its output in the cell that the shell is running."""
    renderer = Renderer(ShellPage(shell), f"nb-sandbox-{id(box):x}")
    variables = shell.user_ns.keys() - shell.user_ns_hidden.keys()
    surroundings = Surroundings(variables=variables, has_magics=True, has_folder=True)
    return CellRunner(box, renderer, surroundings, _prompt)


def wording_of(box: Sandbox) -> MagicWording:
    wording = box.internal.front_end.wording
    assert isinstance(wording, MagicWording)
    return wording


def raise_if_failed(outcome: CellOutcome) -> None:
    if outcome.error:
        raise cell_error(outcome.result, outcome.error)


def notebook_values(shell: Any, copies: Iterable[Copy]) -> dict[str, object]:
    return {target: _notebook_value(shell, source) for target, source in copies}


def copy_out(shell: Any, box: Sandbox, copies: Iterable[Copy]) -> None:
    """Set all of these variables of the notebook's, or none."""
    shell.user_ns.update({target: box.get(source) for target, source in copies})


def _notebook_value(shell: Any, source: str) -> object:
    first, *attributes = source.split(".")
    try:
        value = shell.user_ns[first]
        for attribute in attributes:
            value = getattr(value, attribute)
    except (KeyError, AttributeError):
        guess = suggest(source, shell.user_ns)
        raise FlagError(f"The notebook has no variable {source!r}.{guess}") from None
    return value


def _prompt(question: str, password: bool) -> str:
    try:
        return getpass.getpass(question) if password else builtins.input(question)
    except NotImplementedError:
        # This is how ipykernel says that its front end takes no input.
        raise EOFError from None
