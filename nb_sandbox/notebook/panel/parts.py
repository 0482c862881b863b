"""The widgets that the panel is built from, alike on ipywidgets 7 and 8."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import ipywidgets as widgets

T = TypeVar("T")

KEPT_BUTTONS = 16


def styled(widget: Any, *names: str) -> Any:
    for name in names:
        widget.add_class(f"nbs-{name}")
    return widget


def markup(*names: str) -> Any:
    """``HTML``, unlike ``Label`` and ``HTMLMath``, typesets nothing."""
    return styled(widgets.HTML(), *names)


def row(children: Iterable[Any], *names: str) -> Any:
    return styled(widgets.HBox(list(children)), "row", *names)


def column(children: Iterable[Any], *names: str) -> Any:
    return styled(widgets.VBox(list(children)), *names)


def button(label: str, action: Callable[[], object], **traits: object) -> Any:
    widget = widgets.Button(description=label, **traits)
    widget.on_click(lambda _: action())
    return widget


def close(widget: Any) -> None:
    """With all that it holds, which ipywidgets would keep for the kernel's life."""
    for child in getattr(widget, "children", ()):
        close(child)
    for each in (widget, widget.layout, getattr(widget, "style", None)):
        if each is not None:
            each.close()


class ButtonSlot:
    """A place for a button that is replaced whenever what it would act on changes.

    A click carries no data, and Jupyter may hold it back behind any number of cells. But it names
    its button, so it can only ever do what was on offer when it was made.
    """

    def __init__(self) -> None:
        self.widget = styled(widgets.Box(), "slot")
        self._buttons: deque[Any] = deque()

    def offer(self, fresh: Any) -> None:
        # Earlier ones stay open for a while, so that a late click gets an answer.
        self._buttons.append(fresh)
        self.widget.children = [fresh]
        if len(self._buttons) > KEPT_BUTTONS:
            close(self._buttons.popleft())

    def clear(self) -> None:
        self.widget.children = []

    def close(self) -> None:
        while self._buttons:
            close(self._buttons.pop())


class Selector(Generic[T]):
    """A list or dropdown whose options change under the user. ``on_pick`` hears only the user."""

    def __init__(self, widget: Any, on_pick: Callable[[T], object]) -> None:
        self.widget, self._on_pick = widget, on_pick
        self._values: list[T] = []
        self._lock = threading.RLock()
        self._filling = False
        widget.observe(self._changed, "index")

    @property
    def picked(self) -> T | None:
        with self._lock:
            return None if self.widget.index is None else self._values[self.widget.index]

    def fill(self, options: Sequence[tuple[str, T]], picked: T | None) -> None:
        labels: dict[str, None] = {}
        for label, _ in options:
            # ipywidgets takes an option for the first one that has its label.
            unique, count = label, 1
            while unique in labels:
                count += 1
                unique = f"{label} ({count})"
            labels[unique] = None
        values = [value for _, value in options]
        index = next((at for at, value in enumerate(values) if value == picked), None)
        with self._lock, self.widget.hold_sync():
            self._values, self._filling = values, True
            try:
                if tuple(self.widget.options) != tuple(labels):
                    self.widget.options = tuple(labels)
                self.widget.index = index
            finally:
                self._filling = False

    def _changed(self, _: object) -> None:
        with self._lock:
            picked = None if self._filling else self.picked
        if picked is not None:
            self._on_pick(picked)
