"""What the parts of the suite share."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from ..api.sandbox import Sandbox

Settings = dict[str, Any]
Make = Callable[..., Sandbox]


def until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)


def claims(box: Sandbox, name: str) -> bool:
    """Whether the engine says that it enforces a protection. If not, it must say what to do."""
    protection = box.start().status().protections[name]
    assert protection.enforced or protection.fix, f"{name} is dropped in silence"
    return protection.enforced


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
        sandbox.remove()


class Fixtures:
    @pytest.fixture(scope="class")
    @classmethod
    def box(cls, settings: Settings) -> Iterator[Sandbox]:
        with Sandbox(**settings) as sandbox:
            yield sandbox

    @pytest.fixture(scope="class")
    @classmethod
    def small(cls, settings: Settings) -> Iterator[Sandbox]:
        limits: Settings = {"memory": "256m", "pids": 64, "cpus": 0.5, "disk": "16m"}
        with Sandbox(**settings | limits) as sandbox:
            yield sandbox

    @pytest.fixture
    def make(self, settings: Settings) -> Iterator[Make]:
        yield from sandbox_maker(settings)
