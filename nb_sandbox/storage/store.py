"""``Store``: what the host keeps of one sandbox, in a folder of ``state_dir``.

*.json          the sections of its record, with pending-load and the logs, *.jsonl
sandbox.spare   a copy of sandbox.json, in case that is damaged
lock            held by the process that uses the sandbox, and touched at each use
socket          where that process listens. One that was killed leaves it behind
session         the latest session snapshot, which only a sandbox reads
storage/        the engine's
checkpoints/
turn/           the chunks of the present turn, which no other process reads
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..config.policy import SandboxPolicy
from ..engines import Engine, Storage, choice
from ..errors import SandboxError
from ..protocol.wire import MAX_FRAME
from ..system import atomic, files, formats, locks, processes
from ..system.formats import DamagedFormat
from .record import Identity, ProjectRecord, Section

S = TypeVar("S", bound=Section)

LOCK_TIMEOUT = 1.0
"""Seconds to wait for a kernel that is shutting down, or for ``ls`` to finish looking."""
VISIT_TIMEOUT = 120.0
"""Seconds to wait for a process that has started the sandbox only to serve one look."""

_VISITOR = b" visits"
_RECORD, _SPARE = Identity.FILE, "sandbox.spare"
_ABANDONED = 60
"""Seconds after which a draft is no process's, even if one has the id that is in its name."""


class InUse(SandboxError):
    """Another sandbox, of this process or another, holds the store's lock."""


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", os.path.basename(name).lower())[:20].strip("-") or "box"


@contextlib.contextmanager
def changing_names(state_dir: str) -> Iterator[None]:
    """Take turns with every other process that gives sandboxes new names."""
    try:
        with open(os.path.join(state_dir, "names.lock"), "ab") as lock:
            locks.lock(lock.fileno())
            try:
                yield
            finally:
                # A fork made meanwhile would otherwise go on holding it.
                locks.unlock(lock.fileno())
    except OSError as error:
        raise _unwritable(state_dir, error) from None


def _unwritable(folder: object, error: OSError) -> SandboxError:
    return SandboxError(
        f"Can't keep state in {folder}: {error.strerror}. "
        "Set state_dir to a folder that you can write to."
    )


class Store:
    """Owns the folder's lock while it is acquired. Only one thread at a time may change it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkpoints, self.turn = folder / "checkpoints", folder / "turn"
        self.socket = folder / "socket"
        self._lock: int | None = None

    @classmethod
    def of(cls, name: str | None, state_dir: str) -> Store:
        """Return the store that has this name, or else a free place for one."""
        root = Path(state_dir, "sandboxes")
        if name is None:
            return cls(root / f"unnamed.{os.urandom(8).hex()}")
        stem = f"{_slug(name)}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"
        usual = cls(root / stem)
        # One that was renamed has stayed in the folder of its first name.
        for store in itertools.chain([usual], cls.all(state_dir)):
            if store.name() == name:
                return store
        others = (cls(root / f"{stem}-{number}") for number in itertools.count(2))
        return next(store for store in itertools.chain([usual], others) if store.name() is None)

    @classmethod
    def all(cls, state_dir: str) -> Iterator[Store]:
        for record in sorted(Path(state_dir).glob("sandboxes/*/sandbox.json")):
            yield cls(record.parent)

    def acquire(self, *, wait: bool = True, as_visitor: bool = False) -> None:
        """Take the lock, which the system releases however this process ends."""
        began, path = time.monotonic(), self.folder / "lock"
        deadline = began + LOCK_TIMEOUT * wait
        while self._lock is None:
            try:
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
                fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            except OSError as error:
                raise _unwritable(self.folder.parent, error) from None
            try:
                if not locks.try_lock(fd):
                    holder, now = os.read(fd, 40), time.monotonic()
                    if wait and holder.endswith(_VISITOR) and now < began + VISIT_TIMEOUT:
                        deadline = now + LOCK_TIMEOUT
                    if now >= deadline:
                        raise InUse(self._in_use(holder.removesuffix(_VISITOR).decode()))
                    time.sleep(0.02)
                # Whoever held it may have removed the folder.
                elif os.fstat(fd).st_nlink:
                    os.ftruncate(fd, 0)
                    os.write(fd, b"%d" % os.getpid() + _VISITOR * as_visitor)
                    self._lock = fd
            finally:
                if self._lock is None:
                    os.close(fd)

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)

    def in_use(self) -> bool:
        return bool(self._holder())

    def owner(self) -> str:
        """Return the id of the process that holds the lock, unless that only visits."""
        holder = self._holder()
        return "" if holder.endswith(_VISITOR) else holder.decode()

    def _holder(self) -> bytes:
        with contextlib.suppress(FileNotFoundError), open(self.folder / "lock", "rb") as file:
            if not locks.try_lock(file.fileno(), shared=True):
                return file.read(40) or b"?"
        return b""

    def owner_has_died(self) -> bool:
        return os.path.lexists(self.socket) and not self.owner()

    def note_use(self) -> None:
        with contextlib.suppress(OSError):
            if (lock := self._lock) is not None:
                os.utime(lock if os.utime in os.supports_fd else self.folder / "lock")

    def last_used(self) -> float:
        times = [0.0]
        for path in self.folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                times.append(path.stat().st_mtime)
        return max(times)

    def exists(self) -> bool:
        return os.path.exists(self.folder / _RECORD)

    def name(self) -> str | None:
        """Return the name in the record, if there is one that can be read."""
        with contextlib.suppress(SandboxError, OSError):
            if identity := self.identity():
                return identity.name
        return None

    def read(self, kind: type[S]) -> S | None:
        """Return a section of the record, or None if it has never been written."""
        return formats.read(self.folder / kind.FILE, kind.FORMAT, _parser(kind), kind.IF_DAMAGED)

    def write(self, section: Section) -> None:
        formats.write(self.folder / section.FILE, section.FORMAT, section.stored())

    def clear(self, kind: type[Section]) -> None:
        (self.folder / kind.FILE).unlink(missing_ok=True)

    def identity(self) -> Identity | None:
        """Raises ``DamagedFormat`` if neither its file nor the copy can be read."""
        fix = (
            "Restore it from a backup, use another name, or delete the sandbox with: "
            f"nb-sandbox prune {self.folder.name}"
        )
        parse = _parser(Identity)
        try:
            return formats.read(self.folder / _RECORD, Identity.FORMAT, parse, fix)
        except DamagedFormat:
            with contextlib.suppress(DamagedFormat):
                if spare := formats.read(self.folder / _SPARE, Identity.FORMAT, parse):
                    return spare
            raise

    def lines(self, kind: type[S]) -> Iterator[S]:
        """Yield a log's entries. A line that a kill cut short, or that is newer, is skipped."""
        path, parse = self.folder / kind.FILE, _parser(kind)
        with contextlib.suppress(OSError), open(path, "rb") as file:
            for line in file:
                with contextlib.suppress(formats.UnreadableFormat):
                    yield formats.loads(line, kind.FORMAT, parse, source=path)

    def append_line(self, entry: Section) -> None:
        with open(self.folder / entry.FILE, "ab") as file:
            file.write(_line(entry))

    def replace_lines(self, kind: type[S], entries: Iterable[S]) -> None:
        atomic.write(self.folder / kind.FILE, b"".join(map(_line, entries)))

    def rename(self, name: str) -> None:
        """Needs ``changing_names``, and not the lock."""
        if identity := self.identity():
            self._write_identity(replace(identity, name=name))

    def tidy(self) -> None:
        """Delete the drafts of a host that was killed, and see that the record has its copy."""
        shutil.rmtree(self.turn, ignore_errors=True)
        drafts = f"{atomic.DRAFT_PREFIX}*"
        for pattern in (drafts, f"storage/{drafts}", f"checkpoints/**/{drafts}"):
            for draft in list(self.folder.glob(pattern)):
                with contextlib.suppress(OSError):
                    if _is_abandoned(draft):
                        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
        with contextlib.suppress(OSError, SandboxError):
            if self.name() and not self._has_copy():
                with changing_names(str(self.folder.parent.parent)):
                    self.rename(self.name() or "")

    def _has_copy(self) -> bool:
        spare = self.folder / _SPARE
        return spare.exists() and spare.read_bytes() == (self.folder / _RECORD).read_bytes()

    def _write_identity(self, identity: Identity) -> None:
        lasts = identity.name is not None
        for name in (_RECORD, _SPARE) if lasts else (_RECORD,):
            formats.write(self.folder / name, Identity.FORMAT, identity.stored(), durable=lasts)

    def create(self, name: str | None, engine: Engine) -> Identity:
        # Random, because users who share an engine may well share a name and a state_dir's path.
        key = f"{_slug(name or '')}-{os.urandom(8).hex()}"
        identity = Identity(name, key, engine.name, dict(engine.policy.engine_options))
        self._write_identity(identity)
        return identity

    def storage(self, identity: Identity) -> Storage:
        (self.folder / "storage").mkdir(mode=0o700, exist_ok=True)
        return Storage(identity.key, self.folder / "storage", named=identity.name is not None)

    def engine(self, identity: Identity) -> Engine:
        """The engine that holds the storage, set up only to measure or erase it."""
        state_dir = self.folder.parent.parent
        policy = SandboxPolicy(state_dir=state_dir, engine_options=identity.engine_options)
        return choice.named(identity.engine, policy)

    def read_snapshot(self) -> bytes | None:
        with contextlib.suppress(FileNotFoundError), open(self.folder / "session", "rb") as file:
            return file.read(MAX_FRAME)
        return None

    def write_snapshot(self, snapshot: bytes | None) -> None:
        if snapshot is None:
            (self.folder / "session").unlink(missing_ok=True)
        else:
            atomic.write(self.folder / "session", snapshot)

    def erase(self, engine: Engine) -> None:
        """Needs the lock. Empty the sandbox's files and its session, and keep all else."""
        if identity := self.identity():
            self._note_erasure()
            engine.erase(self.storage(identity))
            self.write_snapshot(None)

    def _note_erasure(self) -> None:
        """Before the sandbox's files are erased, which may stop half way."""
        with contextlib.suppress(SandboxError, OSError):
            if project := self.read(ProjectRecord):
                self.write(replace(project, removing=True))

    def delete(self, engine: Engine | None = None) -> str:
        """Needs the lock. If the engine fails, the record stays, so that it can be tried again.

        Return a sentence on what could not be found for want of a record, or nothing.
        """
        left = ""
        self._note_erasure()
        try:
            if identity := self.identity():
                (engine or self.engine(identity)).erase(self.storage(identity))
        except DamagedFormat:
            slug = re.sub(r"-[0-9a-f]{16}(-\d+)?$|^unnamed\..*", "", self.folder.name) or "box"
            storage = Storage(slug, self.folder / "storage", named=True)
            left = choice.erase_unknown(storage, SandboxPolicy(state_dir=self.folder.parent.parent))
        files.remove_locked(self.folder / "lock", self.release)
        return left

    def forget(self, engine: Engine) -> None:
        """Undo ``create`` after a first start that failed. The lock stays held."""
        if identity := self.identity():
            # Nothing has run yet, so an engine that no longer answers holds nothing of the user's.
            with contextlib.suppress(SandboxError):
                engine.erase(self.storage(identity))
            shutil.rmtree(self.folder / "storage")
            for name in (_SPARE, _RECORD):
                (self.folder / name).unlink(missing_ok=True)

    def _in_use(self, holder: str) -> str:
        ours = holder == str(os.getpid())
        where = "another Sandbox of this process" if ours else f"another program (process {holder})"
        return (
            f"The sandbox {self.name() or self.folder.name!r} is in use by {where}. "
            "Stop it there, choose another name, or watch it with Sandbox.attach or the sidebar."
        )


def _parser(kind: type[S]) -> Callable[[dict[str, Any]], S]:
    def parse(stored: dict[str, Any]) -> S:
        del stored["format"]
        return kind(**kind.parse(stored))

    return parse


def _line(entry: Section) -> bytes:
    # The line end comes first, so a line that a kill cut short never runs into the next.
    return b"\n" + formats.dumps(entry.FORMAT, entry.stored()).encode()


def _is_abandoned(draft: Path) -> bool:
    try:
        writer = int(draft.name.removeprefix(atomic.DRAFT_PREFIX).partition("-")[0])
        if not processes.may_be_running(writer):
            return True
    except (ValueError, OverflowError):
        return True
    return time.time() - draft.lstat().st_mtime > _ABANDONED
