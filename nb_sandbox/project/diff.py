"""Shows changes as a unified diff, and fingerprints what was shown for ``apply`` to hold to."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..client import files
from ..client.masks import Masks
from ..config.mounts import WORKSPACE
from ..config.parsing import show_size
from ..system.names import objection
from . import folder
from .changes import Change, visible
from .mirror import Mirror
from .plain_data import is_plain_data

MAX_FILE = 2 << 20
"""A larger file is only summarised."""
MAX_READ = 64 << 20
MAX_LINES, MAX_LINES_IF_NAMED, MAX_LINES_IN_ALL = 200, 5000, 5000
MAX_LINE = 2000
MAX_COMPARED = 3000
"""Lines between the first and the last difference. difflib's time can grow with their cube."""
MAX_FILES = 500
DELETED = "deleted"


@dataclass(frozen=True)
class Diff:
    text: str
    shown: dict[str, str]
    """The fingerprint of each change, also of those that the text has no room for."""
    is_whole: bool
    digest: str = ""
    """Of all that a yes to this diff agrees to."""


def fingerprint(digest: str, size: int, executable: bool) -> str:
    return f"{size}:{digest}{':x' * executable}"


def masked(text: str, masks: Masks) -> str:
    """Hide private values, and say whose they were. ``masks`` has nothing ``used`` yet."""
    text = masks.mask(text)
    names = ", ".join(sorted(masks.used))
    return f"{text}\\ Here, *** stands for the value of {names}.\n" if names else text


def render(mirror: Mirror, root: Path, changes: Sequence[Change], named: Collection[str]) -> Diff:
    shown = {change.path: DELETED for change in changes if change.kind == "deleted"}

    def read_new(path: str, most: int) -> tuple[bytes, int]:
        if (seen := mirror.seen[path]).size > most:
            return b"", seen.size
        new = files.read(mirror.client, f"{WORKSPACE}/{path}", most)
        shown[path] = fingerprint(hashlib.sha256(new).hexdigest(), len(new), seen.executable)
        return new, len(new)

    read_old, max_value = partial(_read_old, root), mirror.client.policy.max_value
    text, is_whole = unified(changes, named, read_old, read_new, max_value)
    # Of what was not read, the sandbox claims a digest, and apply holds the bytes to that.
    unread = [mirror.seen[change.path] for change in changes if change.path not in shown]
    room = files.free_space(str(root))
    digests = mirror.digests(seen.path for seen in unread if seen.size <= room)
    for seen in unread:
        shown[seen.path] = fingerprint(digests.get(seen.path, ""), seen.size, seen.executable)
    return Diff(text, shown, is_whole)


def unified(
    changes: Sequence[Change],
    named: Collection[str],
    read_old: Callable[[str], tuple[bytes, int | None]],
    read_new: Callable[[str, int], tuple[bytes, int]],
    max_value: int,
) -> tuple[str, bool]:
    """Return the text, which is yet to be masked, and whether it shows all.

    Each reader gives a file's bytes and its size, and no bytes if it is too large: for ``read_old``
    over ``MAX_FILE``, and for ``read_new`` over the size that it is given.
    """
    lines: list[str] = []
    renamed = {change.moved_from for change in changes if _reads_as_rename(change)}
    renamed -= {change.path for change in changes if change.conflict}
    entries = [change for change in changes if change.path not in renamed]
    bytes_left, is_whole = MAX_READ, len(entries) <= MAX_FILES
    for change in entries[:MAX_FILES]:
        path, new, size = change.path, b"", 0
        source = change.moved_from if change.moved_from in renamed else path
        old, old_size = read_old(source)
        lines += _heading(change, source if old_size is not None else "")
        if change.kind != "deleted":
            try:
                new, size = read_new(path, min(MAX_FILE, bytes_left, max_value or MAX_FILE))
            except OSError:
                lines.append("\\ It can't be read now.")
                is_whole = False
                continue
            bytes_left -= len(new)
        before, after = _text(old, old_size or 0), _text(new, size)
        if after is None and old == new != b"":
            lines.append("\\ The bytes are the same.")
            continue
        if before is None or after is None:
            sizes = [show_size(each) for each in (old_size, size) if each]
            large = max(size, old_size or 0) > len(max(old, new, key=len))
            what = "Too large to show" if large else "Not text"
            lines.append(f"\\ {what}: {change.kind}, {' to '.join(sizes)}.")
            is_whole = False
            continue
        limit = MAX_LINES_IF_NAMED if path in named or source in named else MAX_LINES
        limit = max(min(limit, MAX_LINES_IN_ALL - len(lines)), 0)
        body = list(_hunks(before, after))
        lines += [_shown_line(line) for line in body[:limit]]
        if len(body) > limit:
            how = "Download it to read it whole." if named == {path} else "Name it to see more."
            lines.append(f"\\ Cut: {len(body) - limit:,} more lines are not shown. {how}")
        is_whole &= len(body) <= limit and all(len(line) <= MAX_LINE for line in body)
    if len(entries) > MAX_FILES:
        lines.append(f"\\ Cut: {len(entries) - MAX_FILES:,} more files are not shown.")
    return "".join(f"{line}\n" for line in lines), is_whole


def _reads_as_rename(change: Change) -> bool:
    """Data that has become something to run is shown whole, since it was never read as that."""
    is_disguised = change.must_be_named and is_plain_data(change.moved_from)
    is_new = change.kind == "added" and not change.conflict
    return bool(change.moved_from) and is_new and not is_disguised


def _heading(change: Change, source: str) -> list[str]:
    """``source`` is the host's file that is compared, if any. Moves and modes read as in git."""
    old, new = (visible(path).replace("\t", "\\t") for path in (source, change.path))
    lines = []
    if change.executable is not None:
        before, now = ("100644", "100755") if change.executable else ("100755", "100644")
        lines += [f"old mode {before}", f"new mode {now}"] if source else [f"new file mode {now}"]
    if source not in ("", change.path):
        lines += [f"rename from {old}", f"rename to {new}"]
    if lines:
        lines.insert(0, f"diff --git a/{old or new} b/{new}")
    lines.append(f"--- a/{old}" if source else "--- /dev/null")
    lines.append("+++ /dev/null" if change.kind == "deleted" else f"+++ b/{new}")
    if change.conflict:
        lines.append("\\ Conflict: the host's file has changed too, and is the one compared.")
    return lines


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
