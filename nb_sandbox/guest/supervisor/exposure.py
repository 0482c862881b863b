"""``Exposure``: says once, before any crash, what a crash would lose."""

from __future__ import annotations

from ...protocol.messages import GuestNotice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..orders import OrderDone
    from .states import State

MAX_NAMED = 8


class Exposure:
    def __init__(self, notices: list[GuestNotice]) -> None:
        self._notices = notices
        self._told_of_no_standby = False
        self._named: set[str] = set()

    def review(self, before: State, done: OrderDone) -> None:
        """After a request that changed variables, which had the state ``before``."""
        self._review_standby(before, done)
        names = [name for name in done.unpicklable if name not in self._named]
        if names:
            self._named.update(names)
            listed = ", ".join(name[:40] for name in names[:MAX_NAMED])
            if len(names) > MAX_NAMED:
                listed += f" and {len(names) - MAX_NAMED} more"
            notice = GuestNotice(code="unpicklable", subject=listed, detail=done.obstacle)
            self._notices.append(notice)

    def _review_standby(self, before: State, done: OrderDone) -> None:
        """Once, until there has been one again. A fork that failed is known a request later."""
        notice = None
        if done.too_much_data:
            notice = GuestNotice(code="too_much_data", subject=str(done.too_much_data))
        elif not (before.empty or before.is_held()) and before.cause == "failed" and before.reason:
            notice = GuestNotice(code="no_standby", detail=before.reason)
        if notice and not self._told_of_no_standby:
            self._notices.append(notice)
        self._told_of_no_standby = notice is not None
