"""Round trips of generated values, pickles, errors, copies and missing libraries."""

import collections
import datetime as dt
import io
import pathlib
import pickle
import subprocess
import sys
import threading
import tracemalloc

import cloudpickle
import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as np_st

import nb_sandbox.protocol
from nb_sandbox.protocol.values import Malformed, Unsendable, decode, encode, nodes, pandas_frames
from nb_sandbox.protocol.values.stream import LARGE
from tests.support import conda, oldest_guest

from .test_values_samples import (
    ARRAYS,
    COLUMNS,
    MULTI,
    PANDAS,
    PARIS,
    PYTHON,
    assert_same,
    dumps,
    loads,
)

pytestmark = pytest.mark.core

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
Point = collections.namedtuple("Point", "x y")


class Model:
    pass


def cross(value):
    return loads(dumps(value))


def send_in(value):
    return loads(dumps(value, pickler=cloudpickle.dumps), unpickle=pickle.loads)


scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(st.sampled_from("a\0é€😀\ud800")),
    st.binary(),
)
keys = st.one_of(
    scalars,
    st.complex_numbers(),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.uuids(),
    st.dates(),
    st.times(),
    st.timedeltas(),
    st.datetimes(timezones=st.sampled_from([None, dt.timezone.utc, PARIS])),
)
trees = st.recursive(
    keys | st.lists(scalars, min_size=20, max_size=30),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@seeded
@given(trees)
def test_any_tree_of_plain_values_round_trips(value):
    assert_same(cross(value), value)


@settings(seeded, max_examples=15)
@given(
    np_st.arrays(
        np_st.nested_dtypes(max_leaves=3), np_st.array_shapes(min_dims=0, min_side=0, max_side=3)
    )
)
def test_any_array_round_trips_and_arrives_writable(array):
    for sent in (array, array.T):
        got = cross(sent)
        assert (got.dtype, got.shape, got.tobytes()) == (sent.dtype, sent.shape, sent.tobytes())
        assert got.flags.writeable


FRAME = pd.DataFrame(COLUMNS)


@seeded
@given(
    st.lists(st.integers(0, 2), max_size=30),
    st.lists(st.sampled_from(list(COLUMNS)), max_size=4),
    st.sampled_from([None, MULTI, *(FRAME[name] for name in ("str", "zoned", "bins", "Int8"))]),
)
def test_any_selection_from_a_frame_round_trips(rows, columns, index):
    frame = (FRAME if index is None else FRAME.set_index(index))[columns].iloc[rows]
    assert_same(cross(frame), frame)


@seeded
@given(st.sampled_from(list(ARRAYS)), st.integers(0, 15), st.integers(0, 15))
def test_any_slice_of_an_arrow_array_round_trips(name, start, length):
    array = pa.concat_arrays([ARRAYS[name]] * 5).slice(start, length)
    assert_same(cross(array), array)


def test_values_follow_each_other_in_one_stream():
    values = [b"x" * size for size in (LARGE - 1, LARGE, LARGE + 1)]
    values += [[(n, "é" * n) for n in range(900)], bytearray(LARGE), "😀" * LARGE, 7**99999]
    stream = io.BytesIO(b"".join(map(dumps, values)))
    assert [decode(stream.readinto, limit=0) for _ in values] == values
    assert stream.read() == b""


@pytest.mark.parametrize(
    "make",
    [
        lambda data: data.tobytes(),
        lambda data: pd.DataFrame(data.reshape(-1, 4), copy=False),
        lambda data: pd.DataFrame({"a": data, "b": pd.to_datetime(data, utc=True)}),
        lambda data: pd.Series(data).astype("string[pyarrow]"),
        lambda data: pa.table({"a": data}),
        lambda data: pl.DataFrame({"a": data}),
    ],
)
def test_large_data_is_not_copied_on_either_side(make):
    cross(make(np.arange(4)))
    value = make(np.arange(200_000))
    data = dumps(value)
    tracemalloc.start()
    try:
        pieces = encode(value)
        encoding = tracemalloc.get_traced_memory()[1]
        loads(data)
        decoding = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert all(memoryview(piece).format == "B" for piece in pieces)
    assert encoding < 0.1 * len(data)
    assert decoding < 1.1 * len(data)


def test_with_a_pandas_whose_blocks_differ_frames_cross_by_columns_and_it_says_so(monkeypatch):
    monkeypatch.setattr(pandas_frames, "_to_blocks", lambda frame: frame.no_such_part)
    with pytest.warns(RuntimeWarning, match="column by column"):
        take_apart, put_together = pandas_frames._choose_the_way()
    frames = [value for value in PANDAS.values() if isinstance(value, pd.DataFrame)]
    for name, way in (("_put_together", put_together), ("_take_apart", take_apart)):
        monkeypatch.setattr(pandas_frames, name, way)
        for frame in frames:
            assert_same(cross(frame), frame)


def test_sending_a_masked_array_leaves_its_fill_value_unset():
    sent = np.ma.array([1, 2], mask=[0, 1])
    encode(sent)
    assert sent.astype(float).fill_value == 1e20


def test_a_wide_frame_arrives_whole_and_can_be_changed():
    frame = cross(pd.DataFrame(np.zeros((2, 300))))
    frame.iloc[0, 0] = 1
    frame["new"] = 2
    assert frame.sum().sum() == 5
    assert frame._mgr.nblocks == 2


@pytest.mark.parametrize(
    "value",
    [
        pd.Series(["a", "SECRET"]).head(1),
        pa.array(["SECRET", "a", "SECRET"]).slice(1, 1),
        pa.array([["SECRET"], ["a"], ["SECRET"]]).slice(1, 1),
        pa.array(["a" * 20, "SECRET" * 4], pa.string_view()).slice(0, 1),
        pl.Series(["a" * 20, "SECRET" * 4]).head(1),
        np.array([(1, b"SECRET", 2)], "i1,S6,i1")[["f0", "f2"]],
    ],
)
def test_a_slice_carries_nothing_of_what_it_was_cut_from(value):
    assert b"SECRET" not in dumps(value, pickler=cloudpickle.dumps)


def test_what_has_no_safe_form_comes_out_as_the_nearest_thing():
    local = dt.datetime(2024, 1, 1, tzinfo=dateutil.tz.tzstr("EST5EDT"))
    got = cross([Point(1, 2), collections.defaultdict(Model, a=1), {"a": 1}.keys(), local])
    assert_same(got, [(1, 2), {"a": 1}, ["a"], dt.datetime.fromisoformat("2024-01-01T00:00-05:00")])


def test_a_dateutil_zone_arrives_by_its_name():
    sent = dt.datetime(2024, 7, 1, tzinfo=dateutil.tz.gettz("Europe/Paris"))
    assert_same(cross(sent), sent.replace(tzinfo=PARIS))


def test_functions_and_objects_go_in_and_keep_what_they_share():
    model = Model()
    got = send_in({"f": lambda x: x + 1, "p": Point(1, 2), "m": [model, pd.Series([model])]})
    assert got["f"](1) == got["p"].y == 2
    assert type(got["m"][0]) is Model
    assert got["m"][0] is got["m"][1][0]


def test_a_cycle_goes_in_and_does_not_come_out():
    value = {"a": []}
    value["a"].append(value)
    got = send_in(value)
    assert got["a"][0] is got
    with pytest.raises(Unsendable, match=r"at \['a'\]\[0\] is a container that holds itself"):
        encode(value)


def test_the_deepest_value_that_encodes_also_decodes():
    value = 1
    for _ in range(nodes.MAX_DEPTH):
        value = [value]
    assert cross(value) == value
    assert send_in([value]) == [value]
    with pytest.raises(Unsendable, match="nested more than 100 deep"):
        encode([value])


def test_a_pickle_from_another_python_is_not_loaded(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 7, 0))
        data = dumps(Model(), pickler=pickle.dumps)
    with pytest.raises(Unsendable, match=r"kernel has 3\.7 and the sandbox has 3\.\d+"):
        loads(data, unpickle=pytest.fail)


def test_a_pickle_is_malformed_on_the_host():
    with pytest.raises(Malformed, match="pickle"):
        loads(dumps([Model()], pickler=pickle.dumps))


def test_a_pickle_that_needs_a_missing_module_names_it():
    data = dumps(Model(), pickler=lambda _: b"cabsent_module\nthing\n.")
    with pytest.raises(Unsendable, match=r"absent_module.*Install"):
        loads(data, unpickle=pickle.loads)


def test_what_cannot_be_pickled_is_named():
    with pytest.raises(Unsendable, match=r"can't be pickled .*_thread.lock"):
        send_in({"a": Model(), "b": [threading.Lock()]})


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Model(), r"^it is of type \S*Model, .*Convert it to plain data"),
        ({"model": [len]}, r"at \['model'\]\[0\] is of type builtin_function"),
        ([*range(50), iter([])], r"at \[50\] .*list\(\.\.\.\)"),
        (type("Config", (dict,), {})(), r"Config, .*dict\(\.\.\.\)"),
        (np.array([[1, Model()]]), r"at \[0, 1\] is"),
        (pd.DataFrame({"a": [None, 1j], "b": [1, Model()]}), r"at \['b'\]\.iloc\[1\] is"),
        (pd.Series([1], index=[Model()]), r"at \.index\[0\] is"),
        (
            pa.table({"a": pa.array([[1]], pa.list_view(pa.int8()))}),
            r"at \['a'\] .*list_view.*Cast",
        ),
        (pl.DataFrame({"a": pl.Series([Model()], dtype=pl.Object)}), r"at \['a'\] .*Object.*cast"),
        (pl.LazyFrame(), r"collect\(\)"),
    ],
)
def test_what_cannot_come_out_is_named_with_its_place_and_a_fix(value, message):
    with pytest.raises(Unsendable, match=message):
        encode(value)


@pytest.mark.parametrize("error", [ValueError("x"), MemoryError(), KeyboardInterrupt()])
def test_a_failure_to_read_passes_through(error):
    stream = io.BytesIO(dumps(np.zeros(LARGE)))

    def read_into(view):
        if len(view) >= LARGE:
            raise error
        stream.readinto(view)

    with pytest.raises(type(error)) as raised:
        decode(read_into, limit=0)
    assert raised.value is error


ECHO = """
import sys
sys.path.append(sys.argv[1])
sys.modules.update(dict.fromkeys(sys.argv[2:]))
from values import Unsendable, decode, encode
while sys.stdin.buffer.peek(1):
    try:
        value = decode(sys.stdin.buffer.readinto, limit=0)
    except Unsendable as error:
        value = str(error)
    sys.stdout.buffer.writelines(encode(value))
"""


def echo(python, values, *, without=()):
    """What `values` become after a trip through another interpreter."""
    guest = pathlib.Path(nb_sandbox.protocol.__file__).parent
    command = [python, "-I", "-B", "-c", ECHO, str(guest), *without]
    data = b"".join(map(dumps, values))
    stream = io.BytesIO(
        subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    )
    return [decode(stream.readinto, limit=0) for _ in values]


def test_frames_cross_to_a_side_without_pyarrow_and_arrow_data_asks_for_it():
    frame = FRAME.drop(columns=["arrow", "arrow string"])
    got, refused = echo(sys.executable, [frame, pa.array([1])], without=["pyarrow"])
    assert_same(got, frame)
    assert "Install pyarrow" in refused


@pytest.mark.needs("micromamba")
def test_plain_values_need_only_the_oldest_standard_library():
    values = {name: value for name, value in PYTHON.items() if name != "fold"}
    python = conda.cached(oldest_guest.VERSION)
    *got, refused = echo(python, [*values.values(), np.zeros(1)], without=["numpy"])
    assert_same(got, list(values.values()))
    assert "Install numpy" in refused
