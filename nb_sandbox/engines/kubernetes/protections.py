"""What a Pod enforces, read from the Pod as the cluster admitted it, and proof of a closed network.

A NetworkPolicy is only a wish: some network plugins ignore it, and another policy can undo it. So
the policies must allow nothing, the Pod must fail to reach the API server and its own node, and a
control must show that the API server does answer a Pod that the policy leaves alone.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

from ...config.parsing import show_size
from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ..base import Protection
from .api import Api, Json
from .manifests import CONTAINER
from .options import OPEN_NETWORK
from .pod import quantity

_OPEN_ADVICE = f"To run with an open network all the same, set engine_network={OPEN_NETWORK!r}."

_controlled: set[tuple[str, str, str | None]] = set()
_controlling = threading.Lock()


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


def read(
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


def selects(selector: Json, labels: Mapping[str, str]) -> bool:
    def holds(test: Json) -> bool:
        found = (
            labels.get(test["key"]) in test["values"] if "values" in test else test["key"] in labels
        )
        return found == (test["operator"] in ("In", "Exists"))

    exact = selector.get("matchLabels", {}).items() <= labels.items()
    return exact and all(holds(test) for test in selector.get("matchExpressions", ()))


def check_policies(api: Api, labels: Mapping[str, str]) -> None:
    closed = set()
    for policy in api.items("networkpolicies"):
        spec = policy["spec"]
        for direction in spec["policyTypes"] if selects(spec["podSelector"], labels) else ():
            closed.add(direction)
            if spec.get(direction.lower()):
                raise EngineError(
                    f"The NetworkPolicy {policy['metadata']['name']} in namespace {api.namespace} "
                    f"allows {direction.lower()} for sandboxes, so no code was run. Make its "
                    f"podSelector leave out the label nb-sandbox/network=closed. {_OPEN_ADVICE}"
                )
    if closed != {"Ingress", "Egress"}:
        raise EngineError(
            f"No NetworkPolicy closes the network of sandboxes in namespace {api.namespace}, so no "
            f"code was run. Apply jupyter-config/kubernetes/network-policy.yaml. {_OPEN_ADVICE}"
        )


def check_report(report: Json) -> None:
    if report.get("reached") != "":
        raise EngineError(
            f"The Pod reached {report.get('reached')!r:.60} in spite of its NetworkPolicy, so no "
            "code was run. The cluster needs a network plugin that enforces policies, such as "
            f"Calico or Cilium. {_OPEN_ADVICE}"
        )


def host_is_control(api: Api, report: Json) -> bool:
    """Whether we are a Pod ourselves, and reach the very address that the sandbox couldn't."""
    return api.context is None and urlsplit(api.server).hostname == report.get("api")


def check_control(api: Api, runtime: str | None, run_control: Callable[[], bool]) -> None:
    """Run the control Pod, once in this process for each namespace and runtime."""
    place = (api.server, api.namespace, runtime)
    # Starts at the same moment share one, but don't queue up behind one that is stuck.
    locked = _controlling.acquire(timeout=60)
    try:
        if place in _controlled or run_control():
            _controlled.add(place)
            return
    finally:
        if locked:
            _controlling.release()
    raise EngineError(
        "Can't confirm that the network is closed, so no code was run: the check's control, a Pod "
        "outside the sandboxes' policy, can't reach the API server either. Let Pods labelled "
        f"nb-sandbox/network=control in namespace {api.namespace} reach it. {_OPEN_ADVICE}"
    )
