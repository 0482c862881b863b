"""``Events``: tells subscribers that something about a sandbox has changed."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Literal

Event = Literal["state", "policy", "calls", "history", "jobs", "traffic", "sandboxes"]
Subscriber = Callable[[Event], object]


class Events:
    """Any thread may subscribe or publish. A subscriber runs on the publisher's thread, which may
    hold locks, so it must only take note and wake a thread of its own."""

    def __init__(self) -> None:
        self._subscribers: dict[object, Subscriber] = {}

    def subscribe(self, subscriber: Subscriber) -> Callable[[], object]:
        """Return the function that ends the subscription."""
        key = object()
        self._subscribers[key] = subscriber
        return lambda: self._subscribers.pop(key, None)

    def publish(self, event: Event) -> None:
        for subscriber in self._subscribers.copy().values():
            try:
                subscriber(event)
            except Exception:
                logging.getLogger("nb_sandbox").exception("A subscriber to %r failed", event)
