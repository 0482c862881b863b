"""The one cache of what builders have made, in ``state_dir``. An entry's name is a digest of all
that went into it, and nothing changes it once it is whole.

An entry holds its builder's storage, which sandboxes mount, or else a stream of ``tree``. Both are
hostile, and the host opens neither. Whoever uses an entry holds its lock shared.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet

from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Engine, choice
from ..engines.base import Progress, Storage
from ..errors import SandboxError
from ..protocol import tree, wire
from ..protocol.messages import BUILT
from ..storage import janitor
from ..system import files, formats, locks
from ..system.cancellation import Scope, check_cancelled
from ..system.processes import after_fork

KEPT_DAYS = 30
VERSION = 2

_locks: WeakSet[IO[str]] = WeakSet()


def root(state_dir: str) -> Path:
    return Path(state_dir, f"packages-{VERSION}")


def tools_folder(state_dir: str) -> Path:
    return root(state_dir) / "tools"


def key_of(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, default=str).encode()).hexdigest()[:32]


class CacheEntry:
    """For one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.key = folder, folder.name
        self.tree = folder / "tree"
        self.record: dict[str, Any] = {}
        """Its storage's engine and key. Once it is whole, also what ``make`` has returned."""
        self.mount: Mount | None = None
        self._lock: IO[str] | None = None

    @property
    def storage(self) -> Storage:
        return Storage(self.record["storage"], self.folder / "storage", named=False)

    @property
    def size(self) -> int:
        return int(self.record.get("size", 0))

    def obtain(
        self, engine: Engine, make: Callable[[], dict[str, Any]], progress: Progress
    ) -> None:
        """Hold it until ``release``. Of all the threads and programs that lack it, one makes it."""
        has_waited = False
        try:
            while not (self._take(shared=True) and self._is_whole(engine)):
                if not self._take(shared=False):
                    if not has_waited:
                        progress("Waiting for another sandbox that is installing the same packages")
                    has_waited = True
                    check_cancelled()
                    time.sleep(0.05 + os.urandom(1)[0] / 5000)
                elif not self._is_whole(engine):
                    self._make(engine, make)
            os.utime(self.folder)
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock and not lock.closed:
            # Closing is not enough while a new process has yet to close its copy.
            locks.unlock(lock.fileno())
            lock.close()

    def pieces(self) -> Iterator[bytes]:
        with open(self.tree, "rb") as file:
            yield from iter(partial(file.read, wire.CHUNK), b"")

    def delete(self) -> bool:
        """Return False, and leave it, if it is in use."""
        try:
            if not self._take(shared=False):
                return False
            self._empty()
            files.remove_locked(self.folder / "lock", self.release)
            return True
        finally:
            self.release()

    def is_in_use(self) -> bool:
        is_free = self._take(shared=False)
        self.release()
        return not is_free

    def _take(self, *, shared: bool) -> bool:
        self.release()
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as undo:
            lock = undo.enter_context(open(self.folder / "lock", "a"))
            _locks.add(lock)
            # It may have been deleted since it was opened.
            if locks.try_lock(lock.fileno(), shared=shared) and os.path.samestat(
                os.fstat(lock.fileno()), os.stat(lock.name)
            ):
                undo.pop_all()
                self._lock, self.record = lock, _record(self.folder)
        return self._lock is not None

    def _is_whole(self, engine: Engine) -> bool:
        if not self.size or self.tree.exists():
            return bool(self.size)
        self.mount = engine.home_mount(self.storage, BUILT)
        return self.mount is not None

    def _make(self, engine: Engine, make: Callable[[], dict[str, Any]]) -> None:
        sweep(engine.policy.state_dir, time.time() - KEPT_DAYS * 86400)
        janitor.watch(engine.policy.state_dir)
        self._empty()
        options, key = dict(engine.policy.engine_options), f"build-{os.urandom(8).hex()}"
        self._note(engine=engine.name, options=options, storage=key)
        self.storage.folder.mkdir(mode=0o700)
        try:
            made = make()
            if self.tree.exists():
                engine.erase(self.storage)
            self._note(**self.record, **made)
        except BaseException:
            with contextlib.suppress(SandboxError, OSError):
                # In a scope of its own, because the caller's may have been cancelled.
                Scope().run(self._empty)
                files.remove_locked(self.folder / "lock", self.release)
            raise

    def _note(self, **record: Any) -> None:
        formats.write(self.folder / "entry.json", VERSION, record)
        self.record = record

    def _empty(self) -> None:
        if record := self.record:
            self._note(**{name: record[name] for name in ("engine", "options", "storage")})
            policy = SandboxPolicy(
                state_dir=self.folder.parents[1], engine_options=record["options"]
            )
            if self.storage.folder.exists():
                choice.named(record["engine"], policy).erase(self.storage)
        for path in self.folder.iterdir():
            if path.name != "lock":
                tree.remove(str(path))


class CachedFiles:
    """A tool, or the cache of an earlier release. Nobody holds them."""

    def __init__(self, path: Path) -> None:
        self.folder, self.size = path, tree.size(str(path))

    def delete(self) -> bool:
        tree.remove(str(self.folder))
        return True


def unused_since(state_dir: str, cutoff: float) -> list[CacheEntry | CachedFiles]:
    """What nobody uses now or has used since then, and what killed builds have left."""
    found: list[CacheEntry | CachedFiles] = []
    for entry in (CacheEntry(lock.parent) for lock in root(state_dir).glob("*/lock")):
        with contextlib.suppress(OSError):
            is_old = entry.folder.stat().st_mtime <= cutoff or not _record(entry.folder).get("size")
            if is_old and not entry.is_in_use():
                found.append(entry)
    for path in *tools_folder(state_dir).glob("*"), Path(state_dir, "packages-1"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime <= cutoff:
                found.append(CachedFiles(path))
    return found


def sweep(state_dir: str, cutoff: float = 0) -> None:
    for each in unused_since(state_dir, cutoff):
        with contextlib.suppress(SandboxError, OSError):
            each.delete()


def _record(folder: Path) -> dict[str, Any]:
    with contextlib.suppress(formats.UnreadableFormat):
        return formats.read(folder / "entry.json", VERSION, dict) or {}
    return {}


def _disown_all() -> None:
    """A fork must neither keep its parent's locks nor release them."""
    for lock in list(_locks):
        lock.close()


after_fork(_disown_all)
