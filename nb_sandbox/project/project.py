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

from ..client.client import Client
from ..config.mounts import WORKSPACE, Mount, notebook_folder
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import PolicyError, SandboxError, TransferError
from ..notices import ChangeSetting, Notice, RunCommand
from ..protocol.project_messages import MAX_PATHS
from ..results import Result
from ..runtime.front_end import FrontEnd
from ..runtime.naming import open_notebook
from ..storage.record import ProjectRecord, read_baseline
from ..storage.store import Store
from ..system import waiting
from ..system.cancellation import Scope
from . import folder
from .apply import Staging
from .changes import Applied, Change, summarize, visible
from .folder import MOUNT_FOLDER, Scan, Scanner
from .mirror import Mirror
from .review import Review

_NEEDED_TO_START = (
    *("image", "base_image", "dockerfile", "packages", "platform", "user", "runtime"),
    *("memory", "disk"),
)


class Project:
    """Owns the record of the project, for as long as the runtime holds the store's lock.

    Any thread may call any method, and they take turns. With no project, and no trace of an earlier
    one, each does nothing.
    """

    def __init__(self, store: Store, front_end: FrontEnd) -> None:
        self.as_recorded = False
        """It is opened only for a review, with none of the settings that shaped the project."""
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
            root, found = _root(policy), self._scan(policy)
            baseline = self._stored().baseline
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
                    record.removing = True
                    self._save(mirror, record)
                    files = sum(each.kind != "folder" for each in record.baseline.values())
                    mirror.withdraw()
                    record.removing = False
                    files -= sum(each.kind != "folder" for each in record.baseline.values())
                    if files and self._was_loaded:
                        client.backlog.add(_withdrawn(files))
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
        return self._host.why_left_out(path)

    # Review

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
            if applied.changes:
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
            # Whatever a checkpoint lacks of its baseline had been deleted.
            record.absent, record.removing = list(record.baseline), False
            self._mirror, self._saved, self._was_loaded = None, None, bool(baseline)
            self._told.clear()
            if record.baseline or (self._store.folder / ProjectRecord.FILE).exists():
                self._store.write(record)

    def take_stock(self, client: Client) -> None:
        """Record what jobs have changed since the last call. It waits for no other thread."""
        if not client.policy.project or not self._lock.acquire(blocking=False):
            return
        try:
            if self._mirror and self._mirror.client is client and not self._pauses:
                with self._working(client) as (mirror, _):
                    # In a scope of its own, because the caller's may have been cancelled.
                    Scope().run(mirror.look)
        except (SandboxError, OSError):
            pass
        finally:
            self._lock.release()

    def digests(self, client: Client, changes: list[Change]) -> dict[str, str]:
        """Return the digest of each of these files that the sandbox has now."""
        with self._lock, self._working(client) as (mirror, _):
            mirror.look()
            return mirror.digests(change.path for change in changes)

    def has_unapplied(self) -> bool:
        with self._lock, contextlib.suppress(SandboxError):
            return bool(self._stored().unapplied)
        return False

    def unapplied(self, client: Client | None) -> tuple[str, list[Change]]:
        """Return the folder and its changes: the present ones if possible, else the last seen."""
        with self._lock:
            try:
                record = self._stored()
            except SandboxError:
                # A damaged record must not keep the user from starting afresh.
                return "", []
            if client:
                with contextlib.suppress(SandboxError, OSError):
                    changes = self.changes(client)
                    return record.root, changes
            absent = set(record.absent)
            return record.root, [
                Change(path, "deleted" if path in absent else "changed")
                for path in record.unapplied
            ]

    # Inside

    def _stored(self) -> ProjectRecord:
        if self._record is None:
            self._record = self._store.read(ProjectRecord) or ProjectRecord()
        return self._record

    @contextlib.contextmanager
    def _working(self, client: Client) -> Iterator[tuple[Mirror, ProjectRecord]]:
        self._resumed.wait_for(lambda: not self._pauses)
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
        if not client.policy.project:
            text, fix = "This sandbox has no project.", ChangeSetting("project", ".")
            raise PolicyError(
                Notice("no_project", text, fix, "Give it one with {}").worded(client.wording)
            )
        with self._lock, self._working(client) as (mirror, record):
            mirror.look()
            if not mirror.complete:
                raise TransferError(_TOO_MANY)
            self._follow(mirror, record, client.policy)
            yield self._review(mirror)

    def _review(self, mirror: Mirror) -> Review:
        exclusions = self._scanner.exclusions if self._scanner else None
        return Review(mirror, self._stored(), self._host, exclusions)

    def _save(self, mirror: Mirror, record: ProjectRecord) -> None:
        if mirror.client.policy.project and mirror.complete:
            record.unapplied = [change.path for change in self._review(mirror).changes()]
        if mirror.complete:
            record.absent = sorted(path for path in mirror.differing if path not in mirror.seen)
        state = replace(record, baseline={}, shown=dict(record.shown))
        if (mirror.baseline_changed or state != self._saved) and self._store.folder.is_dir():
            self._store.write(record)
            mirror.baseline_changed, self._saved = False, state

    def _scan(self, policy: SandboxPolicy) -> Scan:
        root = _root(policy)
        folder.check_root(root)
        if self._scanner is None or (self._scanner.root, self._scanner.policy) != (root, policy):
            self._scanner = Scanner(root, policy)
            if self.as_recorded:
                self._scanner.exclusions.claimed |= self._stored().claimed
        return self._scanner.scan()

    def _follow(self, mirror: Mirror, record: ProjectRecord, policy: SandboxPolicy) -> None:
        root, found = _root(policy), self._scan(policy)
        for source, inode in self._mounted.items():
            path = source.relative_to(root).as_posix() if source.is_relative_to(root) else ""
            # One that was replaced by a rename is another file than the mount shows, and is copied.
            if (now := found.paths.get(path)) and now.kind == "file" and now.signature[2] == inode:
                found.paths[path] = now._replace(kind="mounted", target=f"{MOUNT_FOLDER}/{path}")
            elif path and found.why_left_out(path) and self._is_news(("mounted", path)):
                mirror.client.backlog.add(_still_mounted(path))
        if not mirror.is_in_step_with(found.paths):
            advice = "Large files are mounted at the next restart." if self._can_mount else ""
            folder.check_size(root, folder.still_to_copy(found, record.baseline), policy, advice)
        self._host, record.root = found, str(root)
        settings = {name: getattr(policy, name) for name in _NEEDED_TO_START}
        settings["packages"] = list(policy.packages)
        if not self.as_recorded:
            # For a review to mask their values. It runs without them.
            settings |= {"env_file": policy.env_file, "forward_env": list(policy.forward_env)}
        record.settings = record.settings | settings
        record.claimed = self._scanner.exclusions.claimed if self._scanner else {}
        if self._front_end.follows_notebook and (notebook := open_notebook()):
            record.notebook = os.path.realpath(notebook.path())
        mirror.follow(root, found.paths)
        self._tell_what_is_not_shown(mirror)

    def _tell_what_is_not_shown(self, mirror: Mirror) -> None:
        host, backlog = self._host.paths, mirror.client.backlog
        conflicts = self._review(mirror).changes(among=mirror.conflicts)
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


_TOO_MANY = (
    f"/workspace holds over {MAX_PATHS:,} files, so changes to the project can't be followed. "
    "Delete some, or move them to a hidden folder or to the home."
)


def _withdrawn(files: int) -> Notice:
    count = "1 file" if files == 1 else f"{files:,} files"
    text = (
        f"The checkpoint had {count} of a project, which this sandbox doesn't get, since it has "
        "no project. Give it that folder as its project."
    )
    return Notice("project_withdrawn", text)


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
        text = "The sandbox's files had gone, so the project is copied in again."
        if lost := [visible(path[:200]) for path in record.unapplied if path not in absent]:
            more = f" and {len(lost) - 3:,} more" if len(lost) > 3 else ""
            text += f" The changes to these went with them: {', '.join(lost[:3])}{more}."
        mirror.client.backlog.add(Notice("project_copied_again", text))
    for path in vanished:
        mirror.settle(path, None)
    record.removing = False


def _still_mounted(path: str) -> Notice:
    text = (
        f"{visible(path[:200])} is now left out of the project, but it was mounted, so the sandbox "
        f"can read it in {MOUNT_FOLDER} until its next restart."
    )
    return Notice("still_mounted", text)


def _root(policy: SandboxPolicy) -> Path:
    return Path(os.path.realpath(policy.project or ""))
