"""A sandbox's record: all that the host knows of it, and that must outlast a kernel.

A kernel, Jupyter's server, the command and any other process read the same record, through
``Store``. Each section is a file of its own, with its own version, so that one writer never undoes
another's work and a damaged section costs no other.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from .fingerprint import NotebookFingerprint

Signature = tuple[int, ...]
CallKind = Literal["python", "shell", "exec", "file", "job", "turn"]


class Section:
    """A dataclass whose fields are those of a JSON file."""

    FILE: ClassVar[str]
    FORMAT: ClassVar[int] = 1
    IF_DAMAGED: ClassVar[str] = "Delete it."

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the constructor's arguments. Fails as Python does on a field of another type."""
        return stored

    def stored(self) -> dict[str, Any]:
        return vars(self)


def _expect(kind: type, *values: object) -> None:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError(kind)


@dataclass(frozen=True)
class Identity(Section):
    """Its name, its engine, and the key of that engine's storage."""

    FILE = "sandbox.json"

    name: str | None
    key: str
    engine: str
    engine_options: dict[str, str]

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        name = stored["name"]
        _expect(str, "" if name is None else name, stored["key"], stored["engine"])
        _expect(dict, stored["engine_options"])
        return stored


@dataclass(frozen=True)
class NotebookRecord(Section):
    """How to know its notebook again."""

    FILE = "notebook.json"

    path: str
    fingerprint: NotebookFingerprint
    kernel: str
    """The id of the last kernel, which a restart keeps. Empty if it had none."""
    told: str
    """The path that this kernel was told at its start."""

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        fingerprint = NotebookFingerprint(**stored.pop("likeness"))
        return stored | {"fingerprint": fingerprint}

    def stored(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["likeness"] = fields.pop("fingerprint")
        return fields


class Original(NamedTuple):
    """One path as it was when the host's folder and the sandbox's copy last agreed.

    ``kind`` is ``file``, ``folder``, ``link``, or ``mounted`` for a large file that the sandbox has
    as a link to a read-only mount. ``content`` is a file's SHA-256, computed by the host, or a
    link's target. While the host's file has ``signature``, it needn't be read again. ``executable``
    is None where that is not known, as in version 1 of the record.
    """

    kind: str
    content: str
    size: int
    signature: Signature
    executable: bool | None = None


def read_baseline(stored: dict[str, Any]) -> dict[str, Original]:
    return {
        path: Original(kind, content, size, tuple(signature), *executable)
        for path, (kind, content, size, signature, *executable) in stored.items()
    }


@dataclass
class ProjectRecord(Section):
    """The folder that its changes belong to, and how far their review has come."""

    FILE = "project.json"
    FORMAT = 2
    IF_DAMAGED = (
        "Delete it, and the sandbox's files are compared with the project afresh. None of them is "
        "lost by that."
    )

    root: str = ""
    baseline: dict[str, Original] = field(default_factory=dict)
    unapplied: list[str] = field(default_factory=list)
    """The paths of the changes that were last seen, to warn of when no sandbox is running."""
    shown: dict[str, str] = field(default_factory=dict)
    """For each path that ``diff`` has shown, a fingerprint of what it showed."""
    reviewed: list[str] = field(default_factory=list)
    """The paths that ``diff`` was asked about. An empty one is the whole project."""
    applying: str = ""
    """The staging folder of an ``apply`` that has not ended."""
    notebook: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that ``nb-sandbox diff`` needs to start the sandbox with no kernel running."""
    claimed: dict[str, str] = field(default_factory=dict)
    """The paths that other settings kept out of the project, with the reasons."""
    absent: list[str] = field(default_factory=list)
    """The paths of the baseline that the sandbox was last seen to lack."""
    removing: bool = False
    """The host has begun to take files out of the sandbox, so what else it lacks is no change."""
    folder_id: list[int] = field(default_factory=list)
    """The folder's inode and time of birth, by which it is known after a move."""
    work: int | None = None
    """How many paths only the sandbox had when it stopped. None once it has started again."""
    private: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By its salted digest, the name and length of each value that a diff must mask."""

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return stored | {"baseline": read_baseline(stored["baseline"])}

    def may_have_work(self) -> bool:
        return bool(self.root) and self.work != 0


class Choice(NamedTuple):
    """A setting's value as it is typed, or one entry of a list. A path is the host's real one."""

    name: str
    value: str
    target: str = ""
    """Where a folder appears in the sandbox."""


@dataclass(frozen=True)
class Grants(Section):
    """What the person has chosen for the sandbox, in the sidebar, by a button or by a yes."""

    FILE = "grants.json"
    FORMAT = 2
    IF_DAMAGED = "Delete it, or choose anew."

    chosen: tuple[Choice, ...] = ()
    had_folder: bool = False
    """It outlasts a revoke, as the sandbox's own copies of the files may."""

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if "chosen" not in stored:
            _expect(list, stored["hosts"])
            _expect(bool, stored["packages"])
            stored["chosen"] = [
                *[["project", stored["folder"]]] * (stored["folder"] != ""),
                *(["network", host] for host in stored["hosts"]),
                *[["kernel_packages", "true"]] * stored["packages"],
            ]
        _expect(list, stored["chosen"], *stored["chosen"])
        _expect(str, *(part for choice in stored["chosen"] for part in choice))
        _expect(bool, stored["had_folder"])
        chosen = tuple(Choice(*each) for each in stored["chosen"])
        return {"chosen": chosen, "had_folder": stored["had_folder"]}


@dataclass(frozen=True)
class CellSaves(Section):
    """The checkpoints that cells of the sandboxed kernel saved. The others are the person's."""

    FILE = "saves.json"

    created: dict[str, float] = field(default_factory=dict)
    """By label. It tells a checkpoint from a later one of the same label."""
    access: dict[str, list[str]] = field(default_factory=dict)
    """By label, what the sandbox had of the host's files and variables at the time."""

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        _expect(dict, stored["created"], stored["access"])
        for label in stored["created"]:
            _expect(str, *stored["access"][label])
        return stored


@dataclass(frozen=True)
class Refusals(Section):
    """The questions that the person said no to. To be asked again, they delete the file."""

    FILE = "refusals.json"
    IF_DAMAGED = "Delete it, and you will be asked anew."

    refused: tuple[str, ...] = ()

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> dict[str, Any]:
        _expect(list, stored["refused"])
        _expect(str, *stored["refused"])
        return {"refused": tuple(stored["refused"])}


@dataclass(frozen=True)
class PendingLoad(Section):
    """The host's half of a load, which is written down before the sandbox commits its own.

    If the host is killed between the two, the next container says which ``token`` it committed.
    """

    FILE = "pending-load"

    token: str
    session: str
    project: str


@dataclass(frozen=True)
class CallRecord(Section):
    """One recent call. Its text is masked and cut short, and its output is untrusted code's."""

    FILE = "calls.jsonl"
    FORMAT = 2

    number: int
    kind: CallKind
    command: str
    status: str
    """A ``Result``'s, or ``running``, ``undone``, or ``cut off`` by the end of its owner."""
    returncode: int
    elapsed: float
    ended: float
    """In seconds since the epoch. If it has not ended, when it began."""
    output: str = ""

    @property
    def key(self) -> int:
        return self.number


@dataclass(frozen=True)
class BlockedRecord(Section):
    """A place that the sandbox was not allowed to connect to: how often, and when last."""

    FILE = "blocked.jsonl"

    host: str
    port: int
    reason: str
    count: int
    time: float

    @property
    def key(self) -> tuple[str, int]:
        return self.host, self.port
