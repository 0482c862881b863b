"""``Project``: one sandbox's project, from each container's start to the review of its changes."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..client.client import Client
from ..config.mounts import WORKSPACE, Mount, notebook_folder
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import PolicyError, SandboxError, TransferError
from ..notices import ChangeSetting, Notice
from ..protocol.messages import Done
from ..protocol.project_messages import HoldStill
from ..results import Result
from ..runtime.front_end import FrontEnd
from ..runtime.naming import open_notebook
from ..storage.fingerprint import birth_time
from ..storage.record import Original, ProjectRecord, read_baseline
from ..storage.store import Store
from ..system import waiting
from ..system.formats import DamagedFormat, UnreadableFormat
from . import folder, reports
from .apply import Staging
from .backup import Backup, untold
from .changes import Applied, Change, listed
from .folder import MOUNT_FOLDER, Scan, Scanner
from .mirror import Mirror
from .review import Review

_NEEDED_FOR_REVIEW = (
    *("image", "base_image", "dockerfile", "packages", "platform", "user", "runtime"),
    *("memory", "disk", "key_files"),
)
MAX_LISTED = 1000


class Project:
    """Owns the record of the project, for as long as the runtime holds the store's lock.

    Any thread may call any method, and they take turns. With no project, and no trace of an earlier
    one, each does nothing.
    """

    def __init__(self, store: Store, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self.disown(store)

    def disown(self, store: Store) -> None:
        """Begin afresh, as a fork of the host must: another thread may have held the lock."""
        self._lock = threading.RLock()
        self._resumed, self._pauses = waiting.Condition(self._lock), 0
        self._forget(store)

    def open(self, store: Store) -> None:
        """Read the record anew at the next use."""
        with self._lock:
            self._forget(store)

    def _forget(self, store: Store) -> None:
        self._store = store
        self._record: ProjectRecord | None = None
        self._saved: object = None
        self._mirror: Mirror | None = None
        self._scanner: Scanner | None = None
        self._host = Scan()
        self._mounted: dict[Path, int] = {}
        """The inode of each file that the present container has mounted."""
        self._can_mount = False
        self._was_loaded = False
        self._told: set[object] = set()

    # Starting a container

    def check(self, policy: SandboxPolicy, engine: Engine | None = None) -> list[Mount]:
        """Refuse a project that can't be given, and return the mounts that this one needs."""
        if not policy.project:
            return []
        with self._lock:
            root = _root(policy)
            found, baseline = self._scan(root, policy), self._baseline_for(root)
            copied = {path for path, original in baseline.items() if original.kind == "file"}
            can_mount = engine is None or engine.sees_host_files()
            large = folder.too_large_to_copy(found, copied) if can_mount else []
            sizes = folder.still_to_copy(found, baseline)
            sizes = {path: size for path, size in sizes.items() if path not in large}
            folder.check_size(root, sizes, policy)
            return [Mount(root / path, f"{MOUNT_FOLDER}/{path}") for path in large]

    def mounts_for_start(self, policy: SandboxPolicy, engine: Engine) -> list[Mount]:
        mounts = self.check(policy, engine)
        self._mounted = {Path(mount.source): os.stat(mount.source).st_ino for mount in mounts}
        self._can_mount = bool(mounts) or (bool(policy.project) and engine.sees_host_files())
        return mounts

    @property
    def has_mounts(self) -> bool:
        return bool(self._mounted)

    def first_cwd(self, policy: SandboxPolicy) -> str:
        """A notebook's cells start in its own folder, wherever that is in the project."""
        if policy.project and policy.cwd == WORKSPACE and self._front_end.follows_notebook:
            root, beside = _root(policy), notebook_folder().resolve()
            if beside.is_relative_to(root):
                return posixpath.normpath(f"{WORKSPACE}/{beside.relative_to(root).as_posix()}")
        return policy.cwd

    def started(self) -> None:
        """From here on, a kill leaves the record not knowing what the sandbox holds."""
        with self._lock, contextlib.suppress(UnreadableFormat):
            if (record := self._stored()).work is not None:
                record.work = None
                self._store.write(record)

    # Around each call

    def refresh(self, client: Client) -> None:
        """Bring in what has changed on the host."""
        policy = client.policy
        with self._lock:
            if policy.project:
                with self._working(client) as (mirror, record):
                    self._told.discard(("withdrawn", client))
                    self._follow(mirror, record, policy)
            elif self._stored().root or self._stored().baseline:
                if is_covered(policy) or ("withdrawn", client) in self._told:
                    return
                with self._working(client) as (mirror, record):
                    self._withdraw(mirror, record)
                    self._told.add(("withdrawn", client))
            self._was_loaded = False

    def after_call(self, client: Client, result: Result) -> list[Notice]:
        """Return the notices of what a call has done to the project's files."""
        if not client.policy.project:
            return []
        with self._lock, contextlib.suppress(SandboxError, OSError):
            with self._working(client) as (mirror, _):
                mirror.look()
                written, mirror.written = mirror.written, set()
                changes = self._review(mirror).changes(among=written)
            notices = reports.refused_write(result, self._host)
            if self._is_news(("earlier copies", root := self._stored().root)):
                for notice in untold(client.policy.state_dir, root):
                    notices.append(notice)
                    if not self._front_end.shows_notices:
                        self._front_end.warn(notice)
            if changes:
                notices.append(reports.changed(changes))
            behind = written & mirror.work() - {each.path for each in changes} if written else ()
            if news := [path for path in behind if self._is_news(("behind", path))]:
                notices.append(reports.stays_behind(self._why_behind(mirror, news, 3), len(news)))
            if not mirror.complete and self._is_news("too many"):
                notices.append(Notice("too_many_files", reports.TOO_MANY))
            return notices
        return []

    def why_left_out(self, path: str) -> str:
        """Say why the sandbox lacks this file or folder of the project. Empty if it shouldn't."""
        return self._host.why_left_out(path)

    # Review

    def root(self, policy: SandboxPolicy) -> str:
        """Return the folder that a review writes to: the project, or else the last one."""
        return str(_root(policy)) if policy.project else self.waiting()[0]

    def waiting(self) -> tuple[str, int]:
        """Return the record's folder, and how many changes to it were last seen. It never waits."""
        with contextlib.suppress(UnreadableFormat):
            if record := self._record or self._store.read(ProjectRecord):
                return record.root, len(record.unapplied)
        return "", 0

    def staying_behind(self, client: Client) -> dict[str, str]:
        """Return what code has written that is no change, with the reasons."""
        with self._reviewing(client) as review:
            paths = review.mirror.work() - {change.path for change in review.changes()}
            return self._why_behind(review.mirror, paths, MAX_LISTED)

    def changes(self, client: Client) -> list[Change]:
        with self._reviewing(client) as review:
            return review.changes()

    def diff(self, client: Client, paths: Sequence[str]) -> str:
        with self._reviewing(client) as review:
            return review.diff(paths, self.first_cwd(client.policy))

    def apply(self, client: Client, paths: Sequence[str], overwrite: bool) -> Applied:
        with self._reviewing(client) as review:
            mirror, record, cwd = review.mirror, review.record, self.first_cwd(client.policy)
            applied = review.apply(paths, cwd, overwrite, lambda: self._save(mirror, record))
            if applied.changes and client.policy.project:
                # It is done, even if that took the project past a limit. The next call tells.
                with contextlib.suppress(PolicyError):
                    self._follow(mirror, record, client.policy)
            return applied

    def discard(self, client: Client, paths: Sequence[str]) -> list[Change]:
        with self._reviewing(client) as review:
            return review.discard(paths, self.first_cwd(client.policy))

    # Checkpoints, and the end of the files

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """While files are saved or swapped, a copy or a look would part them from the baseline."""
        with self._lock:
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                self._resumed.notify_all()

    def export_baseline(self) -> bytes | None:
        """Return what a checkpoint keeps, so that its files never read as changes of their own."""
        with self._lock:
            record = self._stored()
            if not (record.root or record.baseline):
                return None
            return json.dumps([record.root, record.folder_id, record.baseline]).encode()

    def files_replaced(self, baseline: bytes | None) -> None:
        """The sandbox's files are now a checkpoint's, or none. Its baseline comes with them."""
        with self._lock:
            record = self._even_if_damaged()
            stored = json.loads(baseline) if baseline else ["", [], {}]
            # Up to version 2, a checkpoint has the baseline alone.
            if isinstance(stored, list):
                record.root, record.folder_id, stored = stored
            record.baseline = read_baseline(stored)
            record.shown, record.reviewed, record.unapplied = {}, [], []
            # Whatever a checkpoint lacks of its baseline had been deleted.
            record.absent, record.removing = list(record.baseline), False
            self._mirror, self._saved, self._was_loaded = None, None, bool(baseline)
            self._told.clear()
            if baseline or (self._store.folder / ProjectRecord.FILE).exists():
                self._store.write(record)

    def take_stock(self, client: Client) -> None:
        """Record all that a sandbox holds as it stops. It waits for no other thread."""
        if is_covered(client.policy) or not self._lock.acquire(blocking=False):
            return
        try:
            if self._stored().root and not self._pauses:
                client.request(HoldStill(still=True), Done)
                with self._working(client) as (mirror, record):
                    mirror.look()
                    record.work = len(mirror.work() | mirror.deleted()) if mirror.complete else None
        except (SandboxError, OSError):
            pass
        finally:
            self._lock.release()

    def may_have_work(self) -> bool:
        with self._lock, contextlib.suppress(DamagedFormat):
            return self._stored().may_have_work()
        return True

    def recorded_settings(self) -> dict[str, Any]:
        with self._lock:
            return self._even_if_damaged().settings

    def keep(self, client: Client, root: str = "", *, in_load: bool = False) -> Backup:
        """Copy aside what only the sandbox has, while its processes are held still.

        ``root`` is the folder if the record has lost it. ``in_load`` is for the load that has
        paused the project: what its checkpoint has is left out.
        """
        with self._lock:
            record = self._even_if_damaged()
            record.root = record.root or root
            with self._working(client, paused=in_load) as (mirror, _):
                mirror.look()
                return self._backup(mirror, deletions=not in_load)

    # Inside

    def _stored(self) -> ProjectRecord:
        if self._record is None:
            self._record = self._store.read(ProjectRecord) or ProjectRecord()
        return self._record

    def _even_if_damaged(self) -> ProjectRecord:
        """With no baseline every file counts as work, so the user can reset, and lose none."""
        try:
            return self._stored()
        except DamagedFormat:
            self._record = ProjectRecord()
            return self._record

    @contextlib.contextmanager
    def _working(
        self, client: Client, *, paused: bool = False
    ) -> Iterator[tuple[Mirror, ProjectRecord]]:
        self._resumed.wait_for(lambda: paused or not self._pauses)
        record = self._stored()
        if record.applying:
            Staging(Path(record.applying)).close(client.policy.state_dir)
            record.applying = ""
        mirror, self._mirror = self._mirror, None
        if mirror is None or mirror.client is not client:
            mirror = Mirror(client, record.baseline, self._front_end.progress)
            self._told.clear()
            _forget_vanished(mirror, record)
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
    def _reviewing(self, client: Client) -> Iterator[Review]:
        policy = client.policy
        if not self.root(policy) or is_covered(policy):
            text, fix = "This sandbox has no project.", ChangeSetting("project", ".")
            raise PolicyError(
                Notice("no_project", text, fix, "Give it one with {}").worded(client.wording)
            )
        with self._lock, self._working(client) as (mirror, record):
            mirror.look()
            if not mirror.complete:
                raise TransferError(reports.TOO_MANY)
            if policy.project:
                self._follow(mirror, record, policy)
            else:
                self._told.discard(("withdrawn", client))
                self._host = self._scan(Path(record.root), policy)
                mirror.compare(Path(record.root), self._host.paths)
            yield self._review(mirror)

    def _review(self, mirror: Mirror) -> Review:
        exclusions = self._scanner.exclusions if self._scanner else None
        return Review(mirror, self._stored(), self._host, exclusions)

    def _save(self, mirror: Mirror, record: ProjectRecord) -> None:
        if self._scanner and mirror.complete:
            record.unapplied = [change.path for change in self._review(mirror).changes()]
        if mirror.complete:
            record.absent = sorted(path for path in mirror.differing if path not in mirror.seen)
        state = replace(record, baseline={}, shown=dict(record.shown))
        if (mirror.baseline_changed or state != self._saved) and self._store.folder.is_dir():
            self._store.write(record)
            mirror.baseline_changed, self._saved = False, state

    def _scan(self, root: Path, policy: SandboxPolicy) -> Scan:
        folder.check_root(root)
        if self._scanner is None or (self._scanner.root, self._scanner.policy) != (root, policy):
            self._scanner = Scanner(root, policy)
            if not policy.project:
                # What the settings kept out when it was given stays out.
                self._scanner.exclusions.claimed |= self._stored().claimed
        return self._scanner.scan()

    def _follow(self, mirror: Mirror, record: ProjectRecord, policy: SandboxPolicy) -> None:
        root = _root(policy)
        found = self._scan(root, policy)
        for source, inode in self._mounted.items():
            path = source.relative_to(root).as_posix() if source.is_relative_to(root) else ""
            # One that was replaced by a rename is another file than the mount shows, and is copied.
            if (now := found.paths.get(path)) and now.kind == "file" and now.signature[2] == inode:
                found.paths[path] = now._replace(kind="mounted", target=f"{MOUNT_FOLDER}/{path}")
            elif path and found.why_left_out(path) and self._is_news(("mounted", path)):
                mirror.client.backlog.add(reports.still_mounted(path))
        if not mirror.is_in_step_with(found.paths):
            advice = "Large files are mounted at the next restart." if self._can_mount else ""
            folder.check_size(
                root, folder.still_to_copy(found, self._baseline_for(root)), policy, advice
            )
        if _is_elsewhere(record, root):
            self._leave(mirror, record, root)
        if self._is_news(("folder", root)):
            record.folder_id = _folder_id(root)
        if self._is_news(("masks", *mirror.client.masks.forms)):
            record.private = record.private | mirror.client.masks.digests(self._store.folder.name)
        self._host, record.root = found, str(root)
        record.settings = {name: getattr(policy, name) for name in _NEEDED_FOR_REVIEW}
        record.claimed = self._scanner.exclusions.claimed if self._scanner else {}
        if self._front_end.follows_notebook and (notebook := open_notebook()):
            record.notebook = os.path.realpath(notebook.path())
        mirror.follow(root, found.paths)
        self._tell_what_is_not_shown(mirror)

    def _baseline_for(self, root: Path) -> dict[str, Original]:
        return {} if _is_elsewhere(self._stored(), root) else self._stored().baseline

    def _leave(self, mirror: Mirror, record: ProjectRecord, root: Path) -> None:
        """Changes belong to the folder that they were made for, so another never gets them."""
        mirror.look()
        old, paths = Path(record.root), mirror.differing | mirror.closed()
        if paths and old.is_relative_to(root) and mirror.complete:
            with self._removing(mirror, record):
                mirror.move_into(old.relative_to(root).as_posix())
                record.root = str(root)
        elif paths or not mirror.complete:
            _refuse_switch(old, mirror.open_files().writing)
            backup = self._backup(mirror, deletions=True)
            try:
                with self._removing(mirror, record):
                    mirror.restore(root, {}, paths)
            finally:
                backup.tell(self._front_end.warn)
            mirror.look()
            _refuse_switch(old, mirror.work())
        record.shown, record.reviewed = {}, []
        self._told.clear()

    def _backup(self, mirror: Mirror, *, deletions: bool) -> Backup:
        backup = Backup(mirror, self._stored().root, owner=self._store.folder.name[-8:])
        if deletions:
            backup.dropped |= mirror.deleted()
        return backup

    def _withdraw(self, mirror: Mirror, record: ProjectRecord) -> None:
        mirror.look()
        files = sum(each.kind != "folder" for each in record.baseline.values())
        with self._removing(mirror, record):
            mirror.withdraw()
        files -= sum(each.kind != "folder" for each in record.baseline.values())
        if files and self._was_loaded:
            mirror.client.backlog.add(reports.withdrawn(files))
        if mirror.complete and not (record.baseline or mirror.work()):
            record.root, record.unapplied = "", []

    @contextlib.contextmanager
    def _removing(self, mirror: Mirror, record: ProjectRecord) -> Iterator[None]:
        """If the block is cut short, what it has taken out doesn't read as deleted."""
        record.removing = True
        self._save(mirror, record)
        yield
        record.removing = False

    def _why_behind(self, mirror: Mirror, paths: Collection[str], limit: int) -> dict[str, str]:
        assert self._scanner
        found = {}
        for path in sorted(paths)[:limit]:
            kind, original = mirror.seen[path].kind, self._stored().baseline.get(path)
            is_folder = kind not in ("file", "link")
            why = self._host.why_left_out(path) or self._scanner.exclusions.reason(path, is_folder)
            if is_folder:
                found[f"{path}/"] = why or "an environment, or unreadable"
            elif kind == "link" or (original and original.kind == "link"):
                found[path] = why or ("a link" if kind == "link" else "in place of a link")
            else:
                found[path] = why or "the open notebook"
        return found

    def _tell_what_is_not_shown(self, mirror: Mirror) -> None:
        host, backlog = self._host.paths, mirror.client.backlog
        conflicts = self._review(mirror).changes(among=mirror.conflicts)
        if news := [c for c in conflicts if self._is_news((c.path, host.get(c.path)))]:
            backlog.add(reports.conflict([change.path for change in news]))
        if paths := [path for path in sorted(mirror.unreadable) if self._is_news(path)]:
            backlog.add(reports.unreadable(paths))

    def _is_news(self, what: object) -> bool:
        known = what in self._told
        self._told.add(what)
        return not known


def is_covered(policy: SandboxPolicy) -> bool:
    """Whether /workspace is a mount, and so holds files of the host's in place of the copy."""
    return any(mount.target == WORKSPACE for mount in policy.mounts)


def _folder_id(root: Path) -> list[int]:
    """Inodes are used again, so one counts only with its time of birth."""
    info = root.stat()
    return [info.st_ino, born] if (born := birth_time(str(root), info)) else []


def _is_elsewhere(record: ProjectRecord, root: Path) -> bool:
    """Whether the record is of another folder. One that was renamed or moved is the same."""
    return record.root not in ("", str(root)) and (record.folder_id or None) != _folder_id(root)


def _refuse_switch(old: Path, busy: Collection[str]) -> None:
    if busy:
        raise PolicyError(
            f"The sandbox is still writing to its copy of {old}: {listed(busy)}. Close those, end "
            "its jobs or restart it, and then give it the other folder."
        )


def _forget_vanished(mirror: Mirror, record: ProjectRecord) -> None:
    """Files that the host or the engine took away are copied again, and never read as deleted."""
    is_empty = not any(state.kind == "file" for state in mirror.seen.values())
    if not mirror.complete or not (record.removing or is_empty):
        return
    absent = set(record.absent)
    vanished = [
        path for path in mirror.differing - mirror.seen.keys() - absent if mirror.is_followed(path)
    ]
    if not (record.removing or any(record.baseline[path].kind == "file" for path in vanished)):
        return
    if mirror.client.policy.project and not record.removing:
        lost = [path for path in record.unapplied if path not in absent]
        mirror.client.backlog.add(reports.copied_again(lost))
    for path in vanished:
        mirror.settle(path, None)
    record.removing = False


def _root(policy: SandboxPolicy) -> Path:
    return Path(os.path.realpath(policy.project or ""))
