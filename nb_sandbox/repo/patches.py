"""Reads a unified diff as people and models write one, and fits each hunk to its file. No I/O.

Git believes a hunk's counts, and drops in silence the lines past them. Here the lines are believed,
and git is given an exact patch in place of the one that was written.
"""

from __future__ import annotations

import codecs
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ..protocol.text import one_line
from ..system.text import decode
from .checkout import RepoError

MAX_PATCH = 32 << 20

_HUNK = re.compile(rb"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d+(?:,(\d{1,9}))?")
_FIRST_HEADER = re.compile(rb"^([ \t]*)(?:diff --git |--- \S.*\n[ \t]*\+\+\+ ).*", re.MULTILINE)
_BOUNDARY = re.compile(rb"@@|```|diff -|Index: |Only in |Binary files |From [0-9a-f]{40,64} ")
_GIT_HEADER = re.compile(rb"(?:old|new|new file|deleted file) mode |(?:rename|copy) (?:from|to) ")
_EPOCH = re.compile(rb"\t(?:1970-01-01|1969-12-31) ")
_BULLET = re.compile(rb"[-+] \S|-- ?$|-{3,}$")

Read = Callable[[bytes], bytes | None]
"""Gives a file's content, or None if there is no such file."""
Edit = tuple[int, int, list[bytes]]
"""A range of a file's lines, and what replaces it."""

MAX_TEXT = 128 << 20
MAX_CPU_SECONDS = 30.0
"""A small patch can be made to cost far more than its size, and the host does this work."""

_NOT_A_FILE = re.compile(rb"(?:index \S+|[a-z ]*mode) 1[26]0000")
"""Git's modes of a link and a submodule."""


class PatchError(RepoError):
    """A patch was refused, and no file was changed."""


@dataclass
class Hunk:
    start: int | None
    """The line that its header names, counted from 1."""
    lines: list[tuple[bytes, bytes]]
    """Each line's sign, and its text with its ending."""


@dataclass
class FilePatch:
    """What a patch does to one file. A name is None for /dev/null, and empty if it is not given."""

    raw: list[bytes] = field(default_factory=list)
    old: bytes | None = b""
    new: bytes | None = b""
    hunks: list[Hunk] = field(default_factory=list)
    prefixed: bool = False
    """The names differ in their first folder only, as those of ``diff -r old new`` do."""

    @property
    def headers(self) -> list[bytes]:
        """Git's lines about modes, renames and copies."""
        return [line for line in self.raw if _GIT_HEADER.match(line)]


def parse(patch: str | bytes) -> list[FilePatch]:
    lines = _lines(patch)
    changes: list[FilePatch] = []
    at, in_header, in_mail = 0, False, False
    while at < len(lines):
        line, end = lines[at], at + 1
        if line.startswith(b"diff --git "):
            changes.append(FilePatch())
            in_header = True
        elif _names_files(lines, at):
            if not in_header:
                changes.append(FilePatch())
            _take_names(changes[-1], line, lines[at + 1])
            end, in_header = at + 2, False
        elif line.startswith(b"@@"):
            if not changes or changes[-1].old == b"":
                raise PatchError("A hunk names no file. Put --- a/PATH and +++ b/PATH above it.")
            while end < len(lines) and not (_BOUNDARY.match(lines[end]) or _starts(lines, end)):
                end += 1
            changes[-1].hunks.append(_hunk(line, lines[at + 1 : end]))
        elif line.startswith(b"Binary files ") and line.endswith(b" differ"):
            raise PatchError(
                "The patch lacks a binary file's data. Make it with git diff --binary."
            )
        elif not in_header or _BOUNDARY.match(line):
            in_mail |= line.startswith(b"From ")
            if changes and line[:1] in (b"+", b"-") and not (in_mail or _BULLET.match(line)):
                raise PatchError(f"Line {end} of the patch is a change that belongs to no hunk.")
            at, in_header = end, False
            continue
        changes[-1].raw += lines[at:end]
        at = end
    if not changes:
        raise PatchError("This is no unified diff: it has no --- a/PATH and +++ b/PATH lines.")
    return changes


def _lines(patch: str | bytes) -> list[bytes]:
    if not isinstance(patch, str | bytes):
        raise TypeError(f"A patch is text or bytes, not a {type(patch).__name__}.")
    if len(patch) > MAX_PATCH:
        raise PatchError("The patch is over the limit of 32 MB. Send large files with upload.")
    try:
        data = patch.encode(errors="surrogateescape") if isinstance(patch, str) else patch
    except UnicodeError as error:
        raise PatchError(f"The patch is not valid text: {error}.") from None
    try:
        data = decode(data, strict=True).encode()
    except UnicodeError:
        # Its lines are those of files that aren't Unicode either, and must keep their bytes.
        data = data.removeprefix(codecs.BOM_UTF8)
    if not data.strip():
        raise PatchError("The patch is empty.")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    lines = data.removesuffix(b"\n").split(b"\n")
    # A CR after a line of a file may be the file's. After a header, it can only be an editor's.
    headers = (line for line in lines if line.lstrip().startswith((b"diff --git ", b"@@ -")))
    first = _FIRST_HEADER.search(data)
    if (first and first[0].endswith(b"\r")) or next(headers, b"").endswith(b"\r"):
        lines = [line.rstrip(b"\r") for line in lines]
    return [line.removeprefix(first[1]) for line in lines] if first and first[1] else lines


def _names_files(lines: list[bytes], at: int) -> bool:
    return lines[at].startswith(b"--- ") and b"".join(lines[at + 1 : at + 2]).startswith(b"+++ ")


def _starts(lines: list[bytes], at: int) -> bool:
    """Within a hunk, the same two lines could remove "-- a" and add "++ b"."""
    if not _names_files(lines, at):
        return False
    return next((line for line in lines[at + 2 : at + 5] if line.strip()), b"").startswith(b"@@")


def _take_names(change: FilePatch, *lines: bytes) -> None:
    names = [_unquoted(line[4:].partition(b"\t")[0].strip()) for line in lines]
    change.old, change.new = (
        None if name == b"/dev/null" or _EPOCH.search(line) else name
        for name, line in zip(names, lines, strict=True)
    )
    (old_top, _, old_rest), (new_top, _, new_rest) = (name.partition(b"/") for name in names)
    change.prefixed = old_top != new_top and old_rest == new_rest


def _unquoted(name: bytes) -> bytes:
    if not (name.startswith(b'"') and name.endswith(b'"')):
        return name
    letters = dict(zip(b'abfnrtv"\\', b'\a\b\f\n\r\t\v"\\', strict=True))
    return re.sub(
        rb'\\(?:([0-3][0-7]{2})|([abfnrtv"\\]))',
        lambda match: bytes([int(match[1], 8) if match[1] else letters[match[2][0]]]),
        name[1:-1],
    )


def _hunk(header: bytes, body: list[bytes]) -> Hunk:
    numbers = _HUNK.match(header)
    counted = _counted(body, int(numbers[2] or 1), int(numbers[3] or 1)) if numbers else None
    lines: list[tuple[bytes, bytes]] = []
    for line in body[: _extent(body, counted)]:
        if line.startswith(b"\\ ") and lines:
            lines[-1] = lines[-1][0], lines[-1][1].removesuffix(b"\n")
        elif line[:1] in (b" ", b"-", b"+"):
            lines.append((line[:1], line[1:] + b"\n"))
        else:
            lines.append((b" ", line + b"\n"))
    return Hunk(int(numbers[1]) if numbers else None, lines)


def _counted(body: list[bytes], old: int, new: int) -> int | None:
    """How many lines fill the header's counts, if any number does."""
    for at, line in enumerate([*body, b""]):
        if not line.startswith(b"\\ "):
            if old == new == 0:
                return at
            old, new = old - (line[:1] != b"+"), new - (line[:1] != b"-")
    return None


def _extent(body: list[bytes], counted: int | None) -> int:
    """Where a hunk ends, and blank lines, prose or a mail's signature begin.

    In doubt a line belongs to the hunk: prose then fails to match, while a dropped change would
    go unnoticed.
    """
    end, prose = counted or 0, False
    for at in range(end, len(body)):
        line = body[at]
        if line == b"-- " and re.match(rb"\d+\.\d", b"".join(body[at + 1 : at + 2])):
            break
        if line[:1] in (b"-", b"+"):
            if not (prose and _BULLET.match(line)):
                end = at + 1
        elif line[:1] in (b" ", b"\\"):
            end = at + 1 if line.strip() and not prose else end
        elif line.strip() and end:
            prose = True
    # Blank lines and prose can happen to fill counts that are too large.
    while end and body[end - 1][:1] not in (b" ", b"-", b"+", b"\\"):
        end -= 1
    return end


def exact(changes: list[FilePatch], read: Read, root: str) -> bytes:
    """Raises ``PatchError`` if any hunk has no place, or if nothing would change."""
    patched: dict[bytes, bytes | None] = {}

    def current(path: bytes) -> bytes | None:
        return patched[path] if path in patched else read(path)

    parts = []
    budget, deadline = MAX_TEXT, time.thread_time() + MAX_CPU_SECONDS
    for change in changes:
        if not change.hunks and change.old != b"" and not change.headers:
            raise PatchError(f"The patch has no @@ hunk for {_shown(change.new or change.old)}.")
        if not change.hunks or any(map(_NOT_A_FILE.match, change.raw)):
            parts.append(b"\n".join([*change.raw, b""]))
            if change.new is None and change.old:
                patched[change.old.removeprefix(b"a/")] = None
            continue
        path, target, before = _paths(change, current, os.fsencode(root + "/"))
        budget -= len(before or b"")
        if budget < 0:
            raise PatchError("The files to edit are over the limit of 128 MB. Split the patch.")
        after = _patched(before or b"", change.hunks, path, deadline)
        deleted = change.new is None or any(h.startswith(b"deleted") for h in change.headers)
        if deleted and after.strip():
            raise PatchError(f"The patch deletes {_shown(path)}, but not all of its lines.")
        patched[target] = None if deleted else after
        if before != patched[target] or change.headers:
            parts.append(_written(change, path, target, before, patched[target]))
    if not parts:
        raise PatchError("The patch is empty: it changes nothing.")
    return b"".join(parts)


def _paths(change: FilePatch, read: Read, root: bytes) -> tuple[bytes, bytes, bytes | None]:
    """The file's name before and after, and its content, which is None for a new file."""
    moved = [_unquoted(h.split(b" ", 2)[2]) for h in change.headers if h[:4] in (b"rena", b"copy")]
    names = moved[:1] or _candidates(change, root)
    for name in names:
        if name.startswith(b"/") or b".." in name.split(b"/") or b"\0" in name:
            raise PatchError(f"{_shown(name)} is not a path inside the repository.")
    adds_only = all(sign == b"+" for hunk in change.hunks for sign, _ in hunk.lines)
    from_nothing = adds_only and change.hunks[0].start == 0
    if change.old is None or any(header.startswith(b"new file") for header in change.headers):
        if read(names[0]) is not None:
            raise PatchError(f"The patch creates {_shown(names[0])}, which exists already.")
        return names[0], names[0], None
    for name in names:
        if (content := read(name)) is not None:
            return name, moved[-1] if moved else name, content
    if not from_nothing:
        raise PatchError(f"The patch changes {_shown(names[0])}, which does not exist.")
    return names[0], names[0], None


def _candidates(change: FilePatch, root: bytes) -> list[bytes]:
    """What the names may mean, likeliest first: with git's prefixes, other ones, or none."""
    names = [n.removeprefix(root).removeprefix(b"./") for n in (change.new, change.old) if n]
    if not names:
        raise PatchError("The patch has /dev/null on both sides of a change.")
    name, first = names[0], change.raw[0]
    rest = name.partition(b"/")[2]
    if first == b"diff --git " + name + b" " + name or name.startswith(b"/") or not rest:
        return names
    return [rest, *names] if change.prefixed or name[:2] in (b"a/", b"b/") else names


def _patched(content: bytes, hunks: list[Hunk], path: bytes, deadline: float) -> bytes:
    file = _File(content)
    edits: list[Edit] = []
    shift = 0
    for number, hunk in enumerate(hunks, 1):
        if time.thread_time() > deadline:
            raise PatchError("The patch takes too long to fit. Give its hunks true line numbers.")
        old = [text for sign, text in hunk.lines if sign != b"+"]
        # With no old lines, a header names the line after which to insert.
        named = None if hunk.start is None else max(hunk.start - bool(old), 0)
        try:
            at = file.locate(hunk, old, None if named is None else named + shift, edits)
        except LookupError as error:
            raise PatchError(f"Hunk {number} of {_shown(path)} does not apply: {error}") from None
        shift = shift if named is None else at - named
        edits += file.edits(hunk, old, at)
    lines, done = [], 0
    for start, end, added in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            raise PatchError(f"Two hunks of {_shown(path)} change line {start + 1}.")
        lines += [*file.lines[done:start], *added]
        done = end
    lines += file.lines[done:]
    ended = [line if line.endswith(b"\n") else line + file.ending for line in lines[:-1]]
    result = b"".join([*ended, *lines[-1:]])
    # A patch that doesn't show the byte-order mark did not mean to remove it.
    mark = codecs.BOM_UTF8
    unseen = not any(text.startswith(mark) for hunk in hunks for _, text in hunk.lines)
    return mark + result.removeprefix(mark) if result and unseen and content[:3] == mark else result


class _File:
    def __init__(self, content: bytes) -> None:
        self.lines = _split(content)
        self.ending = b"\r\n" if content.count(b"\r\n") * 2 > len(self.lines) else b"\n"
        self._texts: dict[Callable[[bytes], bytes], bytes] = {}

    def locate(self, hunk: Hunk, old: list[bytes], near: int | None, edits: list[Edit]) -> int:
        """The index of the hunk's first line. Raises ``LookupError`` with the reason."""
        if not old:
            if self.lines and (near is None or near > len(self.lines)):
                raise LookupError("it has no context, and no line number within the file.")
            return min(near or 0, len(self.lines))
        if near is not None and near >= 0 and self.lines[near : near + len(old)] == old:
            return near
        for key in (_trimmed, _loose):
            places = self._places(old, key)
            places = [at for at in places if not edits or at >= edits[-1][1]] or places
            if len(places) > 1 and near is None:
                raise LookupError(f"it fits in {len(places)} places. Give it more context.")
            if places:
                return min(places, key=lambda at: abs(at - (near or 0)))
        new = [text for sign, text in hunk.lines if sign != b"-"]
        if new and self._places(new, _trimmed):
            raise LookupError("the file has that change already.")
        known = set(map(_loose, self.lines))
        for line in old:
            if _loose(line) not in known:
                raise LookupError(f"the file has no line {_shown(line.strip())}.")
        raise LookupError(f"its lines, from {_shown(old[0].strip())} on, are not together there.")

    def edits(self, hunk: Hunk, old: list[bytes], at: int) -> list[Edit]:
        """One for each line to remove or add. Context stays as the file has it."""
        there = self.lines[at : at + len(old)]
        same_endings = [a[-2:] == b"\r\n" for a in old] == [b[-2:] == b"\r\n" for b in there]
        edits: list[Edit] = []
        for sign, text in hunk.lines:
            if sign == b"+":
                if text.endswith(b"\n") and not same_endings:
                    text = text.rstrip(b"\r\n") + self.ending
                edits.append((at, at, [text]))
                continue
            if sign == b"-":
                edits.append((at, at + 1, []))
            at += 1
        return edits

    def _places(self, lines: list[bytes], key: Callable[[bytes], bytes]) -> list[int]:
        if key not in self._texts:
            self._texts[key] = b"\n".join([b"", *map(key, self.lines), b""])
        text, wanted = self._texts[key], b"\n".join([b"", *map(key, lines), b""])
        places: list[int] = []
        line = last = 0
        found = text.find(wanted)
        # The cap keeps a file of one repeated line from taking quadratic time.
        while found >= 0 and len(places) * len(wanted) < 1 << 24:
            line, last = line + text.count(b"\n", last, found), found
            places.append(line)
            found = text.find(wanted, found + 1)
        return places


def _trimmed(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).rstrip()


def _loose(line: bytes) -> bytes:
    return b" ".join(_trimmed(line).replace("\xa0".encode(), b" ").split())


def _split(content: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _written(
    change: FilePatch, path: bytes, target: bytes, before: bytes | None, after: bytes | None
) -> bytes:
    """One hunk that replaces the whole file, which git can put in no other place."""
    source, destination = _quoted(b"a/" + path), _quoted(b"b/" + target)
    head = [b"diff --git " + source + b" " + destination, *change.headers]
    if not change.headers and None in (before, after):
        head.append(b"new file mode 100644" if before is None else b"deleted file mode 100644")
    old, new = _split(before or b""), _split(after or b"")
    if old == new:
        return b"\n".join([*head, b""])
    head += [
        b"--- " + (b"/dev/null" if before is None else source),
        b"+++ " + (b"/dev/null" if after is None else destination),
        b"@@ -%d,%d +%d,%d @@\n" % (bool(old), len(old), bool(new), len(new)),
    ]
    body = [
        sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
        for sign, lines in ((b"-", old), (b"+", new))
        for line in lines
    ]
    return b"\n".join(head) + b"".join(body)


def _quoted(name: bytes) -> bytes:
    return b'"' + re.sub(rb"[^\w/.-]", lambda match: b"\\%03o" % match[0][0], name) + b'"'


def _shown(text: bytes | None) -> str:
    return repr(one_line((text or b"").decode(errors="replace"), 200))
