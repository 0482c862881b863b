"""The commands that review a project's changes: ``changes``, ``diff``, ``apply`` and ``discard``.

The sandbox chose every name and line, so the only control sequences in a text are our own colours.
An apply writes only the bytes of the last diff, so no diff is taken after the person's word.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import shlex
from collections.abc import Sequence

from ..api.sandbox import Sandbox, parts_of
from ..config.flags import FlagError
from ..config.mounts import WORKSPACE, notebook_folder
from ..errors import TransferError
from ..notices import RunCommand
from ..project.changes import Applied, Change, might_run, summarize, visible, within
from ..project.diff import MAX_FILES
from ..system.files import slashed
from .cells.wording import as_argument
from .commands import Context, Question, Response, Risk, Speaker, command

MAX_LISTED = 20
MAX_ASKED_BY_NAME = 10

# Only the host starts a diff's line with a backslash.
_CONFLICT = "\n\\ Conflict:"
_UNSEEN = ("\n\\ Cut:", "\n\\ Too large", "\n\\ Not text")
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_HUNK_IS_CUT = re.compile(r"\\ Cut: [\d,]+ more lines")
_PLAIN_NAME = re.compile(r"\w[\w./+@,=()-]*(?: [\w./+@,=()-]+)*")
_KINDS = {"-": "removed", "+": "added", "\\": "note", "@": "hunk"}
_COLOURS = {"heading": "1", "removed": "31", "added": "32", "note": "33", "hunk": "36"}


@command()
def changes(context: Context) -> Response[list[Change]]:
    return Response(context.box.changes())


@command()
def diff(context: Context, paths: Sequence[str] = ()) -> Response[str]:
    text = context.box.diff(*paths)
    return Response(text, coloured(text.removesuffix("\n")) or "There are no changes.")


@command(asks=Risk.WIDENS | Risk.DESTROYS)
def apply(
    context: Context, paths: Sequence[str] = (), overwrite: bool = False, digest: str = ""
) -> Response[Applied]:
    """Write changes to the host, whole or not at all. A click gives the ``digest`` of its diff."""
    box = context.box
    if context.speaker is Speaker.UNTRUSTED:
        return _apply_what_is_agreed(context, paths, overwrite)
    if context.speaker is Speaker.CLICK:
        shown = _as_shown(box, paths, digest)
        if _CONFLICT in shown and not (overwrite and paths):
            raise TransferError(
                "Nothing was applied, because some of these have changed on your machine too. "
                "Choose each of those, and apply or discard it."
            )
        overwrite = _CONFLICT in shown
        if paths:
            context.confirm(_question(box, _select(box, paths), shown))
    applied = _write(box, paths, overwrite)
    is_typed = context.speaker is Speaker.TYPED
    line = parts_of(box).runtime.front_end.wording.how(RunCommand("apply")) if is_typed else ""
    return Response(applied, describe_applied(applied, line))


@command(asks=Risk.DESTROYS)
def discard(
    context: Context, paths: Sequence[str] = (), digest: str = ""
) -> Response[list[Change]]:
    box = context.box
    if context.speaker is Speaker.CLICK:
        _as_shown(box, paths, digest)
        what = summarize(_select(box, paths)) if paths else "all of these changes"
        text = f"Discard {what}? The sandbox gets your own files back."
        context.confirm(Question(Risk.DESTROYS, text, "Discard"))
    dropped = box.discard(*paths)
    names = summarize(dropped, MAX_LISTED)
    return Response(dropped, f"Discarded {names}." if names else "There are no changes to discard.")


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def host_paths(box: Sandbox, changes: Sequence[Change]) -> list[str]:
    """Return paths that can mean nothing but these changes."""
    root = _root(box)
    return [os.path.join(root, change.path) for change in changes]


def describe_applied(applied: Applied, line: str = "", start: str = ".") -> str:
    """``line`` is what the reader types before the paths, which begin at the folder ``start``."""
    lines = []
    if applied.changes:
        lines.append(f"Applied {summarize(applied.changes, MAX_LISTED)}.")
    if applied.backup:
        lines.append(f"What was replaced or deleted is kept in {visible(str(applied.backup))}")
    if left := applied.must_be_named:
        names = summarize(left, MAX_LISTED)
        lines.append(f"Not applied, because your machine might run them: {names}.")
        listed = [change.path for change in left[:MAX_LISTED]]
        plain = [path for path in listed if len(path) <= 200 and _PLAIN_NAME.fullmatch(path)]
        if not line:
            lines.append("Choose each to apply it.")
        elif len(plain) < len(listed):
            lines.append("Those with odd names are not offered: rename them in the sandbox first.")
        if line and plain:
            words = (as_argument(posixpath.relpath(f"/{path}", f"/{start}")) for path in plain)
            lines += ["Once you have read them, use:", f"{line} {shlex.join(words)}"]
    return "\n".join(lines) or "There are no changes to apply."


def classified(diff_text: str) -> list[tuple[str, str]]:
    """Give each line its kind. They are counted, so that none of a file's passes for a heading."""
    lines, old, new = [], 0, 0
    for line in diff_text.split("\n"):
        sign = line[:1]
        kind = _KINDS.get(sign, "")
        if hunk := _HUNK.fullmatch(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif _HUNK_IS_CUT.match(line):
            old = new = 0
        elif old > 0 or new > 0:
            old, new = old - (sign in (" ", "-")), new - (sign in (" ", "+"))
        elif sign in ("-", "+"):
            kind = "heading"
        lines.append((kind, visible(line)))
    return lines


def coloured(diff_text: str) -> str:
    lines = classified(diff_text)
    return "\n".join(
        f"\x1b[{_COLOURS[kind]}m{line}\x1b[0m" if kind else line for kind, line in lines
    )


def _apply_what_is_agreed(
    context: Context, paths: Sequence[str], overwrite: bool
) -> Response[Applied]:
    """That untrusted code names a file is not the person's word, so each risky one is asked for."""
    box = context.box
    wanted = _select(box, paths)
    changes = wanted[:MAX_FILES]
    conflicts = _conflicts(box, changes) if changes else []
    if conflicts and not overwrite:
        raise TransferError(
            "Nothing was applied, because these have changed on the host too: "
            f"{summarize(conflicts, 5)}. Use %sandbox discard on them to keep the host's, or "
            "add --overwrite to be asked about each."
        )
    by_name = [each for each in changes if each in conflicts or _might_run(box, each)]
    groups = [[each for each in changes if each not in by_name]]
    groups += [[each] for each in by_name[:MAX_ASKED_BY_NAME]]
    agreed: list[tuple[list[Change], str]] = []
    for group in filter(None, groups):
        shown = _diff(box, group)
        if context.agrees(_question(box, group, shown)):
            agreed.append((group, shown))
    chosen = [change for group, _ in agreed for change in group]
    if not chosen:
        nothing = Applied((), (), None)
        return Response(nothing, "Nothing was applied." if wanted else describe_applied(nothing))
    overwrite = any(change in conflicts for change in chosen)
    # It lifts the check for every file, so none may have changed on the host meanwhile.
    if overwrite and any(_diff(box, group) != shown for group, shown in agreed):
        raise TransferError("Nothing was applied, because files changed meanwhile. Try again.")
    applied = _write(box, host_paths(box, chosen), overwrite)
    done = set(applied.changes)
    left = summarize([each for each in wanted if each not in done], MAX_LISTED)
    return Response(
        applied, describe_applied(applied) + (f"\nNot applied: {left}." if left else "")
    )


def _write(box: Sandbox, paths: Sequence[str], overwrite: bool) -> Applied:
    """Unlike ``Sandbox.apply``, it gives no warning of what it has left: the response says that."""
    parts = parts_of(box)
    with parts.runtime.client(refresh=False) as client:
        return parts.project.apply(client, paths, overwrite)


def _question(box: Sandbox, changes: list[Change], shown: str) -> Question:
    cautions = []
    if any(_might_run(box, change) for change in changes):
        cautions.append(
            "Careful: your machine might run this file outside the sandbox, with all of your "
            "access. Agree only if you have read it and trust it."
        )
    if _CONFLICT in shown:
        cautions.append("Careful: this overwrites a file that has changed on your machine too.")
    lines = [
        f"Write the changes shown above to {visible(_root(box))}?",
        f"    {summarize(changes, MAX_LISTED)}",
        *cautions,
        *["Not all of it could be shown."] * any(mark in shown for mark in _UNSEEN),
        "A copy is kept of what is replaced or deleted.",
    ]
    risk = Risk.WIDENS | Risk.DESTROYS if cautions else Risk.WIDENS
    key = f"apply {hashlib.sha256(shown.encode(errors='replace')).hexdigest()}"
    return Question(risk, "\n".join(lines), "Apply", f"apply {summarize(changes)}", key, shown)


def _as_shown(box: Sandbox, paths: Sequence[str], digest: str) -> str:
    shown = box.diff(*paths)
    if digest_of(shown) != digest:
        raise TransferError("Nothing was done, because the files have changed meanwhile.")
    return shown


def _select(box: Sandbox, paths: Sequence[str]) -> list[Change]:
    """A path starts at the top of the project, or else at the notebook's folder."""
    changes, root = box.changes(), _root(box)
    exact = dict(zip(host_paths(box, changes), changes, strict=True))
    chosen = {exact[path] for path in paths if path in exact} if paths else set(changes)
    for path in (path for path in paths if path not in exact):
        beside = slashed(os.path.relpath(notebook_folder().resolve(), root))
        for start in (WORKSPACE, posixpath.join(WORKSPACE, beside)):
            scope = posixpath.normpath(posixpath.join(start, path))
            if found := {c for c in changes if within(f"{WORKSPACE}/{c.path}", scope)}:
                break
        else:
            raise FlagError(f"There is no change to {path[:200]!a}, so nothing was done.")
        chosen |= found
    return [change for change in changes if change in chosen]


def _conflicts(box: Sandbox, changes: list[Change]) -> list[Change]:
    if _CONFLICT not in _diff(box, changes):
        return []
    half = len(changes) // 2
    return _conflicts(box, changes[:half]) + _conflicts(box, changes[half:]) if half else changes


def _might_run(box: Sandbox, change: Change) -> bool:
    return change.kind != "deleted" and might_run(change.path, host_paths(box, [change])[0])


def _diff(box: Sandbox, changes: Sequence[Change]) -> str:
    return box.diff(*host_paths(box, changes))


def _root(box: Sandbox) -> str:
    return parts_of(box).project.root(box.policy)
