"""pandas frames and series.

A frame crosses as the blocks in which pandas keeps it. A block of many columns is one buffer in
either memory order, so neither side copies it, and a wide frame doesn't arrive in fragments.
"""

from __future__ import annotations

import reprlib
from typing import Any, Iterator

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from . import pandas_arrays, pandas_indexes, pandas_scalars
from .budget import Budget
from .errors import require
from .nodes import Items, Record, builds
from .numpy_arrays import is_vector

_OVERHEAD = 2048
_TWO_DIMENSIONAL = (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray, pd.arrays.PeriodArray)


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
        return pandas_indexes.describe(value)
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
    for block in frame._mgr.blocks:
        positions, values = block.mgr_locs.as_array, pandas_arrays.plain(block.values)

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
    frame = _assemble(list(zip(shaped, positions)), index, columns)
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


def _assemble(blocks: list[tuple[Any, Any]], index: Any, columns: Any) -> Any:
    try:
        from pandas.api.internals import create_dataframe_from_blocks
    except ImportError:  # Before pandas 3.
        from pandas.core.internals import BlockManager
        from pandas.core.internals.api import make_block

        made = [make_block(values, placement=positions, ndim=2) for values, positions in blocks]
        manager = BlockManager(made, [columns, index])
        if hasattr(pd.DataFrame, "_from_mgr"):
            return pd.DataFrame._from_mgr(manager, manager.axes)
        return pd.DataFrame(manager)
    return create_dataframe_from_blocks(blocks, index, columns)
