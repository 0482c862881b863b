"""Works out the settings that ``allow`` and ``revoke`` stand for, and what a change takes away."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Iterable, Mapping

from ...config import hosts, parsing
from ...config.flags import FlagError, flag
from ...config.mounts import WORKSPACE, Mount, parse_mount
from ...config.policy import SETTINGS, SandboxPolicy
from ...errors import PolicyError

_SIZES = ("memory", "disk", "max_output", "max_value")


def allowing(policy: SandboxPolicy, words: Iterable[str]) -> dict[str, object]:
    entries = {entry.lower(): entry for entry in hosts.entries_of(policy.network)}
    before = len(entries)
    for entry in parsing.texts(",".join(words)):
        try:
            hosts.parse_entry(entry)
        except ValueError as error:
            raise FlagError(f"Can't allow {entry!r}: {error}") from None
        entries.setdefault(entry.lower(), entry)
    return {"network": tuple(entries.values()) if len(entries) > before else policy.network}


def revoking(policy: SandboxPolicy, words: Iterable[str]) -> dict[str, object]:
    """Raises ``FlagError`` unless every word names something that can be withdrawn."""
    settings: dict[str, object] = {}
    entries, mounts = hosts.entries_of(policy.network), policy.mounts
    for word in (part for each in words for part in _parts(policy, each)):
        named_entries = [e for e in hosts.entries_of(policy.network) if _same_entry(e, word)]
        named_mounts = [mount for mount in policy.mounts if _names_mount(word, mount)]
        if word in ("project", "packages"):
            settings["project" if word == "project" else "kernel_packages"] = False
        elif named_entries:
            entries = tuple(entry for entry in entries if entry not in named_entries)
            settings["network"] = entries
        elif named_mounts:
            mounts = tuple(mount for mount in mounts if mount not in named_mounts)
            settings["mounts"] = mounts
        else:
            wider = covering(policy, word)
            why = f"it is allowed only as part of {wider}" if wider else "it is not granted"
            raise FlagError(
                f"Nothing was revoked. Can't revoke {word!r}: {why}. "
                f"You can revoke: {', '.join(revocable(policy)) or 'nothing'}"
            )
    return settings


def revocable(policy: SandboxPolicy) -> list[str]:
    return [
        *hosts.entries_of(policy.network),
        *(["project"] if policy.project else []),
        *(["packages"] if policy.kernel_packages else []),
        *map(_mount_name, policy.mounts),
    ]


def covering(policy: SandboxPolicy, word: str) -> str:
    """Return an entry of ``network`` that lets this host through, or nothing."""
    with contextlib.suppress(ValueError):
        for rule in hosts.parse_entry(word):
            for entry in hosts.entries_of(policy.network):
                if hosts.AllowList.of([entry]).names(rule.host, rule.port or 443):
                    return entry
    return ""


def dropped(before: SandboxPolicy, after: SandboxPolicy, names: Iterable[str]) -> str:
    """List what these settings had and no longer have. A variable's value is never shown."""
    lost = []
    for name in names:
        old, new = getattr(before, name), getattr(after, name)
        if name == "network":
            old, new = hosts.entries_of(before.network), hosts.entries_of(after.network)
        if isinstance(old, Mapping):
            text = ",".join(str(key) for key in old if key not in new or old[key] != new[key])
        elif SETTINGS[name].many:
            gone = [each for each in old or () if each not in (new or ())]
            text = ",".join(_mount_name(e) if isinstance(e, Mount) else e for e in gone)
        elif old == new or old is None:
            text = ""
        else:
            text = parsing.show_size(old) if name in _SIZES else str(old).removesuffix(".0")
        if text:
            lost.append(f"{flag(name)} {text}")
    return "; ".join(lost)


def _parts(policy: SandboxPolicy, word: str) -> list[str]:
    """Commas separate, unless they are part of a mount's name."""
    return [word] if word in revocable(policy) else list(parsing.texts(word)) or [word]


def _same_entry(entry: str, word: str) -> bool:
    try:
        return hosts.parse_entry(entry) == hosts.parse_entry(word)
    except ValueError:
        return False


def _mount_name(mount: Mount) -> str:
    inside = mount.target.removeprefix(f"{WORKSPACE}/")
    return mount.target if inside in ("project", "packages") or inside[0] == "-" else inside


def _names_mount(word: str, mount: Mount) -> bool:
    if word and posixpath.normpath(posixpath.join(WORKSPACE, word)) == mount.target:
        return True
    try:
        return parse_mount(word).source == mount.source
    except PolicyError:
        return False
