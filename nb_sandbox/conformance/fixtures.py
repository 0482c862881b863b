"""What the suite shares with an engine's other tests."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import Any

from ..api.sandbox import Sandbox

Settings = dict[str, Any]
Make = Callable[..., Sandbox]


def until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)


def sandbox_maker(settings: Settings) -> Iterator[Make]:
    """The body of a fixture: yield a function that makes sandboxes, then remove them all."""
    made: list[Sandbox] = []

    def make(name: str | None = None, **more: Any) -> Sandbox:
        made.append(Sandbox(name, **settings | more))
        return made[-1]

    yield make
    # Two may share a name, and one that is in use can't be removed.
    for sandbox in made:
        sandbox.stop()
    for sandbox in made:
        sandbox.remove(discard=True)
