"""``Store``: what the host keeps of one sandbox, in a folder of ``state_dir``.

sandbox.json    format, name, engine, and the key of the engine's storage
lock            held by the process that uses the sandbox
session         the latest session snapshot, which only a sandbox reads
storage/        the engine's
checkpoints/
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import atomic
from ..config.policy import SandboxPolicy
from ..engines import Engine, Storage, choice
from ..errors import SandboxError
from ..protocol.wire import MAX_FRAME

FORMAT = 1
LOCK_TIMEOUT = 1.0
"""Seconds to wait for a kernel that is shutting down, or for ``ls`` to finish looking."""


class InUse(SandboxError):
    """Another sandbox, of this process or another, holds the store's lock."""


@dataclass(frozen=True)
class SandboxRecord:
    name: str | None
    key: str
    engine: str
    engine_options: dict[str, str]


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.rsplit("/", 1)[-1].lower())[:20].strip("-") or "box"


class Store:
    """Owns the folder's lock while it is acquired. Only one thread at a time may change it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkpoints = folder / "checkpoints"
        self._lock: int | None = None

    @classmethod
    def of(cls, name: str | None, state_dir: str) -> Store:
        root = Path(state_dir, "sandboxes")
        if name is None:
            return cls(root / f"unnamed.{os.urandom(8).hex()}")
        return cls(root / f"{_slug(name)}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}")

    @classmethod
    def all(cls, state_dir: str) -> Iterator[Store]:
        for record in sorted(Path(state_dir).glob("sandboxes/*/sandbox.json")):
            yield cls(record.parent)

    def acquire(self, timeout: float = LOCK_TIMEOUT) -> None:
        """Take the lock, which the system releases however this process ends."""
        deadline, path = time.monotonic() + timeout, self.folder / "lock"
        while self._lock is None:
            try:
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
                fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            except OSError as error:
                raise SandboxError(
                    f"Can't keep state in {self.folder.parent}: {error.strerror}. "
                    "Set state_dir to a folder that you can write to."
                ) from None
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Whoever held it may have removed the folder.
                if os.fstat(fd).st_nlink:
                    os.ftruncate(fd, 0)
                    os.write(fd, b"%d" % os.getpid())
                    self._lock = fd
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise InUse(self._in_use(os.pread(fd, 20, 0).decode())) from None
                time.sleep(0.02)
            finally:
                if self._lock is None:
                    os.close(fd)

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)

    def in_use(self) -> bool:
        with contextlib.suppress(FileNotFoundError), open(self.folder / "lock", "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def last_used(self) -> float:
        return max(path.stat().st_mtime for path in self.folder.iterdir())

    def record(self) -> SandboxRecord | None:
        path = self.folder / "sandbox.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise SandboxError(f"{path} is from a newer nb-sandbox. Upgrade to open it.")
            return SandboxRecord(
                stored["name"], stored["key"], stored["engine"], stored["engine_options"]
            )
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError):
            raise SandboxError(
                f"{path} is damaged. Restore it from a backup, or use another name."
            ) from None

    def create(self, name: str | None, engine: Engine) -> SandboxRecord:
        # Random, because users who share an engine may well share a name and a state_dir's path.
        key = f"{_slug(name or '')}-{os.urandom(8).hex()}"
        record = SandboxRecord(name, key, engine.name, dict(engine.policy.engine_options))
        stored = {"format": FORMAT, **vars(record)}
        atomic.write(self.folder / "sandbox.json", json.dumps(stored, indent=1).encode())
        return record

    def storage(self, record: SandboxRecord) -> Storage:
        (self.folder / "storage").mkdir(mode=0o700, exist_ok=True)
        return Storage(record.key, self.folder / "storage", named=record.name is not None)

    def engine(self, record: SandboxRecord) -> Engine:
        """The engine that holds the storage, set up only to measure or erase it."""
        state_dir = self.folder.parent.parent
        policy = SandboxPolicy(state_dir=state_dir, engine_options=record.engine_options)
        return choice.named(record.engine, policy)

    def read_snapshot(self) -> bytes | None:
        with contextlib.suppress(FileNotFoundError), open(self.folder / "session", "rb") as file:
            return file.read(MAX_FRAME)
        return None

    def write_snapshot(self, snapshot: bytes | None) -> None:
        if snapshot is None:
            (self.folder / "session").unlink(missing_ok=True)
        else:
            atomic.write(self.folder / "session", snapshot)

    def delete(self, engine: Engine | None = None) -> None:
        """Needs the lock. If the engine fails, the record stays, so that it can be tried again."""
        if record := self.record():
            (engine or self.engine(record)).erase(self.storage(record))
        shutil.rmtree(self.folder)

    def forget(self, engine: Engine) -> None:
        """Undo ``create`` after a first start that failed. The lock stays held."""
        if record := self.record():
            # Nothing has run yet, so an engine that no longer answers holds nothing of the user's.
            with contextlib.suppress(SandboxError):
                engine.erase(self.storage(record))
            shutil.rmtree(self.folder / "storage")
            (self.folder / "sandbox.json").unlink()

    def _in_use(self, holder: str) -> str:
        record = self.record()
        ours = holder == str(os.getpid())
        where = "another Sandbox of this process" if ours else f"another kernel (process {holder})"
        return (
            f"The sandbox {record.name if record else self.folder.name!r} is in use by {where}. "
            "Stop it there, or choose another name."
        )
