"""A file or a folder as one byte stream. Both ends pack and unpack with this code.

Each entry is a counted JSON header, then for a file its bytes. The first has the path "", a
folder comes before what it holds, and the last has the kind "end". The unpacker trusts nothing.
Checkpoints store this stream, so it may gain fields but never change.
"""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from . import disk, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Container, Generator, Iterator

    from .wire import JSONObject

MAX_HEADER = 64 << 10
MAX_DEPTH = 200
MAX_NAMES = 64 << 20
"""Bytes of headers in one stream: about half a million files."""
_MAX_PATH = 3900
"""Bytes of a path that can still be made inside a hidden folder."""
_MAX_TIME = (1 << 63) - 1
_DRAFT = ".nb-sandbox-"


def failure(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


def open_regular(path: str) -> int:
    """Open a file to read, without waiting on a pipe or a device."""
    fd = disk.open_to_read(path, follow=True)
    mode = os.fstat(fd).st_mode
    if not stat.S_ISREG(mode):
        os.close(fd)
        raise failure(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, path)
    return fd


def _at(root: str, name: str) -> str:
    """A name in the stream has slashes on every system."""
    return os.path.join(root, name.replace("/", os.sep)) if name else root


def _below(folder: str, child: str) -> str:
    return f"{folder}/{child}" if folder else child


def walk(root: str, skip: Container[str] = ()) -> Iterator[tuple[str, os.stat_result]]:
    """Each path relative to ``root``, parents first. No link is followed but ``root``."""
    pending = [""]
    while pending:
        name = pending.pop()
        path = _at(root, name)
        try:
            info = disk.lstat(path) if name else os.stat(path)
        except FileNotFoundError:
            if name:
                continue
            raise
        yield name, info
        if stat.S_ISDIR(info.st_mode) and (not name or os.access(path, os.R_OK | os.X_OK)):
            children = sorted(os.listdir(path), reverse=True)
            pending += [_below(name, c) for c in children if os.path.join(path, c) not in skip]


def size(root: str, skip: Container[str] = ()) -> int:
    return sum(info.st_size for _, info in walk(root, skip) if stat.S_ISREG(info.st_mode))


def pack(root: str, skip: Container[str] = ()) -> Generator[bytes, None, None]:
    """The stream, in pieces of about ``wire.CHUNK``."""
    entries = (_entry(_at(root, name), name, info, []) for name, info in walk(root, skip))
    return gathered(piece for entry in entries for piece in entry)


def pack_all(root: str, skip: Container[str], lost: list[str]) -> Generator[bytes, None, None]:
    """Like ``pack``, with the files and folders that their owner has closed, and without drafts.

    They are opened for as long as it takes. ``lost`` gets each path that still can't be kept.
    """
    opened: list[tuple[str, int]] = []

    def entries() -> Iterator[bytes]:
        for name, info in walk(root, skip):
            path = _at(root, name)
            folder = stat.S_ISDIR(info.st_mode)
            needed = os.R_OK | os.X_OK * folder
            if (name.startswith(_DRAFT) and stat.S_ISLNK(info.st_mode)) or any(
                map(is_draft, name.split("/"))
            ):
                continue
            if is_too_deep(name, path):
                lost.append(path)
                continue
            if (folder or stat.S_ISREG(info.st_mode)) and not os.access(path, needed):
                with contextlib.suppress(OSError):
                    os.chmod(path, stat.S_IMODE(info.st_mode) | needed << 6)
                    opened.append((path, stat.S_IMODE(info.st_mode)))
            with contextlib.suppress(FileNotFoundError):
                yield from _entry(path, name, info, lost)

    try:
        yield from gathered(entries())
    finally:
        for path, mode in reversed(opened):
            with contextlib.suppress(OSError):
                os.chmod(path, mode)


def is_too_deep(name: str, path: str) -> bool:
    """Whether what has this name in a stream, and this path on the disk, can't be unpacked."""
    return name.count("/") > MAX_DEPTH or len(os.fsencode(path)) > _MAX_PATH


def gathered(pieces: Iterator[bytes]) -> Generator[bytes, None, None]:
    """A stream of these entries, with its end."""
    held = b""
    for piece in pieces:
        held += piece
        if len(held) >= wire.CHUNK // 4:
            yield held
            held = b""
    yield held + wire.counted({"kind": "end"})


def _entry(path: str, name: str, info: os.stat_result, lost: list[str]) -> Iterator[bytes]:
    head = {"path": name, "mode": disk.mode_to_send(path, info.st_mode), "mtime": info.st_mtime_ns}
    folder = stat.S_ISDIR(info.st_mode)
    if stat.S_ISLNK(info.st_mode) and (target := disk.link_target(path)):
        yield wire.counted({**head, "kind": "link", "target": target})
    elif name and not (
        (folder or stat.S_ISREG(info.st_mode)) and os.access(path, os.R_OK | os.X_OK * folder)
    ):
        lost.append(path)
        yield wire.counted({**head, "kind": "skipped"})
    elif folder:
        yield wire.counted({**head, "kind": "folder"})
    else:
        with open(open_regular(path), "rb", buffering=0) as file:
            left = os.fstat(file.fileno()).st_size
            yield wire.counted({**head, "kind": "file", "size": left})
            while left:
                data = file.read(min(left, wire.CHUNK))
                if not data:
                    raise OSError(errno.EIO, "The file shrank while it was read", path)
                left -= len(data)
                yield data


def remove(root: str) -> None:
    """Delete a tree, closed folders too."""
    for _ in removing(root):
        pass


def removing(root: str) -> Iterator[None]:
    """``remove``, a step at a time."""
    pending = [(root, False)]
    while pending:
        path, emptied = pending.pop()
        if emptied:
            os.rmdir(path)
        elif not stat.S_ISDIR(disk.lstat(path).st_mode):
            os.unlink(path)
        else:
            with contextlib.suppress(OSError):
                os.chmod(path, os.stat(path).st_mode | 0o700)
            pending += [(path, True), *((f"{path}/{name}", False) for name in os.listdir(path))]
        yield


def draft_in(folder: str) -> str:
    """A hidden name to build something under. Whoever makes it should ``disk.claim`` it."""
    return os.path.join(folder, _DRAFT + os.urandom(8).hex())


def is_draft(name: str) -> bool:
    rest = name[len(_DRAFT) :]
    return name.startswith(_DRAFT) and len(rest) == 16 and not rest.strip("0123456789abcdef")


def sweep(folder: str) -> None:
    """Delete the drafts in a folder that no process has a claim on."""
    try:
        names = list(filter(is_draft, os.listdir(folder)))
    except OSError:
        return
    for name in names:
        path = os.path.join(folder, name)
        with contextlib.suppress(OSError):
            if os.path.islink(path):
                os.unlink(path)
            elif disk.is_abandoned(path):
                remove(path)


class Unpacker:
    """Builds the tree in a hidden folder, so that nothing shows at ``target`` before ``commit``.

    With ``confine``, a link that could lead out of the tree is left out. With ``name``, a single
    file whose target is a folder goes inside that folder.
    """

    def __init__(
        self, target: str, name: str, limit: int, *, overwrite: bool, confine: bool = True
    ) -> None:
        self.limit = limit
        self.target = os.path.realpath(target)
        self.finished = False
        self.written = 0
        self.skipped: list[str] = []
        self.refused: list[str] = []
        """What ``_accepts`` turned down, but for what a folder among them holds."""
        self.names: list[str] = []
        self._refused: set[str] = set()
        self._name, self._overwrite, self._confine = name, overwrite, confine
        self._folders: dict[str, tuple[int, int]] = {}
        self._links: list[tuple[str, str]] = []
        self._head = b""
        self._headers = 0
        self._file: tuple[int, str, int, int] | None = None
        self._left = 0
        self._stage = ""
        self._claim: int | None = None

    def __enter__(self) -> Unpacker:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            os.close(self._file[0])
        if self._claim is not None:
            os.close(self._claim)
        if self._stage and os.path.lexists(self._stage):
            remove(self._stage)

    def feed(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            if self._file:
                count = os.write(self._file[0], view[: self._left])
                self._left -= count
                self._end_file()
            elif self._left:
                count = min(self._left, len(view))
                self._left -= count
            elif self.finished:
                raise wire.ProtocolError("data after the end of a folder")
            else:
                count = self._wanted() - len(self._head)
                self._head += view[:count]
                if len(self._head) == self._wanted():
                    head, self._head = self._head, b""
                    self._headers += len(head)
                    self._entry(wire.load(head[4:]))
            view = view[count:]

    def commit(self) -> None:
        """Move the tree into place, beside what is there."""
        if not self.finished:
            raise wire.ProtocolError("a folder that ends early")
        for name, target in self._links:
            os.symlink(target, self._staged(name))
        moves: list[tuple[str, str]] = []
        merged = self._plan("", moves)
        for source, destination in moves:
            os.replace(source, destination)
        for name, (mode, mtime) in reversed(list(self._folders.items())):
            if name not in merged:
                disk.stamp(_at(self.target, name), mode, mtime)

    def _accepts(self, name: str, staged: str) -> bool:
        """Whether to make this entry. The host's unpacker leaves some out."""
        return True

    def _check_existing(self, destination: str) -> None:
        """Raise if what is there must be neither replaced nor entered."""

    def _plan(self, name: str, moves: list[tuple[str, str]]) -> set[str]:
        """Find every conflict before anything moves. Returns the folders that exist already."""
        destination = _at(self.target, name)
        if os.path.lexists(destination):
            if name:
                self._check_existing(destination)
            is_folder = stat.S_ISDIR(disk.lstat(destination).st_mode)
            if is_folder and name in self._folders:
                children = (_below(name, child) for child in os.listdir(self._staged(name)))
                return {name}.union(*(self._plan(c, moves) for c in children))
            if is_folder or name in self._folders:
                raise failure(errno.EISDIR if is_folder else errno.ENOTDIR, destination)
            if not self._overwrite:
                raise failure(errno.EEXIST, destination)
        moves.append((self._staged(name), destination))
        return set()

    def _wanted(self) -> int:
        if len(self._head) < 4:
            return 4
        count: int = wire.COUNT.unpack_from(self._head)[0]
        if count > MAX_HEADER or (self._confine and self._headers > MAX_NAMES):
            raise OSError(errno.EFBIG, "Too many files, or too long a name", self.target)
        return 4 + count

    def _staged(self, name: str) -> str:
        return _at(self._stage, name)

    def _entry(self, head: JSONObject) -> None:
        kind = head.get("kind")
        if kind == "end" and self._stage:
            self.finished = True
            return
        name = self._checked_name(head.get("path"), kind)
        mode = _number(head, "mode", 0o7777) & (0o777 if self._confine else 0o7777)
        mtime = max(-_MAX_TIME, min(_number(head, "mtime", 1 << 94), _MAX_TIME))
        if not name:
            self._make_stage(kind == "file")
        if kind == "file":
            self._left = max(_number(head, "size", 1 << 62), 0)
            self.written += self._left
            if 0 < self.limit < self.written:
                raise failure(errno.EFBIG, self.target)
        within_refused = name.rpartition("/")[0] in self._refused
        if within_refused or (name and not self._accepts(name, self._staged(name))):
            self.refused += [] if within_refused else [name]
            if kind == "folder":
                self._refused.add(name)
            return
        self.names.append(name)
        if kind == "folder":
            os.mkdir(self._staged(name), 0o700)
            self._folders[name] = mode, mtime
            if not name:
                self._claim = disk.claimed(self._stage)
        elif kind == "file":
            path = self._staged(name)
            self._file = disk.create(path), path, mode, mtime
            if not name:
                self._claim = disk.claimed(path)
            self._end_file()
        elif kind == "link" and self._allows_link(name, head.get("target")):
            # Made last, so that nothing is ever written through one.
            self._links.append((name, head["target"]))
        elif kind in ("link", "skipped"):
            self.skipped.append(name)
        else:
            raise wire.ProtocolError("an entry of an unknown kind")

    def _make_stage(self, is_file: bool) -> None:
        if is_file and self._name and os.path.isdir(self.target):
            self.target = os.path.join(self.target, self._name)
        if is_file and os.path.lexists(self.target) and not self._overwrite:
            raise failure(errno.EEXIST, self.target)
        inside = os.path.isdir(self.target) and not os.path.islink(self.target)
        folder = self.target if inside else os.path.dirname(self.target)
        os.makedirs(folder, exist_ok=True)
        if self._confine:
            sweep(folder)
        self._stage = draft_in(folder)

    def _checked_name(self, name: object, kind: object) -> str:
        if not self._stage and name == "" and kind in ("file", "folder"):
            return ""
        if not _is_path(name) or not isinstance(name, str):
            raise wire.ProtocolError("a file's name that is not a path")
        parent, _, last = name.rpartition("/")
        known = parent in self._folders or parent in self._refused
        if not known or last in ("", ".", "..") or name.startswith("/"):
            raise wire.ProtocolError("a file's name that leads out of its folder")
        if name.count("/") > MAX_DEPTH:
            raise failure(errno.ENAMETOOLONG, self.target)
        return name

    def _allows_link(self, name: str, target: object) -> bool:
        if not _is_path(target) or not isinstance(target, str):
            raise wire.ProtocolError("a link that is not a path")
        if not self._confine or not disk.MAKES_LINKS:
            return disk.MAKES_LINKS
        # It may climb only at its start, through real folders of this tree, and then not pass
        # through a link that the user has there.
        parts = target.split("/")
        up = parts.count("..")
        if "" in parts[:-1] or parts[:up] != [".."] * up or up > name.count("/"):
            return False
        path = os.path.normpath(os.path.join(self.target, os.path.dirname(name), target))
        return os.path.realpath(path) == path

    def _end_file(self) -> None:
        if self._file and not self._left:
            file, self._file = self._file, None
            disk.finish(*file)


def _is_path(text: object) -> bool:
    try:
        return isinstance(text, str) and 0 < len(os.fsencode(text)) < 4096 and "\0" not in text
    except UnicodeError:
        return False


def _number(head: JSONObject, field: str, limit: int) -> int:
    value = head.get(field)
    if not isinstance(value, int) or abs(value) > limit:
        raise wire.ProtocolError(f"a file whose {field} is not a number")
    return value
