"""``Mirror``: keeps one container's copy of the project in step with the host's folder.

Three states of each path are compared: the host's, the sandbox's, and the *baseline* on which they
last agreed. A path that only the host has changed is copied in. One that the sandbox has changed is
never touched, but by ``restore``, and one that is open there for writing is not touched at all.
"""

from __future__ import annotations

import hashlib
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..client import project as requests
from ..client.client import Client
from ..config.parsing import show_size
from ..notices import Notice
from ..protocol import disk, wire
from ..protocol.job_messages import ListTransients, Transients
from ..protocol.messages import Done
from ..protocol.project_messages import (
    MAX_PATHS,
    ListOpenPaths,
    MoveProject,
    OpenPaths,
    PathState,
    Update,
)
from ..storage.record import Original
from . import folder
from .changes import listed, parents, within
from .folder import HostPath

SHOW_PROGRESS_FROM = 32 << 20
_CLOSED = ("closed", "cache")


def agree(seen: PathState | None, original: Original | None) -> bool:
    """Whether the sandbox has what the baseline says. A file's digest must have been asked for."""
    if seen is None or original is None:
        return seen is None and original is None
    if original.kind == "folder":
        return seen.kind in ("folder", *_CLOSED)
    kind = "file" if original.kind == "file" else "link"
    same_mode = original.executable in (None, seen.executable)
    return seen.kind == kind and same_mode and seen.content == original.content != ""


class Mirror:
    """Its owner calls it from one thread at a time, and drops it after any failure.

    ``baseline`` is the owner's, and is changed in place.
    """

    def __init__(
        self, client: Client, baseline: dict[str, Original], progress: Callable[[str], None]
    ) -> None:
        self.client = client
        self.seen: dict[str, PathState] = {}
        """What the sandbox says that it has."""
        self.differing: set[str] = set(baseline)
        """The paths at which that is not the baseline."""
        self.written: set[str] = set()
        """Those that the sandbox has written to, until the owner empties it."""
        self.conflicts: set[str] = set()
        self.unreadable: set[str] = set()
        self._closed: set[str] = set()
        self._held_back: set[str] = set()
        """The open files of which the user has been told."""
        self.complete = True
        """False while the sandbox has too many files to follow."""
        self.baseline_changed = False
        self._in_step_with: dict[str, HostPath] | None = None
        """The host's folder, when it was last found to be the baseline."""
        self._baseline, self._progress = baseline, progress
        self.look(first=True)
        self.written.clear()

    def look(self, first: bool = False) -> None:
        """Take up what has changed in the sandbox."""
        states = requests.scan(self.client, from_scratch=first)
        self.complete = states is not None
        for state in states or ():
            before = self.seen.get(state.path)
            if before is None or state.kind == "gone" or before.stamp != state.stamp:
                self.written.add(state.path)
            self._note(state)
        paths = [state.path for state in states or ()]
        self._ask_digests(path for path in paths if self._has_size_of(path, self._baseline))
        newly = {path for path in paths if path not in self.differing}
        self._compare(paths)
        self.written |= newly & self.differing

    def closed(self) -> set[str]:
        """Return the folders that aren't looked into, and may hold work. A cache has none."""
        return {p for p in self._closed if self.seen[p].kind == "closed" or p in self._baseline}

    def work(self) -> set[str]:
        """Return every file, link and closed folder that exists only in the sandbox as it is."""
        seen = self.seen
        found = {p for p in self.differing if p in seen and seen[p].kind in ("file", "link")}
        return found | self.closed()

    def deleted(self) -> set[str]:
        files = (p for p in self.differing - self.seen.keys() if self._baseline[p].kind == "file")
        return set(filter(self.is_followed, files))

    def is_in_step_with(self, host: dict[str, HostPath]) -> bool:
        return host == self._in_step_with

    def follow(self, root: Path, host: dict[str, HostPath]) -> None:
        """Bring in what has changed on the host."""
        if self.is_in_step_with(host):
            return
        baseline = self._baseline
        edited = [path for path, now in host.items() if not _unchanged(now, baseline.get(path))]
        edited += baseline.keys() - host.keys()
        self._in_step_with = None if edited else host
        edited = [path for path in edited if not self._only_touched(root, path, host.get(path))]
        if edited:
            self.look()
        if not self.complete:
            return
        both = self.differing.intersection(edited)
        self._ask_digests(path for path in both if self._has_size_of(path, host))
        self.conflicts = {path for path in both if not self._converged(root, path, host.get(path))}
        self._send(root, host, [path for path in edited if path not in both])

    def compare(self, root: Path, host: dict[str, HostPath]) -> None:
        """Find the conflicts with a folder that the sandbox is given nothing of.

        A file that is the same there stays the sandbox's own, or it would be withdrawn.
        """
        self.conflicts = set()
        for path in list(self.differing):
            now, original = host.get(path), self._baseline.get(path)
            if now and original and original.kind == "mounted":
                now = now._replace(kind="mounted")
            is_edited = not _unchanged(now, original) if now else original is not None
            if is_edited and not self._only_touched(root, path, now):
                self.conflicts.add(path)

    def withdraw(self) -> None:
        """Take out all that the sandbox hasn't changed, since it has no project any more."""
        if self.complete:
            self._send(Path(), {}, list(self._baseline.keys() - self.differing))

    def restore(self, root: Path, host: dict[str, HostPath], paths: Collection[str]) -> None:
        """Give these paths the host's state, whatever the sandbox has made of them."""
        closed = self.closed().intersection(paths)
        self._send(root, {}, closed, gone="purged")
        inside = (path for each in closed for path in self._baseline if within(path, each))
        self._send(root, host, set(filter(self.is_followed, {*paths, *inside})) - self._closed)

    def move_into(self, subfolder: str) -> None:
        """Make all of the copy a subfolder, with its changes."""
        self.client.request(MoveProject(into=subfolder), Done)
        moved = {f"{subfolder}/{path}": original for path, original in self._baseline.items()}
        self._baseline.clear()
        self._baseline.update(moved)
        self.baseline_changed, self._in_step_with = True, None
        self.look()
        self._compare([*self.differing, *moved])

    def running(self) -> Collection[str]:
        """Return the code of each running call, or else the commands of the jobs."""
        calls = [self.client.masks.mask(call.command) for call in self.client.calls()]
        return (
            set(filter(None, calls)) or self.client.request(ListTransients(), Transients).commands
        )

    def open_files(self) -> OpenPaths:
        return self.client.request(ListOpenPaths(), OpenPaths)

    def settle(self, path: str, original: Original | None) -> None:
        """Both sides now have this."""
        if original is None:
            self._baseline.pop(path, None)
        else:
            self._baseline[path] = original
        self.baseline_changed, self._in_step_with = True, None
        if self._has_size_of(path, self._baseline):
            self._ask_digests([path])
        self._compare([path])

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        files = [path for path in paths if path in self.seen and self.seen[path].kind == "file"]
        self._ask_digests(files)
        return {path: self.seen[path].content for path in files}

    def is_followed(self, path: str) -> bool:
        """False within a folder that the sandbox has closed, where a file only seems deleted."""
        return self._closed.isdisjoint(parents(path))

    def _note(self, state: PathState) -> None:
        (self._closed.add if state.kind in _CLOSED else self._closed.discard)(state.path)
        if state.kind == "gone":
            self.seen.pop(state.path, None)
        else:
            self.seen[state.path] = state
        if len(self.seen) > 2 * MAX_PATHS:
            raise self.client.connection.violation(wire.ProtocolError("too many files"))

    def _compare(self, paths: Iterable[str]) -> None:
        for path in paths:
            seen, original = self.seen.get(path), self._baseline.get(path)
            if seen and original and original.kind == "file" and original.executable is None:
                original = self._baseline[path] = original._replace(executable=seen.executable)
            if agree(seen, original):
                self.differing.discard(path)
            else:
                self.differing.add(path)

    def _has_size_of(self, path: str, others: dict[str, Original] | dict[str, HostPath]) -> bool:
        seen, other = self.seen.get(path), others.get(path)
        return bool(
            seen and other and seen.kind == other.kind == "file" and seen.size == other.size
        )

    def _ask_digests(self, paths: Iterable[str]) -> None:
        wanted = {path for path in paths if not self.seen[path].content}
        if wanted:
            for state in requests.hash_files(self.client, sorted(wanted)):
                if state.path in wanted:
                    self.seen[state.path] = self.seen[state.path].replace(content=state.content)

    def _only_touched(self, root: Path, path: str, now: HostPath | None) -> bool:
        """Whether the host's file has new times and nothing new to copy. Notes the times if so."""
        original = self._baseline.get(path)
        if not now or not original or now.kind != original.kind:
            return False
        if now.kind == "mounted" and path not in self.differing:
            self._baseline[path] = Original("mounted", now.target, now.size, now.signature)
        elif now.kind == "file" and now.size == original.size:
            current, seen = _read(root, path, now), self.seen.get(path)
            if current.content != original.content:
                return False
            if seen and seen.executable != current.executable != original.executable:
                if path not in self.differing:
                    return False
                # The host's new mode must not read as the sandbox's change back to the old one.
                current = current._replace(executable=original.executable)
            self._baseline[path] = current
            self._compare([path])
        else:
            return False
        self.baseline_changed |= self._baseline[path] != original
        return True

    def _converged(self, root: Path, path: str, now: HostPath | None) -> bool:
        """Whether both sides have made the same change, which is then no change any more."""
        seen = self.seen.get(path)
        if now and now.kind == "file" and not (seen and seen.size == now.size):
            return False
        current = _read(root, path, now) if now else None
        if same := agree(seen, current):
            self.settle(path, current)
        return same

    def _without_open(self, paths: Collection[str]) -> set[str]:
        """What was written to a file after it had been replaced would be written to nowhere."""
        if not any(self.seen[p].kind in ("file", "closed") for p in paths if p in self.seen):
            return set(paths)
        found = self.open_files()
        writing = set(found.writing).intersection(paths)
        if news := writing - self._held_back:
            text = (
                f"Open for writing in the sandbox, which keeps its own until it is closed: "
                f"{listed(news)}."
            )
            self.client.backlog.add(Notice("open_file_kept", text))
        if reading := set(found.reading).intersection(paths) - writing:
            text = f"Replaced while open in the sandbox: {listed(reading)}."
            text += " What has it open still reads the old one, so open it again."
            self.client.backlog.add(Notice("open_file_replaced", text))
        self._held_back = writing
        return set(paths) - writing

    def _send(
        self, root: Path, host: dict[str, HostPath], paths: Collection[str], gone: str = "gone"
    ) -> None:
        if not (paths := self._without_open(paths)):
            return
        sent: dict[str, Original | None] = {}
        total, done = sum(host[path].size for path in paths if _is_file(host.get(path))), 0

        def content(path: str, file: BinaryIO, executable: bool) -> Iterator[bytes]:
            nonlocal done
            digest, size, signature = hashlib.sha256(), 0, folder.reliable(host[path].signature)
            for data in folder.pieces(file):
                digest.update(data)
                size, done = size + len(data), done + len(data)
                if total > SHOW_PROGRESS_FROM:
                    self._progress(f"Copying the project: {show_size(done)} of {show_size(total)}")
                yield data
            sent[path] = Original("file", digest.hexdigest(), size, signature, executable)

        def updates() -> Iterator[tuple[Update, Iterable[bytes]]]:
            # What a folder holds goes before the folder does, and comes after it.
            for path in sorted(set(paths) - host.keys(), reverse=True):
                sent[path] = None
                yield Update(path=path, kind=gone), ()
            for path in sorted(host.keys() & set(paths)):
                now = host[path]
                if now.kind != "file":
                    sent[path] = _read(root, path, now)
                    kind = "folder" if now.kind == "folder" else "link"
                    yield Update(path=path, kind=kind, target=now.target), ()
                    continue
                try:
                    file = folder.open_file(root / path)
                except OSError:
                    self.unreadable.add(path)
                    continue
                with file:
                    mtime, executable = now.signature[0], _is_executable(root / path, now)
                    head = Update(path=path, kind="file", executable=executable, mtime=mtime)
                    yield head, content(path, file, executable)

        try:
            made = requests.update(self.client, updates())
        finally:
            self._progress("")
        for state in made:
            if state.path in sent:
                original = sent.pop(state.path)
                self._note(state.replace(content=original.content) if original else state)
                self.settle(state.path, original)
        for path, original in sent.items():
            # It stays for the sake of what the sandbox has put in it, and is now the sandbox's own.
            if original is None and path in self.seen and self.seen[path].kind == "folder":
                self.settle(path, None)


def _is_file(now: HostPath | None) -> bool:
    return now is not None and now.kind == "file"


def _unchanged(now: HostPath, original: Original | None) -> bool:
    if original is None or (now.kind, now.signature) != (original.kind, original.signature):
        return False
    return now.kind != "link" or now.target == original.content


def _is_executable(path: Path, now: HostPath) -> bool:
    mode = stat.S_IFREG | stat.S_IXUSR * now.executable
    return bool(disk.mode_to_send(path, mode) & stat.S_IXUSR)


def _read(root: Path, path: str, now: HostPath) -> Original:
    if now.kind != "file":
        return Original(now.kind, now.target, now.size, now.signature)
    signature, executable = folder.reliable(now.signature), _is_executable(root / path, now)
    return Original("file", folder.digest_of(root / path), now.size, signature, executable)
