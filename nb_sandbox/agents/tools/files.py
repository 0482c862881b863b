"""The tools that read, write and edit a file."""

from __future__ import annotations

import base64
import difflib
import errno
from typing import TYPE_CHECKING

from ...config.parsing import show_size
from ...displays import images
from ...displays.omissions import Refused
from ...protocol.text import MASK, one_line
from ...system import text as encodings
from ...system.excerpts import excerpt
from . import masks
from .pictures import Image, fit
from .reply import MAX_IMAGES, Reply
from .signatures import InvalidCall

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

MAX_FILE = 16 << 20
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 9}
_FOOTER_SIZE = 100


def read(
    box: Sandbox, limit: int, path: str, start_line: int = 1, end_line: int | None = None
) -> Reply:
    try:
        data = _load(box, path)
    except IsADirectoryError:
        return Reply(_listing(box, path, limit))
    if image := _image(data):
        parts, change = fit(box, image, MAX_IMAGES)
        if not parts:
            raise InvalidCall(change)
        said = ", ".join(filter(None, [f"An image of {show_size(len(data))}", change]))
        return Reply(f"[{said}]", images=tuple(parts))
    text = _decode(path, data)[0].encode(errors="surrogateescape").decode(errors="replace")
    text, masked_names = box.internal.mask(text.removeprefix(encodings.BYTE_ORDER_MARK))
    if not text:
        return Reply("(an empty file)")
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if start_line > len(lines):
        raise InvalidCall(f"start_line is past the end: the file has {len(lines)} lines.")
    if end_line is not None and end_line < start_line:
        raise InvalidCall("end_line is before start_line.")
    note = f"\n[{masks.note(masked_names)}]" if masked_names else ""
    last = min(end_line or len(lines), len(lines))
    shown = _numbered(lines, start_line, last, limit - len(note))
    return Reply(shown + note if MASK in shown else shown)


def write(box: Sandbox, path: str, content: str) -> Reply:
    if objection := masks.objection_to_write(box, path, content):
        raise InvalidCall(objection)
    box.write_file(path, content)
    return Reply(f"Wrote {len(content.encode()):,} bytes to {path}.")


def edit(box: Sandbox, path: str, old_text: str, new_text: str, replace_all: bool = False) -> Reply:
    """Every byte outside the match stays: line ends, a BOM, bytes that aren't UTF-8."""
    if not old_text:
        raise InvalidCall("old_text is empty. To create a file, use write_file.")
    if old_text == new_text:
        raise InvalidCall("old_text and new_text are the same, so there is nothing to change.")
    text, encoding = _decode(path, _load(box, path))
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
    if MASK in new_text and (objection := masks.objection(box, path, text, edited)):
        raise InvalidCall(objection)
    box.write_file(path, edited.encode(encoding, "surrogateescape"))
    where = f"{count} places, from line {line}" if count > 1 else f"line {line}"
    return Reply(f"Edited {path} at {where}.")


def _load(box: Sandbox, path: str) -> bytes:
    try:
        return box.internal.read_up_to(path, MAX_FILE)
    except OSError as error:
        if error.errno != errno.EFBIG:
            raise
        raise InvalidCall(
            f"{path} is larger than {show_size(MAX_FILE)}, the limit of this tool. "
            "Use a program such as head, sed or grep."
        ) from None


def _decode(path: str, data: bytes) -> tuple[str, str]:
    """The text, with any BOM in it, and the encoding that gives the same bytes back."""
    encoding = encodings.encoding_of(data)
    try:
        text = data.decode(encoding, "strict" if encodings.is_wide(data) else "surrogateescape")
    except UnicodeDecodeError:
        text = "\0"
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
    found = box.internal.list_folder(path)
    lines = [f"A folder of {found.total} entries:"]
    for entry in found.entries:
        name = one_line(box.internal.mask(entry.name)[0])
        lines.append(f"{name}/" if entry.is_folder else name)
    if found.total > len(found.entries):
        lines.append(f"[and {found.total - len(found.entries):,} more]")
    note = "".join(f"\n[{each}]" for each in masks.notes(box.policy, *lines))
    return excerpt("\n".join(lines), limit - len(note)) + note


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
    masked, names = box.internal.mask(text)
    if names and wanted in masked:
        return f"{masks.note(names)} Choose an old_text that leaves the {MASK} out."
    hint = _nearest(masked, wanted)
    return f"{hint} {masks.note(names)}" if names and MASK in hint else hint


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
