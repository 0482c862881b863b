"""A slider's round trip: from the page's message to the kernel's being idle after the callback."""

import contextlib
import itertools
from collections.abc import Callable, Iterator

from ..bench import Bench
from ..peers.ipykernel import Kernel, started
from ..rows import Row, row
from ..timing import expect, interleave, timed

PAUSE = 0.05
LABEL = """import ipywidgets as w
slider, label = w.IntSlider(max=10**6), w.Label()
slider.observe(lambda change: setattr(label, "value", f"at {change.new}"), "value")
w.HBox([slider, label])"""
INTERACT = """import ipywidgets as w
w.interact(lambda n=0: print("at", n), n=(0, 10**6));"""


def _until_idle(kernel: Kernel, request: str) -> Iterator[dict[str, object]]:
    while True:
        message = kernel.client.get_iopub_msg(timeout=120)
        if message["parent_header"].get("msg_id") == request:
            if message["content"].get("execution_state") == "idle":
                return
            yield message["content"]


def _mover(kernel: Kernel, code: str) -> Callable[[], float]:
    shown = list(_until_idle(kernel, kernel.client.execute(code)))
    expect(kernel.client.get_shell_msg(timeout=120)["content"]["status"], "ok")
    slider = next(each["comm_id"] for each in shown if "IntSliderModel" in str(each))
    values = itertools.count(1)

    def move() -> bool:
        value = next(values)
        data = {"method": "update", "state": {"value": value}, "buffer_paths": []}
        message = kernel.client.session.msg("comm_msg", {"comm_id": slider, "data": data})
        kernel.client.shell_channel.send(message)
        replies = _until_idle(kernel, message["header"]["msg_id"])
        return f"at {value}" in "".join(str(each.get("text", each)) for each in replies)

    return lambda: timed(move, True)


def measure(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        plain, _ = stack.enter_context(started(bench))
        ours, _ = stack.enter_context(started(bench, bench.settings()))
        for name, code in {"A slider sets a label": LABEL, "`interact` prints": INTERACT}.items():
            movers = {"plain": _mover(plain, code), "ours": _mover(ours, f"%%sandbox\n{code}")}
            took = interleave(movers, bench.rounds(51), pause=PAUSE)
            yield row(name, took["ours"], ("a plain kernel", took["plain"]))
