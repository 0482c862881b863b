"""Streams that a lying guest could write."""

import datetime as dt
import struct
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nb_sandbox.protocol.values import Malformed, Unsendable, nodes
from nb_sandbox.protocol.values.nodes import Raw, Record
from nb_sandbox.protocol.values.stream import HEAD, LENGTH

from .test_values_samples import dumps, loads

LIMIT = 1 << 20
HUGE = 1 << 40
COLLIDING = [n * sys.hash_info.modulus for n in range(2000)]
MAP = pa.map_(pa.int64(), pa.int64())
TWO = pd.RangeIndex(2)


def chunk(*heads):
    body = b"".join(HEAD.pack(*head) for head in heads)
    return LENGTH.pack(len(body)) + body


def array(dtype, shape, data=b""):
    dtype = Record("numpy.dtype", dtype) if isinstance(dtype, str) else dtype
    return Record("numpy.array", dtype, shape, False, Raw(data))


def arrow(kind, length, *buffers, children=()):
    raw = [None if buffer is None else Raw(buffer) for buffer in buffers]
    return Record("pyarrow.array", kind, length, raw, list(children))


def offsets(*ends):
    return struct.pack(f"<{len(ends)}i", *ends)


def frame(positions, blocks, index=TWO, columns=TWO):
    return Record("pandas.frame", [index, columns, {}], list(map(np.array, positions)), blocks)


def structured(formats, starts, itemsize):
    names = [f"f{n}" for n in range(len(formats))]
    formats = list(map(np.dtype, formats))
    titles = [None] * len(names)
    return Record("numpy.structured_dtype", names, formats, starts, titles, itemsize, False)


BROKEN_FRAMING = {
    "empty chunk": LENGTH.pack(0),
    "huge chunk": LENGTH.pack(2**32 - 1),
    "unknown tag": chunk((200, 0)),
    "negative size": chunk((nodes.BYTES, -1)),
    "payload past its chunk": chunk((nodes.STR, 5)),
    "bytes left over": chunk((nodes.NONE, 0), (nodes.NONE, 0)),
    "deep": chunk(*[(nodes.LIST, 1)] * 5000),
    "unhashable key": chunk((nodes.SET, 1), (nodes.LIST, 0)),
    "missing pickle": chunk((nodes.PICKLED, 0)),
    "long kind": chunk((nodes.RECORD, HUGE)),
}


@pytest.mark.parametrize("name", BROKEN_FRAMING)
def test_broken_framing_is_malformed(name):
    with pytest.raises(Malformed):
        loads(BROKEN_FRAMING[name], LIMIT)


LIES = {
    "unknown kind": Record("os.system", "true"),
    "unknown factory": Record("python.defaultdict", "eval", {}),
    "long decimal": Record("python.decimal", "1" * 200_000),
    "long fraction": Record("python.fraction", 3**99_999, 2**99_999),
    "pointers from bytes": array("|O", (1,), b"A" * 8),
    "pointers in a field": array(np.dtype([("a", "O")]), (1,), b"A" * 8),
    "overlapping fields": structured(["O", "i8"], [0, 0], 8),
    "field outside its record": structured(["i8"], [8], 8),
    "dtype for NumPy's parser": Record("numpy.dtype", "(2,)i4,O"),
    "time unit of zero": Record("numpy.dtype", "<M8[0s]"),
    "short array": array("<i8", (2,), bytes(8)),
    "negative shape": array("<i8", (-1,), bytes(8)),
    "character past Unicode": array("<U1", (1,), b"\xff" * 4),
    "category code too high": Record("pandas.categorical", np.array([2]), TWO, False),
    "category code that wraps": Record("pandas.categorical", np.array([256]), TWO, False),
    "level code too low": Record("pandas.multi_index", [TWO], [np.array([-2])], [None]),
    "level code that wraps": Record("pandas.multi_index", [TWO], [np.array([256])], [None]),
    "range for a level": Record("pandas.multi_index", [range(HUGE)], [np.array([0])], [None]),
    "short mask": Record("pandas.masked", np.arange(2), np.array([True])),
    "one value for many rows": Record("pandas.series", [pd.RangeIndex(HUGE), 0, {}], np.ones(1)),
    "column placed twice": frame([[0, 0]], [np.eye(2)]),
    "column placed outside": frame([[0, 9]], [np.eye(2)]),
    "columns with no blocks": frame([], [], columns=pd.RangeIndex(HUGE)),
    "short block": frame([[0, 1]], [np.ones((2, 1))]),
    "sparse position outside": Record("pandas.sparse", 2, np.array([2]), np.ones(1), 0.0, False),
    "unknown frequency": Record("pandas.offset", "__class__", 1, False, {}),
    "any function of pyarrow": Record("pyarrow.type", "memory_map", ["file"]),
    "short Arrow buffer": arrow(pa.int64(), 2, None, bytes(8)),
    "short Arrow validity": arrow(pa.int8(), 9, b"\0", bytes(9)),
    "offsets past the data": arrow(pa.string(), 1, None, offsets(0, 9), b"a"),
    "offsets that overlap": arrow(pa.string(), 3, None, offsets(0, 1, 0, 1), b"a"),
    "bad UTF-8": arrow(pa.string(), 1, None, offsets(0, 1), b"\xff"),
    "raw views": arrow(pa.string_view(), 1, None, bytes(16)),
    "wrong child": arrow(pa.list_(pa.int64()), 1, None, offsets(0, 1), children=[pa.array(["a"])]),
    "short child": arrow(pa.struct({"a": pa.int64()}), 2, None, children=[pa.array([1])]),
    "null key past a map's entries": arrow(
        MAP,
        1,
        None,
        offsets(0, 1),
        children=[arrow(MAP.field(0).type, 1, None, children=[pa.array([1, None]), pa.array([1])])],
    ),
    "dictionary index outside": Record("pyarrow.dictionary", pa.array([1]), pa.array(["a"]), False),
    "run-end type": Record("pyarrow.type", "run_end_encoded", [pa.int32(), pa.int8()]),
    "wrong Polars type": Record("polars.series", "a", ("String",), pa.array([1])),
    "any function of Polars": Record("polars.series", "a", ("read_csv", "file"), pa.array([1])),
}


@pytest.mark.parametrize("name", LIES)
def test_a_record_that_lies_is_malformed(name):
    data = dumps(LIES[name])
    with pytest.raises(Malformed):
        loads(data, LIMIT)


@pytest.mark.parametrize("prefix", ["", "dateutil/", "../../../../..", "Europe/../../../../../.."])
def test_a_time_zone_cannot_name_a_file(prefix, tmp_path):
    name = f"{prefix}{tmp_path}/zone"
    for record in (
        Record("python.zone", name),
        Record("pandas.timestamp", np.datetime64(0, "s"), name),
        Record("pandas.zoned", np.zeros(1, "M8[s]"), name),
        Record("pyarrow.type", "timestamp", ["s", name]),
    ):
        with pytest.raises(Malformed, match="time zone"):
            loads(dumps(record))


def test_an_unknown_time_zone_says_what_to_install():
    with pytest.raises(Unsendable, match=r"Mars/Olympus.*tzdata"):
        loads(dumps(Record("python.zone", "Mars/Olympus")))


def test_the_instant_holds_where_zone_databases_disagree():
    zone, offset = Record("python.zone", "Europe/Paris"), dt.timedelta(hours=5)
    got = loads(dumps(Record("python.aware_datetime", "2024-01-01T12:00:00", 0, offset, zone)))
    assert got.isoformat() == "2024-01-01T08:00:00+01:00"


@pytest.mark.parametrize("tag", range(nodes.STR, nodes.RECORD))
def test_a_declared_size_past_the_limit_is_refused_before_it_is_read(tag):
    with pytest.raises(Unsendable, match="max_value"):
        loads(chunk((tag, HUGE)), LIMIT)


def test_a_size_that_no_machine_has_is_refused_without_a_limit():
    with pytest.raises(Unsendable, match="not enough memory"):
        loads(chunk((nodes.BYTES, 2**63 - 1)))


BOMBS = {
    "many empty sets": [set()] * 20_000,
    "many short strings": ["ab"] * 100_000,
    "text that widens": "a" * (LIMIT // 3) + "😀",
    "zero-width items": array("|V0", (HUGE,)),
    "rows of nothing": array("<f8", (HUGE, 0)),
    "padding": Record("numpy.fields", structured(["i1"], [0], 2**30), (1,), [np.ones(1, "i1")]),
    "range of categories": Record("pandas.categorical", np.array([0]), pd.RangeIndex(HUGE), False),
    "range as a level": Record("pandas.multi_index", [pd.RangeIndex(HUGE)], [np.array([0])], [0]),
    "rows with no columns": frame([], [], pd.RangeIndex(HUGE), pd.RangeIndex(0)),
    "sparse gaps": Record("pandas.sparse", 2**30, np.array([0]), np.ones(1), 0.0, False),
    "nulls": arrow(pa.null(), HUGE, None),
    "empty structs": arrow(pa.struct([]), HUGE, None),
    "zero-width binary": arrow(pa.binary(0), HUGE, None, b""),
    "Polars views": pl.Series([""] * 60_000),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_stream_cannot_make_a_large_value(name):
    data = dumps(BOMBS[name])
    assert len(data) < LIMIT
    with pytest.raises(Unsendable, match="max_value"):
        loads(data, LIMIT)


@pytest.mark.parametrize(
    "item",
    [
        *(1000, 1.5, "ab", "😀😀", b"ab", [], {}, {1: 2}, set(), Decimal(1), np.ones(1)),
        *(pd.Timestamp(1), pd.Series([1]), pd.DataFrame({"a": [1]}), pd.Categorical([1])),
    ],
    ids=lambda item: type(item).__name__,
)
def test_the_limit_counts_at_least_half_of_what_small_objects_take(item):
    data = dumps([item] * 100)
    loads(data)
    tracemalloc.start()
    try:
        value = loads(data)
        taken = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert len(value) == 100
    with pytest.raises(Unsendable, match="max_value"):
        loads(data, taken // 2)


def test_keys_that_share_a_hash_are_refused():
    as_set = bytearray(dumps(COLLIDING))
    as_set[LENGTH.size] = nodes.SET
    labels = pd.Index(COLLIDING, dtype=object)
    for data in (as_set, dumps(Record("pandas.categorical", np.array([0]), labels, False))):
        with pytest.raises(Unsendable, match="same hash"):
            loads(data)


def test_a_bool_arrives_as_zero_or_one():
    assert loads(dumps(array("|b1", (2,), b"\0\xff"))).tobytes() == b"\0\1"


def test_field_metadata_cannot_name_an_extension():
    field = pa.field("a", pa.int8(), metadata={"ARROW:extension:name": "x", "unit": "m"})
    assert loads(dumps(field)).metadata == {b"unit": b"m"}
