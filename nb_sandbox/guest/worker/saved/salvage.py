"""Recovers the shared objects of a variable that fails to load, for the others that hold them."""

from __future__ import annotations

import gc
import pickle
from pickle import _Unpickler
from types import ModuleType
from typing import Any, Callable

_OPERANDS = {
    pickle.BINPERSID: 1,
    pickle.BUILD: 2,
    pickle.NEWOBJ: 2,
    pickle.NEWOBJ_EX: 3,
    pickle.REDUCE: 2,
    pickle.STACK_GLOBAL: 2,
}


class Missing:
    """Stands where an object could not be made."""

    def _ignore(self, *_: object) -> None:
        pass

    append = extend = add = __setitem__ = _ignore


def _forgiving(code: bytes, operands: int) -> Callable[[Any], None]:
    step = _Unpickler.dispatch[code[0]]

    def forgiving(self: Any) -> None:
        at = len(self.stack) - operands
        first = self.stack[at]
        try:
            step(self)
        except Exception:
            if code == pickle.BUILD:
                self.broken[id(first)] = first
            self.stack[at:] = [first if code == pickle.BUILD else Missing()]

    return forgiving


_DISPATCH = {
    **_Unpickler.dispatch,
    **{code[0]: _forgiving(code, operands) for code, operands in _OPERANDS.items()},
}


class Unpickler(_Unpickler):
    """Goes on past each object that fails."""

    dispatch = _DISPATCH

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.broken: dict[int, object] = {}

    def is_whole(self, value: object, namespace: dict[str, Any]) -> bool:
        seen, pending = {id(namespace)}, [value]
        while pending:
            each = pending.pop()
            kind = type(each)
            if kind is Missing or id(each) in self.broken:
                return False
            if id(each) not in seen and kind is not ModuleType:
                seen.add(id(each))
                if not issubclass(kind, type) or each.__module__ == "__main__":
                    pending += gc.get_referents(each)
        return True
