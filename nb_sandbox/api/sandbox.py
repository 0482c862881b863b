"""``Sandbox``: the one object that every front end drives."""

from __future__ import annotations

import _thread
import os
import shlex
import socket
import weakref
from collections import UserDict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..checkpoints.handles import Checkpoint
from ..checkpoints.losses import lost_variables
from ..client import files, variables
from ..client.cells import at_its_line
from ..client.conversation import OnInput
from ..client.files import OnProgress
from ..config.policy import SandboxPolicy, policy_from
from ..errors import PolicyError
from ..project.changes import Applied, Change
from ..protocol import messages
from ..protocol.job_messages import StartJob
from ..results import OnOutput, Result
from ..runtime.front_end import FrontEnd
from ..storage.record import CallRecord
from . import arguments, registry
from .arguments import StrPath
from .jobs import Job
from .parts import Parts
from .proxy import proxy_of
from .status import Status, status_of
from .turns.turn import Turn
from .undo import Undone, undo

if TYPE_CHECKING:
    from ..agents.tools import Tools
    from ..control.attached import Attached

Function = TypeVar("Function", bound=Callable[..., Any])


class Sandbox:
    """A persistent, hardened container. It starts on first use, and is safe to share among threads.

    ``settings`` are those of ``SandboxPolicy``, and win over ``policy``. With a ``name``, its
    files last until ``remove``. Without one, it leaves nothing behind but a copy of what it never
    applied to a project.
    """

    def __init__(
        self,
        name: str | None = None,
        policy: SandboxPolicy | None = None,
        *,
        _front_end: FrontEnd | Any = None,
        **settings: object,
    ) -> None:
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise PolicyError(f"A sandbox's name is one line of text, not {name!r:.80}.")
        policy = policy_from(policy, settings)
        # A tool may refer to this sandbox, so the parts, which outlive it, hold the tools weakly.
        self._tools = UserDict[str, Callable[..., object]]()
        self._parts = Parts(name, policy, _front_end or FrontEnd(), weakref.proxy(self._tools))
        self._runtime = self._parts.runtime
        self._runtime.serve_watcher = partial(_serve_watcher, weakref.ref(self))
        if not self._runtime.front_end.is_visitor:
            registry.register(self)
        # The collector may run on any thread, at any point, so the waiting is done on another.
        weakref.finalize(self, _thread.start_new_thread, _collected, (self._parts,)).atexit = False

    @staticmethod
    def attach(name: str, *, state_dir: StrPath | None = None) -> Attached:
        """Reach a sandbox that another of your programs runs, or has left behind.

        What it returns reads, stops code, applies and discards. It runs no code.
        """
        from ..control.attached import Attached

        return Attached.find(name, SandboxPolicy(state_dir=state_dir).state_dir)

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        runtime = self._runtime
        state = f"running on {runtime.engine_name}" if runtime.running() else "not running"
        return f"<Sandbox {self.name or '(unnamed)'}, {state}>"

    @property
    def name(self) -> str | None:
        return self._runtime.name

    @property
    def policy(self) -> SandboxPolicy:
        return self._runtime.policy

    # Running code

    def run(
        self,
        code: str,
        *,
        timeout: float | str | None = None,
        cwd: StrPath | None = None,
        on_output: OnOutput | None = None,
        on_input: OnInput | None = None,
    ) -> Result:
        """Run Python as a notebook would. Cells of one sandbox run one at a time.

        ``on_output`` gets each ``Output`` as it comes. ``on_input(prompt, password)`` answers
        ``input()`` while the clock stands still; without it, ``input()`` sees end of file.
        """
        code = arguments.code(self.policy, code, "run")
        seconds, folder = arguments.timeout(self.policy, timeout), _folder(cwd)
        tools = dict(self._parts.tools)
        with self._runtime.worker() as client:
            self._parts.remote.release(client)
            return self._parts.recorded(
                "python",
                on_output,
                lambda: client.run_cell(
                    code, seconds, cwd=folder, on_output=on_output, on_input=on_input, tools=tools
                ),
            )

    def shell(
        self,
        command: str,
        *,
        stdin: str | bytes | None = None,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | str | None = None,
        on_output: OnOutput | None = None,
        merge_stderr: bool = False,
    ) -> Result:
        """Run bash. What it changes of env, cwd, functions and aliases carries over.

        ``cwd`` and ``env`` hold for this call only. Calls may run side by side.
        """
        request = messages.RunShell(
            code=at_its_line(arguments.script(self.policy, command)),
            cwd=_folder(cwd),
            env=arguments.env(env),
            merge_stderr=bool(merge_stderr),
        )
        return self._run_process(request, command, stdin, timeout, on_output)

    def exec(
        self,
        argv: Sequence[StrPath],
        *,
        stdin: str | bytes | None = None,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | str | None = None,
        on_output: OnOutput | None = None,
        merge_stderr: bool = False,
    ) -> Result:
        """Run a program with no shell, in the session's env and cwd, which it can't change."""
        words = arguments.argv(self.policy, argv)
        request = messages.RunProgram(
            argv=words, cwd=_folder(cwd), env=arguments.env(env), merge_stderr=bool(merge_stderr)
        )
        return self._run_process(request, shlex.join(words), stdin, timeout, on_output)

    def spawn(
        self,
        command: str | Sequence[StrPath],
        pty: bool = False,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Job:
        """Start bash, or a list of a program's arguments, in the background. No timeout applies.

        It has the session's env and cwd, and can't change them. ``pty`` gives it a terminal.
        """
        request = StartJob(cwd=_folder(cwd), env=arguments.env(env), terminal=bool(pty))
        if isinstance(command, list | tuple) and command:
            words = arguments.argv(self.policy, command)
            request, text = request.replace(argv=words), shlex.join(words)
        elif not isinstance(command, str):
            raise TypeError("spawn takes a command line, or a list such as ['sleep', '60'].")
        elif self.policy.allow_commands is not None:
            raise PolicyError(
                "spawn has no shell, because allow_commands is set. Give it a list that starts "
                f"with one of: {', '.join(self.policy.allow_commands)}."
            )
        else:
            text = arguments.script(self.policy, command)
            request = request.replace(code=at_its_line(text))
        return Job(self._parts.jobs.start(request, text), self._runtime, self)

    def jobs(self) -> list[Job]:
        """List what was spawned or left running by a cell, the oldest first. It starts nothing."""
        return [Job(entry, self._runtime, self) for entry in self._parts.jobs.entries()]

    def job(self, number: int) -> Job:
        """Return the job that has this number, or raise ``JobError``."""
        return Job(self._parts.jobs.find(number), self._runtime, self)

    def undo(self, n: int = 1) -> Undone:
        """Put variables, env and cwd back to before the last ``n`` cells. Files stay as they are.

        A cell is a call of ``run`` or ``shell``. It takes ``recover=True``. If it can't go that
        far back, it raises ``SandboxError`` and changes nothing.
        """
        undone = undo(self._runtime, n)
        self._parts.remote.doubt()
        return undone

    def turn(self) -> Turn:
        """Mark the present variables, env, cwd, files and processes, as a point to go back to.

        In a ``with`` statement, a block that raises is rolled back. It ends the turn before it.
        """
        return self._parts.turns.begin(self)

    def interrupt(self) -> None:
        """Stop whatever is running, from any thread."""
        self._parts.packages.interrupt()
        client = self._runtime.running()
        for call in client.calls() if client else ():
            call.stop("interrupted")

    def expose(self, function: Function, name: str | None = None) -> Function:
        """Let Python cells call a host function by name. Works as a decorator.

        It runs on the host, on the thread that called ``run``, with arguments that untrusted code
        chose. They and its result cross as safe values, as ``get`` gives them.
        """
        name = name or getattr(function, "__name__", "")
        if not callable(function) or not name.isidentifier():
            raise ValueError("expose takes a function, and for a lambda also name='...'.")
        self._parts.tools[name] = function
        return function

    def tools(self, **options: Any) -> Tools:
        """This sandbox as JSON-schema tools for a language model."""
        from ..agents.tools import Tools

        return Tools(self, **options)

    # Values and files

    def put(self, name: str, value: object) -> None:
        """Set a variable. Data goes as it is, and functions and other objects by cloudpickle."""
        arguments.code(self.policy, "", "put")
        self._parts.remote.put(name, value)

    def get(self, name: str) -> Any:
        """Copy a variable out. Only data can leave: anything else raises ``TransferError``."""
        with self._runtime.worker(refresh=False) as client:
            return variables.get(client, name)

    def proxy(self, name: str | None = None) -> Any:
        """Return a ``Proxy`` of a variable, which stays inside. With no name, of all variables.

        Its attributes, items and calls are answered in the sandbox, each under the timeout. Data
        comes back as a copy, and anything else as another proxy.
        """
        return proxy_of(self._parts.remote.find(name), self._parts.remote, self)

    def read_file(self, path: StrPath, *, limit: int | None = None) -> bytes:
        """Read a whole file. One of more than ``limit`` bytes raises ``OSError`` with ``EFBIG``."""
        with self._runtime.client() as client:
            return files.read(client, arguments.path(path), limit)

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        """Write a whole file or nothing, making its folders. Text is written as UTF-8."""
        path = arguments.path(path)
        with (
            self._runtime.client() as client,
            self._runtime.history.noting("file", f"write_file {path}"),
        ):
            files.write(client, path, content)
        self._parts.note_changes()

    def upload(
        self,
        local: StrPath,
        remote: StrPath | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> str:
        """Copy a file or folder in, by default to the cwd, and return where it is."""
        local = os.fspath(local)
        with (
            self._runtime.client() as client,
            self._runtime.history.noting("file", f"upload {local}"),
        ):
            where, notices = files.upload(client, local, _folder(remote), on_progress)
        self._parts.note_changes()
        self._runtime.warn(*notices)
        return where

    def download(
        self,
        remote: StrPath,
        local: StrPath | None = None,
        *,
        overwrite: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Path:
        """Copy a file or folder out, whole or not at all, and return where it is."""
        with self._runtime.client() as client:
            where, notices = files.download(
                client, arguments.path(remote), _folder(local), overwrite, on_progress
            )
        self._runtime.warn(*notices)
        return where

    def install(
        self,
        *packages: str,
        requirements: StrPath | None = None,
        timeout: float | str | None = None,
        on_output: OnOutput | None = None,
    ) -> Result:
        """Install packages into the sandbox's home, by pip's arguments. It gets no network."""
        words = arguments.pip_words(self.policy, packages, requirements)
        seconds = arguments.timeout(self.policy, timeout)
        with self._runtime.client() as client:
            return self._parts.recorded(
                "exec",
                on_output,
                lambda: self._parts.packages.install(client, words, seconds, on_output),
            )

    def host_port(self, port: int) -> int:
        """Where one of ``ports`` is reached on the host's loopback."""
        ports = self._runtime.ensure().network.ports
        if port not in ports:
            raise PolicyError(f"Port {port} is not forwarded. Add it with ports=[{port}].")
        return ports[port]

    # The project

    def changes(self) -> list[Change]:
        """List the project's files that the sandbox has added, changed or deleted."""
        with self._runtime.client(refresh=False) as client:
            return self._parts.project.changes(client)

    def diff(self, *paths: StrPath) -> str:
        """Show those changes, or the ones at or under these paths, as a unified diff."""
        with self._runtime.client(refresh=False) as client:
            return self._parts.project.diff(client, list(map(arguments.path, paths)))

    def apply(self, *paths: StrPath, overwrite: bool = False) -> Applied:
        """Bring changes to the host's folder, whole or not at all.

        A file that isn't plain data is left, with a warning, unless it is named. One that has
        changed on the host too is refused without ``overwrite``. Both ends of a move go together.
        What is replaced or deleted is kept, in the result's ``backup``.
        """
        with self._runtime.client(refresh=False) as client:
            applied = self._parts.project.apply(client, list(map(arguments.path, paths)), overwrite)
        self._runtime.warn(*applied.warnings())
        return applied

    def discard(self, *paths: StrPath) -> list[Change]:
        """Give the sandbox the host's files again, and return the changes that were dropped."""
        with self._runtime.client(refresh=False) as client:
            return self._parts.project.discard(client, list(map(arguments.path, paths)))

    # Checkpoints

    def save(self, label: str) -> Checkpoint:
        """Keep the files, env, cwd and variables. They last as long as the sandbox's files do.

        What it returns can be loaded by other sandboxes, even once an unnamed one has stopped.
        """
        return self._parts.checkpoints.save(label)

    def load(self, label: str | Checkpoint, *, discard: bool = False) -> Checkpoint:
        """Go to a checkpoint, given by its label or as any sandbox's ``save`` returned it.

        Its files and variables replace the present ones. ``discard`` is as in ``reset``.
        """
        return self._parts.load(self._parts.checkpoints.find(label), discard)

    def checkpoints(self) -> list[Checkpoint]:
        return self._parts.checkpoints.listed()

    def fork(self, label: str | Checkpoint | None = None, *, name: str | None = None) -> Sandbox:
        """Start an independent sandbox from a checkpoint, or from this one as it is now."""
        copy = Sandbox(name, self.policy, ports=list(self.policy.ports))
        which = None if label is None else self._parts.checkpoints.find(label)
        self._runtime.warn(*self._parts.fork_into(copy._parts, which))
        return copy

    # Life cycle

    def build(self) -> None:
        """Make the image and the environment now, so that the first call needn't."""
        self._runtime.build(self.policy)

    def start(self, *, resume: bool = False) -> Sandbox:
        """Start unless it is running. ``resume`` brings back a named sandbox's env and cwd."""
        if resume:
            self._runtime.resume()
        with self._runtime.client():
            return self

    def status(self) -> Status:
        return status_of(self._runtime, self._parts.packages.summary())

    def history(self) -> list[CallRecord]:
        """List the latest calls, the oldest first. A named sandbox's outlast its program."""
        runtime = self._runtime
        if self.name is not None and not runtime.is_held:
            runtime.find_store()
            if runtime.other_owner():
                return Sandbox.attach(self.name, state_dir=self.policy.state_dir).history()
        return runtime.history.entries()

    def configure(self, policy: SandboxPolicy | None = None, **settings: object) -> bool:
        """Change settings, and return whether that took a restart. Variables are kept.

        Limits change in place, also while a cell runs, and one below what is in use is refused.
        What a container is started with, such as ``image``, ``mounts`` and ``env``, takes a
        restart. That waits for a running Python cell, and warns of all that can't be carried
        over. If the new settings fail, the old ones hold.
        """
        done = self._parts.configure(lambda now: (policy or now).replace(**settings))
        self._runtime.warn(*lost_variables(done.lost))
        return done.restarted

    def restart(self) -> None:
        """End every process. Files, env and cwd are kept, and variables are not."""
        self._runtime.restart()

    def reset(self, *, discard: bool = False) -> None:
        """Start afresh, with /workspace and home emptied. Mounts and checkpoints are untouched.

        What was never applied to a project is first copied aside, with a warning, and if that
        fails nothing is dropped. With ``discard``, no copy is made.
        """
        self._parts.reset(discard)

    def stop(self) -> None:
        """End the container. A named sandbox keeps its files."""
        self._parts.stop()

    def remove(self, *, discard: bool = False) -> None:
        """Stop, and delete the files and checkpoints. ``discard`` is as in ``reset``."""
        self._parts.remove(discard)

    def _run_process(
        self,
        request: messages.ProcessRequest,
        command: str,
        stdin: str | bytes | None,
        timeout: float | str | None,
        on_output: OnOutput | None,
    ) -> Result:
        data, seconds = arguments.stdin(stdin), arguments.timeout(self.policy, timeout)
        is_cell = isinstance(request, messages.RunShell)
        with self._runtime.client() as client:

            def run() -> Result:
                sent = request.replace(cell=client.number_cell(command)) if is_cell else request
                return client.run_process(sent, command, seconds, data, on_output)

            return self._parts.recorded("shell" if is_cell else "exec", on_output, run)


def parts_of(box: Sandbox) -> Parts:
    """For ``control`` and this package. Front ends use commands."""
    return box._parts  # noqa: SLF001


def _serve_watcher(reference: weakref.ref[Sandbox], connection: socket.socket) -> None:
    from ..control.serving import serve

    serve(reference, connection)


def _collected(parts: Parts) -> None:
    registry.events.publish("sandboxes")
    parts.stop_quietly()


def _folder(path: StrPath | None) -> str | None:
    return None if path is None else arguments.path(path)
