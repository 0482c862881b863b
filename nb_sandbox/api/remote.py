"""``Remote``: the requests behind a proxy. Each is one call of the worker, under the timeout."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ..client import references, variables
from ..client.client import Client
from ..client.conversation import HostFunctions
from ..client.references import Ledger, Reference, Referrer
from ..displays import TextFilter, plain
from ..errors import RemoteError, TransferError
from ..project.project import Project
from ..protocol import values, wire
from ..protocol import worker_messages as messages
from ..protocol.worker_messages import Exhausted, Gone, Kept, UseObject
from ..results import OnOutput, Output, Result
from ..runtime.lifecycle import Runtime
from . import arguments

_REPLIES = (Kept, Gone, Exhausted, *variables.VALUE_REPLIES)
_LOOKS = ("len", "str", "dir", "array", "display")
"""The actions that give only data, and are not meant to change anything."""
_MAX_LABEL = 80


class RemoteAttributeError(RemoteError, AttributeError):
    """So that ``hasattr``, and ``getattr`` with a default, work."""

    name: str


def built_ins_of(error: RemoteError) -> Sequence[str]:
    """Name the built-in classes that the sandbox says its exception had, the nearest first."""
    return tuple(vars(error).get("_built_ins", ()))


EXHAUSTED = object()
"""What ``next`` gives at an iterator's end."""


@dataclass(frozen=True)
class Found:
    """An object that stayed in the sandbox."""

    reference: Reference
    kept: Kept


class Remote:
    """One sandbox's. It owns the ledger of the present container. Any thread may use it."""

    def __init__(self, runtime: Runtime, project: Project, tools: HostFunctions) -> None:
        self.runtime, self._project, self._tools = runtime, project, tools
        self._ledgers: WeakKeyDictionary[Client, Ledger] = WeakKeyDictionary()

    def put(self, name: str, value: object) -> None:
        """Set a variable, in whose value a proxy stands for its object."""
        with self.runtime.worker() as client:
            ledger = self._ledgers.get(client) or Ledger(self.runtime)
            self.release(client)
            variables.put(client, name, value, ledger.number_of)

    def doubt(self) -> None:
        """After an undo, which brings back objects whose proxies have since been dropped."""
        client = self.runtime.running()
        if client and client in self._ledgers:
            self._ledgers[client].in_doubt = True

    def release(self, client: Client) -> None:
        """Free the objects of dropped proxies, before a cell that may need their memory."""
        ledger = self._ledgers.get(client)
        if ledger and (ledger.dropped or ledger.in_doubt):
            request, replies = ledger.take_drops(), [messages.Finished]
            result, _ = client.call_worker(request, replies, changes_variables=True)
            client.backlog.put_back(result)

    def find(self, name: str | None) -> Found:
        arguments.code(self.runtime.policy, "" if name is None else name, "proxy")
        with self.runtime.worker() as client:
            found = self._ask(client, "find", "__main__" if name is None else name, [name])
        if not isinstance(found, Found):
            raise TransferError(
                f"Can't make a proxy of {name!r}: the sandbox sent a value instead."
            )
        return found

    def use(
        self,
        action: str,
        label: str,
        target: Referrer,
        *args: object,
        on_output: OnOutput | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Return data, a ``Found`` or ``EXHAUSTED``. It never starts a container."""
        arguments.code(self.runtime.policy, "", "A proxy")
        reference, client = target._nb_reference(), self.runtime.running()  # noqa: SLF001
        if not client or reference.ledger is not self._ledgers.get(client):
            raise reference.stale()
        with self.runtime.worker(start=False) as client:
            return self._ask(client, action, label, [target, *args], on_output, timeout)

    def readable(self, text: str) -> str:
        client = self.runtime.running()
        if not client:
            raise references.stale("The proxy")
        return plain(client.masks.copy().mask(text))

    def _ask(
        self,
        client: Client,
        action: str,
        label: str,
        args: list[object],
        on_output: OnOutput | None = None,
        timeout: float | None = None,
    ) -> object:
        label = label if len(label) <= _MAX_LABEL else "..." + label[-_MAX_LABEL:]
        ledger, looks = self._ledgers.setdefault(client, Ledger(self.runtime)), action in _LOOKS
        what = f"Can't get {label}" if action != "find" else f"Can't make a proxy of {label!r}"
        labels: dict[int, str] = {}
        try:
            pieces = variables.encode(args, functools.partial(ledger.number_of, labels=labels))
        except values.Unsendable as error:
            raise TransferError(f"Can't pass these arguments for {label}: {error}") from None
        number = 0 if looks else ledger.reserve()
        request = UseObject(
            **({} if looks else vars(ledger.take_drops())),
            action=action,
            size=sum(map(len, pieces)),
            keep_as=number,
            limit=client.policy.max_value,
        )
        incoming, reply = variables.Incoming(pure_paths=True), None
        try:
            with self._showing(on_output) as show:
                result, reply = client.call_worker(
                    request,
                    _REPLIES,
                    following=pieces,
                    readers={messages.Value: incoming.read},
                    changes_variables=not looks,
                    timeout=timeout,
                    command=label,
                    on_output=show,
                    tools=dict(self._tools),
                )
            if not (result.success or isinstance(reply, messages.Raised)):
                reply = None
        finally:
            if not isinstance(reply, Kept):
                ledger.cancel(number)
            ledger.in_doubt |= reply is None or isinstance(reply, Gone | messages.ValueRefused)
        found = Found(Reference(ledger, number, label), reply) if isinstance(reply, Kept) else None
        self._conclude(client, action, result, reply)
        if (
            reply is None
            or (found and looks)
            or (isinstance(reply, Exhausted) and action != "next")
        ):
            raise client.connection.violation(wire.ProtocolError("no answer to a request"))
        if isinstance(reply, Gone):
            name = labels.get(reply.number)
            raise references.stale(f"The proxy of {name}" if name else "A proxy")
        if isinstance(reply, Exhausted):
            return EXHAUSTED
        return found or incoming.value(client, what, label, reply)

    @contextlib.contextmanager
    def _showing(self, on_output: OnOutput | None) -> Iterator[OnOutput]:
        """Notices are left for ``_conclude``, as those of a failure belong in its error."""
        with contextlib.ExitStack() as stack:
            showing = self.runtime.front_end.showing or (
                lambda: _printing(self.runtime.policy.max_output)
            )
            show = on_output or stack.enter_context(showing())
            yield lambda output: output.kind == "notice" or show(output)

    def _conclude(self, client: Client, action: str, result: Result, reply: object) -> None:
        runtime = self.runtime
        notices = self._project.after_call(client, result) if runtime.running() is client else []
        error = result.error if result.status == "error" else None
        built_ins = reply.built_ins if isinstance(reply, messages.Raised) else ()
        # The error of a missing attribute is often caught, so it can't be the one to tell.
        missing = error and action == "getattr" and "AttributeError" in built_ins
        is_told = not (result.success or missing)
        client.backlog.put_back(result, notices=not (is_told or runtime.front_end.shows_notices))
        if runtime.front_end.shows_notices and not is_told:
            notices[:0] = result.notice_data
        runtime.warn(*notices)
        if error:
            kind = RemoteAttributeError if missing else RemoteError
            details = "\n".join([error.traceback, *(result.notices if is_told else ())])
            raised = kind(error.name, error.message, details.strip())
            vars(raised)["_built_ins"] = built_ins
            raise raised
        result.check()


@contextlib.contextmanager
def _printing(limit: int) -> Iterator[OnOutput]:
    """Where no front end shows output: print at most ``limit`` characters, unless that is 0."""
    filters, total = {"stdout": TextFilter(), "stderr": TextFilter()}, 0

    def show(output: Output) -> None:
        nonlocal total
        if output.kind in filters:
            stream, text = getattr(sys, output.kind), filters[output.kind].feed(output.text)
        else:
            stream, text = sys.stdout, output.text and plain(output.text) + "\n"
        shown = text[: max(limit - total, 0)] if limit else text
        total += len(text)
        if shown:
            print(shown, end="", file=stream, flush=True)

    try:
        yield show
    finally:
        if 0 < limit < total:
            left_out = f"{total - limit:,} characters of output were left out (max_output)"
            print(f"\n[{left_out}.]", file=sys.stderr)
