"""Long sequences, with their plain scalars packed by type so that no Python loop visits them.

Such a sequence is one byte per item for its type, then a packed run for each type that occurs,
then the other items as nodes.
"""

from __future__ import annotations

import struct
from itertools import compress, repeat
from typing import Any, Callable, Iterable, Iterator, Sequence

from .budget import Budget
from .errors import require
from .nodes import NoneType

LONG = 24
_OTHER, _NONE, _BOOL, _INT, _FLOAT, _STR = range(6)
_CODES = {NoneType: _NONE, bool: _BOOL, int: _INT, float: _FLOAT, str: _STR}
_FORMATS = {_BOOL: "?", _INT: "q", _FLOAT: "d"}
_OBJECT_SIZES = {_BOOL: 0, _INT: 24, _FLOAT: 16, _STR: 64}
_SELECTORS = [bytes(byte == code for byte in range(256)) for code in range(6)]


def pack(items: Sequence[Any]) -> tuple[list[bytes | str], Iterable[int]]:
    """The parts to write, and the positions of the items that they leave out."""
    codes = bytes(map(_CODES.get, map(type, items), repeat(_OTHER)))
    parts: list[bytes | str] = []
    for code in _OBJECT_SIZES:
        count = codes.count(code)
        if not count:
            continue
        run = items if count == len(items) else list(_select(items, codes, code))
        part = _join(run) if code == _STR else _pack_numbers(run, code)
        if part is None:
            codes = codes.replace(bytes([code]), bytes([_OTHER]))
        else:
            parts.append(part)
    others = _select(range(len(items)), codes, _OTHER) if _OTHER in codes else ()
    return [codes, *parts], others


def _select(items: Iterable[Any], codes: bytes, code: int) -> Iterator[Any]:
    return compress(items, codes.translate(_SELECTORS[code]))


def _join(run: Sequence[str]) -> str | None:
    text = "\0".join(run)
    return text if text.count("\0") == len(run) - 1 else None


def _pack_numbers(run: Sequence[Any], code: int) -> bytes | None:
    try:
        return struct.Struct(f"<{len(run)}{_FORMATS[code]}").pack(*run)
    except struct.error:
        return None


def unpack(count: int, read: Callable[[int], Any], depth: int, budget: Budget) -> list[Any]:
    codes = read(depth)
    require(type(codes) is bytes and len(codes) == count, "a sequence has the wrong length")
    sizes = [codes.count(code) for code in range(len(_SELECTORS))]
    require(sum(sizes) == count, "a sequence has an item of no known type")
    runs: list[Iterable[Any]] = [(), repeat(None, sizes[_NONE])]
    for code, object_size in _OBJECT_SIZES.items():
        budget.charge(object_size * sizes[code])
        runs.append(_unpack_run(read(depth), code, sizes[code]) if sizes[code] else ())
    runs[_OTHER] = [read(depth) for _ in range(sizes[_OTHER])]
    if count in sizes:
        return list(runs[sizes.index(count)])
    sources = [iter(run) for run in runs]
    return list(map(next, map(sources.__getitem__, codes)))


def _unpack_run(part: Any, code: int, count: int) -> Sequence[Any]:
    if code == _STR:
        require(type(part) is str and part.count("\0") == count - 1, "a run has the wrong length")
        strings: list[str] = part.split("\0")
        return strings
    layout = struct.Struct(f"<{count}{_FORMATS[code]}")
    require(type(part) is bytes and len(part) == layout.size, "a run has the wrong length")
    return layout.unpack(part)
