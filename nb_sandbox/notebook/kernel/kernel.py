"""``SandboxedKernel``: "Python (sandboxed)". The host only carries a cell, and has no shell."""

from __future__ import annotations

import contextlib
import os
import platform
import threading
from collections import deque
from collections.abc import Callable
from fnmatch import fnmatchcase
from importlib.metadata import version
from typing import Any, TypeVar

from ipykernel import kernel_protocol_version  # type: ignore[attr-defined]
from ipykernel.comm import CommManager
from ipykernel.kernelbase import Kernel

from ...api.sandbox import Sandbox
from ...config.mounts import notebook_path
from ...config.policy import SandboxPolicy
from ...config.served import Served
from ...control.cells import completion
from ...control.cells.failures import ErrorReport, exception_report
from ...errors import PolicyError, SandboxError
from ...notices import Notice
from ...runtime.front_end import FrontEnd, PackageRequest
from ...runtime.progress import ProgressLine
from ..panel import service
from ..panel.host import CellRun, PanelHost, cell_id
from ..widgets import WidgetBridge
from . import prompts
from .autograding import is_autograding
from .buttons import Buttons
from .execution import CellExecution, Ending
from .iopub import IOPubPage
from .person import Put, Question
from .wording import KernelWording

Reply = dict[str, Any]
Answer = TypeVar("Answer")

MAX_HISTORY = 1000
IS_COMPLETE_TIMEOUT, FLUSH_TIMEOUT = 10.0, 5.0

# Even parsing is left to the sandbox. As in IPython, a blank line ends a block or a cell magic.
_IS_COMPLETE = r"""
import codeop, re, sys
source = sys.stdin.buffer.read().decode(errors="replace")
last = source.rpartition("\n")[2]
python = re.sub(r"(?m)^([ \t]*)(?:(?:\w+ *= *)?[%!?].*|[\w.]+\?+)$", r"\1pass", source)
try:
    whole = source.startswith("%%") or codeop.compile_command(python, symbol="exec")
except Exception:
    print("invalid")
else:
    in_block = last.strip() and (source.startswith("%%") or last[0] in " \t")
    print("complete" if whole and not in_block else "incomplete")
"""


class SandboxedKernel(Kernel):
    """Owns the sandbox, the history, and the notices that wait for a cell to show them.

    Requests are served one at a time on the main thread. Only ``do_shutdown`` runs on another.
    """

    implementation = "nb-sandbox"
    implementation_version = version("nb-sandbox")
    banner = "Python (sandboxed): every cell runs in a sandbox."
    shell = None
    """The comms of ipykernel 6.17 look for one."""
    language_info = {  # noqa: RUF012
        "name": "python",
        "version": platform.python_version(),
        "mimetype": "text/x-python",
        "file_extension": ".py",
        "codemirror_mode": {"name": "ipython", "version": 3},
        "pygments_lexer": "ipython3",
        "nbconvert_exporter": "python",
    }
    # Listed in full, so that nothing that ipykernel adds, such as its debugger, is ever served.
    control_msg_types = ["kernel_info_request", "interrupt_request", "shutdown_request"]  # noqa: RUF012
    msg_types = [  # noqa: RUF012
        *control_msg_types,
        *("execute_request", "complete_request", "inspect_request", "is_complete_request"),
        *("history_request", "comm_info_request", "comm_open", "comm_msg", "comm_close"),
    ]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self.comm_manager = _comm_manager(self)
        self._box: Sandbox | None = None
        self._cell: CellExecution | None = None
        self._settings_error = ""
        self._patience: float | None = None
        """Seconds, while a question of ours is at the prompt."""
        self._notices: list[Notice] = []
        """For the next cell to show."""
        self._history: deque[tuple[int, str, str | None]] = deque(maxlen=MAX_HISTORY)

    def make_sandbox(self, read_policy: Callable[[], SandboxPolicy]) -> None:
        """A kernel that dies shows no reason, so bad settings are told by every cell instead."""
        path = notebook_path()
        is_graded = is_autograding()
        name = str(path) if path and str(path).isprintable() and not is_graded else None
        widgets = WidgetBridge(self, lambda: IOPubPage(self, silent=False))
        try:
            policy = read_policy()
            if is_graded and policy.recover == "auto":
                policy = policy.replace(recover=True)
            front_end = (FrontEnd if is_graded else FrontEnd.for_notebook)(
                wording=KernelWording(asks=policy.ask is True),
                progress=ProgressLine("stdout"),
                warn=self._notices.append,
                grant_packages=self._grant_packages,
                widgets=widgets,
            )
            self._box = Sandbox(name, policy, _front_end=front_end)
            self._buttons = Buttons(self._box, policy)
            widgets.attach(self._box, "nb-sandbox")
        except PolicyError as error:
            self._settings_error = f"{error} Correct the kernel's settings, then restart it."
        self._panel = PanelHost(self._sandbox, lambda box: self._buttons.for_folder(box))
        service.serve(self._panel)

    @property
    def kernel_info(self) -> Reply:
        """ipykernel's would offer subshells, and import a debugger to offer that too."""
        names = ("implementation", "implementation_version", "language_info", "banner")
        return {
            **{name: getattr(self, name) for name in names},
            "protocol_version": kernel_protocol_version,
            "help_links": [],
            "supported_features": [],
        }

    async def do_execute(  # type: ignore[override]
        self,
        code: str,
        silent: bool,
        store_history: bool = True,
        user_expressions: dict[str, str] | None = None,
        allow_stdin: bool = False,
    ) -> Reply:
        self._allow_stdin = allow_stdin
        page, ending = IOPubPage(self, silent), Ending()
        try:
            if code.strip():
                ending = self._execute(code, page)
        except (Exception, KeyboardInterrupt) as error:
            # With no reply, the cell would look busy for ever.
            if not isinstance(error, (SandboxError, OSError, ValueError, KeyboardInterrupt)):
                self.log.exception("A cell could not be run")
            ending.error = exception_report(error)
            page.error(ending.error)
        page.flush()
        reply: Reply = {"status": "ok", "payload": ending.payload}
        if ending.error:
            reply = _error_reply(ending.error)
        if store_history and not silent:
            self._history.append((self.execution_count, code, ending.value and ending.value[:1000]))
        refusal = _error_reply(
            ErrorReport("NotImplementedError", "This kernel evaluates only cells.")
        )
        expressions = dict.fromkeys(user_expressions or (), refusal)
        return {**reply, "execution_count": self.execution_count, "user_expressions": expressions}

    async def do_complete(self, code: str, cursor_pos: int) -> Reply:
        found = self._try_in_sandbox(lambda box: completion.in_untrusted(box, code, cursor_pos))
        matches = [(each.text, each.kind) for each in found.matches] if found else []
        start = found.start if found else cursor_pos
        types = [
            {"start": start, "end": cursor_pos, "text": text, "type": kind}
            for text, kind in matches
        ]
        return {
            "status": "ok",
            "matches": [text for text, _ in matches],
            "cursor_start": start,
            "cursor_end": cursor_pos,
            "metadata": {"_jupyter_types_experimental": types},
        }

    async def do_inspect(
        self, code: str, cursor_pos: int, detail_level: int = 0, omit_sections: object = ()
    ) -> Reply:
        text = self._try_in_sandbox(
            lambda box: box.internal.inspect(code, cursor_pos, detail_level)
        )
        data = {"text/plain": text} if text else {}
        return {"status": "ok", "found": bool(text), "data": data, "metadata": {}}

    async def do_is_complete(self, code: str) -> Reply:
        def check(box: Sandbox) -> str:
            argv = [box.internal.python_path(), "-I", "-S", "-c", _IS_COMPLETE]
            result = box.exec(argv, stdin=code, timeout=IS_COMPLETE_TIMEOUT)
            self._notices += result.notice_data
            return result.stdout.strip()

        status = self._try_in_sandbox(check)
        if status != "incomplete":
            return {"status": status if status in ("complete", "invalid") else "unknown"}
        last = code.rpartition("\n")[2]
        indent = last.removesuffix(last.lstrip())
        if last.rstrip().endswith(":"):
            indent += "    "
        return {"status": status, "indent": indent}

    async def do_history(
        self,
        hist_access_type: str,
        output: bool,
        raw: bool,
        session: int | None = None,
        start: int | None = None,
        stop: int | None = None,
        n: int | None = None,
        pattern: str | None = None,
        unique: bool = False,
    ) -> Reply:
        """Return only this run's, which is session 1. The host's IPython history is never shown."""
        rows = list(self._history)
        if hist_access_type == "range":
            lines = range(start or 0, stop or self.execution_count + 1)
            rows = [row for row in rows if row[0] in lines and session in (None, 0, 1)]
        elif hist_access_type == "search":
            rows = [row for row in rows if fnmatchcase(row[1], pattern or "*")]
        if unique:
            rows = sorted({row[1]: row for row in rows}.values())
        if n is not None:
            rows = rows[max(len(rows) - n, 0) :]
        history = [(1, line, (code, value) if output else code) for line, code, value in rows]
        return {"status": "ok", "history": history}

    async def do_shutdown(self, restart: bool) -> Reply:
        if self._box:
            self._box.internal.stop_quietly()
        return {"status": "ok", "restart": restart}

    def comm_open(self, stream: object, ident: object, parent: Reply) -> None:
        """Only the kernel opens a comm. A front end waits for an answer unless it is closed."""
        closed = {"comm_id": parent["content"]["comm_id"], "data": {}}
        IOPubPage(self, silent=False).publish("comm_close", **closed)

    def comm_msg(self, stream: object, ident: object, parent: Reply) -> None:
        """The only comms are those of the widgets' mirrors."""
        if parent["content"]["comm_id"] in self.comm_manager.comms:
            self.comm_manager.comm_msg(stream, ident, parent)

    def comm_close(self, stream: object, ident: object, parent: Reply) -> None:
        if parent["content"]["comm_id"] in self.comm_manager.comms:
            self.comm_manager.comm_close(stream, ident, parent)

    def _sandbox(self) -> Sandbox:
        if self._box is None:
            raise PolicyError(self._settings_error)
        return self._box

    def _try_in_sandbox(self, question: Callable[[Sandbox], Answer]) -> Answer | None:
        """For requests that have nowhere to show an error. The next cell will meet it too."""
        with contextlib.suppress(SandboxError, OSError, ValueError, KeyboardInterrupt):
            return question(self._sandbox())
        return None

    def _execute(self, source: str, page: IOPubPage) -> Ending:
        prompt = self._prompt if self._allow_stdin else None
        box, cell = self._sandbox(), "" if page.silent else cell_id(self)
        with self._panel.running_cell(cell, box) as run:
            put, policy = self._way_to_ask(cell, run), self._buttons.policy
            self._cell = CellExecution(box, policy, source, page, prompt, put, self._notices)
            try:
                ending = self._cell.run(has_buttons=bool(cell and self._panel.pages))
            finally:
                self._cell = None
            run.offers = self._buttons.for_notices(ending.notices) if cell else []
        return ending

    def _grant_packages(self, request: PackageRequest) -> bool:
        return self._cell is not None and self._cell.access.grant_packages(request)

    def _way_to_ask(self, cell: str, run: CellRun) -> Put | None:
        """An agent would answer its own prompt, or never."""
        if Served.from_env():
            if not (cell and self._panel.pages):
                return None
            return lambda question: self._panel.ask(run, "\n".join(question.lines))
        # Each page of a server says which cell it runs, but for nbclassic's, which names a folder.
        is_program = self._panel.is_served and not cell and not os.path.isdir(notebook_path() or "")
        return self._ask_at_prompt if self._allow_stdin and not is_program else None

    def _ask_at_prompt(self, question: Question) -> bool | None:
        self._patience = question.seconds
        try:
            return prompts.is_yes(self._prompt(prompts.worded(question), False))
        except TimeoutError:
            return None
        finally:
            self._patience = None

    def _input_request(self, prompt: str, ident: Any, parent: Any, password: bool = False) -> str:
        """ipykernel's waits for ever, which is right only for the code's own ``input()``."""
        if self._patience is None:
            return super()._input_request(prompt, ident, parent, password)
        return prompts.request(self, prompt, ident, parent, self._patience)

    def _prompt(self, question: str, password: bool) -> str:
        # A prompt travels on another socket, and must not overtake what it is about.
        sent = threading.Event()
        self.iopub_thread.schedule(sent.set)
        sent.wait(FLUSH_TIMEOUT)
        if password:
            return self.getpass(question)
        return str(self.raw_input(question))  # type: ignore[no-untyped-call]


def _comm_manager(kernel: Kernel) -> Any:
    """Since 6.18, ipykernel registers each comm with the manager of the ``comm`` package."""
    import ipykernel.ipkernel  # It sets that manager.

    shared = getattr(ipykernel.ipkernel, "comm", None)
    return shared.get_comm_manager() if shared else CommManager(kernel=kernel)


def _error_reply(report: ErrorReport) -> Reply:
    return {
        "status": "error",
        "ename": report.name,
        "evalue": report.message,
        "traceback": report.lines,
    }
