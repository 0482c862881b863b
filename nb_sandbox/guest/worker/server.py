"""The long-lived Python process in which cells run."""

from __future__ import annotations

import array
import builtins
import contextlib
import fcntl
import gc
import getpass
import importlib
import importlib.util
import os
import resource
import select
import site
import socket
import sys
import time
from typing import Any, Callable

from ...protocol import wire
from ..session import difference
from . import charts, interrupts, standby, streams
from .evaluator import Evaluator, describe
from .link import Host, Message

CONTROL = 3
FORK_DELAY = 0.015
"""Seconds in which an answer has the cores to itself, unless cells come in a row."""
_HIGH = min(900, os.sysconf("SC_OPEN_MAX") // 2)
MAX_MATCHES = 2000
_PATCHABLE = ("print", "input", "open", "display", "help", "exit", "quit", "breakpoint", "_")


def _out_of_reach(fd: int) -> int:
    """Move a descriptor above those that a cell is likely to close or replace."""
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _HIGH)
    os.close(fd)
    return moved


class Orders:
    """Orders from the supervisor, each with the descriptors that came with it."""

    def __init__(self, fd: int) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, _out_of_reach(fd))
        self._poll = select.poll()
        self._poll.register(self.socket, select.POLLIN)

    def receive(self) -> tuple[Message, list[int]]:
        flags = socket.MSG_WAITALL | socket.MSG_CMSG_CLOEXEC
        head, extras, _, _ = self.socket.recvmsg(4, socket.CMSG_SPACE(16), flags)
        if len(head) < 4:
            os._exit(0)
        fds = [_out_of_reach(fd) for _, _, data in extras for fd in array.array("i", data)]
        size, body = wire.COUNT.unpack(head)[0], b""
        while len(body) < size:
            body += self.socket.recv(size - len(body)) or os._exit(0)
        return wire.load(body), fds

    def send(self, message: Message) -> None:
        self.socket.sendall(wire.counted(message))

    def wait(self, seconds: float) -> bool:
        """Whether another order has come."""
        return bool(self._poll.poll(seconds * 1000))


class Worker:
    def __init__(self, control: Orders) -> None:
        self._control = control
        self._host = host = Host()
        host.settings = control.receive()[0]
        self._standby: standby.Standby | None = None
        self._null = _out_of_reach(os.open(os.devnull, os.O_RDONLY))
        self._plumbing: list[int] = []
        self._provided = set(os.environ)
        self._prepare_imports()
        charts.prepare()
        self._evaluator = self._make_evaluator()
        self._private = {k: v for k, v in os.environ.items() if k not in self._provided}
        """Variables that only this process needs, and that the session never sees."""
        vars(builtins)["input"] = lambda prompt="": host.input(prompt)
        vars(getpass)["getpass"] = lambda prompt="Password: ", stream=None: host.input(prompt, True)
        self._builtins = {k: v for k, v in vars(builtins).items() if k != "__import__"}

    def serve(self) -> None:
        # What is loaded by now lives for good. Not scanning it also keeps it shared with a standby.
        gc.freeze()
        self._control.send({})
        answered = 0.0
        while True:
            order, fds = self._control.receive()
            if "stop" in order:
                continue
            hurried = time.monotonic() - answered < 2 * FORK_DELAY
            pid = os.getpid()
            interrupts.install()
            done = self._promote() if "promote" in order else self._work(order, fds)
            if os.getpid() != pid:
                os._exit(0)
            _set_tag(order["tag"] - 1)
            self._control.send({**done, "threads": bool(standby.threads())})
            answered = time.monotonic()
            if not done.get("keeps"):
                self._replace_plumbing([])
            if order["fork"]:
                self._control.wait(0 if hurried else FORK_DELAY)
                self._fork(fds[-1])

    def _replace_plumbing(self, fds: list[int]) -> None:
        for fd in self._plumbing:
            os.close(fd)
        self._plumbing = fds

    def _fork(self, fd: int) -> None:
        ours = (self._control.socket.fileno(),)
        self._standby = standby.fork(fd, ours, self._host.settings["memory"])
        if self._standby:
            self._control.socket.close()
            self._control = Orders(fd)
        elif not (standby.threads() or self._control.wait(0)):
            # After a fork, each page is copied when first touched. Better now than in a cell.
            with contextlib.suppress(Exception):
                self._evaluator.rehearse()
                wire.load(wire.dump({"place": self._state()[1]}))

    def _promote(self) -> Message:
        assert self._standby
        return {"notes": self._standby.take_over(self._evaluator.forget_loop())}

    def _work(self, order: Message, fds: list[int]) -> Message:
        host, pid = self._host, os.getpid()
        _set_tag(order["tag"])
        if order["fresh"]:
            self._replace_plumbing(fds[:3])
        stdout, stderr, link = self._plumbing
        streams.connect(self._null, stdout, stderr)
        host.connect(link)
        keeps = False
        before = self._enter(order)
        reply: Message = {}
        try:
            with interrupts.allowed(True):
                # A SIGINT that came before this was ignored, but a message came with it.
                if self._control.wait(0):
                    raise KeyboardInterrupt
                request, asked = host.receive(), host.asked
                reply = self._handle(request)
                # After anything else, bytes may be left unread on the socket.
                keeps = request["op"] == "run" and host.asked == asked
        except BaseException as error:
            self._mend_builtins()
            reply = {"error": describe(error)}
        self._mend_builtins()
        streams.flush()
        if os.getpid() != pid:
            return {}
        after = self._state()
        return {
            "keeps": keeps and not host.settings["recover"],
            "last": host.disconnect({"type": "end", **reply}).decode("latin-1"),
            "env": {
                os.fsdecode(name): None if text is None else os.fsdecode(text)
                for name, text in difference(before[0], after[0]).items()
            },
            "place": difference(before[1], after[1]),
        }

    def _handle(self, request: Message) -> Message:
        evaluator, op = self._evaluator, request["op"]
        if op == "run":
            for name, doc in request["tools"].items():
                evaluator.namespace[name] = self._host.tool(name, doc)
            self._notice_installs()
            return {"error": evaluator.run(request["code"])}
        if op == "complete":
            found = evaluator.complete(request["code"], request["cursor"])
            return {**found, "matches": found["matches"][:MAX_MATCHES]}
        if op == "inspect":
            text = evaluator.inspect(request["code"], request["cursor"], request["detail"])
            return {"text": text[:200_000]}
        from .variables import Variables

        handler: Callable[[Message], Message] = getattr(Variables(evaluator), op)
        return handler(request)

    def _enter(self, order: Message) -> tuple[dict[Any, Any], dict[str, str]]:
        if "env" in order:
            os.umask(order["umask"])
            for name, text in difference(
                dict(os.environ), {**self._private, **order["env"]}
            ).items():
                if text is None:
                    del os.environ[name]
                else:
                    os.environ[name] = text
        with contextlib.suppress(OSError):
            os.chdir(order["cwd"])
        if os.environ.get("PWD") != order["cwd"]:
            os.environ["PWD"] = order["cwd"]
        return self._state()

    def _state(self) -> tuple[dict[Any, Any], dict[str, str]]:
        umask = os.umask(0o077)
        os.umask(umask)
        place = {"umask": f"{umask:04o}", "cwd": ""}
        with contextlib.suppress(OSError):
            place["cwd"] = os.getcwd()
        if not place["cwd"]:
            place["cwd"] = os.readlink("/proc/self/cwd").rpartition(" (deleted)")[0] or "/"
        # The raw table, since decoding every variable for every cell is slow.
        return dict(vars(os.environb)["_data"]), place

    def _mend_builtins(self) -> None:
        """A cell may wrap ``print`` and the like. Replacing ``len`` would break every later one."""
        present = vars(builtins)
        if self._builtins.items() <= present.items():
            return
        for name, original in self._builtins.items():
            if present.get(name) is not original and not (
                name in _PATCHABLE and (name == "_" or callable(present.get(name)))
            ):
                present[name] = original
                os.write(2, f"The built-in {name} was put back, as Python needs it.\n".encode())

    def _prepare_imports(self) -> None:
        """What pip installs into the home comes before the image's own packages."""
        self._packages = site.getusersitepackages()
        self._installed = 0
        if self._packages not in sys.path:
            later = [at for at, path in enumerate(sys.path) if path.endswith("-packages")]
            sys.path.insert(later[0] if later else len(sys.path), self._packages)
        if sys.version_info >= (3, 14):
            # Only a fork can run a function that was defined in a cell.
            import multiprocessing.context as contexts

            vars(contexts._default_context)["_default_context"] = contexts.ForkContext()

    def _notice_installs(self) -> None:
        with contextlib.suppress(OSError):
            changed = os.stat(self._packages).st_mtime_ns
            if changed != self._installed:
                self._installed = changed
                sys.path_importer_cache.pop(self._packages, None)
                importlib.invalidate_caches()
                site.addsitedir(self._packages)

    def _make_evaluator(self) -> Evaluator:
        evaluator: Evaluator
        try:
            from .ipython import IPythonEvaluator

            evaluator = IPythonEvaluator(self._host)
            if importlib.util.find_spec("matplotlib_inline"):
                os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        except Exception:
            evaluator = Evaluator(self._host)
        if "" not in sys.path:
            # After the standard library, so that a cell's random.py can't break what we import.
            sys.path.insert(sys.path.index(self._packages), "")
        return evaluator


def _set_tag(tag: int) -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_RSS, (tag, tag))


def main(bundle: dict[str, Any]) -> None:
    sys.argv = [""]
    interrupts.install()
    try:
        Worker(Orders(CONTROL)).serve()
    except BaseException as error:
        sys.__excepthook__(type(error), error, error.__traceback__)
    finally:
        os._exit(70)
