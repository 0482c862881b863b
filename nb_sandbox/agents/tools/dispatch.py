"""``Tools``: describes the tools to an API, and runs the calls that a model makes."""

from __future__ import annotations

import shlex
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...config.parsing import suggest
from ...errors import EngineError, ImageError, SandboxError
from ...system.cancellation import Cancelled
from ...system.excerpts import excerpt
from . import files, inline
from .jobs import JobTools
from .reply import Reply, reply_to
from .signatures import InvalidCall, signatures
from .wording import allowed_time, error_for_model, notices_for_model

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

Arguments = Mapping[str, Any] | str | bytes | None

MIN_CHARS = 500


def tools_for(
    box: Sandbox, *, max_chars: int = 20_000, show: bool | None = None, jobs: bool = True
) -> Tools:
    """``max_chars`` bounds a reply's text. ``show=False`` keeps calls out of a notebook.

    ``jobs=False`` leaves out the tools for jobs.
    """
    if not isinstance(max_chars, int) or max_chars < MIN_CHARS:
        raise ValueError(f"max_chars is a whole number, {MIN_CHARS} or more, not {max_chars!r}.")
    return Tools(box, max_chars, show, jobs)


class Tools:
    """Run code and jobs, and read, write and edit a file. Get one from ``Sandbox.tools()``."""

    def __init__(self, box: Sandbox, max_chars: int, show: bool | None, jobs: bool = True) -> None:
        self._box, self._max_chars, self._show = box, max_chars, show
        self._offers_jobs, self._jobs = jobs, JobTools(box, max_chars)
        self._writing = threading.Lock()
        """Models send several edits of one file at once, and none may undo another."""

    def __repr__(self) -> str:
        return f"<Tools {', '.join(signatures(self._box.policy, self._offers_jobs))}>"

    def schemas(self) -> list[dict[str, Any]]:
        """Each tool's ``name``, ``description`` and ``parameters``, which is a JSON Schema."""
        return [
            {"name": each.name, "description": each.description, "parameters": each.schema()}
            for each in signatures(self._box.policy, self._offers_jobs).values()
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
            checked, reply = None, Reply(excerpt(str(error), self._max_chars), is_error=True)
        card = None
        if inline.wanted(self._show):
            card = inline.Card(str(name), _request(checked) if checked else "")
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

    def _check(self, name: object, arguments: object) -> dict[str, Any]:
        known = signatures(self._box.policy, self._offers_jobs)
        if not isinstance(name, str) or name not in known:
            shown = str(name)[:80]
            raise InvalidCall(
                f"There is no tool {shown!r}.{suggest(shown, known)} There are: {', '.join(known)}."
            )
        return known[name].read(arguments)

    def _run(self, name: str, arguments: dict[str, Any]) -> Reply:
        # A sandbox that can't start is not the model's doing, whatever the error's type.
        self._box.start()
        began, of_job = time.monotonic(), self._jobs.by_name.get(name)
        try:
            if of_job:
                reply = of_job(**arguments)
            elif "path" in arguments:
                reply = self._file(name, arguments)
            else:
                reply = self._code(**arguments)
        except (Cancelled, EngineError, ImageError):
            raise
        except OSError as error:
            reply = Reply(f"{arguments.get('path', name)}: {error.strerror}.", is_error=True)
        except (InvalidCall, SandboxError, ValueError) as error:
            reply = Reply(error_for_model(error), is_error=True)
        if of_job or "path" in arguments:
            self._box.internal.record_file_call(
                f"{name} {_request(arguments)}",
                success=not reply.is_error,
                elapsed=time.monotonic() - began,
            )
        return replace(reply, text=excerpt(reply.text, self._max_chars))

    def _code(
        self,
        code: str | None = None,
        command: str = "",
        argv: list[str] | None = None,
        timeout: float | None = None,
    ) -> Reply:
        box = self._box
        seconds, known = allowed_time(box.policy, timeout), box.internal.job_numbers()
        if code is not None:
            result = box.run(code, timeout=seconds)
        elif argv:
            result = box.exec(argv, timeout=seconds, merge_stderr=True)
        else:
            result = box.shell(command, timeout=seconds, merge_stderr=True)
        reads_jobs = "read_job" in signatures(box.policy, self._offers_jobs)
        notices = notices_for_model(result, box.policy, seconds, reads_jobs=reads_jobs)
        if reads_jobs and code is None:
            notices += self._jobs.left_since(known)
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
            arguments.get("argv", [])
        )
    lines = [arguments["path"]]
    if "start_line" in arguments or "end_line" in arguments:
        lines[0] += f", lines {arguments.get('start_line', 1)}-{arguments.get('end_line', '')}"
    for name, mark in (("content", ""), ("old_text", "- "), ("new_text", "+ ")):
        text = excerpt(arguments.get(name, ""), inline.MAX_SHOWN)
        lines += [mark + line for line in text.splitlines()]
    return "\n".join(lines)
