"""``Turn`` with ``await``."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from ...errors import SandboxError
from ...project.changes import Change
from ..arguments import StrPath
from ..bridge import in_thread
from .turn import RolledBack, Turn


class AsyncTurn:
    """It begins when it is awaited or entered. A block whose task is cancelled is rolled back."""

    def __init__(self, begin: Callable[[], Turn]) -> None:
        self._begin = begin
        self._begun: Turn | None = None

    def __await__(self) -> Generator[Any, None, AsyncTurn]:
        if not self._begun:
            self._begun = yield from in_thread(self._begin).__await__()
        return self

    async def __aenter__(self) -> AsyncTurn:
        await self
        self._turn.__enter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await in_thread(lambda: self._turn.__exit__(kind))

    def __repr__(self) -> str:
        return f"<Async{repr(self._begun)[1:]}" if self._begun else "<AsyncTurn, not begun>"

    async def changes(self) -> list[Change]:
        return await in_thread(self._turn.changes)

    async def diff(self, *paths: StrPath) -> str:
        return await in_thread(lambda: self._turn.diff(*paths))

    async def rollback(self) -> RolledBack:
        return await in_thread(self._turn.rollback)

    @property
    def _turn(self) -> Turn:
        if not self._begun:
            raise SandboxError("The turn has not begun. Write: turn = await box.turn()")
        return self._begun
