"""Files and folders for the code that both ends share, with what Windows does otherwise.

All else that differs between systems is in the package ``system``, which the guest doesn't have.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, List, Literal, Tuple

    Listing = List[Tuple[str, int, int, int, int, int]]
    """Each entry's name, mode, mtime, ctime, inode and size."""

if sys.platform == "win32":
    import errno

    MAKES_LINKS = False
    """It takes a privilege that few users have."""

    def lstat(path: str | os.PathLike[str]) -> os.stat_result:
        """A junction counts as a link."""
        info = os.lstat(path)
        if info.st_reparse_tag != stat.IO_REPARSE_TAG_MOUNT_POINT:
            return info
        times = {"st_mtime_ns": info.st_mtime_ns, "st_ctime_ns": info.st_ctime_ns}
        return os.stat_result((stat.S_IFLNK | 0o777, *info[1:]), times)

    def link_target(path: str) -> str | None:
        """None for one with a drive or a root, which means nothing in a sandbox."""
        target = os.readlink(path).replace("\\", "/")
        return None if target.startswith("/") or ":" in target else target

    class _ListedEntry:
        """A folder's own listing has no inodes, and its times lag behind."""

        def __init__(self, entry: os.DirEntry[str]) -> None:
            self.name, self._path = entry.name, entry.path

        def stat(self, follow_symlinks: Literal[False]) -> os.stat_result:
            return lstat(self._path)

    @contextlib.contextmanager
    def scanning(folder: str) -> Iterator[Iterator[_ListedEntry]]:
        with os.scandir(folder) as entries:
            yield map(_ListedEntry, entries)

    def open_to_read(path: str | os.PathLike[str], follow: bool) -> int:
        if not follow and stat.S_ISLNK(lstat(path).st_mode):
            raise OSError(errno.ELOOP, "It is a link", path)
        if os.path.isdir(path):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        return os.open(path, os.O_RDONLY | os.O_BINARY)

    def create(path: str) -> int:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY, 0o600)

    def finish(fd: int, path: str, mode: int, mtime: int) -> None:
        os.close(fd)
        stamp(path, mode, mtime)

    def stamp(path: str, mode: int, mtime: int) -> None:
        """The mode is left out, since a read-only file could be neither replaced nor deleted."""
        with contextlib.suppress(OSError):
            os.utime(path, ns=(mtime, mtime))

    def mode_to_send(path: str | os.PathLike[str], mode: int) -> int:
        """Windows keeps no modes, so a file is executable if it begins as Linux's programs do."""
        if not stat.S_ISREG(mode):
            return 0o755
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if file.read(4).startswith((b"#!", b"\x7fELF")):
                return 0o755
        return 0o644

    def claim(fd: int) -> bool:
        """A file that is open can't be deleted."""
        return True

    def claimed(path: str) -> int:
        """What is open can't be renamed, so the claim is a second file, which goes when closed."""
        return os.open(f"{path}.claim", os.O_RDWR | os.O_CREAT | os.O_TEMPORARY)

    def is_abandoned(path: str) -> bool:
        return not os.path.exists(f"{path}.claim")

else:
    import fcntl

    MAKES_LINKS = True

    def lstat(path: str | os.PathLike[str]) -> os.stat_result:
        return os.lstat(path)

    def link_target(path: str) -> str | None:
        return os.readlink(path)

    @contextlib.contextmanager
    def scanning(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
        # Looking each name up from a descriptor saves walking the whole path again.
        fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(fd) as entries:
                yield entries
        finally:
            os.close(fd)

    def open_to_read(path: str | os.PathLike[str], follow: bool) -> int:
        """It doesn't wait on a pipe or a device."""
        flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
        return os.open(path, flags if follow else flags | os.O_NOFOLLOW)

    def create(path: str) -> int:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)

    def finish(fd: int, path: str, mode: int, mtime: int) -> None:
        """Close a file from ``create``, which gets this mode and time."""
        try:
            os.fchmod(fd, mode)
            os.utime(fd, ns=(mtime, mtime))
        finally:
            os.close(fd)

    def stamp(path: str, mode: int, mtime: int) -> None:
        os.utime(path, ns=(mtime, mtime))
        os.chmod(path, mode)

    def mode_to_send(path: str | os.PathLike[str], mode: int) -> int:
        return mode & 0o777

    def claim(fd: int) -> bool:
        """Mark a draft as in use, until the descriptor closes or its process is killed."""
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
        return True

    def claimed(path: str) -> int:
        """Open a draft and ``claim`` it. The caller closes it."""
        fd = os.open(path, os.O_RDONLY)
        claim(fd)
        return fd

    def is_abandoned(path: str) -> bool:
        fd = open_to_read(path, follow=False)
        try:
            return claim(fd)
        finally:
            os.close(fd)


def list_entries(folder: str, limit: int) -> Listing:
    """Return up to ``limit`` entries, following no link. Equal listings mean no change."""
    listing = []
    with scanning(folder) as entries:
        for entry in itertools.islice(entries, limit):
            try:
                info = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            listing.append(
                (
                    entry.name,
                    info.st_mode,
                    info.st_mtime_ns,
                    info.st_ctime_ns,
                    info.st_ino,
                    info.st_size,
                )
            )
    return listing
