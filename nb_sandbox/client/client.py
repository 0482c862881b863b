"""``Guest``: one running container, as the host drives it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..cancellation import check_cancelled
from ..config import environment
from ..config.mounts import HOME, WORKSPACE
from ..config.policy import SandboxPolicy
from ..engines import Container
from ..errors import SandboxError, TransferError
from ..protocol import wire
from ..results import Result
from . import fields, requests
from .bundle import bundle
from .call import Call
from .connection import Bytes, Connection
from .conversation import Conversation, OnInput, Tools
from .fields import Message
from .masks import Masks
from .network import Network
from .outcome import Interrupted, conclude
from .transcript import OnOutput, Transcript
from .wording import Wording


class Guest:
    def __init__(self, container: Container, policy: SandboxPolicy, notebook: bool) -> None:
        self.container, self.policy = container, policy
        self.wording = Wording(policy, notebook)
        self.connection = Connection(container, bundle())
        self.network = Network(self)
        self.masks = Masks()
        self.calls: set[Call] = set()
        self.notices: deque[str] = deque(maxlen=50)
        """For the running call to show, or the next."""
        self.cwd = policy.cwd
        self.python_path = ""
        """The interpreter that runs cells, whatever the session's PATH has become."""
        self.ready = False
        self.end_was_told = False
        self.has_variables = False
        self.variables_lost = False
        """Not yet told in a ``Result``."""
        self.recover = notebook if policy.recover == "auto" else policy.recover
        self._worker = threading.Lock()
        self._worker_thread: threading.Thread | None = None
        self.connection.on_end = self.network.close

    def greet(self, given: environment.Environment, snapshot: bytes | None) -> bool:
        """Set the sandbox up. Returns whether its supervisor is shielded from its cells."""
        policy, protections = self.policy, self.container.protections
        limits: Message = {
            "roots": [WORKSPACE, HOME],
            "mounts": [mount.target for mount in policy.mounts],
            "own_kernel": self.container.own_kernel
            or any(name in (policy.runtime or "") for name in ("runsc", "gvisor")),
            "pids_notice": f"An earlier cell's jobs were ended. {self.wording.no_process()}",
            "disk_notice": self.wording.disk(),
        }
        for name in ("memory", "pids", "disk"):
            limits |= {name: getattr(policy, name), f"{name}_enforced": protections[name].enforced}
        hello = {
            "op": "hello",
            "home": HOME,
            "cwd": policy.cwd,
            "python": self.container.python,
            "defaults": environment.defaults(policy),
            "limits": limits,
            "worker": {
                "recover": self.recover,
                "memory": policy.memory,
                "interactive_html": policy.interactive_html,
            },
        }
        reply = self.request(hello)
        with self.trusting_nothing():
            self.python_path = fields.line(reply.get("python"), 4096)
            self.network.open(fields.whole(reply.get("proxy"), 1, 65535))
        if given.values:
            self.masks = Masks(given.secrets.values())
            self.request({"op": "provide", "env": given.values, "secrets": given.secrets})
        if snapshot:
            self.restore(snapshot)
        return bool(reply.get("hidden"))

    def follow(self, policy: SandboxPolicy) -> None:
        """Take up a change of the settings that need no restart."""
        self.policy, self.wording = policy, Wording(policy, self.wording.notebook)
        self.network.update()

    def close(self) -> None:
        for call in list(self.calls):
            call.stop("interrupted")
        self.connection.close()

    def restore(self, snapshot: bytes) -> None:
        reply = self.request(
            {"op": "restore", "size": len(snapshot), "report": True}, send=[snapshot]
        )
        with self.trusting_nothing():
            self.notices.extend(map(fields.line, fields.typed(reply.get("notices"), list)[:20]))

    def request(self, message: Message, **streams: Any) -> Message:
        return requests.request(self.connection, message, **streams)

    @contextmanager
    def trusting_nothing(self) -> Iterator[None]:
        """A ``ProtocolError`` within ends the sandbox, and leaves as ``SandboxDeadError``."""
        try:
            yield
        except wire.ProtocolError as error:
            raise self.connection.violation(error) from None

    @property
    def python_is_busy(self) -> bool:
        return self._worker.locked()

    def program(
        self,
        request: Message,
        command: str,
        stdin: Iterable[Bytes] | None,
        timeout: float,
        on_output: OnOutput | None,
    ) -> Result:
        """Run a shell cell or a program."""
        with self._call(command, timeout, on_output) as call:
            with call.running({**request, "stdin": stdin is not None}):
                if stdin is not None:
                    call.channel.feed(stdin, end=True)
            return self._conclude(call, None)

    def python(
        self,
        code: str,
        cwd: str | None,
        timeout: float,
        on_output: OnOutput | None,
        on_input: OnInput | None,
        tools: Tools,
    ) -> Result:
        """Run a Python cell."""
        docs = {name: tool.__doc__ or "" for name, tool in tools.items()}
        with self._taking_worker(), self._call(code, timeout, on_output) as call:
            talk = Conversation(call, self.policy.max_value)
            self.has_variables = True
            with call.running({"op": "python", "cwd": cwd, "changes": True}):
                talk.say({"op": "run", "code": code, "tools": docs})
                talk.serve(on_input, tools)
            return self._conclude(call, talk.end)

    @contextmanager
    def converse(
        self, what: str, changes: bool = False, timeout: float | None = None
    ) -> Iterator[Conversation]:
        """Ask the worker for something other than a cell. ``what`` starts the error's message."""
        timeout = self.policy.timeout if timeout is None else timeout
        with self._taking_worker(), self._call("", timeout, None) as call:
            call.discard_when_stopped = True
            talk = Conversation(call, self.policy.max_value)
            self.has_variables |= changes
            with call.running({"op": "python", "changes": changes}):
                yield talk
            result = self._conclude(call, talk.end)
        self.variables_lost = result.state_lost
        if not result.success:
            error = result.error if result.status == "error" else None
            reason = f"{error.name}: {error.message[:500]}" if error else ""
            raise TransferError(f"{what}: {' '.join([reason, *result.notices]).strip()}")
        self.notices.extend(result.notices)

    @contextmanager
    def _taking_worker(self) -> Iterator[None]:
        if self._worker_thread is threading.current_thread():
            raise SandboxError(
                "The sandbox's Python is waiting for this callback or tool, so it can't be used "
                "from within it. Shell and file calls can."
            )
        while not self._worker.acquire(timeout=0.05):
            check_cancelled()
        try:
            self._worker_thread = threading.current_thread()
            yield
        finally:
            self._worker_thread = None
            self._worker.release()

    @contextmanager
    def _call(self, command: str, timeout: float, on_output: OnOutput | None) -> Iterator[Call]:
        call = Call(
            self.connection, Transcript(self.policy, self.masks, on_output), command, timeout
        )
        self._pass_on_notices(call)
        self.calls.add(call)
        try:
            yield call
        finally:
            self.calls.discard(call)

    def _pass_on_notices(self, call: Call) -> None:
        while True:
            try:
                text = self.notices.popleft()
            except IndexError:
                return
            call.transcript.notice(text)

    def _conclude(self, call: Call, end: Message | None) -> Result:
        call.transcript.end()
        self._pass_on_notices(call)
        lost, self.variables_lost = self.variables_lost, False
        with self.trusting_nothing():
            result = conclude(call, end, self.wording, self.cwd, lost)
        self.cwd = result.cwd
        if call.lost:
            self.has_variables, self.end_was_told = False, True
        if call.interrupted:
            raise Interrupted(result)
        return result
