"""``Review``: which files count as changes, and ``diff``, ``apply`` and ``discard`` of them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from ..config.mounts import WORKSPACE
from ..config.parsing import suggest
from ..errors import TransferError
from ..storage.record import ProjectRecord
from ..system import atomic
from ..system.files import slashed
from . import apply, diff
from .apply import Staging
from .changes import Applied, Change, Kind, might_run, visible, within
from .exclusions import Exclusions
from .folder import Scan
from .mirror import Mirror


class Review:
    """Made for one request, under the project's lock, from the latest scan of the host.

    A path that the user gives starts at the top of the project, or else at ``cwd``.
    """

    def __init__(
        self, mirror: Mirror, record: ProjectRecord, host: Scan, exclusions: Exclusions | None
    ) -> None:
        self.mirror, self.record = mirror, record
        self._host, self._exclusions = host, exclusions

    def changes(self, among: set[str] | None = None) -> list[Change]:
        mirror, record, found = self.mirror, self.record, []
        root, notebook = slashed(record.root), slashed(record.notebook).casefold()
        for path in sorted(mirror.differing if among is None else among & mirror.differing):
            seen, original = mirror.seen.get(path), record.baseline.get(path)
            kind = _kind(seen.kind if seen else "", original.kind if original else "")
            is_notebook = f"{root}/{path}".casefold() == notebook
            if kind and not is_notebook and self._is_ours(path):
                found.append(Change(path, kind))
        return found

    def diff(self, paths: Sequence[str], cwd: str) -> str:
        record = self.record
        changes, scopes = self._select(paths, cwd, must_exist=False)
        text, shown = diff.render(self.mirror, Path(record.root), changes, set(scopes))
        stale = {path for path in record.shown if any(within(path, s) for s in scopes)}
        record.shown = {p: f for p, f in record.shown.items() if p not in stale} | shown
        record.reviewed = sorted({*record.reviewed, *scopes})
        masks = self.mirror.client.masks.copy()
        text = masks.mask(text)
        names = ", ".join(sorted(masks.used))
        return f"{text}\\ Here, *** stands for the value of {names}.\n" if names else text

    def apply(
        self, paths: Sequence[str], cwd: str, overwrite: bool, save_record: Callable[[], None]
    ) -> Applied:
        record, root = self.record, Path(self.record.root)
        changes, scopes = self._select(paths, cwd, must_exist=True)
        left = [c for c in changes if c.path not in scopes and _must_be_named(root, c)]
        chosen = sorted(set(changes) - set(left), key=lambda change: change.path)
        if not chosen:
            return Applied((), tuple(left), None)
        staging = Staging(atomic.draft_path(root))
        record.applying = str(staging.folder)
        save_record()
        try:
            apply.apply(self.mirror, record, staging, chosen, overwrite)
        except OSError as error:
            name = visible(str(error.filename or root))
            raise TransferError(f"Nothing was applied. {name}: {error.strerror}.") from None
        finally:
            backup = staging.close(self.mirror.client.policy.state_dir)
            record.applying = ""
            save_record()
        self._forget_what_is_over()
        return Applied(tuple(chosen), tuple(left), backup)

    def discard(self, paths: Sequence[str], cwd: str) -> list[Change]:
        mirror = self.mirror
        changes, scopes = self._select(paths, cwd, must_exist=False)
        # Links and folders too, though they aren't listed as changes. What stays behind was in no
        # diff, so it goes only if it is named, or a folder that stays behind whole.
        closed = mirror.closed()
        named = [s for s in scopes if s in closed or (s and not self._is_ours(s))]
        chosen = [
            path
            for path in mirror.differing | closed
            if any(within(path, scope) for scope in named)
            or (any(within(path, s) for s in scopes) and path not in closed and self._is_ours(path))
        ]
        behind = mirror.work().intersection(chosen) - {change.path for change in changes}
        changes += [Change(path, "added") for path in sorted(behind) if path in scopes or named]
        given = self._host.paths if mirror.client.policy.project else {}
        mirror.restore(Path(self.record.root), given, chosen)
        self._forget_what_is_over()
        left = mirror.differing | mirror.closed()
        return [change for change in changes if change.path not in left]

    def _is_ours(self, path: str) -> bool:
        """Whether a path is part of the project, and not left out or out of sight."""
        seen = self.mirror.seen.get(path)
        is_folder = bool(seen and seen.kind == "folder")
        if self._exclusions is None or self._exclusions.reason(path, is_folder):
            return False
        parts = path.split("/")
        prefixes = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
        if any(prefix in self._host.left_out for prefix in prefixes):
            return False
        return self.mirror.is_followed(path)

    def _select(
        self, paths: Sequence[str], cwd: str, must_exist: bool
    ) -> tuple[list[Change], list[str]]:
        """Return the changes at or under these paths, and the paths as the project spells them."""
        changes = self.changes()
        scopes = [self._scope(path, cwd, changes, must_exist) for path in paths] or [""]
        return [c for c in changes if any(within(c.path, scope) for scope in scopes)], scopes

    def _scope(self, given: str, cwd: str, changes: list[Change], must_exist: bool) -> str:
        mirror, root = self.mirror, slashed(self.record.root)
        if not any(change.path == given for change in changes):
            given = slashed(given)
        if within(given, root):
            given = WORKSPACE + given.removeprefix(root)
        full = [posixpath.normpath(posixpath.join(start, given)) for start in (WORKSPACE, cwd)]
        options = [path[len(WORKSPACE) + 1 :] for path in full if within(path, WORKSPACE)]
        for scope in options:
            if any(within(change.path, scope) for change in changes):
                return scope
        for scope in options:
            if not scope or (not must_exist and {scope} & {*mirror.seen, *mirror.differing}):
                return scope
        if not options:
            raise TransferError(f"{given!r} is outside the project, so nothing was done.")
        assert self._exclusions
        if why := self._host.why_left_out(options[0]) or self._exclusions.reason(options[0]):
            raise TransferError(f"{given!r} is {why}, so it is no part of the project.")
        guess = suggest(options[0], [change.path for change in changes[:2000]])
        raise TransferError(
            f"There is no change to {given!r}, so nothing was done. Links and the open notebook "
            f"never count as changes.{guess}"
        )

    def _forget_what_is_over(self) -> None:
        """Forget what was shown of changes that are over. With none left, the review is too."""
        record, differing = self.record, self.mirror.differing
        record.shown = {path: shown for path, shown in record.shown.items() if path in differing}
        if not record.shown:
            record.reviewed = []


def _kind(now: str, before: str) -> Kind | None:
    """Links are never changes. A large file's link may have been moved, so it is never deleted."""
    if now == "file" and before != "link":
        return "changed" if before in ("file", "mounted") else "added"
    return "deleted" if before == "file" and now in ("", "folder") else None


def _must_be_named(root: Path, change: Change) -> bool:
    return change.kind != "deleted" and might_run(change.path, root / change.path)
