"""``AsyncProxy``: a ``Proxy`` with ``await``."""

from __future__ import annotations

import operator
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any

from ..client.references import Reference
from .bridge import in_thread
from .proxy import Guarded, Proxy, check_public

Step = Callable[[Any], Any]

_END = object()


class AsyncProxy(Guarded):
    """Attributes and items are only noted, until they are awaited or called.

    So write ``await model.coef_``, ``await model.steps[0]``, ``await model.predict(X)`` and
    ``async for item in model``.
    """

    __slots__ = ("_nb_path", "_nb_proxy", "_nb_steps")
    _nb_proxy: Proxy
    _nb_steps: tuple[Step, ...]
    _nb_path: str

    def __init__(self, proxy: Proxy, steps: tuple[Step, ...] = (), path: str = "") -> None:
        for name, value in zip(self.__slots__, (path, proxy, steps), strict=True):
            object.__setattr__(self, name, value)

    def _nb_reference(self) -> Reference:
        if self._nb_steps:
            raise TypeError(f"Await {self!r} before you pass it.")
        return self._nb_proxy._nb_reference()  # noqa: SLF001

    def _nb_then(self, step: Step, text: str) -> AsyncProxy:
        steps = (*self._nb_steps, step)
        return AsyncProxy(self._nb_proxy, steps, self._nb_path + text)

    async def _nb_resolve(self, *last: Step) -> Any:
        def follow() -> Any:
            value = self._nb_proxy
            for step in (*self._nb_steps, *last):
                value = step(value)
            return value

        value = await in_thread(follow)
        return AsyncProxy(value) if isinstance(value, Proxy) else value

    def __await__(self) -> Generator[Any, None, Any]:
        return self._nb_resolve().__await__()

    def __getattr__(self, name: str) -> AsyncProxy:
        check_public(name)
        return self._nb_then(lambda value: getattr(value, name), f".{name}")

    def __setattr__(self, name: str, value: object) -> None:
        raise TypeError("An assignment can't be awaited. Make it in a cell, or call a method.")

    def __getitem__(self, key: object) -> AsyncProxy:
        return self._nb_then(operator.itemgetter(key), "[...]")

    async def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return await self._nb_resolve(lambda function: function(*args, **kwargs))

    def __iter__(self) -> Any:
        raise TypeError(f"Iterate over {self!r} with 'async for'.")

    async def __aiter__(self) -> AsyncIterator[Any]:
        iterator = await self._nb_resolve(iter)
        if not isinstance(iterator, AsyncProxy):
            for item in iterator:
                yield item
            return
        while (item := await iterator._nb_resolve(lambda it: next(it, _END))) is not _END:  # noqa: SLF001
            yield item

    def __repr__(self) -> str:
        label = self._nb_proxy._nb_reference().label  # noqa: SLF001
        return f"<AsyncProxy of {label}{self._nb_path}>"
