"""The messages between a proxy on the host and its object in the worker.

The host numbers each object, and never uses a number twice. So no answer can name an object, and a
worker that is new, or from the past, can only lack one.
"""

from __future__ import annotations

from .schema import Message, boolean, integer, line, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence


class DropObjects(Message):
    """Replies with ``Finished``."""

    numbers: Sequence[int] = unchecked(default=())
    all_but: Sequence[int] | None = unchecked(default=None)
    """Every other object goes too, up to the highest of these numbers."""


class UseObject(DropObjects):
    """After the drops, do ``action`` with the list of arguments that follows.

    If the result is data, it sends a ``Value`` and replies with ``Finished`` or ``TooLarge``. If
    not, it keeps it and replies with ``Kept``, or with ``ValueRefused`` if ``keep_as`` is 0. It may
    also reply with ``Gone``, ``NoSuchVariable`` or, for ``next``, ``Exhausted``.
    """

    action: str = unchecked()
    size: int = integer()
    keep_as: int = integer()
    limit: int = integer()


class Kept(Message):
    type_name: str = line(80)
    is_callable: bool = boolean()
    has_length: bool = boolean()
    has_items: bool = boolean()
    is_iterable: bool = boolean()
    is_iterator: bool = boolean()
    is_array: bool = boolean()


class Gone(Message):
    """The arguments refer to an object that this worker doesn't have."""

    number: int = integer()


class Exhausted(Message):
    pass


REQUESTS = (DropObjects, UseObject)
