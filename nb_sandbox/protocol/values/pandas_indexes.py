"""pandas indexes."""

from __future__ import annotations

from typing import Any

import pandas as pd

from . import pandas_arrays
from .budget import Budget
from .errors import require
from .nodes import Items, NoneType, Record, builds
from .pandas_scalars import FIXED_OFFSETS, Offset, describe_offset

_TIMED = (pd.DatetimeIndex, pd.TimedeltaIndex)
_OVERHEAD = 1024


def describe(index: Any) -> Record:
    if isinstance(index, pd.RangeIndex):
        return Record("pandas.range_index", range(index.start, index.stop, index.step), index.name)
    if isinstance(index, pd.MultiIndex):
        levels = Items([level.to_flat_index() for level in index.levels], ".levels[{}]".format)
        return Record("pandas.multi_index", levels, Items(index.codes), Items(index.names))
    freq = describe_offset(index.freq) if isinstance(index, _TIMED) else None
    return Record("pandas.index", pandas_arrays.part(index.array, "[{}]".format), index.name, freq)


@builds("pandas.range_index", range, object)
def _range_index(budget: Budget, rows: range, name: object) -> Any:
    bounds = (rows.start, rows.stop, rows.step, len(rows))
    require(all(-(1 << 63) <= bound < 1 << 63 for bound in bounds), "a range is too long")
    budget.charge(_OVERHEAD)
    return pd.RangeIndex(rows.start, rows.stop, rows.step, name=name)


@builds("pandas.index", pandas_arrays.Values, object, (Offset, NoneType))
def _index(budget: Budget, values: Any, name: object, freq: Any) -> Any:
    pandas_arrays.check_values(values)
    require(getattr(values.dtype, "char", "") != "S", "an index holds fixed-width bytes")
    budget.charge(_OVERHEAD)
    index = pd.Index(values, dtype=values.dtype, name=name, copy=False, tupleize_cols=False)
    if freq is None:
        return index
    require(isinstance(index, _TIMED), "an index that holds no times has a frequency")
    if type(freq).__name__ not in FIXED_OFFSETS:
        budget.charge(64 * len(index))  # pandas checks such a frequency with a list of its steps.
    try:
        return type(index)(index, freq=freq, name=name, copy=False)
    except ValueError:  # Versions differ on what a day is when the clocks change.
        return index


@builds("pandas.multi_index", list, list, list)
def _multi_index(budget: Budget, levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    require(len(levels) == len(codes) == len(names), "a level is incomplete")
    for level, level_codes in zip(levels, codes):
        pandas_arrays.charge_labels(budget, level)
        pandas_arrays.check_codes(level_codes, len(level))
    budget.charge(_OVERHEAD * len(levels))
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=True)
