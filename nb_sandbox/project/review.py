"""``Review``: which files count as changes, and ``diff``, ``apply`` and ``discard`` of them."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ..config.mounts import WORKSPACE
from ..config.parsing import suggest
from ..errors import TransferError
from ..storage.record import ProjectRecord
from ..system.files import slashed
from . import apply, diff, moves
from .changes import Applied, Change, Kind, is_under, parents, summarize, visible, within
from .diff import Diff
from .exclusions import Exclusions
from .folder import Scan
from .mirror import Mirror
from .plain_data import is_plain_data


class Review:
    """Made for one request, under the project's lock, from the latest scan of the host.

    A path that the user gives starts at the top of the project, or else at ``cwd``.
    """

    def __init__(
        self,
        mirror: Mirror,
        record: ProjectRecord,
        host: Scan,
        exclusions: Exclusions | None,
        applied: set[str],
    ) -> None:
        """``applied`` gains each path that is written to the host's folder."""
        self.mirror, self.record, self._applied = mirror, record, applied
        self._host, self._exclusions = host, exclusions
        self._described: list[Change] | None = None

    def changes(self, among: set[str] | None = None) -> list[Change]:
        """Only their paths and kinds, which takes no request."""
        mirror, record, found = self.mirror, self.record, []
        root, notebook = slashed(record.root), slashed(record.notebook).casefold()
        for path in sorted(mirror.differing if among is None else among & mirror.differing):
            seen, original = mirror.seen.get(path), record.baseline.get(path)
            kind = _kind(seen.kind if seen else "", original.kind if original else "")
            is_notebook = f"{root}/{path}".casefold() == notebook
            if kind and not is_notebook and self._is_ours(path):
                found.append(Change(path, kind))
        return found

    def described(self) -> list[Change]:
        """The changes, with all that a ``Change`` can say."""
        if self._described is None:
            changes, record = self.changes(), self.record
            moved_to = moves.find(self.mirror, Path(record.root), record.baseline, changes)
            moved_from = {new: old for old, new in moved_to.items()}
            self._described = [
                self._describe(
                    change, moved_from.get(change.path, ""), moved_to.get(change.path, "")
                )
                for change in changes
            ]
        return self._described

    def select(
        self, paths: Sequence[str], cwd: str, must_exist: bool = False
    ) -> tuple[list[Change], set[str]]:
        """Return the changes at or under these paths, and the paths as the project spells them.

        One end of a move brings the other.
        """
        changes = self.described()
        if not paths:
            return list(changes), {""}
        exact = {change.path for change in changes}
        covered = exact.union(*map(parents, exact))
        scopes = {self._scope(path, cwd, exact, covered, must_exist) for path in paths}
        chosen = {path for path in exact if is_under(path, scopes)}
        return [c for c in changes if c.path in chosen or c.other_end in chosen], scopes

    def diff(self, paths: Sequence[str], cwd: str) -> str:
        return self.show(*self.select(paths, cwd)).text

    def show(
        self, changes: Sequence[Change], scopes: Collection[str], seen_as: str | None = None
    ) -> Diff:
        """From now on, only what this diff stands for is applied at or under ``scopes``.

        With ``seen_as``, nobody will read it, so it counts only if that is still its digest.
        """
        record, masks = self.record, self.mirror.client.masks.copy()
        made = diff.render(self.mirror, Path(record.root), changes, scopes)
        text = diff.masked(made.text, masks)
        overwritten = [self._host.paths.get(change.path) for change in changes if change.conflict]
        agreed = json.dumps([record.root, text, sorted(made.shown.items()), overwritten])
        digest = hashlib.sha256(agreed.encode()).hexdigest()
        if seen_as in (None, digest):
            kept = {path: each for path, each in record.shown.items() if not is_under(path, scopes)}
            record.shown, record.reviewed = kept | made.shown, sorted({*record.reviewed, *scopes})
        return replace(made, text=text, digest=digest)

    def apply(self, paths: Sequence[str], cwd: str, overwrite: bool) -> Applied:
        changes, scopes = self.select(paths, cwd, must_exist=True)
        unnamed = {c.path for c in changes if c.must_be_named and c.path not in scopes}
        return self.write(changes, self.held_back(changes, unnamed, scopes), overwrite)

    def held_back(
        self, changes: Sequence[Change], refused: Collection[str], scopes: Collection[str]
    ) -> set[str]:
        """Return the ``refused`` paths, and those that would be half of a move without them.

        No rule knows every move. So while a new file is refused, or work in ``scopes`` stays
        behind, a deletion goes only if it is named.
        """
        may_hide_a_move = any(is_under(path, scopes) for path in self._work_behind()) or any(
            c.kind == "added" and not c.moved_from and c.path in refused for c in changes
        )
        left = {c.path for c in changes if c.path in refused or c.other_end in refused}
        if may_hide_a_move:
            deleted = {c.path for c in changes if c.kind == "deleted" and not c.moved_to}
            left |= deleted.difference(scopes)
        return left

    def write(self, changes: Sequence[Change], left: Collection[str], overwrite: bool) -> Applied:
        """Apply the changes that are not ``left``, be they plain data or not."""
        chosen, backup = tuple(change for change in changes if change.path not in left), None
        if chosen:
            before = [self.record.baseline.get(change.path) for change in chosen]
            try:
                backup = apply.apply(self.mirror, self.record, chosen, overwrite)
            except OSError as error:
                name = visible(str(error.filename or self.record.root))
                raise TransferError(f"Nothing was applied. {name}: {error.strerror}.") from None
            finally:
                # An interrupt may come once they are written.
                after = ((c.path, self.record.baseline.get(c.path)) for c in chosen)
                self._applied.update(
                    p for (p, now), was in zip(after, before, strict=True) if now != was
                )
            self._forget_what_is_over()
        return Applied(chosen, tuple(change for change in changes if change.path in left), backup)

    def discard(self, paths: Sequence[str], cwd: str) -> list[Change]:
        mirror = self.mirror
        changes, scopes = self.select(paths, cwd)
        self._check_no_edit_goes_unnamed(changes, scopes)
        # What stays behind was in no diff, so it goes only by its name, or a left-out folder's.
        behind, work = self.behind(), self._work_behind()
        named = {s for s in scopes if s in behind or (s and not self._is_ours(s))}
        chosen = {path for path in mirror.differing | behind if is_under(path, named)}
        changes += [Change(path, "added") for path in sorted(behind & chosen)]
        # Links and folders go unnamed, though they aren't listed as changes.
        chosen |= {p for p in mirror.differing - work if is_under(p, scopes) and self._is_ours(p)}
        chosen |= {change.path for change in changes}
        given = self._host.paths if mirror.client.policy.project else {}
        mirror.restore(Path(self.record.root), given, chosen)
        self._forget_what_is_over()
        left = mirror.differing | mirror.closed()
        return [change for change in changes if change.path not in left]

    def behind(self) -> set[str]:
        """What only the sandbox has, and is no change."""
        return self.mirror.work() - {change.path for change in self.described()}

    def why_behind(self, paths: Collection[str], limit: int) -> dict[str, str]:
        assert self._exclusions
        found = {}
        for path in sorted(paths)[:limit]:
            kind, original = self.mirror.seen[path].kind, self.record.baseline.get(path)
            is_folder = kind not in ("file", "link")
            why = self._host.why_left_out(path) or self._exclusions.reason(path, is_folder)
            if is_folder:
                found[f"{path}/"] = why or "an environment, or unreadable"
            elif kind == "link" or (original and original.kind == "link"):
                found[path] = why or ("a link" if kind == "link" else "in place of a link")
            else:
                found[path] = why or "the open notebook"
        return found

    def _work_behind(self) -> set[str]:
        """Of that, the files and closed folders, since a link holds no bytes."""
        return {path for path in self.behind() if self.mirror.seen[path].kind != "link"}

    def _describe(self, change: Change, moved_from: str, moved_to: str) -> Change:
        path, must_be_named, executable = change.path, False, None
        if change.kind != "deleted":
            origin = moved_from if moved_from and change.kind == "added" else path
            now, was = self.mirror.seen[path].executable, self.record.baseline.get(origin)
            executable = now if now != bool(was and was.executable) else None
            on_host = self._host.paths.get(origin)
            must_be_named = now or bool(on_host and on_host.executable) or not is_plain_data(path)
        conflict = path in self.mirror.conflicts
        return Change(path, change.kind, conflict, must_be_named, moved_from, moved_to, executable)

    def _check_no_edit_goes_unnamed(self, changes: Sequence[Change], scopes: set[str]) -> None:
        brought = [c for c in changes if c.moved_from and not is_under(c.path, scopes)]
        digests = self.mirror.digests(change.path for change in brought)
        baseline = self.record.baseline
        if edited := [c for c in brought if digests[c.path] != baseline[c.moved_from].content]:
            raise TransferError(
                f"Nothing was discarded, because {visible(edited[0].moved_from[:200])} was moved "
                f"and edited, and the edit would go too. If you mean that, name the new file: "
                f"{summarize(edited, 5)}."
            )

    def _is_ours(self, path: str) -> bool:
        """Whether a path is part of the project, and not left out or out of sight."""
        seen = self.mirror.seen.get(path)
        is_folder = bool(seen and seen.kind == "folder")
        if self._exclusions is None or self._exclusions.reason(path, is_folder):
            return False
        if not self._host.left_out.keys().isdisjoint((path, *parents(path))):
            return False
        return self.mirror.is_followed(path)

    def _scope(
        self, given: str, cwd: str, exact: set[str], covered: set[str], must_exist: bool
    ) -> str:
        """``exact`` has the paths of the changes, and ``covered`` their folders too."""
        mirror, root = self.mirror, slashed(self.record.root)
        if given not in exact:
            given = slashed(given)
        if within(given, root):
            given = WORKSPACE + given.removeprefix(root)
        full = [posixpath.normpath(posixpath.join(start, given)) for start in (WORKSPACE, cwd)]
        options = [path[len(WORKSPACE) + 1 :] for path in full if within(path, WORKSPACE)]
        for scope in options:
            if scope in covered or (exact and not scope):
                return scope
        for scope in options:
            if not scope or (
                not must_exist and (scope in mirror.seen or scope in mirror.differing)
            ):
                return scope
        if not options:
            raise TransferError(f"{given!r} is outside the project, so nothing was done.")
        if closed := mirror.closed().intersection(parents(options[0])):
            raise TransferError(
                f"{given!r} is in {visible(min(closed))}, which can only be discarded whole."
            )
        assert self._exclusions
        if why := self._host.why_left_out(options[0]) or self._exclusions.reason(options[0]):
            raise TransferError(f"{given!r} is {why}, so it is no part of the project.")
        guess = suggest(options[0], sorted(exact)[:2000])
        raise TransferError(
            f"There is no change to {given!r}, so nothing was done. Links and the open notebook "
            f"never count as changes.{guess}"
        )

    def _forget_what_is_over(self) -> None:
        """Forget what was shown of changes that are over. With none left, the review is too."""
        record, differing, self._described = self.record, self.mirror.differing, None
        record.shown = {path: shown for path, shown in record.shown.items() if path in differing}
        if not record.shown:
            record.reviewed = []


def _kind(now: str, before: str) -> Kind | None:
    """Links are never changes. A large file's link may have been moved, so it is never deleted."""
    if now == "file" and before != "link":
        return "changed" if before in ("file", "mounted") else "added"
    return "deleted" if before == "file" and now in ("", "folder") else None
