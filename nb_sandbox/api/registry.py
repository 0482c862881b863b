"""Every sandbox of this process, for front ends that offer a choice of them."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING

from ..system.events import Events

if TYPE_CHECKING:
    from .sandbox import Sandbox

events = Events()
"""Publishes ``sandboxes`` when one is made or collected."""

_sandboxes: weakref.WeakValueDictionary[int, Sandbox] = weakref.WeakValueDictionary()


def register(box: Sandbox) -> None:
    _sandboxes[id(box)] = box
    events.publish("sandboxes")


def all_sandboxes() -> list[Sandbox]:
    # One atomic copy, since other threads make sandboxes meanwhile.
    return [box for reference in _sandboxes.valuerefs() if (box := reference())]
