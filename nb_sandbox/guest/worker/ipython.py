"""Runs cells in the sandbox's own IPython, with its output sent to the host."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import threading
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from . import charts, interrupts
from .evaluator import Evaluator, describe, without_our_frames
from .link import Host, Message

_FIRST_WORD = re.compile(r"\w+")
_SPECIAL = re.compile(r"[%!?\r\f]|>>>|\.\.\.|In \[|^\s*[,;/]", re.MULTILINE)


def _bundle(host: Host, kind: str, data: Any, metadata: Any) -> Message:
    if host.settings["interactive_html"]:
        data = charts.self_contained(data)
    return {"type": kind, "data": data, "metadata": metadata or {}}


def _make_plain(instance: Any) -> None:
    """Turn the traits that nothing configures or observes into attributes. Its class must be ours.

    A small cell reads and writes a hundred of them, which takes a third of its time.
    """
    watched = {*instance._trait_notifiers, *instance._trait_validators}
    for name, value in list(instance._trait_values.items()):
        if name not in watched and not instance.trait_metadata(name, "config"):
            vars(instance)[name] = value
            setattr(type(instance), name, None)


def _end_script_thread(scripts: Any) -> None:
    """%%bash leaves a thread behind, and with a thread there can be no standby."""
    if hasattr(scripts, "stop_event_loop"):
        if getattr(scripts, "_event_loop_finalizer", None):
            scripts.stop_event_loop()
        return
    # IPython 8 keeps only the loop.
    loop = getattr(scripts, "event_loop", None)
    for thread in threading.enumerate():
        if loop and getattr(thread, "_target", None) == loop.run_forever:
            scripts.event_loop = None
            loop.call_soon_threadsafe(loop.stop)
            thread.join(1)
            if not loop.is_running():
                loop.close()


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        message = _bundle(self.shell.host, "display", data, metadata)
        display_id = (options.get("transient") or {}).get("display_id")
        if display_id is not None:
            message.update(display_id=str(display_id), update=bool(options.get("update")))
        self.shell.host.display(message)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.host.display({"type": "clear", "wait": bool(wait)})


class ValueHook(DisplayHook):
    shell: Any

    def quiet(self) -> bool:
        cells = self.shell.history_manager.input_hist_parsed
        return bool(cells and ";" in cells[-1] and super().quiet())  # type: ignore[no-untyped-call]

    def compute_format_data(self, result: Any) -> Any:
        """Asking a dozen formatters about a number takes longer than the rest of a small cell."""
        formatter, kind = self.shell.display_formatter, type(result)
        if kind is bool or (kind is int and result.bit_length() < 64):
            printers = [each.get(kind) for each in self.printers]
            if printers == self.stock_printers[kind] and "text/plain" in formatter.active_types:
                return {"text/plain": repr(result)}, {}
        return formatter.format(result)

    def note_printers(self) -> None:
        forms = self.shell.display_formatter.formatters.values()
        self.printers = [form.type_printers for form in forms]
        self.stock_printers = {k: [each.get(k) for each in self.printers] for k in (int, bool)}

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.host.hold(_bundle(self.shell.host, "value", format_dict, md_dict))

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    host: Host
    about_to_run = False
    stock_transformers: list[object] | None = None
    failure: tuple[BaseException, list[str] | None] | None = None
    kernel = None
    """pandas and others take this attribute to mean a notebook, and format for one."""

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: object = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit

    def transform_cell(self, raw_cell: str) -> str:
        """Skips the tokeniser for a cell that has nothing of IPython's syntax in it."""
        word = _FIRST_WORD.match(raw_cell)
        magics = self.magics_manager
        if (
            word
            and not _SPECIAL.search(raw_cell)
            and not (self.autocall or self.input_transformers_post)
            and self.transformers() == self.stock_transformers
            and not any(word[0] in each for each in (*magics.magics.values(), magics.lazy_magics))
            and not type(self.user_ns.get(word[0])).__module__.startswith("IPython")
        ):
            return raw_cell if raw_cell.endswith("\n") else raw_cell + "\n"
        return str(super().transform_cell(raw_cell))  # type: ignore[no-untyped-call]

    async def run_code(self, code_obj: Any, result: Any = None, **options: Any) -> Any:
        if self.about_to_run:
            self.about_to_run = False
            interrupts.resume()
        return await super().run_code(code_obj, result, **options)  # type: ignore[no-untyped-call]

    def transformers(self) -> list[object]:
        chain = self.input_transformer_manager
        return [*chain.cleanup_transforms, *chain.line_transforms, *chain.token_transformers]

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        waits = "await" in raw_cell or "async" in raw_cell
        return waits and super().should_run_async(raw_cell, **options)

    def _tee(self, channel: object) -> Any:
        # IPython 9 would keep all that a cell prints, for its own history.
        return contextlib.nullcontext()

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        # Also for its history, and too slow for a stopped cell.
        return {}

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        self.user_ns["_exit_code"] = subprocess.call([self.host.settings["shell"], "-c", command])

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        error = exc_tuple[1] if exc_tuple else sys.exc_info()[1]
        # IPython's traceback is slow to make, and a stopped cell has little time to answer.
        if isinstance(error, (KeyboardInterrupt, SystemExit)):
            self.failure = error, None
        elif isinstance(error, UsageError):
            self.failure = error, [f"UsageError: {error}"]
        else:
            if error is not None:
                exc_tuple = type(error), error, without_our_frames(error)
            super().showtraceback(exc_tuple, *args, **options)

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        self.failure = evalue, stb


class TextBars:
    """Imports ``tqdm.notebook`` as the text bar, since no widget can leave the sandbox."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == "tqdm.notebook" else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from tqdm import tqdm, trange

        class tqdm_notebook(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, display: object = None, **options: Any) -> None:
                super().__init__(*args, **options)

        names = {"tqdm": tqdm_notebook, "tqdm_notebook": tqdm_notebook}
        vars(module).update(names, trange=trange, tnrange=trange, WARN_NOIPYW="", IProgress=True)


class IPythonEvaluator(Evaluator):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        config = Config()
        config.HistoryManager.enabled = False
        config.Completer.use_jedi = False
        Shell.host = host
        folder = host.settings["scratch"] + "/ipython"
        os.makedirs(folder, exist_ok=True)
        shell: Any = Shell.instance(
            config=config,
            ipython_dir=folder,
            user_module=self.module,
            display_pub_class=Publisher,
            displayhook_class=ValueHook,
            colors="neutral",
        )
        self._shell = shell
        shell.displayhook.note_printers()
        shell.stock_transformers = shell.transformers()
        shell.loop_runner = self.wait_for
        history = shell.history_manager
        history.__class__ = type("History", (type(history),), {})
        for part in (shell, shell.displayhook, history):
            _make_plain(part)
        shell.set_hook("show_in_pager", self._page)
        self.namespace, self.hidden = shell.user_ns, shell.user_ns_hidden
        sys.meta_path.insert(0, TextBars())
        warnings.filterwarnings("ignore", "To exit: use|Output cache limit", UserWarning)

    def run(self, code: str) -> Message | None:
        shell = self._shell
        shell.failure = None
        # IPython catches what its callbacks raise.
        shell.about_to_run = True
        interrupts.defer()
        result = shell.run_cell(code, store_history=True)
        scripts = shell.magics_manager.registry.get("ScriptMagics")
        if scripts is not None and not getattr(scripts, "bg_processes", True):
            _end_script_thread(scripts)
        error = result.error_before_exec or result.error_in_exec
        failure, shell.failure = shell.failure, None
        if failure and (error is not None or isinstance(failure[0], KeyboardInterrupt)):
            return describe(*failure)
        if failure and failure[1]:
            # A repr or a magic failed, and IPython carried on.
            print("\n".join(failure[1]), file=sys.stderr)
        return describe(error) if error is not None else None

    def rehearse(self) -> None:
        shell = self._shell
        if shell.transformers() != shell.stock_transformers or shell.ast_transformers:
            return
        callbacks = shell.events.callbacks
        last = shell.last_execution_succeeded, shell.last_execution_result
        shell.events.callbacks = {event: [] for event in callbacks}
        try:
            shell.run_cell("None")
            shell.displayhook.compute_format_data(0)
        finally:
            shell.events.callbacks = callbacks
            shell.last_execution_succeeded, shell.last_execution_result = last

    def complete(self, code: str, cursor: int) -> Message:
        from IPython.core.completer import provisionalcompleter, rectify_completions

        with provisionalcompleter():
            found = list(rectify_completions(code, self._shell.Completer.completions(code, cursor)))
        matches = [[each.text, each.type or ""] for each in found]
        return {"matches": matches, "start": found[0].start if found else cursor}

    def inspect(self, code: str, cursor: int, detail: int) -> str:
        from IPython.utils.tokenutil import token_at_cursor

        try:
            return str(self._shell.object_inspect_text(token_at_cursor(code, cursor), detail))
        except KeyError:
            return ""

    def _page(self, shell: object, data: Any, start: int = 0, screen_lines: int = 0) -> None:
        print(data.get("text/plain", "") if isinstance(data, dict) else data)
