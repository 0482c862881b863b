"""One ``%sandbox`` line: its words go to the table of commands, and the response to the page."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...config.flags import FlagError
from ...config.mounts import notebook_folder
from ...control import files, lifecycle, overview, review, saves, settings, stored
from ...control.cells.parser import parse_copies
from ...control.cells.renderer import ShellPage, show_notice, show_text
from ...control.commands import Context, Response, table
from ..panel.host import PanelHost, key_of
from ..panel.picker import key_elsewhere
from . import cell
from .boxes import Boxes, NamedSandbox
from .wording import command_line

_NEED_FILES = ("stop", "restart", "reset", "remove", "undo")
"""With ``-n``, these must name a sandbox that exists."""
_OF_ANY = ("panel", "status", "diff", "apply", "discard", "jobs", "logs", "kill")
"""With ``-n``, these also reach another program's sandbox, and don't take it over."""
_LONG = ("diff", "logs")


class LineMagic:
    """A command goes to the table, unless a method of its name adds the notebook's part first."""

    def __init__(self, shell: Any, boxes: Boxes, panel: PanelHost, name: str | None) -> None:
        self._shell, self._boxes, self._panel = shell, boxes, panel
        self._name = name

    @cached_property
    def _named(self) -> NamedSandbox:
        return self._boxes.use(self._name)

    def run(self, command: str, arguments: dict[str, Any]) -> None:
        name = self._name
        elsewhere = self._boxes.elsewhere(name) if name and command in _OF_ANY else None
        self._context = elsewhere or Context(
            self._named.box,
            ask=cell.ask,
            settings=self._named.settings,
            on_output=lambda output: sys.stdout.write(output.text),
        )
        self._box = self._context.box
        if command in _NEED_FILES and self._name is not None and not stored.has_files(self._box):
            raise FlagError(f"There is no sandbox {self._name!r}. See %sandbox ls")
        own: Callable[..., Response[Any] | None] | None = getattr(self, command, None)
        response = own(**arguments) if own else table()[command](self._context, **arguments)
        if response is None:
            return
        page = ShellPage(self._shell)
        if command in _LONG:
            show_text(page, response.text)
        elif response.text:
            print(response.text)
        for notice in (*response.notices, *lifecycle.notices(Context(self._box)).notices):
            show_notice(page, notice)

    def start(self, resume: bool, **given: Any) -> Response[Any]:
        flags = given["settings"]
        response = settings.start(self._context, None if resume and not flags else flags, resume)
        if self._name and response.text.startswith("Started"):
            return replace(response, text=f"{response.text}\nUse it with %%sandbox -n {self._name}")
        return response

    def apply(self, paths: list[str], overwrite: bool) -> Response[Any]:
        response = review.apply(self._context, paths, overwrite)
        text = review.describe_applied(response.value, command_line("apply", self._name))
        return replace(response, text=text)

    def load(self, label: str, source: str | None, discard: bool) -> Response[Any]:
        if source is None:
            return saves.load(self._context, label, discard)
        saved = {each.label: each for each in self._boxes.use(source).box.checkpoints()}
        if label not in saved:
            known = f"It has: {', '.join(saved)}." if saved else "For names, see %sandbox ls"
            raise FlagError(f"The sandbox {source!r} has no checkpoint {label!r}. {known}")
        return saves.load(self._context, saved[label], discard)

    def upload(self, local: str, remote: str | None) -> Response[Any]:
        with self._with_progress_bar() as context:
            return files.upload(context, _local_path(local), remote)

    def download(self, remote: str, local: str | None, overwrite: bool) -> Response[Any]:
        with self._with_progress_bar() as context:
            return files.download(context, remote, _local_path(local or ""), overwrite)

    def install(self, packages: list[str], timeout: float | None) -> None:
        wording, words = self._named.wording, shlex.join(packages)
        self._named.settings.start()
        with wording.timed_by(lambda seconds: wording.line("install", f"-t {seconds}", words)):
            outcome = cell.runner_in(self._shell, self._named).call(
                lambda on_output: (
                    lifecycle.install(
                        replace(self._context, on_output=on_output), packages, timeout
                    ).value
                ),
                with_hints=False,
            )
        cell.raise_if_failed(outcome)

    # These are about the notebook itself, so no other front end has them.

    def put(self, variables: list[str]) -> None:
        for name, value in cell.notebook_values(self._shell, parse_copies(variables)).items():
            settings.started(self._context).put(name, value)

    def get(self, variables: list[str]) -> None:
        cell.take_out(self._shell, self._box.get, parse_copies(variables))

    def proxy(self, variables: list[str]) -> None:
        cell.take_out(self._shell, self._box.proxy, parse_copies(variables))

    def panel(self) -> None:
        text = overview.mask(self._box, settings.status(self._context).text)
        if getattr(self._shell, "kernel", None) is None:
            print(text)
        else:
            from ..panel.widget import show

            key = key_elsewhere(self._box) if self._context.elsewhere else key_of(self._box)
            show(self._shell, self._panel, key, text)

    @contextmanager
    def _with_progress_bar(self) -> Iterator[Context]:
        from tqdm import tqdm

        with tqdm(unit="B", unit_scale=True, unit_divisor=1024, delay=0.3, file=sys.stdout) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            yield replace(self._context, on_progress=show)


def _local_path(path: str) -> str:
    """Start a path at the notebook's folder. A final "/" or "." stays, as it means "inside"."""
    return os.path.join(notebook_folder(), os.path.expanduser(path))
