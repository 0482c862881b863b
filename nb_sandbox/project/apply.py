"""Brings a sandbox's changes to the host's folder. Nothing else writes there."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import json
import os
import shutil
import stat
import time
from collections.abc import Sequence
from pathlib import Path

from ..client.client import Client
from ..client.files import free_space
from ..config.mounts import WORKSPACE
from ..errors import TransferError
from ..notices import ChangeOption, Notice, RunCommand
from ..protocol import disk, messages
from ..protocol.project_messages import FOLDER_MARKERS
from ..storage.record import Original, ProjectRecord
from ..system import atomic, files, names
from . import diff, folder
from .changes import Change, summarize, visible, within
from .mirror import Mirror

_NOTHING = "Nothing was applied"


def apply(
    mirror: Mirror,
    record: ProjectRecord,
    staging: Staging,
    changes: Sequence[Change],
    overwrite: bool,
) -> None:
    """The caller closes ``staging``, which rolls back whatever a failure here has left."""
    root, client = Path(record.root), mirror.client
    respelled = _check_names(root, changes)
    before = {change.path: _host_state(root, change.path) for change in changes}
    conflicts = [
        change
        for change in changes
        if change not in respelled
        and _has_changed(root, change.path, record.baseline.get(change.path))
    ]
    if conflicts and not overwrite:
        text = f"{_NOTHING}, because these have changed on the host too: {summarize(conflicts, 5)}."
        advice = "Discard them to keep the host's, or add {} to keep the sandbox's."
        fix = ChangeOption("overwrite", True)
        raise TransferError(Notice("conflict", text, fix, advice).worded(client.wording))
    written: dict[str, Original] = {}
    budget = free_space(str(root))
    for change in changes:
        if change.kind != "deleted":
            staged = staging.new_file(change.path)
            if os.path.lexists(staged):
                raise TransferError(
                    f"{_NOTHING}, because of {visible(change.path)}: this disk takes it for "
                    "another of the changes. Rename it in the sandbox, or discard it."
                )
            written[change.path] = original = fetch(client, change.path, staged, budget)
            budget -= original.size
            # After a power cut, an empty file here would read as an edit, and be copied in.
            files.sync(staged)
            if (state := before[change.path]) and stat.S_ISREG(state[0]):
                staged.chmod(stat.S_IMODE(state[0]) & 0o777)
    unseen = [c for c in changes if not _is_as_shown(record, c.path, written.get(c.path))]
    if unseen:
        text = f"{_NOTHING}, because these are not as the last diff showed: {summarize(unseen, 5)}."
        fix_by_looking = RunCommand("diff")
        raise TransferError(
            Notice("not_as_shown", text, fix_by_looking, "Look again with {}").worded(
                client.wording
            )
        )
    if any(_host_state(root, path) != state for path, state in before.items()):
        raise TransferError(f"{_NOTHING}, because the host's files changed meanwhile. Try again.")
    deleted = [change.path for change in changes if change.kind == "deleted"]
    staging.commit(list(written), deleted)
    for change in changes:
        mirror.settle(change.path, written.get(change.path))
        record.shown.pop(change.path, None)
    for path in deleted:
        for parent in Path(path).parents[:-1]:
            if parent.as_posix() not in mirror.seen:
                with contextlib.suppress(OSError):
                    (root / parent).rmdir()


def fetch(client: Client, path: str, target: Path, budget: int) -> Original:
    """Copy a file of the sandbox's project to a new file, and describe the bytes that came."""
    digest, size = hashlib.sha256(), 0

    def check(claimed: int) -> None:
        if claimed > budget:
            raise OSError(errno.ENOSPC, "There is no room for it on the host", visible(path))

    def write(data: bytes) -> None:
        nonlocal size
        size += len(data)
        check(size)
        digest.update(data)
        file.write(data)

    with open(target, "xb") as file:
        request = messages.ReadFile(path=f"{WORKSPACE}/{path}")
        client.request(request, messages.Done, on_size=check, on_data=write)
    return Original("file", digest.hexdigest(), size, ())


def _check_names(root: Path, changes: Sequence[Change]) -> set[Change]:
    """Refuse a name that the host would take for a device, a stream, or another file.

    Return the changes for which that other file is deleted too, as when only its case changed.
    """
    spellings, respelled = names.Spellings(), set()
    gone = {names.folded(c.path): c.path for c in changes if c.kind == "deleted"}
    for change in changes:
        why, here = names.objection(change.path), root
        for part in () if why else change.path.split("/"):
            here /= part
            if not spellings.is_alias(here):
                continue
            if here.is_file() and gone.get(names.folded(change.path), change.path) != change.path:
                respelled.add(change)
            else:
                why = f"this disk takes {visible(part)} for another name that is there"
        if why:
            raise TransferError(
                f"{_NOTHING}, because of {visible(change.path)}: {why}. Rename it in the sandbox, "
                "discard it, or name only the other changes."
            )
    return respelled


def _host_state(root: Path, path: str) -> tuple[int, ...] | None:
    """Return the mode and signature of what is at this path. Raise if it may not be written.

    The disk is asked, and not the scan, since a name in another case may be the same file there.
    """
    here = root
    for part in path.split("/"):
        here /= part
        try:
            info = disk.lstat(here)
        except (FileNotFoundError, NotADirectoryError):
            return None
        is_folder = stat.S_ISDIR(info.st_mode)
        if not (is_folder or stat.S_ISREG(info.st_mode)):
            what = "a link, or no plain file"
        elif is_folder and any(os.path.lexists(here / marker) for marker in FOLDER_MARKERS):
            what = "an environment or a cache"
        else:
            continue
        raise TransferError(
            f"{_NOTHING}: {visible(str(here))} is {what}, which apply never changes. Discard "
            f"{visible(path)}, or name only the other changes."
        )
    return info.st_mode, *folder.signature(info)


def _has_changed(root: Path, path: str, original: Original | None) -> bool:
    if not (root / path).is_file():
        return original is not None and original.kind != "folder"
    if original is None or original.kind == "folder":
        return True
    if original.kind == "mounted":
        return folder.signature((root / path).stat()) != original.signature
    return folder.digest_of(root / path) != original.content


def _is_as_shown(record: ProjectRecord, path: str, written: Original | None) -> bool:
    """A change that no diff was asked about is the user's to apply unread."""
    if path not in record.shown:
        return not any(within(path, scope) for scope in record.reviewed)
    if written is None:
        return record.shown[path] == diff.DELETED
    return diff.matches(record.shown[path], written.content, written.size)


class Staging:
    """Changes many files of the project whole or not at all, and keeps what they replace.

    A hidden folder in the project holds the new files in ``new/``, and takes the old ones in
    ``old/``, so every step is one rename. While its ``journal`` exists, the change can be rolled
    back, also by a later process if this one is killed.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._root = folder.parent
        self._journal = folder / "journal"

    def new_file(self, path: str) -> Path:
        """Return where to write the file that ``commit`` will put at this path."""
        staged = self.folder / "new" / path
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def commit(self, written: Sequence[str], deleted: Sequence[str]) -> None:
        """On failure, ``close`` puts everything back."""
        root = self._root
        parents = {parent for path in written for parent in Path(path).parents[:-1]}
        journal = {
            "written": {path: _identity(self.folder / "new" / path) for path in written},
            "deleted": list(deleted),
            "folders": sorted(str(each) for each in parents if not (root / each).is_dir()),
        }
        self.folder.mkdir(exist_ok=True)
        atomic.write(self._journal, json.dumps(journal).encode(), durable=True)
        for path in deleted:
            self._set_aside(path)
        for path in written:
            if (root / path).is_dir():
                remove_empty_folders(root / path)
            self._set_aside(path)
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "new" / path).rename(root / path)
        self._journal.unlink()

    def close(self, state_dir: str) -> Path | None:
        """Roll back unless it was committed, and return where the old files now are, if any."""
        if self._journal.exists():
            self._roll_back(json.loads(self._journal.read_bytes()))
        old, backup = self.folder / "old", None
        if any(path.is_file() for path in old.rglob("*")):
            try:
                backup = new_backup_folder(state_dir, self._root, "replaced")
                shutil.move(old, backup)
            except OSError:
                backup = old.rename(self._root / f".replaced-{os.urandom(4).hex()}")
        if self.folder.exists():
            shutil.rmtree(self.folder)
        return backup

    def _set_aside(self, path: str) -> None:
        if (self._root / path).is_dir():
            raise IsADirectoryError(21, "A folder with other files in it is in the way", path)
        if os.path.lexists(self._root / path):
            aside = self.folder / "old" / path
            aside.parent.mkdir(parents=True, exist_ok=True)
            # A disk that ignores case may still show a file that has left under another spelling.
            with contextlib.suppress(FileNotFoundError):
                (self._root / path).rename(aside)

    def _roll_back(self, journal: dict[str, dict[str, list[int]]]) -> None:
        root = self._root
        for path, identity in journal["written"].items():
            # One that the user has edited since then stays, and its old form goes to the backup.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if _identity(root / path) == identity:
                    (root / path).unlink()
        for path in sorted(journal["folders"], reverse=True):
            with contextlib.suppress(OSError):
                (root / path).rmdir()
        for path in (*journal["written"], *journal["deleted"]):
            aside = self.folder / "old" / path
            if aside.is_file() and not os.path.lexists(root / path):
                with contextlib.suppress(OSError):
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    aside.rename(root / path)
        self._journal.unlink()


def new_backup_folder(state_dir: str, root: Path, what: str) -> Path:
    """Name a new folder outside any sandbox's own, so that ``remove`` and ``prune`` leave it."""
    backups = Path(state_dir, "backups")
    backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{root.name}-{what}"
    while True:
        path = backups / f"{stem}-{os.urandom(4).hex()}"
        if not os.path.lexists(path):
            return path


def remove_empty_folders(top: Path) -> None:
    for path, _, _ in os.walk(top, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(path)


def _identity(path: Path) -> list[int]:
    info = path.lstat()
    return [info.st_ino, info.st_size, info.st_mtime_ns]
