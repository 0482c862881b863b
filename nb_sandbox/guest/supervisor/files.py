"""The requests that read and write files, with the rights of the sandbox's user."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from ...protocol import tree, wire
from . import loop, usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...protocol.wire import Message
    from ..session import Session
    from .channels import Channel
    from .server import Handler
    from .watch import Watch

MAX_LISTED = 1000


class Files:
    def __init__(self, session: Session, watch: Watch) -> None:
        self._session, self._watch = session, watch

    def handlers(self) -> dict[str, Handler]:
        return {
            "read": self._read,
            "write": self._write,
            "pack": self._pack,
            "unpack": self._unpack,
            "list": self._list,
        }

    async def _read(self, channel: Channel, request: Message) -> Message:
        with open(tree.open_regular(self._session.path(request["path"])), "rb", 0) as file:
            channel.post(wire.MESSAGE, wire.dump({"size": os.fstat(file.fileno()).st_size}))
            for data in iter(lambda: file.read(wire.CHUNK), b""):
                await channel.send(data)
        return {}

    async def _write(self, channel: Channel, request: Message) -> Message:
        """Through a temporary file, so that a write that is cut short changes nothing."""
        path = os.path.realpath(self._session.path(request["path"]))
        folder = os.path.dirname(path)
        mode = 0o666 & ~self._session.umask
        if request["path"].endswith("/") or os.path.isdir(path):
            raise tree.failure(errno.EISDIR, path)
        if os.path.exists(path):
            if not os.path.isfile(path):
                raise tree.failure(errno.EINVAL, path)
            os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
            mode = stat.S_IMODE(os.stat(path).st_mode)
        elif not os.path.lexists(folder):
            os.makedirs(folder)
        pinned = os.path.exists(path) and (
            not os.access(folder, os.W_OK) or path in self._watch.limits["mounts"]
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
        return {}

    def _mounts(self, request: Message, root: str) -> list[str]:
        """A checkpoint neither reads nor replaces what is mounted."""
        if not request.get("checkpoint"):
            return []
        below = [path for path in usage.mount_points() if path.startswith(root + "/")]
        return [*self._watch.limits["mounts"], *below]

    async def _pack(self, channel: Channel, request: Message) -> Message:
        root = os.path.realpath(self._session.path(request["path"]))
        skip = self._mounts(request, root)
        channel.post(wire.MESSAGE, wire.dump({"size": tree.size(root, skip)}))
        for data in tree.pack(root, skip):
            await channel.send(data)
            await loop.sleep(0)
        return {}

    async def _unpack(self, channel: Channel, request: Message) -> Message:
        target = self._session.path(request["path"])
        name = request.get("name", "")
        with tree.Unpacker(target, name, 0, overwrite=True, confine=False) as unpacker:
            while not unpacker.finished:
                unpacker.feed(await channel.receive())
                if not request.get("checkpoint"):
                    await self._watch.admit(unpacker.target, unpacker.written)
            keep = self._mounts(request, unpacker.target)
            unpacker.commit(replace=bool(request.get("checkpoint")), keep=keep)
        return {"path": unpacker.target, "skipped": unpacker.skipped[:100]}

    async def _list(self, channel: Channel, request: Message) -> Message:
        folder = os.path.normpath(self._session.path(request["path"]))
        names = sorted(os.listdir(folder))
        entries = []
        for name in names[:MAX_LISTED]:
            path = os.path.join(folder, name)
            with contextlib.suppress(OSError):
                info = os.stat(path) if os.path.exists(path) else os.lstat(path)
                entries.append([name, stat.S_ISDIR(info.st_mode), info.st_size])
        return {"path": folder, "entries": entries, "total": len(names)}
