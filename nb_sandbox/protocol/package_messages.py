"""What the worker tells the host of a module that the sandbox lacks. All of it is a claim."""

from __future__ import annotations

from .schema import Message, boolean, exact, integer, mapping, nested, sequence
from .worker_messages import Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Mapping, Sequence

MAX_NAMES = 5000


class Platform(Message):
    """A CPython 3 on Linux. ``glibc`` is its minor version, or 0 for musl."""

    minor: int = integer(0, 99)
    micro: int = integer(0, 99)
    free_threaded: bool = boolean()
    machine: str = exact(20)
    glibc: int = integer(0, 99)


class MissingModule(Question):
    """The answer has an empty text if the import is worth trying again, and else none."""

    name: str = exact(200)
    platform: Platform = nested(Platform)
    prefix: str = exact()
    """The folder that ``pip install --user`` fills."""
    installed: Mapping[str, str] = mapping(exact(100), exact(100), MAX_NAMES)
    imported: Sequence[str] = sequence(exact(100), MAX_NAMES)


class FailedWithout(Message):
    """The cell failed, and it seems to be for want of these modules, which it never asked for."""

    names: Sequence[str] = sequence(exact(200), 5)
