"""A policy as the options of a container, and the protections that they really give."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...config.mounts import HOME
from ...config.parsing import show_size
from ...config.policy import SandboxPolicy
from ...errors import PolicyError
from .. import isolation
from ..base import NO_PYTHON_STATUS, Protection
from ..isolation import scratch_mounts
from .context import RECIPE
from .daemon import Created, DaemonFacts

NO_PYTHON = "Sandboxes need sh and Python 3.8+. Name the image as base_image, which adds Python."

_LAUNCH = f"""
[ -n "$python" ] || {{ echo 'The image has no Python. {NO_PYTHON}' >&2; exit {NO_PYTHON_STATUS}; }}
exec "$python" -I -S -X utf8 -c "$@"
"""
_UNDER_GVISOR = "Keep a memory limit, which also bounds processes; pids=0 ends this notice."
_TOO_MUCH = "Set memory below that, or give the engine's machine more."
_CGROUPS = "Use cgroup v2, and if the engine is rootless, delegate the {} controller to your user."


def container_options(
    policy: SandboxPolicy,
    facts: DaemonFacts,
    image: str,
    user: str,
    mounts: Sequence[dict[str, Any]],
    arguments: Sequence[str],
) -> dict[str, Any]:
    """``arguments`` are a Python program and its own."""
    host: dict[str, Any] = {
        "AutoRemove": True,
        "CapDrop": ["ALL"],
        "CapAdd": list(isolation.capabilities(policy)),
        "SecurityOpt": _security_options(policy),
        "NetworkMode": policy.engine_network or "none",
        "IpcMode": "private",
        "ReadonlyRootfs": policy.read_only,
        "Init": False,
        # Any other driver copies the whole pipe to the daemon's disk.
        "LogConfig": {"Type": "none"},
        # A core dump goes to the host's handler, outside every limit.
        "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
        "Mounts": list(mounts),
        "Tmpfs": {
            each.path: f"rw,nosuid,nodev,{'exec' if each.executable else 'noexec'},"
            f"size={each.size},mode=1777"
            for each in scratch_mounts(policy)
        },
    }
    host |= resources(policy, facts)
    if policy.runtime:
        host["Runtime"] = policy.runtime
    if "cgroup_parent" in policy.engine_options:
        host["CgroupParent"] = policy.engine_options["cgroup_parent"]
    if policy.gpus:
        host["DeviceRequests"] = [_gpu_request(policy.gpus)]
    return {
        "Image": image,
        "Platform": policy.platform,
        "Entrypoint": ["sh", "-c", (RECIPE / "python.sh").read_text() + _LAUNCH, "sh"],
        "Cmd": list(arguments),
        "User": user,
        "Env": [f"HOME={HOME}"],
        "WorkingDir": "/",
        "Hostname": "sandbox",
        "Healthcheck": {"Test": ["NONE"]},
        "StopSignal": "SIGKILL",
        # StdinOnce closes its stdin when the host's socket closes, however the host ended.
        "StdinOnce": True,
        "OpenStdin": True,
        "AttachStdin": True,
        "AttachStdout": True,
        "AttachStderr": True,
        "HostConfig": host,
    }


def resources(policy: SandboxPolicy, facts: DaemonFacts) -> dict[str, int]:
    """The limits that the policy has and the daemon's cgroups enforce."""
    limits, host = _limits(policy, facts), {}
    if policy.memory and "memory" in limits:
        host["Memory"] = policy.memory
        host["MemorySwap"] = policy.memory if "swap" in limits else -1
    if policy.cpus and "cpus" in limits:
        host["NanoCpus"] = round(_cpus(policy, facts) * 1e9)
    if "pids" in limits:
        host["PidsLimit"] = policy.pids or -1
    return host


def unlimited(facts: DaemonFacts) -> dict[str, int]:
    """An update can't take these limits away, but it can put them out of reach."""
    swap = 1 << 61 if "swap" in facts.limits else -1
    return {"Memory": 1 << 60, "MemorySwap": swap, "NanoCpus": facts.cpus * 10**9}


def runs_on_gvisor(policy: SandboxPolicy, facts: DaemonFacts) -> bool:
    return isolation.is_gvisor(policy.runtime or facts.runtime)


def _limits(policy: SandboxPolicy, facts: DaemonFacts) -> frozenset[str]:
    # Under gVisor the cgroup counts gVisor's own threads, and reaching the limit crashes it.
    return facts.limits - {"pids"} if runs_on_gvisor(policy, facts) else facts.limits


def _cpus(policy: SandboxPolicy, facts: DaemonFacts) -> float:
    return max(0.01, min(policy.cpus, facts.cpus))


def _gpu_request(gpus: str) -> dict[str, Any]:
    request: dict[str, Any] = {"Capabilities": [["gpu"]]}
    if gpus.startswith("device="):
        return request | {"DeviceIDs": gpus.removeprefix("device=").split(",")}
    return request | {"Count": -1 if gpus == "all" else int(gpus)}


def _security_pairs(policy: SandboxPolicy) -> list[tuple[str, str]]:
    """``security_opt`` as names and values. The daemon also takes a colon between them."""
    parts = (re.split("[=:]", option, maxsplit=1) for option in policy.security_opt)
    return [(name, value[0] if value else "") for name, *value in parts]


def _gains_privileges(policy: SandboxPolicy) -> bool:
    return dict(_security_pairs(policy)).get("no-new-privileges", "").lower() in ("false", "f", "0")


def _security_options(policy: SandboxPolicy) -> list[str]:
    options = [] if _gains_privileges(policy) else ["no-new-privileges"]
    for name, value in _security_pairs(policy):
        if name == "seccomp" and value not in ("unconfined", "builtin"):
            value = _profile(value)
        if name != "no-new-privileges":
            options.append(f"{name}={value}" if value else name)
    return options


def _profile(path: str) -> str:
    """The daemon takes a seccomp profile's text, never its path."""
    try:
        return json.dumps(json.loads(Path(path).expanduser().read_bytes()))
    except (OSError, ValueError) as error:
        raise PolicyError(
            f"Can't use the seccomp profile {path!r}: {error}. Name a JSON file, as in "
            "security_opt='seccomp=profile.json'."
        ) from None


def protections(
    policy: SandboxPolicy, facts: DaemonFacts, uid: int, quota: int, created: Created
) -> dict[str, Protection]:
    kept = isolation.capabilities(policy)
    network = policy.engine_network not in (None, "none")
    return {
        "user": _user(policy, facts, uid),
        "capabilities": Protection(not kept, f"keeps {', '.join(kept)}" if kept else "none"),
        "no_new_privileges": _on_or_off(not _gains_privileges(policy)),
        "seccomp": _seccomp(policy, facts, created),
        "network": Protection(not network, f"joins {policy.engine_network}" if network else "none"),
        "read_only": _on_or_off(policy.read_only),
        **limit_protections(policy, facts, quota, created),
    }


def limit_protections(
    policy: SandboxPolicy, facts: DaemonFacts, quota: int, created: Created
) -> dict[str, Protection]:
    def limit(name: str, controller: str, detail: str) -> Protection:
        if not getattr(policy, name):
            return Protection(False, "no limit")
        if name == "memory" and 0 < facts.memory < policy.memory:
            return Protection(False, f"the engine has only {show_size(facts.memory)}", _TOO_MUCH)
        if name in created.limits:
            return Protection(True, detail)
        if name in facts.limits - _limits(policy, facts):
            return Protection(False, "gVisor has no cgroup for it", _UNDER_GVISOR)
        return Protection(False, "the engine has no cgroup for it", _CGROUPS.format(controller))

    swap = "no swap" if "swap" in created.limits else "swap is not limited"
    return {
        "memory": limit("memory", "memory", f"{show_size(policy.memory)}, {swap}"),
        "cpus": limit("cpus", "cpu", f"{_cpus(policy, facts):g}"),
        "pids": limit("pids", "pids", str(policy.pids)),
        "disk": _disk(policy, quota),
    }


def _disk(policy: SandboxPolicy, quota: int) -> Protection:
    """A volume keeps the quota that it was made with."""
    detail = f"a quota of {show_size(quota)} each for /workspace and home"
    if quota and not 0 < policy.disk <= quota:
        return Protection(False, f"still {detail}", "Only a reset gives the sandbox larger ones.")
    if quota and quota == policy.disk:
        return Protection(True, detail)
    return Protection(False, "watched" if policy.disk else "no limit")


def _on_or_off(on: bool) -> Protection:
    return Protection(on, "on" if on else "off")


def _user(policy: SandboxPolicy, facts: DaemonFacts, uid: int) -> Protection:
    if uid:
        return Protection(True, f"uid {uid}")
    if policy.user:
        return Protection(False, "root")
    who = "you, outside the sandbox" if facts.we_are_root else "the kernel's own user"
    return Protection(
        False,
        f"uid 0 ({who}), to own the mounts",
        "A writable or private mount needs your own id, which is 0 here. Mount only public "
        "folders, read-only" + ("." if facts.we_are_root else ", or don't run Jupyter as root."),
    )


def _seccomp(policy: SandboxPolicy, facts: DaemonFacts, created: Created) -> Protection:
    profile = dict(_security_pairs(policy)).get("seccomp")
    if runs_on_gvisor(policy, facts):
        return Protection(True, "gVisor serves the system calls")
    if profile == "unconfined":
        return Protection(False, "off")
    if profile:
        return Protection(True, profile)
    if facts.seccomp:
        loose = ", which allows user namespaces" if created.allows_user_namespaces else ""
        return Protection(True, f"the engine's profile{loose}")
    return Protection(False, "off in the engine", "Start the engine with its seccomp profile on.")
