"""The requests of the Files tab."""

from __future__ import annotations

import base64
import errno
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

from ...api.sandbox import Sandbox
from ...config import served
from ...config.mounts import notebook_folder
from ...config.parsing import show_size
from ...errors import SandboxError
from ...system.names import Spellings, objection
from .state import Json, line
from .task import Task, said

PIECE = 1 << 20


def folder(task: Task, path: str) -> Json:
    """The nearest one that exists. A path travels in hex, since a name can be any bytes."""
    box, wanted = task.box, _from_hex(path)
    if not box.internal.is_running:
        raise SandboxError("The sandbox is not running.")
    while not _exists(box, wanted) and wanted != "/":
        wanted = posixpath.dirname(wanted)
    listing = box.internal.list_folder(wanted)
    entries = sorted(listing.entries, key=lambda each: (not each.is_folder, each.name.casefold()))
    return {
        "path": _to_hex(wanted),
        "shown": line(box, wanted),
        "parent": None if wanted == "/" else _to_hex(posixpath.dirname(wanted)),
        "total": listing.total,
        "entries": [
            {
                "path": _to_hex(posixpath.join(wanted, each.name)),
                "name": line(box, each.name),
                "folder": each.is_folder,
                "size": each.size,
            }
            for each in entries
        ],
    }


def download(task: Task, path: str) -> Json:
    box, source = task.box, _from_hex(path)
    name = posixpath.basename(source)
    if name in ("", ".", ".."):
        raise SandboxError("Choose a file, or a folder below this one.")
    if why := objection(name):
        raise SandboxError(f"Can't download {line(box, name)}: {why}. Rename it in the sandbox.")
    target = os.path.join(notebook_folder(), name)
    served.check_folder(target)
    if Spellings().is_alias(target):
        raise SandboxError(
            f"This disk takes {line(box, name)} for another file beside the notebook. Rename one."
        )
    if overwrite := os.path.lexists(target):
        task.confirm(
            f"There is already a {line(box, name)} beside the notebook. Replace it?", "Replace"
        )
    # Not by Sandbox.download, whose warnings go to whichever cell ran last.
    notices = box.internal.download(source, target, overwrite, task.count)[1]
    return said(
        f"Downloaded {line(box, name)} beside the notebook.", warnings=list(map(str, notices))
    )


class Uploads:
    """Owns the files on their way in. Each waits, unnamed, on the host's disk until it is whole.

    So a slow or lost page never holds up the sandbox, or leaves half a file in it.
    """

    def __init__(self) -> None:
        self._spools: dict[str, tuple[str, IO[bytes]]] = {}

    def begin_upload(self, task: Task, folder: str, name: str, size: int) -> str:
        box = task.box
        path = posixpath.join(_from_hex(folder), posixpath.basename(name))
        if _exists(box, path):
            task.confirm(f"There is already a {line(box, path)}. Replace it?", "Replace")
        if 0 < box.policy.disk < size:
            limit = show_size(box.policy.disk)
            raise SandboxError(f"{name} is larger than the sandbox's disk limit of {limit}.")
        # Not the system's folder for temporary files, which may be memory.
        state = box.policy.state_dir
        if size > shutil.disk_usage(state).free // 2:
            raise OSError(errno.ENOSPC, f"No room for {show_size(size)}", state)
        key = os.urandom(8).hex()
        self._spools[key] = path, tempfile.TemporaryFile(dir=state)  # noqa: SIM115
        return key

    def add_to_upload(self, task: Task, key: str, data: str) -> None:
        self._spools[key][1].write(base64.b64decode(data))

    def end_upload(self, task: Task, key: str, keep: bool) -> Json:
        path, spool = self._spools.pop(key)
        total = spool.tell()

        def pieces() -> Iterator[bytes]:
            spool.seek(0)
            while piece := spool.read(PIECE):
                task.count(spool.tell(), total)
                yield piece

        with spool:
            if keep:
                task.box.internal.write_stream(path, pieces())
        return said(f"Uploaded {line(task.box, path)}." if keep else "Stopped.")

    def close(self) -> None:
        while self._spools:
            self._spools.popitem()[1][1].close()


def _exists(box: Sandbox, path: str) -> bool:
    """Asked of the path itself, since a folder's listing is cut short."""
    try:
        box.internal.list_folder(path)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True


def _to_hex(path: str) -> str:
    return path.encode(errors="surrogatepass").hex()


def _from_hex(text: str) -> str:
    return bytes.fromhex(text).decode(errors="surrogatepass") or "/workspace"
