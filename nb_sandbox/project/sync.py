"""``Sync``: which folder a sandbox's files are a copy of, and the record that keeps that true."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ..client.client import Client
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import PolicyError, TransferError
from ..protocol.project_messages import PathState
from ..runtime.front_end import FrontEnd
from ..runtime.naming import open_notebook
from ..storage.fingerprint import birth_time
from ..storage.record import Original, ProjectRecord, read_baseline
from ..storage.store import Store
from ..system.formats import DamagedFormat
from . import folder, reports, staging
from .backup import Backup, NoCopy
from .changes import listed
from .folder import MOUNT_FOLDER, Scan, Scanner
from .mirror import Mirror
from .review import Review

_NEEDED_FOR_REVIEW = (
    *("image", "base_image", "dockerfile", "platform", "user", "runtime"),
    *("memory", "disk", "key_files"),
)


class Sync:
    """Owns the project's record, the latest scan of the host, and the present container's mirror.

    Its owner calls it from one thread at a time, but for ``peek``.
    """

    def __init__(self, store: Store, front_end: FrontEnd) -> None:
        self.store, self._front_end = store, front_end
        self.scanner: Scanner | None = None
        self.host = Scan()
        self.mounted: dict[Path, int] = {}
        """The inode of each file that the present container has mounted."""
        self.applied: set[str] = set()
        """The paths that were applied since the last turn began."""
        self._marked: dict[str, Original] = {}
        """The baseline at that time."""
        self._record: ProjectRecord | None = None
        self._saved: object = None
        self._mirror: Mirror | None = None
        self._withdrawn_from: Client | None = None
        self._can_mount = False
        self._was_loaded = False
        self._told: set[object] = set()

    def peek(self) -> ProjectRecord | None:
        return self._record or self.store.read(ProjectRecord)

    @property
    def record(self) -> ProjectRecord:
        if self._record is None:
            self._record = self.store.read(ProjectRecord) or ProjectRecord()
        return self._record

    def even_if_damaged(self) -> ProjectRecord:
        """With no baseline every file counts as work, so the user can reset, and lose none."""
        try:
            return self.record
        except DamagedFormat:
            self._record = ProjectRecord()
            return self._record

    def check(self, policy: SandboxPolicy, engine: Engine | None = None) -> list[Mount]:
        if not policy.project:
            return []
        root = root_of(policy)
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
        self.mounted = {Path(mount.source): os.stat(mount.source).st_ino for mount in mounts}
        self._can_mount = bool(mounts) or (bool(policy.project) and engine.sees_host_files())
        return mounts

    def export(self, baseline: dict[str, Original]) -> bytes | None:
        record = self.record
        if not (record.root or baseline):
            return None
        return json.dumps([record.root, record.folder_id, baseline]).encode()

    def mark(self) -> None:
        self._marked = dict(self.record.baseline)
        self.applied.clear()

    def marked_baseline(
        self, then: Callable[[str], PathState | None], staying: Collection[str]
    ) -> dict[str, Original]:
        """Return the baseline that goes with the files of a turn's start, which ``then`` gives.

        What the host has edited since differs from it, and so is copied in again. A path that was
        applied is made to read the same way, so that what it held before is no change.
        """
        wanted: dict[str, Original | None] = {path: _original(then(path)) for path in self.applied}
        wanted |= {path: self.record.baseline.get(path) for path in staying}
        return {path: each for path, each in (self._marked | wanted).items() if each}

    def files_rolled_back(self, client: Client, baseline: bytes | None) -> None:
        """Like ``files_replaced``, and it has no file read again that is known to be unchanged."""
        if not (baseline and self._mirror and self._mirror.client is client):
            self.files_replaced(baseline)
            return
        wanted, present = read_baseline(json.loads(baseline)[2]), self.record.baseline
        self._withdrawn_from = None
        with self.working(client) as mirror:
            mirror.look()
            mirror.written.clear()
            for path in wanted.keys() | present.keys():
                if wanted.get(path) != present.get(path):
                    mirror.settle(path, wanted.get(path))

    def files_replaced(self, baseline: bytes | None) -> None:
        record = self.even_if_damaged()
        stored = json.loads(baseline) if baseline else ["", [], {}]
        # Up to version 2, a checkpoint has the baseline alone.
        if isinstance(stored, list):
            record.root, record.folder_id, stored = stored
        record.baseline = read_baseline(stored)
        record.shown, record.reviewed, record.unapplied = {}, [], []
        # Whatever a checkpoint lacks of its baseline had been deleted.
        record.absent, record.removing = list(record.baseline), False
        self._mirror, self._saved, self._was_loaded = None, None, bool(baseline)
        self._withdrawn_from = None
        self._told.clear()
        if baseline or (self.store.folder / ProjectRecord.FILE).exists():
            self.store.write(record)

    @contextlib.contextmanager
    def working(self, client: Client) -> Iterator[Mirror]:
        """The record is saved after the block."""
        record = self.record
        if record.applying:
            client.backlog.add(*staging.recover_version_1(client.policy.state_dir, record.applying))
            record.applying = ""
        mirror, self._mirror = self._mirror, None
        if mirror is None or mirror.client is not client:
            mirror = Mirror(client, record.baseline, self._front_end.progress)
            self._told.clear()
            _forget_vanished(mirror, record)
        try:
            yield mirror
        except (PolicyError, TransferError):
            self._mirror = mirror
            raise
        else:
            # After any other failure, the guest may know of changes that never reached us.
            self._mirror = mirror
        finally:
            self._save(mirror, record)

    def compare(self, mirror: Mirror) -> None:
        """Read the recorded folder for a review, and give the sandbox nothing of it."""
        root = Path(self.record.root)
        mirror.client.backlog.add(*staging.recover(mirror.client.policy.state_dir, root))
        self.host = self._scan(root, mirror.client.policy)
        mirror.compare(root, self.host.paths)

    def has_more_to_withdraw(self, client: Client) -> bool:
        return self._withdrawn_from is not client and bool(self.record.root or self.record.baseline)

    def review(self, mirror: Mirror) -> Review:
        exclusions = self.scanner.exclusions if self.scanner else None
        return Review(mirror, self.record, self.host, exclusions, self.applied)

    def _save(self, mirror: Mirror, record: ProjectRecord) -> None:
        if self.scanner and mirror.complete:
            record.unapplied = [change.path for change in self.review(mirror).changes()]
        if mirror.complete:
            record.absent = sorted(path for path in mirror.differing if path not in mirror.seen)
        state = replace(record, baseline={}, shown=dict(record.shown))
        if (mirror.baseline_changed or state != self._saved) and self.store.folder.is_dir():
            self.store.write(record)
            mirror.baseline_changed, self._saved = False, state

    def _scan(self, root: Path, policy: SandboxPolicy) -> Scan:
        folder.check_root(root)
        if self.scanner is None or (self.scanner.root, self.scanner.policy) != (root, policy):
            self.scanner = Scanner(root, policy)
            if not policy.project:
                # What the settings kept out when it was given stays out.
                self.scanner.exclusions.claimed |= self.record.claimed
        return self.scanner.scan()

    def follow(self, mirror: Mirror) -> None:
        record, policy = self.record, mirror.client.policy
        self._withdrawn_from, self._was_loaded = None, False
        root = root_of(policy)
        mirror.client.backlog.add(*staging.recover(policy.state_dir, root))
        found = self._scan(root, policy)
        for source, inode in self.mounted.items():
            path = source.relative_to(root).as_posix() if source.is_relative_to(root) else ""
            # One that was replaced by a rename is another file than the mount shows, and is copied.
            if (now := found.paths.get(path)) and now.kind == "file" and now.signature[2] == inode:
                found.paths[path] = now._replace(kind="mounted", target=f"{MOUNT_FOLDER}/{path}")
            elif path and found.why_left_out(path) and self.is_news(("mounted", path)):
                mirror.client.backlog.add(reports.still_mounted(path))
        if not mirror.is_in_step_with(found.paths):
            advice = "Large files are mounted at the next restart." if self._can_mount else ""
            folder.check_size(
                root, folder.still_to_copy(found, self._baseline_for(root)), policy, advice
            )
        if _is_elsewhere(record, root):
            self._leave(mirror, record, root)
        if self.is_news(("folder", root)) or record.root != str(root):
            record.folder_id = folder_id(root)
        if self.is_news(("masks", *mirror.client.masks.forms)):
            record.private = record.private | mirror.client.masks.digests(self.store.folder.name)
        self.host, record.root = found, str(root)
        record.settings = {name: getattr(policy, name) for name in _NEEDED_FOR_REVIEW}
        record.claimed = self.scanner.exclusions.claimed if self.scanner else {}
        if self._front_end.follows_notebook and (notebook := open_notebook()):
            record.notebook = os.path.realpath(notebook.path())
        mirror.follow(root, found.paths)
        self._tell_what_is_not_shown(mirror)

    def _baseline_for(self, root: Path) -> dict[str, Original]:
        return {} if _is_elsewhere(self.record, root) else self.record.baseline

    def _leave(self, mirror: Mirror, record: ProjectRecord, root: Path) -> None:
        """Changes belong to the folder that they were made for, so another never gets them."""
        old = Path(record.root)
        # What it went on to write would count as a change to the other folder.
        _refuse_switch(old, "running", mirror.running())
        mirror.look()
        if not mirror.complete:
            raise TransferError(reports.TOO_MANY)
        if old.is_relative_to(root):
            with self._removing(mirror, record):
                mirror.move_into(old.relative_to(root).as_posix())
                record.root, record.folder_id = str(root), folder_id(root)
        else:
            _refuse_switch(old, "writing", mirror.open_files().writing)
            try:
                backup = self.backup(mirror, deletions=True)
            except NoCopy as error:
                raise NoCopy(
                    replace(error.args[0], template="To drop it, reset with {}.")
                ) from None
            try:
                with self._removing(mirror, record):
                    mirror.restore(root, {}, mirror.differing | mirror.closed())
            finally:
                backup.tell(self._front_end.warn)
            mirror.look()
            _refuse_switch(old, "writing", mirror.work())
        record.shown, record.reviewed = {}, []
        self._told.clear()

    def backup(self, mirror: Mirror, *, deletions: bool) -> Backup:
        backup = Backup(mirror, self.record.root, owner=self.store.folder.name[-8:])
        if deletions:
            backup.dropped |= mirror.deleted()
        return backup

    def withdraw(self, mirror: Mirror) -> None:
        """Take out what the sandbox hasn't changed. The folder is forgotten once that is all."""
        record = self.record
        mirror.look()
        files = sum(each.kind != "folder" for each in record.baseline.values())
        with self._removing(mirror, record):
            mirror.withdraw()
        files -= sum(each.kind != "folder" for each in record.baseline.values())
        if files and self._was_loaded:
            mirror.client.backlog.add(reports.withdrawn(files))
        if mirror.complete and not (record.baseline or mirror.work()):
            record.root, record.unapplied = "", []
        self._withdrawn_from, self._was_loaded = mirror.client, False

    @contextlib.contextmanager
    def _removing(self, mirror: Mirror, record: ProjectRecord) -> Iterator[None]:
        """If the block is cut short, what it has taken out doesn't read as deleted."""
        record.removing = True
        self._save(mirror, record)
        yield
        record.removing = False

    def _tell_what_is_not_shown(self, mirror: Mirror) -> None:
        host, backlog = self.host.paths, mirror.client.backlog
        conflicts = self.review(mirror).changes(among=mirror.conflicts)
        if news := [c for c in conflicts if self.is_news((c.path, host.get(c.path)))]:
            backlog.add(reports.conflict([change.path for change in news]))
        if paths := [path for path in sorted(mirror.unreadable) if self.is_news(path)]:
            backlog.add(reports.unreadable(paths))

    def is_news(self, what: object) -> bool:
        known = what in self._told
        self._told.add(what)
        return not known


def _original(state: PathState | None) -> Original | None:
    """It has no signature, so the host's file is read to compare them."""
    if state and state.kind in ("file", "link", "folder"):
        return Original(state.kind, state.content, state.size, (), state.executable)
    return None


def folder_id(root: Path) -> list[int]:
    """Inodes are used again, so one counts only with its time of birth."""
    info = root.stat()
    return [info.st_ino, born] if (born := birth_time(str(root), info)) else []


def _is_elsewhere(record: ProjectRecord, root: Path) -> bool:
    """Whether the record is of another folder. One that was renamed or moved is the same."""
    return record.root not in ("", str(root)) and (record.folder_id or None) != folder_id(root)


def _refuse_switch(old: Path, doing: str, what: Collection[str]) -> None:
    if what:
        raise PolicyError(
            f"The sandbox is still {doing} these in its copy of {old}: {listed(what)}. End or "
            "close them, or restart it, and then give it the other folder."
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


def root_of(policy: SandboxPolicy) -> Path:
    return Path(os.path.realpath(policy.project or ""))
