"""The messages between a proxy on the host and its object in the worker."""

from __future__ import annotations

from .schema import Message

REQUESTS: tuple[type[Message], ...] = ()
