"""Reads a submitted file into its cells. Nothing else of it, old outputs included, is kept."""

from __future__ import annotations

import contextlib
import json
import os
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...displays.text import encodable
from ...protocol.text import one_line
from ...protocol.tree import open_regular
from ...system import text as encodings

SUFFIXES = (".ipynb", ".py", ".sh")
MAX_FILE = 50 << 20
MAX_CELLS = 10_000
IS_A_LINK = "It is a link. If you trust where it leads, name that file instead."

_OTHER_CODING = re.compile(rb"(?i)(?:[ \t]*(?:#.*)?\r?\n)?[ \t]*#.*?coding[:=](?!\s*utf)")
_WORD = re.compile(r"[\w-]{1,64}", re.ASCII)
_OTHER_KERNEL = re.compile(r"ir$|julia|bash|octave|matlab|java|scala|xcpp")
# Parsed, JSON can take thirty times its size.
_parsing = threading.Lock()


class Unreadable(Exception):
    """The message says why."""


@dataclass
class Cell:
    kind: str
    source: str
    id: str = ""
    tags: list[str] = field(default_factory=list)
    attachments: dict[str, str] = field(default_factory=dict)
    """Each one's name, and its content as a data URL. Not yet sanitised."""
    count: int | None = None
    outputs: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Submission:
    name: str
    cells: list[Cell]
    script: bytes | None = None
    """What runs in place of the one cell that shows a script."""
    folder: str | None = None
    """Where it lies in the sandbox, if it came with other files."""
    is_guessed: bool = False
    """Whether it was read as Windows-1252 because it looked like that."""


def read(path: Path, encoding: str | None = None) -> Submission:
    if path.suffix.lower() not in SUFFIXES:
        hint = " For a zip, add --per-student." if path.suffix.lower() == ".zip" else ""
        raise Unreadable(f"Only .ipynb, .py and .sh files can run.{hint}")
    return parse(path.name, _content(path), encoding)


def parse(name: str, data: bytes, encoding: str | None = None) -> Submission:
    """``encoding`` is the teacher's word on files that are not Unicode."""
    suffix = os.path.splitext(name)[1].lower()
    is_json = suffix == ".ipynb" and b"{" in data[:10]
    if b"\0" in data and not (is_json or encodings.is_wide(data)):
        kind = "notebook" if suffix == ".ipynb" else "script"
        raise Unreadable(f"It is no {kind}: it holds binary data.")
    # Only the sandbox's Python looks up a codec that the file names.
    names_its_own = suffix == ".py" and bool(_OTHER_CODING.match(data[:1000]))
    text, is_guessed = (encodings.decode(data), False) if names_its_own else _text(data, encoding)
    if not text.strip():
        raise Unreadable("The file is empty.")
    if suffix == ".ipynb":
        with _parsing:
            return Submission(name, _cells(text), is_guessed=is_guessed)
    if suffix == ".sh":
        # Within a Unix script a CR may be data, but none is at the end of a line.
        text = re.sub(r"\r\n" if "\n" in text else r"\r", "\n", text)
        source = f"%%bash\n{text}"
    else:
        source = _clean_source(text)
    script = data if names_its_own else text.encode()
    return Submission(name, [Cell("code", source, "script")], script, is_guessed=is_guessed)


def _text(data: bytes, encoding: str | None) -> tuple[str, bool]:
    """Return the text, and whether its encoding is a guess. Code must not run garbled."""
    try:
        return encodings.decode(data, strict=True), False
    except UnicodeError:
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
    if encodings.is_damaged_unicode(data):
        raise Unreadable(f"Line {line} has a byte that is not text. Save the file again as UTF-8.")
    if encoding or encodings.looks_western(data):
        with contextlib.suppress(UnicodeError):
            return data.decode(encoding or "cp1252"), not encoding
    raise Unreadable(
        f"Line {line} is not UTF-8{f' or {encoding}' if encoding else ''}. Save the file as UTF-8, "
        "or name its encoding, as in --encoding cp1251 or --encoding gbk."
    )


def _content(path: Path) -> bytes:
    # An archive of submissions can hold a link to any of the teacher's files.
    if path.is_symlink():
        raise Unreadable(IS_A_LINK)
    try:
        with open(open_regular(str(path)), "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE:
                raise Unreadable("It is over the limit of 50 MB. Clear its outputs.")
            return file.read(MAX_FILE)
    except OSError as error:
        reason = "It is no regular file" if path.exists() and not path.is_file() else error.strerror
        raise Unreadable(f"{reason}.") from None


def _clean_source(text: str) -> str:
    return encodings.unix_newlines(encodable(text))


def _cells(text: str) -> list[Cell]:
    try:
        notebook = _mapping(json.loads(text, strict=False))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"It is no notebook: its JSON is broken ({error}).") from None
    version = notebook.get("nbformat")
    if isinstance(version, int) and version > 4:
        raise Unreadable(f"It has nbformat {version}. Save it as version 4.")
    listed = notebook.get("cells")
    if listed is None and isinstance(sheets := notebook.get("worksheets"), list):
        listed = [cell for sheet in sheets for cell in _list(_mapping(sheet).get("cells"))]
    if not isinstance(listed, list):
        raise Unreadable("It is no notebook: it has no list of cells.")
    if len(listed) > MAX_CELLS:
        raise Unreadable(f"It has over {MAX_CELLS:,} cells, which is the limit.")
    _check_language(_mapping(notebook.get("metadata")))
    cells = [_cell(_mapping(cell), number) for number, cell in enumerate(listed, 1)]
    taken: set[str] = set()
    for cell in cells:
        if not _WORD.fullmatch(cell.id) or cell.id in taken:
            cell.id = os.urandom(6).hex()
        taken.add(cell.id)
    return cells


def _check_language(metadata: dict[str, Any]) -> None:
    kernel = _mapping(metadata.get("kernelspec"))
    name = kernel.get("name")
    for language in (
        kernel.get("language"),
        _mapping(metadata.get("language_info")).get("name"),
        metadata.get("language"),
        name if isinstance(name, str) and _OTHER_KERNEL.match(name) else None,
    ):
        if language and isinstance(language, str):
            if "python" in language.lower():
                return
            raise Unreadable(f"Its kernel is for {one_line(language, 40)}. Only Python can run.")


def _cell(cell: dict[str, Any], number: int) -> Cell:
    kind, source = cell.get("cell_type"), cell.get("source", cell.get("input")) or ""
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        source = "".join(source)
    if not isinstance(kind, str) or kind not in ("code", "markdown", "raw", "heading", "html"):
        raise Unreadable(f"Cell {number} is broken: its cell_type is not code, markdown or raw.")
    if not isinstance(source, str):
        raise Unreadable(f"Cell {number} is broken: its source is no text.")
    if kind == "heading":
        level = cell.get("level")
        marks = "#" * (level if isinstance(level, int) and 0 < level < 7 else 1)
        kind, source = "markdown", f"{marks} {source}"
    tags = _list(_mapping(cell.get("metadata")).get("tags"))[:100]
    return Cell(
        "markdown" if kind == "html" else kind,
        _clean_source(source),
        cell["id"] if isinstance(cell.get("id"), str) else "",
        list(dict.fromkeys(t for t in tags if isinstance(t, str) and _WORD.fullmatch(t))),
        {
            name: f"data:{mime};base64,{''.join(data.split())}"
            for name, bundle in _mapping(cell.get("attachments")).items()
            for mime, data in _mapping(bundle).items()
            if mime.startswith("image/") and isinstance(data, str)
        },
    )


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
