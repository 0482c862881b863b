"""Where a sandbox's files are in a cluster: a note in its storage folder."""

from __future__ import annotations

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, fields

from ...system import atomic, formats
from ..base import Storage

_FILE = "kubernetes.json"
_VERSION = 1


@dataclass(frozen=True)
class ClaimRecord:
    """``name`` is that of the claim, and begins those of its Pods."""

    name: str
    kubeconfig: str | None
    context: str | None
    namespace: str
    server: str

    @property
    def uid(self) -> int:
        """A user id of its own, since Linux counts ``RLIMIT_NPROC`` per user across the node.

        The range lies above those of people, containers' subordinate ids and OpenShift.
        """
        digest = hashlib.sha256(self.name.encode()).digest()
        return 2_000_000_000 + int.from_bytes(digest[:8], "big") % 100_000_000

    def save(self, storage: Storage) -> None:
        note = {"version": _VERSION, **asdict(self)}
        atomic.write(storage.folder / _FILE, json.dumps(note).encode(), durable=storage.named)


def new_name(storage: Storage) -> str:
    # A new claim need not wait for an erased one to finish going.
    return f"nbs-{storage.key}-{secrets.token_hex(5)}"


def load_record(storage: Storage) -> ClaimRecord | None:
    path = storage.folder / _FILE
    if not path.exists():
        return None
    return formats.loads(
        # This file alone has another word for it.
        path.read_bytes().replace(b'"version":', b'"format":', 1),
        _VERSION,
        lambda stored: ClaimRecord(*(stored[each.name] for each in fields(ClaimRecord))),
        source=path,
        if_damaged="Delete it to start with no files. The old ones stay in the claim whose name "
        f"begins with nbs-{storage.key}.",
    )


def forget_record(storage: Storage) -> None:
    (storage.folder / _FILE).unlink(missing_ok=True)
