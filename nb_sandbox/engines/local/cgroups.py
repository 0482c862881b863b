"""Control groups: the limits on memory, CPUs and pids, where the user may set them."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...config.parsing import show_size
from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ...system import atomic
from ..base import Protection, Storage

_PREFIX = "nb-sandbox-"
_NOTE = "cgroups"
_USUAL = "/sys/fs/cgroup"
_V1 = ("memory", "cpu", "cpuacct", "pids")
_V2 = ""
_PERIOD = 100_000
_LIMIT_FILES = {
    "memory": ("memory", "memory.limit_in_bytes", "memory.max"),
    "cpus": ("cpu", "cpu.cfs_quota_us", "cpu.max"),
    "pids": ("pids", "pids.max", "pids.max"),
}
"""For each limit: its controller, and its file on v1 and on v2."""
_ROUNDING = {"memory": 1 << 16, "cpus": _PERIOD // 100, "pids": 1}
"""The kernel counts in pages, and systemd in percent."""
_FIX = (
    "Use Docker or Podman, or run Jupyter in a systemd user session on cgroup v2 with the memory, "
    "cpu and pids controllers delegated."
)


class Cgroup:
    """One sandbox's groups: a folder for each controller on v1, and one for all on v2.

    ``launcher`` goes before the command where systemd makes the group, and is empty otherwise.
    The starting thread sets them up. After that, any thread may read or remove them, and one at a
    time may change them.
    """

    def __init__(self, policy: SandboxPolicy) -> None:
        self.name = f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}"
        self.folders: dict[str, Path] = {}
        self.launcher: list[str] = []
        self._made: list[Path] = []
        self._policy = policy

    def create(self, storage: Storage, process: Path = Path("/proc/self")) -> None:
        """Make what the user may make. ``protections`` tells what came of it."""
        remove_noted(storage)
        try:
            self._make(own_groups(*(_read(process / name) for name in ("cgroup", "mountinfo"))))
        finally:
            self._made = list(self.folders.values())
        note = "".join(f"{folder}\n" for folder in self._made)
        atomic.write(storage.folder / _NOTE, os.fsencode(note))

    def remove(self) -> None:
        _remove(self._made)

    def change(self, policy: SandboxPolicy) -> None:
        """Give the groups other limits, or raise. Some may have changed by then."""
        self._policy = policy
        complaint = self._tell_systemd() if self.launcher else self._write()
        for name, asked in ("memory", policy.memory), ("cpus", self._quota), ("pids", policy.pids):
            file = self._file(*_LIMIT_FILES[name])
            missed = asked - (_number(file) or 0)
            if file and file.exists() and not 0 <= missed < _ROUNDING[name]:
                raise EngineError(f"The sandbox's cgroup did not take the new {name}. {complaint}")

    def _make(self, own: dict[str, Path]) -> None:
        parents = {name: own[name] for name in _V1 if name in own}
        if not parents and _V2 in own:
            if _takes_children(own[_V2]):
                parents = {_V2: own[_V2]}
            elif self._ask_systemd():
                return
            elif _takes_children(own[_V2].parent) and not _has_limits(own[_V2]):
                # A group with processes can't limit children, and a sibling escapes nothing here.
                parents = {_V2: own[_V2].parent}
        for controller, parent in parents.items():
            with suppress(OSError):
                _sweep(parent)
                (parent / self.name).mkdir(exist_ok=True)  # v1 may mount two controllers as one
                self.folders[controller] = parent / self.name
        self._write()

    def add(self, pid: int) -> None:
        """Move a process in. A group that doesn't then hold it is given up."""
        for folder in set(self.folders.values()):
            with suppress(OSError):
                if not self.launcher:
                    (folder / "cgroup.procs").write_text(str(pid))
            if str(pid) not in _read(folder / "cgroup.procs").split():
                self.folders = {name: kept for name, kept in self.folders.items() if kept != folder}

    def mounts(self) -> dict[str, Path]:
        """Each folder by the path at which programs look for their own group."""
        return {f"{_USUAL}/{name}".rstrip("/"): folder for name, folder in self.folders.items()}

    def protections(self, *, as_root: bool) -> dict[str, Protection]:
        """What the kernel says is in force, not what was asked of it."""
        policy = self._policy
        memory, quota, pids = (self._value(*files) for files in _LIMIT_FILES.values())
        no_swap = (
            self._value("memory", "memory.memsw.limit_in_bytes", "") == memory
            or self._value("memory", "memory.swappiness", "memory.swap.max") == 0
        )
        swap = "no swap" if no_swap else "swap not limited"
        ulimit = "not limited" if as_root else "a process limit (ulimit -u)"  # root is exempt
        return {
            "memory": _judge(policy.memory, memory, f"{show_size(memory or 0)}, {swap}", "watched"),
            "cpus": _judge(self._quota, quota, f"{(quota or 0) / _PERIOD:g}", "not limited"),
            "pids": _judge(policy.pids, pids, f"{pids}", ulimit),
            "disk": Protection(False, "watched" if policy.disk else "no limit"),
        }

    def memory_above(self) -> int:
        """The lowest limit of the groups that hold this one, or 0."""
        own = self._file(*_LIMIT_FILES["memory"])
        limits = [_number(above / own.name) for above in own.parent.parents] if own else []
        return min(filter(None, limits), default=0)

    def ran_out_of_memory(self) -> bool:
        events = _read(self._file("memory", "memory.oom_control", "memory.events"))
        return bool(re.search(r"^oom_kill [1-9]", events, re.MULTILINE))

    @property
    def _quota(self) -> int:
        cpus = min(self._policy.cpus, len(os.sched_getaffinity(0)))
        quota = max(round(cpus * _PERIOD), 1000) if cpus else 0
        # v1 refuses a quota above an ancestor's.
        for above in self.folders["cpu"].parents if "cpu" in self.folders else ():
            its, period = (_number(above / f"cpu.cfs_{name}_us") for name in ("quota", "period"))
            if its and period:
                quota = min(quota, its * _PERIOD // period)
        return quota

    def _write(self) -> str:
        """Set each limit that can be set. Returns what the kernel said to the last that wasn't."""
        memory, quota, pids = self._policy.memory, self._quota, self._policy.pids or "max"
        with_swap = ("memory", "memory.memsw.limit_in_bytes", memory or -1)
        settings: list[tuple[str, str, object]] = [
            # It must never be below the limit without swap, so it goes first up and last down.
            with_swap,
            ("memory", "memory.limit_in_bytes", memory or -1),
            with_swap,
            *([("memory", "memory.swappiness", 0)] if memory else []),
            ("cpu", "cpu.cfs_period_us", _PERIOD),
            ("cpu", "cpu.cfs_quota_us", quota or -1),
            ("pids", "pids.max", pids),
            (_V2, "memory.max", memory or "max"),
            (_V2, "memory.swap.max", 0 if memory else "max"),
            (_V2, "cpu.max", f"{quota or 'max'} {_PERIOD}"),
            (_V2, "pids.max", pids),
        ]
        complaint = ""
        for controller, name, value in settings:
            try:
                if controller in self.folders:
                    (self.folders[controller] / name).write_text(str(value))
            except OSError as error:
                complaint = f"Linux said of {name}: {error.strerror}."
        return complaint

    def _properties(self) -> list[str]:
        memory, quota = self._policy.memory, self._quota
        return [
            f"MemoryMax={memory or 'infinity'}",
            f"MemorySwapMax={0 if memory else 'infinity'}",
            f"CPUQuota={f'{quota * 100 // _PERIOD}%' if quota else ''}",
            f"TasksMax={self._policy.pids or 'infinity'}",
        ]

    def _ask_systemd(self) -> bool:
        found = _systemd()
        if not found:
            return False
        command, parent = found
        properties = [f"--property={each}" for each in self._properties()]
        self.launcher = [*command, f"--unit={self.name}", *properties, "--"]
        self.folders[_V2] = parent / f"{self.name}.scope"
        return True

    def _tell_systemd(self) -> str:
        """It would undo a write to the files at its next reload. Returns what it said."""
        command = [str(Path(self.launcher[0]).with_name("systemctl")), "--runtime"]
        command += ["--user"] if os.geteuid() else []
        command += ["set-property", f"{self.name}.scope", *self._properties()]
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10
            ).stderr.strip()
        except (OSError, subprocess.SubprocessError) as error:
            return str(error)

    def _file(self, controller: str, v1: str, v2: str) -> Path | None:
        if controller in self.folders:
            return self.folders[controller] / v1
        return self.folders[_V2] / v2 if _V2 in self.folders else None

    def _value(self, controller: str, v1: str, v2: str) -> int | None:
        return _number(self._file(controller, v1, v2))


def own_groups(membership: str, mountinfo: str) -> dict[str, Path]:
    """The caller's folder by controller, from its ``cgroup`` and ``mountinfo`` in /proc."""
    rows = (line.split(":", 2) for line in membership.splitlines())
    paths = {name: Path(path) for _, names, path in rows for name in names.split(",")}
    groups = {}
    for line in mountinfo.splitlines():
        mount, _, system = (part.split(" ") for part in line.partition(" - "))
        if system[0] in ("cgroup", "cgroup2"):
            for name in system[2].split(",") if system[0] == "cgroup" else [_V2]:
                path = paths.get(name)
                if path and path.is_relative_to(mount[3]) and ".." not in path.parts:
                    groups[name] = mount[4] / path.relative_to(mount[3])
    return groups


def remove_noted(storage: Storage) -> None:
    """Remove a dead host's groups, which may lie under another parent than this host's."""
    _remove(map(Path, _read(storage.folder / _NOTE).splitlines()))
    (storage.folder / _NOTE).unlink(missing_ok=True)


def _remove(folders: Iterable[Path]) -> None:
    """Only groups of ours. The kernel refuses while one holds a process."""
    for folder in folders:
        if folder.name.startswith(_PREFIX):
            with suppress(OSError):
                folder.rmdir()


def _sweep(parent: Path) -> None:
    """Remove the groups of hosts that died. A live host's may be empty, about to be used."""
    for name in os.listdir(parent):
        match = re.fullmatch(rf"{_PREFIX}(\d+)-\w+", name)
        if match and not os.path.exists(f"/proc/{match[1]}"):
            _remove([parent / name])


def _takes_children(folder: Path) -> bool:
    controls = _read(folder / "cgroup.subtree_control").split()
    return "memory" in controls and os.access(folder / "cgroup.procs", os.W_OK)


def _has_limits(folder: Path) -> bool:
    return any(_number(folder / name) for name in ("memory.max", "cpu.max", "pids.max"))


@functools.cache
def _systemd() -> tuple[list[str], Path] | None:
    """The command that makes a scope, and the folder in which its scopes appear."""
    program = shutil.which("systemd-run")
    if not program:
        return None
    # Without Delegate, systemd stops the whole scope when one process runs out of memory.
    command = [program, "--scope", "--quiet", "--collect", "--property=Delegate=yes"]
    command += ["--user"] if os.geteuid() else []
    try:
        membership = subprocess.run(
            [*command, "cat", "/proc/self/cgroup"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=5,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    scope = own_groups(membership, Path("/proc/self/mountinfo").read_text()).get(_V2)
    return (command, scope.parent) if scope else None


def _judge(asked: int, found: int | None, how: str, otherwise: str) -> Protection:
    if not asked:
        return Protection(False, "no limit")
    if found is not None and found <= asked:
        return Protection(True, how)
    return Protection(False, f"no cgroup: {otherwise}", _FIX)


def _read(path: Path | None) -> str:
    try:
        return path.read_text() if path else ""
    except OSError:
        return ""


def _number(path: Path | None) -> int | None:
    """None for a file that is missing or says that there is no limit."""
    match = re.match(r"\d+", _read(path))
    # For no limit on memory, v1 shows the largest number that it can count.
    return int(match[0]) if match and int(match[0]) < 1 << 62 else None
