"""The commands that review a project's changes: ``changes``, ``diff``, ``apply`` and ``discard``.

The sandbox chose every name and line, so the only control sequences in a text are our own colours.
A yes is given to a diff's digest, which is checked again under the same lock as the apply.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..api.sandbox import Sandbox, parts_of
from ..errors import PolicyError, TransferError
from ..notices import Notice, RunCommand
from ..project.changes import Applied, Change, summarize, visible
from ..project.diff import Diff, masked
from ..project.reports import stays_behind
from ..project.review import Review
from ..runtime.lifecycle import FOR_A_WATCHER
from .cells.wording import as_argument
from .commands import Context, Question, Response, Risk, Speaker, command
from .stored import folder_of, recorded_masks

MAX_LISTED = 20
MAX_BEHIND = 500
MAX_ASKED_BY_NAME = 10

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_HUNK_IS_CUT = re.compile(r"\\ Cut: [\d,]+ more lines")
_PLAIN_NAME = re.compile(r"\w[\w./+@,=()-]*(?: [\w./+@,=()-]+)*")
_KINDS = {"-": "removed", "+": "added", "\\": "note", "@": "hunk"}
_COLOURS = {"heading": "1", "removed": "31", "added": "32", "note": "33", "hunk": "36"}


@dataclass(frozen=True)
class ChangeListing:
    """All that a view of the changes shows, from one look."""

    folder: str
    """Where ``apply`` writes."""
    changes: list[Change]
    diff: str
    digest: str
    """What a click on this diff gives to ``apply`` or ``discard``."""
    behind: dict[str, str]
    """The first paths that code wrote and ``apply`` leaves out, with the reasons."""
    total_behind: int

    def behind_text(self) -> str:
        first = dict(itertools.islice(self.behind.items(), MAX_LISTED))
        return str(stays_behind(first, self.total_behind)) if first else ""


@command(watchers="files")
def changes(context: Context) -> Response[list[Change]]:
    return Response(context.box.changes())


def listing(
    context: Context, paths: Sequence[str] = (), counts_as_read: bool = True
) -> Response[ChangeListing]:
    """Every change, and the diff of those at ``paths``. A notice says if that isn't masked."""
    with _reviewing(context.box) as (review, cwd):
        shown = review.show(*review.select(paths, cwd), seen_as=None if counts_as_read else "")
        root, found, behind = review.record.root, review.described(), review.behind()
        reasons = review.why_behind(behind, MAX_BEHIND)
    text, notices = shown.text, []
    try:
        text = masked(text, recorded_masks(context.box, text))
    except PolicyError as error:
        notices = [Notice("not_masked", str(error))]
    listed = ChangeListing(root, found, text, shown.digest, reasons, len(behind))
    return Response(listed, notices=notices)


@command(watchers="files")
def diff(context: Context, paths: Sequence[str] = ()) -> Response[ChangeListing]:
    response = listing(context, paths)
    found = response.value
    lines = [coloured(found.diff.removesuffix("\n")) or "There are no changes."]
    lines += [] if paths else [found.behind_text()]
    return replace(response, text="\n".join(filter(None, lines)))


@command(asks=Risk.WIDENS | Risk.DESTROYS, watchers="files")
def apply(
    context: Context, paths: Sequence[str] = (), overwrite: bool = False, digest: str = ""
) -> Response[Applied]:
    """Write changes to the host, whole or not at all. A click gives the ``digest`` of its diff."""
    box = context.box
    if context.speaker is Speaker.UNTRUSTED:
        return _apply_what_is_agreed(context, paths, overwrite)
    if context.speaker is Speaker.CLICK:
        applied = _apply_what_is_clicked(context, paths, overwrite, digest)
        return Response(applied, describe_applied(applied))
    with _reviewing(box) as (review, cwd):
        applied = review.apply(paths, cwd, overwrite)
    return Response(applied, describe_applied(applied, _apply_line(box)))


@command(asks=Risk.DESTROYS, watchers="files")
def discard(
    context: Context, paths: Sequence[str] = (), digest: str = ""
) -> Response[list[Change]]:
    box = context.box
    if context.speaker is Speaker.CLICK:
        with _reviewing(box) as (review, cwd):
            chosen, _ = _as_shown(review, paths, cwd, digest)
        what = summarize(chosen) if paths else "all of these changes"
        text = f"Discard {what}? The sandbox gets your own files back."
        context.confirm(Question(Risk.DESTROYS, text, "Discard"))
        with _reviewing(box) as (review, cwd):
            _as_shown(review, paths, cwd, digest)
            # The question has named both ends of a move.
            named = host_paths(box, chosen) if paths else []
            dropped = review.discard([*paths, *named], cwd)
    else:
        dropped = box.discard(*paths)
    names = summarize(dropped, MAX_LISTED)
    if names and FOR_A_WATCHER.get():
        text = f"The user has discarded these changes: {parts_of(box).runtime.mask(names)}."
        parts_of(box).runtime.backlog.add(Notice("discarded", text))
    return Response(dropped, f"Discarded {names}." if names else "There are no changes to discard.")


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def host_paths(box: Sandbox, changes: Sequence[Change]) -> list[str]:
    """Return paths that can mean nothing but these changes."""
    root = folder_of(box)
    return [os.path.join(root, change.path) for change in changes]


def describe_applied(applied: Applied, line: str = "", start: str = ".") -> str:
    """``line`` is what the reader types before the paths, which begin at the folder ``start``."""
    lines = []
    if applied.changes:
        lines.append(f"Applied {summarize(applied.changes, MAX_LISTED)}.")
    if applied.backup:
        lines.append(f"What was replaced or deleted is kept in {visible(str(applied.backup))}")
    if left := applied.must_be_named:
        lines.append(applied.why_left(MAX_LISTED))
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
        elif sign not in ("", "\\"):
            kind = "heading"
        lines.append((kind, visible(line)))
    return lines


def coloured(diff_text: str) -> str:
    lines = classified(diff_text)
    return "\n".join(
        f"\x1b[{_COLOURS[kind]}m{line}\x1b[0m" if kind else line for kind, line in lines
    )


def _apply_what_is_clicked(
    context: Context, paths: Sequence[str], overwrite: bool, digest: str
) -> Applied:
    if paths:
        with _reviewing(context.box) as (review, cwd):
            chosen, shown = _as_shown(review, paths, cwd, digest)
        _check_no_conflict([] if overwrite else chosen)
        context.confirm(_question(review.record.root, chosen, shown))
    with _reviewing(context.box) as (review, cwd):
        chosen, _ = _as_shown(review, paths, cwd, digest)
        if paths:
            return review.write(chosen, (), any(change.conflict for change in chosen))
        _check_no_conflict(chosen)
        return review.apply(paths, cwd, overwrite=False)


def _check_no_conflict(chosen: Sequence[Change]) -> None:
    if any(change.conflict for change in chosen):
        raise TransferError(
            "Nothing was applied, because some of these have changed on your machine too. "
            "Choose each of those, and apply or discard it."
        )


def _apply_what_is_agreed(
    context: Context, paths: Sequence[str], overwrite: bool
) -> Response[Applied]:
    """That untrusted code names a file is not the person's word, so each risky one is asked for."""
    with _reviewing(context.box) as (review, cwd):
        wanted, scopes = review.select(paths, cwd, must_exist=True)
        conflicts = [change for change in wanted if change.conflict]
        if conflicts and not overwrite:
            raise TransferError(
                "Nothing was applied, because these have changed on the host too: "
                f"{summarize(conflicts, 5)}. Use %sandbox discard on them to keep the host's, or "
                "add --overwrite to be asked about each."
            )
        unsafe = review.held_back(wanted, (), scopes)
        waiting = tuple(change for change in wanted if change.path in unsafe)
        wanted = [change for change in wanted if change.path not in unsafe]
        asked = [(group, review.show(group, _paths(group))) for group in _groups(wanted)]
    root = review.record.root
    agreed = [each for each in asked if context.agrees(_question(root, *each))]
    refused = _paths(wanted).difference(*(_paths(group) for group, _ in agreed))
    applied = Applied((), (), None)
    if agreed:
        with _reviewing(context.box) as (review, _):
            for group, shown in agreed:
                theirs = _paths(group)
                now = [change for change in review.described() if change.path in theirs]
                if review.show(now, theirs, seen_as=shown.digest).digest != shown.digest:
                    raise TransferError(
                        f"Nothing was applied, because these are not as the last diff showed: "
                        f"{summarize(group, 5)}. Try again."
                    )
            left = review.held_back(wanted, refused, ())
            applied = review.write(wanted, left, any(each.path not in left for each in conflicts))
    done, rest = Applied(applied.changes, waiting, applied.backup), applied.must_be_named
    if wanted and not (done.changes or waiting):
        return Response(done, "Nothing was applied.")
    not_applied = f"\nNot applied: {summarize(rest, MAX_LISTED)}." if rest else ""
    return Response(done, describe_applied(done, _apply_line(context.box)) + not_applied)


def _groups(changes: Sequence[Change]) -> list[list[Change]]:
    """One question covers all plain data. Any other file has its own, with its old name."""
    risky = {change.path for change in changes if change.conflict or change.must_be_named}
    plain: list[Change] = []
    alone: dict[str, list[Change]] = {}
    for change in changes:
        if change.path in risky or change.other_end in risky:
            alone.setdefault(change.moved_from or change.path, []).append(change)
        else:
            plain.append(change)
    return [group for group in (plain, *list(alone.values())[:MAX_ASKED_BY_NAME]) if group]


def _question(root: str, changes: list[Change], shown: Diff) -> Question:
    cautions = []
    if any(change.must_be_named for change in changes):
        cautions.append(
            "Careful: your machine might run this file outside the sandbox, with all of your "
            "access. Agree only if you have read it and trust it."
        )
    if any(change.conflict for change in changes):
        cautions.append("Careful: this overwrites a file that has changed on your machine too.")
    lines = [
        f"Write the changes shown above to {visible(root)}?",
        f"    {summarize(changes, MAX_LISTED)}",
        *cautions,
        *["Not all of it could be shown."] * (not shown.is_whole),
        "A copy is kept of what is replaced or deleted.",
    ]
    risk = Risk.WIDENS | Risk.DESTROYS if cautions else Risk.WIDENS
    what, key = f"apply {summarize(changes)}", f"apply {digest_of(shown.text)}"
    return Question(risk, "\n".join(lines), "Apply", what, key, shown.text)


def _as_shown(
    review: Review, paths: Sequence[str], cwd: str, digest: str
) -> tuple[list[Change], Diff]:
    chosen, scopes = review.select(paths, cwd)
    shown = review.show(chosen, scopes, seen_as=digest)
    if digest != shown.digest:
        raise TransferError("Nothing was done, because the files have changed meanwhile.")
    return chosen, shown


def _paths(changes: Sequence[Change]) -> set[str]:
    return {change.path for change in changes}


@contextlib.contextmanager
def _reviewing(box: Sandbox) -> Iterator[tuple[Review, str]]:
    """Yield the review, and the folder at which a path may start. No question is put within it."""
    parts = parts_of(box)
    with parts.runtime.client(refresh=False) as client, parts.project.reviewing(client) as review:
        yield review, parts.project.first_cwd(client.policy)


def _apply_line(box: Sandbox) -> str:
    return parts_of(box).runtime.front_end.wording.how(RunCommand("apply"))
