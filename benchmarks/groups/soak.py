"""Long use: the host's memory, threads and descriptors must stay flat."""

import contextlib
import gc
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from nb_sandbox import Sandbox
from tests.support.docker import docker

from .. import usage
from ..bench import ENGINES, Bench
from ..rows import Row, row
from ..timing import expect
from ..work import python_call, value

_HTML = "from IPython.display import HTML\ndisplay(HTML('<b>{}</b>'))"


def cell(box: Sandbox, index: int) -> None:
    text = str(index)
    match index % 10:
        case 0 | 1:
            expect(value(box, f"x = {index}\nx + 1"), index + 1)
        case 2:
            expect(box.run(f"print('{text}' * 1000)").stdout, text * 1000 + "\n")
        case 3:
            (shown,) = box.run(_HTML.format(text)).displays
            expect(shown["text/html"].count(f"<b>{text}</b>"), 1)
        case 4:
            expect(box.run(f"raise ValueError({index})").error.message, text)
        case 5:
            expect(box.shell(f"export N={index}; echo $N").stdout, f"{text}\n")
        case 6:
            expect(box.shell("echo $N >&2; exit 3").stderr, f"{index - 1}\n")
        case 7:
            expect(box.exec(["cat"], stdin=text).stdout, text)
        case 8:
            box.put("y", [index])
            value(box, "y.append(0)")
            expect(box.get("y"), [index, 0])
        case 9:
            box.write_file("note", text)
            expect(box.shell("cat note >copy").returncode, 0)
            expect(box.read_file("copy"), text.encode())


def held() -> tuple[int, int, int]:
    gc.collect()
    time.sleep(1)
    process = psutil.Process()
    return usage.resident(), process.num_threads(), process.num_fds()


def steady(name: str, work: Callable[[], object]) -> Iterator[Row]:
    before, began = held(), time.perf_counter()
    work()
    yield row(name, time.perf_counter() - began)
    kinds = ("memory", "bytes"), ("threads", "count"), ("descriptors", "count")
    for (kind, unit), old, new in zip(kinds, before, held(), strict=True):
        yield row(f"{name}: the host's {kind} after", new, ("before", old), unit=unit)


def visit(bench: Bench, engine: str, index: int) -> str:
    """Start, use and stop one sandbox, and return its container's id."""
    with bench.sandbox(engine) as box:
        expect(box.shell(f"echo {index}").stdout, f"{index}\n")
        if index % 10 == 0:
            python_call(box)
        return box.status().container


def crowd(bench: Bench, engine: str, count: int) -> tuple[float, list[str]]:
    """The seconds until all are running Python, each with a variable of its own."""
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(count) as threads:
        boxes = [stack.enter_context(bench.sandbox(engine)) for _ in range(count)]
        began = time.perf_counter()
        list(threads.map(value, boxes, [f"own = {index}" for index in range(count)]))
        seconds = time.perf_counter() - began
        expect(list(threads.map(value, boxes, ["own"] * count)), list(range(count)))
        containers = [box.status().container for box in boxes]
        list(threads.map(Sandbox.stop, boxes))
    return seconds, containers


def on_engine(bench: Bench, engine: str) -> Iterator[Row]:
    cells, starts, many = bench.size(10_000), bench.size(200), bench.size(32)
    containers: list[str] = []

    def run(box: Sandbox, count: int) -> None:
        for index in range(count):
            cell(box, index)

    def cycle(count: int) -> None:
        with ThreadPoolExecutor(2) as threads:
            containers.extend(threads.map(partial(visit, bench, engine), range(count)))

    with bench.sandbox(engine, recover=True) as box:
        run(box, cells // 20)
        yield from steady(f"{cells:,} mixed cells, {engine}", partial(run, box, cells))
    cycle(4)
    yield from steady(f"{starts} starts and stops, {engine}", partial(cycle, starts))
    seconds, ids = crowd(bench, engine, many)
    yield row(f"{many} sandboxes at once, until all have run Python, {engine}", seconds)
    if engine == "Docker":
        alive = docker("ps", "--all", "--format={{.Names}}").split()
    else:
        alive = [str(child.pid) for child in psutil.Process().children(recursive=True)]
    left = len({*containers, *ids}.intersection(alive))
    yield row(f"Sandboxes left behind, {engine}", left, unit="count")


def measure(bench: Bench) -> Iterator[Row]:
    for engine in ENGINES:
        yield from on_engine(bench, engine)
