"""What the server's check adds to the start of a kernel, with many sandboxes on record."""

import itertools
from collections.abc import Iterator
from functools import partial

import nbformat

from nb_sandbox.storage.known_notebooks import KnownNotebooks, NotebookEntry
from nb_sandbox.storage.record import Identity
from nb_sandbox.storage.store import Store
from tests.support.server import UNUSED, Server

from ..bench import Bench
from ..rows import Row, row
from ..timing import interleave, timed

SANDBOXED, HOST = "nb-sandbox", "python3"


def new_notebook(server: Server, numbers: Iterator[int]) -> str:
    name = f"notebook-{next(numbers)}.ipynb"
    nbformat.write(nbformat.v4.new_notebook(), server.folder / name)
    return name


def fill(server: Server, count: int, numbers: Iterator[int]) -> list[str]:
    state, names = server.home / "state", [new_notebook(server, numbers) for _ in range(count)]
    for number, name in enumerate(names):
        path, store = str(server.folder / name), Store(state / "sandboxes" / str(number))
        store.folder.mkdir(parents=True)
        store._write_identity(Identity(path, str(number), "bubblewrap", {}))
        KnownNotebooks(state).keep(path, NotebookEntry(SANDBOXED))
    return names


def start(server: Server, name: str, asked: str, given: str) -> float:
    """Until the server has launched the kernel. From there on, the extension plays no part."""
    seconds = timed(lambda: server.session(name, asked)["kernel"]["name"], given)
    server.end_kernels()
    return seconds


def measure(bench: Bench) -> Iterator[Row]:
    count, numbers = bench.size(1000), itertools.count()
    ours = Server(bench.folder / "ours")
    plain = Server(bench.folder / "plain", off=[*UNUSED, "nb_sandbox.server"])
    recorded = fill(ours, count, numbers)[-1]
    fill(plain, count, numbers)

    def first(server: Server, kernel: str) -> float:
        return start(server, new_notebook(server, numbers), kernel, kernel)

    with ours, plain:
        samplers = {
            "a sandboxed notebook": partial(start, ours, recorded, HOST, SANDBOXED),
            "a notebook's first sandbox": partial(first, ours, SANDBOXED),
            "any other notebook": partial(first, ours, HOST),
            SANDBOXED: partial(first, plain, SANDBOXED),
            HOST: partial(first, plain, HOST),
        }
        took = interleave(samplers, bench.rounds(15))
    for what, peer in zip(samplers, (SANDBOXED, SANDBOXED, HOST), strict=False):
        name = f"A kernel is launched for {what}, with {count:,} on record"
        yield row(name, took[what], ("without the extension", took[peer]))
