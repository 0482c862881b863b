"""A large file each way, beside the engine's raw pipe."""

from collections.abc import Iterator

from .. import usage
from ..bench import ENGINES, Bench
from ..pipe import raw_pipe
from ..rows import MB, Row, row, show
from ..timing import interleave
from ..work import Parcel


def on_engine(bench: Bench, engine: str) -> Iterator[Row]:
    size, rounds = bench.size(1000 * MB), bench.rounds(3)
    with bench.sandbox(engine) as box, raw_pipe(bench, engine) as pipe:
        small, parcel = Parcel(box, bench.folder, MB), Parcel(box, bench.folder, size)
        small.upload()
        small.download()
        ways = {
            "in": {
                "ours": parcel.upload,
                "raw": lambda: pipe.send(size),
                "stored": lambda: pipe.send(size, parcel.source),
            },
            "out": {
                "ours": parcel.download,
                "raw": lambda: pipe.receive(size),
                "stored": lambda: pipe.receive(size, parcel.copy),
            },
        }
        for way, samplers in ways.items():
            stored = samplers.pop("stored")
            before = usage.reset_peak()
            took = interleave(samplers, rounds, warm_up=False)
            growth = usage.peak() - before
            name = f"{show(size, 'bytes')} file {way}, {engine}"
            yield row(name, took["ours"], ("the raw pipe", took["raw"]))
            yield row(name, took["ours"], ("the raw pipe, from file to file", stored()))
            yield row(f"{name}: extra host memory", growth, unit="bytes")


def measure(bench: Bench) -> Iterator[Row]:
    for engine in ENGINES:
        yield from on_engine(bench, engine)
