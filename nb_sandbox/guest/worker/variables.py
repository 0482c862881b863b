"""``Namespace``: the cells' variables in, out, listed, saved and loaded."""

from __future__ import annotations

import contextlib
import functools
import os
from types import FunctionType
from typing import Any

from ...protocol import values, wire
from ...protocol import worker_messages as messages
from ...protocol.schema import Message
from ...protocol.worker_messages import DropObjects, UseObject
from ..orders import LoadFromPipe
from . import objects, summaries, tables
from .evaluator import Evaluator
from .link import TOOL_MARK, write_all
from .recovery import standby
from .saved import reason

_SECONDS, _BYTES_A_SECOND, _MAX_SECONDS = 5, 10 << 20, 60
"""The time to pickle one variable in a rescue, which grows with the data that there is."""
_IMPLICIT = {
    *("_", "__", "___", "_exit_code", "__builtin__", "__nonzero__"),
    *("__name__", "__doc__", "__package__", "__loader__", "__spec__", "__cached__", "__builtins__"),
    *("__annotations__", "__annotate__", "__conditional_annotations__", "__warningregistry__"),
    *("__return__", "__exception__", "__pdb_convenience_variables"),
}
"""Names that IPython, Python and pdb set by themselves."""


class _NoSuchVariable(Exception):
    pass


class Namespace:
    def __init__(self, evaluator: Evaluator) -> None:
        self._host, self._evaluator = evaluator.host, evaluator
        self._namespace = evaluator.namespace

    def handle(self, request: Message) -> Message:
        try:
            return self._answer(request)
        except _NoSuchVariable:
            return messages.NoSuchVariable(known=list(self.own())[: messages.MAX_LISTED])

    def _answer(self, request: Message) -> Message:
        if isinstance(request, UseObject):
            return objects.use(request, self._host, self._find)
        if isinstance(request, DropObjects):
            objects.drop(request)
            return messages.Finished()
        if isinstance(request, messages.PutVariable):
            return self.put(request)
        if isinstance(request, messages.GetVariable):
            return objects.send(self._host, self._find(request.name), request.limit)
        if isinstance(request, messages.ListVariables):
            return self.summarize()
        if isinstance(request, messages.LoadVariables):
            return self.load(request)
        if isinstance(request, messages.ListUnsaved):
            from .saved import unsaved

            return unsaved.find(self._namespace)
        assert isinstance(request, messages.SaveVariables)
        return self.save(request)

    def put(self, request: messages.PutVariable) -> Message:
        try:
            self._namespace[request.name] = self._host.receive_value(request.size)
        except values.Unsendable as error:
            return messages.ValueRefused(reason=str(error))
        except Exception as error:
            return messages.ValueRefused(
                reason=f"the sandbox could not rebuild it ({reason(error)})."
            )
        return messages.Finished()

    def _find(self, name: str | None) -> object:
        """With no name, the module whose attributes are the variables."""
        if name is None:
            return self._evaluator.module
        first, *rest = name.split(".")
        try:
            value = self._namespace[first]
            for part in rest:
                value = getattr(value, part)
        except (KeyError, AttributeError):
            raise _NoSuchVariable from None
        return value

    def summarize(self) -> messages.VariableList:
        own = self.own()
        rows = [
            messages.Variable(
                name=name,
                type_name=summaries.name_of(type(value)),
                summary=summaries.summary(value),
                is_table=tables.is_table(value),
            )
            for name, value in list(own.items())[: messages.MAX_LISTED]
        ]
        return messages.VariableList(variables=rows, total=len(own))

    def read_page(self, request: messages.ReadPage, orders: dict[str, Any]) -> Message:
        def go_on() -> bool:
            return self._host.ask(messages.StillSorting()) is not None

        value = self._namespace.get(request.name)
        if not tables.is_table(value):
            return messages.NoSuchVariable(known=())
        return tables.read(request, value, orders, go_on)

    def save(self, request: messages.SaveVariables) -> messages.Saved:
        from .saved import saver

        held = bytearray()

        def write(data: bytes, at_least: int = wire.CHUNK) -> None:
            held.extend(data)
            if len(held) >= at_least:
                self._host.send(messages.SavedData(size=len(held)), [bytes(held)], True)
                held.clear()

        reply = saver.save(self._namespace, self.own(), write, request.seconds)
        write(b"", 0)
        count = len(reply.variables)
        if count > messages.MAX_SAVED or len(reply.encode()) > messages.MAX_MESSAGE:
            raise ValueError(f"{count:,} variables are too many. Put them in a dict.")
        return reply

    def load(self, request: messages.LoadVariables) -> messages.Loaded:
        from .saved import loader

        skipped = loader.load(
            self._namespace, self._host.read, set(request.omit), elsewhere=request.elsewhere
        )
        return messages.Loaded(skipped=skipped)

    def save_to_pipe(self, fd: int) -> None:
        """In a standby that is rescued. The reader learns of a failure by an early end."""
        from .saved import saver

        seconds = min(_SECONDS + max(standby.data_size(), 0) // _BYTES_A_SECOND, _MAX_SECONDS)
        with contextlib.suppress(Exception), open(fd, "wb", buffering=0):
            write = functools.partial(write_all, fd)
            saver.save(self._namespace, self.own(), write, seconds, is_rescue=True)

    def load_from_pipe(self, order: LoadFromPipe, fd: int, progress: int) -> dict[str, str]:
        """In the worker that rescues it. Returns what was lost, with the reasons."""
        from .saved import loader

        def announce(name: str) -> None:
            os.ftruncate(progress, 0)
            os.pwrite(progress, name.encode(errors="replace"), 0)

        def read(size: int) -> bytes:
            data = stream.read(size)
            if len(data) < size:
                os._exit(1)
            return data

        with open(fd, "rb") as stream:
            lost = loader.load(self._namespace, read, order.omit, order.seconds, (), announce)
        os.close(progress)
        return {**lost, **order.omit}

    def own(self) -> dict[str, Any]:
        """What cells defined, without IPython's own names and its history of outputs."""
        hidden, missing = self._evaluator.hidden, object()
        return {
            name: value
            for name, value in [*self._namespace.items()]
            if isinstance(name, str)
            and hidden.get(name, missing) is not value
            and name not in _IMPLICIT
            and not (type(value) is FunctionType and TOOL_MARK in vars(value))
        }
