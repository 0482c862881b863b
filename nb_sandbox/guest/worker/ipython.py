"""Runs cells in the sandbox's own IPython, with its output sent to the host."""

from __future__ import annotations

import ast
import builtins
import codecs
import contextlib
import functools
import os
import select
import shlex
import subprocess
import sys
import threading
import warnings
from typing import Any, Callable, Mapping, Sequence

from IPython.core import page
from IPython.core.autocall import ExitAutocall
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_magic, magics_class
from IPython.lib.pretty import pretty
from traitlets import default
from traitlets.config import Config

from ...protocol.messages import RUN_FOLDER
from ...protocol.worker_messages import (
    MAX_MATCHES,
    ClearOutput,
    Completion,
    Completions,
    Display,
    Raised,
    Remark,
)
from ..orders import WorkerSettings
from . import interrupts
from .evaluator import Evaluator, describe, without_our_frames
from .eventloop import CellLoop
from .import_hooks import after_import
from .link import HostLink
from .widgets import ProgressBars, WorkerWidgets, fit_ipywidgets, fit_tqdm

_ALIASES = {"more": "less", **dict.fromkeys(("connect_info", "qtconsole", "subshell"), "autosave")}
_GROUP = getattr(builtins, "BaseExceptionGroup", SystemExit)


def _end_script_threads(scripts: Any) -> None:
    """%%bash leaves threads behind, and with a thread there can be no standby."""
    loop = getattr(scripts, "event_loop", None)
    if loop is None or scripts.bg_processes:
        return
    if hasattr(scripts, "stop_event_loop"):
        scripts.stop_event_loop()
    for thread in threading.enumerate():
        if getattr(thread, "_target", None) == loop.run_forever:  # IPython 8 can't stop it.
            scripts.event_loop = None
            loop.call_soon_threadsafe(loop.stop)
            thread.join(1)
            if not loop.is_running():
                loop.close()
        elif "waitpid-" in thread.name:  # asyncio's, which is about to end.
            thread.join(0.2)


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        name = (options.get("transient") or {}).get("display_id")
        kind = "update" if name is not None and options.get("update") else "display"
        self.shell.show(kind, data, metadata, None if name is None else str(name))

    def clear_output(self, wait: bool = False) -> None:
        # Within an Output widget it clears that alone, and never the cell.
        if self.shell.widgets.has_page or not self.shell.widgets.capturing:
            self.shell.host.display(ClearOutput(wait=bool(wait)))


class ValueHook(DisplayHook):
    shell: Any

    is_formatting = False

    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: object) -> Any:
        self.is_formatting = True
        try:
            return super().compute_format_data(result)  # type: ignore[no-untyped-call]
        finally:
            self.is_formatting = False

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.show("value", format_dict, md_dict, None)

    def log_output(self, format_dict: Any) -> None:
        pass


class Exit(ExitAutocall):
    """``exit`` and ``quit`` end the cell, where in ipykernel they end the session."""

    def __call__(self, code: object = None, keep_kernel: bool = False) -> None:
        raise SystemExit if code is None else SystemExit(code)


@magics_class
class KernelMagics(Magics):
    """The magics that every kernel has, and IPython's shell alone has not."""

    shell: Any

    @line_magic
    def store(self, line: str) -> None:
        """Keep a variable in the sandbox's home, for ``%store -r`` to bring back."""
        # The extension puts the real magic in this one's place.
        self.shell.db = type(self.shell.db)(os.path.expanduser("~/.ipython/profile_default/db"))
        self.shell.extension_manager.load_extension("IPython.extensions.storemagic")
        self.shell.find_line_magic("store")(line)

    @line_magic
    def pip(self, line: str) -> None:
        """Run pip. What it installs can be imported at once."""
        self.shell.system(f"{shlex.quote(sys.executable)} -m pip {line}")

    def run_tool(self, name: str, line: str) -> None:
        """Run this installer. In a notebook, its ``install`` works with no network."""
        self.shell.system(f"{name} {line}")

    @line_magic
    def less(self, line: str) -> None:
        """Show a file."""
        if not line:
            raise UsageError("Missing filename.")
        with open(line) as file:
            page.page(file.read())

    @line_magic
    def man(self, line: str) -> None:
        """Show a command's manual page."""
        _run_command([self.shell.settings.shell, "-c", f"man {line}"])

    @line_magic
    def clear(self, line: str) -> None:
        """Clear the terminal, which a cell doesn't have."""

    @line_magic
    def autosave(self, line: str) -> None:
        """Does nothing in a sandbox."""
        print("This magic needs Jupyter, which a sandbox can't reach.", file=sys.stderr)


class SandboxShell(InteractiveShell):
    host: HostLink
    settings: WorkerSettings
    widgets: WorkerWidgets
    remarks: list[Remark]
    about_to_run = False
    running: Any = None
    """The result of the cell whose code is running, not of one that it runs in turn."""
    statements: Sequence[ast.stmt] = ()
    """Those of that cell, from the one that is running on."""
    is_nested = False
    """Whether a cell that it runs in turn is running."""
    failure: tuple[BaseException, list[str] | None] | None = None
    """What ends the cell, or what its value raised as it was formatted."""
    unplaced: list[tuple[BaseException, list[str] | None]] | None = None
    """During a cell, errors from outside its code: its own SyntaxError, or a failing callback's."""
    lines_above: Mapping[str, int] = {}
    """How far down in the editor the cell's code starts, and the body of each of its magics."""
    kernel = None
    """pandas and others take this attribute to mean a notebook, and format for one."""

    def show(self, kind: str, data: Any, metadata: Any, name: str | None) -> None:
        self.widgets.before_display(data)
        message = Display(kind=kind, data=data, metadata=metadata, display_id=name)
        is_last = self.running and len(self.statements) == 1 and not self.is_nested
        if kind == "value" and is_last and isinstance(self.statements[0], ast.Expr):
            self.host.display_last(message)
        else:
            self.host.display(self.widgets.follow(message))

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: object = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit

    def init_history(self) -> None:
        super().init_history()  # type: ignore[no-untyped-call]
        history: Any = self.history_manager
        store = history.store_inputs
        # Without the blank lines of ``transform_cell``.
        history.store_inputs = lambda count, code, raw=None: store(count, code.lstrip("\n"), raw)

    def transform_cell(self, raw_cell: str) -> str:
        """Add blank lines, so that line numbers are the editor's. IPython drops any given it."""
        above = self.lines_above.get(raw_cell.strip(), 0)
        try:
            code: str = super().transform_cell(raw_cell)  # type: ignore[no-untyped-call]
        except SyntaxError as error:
            error.lineno = error.lineno and error.lineno + above
            raise
        return "\n" * above + code

    def transform_ast(self, node: ast.Module) -> Any:
        node = super().transform_ast(node)  # type: ignore[no-untyped-call]
        if self.about_to_run:
            self.statements = list(node.body)
        return node

    async def run_code(self, code_obj: Any, result: Any = None, **options: Any) -> Any:
        """IPython calls it for each statement."""
        outer, was_nested = self.running, self.is_nested
        if self.about_to_run:
            self.about_to_run = False
            interrupts.resume()
        elif outer is None:
            self.statements = self.statements[1:]
        self.running, self.is_nested = outer or result, outer is not None
        try:
            return await super().run_code(code_obj, result, **options)  # type: ignore[no-untyped-call]
        finally:
            self.running, self.is_nested = outer, was_nested

    def set_next_input(self, text: str, replace: bool = False) -> None:
        """A sandbox must not write a cell, which the user would then run outside it."""
        print(text)
        self.remarks.append(Remark(code="next_input"))

    @default("exiter")
    def _default_exiter(self) -> Exit:
        return Exit(self)  # type: ignore[no-untyped-call]

    # IPython 9 has no setting for the next two. If it renames them, they only fall out of use.

    def _tee(self, channel: object) -> Any:
        """It would keep all that a cell prints for its history, until the memory is full."""
        return contextlib.nullcontext()

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        """Also for its history. It can outlast the time that a stopped cell has to answer."""
        return {}

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        status = self.user_ns["_exit_code"] = _run_command([self.settings.shell, "-c", command])
        if status and getattr(self, "system_raise_on_error", False):
            raise subprocess.CalledProcessError(status, command)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        error = exc_tuple[1] if exc_tuple else sys.exc_info()[1]
        # IPython's traceback is slow to make, and a stopped cell has little time to answer.
        # That of a group it would print, and not hand over.
        if isinstance(error, (KeyboardInterrupt, SystemExit, _GROUP)) or (
            error and interrupts.has_come()
        ):
            self._report(error, None)
            self.widgets.interrupted = self.widgets.capturing and isinstance(
                error, KeyboardInterrupt
            )
        elif isinstance(error, UsageError):
            self._report(error, [f"UsageError: {error}"])
        else:
            if error is not None:
                exc_tuple = type(error), error, without_our_frames(error)
            super().showtraceback(exc_tuple, *args, **options)

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        if self.widgets.capturing:
            print("\n".join(stb), file=sys.stderr)
        else:
            self._report(evalue, stb)

    def _report(self, error: BaseException, lines: list[str] | None) -> None:
        """Keep an error that fails the cell, and show at once one that IPython carries on from."""
        ends_cell = self.running is not None and self.running.error_in_exec is error
        if ends_cell and self.failure and not isinstance(self.failure[0], KeyboardInterrupt):
            _print_error(*self.failure)
        in_value = self.failure is None and getattr(self.displayhook, "is_formatting", False)
        if ends_cell or in_value or isinstance(error, KeyboardInterrupt):
            self.failure = error, lines
        elif self.running is None and self.unplaced is not None:
            self.unplaced.append((error, lines))
        else:
            _print_error(error, lines)


class ZMQInteractiveShell(SandboxShell):
    """Libraries take a shell of this name to mean a page that can show HTML and widgets."""


def _lines_above(code: str, above: int) -> dict[str, int]:
    """Map the code, and the body of each cell magic that it starts with, to the lines above it."""
    found = {}
    for number, line in enumerate(lines := code.split("\n")):
        if line.strip():
            found["\n".join(lines[number:]).strip()] = above + number
            if not line.lstrip().startswith("%%"):
                break
    return found


def _print_error(error: BaseException, lines: list[str] | None) -> None:
    """Past %%capture, which in ipykernel takes no traceback."""
    print(describe(error, lines).traceback, file=sys.__stderr__)


class IPythonEvaluator(Evaluator):
    def __init__(self, host: HostLink, loop: CellLoop, settings: WorkerSettings) -> None:
        super().__init__(host, loop, settings)
        config = Config()
        config.HistoryManager.enabled = False
        config.Completer.use_jedi = False
        SandboxShell.host, SandboxShell.settings = host, settings
        SandboxShell.widgets = self.widgets
        SandboxShell.remarks = self.remarks
        folder = f"{RUN_FOLDER}/ipython"
        os.makedirs(folder, exist_ok=True)
        shell: Any = (ZMQInteractiveShell if settings.widgets else SandboxShell).instance(
            config=config,
            ipython_dir=folder,
            user_module=self.module,
            display_pub_class=Publisher,
            displayhook_class=ValueHook,
            colors="neutral",
        )
        self._shell = shell
        shell.register_magics(KernelMagics)
        for name in "conda", "mamba", "micromamba", "uv":
            tool = functools.partial(shell.magics_manager.registry["KernelMagics"].run_tool, name)
            shell.register_magic_function(tool, "line", name)
        for alias, name in _ALIASES.items():
            shell.magics_manager.register_alias(alias, name)
        shell.loop_runner = loop.wait_for
        shell.set_hook("show_in_pager", self._page)
        self.namespace, self.hidden = shell.user_ns, shell.user_ns_hidden
        after_import("tqdm.notebook", fit_tqdm)
        sys.meta_path.insert(0, ProgressBars(settings.widgets))
        fit = functools.partial(fit_ipywidgets, shell, self.widgets)
        after_import("ipywidgets.widgets.widget", fit)
        warnings.filterwarnings("ignore", "To exit: use|Output cache limit", UserWarning)

    def run(self, code: str, count: int, lines_above: int) -> Raised | None:
        shell = self._shell
        if count and count != shell.execution_count:
            self._skip_to(count)
        shell.failure, shell.running, shell.unplaced = None, None, []
        # IPython catches what its callbacks raise.
        shell.about_to_run, shell.statements = True, ()
        shell.lines_above = _lines_above(code, lines_above) if lines_above else {}
        interrupts.defer()
        try:
            result = shell.run_cell(code, store_history=True)
        finally:
            failure, unplaced = shell.failure, shell.unplaced
            shell.failure = shell.running = shell.unplaced = None
        if not interrupts.has_come():
            self.widgets.end_cell()
        _end_script_threads(shell.magics_manager.registry.get("ScriptMagics"))
        error = result.error_before_exec
        error = result.error_in_exec if error is None else error
        for shown in unplaced:
            if shown[0] is error or (failure is None and isinstance(error, SyntaxError)):
                failure = shown
            else:
                _print_error(*shown)
        if error is not None:
            self.explain(error)
            if self.exits_well(error, shell.statements):
                return None
        if failure:
            return describe(*failure)
        return None if error is None else describe(error)

    def warm_up(self) -> None:
        super().warm_up()
        TransformerManager().transform_cell("x.y(1)")
        pretty([1, "a"])

    def _skip_to(self, count: int) -> None:
        """``In[count]`` is to be this cell, as ``Out[count]`` will be its value."""
        self._shell.execution_count = count
        history = self._shell.history_manager
        for inputs in (history.input_hist_parsed, history.input_hist_raw):
            inputs[count:] = [""] * (count - len(inputs))

    def call_back(self, function: Callable[[], object]) -> Raised | None:
        shell = self._shell
        shell.failure, shell.unplaced = None, []
        try:
            shell.events.trigger("pre_execute")
            function()
            shell.events.trigger("post_execute")
        finally:
            failure, unplaced = shell.failure, shell.unplaced
            shell.failure = shell.unplaced = None
        if unplaced and not failure:
            failure = unplaced.pop()
        for shown in unplaced:
            _print_error(*shown)
        return describe(*failure) if failure else None

    def complete(self, code: str, cursor: int) -> Completions:
        from IPython.core.completer import provisionalcompleter, rectify_completions

        with provisionalcompleter():
            found = list(rectify_completions(code, self._shell.Completer.completions(code, cursor)))
        matches = [Completion(text=each.text, kind=each.type or "") for each in found[:MAX_MATCHES]]
        return Completions(matches=matches, start=found[0].start if found else cursor)

    def inspect(self, code: str, cursor: int, detail: int) -> str:
        from IPython.utils.tokenutil import token_at_cursor

        try:
            return str(self._shell.object_inspect_text(token_at_cursor(code, cursor), detail))
        except KeyError:
            return ""

    def _page(self, shell: object, data: Any, start: int = 0, screen_lines: int = 0) -> None:
        print(str(data.get("text/plain", "") if isinstance(data, dict) else data).rstrip("\n"))


def _run_command(argv: list[str]) -> int:
    """Return the status of a ``!command``, whose output goes wherever the cell's prints go.

    A job that it puts in the background is not waited for.
    """
    if sys.stdout is sys.__stdout__:
        return subprocess.call(argv)
    # Such as under %%capture. As in ipykernel, both of its streams go there.
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            _copy_output(process)
        except BaseException:
            process.kill()
            raise
    return process.returncode


def _copy_output(process: subprocess.Popen[bytes]) -> None:
    assert process.stdout
    decoder, poll = codecs.getincrementaldecoder("utf-8")("replace"), select.poll()
    poll.register(process.stdout, select.POLLIN)
    while True:
        has_ended = process.poll() is not None
        if poll.poll(0 if has_ended else 50):
            data = os.read(process.stdout.fileno(), 1 << 20)
            sys.stdout.write(decoder.decode(data))
            if not data:
                break
        if has_ended:
            break
    sys.stdout.write(decoder.decode(b"", True))
    if not any(events & select.POLLHUP for _, events in poll.poll(0)):
        # With no reader, a background job would die at its next write.
        subprocess.call(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &"], stdin=process.stdout
        )
