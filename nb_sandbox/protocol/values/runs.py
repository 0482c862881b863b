"""Runs: many scalars of one type as a single node, so that no Python loop visits them."""

from __future__ import annotations

import struct
from datetime import date, datetime, timezone
from decimal import Decimal
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Sequence

from .errors import require

_MAX_DIGITS = 100


class Run(NamedTuple):
    pack: Callable[[Sequence[Any]], object]
    """Gives None if some item doesn't fit. Each is then a node of its own."""
    unpack: Callable[[Any, int], Iterable[Any]]
    """Takes a hostile node, and gives exactly so many items."""
    object_size: int


def pack_numbers(run: Sequence[Any], code: str = "q") -> bytes | None:
    try:
        return struct.Struct(f"<{len(run)}{code}").pack(*run)
    except struct.error:
        return None


def unpack_numbers(part: Any, count: int, code: str = "q") -> Sequence[Any]:
    layout = struct.Struct(f"<{count}{code}")
    require(type(part) is bytes and len(part) == layout.size, "a run has the wrong length")
    return layout.unpack(part)


def cut(whole: Any, lengths: Sequence[int]) -> Iterator[Any]:
    ends = list(accumulate(lengths))
    return map(whole.__getitem__, map(slice, chain([0], ends), ends))


def _numbers(code: str, object_size: int) -> Run:
    return Run(
        lambda run: pack_numbers(run, code),
        lambda part, count: unpack_numbers(part, count, code),
        object_size,
    )


def _pack_texts(run: Sequence[str]) -> str | None:
    text = "\0".join(run)
    return text if text.count("\0") == len(run) - 1 else None


def _unpack_texts(part: Any, count: int) -> list[str]:
    require(type(part) is str and part.count("\0") == count - 1, "a run has the wrong length")
    texts: list[str] = part.split("\0")
    return texts


def _pack_bytes(run: Sequence[bytes]) -> bytes | None:
    lengths = list(map(len, run))
    # Large ones travel as nodes, which nobody copies.
    if sum(lengths) > 1024 * len(run):
        return None
    return b"".join([pack_numbers(lengths) or b"", *run])


def _unpack_bytes(part: Any, count: int) -> Iterator[bytes]:
    require(type(part) is bytes, "a run has the wrong type")
    lengths, data = unpack_numbers(part[: 8 * count], count), part[8 * count :]
    require(min(lengths) >= 0 and sum(lengths) == len(data), "a run has the wrong length")
    return cut(data, lengths)


def _pack_decimals(run: Sequence[Decimal]) -> str | None:
    texts = list(map(str, run))
    return "\0".join(texts) if max(map(len, texts)) <= _MAX_DIGITS else None


def _unpack_decimals(part: Any, count: int) -> Iterator[Decimal]:
    texts = _unpack_texts(part, count)
    require(max(map(len, texts)) <= _MAX_DIGITS, "a Decimal is too long")
    return map(Decimal, texts)


def _pack_datetimes(run: Sequence[datetime]) -> str | None:
    """ISO text has an offset, but neither a fold nor the name of a zone."""
    zones = list(map(attrgetter("tzinfo"), run))
    for zone in dict(zip(map(id, zones), zones)).values():
        if zone is not None and not _is_bare_offset(zone):
            return None
    if any(map(attrgetter("fold"), run)):
        return None
    return "\0".join(map(datetime.isoformat, run))


def _is_bare_offset(zone: Any) -> bool:
    if type(zone) is not timezone:
        return False
    offset = zone.utcoffset(None)
    return not offset.microseconds and zone.tzname(None) == str(timezone(offset))


RUNS: dict[type, Run] = {
    bool: _numbers("?", 0),
    int: _numbers("q", 24),
    float: _numbers("d", 16),
    str: Run(_pack_texts, _unpack_texts, 64),
    bytes: Run(_pack_bytes, _unpack_bytes, 48),
    Decimal: Run(_pack_decimals, _unpack_decimals, 160),
    date: Run(
        lambda run: pack_numbers(list(map(date.toordinal, run))),
        lambda part, count: map(date.fromordinal, unpack_numbers(part, count)),
        32,
    ),
    datetime: Run(
        _pack_datetimes,
        lambda part, count: map(datetime.fromisoformat, _unpack_texts(part, count)),
        128,
    ),
}
