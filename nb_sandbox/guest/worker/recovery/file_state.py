"""What a process has of a file besides its descriptor: a date, locks and mapped memory."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
import re
import struct
import time
from typing import NamedTuple

from ... import system
from .heap import Heap

_COARSE_CLOCK = 5
"""CLOCK_REALTIME_COARSE, from which Linux dates files. It ticks every 1 to 10 ms."""
_SECOND = 10**9
_LONGEST_WAIT = 0.025

_OFD_SETLK = 37

CHECKSUM_BUDGET = 16 << 20
"""Bytes that are read after each cell. A mapping that doesn't fit counts as changed."""
_WRITABLE = re.compile(rb"^(\w+)-(\w+) rw.s (\w+) \S+ \d+ +(/.*)$", re.MULTILINE)
_NO_FILE = re.compile(r"/dev/(?!shm/)|/dev/shm/(sem\.|psm_)|/SYSV|/memfd:|.*/pym-\d+-")
"""Semaphores and shared memory, which other processes are meant to change."""
_READ, _READ_WRITE, _PRIVATE_FIXED_ANONYMOUS = 1, 3, 0x32


class FileStamp(NamedTuple):
    """Tells whether a file has changed since a fork."""

    path: str
    identity: tuple[int, int]
    links: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, fd: int) -> FileStamp:
        info = os.fstat(fd)
        path, identity = os.readlink(f"/proc/self/fd/{fd}"), (info.st_dev, info.st_ino)
        return cls(path, identity, info.st_nlink, info.st_size, info.st_mtime_ns, info.st_ctime_ns)

    def undated(self) -> FileStamp:
        return self._replace(modified=0, changed=0)


def is_too_coarse(changed: int, moment: int) -> bool:
    """Whether a change just after ``moment`` could get this same date, in whole seconds."""
    return changed % _SECOND == 0 and changed > moment - 2 * _SECOND


def wait_for_tick(after: int) -> None:
    """Return once any change to a file would be dated later than ``after``."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.clock_gettime_ns(_COARSE_CLOCK) <= after and time.monotonic() < deadline:
        time.sleep(0.001)


def changed_since(path: str | bytes, moment: int) -> bool:
    """For a file that has no stamp. ``wait_for_tick`` must have followed ``moment``."""
    try:
        changed = os.stat(path).st_ctime_ns
    except OSError:
        return True
    return changed > moment or is_too_coarse(changed, moment)


class FileLock(NamedTuple):
    """A fork doesn't inherit it, and a standby must not hold it."""

    kind: str
    """POSIX, FLOCK or OFDLCK, as Linux names them."""
    exclusive: bool
    start: int
    length: int
    """0 reaches to the end of the file."""

    def take(self, fd: int) -> None:
        """Raises OSError if another process has it by now."""
        mode = (fcntl.LOCK_EX if self.exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB
        if self.kind == "FLOCK":
            fcntl.flock(fd, mode)
        elif self.kind == "POSIX":
            fcntl.lockf(fd, mode, self.length, self.start)
        else:
            access = fcntl.F_WRLCK if self.exclusive else fcntl.F_RDLCK
            request = struct.pack("hhqqi4x", access, os.SEEK_SET, self.start, self.length, 0)
            fcntl.fcntl(fd, _OFD_SETLK, request)


def locks_held(fd: int) -> tuple[FileLock, ...]:
    """The locks that this process has taken through a descriptor."""
    try:
        with open(f"/proc/self/fdinfo/{fd}", "rb") as file:
            rows = [line.decode().split() for line in file if line.startswith(b"lock:")]
    except FileNotFoundError:
        return ()
    locks = []
    for _, _, kind, _, access, *_, first, last in rows:
        length = 0 if last == "EOF" else int(last) - int(first) + 1
        if kind in ("POSIX", "FLOCK", "OFDLCK"):
            locks.append(FileLock(kind, access == "WRITE", int(first), length))
    return tuple(locks)


@functools.lru_cache(maxsize=None)
def locks_are_listed() -> bool:
    """Whether ``locks_held`` can be believed. gVisor's /proc shows no locks."""
    fd = system.memory_file()
    try:
        fcntl.lockf(fd, fcntl.LOCK_SH)
        return bool(locks_held(fd))
    except OSError:
        return False
    finally:
        os.close(fd)


class MappedFile(NamedTuple):
    """A write to one needs no descriptor, and may leave no date."""

    start: int
    end: int
    offset: int
    path: str

    def checksum(self, file_size: int, skip: range = range(0)) -> int | None:
        """Of the mapped part of the file, without the file's bytes in ``skip``."""
        import zlib

        size = max(min(self.end - self.start, file_size - self.offset), 0)
        # Unlike the memory itself, this gives an error and no SIGBUS if the file has shrunk.
        with contextlib.suppress(OSError), open("/proc/self/mem", "rb", buffering=0) as memory:
            total = 0
            for at in range(0, size, 1 << 18):
                data = os.pread(memory.fileno(), min(size - at, 1 << 18), self.start + at)
                if self.offset + at == 0:
                    data = data[: skip.start] + data[skip.stop :]
                total = zlib.crc32(data, total)
            return total
        return None

    def make_read_only(self) -> None:
        self._call("mprotect", _READ)

    def detach(self) -> None:
        """Put zeros of this process's own in the file's place."""
        self._call("mmap", _READ_WRITE, _PRIVATE_FIXED_ANONYMOUS, -1, 0)

    def _call(self, name: str, *arguments: int) -> None:
        import ctypes

        function = ctypes.CDLL(None, use_errno=True)[name]
        function.restype = ctypes.c_long if name == "mmap" else ctypes.c_int
        if function(*map(ctypes.c_long, (self.start, self.end - self.start, *arguments))) == -1:
            raise OSError(ctypes.get_errno(), f"{name} failed", self.path)


def writable_mappings() -> list[MappedFile]:
    with open("/proc/self/maps", "rb") as file:
        lines = b"".join(line for line in file if b" rw-s " in line or b" rwxs " in line)
    found = (
        MappedFile(int(start, 16), int(end, 16), int(offset, 16), os.fsdecode(path))
        for start, end, offset, path in _WRITABLE.findall(lines)
    )
    return [mapping for mapping in found if not _NO_FILE.match(mapping.path)]


def seal_mappings(mappings: list[MappedFile], heap: Heap) -> None:
    """Arrays become read-only and ``mmap``s are closed. Any other write crashes the worker."""
    import ctypes

    def is_sealed(address: int) -> bool:
        return any(mapping.start <= address < mapping.end for mapping in mappings)

    heap.add_untracked()
    for array in heap.instances("numpy", "ndarray"):
        if is_sealed(array.__array_interface__["data"][0]):
            array.setflags(write=False)
    # An array keeps its mmap as its base, and would point at nothing if that were closed.
    bases = set()
    for array in heap.instances("numpy", "ndarray"):
        while hasattr(array, "base"):
            array = array.base
        bases.add(id(array))
    for mapped in heap.instances("mmap", "mmap"):
        with contextlib.suppress(TypeError, ValueError, BufferError):
            address = ctypes.addressof(ctypes.c_char.from_buffer(mapped))
            if is_sealed(address) and id(mapped) not in bases:
                mapped.close()
    remaining = writable_mappings()
    for mapping in mappings:
        if mapping in remaining:
            mapping.make_read_only()
