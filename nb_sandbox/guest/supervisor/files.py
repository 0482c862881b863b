"""The requests that read and write files, with the rights of the sandbox's user."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from ...protocol import tree, wire
from ...protocol.messages import (
    MAX_ENTRIES,
    Done,
    Folder,
    FolderEntry,
    ListFolder,
    PackTree,
    ReadFile,
    Size,
    Unpacked,
    UnpackTree,
    WriteFile,
)
from . import loop, usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session import Session
    from .channels import GuestChannel
    from .watch import Watch


class Files:
    def __init__(self, session: Session, watch: Watch) -> None:
        self._session, self._watch = session, watch

    async def read(self, channel: GuestChannel, request: ReadFile) -> Done:
        with open(tree.open_regular(self._session.path(request.path)), "rb", 0) as file:
            channel.notify(Size(size=os.fstat(file.fileno()).st_size))
            for data in iter(lambda: file.read(wire.CHUNK), b""):
                await channel.send(data)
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
        draft = path if pinned else os.path.join(folder, f".nb-sandbox-{os.urandom(8).hex()}")
        try:
            with open(draft, "wb") as file:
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

    def _mounts(self, request: PackTree | UnpackTree, root: str) -> list[str]:
        """A checkpoint neither reads nor replaces what is mounted."""
        if not request.for_checkpoint:
            return []
        below = [path for path in usage.mount_points() if path.startswith(root + "/")]
        return [*self._watch.limits.mounts, *below]

    async def pack(self, channel: GuestChannel, request: PackTree) -> Done:
        root = os.path.realpath(self._session.path(request.path))
        skip = self._mounts(request, root)
        channel.notify(Size(size=tree.size(root, skip)))
        for data in tree.pack(root, skip):
            await channel.send(data)
            await loop.sleep(0)
        return Done()

    async def unpack(self, channel: GuestChannel, request: UnpackTree) -> Unpacked:
        target = self._session.path(request.path)
        name = request.name
        with tree.Unpacker(target, name, 0, overwrite=True, confine=False) as unpacker:
            while not unpacker.finished:
                unpacker.feed(await channel.receive())
                if not request.for_checkpoint:
                    await self._watch.admit(unpacker.target, unpacker.written)
            keep = self._mounts(request, unpacker.target)
            unpacker.commit(replace=request.for_checkpoint, keep=keep)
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
