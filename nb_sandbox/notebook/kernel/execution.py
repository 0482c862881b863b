"""One cell of the sandboxed kernel: its code, its ``%sandbox`` lines, and its questions.

The cell is hostile, so each of its lines goes to the table as the word of untrusted code.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...config import hosts
from ...config.flags import FlagError, as_flag
from ...control import lifecycle, offers, review
from ...control.cells import parser
from ...control.cells.hints import Surroundings
from ...control.cells.renderer import Renderer, show_text
from ...control.cells.runner import CellRequest, CellRunner, ErrorReport, Prompt
from ...control.cells.wording import FlagWording, ending_with
from ...control.commands import Context, Question, table
from ...control.grants import Access, Person, Put, is_public_host
from ...control.repository import WITHOUT_REQUIREMENTS
from ...control.settings import can_be_asked_for, has_project
from ...displays import plain
from ...errors import PolicyError
from ...notices import (
    AllowHost,
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    Notice,
    ReadJob,
    RunCommand,
)
from ...results import Output
from ..magics.grammar import parse_line
from .iopub import IOPubPage, PageFile

Line = tuple[str, dict[str, Any]]
"""A command and its arguments."""

MAX_HELP = 200_000
MAX_LINES = 20

_ASK_FOR_ACCESS = ("set", "allow")
# A cell that discards, undoes or kills takes away nothing that its code could not.
BEFORE_THE_CODE = (*_ASK_FOR_ACCESS, "revoke", "undo", "kill", "load")
AFTER_THE_CODE = ("diff", "apply", "discard", "status", "jobs", "logs", "save")

_HELP = re.compile(r"\?{1,2}[\w.%*]{1,200}|[\w.%*]{1,200}\?{1,2}")
_IGNORED = "This kernel ignores %sandbox lines that change settings, and the flags of %%sandbox."
_FIXED = "Every cell runs in one sandbox, whose settings a notebook can't change."
_ASKABLE = (
    "A cell can ask you only with %sandbox set --project (the notebook's own folder), "
    "set --requirements, set --kernel-packages, allow HOST and apply. status, diff, discard, "
    "revoke, undo, save, load, jobs, logs and kill work too."
)
_ADMIN_CAN = "A notebook can't change that: see nb-sandbox setup --help, or ask your admin."
_YOU_CAN = "You can set that in the sidebar. Elsewhere, see nb-sandbox setup --help."
_CLICK = (
    "In JupyterLab, use the button under the cell, or the sidebar's Settings. "
    "Elsewhere, see nb-sandbox setup --help."
)
_NO_FROM = "This kernel loads only the notebook's own checkpoints, so it takes no --from."
_ONLY_HERE = "Run that only in this kernel, where it installs into the sandbox."


def is_autograding() -> bool:
    """Whether nbgrader has started this kernel.

    It names each student's notebook as Jupyter does, but nobody is there, and nobody will open that
    sandbox again. So nothing is kept of it, and nothing is offered for review.
    """
    return "NBGRADER_EXECUTION" in os.environ


@dataclass
class CellEnding:
    error: ErrorReport | None = None
    """It is on the page already."""
    value: str | None = None
    payload: list[dict[str, object]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


class CellExecution:
    """``waiting`` has the notices for the next cell that is seen. A silent one adds its own."""

    def __init__(
        self,
        context: Context,
        source: str,
        page: IOPubPage,
        prompt: Prompt | None,
        put: Put | None,
        waiting: list[Notice],
    ) -> None:
        box = context.box
        self._source, self._page, self._put, self._waiting = source, page, put, waiting
        self._asks = box.policy.ask is True
        self._wants_help = bool(_HELP.fullmatch(source.strip()))
        self._renderer = _KernelRenderer(page, waiting if page.silent else None, self._wants_help)
        self._told: set[Notice] = set()
        person = Person(box, self._show_and_put if put and not page.silent else None, self._tell)
        self.context = replace(
            context, ask=person.agrees, on_output=lambda output: self._tell(output.notice)
        )
        outside = Surroundings(has_folder=True, host_asks=True)
        self._runner = CellRunner(box, self._renderer, outside, prompt, person.agrees)

    def run(self, *, has_buttons: bool) -> CellEnding:
        """With ``has_buttons``, those offer what the code has lacked, and no prompt does."""
        cell = parser.parse_untrusted(self._source)
        lines = _lines_that_count(cell.commands, self._asks)
        with contextlib.redirect_stdout(PageFile(self._page)):
            self.context.layers.use()
            # The lines may mend what has kept it from being built.
            if not (lines and self.context.layers.unbuilt):
                self.context.layers.start()
            if cell.has_flags or len(lines) < len(cell.commands):
                rest = _ASKABLE if self._asks else _FIXED
                self._tell(Notice("settings_ignored", f"{_IGNORED} {rest}"))
            self._tell_waiting()
            if lines and not parser.code_lines(cell.code):
                self._run_lines(lines, BEFORE_THE_CODE + AFTER_THE_CODE)
                ending = CellEnding()
            else:
                self._run_lines(lines, BEFORE_THE_CODE)
                self.context.layers.start()
                access = Access(self.context)
                if not self._page.silent:
                    access.before_code(cell.code, can_ask=bool(self._put))
                ending = self._run_code(cell)
                ending.notices += access.response().notices
                if not has_buttons:
                    self._ask_for_what_it_lacked(ending.notices)
                if not ending.error:
                    self._run_lines(lines, AFTER_THE_CODE)
        if lines:
            self._waiting += lifecycle.notices(self.context).notices
        self._tell_waiting()
        return ending

    def _run_lines(self, lines: list[Line], commands: tuple[str, ...]) -> None:
        for command, arguments in (line for line in lines if line[0] in commands):
            if command in ("diff", "apply", "discard") and not has_project(self.context.box):
                how = " Ask for one with %sandbox set --project" if self._asks else ""
                raise PolicyError(f"This sandbox has no project.{how}")
            response = table()[command](self.context, **arguments)
            if response.text:
                show_text(self._page, response.text)
            for notice in response.notices:
                self._tell(notice)

    def _run_code(self, cell: parser.UntrustedCell) -> CellEnding:
        count = 0 if self._page.silent else self._page.count
        outcome = self._runner.run(CellRequest.of(cell, count))
        result = outcome.result
        ending = CellEnding(outcome.error, result.value_repr)
        if outcome.error:
            self._page.error(outcome.error)
        elif self._wants_help and result.stdout:
            data = {"text/plain": plain(result.stdout[:MAX_HELP])}
            ending.payload.append({"source": "page", "data": data, "start": 0})
        if result.status != "interrupted":
            ending.notices = outcome.notices
        return ending

    def _ask_for_what_it_lacked(self, notices: list[Notice]) -> None:
        """Only its folder, a key file, a model or a host. The cell is never run again unasked."""
        responses = []
        for offer in offers.for_notices(self.context, notices):
            if offers.is_lacked_file(offer.fix) or isinstance(offer.fix, AllowHost):
                responses.append(offer.take(self.context))
                # With the model, it no longer needs the host that it tried for that.
                if offers.is_model(offer.fix) and responses[-1].value:
                    break
        for response in responses:
            for notice in response.notices:
                self._tell(notice)
        if any(response.value for response in responses):
            lost = any(notice.code == "variable_skipped" for notice in self._told)
            which = "The other variables" if lost else "Variables"
            self._tell(Notice("run_again", f"Run the cell again. {which} are kept."))

    def _show_and_put(self, question: Question) -> bool | None:
        assert self._put
        self._renderer.catch_up()
        if question.diff:
            show_text(self._page, review.coloured(question.diff.removesuffix("\n")))
        return self._put(question)

    def _tell(self, notice: Notice | None) -> None:
        """A command's notice may come both as it runs and in its response."""
        if notice and notice not in self._told:
            self._told.add(notice)
            self._renderer.tell(notice)

    def _tell_waiting(self) -> None:
        while self._waiting and not self._page.silent:
            self._renderer.tell(self._waiting.pop(0))


class _KernelRenderer(Renderer):
    """Leaves out help, which goes to the pager, and saves the notices of a silent request."""

    def __init__(self, page: IOPubPage, postponed: list[Notice] | None, wants_help: bool) -> None:
        super().__init__(page, "nb-sandbox")
        self._postponed, self._wants_help = postponed, wants_help

    def take(self, output: Output) -> None:
        if output.notice and self._postponed is not None:
            # Such as a limit that isn't enforced, which is told only once.
            self._postponed.append(output.notice)
        elif not (self._wants_help and output.kind == "stdout"):
            super().take(output)

    def tell(self, notice: Notice) -> None:
        if not (notice.code == "files_changed" and is_autograding()):
            super().tell(notice)


class KernelWording(FlagWording):
    """Few magics count here. With ``asks``, what the person will be asked for gets no advice."""

    def __init__(self, asks: bool = False) -> None:
        self._asks = asks

    def how(self, fix: Fix) -> str:
        flag = super().how(fix)
        return _in_a_cell(fix) or (f"the kernel's setting {flag}" if flag else "")

    def advice(self, template: str, fix: Fix) -> str:
        if typed := _in_a_cell(fix) or (self._asks and _for_a_build(fix)):
            sentence = ending_with(template, typed)
            return f"{sentence}\n{_ONLY_HERE}" if isinstance(fix, InstallPackage) else sentence
        if self._asks and _is_asked_for(fix):
            return ""
        sentence = super().advice(template, fix)
        who = _ADMIN_CAN if not self._asks else _CLICK if offers.is_limit(fix) else _YOU_CAN
        return f"{sentence}\n{who}" if sentence else ""


def _in_a_cell(fix: Fix) -> str:
    if isinstance(fix, ReadJob):
        return f"%sandbox logs {fix.number}"
    if isinstance(fix, InstallPackage):
        return f"%pip install {shlex.quote(fix.name)}"
    if fix == ChangeOption("discard", True):
        return "--discard"
    return "%sandbox diff" if fix == RunCommand("diff") else ""


def _for_a_build(fix: Fix) -> str:
    if fix == WITHOUT_REQUIREMENTS:
        return "%sandbox revoke requirements"
    if not (isinstance(fix, ChangeSetting) and offers.is_build(fix)):
        return ""
    if fix.name == "requirements":
        return "%sandbox set --requirements"
    value = ",".join(fix.value) if isinstance(fix.value, tuple) else fix.value
    return f"%sandbox set {as_flag(fix.name, value)}" * can_be_asked_for({fix.name: value})


def _is_asked_for(fix: Fix) -> bool:
    if isinstance(fix, AllowHost):
        return fix.entry in hosts.PRESETS or is_public_host(fix.entry)
    return offers.is_lacked_file(fix)


def _lines_that_count(texts: Sequence[str], asks: bool) -> list[Line]:
    """A mistake in one raises ``FlagError``, but for ``set``."""
    lines = []
    for text in texts[:MAX_LINES]:
        command = next(iter(text.split(maxsplit=1)), "")
        counts = command in BEFORE_THE_CODE + AFTER_THE_CODE and len(text) <= parser.MAX_HEADER
        if not counts or (command in _ASK_FOR_ACCESS and not asks):
            continue
        try:
            command, name, arguments = parse_line(text)
        except FlagError:
            if command == "set":
                continue
            raise
        if arguments.pop("source", None) is not None:
            raise FlagError(_NO_FROM)
        if name is None and (command != "set" or can_be_asked_for(arguments["settings"])):
            lines.append((command, arguments))
    return lines
