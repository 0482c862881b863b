"""One example of each kind of value, and that each arrives as it left."""

import datetime as dt
import io
import pathlib
import uuid
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest

from nb_sandbox.protocol.values import decode, encode

pytestmark = pytest.mark.core

PARIS = ZoneInfo("Europe/Paris")
ODD = dt.timezone(dt.timedelta(hours=-3, seconds=1))
NAMED = dt.timezone(dt.timedelta(0), "GMT")


def dumps(value, **options):
    return b"".join(encode(value, **options))


def loads(data, limit=0, **options):
    stream = io.BytesIO(data)

    def read_into(view):
        if stream.readinto(view) != len(view):
            raise EOFError

    return decode(read_into, limit=limit, **options)


def assert_same(got, sent):
    assert type(got) is type(sent)
    if isinstance(sent, pd.DataFrame):
        pd.testing.assert_frame_equal(got, sent, True, True, True, check_exact=True)
        assert got.attrs == sent.attrs
    elif isinstance(sent, pd.Series):
        pd.testing.assert_series_equal(got, sent, check_index_type=True, check_exact=True)
    elif isinstance(sent, pd.Index):
        pd.testing.assert_index_equal(got, sent, exact=True)
        assert getattr(got, "freq", None) == getattr(sent, "freq", None)
    elif isinstance(sent, pd.api.extensions.ExtensionArray):
        pd.testing.assert_extension_array_equal(got, sent)
    elif isinstance(sent, pl.DataFrame):
        polars.testing.assert_frame_equal(got, sent, check_exact=True)
    elif isinstance(sent, pl.Series):
        polars.testing.assert_series_equal(got, sent, check_exact=True)
    elif isinstance(sent, (pa.Table, pa.RecordBatch)):
        assert got.equals(sent, check_metadata=True)
        assert got.num_rows == sent.num_rows
    elif isinstance(sent, (pa.Array, pa.ChunkedArray)):
        assert got.equals(sent)
    elif isinstance(sent, np.ndarray):
        assert (got.dtype, got.shape) == (sent.dtype, sent.shape)
        assert repr(got.tolist()) == repr(sent.tolist())
        assert repr(got) == repr(sent)
    elif isinstance(sent, (set, frozenset)):
        assert sorted(map(repr, got)) == sorted(map(repr, sent))
    else:
        assert repr(got) == repr(sent)


def objects(*items):
    return np.fromiter(items, object, len(items))


PYTHON = {
    "scalars": [None, True, False, 0, -1, 2**63 - 1, -(2**63), 2**63, -(2**200), 1.5, 1 - 2j],
    "odd floats": [float("nan"), float("inf"), -0.0],
    "text": ["", "a\0b", "é€😀", "\ud800", "\ud83d\ude00"],
    "bytes": [b"", b"\xff", bytearray(b"ab"), bytearray()],
    "containers": [(), [()], {1}, frozenset({"a"}), {(1, 2): {None: []}, 1.5: 2}, range(1, 9, 2)],
    "subscripts": (slice(1, None, -1), slice("a", "b"), ...),
    "long mixed list": [1, None, "a", 2.5, True, (1,), b"x"] * 5,
    "long list of big ints": [2**70, 1] * 15,
    "long list with NULs": ["a\0", "", "\udc00"] * 10,
    "long dict": {f"k{n}": n for n in range(30)},
    "long list of bytes": [b"", b"\0a", None] * 8,
    "long list of dates": [dt.date.min, dt.datetime.max, dt.datetime(2024, 1, 1, tzinfo=ODD)] * 8,
    "long list of decimals": [Decimal("1.10"), Decimal("-0"), Decimal("sNaN")] * 8,
    "long list of long decimals": [Decimal("1" * 101), Decimal(1)] * 12,
    "long list of folds": [dt.datetime(2024, 1, 1, fold=1), dt.datetime(2024, 1, 1)] * 12,
    "long list of named offsets": [dt.datetime(2024, 1, 1, tzinfo=NAMED)] * 24,
    "ragged containers": [[1], (), {2: [3]}, {4}, frozenset(), [5, 6], ("a",), {}, set(range(9))],
    "table of tuples": [(n % 2 == 0, "") for n in range(128)],
    "table of lists": [[None, n % 2 == 0] for n in range(128)],
    "records": [{"a": None, "b": n % 2 == 0} for n in range(128)],
    "records of several shapes": [{"a": "", "b": True}, {"b": None, "a": ""}, {}, {"c": ""}] * 32,
    "dicts with keys that are only equal": [{1: None}, {True: None}] * 64,
    "collections": [OrderedDict(b=1, a=2), Counter("aab"), deque([1], 3), defaultdict(list, a=[1])],
    "dates": [dt.date.min, dt.datetime.max, dt.time(1, 2, 3, 4, fold=1), dt.timedelta(-1, 2, 3)],
    "fold": dt.datetime(2024, 10, 27, 2, 30, tzinfo=PARIS, fold=1),
    "offsets": [
        dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc),
        dt.time(1, tzinfo=dt.timezone(dt.timedelta(hours=-3, seconds=1), "Odd")),
    ],
    "numbers": [Decimal("1.10"), Decimal("-0"), Decimal("NaN"), Decimal("1e9999"), Fraction(1, 3)],
    "names": [uuid.UUID(int=7), pathlib.Path("/a/b"), pathlib.PureWindowsPath("C:/a")],
}

NUMPY = {
    **{
        f"array {code}": np.arange(3).astype(code)
        for code in ["?", "i1", "u2", ">i4", "u8", "e", "d", "g", "D", "S2", "U2"]
    },
    "times": [
        np.array(["2020", "NaT"], "M8[D]"),
        np.array([1], "m8[25ms]"),
        np.datetime64("NaT", "s"),
    ],
    "numpy scalars": [np.float32(1.5), np.float64(2), np.bool_(True), np.str_("a"), np.bytes_(b"")],
    "zero-d": np.array(3),
    "empty": np.empty((0, 3)),
    "fortran": np.asfortranarray(np.arange(6).reshape(2, 3)),
    "strided": np.arange(24).reshape(4, 6)[::-2, 1::2],
    "broadcast": np.broadcast_to(1, (2, 2)),
    "objects": objects(1, "a", [1, 2], range(3)).reshape(2, 2),
    "void": np.array([b"ab"], "V2"),
    "structured": np.ones(2, [("a", "i2", (2,)), (("title", "b"), [("c", "U2"), ("d", "?")])]),
    "aligned": np.ones(2, np.dtype("u1,f8", align=True)),
    "record scalar": np.ones(1, "i4,f4")[0],
    "recarray": np.rec.fromarrays([[1, 2], objects("a", None)], names="n,o"),
    "masked": np.ma.array([1, 2], mask=[0, 1], fill_value=7),
    "masked structured": np.ma.array(np.ones(2, "i1,f4"), mask=[(0, 1), (0, 0)]),
    "masked text": np.ma.array(["abc", "d"], mask=[0, 1], fill_value="x"),
    "masked objects": np.ma.array(objects(1, "a"), mask=[0, 1], fill_value=5),
    "masked extras": [np.ma.masked, np.ma.array(["a"]), np.ma.array([1], "i1", mask=[1])],
}
if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
    NUMPY["variable strings"] = np.array(["a", None], np.dtypes.StringDType(na_object=None))

DAYS = pd.date_range("2024-03-30", periods=3, tz=PARIS, name="day")
COLUMNS = {
    "int": [1, 2, 3],
    "float": np.array([1, np.nan, 3], "f4"),
    "bool": [True, False, True],
    "complex": [1j, 2, 3],
    "str": ["a", None, "é😀"],
    "object strings": pd.Series(["a", None, "c"], dtype=object),
    "mixed": objects(Decimal(1), pd.NA, {"a": [pd.Timestamp("2020")]}),
    "string": pd.array(["a", None, ""], "string"),
    "python string": pd.array(["a", None, "\ud800"], "string[python]"),
    "arrow string": pd.array(["a", None, "é"], "string[pyarrow]"),
    "Int8": pd.array([1, None, 3], "Int8"),
    "Float64": pd.array([1.5, None, 3], "Float64"),
    "boolean": pd.array([True, None, False], "boolean"),
    "naive": np.array(["2020", "NaT", "2021"], "M8[s]"),
    "zoned": DAYS.as_unit("ms").array,
    "span": pd.to_timedelta([1, None, 3], unit="s"),
    "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
    "bins": pd.cut([1, 2, 3], 2),
    "period": pd.period_range("2020", periods=3, freq="Q-FEB"),
    "interval": pd.arrays.IntervalArray.from_breaks(DAYS.append(DAYS[-1:]), "left"),
    "sparse": pd.arrays.SparseArray([0, 5, 0], fill_value=0, kind="block"),
    "arrow": pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
    "int again": [4, 5, 6],
}
MULTI = pd.MultiIndex.from_arrays([["a", None, "b"], DAYS], names=["key", ("a", 1)])
WITH_ATTRS = pd.DataFrame({"a": [1]})
WITH_ATTRS.attrs = {"unit": "m"}
PANDAS = {
    **{f"series {name}": pd.Series(values, name=name) for name, values in COLUMNS.items()},
    "frame": pd.DataFrame(COLUMNS),
    "frame slice": pd.DataFrame(COLUMNS).iloc[1:, ::-1],
    "frame with no rows": pd.DataFrame(COLUMNS).iloc[:0],
    "frame with no columns": pd.DataFrame(index=range(3)),
    "empty frame": pd.DataFrame(),
    "duplicate columns": pd.DataFrame([[1, "a", 2.0]], columns=[0, 0, None]),
    "multi axes": pd.DataFrame(np.eye(3), MULTI, MULTI),
    "transposed times": pd.DataFrame({"a": DAYS, "b": DAYS}).T,
    "dtypes": pd.DataFrame(COLUMNS).dtypes,
    "dtype with no categories": pd.CategoricalDtype(ordered=True),
    "attrs": WITH_ATTRS,
    "range index": pd.RangeIndex(9, 0, -2, name="r"),
    "tuple index": pd.Index([(1, 2), (3,)], tupleize_cols=False),
    "category index": pd.CategoricalIndex(["a", "b"]),
    "days": DAYS,
    "month ends": pd.date_range("2020", periods=3, freq=pd.offsets.MonthEnd(2)),
    "working days": pd.bdate_range("2020", periods=3, freq="C", holidays=["2020-01-02"]),
    "working hours": pd.date_range("2020", periods=3, freq=pd.offsets.BusinessHour()),
    "spans": pd.timedelta_range(0, periods=3, freq="90min"),
    "periods": pd.period_range("2020", periods=2, freq="W"),
    "bare array": pd.array([1, 2], dtype="i2"),
    "pandas scalars": [
        *(pd.NA, pd.NaT, pd.Timestamp(1), DAYS[2], pd.Timedelta(1), pd.Period("2020-03")),
        *(pd.Interval(0, 1.5), pd.DateOffset(months=2)),
    ],
}

ARRAYS = {
    "null": pa.nulls(3),
    "bool": pa.array([True, None, False]),
    "int": pa.array([1, None, 3], pa.uint16()),
    "string": pa.array(["a", None, "ccc"]),
    "binary": pa.array([b"a", None, b""], pa.binary()),
    "large binary": pa.array([b"a", None, b""], pa.large_binary()),
    "fixed binary": pa.array([b"ab", None, b"cd"], pa.binary(2)),
    "view": pa.array(["a" * 20, None, "b"], pa.string_view()),
    "decimal": pa.array([Decimal("1.5"), None, Decimal(2)]),
    "timestamp": pa.array([1, None, 3], pa.timestamp("us", "Europe/Paris")),
    "time": pa.array([1, None, 3], pa.time32("s")),
    "date": pa.array([1, None, 3], pa.date32()),
    "duration": pa.array([1, None, 3], pa.duration("ns")),
    "list": pa.array([["a"], None, ["b", None]]),
    "large list": pa.array([[1], [], [2]], pa.large_list(pa.int8())),
    "fixed list": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)),
    "struct": pa.array([{"a": 1, "b": [True]}, None, {"a": None, "b": []}]),
    "map": pa.array([[("a", 1)], None, [("b", 2)]], pa.map_(pa.string(), pa.int8())),
    "dictionary": pa.array(["a", None, "b"]).dictionary_encode(),
}
if hasattr(pa, "uuid"):  # Since pyarrow 18.
    ARRAYS["uuid"] = pa.array([b"0" * 16, None, b"1" * 16], pa.uuid())
ARROW = {
    **{f"arrow {name}": array for name, array in ARRAYS.items()},
    "table": pa.table(ARRAYS, metadata={"a": "b"}),
    "table slice": pa.table(ARRAYS).slice(1),
    "empty batch": pa.record_batch(ARRAYS).slice(3),
    "table with no columns": pa.table({"a": [1, 2]}).select([]),
    "batch": pa.record_batch({"a": [1]}),
    "chunks": pa.chunked_array([[1], [], [2, 3]]),
    "no chunks": pa.chunked_array([], pa.string()),
    "arrow scalar": pa.scalar("a"),
}

SERIES = [
    pl.Series("int", [1, None], pl.UInt8),
    pl.Series("", ["a", None]),
    pl.Series("bin\0ary", [b"a", None]),
    pl.Series("null", [None, None]),
    pl.Series("category", ["b", "a"], pl.Categorical),
    pl.Series("enums", [["b"], None], pl.List(pl.Enum(["b", "a"]))),
    pl.Series("zoned", [1, None], pl.Datetime("ms", "Europe/Paris")),
    pl.Series("time", [dt.time(1), None]),
    pl.Series("span", [dt.timedelta(1), None]),
    pl.Series("decimal", [Decimal("1.5"), None]),
    pl.Series("array", [[1.0, 2.0], None], pl.Array(pl.Float32, 2)),
    pl.Series("struct", [{"a": dt.date.max, "b": "x"}, None]),
]
POLARS = {
    **{f"polars {series.name!r}": series for series in SERIES},
    "polars frame": pl.DataFrame({series.name: series for series in SERIES}),
    "polars dtypes": [series.dtype for series in SERIES],
    "polars schema": pl.DataFrame({series.name: series for series in SERIES}).schema,
    "empty polars frame": pl.DataFrame(),
}

SAMPLES = {**PYTHON, **NUMPY, **PANDAS, **ARROW, **POLARS}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_value_arrives_as_it_left(name):
    assert_same(loads(dumps(SAMPLES[name]), limit=10**6), SAMPLES[name])
