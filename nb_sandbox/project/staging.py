"""``Staging``: changes many files of a folder whole or not at all, even if the process is killed.

A hidden folder in the project holds the new files in ``new/``, and takes the old ones in ``old/``,
so every step is a rename. The journal says which steps were planned. It is kept in ``state_dir``,
since anything in the project may be a stranger's, and it is locked while its apply runs.
"""

from __future__ import annotations

import contextlib
import errno
import hashlib
import json
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..notices import Notice
from ..system import atomic, files, formats, locks
from ..system.cancellation import check_cancelled
from .changes import listed, parents, visible

FORMAT = 1
_JOURNAL = "journal.json"


class RenamePlan(NamedTuple):
    written: dict[str, list[int]]
    """The ``identity`` of each new file."""
    deleted: list[str]
    folders: list[str]
    """Those that have to be made."""


def identity(info: os.stat_result) -> list[int]:
    """What a rename keeps, and an edit doesn't."""
    return [info.st_ino, info.st_size, info.st_mtime_ns]


class Staging:
    """Get one from ``begin``. Only the thread that did so uses it."""

    def __init__(
        self, folder: Path, journal: Path, plan: RenamePlan | None = None, done: bool = False
    ) -> None:
        self.new = str(folder / "new")
        """Where to write the files that ``commit`` will put in place."""
        self.backup: Path | None = None
        """Where the old files are, once it is closed."""
        self._folder, self._root, self._old = folder, str(folder.parent), str(folder / "old")
        self._journal, self._plan, self._done = journal, plan, done

    def open(self) -> None:
        self._write_journal()
        self._folder.mkdir(mode=files.PRIVATE_FOLDER)

    def commit(self, plan: RenamePlan, folders: Sequence[str]) -> None:
        """``folders`` are all that lie above the plan's files. On failure, ``close`` rolls back."""
        root, made = self._root, set(plan.folders)
        # After a power cut, an empty file in the project would read as an edit, and be copied in.
        staged = [f"{self.new}/{path}" for path in (*plan.written, *plan.folders)]
        files.sync_all([root, str(self._folder), *staged])
        self._plan = plan
        self._write_journal()
        for path in plan.deleted:
            self._set_aside(path)
        for path in (*plan.folders, *plan.written):
            # A new folder takes all that it holds with it.
            if path.rpartition("/")[0] not in made:
                self._set_aside(path)
                os.rename(f"{self.new}/{path}", f"{root}/{path}")
        self._flush(folders)
        self._plan, self._done = None, True
        try:
            self._write_journal()
        except BaseException:
            self._plan, self._done = plan, False
            raise

    def close(self, state_dir: str) -> None:
        """Roll back unless it was committed, and keep the old files that are out of the folder."""
        if self._plan:
            self._roll_back(self._plan)
        # The outcome is settled. What can't be tidied now keeps its journal, for the next use.
        with contextlib.suppress(OSError):
            self.backup = self._keep(self._old, state_dir, "replaced")
            self._remove()

    def recover(self, state_dir: str) -> Notice:
        """Close what a killed process left. Its sandbox may be gone, so the new files are kept."""
        text, kept = f"An apply to {visible(self._root)} was cut short", None
        if self._plan and not self._folder.is_dir():
            # Without the old files, a roll back would only take files away.
            text += f", and can't be undone, since {self._folder.name} is no longer there."
        elif self._plan:
            text += ", and has now been undone."
            if edited := self._roll_back(self._plan):
                text += f" What has been edited since then stays: {listed(edited)}."
            kept = self._keep(self.new, state_dir, "unapplied")
        elif self._done:
            text += " after it had written every file."
        else:
            text += " before it changed any file."
        if backup := self._keep(self._old, state_dir, "replaced"):
            text += f" What it replaced or deleted is in {visible(str(backup))}."
        if kept:
            text += f" A copy of what it was writing is in {visible(str(kept))}"
        self._remove()
        return Notice("apply_cut_short", text)

    def _write_journal(self) -> None:
        plan = self._plan._asdict() if self._plan else None
        fields = {"staging": str(self._folder), "plan": plan, "done": self._done}
        formats.write(self._journal, FORMAT, fields)
        files.sync_all([str(folder) for folder in self._journal.parents[: 3 if plan else 1]])

    def _remove(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)
        self._journal.unlink(missing_ok=True)

    def _set_aside(self, path: str) -> None:
        present = f"{self._root}/{path}"
        try:
            is_folder = stat.S_ISDIR(os.lstat(present).st_mode)
        except FileNotFoundError:
            return
        if not is_folder:
            # A disk that ignores case may still show a file that has left under another spelling.
            with contextlib.suppress(FileNotFoundError):
                _move(present, f"{self._old}/{path}")
            return
        for folder, _, _ in os.walk(present, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        if os.path.isdir(present):
            raise IsADirectoryError(
                errno.EISDIR, "A folder with other files in it is in the way", path
            )

    def _roll_back(self, plan: RenamePlan) -> list[str]:
        """Return the paths that stay, because they were edited since. It can be run again."""
        root, edited = self._root, []
        for path, written in plan.written.items():
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if identity(os.lstat(f"{root}/{path}")) == written:
                    _move(f"{root}/{path}", f"{self.new}/{path}")
                elif not os.path.lexists(f"{self.new}/{path}"):
                    edited.append(path)
        for path in sorted(plan.folders, reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(f"{root}/{path}")
        paths = [*plan.written, *plan.deleted]
        for path in paths:
            if os.path.isfile(f"{self._old}/{path}") and not os.path.lexists(f"{root}/{path}"):
                with contextlib.suppress(OSError):
                    _move(f"{self._old}/{path}", f"{root}/{path}")
        self._flush(list({folder for path in paths for folder in parents(path)}))
        return edited

    def _flush(self, folders: Sequence[str]) -> None:
        """The renames must be on the disk before the journal lets go of them."""
        tops = self._root, self._old
        paths = [*tops, *(f"{top}/{folder}" for top in tops for folder in folders)]
        files.sync_all(list(filter(os.path.isdir, paths)))

    def _keep(self, source: str, state_dir: str, what: str) -> Path | None:
        if not any(names for _, _, names in os.walk(source)):
            return None
        try:
            backup = new_backup_folder(state_dir, Path(self._root), what)
            try:
                os.rename(source, backup)
            except OSError:
                _copy_durably(source, backup)
        except OSError:
            return Path(source).rename(f"{self._root}/.{what}-{os.urandom(4).hex()}")
        return backup


@contextlib.contextmanager
def begin(state_dir: str, root: Path) -> Iterator[tuple[Staging, list[Notice]]]:
    """Wait for any other apply to this folder. The notices tell of one that was killed."""
    key = hashlib.sha256(os.fsencode(root)).hexdigest()[:32]
    journal = Path(state_dir, "applying", key, _JOURNAL)
    while True:
        with _locked(journal.parent) as is_ours:
            if is_ours:
                killed = _read(journal, root)
                notices = [killed.recover(state_dir)] if killed else []
                staging = Staging(atomic.draft_path(root), journal)
                try:
                    staging.open()
                    yield staging, notices
                finally:
                    staging.close(state_dir)
                return
        check_cancelled()
        time.sleep(0.05)


def recover(state_dir: str, root: Path) -> list[Notice]:
    """Undo each killed apply to this folder, or to one above or below it, and say so.

    With none, this costs one listing of an empty folder.
    """
    try:
        keys = os.listdir(f"{state_dir}/applying")
    except OSError:
        return []
    notices = []
    for key in keys:
        journal = Path(state_dir, "applying", key, _JOURNAL)
        try:
            if _read(journal, root):
                with _locked(journal.parent) as is_ours:
                    if is_ours and (killed := _read(journal, root)):
                        notices.append(killed.recover(state_dir))
        except formats.UnreadableFormat:
            # It may be any folder's. An apply to its own is refused, with the reason.
            continue
        except OSError as error:
            text = (
                f"An apply to {visible(str(root))} was cut short, and can't be undone yet: "
                f"{visible(str(error))}. It is tried again at each use of the folder."
            )
            notices.append(Notice("apply_cut_short", text))
    return notices


def recover_version_1(state_dir: str, applying: str) -> list[Notice]:
    """Version 1 of the project's record names a staging folder that holds its own journal."""
    journal = Path(applying, "journal")
    if not journal.parent.is_dir():
        return []
    plan = RenamePlan(**json.loads(journal.read_bytes())) if journal.exists() else None
    done = Path(applying, "old").exists()
    return [Staging(journal.parent, journal, plan, done).recover(state_dir)]


def new_backup_folder(state_dir: str, root: Path, what: str) -> Path:
    """Name a new folder outside any sandbox's own, so that ``remove`` and ``prune`` leave it."""
    backups = Path(state_dir, "backups")
    backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{root.name}-{what}"
    while True:
        path = backups / f"{stem}-{os.urandom(4).hex()}"
        if not os.path.lexists(path):
            return path


def _read(journal: Path, root: Path) -> Staging | None:
    """Return the journal's staging, if there is one and it bears on this folder."""

    def parse(stored: Mapping[str, Any]) -> Staging | None:
        folder = Path(stored["staging"])
        if not (root.is_relative_to(folder.parent) or folder.is_relative_to(root)):
            if folder.exists() or not (root / folder.name).is_dir():
                return None
            # The project has been renamed since.
            folder = root / folder.name
        return Staging(
            folder, journal, stored["plan"] and RenamePlan(**stored["plan"]), stored["done"]
        )

    advice = "Delete it. The old files are in a hidden folder of the project, .nb-sandbox-*/old."
    return formats.read(journal, FORMAT, parse, advice)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Yield whether the lock was got. Its folder goes with it, unless a journal is left there."""
    lock = folder / "lock"
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(exist_ok=True)
            fd = stack.enter_context(open(lock, "ab")).fileno()
            is_ours = locks.try_lock(fd)
            if is_ours:
                # A fork of this process would otherwise go on holding it.
                stack.callback(locks.unlock, fd)
                is_ours = os.path.samestat(os.fstat(fd), lock.stat())
        except FileNotFoundError:
            is_ours = False
        try:
            yield is_ours
        finally:
            if is_ours and not (folder / _JOURNAL).exists():
                with contextlib.suppress(OSError):
                    files.remove_locked(lock, stack.close)


def _move(source: str, target: str) -> None:
    try:
        os.rename(source, target)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(source, target)


def _copy_durably(source: str, target: Path) -> None:
    try:
        shutil.copytree(source, target, symlinks=True)
        files.sync_tree(target)
    except OSError:
        shutil.rmtree(target, ignore_errors=True)
        raise
