"""Finds the changes that are the two ends of a move.

A deleted file has moved to the file that has its bytes. Failing that, it has moved to a new file
that has its name, or else most of its first lines.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from ..client import fetching
from ..storage.record import Original
from . import folder
from .changes import Change
from .mirror import Mirror

HEAD = 32 << 10
MAX_COMPARED = 200
"""The deleted files, and the new ones, whose lines are compared."""


def find(
    mirror: Mirror, root: Path, baseline: Mapping[str, Original], changes: Sequence[Change]
) -> dict[str, str]:
    """Return the new path of each file that has moved."""
    deleted = [change.path for change in changes if change.kind == "deleted"]
    if not deleted:
        return {}
    sizes = {baseline[path].size for path in deleted}
    digests = mirror.digests(
        c.path for c in changes if c.kind != "deleted" and mirror.seen[c.path].size in sizes
    )
    # A file that was only made executable has not moved.
    written = [p for p in digests if p not in baseline or baseline[p].content != digests[p]]
    added = [change.path for change in changes if change.kind == "added"]
    moves: dict[str, str] = {}

    def content(path: str) -> str:
        return digests[path] if path in digests else baseline[path].content

    def pair(candidates: Iterable[str], key: Callable[[str], Hashable]) -> None:
        taken, free = set(moves.values()), defaultdict(list)
        for path in reversed([path for path in candidates if path not in taken]):
            free[key(path)].append(path)
        for path in deleted:
            if path not in moves and (found := free.get(key(path))):
                moves[path] = found.pop()

    pair(written, lambda path: (content(path), posixpath.basename(path)))
    pair(written, content)
    pair(added, posixpath.basename)
    taken = set(moves.values())
    old = [path for path in deleted if path not in moves][:MAX_COMPARED]
    new = [path for path in added if path not in taken]
    if old and new:
        kinds = {posixpath.splitext(path)[1] for path in old}
        new.sort(key=lambda path: posixpath.splitext(path)[1] not in kinds)
        moves |= _by_lines(mirror, root, old, new[:MAX_COMPARED])
    return moves


def _by_lines(mirror: Mirror, root: Path, old: list[str], new: list[str]) -> dict[str, str]:
    free = {path: _lines(head) for path, head in fetching.heads(mirror.client, new, HEAD).items()}
    moves = {}
    for path in old:
        try:
            with folder.open_file(root / path) as file:
                lines = _lines(file.read(HEAD))
        except OSError:
            continue
        shared = {each: len(lines & theirs) for each, theirs in free.items()}
        if shared and shared[best := max(shared, key=shared.__getitem__)] * 2 > len(lines):
            moves[path] = best
            del free[best]
    return moves


def _lines(head: bytes) -> set[bytes]:
    return set(map(bytes.strip, head.splitlines())) - {b""}
