"""``ProjectCopy``: the sandbox's side of the project, which is whatever /workspace holds."""

from __future__ import annotations

import contextlib
import os
import stat
import time

from ...protocol import project_messages as messages
from ...protocol import schema, tree, wire
from ...protocol.disk import list_entries
from ...protocol.messages import Done, SavedTree
from ...protocol.project_messages import PathState, Update
from . import loop, processes, swap
from .files import saved_without, send_pieces
from .watch import mount_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection, Iterator, Sequence, Tuple

    from ...protocol.disk import Listing
    from .channels import GuestChannel
    from .watch import Watch

    Stamp = Tuple[str, int, bool, int, int, int]
    """Kind, size, whether it is executable, mtime, ctime and inode."""

_CLOSED = ("closed", 0, False, 0, 0, 0)
_CACHE = ("cache", 0, False, 0, 0, 0)
FRESH = 50_000_000
"""Nanoseconds within which a second write may leave a file's times as they are."""


def _stamp(mode: int, mtime: int, ctime: int, inode: int, size: int) -> Stamp:
    if stat.S_ISDIR(mode):
        return "folder", 0, False, 0, 0, 0
    kind = "file" if stat.S_ISREG(mode) else "link" if stat.S_ISLNK(mode) else "other"
    return kind, size, kind == "file" and bool(mode & stat.S_IXUSR), mtime, ctime, inode


def _is_nobodys_work(name: str) -> bool:
    return name in ("__pycache__", swap.FOLDER) or tree.is_draft(name)


def _stamp_at(path: str) -> Stamp:
    info = os.lstat(path)
    return _stamp(info.st_mode, info.st_mtime_ns, info.st_ctime_ns, info.st_ino, info.st_size)


class ProjectCopy:
    """The host makes one of these requests at a time."""

    def __init__(self, root: str, watch: Watch) -> None:
        self._root, self._watch = root, watch
        self._known: dict[str, Stamp] = {}
        self._folders: dict[str, tuple[Listing, dict[str, Stamp], list[str]]] = {}
        """Each folder's last listing, with what ``_read`` made of it."""
        self._fresh: set[str] = set()
        """Files that the next scan reports again, since their stamps can't be relied on."""

    async def scan(self, channel: GuestChannel, request: messages.ScanProject) -> messages.Scanned:
        if request.from_scratch:
            self._known = {}
        began = time.time_ns()
        found = await self._walk()
        if found is None:
            return messages.Scanned(complete=False)
        known, again = self._known, self._fresh
        changed, gone = [], []
        if again or found != known:
            changed = [p for p, now in found.items() if known.get(p) != now or p in again]
            gone = [PathState(path=path, kind="gone") for path in known.keys() - found.keys()]
        self._known = found
        self._fresh = {path for path in changed if self._is_fresh(path, began)}
        await _send(channel, [*map(self._state, changed), *gone])
        return messages.Scanned(complete=True)

    async def hash(self, channel: GuestChannel, request: messages.HashFiles) -> Done:
        import hashlib

        for at in range(0, len(request.paths), messages.BATCH):
            states = []
            for path in request.paths[at : at + messages.BATCH]:
                digest = hashlib.sha256()
                with contextlib.suppress(OSError, KeyError):
                    with open(tree.open_regular(f"{self._root}/{path}"), "rb", 0) as file:
                        while True:
                            data = file.read(1 << 20)
                            digest.update(data)
                            if len(data) < 1 << 20:
                                break
                            # The host takes a long silence for a hang.
                            if not file.tell() % (256 << 20):
                                await channel.send(wire.counted(messages.PathStates(states=[])))
                            await loop.sleep(0)
                    states.append(self._state(path).replace(content=digest.hexdigest()))
            await _send(channel, states)
            await loop.sleep(0)
        return Done()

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
        await _send(channel, made)
        return Done()

    async def list_open(
        self, channel: GuestChannel, request: messages.ListOpenPaths
    ) -> messages.OpenPaths:
        reading: set[str] = set()
        writing: set[str] = set()
        for pid in processes.everyone():
            with contextlib.suppress(OSError):
                for fd in os.listdir(f"/proc/{pid}/fd"):
                    with contextlib.suppress(OSError):
                        link = f"/proc/{pid}/fd/{fd}"
                        path = os.path.relpath(os.readlink(link), self._root)
                        # The link's own mode tells how the file was opened.
                        found = writing if os.lstat(link).st_mode & stat.S_IWUSR else reading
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

    async def _walk(self) -> dict[str, Stamp] | None:
        found: dict[str, Stamp] = {}
        before, self._folders = self._folders, {}
        pending, pause_at = [""], 1000
        while pending:
            folder = pending.pop()
            try:
                listing = list_entries(f"{self._root}/{folder}", messages.MAX_PATHS + 1)
            except OSError:
                if not folder:
                    raise
                found[folder[:-1]] = _CLOSED
                continue
            read = before.get(folder)
            if read is None or read[0] != listing:
                read = (listing, *self._read(folder, listing))
            self._folders[folder] = read
            found.update(read[1])
            pending += read[2]
            if max(len(found), len(listing)) > messages.MAX_PATHS:
                return None
            if len(found) > pause_at:
                pause_at = len(found) + 1000
                await loop.sleep(0)
        return found

    def _read(self, folder: str, listing: Listing) -> tuple[dict[str, Stamp], list[str]]:
        """Return the stamps of what is followed in a folder, and its subfolders."""
        if folder and any(entry[0] in messages.FOLDER_MARKERS for entry in listing):
            return {folder[:-1]: self._closed(folder[:-1])}, []
        stamps, mounts = {}, self._watch.limits.mounts
        for name, *details in listing:
            path, stamp = folder + name, _stamp(*details)
            if name[0] == "." or name in messages.SKIPPED_FOLDERS:
                if _is_nobodys_work(name):
                    continue
                if stamp[0] == "folder" and not self._leads_to_mount(f"{self._root}/{path}"):
                    stamp = self._closed(path)
            if f"{self._root}/{path}" not in mounts:
                stamps[path] = stamp
        return stamps, [f"{path}/" for path, stamp in stamps.items() if stamp[0] == "folder"]

    def _closed(self, path: str) -> Stamp:
        return (
            _CACHE if os.path.lexists(f"{self._root}/{path}/{messages.CACHE_MARKER}") else _CLOSED
        )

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
            present = _stamp_at(path) if os.path.lexists(path) else None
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
            self._known[update.path] = _stamp_at(path)
        except OSError:
            return False
        if self._is_fresh(update.path, time.time_ns()):
            self._fresh.add(update.path)
        return True

    def _is_fresh(self, path: str, since: int) -> bool:
        kind, _, _, mtime, _, _ = self._known[path]
        return kind == "file" and since - FRESH < mtime < time.time_ns() + FRESH

    def _state(self, path: str) -> PathState:
        if path not in self._known:
            return PathState(path=path, kind="gone")
        kind, size, executable, *times = self._known[path]
        target = ""
        if kind == "link":
            with contextlib.suppress(OSError):
                target = os.readlink(f"{self._root}/{path}")
        stamp = "-".join(map(str, times))
        return PathState(
            path=path, kind=kind, size=size, stamp=stamp, content=target, executable=executable
        )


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


async def _send(channel: GuestChannel, states: Sequence[PathState]) -> None:
    for at in range(0, len(states), messages.BATCH):
        data = wire.counted(messages.PathStates(states=states[at : at + messages.BATCH]))
        for start in range(0, len(data), wire.CHUNK):
            await channel.send(data[start : start + wire.CHUNK])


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
