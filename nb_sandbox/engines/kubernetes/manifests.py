"""The objects that make up a sandbox. Every Pod meets the restricted Pod Security Standard."""

from __future__ import annotations

from importlib import resources

from ...config.mounts import HOME, WORKSPACE
from ...config.policy import SandboxPolicy
from ..base import PYTHON_CHECK, STOCK_BASE
from ..isolation import NOBODY, scratch_mounts
from .api import Json
from .options import KubernetesOptions
from .record import ClaimRecord

CONTAINER = "sandbox"
PYTHON = ("python3", "-I", "-S", "-X", "utf8", "-c")
STORAGE_LABEL = "nb-sandbox/storage"

_NETWORK_LABEL = "nb-sandbox/network"
_MB = 1 << 20


class Manifests:
    """Builds the objects of one start. It does no I/O with the cluster, and never changes."""

    def __init__(
        self, policy: SandboxPolicy, options: KubernetesOptions, record: ClaimRecord
    ) -> None:
        self._policy, self._options, self._record = policy, options, record
        uid, _, gid = (policy.user or f"{record.uid}:{NOBODY}").partition(":")
        self.uid, self._gid = int(uid), int(gid or uid)
        self._network = "open" if policy.engine_network else "closed"
        self._labels = {"app.kubernetes.io/managed-by": "nb-sandbox", STORAGE_LABEL: record.name}
        self.pod_labels = {**self._labels, _NETWORK_LABEL: self._network}

    def lease(self, name: str) -> Json:
        """A Job that is complete at once, so that its time to live starts. It runs no Pod."""
        spec = {
            "completions": 0,
            "parallelism": 0,
            "ttlSecondsAfterFinished": self._options.lease,
            "template": {"spec": self._control_spec()},
        }
        return {"metadata": {"name": name, "labels": self._labels}, "spec": spec}

    def claim(self, owner: Json) -> Json:
        spec: Json = {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": str(self._policy.disk or 10240 * _MB)}},
            "storageClassName": self._options.storage_class,
        }
        metadata = {"name": self._record.name, "labels": self._labels, **owner}
        return {"metadata": metadata, "spec": spec}

    def control(self, name: str, owner: Json) -> Json:
        """A Pod that the deny-all policy doesn't select. It holds nothing of the user's."""
        labels = {**self._labels, _NETWORK_LABEL: "control"}
        return {"metadata": {"name": name, "labels": labels, **owner}, "spec": self._control_spec()}

    def pod(self, name: str, owner: Json, program: str) -> Json:
        volumes, mounts = self._volumes()
        limits = self.resources()
        prepare = self._container("prepare", limits, "prepare", HOME)
        prepare["volumeMounts"] = [
            {"name": volume, "mountPath": f"/run/{volume}"} for volume in ("files", "names")
        ]
        pids = str(self._policy.pids)
        sandbox = self._container(CONTAINER, limits, "boot", self._network, pids, program)
        sandbox["securityContext"]["readOnlyRootFilesystem"] = self._policy.read_only
        node = {"fieldRef": {"fieldPath": "status.hostIP"}}
        sandbox |= {
            "stdin": True,
            # The runtime closes stdin for good when the host's connection ends.
            "stdinOnce": True,
            "env": [
                {"name": "HOME", "value": HOME},
                {"name": "KUBERNETES_NODE", "valueFrom": node},
            ],
            "volumeMounts": mounts,
        }
        spec = {**self._spec(sandbox), "initContainers": [prepare], "volumes": volumes}
        if self._network == "closed":
            # A look-up then fails at once, where the cluster's resolver would time out.
            spec |= {"dnsPolicy": "None", "dnsConfig": {"nameservers": ["127.0.0.1"]}}
        return {"metadata": {"name": name, "labels": self.pod_labels, **owner}, "spec": spec}

    def resources(self) -> Json:
        found = self._resources(self._policy.cpus, self._policy.memory)
        if self._policy.gpus:
            found["limits"][self._options.gpu_resource] = self._policy.gpus
        return found

    def _control_spec(self) -> Json:
        limits = self._resources(min(self._policy.cpus or 0.5, 0.5), 128 * _MB)
        return self._spec(self._container("control", limits, "control"))

    def _spec(self, container: Json) -> Json:
        options = self._options
        return {
            "containers": [container],
            "hostname": "sandbox",
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "runtimeClassName": self._policy.runtime,
            "nodeSelector": options.node_selector,
            "tolerations": options.tolerations,
            "imagePullSecrets": [{"name": options.pull_secret}] if options.pull_secret else [],
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": self.uid,
                "runAsGroup": self._gid,
                "fsGroup": self._gid,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        }

    def _container(self, name: str, limits: Json, *arguments: str) -> Json:
        inside = resources.files(__package__).joinpath("inside.py").read_text()
        source = f"{PYTHON_CHECK}; exec({inside!a})"
        return {
            "name": name,
            "image": self._policy.image or self._policy.base_image or STOCK_BASE,
            # The kubelet would expand $(NAME), and turns $$ into $.
            "command": [word.replace("$", "$$") for word in (*PYTHON, source, *arguments)],
            "workingDir": "/",
            "resources": limits,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
                "readOnlyRootFilesystem": True,
            },
        }

    def _resources(self, cpus: float, memory: int) -> Json:
        def quantities(cpus: float, memory: int) -> Json:
            return {"cpu": f"{round(cpus * 1000)}m", "memory": str(memory)}

        wanted = self._options.cpu_request, self._options.memory_request
        requests = quantities(
            min(wanted[0], cpus or wanted[0]), min(wanted[1], memory or wanted[1])
        )
        # To Kubernetes, 0m would be no limit.
        limits = quantities(max(cpus, 0.001), memory)
        asked = {"cpu": cpus, "memory": memory}
        return {"requests": requests, "limits": {k: v for k, v in limits.items() if asked[k]}}

    def _volumes(self) -> tuple[list[Json], list[Json]]:
        policy = self._policy
        files: Json = {"persistentVolumeClaim": {"claimName": self._record.name}}
        if self._options.ephemeral:
            # The kubelet evicts a Pod at this size, so the guest's gentler watch must come first.
            files = {"emptyDir": {"sizeLimit": str(2 * policy.disk) if policy.disk else None}}
        volumes: dict[str, Json] = {"files": files, "names": {"emptyDir": {"medium": "Memory"}}}
        mounts: dict[str, Json] = {
            WORKSPACE: {"name": "files", "subPath": "workspace"},
            HOME: {"name": "files", "subPath": "home"},
            "/etc/passwd": {"name": "names", "subPath": "passwd", "readOnly": True},
            "/etc/group": {"name": "names", "subPath": "group", "readOnly": True},
        }
        for number, scratch in enumerate(scratch_mounts(policy)):
            name = f"scratch-{number}"
            volumes[name] = {"emptyDir": {"medium": "Memory", "sizeLimit": str(scratch.size)}}
            mounts[scratch.path] = {"name": name}
        # A Pod that lists one claim twice never starts.
        claims = list(dict.fromkeys(mount.source for mount in policy.mounts))
        for mount in policy.mounts:
            name = f"mount-{claims.index(mount.source)}"
            read_only = all(each.read_only for each in policy.mounts if each.source == mount.source)
            claim = {"claimName": mount.source, "readOnly": read_only}
            volumes[name] = {"persistentVolumeClaim": claim}
            mounts[mount.target] = {"name": name, "readOnly": mount.read_only}
        return (
            [{"name": name, **volume} for name, volume in volumes.items()],
            [{"mountPath": path, **mounts[path]} for path in sorted(mounts)],
        )
