"""A DataFrame, a Series or an array as a table, of which the host reads a page at a time.

Columns count from 0, and the levels of the index are the columns before that. Each library is
imported only for a value of its own, so it has been imported already.
"""

from __future__ import annotations

import functools
import math
from typing import Any, Callable, Sequence

from ...protocol import worker_messages as messages
from ...protocol.schema import Message
from . import sorting
from .summaries import bases, cell_text

BYTES_TO_SORT = 48
"""For each row: its key, its place, and the sort's own copies of both."""


class Grid:
    """A view of one value, which copies none of its data."""

    rows: int
    columns: int
    levels = 1

    def heading(self, column: int) -> messages.PageColumn:
        raise NotImplementedError

    def cells(self, column: int, rows: Sequence[int]) -> list[str]:
        raise NotImplementedError

    def order(self, column: int, descending: bool, go_on: Callable[[], bool]) -> Any:
        """The rows by their values, with missing ones last, and equal ones as they were."""
        raise NotImplementedError


def _heading(name: object, dtype: object, is_number: bool) -> messages.PageColumn:
    parts = name if type(name) is tuple else () if name is None else (name,)
    text = " / ".join(map(cell_text, parts))[: messages.MAX_EXCERPT]
    return messages.PageColumn(name=text, dtype=str(dtype)[:200], is_number=is_number)


class PandasGrid(Grid):
    def __init__(self, base: Any, value: Any) -> None:
        import pandas

        plain = value if type(value) is base else base(value, copy=False)
        self._frame = (
            plain.to_frame("" if plain.name is None else plain.name)
            if base is pandas.Series
            else plain
        )
        self._index = index = self._frame.index
        self._has_levels = isinstance(index, pandas.MultiIndex)
        (self.rows, self.columns), self.levels = self._frame.shape, index.nlevels

    def heading(self, column: int) -> messages.PageColumn:
        index = self._index
        if column < 0:
            dtype = (index.levels[column] if self._has_levels else index).dtype
            return _heading(index.names[column], dtype, dtype.kind in "iufc")
        dtype = self._frame.iloc[:, column].dtype
        return _heading(self._frame.columns[column], dtype, dtype.kind in "iufc")

    def cells(self, column: int, rows: Sequence[int]) -> list[str]:
        if column < 0 and self._has_levels:
            return [cell_text(self._index[row][column]) for row in rows]
        # One by one, since to take many would join the chunks of an Arrow column.
        values = self._index if column < 0 else self._frame.iloc[:, column].array
        return [cell_text(values[row]) for row in rows]

    def order(self, column: int, descending: bool, go_on: Callable[[], bool]) -> Any:
        def sort() -> Any:
            keys = (
                self._index.get_level_values(column) if column < 0 else self._frame.iloc[:, column]
            )
            return keys.array.argsort(ascending=not descending, kind="stable")

        return sorting.in_a_fork(sort, self.rows, go_on)


class PolarsGrid(Grid):
    def __init__(self, base: Any, value: Any) -> None:
        import polars

        self._frame = base.to_frame(value) if base is polars.Series else value
        self._series = functools.partial(polars.DataFrame.to_series, self._frame)
        self.rows, self.columns = vars(polars.DataFrame)["shape"].__get__(self._frame)

    def heading(self, column: int) -> messages.PageColumn:
        if column < 0:
            return _heading(None, "", True)
        series = self._series(column)
        return _heading(series.name, series.dtype, series.dtype.is_numeric())

    def cells(self, column: int, rows: Sequence[int]) -> list[str]:
        import polars

        if column < 0:
            return list(map(str, rows))
        series = self._series(column)
        values = [series.slice(row, 1) for row in rows]
        # Python's own types would add digits to a Float32, and drop nanoseconds.
        if series.dtype in (polars.Float32, polars.Date, polars.Datetime) and values:
            values = [polars.concat(values).cast(polars.String)]
        items = (each[at] for each in values for at in range(len(each)))
        return ["null" if item is None else cell_text(item) for item in items]

    def order(self, column: int, descending: bool, go_on: Callable[[], bool]) -> Any:
        import polars

        if column < 0:
            return range(self.rows)[:: -1 if descending else 1]
        series = self._series(column)
        if series.dtype == polars.Object:
            raise sorting.NotSorted("Polars can't sort Python objects.")
        # Its threads don't exist in a fork, where it would wait for them for ever.
        return sorting.in_a_thread(
            lambda: series.arg_sort(descending=descending, nulls_last=True), go_on
        )


class NumpyGrid(Grid):
    """The columns are a structured array's fields, or else the last of several axes.

    Each other axis is a level of the index.
    """

    def __init__(self, base: Any, value: Any) -> None:
        import numpy

        self._array = array = numpy.atleast_1d(base.view(value, base))
        self._fields = array.dtype.names
        is_masked = "numpy.MaskedArray" in dict(bases(value))
        mask: Any = numpy.ma.getmask(value) if is_masked else None
        has_mask = mask is not None and mask.shape == value.shape
        self._mask = numpy.atleast_1d(mask) if has_mask else None
        self._has_axis = not self._fields and array.ndim > 1
        self._shape = array.shape[:-1] if self._has_axis else array.shape
        self.rows, self.levels = math.prod(self._shape), len(self._shape)
        self.columns = array.shape[-1] if self._has_axis else len(self._fields or [None])

    def _column(self, array: Any, column: int) -> Any:
        if self._fields:
            return array[self._fields[column]]
        return array[..., column] if self._has_axis else array

    def heading(self, column: int) -> messages.PageColumn:
        if column < 0:
            return _heading(f"axis {self.levels + column}" if self.levels > 1 else None, "", True)
        dtype = self._array.dtype[column] if self._fields else self._array.dtype
        name = self._fields[column] if self._fields else column if self._has_axis else None
        return _heading(name, dtype, dtype.kind in "iufc")

    def cells(self, column: int, rows: Sequence[int]) -> list[str]:
        import numpy

        places = [numpy.unravel_index(row, self._shape) for row in rows]
        if column < 0:
            return [str(place[column]) for place in places]
        values = self._column(self._array, column)
        mask = None if self._mask is None else self._column(self._mask, column)
        return [
            "--" if mask is not None and numpy.any(mask[place]) else cell_text(values[place])
            for place in places
        ]

    def order(self, column: int, descending: bool, go_on: Callable[[], bool]) -> Any:
        import numpy

        def sort() -> Any:
            if column < 0:
                keys = numpy.unravel_index(numpy.arange(self.rows), self._shape)[column]
            else:
                keys = self._column(self._array, column).reshape(-1)
            if len(keys) != self.rows:
                raise TypeError("each of its values is an array")
            missing = keys != keys
            if keys.dtype.kind == "O":
                missing |= numpy.array([key is None for key in keys], bool)
            if column >= 0 and self._mask is not None:
                missing |= self._column(self._mask, column).reshape(-1)
            step = -1 if descending else 1
            present = numpy.flatnonzero(~missing)[::step]
            ranked = present[keys[present].argsort(kind="stable")][::step]
            return numpy.concatenate([ranked, numpy.flatnonzero(missing)])

        return sorting.in_a_fork(sort, self.rows, go_on)


_GRIDS: dict[str, Callable[[Any, Any], Grid]] = {
    **dict.fromkeys(("pandas.DataFrame", "pandas.Series"), PandasGrid),
    **dict.fromkeys(("polars.DataFrame", "polars.Series"), PolarsGrid),
    "numpy.ndarray": NumpyGrid,
}


def is_table(value: object) -> bool:
    return any(name in _GRIDS for name, _ in bases(value))


def read(
    request: messages.ReadPage, value: object, orders: dict[str, Any], go_on: Callable[[], bool]
) -> Message:
    """``orders`` keeps each variable's latest sort, as row numbers that don't refer to it."""
    grid = next(_GRIDS[name](base, value) for name, base in bases(value) if name in _GRIDS)
    order, kept = range(grid.rows), orders.pop(request.name, None)
    if request.sort is not None and grid.rows:
        key = id(value), grid.rows, request.sort, request.descending
        if kept and kept[0] != key:
            kept = None
        try:
            kept = orders[request.name] = kept or (key, _sorted(grid, request, go_on))
        except sorting.NotSorted as error:
            return messages.SortRefused(reason=str(error)[: messages.MAX_EXCERPT])
        order = kept[1]
    rows = [int(order[at]) for at in range(grid.rows)[request.row :][: messages.PAGE_ROWS]]

    def described(columns: range) -> list[messages.PageColumn]:
        return [grid.heading(each).replace(cells=grid.cells(each, rows)) for each in columns]

    return messages.TablePage(
        rows=grid.rows,
        columns=grid.columns,
        index=described(range(-grid.levels, 0)[-messages.PAGE_COLUMNS :]),
        body=described(range(grid.columns)[request.column :][: messages.PAGE_COLUMNS]),
    )


def _sorted(grid: Grid, request: messages.ReadPage, go_on: Callable[[], bool]) -> Any:
    assert request.sort is not None
    if not -grid.levels <= request.sort < grid.columns:
        raise sorting.NotSorted("That column has gone.")
    needed = grid.rows * BYTES_TO_SORT
    if request.free_memory is not None and needed > request.free_memory:
        raise sorting.NotSorted(
            f"It would take {needed >> 20:,} MB, more than the sandbox has free."
        )
    return grid.order(request.sort, request.descending, go_on)
