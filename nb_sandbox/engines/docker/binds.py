"""The user's mounts: bound where the daemon sees our files, else copied to it."""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import os
import re
import stat
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from docker.errors import APIError

from ...config.mounts import Mount
from ...errors import PolicyError
from ...protocol import disk
from ..base import Progress
from .account import ImageAccount
from .container import stopped_container
from .daemon import LABEL, Daemon

MountSpec = dict[str, Any]


def bind(source: str, target: str, read_only: bool) -> MountSpec:
    """Unlike ``-v``, this form makes the daemon refuse a source that it doesn't have."""
    return {"Type": "bind", "Source": source, "Target": target, "ReadOnly": read_only}


def volume(name: str, target: str, read_only: bool = False, **options: object) -> MountSpec:
    return bind(name, target, read_only) | {"Type": "volume", "VolumeOptions": options}


def unshared(daemon: Daemon, mounts: Sequence[Mount], key: str, image: str) -> list[Mount]:
    """The mounts whose paths mean something else, or nothing, on the daemon's machine."""
    found = []
    for mount in mounts:
        if mount.volume:
            continue
        path = daemon.endpoint.path
        if daemon.endpoint.is_within(mount.source) and not mount.unsafe:
            raise PolicyError(
                f"Refusing to mount {mount.source}: it holds {daemon.name}'s socket, which "
                "controls the machine. Mount only the folder that the code needs."
            )
        if daemon.sees_our_files:
            continue
        # Asking takes a container, so one file answers for the others in its folder.
        place = os.path.dirname(mount.source) if os.path.isfile(mount.source) else mount.source
        if path and (place in daemon.shares or _sees(daemon, mount.source, key, image)):
            daemon.shares.add(place if mount.read_only else mount.source)
        elif mount.read_only:
            found.append(mount)
        else:
            raise PolicyError(
                f"Can't mount {mount.source} writable: {daemon.name} at {daemon.endpoint.url} "
                "doesn't see this machine's files there. Drop :rw to have it copied in, and "
                "fetch results with download, or mount volume=NAME. If the engine runs in a "
                "virtual machine, share the folder with that."
            )
    return found


def _sees(daemon: Daemon, source: str, key: str, image: str) -> bool:
    """A local socket proves nothing: Jupyter may be in a container, or the daemon in a VM."""

    def same(container: str, name: str) -> bool:
        before = os.lstat(os.path.join(source, name) if name else source).st_mtime
        reply = daemon.api.call(
            "HEAD",
            f"/containers/{container}/archive",
            params={"path": f"/.mount/{name}".rstrip("/")},
        )
        stamp = json.loads(base64.urlsafe_b64decode(reply.headers["X-Docker-Container-Path-Stat"]))
        time = re.sub(r"\.\d+", "", stamp["mtime"]).replace("Z", "+00:00")
        after = os.lstat(os.path.join(source, name) if name else source).st_mtime
        return int(before) <= datetime.fromisoformat(time).timestamp() <= after

    # A VM's file sharing may cache a folder's time, so a file in it is a second witness.
    witnesses = [""]
    with contextlib.suppress(OSError), os.scandir(source) as entries:
        witnesses += [entry.name for entry in itertools.islice(entries, 1)]
    try:
        with stopped_container(daemon, key, image, [bind(source, "/.mount", True)]) as container:
            return any(same(container, name) for name in witnesses)
    except APIError:
        return False


def bound(mount: Mount, mounts: Sequence[Mount]) -> Iterator[MountSpec]:
    if mount.volume:
        # Else an empty volume takes its files and its owner from the image's folder there.
        yield volume(mount.source, mount.target, mount.read_only, NoCopy=True)
        return
    yield bind(mount.source, mount.target, mount.read_only)
    # Before Docker 25, read-only stops at the first file system mounted inside the source.
    others = [each.target for each in mounts if each.target.startswith(f"{mount.target}/")]
    for inner in _mount_points(mount.source) if mount.read_only else ():
        target = PurePosixPath(mount.target, os.path.relpath(inner, mount.source))
        if not any(target.is_relative_to(other) for other in others):
            yield bind(inner, str(target), True)


def _mount_points(folder: str) -> list[str]:
    try:
        lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    except OSError:
        return []
    escaped = (line.split()[4] for line in lines)
    paths = {re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), each) for each in escaped}
    inside = (path for path in map(os.fsdecode, paths) if path.startswith(f"{folder.rstrip('/')}/"))
    return sorted(filter(os.path.exists, inside))


def make_inner_mount_points(mounts: Sequence[Mount]) -> None:
    """For a mount inside a bound folder, the daemon would leave root's files in the user's."""
    for index, mount in enumerate(mounts):
        target = PurePosixPath(mount.target)
        outer = next((m for m in mounts[:index][::-1] if target.is_relative_to(m.target)), None)
        if outer is None or outer.volume:
            continue
        point = Path(outer.source, target.relative_to(outer.target))
        if os.path.lexists(point):
            continue
        try:
            # An earlier cell may have left a link on the way there.
            if outer.read_only or point.resolve() != point:
                raise PermissionError
            point.parent.mkdir(parents=True, exist_ok=True)
            if not mount.volume and os.path.isfile(mount.source):
                point.touch()
            else:
                point.mkdir()
        except OSError:
            raise PolicyError(
                f"Can't mount at {mount.target}, inside the mount of {outer.source}. "
                f"Create {point}, or choose a path outside it."
            ) from None


def copied(
    daemon: Daemon, mount: Mount, name: str, key: str, account: ImageAccount, progress: Progress
) -> MountSpec:
    """Copy a mount into a new volume of this name. Links stay links, as under a bind."""

    def owned(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        entry.uid, entry.gid, entry.uname, entry.gname = account.uid, account.gid, "", ""
        # tarfile would enter a junction, and copy what lies outside the mount.
        is_junction = entry.isdir() and stat.S_ISLNK(
            disk.lstat(os.path.join(mount.source, entry.name)).st_mode
        )
        return None if entry.isdev() or is_junction else entry

    progress(f"Copying {mount.source} to {daemon.name}, which doesn't see this machine's files")
    folder = os.path.isdir(mount.source)
    with tempfile.TemporaryFile() as file:
        try:
            with tarfile.open(fileobj=file, mode="w") as archive:
                archive.add(mount.source, "." if folder else "file", filter=owned)
        except OSError as error:
            raise PolicyError(f"Can't copy {mount.source} to {daemon.name}: {error}") from None
        file.seek(0)
        created = daemon.api.create_volume(name, labels={LABEL: key})
        holder = [volume(name, "/.copy")]
        with (
            stopped_container(daemon, key, account.image.id, holder) as container,
            daemon.client() as api,
        ):
            api.put_archive(container, "/.copy", file)
    if folder:
        return volume(name, mount.target, True, NoCopy=True)
    # A volume is always a folder, so one file of it is bound by its path on the daemon's machine.
    return bind(f"{created['Mountpoint']}/file", mount.target, True)
