"""Reads the project's folder on the host: what it holds now, and what is too large to copy."""

from __future__ import annotations

import functools
import hashlib
import os
import posixpath
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import PolicyError
from ..protocol import disk
from ..protocol.disk import list_entries
from ..protocol.project_messages import FOLDER_MARKERS
from ..protocol.text import one_line
from ..storage.record import Original, Signature
from ..system.files import shows_devices, slashed
from .changes import parents
from .exclusions import HIDDEN, IGNORE_FILE, NAMED_AS_KEY, STARTS_AS_KEY, Exclusions
from .keys import starts_as_key

if TYPE_CHECKING:
    from ..protocol.disk import Listing

MAX_FILES = 50_000
MAX_COPIED = 2 << 30
COPY_WHOLE = 256 << 20
"""A project up to this size is copied whole, so that all of it can be written to."""
COPY_BESIDE_MOUNTS = 100 << 20
"""Of a larger one, the largest files are mounted until the rest is this small."""
MIN_MOUNTED = 8 << 20
MAX_MOUNTS = 256
MOUNT_FOLDER = "/mnt/project"

_MAX_LISTED = 1_000_000
"""Entries of one folder, counting those that are left out."""
_FRESH = 50_000_000
_FRESH_IF_COARSE = 2_500_000_000
"""Nanoseconds within which a second write may leave a file's times as they are."""


class HostPath(NamedTuple):
    """``kind`` is as in ``Original``. ``signature`` is mtime, ctime, inode and size."""

    kind: str
    size: int = 0
    signature: Signature = ()
    target: str = ""
    executable: bool = False


@dataclass
class Scan:
    paths: dict[str, HostPath] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Each file or folder that stays out, with the reason."""

    def why_left_out(self, path: str) -> str:
        """For a link that enters, it is why its target doesn't."""
        path = self.resolve(path)
        return next(filter(None, map(self.left_out.get, (path, *parents(path)))), "")

    def resolve(self, path: str) -> str:
        for each in (path, *parents(path)):
            if (link := self.paths.get(each)) and link.kind == "link":
                real = posixpath.join(posixpath.dirname(each), link.target + path[len(each) :])
                return posixpath.normpath(real)
        return path


def check_root(root: Path) -> None:
    if Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root):
        what = "your whole home folder" if root.parent != root else "the whole machine"
        raise PolicyError(
            f"Refusing {root} as the project: it holds {what}. Put the notebook and its data in "
            "a folder of their own, and use that."
        )
    if not root.is_dir():
        raise PolicyError(f"The project {root} is not a folder. Create it, or correct the path.")
    if shows_devices(root):
        raise PolicyError(f"Refusing {root} as the project: it shows processes or devices.")


class Scanner:
    """Walks one folder again and again, and reads only the parts that have changed."""

    def __init__(self, root: Path, policy: SandboxPolicy) -> None:
        self.policy = policy
        self.exclusions = Exclusions(root, policy)
        self.root = root
        self._folders: dict[str, tuple[Listing, Scan, list[str]]] = {}
        self._settled = True
        """False if the folder that is being read has a file too fresh to trust its times."""

    def key_to_let_in(self, found: Scan, path: str) -> str:
        """Return the entry of ``key_files`` that would bring this path in, if there is one."""
        path = found.resolve(path)
        if found.left_out.get(path) not in (HIDDEN, NAMED_AS_KEY, STARTS_AS_KEY):
            return ""
        real = Path(os.path.realpath(self.root / path))
        is_file = real == self.root / path and real.is_file()
        return path if is_file and self.exclusions.yields_to_grant(path) else ""

    def scan(self) -> Scan:
        """No link is followed. Raises ``PolicyError`` past ``MAX_FILES``."""
        root, before, self._folders = self.root, self._folders, {}
        if self.exclusions.reload():
            before = {}
        found, pending = Scan(), [""]
        while pending:
            folder = pending.pop()
            try:
                listing = list_entries(f"{root}/{folder}", _MAX_LISTED)
            except OSError as error:
                if not folder:
                    raise PolicyError(f"Can't read the project {root}: {error.strerror}.") from None
                listing, found.left_out[folder[:-1]] = [], "unreadable"
            read = before.get(folder)
            if read is None or read[0] != listing:
                self._settled = True
                read = (listing, *self._read(folder, listing))
                # Where a link leads can change while the link stays as it is.
                if self._settled and not any(stat.S_ISLNK(entry[1]) for entry in listing):
                    self._folders[folder] = read
            else:
                self._folders[folder] = read
            found.paths.update(read[1].paths)
            found.left_out.update(read[1].left_out)
            pending += read[2]
            if folder[:-1] in found.left_out:
                del found.paths[folder[:-1]]
            if len(found.paths) > MAX_FILES or len(listing) == _MAX_LISTED:
                raise _too_many(root, found)
        return found

    def _read(self, folder: str, listing: Listing) -> tuple[Scan, list[str]]:
        """Return what one folder holds, and its subfolders."""
        if folder and any(entry[0] in FOLDER_MARKERS for entry in listing):
            return Scan(left_out={folder[:-1]: "an environment or a cache"}), []
        found, subfolders = Scan(), []
        for name, mode, mtime, ctime, inode, size in listing:
            path = folder + name
            if reason := self.exclusions.own_reason(path, stat.S_ISDIR(mode)):
                found.left_out[path] = reason
            elif stat.S_ISDIR(mode):
                found.paths[path] = HostPath("folder")
                subfolders.append(f"{path}/")
            elif stat.S_ISREG(mode):
                times = (mtime, ctime, inode, size)
                if path not in self.exclusions.let_in and self._is_key(path, times):
                    found.left_out[path] = STARTS_AS_KEY
                else:
                    found.paths[path] = HostPath("file", size, times, "", bool(mode & stat.S_IXUSR))
            elif not stat.S_ISLNK(mode):
                found.left_out[path] = "neither a file nor a folder"
            elif (real := Path(os.path.realpath(self.root / path))).is_relative_to(self.root):
                found.paths[path] = HostPath(
                    "link", target=slashed(os.path.relpath(real, self.root / folder))
                )
            else:
                found.left_out[path] = "a link that leads outside"
        return found, subfolders

    def _is_key(self, path: str, times: Signature) -> bool:
        try:
            if reliable(times):
                return _settled_file_is_key(f"{self.root}/{path}", times)
            self._settled = False
            return starts_as_key(f"{self.root}/{path}")
        except OSError:
            # The copy fails too, and tells of it.
            return False


@functools.lru_cache(2 * MAX_FILES)
def _settled_file_is_key(path: str, times: Signature) -> bool:
    """A file is read once for each signature, whatever the settings and however many sandboxes."""
    return starts_as_key(path)


def _too_many(root: Path, found: Scan) -> PolicyError:
    parts = _largest_parts(dict.fromkeys([*found.paths, *found.left_out], 1))
    return PolicyError(
        f"The project {root} has over {MAX_FILES:,} files and folders. Most are in "
        f"{', '.join(f'{name} ({count:,} or more)' for name, count in parts)}. {_what_to_do(root)}"
    )


def signature(info: os.stat_result) -> Signature:
    return info.st_mtime_ns, info.st_ctime_ns, info.st_ino, info.st_size


def reliable(found: Signature) -> Signature:
    """Return the signature of a file that is about to be read, or none if it is too fresh."""
    window = _FRESH if found[0] % 1_000_000_000 else _FRESH_IF_COARSE
    return () if abs(time.time_ns() - found[0]) < window else found


def open_file(path: Path) -> BinaryIO:
    """Open a regular file, and never what a link that has taken its place leads to."""
    file = open(disk.open_to_read(path, follow=False), "rb", 0)  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise FileNotFoundError(path)
    return file


def pieces(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(1 << 18), b"")


def digest_of(path: Path) -> str:
    """Return a file's SHA-256, or nothing if it can't be read."""
    digest = hashlib.sha256()
    try:
        with open_file(path) as file:
            for data in pieces(file):
                digest.update(data)
    except OSError:
        return ""
    return digest.hexdigest()


def too_large_to_copy(found: Scan, copied: Collection[str]) -> list[str]:
    """Choose the files to mount. Those that the sandbox has a copy of already stay as they are."""
    sizes = {path: each.size for path, each in found.paths.items() if path not in copied}
    left, chosen = sum(sizes.values()), []
    if left > COPY_WHOLE:
        large = [path for path in sizes if sizes[path] >= MIN_MOUNTED and path.isprintable()]
        for path in sorted(large, key=sizes.__getitem__, reverse=True)[:MAX_MOUNTS]:
            if left > COPY_BESIDE_MOUNTS:
                chosen.append(path)
                left -= sizes[path]
    return chosen


def still_to_copy(found: Scan, baseline: Mapping[str, Original]) -> dict[str, int]:
    """A file that the sandbox has at its size, as after an ``apply``, takes no more room there."""
    return {
        path: each.size
        for path, each in found.paths.items()
        if each.kind == "file"
        and not ((had := baseline.get(path)) and had.kind == "file" and had.size == each.size)
    }


def check_size(
    root: Path, sizes: Mapping[str, int], policy: SandboxPolicy, advice: str = ""
) -> None:
    """Refuse to copy files of these sizes if they pass the limit."""
    total = sum(sizes.values())
    by_disk = 0 < policy.disk // 2 < MAX_COPIED
    limit = policy.disk // 2 if by_disk else MAX_COPIED
    if total > limit:
        parts = ", ".join(f"{name} ({show_size(size)})" for name, size in _largest_parts(sizes))
        raise PolicyError(
            f"The project {root} has {show_size(total)} to copy, and the limit is "
            f"{show_size(limit)}{', half of disk' if by_disk else ''}. The largest parts are "
            f"{parts}. {_what_to_do(root)} {advice}".strip()
        )


def _largest_parts(weights: Mapping[str, int]) -> list[tuple[str, int]]:
    parts: Counter[str] = Counter()
    for path, weight in weights.items():
        top, slash, _ = path.partition("/")
        parts[one_line(top, 80) + slash] += weight
    largest = parts.most_common(3)
    return [(name, weight) for name, weight in largest if weight * 20 >= largest[0][1]]


def _what_to_do(root: Path) -> str:
    return (
        f"List what the code doesn't need in {root / IGNORE_FILE}, or give a large folder as one "
        "of the mounts, which are not copied."
    )
