"""``SandboxedKernel``: "Python (sandboxed)". The host only carries a cell, and has no shell."""

from __future__ import annotations

import contextlib
import os
import platform
import threading
import time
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
from ...control import interpreter, offers
from ...control.cells import parser
from ...control.cells.runner import ErrorReport, exception_report
from ...control.commands import Context, Question, Speaker
from ...control.grants import Access, Put
from ...control.layers import Layers
from ...control.lifecycle import follow_notebook, new_sandbox, shut_down
from ...control.settings import started
from ...errors import PolicyError, SandboxError
from ...notices import Notice
from ...system.waiting import SLICE
from ..panel import service
from ..panel.host import CellRun, PanelHost, cell_id
from ..widgets.bridge import WidgetBridge
from .execution import CellEnding, CellExecution, KernelWording, is_autograding
from .iopub import IOPubPage

Content = dict[str, Any]
Answer = TypeVar("Answer")

MAX_HISTORY = 1000
FLUSH_TIMEOUT = 5.0
ANSWER_SECONDS, READING_SECONDS = 60.0, 600.0
"""Seconds that a question, or one about a diff, waits at a prompt that a client may never show."""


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
        self._context: Context | None = None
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
        widgets = WidgetBridge(self, lambda: IOPubPage(self, silent=False), "nb-sandbox")
        try:
            follow_notebook()
            policy = read_policy()
            if is_graded and policy.recover == "auto":
                policy = policy.replace(recover=True)
            box = new_sandbox(
                name,
                policy,
                for_notebook=not is_graded,
                wording=KernelWording(asks=policy.ask is True),
                warn=self._notices.append,
                grant_packages=lambda names: bool(
                    self._cell and Access(self._cell.context).grant_packages(names)
                ),
                widgets=widgets,
                has_extension=lambda: bool(self._panel.pages),
            )
            self._context = Context(box, Speaker.UNTRUSTED, settings=Layers(box, policy))
            widgets.attach(box)
        except PolicyError as error:
            self._settings_error = f"{error} Correct the kernel's settings, then restart it."
        self._panel: PanelHost = PanelHost(lambda: self._own_context().box, self._context_of)
        service.serve(self._panel)

    @property
    def kernel_info(self) -> Content:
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
    ) -> Content:
        self._allow_stdin = allow_stdin
        page, ending = IOPubPage(self, silent), CellEnding()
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
        reply: Content = {"status": "ok", "payload": ending.payload}
        if ending.error:
            reply = _error_reply(ending.error)
        if store_history and not silent:
            self._history.append((self.execution_count, code, ending.value and ending.value[:1000]))
        refusal = _error_reply(
            ErrorReport("NotImplementedError", "This kernel evaluates only cells.")
        )
        expressions = dict.fromkeys(user_expressions or (), refusal)
        return {**reply, "execution_count": self.execution_count, "user_expressions": expressions}

    async def do_complete(self, code: str, cursor_pos: int) -> Content:
        body = (parser.split(code) or ("", code))[1]
        header = len(code) - len(body)

        def complete(context: Context) -> tuple[int, list[tuple[str, str]]]:
            language, cursor = parser.parse_untrusted(code).language, cursor_pos - header
            found = interpreter.complete(context, language, body, cursor, start=True).value
            return found.start + header, [(each.text, each.kind) for each in found.matches]

        found = self._try_in_sandbox(complete) if cursor_pos >= header else None
        start, matches = found or (cursor_pos, [])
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
    ) -> Content:
        text = self._try_in_sandbox(
            lambda context: (
                interpreter.inspect(context, code, cursor_pos, detail_level, start=True).value
            )
        )
        data = {"text/plain": text} if text else {}
        return {"status": "ok", "found": bool(text), "data": data, "metadata": {}}

    async def do_is_complete(self, code: str) -> Content:
        reply = self._try_in_sandbox(lambda context: interpreter.is_complete(context, code))
        self._notices += reply.notices if reply else ()
        status = reply.value if reply else "unknown"
        if status != "incomplete":
            return {"status": status}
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
    ) -> Content:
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

    async def do_shutdown(self, restart: bool) -> Content:
        try:
            if self._context:
                shut_down(self._context.box, discard=is_autograding())
        except (SandboxError, OSError) as error:
            self.log.warning("Could not stop the sandbox: %s", error)
        return {"status": "ok", "restart": restart}

    def comm_open(self, stream: object, ident: object, parent: Content) -> None:
        """Only the kernel opens a comm. A front end waits for an answer unless it is closed."""
        closed = {"comm_id": parent["content"]["comm_id"], "data": {}}
        IOPubPage(self, silent=False).publish("comm_close", **closed)

    def comm_msg(self, stream: object, ident: object, parent: Content) -> None:
        """The only comms are those of the widgets' mirrors."""
        if parent["content"]["comm_id"] in self.comm_manager.comms:
            self.comm_manager.comm_msg(stream, ident, parent)

    def comm_close(self, stream: object, ident: object, parent: Content) -> None:
        if parent["content"]["comm_id"] in self.comm_manager.comms:
            self.comm_manager.comm_close(stream, ident, parent)

    def _own_context(self) -> Context:
        if self._context is None:
            raise PolicyError(self._settings_error)
        self._context.layers.open()
        return self._context

    def _context_of(self, box: Sandbox) -> Context:
        own = self._own_context()
        return own if box is own.box else Context(box, Speaker.UNTRUSTED)

    def _try_in_sandbox(self, request: Callable[[Context], Answer]) -> Answer | None:
        """For requests that have nowhere to show an error. The next cell will meet it too."""
        with contextlib.suppress(SandboxError, OSError, ValueError, KeyboardInterrupt):
            context = self._own_context()
            # Only a cell tries a failed build again.
            if context.layers.unbuilt and context.box.status().state == "stopped":
                return None
            started(context)
            return request(context)
        return None

    def _execute(self, source: str, page: IOPubPage) -> CellEnding:
        prompt = self._prompt if self._allow_stdin else None
        context, cell = self._own_context(), "" if page.silent else cell_id(self)
        with self._panel.running_cell(cell, context.box) as run:
            put = self._way_to_ask(cell, run)
            self._cell = CellExecution(context, source, page, prompt, put, self._notices)
            try:
                ending = self._cell.run(has_buttons=bool(cell and self._panel.pages))
            finally:
                self._cell = None
            run.offers = offers.for_notices(context, ending.notices) if cell else []
        return ending

    def _way_to_ask(self, cell: str, run: CellRun) -> Put | None:
        """An agent would answer its own prompt, or never."""
        if Served.from_env():
            if not (cell and self._panel.pages):
                return None
            return lambda question: self._panel.ask(run, question.text)
        # Each page of a server says which cell it runs, but for nbclassic's, which names a folder.
        is_program = self._panel.is_served and not cell and not os.path.isdir(notebook_path() or "")
        return self._ask_at_prompt if self._allow_stdin and not is_program else None

    def _ask_at_prompt(self, question: Question) -> bool | None:
        self._patience = READING_SECONDS if question.diff else ANSWER_SECONDS
        try:
            return question.answer_at(lambda text: self._prompt(text, False))
        except TimeoutError:
            return None
        finally:
            self._patience = None

    def _input_request(self, prompt: str, ident: Any, parent: Any, password: bool = False) -> str:
        """ipykernel's waits for ever, which is right only for the code's own ``input()``."""
        if self._patience is None:
            return super()._input_request(prompt, ident, parent, password)
        socket: Any = self.stdin_socket
        session: Any = self.session
        deadline = time.monotonic() + self._patience
        # A late yes to an earlier question must not answer this one.
        while socket.poll(0):
            socket.recv_multipart()
        content = {"prompt": prompt, "password": False}
        session.send(socket, "input_request", content, parent, ident=ident)
        while not socket.poll(SLICE * 1000):
            if time.monotonic() > deadline:
                raise TimeoutError
        return str(session.recv(socket)[1]["content"].get("value"))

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


def _error_reply(report: ErrorReport) -> Content:
    return {
        "status": "error",
        "ename": report.name,
        "evalue": report.message,
        "traceback": report.lines,
    }
