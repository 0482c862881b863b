"""Files that are mapped for writing. A write to one needs no descriptor, and may leave no date."""

from __future__ import annotations

import contextlib
import os
import re
from typing import NamedTuple

from .heap import Heap

CHECKSUM_BUDGET = 16 << 20
"""Bytes that are read after each cell. A mapping that doesn't fit counts as changed."""

_WRITABLE = re.compile(rb"^(\w+)-(\w+) rw.s (\w+) \S+ \d+ +(/.*)$", re.MULTILINE)
_NO_FILE = re.compile(r"/dev/(?!shm/)|/dev/shm/(sem\.|psm_)|/SYSV|/memfd:|.*/pym-\d+-")
"""Semaphores and shared memory, which other processes are meant to change."""
_READ, _READ_WRITE, _PRIVATE_FIXED_ANONYMOUS = 1, 3, 0x32


class Mapping(NamedTuple):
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


def writable() -> list[Mapping]:
    with open("/proc/self/maps", "rb") as file:
        lines = b"".join(line for line in file if b" rw-s " in line or b" rwxs " in line)
    found = (
        Mapping(int(start, 16), int(end, 16), int(offset, 16), os.fsdecode(path))
        for start, end, offset, path in _WRITABLE.findall(lines)
    )
    return [mapping for mapping in found if not _NO_FILE.match(mapping.path)]


def seal(mappings: list[Mapping], heap: Heap) -> None:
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
    remaining = writable()
    for mapping in mappings:
        if mapping in remaining:
            mapping.make_read_only()
