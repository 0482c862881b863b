"""A real Jupyter kernel for tests, and what its cells output."""

import contextlib
import os
import queue
import re
import time
import uuid
from dataclasses import dataclass, field

from jupyter_client import KernelManager


def environment(settings):
    """Sandbox settings as the variables that select them."""
    return {f"NB_SANDBOX_{name.upper()}": str(value) for name, value in settings.items()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@dataclass
class Cell:
    messages: list = field(default_factory=list)
    """Each is (seconds since the cell was sent, type, content)."""
    status: str = ""
    payload: list = field(default_factory=list)

    def of(self, *kinds):
        return [content for _, kind, content in self.messages if kind in kinds]

    def stream(self, name):
        return "".join(each["text"] for each in self.of("stream") if each["name"] == name)

    @property
    def stdout(self):
        return self.stream("stdout")

    @property
    def value(self):
        (result,) = self.of("execute_result")
        return result["data"]["text/plain"]

    @property
    def text(self):
        """All that a reader sees, in order and without colours."""
        parts = []
        for _, kind, content in self.messages:
            if kind == "stream":
                parts.append(content["text"])
            elif kind == "error":
                parts.append("\n".join(content["traceback"]) + "\n")
            elif "data" in content:
                parts.append(content["data"].get("text/plain", "") + "\n")
        return re.sub(r"\x1b\[[0-9;]*m", "", "".join(parts))


class Kernel:
    def __init__(self, manager, folder=None):
        self.manager, self.folder = manager, folder
        self.metadata = None
        """For each request that is given none."""
        self.pid = manager.provisioner.pid
        self.client = manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)

    def run(self, code, answers=None, on_message=lambda kind, content: None, metadata=None):
        """Run a cell to its end. `answers` are typed at its prompts."""
        cell, started = Cell(), time.monotonic()
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        content["allow_stdin"] = answers is not None
        sent = self.client.session.msg(
            "execute_request", content, metadata=metadata or self.metadata
        )
        self.client.shell_channel.send(sent)
        request = sent["header"]["msg_id"]
        while True:
            assert time.monotonic() - started < 120, f"the cell did not end: {cell.text[-500:]}"
            with contextlib.suppress(queue.Empty):
                prompt = self.client.get_stdin_msg(timeout=0)["content"]
                cell.messages.append((time.monotonic() - started, "input_request", prompt))
                on_message("input_request", prompt)
                if answers:
                    self.client.input(answers.pop(0))
            try:
                message = self.client.get_iopub_msg(timeout=0.02)
            except queue.Empty:
                continue
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if kind == "status" and content["execution_state"] == "idle":
                break
            cell.messages.append((time.monotonic() - started, kind, content))
            on_message(kind, content)
        reply = self.client._recv_reply(request, timeout=30)["content"]
        cell.status, cell.payload = reply["status"], reply.get("payload", [])
        return cell

    def ok(self, code, **options):
        cell = self.run(code, **options)
        assert cell.status == "ok", cell.text
        return cell

    def complete(self, code):
        """Each text that Tab could turn the end of `code` into."""
        reply = self.client.complete(code, reply=True, timeout=60)["content"]
        return [code[: reply["cursor_start"]] + match for match in reply["matches"]]


@contextlib.contextmanager
def connected(manager, folder=None):
    """The kernel that `manager` has started, which is shut down afterwards."""
    kernel = None
    try:
        kernel = Kernel(manager, folder)
        yield kernel
    finally:
        if kernel:
            kernel.client.stop_channels()
        # A request to a dead kernel can block for ever.
        manager.shutdown_kernel(now=not manager.is_alive())


def running_sandboxed_kernel(settings, folder):
    return running_kernel(settings, folder, load=False, name="nb-sandbox")


@contextlib.contextmanager
def running_kernel(settings, folder, notebook=None, load=True, name="python3", as_a_server=False):
    """A kernel in `folder`. With `notebook`, it is told that it serves that file."""
    env = {**os.environ, **environment(settings), "IPYTHONDIR": str(folder / ".ipython")}
    env.pop("JPY_SESSION_NAME", None)
    if notebook:
        env["JPY_SESSION_NAME"] = str(folder / notebook)
    manager = KernelManager(kernel_name=name)
    with _started(manager, folder, env, as_a_server) as kernel:
        if load:
            kernel.ok("%load_ext nb_sandbox")
        yield kernel


def sandboxed(folder, *arguments, prelude="", as_a_server=False, **env):
    """The sandboxed kernel with these flags and variables. Its host runs `prelude` first."""
    manager = KernelManager(kernel_name="nb-sandbox")
    argv = manager.kernel_spec.argv
    argv[argv.index("-c") + 1] = prelude + argv[argv.index("-c") + 1]
    env = {**os.environ, **{name: str(value) for name, value in env.items()}}
    return _started(manager, folder, env, as_a_server, arguments)


def _started(manager, folder, env, as_a_server, arguments=()):
    if as_a_server:
        (folder / ".ipython").mkdir(exist_ok=True)
        manager.connection_file = str(folder / ".ipython" / f"kernel-{uuid.uuid4()}.json")
    manager.start_kernel(cwd=str(folder), env=env, extra_arguments=list(arguments))
    return connected(manager, folder)
