"""``Loading``: puts a checkpoint in place of the present state, which is kept until the commit."""

from __future__ import annotations

import contextlib
import signal
import time

from ...protocol import job_messages, messages, project_messages, tree, turn_messages
from ...protocol.messages import Done
from ..system import ProcessStat, is_moving
from . import loop, processes
from .swap import FOLDER, Swap
from .watch import Watch, mount_points

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from ...protocol.schema import Message
    from ..session import GuestSession
    from .call import RunningCall
    from .channels import GuestChannel
    from .python import PythonCalls

_FREEZE_SECONDS = 2.0
"""How long a load waits for a process that does not stop, such as one stuck in the kernel."""

_ORDERLY_ROUNDS = 50

_LOOKS = (
    project_messages.ScanProject,
    project_messages.HashFiles,
    project_messages.PackProject,
    turn_messages.ReadRoots,
)
_DURING_A_LOAD = (
    *_LOOKS,
    turn_messages.PlanRollback,
    turn_messages.CommitRollback,
    messages.StageTree,
    messages.SwapState,
    messages.UseWorker,
    messages.CommitLoad,
    messages.EndLoad,
    messages.GetUsage,
    messages.GetNeeds,
    messages.NewSettings,
    job_messages.ListLeftJobs,
    job_messages.FollowJob,
    job_messages.CheckPort,
)


def new_swap(limits: messages.GuestLimits) -> Swap:
    below = tuple(f"{root}/" for root in limits.roots)
    mounted = [path for path in mount_points() if path.startswith(below)]
    return Swap(limits.roots, [*limits.mounts, *mounted, messages.ENVIRONMENT])


class Loading:
    """The host makes one load at a time. ``messages.BeginLoad`` lists the steps."""

    def __init__(
        self,
        session: GuestSession,
        watch: Watch,
        python: PythonCalls,
        on_new_home: Callable[[], object],
    ) -> None:
        self.undecided = False
        """Whether the checkpoint's state is in place, and may yet be taken back."""
        self.decided = loop.Event()
        self._session, self._watch, self._python = session, watch, python
        self._on_new_home, self._mounts = on_new_home, watch.limits.mounts
        self._swap = new_swap(watch.limits)
        self._before = session.mark()
        self._turn = loop.Event()
        self._working = self._is_held_still = False
        self._others: dict[int, bool] = {}
        """The processes from before, and whether each was stopped already."""

    def holds_back(self, request: Message) -> bool:
        """Whether it must wait for ``decided``, as what it did might be taken back or erased."""
        if self._is_held_still:
            return not isinstance(request, (*_LOOKS, project_messages.HoldStill))
        if isinstance(request, messages.UnpackTree):
            # A package that a variable needs arrives there.
            packages = self._session.path("~/.local/")
            return self.undecided and not f"{request.path}/".startswith(packages)
        if isinstance(request, (messages.RunProgram, messages.ReadFile)):
            # So do the steps that bring it, which work in our own folder.
            place = request.path if isinstance(request, messages.ReadFile) else request.cwd
            return self.undecided and not f"{place}/".startswith(f"{messages.RUN_FOLDER}/")
        return self.undecided and not isinstance(request, _DURING_A_LOAD)

    async def begin(self, channel: GuestChannel, request: messages.BeginLoad) -> Done:
        # A cell may have moved a mount, with a folder above it.
        self._swap = new_swap(self._watch.limits)
        # For a while there are two sets of files, which is not the cells' doing.
        self._watch.limits = self._watch.limits.replace(mounts=[*self._mounts, *self._swap.hidden])
        with self.to_the_end(channel):
            await self._swap.begin()
        return Done()

    async def stage(self, channel: GuestChannel, request: messages.StageTree) -> Done:
        if request.path in self._swap.roots:
            target = f"{request.path}/{FOLDER}/new"
            with tree.Unpacker(target, "", 0, overwrite=True, confine=False) as unpacker:
                while not unpacker.finished:
                    unpacker.feed(await channel.receive())
                unpacker.commit()
        return Done()

    async def set_aside(self, channel: GuestChannel, request: messages.SetAside) -> Done:
        with self.to_the_end(channel):
            await self.stop_calls(lambda call: True)
            self._python.set_aside()
            await self.hold_undecided()
        return Done()

    async def stop_calls(self, is_meant: Callable[[RunningCall], bool]) -> None:
        while calls := list(filter(is_meant, self._watch.calls)):
            for call in calls:
                call.stop("interrupted")
            await loop.sleep(0.01)

    async def hold_undecided(self) -> None:
        self.undecided, self._before = True, self._session.mark()
        await self._freeze()

    async def swap(self, channel: GuestChannel, request: messages.SwapState) -> Done:
        snapshot = await channel.receive_exactly(request.size)
        with self.to_the_end(channel):
            await self._swap.exchange(request.token, request.paths, request.stamps)
        self._session.restore(snapshot)
        if request.paths is None:
            self._on_new_home()
        return Done()

    async def commit(self, channel: GuestChannel, request: messages.CommitLoad) -> Done:
        self.commit_files()
        for pid in self._others:
            processes.send(pid, signal.SIGKILL)
        self._python.drop_set_aside()
        self._decide()
        return Done()

    def commit_files(self) -> None:
        self._swap.commit()

    def go_on(self) -> None:
        """It is decided, and the processes that were held still go on."""
        self._thaw()
        self._decide()

    async def end(self, channel: GuestChannel, request: messages.EndLoad) -> Done:
        channel.on_cancel = lambda: None
        while self._working:
            await self._turn
        if self.undecided:
            await self._python.take_back()
            for pid in set(processes.everyone()) - set(self._others):
                processes.send(pid, signal.SIGKILL)
        await self._swap.settle()
        self._watch.limits = self._watch.limits.replace(mounts=self._mounts)
        if self.undecided:
            self._session.go_back(self._before)
            self.go_on()
        return Done()

    async def hold_still(self, channel: GuestChannel, request: project_messages.HoldStill) -> Done:
        """Outside a load, for the host to see the files as they will stay."""
        self._is_held_still = request.still
        if request.still:
            await self._freeze()
        else:
            self._thaw()
            self.decided.fire()
        return Done()

    @contextlib.contextmanager
    def to_the_end(self, channel: GuestChannel) -> Iterator[None]:
        """A step that is not cancelled, and that ``end`` waits for."""
        channel.on_cancel, self._working = lambda: None, True
        try:
            yield
        finally:
            self._working = False
            self._turn.fire()

    def _decide(self) -> None:
        self.undecided, self._others = False, {}
        self.decided.fire()

    def _thaw(self) -> None:
        while self._others:
            pid, was_stopped = self._others.popitem()
            if not was_stopped:
                processes.send(pid, signal.SIGCONT)

    async def _freeze(self) -> None:
        """Parents stop first and go on last, or a shell would see its job stop, and leave it."""
        deadline, rounds = time.monotonic() + _FREEZE_SECONDS, 0
        while time.monotonic() < deadline:
            # In this order, so that the child of a process that has just stopped is found.
            found = set(filter(is_moving, self._others))
            found |= set(processes.everyone()) - set(self._others)
            if not found:
                return
            rounds += 1
            for pid in found:
                stat = ProcessStat(pid)
                if stat.parent not in found or rounds > _ORDERLY_ROUNDS:
                    self._others.setdefault(pid, stat.state == "T")
                    processes.send(pid, signal.SIGSTOP)
            await loop.sleep(0.001)
