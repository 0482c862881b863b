"""The notices of too little memory, and how much more they offer.

``machine`` is the memory of the machine that runs the sandbox, or 0 if that isn't known. The sizes
in a ``Shortage`` are a cell's word, so they choose an offer only within what the machine has.
"""

from __future__ import annotations

from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..notices import ChangeSetting, Notice
from ..protocol.messages import Shortage

SPARE = 0.1
"""The part of the machine that is never offered, and of a need that is offered on top of it."""
MAX_BLIND_RISE = 16
"""The most that one offer multiplies the limit by, where the machine's size isn't known."""

_MORE = "Allow more with {}."


def more_memory(policy: SandboxPolicy, machine: int, needed: int = 0) -> ChangeSetting | None:
    """Double the limit until ``needed`` fits, as far as the machine allows."""
    if not policy.memory:
        return None
    size = policy.memory * 2
    while size < needed * (1 + SPARE):
        size *= 2
    step = 1 << 30 if machine >= 10 << 30 else 128 << 20
    most = int(machine * (1 - SPARE)) // step * step if machine else policy.memory * MAX_BLIND_RISE
    size = min(size, most)
    return ChangeSetting("memory", show_size(size)) if size > max(policy.memory, needed) else None


def killed(
    policy: SandboxPolicy, machine: int, shortage: Shortage | None, kept: str = ""
) -> Notice:
    """A process was ended at the limit. ``kept`` says what became of the variables."""
    shortage = shortage or Shortage()
    limit = f" (the limit is {show_size(policy.memory)})" if policy.memory else ""
    said = [f"Ran out of memory{limit}."]
    if shortage.needed > policy.memory:
        said.append(f"It had asked for about {show_size(shortage.needed)}.")
    if shortage.standby and policy.memory:
        held = show_size(min(shortage.standby, policy.memory))
        how = "at most" if shortage.is_upper_bound else "about"
        said.append(f"The standby, which keeps the variables, held {how} {held} of the limit.")
    text = " ".join([*said, kept]).strip()
    return _offer("out_of_memory", text, policy, machine, shortage.needed)


def refused(policy: SandboxPolicy, machine: int, shortage: Shortage) -> Notice:
    """A ``MemoryError``. The limit never raises one: Linux does, for what it could never give."""
    if shortage.needed <= policy.memory:
        has = f" The machine has {show_size(machine)}." if machine else ""
        text = f"The limit didn't cause this MemoryError, so a higher limit wouldn't help.{has}"
        return Notice("out_of_memory", text)
    limit = f", and the limit is {show_size(policy.memory)}" if policy.memory else ""
    text = f"This needs about {show_size(shortage.needed)} of memory{limit}."
    return _offer("out_of_memory", text, policy, machine, shortage.needed)


def no_standby(policy: SandboxPolicy, machine: int, data: int, consequence: str) -> Notice:
    text = f"{consequence} the data in memory takes more than a quarter of the memory limit."
    template = "Delete some, or allow more with {}."
    return _offer("no_standby", text, policy, machine, data * 9 // 2, template)


def _offer(
    code: str, text: str, policy: SandboxPolicy, machine: int, needed: int, template: str = _MORE
) -> Notice:
    fix = more_memory(policy, machine, needed)
    if not fix and machine:
        text += (
            f" The machine that runs the sandbox has {show_size(machine)}, too little to allow"
            " enough, so keep less in memory at once."
        )
    return Notice(code, text, fix, template)
