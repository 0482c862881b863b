"""The contract of an engine: turn a policy into a process with a byte stream, and kill it."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from .. import system
from ..config.mounts import Mount
from ..config.parsing import suggest
from ..config.policy import SandboxPolicy
from ..errors import PolicyError

Progress = Callable[[str], None]
"""Takes one line about slow work (a pull, a build), which replaces the line before it."""

LIMITS = ("memory", "cpus", "pids", "disk")

PROTECTIONS = (
    "user",
    "capabilities",
    "no_new_privileges",
    "seccomp",
    "network",
    "read_only",
    *LIMITS,
)


@dataclass(frozen=True)
class Protection:
    """Whether the engine enforces one of ``PROTECTIONS``, and how.

    ``detail`` is a few words for ``status``. ``fix`` is set when the policy asked for the
    protection and the engine can't give it: it says what the user can do, and is shown at start.
    """

    enforced: bool
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class Storage:
    """Where one sandbox's /workspace and home last, from one container to the next.

    ``key`` is unique to the sandbox, and valid as a DNS label of at most 40 characters.
    ``folder`` exists on the host and is private to the user and to the engine, for files or notes.
    """

    key: str
    folder: Path
    named: bool


Cause = Literal["out_of_memory", "no_python", "other"]

NO_PYTHON_STATUS = 127
"""The exit status of a launch script that finds no Python, and of the program on one too old."""

PYTHON_CHECK = f"import sys; sys.version_info < (3, 8) and sys.exit({NO_PYTHON_STATUS})"
"""Goes before any code of an engine's own, which an older Python could not even parse."""

STOCK_BASE = f"python:3.{sys.version_info.minor}-slim"
"""The image when the policy names none."""


@dataclass(frozen=True)
class Ending:
    """Why a container ended: ``text`` for a person, and the ``cause`` that the host acts on.

    ``no_python`` means that the image has none, or one that is too old.
    """

    text: str
    cause: Cause = "other"

    def __str__(self) -> str:
        return self.text


def cause_of(status: int | None) -> Cause:
    """Return what PID 1's exit status alone says of why it ended."""
    return "no_python" if status == NO_PYTHON_STATUS else "other"


def check_options(engine: str, policy: SandboxPolicy, known: Collection[str]) -> None:
    for name in policy.engine_options:
        if name not in known:
            guess = suggest(name, known) or f" It has: {', '.join(known)}."
            raise PolicyError(f"The {engine} engine has no option {name!r}.{guess}")


def find_program(name: str) -> str | None:
    """Look on PATH, then in the kernel's environment, and never in the notebook's folder."""
    folders = filter(os.path.isabs, [*os.get_exec_path(), os.path.join(sys.prefix, "bin")])
    paths = (os.path.join(folder, f"{name}.exe" if system.WINDOWS else name) for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


class Container(ABC):
    """A running sandbox. One thread calls ``receive``, another ``send``, and any ``kill``."""

    id: str
    """How the engine's own tools know it."""

    protections: Mapping[str, Protection]
    """One entry for each of ``PROTECTIONS``. The guest watches memory and disk, and sets a
    process limit for pids, where the policy has a limit that is not ``enforced`` here."""

    python: str | None = None
    """The interpreter for cells, if not the first on the login shell's PATH."""

    own_kernel: bool = False
    """It runs on a kernel of its own, such as gVisor, where running out of memory ends it whole."""

    in_cluster: bool = False
    """It runs on a cluster's node, so this machine's CPUs and networks say nothing of its own."""

    keeps_files: bool = True
    """False if /workspace and home end with it, and the next container starts with none."""

    machine_memory: int = 0
    """The most bytes that a memory limit could give it, if the engine knows."""

    resizes_scratch: bool = False
    """``set_limits`` also gives /tmp and the other folders in memory their new sizes."""

    def set_limits(self, policy: SandboxPolicy) -> bool:
        """Take up the policy's ``LIMITS`` as it runs, and bring ``protections`` up to date.

        Returns False, with nothing changed, if it can't: the sandbox is then restarted. The host
        has checked that what is in use fits. If this raises, it is called with the old policy.
        """
        return False

    @abstractmethod
    def receive(self) -> bytes:
        """Wait for bytes of the program's stdout. Empty once it has ended or was killed."""

    @abstractmethod
    def send(self, data: bytes | memoryview) -> None:
        """Write all of ``data`` to the program's stdin. Raises ``OSError`` once it has ended."""

    @abstractmethod
    def kill(self) -> None:
        """End every process, wake ``receive`` and ``send``, and free all but the storage.

        Returns within seconds even if the engine hangs, never raises, and may be called twice.
        """

    @abstractmethod
    def explain(self) -> Ending:
        """Why it ended by itself, from the tail of its stderr and what the engine knows.

        Called before ``kill``. The program exits with status 127 if its Python is too old.
        """

    @abstractmethod
    def disown(self) -> None:
        """In a forked copy of the host: close this copy's descriptors, and disturb nothing."""


class Engine(ABC):
    """One way to run sandboxes. Register a subclass in the entry point group
    ``nb_sandbox.engines``. Making an instance does no I/O.

    Failures are ``EngineError`` or ``ImageError``, or ``PolicyError`` for a setting that the
    engine can't honour. No setting is dropped in silence.
    """

    name: ClassVar[str]

    runs_images: ClassVar[bool] = True
    """False if it takes none of ``image``, ``base_image`` and ``dockerfile``."""

    differences: ClassVar[Mapping[str, str]] = {}
    """How its sandboxes differ from Docker's by design. Shown when ``auto`` falls back to it."""

    def __init__(self, policy: SandboxPolicy) -> None:
        self.policy = policy

    def sees_host_files(self) -> bool:
        """Whether a mount shows a file of the host's with no copy made. May ask the engine."""
        return False

    def fingerprint(self) -> str:
        """Text that changes with the system and the Python that a sandbox has. After ``build``."""
        policy = self.policy
        return repr([policy.image, policy.base_image, policy.platform, STOCK_BASE])

    def home_mount(self, storage: Storage, target: str) -> Mount | None:
        """A mount that shows the home of an ended sandbox to another, read-only.

        With none, an environment is copied into each sandbox through the pipe.
        """
        return None

    @abstractmethod
    def probe(self) -> str:
        """Name the engine and its version, or raise within seconds with the cause and the fix."""

    @abstractmethod
    def build(self, progress: Progress) -> None:
        """Pull or build whatever ``start`` needs. Quick when there is nothing to do."""

    @abstractmethod
    def start(self, program: str, storage: Storage, progress: Progress) -> Container:
        """Run ``python -I -S -X utf8 -c PROGRAM`` as PID 1 under the policy, after ``build``.

        Its stdin and stdout are the container's byte stream, and the host speaks first. It exits
        when stdin closes, and the container must then vanish with no help from the host.
        /workspace and /home/sandbox (its ``HOME``) are writable and come from ``storage``.
        Its environment is the image's alone. A failed or interrupted start leaves nothing running.
        """

    @abstractmethod
    def erase(self, storage: Storage) -> None:
        """Delete the storage, and anything that a dead host left of it. Never touches a mount."""

    @abstractmethod
    def measure(self, storages: Sequence[Storage]) -> Mapping[str, int]:
        """The bytes in each storage by its key, leaving out those that the engine can't tell."""
