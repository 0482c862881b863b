"""The named sandboxes that a ``state_dir`` holds, for ``ls`` and ``prune``."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import SandboxError
from ..system.formats import DamagedFormat
from ..system.processes import command_line
from .record import Identity, ProjectRecord
from .store import Store


@dataclass
class StoredSandbox:
    store: Store
    record: Identity | None
    """None if it is damaged."""
    in_use: bool
    last_used: float
    unapplied: int = 0
    """How many changes to its project were never applied."""
    size: int | None = None
    """Of its files and checkpoints, if its engine can tell."""

    @property
    def name(self) -> str:
        """Its folder's, if the record is damaged. Empty if it has none."""
        return (self.record.name or "") if self.record else self.store.folder.name

    def warning(self) -> str:
        changes = (
            "1 change that was" if self.unapplied == 1 else f"{self.unapplied:,} changes that were"
        )
        review = command("diff", self.name, str(self.store.folder.parent.parent))
        return f"{self.name} has {changes} never applied to its project. Review with: {review}"


def command(verb: str, name: str | None, state_dir: str) -> str:
    """Return the command line that does this to a stored sandbox. Paths may follow it."""
    place = [] if state_dir == SandboxPolicy().state_dir else ["--state-dir", state_dir]
    which = [*["--"] * name.startswith("-"), name] if name else []
    return command_line(["nb-sandbox", *verb.split(), *place, *which])


def items(state_dir: str, measure: bool = True) -> list[StoredSandbox]:
    found = []
    for store in Store.all(state_dir):
        with contextlib.suppress(SandboxError, OSError):
            item = StoredSandbox(store, None, store.in_use(), store.last_used(), _unapplied(store))
            with contextlib.suppress(DamagedFormat):
                item.record = store.identity()
            if store.exists() and (item.name or item.in_use):
                found.append(item)
    if measure:
        _measure(found)
    return sorted(found, key=lambda item: -item.last_used)


def table(found: list[StoredSandbox]) -> str:
    if not found:
        return "There are no sandboxes."
    rows = [("NAME", "ENGINE", "STATE", "SIZE", "LAST USED")]
    rows += [
        (
            item.name or "(unnamed)",
            item.record.engine if item.record else "?",
            "in use" if item.in_use else "stopped" if item.record else "damaged",
            "?" if item.size is None else show_size(item.size),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(item.last_used)),
        )
        for item in found
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines + [item.warning() for item in found if item.unapplied and item.name])


def _unapplied(store: Store) -> int:
    with contextlib.suppress(SandboxError, OSError):
        if project := store.read(ProjectRecord):
            return len(project.unapplied)
    return 0


def _measure(found: list[StoredSandbox]) -> None:
    groups = defaultdict(list)
    for item in found:
        if record := item.record:
            groups[record.engine, frozenset(record.engine_options.items())].append((item, record))
    for group in groups.values():
        with contextlib.suppress(SandboxError, OSError):
            engine = group[0][0].store.engine(group[0][1])
            sizes = engine.measure([item.store.storage(record) for item, record in group])
            for item, record in group:
                if record.key in sizes:
                    item.size = sizes[record.key] + _size_of(item.store.checkpoints)


def _size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += 0 if path.is_dir() else path.stat().st_size
    return total
