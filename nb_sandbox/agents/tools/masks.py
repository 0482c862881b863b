"""Keeps a model from taking a mask for real content, and from writing one over a real value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...config.policy import SandboxPolicy
from ...config.secrets import should_mask
from ...protocol.text import MASK
from ...system import text as encodings

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

MAX_CHECKED_FILE = 16 << 20


def note(names: Sequence[str]) -> str:
    """Return the note for a text in which the values of these variables were masked."""
    return (
        f"{MASK} stands for the private value of {_listed(names)}. The file has the real value, "
        f"so don't write {MASK} in its place."
    )


def notes(policy: SandboxPolicy, *texts: str) -> list[str]:
    """Return a note if any of the texts, which came masked already, may hold a mask."""
    has_secrets = (
        policy.forward_env
        or policy.env_file
        or any(should_mask(name, value, private=False) for name, value in policy.env.items())
    )
    if not (has_secrets and any(MASK in text for text in texts)):
        return []
    return [
        f"{MASK} may stand for a private value. Code and files have the real value, so don't "
        f"write {MASK} in its place."
    ]


def objection(box: Sandbox, path: str, before: str, after: str) -> str | None:
    """Return why the file must not change so, if a mask would take a private value's place."""
    if MASK not in after:
        return None
    masked_before, names = box.internal.mask(before)
    masked_after = box.internal.mask(after)[0]
    hidden_before = masked_before.count(MASK) - before.count(MASK)
    hidden_after = masked_after.count(MASK) - after.count(MASK)
    if not names or hidden_after >= max(hidden_before, 1):
        return None
    return (
        f"Nothing was changed: {path} holds the private value of {_listed(names)}, which you see "
        f"as {MASK}, and this would put {MASK} in its place. Edit only the text around it."
    )


def objection_to_write(box: Sandbox, path: str, content: str) -> str | None:
    """Like ``objection``, for replacing whatever the file holds now."""
    if not notes(box.policy, content):
        return None
    try:
        before = box.internal.read_up_to(path, MAX_CHECKED_FILE)
    except OSError:
        return None  # It is new, or else the model can't have read it whole.
    return objection(box, path, encodings.to_utf8(before).decode(errors="replace"), content)


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(name[:40] for name in names[:3])
    return f"{listed} and others" if len(names) > 3 else listed
