"""``CellExecution``: one cell of the sandboxed kernel, with its lines and its questions."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, field

from ...api.sandbox import Sandbox
from ...config.policy import SandboxPolicy
from ...control.cells import parser
from ...control.cells.failures import ErrorReport
from ...control.cells.hints import Surroundings
from ...control.cells.magic_lines import code_lines
from ...control.cells.renderer import Renderer
from ...control.cells.runner import CellRequest, CellRunner, Prompt
from ...displays import plain
from ...notices import Notice
from ...results import Output
from .access import Access
from .autograding import is_autograding
from .commands import Commands, read_lines
from .iopub import IOPubPage, PageFile
from .person import Person, Put

MAX_HELP = 200_000

_HELP = re.compile(r"\?{1,2}[\w.%*]{1,200}|[\w.%*]{1,200}\?{1,2}")
_IGNORED = "This kernel ignores %sandbox lines that change settings, and the flags of %%sandbox."
_FIXED = "Every cell runs in one sandbox, whose settings a notebook can't change."
_ASKABLE = (
    "A cell can ask you only with %sandbox set --project (the notebook's own folder), "
    "set --kernel-packages, allow HOST and apply. status, diff, discard, revoke, undo, "
    "jobs, logs and kill work too."
)


@dataclass
class Ending:
    error: ErrorReport | None = None
    """It is on the page already."""
    value: str | None = None
    payload: list[dict[str, object]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


class CellExecution:
    """``waiting`` has the notices for the next cell that is seen. A silent one adds its own."""

    def __init__(
        self,
        box: Sandbox,
        base: SandboxPolicy,
        source: str,
        page: IOPubPage,
        prompt: Prompt | None,
        put: Put | None,
        waiting: list[Notice],
    ) -> None:
        self._box, self._source, self._page, self._waiting = box, source, page, waiting
        self._wants_help = bool(_HELP.fullmatch(source.strip()))
        self._renderer = _KernelRenderer(page, waiting if page.silent else None, self._wants_help)
        self._person = Person(box, self._renderer, None if page.silent else put)
        self.access = Access(box, base, self._person)
        outside = Surroundings(has_folder=True, host_asks=True)
        self._runner = CellRunner(box, self._renderer, outside, prompt)

    def run(self, *, has_buttons: bool) -> Ending:
        """With ``has_buttons``, those offer what the code has lacked, and no prompt does."""
        cell = parser.parse_untrusted(self._source)
        lines = read_lines(cell.commands, self.access.is_on)
        commands = Commands(self._box, self._page, self._person, self.access)
        with contextlib.redirect_stdout(PageFile(self._page)):
            self.access.start()
            if cell.has_flags or len(lines) < len(cell.commands):
                rest = _ASKABLE if self.access.is_on else _FIXED
                self._person.tell("settings_ignored", f"{_IGNORED} {rest}")
            self._tell_waiting()
            has_code = not lines or bool(code_lines(cell.code))
            for line in lines:
                if line.comes_first or not has_code:
                    commands.run(line)
            ending = self._run_code(cell) if has_code else Ending()
            if not has_buttons:
                self.access.follow_up(ending.notices)
            for line in lines:
                if has_code and not line.comes_first and not ending.error:
                    commands.run(line)
        if lines:
            self._waiting += self._box.internal.take_notices()
            # What apply has left, it has said itself.
            self._waiting[:] = [each for each in self._waiting if each.code != "must_be_named"]
        self._tell_waiting()
        return ending

    def _run_code(self, cell: parser.UntrustedCell) -> Ending:
        with self._box.internal.counted(0 if self._page.silent else self._page.count):
            request = CellRequest(cell.language, cell.code, background=cell.background)
            outcome = self._runner.run(request)
        result = outcome.result
        ending = Ending(outcome.error, result.value_repr)
        if outcome.error:
            self._page.error(outcome.error)
        elif self._wants_help and result.stdout:
            data = {"text/plain": plain(result.stdout[:MAX_HELP])}
            ending.payload.append({"source": "page", "data": data, "start": 0})
        if result.status != "interrupted":
            ending.notices = [*result.notice_data, *outcome.closing_notices]
        return ending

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
