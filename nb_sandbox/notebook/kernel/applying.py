"""``Applying``: ``%sandbox apply`` in a hostile cell, where naming a file is not the person's word.

The sandbox holds each write to the bytes of the last diff, so none is taken after a question.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Callable, Sequence

from ...api.sandbox import Sandbox
from ...config.flags import FlagError
from ...config.mounts import WORKSPACE, notebook_folder
from ...control.cells import review
from ...errors import TransferError
from ...project.changes import Change, might_run, summarize, visible, within
from ...project.diff import MAX_FILES
from ...system.files import slashed
from .person import Person, Question

MAX_ASKED_BY_NAME = 10
READING_TIME = 600.0
"""Seconds, for a diff."""

_UNSEEN = ("\n\\ Cut:", "\n\\ Too large", "\n\\ Not text")
"""Only the host starts a diff's line with a backslash."""


class Applying:
    """Serves one line. ``show`` puts a diff on the page."""

    def __init__(self, box: Sandbox, person: Person, show: Callable[[str], None]) -> None:
        self._box, self._person, self._show = box, person, show
        self._root = os.path.realpath(box.policy.project or "")

    def run(self, paths: Sequence[str], overwrite: bool) -> str:
        """Return what to tell the person. What they agree to is written whole or not at all."""
        wanted = self._select(paths)
        if not wanted:
            return "There are no changes to apply."
        changes = wanted[:MAX_FILES]
        conflicts = self._conflicts(changes)
        if conflicts and not overwrite:
            raise TransferError(
                "Nothing was applied, because these have changed on the host too: "
                f"{summarize(conflicts, 5)}. Use %sandbox discard on them to keep the host's, or "
                "add --overwrite to be asked about each."
            )
        by_name = [each for each in changes if each in conflicts or self._might_run(each)]
        groups = [[each for each in changes if each not in by_name]]
        groups += [[each] for each in by_name[:MAX_ASKED_BY_NAME]]
        agreed: list[tuple[list[Change], str]] = []
        for group in filter(None, groups):
            diff = self._diff(group)
            if self._agrees(group, diff, group[0] in conflicts):
                agreed.append((group, diff))
        chosen = [change for group, _ in agreed for change in group]
        if not chosen:
            return "Nothing was applied."
        overwrite = any(change in conflicts for change in chosen)
        # It lifts the check for every file, so none may have changed on the host meanwhile.
        if overwrite and any(self._diff(group) != diff for group, diff in agreed):
            raise TransferError("Nothing was applied, because files changed meanwhile. Try again.")
        applied = self._box.apply(*self._paths(chosen), overwrite=overwrite)
        done = set(applied.changes)
        left = summarize([each for each in wanted if each not in done], review.MAX_LISTED)
        return review.describe_applied(applied) + (f"\nNot applied: {left}." if left else "")

    def _agrees(self, group: list[Change], diff: str, overwrites: bool) -> bool:
        names = summarize(group, review.MAX_LISTED)
        lines = [f"Write the changes shown above to {visible(self._root)}?", f"    {names}"]
        if self._might_run(group[0]):
            lines.append(
                "Careful: your machine might run this file outside the sandbox, with all of your "
                "access. Agree only if you have read it and trust it."
            )
        if overwrites:
            lines.append("Careful: this overwrites a file that has changed on your machine too.")
        if any(mark in diff for mark in _UNSEEN):
            lines.append("Not all of it could be shown.")
        lines.append("A copy is kept of what is replaced or deleted.")
        key = f"apply {hashlib.sha256(diff.encode(errors='replace')).hexdigest()}"
        question = Question(key, f"apply {summarize(group)}", lines, READING_TIME)
        return self._person.agrees(question, lambda: self._show(diff))

    def _select(self, paths: Sequence[str]) -> list[Change]:
        changes = self._box.changes()
        beside = slashed(os.path.relpath(notebook_folder().resolve(), self._root))
        chosen = set() if paths else set(changes)
        for path in paths:
            for start in (WORKSPACE, posixpath.join(WORKSPACE, beside)):
                scope = posixpath.normpath(posixpath.join(start, path))
                if found := {c for c in changes if within(f"{WORKSPACE}/{c.path}", scope)}:
                    break
            else:
                raise FlagError(f"There is no change to {path[:200]!a}, so nothing was applied.")
            chosen |= found
        return [change for change in changes if change in chosen]

    def _conflicts(self, changes: list[Change]) -> list[Change]:
        if not review.has_conflict(self._diff(changes)):
            return []
        half = len(changes) // 2
        return (
            self._conflicts(changes[:half]) + self._conflicts(changes[half:]) if half else changes
        )

    def _might_run(self, change: Change) -> bool:
        path = os.path.join(self._root, change.path)
        return change.kind != "deleted" and might_run(change.path, path)

    def _diff(self, changes: Sequence[Change]) -> str:
        return self._box.diff(*self._paths(changes))

    def _paths(self, changes: Sequence[Change]) -> list[str]:
        return [os.path.join(self._root, change.path) for change in changes]
