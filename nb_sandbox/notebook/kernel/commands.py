"""The ``%sandbox`` lines that count in the sandboxed kernel. Each one asks, or widens nothing."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

from ...api.sandbox import Sandbox
from ...config import flags, parsing
from ...config.mounts import notebook_folder
from ...control.cells import jobs, parser, review
from ...control.cells.page import Page
from ...errors import PolicyError
from ...project.changes import summarize
from ..magics.grammar import line_parser
from .access import Access
from .applying import Applying
from .person import Person

MAX_LINES = 20

_ASK_FOR_ACCESS = ("set", "allow")
_BEFORE_THE_CODE = (*_ASK_FOR_ACCESS, "revoke", "undo", "kill")
# A cell that discards, undoes or kills takes away nothing that its code could not.
_AFTER_THE_CODE = ("diff", "apply", "discard", "status", "jobs", "logs")


@dataclass(frozen=True)
class Line:
    command: str
    args: Namespace

    @property
    def comes_first(self) -> bool:
        return self.command in _BEFORE_THE_CODE


def read_lines(texts: Sequence[str], asks: bool) -> list[Line]:
    """Return those that count. A mistake in one raises ``FlagError``, but for ``set``."""
    lines = []
    for text in texts[:MAX_LINES]:
        command = next(iter(text.split(maxsplit=1)), "")
        counts = command in _BEFORE_THE_CODE + _AFTER_THE_CODE and len(text) <= parser.MAX_HEADER
        if not counts or (command in _ASK_FOR_ACCESS and not asks):
            continue
        try:
            args = line_parser(command).parse_args(parser.split_words(text)[1:])
        except flags.FlagError:
            if command == "set":
                continue
            raise
        if args.name is None and (command != "set" or _can_be_asked(flags.settings_in(args))):
            lines.append(Line(command, args))
    return lines


def _can_be_asked(settings: dict[str, object]) -> bool:
    def is_askable(name: str, value: str) -> bool:
        if name == "project":
            return os.path.normpath(value) in (".", str(notebook_folder()))
        return name == "kernel_packages" and parsing.is_switch(value) and parsing.switch(value)

    return bool(settings) and all(is_askable(name, str(v)) for name, v in settings.items())


class Commands:
    """Has one method for each command, and is made anew for each request."""

    def __init__(self, box: Sandbox, page: Page, person: Person, access: Access) -> None:
        self._box, self._page, self._person, self._access = box, page, person, access

    def run(self, line: Line) -> None:
        getattr(self, f"_{line.command}")(line.args)

    def _set(self, args: Namespace) -> None:
        try:
            if args.project is not None:
                self._access.ask_for_folder()
        except PolicyError as error:
            self._person.tell("not_grantable", str(error))
        if args.kernel_packages is not None and not self._person.has_refused:
            self._access.ask_for_packages()

    def _allow(self, args: Namespace) -> None:
        for entry in parsing.texts(",".join(args.hosts))[:MAX_LINES]:
            if self._person.has_refused:
                self._person.tell("not_asked", "After your no, this cell asks for no more hosts.")
                return
            try:
                self._access.ask_for_host(entry)
            except PolicyError as error:
                self._person.tell("not_grantable", str(error))

    def _revoke(self, args: Namespace) -> None:
        self._access.revoke(parsing.texts(",".join(args.grants)))

    def _undo(self, args: Namespace) -> None:
        self._show(str(self._box.undo(args.count)))

    def _jobs(self, args: Namespace) -> None:
        self._show(jobs.listing(self._box))

    def _logs(self, args: Namespace) -> None:
        self._show(jobs.logs(self._box, args.job))

    def _kill(self, args: Namespace) -> None:
        self._show(jobs.kill(self._box, args.job))

    def _diff(self, args: Namespace) -> None:
        self._need_project()
        self._show_diff(self._box.diff(*args.paths))

    def _apply(self, args: Namespace) -> None:
        self._need_project()
        applying = Applying(self._box, self._person, self._show_diff)
        self._show(applying.run(args.paths, args.overwrite))

    def _discard(self, args: Namespace) -> None:
        self._need_project()
        names = summarize(self._box.discard(*args.paths), review.MAX_LISTED)
        self._show(f"Discarded {names}." if names else "There are no changes to discard.")

    def _status(self, args: Namespace) -> None:
        lines = [str(self._box.status())]
        if not self._access.is_on:
            lines.append("Asking is off in this kernel's settings.")
        else:
            lines.append(f"You granted: {', '.join(self._access.granted()) or 'nothing'}")
            refused = [key.removeprefix("host ") for key in self._person.refusals()]
            if names := ", ".join(key.partition(" ")[0] for key in refused):
                lines += [f"You refused: {names}", self._person.how_to_lift()]
        self._show("\n".join(lines))

    def _need_project(self) -> None:
        if not self._box.policy.project:
            how = " Ask for one with %sandbox set --project" if self._access.is_on else ""
            raise PolicyError(f"This sandbox has no project.{how}")

    def _show_diff(self, diff: str) -> None:
        self._show(review.coloured(diff.removesuffix("\n")) or "There are no changes.")

    def _show(self, text: str) -> None:
        # As a display, since Jupyter drops printed text that comes too fast.
        self._page.display({"text/plain": text}, {}, None, update=False)
