"""A large DataFrame each way, beside the engine's raw pipe, and plain data beside pickle."""

import datetime
import pickle
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from nb_sandbox import Sandbox

from ..bench import ENGINES, Bench
from ..pipe import raw_pipe
from ..rows import Row, row, show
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
        yield row(name, took["ours"], ("the raw pipe", took["raw"]))


def event(n: int) -> dict[str, object]:
    """A record with gaps: a name may be None, and only some have a date."""
    day = {"day": datetime.date(2020, 1, 1 + n % 28)} if n % 10 == 0 else {}
    return {"id": n, "name": f"user {n}" if n % 7 else None, **day}


def post(n: int) -> dict[str, object]:
    user = {"name": f"user {n}", "tags": ["a", "b", "c"][: n % 4]}
    return {"id": n, "user": user, "place": [n / 2, n / 3]}


PLAIN: dict[str, Callable[[range], object]] = {
    "small dicts": lambda ns: [{"id": n, "name": f"user {n}", "score": n / 3} for n in ns],
    "dicts with dates and gaps": lambda ns: list(map(event, ns)),
    "tuples": lambda ns: [(n, f"user {n}", n / 3) for n in ns],
    "nested JSON objects": lambda ns: list(map(post, ns)),
    "keys of one dict": lambda ns: {f"user {n}": n for n in ns},
}


def plain_data(bench: Bench, box: Sandbox, name: str, data: object) -> Row:
    def ours() -> float:
        value(box, "data = None")
        return timed(lambda: box.put("data", data) or box.get("data"), data)

    def pickled() -> float:
        return timed(lambda: pickle.loads(pickle.dumps(data)), data)

    took = interleave({"ours": ours, "pickle": pickled}, bench.rounds(5))
    peer = ("a pickle round trip", took["pickle"])
    return row(f"{name} in and out", took["ours"], peer)


def measure(bench: Bench) -> Iterator[Row]:
    frame = sample(bench.size(4_000_000))
    for engine in ENGINES:
        yield from on_engine(bench, engine, frame)
    count = bench.size(100_000)
    with bench.sandbox() as box:
        for name, make in PLAIN.items():
            yield plain_data(bench, box, f"{count:,} {name}", make(range(count)))
