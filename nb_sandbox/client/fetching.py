"""Many files in one request. The host counts and hashes what arrives."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from ..config.mounts import WORKSPACE
from ..protocol import wire
from ..protocol.file_messages import MARK, NO_ROOM, OVERHEAD, WHOLE, ReadFiles
from ..protocol.messages import Done
from ..protocol.turn_messages import ReadRoots
from .client import Client

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Fetched(NamedTuple):
    digest: str
    info: os.stat_result
    """Of the new file on the host."""


def fetch(
    client: Client, targets: Mapping[str, str], budget: int, executable: Collection[str] = ()
) -> tuple[dict[str, Fetched], dict[str, OSError]]:
    """Copy each path to its target, a new file. Return those that came, and why others did not.

    They go in order, and one that doesn't fit what is left of ``budget`` is passed over. Folders
    are made as needed, nothing is replaced, and no part of a file is left.
    """
    writer = _FileWriter(targets, executable)
    try:
        request = ReadFiles(folder=WORKSPACE, paths=list(targets), budget=budget)
        _stream(client, request, writer.write, writer.end)
    finally:
        writer.drop()
    return writer.fetched, writer.failures


def heads(client: Client, paths: Sequence[str], size: int) -> dict[str, bytes]:
    """Return the first bytes of each file, which are none if it can't be read."""
    found = {path: bytearray() for path in paths}
    budget = len(paths) * (size + OVERHEAD)
    request = ReadFiles(folder=WORKSPACE, paths=paths, budget=budget, head=size)
    _stream(client, request, lambda path, data: found[path].extend(data), lambda *_: None)
    return {path: bytes(data) for path, data in found.items()}


def of_roots(
    client: Client,
    paths: Sequence[str],
    budget: int,
    on_piece: Callable[[str, bytes], object],
    on_end: Callable[[str, bool], object],
) -> None:
    """Read files of a turn's, one after another. ``on_end`` is told whether each came whole."""
    request = ReadRoots(folder="", paths=paths, budget=budget)
    _stream(client, request, on_piece, lambda path, ending: on_end(path, ending == WHOLE))


def _stream(
    client: Client,
    request: ReadFiles,
    on_piece: Callable[[str, bytes], object],
    on_end: Callable[[str, int], object],
) -> None:
    paths, budget, done, rest = request.paths, request.budget, 0, b""

    def on_data(data: bytes) -> None:
        nonlocal budget, done, rest
        data, at = rest + data, 0
        while (start := at + MARK.size) <= len(data):
            (mark,) = MARK.unpack_from(data, at)
            if done == len(paths) or mark > min(budget, wire.CHUNK):
                raise wire.ProtocolError("more of the files than was asked for")
            if mark <= 0:
                on_end(paths[done], mark)
                done, at = done + 1, start
            elif start + mark <= len(data):
                on_piece(paths[done], data[start : start + mark])
                budget, at = budget - mark, start + mark
            else:
                break
        rest = data[at:]

    if paths:
        client.request(request, Done, on_data=on_data)
    if done < len(paths):
        raise client.connection.violation(wire.ProtocolError("a list of files that ends early"))


class _FileWriter:
    """Has one file open at a time. After a failure, the rest of that file is ignored."""

    def __init__(self, targets: Mapping[str, str], executable: Collection[str]) -> None:
        self.fetched: dict[str, Fetched] = {}
        self.failures: dict[str, OSError] = {}
        self._targets, self._executable = targets, executable
        self._open: tuple[int, str] | None = None
        self._digest = hashlib.sha256()

    def write(self, path: str, data: bytes) -> None:
        if path in self.failures:
            return
        try:
            fd, _ = self._open or self._create(path)
            self._digest.update(data)
            while data:
                data = data[os.write(fd, data) :]
        except OSError as error:
            self._fail(path, error)

    def end(self, path: str, ending: int) -> None:
        if path in self.failures:
            return
        try:
            if ending == NO_ROOM:
                raise OSError(errno.ENOSPC, "There is no room for it on the host")
            if ending != WHOLE:
                raise OSError(errno.EIO, "It can't be read in the sandbox, or is gone")
            fd, target = self._open or self._create(path)
            self._open = None
            os.close(fd)
            # Only now are its times final, on Windows and on a network's disk.
            self.fetched[path] = Fetched(self._digest.hexdigest(), os.lstat(target))
        except OSError as error:
            self._fail(path, error)

    def drop(self) -> None:
        """Delete the file that is half written, if there is one."""
        if self._open:
            (fd, target), self._open = self._open, None
            with contextlib.suppress(OSError):
                os.close(fd)
                os.unlink(target)

    def _create(self, path: str) -> tuple[int, str]:
        target, mode = self._targets[path], 0o777 if path in self._executable else 0o666
        try:
            fd = os.open(target, _NEW_FILE, mode)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            fd = os.open(target, _NEW_FILE, mode)
        self._open, self._digest = (fd, target), hashlib.sha256()
        return self._open

    def _fail(self, path: str, error: OSError) -> None:
        self.drop()
        self.failures[path] = OSError(error.errno, error.strerror, path)
