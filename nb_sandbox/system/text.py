"""Reads text files as people save them.

Notepad may put a byte order mark first, its "ANSI" is Windows-1252, and PowerShell's ``>`` writes
UTF-16.
"""

from __future__ import annotations

import codecs
import re

BYTE_ORDER_MARK = "\ufeff"

# The little-endian mark of UTF-32 starts with that of UTF-16, so it is tried first.
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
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


def decode(data: bytes, *, strict: bool = False) -> str:
    """Return the file's text without its byte order mark. Line endings stay as they are.

    A file that is not valid UTF-8 is read as Windows-1252. With ``strict``, for text in which a
    wrong guess would do harm, ``UnicodeDecodeError`` is raised instead.
    """
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if strict:
            raise
        guess = encoding if is_wide(data) else "cp1252"
        text = data.removeprefix(codecs.BOM_UTF8).decode(guess, "replace")
    return text.removeprefix(BYTE_ORDER_MARK)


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
