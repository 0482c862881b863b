"""``Backlog``: what the user has yet to be told, and the one record of lost variables."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from ..notices import Notice
from ..results import Result

MAX_WAITING = 50


class Backlog:
    """It outlasts a container, so that the next one's first result can tell of the loss.

    Any thread may add a notice. The running call shows it, or else the next one does.
    """

    def __init__(self) -> None:
        self._notices: deque[Notice] = deque(maxlen=MAX_WAITING)
        self.has_variables = False
        """Whether the worker may hold variables of the user's."""
        self._loss_is_untold = False
        self.has_left_jobs = False
        """A call has left processes running, which are not among the listed jobs yet."""

    def __len__(self) -> int:
        return len(self._notices)

    def add(self, *notices: Notice) -> None:
        for notice in notices:
            if notice not in self._notices.copy():
                self._notices.append(notice)

    def take_notices(self) -> Iterator[Notice]:
        while True:
            try:
                yield self._notices.popleft()
            except IndexError:
                return

    def variables_changed(self) -> None:
        self.has_variables = True

    def container_ended(self) -> None:
        """Its waiting notices go with it, since they were about it."""
        self._notices.clear()
        self._loss_is_untold |= self.has_variables
        self.has_variables = False

    def take_loss(self, *, lost_before: bool, lost_now: bool) -> bool:
        """Return a result's ``state_lost``, given what its own call has seen."""
        untold, self._loss_is_untold = self._loss_is_untold, False
        if lost_now:
            self.has_variables = False
        return untold or lost_before or lost_now

    def put_back(self, result: Result, *, notices: bool = True) -> None:
        """The call was our own, so the user hasn't seen what its result has to tell."""
        if notices:
            self.add(*result.notice_data)
        self._loss_is_untold |= result.state_lost

    def clear_loss(self) -> None:
        """The user asked for other variables, or for none."""
        self._loss_is_untold = False
