"""The notices about a project's files. The sandbox chose the names, so each is escaped."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence

from ..notices import Notice, RunCommand
from ..protocol.project_messages import MAX_PATHS
from ..results import Result
from .changes import Change, listed, summarize, visible
from .folder import MOUNT_FOLDER, Scan

TOO_MANY = (
    f"/workspace holds over {MAX_PATHS:,} files, so changes to the project can't be followed. "
    "Delete some, or move them to a hidden folder or to the home."
)


def changed(changes: Sequence[Change]) -> Notice:
    text = f"Changed in the sandbox only: {summarize(changes)}."
    return Notice("files_changed", text, RunCommand("diff"), "Review with {}")


def stays_behind(reasons: Mapping[str, str], count: int) -> Notice:
    names = ", ".join(f"{visible(path[:200])} ({why})" for path, why in reasons.items())
    more = f" and {count - len(reasons):,} more" if count > len(reasons) else ""
    text = f"Stays in the sandbox, since apply leaves it out: {names}{more}."
    return Notice("stays_behind", f"{text} Download what you need.")


def conflict(paths: Collection[str]) -> Notice:
    text = f"Changed both on the host and in the sandbox, which keeps its own: {listed(paths)}."
    return Notice("conflict", text, RunCommand("diff"), "Compare them with {}")


def unreadable(paths: Collection[str]) -> Notice:
    return Notice("files_left_out", f"Left out of the project (unreadable): {listed(paths)}.")


def refused_write(result: Result, host: Scan) -> list[Notice]:
    complaint = (result.error.message if result.error else "") + result.stderr[-2000:]
    if not re.search("read-?only|permission denied", complaint, re.IGNORECASE):
        return []
    mounted = [path for path, each in host.paths.items() if each.kind == "mounted"]
    named = [path for path in mounted if posixpath.basename(path) in complaint + result.command]
    if not named:
        return []
    text = (
        f"{visible(named[0])} is too large to copy, so the sandbox has it read-only. Write to "
        "another name, or to a new file that you then rename to it."
    )
    return [Notice("large_file_is_read_only", text)]


def withdrawn(files: int) -> Notice:
    count = "1 file" if files == 1 else f"{files:,} files"
    text = (
        f"The checkpoint had {count} of a project, which this sandbox doesn't get, since it has "
        "no project. Give it that folder as its project."
    )
    return Notice("project_withdrawn", text)


def copied_again(lost: Collection[str]) -> Notice:
    text = "The sandbox's files had gone, so the project is copied in again."
    if lost:
        text += f" The changes to these went with them: {listed(lost)}."
    return Notice("project_copied_again", text)


def still_mounted(path: str) -> Notice:
    text = (
        f"{visible(path[:200])} is now left out of the project, but it was mounted, so the sandbox "
        f"can read it in {MOUNT_FOLDER} until its next restart."
    )
    return Notice("still_mounted", text)
