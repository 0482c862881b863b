"""Brings a sandbox's changes to the host's folder. Nothing else writes there."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..client import fetching
from ..client.fetching import Fetched
from ..client.files import free_space
from ..errors import TransferError
from ..notices import ChangeOption, Notice, RunCommand
from ..protocol import disk
from ..protocol.project_messages import FOLDER_MARKERS
from ..storage.record import Original, ProjectRecord
from ..system import WINDOWS, names
from . import diff, folder, staging
from .changes import Change, is_under, parents, summarize, visible
from .mirror import Mirror
from .staging import RenamePlan, identity

_NOTHING = "Nothing was applied"
_TWINS = "this disk takes it for another of the changes"


def apply(
    mirror: Mirror, record: ProjectRecord, changes: Sequence[Change], overwrite: bool
) -> Path | None:
    """Write all of these changes or none. Return the folder that has what they replaced."""
    root, client = Path(record.root), mirror.client
    with staging.begin(client.policy.state_dir, root) as (stage, notices):
        client.backlog.add(*notices)
        before = _HostState(root, changes)
        conflicts = [c for c in changes if before.has_changed(c, record.baseline.get(c.path))]
        if conflicts and not overwrite:
            raise TransferError(_conflict(conflicts).worded(client.wording))
        written = _fetch(mirror, root, changes, stage.new)
        _check_as_shown(mirror, record, changes, written)
        made = sorted({f for path in written for f in parents(path) if not before.is_folder(f)})
        spellings = names.Spellings()
        for path in made:
            if spellings.is_alias(f"{stage.new}/{path}"):
                raise _bad_name(path, _TWINS)
        _keep_modes(mirror, changes, before, written, stage.new)
        if _HostState(root, changes).signatures() != before.signatures():
            raise TransferError(
                f"{_NOTHING}, because the host's files changed meanwhile. Try again."
            )
        deleted = [change.path for change in changes if change.kind == "deleted"]
        plan = RenamePlan(
            {path: identity(new.info) for path, new in written.items()}, deleted, made
        )
        stage.commit(plan, list(before.folders))
        _settle(mirror, record, plan, written)
    return stage.backup


def _conflict(conflicts: Sequence[Change]) -> Notice:
    text = f"{_NOTHING}, because these have changed on the host too: {summarize(conflicts, 5)}."
    advice = "Discard them to keep the host's, or add {} to keep the sandbox's."
    return Notice("conflict", text, ChangeOption("overwrite", True), advice)


def _bad_name(path: str, why: str) -> TransferError:
    return TransferError(
        f"{_NOTHING}, because of {visible(path)}: {why}. Rename it in the sandbox, discard it, or "
        "name only the other changes."
    )


class _HostState:
    """What the host has at each change's path and above it. Raises if one may not be written.

    The disk is asked, and not the scan, since a name in another case may be the same file there.
    """

    def __init__(self, root: Path, changes: Sequence[Change]) -> None:
        self.folders: dict[str, os.stat_result | None] = {}
        self._root, self._spellings = root, names.Spellings()
        self._deleted = {names.folded(c.path): c.path for c in changes if c.kind == "deleted"}
        self._respelled: set[str] = set()
        """Paths that lead to a file which is deleted too, as when only its case has changed."""
        for change in changes:
            if why := names.objection(change.path):
                raise _bad_name(change.path, why)
        self.files = {change.path: self._look(change.path, change) for change in changes}

    def is_folder(self, path: str) -> bool:
        info = self.folders.get(path)
        return bool(info and stat.S_ISDIR(info.st_mode))

    def mode(self, path: str) -> int | None:
        info = self.files.get(path)
        return info.st_mode & 0o777 if info and stat.S_ISREG(info.st_mode) else None

    def signatures(self) -> list[object]:
        return [info and (info.st_mode, folder.signature(info)) for info in self.files.values()]

    def has_changed(self, change: Change, original: Original | None) -> bool:
        """Whether the host's file is no longer the one that the sandbox began with."""
        info, was_there = self.files[change.path], original and original.kind != "folder"
        if change.path in self._respelled:
            return False
        if not (info and stat.S_ISREG(info.st_mode)):
            return bool(was_there)
        if not (original and was_there):
            return True
        if folder.signature(info) == original.signature:
            return False
        return (
            original.kind != "file"
            or folder.digest_of(self._root / change.path) != original.content
        )

    def _look(self, path: str, change: Change) -> os.stat_result | None:
        parent, _, name = path.rpartition("/")
        if parent and parent not in self.folders:
            self.folders[parent] = above = self._look(parent, change)
            if above and not self.is_folder(parent) and names.folded(parent) not in self._deleted:
                raise _bad_name(change.path, f"the file {visible(parent)} is in the way")
        if parent and not self.is_folder(parent):
            return None
        here = f"{self._root}/{path}"
        try:
            info = disk.lstat(here)
        except FileNotFoundError:
            return None
        is_file = stat.S_ISREG(info.st_mode)
        if self._spellings.is_alias(here):
            if not is_file or self._deleted.get(names.folded(change.path), path) == path:
                why = f"this disk takes {visible(name)} for another name that is there"
                raise _bad_name(change.path, why)
            self._respelled.add(path)
        if is_file:
            return info
        if not stat.S_ISDIR(info.st_mode):
            what = "a link, or no plain file"
        elif any(os.path.lexists(f"{here}/{marker}") for marker in FOLDER_MARKERS):
            what = "an environment or a cache"
        else:
            return info
        raise TransferError(
            f"{_NOTHING}: {visible(str(Path(here)))} is {what}, which apply never changes. Discard "
            f"{visible(change.path)}, or name only the other changes."
        )


def _fetch(mirror: Mirror, root: Path, changes: Sequence[Change], new: str) -> dict[str, Fetched]:
    targets = {c.path: f"{new}/{c.path}" for c in changes if c.kind != "deleted"}
    executable = {path for path in targets if mirror.seen[path].executable}
    written, failures = fetching.fetch(mirror.client, targets, free_space(str(root)), executable)
    for path, error in failures.items():
        raise _bad_name(path, _TWINS) if error.errno == errno.EEXIST else error
    for path, (digest, _) in written.items():
        # If one has changed since the last look, its stamp has too, and the next look tells.
        if mirror.seen[path].content != digest:
            mirror.seen[path] = mirror.seen[path].replace(content=digest)
    return written


def _check_as_shown(
    mirror: Mirror, record: ProjectRecord, changes: Sequence[Change], written: Mapping[str, Fetched]
) -> None:
    """A change that no diff was asked about is the user's to apply unread."""
    reviewed = set(record.reviewed)

    def is_as_shown(path: str) -> bool:
        if path not in record.shown:
            return not (reviewed and is_under(path, reviewed))
        if (new := written.get(path)) is None:
            return record.shown[path] == diff.DELETED
        now = diff.fingerprint(new.digest, new.info.st_size, mirror.seen[path].executable)
        return record.shown[path] == now

    if unseen := [change for change in changes if not is_as_shown(change.path)]:
        text = f"{_NOTHING}, because these are not as the last diff showed: {summarize(unseen, 5)}."
        notice = Notice("not_as_shown", text, RunCommand("diff"), "Look again with {}")
        raise TransferError(notice.worded(mirror.client.wording))


def _keep_modes(
    mirror: Mirror,
    changes: Sequence[Change],
    before: _HostState,
    written: Mapping[str, Fetched],
    new: str,
) -> None:
    """A file keeps the mode that it has on the host, under its old name if it has moved.

    The sandbox decides only whether it is executable, and that as far as the umask allows, which
    has shaped the mode of the staged file.
    """
    if WINDOWS:
        return
    folders: set[tuple[str, str]] = set()
    for change in changes:
        modes = [m for m in map(before.mode, (change.path, change.moved_from)) if m is not None]
        if change.kind == "deleted" or not modes:
            continue
        # One that has moved onto another gets the rights that both had, but for running it.
        origin, other = modes[0], modes[-1]
        if change.kind == "added":
            origin, other = other, origin
        mode = origin & (other | 0o111)
        if change.executable:
            mode |= (mode & 0o444) >> 2 & written[change.path].info.st_mode
        elif change.executable is not None:
            mode &= ~0o111
        if mode != written[change.path].info.st_mode & 0o777:
            os.chmod(f"{new}/{change.path}", mode)
        folders.update(zip(parents(change.moved_from), parents(change.path), strict=False))
    for old, path in folders:
        # A private folder that has moved stays private.
        if (info := before.folders[old]) and old not in mirror.seen and not before.is_folder(path):
            staged = f"{new}/{path}"
            os.chmod(staged, stat.S_IMODE(os.stat(staged).st_mode) & (info.st_mode | 0o7700))


def _settle(
    mirror: Mirror, record: ProjectRecord, plan: RenamePlan, written: Mapping[str, Fetched]
) -> None:
    """Both sides now have these, so neither has to read them again."""
    root = record.root
    for path in plan.deleted:
        mirror.settle(path, None)
        record.shown.pop(path, None)
    for path in sorted({each for gone in plan.deleted for each in parents(gone)}, reverse=True):
        if path not in mirror.seen:
            with contextlib.suppress(OSError):
                os.rmdir(f"{root}/{path}")
                mirror.settle(path, None)
    for path in plan.folders:
        mirror.settle(path, Original("folder", "", 0, ()))
    for path, (digest, info) in written.items():
        seen, signature = mirror.seen[path], tuple[int, ...]()
        with contextlib.suppress(OSError):
            now = os.lstat(f"{root}/{path}")
            if identity(now) == identity(info) and bool(now.st_mode & 0o100) == seen.executable:
                signature = folder.reliable(folder.signature(now))
        mirror.settle(path, Original("file", digest, info.st_size, signature, seen.executable))
        record.shown.pop(path, None)
