"""``InternalApi``: what this package's own front ends may ask of a sandbox, as ``box.internal``.

It is not for users, and may change in any release. Front ends use ``Sandbox`` and this, and nothing
behind them.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from ..checkpoints.handles import Checkpoint
from ..client import cells, explanations, files, variables
from ..client.files import OnProgress
from ..client.network import Visit
from ..config.policy import SandboxPolicy
from ..engines.choice import Setback, named
from ..errors import SandboxError
from ..notices import Notice
from ..project.changes import Applied
from ..protocol import messages
from ..protocol.job_messages import KEPT_OUTPUT
from ..protocol.messages import Folder, FolderEntry
from ..protocol.widget_messages import NoSuchWidget, WidgetEvent
from ..protocol.worker_messages import Completions, Finished, Variable, VariableList
from ..results import OnOutput, Result
from ..runtime.front_end import FrontEnd
from ..runtime.lifecycle import NotRunning, ShownState
from ..storage.record import CallRecord
from ..system.cancellation import Scope
from ..system.events import Subscriber
from .parts import Parts, Reconfigured
from .status import Running

__all__ = [
    "Checkpoint",
    "Folder",
    "FolderEntry",
    "InternalApi",
    "OnProgress",
    "Variable",
    "Visit",
]


class WidgetIsGone(SandboxError):
    pass


class InternalApi:
    """Any thread may call any of it. Only what says so starts a container."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._life = parts, parts.runtime
        self._history, self._tools, self._jobs = parts.runtime.history, parts.tools, parts.jobs

    # What the host knows without asking the sandbox

    @property
    def front_end(self) -> FrontEnd:
        return self._life.front_end

    @property
    def state(self) -> ShownState:
        return self._life.state

    @property
    def is_running(self) -> bool:
        return self._life.running() is not None

    @property
    def worker_is_busy(self) -> bool:
        return self._life.gate.worker_is_busy

    @property
    def engine_name(self) -> str:
        """Empty before the first start."""
        return self._life.engine_name

    @property
    def in_cluster(self) -> bool:
        client = self._life.running()
        return bool(client and client.container.in_cluster)

    @property
    def passed_over(self) -> list[Setback]:
        """The engines on which ``auto`` could not start this sandbox, with the reasons."""
        return self._life.passed_over

    @property
    def state_folder(self) -> Path:
        return self._life.store.folder

    def stored_engine(self) -> str | None:
        """Return the engine that holds this sandbox's files, or None if it has none."""
        record = self._life.store.identity()
        return record.engine if record else None

    def describe_engine(self) -> str:
        """Name the engine of a started sandbox, with its version."""
        return named(self.engine_name, self._life.policy).probe()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], object]:
        """Hear of each change, as ``Events`` describes. Returns the function that ends that."""
        return self._life.events.subscribe(subscriber)

    def history(self) -> list[CallRecord]:
        return self._history.entries()

    def record_file_call(self, command: str, *, success: bool, elapsed: float) -> None:
        """Add to the history a call that has no ``Result``, such as a model's edit of a file."""
        result = Result(
            status="ok" if success else "error",
            returncode=0 if success else 1,
            command=command,
            elapsed=elapsed,
        )
        self._history.add("file", self._life.masks().mask(command), result)

    def why_left_out(self, path: str) -> str:
        """Say why the sandbox lacks this path of its project, such as "hidden". Else nothing."""
        return self._parts.project.why_left_out(path)

    def traffic(self) -> list[Visit]:
        client = self._life.running()
        return client.network.traffic.recent() if client else []

    # Notices and masks

    def warn(self, notice: Notice) -> None:
        self._life.warn(notice)

    def take_notices(self) -> list[Notice]:
        """Return the notices that are waiting for a result, which then won't have them."""
        wording = self.front_end.wording
        return [notice.worded(wording) for notice in self._life.backlog.take_notices()]

    def mask(self, text: str, *, cut_short: bool = False) -> tuple[str, list[str]]:
        """Return the text with forwarded values masked, and the names of their variables.

        With ``cut_short``, the text may end within a value. A stopped sandbox has masks too.
        """
        masks = self._life.masks()
        return masks.mask_cut_short(text) if cut_short else masks.mask(text), sorted(masks.used)

    # Running calls

    def running(self) -> dict[int, Running]:
        """Return the user's calls that have not ended, each by a number that is used only once."""
        now = time.monotonic()
        return {
            call.number: Running(call.command, now - call.started, call.timeout)
            for call in self._life.visible_calls()
        }

    def interrupt(self, numbers: Collection[int]) -> bool:
        """Stop these calls only, and return whether any was still running."""
        calls = [call for call in self._life.visible_calls() if call.number in numbers]
        for call in calls:
            call.stop("interrupted")
        return bool(calls)

    # Jobs

    def job_output(self, number: int, limit: int = KEPT_OUTPUT) -> str:
        """Return a job's last ``limit`` bytes, masked and safe to print. ``read`` loses nothing."""
        return self._jobs.latest_output(number, limit)

    def job_notices(self, number: int) -> list[Notice]:
        """Return what a person who reads a job's output should know of it."""
        names = self._jobs.find(number).stream.masks.used.copy()
        return [explanations.masked(sorted(names))] if names else []

    def job_size(self, number: int) -> int:
        """Return how many bytes a job has written, which tells whether there is more to show."""
        return self._jobs.find(number).stream.size

    def pass_job_output(self, number: int) -> None:
        """Have ``wait_for`` look only at what the job writes from now on."""
        self._jobs.find(number).stream.pass_over()

    def job_numbers(self) -> list[int]:
        """Like ``Sandbox.jobs``, without asking the sandbox for what Python cells have left."""
        return [entry.number for entry in self._jobs.known()]

    # Requests. Each starts the sandbox unless it is running, but for ``variables``.

    def list_folder(self, path: str) -> Folder:
        with self._life.client() as client:
            return files.list_folder(client, path)

    def read_up_to(self, path: str, limit: int) -> bytes:
        with self._life.client() as client:
            return files.read(client, path, limit)

    def download(
        self, remote: str, local: str, overwrite: bool, on_progress: OnProgress | None
    ) -> tuple[Path, list[Notice]]:
        with self._life.client() as client:
            return files.download(client, remote, local, overwrite, on_progress)

    def write_stream(self, path: str, pieces: Iterable[bytes]) -> None:
        with self._life.client() as client:
            client.request(messages.WriteFile(path=path), messages.Done, send=pieces)

    def apply(self, paths: list[str], overwrite: bool) -> Applied:
        with self._life.client(refresh=False) as client:
            return self._parts.project.apply(client, paths, overwrite)

    def variables(self) -> list[Variable]:
        return list(self.variable_list().variables)

    def variable_list(self) -> VariableList:
        """List the cells' variables. It starts neither a container nor a worker."""
        client = self._life.running()
        if not (client and self._life.backlog.has_variables):
            return VariableList(variables=())
        if not client.request(messages.GetUsage(), messages.Usage).has_worker:
            return VariableList(variables=())

        def summarize() -> VariableList:
            with self._life.worker(start=False, refresh=False) as client:
                return variables.summarize(client)

        # In a scope of its own: to interrupt the worker is riskier than to let it finish.
        return Scope().run(summarize)

    def complete(self, code: str, cursor: int) -> Completions:
        with self._life.worker(refresh=False) as client:
            return variables.complete(client, code, cursor)

    def inspect(self, code: str, cursor: int, detail: int) -> str:
        with self._life.worker(refresh=False) as client:
            return variables.inspect(client, code, cursor, detail)

    def python_path(self) -> str:
        """Return the interpreter that runs cells, whatever the session's PATH has become."""
        return self._life.ensure().python_path

    def run_quietly(self, code: str, timeout: float) -> Result:
        """Run Python of our own. It is in no history, and its notices go to the next result."""
        with self._life.worker(refresh=False) as client:
            result = client.run_cell(code, timeout, is_the_users=False)
        self._life.backlog.put_back(result)
        return result

    def run_script(self, code: str, words: list[str], stdin: bytes, timeout: float) -> Result:
        """Like ``run_quietly``, in a process of its own that leaves the variables alone."""
        with self._life.client(refresh=False) as client:
            request = messages.RunProgram(argv=[client.python_path, "-c", code, *words], cwd="/")
            result = client.run_process(request, "", timeout, [stdin])
        self._life.backlog.put_back(result)
        return result

    def counted(self, count: int) -> AbstractContextManager[None]:
        """The cell that this thread runs in the block has this number in its notebook."""
        return cells.counted(count)

    def widget_event(self, event: WidgetEvent, on_output: OnOutput | None) -> Result:
        """Run a widget's callbacks, or raise ``WidgetIsGone``. It starts no container."""
        try:
            with self._life.worker(start=False, refresh=False) as client:
                result, reply = client.call_worker(
                    event,
                    [Finished, NoSuchWidget],
                    changes_variables=bool(event.widget),
                    command="(a widget's callback)" if event.widget else "",
                    on_output=on_output,
                    tools=dict(self._tools),
                )
        except NotRunning:
            raise WidgetIsGone from None
        self._life.backlog.put_back(result, notices=on_output is None)
        if isinstance(reply, NoSuchWidget):
            raise WidgetIsGone
        return result

    def one_cell(self, code: str) -> AbstractContextManager[None]:
        """What this thread puts in the block is undone with the cell that it then runs."""
        client = self._life.ensure()
        return client.cells.with_inputs(code, client.masks)

    def allowing(self, entries: Iterable[str]) -> AbstractContextManager[None]:
        """Open these entries of an allow-list too, to the whole sandbox, until the block ends."""
        return self._life.ensure().network.allowing(entries)

    # The rest of the life cycle

    def reconfigure(self, policy: SandboxPolicy) -> Reconfigured:
        """Like ``Sandbox.configure``, but a restart carries the variables over."""
        return self._parts.configure(lambda now: policy)

    def open_for_review(self) -> None:
        """Before the start: keep out of the project what its last user's settings kept out."""
        self._parts.project.as_recorded = True

    def withdraw_tool(self, name: str) -> None:
        """Undo ``expose``."""
        self._tools.pop(name, None)

    def stop_quietly(self) -> None:
        """Stop, and log a failure in place of raising it."""
        self._parts.stop_quietly()

    def kill_container(self) -> None:
        """End the container as an accident would, for the engines' conformance suite."""
        self._life.ensure().container.kill()
