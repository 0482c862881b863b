"""The table of commands: all that a front end can ask of a sandbox, beside running code.

A command is a function of a ``Context`` and of plain arguments, which returns a ``Response``. A
front end parses what was typed or clicked, calls the command, and shows the response.

Whether a command's question is put depends only on who speaks. A line that the person has typed is
questioned only before a loss that it doesn't name. A click also is, before it destroys something
or hands over a key. Code that the person doesn't trust also is, before it gets more access.
"""

from __future__ import annotations

import importlib
import pkgutil
import textwrap
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Literal, ParamSpec, TypeVar

from ..errors import PolicyError, SandboxError
from ..notices import Notice

if TYPE_CHECKING:
    from ..api.sandbox import Sandbox
    from ..results import OnOutput
    from .layers import Layers

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Watchers = Literal["", "record", "files"]

PROMPT_WIDTH = 88
NO_SETTINGS = "This sandbox's settings can't be changed from here."


class Risk(Flag):
    NONE = 0
    WIDENS = auto()
    """The sandbox gets something of the host's, or the host something of the sandbox's."""
    DESTROYS = auto()
    """Files are deleted or replaced, or every variable is lost."""
    LOSES = auto()
    """A restart would lose something on the way. With nobody to ask, the answer is yes."""
    EXPOSES = auto()
    """The sandbox could read a key, which a click doesn't say."""


class Speaker(Enum):
    """Who asks for a command. The value is what the person is asked about first."""

    TYPED = Risk.LOSES
    CLICK = Risk.LOSES | Risk.DESTROYS | Risk.EXPOSES
    UNTRUSTED = Risk.LOSES | Risk.WIDENS
    """A cell of the sandboxed kernel, a button that such a cell has brought about, or a model."""


@dataclass(frozen=True)
class Question:
    """Every word is the host's, but for names that have been made safe to show."""

    risk: Risk
    text: str
    """The question, then what a yes would mean. A line that holds names is indented."""
    verb: str
    """The word on the button that says yes."""
    what: str = ""
    """Ends the sentence "The sandbox asked to ..."."""
    key: str = ""
    """What a refusal is remembered by."""
    diff: str = ""
    """To be shown first, unless it is on show already."""

    def answer_at(self, prompt: Callable[[str], str]) -> bool:
        """Put it at an input prompt. Names stay indented, so that none can pass for our words."""
        lines = [
            textwrap.fill(
                line,
                PROMPT_WIDTH,
                subsequent_indent=line.removesuffix(line.lstrip(" ")),
                break_on_hyphens=False,
            )
            for line in f"nb-sandbox asks: {self.text}".split("\n")
        ]
        answer = prompt("\n".join([*lines, "Type yes to agree. Anything else is no: "]))
        return answer.strip().lower() in ("yes", "y")


class Declined(SandboxError):
    """The person did not say yes."""


@dataclass(frozen=True)
class Context:
    """One request's sandbox, its speaker, and the ways to reach the person meanwhile."""

    box: Sandbox
    speaker: Speaker = Speaker.TYPED
    ask: Callable[[Question], bool] = lambda question: question.risk is Risk.LOSES
    settings: Layers | None = None
    """Where the front end keeps the sandbox's settings. With none, no command changes them."""
    on_output: OnOutput | None = None
    on_progress: Callable[[int, int], None] | None = None
    """Gets the bytes that have been copied, and their total."""
    elsewhere: Callable[..., Response[Any]] | None = None
    """Runs each command in its place, if the sandbox is another program's. See ``attached``."""

    @property
    def layers(self) -> Layers:
        """``settings``, for a command that can't do without."""
        if self.settings is None:
            raise PolicyError(NO_SETTINGS)
        return self.settings

    def agrees(self, question: Question) -> bool:
        return not question.risk & self.speaker.value or self.ask(question)

    def confirm(self, question: Question) -> None:
        if not self.agrees(question):
            raise Declined("Nothing was done.")


@dataclass(frozen=True)
class Response(Generic[Value]):
    """A command's result as plain data, the same as text for a person, and its notices."""

    value: Value
    text: str = ""
    notices: Sequence[Notice] = ()


@dataclass(frozen=True)
class Command(Generic[Arguments, Value]):
    name: str
    function: Callable[Concatenate[Context, Arguments], Response[Value]]
    asks: Risk
    """What it may do, and has a question for."""
    refuses: Risk
    """What it may do, and has no question for. A speaker who would be asked can't run it."""
    watchers: Watchers
    """If another process may use it: whether it then needs the ``files``, or only the ``record``.

    Those read, stop, apply and discard. None runs code or widens what a sandbox can reach.
    """

    def __call__(
        self, context: Context, /, *args: Arguments.args, **named: Arguments.kwargs
    ) -> Response[Value]:
        if self.refuses & context.speaker.value:
            raise PolicyError(f"{self.name} works only in a line that you type yourself.")
        if context.elsewhere:
            return context.elsewhere(self, context, *args, **named)
        return with_warnings(context, lambda: self.function(context, *args, **named))


@dataclass(frozen=True)
class Hearing:
    """The warnings that a sandbox has given during a command."""

    context: Context
    warnings: list[Notice]


hearing: ContextVar[Hearing | None] = ContextVar("nb_sandbox_hearing", default=None)


def with_warnings(context: Context, act: Callable[[], Response[Value]]) -> Response[Value]:
    """Add them to the response or to the error, so that none comes under an unrelated cell."""
    if hearing.get():
        return act()
    token = hearing.set(heard := Hearing(context, []))
    try:
        response = act()
    except BaseException as error:
        hearing.reset(token)
        _add_to_error(error, heard)
        raise
    hearing.reset(token)
    if not heard.warnings:
        return response
    return replace(response, notices=[*heard.warnings, *response.notices])


def _add_to_error(error: BaseException, heard: Hearing) -> None:
    """Its own fix is worded for the sandbox's reader too."""
    from ..api.sandbox import parts_of

    runtime = parts_of(heard.context.box).runtime
    wording = runtime.front_end.wording
    lead = "".join(f"{each}\n" for each in heard.warnings)
    if not (isinstance(error, SandboxError) and error.args):
        runtime.warn(*heard.warnings)
    elif isinstance(said := error.args[0], Notice):
        said = said if said.advice is not None else said.worded(wording)
        rest = (e.worded(wording) if isinstance(e, Notice) else e for e in error.args[1:])
        error.args = (replace(said, text=lead + said.text), *rest)
    elif lead:
        error.args = (f"{lead}{error}",)


_COMMANDS: dict[str, Command[..., Any]] = {}


def command(
    *, asks: Risk = Risk.NONE, refuses: Risk = Risk.NONE, watchers: Watchers = "", name: str = ""
) -> Callable[
    [Callable[Concatenate[Context, Arguments], Response[Value]]], Command[Arguments, Value]
]:
    """Enter a function in the table, by default under its own name."""

    def enter(
        function: Callable[Concatenate[Context, Arguments], Response[Value]],
    ) -> Command[Arguments, Value]:
        entry = Command(name or function.__name__, function, asks, refuses, watchers)
        assert entry.name not in _COMMANDS, entry.name
        _COMMANDS[entry.name] = entry
        return entry

    return enter


def table() -> dict[str, Command[..., Any]]:
    """Return every command, by its name."""
    package = importlib.import_module(__package__)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f".{module.name}", __package__)
    return _COMMANDS
