import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nb_sandbox.cli.batch.grading.answers import BadAnswer, checked

NAN = float("nan")


def holding(item):
    array = np.empty(1, object)
    array[0] = item
    return array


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
    ],
    ids=lambda answer: type(answer).__name__,
)
def test_any_other_answer_is_left_as_it_is(answer):
    assert checked(answer, allow_empty=False) is answer


@pytest.mark.parametrize("empty", [[], (), [[]]])
def test_an_empty_list_equals_one_and_is_close_to_no_number(empty):
    answer = checked(empty, allow_empty=False)
    assert answer == pickle.loads(pickle.dumps(answer)) == empty
    assert isinstance(answer, type(empty))
    for compare in (np.allclose, np.testing.assert_allclose):
        with pytest.raises(BadAnswer):
            compare(answer, 3)


@pytest.mark.parametrize("answer", [range(10**30), [range(0, -(10**9), -1)], pd.RangeIndex(10**12)])
def test_an_endless_range_is_refused(answer):
    with pytest.raises(BadAnswer, match="a range of over"):
        checked(answer, allow_empty=True)
