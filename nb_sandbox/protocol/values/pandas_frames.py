"""pandas frames, series and indexes.

A frame crosses as the blocks in which pandas keeps it. A block of many columns is one buffer in
either memory order, so neither side copies it, and a wide frame doesn't arrive in fragments.
No public API reads blocks, so this is the one module that uses pandas' private parts.
"""

from __future__ import annotations

import reprlib
import warnings
from typing import Any, Callable, Iterator

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from . import pandas_arrays, pandas_scalars
from .nodes import Budget, Items, NoneType, Record, builds, require
from .numpy_arrays import is_vector
from .pandas_scalars import FIXED_OFFSETS, Offset, describe_offset

_OVERHEAD = 2048
_TWO_DIMENSIONAL = (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray, pd.arrays.PeriodArray)

_TIMED = (pd.DatetimeIndex, pd.TimedeltaIndex)
_INDEX_OVERHEAD = 1024


def describe(value: Any) -> Record | None:
    if type(value) is pd.DataFrame:
        positions, blocks = [], []
        for columns, block in _blocks(value):
            positions.append(columns)
            blocks.append(block)
        labelled = Items(blocks, lambda at: _column_step(value, positions[at], blocks[at]))
        labels = _attributes(value, "index", "columns", "attrs")
        return Record("pandas.frame", labels, Items(positions), labelled)
    if type(value) is pd.Series:
        values = pandas_arrays.part(value.array, ".iloc[{}]".format)
        return Record("pandas.series", _attributes(value, "index", "name", "attrs"), values)
    if isinstance(value, pd.Index):
        return _describe_index(value)
    if isinstance(value, ExtensionArray):
        return pandas_arrays.describe(value)
    if isinstance(value, ExtensionDtype):
        return pandas_arrays.describe_dtype(value)
    return pandas_scalars.describe(value)


def _attributes(value: Any, *names: str) -> Items:
    return Items([getattr(value, name) for name in names], lambda at: f".{names[at]}")


def _column(frame: Any, position: int) -> str:
    return f"[{reprlib.repr(frame.columns.tolist()[position])}]"


def _column_step(frame: Any, positions: Any, block: object) -> str:
    # An item of a NumPy block names its own column.
    return "" if isinstance(block, Record) else _column(frame, positions[0])


def _blocks(frame: Any) -> Iterator[tuple[Any, object]]:
    """Column positions, each with a NumPy block (columns by rows) or one extension array."""
    for block, positions in _take_apart(frame):
        values = pandas_arrays.plain(block)

        def step(at: int, positions: Any = positions) -> str:
            column, row = divmod(at, len(frame))
            return f"{_column(frame, positions[column])}.iloc[{row}]"

        if isinstance(values, np.ndarray):
            yield positions, pandas_arrays.part(values, step)
        elif values.ndim == 1:
            yield positions, values
        else:
            for at in range(len(positions)):
                yield positions[at : at + 1], values[at]


@builds("pandas.series", list, pandas_arrays.Values)
def _series(budget: Budget, labels: list[Any], values: Any) -> Any:
    index, name, attrs = labels
    require(isinstance(index, pd.Index) and type(attrs) is dict, "a series' labels are not valid")
    pandas_arrays.check_values(values)
    require(len(values) == len(index), "a series doesn't fit its index")
    budget.charge(_OVERHEAD)
    series = pd.Series(values, index=index, dtype=values.dtype, name=name, copy=False)
    series.attrs = attrs
    return series


@builds("pandas.frame", list, list, list)
def _frame(budget: Budget, labels: list[Any], positions: list[Any], blocks: list[Any]) -> Any:
    index, columns, attrs = labels
    valid = isinstance(index, pd.Index) and isinstance(columns, pd.Index) and type(attrs) is dict
    require(valid and len(positions) == len(blocks), "a frame's labels are not valid")
    require(all(is_vector(part, "i") and len(part) for part in positions), "a block has no columns")
    positions = [part.astype(np.intp) for part in positions]
    covered = np.sort(np.concatenate([np.empty(0, np.intp), *positions]))
    complete = len(covered) == len(columns) and (covered == np.arange(len(covered))).all()
    require(complete, "a frame's blocks don't cover each column once")
    # Rows with no columns take no memory until something touches them.
    budget.charge(_OVERHEAD + 16 * len(columns) + 512 * len(blocks) + (0 if blocks else len(index)))
    shaped = [_shape(block, len(part), len(index)) for block, part in zip(blocks, positions)]
    frame = _put_together(list(zip(shaped, positions)), index, columns)
    frame.attrs = attrs
    return frame


def _shape(block: Any, columns: int, rows: int) -> Any:
    block = pandas_arrays.plain(block) if isinstance(block, ExtensionArray) else block
    if isinstance(block, np.ndarray) and block.ndim == 1:  # Strings that arrived as objects.
        block = block.reshape(1, len(block))
    pandas_arrays.check_values(block, dimensions=2)
    shape = block.shape if isinstance(block, np.ndarray) else (1, len(block))
    require(shape == (columns, rows), "a block doesn't fit its frame")
    return block.reshape(shape) if isinstance(block, _TWO_DIMENSIONAL) else block


def _describe_index(index: Any) -> Record:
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
    budget.charge(_INDEX_OVERHEAD)
    return pd.RangeIndex(rows.start, rows.stop, rows.step, name=name)


@builds("pandas.index", pandas_arrays.Values, object, (Offset, NoneType))
def _index(budget: Budget, values: Any, name: object, freq: Any) -> Any:
    pandas_arrays.check_values(values)
    require(getattr(values.dtype, "char", "") != "S", "an index holds fixed-width bytes")
    budget.charge(_INDEX_OVERHEAD)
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
    budget.charge(_INDEX_OVERHEAD * len(levels))
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=True)


def _to_blocks(frame: Any) -> list[tuple[Any, Any]]:
    return [(block.values, block.mgr_locs.as_array) for block in frame._mgr.blocks]  # noqa: SLF001


def _from_blocks(blocks: list[tuple[Any, Any]], index: Any, columns: Any) -> Any:
    if not pd.__version__.startswith(("1.", "2.")):
        from pandas.api.internals import create_dataframe_from_blocks

        return create_dataframe_from_blocks(blocks, index, columns)
    from pandas.core.internals import BlockManager
    from pandas.core.internals.api import make_block

    made = [make_block(values, placement=positions, ndim=2) for values, positions in blocks]
    manager = BlockManager(made, [columns, index])
    if hasattr(pd.DataFrame, "_from_mgr"):
        return pd.DataFrame._from_mgr(manager, manager.axes)  # noqa: SLF001
    return pd.DataFrame(manager)


def _to_columns(frame: Any) -> list[tuple[Any, Any]]:
    columns = [pandas_arrays.plain(column.array) for _, column in frame.items()]
    return [(column, np.array([at])) for at, column in enumerate(columns)]


def _from_columns(blocks: list[tuple[Any, Any]], index: Any, columns: Any) -> Any:
    found = {
        at: pd.Series(column, dtype=column.dtype)
        for block, positions in blocks
        for at, column in zip(positions, block if block.ndim == 2 else [block])
    }
    frame = pd.DataFrame(dict(sorted(found.items())), index=pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(columns, axis=1)


def _choose_the_way() -> tuple[Callable[..., Any], Callable[..., Any]]:
    sample = pd.DataFrame({"a": [1], "b": [0.5], "c": [2]})
    try:
        if not sample.equals(_from_blocks(_to_blocks(sample), sample.index, sample.columns)):
            raise ValueError("a frame came back changed")
    except (AttributeError, ImportError, TypeError, ValueError) as error:
        warnings.warn(
            f"nb-sandbox can't use the blocks of pandas {pd.__version__} ({error!r}), so it copies "
            "each frame column by column, which is slower. Upgrade nb-sandbox.",
            RuntimeWarning,
            stacklevel=1,
        )
        return _to_columns, _from_columns
    return _to_blocks, _from_blocks


_take_apart, _put_together = _choose_the_way()
