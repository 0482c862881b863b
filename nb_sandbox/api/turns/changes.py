"""What a turn has done to the files, as a list of ``Change`` and as a diff."""

from __future__ import annotations

import errno
import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ...client import fetching
from ...client.client import Client
from ...config.mounts import HOME, WORKSPACE
from ...errors import TransferError
from ...project import diff
from ...project.changes import Change, Kind, is_under, parents, visible, within
from ...protocol.file_messages import OVERHEAD
from ...protocol.project_messages import CACHE_MARKER, ENVIRONMENT_MARKERS, PathState
from .kept_files import KeptFiles

_WORKSPACE, _HOME = WORKSPACE[1:], HOME[1:]


def shown(path: str) -> str:
    """A path of ``KeptFiles`` as a shell in /workspace would take it."""
    if within(path, _HOME):
        return f"~{path.removeprefix(_HOME)}"
    name = path.removeprefix(_WORKSPACE)[1:]
    return f"./{name}" if within(name, "~") else name or "."


def _unshown(given: str, start: str = WORKSPACE) -> str:
    whole = HOME + given[1:] if within(given, "~") else posixpath.join(start, given)
    return posixpath.normpath(whole).lstrip("/")


class TurnChanges:
    """Made for one request. ``now`` has the paths that differ from those that are kept."""

    def __init__(self, files: KeptFiles, now: Mapping[str, PathState]) -> None:
        self._files, self._then, self._now = files, files.then, now

    def listed(self, scopes: Collection[str] = ("",)) -> list[Change]:
        """Files and links. Caches are left out, and a tool's folder counts as one, unless named."""
        found: dict[str, Change] = {}
        named = {each for scope in scopes for each in (scope, *parents(scope))}
        for path in self._now:
            if not (is_under(path, scopes) and (change := self._change(path))):
                continue
            for folder in reversed([each for each in parents(path) if each not in named]):
                if self._is_a_tools(folder):
                    was, now = folder in self._then, self._now.get(folder)
                    kind = _kind(was, not now or now.kind == "folder")
                    found[f"{folder}/"] = Change(f"{shown(folder)}/", kind)
                    break
                if self._is_cache(folder):
                    break
            else:
                found[path] = change
        self._pair_moves(found)
        return [found[path] for path in sorted(found, key=lambda path: (within(path, _HOME), path))]

    def diff(self, client: Client, paths: Sequence[str]) -> str:
        def read_old(name: str) -> tuple[bytes, int | None]:
            then = self._then.get(path := _unshown(name))
            if not then or then.kind not in ("file", "link"):
                return b"", None
            if then.kind == "link":
                return _as_text(then)
            return b"".join(self._files.read(path) if then.size <= diff.MAX_FILE else ()), then.size

        def read_new(name: str, most: int) -> tuple[bytes, int]:
            now = self._now[_unshown(name)]
            if now.kind == "link":
                return _as_text(now)
            if now.size > most:
                return b"", now.size
            data = _read(client, now.path, most)
            return data, len(data)

        scopes = {scope for path in paths for scope in _scopes(path, client.cwd)}
        changes = self.listed(scopes or {""})
        single = [change for change in changes if not change.path.endswith("/")]
        named = set(map(shown, scopes))
        text, _ = diff.unified(single, named, read_old, read_new, client.policy.max_value)
        for change in [each for each in changes if each.path.endswith("/")][: diff.MAX_FILES]:
            text += f"\\ Not shown: {change}. Name it to see its files.\n"
        return diff.masked(text, client.masks.copy())

    def _change(self, path: str) -> Change | None:
        then, now = self._then.get(path), self._now[path]
        was, has = (bool(each and each.kind in ("file", "link")) for each in (then, now))
        if not (was or has) or (then and then.kind == "closed"):
            return None
        if then and then.mode == now.mode and not self._files.is_replaced(now):
            return None
        is_news = has and now.executable != bool(then and then.executable)
        return Change(shown(path), _kind(was, has), executable=now.executable if is_news else None)

    def _pair_moves(self, found: dict[str, Change]) -> None:
        """A deleted file has moved to a new one that has its bytes."""
        deleted = defaultdict(list)
        for path in sorted(found, reverse=True):
            then = self._then.get(path)
            if found[path].kind == "deleted" and then and then.kind == "file" and then.size:
                deleted[then.content].append(path)
        for path in sorted(found):
            now = self._now.get(path)
            if found[path].kind == "added" and now and now.kind == "file" and deleted[now.content]:
                source = deleted[now.content].pop()
                is_news = now.executable != self._then[source].executable
                executable = now.executable if is_news else None
                found[path] = replace(found[path], moved_from=shown(source), executable=executable)
                found[source] = replace(found[source], moved_to=shown(path))

    def _is_a_tools(self, folder: str) -> bool:
        if folder == f"{_HOME}/.local" or posixpath.basename(folder) in (".git", "node_modules"):
            return True
        return any(self._holds(folder, marker) for marker in ENVIRONMENT_MARKERS)

    def _is_cache(self, folder: str) -> bool:
        if folder == f"{_HOME}/.cache" or posixpath.basename(folder) == "__pycache__":
            return True
        return self._holds(folder, CACHE_MARKER)

    def _holds(self, folder: str, marker: str) -> bool:
        """A marker can't hide all of /workspace or the home."""
        path = f"{folder}/{marker}"
        return folder not in (_WORKSPACE, _HOME) and (path in self._then or path in self._now)


def _kind(was: bool, has: bool) -> Kind:
    return "changed" if was and has else "added" if has else "deleted"


def _scopes(given: str, cwd: str) -> list[str]:
    """A path starts at /workspace or at the cwd."""
    options = (_unshown(given, start) for start in (WORKSPACE, cwd))
    if scopes := [path for path in options if within(path, _WORKSPACE) or within(path, _HOME)]:
        return scopes
    raise TransferError(f"{visible(given)} is outside /workspace and the home, which a turn keeps.")


def _as_text(link: PathState) -> tuple[bytes, int]:
    data = f"A link to {visible(link.content)}\n".encode()
    return data, len(data)


def _read(client: Client, path: str, most: int) -> bytes:
    data, endings = bytearray(), list[bool]()
    fetching.of_roots(
        client,
        [path],
        most + OVERHEAD,
        on_piece=lambda _, piece: data.extend(piece),
        on_end=lambda _, is_whole: endings.append(is_whole),
    )
    if not all(endings):
        raise OSError(errno.EIO, "It can't be read", path)
    return bytes(data)
