"""``Client``: the host's end of one running container."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar, cast

from ..config import environment
from ..config.mounts import HOME, WORKSPACE
from ..config.policy import SandboxPolicy
from ..engines import Container
from ..errors import Interrupted, SandboxDeadError, SandboxError, TransferError
from ..notices import Wording
from ..protocol import messages, wire, worker_messages
from ..protocol.schema import Message
from ..results import OnOutput, Result
from ..system.cancellation import check_cancelled
from ..system.events import Events
from . import explanations, requests
from .backlog import Backlog
from .bundle import bundle
from .call import ON_CALL, Call
from .cells import NUMBERING, Cells
from .connection import STOPPED, Bytes, Connection
from .conversation import Conversation, HostFunctions, OnInput, OnMissingModule, Readers
from .masks import Masks
from .network import Network
from .outcome import conclude
from .requests import SILENCE_TIMEOUT
from .transcript import Transcript, WidgetHost

Reply = TypeVar("Reply", bound=Message)


class Client:
    """Owns the container's connection, network and running calls.

    Any thread may make requests. One to the worker needs the worker's turn at the runtime's gate,
    and all others run side by side. ``greet``, ``follow`` and ``close`` are for the runtime.
    """

    def __init__(
        self,
        container: Container,
        policy: SandboxPolicy,
        wording: Wording,
        backlog: Backlog,
        events: Events,
    ) -> None:
        self.container, self.policy, self.wording = container, policy, wording
        self.backlog, self.events = backlog, events
        self.connection = Connection(container, bundle())
        self.network = Network(self)
        self.masks = Masks()
        self.cells = Cells()
        self.python_path = ""
        """The interpreter that runs cells, whatever the session's PATH has become."""
        self.committed_load = ""
        """The token of a load that the last container committed, and never finished."""
        self.on_missing_module: OnMissingModule = lambda call, message: False
        """Asked during a cell, and while a variable is rebuilt."""
        self.widgets: WidgetHost | None = None
        self.has_extension: Callable[[], bool] = bool
        self.model_paths: list[str] = []
        """Where the files of ``models`` are mounted."""
        self.machine_memory = 0
        """The most that a memory limit could give it, or 0 if that isn't known."""
        self.recovers = False
        self.ready = False
        self.end_was_told = False
        self._calls: set[Call] = set()
        self.cwd = policy.cwd
        """The session's, as of the last call."""
        self.has_run_python = False
        self.is_short_of_space = False
        """Whether a call has found a disk full, and none has run out of memory since."""
        self._greeting: messages.Hello
        self._given: set[str] = set()
        """The variables that the policy sets."""
        self._explained_masks: set[str] = set()
        self.connection.on_end = self.network.close

    # The container's life

    def greet(
        self, given: environment.GivenVariables, snapshot: bytes | None, cwd: str, recover: bool
    ) -> bool:
        """Set the sandbox up. Returns whether its supervisor is shielded from its cells."""
        container = self.container
        self.recovers, self.cwd, self._given = recover, cwd, set(given.values)
        self._greeting = self._hello(cwd)
        welcome = self.request(self._greeting, messages.Welcome)
        self.python_path, self.committed_load = welcome.python, welcome.committed_load
        known = filter(None, (welcome.machine_memory, container.machine_memory))
        self.machine_memory = min(known, default=0)
        self.network.open(welcome.proxy_port)
        if given.values:
            self.masks = Masks(given.secrets)
            self.request(messages.Provide(env=given.values, secrets=given.secrets), messages.Done)
        if snapshot:
            self.restore(snapshot)
        self.ready = True
        return welcome.shielded

    def follow(self, policy: SandboxPolicy, recover: bool, cwd: str | None) -> None:
        """Take up a change of the settings that need no restart. ``cwd`` is a new first one."""
        self.policy, self.recovers = policy, recover
        self.network.update()
        hello = self._hello(cwd or self._greeting.cwd)
        if hello.to_json() != self._greeting.to_json():
            # Noted first, so that a change which is cut short is also taken back.
            self._greeting = hello
            self.change_session(messages.NewSettings(**vars(hello)))

    def _hello(self, cwd: str) -> messages.Hello:
        policy, container = self.policy, self.container
        limits = messages.GuestLimits(
            memory=policy.memory,
            pids=policy.pids,
            disk=policy.disk,
            enforced=[name for name, each in container.protections.items() if each.enforced],
            own_kernel=container.own_kernel,
            roots=[WORKSPACE, HOME],
            mounts=[*(mount.target for mount in policy.mounts), *self.model_paths],
        )
        defaults = environment.defaults(policy, not container.in_cluster)
        return messages.Hello(
            home=HOME,
            cwd=cwd,
            python=container.python,
            default_env={name: defaults[name] for name in defaults if name not in self._given},
            limits=limits,
            recover=self.recovers,
            widgets=self.widgets is not None,
        )

    def close(self) -> None:
        for call in self.calls():
            call.stop("interrupted")
        self.connection.close()

    @property
    def has_died(self) -> bool:
        """Whether it has ended, and not by ``close``."""
        return self.connection.failure not in (None, STOPPED)

    # Requests to the supervisor

    def request(
        self,
        message: Message,
        reply: type[Reply],
        *,
        send: Iterable[Bytes] | None = None,
        on_size: Callable[[int], object] | None = None,
        on_data: Callable[[bytes], object] | None = None,
    ) -> Reply:
        connection, masks = self.connection, self.masks.copy()
        return requests.request(
            connection, masks, message, reply, send=send, on_size=on_size, on_data=on_data
        )

    def restore(self, snapshot: bytes) -> None:
        self.change_session(messages.RestoreSession(size=len(snapshot)), [snapshot])

    def change_session(self, request: Message, send: Iterable[Bytes] | None = None) -> None:
        masks, on_report = self.masks.copy(), self._take_report
        requests.request(
            self.connection, masks, request, messages.Done, send=send, on_report=on_report
        )

    def _take_report(self, report: messages.SessionReport) -> None:
        self.cwd = report.cwd
        for notice in report.notices:
            self.backlog.add(explanations.from_guest(self.policy, notice, self.machine_memory))

    # Calls, which run code

    def calls(self) -> list[Call]:
        return list(self._calls.copy())

    def run_process(
        self,
        request: messages.ProcessRequest,
        command: str,
        timeout: float,
        stdin: Iterable[Bytes] | None = None,
        on_output: OnOutput | None = None,
    ) -> Result:
        """Run a shell cell or a program."""
        with self._call(command, timeout, on_output) as call:
            with call.running(request.replace(has_stdin=stdin is not None)):
                if stdin is not None:
                    call.channel.feed(stdin, end=True)
            return self._conclude(call, None)

    def run_cell(
        self,
        code: str,
        timeout: float,
        *,
        cwd: str | None = None,
        on_output: OnOutput | None = None,
        on_input: OnInput | None = None,
        tools: HostFunctions | None = None,
        is_the_users: bool = True,
    ) -> Result:
        docs = {name: tool.__doc__ or "" for name, tool in (tools or {}).items()}
        with self._call(code, timeout, on_output) as call:
            conversation = self._conversation(call, on_input, tools)
            if is_the_users:
                self.backlog.variables_changed()
            cell = self.number_cell(code) if is_the_users else 0
            count, above = NUMBERING.get() if is_the_users else (0, 0)
            with call.running(messages.UseWorker(cwd=cwd, changes_variables=True, cell=cell)):
                conversation.send(
                    worker_messages.RunCell(code=code, tools=docs, count=count, lines_above=above)
                )
                readers: Readers = {worker_messages.Remark: partial(_take_remark, call)}
                conversation.serve([worker_messages.Finished], readers)
            return self._conclude(call, conversation.reply)

    def number_cell(self, code: str) -> int:
        return self.cells.number(code, self.masks) if self.recovers else 0

    def restore_variables(
        self, request: Message
    ) -> tuple[messages.UndoReport, messages.WorkerDied | None]:
        """An undo, or the end of a rollback. Once begun, it is not interrupted."""
        with self._call("", SILENCE_TIMEOUT, None) as call:
            self.backlog.add(*call.transcript.notices)
            with call.running(request):
                pass
            ended = call.ended()
        if call.lost:
            raise SandboxDeadError(f"{call.lost} {explanations.VARIABLES_GONE}")
        if not ended.undo:
            raise self.connection.violation(wire.ProtocolError("no answer to a request"))
        if call.report:
            self._take_report(call.report)
        return ended.undo, ended.died

    def undo(self, count: int) -> messages.UndoReport:
        report, died = self.restore_variables(messages.Undo(count=count))
        self.events.publish("history")
        if died and (died.lost or not died.recovered):
            kept = explanations.variables_after(died, before_call=True)
            raise SandboxError(f"The earlier state failed as it took over. {kept}")
        if report.cells:
            self.backlog.variables_changed()
            if self.widgets:
                self.widgets.ask_again()
        return report

    def ask_worker(
        self,
        what: str,
        request: Message,
        replies: Sequence[type[Reply]],
        *,
        following: Iterable[Bytes] = (),
        readers: Readers | None = None,
        changes_variables: bool = False,
        timeout: float | None = None,
    ) -> Reply:
        """Ask for something other than a cell. ``what`` starts the message of its error."""
        result, reply = self.call_worker(
            request,
            replies,
            following=following,
            readers=readers,
            changes_variables=changes_variables,
            timeout=timeout,
        )
        self.backlog.put_back(result, notices=result.success)
        if not result.success:
            error = result.error if result.status == "error" else None
            reason = f"{error.name}: {error.message[:500]}" if error else ""
            raise TransferError(f"{what}: {' '.join([reason, *result.notices]).strip()}")
        if reply is None:
            raise self.connection.violation(wire.ProtocolError("no answer to a request"))
        return cast(Reply, reply)

    def call_worker(
        self,
        request: Message,
        replies: Sequence[type[Message]],
        *,
        following: Iterable[Bytes] = (),
        readers: Readers | None = None,
        changes_variables: bool = False,
        timeout: float | None = None,
        command: str = "",
        on_output: OnOutput | None = None,
        tools: HostFunctions | None = None,
    ) -> tuple[Result, Message | None]:
        """Ask for something other than a cell. Return how it ended, and the worker's reply."""
        timeout = self.policy.timeout if timeout is None else timeout
        with self._call(command, timeout, on_output) as call:
            # Code that is being stopped may still ask questions. A transfer just breaks off.
            call.discard_when_stopped = bool(following or readers)
            conversation = self._conversation(call, tools=tools)
            if changes_variables:
                self.backlog.variables_changed()
            cell = self.cells.begun if changes_variables else 0
            with call.running(messages.UseWorker(changes_variables=changes_variables, cell=cell)):
                conversation.send(request, following)
                conversation.serve(replies, readers or {})
            return self._conclude(call, conversation.reply), conversation.reply

    def load_variables(
        self, request: Message, stream: Iterable[Bytes]
    ) -> Mapping[str, str] | Result:
        """Return the variables that were left out, or how it failed.

        The worker is a new one, so its death is no loss to tell of.
        """
        with self._call("", self.policy.timeout, None) as call:
            self.backlog.add(*call.transcript.notices)
            call.discard_when_stopped = True
            conversation = self._conversation(call)
            with call.running(messages.UseWorker(changes_variables=True)):
                conversation.send(request, stream)
                conversation.serve([worker_messages.Loaded], {})
            call.transcript.end()
            reply = conversation.reply
            raised = reply if isinstance(reply, worker_messages.Raised) else None
            result = conclude(call, raised, self.policy, Backlog(), self.cwd, self.machine_memory)
        if call.interrupted:
            raise KeyboardInterrupt
        check_cancelled()
        if result.success and isinstance(reply, worker_messages.Loaded):
            self.backlog.add(*result.notice_data)
            return reply.skipped
        return result

    def _conversation(
        self, call: Call, on_input: OnInput | None = None, tools: HostFunctions | None = None
    ) -> Conversation:
        self.has_run_python = True
        return Conversation(call, self.policy.max_value, on_input, tools, self.on_missing_module)

    @contextmanager
    def _call(self, command: str, timeout: float, on_output: OnOutput | None) -> Iterator[Call]:
        masks = self.masks.copy()
        transcript = Transcript(
            self.policy, masks, on_output, self.wording, self.widgets, self.has_extension
        )
        call = Call(self.connection, masks, transcript, command, timeout)
        self._show_waiting_notices(call)
        self._calls.add(call)
        try:
            if command:
                call.on_extend = partial(self.events.publish, "calls")
                if on_call := ON_CALL.get():
                    on_call(call)
                self.events.publish("calls")
            yield call
        finally:
            self._calls.discard(call)
            if command:
                self.events.publish("calls")

    def _show_waiting_notices(self, call: Call) -> None:
        for notice in self.backlog.take_notices():
            call.transcript.notice(notice)

    def _conclude(self, call: Call, reply: Message | None) -> Result:
        call.transcript.end()
        if self.widgets and call.uses_worker:
            self.backlog.add(*self.widgets.settle())
            if reply is None:
                self.widgets.ask_again()
        self._show_waiting_notices(call)
        if call.command and (names := call.masks.used - self._explained_masks):
            self._explained_masks |= names
            call.transcript.notice(explanations.masked(sorted(names)))
        raised = reply if isinstance(reply, worker_messages.Raised) else None
        result = conclude(call, raised, self.policy, self.backlog, self.cwd, self.machine_memory)
        self.cwd = result.cwd
        for notice in result.notice_data:
            if notice.code in ("no_space", "out_of_memory"):
                self.is_short_of_space = notice.code == "no_space"
        self.end_was_told |= call.lost is not None
        if call.interrupted:
            raise Interrupted(result)
        return result


def _take_remark(call: Call, conversation: Conversation, remark: worker_messages.Remark) -> None:
    call.transcript.notice(explanations.from_worker(remark))
    conversation.answer(remark)
