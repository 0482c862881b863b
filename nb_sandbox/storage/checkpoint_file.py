"""The format of a checkpoint: a zip file that holds a sandbox's files, session and variables.

The host writes and reads ``manifest.json``, ``project`` and ``streams.json``. The rest comes from
the sandbox, and only a sandbox ever reads it: ``session``, two streams of ``protocol.tree``, and
the stream of ``guest.worker.saved``.

Format 3 added the libraries' options to the variables, and modes and the folder to ``project``.
Since format 2, ``streams.json`` lists the ``chunks`` of each stream. In format 1 the streams
are members of the zip, and ``variables`` holds each pickle and its buffers at the manifest's sizes.
"""

from __future__ import annotations

import contextlib
import json
import re
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..config.mounts import HOME, WORKSPACE
from ..config.parsing import suggest
from ..errors import TransferError
from ..protocol import wire
from ..system import atomic, files, formats
from ..system.names import Spellings, objection
from .chunks import Chunk, Chunker, Chunks

FORMAT = 3
TREES = {"workspace": WORKSPACE, "home": HOME}
"""The members that hold a folder."""

_DAMAGE = (
    zipfile.BadZipFile,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    NotImplementedError,
    formats.DamagedFormat,
)


@dataclass
class Manifest:
    format: int = FORMAT
    created: float = field(default_factory=time.time)
    variables: list[Any] = field(default_factory=list)
    """Each is ``[name, sizes]``. Only format 1 has sizes."""
    skipped: dict[str, str] = field(default_factory=dict)
    python: Sequence[int] = ()
    """The version that pickled the variables of format 1."""
    stream_bytes: int = 0

    def loaded(self, skipped: Mapping[str, str]) -> None:
        """A load has the last word on the variables that it was given."""
        given = {name for name, _ in self.variables}
        self.skipped = {k: why for k, why in self.skipped.items() if k not in given} | dict(skipped)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.variables if name not in self.skipped)


def path_of(folder: Path, label: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]{0,63}", label):
        raise TransferError(
            f"{label!r} can't be a label. Use up to 64 letters, digits, spaces, '.', '-' and '_'."
        )
    path = folder / f"{label}.zip"
    why = objection(path.name)
    if not why and Spellings().is_alias(path):
        why = "this disk takes it for another checkpoint's, which is spelled differently"
    if why:
        raise TransferError(f"{label!r} can't be a label: {why}. Choose another.")
    return path


def manifests(folder: Path) -> Iterator[tuple[Path, Manifest]]:
    """Yield each checkpoint that this release can read."""
    for path in folder.glob("*.zip"):
        with (
            contextlib.suppress(OSError, formats.NewerFormat, *_DAMAGE),
            zipfile.ZipFile(path) as archive,
        ):
            yield path, _read_manifest(archive, path)


def in_use(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Keep the folder's drafts and chunks. Those that nothing needs go when nobody uses it."""
    return Chunks(folder).in_use(lambda: _tidy(folder))


def chunks_of(path: Path) -> set[str]:
    """Return the names of the chunks that a checkpoint needs. A damaged one needs none."""
    try:
        with zipfile.ZipFile(path) as archive:
            streams = _read_streams(archive, _read_manifest(archive, path)) or {}
            return {name for chunks in streams.values() for name, _ in chunks}
    except formats.NewerFormat:
        raise
    except _DAMAGE:
        return set()


def _tidy(folder: Path) -> None:
    for draft in folder.glob(f"{atomic.DRAFT_PREFIX}*"):
        draft.unlink()
    # What a newer release's checkpoint needs can't be told.
    with contextlib.suppress(formats.NewerFormat):
        Chunks(folder).keep_only(set().union(*map(chunks_of, folder.glob("*.zip"))))


class CheckpointWriter:
    """``charge`` is told of the bytes of each chunk, and whether they are new. It may refuse."""

    def __init__(self, folder: Path, charge: Callable[[int, bool], object]) -> None:
        self.manifest = Manifest()
        self.members: dict[str, bytes] = {}
        self.streams: dict[str, list[Chunk]] = {}
        self.chunks, self._charge = Chunks(folder), charge

    @contextlib.contextmanager
    def stream(self, name: str) -> Iterator[Callable[[bytes | bytearray], None]]:
        listed = self.streams[name] = []

        def add(data: bytearray) -> None:
            self._charge(len(data), False)
            listed.append(self.chunks.add(data, lambda size: self._charge(size, True)))
            self.manifest.stream_bytes += len(data)

        chunker = Chunker(add)
        yield chunker.write
        chunker.close()


@contextlib.contextmanager
def writing(path: Path, charge: Callable[[int, bool], object]) -> Iterator[CheckpointWriter]:
    """The block adds the contents. The last file of that name stays until it has."""
    with in_use(path.parent):
        writer = CheckpointWriter(path.parent, charge)
        yield writer
        writer.chunks.sync()
        with atomic.replacing(path, durable=True) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("manifest.json", json.dumps(vars(writer.manifest)))
            archive.writestr("streams.json", json.dumps(writer.streams))
            for name, data in writer.members.items():
                archive.writestr(name, data)


class CheckpointReader:
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self.manifest, self.path = _read_manifest(archive, path), path
        self._archive, self._chunks = archive, Chunks(path.parent)
        self._streams = _read_streams(archive, self.manifest)

    def check(self) -> None:
        if self._archive.testzip():
            raise zipfile.BadZipFile
        for name in {name for chunks in (self._streams or {}).values() for name, _ in chunks}:
            self._chunks.read_checked(name)

    def member(self, name: str) -> bytes | None:
        return self._archive.read(name) if name in self._archive.namelist() else None

    def has_stream(self, name: str) -> bool:
        return name in (self._archive.namelist() if self._streams is None else self._streams)

    def size_of(self, name: str) -> int:
        if self._streams is None:
            return sum(map(len, self.stream(name)))
        return sum(size for _, size in self._streams[name])

    def stream(self, name: str) -> Iterator[bytes]:
        if self._streams is not None:
            yield from (self._chunks.read(chunk) for chunk, _ in self._streams[name])
        elif name == "variables":
            yield from self._variables_of_format_1()
        else:
            with self._archive.open(name) as file:
                yield from iter(lambda: file.read(wire.CHUNK), b"")

    def _variables_of_format_1(self) -> Iterator[bytes]:
        def frame(kind: str, payload: bytes = b"", **more: int) -> bytes:
            return wire.counted({"kind": kind, "size": len(payload), **more}) + payload

        yield frame("imports", wire.dump({"python": self.manifest.python}))
        with self._archive.open("variables") as file:
            for name, sizes in self.manifest.variables:
                yield frame("variable", wire.dump({"name": name}))
                for index, size in enumerate(sizes):
                    if index:
                        yield frame("buffer", total=size)
                    for at in range(0, size, wire.CHUNK):
                        data = file.read(min(size - at, wire.CHUNK))
                        yield frame("data" if index else "pickle", data)
                yield frame("keep")
        yield frame("end")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[CheckpointReader]:
    """Open a checkpoint, after checking all of it."""
    if not path.exists():
        labels = sorted(each.stem for each in path.parent.glob("*.zip"))
        known = f"There are: {', '.join(labels)}." if labels else "Make one with save."
        raise TransferError(
            f"There is no checkpoint {path.stem!r}.{suggest(path.stem, labels)} {known}"
        )
    with in_use(path.parent), contextlib.ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(files.without_holding(path)))
            reader = CheckpointReader(archive, path)
            reader.check()
        except formats.NewerFormat as error:
            raise TransferError(str(error)) from None
        except (*_DAMAGE, OSError):
            raise TransferError(f"{path} is damaged, so nothing was changed.") from None
        yield reader


def _read_streams(archive: zipfile.ZipFile, manifest: Manifest) -> dict[str, list[Chunk]] | None:
    return None if manifest.format == 1 else dict(json.loads(archive.read("streams.json")))


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    def parse(stored: dict[str, Any]) -> Manifest:
        return Manifest(
            stored["format"],
            stored["created"],
            stored["variables"],
            stored["skipped"],
            stored.get("python", ()),
            stored.get("stream_bytes", 0),
        )

    return formats.loads(archive.read("manifest.json"), FORMAT, parse, source=path)
