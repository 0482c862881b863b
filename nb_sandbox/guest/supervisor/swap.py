"""Exchanges the contents of /workspace and home for a checkpoint's, in a way that can be undone.

Each root has a hidden folder, which holds the staged tree as ``new`` and takes what was live into
``old``. The first also has the ``journal``, which lists what was live. To rename that file to
``committed`` is the one step that decides between the two states. A rollback exchanges only some
paths, and the journal then also has the modes and times of what stays in place.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat

from ...protocol import tree, wire
from . import loop
from .access import even_if_closed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping, Optional, Sequence, Tuple

    Stamps = Mapping[str, Tuple[int, Optional[int]]]

FOLDER = ".nb-sandbox-load"
_ALL = os.R_OK | os.W_OK | os.X_OK


def move(source: str, target: str) -> None:
    mode = os.lstat(source).st_mode
    # To move a folder, Linux must write its link to its parent.
    closed = stat.S_ISDIR(mode) and not mode & stat.S_IWUSR
    if closed:
        os.chmod(source, stat.S_IMODE(mode) | stat.S_IWUSR)
    os.rename(source, target)
    if closed:
        os.chmod(target, stat.S_IMODE(mode))


def _plan_paths(root: str, hidden: str, paths: Sequence[str]) -> list[Any]:
    """For each folder, the modes of those that are live, and the names of all."""
    plans: dict[str, Any] = {}
    for path in paths:
        if path.startswith(f"{root}/"):
            live, name = os.path.split(path)
            below = live[len(root) :]
            plan = [live, f"{hidden}/new{below}", f"{hidden}/old{below}", {}, []]
            *_, modes, names = plans.setdefault(live, plan)
            names.append(name)
            with contextlib.suppress(FileNotFoundError):
                modes[name] = even_if_closed(os.lstat, path).st_mode
    return list(plans.values())


def _stamp_at(path: str) -> tuple[int, int | None]:
    info = os.lstat(path)
    return stat.S_IMODE(info.st_mode), None if stat.S_ISDIR(info.st_mode) else info.st_mtime_ns


def _stamp(path: str, mode: int, mtime: int | None = None) -> None:
    """What is right already isn't touched, since it may belong to another user."""
    mode_now, mtime_now = _stamp_at(path)
    if mtime is not None and mtime != mtime_now:
        os.utime(path, ns=(mtime, mtime))
    if mode != mode_now:
        os.chmod(path, mode)


def _open_folders(stamps: Stamps) -> None:
    for path, (mode, mtime) in sorted(stamps.items()):
        if mtime is None and not os.access(path, _ALL):
            # An engine may have made it, as the way to a mount.
            with contextlib.suppress(PermissionError):
                os.chmod(path, mode | stat.S_IRWXU)


class Swap:
    """``mounts`` stay where they are, and so do the folders that lead to them."""

    def __init__(self, roots: Sequence[str], mounts: Sequence[str]) -> None:
        self.roots = [
            root for root in roots if not any(f"{root}/".startswith(f"{m}/") for m in mounts)
        ]
        self.hidden = [f"{root}/{FOLDER}" for root in self.roots]
        self._mounts = mounts
        self._lock: int | None = None
        self._steps = 0
        self._root_modes: dict[str, int] = {}
        """The roots stay open until they are settled, and then get these."""
        self._stamps: Stamps = {}

    async def begin(self) -> None:
        await self.settle()
        for root, hidden in zip(self.roots, self.hidden):
            if not os.access(root, _ALL):
                self._root_modes[root] = mode = stat.S_IMODE(os.lstat(root).st_mode)
                os.chmod(root, mode | stat.S_IRWXU)
            os.mkdir(hidden, 0o700)
            os.mkdir(f"{hidden}/old")
        await self._hold()

    async def exchange(
        self, token: str, paths: Sequence[str] | None = None, stamps: Stamps | None = None
    ) -> None:
        """As ``SwapState`` says. Without ``paths``, a root for which nothing was staged stays."""
        folders: list[Any] = []
        for root, hidden in zip(self.roots, self.hidden):
            if paths is not None:
                folders += _plan_paths(root, hidden, paths)
            elif os.path.isdir(f"{hidden}/new"):
                self._plan(root, f"{hidden}/new", f"{hidden}/old", folders)
        if not self.hidden:
            return
        self._stamps = stamps or {}
        before = {path: even_if_closed(_stamp_at, path) for path in self._stamps}
        with open(f"{self.hidden[0]}/draft", "wb") as file:
            file.write(wire.dump({"token": token, "folders": folders, "stamps": before}))
            file.flush()
            os.fsync(file.fileno())
        os.rename(file.name, f"{self.hidden[0]}/journal")
        _open_folders(before)
        for live, new, old, modes, *only in folders:
            os.makedirs(old, exist_ok=True)
            for name in modes:
                await self._move(f"{live}/{name}", f"{old}/{name}")
            for name in self._movable(live, new, *only):
                await self._move(f"{new}/{name}", f"{live}/{name}")
        self._restamp(self._stamps)

    def commit(self) -> None:
        if self.hidden:
            os.rename(f"{self.hidden[0]}/journal", f"{self.hidden[0]}/committed")
        self._root_modes = {r: self._stamps[r][0] for r in self.roots if r in self._stamps}

    async def settle(self) -> str:
        """Undo what wasn't committed, and clear up. Returns the token of what was."""
        token = ""
        try:
            await self._hold()
            if self._lock is not None:
                token = self._read("committed").get("token", "")
                journal = self._read("journal")
                _open_folders(journal.get("stamps", {}))
                for live, _, old, modes, *only in journal.get("folders", ()):
                    await self._undo(live, old, modes, *only)
                self._restamp(journal.get("stamps", {}))
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(f"{self.hidden[0]}/journal")
            for hidden in reversed(self.hidden):
                if os.path.lexists(hidden):
                    for _ in tree.removing(hidden):
                        await self._breathe()
            while self._root_modes:
                _stamp(*self._root_modes.popitem())
        finally:
            if self._lock is not None:
                os.close(self._lock)
                self._lock = None
        return str(token)

    async def _hold(self) -> None:
        """The container of a host that was killed may still be at work here."""
        if self._lock is None and self.hidden and os.path.isdir(self.hidden[0]):
            self._lock = os.open(self.hidden[0], os.O_RDONLY)
            for _ in range(1000):
                try:
                    fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return
                except BlockingIOError:
                    await loop.sleep(0.02)
                except OSError:
                    return

    def _read(self, name: str) -> dict[str, Any]:
        try:
            with open(tree.open_regular(f"{self.hidden[0]}/{name}"), "rb") as file:
                return wire.load(file.read())
        except FileNotFoundError:
            return {}

    def _is_pinned(self, path: str) -> bool:
        return path in self.hidden or any(f"{m}/".startswith(f"{path}/") for m in self._mounts)

    def _movable(self, live: str, folder: str, only: Sequence[str] | None = None) -> list[str]:
        if os.path.islink(folder) or not os.path.isdir(folder):
            return []
        if folder != live:
            os.chmod(folder, 0o700)
        names = os.listdir(folder) if only is None else set(os.listdir(folder)).intersection(only)
        return [name for name in names if not self._is_pinned(f"{live}/{name}")]

    def _restamp(self, stamps: Stamps) -> None:
        """What a folder holds comes before the folder, which may be closed."""
        for path, (mode, mtime) in sorted(stamps.items(), reverse=True):
            _stamp(path, mode | stat.S_IRWXU * (path in self.roots), mtime)

    def _plan(self, live: str, new: str, old: str, folders: list[Any]) -> None:
        if not os.access(live, _ALL):
            # An engine made it, as the way to a mount.
            return
        modes = {name: os.lstat(f"{live}/{name}").st_mode for name in self._movable(live, live)}
        folders.append([live, new, old, modes])
        for name in os.listdir(live):
            path = f"{live}/{name}"
            if name not in modes and path not in self.hidden and path not in self._mounts:
                if os.path.islink(f"{new}/{name}"):
                    os.unlink(f"{new}/{name}")
                self._plan(path, f"{new}/{name}", f"{old}/{name}", folders)

    async def _undo(
        self, live: str, old: str, modes: dict[str, int], only: Sequence[str] | None = None
    ) -> None:
        """It may be cut short and run again."""
        for name in self._movable(live, live, only):
            if name not in modes or os.path.lexists(f"{old}/{name}"):
                for _ in tree.removing(f"{live}/{name}"):
                    await self._breathe()
        for name, mode in modes.items():
            if os.path.lexists(f"{old}/{name}"):
                await self._move(f"{old}/{name}", f"{live}/{name}")
            if stat.S_ISDIR(mode) and not mode & stat.S_IWUSR:
                with contextlib.suppress(OSError):
                    os.chmod(f"{live}/{name}", stat.S_IMODE(mode))

    async def _move(self, source: str, target: str) -> None:
        move(source, target)
        await self._breathe()

    async def _breathe(self) -> None:
        """Let the loop run, which is also how the host's death is noticed."""
        self._steps += 1
        if self._steps % 200 == 0:
            await loop.sleep(0)
