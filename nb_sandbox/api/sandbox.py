"""``Sandbox``: the one object that every front end drives."""

from __future__ import annotations

import _thread
import contextlib
import os
import shlex
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..checkpoints.prepared import Checkpoint, keep_those_held
from ..client import files, variables
from ..client.conversation import OnInput
from ..client.files import OnProgress
from ..config.policy import SandboxPolicy, policy_from
from ..errors import Interrupted, PolicyError, SandboxError
from ..notices import Notice
from ..project.changes import Applied, Change
from ..protocol import messages
from ..protocol.job_messages import StartJob
from ..results import OnOutput, Output, Result
from ..runtime.front_end import FrontEnd
from ..runtime.history import History, Kind
from ..runtime.lifecycle import Lifecycle, stop_quietly
from . import arguments, registry
from .arguments import StrPath
from .internal import InternalApi
from .jobs import Job, Jobs
from .proxy import proxy_of
from .remote import Remote
from .status import Status, status_of
from .undo import Undone, undo

if TYPE_CHECKING:
    from ..agents.tools import Tools

Function = TypeVar("Function", bound=Callable[..., Any])


class Sandbox:
    """A persistent, hardened container. It starts on first use, and is safe to share among threads.

    ``settings`` are those of ``SandboxPolicy``, and win over ``policy``. With a ``name``, its
    files last until ``remove``. Without one, it leaves nothing behind.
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
        self._life = Lifecycle(name, policy, _front_end or FrontEnd())
        self._history = History(self._life.events)
        self._tools: dict[str, Callable[..., object]] = {}
        self._remote = Remote(self._life, self._tools)
        self._jobs = Jobs(self._life)
        self.internal = InternalApi(self._life, self._history, self._tools, self._jobs)
        """For this package's own front ends. It may change in any release."""
        registry.register(self)
        # The collector may run on any thread, at any point, so the waiting is done on another.
        weakref.finalize(self, _thread.start_new_thread, _collected, (self._life,)).atexit = False

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        state = f"running on {self._life.engine_name}" if self._life.running() else "not running"
        return f"<Sandbox {self.name or '(unnamed)'}, {state}>"

    @property
    def name(self) -> str | None:
        return self._life.name

    @property
    def policy(self) -> SandboxPolicy:
        return self._life.policy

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
        client, tools = self._life.prepare(), dict(self._tools)
        self._remote.release(client)
        return self._record(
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
            code=arguments.script(self.policy, command),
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
            request = request.replace(code=text)
        return Job(self._jobs.start(request, text), self._life, self)

    def jobs(self) -> list[Job]:
        """List what was spawned or left running by a cell, the oldest first. It starts nothing."""
        return [Job(entry, self._life, self) for entry in self._jobs.entries()]

    def job(self, number: int) -> Job:
        """Return the job that has this number, or raise ``JobError``."""
        return Job(self._jobs.find(number), self._life, self)

    def undo(self, n: int = 1) -> Undone:
        """Put variables, env and cwd back to before the last ``n`` cells. Files stay as they are.

        A cell is a call of ``run`` or ``shell``. It takes ``recover=True``. If it can't go that
        far back, it raises ``SandboxError`` and changes nothing.
        """
        undone = undo(self._life, n)
        self._remote.doubt()
        return undone

    def interrupt(self) -> None:
        """Stop whatever is running, from any thread."""
        client = self._life.running()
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
        self._tools[name] = function
        return function

    def tools(self, **options: Any) -> Tools:
        """This sandbox as JSON-schema tools for a language model."""
        from ..agents.tools import tools_for

        return tools_for(self, **options)

    # Values and files

    def put(self, name: str, value: object) -> None:
        """Set a variable. Data goes as it is, and functions and other objects by cloudpickle."""
        arguments.code(self.policy, "", "put")
        self._remote.put(name, value)

    def get(self, name: str) -> Any:
        """Copy a variable out. Only data can leave: anything else raises ``TransferError``."""
        return variables.get(self._life.ensure(), name)

    def proxy(self, name: str | None = None) -> Any:
        """Return a ``Proxy`` of a variable, which stays inside. With no name, of all variables.

        Its attributes, items and calls are answered in the sandbox, each under the timeout. Data
        comes back as a copy, and anything else as another proxy.
        """
        return proxy_of(self._remote.find(name), self._remote, self)

    def read_file(self, path: StrPath, *, limit: int | None = None) -> bytes:
        """Read a whole file. One of more than ``limit`` bytes raises ``OSError`` with ``EFBIG``."""
        return files.read(self._life.prepare(), arguments.path(path), limit)

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        """Write a whole file or nothing, making its folders. Text is written as UTF-8."""
        files.write(self._life.prepare(), arguments.path(path), content)
        self._note_changes()

    def upload(
        self,
        local: StrPath,
        remote: StrPath | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> str:
        """Copy a file or folder in, by default to the cwd, and return where it is."""
        where, notices = files.upload(
            self._life.prepare(), os.fspath(local), _folder(remote), on_progress
        )
        self._note_changes()
        self._warn(notices)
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
        where, notices = files.download(
            self._life.prepare(), arguments.path(remote), _folder(local), overwrite, on_progress
        )
        self._warn(notices)
        return where

    def install(
        self,
        *packages: str,
        requirements: StrPath | None = None,
        timeout: float | str | None = None,
        on_output: OnOutput | None = None,
    ) -> Result:
        """pip-install into the sandbox's home. The index is reachable only while that runs."""
        from ..packages.install import install

        return self._record(
            "exec",
            on_output,
            lambda: install(self._life, packages, requirements, timeout, on_output),
        )

    def host_port(self, port: int) -> int:
        """Where one of ``ports`` is reached on the host's loopback."""
        ports = self._life.ensure().network.ports
        if port not in ports:
            raise PolicyError(f"Port {port} is not forwarded. Add it with ports=[{port}].")
        return ports[port]

    # The project

    def changes(self) -> list[Change]:
        """List the project's files that the sandbox has added, changed or deleted."""
        client = self._life.ensure()
        return self._life.project.changes(client)

    def diff(self, *paths: StrPath) -> str:
        """Show those changes, or the ones at or under these paths, as a unified diff."""
        client = self._life.ensure()
        return self._life.project.diff(client, list(map(arguments.path, paths)))

    def apply(self, *paths: StrPath, overwrite: bool = False) -> Applied:
        """Bring changes to the host's folder, whole or not at all.

        A file that the host might run is left, with a warning, unless it is named. One that has
        changed on the host too is refused without ``overwrite``. What is replaced or deleted is
        kept, in the result's ``backup``.
        """
        client = self._life.ensure()
        applied = self._life.project.apply(client, list(map(arguments.path, paths)), overwrite)
        self._warn(applied.warnings())
        return applied

    def discard(self, *paths: StrPath) -> list[Change]:
        """Give the sandbox the host's files again, and return the changes that were dropped."""
        client = self._life.ensure()
        return self._life.project.discard(client, list(map(arguments.path, paths)))

    # Checkpoints

    def save(self, label: str) -> Checkpoint:
        """Keep the files, env, cwd and variables. They last as long as the sandbox's files do.

        What it returns can be loaded by other sandboxes, even once an unnamed one has stopped.
        """
        from ..checkpoints import saving as checkpoints

        return checkpoints.save(self._life, checkpoints.path_of(self._life, label))

    def load(self, label: str | Checkpoint) -> Checkpoint:
        """Go to a checkpoint, given by its label or as any sandbox's ``save`` returned it.

        Its files and variables replace the present ones.
        """
        from ..checkpoints import saving as checkpoints

        loaded = checkpoints.load(self._life, checkpoints.find(self._life, label))
        self._note_changes()
        return loaded

    def checkpoints(self) -> list[Checkpoint]:
        from ..checkpoints import saving as checkpoints

        return checkpoints.listed(self._life)

    def fork(self, label: str | Checkpoint | None = None, *, name: str | None = None) -> Sandbox:
        """Start an independent sandbox from a checkpoint, or from this one as it is now."""
        from ..checkpoints import saving as checkpoints

        copy = Sandbox(name, self.policy, ports=list(self.policy.ports))
        copy._tools.update(self._tools)
        self._warn(checkpoints.fork(self._life, label, copy._life))
        copy._note_changes()
        return copy

    # Life cycle

    def build(self) -> None:
        """Pull or build the image now, so that the first call needn't."""
        self._life.build()

    def start(self, *, resume: bool = False) -> Sandbox:
        """Start unless it is running. ``resume`` brings back a named sandbox's env and cwd."""
        if resume:
            self._life.resume()
        self._life.prepare()
        return self

    def status(self) -> Status:
        return status_of(self._life)

    def configure(self, policy: SandboxPolicy | None = None, **settings: object) -> bool:
        """Change settings, and return whether that took a restart.

        ``network``, ``ports``, ``timeout``, ``max_output``, ``max_value`` and ``allow_commands``
        take none, and nor does a ``project`` that is small enough to copy.
        """
        return self._life.configure((policy or self.policy).replace(**settings))

    def restart(self) -> None:
        """End every process. Files, env and cwd are kept, and variables are not."""
        self._life.restart()

    def reset(self) -> None:
        """Start afresh, with /workspace and home emptied. Mounts and checkpoints are untouched."""
        self._life.reset()

    def stop(self) -> None:
        """End the container. A named sandbox keeps its files."""
        try:
            keep_those_held(self._life)
        finally:
            self._life.stop()

    def remove(self) -> None:
        """Stop, and delete the files and checkpoints."""
        self._life.remove()

    def _run_process(
        self,
        request: messages.ProcessRequest,
        command: str,
        stdin: str | bytes | None,
        timeout: float | str | None,
        on_output: OnOutput | None,
    ) -> Result:
        data, seconds = arguments.stdin(stdin), arguments.timeout(self.policy, timeout)
        client = self._life.prepare()
        if isinstance(request, messages.RunShell):
            request = request.replace(cell=client.number_cell(command))
        return self._record(
            "shell" if isinstance(request, messages.RunShell) else "exec",
            on_output,
            lambda: client.run_process(request, command, seconds, data, on_output),
        )

    def _record(self, kind: Kind, on_output: OnOutput | None, call: Callable[[], Result]) -> Result:
        try:
            result = call()
        except Interrupted as interrupt:
            interrupt.result = self._conclude(kind, on_output, interrupt.result)
            raise
        finally:
            self._life.keep_snapshot()
        return self._conclude(kind, on_output, result)

    def _conclude(self, kind: Kind, on_output: OnOutput | None, result: Result) -> Result:
        life, client = self._life, self._life.running()
        of_project = life.project.after_call(client, result) if client else ()
        for notice in (*self._jobs.after_call(), *of_project):
            notice = notice.worded(life.front_end.wording)
            result = replace(result, notice_data=(*result.notice_data, notice))
            if on_output:
                on_output(Output.of_notice(notice))
        self._history.add(kind, result)
        return result

    def _note_changes(self) -> None:
        """Keep the record of unapplied changes true, which is all that ``prune`` can go by."""
        if self.name is not None and self.policy.project:
            with contextlib.suppress(SandboxError, OSError):
                self.changes()

    def _warn(self, notices: list[Notice]) -> None:
        for notice in notices:
            self._life.warn(notice)


def _collected(life: Lifecycle) -> None:
    registry.events.publish("sandboxes")
    keep_those_held(life)
    stop_quietly(life)


def _folder(path: StrPath | None) -> str | None:
    return None if path is None else arguments.path(path)
