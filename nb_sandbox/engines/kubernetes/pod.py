"""A Pod's life: the lease that bounds it, the wait for it to run, and why it has ended."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from ...config.parsing import show_size
from ...errors import EngineError, ImageError
from .. import platforms
from ..base import Ending, Progress, cause_of
from .api import Api, Json
from .options import KubernetesOptions

log = logging.getLogger("nb_sandbox")

_held: dict[str, Lease] = {}
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_NODE_COMING = ("TriggeredScaleUp", "Nominated")
_GONE = Ending("The Pod was deleted: evicted, removed by someone, or its lease ran out.")


class Lease:
    """What it owns vanishes from the cluster soon after the host does.

    It is a finished Job whose time to live a thread keeps extending. The cluster's own controllers
    then clean up after a host that lost power, with nothing to install. Any thread may call
    ``renew`` or ``stop``.
    """

    def __init__(self, api: Api, job: Json) -> None:
        owner = {key: job["metadata"][key] for key in ("name", "uid")}
        self.owner = {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", **owner}]}
        """The metadata that makes an object vanish with the lease."""
        self._api = api
        self._name: str = job["metadata"]["name"]
        self._seconds: int = job["spec"]["ttlSecondsAfterFinished"]
        self._created_at = time.time(), time.monotonic()
        self._released = threading.Event()
        _held[self._name] = self
        threading.Thread(target=self._keep_renewing, name="nb-sandbox-lease", daemon=True).start()

    def renew(self) -> bool:
        """Extend the lease, and return whether it was still there."""
        # One clock stops while a laptop sleeps, and the other can be set back.
        age = max(time.time() - self._created_at[0], time.monotonic() - self._created_at[1])
        change = {"spec": {"ttlSecondsAfterFinished": int(age) + self._seconds}}
        job = self._api.patch("jobs", self._name, change)
        return job is not None and "deletionTimestamp" not in job["metadata"]

    def stop(self) -> None:
        self._released.set()

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._seconds / 5):
            try:
                if not self.renew():
                    break
            except EngineError as error:
                log.warning("Can't renew the sandbox's lease, and will try again. %s", error)
        _held.pop(self._name, None)


def holds_lease(name: str) -> bool:
    """Whether this process holds the lease of that name, and it has not run out."""
    lease = _held.get(name)
    return bool(lease and lease.renew())


def release_lease(api: Api, name: str) -> None:
    """Delete a lease of this host or a dead one, and with it what it owns."""
    if lease := _held.pop(name, None):
        lease.stop()
    api.delete("jobs", name)


def ticks() -> Iterator[float]:
    """Yield the seconds since the first, ever less often."""
    start = time.monotonic()
    while True:
        yield (elapsed := time.monotonic() - start)
        time.sleep(min(max(elapsed / 30, 0.1), 1))


def running(pod: Json) -> bool:
    return bool(pod["status"].get("phase") == "Running")


def ended(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def exit_code(pod: Json) -> int | None:
    return _state(pod, "terminated").get("exitCode")


def quantity(text: str) -> float:
    from kubernetes.utils.quantity import parse_quantity

    parse: Callable[[str], float] = parse_quantity
    return float(parse(text))


def wait(
    api: Api,
    name: str,
    ready: Callable[[Json], bool],
    options: KubernetesOptions,
    progress: Progress,
) -> Json:
    """Return the Pod once it is ``ready``, or raise with the reason that it won't be."""
    events: list[Json] = []
    listed, shown = 0.0, ""
    for elapsed in ticks():
        pod = api.pod(name)
        if pod is None or "deletionTimestamp" in pod["metadata"]:
            raise EngineError(f"The sandbox didn't start. {_ending(pod)}")
        if ready(pod):
            break
        _check(pod)
        if elapsed > min(listed + 2, options.schedule_timeout, options.start_timeout):
            events, listed = _events(api, pod), elapsed
        warnings = [event for event in events if event.get("type") == "Warning"]
        scheduling = condition(pod, "PodScheduled")
        if scheduling.get("status") == "False":
            others = [event for event in warnings if event.get("reason") != "FailedScheduling"]
            reason = " ".join(_sentence(each) for each in (scheduling, *others[-1:]))
            coming = any(event.get("reason") in _NODE_COMING for event in events)
            if elapsed > options.schedule_timeout and not coming:
                raise _unschedulable(reason)
        else:
            reason = _sentence((warnings or events or [{}])[-1])
            if "no runtime for" in reason:
                raise EngineError(f"The node lacks the runtime of that RuntimeClass. {reason}")
        if elapsed > options.start_timeout:
            raise EngineError(
                f"The Pod didn't start in {options.start_timeout:g} s. {reason} "
                "To wait longer, set the option start_timeout."
            )
        # Every new Pod is unschedulable for a moment, until its volume is made.
        line = f"Waiting for the Pod. {reason if elapsed > 5 else ''}".strip()
        if line != shown:
            progress(shown := line)
    assert pod is not None
    return pod


def explain(api: Api, name: str) -> Ending:
    """Say why the Pod ended. The kubelet takes a moment to notice."""
    for elapsed in ticks():
        pod = api.pod(name)
        if pod is None or ended(pod) or _state(pod, "terminated") or _disruption(pod):
            return _ending(pod)
        if elapsed > 5:
            break
    return Ending("The connection to the Pod was lost.")


def wait_until_stopped(api: Api, name: str, seconds: float) -> bool:
    for elapsed in ticks():
        pod = api.pod(name)
        if pod is None or ended(pod):
            return True
        if elapsed > seconds:
            break
    return False


def _check(pod: Json) -> None:
    image = pod["spec"]["containers"][0]["image"]
    waiting, terminated = _state(pod, "waiting"), _state(pod, "terminated")
    message = _sentence(waiting) or _sentence(terminated)
    # The kubelet limits its own rate of pulls, and tries again.
    if waiting.get("reason") in _PULL_FAILURES and "QPS exceeded" not in message:
        advice = platforms.advice(message, None) or (
            "Check the name, push the image to a registry that the nodes reach, and for a private "
            "one set the option pull_secret."
        )
        raise ImageError(f"The cluster can't pull {image}. {message} {advice}")
    if "executable file" in message and "not found" in message:
        raise ImageError(
            f"{image} has no python3 on its PATH, and a cluster can't add one. Use an image with "
            "Python 3.8 or later."
        )
    if waiting.get("reason", "").endswith("Error"):
        raise EngineError(f"The node can't create the container. {message}")
    if ended(pod) or terminated:
        ending = _ending(pod)
        if ending.cause == "no_python" or "exec format" in message:
            raise ImageError(
                f"The sandbox didn't start. {ending} The image needs Python 3.8 or later, built "
                "for the node's processor."
            )
        raise EngineError(f"The sandbox didn't start. {ending}")


def _unschedulable(reason: str) -> EngineError:
    if "PersistentVolumeClaim" in reason:
        fix = (
            "Name a class from `kubectl get storageclasses` in the option storage_class, or do "
            "without lasting files with the option ephemeral=true."
        )
    elif "persistentvolumeclaim" in reason:
        fix = "Create that claim, or correct the name in mounts."
    else:
        fix = "Lower gpus or the options cpu_request and memory_request, or check node_selector."
    return EngineError(
        f"No node can take the Pod. {reason} {fix} To wait longer, set the option schedule_timeout."
    )


def _ending(pod: Json | None) -> Ending:
    if pod is None:
        return _GONE
    if disruption := _disruption(pod):
        return Ending(f"The Pod was evicted ({disruption.get('reason')}). {_sentence(disruption)}")
    terminated = _state(pod, "terminated")
    if terminated.get("reason") == "OOMKilled":
        limit = pod["spec"]["containers"][0]["resources"].get("limits", {}).get("memory")
        cause = f"its limit is {show_size(quantity(limit))}" if limit else "the node had no more"
        return Ending(f"The Pod ran out of memory (OOMKilled): {cause}.", "out_of_memory")
    if "deletionTimestamp" in pod["metadata"]:
        return _GONE
    if terminated:
        code, message = terminated.get("exitCode"), terminated.get("message", "").strip()
        return Ending(f"The container ended with status {code}. {message}".strip(), cause_of(code))
    status = pod["status"]
    return Ending(f"The node ended the Pod ({status.get('reason')}). {_sentence(status)}")


def _disruption(pod: Json) -> Json:
    if pod["status"].get("reason") == "Evicted":
        return dict(pod["status"])
    found = condition(pod, "DisruptionTarget")
    return found if found.get("status") == "True" else {}


def condition(pod: Json, kind: str) -> Json:
    conditions = pod["status"].get("conditions") or ()
    return next((each for each in conditions if each["type"] == kind), {})


def _state(pod: Json, kind: str) -> Json:
    """That state of the first of the Pod's containers that has not done its job."""
    status = pod["status"]
    for container in status.get("initContainerStatuses") or ():
        if container["state"].get("terminated", {}).get("exitCode") != 0:
            return dict(container["state"].get(kind, {}))
    ours = pod["spec"]["containers"][0]["name"]
    states = (
        each["state"] for each in status.get("containerStatuses") or () if each["name"] == ours
    )
    state: Json = next(states, {})
    return dict(state.get(kind, {}))


def _events(api: Api, pod: Json) -> list[Json]:
    """Those of the Pod and its claims. They only add detail, so a failure is no error."""
    volumes = (each.get("persistentVolumeClaim") for each in pod["spec"].get("volumes", ()))
    names = [claim["claimName"] for claim in volumes if claim and "nodeName" not in pod["spec"]]
    events = []
    with contextlib.suppress(EngineError):
        for name in (*names, pod["metadata"]["name"]):
            events += api.items("events", fieldSelector=f"involvedObject.name={name}")
    return events


def _sentence(report: Json) -> str:
    # The scheduler appends why preemption wouldn't help either.
    text = " ".join(str(report.get("message") or "").split()).partition(" preemption: ")[0]
    return f"{text.rstrip('.')}." if text else ""
