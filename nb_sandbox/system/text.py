"""Reads text files as people save them.

Notepad may put a byte order mark first, its "ANSI" is Windows-1252, and PowerShell's ``>`` writes
UTF-16.
"""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

WINDOWS = "cp1252"

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OTHER_CODING = re.compile(rb"(?i)(?:[ \t]*(?:#.*)?\r?\n)?[ \t]*#.*?coding[:=](?!\s*utf)")


class Decoded(NamedTuple):
    text: str
    """Without its byte order mark. Line endings stay as they are."""
    encoding: str
    """The name of the codec that read it."""


def read(data: bytes, *, strict: bool = False) -> Decoded:
    """Read what its byte order mark names, or else UTF-8, or else Windows-1252.

    ``strict`` leaves out the last, for text in which a wrong guess would do harm. Raises
    ``UnicodeError`` if the bytes are none of those.
    """
    import charset_normalizer  # It takes longer to import than most files take to read.

    strict = strict or data.startswith(_MARKS)
    encodings = ["utf_8", "utf_16", "utf_32", *([] if strict else [WINDOWS])]
    # With no sample to judge, it takes the first that fits. Its statistics are for prose: they
    # refuse a short line of code with an accent, and prefer Windows-1252 for some valid UTF-8.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError("it is not UTF-8" if strict else "it is not UTF-8 or Windows-1252")
    return Decoded(str(match), match.encoding)


def read_source(data: bytes, encoding: str | None) -> Decoded:
    """Like ``read``, with the user's ``encoding`` in place of Windows-1252.

    Unicode still reads as it is, since one ``--encoding`` holds for all the files of a class.
    """
    if encoding is None or data.startswith(_MARKS):
        return read(data)
    try:
        return read(data, strict=True)
    except UnicodeError:
        return Decoded(data.decode(encoding), encoding)


def has_coding_line(source: bytes) -> bool:
    """Return whether a Python file names an encoding of its own, which Python will follow."""
    return bool(_OTHER_CODING.match(source[:1000]))


def decode(data: bytes, *, strict: bool = False) -> str:
    """Return only the text that ``read`` finds."""
    return read(data, strict=strict).text


def unix_newlines(text: str) -> str:
    """Return the text with every CRLF and lone CR as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
