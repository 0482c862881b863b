"""Shows changes as a unified diff, and fingerprints what was shown for ``apply`` to hold to."""

from __future__ import annotations

import difflib
import errno
import hashlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..client import files
from ..config.mounts import WORKSPACE
from ..config.parsing import show_size
from ..system.names import objection
from . import folder
from .changes import Change, visible
from .mirror import Mirror

MAX_FILE = 2 << 20
"""A larger file is only summarised."""
MAX_READ = 64 << 20
MAX_LINES, MAX_LINES_IF_NAMED, MAX_LINES_IN_ALL = 200, 5000, 5000
MAX_LINE = 2000
MAX_COMPARED = 3000
"""Lines between the first and the last difference. difflib's time can grow with their cube."""
MAX_FILES = 500
DELETED = "deleted"


def fingerprint(digest: str, size: int) -> str:
    return f"{size}:{digest}"


def matches(shown: str, digest: str, size: int) -> bool:
    """Of a file that was too large to show, only the size was reviewed."""
    return shown in (fingerprint(digest, size), fingerprint("", size))


def render(
    mirror: Mirror, root: Path, changes: Sequence[Change], named: Collection[str]
) -> tuple[str, dict[str, str]]:
    """Return the text, and the fingerprint of each change that it has."""
    lines: list[str] = []
    shown: dict[str, str] = {}
    bytes_left = MAX_READ
    for change in changes[:MAX_FILES]:
        path, new, size = change.path, b"", 0
        if change.kind != "deleted":
            content, size = _read_new(mirror, path, min(MAX_FILE, bytes_left))
            new, bytes_left = content or b"", bytes_left - len(content or b"")
            digest = "" if content is None else hashlib.sha256(content).hexdigest()
            shown[path] = fingerprint(digest, size)
        else:
            shown[path] = DELETED
        old, old_size = _read_old(root, path)
        name = visible(path).replace("\t", "\\t")
        lines.append(f"--- {'/dev/null' if old_size is None else f'a/{name}'}")
        lines.append(f"+++ {'/dev/null' if change.kind == 'deleted' else f'b/{name}'}")
        if path in mirror.conflicts:
            lines.append("\\ Conflict: the host's file has changed too, and is the one compared.")
        before, after = _text(old, old_size or 0), _text(new, size)
        if before is None or after is None:
            sizes = [show_size(each) for each in (old_size, size) if each]
            large = max(size, old_size or 0) > len(max(old, new, key=len))
            what = "Too large to show" if large else "Not text"
            lines.append(f"\\ {what}: {change.kind}, {' to '.join(sizes)}.")
            continue
        limit = MAX_LINES_IF_NAMED if path in named else MAX_LINES
        limit = max(min(limit, MAX_LINES_IN_ALL - len(lines)), 0)
        body = list(_hunks(before, after))
        lines += [_shown_line(line) for line in body[:limit]]
        if len(body) > limit:
            how = "Download it to read it whole." if named == {path} else "Name it to see more."
            lines.append(f"\\ Cut: {len(body) - limit:,} more lines are not shown. {how}")
    if len(changes) > MAX_FILES:
        lines.append(f"\\ Cut: {len(changes) - MAX_FILES:,} more files are not shown.")
        # They were counted, and no more. Their sizes are what the sandbox says now.
        for change in changes[MAX_FILES:]:
            seen = mirror.seen.get(change.path)
            is_there = seen and change.kind != "deleted"
            shown[change.path] = fingerprint("", seen.size) if seen and is_there else DELETED
    return "".join(f"{line}\n" for line in lines), shown


def _read_new(mirror: Mirror, path: str, limit: int) -> tuple[bytes | None, int]:
    size = mirror.seen[path].size
    if size > limit:
        return None, size
    try:
        content = files.read(mirror.client, f"{WORKSPACE}/{path}", limit)
    except OSError as error:
        if error.errno not in (errno.EFBIG, errno.EACCES):
            raise
        return None, size
    return content, len(content)


def _read_old(root: Path, path: str) -> tuple[bytes, int | None]:
    if objection(path):
        return b"", None
    try:
        if (root / path).parent.resolve() != (root / path).parent:
            return b"", None
        with folder.open_file(root / path) as file:
            size = file.seek(0, 2)
            file.seek(0)
            return (file.read(MAX_FILE) if size <= MAX_FILE else b""), size
    except OSError:
        return b"", None


def _text(data: bytes, size: int) -> str | None:
    """Return None for a file that wasn't read, or isn't text."""
    if len(data) < size:
        return None
    # No other encoding is guessed, which could show a script as other text than would run.
    text = data.decode(errors="surrogateescape")
    if sum("\udc80" <= character <= "\udcff" for character in text[:4000]) > 1000:
        return None
    return None if "\0" in text[:8000] else text


def _hunks(before: str, after: str) -> Iterator[str]:
    if all(text.count("\r\n") == text.count("\n") for text in (before, after)):
        before, after = before.replace("\r\n", "\n"), after.replace("\r\n", "\n")
    old, new = _lines(before), _lines(after)
    if old == new:
        yield "\\ The text is the same." if old else "\\ An empty file."
        return
    start = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    start = min(len(old), len(new)) if start is None else start
    pairs = zip(reversed(old[start:]), reversed(new[start:]), strict=False)
    end = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(old), len(new)) - start)
    start, end = max(start - 3, 0), max(end - 3, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > MAX_COMPARED:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = list(map(list, difflib.SequenceMatcher(None, old, new).get_grouped_opcodes()))
    for group in groups:
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield f"@@ -{_range(start + a, a_end - a)} +{_range(start + b, b_end - b)} @@"
        for tag, a, a_end, b, b_end in group:
            if tag == "equal":
                yield from _marked(" ", old[a:a_end])
            else:
                yield from _marked("-", old[a:a_end])
                yield from _marked("+", new[b:b_end])


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line. Any other break is spelled out, so it can't fake one."""
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([rest] if rest else [])


def _marked(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield sign + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _range(start: int, count: int) -> str:
    return f"{start + 1}" if count == 1 else f"{start + bool(count)},{count}"


def _shown_line(line: str) -> str:
    if len(line) <= MAX_LINE:
        return visible(line)
    more = len(line) - MAX_LINE
    return f"{visible(line[:MAX_LINE])}\n\\ Cut: that line has {more:,} more characters."
