"""An agent's calls while another process watches, beside the same calls with no watcher.

The watcher is the kernel's side of the sidebar, which asks for what the Activity tab shows. The
stuck one has asked for a large file, and reads none of it. A sample is the mean of calls made back
to back, so that it has each look's share.
"""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

from nb_sandbox import Sandbox
from nb_sandbox.control import messages
from nb_sandbox.control.commands import Speaker
from nb_sandbox.notebook.panel.picker import key_elsewhere
from nb_sandbox.system import local_sockets

from ..bench import Bench
from ..rows import Row, row
from ..timing import expect, interleave
from ..work import python_call

SECONDS = 2.0

_WATCHER = """
import sys
from nb_sandbox import Sandbox
from nb_sandbox.control.commands import Context
from nb_sandbox.notebook.panel.host import PanelHost
from nb_sandbox.notebook.panel.session import PanelSession

def hear(message):
    if calls := message.get("state", {}).get("sandbox", {}).get("history"):
        args = {"number": calls[0]["number"]}
        session.receive({"id": str(args), "op": "call", "args": args, "sandbox": sys.argv[1]})
    elif message["type"] == "reply" and message.get("value"):
        seen.append(message)

own, seen = Sandbox(), []
session = PanelSession(PanelHost(lambda: own, Context), hear, sys.argv[1])
for line in sys.stdin:
    session.receive({"id": "watch", "op": "watch", "args": {"on": line == "on\\n"}})
    print(len(seen), flush=True)
    seen.clear()
"""


def mean_call(box: Sandbox) -> float:
    began, count = time.perf_counter(), 0
    while (took := time.perf_counter() - began) < SECONDS:
        python_call(box)
        count += 1
    return took / count


def watched(box: Sandbox, tell: Callable[[str], int]) -> float:
    tell("on")
    seconds = mean_call(box)
    expect(tell("off") >= 3, True)
    return seconds


def stuck(box: Sandbox) -> float:
    request = {"command": "read", "speaker": Speaker.TYPED, "args": ["large"], "named": {}}
    with local_sockets.dial(box._runtime.store.socket, 60) as connection:
        expect(messages.receive(connection), messages.VERSION)
        messages.send(connection, request)
        expect(b"Response" in connection.recv(20), True)
        return mean_call(box)


def measure(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        box = bench.sandbox(name="watched", recover=True)
        stack.callback(box.remove)
        box.write_file("large", bytes(4 << 20))
        argv = [sys.executable, "-c", _WATCHER, key_elsewhere(box)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        watcher = stack.enter_context(subprocess.Popen(argv, **pipes))

        def tell(line: str) -> int:
            print(line, file=watcher.stdin, flush=True)
            return int(watcher.stdout.readline())

        samplers = {
            "none": partial(mean_call, box),
            "a watcher": partial(watched, box, tell),
            "a stuck watcher": partial(stuck, box),
        }
        took = interleave(samplers, bench.rounds(9), pause=0.1)
    for name in list(samplers)[1:]:
        yield row(f'`run("1")` with {name}', took[name], ("with none", took["none"]))
