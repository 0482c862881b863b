"""One trivial call to something that is already running."""

import subprocess
from collections.abc import Iterator

from ..bench import Bench
from ..peers.containers import exec_run
from ..peers.libraries import library
from ..rows import Row, row
from ..timing import burst, interleave, timed
from ..work import python_call, shell_call


def local_bash() -> float:
    return timed(lambda: subprocess.call(["bash", "-c", "true"], stdin=subprocess.DEVNULL), 0)


def measure(bench: Bench) -> Iterator[Row]:
    with (
        bench.sandbox() as box,
        exec_run() as execute,
        library("llm-sandbox") as llm,
        library("SWE-ReX") as rex,
    ):
        llm.ask("start")
        rex.ask("start")
        samplers = {
            "run": burst(lambda: python_call(box), 50),
            "exec python": burst(lambda: execute("python3 -c 1"), 3),
            "llm": lambda: llm.ask("python"),
            "shell": burst(lambda: shell_call(box), 20),
            "exec bash": burst(lambda: execute("bash -c true"), 3),
            "rex": lambda: rex.ask("shell"),
            "bash": burst(local_bash, 20),
        }
        took = interleave(samplers, bench.rounds(9))
    python, shell = ('`run("1")`', took["run"]), ('`shell("true")`', took["shell"])
    yield row(*python, ("`exec_run` of `python3 -c 1`", took["exec python"]))
    yield row(*python, ("llm-sandbox", took["llm"]))
    yield row(*shell, ("`exec_run` of `bash -c true`", took["exec bash"]))
    yield row(*shell, ("SWE-ReX", took["rex"]))
    yield row(*shell, ("a local `bash -c true`", took["bash"]))
