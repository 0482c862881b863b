"""``Volumes``: the two named volumes that are a sandbox's /workspace and home."""

from __future__ import annotations

import contextlib
import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from docker.errors import APIError, NotFound

from ...config.mounts import HOME, WORKSPACE
from ...config.policy import SandboxPolicy
from ...errors import EngineError, ImageError
from ...system import atomic
from ..base import Storage
from ..scratch import scratch_mounts
from .account import ImageAccount
from .binds import MountSpec, volume
from .container import DockerContainer
from .daemon import LABEL, Daemon
from .options import container_options

# These names and the note's format are how a later release finds a named sandbox's files.
_PLACES = {WORKSPACE: "workspace", HOME: "home"}
_NOTE = "volumes.json"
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


def _name(key: str, part: str) -> str:
    return f"nb-sandbox-{key}-{part}"


class Volumes:
    """Owns one storage's volumes and its note of them. The caller holds the store's lock."""

    def __init__(self, daemon: Daemon, storage: Storage) -> None:
        self._daemon = daemon
        self._key = storage.key
        self._note = storage.folder / _NOTE

    def temporary_name(self) -> str:
        return _name(self._key, secrets.token_hex(4))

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

    @property
    def _filter(self) -> dict[str, Any]:
        return {"label": f"{LABEL}={self._key}"}

    def prepare(self, policy: SandboxPolicy, account: ImageAccount) -> tuple[list[MountSpec], bool]:
        """Make the volumes the user's. Returns their mounts, and whether a quota limits them."""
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
            self._write_note({"format": 1, "layout": layout, "quota": quota, "made": made})
        taken = set(map(str, targets))
        mounts = [spec for top, spec in own.items() if top not in taken]
        if declared:
            # While a volume is empty, each new container would give it back to root.
            mounts = [spec | {"VolumeOptions": options | {"NoCopy": True}} for spec in mounts]
        return mounts, bool(quota) and quota == policy.disk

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
            name, labels = self.temporary_name(), {LABEL: self._key}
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
            return dict(json.loads(self._note.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, TypeError, ValueError):
            return {"layout": None}

    def _write_note(self, note: Mapping[str, Any]) -> None:
        try:
            atomic.write(self._note, json.dumps(note).encode())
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
    query = {"type": "volume", "verbose": 1 if daemon.api.speaks("1.52") else None}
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
