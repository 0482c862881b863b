"""Reads text files as people save them.

Notepad may put a byte order mark first, its "ANSI" is Windows-1252, and PowerShell's ``>`` writes
UTF-16.
"""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

WINDOWS = "cp1252"
BYTE_ORDER_MARK = "\ufeff"

# The little-endian mark of UTF-32 starts with that of UTF-16, so it is tried first.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_OTHER_CODING = re.compile(rb"(?i)(?:[ \t]*(?:#.*)?\r?\n)?[ \t]*#.*?coding[:=](?!\s*utf)")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_WESTERN_WORDS = "àèéáíóåøÀÈÉÁÅ"
"""The letters outside ASCII that are a word on their own."""


def encoding_of(data: bytes) -> str:
    """Return the encoding that the file's byte order mark names, or else ``utf-8``.

    Decoding with it leaves the mark in the text, so encoding again gives the same bytes.
    """
    return next((name for mark, name in _WIDE_ENCODINGS if data.startswith(mark)), "utf-8")


def is_wide(data: bytes) -> bool:
    """Return whether the file is marked as UTF-16 or UTF-32."""
    return encoding_of(data) != "utf-8"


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
    if encoding is None:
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


def is_damaged_unicode(data: bytes) -> bool:
    """For a file that can't be decoded: whether it is marked as Unicode, or is mostly UTF-8."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return is_wide(data) or data.startswith(codecs.BOM_UTF8) or good >= bad


def looks_western(data: bytes) -> bool:
    """Return whether the file reads as words and signs in Windows-1252.

    There, accented letters stand among plain ones. Cyrillic, Greek or Chinese gives runs of them.
    """
    for run in _NOT_ASCII.finditer(data):
        text = run[0].decode("cp1252", "replace")
        beside = data[max(run.start() - 1, 0) : run.start()], data[run.end() : run.end() + 1]
        in_a_word = any(byte.isalpha() for byte in beside)
        if "\ufffd" in text or len(text) > (3 if in_a_word else 1):
            return False
        if text.isalpha() and not in_a_word and text not in _WESTERN_WORDS:
            return False
    return True


def to_utf8(data: bytes, *, strict: bool = False) -> bytes:
    """Return the file for a program that reads bytes: never wide, and with no byte order mark.

    Any other file keeps its bytes, whatever their encoding.
    """
    if is_wide(data):
        return decode(data, strict=strict).encode()
    return data.removeprefix(codecs.BOM_UTF8)


def unix_newlines(text: str) -> str:
    """Return the text with every CRLF and lone CR as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
