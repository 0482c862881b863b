"""``Tools``: describes the tools to an API, runs a model's calls, and shows them in a notebook."""

from __future__ import annotations

import html
import shlex
import sys
import threading
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...config.parsing import suggest
from ...control import unattended
from ...displays.text import as_terminal_shows
from ...errors import EngineError, ImageError, SandboxError
from ...notices import Wording
from ...system.cancellation import Cancelled
from ...system.excerpts import excerpt
from . import files, installs
from .jobs import JobTools
from .reply import Reply, reply_to
from .signatures import InvalidCall, Signature, signatures
from .turns import TurnTools
from .wording import allowed_time, error_for_model, notices_for_model

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

Arguments = Mapping[str, Any] | str | bytes | None

MIN_CHARS = 500

MAX_SHOWN = 4000

_PRE = "margin:4px 0 0;white-space:pre-wrap;overflow:auto;max-height:20em"


class Tools:
    """Run code and jobs, and read, write and edit a file. Get one from ``Sandbox.tools()``.

    ``max_chars`` bounds a reply's text. ``show=False`` keeps calls out of a notebook, and
    ``jobs=False`` leaves out the tools for jobs. ``install=True`` lets the model install packages
    by name, and ``turns=True`` lets it mark a point and go back. ``wording`` is how a reply
    spells a setting that only the user can change.
    """

    def __init__(
        self,
        box: Sandbox,
        *,
        max_chars: int = 20_000,
        show: bool | None = None,
        jobs: bool = True,
        install: bool = False,
        turns: bool = False,
        wording: Wording | None = None,
    ) -> None:
        if not isinstance(max_chars, int) or max_chars < MIN_CHARS:
            raise ValueError(
                f"max_chars is a whole number, {MIN_CHARS} or more, not {max_chars!r}."
            )
        self._box, self._max_chars, self._show = box, max_chars, show
        self._offers_jobs, self._jobs = jobs, JobTools(box, max_chars)
        self._offers_turns, self._turns = turns, TurnTools(box, max_chars)
        self._installs, self._user = install is True, wording or Wording()
        self._writing = threading.Lock()
        """Models send several edits of one file at once, and none may undo another."""

    def __repr__(self) -> str:
        return f"<Tools {', '.join(self._signatures())}>"

    def schemas(self) -> list[dict[str, Any]]:
        """Each tool's ``name``, ``description`` and ``parameters``, which is a JSON Schema."""
        return [
            {"name": each.name, "description": each.description, "parameters": each.schema()}
            for each in self._signatures().values()
        ]

    def anthropic(self) -> list[dict[str, Any]]:
        """The ``tools`` of Anthropic's Messages API."""
        return [{"input_schema": each.pop("parameters"), **each} for each in self.schemas()]

    def openai(self, *, responses: bool = False) -> list[dict[str, Any]]:
        """The ``tools`` of OpenAI's Chat Completions, or of its Responses API."""
        if responses:
            return [{"type": "function", **each, "strict": False} for each in self.schemas()]
        return [{"type": "function", "function": each} for each in self.schemas()]

    def call(self, name: str, arguments: Arguments = None) -> Reply:
        """Run one call, whose ``arguments`` are a dict or JSON text.

        Whatever the model got wrong comes back as a reply that tells it so. Only what it can't
        mend raises, such as a missing engine.
        """
        try:
            checked = self._check(name, arguments)
        except InvalidCall as error:
            text = excerpt(str(error), self._max_chars)
            checked, reply = None, Reply(text, is_error=True, is_invalid=True)
        card = None
        if _is_shown(self._show):
            card = _CallCard(str(name), _request(checked) if checked else "")
        try:
            if checked is not None:
                reply = self._run(name, checked)
        except BaseException as error:
            reply = Reply(str(error) or "Interrupted.", is_error=True)
            raise
        finally:
            if card:
                card.finish(reply)
        return reply

    async def acall(self, name: str, arguments: Arguments = None) -> Reply:
        """``call`` for async code. Cancelling it stops the code."""
        from ...api.bridge import in_thread

        return await in_thread(lambda: self.call(name, arguments))

    def _signatures(self) -> dict[str, Signature]:
        return signatures(self._box.policy, self._offers_jobs, self._installs, self._offers_turns)

    def _check(self, name: object, arguments: object) -> dict[str, Any]:
        known = self._signatures()
        if not isinstance(name, str) or name not in known:
            shown = str(name)[:80]
            raise InvalidCall(
                f"There is no tool {shown!r}.{suggest(shown, known)} There are: {', '.join(known)}."
            )
        return known[name].read(arguments)

    def _run(self, name: str, arguments: dict[str, Any]) -> Reply:
        # A sandbox that can't start is not the model's doing, whatever the error's type.
        self._box.start()
        is_of_job, is_of_turn = name in self._jobs.by_name, name in self._turns.by_name
        if not (is_of_job or is_of_turn or "path" in arguments):
            # Code has a result, which the sandbox logs itself.
            return self._answer(name, arguments)
        what = f"{name} {_request(arguments)}".rstrip()
        with unattended.in_history(
            self._box, "job" if is_of_job else "turn" if is_of_turn else "file", what
        ) as conclude:
            reply = self._answer(name, arguments)
            conclude(reply.text, not reply.is_error)
        return reply

    def _answer(self, name: str, arguments: dict[str, Any]) -> Reply:
        try:
            if tool := self._jobs.by_name.get(name) or self._turns.by_name.get(name):
                reply = tool(**arguments)
            elif "path" in arguments:
                reply = self._file(name, arguments)
            elif name == "install_packages":
                reply = self._install(**arguments)
            else:
                reply = self._code(**arguments)
        except (Cancelled, EngineError, ImageError):
            raise
        except OSError as error:
            reply = Reply(f"{arguments.get('path', name)}: {error.strerror}.", is_error=True)
        except (InvalidCall, SandboxError, ValueError) as error:
            reply = Reply(error_for_model(error, self._user), is_error=True)
        return replace(reply, text=excerpt(reply.text, self._max_chars))

    def _code(
        self,
        code: str | None = None,
        command: str = "",
        argv: list[str] | None = None,
        timeout: float | None = None,
    ) -> Reply:
        box = self._box
        seconds, known = allowed_time(box.policy, timeout), unattended.job_numbers(box)
        if code is not None:
            result = box.run(code, timeout=seconds)
        elif argv:
            result = box.exec(argv, timeout=seconds, merge_stderr=True)
        else:
            result = box.shell(command, timeout=seconds, merge_stderr=True)
        reads_jobs = "read_job" in self._signatures()
        notices = notices_for_model(
            result, box.policy, seconds, reads_jobs=reads_jobs, user=self._user
        )
        notices += installs.advice(result, box.policy, self._installs, self._user)
        if reads_jobs and code is None:
            notices += self._jobs.left_since(known)
        return reply_to(box, result, self._max_chars, notices)

    def _install(self, packages: list[str]) -> Reply:
        box = self._box
        result = box.install(*map(installs.requirement, packages))
        notices = notices_for_model(result, box.policy, user=self._user)
        return reply_to(box, result, self._max_chars, notices)

    def _file(self, name: str, arguments: dict[str, Any]) -> Reply:
        if name == "read_file":
            return files.read(self._box, self._max_chars, **arguments)
        with self._writing:
            if name == "write_file":
                return files.write(self._box, **arguments)
            return files.edit(self._box, **arguments)


def _request(arguments: dict[str, Any]) -> str:
    """What was asked, for a person to read."""
    if "job" in arguments:
        return "\n".join([f"job {arguments['job']}", *arguments.get("text", "").splitlines()])
    if "path" not in arguments:
        return str(arguments.get("code", arguments.get("command", ""))) or shlex.join(
            arguments.get("argv", arguments.get("packages", arguments.get("paths", [])))
        )
    lines = [arguments["path"]]
    if "start_line" in arguments or "end_line" in arguments:
        lines[0] += f", lines {arguments.get('start_line', 1)}-{arguments.get('end_line', '')}"
    for name, mark in (("content", ""), ("old_text", "- "), ("new_text", "+ ")):
        text = excerpt(arguments.get(name, ""), MAX_SHOWN)
        lines += [mark + line for line in text.splitlines()]
    return "\n".join(lines)


def _is_shown(show: bool | None) -> bool:
    """Unasked, calls show only under a kernel: a terminal's output belongs to the program."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell is not None and (hasattr(shell, "kernel") if show is None else show)


class _CallCard:
    """Shows the call at once, and its reply in the same place when that comes."""

    def __init__(self, tool: str, request: str) -> None:
        self._tool = as_terminal_shows(tool[:80])
        self._request = excerpt(as_terminal_shows(request), MAX_SHOWN)
        self._id = uuid.uuid4().hex
        self._draw("running", "#999", "", update=False)

    def finish(self, reply: Reply) -> None:
        state, colour = ("failed", "#d33") if reply.is_error else ("done", "#3a6")
        self._draw(state, colour, excerpt(as_terminal_shows(reply.text), MAX_SHOWN), update=True)
        # These have been through the sanitiser.
        pictures = [{image.mime_type: image.data} for image in reply.images]
        for bundle in reply.result.displays if reply.result else pictures:
            if set(bundle) != {"text/plain"}:
                _display(bundle)

    def _draw(self, state: str, colour: str, answer: str, update: bool) -> None:
        # Untrusted text stands only in pre and code, where no front end looks for maths.
        blocks = "".join(
            f'<pre style="{_PRE}{style}">{html.escape(text)}</pre>'
            for text, style in ((self._request, ""), (answer, ";border-top:1px solid #9995"))
            if text
        )
        page = (
            f'<details open style="border-left:3px solid {colour};padding-left:8px">'
            f"<summary><code>{html.escape(self._tool)}</code> {state}</summary>{blocks}</details>"
        )
        text = "\n".join(filter(None, [f"{self._tool} ({state})", self._request, answer]))
        _display({"text/html": page, "text/plain": text}, display_id=self._id, update=update)


def _display(bundle: dict[str, Any], **options: Any) -> None:
    from IPython.display import display

    display(bundle, raw=True, **options)
