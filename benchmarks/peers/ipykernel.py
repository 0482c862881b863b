"""A real ipykernel, with a client that adds no polling or waiting of its own to a time."""

import ast
import contextlib
import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from typing import Any

import zmq
from jupyter_client import KernelManager

from tests.support.kernel import environment

from ..bench import Bench
from ..timing import expect, timed

_PATIENCE = 120


class Kernel:
    def __init__(self, manager: KernelManager) -> None:
        self.pid = manager.provisioner.pid
        self.client = manager.client(context=manager.context)
        self.client.start_channels(stdin=False, hb=False, control=False)

    def ask(self, expression: str) -> Any:
        """Needs only the shell channel, which loses nothing while the kernel starts."""
        self.client.execute("", user_expressions={"answer": expression})
        reply = self.client.get_shell_msg(timeout=_PATIENCE)["content"]
        return ast.literal_eval(reply["user_expressions"]["answer"]["data"]["text/plain"])

    def run(self, code: str) -> str:
        """The plain text of the cell's value and displays, once the kernel is idle again."""
        request, shown = self.client.execute(code, allow_stdin=False), ""
        while True:
            message = self.client.get_iopub_msg(timeout=_PATIENCE)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                break
            shown += content.get("data", {}).get("text/plain", "")
        reply = self.client.get_shell_msg(timeout=_PATIENCE)["content"]
        expect((reply["status"], reply.get("evalue")), ("ok", None))
        return shown

    def cell(self, code: str, shown: str) -> float:
        return timed(lambda: self.run(code), shown)


@contextlib.contextmanager
def started(
    bench: Bench, settings: Mapping[str, object] | None = None
) -> Iterator[tuple[Kernel, float]]:
    """Yields the kernel, and the seconds from its launch to its first result."""
    with zmq.Context() as context:
        # By default a client tries to connect only every 100 to 200 ms.
        context.setsockopt(zmq.RECONNECT_IVL, 5)
        env, began = {**os.environ, **environment(settings or {})}, time.perf_counter()
        manager = KernelManager(kernel_name="python3", context=context)
        manager.start_kernel(cwd=str(bench.folder), env=env, stderr=subprocess.DEVNULL)
        try:
            kernel = Kernel(manager)
            try:
                expect(kernel.ask("1"), 1)
                seconds = time.perf_counter() - began
                expect(kernel.ask("'nb_sandbox' in __import__('sys').modules"), False)
                yield kernel, seconds
            finally:
                kernel.client.stop_channels()
        finally:
            manager.shutdown_kernel()
