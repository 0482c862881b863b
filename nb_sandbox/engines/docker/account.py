"""``ImageAccount``: a thin layer on any image, with the sandbox's user and its folders.

No code of the image runs to make it. A new volume takes its owner from the folder that it covers.
"""

from __future__ import annotations

import contextlib
import io
import posixpath
import tarfile
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from docker.errors import NotFound

from ...config.mounts import HOME, WORKSPACE
from ...errors import PolicyError
from .container import stopped_container
from .daemon import LABEL, Daemon
from .images import ImageInfo, Images

_NAME = "sandbox"
_FORMAT = "2"
_IDS = f"{LABEL}.ids"

Table = list[list[str]]


@dataclass(frozen=True)
class ImageAccount:
    image: ImageInfo
    uid: int
    gid: int

    @property
    def ids(self) -> str:
        return f"{self.uid}:{self.gid}"


def account_for(images: Images, image: ImageInfo, user: str) -> ImageAccount:
    """``user`` is ``name[:group]``, each a name in the image or a number."""
    tag = images.tag("user", _FORMAT, image.id, user)
    layer = images.once(tag, lambda: _commit(images.daemon, image, user, tag, images.platform))
    uid, gid = layer.labels[_IDS].split(":")
    return ImageAccount(layer, int(uid), int(gid))


def _commit(daemon: Daemon, image: ImageInfo, user: str, tag: str, platform: str | None) -> None:
    with (
        stopped_container(daemon, "image", image.id, platform=platform) as container,
        tempfile.TemporaryFile() as file,
    ):
        users, groups = (_table(daemon, container, path) for path in ("/etc/passwd", "/etc/group"))
        uid, gid = _resolve(user, users, groups)
        if uid and user.partition(":")[0].isdecimal():
            # Look-ups take the first match, and the image may have given this id to someone else.
            entry = [_NAME, "x", str(uid), str(gid), "", HOME, "/bin/sh"]
            users = [entry, *(row for row in users if row[0] != _NAME)]
        if not any(row[2] == str(gid) for row in groups):
            groups = [*(row for row in groups if row[0] != _NAME), [_NAME, "x", str(gid), ""]]
        with tarfile.open(fileobj=file, mode="w") as layer:
            for path, table in ("etc/passwd", users), ("etc/group", groups):
                text = "".join(":".join(row) + "\n" for row in table).encode("latin-1")
                layer.addfile(_entry(path, size=len(text)), io.BytesIO(text))
            # runc gives a tmpfs the mode of the folder that it covers, whatever its options say.
            for path in "tmp", "var/tmp", "run":
                layer.addfile(_folder(path, 0o1777))
            for folder in WORKSPACE, HOME:
                _add_owned(daemon, container, folder, layer, uid, gid)
        file.seek(0)
        daemon.api.put_archive(container, "/", file)
        repository, version = tag.split(":")
        with daemon.client() as api:
            api.commit(container, repository, version, changes=f'LABEL {_IDS}="{uid}:{gid}"')


def _resolve(user: str, users: Table, groups: Table) -> tuple[int, int]:
    def number(name: str, table: Table, kind: str) -> int:
        found = name if name.isdecimal() else next((r[2] for r in table if r[0] == name), None)
        if found is None or int(found) >= 1 << 31:
            raise PolicyError(f"The image has no {kind} {name!r}. Use a number, as in '1000:1000'.")
        return int(found)

    name, _, group = user.partition(":")
    uid = number(name, users, "user")
    group = group or next((row[3] for row in users if row[2] == str(uid)), str(uid))
    return uid, number(group, groups, "group")


def _table(daemon: Daemon, container: str, path: str, links: int = 4) -> Table:
    for member, content in _members(daemon, container, path):
        if member.issym() and links:
            target = posixpath.join(posixpath.dirname(path), member.linkname)
            return _table(daemon, container, target, links - 1)
        lines = content.read(1 << 24).decode("latin-1").split("\n") if content else []
        rows = (line.split(":") for line in lines)
        return [row for row in rows if len(row) >= 4 and row[2].isdecimal()]
    return []


def _add_owned(
    daemon: Daemon, container: str, folder: str, layer: tarfile.TarFile, uid: int, gid: int
) -> None:
    """Whatever the image has in the folder becomes the user's too, so that it can be edited."""
    top = _folder(folder[1:], 0o755)
    top.uid, top.gid = uid, gid
    layer.addfile(top)
    parent = posixpath.dirname(top.name)
    for member, content in _members(daemon, container, folder):
        if "/" in member.name:
            member.name = posixpath.join(parent, member.name)
            if member.islnk():
                member.linkname = posixpath.join(parent, member.linkname)
            member.uid, member.gid, member.uname, member.gname = uid, gid, "", ""
            member.pax_headers = {}
            layer.addfile(member, content)


def _members(
    daemon: Daemon, container: str, path: str
) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    with contextlib.suppress(NotFound), tempfile.TemporaryFile() as file:
        file.writelines(daemon.api.get_archive(container, path)[0])
        file.seek(0)
        with tarfile.open(fileobj=file) as archive:
            for member in archive:
                yield member, archive.extractfile(member) if member.isfile() else None


def _entry(name: str, size: int = 0) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime = size, int(time.time())
    return entry


def _folder(name: str, mode: int) -> tarfile.TarInfo:
    entry = _entry(name)
    entry.type, entry.mode = tarfile.DIRTYPE, mode
    return entry
