"""The tools that read, write and edit a file. None puts a mask in a private value's place."""

from __future__ import annotations

import base64
import difflib
import errno
from typing import TYPE_CHECKING

from ...config.parsing import show_size
from ...control import unattended
from ...control.files import nearest_folder
from ...displays import images
from ...displays.omissions import Refused
from ...protocol.text import MASK, one_line
from ...system.excerpts import excerpt
from ...system.text import read as read_text
from .reply import MAX_IMAGES, Image, Reply, fit_image
from .signatures import InvalidCall
from .wording import listed_names, mask_note, mask_notes, with_notes

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

MAX_FILE = 16 << 20
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 9}
_FOOTER_SIZE = 100
_BYTE_ORDER_MARK = "\ufeff"


def read(
    box: Sandbox, limit: int, path: str, start_line: int = 1, end_line: int | None = None
) -> Reply:
    try:
        data = _load(box, path)
    except IsADirectoryError:
        return Reply(_listing(box, path, limit))
    if image := _image(data):
        parts, change = fit_image(box, image, MAX_IMAGES)
        if not parts:
            raise InvalidCall(change)
        said = ", ".join(filter(None, [f"An image of {show_size(len(data))}", change]))
        return Reply(f"[{said}]", images=tuple(parts))
    text = _text(path, data)[0].encode(errors="surrogateescape").decode(errors="replace")
    text, masked_names = unattended.mask(box, text.removeprefix(_BYTE_ORDER_MARK))
    if not text:
        return Reply("(an empty file)")
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if start_line > len(lines):
        raise InvalidCall(f"start_line is past the end: the file has {len(lines)} lines.")
    if end_line is not None and end_line < start_line:
        raise InvalidCall("end_line is before start_line.")
    note = f"\n[{mask_note(masked_names)}]" if masked_names else ""
    last = min(end_line or len(lines), len(lines))
    shown = _numbered(lines, start_line, last, limit - len(note))
    return Reply(shown + note if MASK in shown else shown)


def write(box: Sandbox, path: str, content: str) -> Reply:
    if objection := objection_to_write(box, path, content):
        raise InvalidCall(objection)
    box.write_file(path, content)
    return Reply(f"Wrote {len(content.encode()):,} bytes to {path}.")


def edit(box: Sandbox, path: str, old_text: str, new_text: str, replace_all: bool = False) -> Reply:
    """Every byte outside the match stays: line ends, a BOM, bytes that aren't UTF-8."""
    if not old_text:
        raise InvalidCall("old_text is empty. To create a file, use write_file.")
    if old_text == new_text:
        raise InvalidCall("old_text and new_text are the same, so there is nothing to change.")
    text, encoding = _text(path, _load(box, path))
    # read_file shows no CR, so the model can't know of it.
    if "\r\n" in text and (text.count("\r\n") == text.count("\n") or old_text not in text):
        old_text, new_text = (
            each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old_text, new_text)
        )
    first = text.find(old_text)
    if first < 0:
        hint = _hint(box, text, old_text)
        raise InvalidCall(f"old_text is not in {path}, so nothing was changed. {hint}")
    count, line = text.count(old_text), text.count("\n", 0, first) + 1
    if not replace_all and text.find(old_text, first + 1) >= 0:
        raise InvalidCall(
            f"old_text is in {max(count, 2)} places, the first at line {line}, so nothing was "
            "changed. Include more of the text around it, or set replace_all."
        )
    if len(text) + count * (len(new_text) - len(old_text)) > MAX_FILE:
        raise InvalidCall(f"That would make the file larger than {show_size(MAX_FILE)}.")
    edited = text.replace(old_text, new_text)
    if MASK in new_text and (objection := _objection(box, path, text, edited)):
        raise InvalidCall(objection)
    box.write_file(path, edited.encode(encoding, "surrogateescape"))
    where = f"{count} places, from line {line}" if count > 1 else f"line {line}"
    return Reply(f"Edited {path} at {where}.")


def _objection(box: Sandbox, path: str, before: str, after: str) -> str | None:
    """Return why the file must not change so, if a mask would take a private value's place."""
    if MASK not in after:
        return None
    masked_before, names = unattended.mask(box, before)
    masked_after = unattended.mask(box, after)[0]
    hidden_before = masked_before.count(MASK) - before.count(MASK)
    hidden_after = masked_after.count(MASK) - after.count(MASK)
    if not names or hidden_after >= max(hidden_before, 1):
        return None
    return (
        f"Nothing was changed: {path} holds the private value of {listed_names(names)}, which you "
        f"see as {MASK}, and this would put {MASK} in its place. Edit only the text around it."
    )


def objection_to_write(box: Sandbox, path: str, content: str) -> str | None:
    """Like ``_objection``, for replacing whatever the file holds now."""
    if not mask_notes(box.policy, content):
        return None
    try:
        before = box.read_file(path, limit=MAX_FILE)
    except OSError:
        return None  # It is new, or else the model can't have read it whole.
    return _objection(box, path, _decode(before)[0], content)


def _load(box: Sandbox, path: str) -> bytes:
    try:
        return box.read_file(path, limit=MAX_FILE)
    except OSError as error:
        if error.errno != errno.EFBIG:
            raise
        raise InvalidCall(
            f"{path} is larger than {show_size(MAX_FILE)}, the limit of this tool. "
            "Use a program such as head, sed or grep."
        ) from None


def _decode(data: bytes) -> tuple[str, str]:
    """Return the text, and the encoding that gives the same bytes back."""
    try:
        text, encoding = read_text(data, strict=True)
    except UnicodeError:
        # No guess, as an edit would write by it. Each byte that isn't UTF-8 stays as it is.
        return data.decode(errors="surrogateescape"), "utf_8"
    if text.encode(encoding) == data:
        return text, encoding
    # Python writes UTF-8 with no mark, and the wider ones as little-endian.
    return _BYTE_ORDER_MARK + text, encoding if encoding == "utf_8" else f"{encoding}_be"


def _text(path: str, data: bytes) -> tuple[str, str]:
    text, encoding = _decode(data)
    if "\0" in text:
        raise InvalidCall(f"{path} is a binary file of {len(data):,} bytes. Use code to read it.")
    return text, encoding


def _image(data: bytes) -> Image | None:
    if not data.startswith((b"\x89PNG", b"\xff\xd8", b"GIF87a", b"GIF89a", b"RIFF")):
        return None
    try:
        mime, encoded, _ = images.raster(base64.b64encode(data).decode())
    except Refused:
        return None
    return Image(mime, encoded)


def _listing(box: Sandbox, path: str, limit: int) -> str:
    _, found = nearest_folder(box, path)
    lines = [f"A folder of {found.total} entries:"]
    for entry in found.entries:
        shown = one_line(unattended.mask(box, entry.name)[0])
        lines.append(f"{shown}/" if entry.is_folder else shown)
    if found.total > len(found.entries):
        lines.append(f"[and {found.total - len(found.entries):,} more]")
    return with_notes("\n".join(lines), mask_notes(box.policy, *lines), limit)


def _numbered(lines: list[str], first: int, last: int, limit: int) -> str:
    shown: list[str] = []
    budget = limit - _FOOTER_SIZE
    for number in range(first, last + 1):
        line = f"{number}\t{lines[number - 1].translate(_CONTROLS)}"
        if len(line) > budget and shown:
            break
        shown.append(excerpt(line, budget))
        budget -= len(line) + 1
    end = first + len(shown) - 1
    if end < last:
        shown.append(f"[Lines {first}-{end} of {len(lines)}. Go on with start_line={end + 1}.]")
    elif len(shown) < len(lines):
        shown.append(f"[Lines {first}-{end} of {len(lines)}.]")
    return "\n".join(shown)


def _hint(box: Sandbox, text: str, wanted: str) -> str:
    """Help the model to find text that it misquoted, from the file as ``read`` shows it."""
    masked, names = unattended.mask(box, text)
    if names and wanted in masked:
        return f"{mask_note(names)} Choose an old_text that leaves the {MASK} out."
    hint = _nearest(masked, wanted)
    return f"{hint} {mask_note(names)}" if names and MASK in hint else hint


def _nearest(text: str, wanted: str) -> str:
    first = wanted.strip().partition("\n")[0].strip()[:200]
    lines = [line.rstrip("\r")[:200] for line in text.split("\n", 5000)[:5000]]
    near = difflib.get_close_matches(first, lines, n=1) if first else []
    advice = "Read the file, and copy the text exactly, with its indentation."
    if not near:
        return advice
    return (
        f"The nearest to its first line is line {lines.index(near[0]) + 1}: {near[0]!r}. {advice}"
    )
