"""``KeptFiles``: /workspace and the home as they were when a turn began, kept as chunks."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator
from pathlib import Path

from ...checkpoints.budget import SaveBudget
from ...client import fetching
from ...client import project as requests
from ...client.client import Client
from ...config.mounts import HOME, WORKSPACE
from ...errors import TransferError
from ...project.changes import within
from ...protocol import tree, wire
from ...protocol.project_messages import MAX_PATHS, PathState
from ...protocol.turn_messages import HashRoots, ScanRoots
from ...storage.chunks import Chunks

KEPT_KINDS = ("file", "folder", "link")


def _is_in_reach(state: PathState) -> bool:
    in_root = any(within(f"/{state.path}", root) for root in (WORKSPACE, HOME))
    return in_root and state.path.count("/") <= tree.MAX_DEPTH + 1


class KeptFiles:
    """It lasts from turn to turn, so only what has changed is read again.

    Paths are those of ``turn_messages``, and never name a file of the host's. A file that can't be
    read is kept as ``closed``. Its owner calls it from one thread at a time.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.then: dict[str, PathState] = {}
        """A file's ``content`` is a digest that the host has computed."""
        self._now: dict[str, PathState] = {}
        """Only what differs."""
        self._chunks: dict[str, list[str]] = {}
        """By a file's digest."""
        self._follows: Client | None = None
        """The container whose every report has arrived."""

    def look(self, client: Client) -> dict[str, PathState]:
        """Return the present state of each path that differs.

        A file has a digest only if one of its size may have moved, or be unchanged.
        """
        from_scratch, self._follows = self._follows is not client, None
        states = requests.scan(client, from_scratch=from_scratch, kind=ScanRoots)
        if states is None:
            raise TransferError(
                f"/workspace and the home hold over {MAX_PATHS:,} files and folders, which is more "
                "than a turn can follow. Delete some."
            )
        then = self.then
        now = {p: PathState(path=p, kind="gone") for p in then} if from_scratch else self._now
        now.update((state.path, state) for state in states)
        if len(now) + len(then) > 4 * MAX_PATHS or not all(map(_is_in_reach, states)):
            raise client.connection.violation(wire.ProtocolError("files that no turn has"))
        sizes = {then[p].size for p, state in now.items() if state.kind == "gone" and p in then}
        unknown = {
            path
            for path, state in now.items()
            if state.kind == "file" and not state.content
            if (state.size == then[path].size if path in then else state.size in sizes)
        }
        for state in requests.hash_files(client, sorted(unknown), HashRoots) if unknown else ():
            if state.path in unknown:
                now[state.path] = now[state.path].replace(content=state.content)
        self._now = {path: state for path, state in now.items() if self._differs(state)}
        self._follows = client
        return self._now

    def is_replaced(self, now: PathState) -> bool:
        """Whether it differs in more than its mode and its time."""
        if not (then := self.then.get(now.path)):
            return now.kind != "gone"
        return (then.kind, then.size, then.content) != (now.kind, now.size, now.content)

    def keep(self, client: Client) -> None:
        """Take the present files as the ones to go back to. If it fails, the last ones stay."""
        if now := self.look(client):
            chunks = Chunks(self.folder)
            self.folder.mkdir(exist_ok=True)
            chunks.folder.mkdir(exist_ok=True)
            try:
                merged = self.then | now
                new = [
                    p for p, each in now.items() if each.kind == "file" and self.is_replaced(each)
                ]
                self._fetch(client, chunks, merged, new)
                self.then = {path: state for path, state in merged.items() if state.kind != "gone"}
                self._now = {}
            finally:
                digests = {each.content for each in self.then.values() if each.kind == "file"}
                self._chunks = {digest: self._chunks[digest] for digest in digests}
                chunks.keep_only(set().union(*self._chunks.values()))

    def read(self, path: str) -> Iterator[bytes]:
        chunks = Chunks(self.folder)
        for name in self._chunks[self.then[path].content]:
            try:
                yield chunks.read_checked(name)
            except (ValueError, FileNotFoundError):
                raise TransferError(
                    f"The turn's copy of the files, in {self.folder}, is damaged."
                ) from None

    def stream(self, root: str, paths: Collection[str], around: Collection[str]) -> Iterator[bytes]:
        """Yield a ``tree`` of the paths that are in ``root``, within plain folders ``around``."""

        def entries() -> Iterator[bytes]:
            for path in sorted({*paths, *around}):
                if not within(f"/{path}", root):
                    continue
                then = self.then[path] if path in paths else folder
                head = {"path": path[len(root) :], "mode": then.mode, "mtime": then.mtime}
                if then.kind == "link":
                    head["target"] = then.content
                elif then.kind == "file":
                    head["size"] = then.size
                yield wire.counted({**head, "kind": then.kind})
                if then.kind == "file":
                    yield from self.read(path)

        folder = PathState(path="", kind="folder", mode=0o700)
        return tree.gathered(entries())

    def _differs(self, now: PathState) -> bool:
        then = self.then.get(now.path)
        if then and then.kind == now.kind == "file" and then.mtime != now.mtime:
            return True
        return self.is_replaced(now) or bool(then and then.mode != now.mode)

    def _fetch(
        self, client: Client, chunks: Chunks, states: dict[str, PathState], wanted: list[str]
    ) -> None:
        """Keep the bytes of these files, and put their digests in ``states``."""
        budget = SaveBudget(self.folder, client.policy, within_disk=False)
        # What earlier turns have kept counts too, or the sandbox could pile it up.
        for path in states.keys() - set(wanted):
            if states[path].kind == "file":
                budget.charge(states[path].size, False)
        held, names, digest, size = bytearray(), list[str](), hashlib.sha256(), 0

        def cut() -> None:
            budget.charge(len(held), False)
            names.append(chunks.add(held, lambda count: budget.charge(count, True))[0])
            held.clear()

        def on_piece(path: str, data: bytes) -> None:
            nonlocal size
            digest.update(data)
            held.extend(data)
            size += len(data)
            if len(held) >= wire.CHUNK:
                cut()

        def on_end(path: str, is_whole: bool) -> None:
            nonlocal names, digest, size
            if held:
                cut()
            if is_whole:
                self._chunks[digest.hexdigest()] = names
                states[path] = states[path].replace(content=digest.hexdigest(), size=size)
            else:
                states[path] = PathState(path=path, kind="closed")
            names, digest, size = [], hashlib.sha256(), 0

        fetching.of_roots(client, wanted, 1 << 62, on_piece, on_end)
