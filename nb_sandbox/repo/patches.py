"""Reads a unified diff as people and models write one. No I/O.

Git believes a hunk's counts, and drops in silence the lines past them. Here the lines are believed.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..system import text as encodings
from .errors import PatchError

MAX_PATCH = 32 << 20

_HUNK = re.compile(rb"@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d+(?:,(\d{1,9}))?")
_FIRST_HEADER = re.compile(rb"^([ \t]*)(?:diff --git |--- \S.*\n[ \t]*\+\+\+ ).*", re.MULTILINE)
_BOUNDARY = re.compile(rb"@@|```|diff -|Index: |Only in |Binary files |From [0-9a-f]{40,64} ")
_GIT_HEADER = re.compile(rb"(?:old|new|new file|deleted file) mode |(?:rename|copy) (?:from|to) ")
_EPOCH = re.compile(rb"\t(?:1970-01-01|1969-12-31) ")
_BULLET = re.compile(rb"[-+] \S|-- ?$|-{3,}$")


@dataclass
class Hunk:
    start: int | None
    """The line that its header names, counted from 1."""
    lines: list[tuple[bytes, bytes]]
    """Each line's sign, and its text with its ending."""


@dataclass
class Change:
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


def parse(patch: str | bytes) -> list[Change]:
    lines = _lines(patch)
    changes: list[Change] = []
    at, in_header, in_mail = 0, False, False
    while at < len(lines):
        line, end = lines[at], at + 1
        if line.startswith(b"diff --git "):
            changes.append(Change())
            in_header = True
        elif _names_files(lines, at):
            if not in_header:
                changes.append(Change())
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
        data = encodings.to_utf8(data, strict=True)
    except UnicodeError as error:
        raise PatchError(f"The patch is not valid text: {error}.") from None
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


def _take_names(change: Change, *lines: bytes) -> None:
    names = [unquoted(line[4:].partition(b"\t")[0].strip()) for line in lines]
    change.old, change.new = (
        None if name == b"/dev/null" or _EPOCH.search(line) else name
        for name, line in zip(names, lines, strict=True)
    )
    (old_top, _, old_rest), (new_top, _, new_rest) = (name.partition(b"/") for name in names)
    change.prefixed = old_top != new_top and old_rest == new_rest


def unquoted(name: bytes) -> bytes:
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
