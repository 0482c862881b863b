"""``Nesting``: which widget shows which, so that none can make a page draw without end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...displays.omissions import Refused

MAX_DEPTH, MAX_VIEWS = 50, 20_000


class Nesting:
    """A widget is drawn once for each place in which it stands, so boxes multiply."""

    def __init__(self) -> None:
        self._inside: dict[str, Sequence[str]] = {}
        self._around: defaultdict[str, set[str]] = defaultdict(set)

    def inside(self, name: str) -> Sequence[str]:
        return self._inside.get(name, ())

    def around(self, name: str) -> set[str]:
        return set(self._around.get(name, ()))

    def outward(self, name: str) -> list[str]:
        """The widget and all that hold it, the nearest first."""
        found, seen = [name], {name}
        for each in found:
            found += self.around(each) - seen
            seen |= self.around(each)
        return found

    def hold(self, name: str, children: Sequence[str]) -> None:
        """Raises ``Refused``, and then changes nothing."""
        before = self.inside(name)
        self._link(name, children)
        try:
            sizes: dict[str, tuple[int, int]] = {}
            for each in self.outward(name):
                self._measure(each, 1, sizes)
        except Refused:
            self._link(name, before)
            raise

    def remove(self, name: str) -> None:
        self._link(name, ())
        self._around.pop(name, None)

    def _link(self, name: str, children: Sequence[str]) -> None:
        for child in set(self._inside.pop(name, ())):
            self._around.get(child, set()).discard(name)
        if children:
            self._inside[name] = children
        for child in children:
            self._around[child].add(name)

    def _measure(self, name: str, level: int, sizes: dict[str, tuple[int, int]]) -> tuple[int, int]:
        """Return its views and its depth."""
        if name not in sizes and level <= MAX_DEPTH:
            parts = [self._measure(child, level + 1, sizes) for child in self.inside(name)]
            sizes[name] = 1 + sum(n for n, _ in parts), 1 + max((d for _, d in parts), default=0)
        if name not in sizes or sizes[name][1] > MAX_DEPTH:
            raise Refused(f"widgets that hold themselves, or are nested over {MAX_DEPTH} deep")
        if sizes[name][0] > MAX_VIEWS:
            raise Refused(f"a box of over {MAX_VIEWS:,} widgets")
        return sizes[name]
