"""The host's ``bwrap``: where it is, whether it works, and what to do if it doesn't."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ... import system
from ...errors import EngineError

_OLDEST = (0, 5)
_INSTALL = (
    "sudo apt install bubblewrap (or dnf, pacman, zypper), or with no root: "
    "conda install -c conda-forge bubblewrap."
)
_SWITCHES = (
    ("user/max_user_namespaces", "0", "sudo sysctl user.max_user_namespaces=15000"),
    ("kernel/unprivileged_userns_clone", "0", "sudo sysctl kernel.unprivileged_userns_clone=1"),
)


@dataclass(frozen=True)
class Bwrap:
    path: str
    version: tuple[int, ...]

    def __str__(self) -> str:
        return f"bubblewrap {'.'.join(map(str, self.version))}"


def find() -> Bwrap:
    if not system.LINUX:
        raise EngineError("bubblewrap runs only on Linux. Install Docker or Podman.")
    # A relative entry of PATH would run a file from the notebook's folder.
    search = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    path = shutil.which("bwrap", path=os.pathsep.join([*search, f"{sys.prefix}/bin"]))
    if not path:
        raise EngineError(f"bubblewrap is not installed. Install it: {_INSTALL}")
    return _inspect(path)


@functools.cache
def try_out(bwrap: Bwrap) -> None:
    """Raise unless it can make namespaces here. Only a success is remembered."""
    options = ["--unshare-user", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc"]
    done = _run(bwrap.path, *options, bwrap.path, "--version")
    if done.returncode:
        raise EngineError(diagnose(bwrap, done.stderr.strip()))


def diagnose(bwrap: Bwrap, errors: str, sysctl: Path = Path("/proc/sys")) -> str:
    """Why a start failed, with the fix where the cause is a known one."""

    def setting(name: str) -> str:
        return (sysctl / name).read_text().strip() if os.access(sysctl / name, os.R_OK) else ""

    failed = f"bubblewrap could not start the sandbox ({errors})."
    if not re.search(r"namespace|[ug]id.map|loopback|make / slave|mount proc|pivot_root", errors):
        return failed
    for name, off, command in _SWITCHES:
        if setting(name) == off:
            return f"{failed} User namespaces are turned off. Turn them on: {command}"
    if setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        profile = f"profile nb-sandbox-bwrap {bwrap.path} flags=(unconfined) {{ userns, }}"
        return (
            f"{failed} AppArmor keeps user namespaces from programs with no profile, as on Ubuntu "
            f"24.04. Give bwrap one:\n  echo 'abi <abi/4.0>, {profile}' | "
            "sudo tee /etc/apparmor.d/nb-sandbox-bwrap\n"
            "  sudo apparmor_parser -r /etc/apparmor.d/nb-sandbox-bwrap"
        )
    return (
        f"{failed} It needs user namespaces and a /proc of its own, which most containers forbid. "
        "Run Jupyter outside the container, or use engine='docker' or engine='kubernetes'."
    )


@functools.cache
def _inspect(path: str) -> Bwrap:
    match = re.search(r"bubblewrap (\d+(?:\.\d+)+)", _run(path, "--version").stdout)
    if not match:
        raise EngineError(f"{path} doesn't tell its version. Install it again: {_INSTALL}")
    bwrap = Bwrap(path, tuple(map(int, match[1].split("."))))
    if bwrap.version < _OLDEST:
        raise EngineError(f"{bwrap} is too old. Install 0.5 or later: {_INSTALL}")
    return bwrap


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=10
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "no answer in 10 s"
        raise EngineError(f"Can't run {command[0]}: {reason}. Install it: {_INSTALL}") from None
