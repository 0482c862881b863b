"""Arrow tables, record batches, chunked arrays and scalars."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from . import arrow_arrays, arrow_types
from .budget import Budget
from .errors import require
from .nodes import Items, Record, all_are, builds


def describe(value: Any) -> Record | None:
    if isinstance(value, (pa.Table, pa.RecordBatch)):
        names = value.schema.names
        columns = Items(value.columns, lambda at: f"[{names[at]!r}]")
        batch = isinstance(value, pa.RecordBatch)
        return Record("pyarrow.table", columns, value.schema, value.num_rows, batch)
    if not isinstance(value, (pa.Array, pa.ChunkedArray, pa.Scalar)):
        return arrow_types.describe(value)
    arrow_types.check_supported(value.type)
    if isinstance(value, pa.Array):
        return arrow_arrays.describe(value)
    if isinstance(value, pa.Scalar):
        return Record("pyarrow.scalar", pa.repeat(value, 1))
    return Record("pyarrow.chunked", value.type, Items(value.chunks))


@builds("pyarrow.scalar", pa.Array)
def _scalar(budget: Budget, array: Any) -> Any:
    return array[0]


@builds("pyarrow.chunked", pa.DataType, list)
def _chunked(budget: Budget, kind: Any, chunks: list[Any]) -> Any:
    fits = all_are(chunks, pa.Array) and all(chunk.type == kind for chunk in chunks)
    require(fits, "a chunk has the wrong type")
    return pa.chunked_array(chunks, kind)


@builds("pyarrow.table", list, pa.Schema, int, bool)
def _table(budget: Budget, columns: list[Any], schema: Any, rows: int, batch: bool) -> Any:
    require(all_are(columns, pa.Array if batch else pa.ChunkedArray), "a column is not an array")
    require([column.type for column in columns] == schema.types, "columns don't fit their schema")
    require(rows >= 0 and all(len(column) == rows for column in columns), "columns are ragged")
    cls = pa.RecordBatch if batch else pa.Table
    if columns:
        return cls.from_arrays(columns, schema=schema)
    budget.charge(rows)
    nulls = pa.Array.from_buffers(pa.null(), rows, [None])
    return cls.from_arrays([nulls], ["_"], metadata=schema.metadata).select([])
