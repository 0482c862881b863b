"""A change of a running container's limits, which ends nothing in it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Collection

from ..client.client import Client
from ..client.explanations import not_enforced
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..engines.base import LIMITS, Protection
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..protocol.messages import GetNeeds, Needs

_HOW_TO_FREE = {
    "memory": "Delete variables or files in /tmp, or restart it",
    "pids": "End some jobs, or restart it",
    "disk": "Delete some files",
}


class LimitTooLow(PolicyError):
    """The sandbox uses more than a new limit has room for."""


def check_restart(client: Client, policy: SandboxPolicy) -> None:
    """Raise if the limits would keep the variables from coming back after a restart."""
    _check_limits(client, policy)
    if policy.disk and client.backlog.has_variables:
        used = client.request(GetNeeds(disk=True, pids=policy.pids), Needs).disk
        # A new container's watch stops its first call, which would be the one that loads them.
        if used > policy.disk:
            raise LimitTooLow(
                "That takes a restart, which can't carry the variables while the files are over "
                f"the disk limit of {show_size(policy.disk)}. Nothing was changed. Delete some "
                f"files, or raise disk to at least {_rounded_up(used)}."
            )


def _check_limits(client: Client, policy: SandboxPolicy) -> bool:
    """Raise if one is too low. Returns whether the guest can take them up with no restart."""
    before = client.policy
    falling = [name for name in _HOW_TO_FREE if _size(policy, name) < _size(before, name)]
    if not falling and policy.pids == before.pids:
        return True
    needs = client.request(GetNeeds(disk="disk" in falling, pids=policy.pids), Needs)
    for name in falling:
        _check(name, getattr(policy, name), getattr(needs, name))
    return needs.takes_pids or policy.pids == before.pids


def resize(client: Client, policy: SandboxPolicy) -> bool:
    """Have the engine take up the limits. False, with none changed, if that takes a restart."""
    before, container = client.policy, client.container
    if all(getattr(policy, name) == getattr(before, name) for name in LIMITS):
        return True
    if not _check_limits(client, policy):
        return False
    # More memory is the fix for a full /tmp, which on most engines only a new container enlarges.
    is_for_space = client.is_short_of_space and _size(policy, "memory") > _size(before, "memory")
    if is_for_space and not (container.resizes_scratch or client.calls()):
        return False
    try:
        return container.set_limits(policy)
    except BaseException:
        with contextlib.suppress(SandboxError):
            container.set_limits(before)
        raise


def gaps(client: Client | None) -> dict[str, Protection]:
    """The limits that are asked for and not enforced."""
    protections = client.container.protections if client else {}
    return {name: each for name, each in protections.items() if name in LIMITS and each.fix}


def what_did_not_follow(
    client: Client, before: SandboxPolicy, told: Collection[str]
) -> list[Notice]:
    """``told`` names the gaps that it had before."""
    new = {name: gap for name, gap in gaps(client).items() if name not in told}
    notices = not_enforced(new, shielded=True)
    if client.has_run_python and math.ceil(before.cpus) != math.ceil(client.policy.cpus):
        text = (
            "Numba, and libraries that Python has already loaded, such as NumPy, keep their "
            "number of threads until the sandbox restarts. All else follows the new cpus."
        )
        notices.append(Notice("thread_pools", text))
    return notices


def _size(policy: SandboxPolicy, name: str) -> float:
    return getattr(policy, name) or math.inf


def _rounded_up(size: int) -> str:
    return f"{math.ceil(size / (1 << 20))}m"


def _check(name: str, limit: int, need: int) -> None:
    if need <= limit:
        return
    asked, least = str(limit), str(need)
    if name != "pids":
        asked, least = show_size(limit), _rounded_up(need)
    raise LimitTooLow(
        f"Can't lower {name} to {asked}: what the sandbox holds now needs {least}. The limits "
        f"are as they were. {_HOW_TO_FREE[name]}, or choose a higher limit."
    )
