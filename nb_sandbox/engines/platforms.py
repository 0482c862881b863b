"""Comparing platforms such as linux/amd64, and what to say when one doesn't fit."""

from __future__ import annotations

import re

from ..config.policy import SETTINGS

_ABSENT = re.compile(
    "no matching manifest|no match for platform|no image found in (manifest list|image index)"
    "|does not (match|provide) the specified platform",
    re.IGNORECASE,
)


def named(*parts: str | None) -> str:
    """A platform as the policy spells it, from what an engine or a kernel calls it."""
    text = "/".join(filter(None, parts))
    try:
        return str(SETTINGS["platform"].read(text))
    except ValueError:
        return text


def fits(found: str, wanted: str) -> bool:
    """A variant, such as v7, counts only where both have one."""
    return all(a == b for a, b in zip(found.split("/"), wanted.split("/"), strict=False))


def advice(failure: str, platform: str | None) -> str:
    """What to do if the failure of a pull, a build or a start is about the platform."""
    if _ABSENT.search(failure):
        return (
            f"The image isn't made for {platform or 'the platform of this engine'}. Set platform "
            "to one that it is made for, such as 'linux/amd64' or 'linux/arm64'."
        )
    if "exec format error" in failure.lower():
        return (
            "The image is for another processor, which the engine can't emulate. Turn on its "
            "emulation (QEMU or Rosetta), or choose an image and a platform that are the engine's."
        )
    return ""
