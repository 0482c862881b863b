"""PID 1: it serves the host's requests, and outlives whatever a cell does."""

from __future__ import annotations

import contextlib
import errno
import gc
import os
import resource
import sys

from ...protocol import wire
from .. import boot, system
from ..session import Session
from . import loop, prefix, processes, usage
from .channels import Channel, Pipe
from .python import Python
from .shells import Shells
from .tunnels import Proxy, dial
from .watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Awaitable, Callable

    from ...protocol.wire import Message

    Handler = Callable[[Channel, Message], Awaitable[Message]]

RUN = "/run/nb-sandbox"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Supervisor:
    def __init__(self, bundle: bytes) -> None:
        self.pipe = Pipe(self._open)
        self._bundle = bundle
        self._notices: list[str] = []
        self._handlers: dict[str, Handler] = {"hello": self._hello}
        self._session: Session
        self._hidden = system.forbid_tracing()

    def _open(self, channel: Channel, request: Message) -> None:
        # A handler that runs code replaces this, because it must first stop that code.
        tasks: list[loop.Task] = []
        channel.on_cancel = lambda: tasks[0].cancel()
        tasks.append(loop.Task(self._serve(channel, request)))

    async def _serve(self, channel: Channel, request: Message) -> None:
        reply: Message = {}
        try:
            if "long" in request:
                request = wire.load(await channel.receive_exactly(request["long"]))
            reply = await (self._handlers.get(request["op"]) or self._files(request["op"]))(
                channel, request
            )
        except OSError as error:
            name = error.filename if isinstance(error.filename, str) else None
            reply = {"errno": errno.errorcode.get(error.errno or 0, "EIO"), "filename": name}
        except Exception as error:
            reply = {"failure": str(error)[:2000] or type(error).__name__}
        finally:
            if request.get("report"):
                self._report(channel, reply)
            channel.close(reply)

    def _report(self, channel: Channel, reply: Message) -> None:
        """Add what the host keeps up with: the snapshot, the cwd and our notices."""
        snapshot = self._session.export()
        if snapshot:
            channel.post(wire.SESSION, snapshot)
        reply.update(cwd=self._session.cwd, notices=self._notices[:20])
        self._notices.clear()

    def _files(self, op: str) -> Handler:
        from .files import Files

        self._handlers.update(Files(self._session, self._watch).handlers())
        return self._handlers[op]

    async def _hello(self, channel: Channel, request: Message) -> Message:
        limits, home = request["limits"], request["home"]
        if limits["pids"] and not limits["pids_enforced"]:
            with contextlib.suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_NPROC, (limits["pids"],) * 2)
        with contextlib.suppress(OSError):
            os.makedirs(request["cwd"], exist_ok=True)
        env = {"PATH": _PATH, **request["defaults"], **os.environ, "HOME": home}
        env.pop("PWD", None)
        self._session = session = Session(env, request["cwd"], self._notices)
        self._watch = watch = Watch(limits, self._notices)
        self._python = python = Python(self._bundle, session, watch, request["worker"])
        shells = Shells(session, watch)
        watch.idle, watch.pair = lambda: python.idle() + shells.idle(), python.pair
        # Without it, each bash looks the user up.
        session.apply({"env": {"SHELL": shells.path}})
        await shells.log_in()
        python.find = self._find_python(request["python"], home)
        session.settle()
        self._handlers.update(
            shell=shells.shell,
            exec=shells.exec,
            python=python.serve,
            dial=dial,
            provide=self._provide,
            restore=self._restore,
            status=self._status,
        )
        request["worker"].update(shell=shells.path, scratch=RUN)
        return {"proxy": Proxy(self.pipe).port, "hidden": self._hidden, "python": python.find()}

    def _find_python(self, named: str | None, home: str) -> Callable[[], str]:
        local = f"{home}/.local/bin"
        path = ":".join(part for part in self._session.env["PATH"].split(":") if part != local)
        python = named or processes.which("python3", path) or sys.executable
        self._session.apply({"env": {"PATH": f"{local}:{path}"}})

        def prepared() -> str:
            """Again for each worker, as a cell or a checkpoint may have changed the home."""
            with contextlib.suppress(OSError, ValueError):
                prefix.prepare(python, home, take_over=bool(named))
            ours = os.path.realpath(f"{local}/python") == os.path.realpath(python)
            return f"{local}/python" if ours else python

        return prepared

    async def _provide(self, channel: Channel, request: Message) -> Message:
        """Take variables, secrets and small files from the policy."""
        for name, text in request.get("files", {}).items():
            os.makedirs(RUN, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{RUN}/{name}")
            with open(f"{RUN}/{name}", "x") as file:
                file.write(text)
        self._session.secrets.update(request.get("secrets", {}))
        self._session.provide(request["env"])
        return {}

    async def _restore(self, channel: Channel, request: Message) -> Message:
        self._session.restore(await channel.receive_exactly(request["size"]))
        # A checkpoint has just replaced the home.
        self._python.find()
        return {}

    async def _status(self, channel: Channel, request: Message) -> Message:
        env = list(self._session.env.items())[:500]
        return {
            "memory": self._watch.memory.used(),
            "cpu": round(usage.cpu_seconds() * 1000),
            "processes": len(processes.everyone()) + 1,
            "cwd": self._conceal(self._session.cwd),
            "env": {self._conceal(name)[:100]: self._conceal(text)[:300] for name, text in env},
            **self._python.describe(),
        }

    def _conceal(self, text: str) -> str:
        """Done here because the host can't recognise a secret that has been cut short."""
        for secret in sorted(self._session.secrets.values(), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


def main(bundle: dict[str, Any]) -> None:
    processes.adopt_orphans()
    supervisor = Supervisor(boot.pack(bundle))
    gc.freeze()
    loop.run(supervisor.pipe.flush)
