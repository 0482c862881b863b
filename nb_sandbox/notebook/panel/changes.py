"""The requests of the Changes tab. What is applied is the diff that the view has on show."""

from __future__ import annotations

import hashlib
import os

from ...api.sandbox import Sandbox
from ...control.cells import review
from ...errors import SandboxError, TransferError
from ...project.changes import Change, might_run, summarize, visible
from .state import Json, line
from .task import Task, said

MAX_LISTED = 500


def changes(task: Task, chosen: str) -> Json:
    """``chosen`` is the key of one change. With none, or one that is over, the diff is of all."""
    box = task.box
    if not (box.internal.is_running and box.policy.project):
        raise SandboxError("The sandbox is not running with a project.")
    found = box.changes()
    change = _with_key(found, chosen)
    diff = _diff(box, change) if found else ""
    return {
        "changes": [
            {"key": _digest(each.path), "path": line(box, visible(each.path)), "kind": each.kind}
            for each in found[:MAX_LISTED]
        ],
        "total": len(found),
        "chosen": chosen if change else "",
        "lines": review.classified(diff.removesuffix("\n")) if diff else [],
        "digest": _digest(diff),
    }


def apply(task: Task, chosen: str, digest: str) -> Json:
    box = task.box
    with task.host.between_cells():
        change, diff = _as_shown(box, chosen, digest)
        overwrite = review.has_conflict(diff)
        if overwrite and not change:
            raise TransferError(
                "Nothing was applied, because some of these have changed on your machine too. "
                "Choose each of those, and apply or discard it."
            )
        if change and _might_run(box, change):
            task.confirm(
                f"Your machine might run {visible(change.path)} outside the sandbox, with all of "
                "your access. Apply it only if you have read it and trust it.",
                "Apply",
            )
        if change and overwrite:
            task.confirm(
                f"{visible(change.path)} has changed on your machine too. Replace it?", "Replace"
            )
        applied = box.internal.apply(_paths(box, change), overwrite)
    done = summarize(applied.changes, review.MAX_LISTED)
    left = summarize(applied.must_be_named, review.MAX_LISTED)
    why = f"Not applied, because your machine might run them: {left}. Choose each to apply it."
    return said(
        f"Applied {done}." if done else "",
        f"What was replaced or deleted is kept in {applied.backup}" if applied.backup else "",
        warnings=[why] if left else [],
    )


def discard(task: Task, chosen: str, digest: str) -> Json:
    box = task.box
    with task.host.between_cells():
        change = _as_shown(box, chosen, digest)[0]
        what = f"the change to {visible(change.path)}" if change else "all of these changes"
        task.confirm(f"Discard {what}? The sandbox gets your own files back.", "Discard")
        dropped = box.discard(*_paths(box, change))
    return said(f"Discarded {summarize(dropped, review.MAX_LISTED)}.")


def _as_shown(box: Sandbox, chosen: str, digest: str) -> tuple[Change | None, str]:
    change = _with_key(box.changes(), chosen)
    diff = _diff(box, change)
    if _digest(diff) != digest or bool(chosen) != bool(change):
        raise TransferError("Nothing was done, because the files have changed meanwhile.")
    return change, diff


def _might_run(box: Sandbox, change: Change) -> bool:
    (path,) = _paths(box, change)
    return might_run(change.path, path) and change.kind != "deleted"


def _with_key(found: list[Change], key: str) -> Change | None:
    return next((each for each in found if _digest(each.path) == key), None) if key else None


def _paths(box: Sandbox, change: Change | None) -> list[str]:
    root = os.path.realpath(box.policy.project or "")
    return [os.path.join(root, change.path)] if change else []


def _diff(box: Sandbox, change: Change | None) -> str:
    return box.diff(*_paths(box, change))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
