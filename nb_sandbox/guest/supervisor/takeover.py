"""Gets a worker that has the variables of a state: its standby, or a new one that rescues them."""

from __future__ import annotations

import signal

from ...protocol.messages import Restored, Restoring
from .. import orders
from . import loop, processes, workers
from .rescue import Rescue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .channels import GuestChannel
    from .control import Control
    from .states import State

PROMOTION_TIMEOUT = 10.0


async def take_over(
    state: State, old: Control | None, launcher: workers.Launcher, channel: GuestChannel | None
) -> tuple[Control, Restored] | None:
    """The ``old`` worker is ended as late as can be. After a failure, ``state`` says why.

    ``channel`` is told if this may take long.
    """
    child = await state.arrival(PROMOTION_TIMEOUT)
    if not child:
        if state.is_held():
            state.drop("failed", "the fork did not answer")
        return None
    child.signal(signal.SIGCONT)
    obstacle = state.obstacle
    if obstacle:
        if channel:
            channel.notify(Restoring())
        taken = await Rescue(state, launcher).run()
        if taken and old:
            await workers.end(old)
    else:
        # Its locks on files would be in the way.
        if old:
            await workers.end(old)
        taken = await _promote(state)
    if not taken:
        return None
    worker, done = taken
    return worker, Restored(notes=done.notes, lost=done.lost, why_rescue=obstacle)


async def _promote(state: State) -> tuple[Control, orders.OrderDone] | None:
    standby, state.control = state.control, None
    if not standby or not standby.child:
        return None
    # Its own next standby inherits the rank.
    processes.rank(standby.child.pid, processes.VICTIM)
    timer = loop.Timer(PROMOTION_TIMEOUT, standby.close)
    done = await workers.ask(standby, orders.Promote(tag=processes.new_tag()), [], state)
    timer.cancel()
    if done:
        return standby, done
    standby.child.signal(signal.SIGKILL)
    standby.close()
    state.drop("ended", "it was ended too")
    return None
