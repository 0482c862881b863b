"""``LocalEngine``: a sandbox in namespaces, as a child process of the host, and who its user is."""

from __future__ import annotations

import functools
import os
import re
import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import ClassVar

from ... import system
from ...config.mounts import HOME, Mount
from ...config.policy import SandboxPolicy
from ...errors import EngineError, PolicyError
from .. import isolation, platforms
from ..base import Container, Engine, Progress, Protection, Storage
from ..isolation import scratch_mounts
from . import cgroups, folders
from .container import ProcessContainer, end_survivor, prelude_source

_DEFAULT_ID = 1000


class LocalEngine(Engine):
    """A subclass runs its launcher, whose PID 1 must run ``script``."""

    title: ClassVar[str]

    def sees_host_files(self) -> bool:
        return True

    def start(self, program: str, storage: Storage, progress: Progress) -> Container:
        if not system.LINUX:
            raise EngineError(f"The {self.name} engine runs only on Linux. Use Docker or Podman.")
        self.build(progress)
        cgroup = cgroups.Cgroup(self.policy)
        with ExitStack() as undo:
            undo.callback(cgroup.remove)
            try:
                end_survivor(storage)
                cgroup.create(storage)
                container = self.launch(program, storage, cgroup, undo)
            except OSError as error:
                raise self.failure(str(error)) from None
            undo.pop_all()
        container.machine_memory = cgroup.memory_above()
        return container

    def erase(self, storage: Storage) -> None:
        erase(storage)

    def home_mount(self, storage: Storage, target: str) -> Mount | None:
        home = folders.public_home(storage)
        return Mount(home, target) if home else None

    def measure(self, storages: Sequence[Storage]) -> Mapping[str, int]:
        return folders.measure(storages)

    @abstractmethod
    def launch(
        self, program: str, storage: Storage, cgroup: cgroups.Cgroup, undo: ExitStack
    ) -> Container:
        """Return once the prelude has reported. ``undo`` runs if this raises."""

    @abstractmethod
    def failure(self, cause: str) -> EngineError:
        """Return the error for a start that failed, with the fix if one is known."""

    def check_policy(self, also_refused: Mapping[str, object]) -> None:
        """Refuse what no such engine can honour, and each of these settings that is true."""
        policy = self.policy
        refused = {
            **also_refused,
            "dockerfile": policy.dockerfile,
            "runtime": policy.runtime,
            "gpus": policy.gpus,
            "security_opt": policy.security_opt,
            "engine_options": policy.engine_options,
            "read_only=False": not policy.read_only,
            "a volume": any(mount.volume for mount in policy.mounts),
            "an engine_network but 'host'": policy.engine_network not in (None, "none", "host"),
        }
        own = platforms.named(os.uname().machine)
        if policy.platform and not platforms.fits(own, policy.platform):
            refused[f"a platform but this machine's, {own}"] = True
        for what, asked in refused.items():
            if asked:
                raise PolicyError(
                    f"{self.title} can't take {what}. Leave it out, or use engine='docker' "
                    "or engine='podman'."
                )
        inside_ids(policy)

    def script(
        self,
        program: str,
        user: LocalAccount,
        nest: Mapping[str, object] | None = None,
        **confine: object,
    ) -> str:
        """The text that PID 1 runs: these functions of ``prelude.py``, then the program."""
        ids = {"uid": user.inside[0], "gid": user.inside[1]}
        confine |= {
            "stays_root": user.outside[0] == 0,
            "scratch": [(s.path, s.size, s.executable) for s in scratch_mounts(self.policy)],
            "filters": seccomp_filters(),
        }
        calls = {"nest": nest, "confine": confine}
        prelude = prelude_source() + "".join(
            f"{name}(**{ {**ids, **given}!a})\n" for name, given in calls.items() if given
        )
        return f"exec({prelude!a}, {{}})\nexec({program!a})"

    def describe(self, container: ProcessContainer, user: LocalAccount, report: bytes) -> None:
        """Note what holds once the prelude has made this report."""
        container.as_root = user.outside[0] == 0
        container.resizes_scratch = report.endswith(b"noexec\n")
        container.scratch = scratch_mounts(self.policy)
        kept = ", ".join(self.policy.cap_add)
        closed = self.policy.engine_network != "host"
        caveat = "" if container.resizes_scratch else "; the host forbids noexec mounts"
        container.protections = {
            "user": user.protection,
            "capabilities": Protection(not kept, f"keeps {kept}" if kept else "all dropped"),
            "no_new_privileges": Protection(True, "on"),
            "seccomp": Protection(True, "an allow-list of system calls"),
            "network": Protection(closed, "loopback only" if closed else "the host's, unfiltered"),
            "read_only": Protection(True, f"read-only root{caveat}"),
            **container.cgroup.protections(as_root=container.as_root),
        }


def erase(storage: Storage) -> None:
    end_survivor(storage)
    cgroups.remove_noted(storage)
    folders.erase(storage)


def sysctl(name: str) -> str:
    """A setting of the kernel's, such as ``user.max_user_namespaces``. Empty if it has none."""
    path = Path("/proc/sys", *name.split("."))
    return path.read_text().strip() if os.access(path, os.R_OK) else ""


@functools.cache
def seccomp_filters() -> tuple[bytes, ...]:
    """The BPF programs for this machine, which ``scripts/make_seccomp.py`` makes ahead of time."""
    machine = os.uname().machine if sys.maxsize > 1 << 32 else "a 32-bit Python"
    folder = resources.files(__package__)
    files = [folder / f"{machine}-{kind}.bpf" for kind in ("calls", "arguments")]
    if not all(file.is_file() for file in files):
        raise EngineError(
            f"This engine has seccomp filters for x86_64 and aarch64, not for {machine}. "
            "Use Docker or Podman."
        )
    return tuple(file.read_bytes() for file in files)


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
        return _DEFAULT_ID, _DEFAULT_ID
    if policy.user == "root":
        return 0, 0
    match = re.fullmatch(r"([0-9]+)(?::([0-9]+))?", policy.user or "")
    if not match or max(int(match[1]), int(match[2] or 0)) >= 65534:
        raise PolicyError(
            f"This engine can't look up the user {policy.user!r}. Write 'root' or ids below "
            "65534, such as '1000:1000', or use engine='docker'."
        )
    return int(match[1]), int(match[2] or match[1])


def choose_account(policy: SandboxPolicy, *, python_is_public: bool) -> LocalAccount:
    inside, own = inside_ids(policy), (os.geteuid(), os.getegid())
    asked = inside[0] != 0
    name = "sandbox" if asked else "root as asked"
    if own[0] != 0:
        return LocalAccount(
            inside, own, False, Protection(asked, f"{name}, uid {own[0]} on the host")
        )
    maps_all = _may_map(*inside, isolation.NOBODY)
    if not maps_all:
        why, fix = "root can't become another user here", "Run Jupyter as a user who isn't root."
    elif isolation.needs_owner(policy.mounts):
        why = "a mount is writable or private"
        fix = "Run Jupyter as a user who isn't root, or mount only public folders, read-only."
    elif not python_is_public:
        why = "only root can read the Python environment"
        fix = "Run Jupyter as a user who isn't root, or run chmod -R o+rX on it and restart."
    else:
        protection = Protection(asked, f"{name}, uid {isolation.NOBODY} on the host")
        return LocalAccount(inside, (isolation.NOBODY, isolation.NOBODY), True, protection)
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
