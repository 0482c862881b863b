"""What a container has mounted: the two volumes that are its /workspace and home, and the user's
mounts, which are bound where the daemon sees our files and otherwise copied to it."""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import os
import re
import secrets
import stat
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from docker.errors import APIError, NotFound
from docker.utils import version_gte

from ...config.mounts import HOME, WORKSPACE, Mount
from ...config.policy import SandboxPolicy
from ...errors import EngineError, ImageError, PolicyError
from ...protocol import disk
from ...system import formats
from ..base import Progress, Storage
from ..isolation import mounted_inside, scratch_mounts
from .account import ImageAccount
from .container import DockerContainer, stopped_container
from .daemon import LABEL, Daemon
from .options import container_options

MountSpec = dict[str, Any]
# These names and the note's format are how a later release finds a named sandbox's files.
_PLACES = {WORKSPACE: "workspace", HOME: "home"}
_NOTE = "volumes.json"
_NOTE_VERSION = 1
_MEASURE_SECONDS = 30.0

# Runs as root, with nothing in sight but the image and the volumes. It follows no link.
# It removes the mount points that were made for the last layout, and says which the next one lacks.
_HAND_OVER = """
import json, os, sys
uid, gid, tops, parents, shared, made, needed = json.loads(sys.argv[1])
for path in sorted(made, reverse=True):
    try:
        if os.path.realpath(path) != path: continue
        if os.path.isdir(path): os.rmdir(path)
        elif os.path.isfile(path) and not os.path.getsize(path): os.unlink(path)
    except OSError: pass
missing = "".join("01"[not os.path.lexists(path)] for path in needed)
for path in parents:
    if os.path.realpath(path) == path and not os.path.lexists(path):
        try: os.makedirs(path)
        except NotADirectoryError: pass
for top in tops:
    for _, folders, files, fd in os.fwalk(top):
        for name in ["."] + folders + files:
            os.chown(name, uid, gid, dir_fd=fd, follow_symlinks=False)
for path in shared:
    if not os.listdir(path):
        os.chown(path, uid, gid)
print("done", missing)
"""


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
    for inner in sorted(mounted_inside(mount.source)) if mount.read_only else ():
        target = PurePosixPath(mount.target, os.path.relpath(inner, mount.source))
        if os.path.exists(inner) and not any(map(target.is_relative_to, others)):
            yield bind(inner, str(target), True)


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


def _name(key: str, part: str) -> str:
    return f"nb-sandbox-{key}-{part}"


class Volumes:
    """Owns one storage's volumes and its note of them. The caller holds the store's lock."""

    def __init__(self, daemon: Daemon, storage: Storage) -> None:
        self._daemon = daemon
        self._key = storage.key
        self._note = storage.folder / _NOTE

    def release(self) -> None:
        """Remove the containers that a dead host left on these volumes."""
        for each in self._daemon.api.containers(all=True, filters=self._filter):
            self._daemon.remove(each["Id"])

    def erase(self) -> None:
        self.release()
        api = self._daemon.api
        labelled = api.volumes(filters=self._filter).get("Volumes") or ()
        names = {_name(self._key, part) for part in _PLACES.values()}
        for name in names | {each["Name"] for each in labelled}:
            with contextlib.suppress(NotFound):
                api.remove_volume(name)
        self._note.unlink(missing_ok=True)

    def home(self) -> str:
        """The name of that volume, unless it has gone, as by ``docker volume prune``."""
        with contextlib.suppress(NotFound):
            return str(self._daemon.api.inspect_volume(_name(self._key, _PLACES[HOME]))["Name"])
        return ""

    @property
    def _filter(self) -> dict[str, Any]:
        return {"label": f"{LABEL}={self._key}"}

    def prepare(self, policy: SandboxPolicy, account: ImageAccount) -> tuple[list[MountSpec], int]:
        """Make the volumes the user's. Returns their mounts, and the quota of each or 0."""
        last = self._read_note()
        # A volume keeps the quota that it was made with.
        quota = last.get("quota", 0)
        if not last and self._has_quota(policy):
            quota = policy.disk
        options: dict[str, Any] = {"Labels": {LABEL: self._key}}
        if quota:
            options["DriverConfig"] = {"Name": "local", "Options": {"size": str(quota)}}
        own = {top: volume(_name(self._key, part), top, **options) for top, part in _PLACES.items()}

        targets = [PurePosixPath(mount.target) for mount in policy.mounts]
        inside = [t for t in targets if any(map(t.is_relative_to, own))]
        parents = [str(t.parent) for t in inside if str(t) not in own and str(t.parent) not in own]
        shared = [mount.source for mount in policy.mounts if mount.volume and not mount.read_only]
        layout = [account.ids, list(map(str, inside)), shared]
        # The account's layer can't own a folder that the image declares a volume.
        declared = any(
            PurePosixPath(t).is_relative_to(v) for t in own for v in account.image.volumes
        )
        if declared or last.get("layout") != layout:
            paths = {str(path) for target in inside for path in (target, *target.parents)}
            made = sorted(path for path in paths if path.startswith(tuple(f"{t}/" for t in own)))
            if last or parents or shared or declared:
                points = last.get("made", []), made
                made = self._hand_over(policy, account, list(own.values()), parents, shared, points)
            self._write_note(layout=layout, quota=quota, made=made)
        taken = set(map(str, targets))
        mounts = [spec for top, spec in own.items() if top not in taken]
        if declared:
            # While a volume is empty, each new container would give it back to root.
            mounts = [spec | {"VolumeOptions": options | {"NoCopy": True}} for spec in mounts]
        return mounts, quota

    def _hand_over(
        self,
        policy: SandboxPolicy,
        account: ImageAccount,
        mounts: list[MountSpec],
        parents: Sequence[str],
        shared: Sequence[str],
        points: tuple[Sequence[str], Sequence[str]],
    ) -> list[str]:
        """``points`` are the mount points made before, and those needed. Return the new ones."""
        others = {f"/.volume{index}": name for index, name in enumerate(shared)}
        mounts += [volume(name, target) for target, name in others.items()]
        policy = policy.replace(
            **dict.fromkeys(("mounts", "engine_network", "gpus", "read_only")),
            security_opt=[each for each in policy.security_opt if "no-new-privileges" in each],
            cap_add=("CHOWN", "DAC_OVERRIDE"),
        )
        task = json.dumps([account.uid, account.gid, list(_PLACES), parents, list(others), *points])
        config = container_options(
            policy, self._daemon.facts, account.image.id, "0:0", mounts, [_HAND_OVER, task]
        )
        container = DockerContainer(self._daemon, self._key)
        try:
            container.launch(config)
            reply = b""
            while not reply.endswith(b"\n") and (more := container.receive()):
                reply = (reply + more)[: 1 << 20]
            if not reply.startswith(b"done"):
                ending = container.explain()
                kind = ImageError if ending.cause == "no_python" else EngineError
                raise kind(f"Can't prepare the sandbox's files. {ending}")
        finally:
            container.kill()
        return [path for path, mark in zip(points[1], reply[5:], strict=False) if mark == ord("1")]

    def _has_quota(self, policy: SandboxPolicy) -> bool:
        daemon = self._daemon
        if not policy.disk or not daemon.facts.may_have_quota:
            return False
        if daemon.quota is None:
            name, labels = _name(self._key, secrets.token_hex(4)), {LABEL: self._key}
            try:
                daemon.api.create_volume(name, driver_opts={"size": "1048576"}, labels=labels)
            except APIError:
                daemon.quota = False
            else:
                daemon.api.remove_volume(name)
                daemon.quota = True
        return daemon.quota

    def _read_note(self) -> Mapping[str, Any]:
        try:
            return formats.read(self._note, _NOTE_VERSION, dict) or {}
        except (OSError, formats.DamagedFormat):
            return {"layout": None}

    def _write_note(self, **note: object) -> None:
        try:
            formats.write(self._note, _NOTE_VERSION, note, durable=False)
        except OSError as error:
            raise EngineError(f"Can't write {self._note}: {error.strerror}.") from None


def declared_paths(policy: SandboxPolicy, account: ImageAccount) -> list[str]:
    """The image's own ``VOLUME``s, which would be writable holes in a read-only root."""
    taken = [
        *_PLACES,
        *(m.target for m in policy.mounts),
        *(s.path for s in scratch_mounts(policy)),
    ]
    paths = map(PurePosixPath, account.image.volumes if policy.read_only else ())
    return [str(path) for path in paths if not any(map(path.is_relative_to, taken))]


def measure(daemon: Daemon, storages: Sequence[Storage]) -> dict[str, int]:
    # From API 1.52 on, only a verbose reply lists each volume under VolumeUsage.
    query = {
        "type": "volume",
        "verbose": 1 if version_gte(daemon.api.api_version, "1.52") else None,
    }
    # Docker 20.10 makes one report at a time, and Podman 4's fails if any container ends meanwhile.
    usage = daemon.call_until_free("GET", "/system/df", _MEASURE_SECONDS, params=query).json()
    summary = usage.get("VolumeUsage") or usage.get("VolumesUsage") or {}
    listed = usage.get("Volumes") or summary.get("Items") or ()
    sizes = {each["Name"]: (each.get("UsageData") or {}).get("Size", -1) for each in listed}
    found = {}
    for storage in storages:
        parts = [sizes.get(_name(storage.key, part)) for part in _PLACES.values()]
        known = [size for size in parts if size is not None]
        if known and min(known) >= 0:
            found[storage.key] = sum(known)
    return found
