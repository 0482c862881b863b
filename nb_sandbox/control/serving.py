"""The owner's end of a sandbox's socket: each connection asks for one command of the table.

Nothing is sent unasked, and nothing under a lock, so a watcher that is stuck holds up only the
thread that serves it.
"""

from __future__ import annotations

import contextlib
import socket
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..api.sandbox import Sandbox, parts_of
from ..api.status import Status
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..protocol.text import MASK
from ..runtime.lifecycle import FOR_A_WATCHER
from . import messages
from .commands import Context, Question, Response, table

REQUEST_TIMEOUT = 10.0


def serve(reference: weakref.ref[Sandbox], connection: socket.socket) -> None:
    """Greet with our version, read the request, put its questions, and send its outcome."""

    def ask(question: Question) -> bool:
        with contextlib.suppress(OSError, EOFError):
            messages.send(connection, question)
            return messages.receive(connection) is True
        return False

    FOR_A_WATCHER.set(True)
    with (
        contextlib.closing(connection),
        contextlib.suppress(OSError, EOFError, ValueError, LookupError, TypeError),
    ):
        connection.settimeout(REQUEST_TIMEOUT)
        messages.send(connection, messages.VERSION)
        request = messages.receive(connection)
        connection.settimeout(None)
        messages.send(connection, _outcome(reference(), ask, **request))


def _outcome(
    box: Sandbox | None,
    ask: Callable[[Question], bool],
    command: str,
    speaker: Any,
    args: list[Any],
    named: dict[str, Any],
) -> Response[Any] | Exception:
    if box is None:
        return SandboxError("The program that ran the sandbox is stopping it. Try again.")
    try:
        entry = table().get(command)
        if not (entry and entry.watchers):
            raise PolicyError(f"Only the program that runs the sandbox can use {command!r:.40}.")
        response = entry(Context(box, speaker, ask), *args, **named)
    except Exception as error:
        error.args = tuple(_masked(box, each) for each in error.args)
        return error
    if isinstance(status := response.value, Status):
        # The values of env are the program's own, and may be keys.
        policy = status.policy.replace(env=dict.fromkeys(status.policy.env, MASK))
        return replace(response, value=replace(status, policy=policy))
    return response


def _masked(box: Sandbox, part: object) -> object:
    """Of an error, which may quote names that the sandbox chose. Only the owner has the masks."""
    mask = parts_of(box).runtime.mask
    if isinstance(part, Notice):
        return replace(part, text=mask(part.text))
    return part if isinstance(part, int) else mask(str(part))
