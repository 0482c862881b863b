"""Who the sandbox's user is, inside and on the host."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...config.mounts import HOME
from ...config.policy import SandboxPolicy
from ...errors import PolicyError
from .. import identity
from ..base import Protection

_DEFAULT = 1000


@dataclass(frozen=True)
class LocalAccount:
    """``inside`` and ``outside`` are (uid, gid). ``maps_all``: the host's user may map any id."""

    inside: tuple[int, int]
    outside: tuple[int, int]
    maps_all: bool
    protection: Protection

    def files(self) -> dict[str, str]:
        """The files of /etc that name the user and the machine."""
        uid, gid = self.inside
        users = [("sandbox", uid, gid, HOME)] if uid else []
        users += [("root", 0, 0, "/root" if uid else HOME), ("nobody", 65534, 65534, "/")]
        groups = {0: "root", 65534: "nogroup"} | ({gid: "sandbox"} if gid else {})
        return {
            "passwd": "".join(f"{n}:x:{u}:{g}:{n}:{home}:/bin/bash\n" for n, u, g, home in users),
            "group": "".join(f"{name}:x:{number}:\n" for number, name in groups.items()),
            "hosts": "127.0.0.1 localhost sandbox\n::1 localhost ip6-localhost\n",
        }

    def map_ids(self, pid: int) -> None:
        """Set up the new user namespace of this process."""
        process = Path(f"/proc/{pid}")
        if not self.maps_all:
            (process / "setgroups").write_text("deny")
        for kind, inside, outside in zip(("uid", "gid"), self.inside, self.outside, strict=True):
            lines = [(inside, outside, 1)]
            if self.maps_all:
                lines = swapped(_own_ids(kind), inside, outside)
            text = "".join(f"{first} {host} {count}\n" for first, host, count in lines)
            (process / f"{kind}_map").write_text(text)


def inside_ids(policy: SandboxPolicy) -> tuple[int, int]:
    if policy.user in (None, "sandbox"):
        return _DEFAULT, _DEFAULT
    if policy.user == "root":
        return 0, 0
    match = re.fullmatch(r"([0-9]+)(?::([0-9]+))?", policy.user or "")
    if not match or max(int(match[1]), int(match[2] or 0)) >= 65534:
        raise PolicyError(
            f"This engine can't look up the user {policy.user!r}. Write 'root' or ids below "
            "65534, such as '1000:1000', or use engine='docker'."
        )
    return int(match[1]), int(match[2] or match[1])


def choose(policy: SandboxPolicy, *, python_is_public: bool) -> LocalAccount:
    inside, own = inside_ids(policy), (os.geteuid(), os.getegid())
    asked = inside[0] != 0
    name = "sandbox" if asked else "root as asked"
    if own[0] != 0:
        return LocalAccount(
            inside, own, False, Protection(asked, f"{name}, uid {own[0]} on the host")
        )
    maps_all = _may_map(*inside, identity.NOBODY)
    if not maps_all:
        why, fix = "root can't become another user here", "Run Jupyter as a user who isn't root."
    elif identity.needs_owner(policy):
        why = "a mount is writable or private"
        fix = "Run Jupyter as a user who isn't root, or mount only public folders, read-only."
    elif not python_is_public:
        why = "only root can read the Python environment"
        fix = "Run Jupyter as a user who isn't root, or run chmod -R o+rX on it and restart."
    else:
        protection = Protection(asked, f"{name}, uid {identity.NOBODY} on the host")
        return LocalAccount(inside, (identity.NOBODY, identity.NOBODY), True, protection)
    detail = f"the host's root with no capabilities, as {why}"
    return LocalAccount(inside, own, maps_all, Protection(False, detail, fix))


def swapped(ranges: list[range], one: int, other: int) -> list[tuple[int, int, int]]:
    """An id map that leaves all ids as they are but two. bwrap sets up as root, who can enter
    another user's folder only if that user is mapped."""
    lines = list(dict.fromkeys([(one, other, 1), (other, one, 1)]))
    for ids in ranges:
        start = ids.start
        for stop in (*sorted({each for each in (one, other) if each in ids}), ids.stop):
            if stop > start:
                lines.append((start, start, stop - start))
            start = stop + 1
    return lines


def _own_ids(kind: str) -> list[range]:
    rows = (line.split() for line in Path(f"/proc/self/{kind}_map").read_text().splitlines())
    return [range(int(first), int(first) + int(count)) for first, _, count in rows]


def _may_map(*ids: int) -> bool:
    """Root in a container may lack CAP_SETUID and CAP_SETGID, or have no id but its own."""
    held = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())
    if not held or int(held[1], 16) & 0xC0 != 0xC0:
        return False
    known = [_own_ids(kind) for kind in ("uid", "gid")]
    return all(any(each in span for span in spans) for spans in known for each in ids)
