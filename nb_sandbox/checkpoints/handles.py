"""A checkpoint as an object that any sandbox can load, also after its own sandbox has gone.

It is read from its sandbox's folder for as long as it can be. A pool, and an unnamed sandbox that
stops, first copy it to a file that has no name, which the system deletes with the last use of it.
"""

from __future__ import annotations

import contextlib
import copy
import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import SandboxError, TransferError
from ..protocol import wire
from ..storage import checkpoint_file
from ..storage.checkpoint_file import TREES, CheckpointReader, Manifest

_sources: weakref.WeakValueDictionary[tuple[Path, float], CheckpointSource] = (
    weakref.WeakValueDictionary()
)
"""Those that a program still holds."""
_sources_lock = threading.RLock()


@dataclass(frozen=True)
class Checkpoint:
    """Give it to any sandbox's ``load``, or to a ``SandboxPool``.

    ``skipped`` has each variable that was left out, and each file by its path, with the reason.
    ``size`` counts all of its data, including what it shares with other checkpoints.
    """

    label: str
    created: float
    size: int
    variables: tuple[str, ...]
    skipped: Mapping[str, str]


def handle(path: Path, manifest: Manifest) -> Checkpoint:
    size = path.stat().st_size + manifest.stream_bytes
    checkpoint = Checkpoint(path.stem, manifest.created, size, manifest.names, manifest.skipped)
    return _with_source(checkpoint, source_at(path, manifest.created))


def _with_source(checkpoint: Checkpoint, source: CheckpointSource) -> Checkpoint:
    # Not a field, so that the fields stay plain data.
    vars(checkpoint)["_source"] = source
    return checkpoint


@contextlib.contextmanager
def opened(which: Path | Checkpoint) -> Iterator[tuple[CheckpointReader, Callable[[], Checkpoint]]]:
    """Yield its reader, and a function that describes it as the reader's manifest then does."""
    if isinstance(which, Path):
        with checkpoint_file.reading(which) as reader:
            yield reader, lambda: handle(which, reader.manifest)
        return
    source = source_of(which)

    def describe() -> Checkpoint:
        manifest = reader.manifest
        loaded = replace(which, variables=manifest.names, skipped=manifest.skipped)
        return _with_source(loaded, source)

    with source.reading() as reader:
        yield reader, describe


def source_of(checkpoint: object) -> CheckpointSource:
    source = getattr(checkpoint, "_source", None)
    if not isinstance(source, CheckpointSource):
        raise TypeError(
            f"{checkpoint!r:.80} is not a checkpoint. Give what save returns, or one of "
            "a sandbox's checkpoints()."
        )
    return source


def source_at(path: Path, created: float) -> CheckpointSource:
    with _sources_lock:
        return _sources.setdefault((path, created), CheckpointSource(path, created))


def copy_those_in_use(folder: Path) -> None:
    """Before this folder of checkpoints is deleted. A failure shows when one is loaded."""
    with _sources_lock:
        held = [source for source in _sources.values() if source.path.parent == folder]
    for source in held:
        with contextlib.suppress(SandboxError, OSError):
            source.keep()


class CheckpointSource:
    """Where one checkpoint's data is. Any thread may read it."""

    def __init__(self, path: Path, created: float) -> None:
        self.path, self.created = path, created
        self._copy: CopyReader | None = None
        self._copying = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return source_at, (self.path, self.created)

    def keep(self) -> None:
        """From now on, it doesn't depend on its sandbox."""
        with self._copying:
            if self._copy is None:
                with self._original() as reader:
                    try:
                        # On the sandboxes' disk, since the usual place may be in memory.
                        self._copy = CopyReader(reader, self.path.parents[2])
                    except OSError as error:
                        raise TransferError(
                            f"Can't copy the checkpoint {self.path.stem!r}: {error.strerror}. "
                            "Make room in state_dir."
                        ) from None

    @contextlib.contextmanager
    def reading(self) -> Iterator[CheckpointReader]:
        with self._copying:
            kept = self._copy
        if kept:
            yield kept.fresh()
        else:
            with self._original() as reader:
                yield reader

    @contextlib.contextmanager
    def _original(self) -> Iterator[CheckpointReader]:
        label = self.path.stem
        if not self.path.exists():
            raise TransferError(
                f"The checkpoint {label!r} has been deleted, as when its sandbox is removed. "
                "Save it again."
            )
        with checkpoint_file.reading(self.path) as reader:
            if reader.manifest.created != self.created:
                raise TransferError(
                    f"The checkpoint {label!r} has been replaced by a later save under that label. "
                    "Use what that save returned, or give each a label of its own."
                )
            yield reader


class CopyReader(CheckpointReader):
    """Has all that ``original`` gives. Threads may share it, each with a ``fresh`` manifest."""

    def __init__(self, original: CheckpointReader, folder: Path) -> None:
        self.manifest, self.path = original.manifest, original.path
        self._members = {name: original.member(name) for name in ("session", "project")}
        self._spans: dict[str, tuple[int, int]] = {}
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(b"\0")  # An empty file can't be mapped.
            for name in filter(original.has_stream, (*TREES, "variables")):
                start = file.tell()
                file.writelines(original.stream(name))
                self._spans[name] = start, file.tell()
            file.flush()
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def fresh(self) -> CopyReader:
        reader = copy.copy(self)
        reader.manifest = copy.deepcopy(self.manifest)
        return reader

    def member(self, name: str) -> bytes | None:
        return self._members[name]

    def has_stream(self, name: str) -> bool:
        return name in self._spans

    def size_of(self, name: str) -> int:
        start, end = self._spans[name]
        return end - start

    def stream(self, name: str) -> Iterator[bytes]:
        start, end = self._spans[name]
        for at in range(start, end, wire.CHUNK):
            yield self._data[at : min(at + wire.CHUNK, end)]
