"""``ProjectCopy``: the sandbox's side of the project, which is whatever /workspace holds."""

from __future__ import annotations

import contextlib
import os
import stat
import time

from ...protocol import project_messages as messages
from ...protocol import schema, tree, wire
from ...protocol.messages import Done, SavedTree
from ...protocol.project_messages import Update
from . import processes, swap
from .files import saved_without, send_pieces
from .scanning import CLOSED, FollowedFiles, is_ours, send_states, stamp_at, stamp_of
from .watch import mount_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection, Iterator

    from ...protocol.disk import Listing
    from .channels import GuestChannel
    from .scanning import Stamp

_CACHE = ("cache", 0, 0, 0, 0, 0)


def _is_nobodys_work(name: str) -> bool:
    return name == "__pycache__" or is_ours(name)


class ProjectCopy(FollowedFiles):
    """The host makes one of these requests at a time."""

    async def update(self, channel: GuestChannel, request: messages.UpdateProject) -> Done:
        reader, made, written = _PieceReader(channel), [], 0
        while True:
            head = await reader.piece()
            if not head:
                break
            update = schema.decode(head, [Update])
            draft = f"{self._root}/.nb-sandbox-{os.urandom(8).hex()}"
            try:
                if update.kind == "file":
                    written = await self._receive(reader, update, draft, written)
                with _writable(os.path.dirname(f"{self._root}/{update.path}")):
                    if self._put(update, draft):
                        made.append(self._state(update.path))
            finally:
                with contextlib.suppress(OSError):
                    os.unlink(draft)
        await send_states(channel, made)
        return Done()

    async def list_open(
        self, channel: GuestChannel, request: messages.ListOpenPaths
    ) -> messages.OpenPaths:
        reading: set[str] = set()
        writing: set[str] = set()
        for pid in processes.everyone():
            for whole, writes in processes.open_files(pid):
                path, found = os.path.relpath(whole, self._root), writing if writes else reading
                found.update(filter(self._holds_data, [path, *_folders_above(path)]))
        return messages.OpenPaths(
            reading=list(reading)[: messages.MAX_OPEN], writing=list(writing)[: messages.MAX_OPEN]
        )

    async def move(self, channel: GuestChannel, request: messages.MoveProject) -> Done:
        """By way of a plain name, so that a move that is cut short still shows as changes."""
        way = f"{self._root}/moving-{os.urandom(4).hex()}"
        self._move_content(self._root, way)
        self._move_content(way, f"{self._root}/{request.into}")
        os.rmdir(way)
        return Done()

    async def pack(self, channel: GuestChannel, request: messages.PackProject) -> SavedTree:
        unwanted = _Unwanted(
            self._root, request.paths, {*self._watch.limits.mounts, *mount_points()}
        )
        skipped: list[str] = []
        await send_pieces(channel, tree.pack_all(self._root, unwanted, skipped))
        # A pipe or a socket holds nothing to keep.
        lost = [
            p for p in skipped if os.path.isfile(p) or os.path.isdir(p) or not os.path.exists(p)
        ]
        return saved_without(lost)

    def _holds_data(self, path: str) -> bool:
        return path in self._known and self._known[path][0] in ("file", "closed")

    def _move_content(self, source: str, target: str) -> None:
        """A mount stays where it is, and so do the folders that lead to it."""
        names = os.listdir(source)
        os.makedirs(target, exist_ok=True)
        for name in names:
            path = f"{source}/{name}"
            if not self._leads_to_mount(path):
                swap.move(path, f"{target}/{name}")
            elif path not in self._watch.limits.mounts:
                self._move_content(path, f"{target}/{name}")

    def _leads_to_mount(self, path: str) -> bool:
        return any(f"{mount}/".startswith(f"{path}/") for mount in self._watch.limits.mounts)

    def _read(self, folder: str, listing: Listing) -> dict[str, Stamp]:
        if folder and any(entry[0] in messages.FOLDER_MARKERS for entry in listing):
            return {folder[:-1]: self._closed(folder[:-1])}
        stamps, mounts = {}, self._watch.limits.mounts
        for name, *details in listing:
            path, stamp = folder + name, stamp_of(*details)
            if name[0] == "." or name in messages.SKIPPED_FOLDERS:
                if _is_nobodys_work(name):
                    continue
                if stamp[0] == "folder" and not self._leads_to_mount(f"{self._root}/{path}"):
                    stamp = self._closed(path)
            if f"{self._root}/{path}" not in mounts:
                stamps[path] = stamp
        return stamps

    def _closed(self, path: str) -> Stamp:
        return _CACHE if os.path.lexists(f"{self._root}/{path}/{messages.CACHE_MARKER}") else CLOSED

    async def _receive(self, reader: _PieceReader, update: Update, draft: str, written: int) -> int:
        with open(draft, "xb") as file:
            while True:
                data = await reader.piece()
                if not data:
                    break
                written += len(data)
                await self._watch.admit(draft, written)
                file.write(data)
        os.chmod(draft, 0o755 if update.executable else 0o644)
        os.utime(draft, ns=(update.mtime, update.mtime))
        return written

    def _put(self, update: Update, draft: str) -> bool:
        """Make one update, unless a cell has changed that path or the way to it."""
        path = f"{self._root}/{update.path}"
        folder = os.path.dirname(path)
        try:
            present = stamp_at(path) if os.path.lexists(path) else None
            if os.path.realpath(folder) != folder:
                return False
            if update.kind == "purged" and not self._leads_to_mount(path):
                tree.remove(path)
                self._known.pop(update.path, None)
                return True
            if present != self._known.get(update.path):
                return False
            if present and present[0] == "folder" and update.kind != "folder":
                _remove_folder(path)
            elif present and present[0] != "folder" and update.kind in ("folder", "gone"):
                os.unlink(path)
            if update.kind == "gone":
                self._known.pop(update.path, None)
                return True
            os.makedirs(path if update.kind == "folder" else folder, exist_ok=True)
            if update.kind == "link":
                os.symlink(update.target, draft)
            if update.kind != "folder":
                os.replace(draft, path)
            self._known[update.path] = stamp_at(path)
        except OSError:
            return False
        if self._is_fresh(update.path, time.time_ns()):
            self._fresh.add(update.path)
        return True


@contextlib.contextmanager
def _writable(folder: str) -> Iterator[None]:
    """For as long as the block, if code has made it read-only."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            mode = stat.S_IMODE(os.lstat(folder).st_mode)
            if not mode & stat.S_IWUSR:
                os.chmod(folder, mode | stat.S_IWUSR)
                stack.callback(os.chmod, folder, mode)
        yield


def _remove_folder(path: str) -> None:
    """Only an empty one goes, but Python's cache of the modules that were there doesn't count."""
    if os.listdir(path) == ["__pycache__"]:
        tree.remove(f"{path}/__pycache__")
    os.rmdir(path)


class _Unwanted:
    """Every path but those that are wanted, what these hold, and the folders that lead to them."""

    def __init__(self, root: str, wanted: Collection[str], mounts: Collection[str]) -> None:
        self._root, self._wanted, self._mounts = root, set(wanted), mounts
        self._on_the_way = {folder for path in wanted for folder in _folders_above(path)}

    def __contains__(self, whole: object) -> bool:
        path = str(whole)[len(self._root) + 1 :]
        if whole in self._mounts or _is_nobodys_work(os.path.basename(path)):
            return True
        if self._wanted.isdisjoint([path, *_folders_above(path)]):
            return path not in self._on_the_way
        return _is_same(str(whole), f"{self._root}/{swap.FOLDER}/new/{path}")


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts))]


def _is_same(path: str, other: str) -> bool:
    import filecmp

    try:
        mode, folder = os.lstat(other).st_mode, os.path.dirname(other)
        if mode != os.lstat(path).st_mode or os.path.realpath(folder) != folder:
            return False
        if stat.S_ISLNK(mode):
            return os.readlink(path) == os.readlink(other)
        filecmp.clear_cache()
        return filecmp.cmp(path, other, shallow=False)
    except OSError:
        return False


class _PieceReader:
    """Cuts a channel's data into the pieces that each follow their length."""

    def __init__(self, channel: GuestChannel) -> None:
        self._channel = channel
        self._buffer = bytearray()

    async def piece(self) -> bytes:
        return await self._read(wire.COUNT.unpack(await self._read(4))[0])

    async def _read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            self._buffer += await self._channel.receive()
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data
