"""``Project``: one sandbox's project, from each container's start to the review of its changes."""

from __future__ import annotations

import contextlib
import posixpath
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ..client.client import Client
from ..client.project import is_covered
from ..config.mounts import WORKSPACE, Mount, notebook_folder
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import PolicyError, SandboxError, TransferError
from ..notices import ChangeSetting, Notice
from ..protocol.messages import Done
from ..protocol.project_messages import HoldStill, PathState
from ..results import Result
from ..runtime.front_end import FrontEnd
from ..storage.store import Store
from ..system import waiting
from ..system.formats import DamagedFormat, UnreadableFormat
from . import reports
from .backup import Backup, untold
from .changes import Applied, Change
from .mirror import Mirror
from .review import Review
from .sync import Sync, root_of


class Project:
    """Guards a ``Sync``, for as long as the runtime holds the store's lock.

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
        self._sync = Sync(store, self._front_end)

    def open(self, store: Store) -> None:
        """Read the record anew at the next use."""
        with self._lock:
            self._sync = Sync(store, self._front_end)

    # Starting a container

    def check(self, policy: SandboxPolicy, engine: Engine | None = None) -> list[Mount]:
        """Refuse a project that can't be given, and return the mounts that this one needs."""
        with self._lock:
            return self._sync.check(policy, engine)

    def mounts_for_start(self, policy: SandboxPolicy, engine: Engine) -> list[Mount]:
        with self._lock:
            return self._sync.mounts_for_start(policy, engine)

    @property
    def has_mounts(self) -> bool:
        return bool(self._sync.mounted)

    def first_cwd(self, policy: SandboxPolicy) -> str:
        """A notebook's cells start in its own folder, wherever that is in the project."""
        if policy.project and policy.cwd == WORKSPACE and self._front_end.follows_notebook:
            root, beside = root_of(policy), notebook_folder().resolve()
            if beside.is_relative_to(root):
                return posixpath.normpath(f"{WORKSPACE}/{beside.relative_to(root).as_posix()}")
        return policy.cwd

    def started(self) -> None:
        """From here on, a kill leaves the record not knowing what the sandbox holds."""
        with self._lock, contextlib.suppress(UnreadableFormat):
            record = self._sync.record
            was_clear, record.work = record.work == 0, None
            if was_clear:
                self._sync.store.write(record)

    # Around each call

    def refresh(self, client: Client) -> None:
        """Bring in what has changed on the host, or take out a project that was withdrawn."""
        with self._lock:
            if client.policy.project:
                with self._working(client) as mirror:
                    self._sync.follow(mirror)
            elif self._sync.has_more_to_withdraw(client) and not is_covered(client.policy):
                with self._working(client) as mirror:
                    self._sync.withdraw(mirror)

    def after_call(self, client: Client, result: Result) -> list[Notice]:
        """Return the notices of what a call has done to the project's files."""
        if not client.policy.project:
            return []
        with self._lock, contextlib.suppress(SandboxError, OSError):
            sync = self._sync
            with self._working(client) as mirror:
                mirror.look()
                written, mirror.written = mirror.written, set()
                review = sync.review(mirror)
                changes = review.changes(among=written)
            notices = reports.refused_write(result, sync.host)
            if sync.is_news("earlier copies"):
                for notice in untold(client.policy.state_dir, sync.record.root):
                    notices.append(notice)
                    if not self._front_end.shows_notices:
                        self._front_end.warn(notice)
            if changes:
                notices.append(reports.changed(changes))
            behind = (written & mirror.work()) - {each.path for each in changes} if written else ()
            if news := [path for path in behind if sync.is_news(("behind", path))]:
                notices.append(reports.stays_behind(review.why_behind(news, 3), len(news)))
            if not mirror.complete and sync.is_news("too many"):
                notices.append(Notice("too_many_files", reports.TOO_MANY))
            return notices
        return []

    def why_left_out(self, path: str) -> str:
        """Say why the sandbox lacks this file or folder of the project. Empty if it shouldn't."""
        return self._sync.host.why_left_out(path)

    def key_to_let_in(self, path: str) -> str:
        """Return the entry of ``key_files`` that would bring this path in, if there is one."""
        scanner = self._sync.scanner
        return scanner.key_to_let_in(self._sync.host, path) if scanner else ""

    # Review

    def root(self, policy: SandboxPolicy) -> str:
        """Return the folder that a review writes to: the project, or else the last one."""
        return str(root_of(policy)) if policy.project else self.waiting()[0]

    def waiting(self) -> tuple[str, int]:
        """Return the record's folder, and how many changes to it were last seen. It never waits."""
        with contextlib.suppress(UnreadableFormat):
            if record := self._sync.peek():
                return record.root, len(record.unapplied)
        return "", 0

    @contextlib.contextmanager
    def reviewing(self, client: Client) -> Iterator[Review]:
        """With no project, it is of the changes to the last one, of which nothing is copied in."""
        if not self.root(client.policy) or is_covered(client.policy):
            text, fix = "This sandbox has no project.", ChangeSetting("project", ".")
            raise PolicyError(
                Notice("no_project", text, fix, "Give it one with {}").worded(client.wording)
            )
        with self._working(client) as mirror:
            mirror.look()
            if not mirror.complete:
                raise TransferError(reports.TOO_MANY)
            (self._sync.follow if client.policy.project else self._sync.compare)(mirror)
            yield self._sync.review(mirror)

    def changes(self, client: Client) -> list[Change]:
        with self.reviewing(client) as review:
            return review.described()

    def diff(self, client: Client, paths: Sequence[str]) -> str:
        with self.reviewing(client) as review:
            return review.diff(paths, self.first_cwd(client.policy))

    def apply(self, client: Client, paths: Sequence[str], overwrite: bool) -> Applied:
        with self.reviewing(client) as review:
            return review.apply(paths, self.first_cwd(client.policy), overwrite)

    def discard(self, client: Client, paths: Sequence[str]) -> list[Change]:
        with self.reviewing(client) as review:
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
            return self._sync.export(self._sync.record.baseline)

    def files_replaced(self, baseline: bytes | None) -> None:
        """The sandbox's files are now a checkpoint's, or none. Its baseline comes with them."""
        with self._lock:
            self._sync.files_replaced(baseline)

    def mark(self) -> None:
        """A turn begins, with the project paused."""
        with self._lock:
            self._sync.mark()

    def applied_since_mark(self) -> set[str]:
        with self._lock:
            return set(self._sync.applied)

    def marked_baseline(
        self, then: Mapping[str, PathState], staying: Collection[str]
    ) -> bytes | None:
        """Return the one for a rollback to ``then``, which leaves some paths as they are.

        These paths are a turn's, which start at the sandbox's root.
        """
        top = f"{WORKSPACE[1:]}/"
        ours = [path.removeprefix(top) for path in staying if path.startswith(top)]
        with self._lock:
            return self._sync.export(self._sync.marked_baseline(lambda p: then.get(top + p), ours))

    def files_rolled_back(self, client: Client, baseline: bytes | None) -> None:
        if not is_covered(client.policy):
            with self._lock:
                self._sync.files_rolled_back(client, baseline)

    def take_stock(self, client: Client) -> None:
        """Record all that a sandbox holds as it stops. It waits for no other thread."""
        if is_covered(client.policy) or not self._lock.acquire(blocking=False):
            return
        try:
            if self._sync.record.root and not self._pauses:
                with self._working(client) as mirror:
                    client.request(HoldStill(still=True), Done)
                    mirror.look()
                    work = mirror.work() | mirror.deleted()
                    self._sync.record.work = len(work) if mirror.complete else None
        except (SandboxError, OSError):
            pass
        finally:
            self._lock.release()

    def may_have_work(self) -> bool:
        with self._lock, contextlib.suppress(DamagedFormat):
            return self._sync.record.may_have_work()
        return True

    def recorded_settings(self) -> dict[str, Any]:
        with self._lock:
            return self._sync.even_if_damaged().settings

    def keep(self, client: Client, root: str = "", *, in_load: bool = False) -> Backup:
        """Hold the sandbox still, and copy aside what only it has.

        ``root`` is the folder if the record has lost it. ``in_load`` is for the load that has
        paused the project, and holds it still itself: what its checkpoint has is left out.
        """
        with self._lock:
            record = self._sync.even_if_damaged()
            record.root = record.root or root
            with self._working(client, paused=in_load) as mirror:
                if not in_load:
                    client.request(HoldStill(still=True), Done)
                mirror.look()
                return self._sync.backup(mirror, deletions=not in_load)

    @contextlib.contextmanager
    def _working(self, client: Client, *, paused: bool = False) -> Iterator[Mirror]:
        with self._lock:
            self._resumed.wait_for(lambda: paused or not self._pauses)
            with self._sync.working(client) as mirror:
                yield mirror
