"""Erases a storage whose engine and key are no longer known, by what is in its folder."""

from __future__ import annotations

from .. import system
from ..config.policy import SandboxPolicy
from . import choice
from .base import Storage


def erase(storage: Storage, policy: SandboxPolicy) -> str:
    """``storage.key`` is only how the key began. Return what may be left, in a sentence."""
    if not system.WINDOWS:
        from .local import engine

        engine.erase(storage)
    if (storage.folder / "kubernetes.json").exists():
        choice.named("kubernetes", policy).erase(storage)
    if (storage.folder / "volumes.json").exists():
        return (
            f"Its volumes could not be told from those of others, and are left. Their names begin "
            f"with nb-sandbox-{storage.key}- in `docker volume ls` or `podman volume ls`."
        )
    return ""
