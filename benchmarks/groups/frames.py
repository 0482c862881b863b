"""A large DataFrame each way, beside the engine's raw pipe."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from ..bench import ENGINES, Bench
from ..pipe import raw_pipe
from ..rows import Row, row, share, show
from ..timing import expect, interleave, timed
from ..work import value


def sample(rows: int) -> pd.DataFrame:
    """50 bytes a row in Arrow: an integer, two floats, a time and a short text."""
    random = np.random.default_rng(0)
    labels = pd.Series([f"label-{index:04}" for index in range(1000)])
    columns = {
        "id": np.arange(rows),
        "x": random.random(rows),
        "y": random.random(rows),
        "when": pd.date_range("2020-01-01", periods=rows, freq="s"),
        "label": labels.array.take(random.integers(1000, size=rows)),
    }
    return pd.DataFrame(columns)


def on_engine(bench: Bench, engine: str, frame: pd.DataFrame) -> Iterator[Row]:
    size, rounds = pa.Table.from_pandas(frame).nbytes, bench.rounds(3)
    with bench.sandbox(engine) as box, raw_pipe(bench, engine) as pipe:

        def put() -> float:
            value(box, "df = None")
            seconds = timed(lambda: box.put("df", frame), None)
            expect(value(box, "df.shape, int(df.id.sum())"), (frame.shape, frame.id.sum()))
            return seconds

        def get() -> float:
            began = time.perf_counter()
            copy = box.get("df")
            seconds = time.perf_counter() - began
            expect(frame.equals(copy), True)
            return seconds

        ways = {
            "in": interleave({"ours": put, "raw": lambda: pipe.send(size)}, rounds),
            "out": interleave({"ours": get, "raw": lambda: pipe.receive(size)}, rounds),
        }
    for way, took in ways.items():
        name = f"{show(size, 'bytes')} DataFrame {way}, {engine}"
        target = share(0.5) if engine == "Docker" else None
        yield row(name, took["ours"], ("the raw pipe", took["raw"]), target)


def measure(bench: Bench) -> Iterator[Row]:
    frame = sample(bench.size(4_000_000))
    for engine in ENGINES:
        yield from on_engine(bench, engine, frame)
