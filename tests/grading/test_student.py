import pickle
from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nb_sandbox.grading.student import BadAnswer, checked

NAN = float("nan")


def holding(*items):
    return np.fromiter(items, object, len(items))


@pytest.mark.parametrize(
    "answer",
    [
        np.array([]),
        np.empty((3, 0)),
        np.array([NAN, NAN]),
        np.ma.masked_all(3),
        holding(np.array([])),
        pd.Series([], dtype=float),
        pd.Series([pd.NA], dtype="Int64"),
        pd.DataFrame({"a": [NAN], "b": [None]}),
        pd.DataFrame(index=[1]),
        pd.Index([]),
        pl.Series([None], dtype=pl.Int64),
        pl.DataFrame(),
        pa.array([None, None]),
        (1, {"a": [np.array([])]}),
        deque([np.array([])]),
        holding(np.array([]), 3),
        holding({"a": [np.array([])]}, 3),
        np.rec.fromarrays([holding(np.array([]), 3)]),
        np.rec.fromarrays([holding(np.array([]), 3)])[0],
        pd.Series({"mean": np.array([]), "other": 1}),
        pd.DataFrame({"mean": holding(np.array([])), "other": [1]}),
        np.ma.array([1, 9], mask=[0, 1]),
        np.ma.array(np.ones(2, "i1,f4"), mask=[(0, 1), (0, 0)]),
        bytearray(),
        memoryview(b""),
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_an_answer_with_nothing_to_compare_is_refused_unless_allowed(answer):
    with pytest.raises(BadAnswer, match="empty"):
        checked(answer, allow_empty=False)
    assert type(checked(answer, allow_empty=True)) is type(answer)


@pytest.mark.parametrize(
    "answer",
    [
        *(NAN, None, "", set(), np.float64(NAN), np.str_(""), np.array(3), np.array([1, NAN])),
        *(np.array(["a"]), pd.Series([1, None]), pd.Timestamp(0), pd.NA, np.dtype(int)),
        *(pl.DataFrame({"a": [1], "b": ["x"]}), pa.table({"a": [1]}), pa.scalar(1)),
        *(pd.MultiIndex.from_tuples([(1, "a")]), np.ma.array(np.ones(2, "i1,f4"))),
        *(pd.Series([[], [1]]), np.ones(1, "i4,f4")[0], bytearray(b"a")),
        pd.DataFrame({"a": pd.array([[], [1]], pd.ArrowDtype(pa.list_(pa.int8())))}),
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_any_other_answer_is_left_as_it_is(answer):
    assert checked(answer, allow_empty=False) is answer


@pytest.mark.parametrize("empty", [[], (), [[]], deque(), range(0), deque([[]])])
def test_an_empty_list_equals_one_and_is_close_to_no_number(empty):
    answer = checked(empty, allow_empty=False)
    assert answer == pickle.loads(pickle.dumps(answer)) == empty
    assert isinstance(answer, type(empty)) or isinstance(empty, range)
    for compare in (np.allclose, np.testing.assert_allclose):
        with pytest.raises(BadAnswer):
            compare(answer, 3)


@pytest.mark.parametrize("answer", [range(10**30), [range(0, -(10**9), -1)], pd.RangeIndex(10**12)])
def test_an_endless_range_is_refused(answer):
    with pytest.raises(BadAnswer, match="a range of over"):
        checked(answer, allow_empty=True)
