"""Items that are packed in columns get the same checks as those that are nodes."""

import datetime as dt
import enum
import struct
import sys
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.protocol.values import Malformed, Unsendable, columns, encode, nodes
from nb_sandbox.protocol.values.stream import LENGTH

from .test_values import Model, cross, keys, seeded, send_in
from .test_values_hostile import COLLIDING, HUGE, LIMIT
from .test_values_mutations import join, split
from .test_values_samples import assert_same, dumps, loads

pytestmark = pytest.mark.core

rows = st.recursive(
    keys,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.dictionaries(st.sampled_from("abc"), inner),
        st.dictionaries(keys, inner, max_size=2),
    ),
    max_leaves=4,
)


@settings(seeded, max_examples=20)
@given(st.lists(rows, min_size=1, max_size=4), st.sampled_from([1, 24, 130]))
def test_any_mix_of_rows_round_trips(some, times):
    assert_same(cross(some * times), some * times)


def test_records_and_trees_take_a_few_nodes_for_each_column():
    def tree(depth):
        return {"left": tree(depth - 1), "right": tree(depth - 1)} if depth else None

    records = [{"a": None, "b": [n % 2 == 0], "c": ("",)} for n in range(1000)]
    for value in (records, tree(9)):
        assert len(split(dumps(value)[LENGTH.size :])) < 100


def test_a_shared_container_arrives_as_copies():
    shared = {"tags": [[]]}
    got = cross([shared, [shared]] * 200)
    assert got == [shared, [shared]] * 200
    assert got[0] is not got[2] and got[0]["tags"][0] is not got[2]["tags"][0]


def test_a_subclass_is_not_taken_for_its_base():
    key = enum.Enum("Key", {"A": "a"}, type=str).A
    with pytest.raises(Unsendable, match=r"at \[200\]\.keys\(\)\[0\] is of type"):
        encode([{"a": 1}] * 200 + [{key: 1}])
    assert type(next(iter(send_in([{"a": 1}] * 200 + [{key: 1}])[200]))) is type(key)


def test_what_cannot_cross_is_named_with_its_place_or_pickled_in_its_place():
    value = [{"id": n, "more": [n, (None, n)]} for n in range(300)]
    value[250]["more"][1] = (Model(), 250)
    value[7]["id"] = len
    got = send_in(value)
    assert got[7]["id"] is len and type(got[250]["more"][1][0]) is Model
    with pytest.raises(Unsendable, match=r"at \[242\]\['more'\]\[1\]\[0\] is of type"):
        encode(value[8:])


def test_a_wide_cycle_is_refused_before_it_is_unrolled():
    ring = [[] for _ in range(10)]
    for at, layer in enumerate(ring):
        layer += [(ring[at - 1],)] * 1000
    children = [{"n": n} for n in range(1000)]
    for child in children:
        child["siblings"] = children
    tracemalloc.start()
    try:
        for value in (ring[0], children):
            with pytest.raises(Unsendable, match="holds itself"):
                encode(value)
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()
    got = send_in(children)
    assert got[5]["siblings"] is got


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: (x,), lambda x: {"a": x}])
def test_the_depth_limit_is_the_same_in_columns(wrap):
    value = 1
    for _ in range(nodes.MAX_DEPTH - 1):
        value = wrap(value)
    assert cross([value] * 130) == [value] * 130
    with pytest.raises(Unsendable, match="nested more than 100 deep"):
        encode([[value] * 130])
    deeper = [[nodes.LIST, 1, b""], *split(dumps([value] * 2)[LENGTH.size :])]
    with pytest.raises(Malformed, match="too deeply"):
        loads(framed(deeper))


def framed(tokens):
    body = join(tokens)
    return LENGTH.pack(len(body)) + body


def forged(cls, *parts):
    """A list of two items of this type, with these nodes after their codes."""
    tokens = [[nodes.LIST, 2, b""], [nodes.COLUMNS, 0, b""]]
    for part in (bytes([columns._CODES[cls]]) * 2, *parts):
        # A list stands for its items, as they follow a container's head.
        tokens += split(dumps(part)[LENGTH.size :])[type(part) is list :]
    return framed(tokens)


def numbers(*values):
    return struct.pack(f"<{len(values)}q", *values)


def test_columns_can_be_forged():
    assert loads(forged(tuple, numbers(0, 1), [7])) == [(), (7,)]
    assert loads(forged(dict, 1, b"\0\0", 1, ["a"], [1, 2])) == [{"a": 1}, {"a": 2}]


LIES = {
    "negative length": forged(list, numbers(2, -1), [7]),
    "too few lengths": forged(list, numbers(0)),
    "table of no width": forged(tuple, 0),
    "endless table": forged(tuple, HUGE),
    "table of sets": forged(set, 1, [1, 2]),
    "endless shapes": forged(dict, HUGE, b"\0\0"),
    "unknown shape": forged(dict, 1, b"\0\1"),
    "numbers as a record's keys": forged(dict, 1, b"\0\0", 1, [5], [1, 2]),
    "bytes past their run": forged(bytes, numbers(1, 5) + b"ab"),
    "long decimal": forged(Decimal, "1\0" + "1" * 200),
    "day zero": forged(dt.date, numbers(0, 1)),
    "no time": forged(dt.datetime, "a\0b"),
}


@pytest.mark.parametrize("name", LIES)
def test_columns_that_lie_are_malformed(name):
    with pytest.raises(Malformed):
        loads(LIES[name], LIMIT)


BOMBS = {
    "long lists": forged(list, numbers(HUGE, HUGE)),
    "wide records": forged(dict, 1, b"\0\0", HUGE),
    "many empty records": dumps([{}] * 20_000),
    "one long key in every record": dumps([{"k" * 10_000: None}] * 1000),
}


@pytest.mark.parametrize("name", BOMBS)
def test_small_columns_cannot_make_a_large_value(name):
    assert len(BOMBS[name]) < LIMIT // 10
    with pytest.raises(Unsendable, match="max_value"):
        loads(BOMBS[name], LIMIT)


@pytest.mark.parametrize("make", [set, frozenset, dict.fromkeys])
def test_keys_that_share_a_hash_are_refused_in_columns_too(make):
    few = make([n * sys.hash_info.modulus for n in range(100)])
    assert cross([few] * 2) == [few] * 2
    for value in ([make(COLLIDING), make([1])], [few] * 300):
        with pytest.raises(Unsendable, match="same hash"):
            cross(value)
