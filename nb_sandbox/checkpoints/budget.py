"""How much a save may take from the sandbox, and leave on the host's disk."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path

from ..client.files import free_space
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import TransferError
from ..storage import checkpoint_file
from ..storage.checkpoint_file import CheckpointWriter
from ..storage.chunks import Chunks
from ..system.formats import NewerFormat

_BLOCK = 4096
SMALLEST_FILE = 16 << 10
"""What a file counts as at least. ext4 has an inode for each so many bytes."""


class SaveBudget:
    """For one save to ``path``, on one thread.

    What the sandbox sends is bounded by its limits, and what is written by the free disk. With
    ``within_disk``, all of its checkpoints must then fit in its ``disk``. One that is being
    replaced doesn't count, though it stays until the new one is whole.
    """

    def __init__(self, path: Path, policy: SandboxPolicy, within_disk: bool) -> None:
        whole = 2 * (policy.disk + policy.memory) if policy.disk and policy.memory else 1 << 40
        self._limits = {False: whole, True: free_space(str(path))}
        self._used = {False: 0, True: 0}
        self._disk = policy.disk if within_disk else 0
        self._replaced: dict[str, int] = {}
        """The chunks that only the checkpoint at ``path`` needs, with their costs."""
        self._stored = 0
        if self._disk:
            self._take_stock(path)

    def charge(self, size: int, is_new: bool) -> None:
        """For each chunk that arrives, and again if it is new."""
        self._used[is_new] += max(size, _BLOCK)
        if self._used[is_new] > self._limits[is_new]:
            raise TransferError(
                f"The checkpoint would take over {show_size(self._limits[is_new])}, which is all "
                "that the sandbox's limits and the free disk allow. "
                "Delete large files or variables."
            )
        if is_new:
            self._store(_cost(size))

    def settle(self, writer: CheckpointWriter) -> None:
        """Count the checkpoint's own file, and what it takes over from the one that it replaces."""
        if self._disk:
            needed = {name for chunks in writer.streams.values() for name, _ in chunks}
            lists = json.dumps([vars(writer.manifest), writer.streams])
            own = _cost(len(lists) + sum(map(len, writer.members.values())) + _BLOCK)
            self._store(own + sum(self._replaced.get(name, 0) for name in needed))

    def _take_stock(self, path: Path) -> None:
        others = [each for each in path.parent.glob("*.zip") if each != path]
        chunks = _costs(Chunks(path.parent).folder.glob("*"))
        # With a newer release's checkpoint there, no chunk is ever freed.
        with contextlib.suppress(FileNotFoundError, NewerFormat):
            alone = checkpoint_file.chunks_of(path).difference(
                *map(checkpoint_file.chunks_of, others)
            )
            self._replaced = {name: chunks.pop(name, 0) for name in alone}
        self._stored = sum(chunks.values()) + sum(_costs(others).values())

    def _store(self, cost: int) -> None:
        self._stored += cost
        if 0 < self._disk < self._stored:
            raise TransferError(
                "It was not saved: the checkpoints together would take more than disk, which is "
                f"{show_size(self._disk)}. Save under a label that you no longer need, delete "
                "large files or variables, or raise disk."
            )


def is_spent(folder: Path, pattern: str, disk: int) -> bool:
    """Whether a checkpoint's label fits the pattern, and all of them take more than ``disk``."""
    return any(folder.glob(pattern)) and 0 < disk < sum(_costs(folder.rglob("*")).values())


def _cost(size: int) -> int:
    return max(size + -size % _BLOCK, SMALLEST_FILE)


def _costs(paths: Iterable[Path]) -> dict[str, int]:
    costs = {}
    for path in paths:
        try:
            costs[path.name] = _cost(path.stat().st_size)
        except FileNotFoundError:
            continue  # A reader in another process has just tidied up.
    return costs
