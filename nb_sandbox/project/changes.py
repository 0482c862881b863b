"""``Change``: a file that the sandbox has made different from the project's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..notices import Notice

Kind = Literal["added", "changed", "deleted"]


@dataclass(frozen=True)
class Change:
    """``path`` is relative to the project. The sandbox chose it, so escape it to show it.

    Two are equal if their paths and kinds are. A move is two changes, which name each other.
    """

    path: str
    kind: Kind
    conflict: bool = field(default=False, compare=False, repr=False)
    """The host's file has changed too."""
    must_be_named: bool = field(default=False, compare=False, repr=False)
    """It isn't known to be plain data."""
    moved_from: str = field(default="", compare=False, repr=False)
    moved_to: str = field(default="", compare=False, repr=False)
    executable: bool | None = field(default=None, compare=False, repr=False)
    """Whether it is executable now, if that has changed."""

    @property
    def other_end(self) -> str:
        return self.moved_from or self.moved_to

    def __str__(self) -> str:
        return f"{visible(self.path[:200])} ({self.kind})"


@dataclass(frozen=True)
class Applied:
    """What ``apply`` did. ``backup`` is the folder that has what it replaced or deleted."""

    changes: tuple[Change, ...]
    must_be_named: tuple[Change, ...]
    """Those that were left since they aren't plain data, and the deletions that wait for them."""
    backup: Path | None

    def why_left(self, limit: int) -> str:
        written = [change for change in self.must_be_named if change.kind != "deleted"]
        deleted = [change for change in self.must_be_named if change.kind == "deleted"]
        reasons = {
            "Not applied, because your machine might run them": written,
            "Not deleted, because they may have moved to something that was not applied": deleted,
        }
        return " ".join(
            f"{why}: {summarize(left, limit)}." for why, left in reasons.items() if left
        )

    def warnings(self) -> list[Notice]:
        text = f"{self.why_left(10)} Read each, and then apply it by its name."
        return [Notice("must_be_named", text)] if self.must_be_named else []


def visible(text: str) -> str:
    """Spell out each character that could hide or reorder the text around it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def summarize(changes: Sequence[Change], limit: int = 3) -> str:
    more = f" and {len(changes) - limit:,} more" if len(changes) > limit else ""
    return ", ".join(map(str, changes[:limit])) + more


def listed(paths: Collection[str], limit: int = 3) -> str:
    more = f" and {len(paths) - limit:,} more" if len(paths) > limit else ""
    return ", ".join(visible(path[:200]) for path in sorted(paths)[:limit]) + more


def within(path: str, scope: str) -> bool:
    """An empty scope is the whole project."""
    return not scope or path == scope or path.startswith(f"{scope}/")


def is_under(path: str, scopes: Collection[str]) -> bool:
    """Like ``within``, for a set of many scopes."""
    return "" in scopes or path in scopes or any(parent in scopes for parent in parents(path))


def parents(path: str) -> Iterator[str]:
    """The folders above a path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path
