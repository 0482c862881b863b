"""Exchanges the contents of /workspace and home for a checkpoint's, in a way that can be undone.

Each root has a hidden folder, which holds the staged tree as ``new`` and takes what was live into
``old``. The first also has the ``journal``, which lists what was live. To rename that file to
``committed`` is the one step that decides between the two states.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat

from ...protocol import tree, wire
from . import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Sequence

FOLDER = ".nb-sandbox-load"


def move(source: str, target: str) -> None:
    mode = os.lstat(source).st_mode
    # To move a folder, Linux must write its link to its parent.
    closed = stat.S_ISDIR(mode) and not mode & stat.S_IWUSR
    if closed:
        os.chmod(source, stat.S_IMODE(mode) | stat.S_IWUSR)
    os.rename(source, target)
    if closed:
        os.chmod(target, stat.S_IMODE(mode))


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

    async def begin(self) -> None:
        await self.settle()
        for hidden in self.hidden:
            os.mkdir(hidden, 0o700)
            os.mkdir(f"{hidden}/old")
        await self._hold()

    async def exchange(self, token: str) -> None:
        """A root for which nothing was staged stays as it is."""
        folders: list[Any] = []
        for root, hidden in zip(self.roots, self.hidden):
            if os.path.isdir(f"{hidden}/new"):
                self._plan(root, f"{hidden}/new", f"{hidden}/old", folders)
        if not self.hidden:
            return
        with open(f"{self.hidden[0]}/draft", "wb") as file:
            file.write(wire.dump({"token": token, "folders": folders}))
            file.flush()
            os.fsync(file.fileno())
        os.rename(file.name, f"{self.hidden[0]}/journal")
        for live, new, old, modes in folders:
            os.makedirs(old, exist_ok=True)
            for name in modes:
                await self._move(f"{live}/{name}", f"{old}/{name}")
            for name in self._movable(live, new):
                await self._move(f"{new}/{name}", f"{live}/{name}")

    def commit(self) -> None:
        if self.hidden:
            os.rename(f"{self.hidden[0]}/journal", f"{self.hidden[0]}/committed")

    async def settle(self) -> str:
        """Undo what wasn't committed, and clear up. Returns the token of what was."""
        token = ""
        try:
            await self._hold()
            if self._lock is not None:
                token = self._read("committed").get("token", "")
                for live, _, old, modes in self._read("journal").get("folders", ()):
                    await self._undo(live, old, modes)
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(f"{self.hidden[0]}/journal")
            for hidden in reversed(self.hidden):
                if os.path.lexists(hidden):
                    for _ in tree.removing(hidden):
                        await self._breathe()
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

    def _movable(self, live: str, folder: str) -> list[str]:
        if os.path.islink(folder) or not os.path.isdir(folder):
            return []
        if folder != live:
            os.chmod(folder, 0o700)
        return [name for name in os.listdir(folder) if not self._is_pinned(f"{live}/{name}")]

    def _plan(self, live: str, new: str, old: str, folders: list[Any]) -> None:
        if not os.access(live, os.R_OK | os.W_OK | os.X_OK):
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

    async def _undo(self, live: str, old: str, modes: dict[str, int]) -> None:
        """It may be cut short and run again."""
        for name in self._movable(live, live):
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
