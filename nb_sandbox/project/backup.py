"""``Backup``: a copy on the host of the work in a project, made before that is dropped."""

from __future__ import annotations

import errno
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..client.files import free_space
from ..config.parsing import show_size
from ..errors import TransferError
from ..notices import ChangeOption, Notice
from ..protocol import tree, wire
from ..protocol.messages import SavedTree
from ..protocol.project_messages import PackProject
from ..system import files, interrupts
from ..system.names import objection
from .changes import listed, parents, visible
from .mirror import Mirror
from .staging import new_backup_folder

_BLOCK = 4096
"""What each file and folder is taken to cost, beside its bytes."""


class NoCopy(TransferError):
    """Work would be dropped, and no copy of it can be kept."""

    @classmethod
    def because(cls, root: str, why: str) -> NoCopy:
        text = (
            f"Nothing was dropped, because no copy can be kept of what was never applied to "
            f"{visible(root) or 'the project'}. {why}"
        )
        return cls(Notice("no_copy", text, ChangeOption("discard", True), "To drop it, use {}."))


class Backup:
    """Until it is told of, a mark beside the copy has the folder's next user told."""

    def __init__(self, mirror: Mirror, root: str, owner: str) -> None:
        """Copy what only the sandbox has. ``owner`` is the same for all of its copies."""
        self._root, self._mirror, self._owner = root, mirror, f"unapplied-{owner}"
        self._folder: Path | None = None
        self.dropped: set[str] = set()
        # With too many files to tell which are work, all of them are.
        if paths := sorted(mirror.work()) if mirror.complete else [""]:
            try:
                self._copy(paths)
            except wire.ProtocolError as error:
                raise mirror.client.connection.violation(error) from None
            except OSError as error:
                raise NoCopy.because(root, f"{error.strerror}.") from None

    def tell(self, warn: Callable[[Notice], object], *, unattended: bool = False) -> None:
        """With ``unattended``, nobody may be there to hear, so the mark stays."""
        if self.dropped:
            root = visible(self._root) or "the project"
            text = f"Changes that were never applied to {root} were dropped: "
            where = f" A copy of them is in {self._folder}" if self._folder else ""
            warn(Notice("changes_dropped", f"{text}{listed(self.dropped)}.{where}"))
        if self._folder and not unattended:
            _mark(self._folder, self._root).unlink(missing_ok=True)

    def delete(self) -> None:
        """Nothing was dropped after all."""
        if self._folder:
            _mark(self._folder, self._root).unlink(missing_ok=True)
            tree.remove(str(self._folder))

    def _copy(self, paths: list[str]) -> None:
        client = self._mirror.client
        folder = new_backup_folder(client.policy.state_dir, Path(self._root), self._owner)
        room, no_room = self._room(folder.parent, client.policy.disk)

        def on_data(data: bytes) -> None:
            # Ctrl-C must not come between the opening of a file and the note of its descriptor.
            with interrupts.deferred(1):
                copy.feed(data)
            if copy.written + _BLOCK * len(copy.names) > room:
                raise OSError(errno.ENOSPC, no_room)

        with (copy := _PlainFiles(folder)):
            packed = client.request(PackProject(paths=paths), SavedTree, on_data=on_data)
            if packed.total:
                why = f"These can't be read, or lie too deep: {listed(packed.skipped)}."
                raise NoCopy.because(self._root, why)
            arrived = {*copy.files, *copy.skipped}
            arrived = arrived.union(*map(parents, arrived))
            self.dropped = set(copy.files) if paths == [""] else arrived.intersection(paths)
            if copy.files:
                _mark(folder, self._root).touch()
                copy.commit()
                self._folder = folder

    def _room(self, backups: Path, disk: int) -> tuple[int, str]:
        """Code that resets or loads in a loop must not fill the host's disk."""
        earlier = (each for each in backups.glob(f"*-{self._owner}-*") if each.is_dir())
        used = sum(info.st_size + _BLOCK for each in earlier for _, info in tree.walk(str(each)))
        free = free_space(str(backups))
        if disk and 2 * disk - used < free:
            return 2 * disk - used, (
                f"This sandbox's copies in {backups} would take over {show_size(2 * disk)}, "
                "which is twice disk. Delete some"
            )
        return free, f"The disk of {backups} is too full. Make room there"


def untold(state_dir: str, root: str) -> Iterator[Notice]:
    """Tell, once, of each copy for this folder that was made when nobody could be told."""
    pattern = _mark(Path(state_dir, "backups", "*"), root)
    for mark in sorted(pattern.parent.glob(pattern.name)):
        if (folder := mark.with_suffix("")).is_dir():
            text = (
                f"An earlier sandbox ended with changes that were never applied to {visible(root)}."
            )
            yield Notice("changes_left", f"{text} A copy of them is in {folder}")
        mark.unlink(missing_ok=True)


def _mark(folder: Path, root: str) -> Path:
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return folder.with_name(f"{folder.name}.untold-{digest}")


class _PlainFiles(tree.Unpacker):
    """Makes no link, and loses no file for the sake of its name.

    A hidden name gets an underscore, so that it is seen, and that no tool such as git takes orders
    from it. One that this disk can't keep, or tell from another, gives way to one that it can.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), "", 0, overwrite=False)
        self.files: list[str] = []
        self._places: dict[str, str] = {}

    def commit(self) -> None:
        if not self.finished:
            raise wire.ProtocolError("a folder that ends early")
        files.sync_tree(Path(self._stage))
        os.rename(self._stage, self.target)
        files.sync(Path(self.target).parent)

    def _entry(self, head: wire.JSONObject) -> None:
        mode = head.get("mode")
        super()._entry({**head, "mode": mode | 0o600} if isinstance(mode, int) else head)
        if head["kind"] == "file":
            self.files.append(self.names[-1])

    def _allows_link(self, name: str, target: object) -> bool:
        return False

    def _staged(self, name: str) -> str:
        if name and name not in self._places:
            parent, _, last = name.rpartition("/")
            last, folder = re.sub(r"^\.", "_.", last), self._staged(parent)
            if (
                objection(last)
                or len(os.fsencode(last)) > 255
                or os.path.lexists(Path(folder, last))
            ):
                plain = re.sub(r"[^\w.-]|\.$", "_", last[-50:])
                last = f"renamed-{os.urandom(4).hex()}-{plain}"
            self._places[name] = os.path.join(folder, last)
        return self._places[name] if name else self._stage
