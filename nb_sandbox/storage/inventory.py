"""The named sandboxes that a ``state_dir`` holds, for ``ls`` and ``prune``."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from dataclasses import dataclass

from ..config.parsing import show_size
from ..errors import SandboxError
from .store import SandboxRecord, Store


@dataclass
class StoredSandbox:
    store: Store
    record: SandboxRecord
    in_use: bool
    last_used: float
    size: int | None = None
    """Of its files and checkpoints, if its engine can tell."""


def items(state_dir: str) -> list[StoredSandbox]:
    found = []
    for store in Store.all(state_dir):
        with contextlib.suppress(SandboxError, OSError):
            record = store.record()
            if record and (record.name is not None or store.in_use()):
                found.append(StoredSandbox(store, record, store.in_use(), store.last_used()))
    groups = defaultdict(list)
    for item in found:
        groups[item.record.engine, frozenset(item.record.engine_options.items())].append(item)
    for group in groups.values():
        with contextlib.suppress(SandboxError, OSError):
            engine = group[0].store.engine(group[0].record)
            sizes = engine.measure([item.store.storage(item.record) for item in group])
            for item in group:
                if item.record.key in sizes:
                    saved = sum(path.stat().st_size for path in item.store.checkpoints.glob("*"))
                    item.size = sizes[item.record.key] + saved
    return sorted(found, key=lambda item: -item.last_used)


def table(found: list[StoredSandbox]) -> str:
    if not found:
        return "There are no sandboxes."
    rows = [("NAME", "ENGINE", "STATE", "SIZE", "LAST USED")]
    rows += [
        (
            item.record.name or "(unnamed)",
            item.record.engine,
            "in use" if item.in_use else "stopped",
            "?" if item.size is None else show_size(item.size),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(item.last_used)),
        )
        for item in found
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
