"""PID 1: it serves the host's requests, and outlives whatever a cell does."""

from __future__ import annotations

import contextlib
import gc
import os

from ...protocol import (
    file_messages,
    job_messages,
    messages,
    project_messages,
    schema,
    turn_messages,
    wire,
)
from ...protocol.messages import RUN_FOLDER, Done
from ...protocol.text import MASK
from .. import boot, system
from ..orders import WorkerSettings
from ..session import GuestSession
from . import installs, loop, memory, processes
from .channels import GuestChannel, HostPipe
from .files import Files, sweep_drafts
from .home import Home
from .jobs import GuestJobs
from .loading import Loading, new_swap
from .process_limit import ProcessLimit
from .project import ProjectCopy
from .python import PythonCalls
from .scanning import RootFiles
from .settings import GuestSettings, own_process_limit
from .shells import Shells
from .tunnels import ProxyPort, check_port, dial
from .turns import GuestTurn
from .watch import Watch, cpu_seconds
from .workers import WorkerLauncher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Awaitable, Callable

    from ...protocol.schema import Message

    Handler = Callable[[GuestChannel, Any], Awaitable[Message]]

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_CHANGE_THE_SESSION = (
    messages.ProcessRequest,
    messages.UseWorker,
    messages.Undo,
    messages.RestoreSession,
    messages.NewSettings,
    messages.CommitLoad,
    turn_messages.CommitRollback,
)


class Supervisor:
    """Owns the pipe and the session. Each request is a task on the one event loop."""

    def __init__(self, bundle: bytes) -> None:
        self.pipe = HostPipe(self._open)
        self._bundle = bundle
        self._notices: list[messages.GuestNotice] = []
        self._handlers: dict[type[Message], Handler] = {messages.Hello: self._hello}
        self._session: GuestSession
        self._jobs: GuestJobs
        self._loading: Loading | None = None
        self._shielded = system.forbid_tracing()

    def _open(self, channel: GuestChannel, request: Message) -> None:
        # A handler that runs code replaces this, because it must first stop that code.
        tasks: list[loop.Task] = []
        channel.on_cancel = lambda: tasks[0].cancel()
        tasks.append(loop.Task(self._serve(channel, request)))

    async def _serve(self, channel: GuestChannel, request: Message) -> None:
        reply: Message = Done()
        try:
            if isinstance(request, messages.LongRequest):
                payload = await channel.receive_exactly(request.size)
                request = schema.decode(payload, messages.REQUESTS)
            while self._loading and self._loading.holds_back(request):
                await self._loading.decided
            reply = await self._handlers[type(request)](channel, request)
            if isinstance(reply, messages.CallEnded) and self._jobs.has_news():
                reply = reply.replace(left_jobs=True)
        except OSError as error:
            name = error.filename if isinstance(error.filename, str) else None
            reply = messages.OSFailure(errno=processes.errno_name(error), filename=name)
        except Exception as error:
            reply = messages.Failed(reason=str(error)[:2000] or type(error).__name__)
        finally:
            if isinstance(request, _CHANGE_THE_SESSION):
                self._report(channel)
            channel.close(reply)

    def _report(self, channel: GuestChannel) -> None:
        """Send what the host keeps up with: the snapshot, the cwd and our notices."""
        undecided = self._loading and self._loading.undecided
        snapshot = None if undecided else self._session.export()
        if snapshot:
            channel.post(wire.SESSION, snapshot)
        self._python.review_pin()
        notices = self._notices[: messages.MAX_NOTICES]
        channel.notify(messages.SessionReport(cwd=self._session.cwd, notices=notices))
        self._notices.clear()

    async def _hello(self, channel: GuestChannel, request: messages.Hello) -> messages.Welcome:
        limits, home = request.limits, request.home
        process_limit = ProcessLimit(own_process_limit(limits))
        committed = ""
        # A cell can damage the journal, and the sandbox must still start.
        with contextlib.suppress(Exception):
            committed = await new_swap(limits).settle()
        sweep_drafts(limits.roots)
        with contextlib.suppress(OSError):
            os.makedirs(request.cwd, exist_ok=True)
        env = {"PATH": _PATH, **request.default_env, **os.environ, "HOME": home}
        env.pop("PWD", None)
        self._session = session = GuestSession(env, request.cwd, self._notices)
        self._watch = watch = Watch(limits, self._notices)
        shells, files = Shells(session, watch), Files(session, watch)
        # Without it, each bash looks the user up.
        session.apply({"env": {"SHELL": shells.path}})
        await shells.log_in()
        own = Home(session, request.python, home)
        with contextlib.suppress(OSError):
            installs.listen()
        session.settle()
        settings = WorkerSettings(
            recover=request.recover,
            widgets=request.widgets,
            shell=shells.path,
        )
        launcher = WorkerLauncher(self._bundle, own.python, settings, session, self._notices)
        self._python = python = PythonCalls(launcher, session, watch, self._notices)
        watch.idle, watch.pair = lambda: python.idle() + shells.idle(), python.pair
        watch.earlier, watch.give_up = python.earlier, python.give_up_oldest
        shells.on_cell = python.record
        self._jobs = jobs = GuestJobs(shells, watch)
        project = ProjectCopy(limits.roots[0], watch)
        self._loading = loading = Loading(session, watch, python, own.python)
        turn, roots = GuestTurn(session, watch, python, shells, loading), RootFiles(watch)
        followed = GuestSettings(request, session, watch, python, process_limit)
        self._handlers = {
            messages.NewSettings: followed.change,
            messages.GetNeeds: followed.needs,
            messages.Provide: self._provide,
            messages.PrepareHome: own.prepare,
            messages.RestoreSession: self._restore,
            messages.GetUsage: self._usage,
            messages.RunShell: shells.run_shell,
            messages.RunProgram: shells.run_program,
            messages.UseWorker: python.serve,
            messages.Undo: python.undo,
            messages.ReadFile: files.read,
            file_messages.ReadFiles: files.read_many,
            messages.WriteFile: files.write,
            messages.PackTree: files.pack,
            messages.UnpackTree: files.unpack,
            messages.ListFolder: files.list_folder,
            messages.SaveTree: files.save,
            messages.BeginLoad: loading.begin,
            messages.StageTree: loading.stage,
            messages.SetAside: loading.set_aside,
            messages.SwapState: loading.swap,
            messages.DropVariables: python.drop_variables,
            messages.CommitLoad: loading.commit,
            messages.EndLoad: loading.end,
            messages.Dial: dial,
            job_messages.StartJob: jobs.start,
            job_messages.ListLeftJobs: jobs.list_left,
            job_messages.ListTransients: jobs.list_transients,
            job_messages.FollowJob: jobs.follow,
            job_messages.CheckPort: lambda _, request: check_port(request, limits.own_kernel),
            project_messages.ScanProject: project.scan,
            project_messages.HashFiles: project.hash,
            project_messages.UpdateProject: project.update,
            project_messages.ListOpenPaths: project.list_open,
            project_messages.MoveProject: project.move,
            project_messages.HoldStill: loading.hold_still,
            project_messages.PackProject: project.pack,
            turn_messages.BeginTurn: turn.begin,
            turn_messages.Unpin: turn.unpin,
            turn_messages.SavePinned: turn.save,
            turn_messages.ScanRoots: roots.scan,
            turn_messages.HashRoots: roots.hash,
            turn_messages.ReadRoots: files.read_many,
            turn_messages.HoldForRollback: turn.hold,
            turn_messages.PlanRollback: turn.plan,
            turn_messages.CommitRollback: turn.commit,
        }
        port = ProxyPort(self.pipe).port
        return messages.Welcome(
            proxy_port=port,
            shielded=self._shielded,
            python=own.python(),
            committed_load=committed,
            machine_memory=0 if limits.own_kernel else memory.of_machine(),
        )

    async def _provide(self, channel: GuestChannel, request: messages.Provide) -> Done:
        for name, text in request.files.items():
            os.makedirs(RUN_FOLDER, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{RUN_FOLDER}/{name}")
            with open(f"{RUN_FOLDER}/{name}", "x") as file:
                file.write(text)
        self._session.secrets.update(request.secrets)
        self._session.provide(request.env)
        return Done()

    async def _restore(self, channel: GuestChannel, request: messages.RestoreSession) -> Done:
        self._session.restore(await channel.receive_exactly(request.size))
        return Done()

    async def _usage(self, channel: GuestChannel, request: messages.GetUsage) -> messages.Usage:
        await self._python.undo_stack.present.arrival(1.0)
        env = list(self._session.env.items())[: messages.MAX_ENV_LISTED]
        stack = self._python.undo_stack
        return messages.Usage(
            memory=self._watch.memory.used(),
            cpu_milliseconds=round(cpu_seconds() * 1000),
            processes=len(processes.everyone()) + 1,
            cwd=self._mask(self._session.cwd),
            env={self._mask(name)[:100]: self._mask(text)[:300] for name, text in env},
            has_worker=self._python.has_worker(),
            has_threads=self._python.has_threads(),
            has_standby=stack.present.is_held(),
            why_no_standby=stack.present.reason,
            why_rescue=stack.present.obstacle,
            undo_depth=stack.depth(),
            undo_limit=stack.limit,
        )

    def _mask(self, text: str) -> str:
        """Done here because the host can't recognise a secret that has been cut short."""
        for secret in sorted(self._session.secrets.values(), key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text


def main(bundle: dict[str, Any]) -> None:
    processes.adopt_orphans()
    supervisor = Supervisor(boot.pack(bundle))
    gc.freeze()
    loop.run(supervisor.pipe.flush)
