"""``Picker``: which sandbox a view shows, of this kernel's and those that other programs run."""

from __future__ import annotations

import time
from contextlib import suppress

from ...api import registry
from ...api.sandbox import Sandbox
from ...config.served import Served
from ...control import attached, overview
from ...control.commands import Context
from ...errors import SandboxError
from .host import PanelHost, key_of

LISTING_INTERVAL = 5.0
PATIENCE = 2.0
"""Seconds for another program to answer, during which the view hears nothing of its own cells."""

_GONE = "That sandbox no longer exists."
_ELSEWHERE = "@"
"""Begins the key of another program's sandbox. Its place follows."""


def key_elsewhere(box: Sandbox) -> str:
    return _ELSEWHERE + attached.place_of(box)


class Picker:
    """Any thread may use it. The clients of an enforcing server get no other program's sandbox."""

    def __init__(self, host: PanelHost, picked: str) -> None:
        self._host, self.picked = host, picked
        self._is_open = Served.from_env() is None
        self._attached: dict[str, attached.Attached] = {}
        self._others: dict[str, str] = {}
        self._listed = -LISTING_INTERVAL

    def pick(self, key: str | None) -> None:
        self.picked, self._listed = key or self.picked, -LISTING_INTERVAL

    def of_request(self, key: str | None) -> Context:
        """A request names the one that its view had on show, and is never meant for another."""
        if key and key.startswith(_ELSEWHERE):
            return self._elsewhere(key)
        boxes = _own()
        if key and key not in boxes:
            raise SandboxError(_GONE)
        latest = next(
            filter(None, (run.box() for run in list(self._host.cells.values())[-1:])), None
        )
        box = boxes.get(key or self.picked) or latest or self._host.own_sandbox()
        return self._host.context_of(box)

    def on_show(self) -> tuple[str, Context]:
        """What was picked follows its sandbox to whoever runs it."""
        boxes, picked = _own(), self.picked
        if picked in boxes and self._runs_elsewhere(boxes[picked]):
            picked = key_elsewhere(boxes[picked])
        held = {key_elsewhere(box): key for key, box in boxes.items() if attached.is_held(box)}
        if (picked := held.get(picked, picked)).startswith(_ELSEWHERE):
            with suppress(SandboxError):
                context = self._elsewhere(picked)
                self.picked = picked if self.picked in boxes else self.picked
                return picked, context
        context = self.of_request(picked if picked in boxes else None)
        return key_of(context.box), context

    def choices(self, shown: str, context: Context) -> list[dict[str, object]]:
        if self._is_open and time.monotonic() > self._listed + LISTING_INTERVAL:
            self._listed = time.monotonic()
            found = attached.others(context.box.policy.state_dir)
            self._others = {_ELSEWHERE + place: name for place, name in found.items()}
        boxes = _own()
        boxes = {
            key: box for key, box in boxes.items() if key == shown or not self._runs_elsewhere(box)
        }
        ours = set(map(key_elsewhere, boxes.values()))
        names = {key: overview.short_name(box) for key, box in boxes.items()}
        names |= {key: name for key, name in self._others.items() if key not in ours}
        names.setdefault(shown, overview.short_name(context.box))
        return [{"key": k, "name": name, "attached": k not in boxes} for k, name in names.items()]

    def _runs_elsewhere(self, box: Sandbox) -> bool:
        return self._is_open and bool(attached.owner_of(box))

    def _elsewhere(self, key: str) -> Context:
        if not self._is_open:
            raise SandboxError(_GONE)
        if key not in self._attached:
            self._attached[key] = attached.at(key.removeprefix(_ELSEWHERE), PATIENCE)
        return attached.context_of(self._attached[key])


def _own() -> dict[str, Sandbox]:
    return {key_of(box): box for box in registry.all_sandboxes()}
