"""The session snapshot: env, cwd, umask, and the shell's variables, functions and aliases."""

from __future__ import annotations

import os
import re

from ..protocol import wire
from ..protocol.messages import MAX_VARIABLE, GuestNotice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Mapping, Optional, Tuple

    Changes = Dict[str, Dict[str, Optional[str]]]
    Mark = Tuple[Dict[str, Dict[str, str]], Dict[str, str]]

FORMAT = 2
"""A snapshot is JSON: ``format``, ``changes`` (for each table), and since format 2 ``masked``.

That lists the changes that hold a forwarded value, as ``[table, parts]``. The parts make up
``name=text``, and every second one is the name of the variable whose value belongs there.
"""
TABLES = ("env", "variables", "functions", "aliases", "place")
"""Each maps names to text. ``place`` holds ``cwd``, ``umask`` and, with bash, ``shopt``."""

MAX_ENVIRONMENT = 1 << 20


def difference(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    if before == after:
        return {}
    changes: dict[str, str | None] = {name: None for name in before if name not in after}
    changes.update((name, text) for name, text in after.items() if before.get(name) != text)
    return changes


class GuestSession:
    """Calls start from the tables and hand back their changes, so overlapping calls merge.

    A table is replaced, never changed in place, so a reference to it is a copy.
    """

    def __init__(self, env: dict[str, str], cwd: str, notices: list[GuestNotice]) -> None:
        self.tables: dict[str, dict[str, str]] = {name: {} for name in TABLES}
        self.tables.update(env=env, place={"cwd": cwd, "umask": "0022"})
        self.version = 0
        self.secrets: dict[str, str] = {}
        self._notices = notices
        self._first = self.tables
        self._image = env
        self._exported = 0

    @property
    def env(self) -> dict[str, str]:
        return self.tables["env"]

    @property
    def cwd(self) -> str:
        return self.tables["place"]["cwd"]

    @property
    def umask(self) -> int:
        return int(self.tables["place"]["umask"], 8)

    def path(self, path: str) -> str:
        """A path of the user's, which may start with ``~`` or be relative to the cwd."""
        if path == "~" or path.startswith("~/"):
            path = self._first["env"]["HOME"] + path[1:]
        return os.path.join(self.cwd, path)

    def enter(self, cwd: str | None = None) -> str:
        """The folder to run in: the one asked for, or the session's, moved up if it has gone."""
        if cwd is not None:
            os.chdir(self.path(cwd))
            os.chdir("/")
            return os.path.normpath(self.path(cwd))
        cwd = self.cwd
        while cwd != "/" and not os.access(cwd + "/.", os.X_OK):
            cwd = os.path.dirname(cwd)
        if cwd != self.cwd:
            self._notices.append(GuestNotice(code="cwd_gone", subject=self.cwd, detail=cwd))
            self.apply({"place": {"cwd": cwd}})
        return cwd

    def apply(self, changes: Changes) -> None:
        tables = dict(self.tables)
        for table, changed in changes.items():
            if changed:
                merged = {**tables[table], **changed}
                tables[table] = {name: text for name, text in merged.items() if text is not None}
        if tables == self.tables:
            return
        if changes.get("env"):
            tables["env"] = self._fitting(tables["env"])
        env = tables["env"]
        tables["variables"] = {k: v for k, v in tables["variables"].items() if k not in env}
        self.tables = tables
        self.version += 1

    def settle(self) -> None:
        """Take the present state as the start, which a snapshot only records changes from."""
        self._first, self._image = self.tables, self.env
        self._exported = self.version

    def provide(self, env: Mapping[str, str | None]) -> None:
        """Set variables that come from the policy. No snapshot holds them.

        None brings back the image's value, and what a cell has set stays.
        """
        env = {k: self._image.get(k) if v is None else v for k, v in env.items()}
        before = self._first["env"]
        first = {**before, **env}
        self._first = {**self._first, "env": {k: v for k, v in first.items() if v is not None}}
        self.apply({"env": {k: v for k, v in env.items() if self.env.get(k) == before.get(k)}})

    def change_defaults(self, env: Mapping[str, str | None]) -> None:
        """As if the sandbox had started with these, or without. What a cell has set stays."""
        merged = {**self._image, **env}
        self._image = {name: text for name, text in merged.items() if text is not None}
        self.provide(env)

    def widen_path(self, folder: str, folders: list[str]) -> None:
        """Put ``folders`` in the place of one on PATH, whoever has set that."""

        def widened(env: Mapping[str, str]) -> str:
            parts = [p for p in env.get("PATH", "").split(":") if p == folder or p not in folders]
            at = parts.index(folder) if folder in parts else 0
            return ":".join(parts[:at] + folders + [p for p in parts[at:] if p != folder])

        present = widened(self.env)
        self.change_defaults({"PATH": widened(self._first["env"])})
        self.apply({"env": {"PATH": present}})

    def change_first_cwd(self, cwd: str) -> None:
        """A session that is still where it started moves there."""
        first = self._first["place"]
        self._first = {**self._first, "place": {**first, "cwd": cwd}}
        if self.cwd == first["cwd"]:
            self.apply({"place": {"cwd": cwd}})

    def export(self) -> bytes | None:
        """Return the snapshot if it has changed. It holds no forwarded value."""
        if self._exported == self.version:
            return None
        self._exported = self.version
        changes: Changes = {table: {} for table in TABLES}
        masked = []
        for table in TABLES:
            for name, text in difference(self._first[table], self.tables[table]).items():
                parts = self._split_at_secrets(name if text is None else f"{name}={text}")
                if len(parts) > 1:
                    masked.append([table, parts])
                else:
                    changes[table][name] = text
        snapshot = wire.dump({"format": FORMAT, "changes": changes, "masked": masked})
        if len(snapshot) <= wire.MAX_FRAME:
            return snapshot
        self._notices.append(GuestNotice(code="snapshot_too_large"))
        return None

    def restore(self, snapshot: bytes) -> None:
        """Go back to a snapshot, or with none to the start. A damaged one only leaves a notice."""
        try:
            changes = self._read(snapshot) if snapshot else {}
        except (wire.ProtocolError, ValueError, LookupError, TypeError, AttributeError):
            self._notices.append(GuestNotice(code="snapshot_damaged"))
            return
        self.tables = self._first
        self.version += 1
        self.apply(changes)

    def mark(self) -> Mark:
        return self.tables, self._first["env"]

    def go_back(self, mark: Mark) -> None:
        """What the policy has provided or withdrawn since then stays so."""
        self.tables, first = mark
        self.version += 1
        provided = difference(first, self._first["env"])
        self.apply({"env": {k: v for k, v in provided.items() if self.env.get(k) == first.get(k)}})

    def _split_at_secrets(self, text: str) -> list[str]:
        names = {value: name for name, value in self.secrets.items() if value in text}
        if not names:
            return [text]
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        parts = re.split(f"({pattern})", text)
        parts[1::2] = [names[value] for value in parts[1::2]]
        return parts

    def _read(self, snapshot: bytes) -> Changes:
        stored = wire.load(snapshot)
        if stored["format"] not in range(1, FORMAT + 1):
            raise ValueError("another format")
        changes: Changes = {table: stored["changes"][table] for table in TABLES}
        for table, parts in stored.get("masked", ()):
            self._unmask(changes[table], parts)
        return checked(changes)

    def _unmask(self, changed: dict[str, str | None], parts: list[Any]) -> None:
        given = {**self._first["env"], **self.secrets}
        missing = [name for name in parts[1::2] if name not in given]
        if missing:
            what = parts[0].partition("=")[0]
            notice = GuestNotice(code="snapshot_needs_secret", subject=what, detail=missing[0])
            self._notices.append(notice)
            return
        parts[1::2] = [given[name] for name in parts[1::2]]
        name, assigned, text = "".join(parts).partition("=")
        changed[name] = text if assigned else None

    def _fitting(self, env: dict[str, str]) -> dict[str, str]:
        sizes = {name: len(os.fsencode(name + text)) + 2 for name, text in env.items()}
        total = sum(sizes.values())
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if sizes[name] <= MAX_VARIABLE and total <= MAX_ENVIRONMENT:
                break
            total -= sizes[name]
            del env[name]
            size = f"{sizes[name] >> 10} kB"
            self._notices.append(
                GuestNotice(code="variable_too_large", subject=name[:80], detail=size)
            )
        return env


def checked(changes: Changes) -> Changes:
    """Raise ``ValueError`` for changes that would keep programs from starting."""
    for table, changed in changes.items():
        for name, text in changed.items():
            if b"\0" in os.fsencode(name + (text if text is not None else "")):
                raise ValueError("a NUL character")
            if table == "env" and (not name or "=" in name):
                raise ValueError("a bad name")
    place = changes.get("place", {})
    cwd, umask = place.get("cwd", "/") or "", place.get("umask", "0") or ""
    if not cwd.startswith("/") or not 0 <= int(umask, 8) <= 0o777:
        raise ValueError("a bad place")
    return changes
