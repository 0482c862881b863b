"""The requests that read and write files, with the rights of the sandbox's user."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from ...protocol import disk, tree, wire
from ...protocol.file_messages import MARK, NO_ROOM, OVERHEAD, UNREADABLE, WHOLE, ReadFiles
from ...protocol.messages import (
    ENVIRONMENT,
    MAX_ENTRIES,
    Done,
    Folder,
    FolderEntry,
    ListFolder,
    PackTree,
    ReadFile,
    SavedTree,
    SaveTree,
    Size,
    Unpacked,
    UnpackTree,
    WriteFile,
)
from ...protocol.turn_messages import ReadRoots
from . import loop, swap
from .access import even_if_closed
from .watch import Watch, mount_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Generator, Iterator, Sequence

    from ..session import GuestSession
    from .channels import GuestChannel

_NOTE = ".nb-sandbox-writing-"
"""A link in the home, to a folder that may hold a draft."""


async def send_pieces(channel: GuestChannel, pieces: Generator[bytes, None, None]) -> None:
    with contextlib.closing(pieces):
        for data in pieces:
            await channel.send(data)
            await loop.sleep(0)


def saved_without(skipped: Sequence[str]) -> SavedTree:
    return SavedTree(skipped=[path[:200] for path in skipped[:MAX_ENTRIES]], total=len(skipped))


def _open(path: str) -> int:
    return disk.open_to_read(path, follow=False)


def _marked_pieces(request: ReadFiles) -> Generator[bytes, None, None]:
    held, budget = bytearray(), request.budget
    for path in request.paths:
        ending, fd = UNREADABLE, -1
        try:
            whole = f"{request.folder}/{path}"
            fd = even_if_closed(_open, whole) if isinstance(request, ReadRoots) else _open(whole)
            info = os.fstat(fd)
            left = min(info.st_size, request.head or info.st_size)
            if left + OVERHEAD > budget:
                ending = NO_ROOM
            elif stat.S_ISREG(info.st_mode):
                budget -= left + OVERHEAD
                while left and (data := os.read(fd, min(left, wire.CHUNK // 2))):
                    left -= len(data)
                    held += MARK.pack(len(data))
                    held += data
                    if len(held) >= wire.CHUNK // 4:
                        yield bytes(held)
                        held.clear()
                ending = WHOLE
        except OSError:
            pass
        finally:
            if fd >= 0:
                os.close(fd)
        held += MARK.pack(ending)
        if len(held) >= wire.CHUNK // 4:
            yield bytes(held)
            held.clear()
    if held:
        yield bytes(held)


class Files:
    def __init__(self, session: GuestSession, watch: Watch) -> None:
        self._session, self._watch = session, watch

    async def read(self, channel: GuestChannel, request: ReadFile) -> Done:
        with open(tree.open_regular(self._session.path(request.path)), "rb", 0) as file:
            channel.notify(Size(size=os.fstat(file.fileno()).st_size))
            for data in iter(lambda: file.read(wire.CHUNK), b""):
                await channel.send(data)
        return Done()

    async def read_many(self, channel: GuestChannel, request: ReadFiles) -> Done:
        await send_pieces(channel, _marked_pieces(request))
        return Done()

    async def write(self, channel: GuestChannel, request: WriteFile) -> Done:
        """Through a temporary file, so that a write that is cut short changes nothing."""
        path = os.path.realpath(self._session.path(request.path))
        folder = os.path.dirname(path)
        mode = 0o666 & ~self._session.umask
        if request.path.endswith("/") or os.path.isdir(path):
            raise tree.failure(errno.EISDIR, path)
        if os.path.exists(path):
            if not os.path.isfile(path):
                raise tree.failure(errno.EINVAL, path)
            os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
            mode = stat.S_IMODE(os.stat(path).st_mode)
        elif not os.path.lexists(folder):
            os.makedirs(folder)
        pinned = os.path.exists(path) and (
            not os.access(folder, os.W_OK) or path in self._watch.limits.mounts
        )
        draft = path if pinned else tree.draft_in(folder)
        try:
            with _noted(self._watch.limits.roots, folder), open(draft, "wb") as file:
                if not pinned:
                    disk.claim(file.fileno())
                while True:
                    data = await channel.receive()
                    if not data:
                        break
                    await self._watch.admit(path, file.tell() + len(data))
                    file.write(data)
            if not pinned:
                os.chmod(draft, mode)
                os.replace(draft, path)
        finally:
            if not pinned:
                with contextlib.suppress(OSError):
                    os.unlink(draft)
        return Done()

    async def pack(self, channel: GuestChannel, request: PackTree) -> Done:
        root = os.path.realpath(self._session.path(request.path))
        channel.notify(Size(size=tree.size(root)))
        await send_pieces(channel, tree.pack(root))
        return Done()

    async def save(self, channel: GuestChannel, request: SaveTree) -> SavedTree:
        root = request.path
        below = [path for path in mount_points() if path.startswith(root + "/")]
        skip = {*self._watch.limits.mounts, *below, f"{root}/{swap.FOLDER}", ENVIRONMENT}
        skipped: list[str] = []
        await send_pieces(channel, tree.pack_all(root, skip, skipped))
        return saved_without(skipped)

    async def unpack(self, channel: GuestChannel, request: UnpackTree) -> Unpacked:
        target = os.path.realpath(self._session.path(request.path))
        folder = target if os.path.isdir(target) else os.path.dirname(target)
        unpacker = tree.Unpacker(target, request.name, 0, overwrite=True, confine=False)
        with _noted(self._watch.limits.roots, folder), unpacker:
            while not unpacker.finished:
                unpacker.feed(await channel.receive())
                await self._watch.admit(unpacker.target, unpacker.written)
            unpacker.commit()
        return Unpacked(path=unpacker.target, skipped=unpacker.skipped[:100])

    async def list_folder(self, channel: GuestChannel, request: ListFolder) -> Folder:
        folder = os.path.normpath(self._session.path(request.path))
        names = sorted(os.listdir(folder))
        entries = []
        for name in names[:MAX_ENTRIES]:
            path = os.path.join(folder, name)
            with contextlib.suppress(OSError):
                info = os.stat(path) if os.path.exists(path) else os.lstat(path)
                is_folder = stat.S_ISDIR(info.st_mode)
                entries.append(FolderEntry(name=name, is_folder=is_folder, size=info.st_size))
        return Folder(path=folder, entries=entries, total=len(names))


@contextlib.contextmanager
def _noted(roots: Sequence[str], folder: str) -> Iterator[None]:
    if folder in roots:
        yield
        return
    note = f"{roots[-1]}/{_NOTE}{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        os.symlink(folder, note)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(note)


def sweep_drafts(roots: Sequence[str]) -> None:
    """Delete the hidden drafts that the last container left, if it ended during a transfer."""
    for root in roots:
        tree.sweep(root)
    with contextlib.suppress(OSError):
        for name in os.listdir(roots[-1]):
            if name.startswith(_NOTE):
                tree.sweep(os.readlink(f"{roots[-1]}/{name}"))
                os.unlink(f"{roots[-1]}/{name}")
