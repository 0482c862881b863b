"""A sandbox's storage as folders of the host. Their content is hostile: no link is followed."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Literal

from ...config.mounts import HOME, WORKSPACE
from ...errors import EngineError, PolicyError
from ..base import Storage

_NAMES = {WORKSPACE: "workspace", HOME: "home"}
_MADE = "mount-points"
"""A note of the paths that were made only to mount something on, each ended by a NUL."""
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def create(storage: Storage, owner: tuple[int, int]) -> dict[str, Path]:
    """The host's folder for each of /workspace and home, with all in it belonging to ``owner``."""
    folders = {target: storage.folder / name for target, name in _NAMES.items()}
    try:
        # The sandbox sets the modes below, so only this level keeps other users out.
        storage.folder.chmod(0o700)
        for folder in folders.values():
            folder.mkdir(0o755, exist_ok=True)
            info = folder.lstat()
            if info.st_uid != owner[0] and os.geteuid() == 0:
                # The top comes last, so an interrupted change is taken up again.
                for parent, name, _ in _walk(folder):
                    os.chown(name, *owner, dir_fd=parent, follow_symlinks=False)
            if info.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                folder.chmod(stat.S_IMODE(info.st_mode) | stat.S_IRWXU)
        _remove_mount_points(storage.folder)
    except OSError as error:
        raise EngineError(
            f"Can't prepare the sandbox's files in {storage.folder}: {error.strerror}. "
            "Set state_dir to a folder of your own on a local disk."
        ) from None
    return folders


def public_home(storage: Storage) -> Path | None:
    """Were it private, a sandbox that is shown it would have to run as its owner."""
    home = storage.folder / _NAMES[HOME]
    with suppress(FileNotFoundError):
        home.chmod(0o755)
        return home
    return None


def make_mount_point(
    folder: Path,
    inside: PurePath,
    kind: Literal["folder", "file"],
    owner: tuple[int, int],
    *,
    stored: bool = True,
) -> None:
    """Make ``inside`` a plain path in a stored folder, which no sandbox is using.

    An engine's set-up may follow a link that the sandbox left there, and so reach the host.
    Whatever is in the way is renamed, not deleted.
    """
    path = folder
    for depth, name in enumerate(inside.parts, 1):
        path /= name
        is_file = kind == "file" and depth == len(inside.parts)
        if os.path.lexists(path):
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode) and is_file:
                return
            if stat.S_ISDIR(mode) and not is_file:
                path.chmod(stat.S_IMODE(mode) | stat.S_IRWXU)
                continue
            path.rename(path.with_name(f"{name[:50]}.moved-{os.urandom(4).hex()}"))
        if is_file:
            path.touch(0o644, exist_ok=False)
        else:
            path.mkdir(0o755)
        if os.geteuid() == 0:
            os.chown(path, *owner, follow_symlinks=False)
        if stored:
            with open(folder.parent / _MADE, "ab") as note:
                note.write(os.fsencode(path.relative_to(folder.parent)) + b"\0")


def _remove_mount_points(top: Path) -> None:
    """Remove those made for the last container that are still empty. The next makes its own."""
    with suppress(FileNotFoundError):
        for name in reversed((top / _MADE).read_bytes().split(b"\0")[:-1]):
            path = top.resolve() / os.fsdecode(name)
            with suppress(OSError):
                if os.path.realpath(path) != str(path):
                    continue
                if path.is_dir():
                    path.rmdir()
                elif path.is_file() and not path.stat().st_size:
                    path.unlink()
        (top / _MADE).unlink()


def check_mount_point(
    folder: Path, inside: PurePath, kind: Literal["folder", "file"], *, writable: bool
) -> None:
    """Refuse a mount point in a folder of the user's unless it is, or can be, a plain path."""
    path = folder
    for depth, name in enumerate(inside.parts, 1):
        path /= name
        wanted = kind if depth == len(inside.parts) else "folder"
        if not os.path.lexists(path):
            if writable:
                return
            problem = f"is missing from a read-only folder. Create it as an empty {wanted}"
        elif path.is_symlink() or path.is_dir() != (wanted == "folder"):
            problem = f"is {'a link' if path.is_symlink() else f'not a {wanted}'}. Move it away"
        else:
            continue
        raise PolicyError(
            f"Can't mount at {folder / inside}: {path} {problem}, or mount at another path, "
            "such as /data."
        )


def measure(storages: Sequence[Storage]) -> dict[str, int]:
    """The bytes on disk by key. A storage that can't be read through is left out."""
    sizes = {}
    for storage in storages:
        with suppress(OSError):
            total, linked = 0, set()
            for name in _NAMES.values():
                for _, _, info in _walk(storage.folder / name):
                    if info.st_ino not in linked:
                        total += info.st_blocks * 512
                    if info.st_nlink > 1:
                        linked.add(info.st_ino)
            sizes[storage.key] = total
    return sizes


def erase(storage: Storage) -> None:
    """Delete /workspace and home, whatever the sandbox made of them."""
    try:
        for top in _NAMES.values():
            for parent, name, info in _walk(storage.folder / top, unlock=True):
                with suppress(FileNotFoundError):
                    (os.rmdir if stat.S_ISDIR(info.st_mode) else os.unlink)(name, dir_fd=parent)
        (storage.folder / _MADE).unlink(missing_ok=True)
    except OSError as error:
        raise EngineError(
            f"Can't delete the sandbox's files in {storage.folder}: {error.strerror}. "
            "Stop whatever is using them, and try again."
        ) from None


def _walk(top: Path, *, unlock: bool = False) -> Iterator[tuple[int, str, os.stat_result]]:
    """Each entry as (its parent's descriptor, name, status), a folder after what it holds.

    It holds one descriptor and doesn't recurse, so depth is no obstacle. It climbs by ``..``
    and checks where that led, since a running sandbox can move a folder from under it.
    """
    try:
        here = os.open(top.parent, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return
    names = [top.name]
    above: list[tuple[os.stat_result, list[str], str, os.stat_result]] = []
    try:
        while names or above:
            if not names:
                expected, names, name, info = above.pop()
                here, left = os.open("..", _FOLDER, dir_fd=here), here
                os.close(left)
                if not os.path.samestat(os.fstat(here), expected):
                    raise OSError(0, "a folder was moved meanwhile")
                yield here, name, info
                continue
            name = names.pop()
            try:
                info = os.stat(name, dir_fd=here, follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode) and unlock and ~info.st_mode & stat.S_IRWXU:
                    _unlock(here, name)
                inner = os.open(name, _FOLDER, dir_fd=here) if stat.S_ISDIR(info.st_mode) else None
            except FileNotFoundError:
                continue
            if inner is None:
                yield here, name, info
                continue
            above.append((os.fstat(here), names, name, info))
            here, left = inner, here
            os.close(left)
            names = os.listdir(here)
    finally:
        os.close(here)


def _unlock(parent: int, name: str) -> None:
    # chmod by name would follow a link that took the folder's place.
    fd = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        os.chmod(f"/proc/self/fd/{fd}", stat.S_IRWXU)
    finally:
        os.close(fd)
