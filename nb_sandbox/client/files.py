"""Files and folders, in and out through the pipe."""

from __future__ import annotations

import errno
import os
import posixpath
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..config.mounts import notebook_folder
from ..config.parsing import show_size
from ..errors import TransferError
from ..protocol import tree
from . import fields

if TYPE_CHECKING:
    from .client import Guest

OnProgress = Callable[[int, int], object]
"""Takes the bytes done and the bytes in all."""

_SPARE_DISK = 256 << 20
_RUN_BY_TOOLS = (".git", ".hg", ".envrc", ".vscode", ".ipython", ".jupyter", "conftest.py")
_IMPORTABLE = (".py", ".pyc", ".pth", ".so", ".pyd")


class Entry(NamedTuple):
    """``name`` is exact, to use in a path. It may hold anything, so escape it to show it."""

    name: str
    is_folder: bool
    size: int


class Listing(NamedTuple):
    path: str
    entries: list[Entry]
    total: int


def read(guest: Guest, path: str) -> bytes:
    pieces: list[bytes] = []
    limit, size = guest.policy.max_value, 0

    def check(size: int) -> None:
        if 0 < limit < size:
            reason = f"Over the limit of {show_size(limit)}. Use download, or raise max_value"
            raise OSError(errno.EFBIG, reason, path)

    def on_data(data: bytes) -> None:
        nonlocal size
        size += max(len(data), 64)
        check(size - 64)
        pieces.append(data)

    guest.request({"op": "read", "path": path}, on_size=check, on_data=on_data)
    return b"".join(pieces)


def write(guest: Guest, path: str, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else memoryview(content).cast("B")
    guest.request({"op": "write", "path": path}, send=[data])


def listing(guest: Guest, path: str) -> Listing:
    reply = guest.request({"op": "list", "path": path})
    entries = [
        Entry(fields.typed(name, str)[:255], bool(folder), fields.whole(size))
        for name, folder, size in fields.rows(reply.get("entries"), 3, 1000)
    ]
    entries = [
        each for each in entries if "/" not in each.name and each.name not in ("", ".", "..")
    ]
    return Listing(
        fields.typed(reply.get("path"), str)[:4096], entries, fields.whole(reply.get("total"))
    )


def _destination(source: str, target: str | None) -> str:
    """No target, "." or one that ends in "/" means inside that folder, under the source's name."""
    target = "." if target is None else target
    if target.endswith("/") or posixpath.basename(target) in (".", "..", "~"):
        return posixpath.join(target, _name(source))
    return target


def _name(source: str) -> str:
    name = posixpath.basename(posixpath.normpath(source))
    return "" if name in (".", "..", "~") else name


def upload(
    guest: Guest, local: str, remote: str | None, progress: OnProgress | None
) -> tuple[str, list[str]]:
    """Returns where it went, and notices."""
    local = os.path.expanduser(local)
    total = tree.size(local)
    remote = _destination(local, remote)

    def counted(pieces: Iterable[bytes]) -> Iterator[bytes]:
        done = 0
        for piece in pieces:
            yield piece
            done += len(piece)
            if progress:
                progress(min(done, total), total)

    reply = guest.request(
        {"op": "unpack", "path": remote, "name": _name(local)}, send=counted(tree.pack(local))
    )
    skipped = fields.typed(reply.get("skipped"), list)
    return fields.typed(reply.get("path"), str)[:4096], left_out(skipped, "unreadable, or no file")


def download(
    guest: Guest, remote: str, local: str | None, overwrite: bool, progress: OnProgress | None
) -> tuple[Path, list[str]]:
    if local is None and not _name(remote):
        raise TransferError(f"Name a folder to download {remote!r} to.")
    target = os.path.abspath(os.path.expanduser(_destination(remote, local)))
    total = done = 0
    limit = free_room(target)

    def on_size(size: int) -> None:
        nonlocal total
        total = size
        if size > limit:
            raise OSError(errno.ENOSPC, f"No room for {show_size(size)}", target)
        unpacker.limit = size + max(size // 8, 16 << 20)

    def on_data(data: bytes) -> None:
        nonlocal done
        unpacker.feed(data)
        done += len(data)
        if progress:
            progress(min(done, total), total)

    try:
        with tree.Unpacker(target, _name(remote), 1, overwrite=overwrite) as unpacker:
            guest.request({"op": "pack", "path": remote}, on_size=on_size, on_data=on_data)
            with guest.trusting_nothing():
                unpacker.commit()
    except FileExistsError as error:
        how = "--overwrite" if guest.wording.notebook else "overwrite=True"
        reason = f"It exists already, so nothing was downloaded. To replace it, add {how}"
        raise FileExistsError(errno.EEXIST, reason, error.filename) from None
    notices = left_out(unpacker.skipped, "a link that leads outside, unreadable, or no file")
    return Path(unpacker.target), notices + _planted(Path(unpacker.target), unpacker.names)


def free_room(path: str) -> int:
    """What a sandbox may make the host write at ``path``: the disk is never filled."""
    existing = next(each for each in (Path(path), *Path(path).parents) if each.exists())
    free = shutil.disk_usage(existing).free
    return max(free - _SPARE_DISK, free // 2)


def left_out(names: list[str], why: str) -> list[str]:
    if not names:
        return []
    shown = ", ".join(fields.line(name, 80) for name in names[:5])
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return [f"Left out ({why}): {shown}{more}."]


def _planted(target: Path, names: list[str]) -> list[str]:
    """Warn of files that Python, git or an editor would run without being asked."""
    imported = {os.path.realpath(each) for each in (*sys.path, str(notebook_folder()))}
    risky = []
    for name in names:
        path = os.path.join(target, name) if name else str(target)
        folder, last = os.path.split(path)
        if last.startswith("__init__."):
            folder = os.path.dirname(folder)
        in_git = "/.git/" in f"{target}/" and not name
        if in_git or last in _RUN_BY_TOOLS or (last.endswith(_IMPORTABLE) and folder in imported):
            risky.append(fields.line(name or last, 80))
    if not risky:
        return []
    return [
        f"Careful: {', '.join(risky[:5])} came from the sandbox, and can run outside it when you "
        "import a module or use a tool in that folder. Read it first."
    ]
