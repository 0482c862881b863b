"""``Project``: one sandbox's project, from each container's start to the review of its changes."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ... import atomic
from ...client.client import Client
from ...client.files import free_space
from ...config.mounts import WORKSPACE, Mount, notebook_folder
from ...config.parsing import suggest
from ...config.policy import SandboxPolicy
from ...engines import Engine
from ...errors import PolicyError, SandboxError, TransferError
from ...notices import ChangeSetting, Notice, RunCommand
from ...protocol.project_messages import MAX_PATHS
from ...results import Result
from ...storage.project_file import FILE_NAME, ProjectRecord, read_baseline
from ..front_end import FrontEnd
from ..open_notebook import open_notebook
from . import apply, diff, folder
from .changes import Applied, Change, Kind, might_run, summarize, visible, within
from .folder import MOUNT_FOLDER, Scan, Scanner
from .mirror import Mirror
from .staging import Staging, new_backup_folder

MAX_RESCUED = 1 << 30
_NEEDED_TO_START = (
    *("image", "base_image", "dockerfile", "packages", "platform", "user", "runtime"),
    *("memory", "disk"),
)


class Project:
    """Owns the record of the project, for as long as the life cycle holds the store's lock.

    Any thread may call any method, and they take turns. With no project, and no trace of an earlier
    one, each does nothing.
    """

    def __init__(self, state_folder: Path, front_end: FrontEnd, as_recorded: bool = False) -> None:
        self._as_recorded = as_recorded
        self._state_folder, self._front_end = state_folder, front_end
        self._lock = threading.RLock()
        self._record: ProjectRecord | None = None
        self._saved: object = None
        self._mirror: Mirror | None = None
        self._scanner: Scanner | None = None
        self._host = Scan()
        self._mounted: dict[Path, int] = {}
        """The inode of each file that the present container has mounted."""
        self._can_mount = False
        self._told: set[object] = set()

    # Starting a container

    def check(self, policy: SandboxPolicy, engine: Engine | None = None) -> list[Mount]:
        """Refuse a project that can't be given, and return the mounts that this one needs."""
        if not policy.project:
            return []
        with self._lock:
            root, found = _root(policy), self._scan(policy)
            baseline = self._stored().baseline
            copied = {path for path, original in baseline.items() if original.kind == "file"}
            can_mount = engine is None or engine.sees_host_files()
            large = folder.too_large_to_copy(found, copied) if can_mount else []
            sizes = {path: each.size for path, each in found.paths.items() if path not in large}
            folder.check_size(root, sizes, policy)
            return [Mount(root / path, f"{MOUNT_FOLDER}/{path}") for path in large]

    def mounts_for_start(self, policy: SandboxPolicy, engine: Engine) -> list[Mount]:
        mounts = self.check(policy, engine)
        self._mounted = {Path(mount.source): os.stat(mount.source).st_ino for mount in mounts}
        self._can_mount = bool(mounts) or (bool(policy.project) and engine.sees_host_files())
        return mounts

    def first_cwd(self, policy: SandboxPolicy) -> str:
        """A notebook's cells start in its own folder, wherever that is in the project."""
        if policy.project and policy.cwd == WORKSPACE and self._front_end.in_notebook:
            root, beside = _root(policy), notebook_folder().resolve()
            if beside.is_relative_to(root):
                return posixpath.normpath(f"{WORKSPACE}/{beside.relative_to(root).as_posix()}")
        return policy.cwd

    # Around each call

    def refresh(self, client: Client) -> None:
        """Bring in what has changed on the host."""
        policy = client.policy
        with self._lock:
            if not policy.project and not self._stored().baseline:
                return
            if not policy.project and ("withdrawn", client) in self._told:
                return
            with self._working(client) as (mirror, record):
                if policy.project:
                    self._told.discard(("withdrawn", client))
                    self._follow(mirror, record, policy)
                else:
                    mirror.look()
                    mirror.withdraw()
                    self._told.add(("withdrawn", client))

    def after_call(self, client: Client, result: Result) -> list[Notice]:
        """Return the notices of what a call has done to the project's files."""
        if not client.policy.project:
            return []
        with self._lock, contextlib.suppress(SandboxError, OSError):
            with self._working(client) as (mirror, _):
                mirror.look()
                written, mirror.written = mirror.written, set()
                changes = self._changes(mirror, written & mirror.differing)
            notices = self._refused_write(result)
            if changes:
                text = f"Changed in the sandbox only: {summarize(changes)}."
                notices.append(Notice("files_changed", text, RunCommand("diff"), "Review with {}"))
            if not mirror.complete and self._is_news("too many"):
                notices.append(Notice("too_many_files", _TOO_MANY))
            return notices
        return []

    def why_left_out(self, path: str) -> str:
        """Say why the sandbox lacks this file or folder of the project. Empty if it shouldn't."""
        left_out = self._host.left_out
        return next((why for each, why in left_out.items() if within(path, each)), "")

    # Review

    def changes(self, client: Client) -> list[Change]:
        with self._reviewing(client) as (mirror, _):
            return self._changes(mirror, mirror.differing)

    def diff(self, client: Client, paths: Sequence[str]) -> str:
        with self._reviewing(client) as (mirror, record):
            changes, scopes = self._select(mirror, paths, must_exist=False)
            text, shown = diff.render(mirror, Path(record.root), changes, set(scopes))
            stale = [path for path in record.shown if any(within(path, s) for s in scopes)]
            record.shown = {p: f for p, f in record.shown.items() if p not in stale} | shown
            record.reviewed = sorted({*record.reviewed, *scopes})
        masks = client.masks.copy()
        text = masks.mask(text)
        names = ", ".join(sorted(masks.used))
        return f"{text}\\ Here, *** stands for the value of {names}.\n" if names else text

    def apply(self, client: Client, paths: Sequence[str], overwrite: bool) -> Applied:
        with self._reviewing(client) as (mirror, record):
            changes, scopes = self._select(mirror, paths, must_exist=True)
            root = Path(record.root)
            left = [c for c in changes if c.path not in scopes and _must_be_named(root, c)]
            chosen = sorted(set(changes) - set(left), key=lambda change: change.path)
            if not chosen:
                return Applied((), tuple(left), None)
            staging = Staging(atomic.draft_path(root))
            record.applying = str(staging.folder)
            self._save(mirror, record)
            try:
                apply.apply(mirror, record, staging, chosen, overwrite)
            except OSError as error:
                name = visible(str(error.filename or root))
                raise TransferError(f"Nothing was applied. {name}: {error.strerror}.") from None
            finally:
                backup = staging.close(client.policy.state_dir)
                record.applying = ""
                self._save(mirror, record)
            self._end_review(mirror, record)
            self._follow(mirror, record, client.policy)
            return Applied(tuple(chosen), tuple(left), backup)

    def discard(self, client: Client, paths: Sequence[str]) -> list[Change]:
        with self._reviewing(client) as (mirror, record):
            changes, scopes = self._select(mirror, paths, must_exist=False)
            # Links and folders too, though they aren't listed as changes.
            chosen = [
                path
                for path in mirror.differing
                if any(within(path, scope) for scope in scopes) and self._is_ours(mirror, path)
            ]
            mirror.restore(Path(record.root), self._host.paths, chosen)
            self._end_review(mirror, record)
            return [change for change in changes if change.path not in mirror.differing]

    # Checkpoints, and the end of the files

    def export_baseline(self) -> bytes | None:
        """Return what a checkpoint keeps, so that its files never read as changes of their own."""
        with self._lock:
            baseline = self._stored().baseline
            return json.dumps(baseline).encode() if baseline else None

    def files_replaced(self, baseline: bytes | None) -> None:
        """The sandbox's files are now a checkpoint's, or none. Its baseline comes with them."""
        with self._lock:
            try:
                record = self._stored()
            except SandboxError:
                record = self._record = ProjectRecord()
            record.baseline = read_baseline(json.loads(baseline)) if baseline else {}
            record.shown, record.reviewed, record.unapplied = {}, [], []
            self._mirror, self._saved = None, None
            self._told.clear()
            if record.baseline or (self._state_folder / FILE_NAME).exists():
                record.write(self._state_folder)

    def has_unapplied(self) -> bool:
        with self._lock, contextlib.suppress(SandboxError):
            return bool(self._stored().unapplied)
        return False

    def rescue(self, client: Client | None) -> Notice | None:
        """Warn that changes are about to go, and copy them aside if the sandbox is running."""
        with self._lock:
            try:
                record = self._stored()
            except SandboxError:
                # A damaged record must not keep the user from starting afresh.
                return None
            changes, kept = [Change(path, "changed") for path in record.unapplied], ""
            with contextlib.suppress(SandboxError, OSError):
                if client and client.policy.project:
                    changes = self.changes(client)
                    kept = _copy_aside(client, Path(record.root), changes)
        if not changes:
            return None
        names = ", ".join(visible(change.path[:200]) for change in changes[:3])
        more = f" and {len(changes) - 3:,} more" if len(changes) > 3 else ""
        text = f"Changes that were never applied to {record.root} were dropped: {names}{more}."
        return Notice("changes_dropped", f"{text} {kept}".strip())

    # Inside

    def _stored(self) -> ProjectRecord:
        if self._record is None:
            self._record = ProjectRecord.read(self._state_folder) or ProjectRecord()
        return self._record

    @contextlib.contextmanager
    def _working(self, client: Client) -> Iterator[tuple[Mirror, ProjectRecord]]:
        record = self._stored()
        if record.applying:
            Staging(Path(record.applying)).close(client.policy.state_dir)
            record.applying = ""
        mirror, self._mirror = self._mirror, None
        if mirror is None or mirror.client is not client:
            mirror = Mirror(client, record.baseline, self._front_end.progress)
            self._told.clear()
        try:
            yield mirror, record
        except (PolicyError, TransferError):
            self._mirror = mirror
            raise
        else:
            # After any other failure, the guest may know of changes that never reached us.
            self._mirror = mirror
        finally:
            self._save(mirror, record)

    @contextlib.contextmanager
    def _reviewing(self, client: Client) -> Iterator[tuple[Mirror, ProjectRecord]]:
        if not client.policy.project:
            text, fix = "This sandbox has no project.", ChangeSetting("project", ".")
            raise PolicyError(
                Notice("no_project", text, fix, "Give it one with {}", client.wording)
            )
        with self._lock, self._working(client) as (mirror, record):
            mirror.look()
            if not mirror.complete:
                raise TransferError(_TOO_MANY)
            self._follow(mirror, record, client.policy)
            yield mirror, record

    def _save(self, mirror: Mirror, record: ProjectRecord) -> None:
        if mirror.client.policy.project and mirror.complete:
            record.unapplied = [change.path for change in self._changes(mirror, mirror.differing)]
        state = replace(record, baseline={}, shown=dict(record.shown))
        if (mirror.baseline_changed or state != self._saved) and self._state_folder.is_dir():
            record.write(self._state_folder)
            mirror.baseline_changed, self._saved = False, state

    def _scan(self, policy: SandboxPolicy) -> Scan:
        root = _root(policy)
        folder.check_root(root)
        if self._scanner is None or (self._scanner.root, self._scanner.policy) != (root, policy):
            self._scanner = Scanner(root, policy)
            if self._as_recorded:
                self._scanner.exclusions.claimed |= self._stored().claimed
        return self._scanner.scan()

    def _follow(self, mirror: Mirror, record: ProjectRecord, policy: SandboxPolicy) -> None:
        root, found = _root(policy), self._scan(policy)
        for source, inode in self._mounted.items():
            path = source.relative_to(root).as_posix() if source.is_relative_to(root) else ""
            # One that was replaced by a rename is another file than the mount shows, and is copied.
            if (now := found.paths.get(path)) and now.kind == "file" and now.signature[2] == inode:
                found.paths[path] = now._replace(kind="mounted", target=f"{MOUNT_FOLDER}/{path}")
        sizes = {path: each.size for path, each in found.paths.items() if each.kind == "file"}
        advice = "Large files are mounted at the next restart." if self._can_mount else ""
        folder.check_size(root, sizes, policy, advice)
        self._host, record.root = found, str(root)
        record.settings = {name: getattr(policy, name) for name in _NEEDED_TO_START}
        record.settings["packages"] = list(policy.packages)
        record.claimed = self._scanner.exclusions.claimed if self._scanner else {}
        if self._front_end.in_notebook and (notebook := open_notebook()):
            record.notebook = os.path.realpath(notebook.path())
        mirror.follow(root, found.paths)
        self._tell_what_is_not_shown(mirror)

    def _tell_what_is_not_shown(self, mirror: Mirror) -> None:
        host, backlog = self._host.paths, mirror.client.backlog
        conflicts = self._changes(mirror, mirror.conflicts & mirror.differing)
        if news := [c for c in conflicts if self._is_news((c.path, host.get(c.path)))]:
            text = (
                f"Changed both on the host and in the sandbox, which keeps its own: "
                f"{', '.join(visible(change.path[:200]) for change in news[:3])}."
            )
            backlog.add(Notice("conflict", text, RunCommand("diff"), "Compare them with {}"))
        if paths := [path for path in sorted(mirror.unreadable) if self._is_news(path)]:
            names = ", ".join(map(visible, paths[:3]))
            backlog.add(Notice("files_left_out", f"Left out of the project (unreadable): {names}."))

    def _is_news(self, what: object) -> bool:
        known = what in self._told
        self._told.add(what)
        return not known

    def _refused_write(self, result: Result) -> list[Notice]:
        complaint = (result.error.message if result.error else "") + result.stderr[-2000:]
        if not re.search("read-?only|permission denied", complaint, re.IGNORECASE):
            return []
        mounted = [path for path, each in self._host.paths.items() if each.kind == "mounted"]
        named = [path for path in mounted if posixpath.basename(path) in complaint + result.command]
        if not named:
            return []
        text = (
            f"{visible(named[0])} is too large to copy, so the sandbox has it read-only. Write to "
            "another name, or to a new file that you then rename to it."
        )
        return [Notice("large_file_is_read_only", text)]

    def _is_ours(self, mirror: Mirror, path: str) -> bool:
        """Whether a path is part of the project, and not left out or out of sight."""
        if self._scanner is None or not mirror.is_followed(path):
            return False
        seen, parts = mirror.seen.get(path), path.split("/")
        prefixes = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
        if any(prefix in self._host.left_out for prefix in prefixes):
            return False
        return not self._scanner.exclusions.reason(path, bool(seen and seen.kind == "folder"))

    def _changes(self, mirror: Mirror, paths: set[str]) -> list[Change]:
        record = self._stored()
        found = []
        for path in sorted(paths):
            seen, original = mirror.seen.get(path), record.baseline.get(path)
            kind = _kind(seen.kind if seen else "", original.kind if original else "")
            is_notebook = f"{record.root}/{path}".casefold() == record.notebook.casefold()
            if kind and not is_notebook and self._is_ours(mirror, path):
                found.append(Change(path, kind))
        return found

    def _select(
        self, mirror: Mirror, paths: Sequence[str], must_exist: bool
    ) -> tuple[list[Change], list[str]]:
        """Return the changes at or under these paths, and the paths as the project spells them."""
        changes = self._changes(mirror, mirror.differing)
        scopes = [self._scope(mirror, path, changes, must_exist) for path in paths] or [""]
        return [c for c in changes if any(within(c.path, scope) for scope in scopes)], scopes

    def _scope(self, mirror: Mirror, given: str, changes: list[Change], must_exist: bool) -> str:
        root = self._stored().root
        if within(given, root):
            given = WORKSPACE + given.removeprefix(root)
        starts = (WORKSPACE, self.first_cwd(mirror.client.policy))
        full = [posixpath.normpath(posixpath.join(start, given)) for start in starts]
        options = [path[len(WORKSPACE) + 1 :] for path in full if within(path, WORKSPACE)]
        for scope in options:
            if any(within(change.path, scope) for change in changes):
                return scope
        for scope in options:
            if not scope or (not must_exist and {scope} & {*mirror.seen, *mirror.differing}):
                return scope
        if not options:
            raise TransferError(f"{given!r} is outside the project, so nothing was done.")
        assert self._scanner
        if why := self.why_left_out(options[0]) or self._scanner.exclusions.reason(options[0]):
            raise TransferError(f"{given!r} is {why}, so it is no part of the project.")
        guess = suggest(options[0], [change.path for change in changes[:2000]])
        raise TransferError(
            f"There is no change to {given!r}, so nothing was done. Links and the open notebook "
            f"never count as changes.{guess}"
        )

    def _end_review(self, mirror: Mirror, record: ProjectRecord) -> None:
        """Forget what was shown of changes that are over. With none left, the review is too."""
        record.shown = {p: shown for p, shown in record.shown.items() if p in mirror.differing}
        if not record.shown:
            record.reviewed = []


_TOO_MANY = (
    f"/workspace holds over {MAX_PATHS:,} files, so changes to the project can't be followed. "
    "Delete some, or move them to a hidden folder or to the home."
)


def _root(policy: SandboxPolicy) -> Path:
    return Path(os.path.realpath(policy.project or ""))


def _kind(now: str, before: str) -> Kind | None:
    """Links are never changes. A large file's link may have been moved, so it is never deleted."""
    if now == "file" and before != "link":
        return "changed" if before in ("file", "mounted") else "added"
    return "deleted" if before == "file" and now in ("", "folder") else None


def _must_be_named(root: Path, change: Change) -> bool:
    if change.kind == "deleted":
        return False
    return might_run(change.path) or (
        os.path.isfile(root / change.path) and os.access(root / change.path, os.X_OK)
    )


def _copy_aside(client: Client, root: Path, changes: list[Change]) -> str:
    written = [change.path for change in changes if change.kind != "deleted"]
    if not written:
        return ""
    target = new_backup_folder(client.policy.state_dir, root, "unapplied")
    budget, copied = min(MAX_RESCUED, free_space(str(target))), 0
    for path in written:
        try:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            budget -= apply.fetch(client, path, target / path, budget).size + 4096
            copied += 1
        except OSError:
            with contextlib.suppress(OSError):
                (target / path).unlink()
    which = "them" if copied == len(written) else f"{copied:,} of them"
    return f"A copy of {which} is in {target}" if copied else ""
