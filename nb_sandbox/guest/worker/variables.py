"""``Namespace``: the cells' variables in, out, listed, and saved for a checkpoint."""

from __future__ import annotations

import io
import pickle
import sys
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from ...protocol import values
from ...protocol import worker_messages as messages
from ...protocol.schema import Message
from .link import TOOL_MARK
from .pickling import load_cloudpickle

if TYPE_CHECKING:
    from .evaluator import Evaluator

_SMALL = (type(None), bool, int, float, complex, str, bytes)


def _reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


class Namespace:
    def __init__(self, evaluator: Evaluator) -> None:
        self._host, self._evaluator = evaluator.host, evaluator
        self._namespace = evaluator.namespace

    def put(self, request: messages.PutVariable) -> Message:
        try:
            self._namespace[request.name] = self._host.receive_value(request.size)
        except values.Unsendable as error:
            return messages.ValueRefused(reason=str(error))
        except Exception as error:
            return messages.ValueRefused(
                reason=f"the sandbox could not rebuild it ({_reason(error)})."
            )
        return messages.Finished()

    def get(self, request: messages.GetVariable) -> Message:
        first, *rest = request.name.split(".")
        try:
            value = self._namespace[first]
            for part in rest:
                value = getattr(value, part)
        except (KeyError, AttributeError):
            return messages.NoSuchVariable(known=list(self._own())[: messages.MAX_LISTED])
        try:
            pieces = values.encode(value)
        except values.Unsendable as error:
            return messages.ValueRefused(reason=str(error))
        size = sum(map(len, pieces))
        if 0 < request.limit < size:
            return messages.TooLarge(needed=size)
        self._host.send(messages.Value(size=size), pieces, interruptible=True)
        return messages.Finished()

    def summarize(self) -> messages.VariableList:
        rows = [
            messages.Variable(name=name, type_name=type(value).__name__, summary=_summary(value))
            for name, value in list(self._own().items())[: messages.MAX_LISTED]
        ]
        return messages.VariableList(variables=rows)

    def save(self) -> messages.Saved:
        """One pickle for each variable, so that one that fails costs no other."""
        cloudpickle, namespace = load_cloudpickle(), self._namespace
        saved: dict[int, str] = {}
        skipped = {}

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc,name-defined]
            def persistent_id(self, value: object) -> str | None:
                return "" if value is namespace else saved.get(id(value))

            def reducer_override(self, value: Any) -> Any:
                reduced = super().reducer_override(value)
                if isinstance(value, FunctionType) and value.__globals__ is namespace:
                    # It gets the live namespace back, not a copy of the names that it uses.
                    if isinstance(reduced, tuple):
                        reduced[2][1]["__globals__"] = {}
                elif isinstance(value, io.IOBase) and not isinstance(
                    value, (io.StringIO, io.BytesIO)
                ):
                    raise TypeError("an open file can't be saved")
                return reduced

        for name, value in self._own().items():
            file = io.BytesIO()
            buffers: list[pickle.PickleBuffer] = []
            pickler = Pickler(file, 5, buffers.append)
            pickler.globals_ref[id(namespace)] = namespace
            try:
                pickler.dump(value)
                pieces = [file.getbuffer(), *(buffer.raw() for buffer in buffers)]
            except Exception as error:
                skipped[name] = _reason(error)
                continue
            sizes = [len(piece) for piece in pieces]
            head = messages.SavedVariable(name=name, sizes=sizes, size=sum(sizes))
            self._host.send(head, pieces, interruptible=True)
            if not isinstance(value, _SMALL):
                saved.setdefault(id(value), name)
        return messages.Saved(skipped=skipped, python=sys.version_info[:2])

    def load(self, request: messages.LoadVariables) -> messages.Loaded:
        load_cloudpickle()
        namespace, skipped = self._namespace, {}
        foreign = tuple(request.python) != sys.version_info[:2]

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: str) -> object:
                return namespace[name] if name else namespace

            def find_class(self, module: str, name: str) -> Any:
                if foreign and name in ("_make_function", "_builtin_type"):
                    raise TypeError("its code was compiled by another version of Python")
                try:
                    return super().find_class(module, name)
                except ModuleNotFoundError:
                    if not module.startswith("numpy._core"):
                        raise
                    # NumPy 2 saved it, and NumPy 1 has these under their old name.
                    return super().find_class(module.replace("._core", ".core", 1), name)

        for name, sizes in request.variables:
            data, *buffers = (self._host.read(size) for size in sizes)
            try:
                namespace[name] = Unpickler(io.BytesIO(data), buffers=buffers).load()
            except Exception as error:
                skipped[name] = _reason(error)
        return messages.Loaded(skipped=skipped)

    def _own(self) -> dict[str, Any]:
        """What cells defined, without IPython's own names and its history of outputs."""
        hidden, missing = self._evaluator.hidden, object()
        return {
            name: value
            for name, value in [*self._namespace.items()]
            if hidden.get(name, missing) is not value
            and name not in ("_", "_exit_code")
            and not name.startswith("__")
            and not (isinstance(value, FunctionType) and TOOL_MARK in vars(value))
        }


def _summary(value: Any) -> str:
    """A few words that run none of the cell's code and copy nothing large."""
    kind = type(value)
    if kind in (str, bytes):
        # Whole or not at all: the host can't mask a secret that has been cut short.
        return repr(value) if len(value) <= 1000 else f"length {len(value):,}"
    if kind in _SMALL:
        return repr(value) if kind is not int or value.bit_length() < 256 else "a large number"
    if kind in (list, tuple, set, frozenset, dict):
        return f"{len(value)} item{'s' * (len(value) != 1)}"
    if kind is ModuleType:
        return str(value.__name__)
    if kind.__module__.split(".")[0] in ("numpy", "pandas", "polars", "pyarrow", "torch"):
        shape = getattr(value, "shape", None)
        return " x ".join(map(str, shape)) if isinstance(shape, tuple) else ""
    return ""
