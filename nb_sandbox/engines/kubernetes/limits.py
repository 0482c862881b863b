"""``PodLimits``: a running Pod's memory and CPUs, changed in place where the cluster can."""

from __future__ import annotations

from collections.abc import Callable

from ...config.policy import SandboxPolicy
from ..base import Protection
from ..isolation import is_gvisor, with_old_scratch
from . import pod
from .api import Api, ApiRefusal, Json
from .manifests import CONTAINER

RESIZE_TIMEOUT = 20.0
"""Seconds that the kubelet has to report the new limits, before a restart is tried instead."""


class PodLimits:
    """One thread at a time may ``change`` it."""

    def __init__(
        self,
        api: Api,
        policy: SandboxPolicy,
        running: Json,
        resources_for: Callable[[SandboxPolicy], Json],
        describe: Callable[[SandboxPolicy, Json], dict[str, Protection]],
    ) -> None:
        self._api, self._first, self._pod = api, policy, running
        self._resources_for, self._describe = resources_for, describe
        self._resources: Json | None = resources_for(policy)
        """None if a resize was cut short, so that the Pod may have either."""
        self.protections = describe(policy, running)

    def change(self, policy: SandboxPolicy) -> bool:
        # The limit on processes is a hard one, which was set as the Pod started.
        if policy.pids != self._first.pids or self._outgrows_volume(policy.disk):
            return False
        before, wanted = self._resources, self._resources_for(policy)
        if wanted != before:
            # No limit can be taken away, and gVisor's kernel takes its own as it boots.
            lifts = before is not None and not before["limits"].keys() <= wanted["limits"].keys()
            if lifts or is_gvisor(self._pod["spec"].get("runtimeClassName")):
                return False
            self._resources = None
            is_asked = self._ask(wanted)
            resized = self._wait() if is_asked else None
            if not resized:
                if is_asked and before:
                    self._ask(before)
                self._resources = before
                return False
            self._pod, self._resources = resized, wanted
        self.protections = found = self._describe(policy, self._pod)
        if policy.memory != self._first.memory:
            found["memory"] = with_old_scratch(found["memory"])
        return True

    def _outgrows_volume(self, disk: int) -> bool:
        """With no claim, the kubelet evicts the Pod at a size that was set as it started."""
        (files,) = (each for each in self._pod["spec"]["volumes"] if each["name"] == "files")
        is_sized = "sizeLimit" in files.get("emptyDir", {})
        return is_sized and not 0 < disk <= self._first.disk

    def _ask(self, resources: Json) -> bool:
        change = {"spec": {"containers": [{"name": CONTAINER, "resources": resources}]}}
        try:
            return bool(self._api.patch("pods", f"{self._pod['metadata']['name']}/resize", change))
        except ApiRefusal as refusal:
            # A role or a cluster from before resizing, or a change that it makes only at a start.
            if refusal.status in (403, 405, 422) and not refusal.transient:
                return False
            raise

    def _wait(self) -> Json | None:
        """Return the Pod once its container has the limits, or nothing if its node has no room."""
        for elapsed in pod.ticks():
            now = self._api.pod(self._pod["metadata"]["name"])
            if not now or pod.condition(now, "PodResizePending") or elapsed > RESIZE_TIMEOUT:
                break
            if _limits(now["status"]["containerStatuses"]) == _limits(now["spec"]["containers"]):
                return now
        return None


def _limits(containers: list[Json]) -> tuple[float, ...]:
    (sandbox,) = (each for each in containers if each["name"] == CONTAINER)
    limits = sandbox.get("resources", {}).get("limits", {})
    return tuple(pod.quantity(limits.get(name, "0")) for name in ("cpu", "memory"))
