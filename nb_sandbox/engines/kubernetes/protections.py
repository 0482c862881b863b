"""What a Pod enforces, read from the Pod as the cluster admitted it."""

from __future__ import annotations

from ...config.parsing import show_size
from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ..base import Protection
from .api import Json
from .manifests import CONTAINER
from .pod import quantity


def _sandbox(pod: Json) -> Json:
    return dict(next(each for each in pod["spec"]["containers"] if each["name"] == CONTAINER))


def check_admitted(pod: Json) -> None:
    """Refuse a Pod that a webhook has given a token, as clouds do for workload identity."""
    mounted = {mount["name"] for mount in _sandbox(pod)["volumeMounts"]}
    for volume in pod["spec"]["volumes"]:
        sources = volume.get("projected", {}).get("sources") or ()
        if volume["name"] in mounted and any("serviceAccountToken" in each for each in sources):
            raise EngineError(
                f"The cluster added a service-account token to the Pod (volume {volume['name']}), "
                "so no code was run. Use a namespace whose default account has no cloud identity."
            )


def protections(
    policy: SandboxPolicy, pod: Json, claim: Json | None, report: Json
) -> dict[str, Protection]:
    uid = pod["spec"]["securityContext"]["runAsUser"]
    limits = _sandbox(pod)["resources"].get("limits", {})
    found = {
        "user": Protection(True, f"uid {uid}"),
        "capabilities": Protection(True, "all dropped"),
        "no_new_privileges": Protection(True, "on"),
        "seccomp": Protection(True, "the runtime's default profile"),
        "network": Protection(True, "closed by a NetworkPolicy, and checked"),
        "read_only": Protection(policy.read_only, "on" if policy.read_only else "off"),
        **dict.fromkeys(("memory", "cpus", "pids", "disk"), Protection(False, "no limit")),
    }
    if report.get("seccomp") is not True:
        fix = "" if policy.runtime else "Run on nodes whose container runtime supports seccomp."
        found["seccomp"] = Protection(False, f"left to {policy.runtime or 'the runtime'}", fix)
    if policy.engine_network:
        found["network"] = Protection(False, "the cluster's network")
    if "memory" in limits:
        whole = "; running out ends the whole Pod" if report.get("oom_group") else ""
        found["memory"] = Protection(True, show_size(quantity(limits["memory"])) + whole)
    if "cpu" in limits:
        found["cpus"] = Protection(True, f"{quantity(limits['cpu']):g}")
    if report.get("pids") is True:
        shared = f", shared by all of uid {uid} on the node" if policy.user else ""
        found["pids"] = Protection(True, f"{policy.pids}, by RLIMIT_NPROC{shared}")
    elif policy.pids:
        fix = "Set podPidsLimit on the nodes, or choose another runtime."
        found["pids"] = Protection(False, "the runtime ignores RLIMIT_NPROC", fix)
    if policy.disk:
        found["disk"] = Protection(False, "not every volume enforces its size, so watched")
        size = quantity(claim["spec"]["resources"]["requests"]["storage"]) if claim else policy.disk
        if claim and size < policy.disk:
            found["disk"] = Protection(
                False,
                f"its claim has only {show_size(size)}",
                f"Enlarge the claim {claim['metadata']['name']}, or reset the sandbox.",
            )
    return found
