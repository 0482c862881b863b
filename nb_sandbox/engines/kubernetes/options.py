"""The engine's own options, and the settings that a Pod can't honour."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ...config import parsing
from ...config.models import HUB
from ...config.policy import SandboxPolicy
from ...errors import PolicyError
from ..base import check_options

OPEN_NETWORK = "cluster"
"""The one value of ``engine_network``."""

_NAME = r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?"


def _name(value: str) -> str:
    if not re.fullmatch(_NAME, value):
        raise ValueError("a Kubernetes name has only lower-case letters, digits, '-' and '.'.")
    return value


def _labels(value: str) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in parsing.texts(value)]
    if not all(key and sign for key, sign, _ in pairs):
        raise ValueError("write label=value, with commas between several.")
    return {key: content for key, _, content in pairs}


def _tolerations(value: str) -> tuple[dict[str, str], ...]:
    tolerations = []
    for entry in parsing.texts(value):
        match = re.fullmatch(r"([\w./-]+)(?:=([\w.-]*))?(?::(\w+))?", entry)
        if not match:
            raise ValueError("write key[=value][:Effect], with commas between several.")
        test = {"operator": "Exists"} if match[2] is None else {"value": match[2]}
        tolerations.append({"key": match[1], "effect": match[3] or "", **test})
    return tuple(tolerations)


def _lease(value: str) -> int:
    seconds = parsing.count(value)
    if not 5 <= seconds <= 30 * 86400:
        raise ValueError("it must be between 5 seconds and 30 days, in seconds.")
    return seconds


def _timeout(value: str) -> float:
    return parsing.number(value) or float("inf")


def _option(default: object, read: Callable[[str], object]) -> Any:
    return field(default_factory=lambda: default, metadata={"read": read})


@dataclass(frozen=True)
class KubernetesOptions:
    kubeconfig: str | None = _option(None, parsing.path)
    context: str | None = _option(None, parsing.text)
    namespace: str | None = _option(None, _name)
    storage_class: str | None = _option(None, _name)
    ephemeral: bool = _option(False, parsing.switch)
    cpu_request: float = _option(0.1, parsing.number)
    memory_request: int = _option(256 << 20, parsing.size)
    gpu_resource: str = _option("nvidia.com/gpu", parsing.text)
    node_selector: Mapping[str, str] = _option({}, _labels)
    tolerations: tuple[dict[str, str], ...] = _option((), _tolerations)
    pull_secret: str | None = _option(None, _name)
    schedule_timeout: float = _option(60, _timeout)
    start_timeout: float = _option(600, _timeout)
    lease: int = _option(300, _lease)


def read_options(policy: SandboxPolicy) -> KubernetesOptions:
    readers = {each.name: each.metadata["read"] for each in fields(KubernetesOptions)}
    check_options("kubernetes", policy, readers)
    values = {}
    for name, value in policy.engine_options.items():
        try:
            values[name] = readers[name](value)
        except ValueError as error:
            raise PolicyError(f"Can't use the option {name} = {value!r:.80}: {error}") from None
    if policy.platform:
        system, processor = policy.platform.split("/")[:2]
        wanted = {"kubernetes.io/os": system, "kubernetes.io/arch": processor}
        values["node_selector"] = selector = wanted | values.get("node_selector", {})
        if not wanted.items() <= selector.items():
            raise PolicyError(
                f"node_selector asks for other nodes than platform={policy.platform!r} does. "
                "Set only one of them."
            )
    return KubernetesOptions(**values)


def check_policy(policy: SandboxPolicy) -> None:
    """Refuse, all at once, the settings that a restricted Pod can't honour."""
    push = "Build the image elsewhere, push it to a registry, and set image."
    restricted = "The restricted Pod Security Standard forbids it."
    refused = {}
    if policy.dockerfile:
        refused["dockerfile"] = f"A cluster builds no images. {push}"
    ids = policy.user.split(":") if policy.user else []
    if not all(each.isdecimal() and 0 < int(each) < 1 << 31 for each in ids):
        refused[f"user={policy.user!r}"] = (
            "A Pod runs under a number other than 0, such as 1000 or 1000:1000. Install what needs "
            "root in the image."
        )
    if policy.cap_add:
        refused["cap_add"] = f"{restricted} Remove it, or use the Docker or Podman engine."
    if policy.security_opt:
        refused["security_opt"] = "Remove it. For more isolation, name a RuntimeClass in runtime."
    if policy.gpus and not policy.gpus.isdecimal():
        refused[f"gpus={policy.gpus!r}"] = "The cluster picks the devices. Give a count: gpus=1."
    if policy.runtime and not re.fullmatch(_NAME, policy.runtime):
        refused[f"runtime={policy.runtime!r}"] = "Name one from `kubectl get runtimeclasses`."
    if policy.engine_network not in (None, OPEN_NETWORK):
        refused[f"engine_network={policy.engine_network!r}"] = (
            f"A Pod has one network. To leave it unfiltered, write {OPEN_NETWORK!r}."
        )
    if policy.models:
        refused["models"] = (
            "A Pod can't see this machine's Hugging Face cache. Copy the model in with upload, or "
            f"mount a PersistentVolumeClaim that holds such a cache as volume=NAME:{HUB}."
        )
    for mount in () if policy.models else policy.mounts:
        if not mount.volume:
            refused[f"the mount of {mount.source}"] = (
                "A Pod can't see this machine's files. Copy them in with upload, or mount a "
                "PersistentVolumeClaim as volume=NAME:/path."
            )
        elif not re.fullmatch(_NAME, mount.source):
            refused[f"volume={mount.source}"] = "Name a claim from `kubectl get pvc`."
    if refused:
        lines = (f"Kubernetes can't honour {what}. {fix}" for what, fix in refused.items())
        raise PolicyError("\n".join(lines))
