"""``Attached``: a sandbox that another program of the same user runs, or has left behind.

A command goes to that program over the sandbox's socket. With no such program it is answered from
the record, or by a visit: the sandbox is started for it with nothing of the host's, and stopped.
"""

from __future__ import annotations

import contextlib
import os
import socket
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..api import arguments
from ..api.arguments import StrPath
from ..api.sandbox import Sandbox, parts_of
from ..api.status import OWNER_DIED, Status
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxDeadError, SandboxError
from ..notices import Notice, Wording
from ..project.changes import Applied, Change
from ..protocol.text import one_line
from ..runtime.front_end import log_warning
from ..storage.record import CallRecord, ProjectRecord
from ..storage.store import Store
from ..system import local_sockets
from ..system.cancellation import check_cancelled, on_cancel
from . import files, lifecycle, log, messages, review, settings, stored
from .commands import Command, Context, Question, Response, Speaker

Value = TypeVar("Value")

ANSWER_TIMEOUT = 10.0
"""Seconds for the owner to take a request. The work has no limit, while it greets others."""
MAX_LISTED = 20


class Attached:
    """Reads, stops code, applies and discards. Get one from ``Sandbox.attach``.

    It holds nothing between calls, so it outlasts the sandbox's program, and follows the next one.
    """

    def __init__(self, store: Store, wording: Wording | None = None, patience: float = 0) -> None:
        self._store, self._wording = store, wording or Wording()
        self._patience = patience
        self._policy = SandboxPolicy(state_dir=store.folder.parent.parent)
        self._stand_in = stored.as_visitor(self.name, self._policy, None, self._wording)

    @classmethod
    def find(cls, name: str, state_dir: str) -> Attached:
        """``name`` is a sandbox's, or any path to its notebook."""
        return cls(stored.find(name, state_dir).store)

    def __repr__(self) -> str:
        return f"<Attached to {self._stand_in.name}>"

    @property
    def name(self) -> str:
        """A notebook's sandbox follows it to a new name."""
        self._store.identity()  # It names what is damaged.
        if (name := self._store.name()) is None:
            raise SandboxError("That sandbox no longer exists.")
        return name

    def status(self) -> Status:
        """Its state is ``dead`` if its program ended without stopping it."""
        return self._do(settings.status)

    def history(self) -> list[CallRecord]:
        """List the latest calls, the oldest first. One that runs has its output so far."""
        return [each for each in self._do(log.log) if isinstance(each, CallRecord)]

    def interrupt(self) -> None:
        """Stop whatever is running. Jobs go on."""
        self._do(lambda context: lifecycle.interrupt(context, None, build=True))

    def read_file(self, path: StrPath, *, limit: int | None = None) -> bytes:
        return self._do(lambda context: files.read(context, arguments.path(path), limit))

    def changes(self) -> list[Change]:
        return self._do(review.changes)

    def diff(self, *paths: StrPath) -> str:
        return self._do(lambda context: review.diff(context, _texts(paths))).diff

    def apply(self, *paths: StrPath, overwrite: bool = False) -> Applied:
        applied = self._do(lambda context: review.apply(context, _texts(paths), overwrite))
        _warn(applied.warnings())
        return applied

    def discard(self, *paths: StrPath) -> list[Change]:
        return self._do(lambda context: review.discard(context, _texts(paths)))

    def _do(self, command: Callable[[Context], Response[Value]]) -> Value:
        response = command(context_of(self))
        _warn(response.notices)
        return response.value

    def _context(self) -> Context:
        """Its ``box`` has only the record, and is never started."""
        if (name := self.name) != self._stand_in.name:
            self._stand_in = stored.as_visitor(name, self._policy, None, self._wording)
        parts_of(self._stand_in).runtime.find_store()
        return Context(self._stand_in, elsewhere=self._call)

    def _call(
        self, command: Command[..., Value], context: Context, *args: Any, **named: Any
    ) -> Response[Value]:
        if not command.watchers or context.speaker is Speaker.UNTRUSTED:
            raise PolicyError(
                f"The sandbox {self.name!r} is another program's. From here you can watch it, stop "
                "its code, and apply or discard its changes. For more, stop it there first."
            )
        request = {
            "command": command.name,
            "speaker": context.speaker,
            "args": args,
            "named": named,
        }

        def here(box: Sandbox) -> Response[Value]:
            return command(replace(context, box=box, elsewhere=None), *args, **named)

        def attempt() -> Response[Value]:
            if connection := self._connect():
                return self._ask(connection, context, request)
            return self._visit(here) if command.watchers == "files" else here(context.box)

        try:
            response = None
            if command.watchers == "record":
                # If its owner ends meanwhile, the record can answer.
                with contextlib.suppress(SandboxDeadError):
                    response = attempt()
            response = response or attempt()
        except SandboxError as error:
            error.args = tuple(map(self._worded, error.args))
            raise
        return replace(response, notices=list(map(self._worded, response.notices)))

    def _worded(self, said: Any) -> Any:
        return said.worded(self._wording) if isinstance(said, Notice) else said

    def _connect(self) -> socket.socket | None:
        """Wait for its owner's greeting. One that starts or stops has no socket for a moment."""
        seconds = self._patience or ANSWER_TIMEOUT
        deadline = time.monotonic() + seconds
        while owner := self._store.owner():
            who = f"The program that runs {self.name!r} (process {owner})"
            try:
                with contextlib.ExitStack() as stack:
                    connection = local_sockets.dial(self._store.socket, seconds)
                    stack.callback(connection.close)
                    if messages.receive(connection) != messages.VERSION:
                        raise SandboxError(
                            f"{who} has another version of nb-sandbox. Upgrade both."
                        )
                    stack.pop_all()
                    return connection
            except (TimeoutError, BlockingIOError):
                raise SandboxError(
                    f"{who} does not answer. It may be suspended, or busy in code that lets no "
                    "other thread run."
                ) from None
            except (OSError, EOFError):
                if time.monotonic() > deadline:
                    raise SandboxError(
                        f"{who} can't be reached. It must run on this machine, with this version "
                        "of nb-sandbox, and a state_dir that can hold a socket."
                    ) from None
            check_cancelled()
            time.sleep(0.02)
        return None

    def _ask(self, connection: socket.socket, context: Context, request: object) -> Response[Any]:
        def hang_up() -> None:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

        def check_that_it_answers() -> None:
            if not (another := self._connect()):
                raise EOFError
            another.close()

        def exchange(message: object) -> Any:
            try:
                messages.send(connection, message)
                return messages.receive(connection, check_that_it_answers)
            except (EOFError, OSError):
                check_cancelled()
                raise SandboxDeadError(
                    f"The program that ran {self.name!r} ended during the request. The sandbox's "
                    "files and changes are kept, so try again."
                ) from None

        with contextlib.closing(connection), on_cancel(hang_up):
            outcome: Response[Any] | Question | Exception = exchange(request)
            while isinstance(outcome, Question):
                outcome = exchange(context.ask(outcome))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _visit(self, do: Callable[[Sandbox], Response[Value]]) -> Response[Value]:
        died = [Notice("owner_died", OWNER_DIED)] * self._store.owner_has_died()
        project = self._store.read(ProjectRecord)
        with stored.as_visitor(self.name, self._policy, project, self._wording) as box:
            parts_of(box).runtime.ensure()
            try:
                response = do(box)
            except BaseException:
                _warn(_of_killed_applies(box))
                raise
            return replace(response, notices=[*died, *_of_killed_applies(box), *response.notices])


def context_of(other: Attached) -> Context:
    return other._context()  # noqa: SLF001


def place_of(box: Sandbox) -> str:
    """What a stored sandbox is known by, whatever its name becomes."""
    return str(parts_of(box).runtime.store.folder)


def at(place: str, patience: float) -> Attached:
    """``patience`` is the seconds that its owner has to take a request."""
    return Attached(Store(Path(place)), patience=patience)


def if_stored(name: str, state_dir: str, wording: Wording) -> Attached | None:
    store = Store.of(name, state_dir)
    return Attached(store, wording) if store.name() else None


def is_held(box: Sandbox) -> bool:
    return parts_of(box).runtime.is_held


def owner_of(box: Sandbox) -> str:
    return parts_of(box).runtime.other_owner()


def others(state_dir: str) -> dict[str, str]:
    """The latest that a program runs or has left, but for closed notebooks', by their places."""
    found = []
    for store in Store.all(state_dir):
        with contextlib.suppress(OSError):
            name, is_run = store.name(), bool(store.owner())
            if name and (is_run or not os.path.isabs(name)):
                found.append((is_run, store.last_used(), str(store.folder), name))
    latest = sorted(found, reverse=True)[:MAX_LISTED]
    shown = {place: one_line(os.path.basename(name) or name, 60) for *_, place, name in latest}
    return dict(sorted(shown.items(), key=lambda each: each[1]))


def _of_killed_applies(box: Sandbox) -> list[Notice]:
    """Each is given only once. A visitor's other notices are about running code."""
    waiting = lifecycle.notices(Context(box)).notices
    return [each for each in waiting if each.code == "apply_cut_short"]


def _warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        log_warning(notice)


def _texts(paths: tuple[StrPath, ...]) -> list[str]:
    return list(map(arguments.path, paths))
