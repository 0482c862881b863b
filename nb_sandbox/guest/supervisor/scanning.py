"""Follows the files under a folder, and reports to the host only what has changed."""

from __future__ import annotations

import contextlib
import os
import stat
import time

from ...protocol import project_messages as messages
from ...protocol import tree, wire
from ...protocol.disk import list_entries
from ...protocol.messages import ENVIRONMENT, Done
from ...protocol.project_messages import PathState
from . import loop, processes, swap
from .access import even_if_closed
from .watch import mount_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence, Tuple

    from ...protocol.disk import Listing
    from .channels import GuestChannel
    from .watch import Watch

    Stamp = Tuple[str, int, int, int, int, int]
    """Kind, size, mode, mtime, ctime and inode."""

CLOSED = ("closed", 0, 0, 0, 0, 0)
_MOUNT = ("mount", 0, 0, 0, 0, 0)
FRESH = 50_000_000
"""Nanoseconds within which a second write may leave a file's times as they are."""
_SECOND = 10**9


def stamp_of(mode: int, mtime: int, ctime: int, inode: int, size: int) -> Stamp:
    if stat.S_ISDIR(mode):
        return "folder", 0, stat.S_IMODE(mode), 0, 0, 0
    kind = "file" if stat.S_ISREG(mode) else "link" if stat.S_ISLNK(mode) else "other"
    return kind, size, stat.S_IMODE(mode), mtime, ctime, inode


def stamp_at(path: str) -> Stamp:
    info = os.lstat(path)
    return stamp_of(info.st_mode, info.st_mtime_ns, info.st_ctime_ns, info.st_ino, info.st_size)


def is_ours(name: str) -> bool:
    return name == swap.FOLDER or tree.is_draft(name)


async def send_states(channel: GuestChannel, states: Sequence[PathState]) -> None:
    for at in range(0, len(states), messages.BATCH):
        data = wire.counted(messages.PathStates(states=states[at : at + messages.BATCH]))
        for start in range(0, len(data), wire.CHUNK):
            await channel.send(data[start : start + wire.CHUNK])


class FollowedFiles:
    """A subclass says which are followed. The host makes one of these requests at a time."""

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
        await send_states(channel, [*map(self._state, changed), *gone])
        return messages.Scanned(complete=True)

    async def hash(self, channel: GuestChannel, request: messages.HashFiles) -> Done:
        import hashlib

        for at in range(0, len(request.paths), messages.BATCH):
            states = []
            for path in request.paths[at : at + messages.BATCH]:
                digest = hashlib.sha256()
                with contextlib.suppress(OSError, KeyError):
                    with open(self._open(f"{self._root}/{path}"), "rb", 0) as file:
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
            await send_states(channel, states)
            await loop.sleep(0)
        return Done()

    def _read(self, folder: str, listing: Listing) -> dict[str, Stamp]:
        """Return the stamps of what is followed in a folder."""
        raise NotImplementedError

    def _list(self, path: str) -> Listing:
        return list_entries(path, messages.MAX_PATHS + 1)

    def _open(self, path: str) -> int:
        return tree.open_regular(path)

    def _link_target(self, path: str) -> str:
        return os.readlink(path)

    async def _walk(self) -> dict[str, Stamp] | None:
        found: dict[str, Stamp] = {}
        before, self._folders = self._folders, {}
        pending, pause_at = [""], 1000
        while pending:
            folder = pending.pop()
            try:
                listing = self._list(f"{self._root}/{folder}")
            except OSError:
                if not folder:
                    raise
                found[folder[:-1]] = CLOSED
                continue
            read = before.get(folder)
            if read is None or read[0] != listing:
                stamps = self._read(folder, listing)
                read = listing, stamps, [f"{p}/" for p in stamps if stamps[p][0] == "folder"]
            self._folders[folder] = read
            found.update(read[1])
            pending += read[2]
            if max(len(found), len(listing)) > messages.MAX_PATHS:
                return None
            if len(found) > pause_at:
                pause_at = len(found) + 1000
                await loop.sleep(0)
        return found

    def _is_fresh(self, path: str, since: int) -> bool:
        kind, _, _, mtime, _, _ = self._known[path]
        return kind == "file" and since - FRESH < mtime < time.time_ns() + FRESH

    def _state(self, path: str) -> PathState:
        if path not in self._known:
            return PathState(path=path, kind="gone")
        kind, size, mode, *times = self._known[path]
        target = ""
        if kind == "link":
            with contextlib.suppress(OSError):
                target = self._link_target(f"{self._root}/{path}")
        stamp = "-".join(map(str, times))
        return PathState(
            path=path, kind=kind, size=size, stamp=stamp, content=target, mode=mode, mtime=times[0]
        )


class RootFiles(FollowedFiles):
    """All that a checkpoint would have of /workspace and the home. Paths start at ``/``."""

    def __init__(self, watch: Watch) -> None:
        super().__init__("", watch)
        self._mounts: set[str] = set()
        self._mapped: set[str] = set()
        """Files that a process can write through its memory, which may leave no date."""

    async def scan(self, channel: GuestChannel, request: messages.ScanProject) -> messages.Scanned:
        limits = self._watch.limits
        mounts = {*limits.mounts, *(mount_points().keys() - set(limits.roots))}
        mounts -= {f"{root}/{swap.FOLDER}" for root in limits.roots}
        if mounts != self._mounts:
            self._mounts, self._folders = mounts, {}
        pids = set(processes.everyone()) - set(self._watch.standbys())
        self._mapped = {path[1:] for pid in pids for path in processes.mapped_for_writing(pid)}
        self._fresh |= self._mapped
        return await super().scan(channel, request)

    def _read(self, folder: str, listing: Listing) -> dict[str, Stamp]:
        stamps = {}
        for name, *details in listing:
            path = folder + name
            if is_ours(name) or f"/{path}" == ENVIRONMENT:
                continue
            if f"/{path}" in self._mounts:
                stamps[path] = _MOUNT
            else:
                stamps[path] = CLOSED if tree.is_too_deep(path, f"/{path}") else stamp_of(*details)
        return stamps

    def _list(self, path: str) -> Listing:
        if path != "/":
            return even_if_closed(super()._list, path)
        return [(root[1:], os.lstat(root).st_mode, 0, 0, 0, 0) for root in self._watch.limits.roots]

    def _open(self, path: str) -> int:
        return even_if_closed(tree.open_regular, path)

    def _link_target(self, path: str) -> str:
        return even_if_closed(os.readlink, path)

    def _is_fresh(self, path: str, since: int) -> bool:
        """By its ctime, which no code can set. Some file systems keep only whole seconds."""
        kind, _, _, _, ctime, _ = self._known[path]
        tick = FRESH if ctime % _SECOND else 2 * _SECOND
        return kind in ("file", "link") and (ctime > since - tick or path in self._mapped)
