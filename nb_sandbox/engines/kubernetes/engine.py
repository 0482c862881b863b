"""``KubernetesEngine``: one Pod for each sandbox, and a PersistentVolumeClaim for its files."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import time
from collections.abc import Mapping, Sequence
from functools import cached_property

from ...errors import EngineError, PolicyError
from ..base import Container, Engine, Progress, Storage
from ..isolation import is_gvisor
from . import pod, protections
from .api import Api, ApiRefusal, Json
from .container import PodContainer
from .limits import PodLimits
from .manifests import STORAGE_LABEL, Manifests
from .options import KubernetesOptions, check_policy, read_options
from .record import ClaimRecord, forget_record, load_record, new_name

log = logging.getLogger("nb_sandbox")

_CLAIMS = "persistentvolumeclaims"


class KubernetesEngine(Engine):
    name = "kubernetes"

    @cached_property
    def _options(self) -> KubernetesOptions:
        return read_options(self.policy)

    @cached_property
    def _api(self) -> Api:
        return Api(self._options.kubeconfig, self._options.context, self._options.namespace)

    def probe(self) -> str:
        version = self._api.version()
        self._api.items("pods", limit="1")
        return f"Kubernetes {version}, namespace {self._api.namespace}"

    def build(self, progress: Progress) -> None:
        """Only checks the policy: the node that gets the Pod pulls the image."""
        check_policy(self.policy)
        read_options(self.policy)

    def start(self, program: str, storage: Storage, progress: Progress) -> Container:
        self.build(progress)
        api, record, claim = self._find(storage)
        manifests = Manifests(self.policy, self._options, record)
        if not self.policy.engine_network:
            protections.check_policies(api, manifests.pod_labels)
        name = f"{record.name}-{secrets.token_hex(3)}"

        def remove() -> None:
            _remove_pod(api, name)
            pod.wait_until_stopped(api, name, 6)

        container, fresh = PodContainer(api, name, remove), claim is None
        try:
            if fresh:
                record.save(storage)
            else:
                _stop_pods(api, record, progress)
            owner = pod.Lease(api, _create(api, "jobs", manifests.lease(name))).owner
            if self._options.ephemeral:
                claim = None
            elif fresh:
                claim = _create_claim(api, manifests, record, storage)
            protections.check_admitted(_create(api, "pods", manifests.pod(name, owner, program)))

            def control() -> None:
                protections.check_control(
                    api, self.policy.runtime, lambda: self._control(api, manifests, owner, progress)
                )

            # From outside the cluster it is always needed, so it runs while the Pod starts.
            if not self.policy.engine_network and api.context is not None:
                control()
            running = pod.wait(api, name, pod.running, self._options, progress)
            report = container.connect()
            protections.check_report(report)
            if not self.policy.engine_network and not protections.host_is_control(api, report):
                control()
            container.own_kernel = is_gvisor(running["spec"].get("runtimeClassName"))
            container.keeps_files = not self._options.ephemeral
            container.limits = PodLimits(
                api,
                self.policy,
                running,
                lambda policy: Manifests(policy, self._options, record).resources(),
                lambda policy, now: protections.read(policy, now, claim, report),
            )
            container.protections = container.limits.protections
        except BaseException:
            container.kill()
            if fresh:
                # It holds nothing yet, and must not tie the sandbox to a mistyped class or place.
                with contextlib.suppress(EngineError):
                    _erase(api, record)
                forget_record(storage)
            raise
        return container

    def erase(self, storage: Storage) -> None:
        if record := load_record(storage):
            api = self._api_of(record)
            if api.server != record.server and not api.get(_CLAIMS, record.name):
                log.warning("The claim %s may be left behind at %s.", record.name, record.server)
            _erase(api, record)
            forget_record(storage)

    def measure(self, storages: Sequence[Storage]) -> Mapping[str, int]:
        """Only a node knows what a volume holds, and only while it is mounted."""
        return {}

    def _api_of(self, record: ClaimRecord) -> Api:
        api = vars(self).get("_api")
        if api and (api.context, api.namespace) == (record.context, record.namespace):
            return self._api
        # The option may be a relative path, from a start in another folder.
        given = self._options.kubeconfig
        kubeconfig = given if given and os.path.exists(given) else record.kubeconfig
        return Api(kubeconfig, record.context, record.namespace)

    def _find(self, storage: Storage) -> tuple[Api, ClaimRecord, Json | None]:
        """The storage's place and claim, or a new place and no claim."""
        options = self._options
        if record := load_record(storage):
            api = self._api_of(record)
            claim = api.get(_CLAIMS, record.name)
            if (
                claim
                and "deletionTimestamp" not in claim["metadata"]
                and (storage.named or pod.holds_lease(record.name))
            ):
                _check_place(record, options)
                return api, record, claim
            if storage.named and not options.ephemeral and api.server != record.server:
                raise EngineError(
                    f"This sandbox's files are in the cluster at {record.server}, but the "
                    f"configuration now leads to {api.server}. Set the option kubeconfig, use "
                    "another name, or remove the sandbox first."
                )
            if not options.ephemeral:
                log.warning("The claim %s is gone, so the sandbox starts empty.", record.name)
            _erase(api, record)
        api = self._api
        record = ClaimRecord(
            new_name(storage), options.kubeconfig, api.context, api.namespace, api.server
        )
        return api, record, None

    def _control(self, api: Api, manifests: Manifests, owner: Json, progress: Progress) -> bool:
        def judged(control: Json) -> bool:
            return pod.exit_code(control) in (0, 3)

        name = f"nbs-control-{secrets.token_hex(5)}"
        _create(api, "pods", manifests.control(name, owner))
        try:
            return pod.exit_code(pod.wait(api, name, judged, self._options, progress)) == 0
        finally:
            with contextlib.suppress(EngineError):
                api.delete("pods", name)


def _check_place(record: ClaimRecord, options: KubernetesOptions) -> None:
    for option in ("context", "namespace"):
        there, wanted = getattr(record, option), getattr(options, option)
        if wanted not in (None, there):
            raise PolicyError(
                f"This sandbox's files are in {option} {there}, not {wanted}. Leave out the option "
                f"{option}, use another name, or remove the sandbox first."
            )


def _create(api: Api, kind: str, body: Json) -> Json:
    for _ in range(4):
        try:
            return api.create(kind, body)
        except ApiRefusal as refusal:
            if not refusal.transient:
                raise
        time.sleep(0.7)
    return api.create(kind, body)


def _create_claim(api: Api, manifests: Manifests, record: ClaimRecord, storage: Storage) -> Json:
    """An unnamed sandbox's claim has a lease of its own, to outlive a Pod but not the host."""
    owner: Json = {}
    if not storage.named:
        owner = pod.Lease(api, _create(api, "jobs", manifests.lease(record.name))).owner
    return _create(api, _CLAIMS, manifests.claim(owner))


def _remove_pod(api: Api, name: str) -> None:
    try:
        pod.release_lease(api, name)
    finally:
        api.delete("pods", name)


def _remove_pods(api: Api, record: ClaimRecord) -> list[str]:
    pods = api.items("pods", labelSelector=f"{STORAGE_LABEL}={record.name}")
    names = [each["metadata"]["name"] for each in pods]
    for name in names:
        _remove_pod(api, name)
    return names


def _stop_pods(api: Api, record: ClaimRecord, progress: Progress) -> None:
    """Two Pods must never write to one claim."""
    for name in _remove_pods(api, record):
        if pod.wait_until_stopped(api, name, 2):
            continue
        progress("Waiting for the sandbox's last Pod to end.")
        if not pod.wait_until_stopped(api, name, 60):
            raise EngineError(
                f"The sandbox's last Pod doesn't end, so its node may be down. If it is, run: "
                f"kubectl delete pod --force -n {api.namespace} {name}"
            )


def _erase(api: Api, record: ClaimRecord) -> None:
    pod.release_lease(api, record.name)
    _remove_pods(api, record)
    api.delete(_CLAIMS, record.name)
