"""``Reference``: the host's hold on an object in the worker. ``Ledger`` knows which are held."""

from __future__ import annotations

import itertools
from collections import deque

from ..errors import StaleProxyError, TransferError
from ..protocol.worker_messages import DropObjects

_numbers = itertools.count(1)


class Ledger:
    """The numbers in use in one container. Its methods need the worker's turn."""

    def __init__(self, owner: object) -> None:
        self.owner = owner
        """The same for each container of one sandbox."""
        self.in_doubt = False
        """The worker may have objects that were dropped: it is from the past, or missed a drop."""
        self.dropped: deque[int] = deque()
        """The collector appends to it at any point."""
        self._held: set[int] = set()

    def reserve(self) -> int:
        self._held.add(number := next(_numbers))
        return number

    def cancel(self, number: int) -> None:
        """Give up a number under which nothing was kept."""
        self._held.discard(number)

    def take_drops(self) -> DropObjects:
        numbers = [self.dropped.popleft() for _ in range(len(self.dropped))]
        self._held.difference_update(numbers)
        in_doubt, self.in_doubt = self.in_doubt, False
        all_but = [*self._held, next(_numbers)] if in_doubt else None
        return DropObjects(numbers=numbers, all_but=all_but)

    def number_of(self, value: object, labels: dict[int, str] | None = None) -> int | None:
        """For the encoder: the number of a proxy's object. It is also noted in ``labels``."""
        if not isinstance(value, Referrer):
            return None
        reference = value._nb_reference()  # noqa: SLF001
        if reference.ledger.owner is not self.owner:
            raise TransferError(f"The proxy of {reference.label} belongs to another sandbox.")
        if reference.ledger is not self:
            raise reference.stale()
        if labels is not None:
            labels[reference.number] = reference.label
        return reference.number


class Reference:
    """The object is dropped with it. ``label`` says how it was reached, as in ``model.fit``."""

    def __init__(self, ledger: Ledger, number: int, label: str) -> None:
        self.ledger, self.number, self.label = ledger, number, label

    def __del__(self) -> None:
        self.ledger.dropped.append(self.number)

    def stale(self) -> StaleProxyError:
        return stale(f"The proxy of {self.label}")


def stale(subject: str) -> StaleProxyError:
    return StaleProxyError(
        f"{subject} has outlived its object, which went in a stop, a restart, a reset, a load, a "
        "crash or an undo. Make a new proxy."
    )


class Referrer:
    """What stands for an object of the sandbox's, when it is passed back in."""

    __slots__ = ()

    def _nb_reference(self) -> Reference:
        raise NotImplementedError
