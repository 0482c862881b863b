"""The items of a container, packed by type, a whole level of nesting at a time.

After a `COLUMNS` node comes one byte per item for its type, then the items of each type that
occurs, in the order of `_TYPES`:

- Scalars are a run: a single node, so that no Python loop visits them.
- Containers are their lengths, and then the items of them all as one sequence, which is packed in
  turn. Dicts have two, of keys and of values.
- A table is many short containers of one length, or many dicts with the same few sets of keys. It
  has a sequence for each column, as a column's items mostly share a type.
- The other items come last, as nodes.
"""

from __future__ import annotations

import itertools
import struct
from collections import Counter, defaultdict, deque
from datetime import date, datetime, timezone
from decimal import Decimal
from itertools import accumulate, chain, compress, islice, repeat
from operator import attrgetter, setitem
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Sequence

from . import nodes
from .nodes import FEW_KEYS, Budget, NoneType, Refusal, Tangled, require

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


_CONTAINERS = (list, tuple, set, frozenset, dict)
_TYPES = (object, NoneType, *RUNS, *_CONTAINERS)
_CODES = {cls: code for code, cls in enumerate(_TYPES)}
_OTHER = _CODES[object]
_NESTING = frozenset(_CONTAINERS)

_LONG = 24
_MIN_ROWS = 128
"""With fewer rows, columns would stay short all the way down a tree."""
_MAX_WIDTH = 32
_MAX_SHAPES = 255


def are_worth_packing(items: Sequence[Any]) -> bool:
    """A few containers are, since their own items may be many."""
    return len(items) >= _LONG or sum(map(_NESTING.__contains__, map(type, items))) > 1


def _exhaust(calls: Iterable[object]) -> None:
    deque(calls, 0)


def _codes_of(items: Sequence[Any]) -> bytes:
    types = list(map(type, items))
    if types[0] is types[-1] and types.count(types[0]) == len(types):
        return bytes([_CODES.get(types[0], _OTHER)]) * len(types)
    return bytes(map(_CODES.get, types, repeat(_OTHER)))


def _split(items: Sequence[Any], codes: bytes, kinds: int) -> list[Sequence[Any]]:
    """The items that have each code."""
    groups: list[Any] = [[] for _ in range(kinds)]
    if codes.count(codes[0]) == len(codes):
        groups[codes[0]] = items
    else:
        _exhaust(map(list.append, map(groups.__getitem__, codes), items))
    return groups


def _merge(groups: Sequence[Iterable[Any]], codes: bytes) -> list[Any]:
    if codes.count(codes[0]) == len(codes):
        return list(groups[codes[0]])
    sources = [iter(group) for group in groups]
    return list(map(next, map(sources.__getitem__, codes)))


def _flatten(containers: Iterable[Iterable[Any]], expected: int) -> list[Any]:
    items = list(chain.from_iterable(containers))
    if len(items) != expected:
        raise Refusal("being changed by another thread", "Send a copy")
    return items


class ColumnWriter:
    """Writes for one encoder, through its functions for a node and for a sequence of items."""

    def __init__(
        self,
        write: Callable[[object, int], None],
        write_items: Callable[[Sequence[Any], int], None],
        seen: set[int],
    ) -> None:
        self._write, self._write_items = write, write_items
        self._seen = seen
        """The ids of the containers that this value has had packed so far."""

    def pack(self, items: Sequence[Any], depth: int) -> None:
        codes = _codes_of(items)
        groups = dict(zip(_TYPES, _split(items, codes, len(_TYPES))))
        packed = {cls: run.pack(groups[cls]) for cls, run in RUNS.items() if groups[cls]}
        for cls, part in packed.items():
            if part is None:
                codes = codes.replace(bytes([_CODES[cls]]), bytes([_OTHER]))
        for part in (codes, *packed.values()):
            if part is not None:
                self._write(part, depth)
        for cls in _CONTAINERS:
            if groups[cls]:
                for sequence in self._take_apart(cls, groups[cls], depth):
                    self._write_items(sequence, depth + 1)
        if _OTHER in codes:
            for item in _split(items, codes, len(_TYPES))[_OTHER]:
                self._write(item, depth)

    def _take_apart(self, cls: type, run: Sequence[Any], depth: int) -> Iterable[Sequence[Any]]:
        """Write the layout of these containers, and give the sequences that their items make."""
        if depth >= nodes.MAX_DEPTH:
            raise Tangled.too_deep()
        if cls in (list, dict):
            self._refuse_cycles(run)
        lengths = list(map(len, run))
        width, total = lengths[0], sum(lengths)
        items, uniform = _flatten(run, total), lengths.count(width) == len(run)
        if cls is dict and len(run) >= _MIN_ROWS and set(map(type, items)) <= {str}:
            if uniform and items[width:] == items[: total - width]:
                return self._take_records_apart(run, [items[:width]], bytes(len(run)), depth)
            numbers: dict[Sequence[str], int] = defaultdict(itertools.count().__next__)
            codes = list(map(numbers.__getitem__, map(tuple, run)))
            if len(numbers) <= min(_MAX_SHAPES, len(run) // _LONG):
                return self._take_records_apart(run, list(numbers), bytes(codes), depth)
        is_table = cls in (list, tuple) and len(run) >= _MIN_ROWS and 0 < width <= _MAX_WIDTH
        if is_table and uniform:
            self._write(width, depth)
            return (items[at::width] for at in range(width))
        self._write(pack_numbers(lengths), depth)
        return [items, _flatten(map(dict.values, run), total)] if cls is dict else [items]

    def _take_records_apart(
        self, run: Sequence[Any], shapes: list[Sequence[str]], codes: bytes, depth: int
    ) -> Iterable[Sequence[Any]]:
        self._write(len(shapes), depth)
        self._write(codes, depth)
        for keys, rows in zip(shapes, _split(run, codes, len(shapes))):
            self._write(len(keys), depth)
            yield keys
            values = _flatten(map(dict.values, rows), len(keys) * len(rows))
            for at in range(len(keys)):
                yield values[at :: len(keys)]

    def _refuse_cycles(self, run: Sequence[Any]) -> None:
        """Each level of a cycle may be many times the last, so it must be found at once."""
        ids = set(map(id, run))
        repeated = ids & self._seen
        self._seen |= ids
        if len(ids) < len(run):
            repeated.update(key for key, times in Counter(map(id, run)).items() if times > 1)
        if repeated:
            _walk(list(compress(run, map(repeated.__contains__, map(id, run)))), 0, set())


def _walk(container: Any, depth: int, done: set[int]) -> None:
    """Visit each container once. A cycle shows as nesting with no end."""
    if depth > nodes.MAX_DEPTH:
        raise Tangled.too_deep()
    if id(container) not in done:
        items = container.values() if type(container) is dict else container
        for item in compress(items, map(_NESTING.__contains__, map(type, items))):
            _walk(item, depth + 1, done)
        done.add(id(container))


class ColumnReader:
    """Reads hostile columns for one decoder. The budget is charged before anything is built."""

    def __init__(
        self,
        read: Callable[[int], Any],
        read_items: Callable[[int, int], list[Any]],
        budget: Budget,
    ) -> None:
        self._read, self._read_items, self._budget = read, read_items, budget

    def unpack(self, count: int, depth: int) -> list[Any]:
        codes, sizes = self._read_codes(count, len(_TYPES))
        groups: list[Iterable[Any]] = [()]
        for cls, size in zip(_TYPES[1:], sizes[1:]):
            if not size or cls is NoneType:
                groups.append(repeat(None, size))
            elif cls in RUNS:
                self._budget.charge(RUNS[cls].object_size * size)
                groups.append(RUNS[cls].unpack(self._read_scalar(), size))
            else:
                require(depth < nodes.MAX_DEPTH, "it is nested too deeply")
                groups.append(self._read_containers(cls, size, depth + 1))
        groups[_OTHER] = list(map(self._read, repeat(depth, sizes[_OTHER])))
        return _merge(groups, codes)

    def _read_scalar(self) -> Any:
        return self._read(nodes.MAX_DEPTH)

    def _read_codes(self, count: int, kinds: int) -> tuple[bytes, list[int]]:
        """Return a code for each item, and how many items have each code."""
        codes = self._read_scalar()
        require(type(codes) is bytes and len(codes) == count, "a sequence has the wrong length")
        sizes = [codes.count(code) if code in codes else 0 for code in range(kinds)]
        require(sum(sizes) == count, "a sequence has an item of no known type")
        return codes, sizes

    def _read_containers(self, cls: Any, count: int, depth: int) -> Iterable[Any]:
        self._budget.charge(80 * count)
        layout = self._read_scalar()
        if type(layout) is int and cls is dict:
            return self._read_records(count, layout, depth)
        if type(layout) is int:
            require(cls in (list, tuple) and 0 < layout <= _MAX_WIDTH, "a table is not valid")
            rows = zip(*map(self._read_items, repeat(count, layout), repeat(depth)))
            return rows if cls is tuple else map(list, rows)
        lengths = unpack_numbers(layout, count)
        require(min(lengths) >= 0, "a size is negative")
        items = self._read_items(sum(lengths), depth)
        if cls is list:
            return cut(items, lengths)
        if cls is not tuple:
            self._charge_tables(items, lengths)
        source = zip(items, self._read_items(len(items), depth)) if cls is dict else iter(items)
        return map(cls, map(islice, repeat(source), lengths))

    def _charge_tables(self, keys: list[Any], lengths: Sequence[int]) -> None:
        if max(lengths) <= FEW_KEYS or set(map(type, keys)) <= {str, bytes}:
            self._budget.charge_safe_tables(len(lengths), len(keys))
        else:
            _exhaust(map(self._budget.charge_table, cut(keys, lengths)))

    def _read_records(self, count: int, shapes: int, depth: int) -> list[Any]:
        require(0 < shapes <= _MAX_SHAPES, "a table is not valid")
        codes, sizes = self._read_codes(count, shapes)
        groups = []
        for size in sizes:
            width = self._read_scalar()
            require(size and type(width) is int and width >= 0, "a table is not valid")
            keys = self._read_items(width, depth)
            require(set(map(type, keys)) <= {str}, "a table's keys are not text")
            self._budget.charge_safe_tables(size, size * width)
            # The rows share their keys, but whatever prints or saves them does not.
            self._budget.charge(size * sum(map(len, keys)))
            rows = list(map(dict.copy, repeat(dict.fromkeys(keys), size)))
            for key in keys:
                _exhaust(map(setitem, rows, repeat(key), self._read_items(size, depth)))
            groups.append(rows)
        return _merge(groups, codes)
