"""``%sandbox on``, and the text of the running cell as the user typed it."""

from __future__ import annotations

import re
import shlex
from typing import Any

from ...config.flags import FlagError
from ...control.cells import parser
from . import reminder
from .wording import Longer, command_line

_LINE_MAGIC = re.compile(r"%(?:nb_)?sandbox(?:[ \t]+(.*))?")
_ROUTED = "get_ipython().run_cell_magic('nb_sandbox', "
_TURNS_ON = re.compile(r"\s*%(?:nb_)?sandbox\s+on\b")


def typed_cell(shell: Any) -> str:
    history = shell.history_manager.input_hist_raw if shell.history_manager else []
    return str(history[-1]) if history else ""


def typed_body(shell: Any, body: str) -> str:
    """IPython strips what look like prompts before a magic sees the body, even in a heredoc."""
    typed = typed_cell(shell)
    parts = parser.split(typed) if re.search(r">>>|\.\.\.|In \[", typed) else None
    if parts and repr(body) in shell.transform_cell(typed):
        return parts[1] + "\n"
    return body


def _host_cells(shell: Any) -> list[str]:
    """Return the cells that this kernel has run itself."""
    history = shell.history_manager
    cells = zip(history.input_hist_raw, history.input_hist_parsed, strict=False) if history else ()
    return [typed for typed, run in cells if not run.startswith(_ROUTED)]


def _without_timeout(words: list[str]) -> list[str]:
    kept, rest = [], iter(words)
    for word in rest:
        if word in ("-t", "--timeout"):
            next(rest, None)
        elif not word.startswith(("-t", "--timeout=")):
            kept.append(word)
    return kept


class Router:
    """While on, it turns each cell into one call of the magic, before IPython reads any of it.

    It owns the flags of ``%sandbox on``, which are None while it is off. For the shell's thread.
    """

    def __init__(self, shell: Any) -> None:
        self.flags: str | None = None
        self._shell = shell
        self._name: str | None = None
        self._timeout: float | None = None

    @property
    def line(self) -> str:
        """The line that would turn it on as it is now. Nothing while it is off."""
        limit = [] if self._timeout is None else [f"-t {self._timeout:g}"]
        return "" if self.flags is None else command_line("on", self._name, *limit)

    def _set_timeout(self, timeout: float | None) -> None:
        """While it is on."""
        if self.flags is not None:
            given = {"--name": self._name, "--timeout": timeout}
            words = (f"{flag}={value}" for flag, value in given.items() if value is not None)
            self.flags, self._timeout = shlex.join(words), timeout

    def turn_on(self, name: str | None, timeout: float | None) -> None:
        if self.flags is None:
            self._shell.input_transformers_cleanup.insert(0, self)
        self.flags, self._name = "", name or None
        self._set_timeout(timeout)
        reminder.remember_on(self._shell, self.line, _host_cells(self._shell))
        if any(map(_TURNS_ON.match, parser.code_lines(typed_cell(self._shell))[:-1])):
            raise FlagError(
                "Following cells now run in the sandbox. The rest of this one would not, so it "
                "was not run: move it to a cell of its own."
            )

    def turn_off(self) -> None:
        if self.flags is not None:
            self._shell.input_transformers_cleanup.remove(self)
        self.flags = None
        reminder.forget_on(self._shell)

    def longer(self, line: str) -> Longer | None:
        """Say how the cell with this line gets more time, unless its limit is the sandbox's."""
        own = line.removeprefix(self.flags or "")
        if parser.parse_header(own).timeout is not None:
            words = _without_timeout(parser.split_words(own))
            return lambda seconds: f"%%sandbox {shlex.join([*words, '-t', str(seconds)])}"
        if self.flags is not None and self._timeout is not None:
            return lambda seconds: command_line("on", self._name, f"-t {seconds}")
        return None

    def allow_longer(self, longer: Longer, seconds: int) -> str:
        """Return the line that the cell needs in place of its own, or change the limit here."""
        if (line := longer(seconds)).startswith("%%"):
            return line
        self._set_timeout(seconds)
        return ""

    def __call__(self, lines: list[str]) -> list[str]:
        source = "".join(lines)
        if not source.strip():
            return lines
        code = parser.code_lines(source) if "sandbox" in source else []
        line = _LINE_MAGIC.fullmatch(code[0].strip()) if len(code) == 1 else None
        if line:
            return [f"get_ipython().run_line_magic('nb_sandbox', {line[1] or ''!a})\n"]
        flags, body = parser.split(source) or ("", source)
        flags = f"{self.flags} {flags}"
        body = body or "\n"  # IPython refuses an empty one.
        return [f"{_ROUTED}{flags!a}, {body!a})\n"]
