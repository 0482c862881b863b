"""Proof that a sandbox's network is closed.

A NetworkPolicy is only a wish: some network plugins ignore it, and another policy can undo it. So
the policies must allow nothing, the Pod must fail to reach the API server and its own node, and a
control must show that the API server does answer a Pod that the policy leaves alone.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

from ...errors import EngineError
from .api import Api, Json
from .options import OPEN_NETWORK

_OPEN_ADVICE = f"To run with an open network all the same, set engine_network={OPEN_NETWORK!r}."

_controlled: set[tuple[str, str, str | None]] = set()
_controlling = threading.Lock()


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
