"""``DockerEngine``: the contract of an engine, on the Docker Engine API."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from docker.errors import APIError

from ...config.mounts import Mount
from ...errors import EngineError, ImageError, PolicyError, SandboxError
from ...system.processes import user_ids
from .. import isolation, platforms
from ..base import Container, Engine, Progress, Storage, check_options
from . import mounts
from .account import account_for
from .container import DockerContainer
from .daemon import LABEL, Daemon, reason
from .endpoint import find_daemon
from .images import Images
from .options import NO_PYTHON, container_options

_daemon_at = functools.cache(Daemon)


class DockerEngine(Engine):
    name = "docker"
    _options: ClassVar[tuple[str, ...]] = ("host", "context", "cert_path", "cgroup_parent")

    def sees_host_files(self) -> bool:
        return bool(self._daemon().endpoint.path)

    def probe(self) -> str:
        daemon = self._daemon()
        with daemon.explained():
            facts = daemon.facts
        where = "" if daemon.endpoint.path else f" at {daemon.endpoint.url}"
        return f"{daemon.name} {facts.version}{' (rootless)' if facts.rootless else ''}{where}"

    def build(self, progress: Progress) -> None:
        daemon = self._daemon()
        with daemon.explained():
            images = Images(daemon, self.policy, progress)
            account_for(images, images.wanted(), self._user(daemon, ()))

    def start(self, program: str, storage: Storage, progress: Progress) -> Container:
        daemon = self._daemon()
        container = DockerContainer(daemon, storage.key)
        try:
            with daemon.explained():
                try:
                    self._launch(daemon, container, program, storage, progress)
                except APIError as error:
                    raise self._refusal(daemon, reason(error)) from None
            return container
        except BaseException:
            container.kill()
            raise

    def _launch(
        self,
        daemon: Daemon,
        container: DockerContainer,
        program: str,
        storage: Storage,
        progress: Progress,
    ) -> None:
        policy, key = self.policy, storage.key
        images = Images(daemon, policy, progress)
        image = images.wanted()
        volumes = mounts.Volumes(daemon, storage)
        volumes.release()
        copies = mounts.unshared(daemon, policy.mounts, key, image.id)
        shared = [mount for mount in policy.mounts if mount not in copies]
        account = account_for(images, image, self._user(daemon, shared))
        mounts.make_inner_mount_points(policy.mounts)
        specs, quota = volumes.prepare(policy, account)
        for mount in shared:
            specs += mounts.bound(mount, policy.mounts)
        for mount in copies:
            name = container.name_volume()
            specs.append(mounts.copied(daemon, mount, name, key, account, progress))
        for path in mounts.declared_paths(policy, account):
            daemon.api.create_volume(name := container.name_volume(), labels={LABEL: key})
            specs.append(mounts.volume(name, path, read_only=True))
        facts = daemon.facts
        config = container_options(policy, facts, account.image.id, account.ids, specs, [program])
        container.launch(config)
        container.describe(policy, account.uid, quota)

    def fingerprint(self) -> str:
        daemon = self._daemon()
        with daemon.explained():
            image = Images(daemon, self.policy, lambda line: None).wanted()
        return repr([daemon.endpoint.url, image.id])

    def home_mount(self, storage: Storage, target: str) -> Mount | None:
        daemon = self._daemon()
        with daemon.explained():
            name = mounts.Volumes(daemon, storage).home()
        return Mount(name, target, volume=True) if name else None

    def erase(self, storage: Storage) -> None:
        daemon = self._daemon()
        with daemon.explained():
            mounts.Volumes(daemon, storage).erase()

    def measure(self, storages: Sequence[Storage]) -> Mapping[str, int]:
        daemon = self._daemon()
        with daemon.explained():
            return mounts.measure(daemon, storages)

    def _daemon(self) -> Daemon:
        check_options(self.name, self.policy, self._options)
        daemon = self._find()
        daemon.check()
        return daemon

    def _find(self) -> Daemon:
        return _daemon_at(find_daemon(self.policy.engine_options))

    def _user(self, daemon: Daemon, shared: Sequence[Mount]) -> str:
        if self.policy.user:
            return "0:0" if self.policy.user == "root" else self.policy.user
        facts = daemon.facts
        uid, gid = user_ids() or (isolation.NOBODY, isolation.NOBODY)
        own = f"{uid}:{gid}"
        if isolation.needs_owner(shared):
            if facts.remapped:
                raise PolicyError(
                    f"{daemon.name} remaps user ids (userns-remap), so no id in a sandbox can use "
                    "a writable or private mount. Use upload and download, or set user."
                )
            return "0:0" if facts.we_are_root else own
        # Where ids are mapped, a large one from a directory service would be out of range.
        if uid == 0 or facts.rootless or facts.remapped:
            return f"{isolation.NOBODY}:{isolation.NOBODY}"
        return own

    def _refusal(self, daemon: Daemon, cause: str) -> SandboxError:
        """The daemon has only words for these, so an unknown wording is passed on as it is."""
        policy, name = self.policy, daemon.name
        if re.search(r"""["`]sh["`].*not found|executable "sh"|failed to load sh""", cause):
            return ImageError(f"The image has no sh. {NO_PYTHON}")
        if policy.runtime and re.search("(unknown|invalid) .*runtime", cause, re.IGNORECASE):
            known = ", ".join(sorted(daemon.api.info().get("Runtimes") or ()))
            return PolicyError(
                f"{name} has no runtime {policy.runtime!r}. It has: {known}. For gVisor, install "
                "runsc, run `sudo runsc install` and restart the daemon."
            )
        if policy.gpus and re.search("device driver|gpu|nvidia|cdi", cause, re.IGNORECASE):
            return EngineError(
                f"{name} can't pass in a GPU: {cause}. Install the NVIDIA Container Toolkit and "
                "restart it, or unset gpus."
            )
        if policy.engine_network and re.search("network.* not found", cause):
            return PolicyError(
                f"{name} has no network {policy.engine_network!r}. Choose one of "
                f"`{daemon.endpoint.program} network ls`, such as bridge."
            )
        if re.search("unknown capability|security-opt|invalid security", cause, re.IGNORECASE):
            return PolicyError(f"{name} refused cap_add or security_opt: {cause}")
        if advice := platforms.advice(cause, policy.platform):
            return ImageError(f"{name} could not start the sandbox: {cause}\n{advice}")
        return EngineError(f"{name} could not start the sandbox: {cause}")
