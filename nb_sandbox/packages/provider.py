"""``PackageProvider``: answers a cell that imports a module which the sandbox lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ..client.call import Call
from ..client.client import Client
from ..protocol.worker_messages import FailedWithout, MissingModule
from ..runtime.front_end import FrontEnd

if TYPE_CHECKING:
    from .supply import Supply


class PackageProvider:
    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._supplies: WeakKeyDictionary[Client, Supply] = WeakKeyDictionary()

    def provide(self, client: Client, call: Call, message: MissingModule | FailedWithout) -> bool:
        """Return whether the import is worth trying again. The cell waits meanwhile."""
        if not self._is_on(client):
            return False
        # Reading metadata takes modules that are slow to import, and that few cells call for.
        from .supply import Supply

        supply = self._supplies.setdefault(client, Supply(self._front_end))
        if isinstance(message, FailedWithout):
            supply.advise(call, message.names)
            return False
        return supply.bring(client, call, message)

    def _is_on(self, client: Client) -> bool:
        policy, front_end = client.policy, self._front_end
        if policy.kernel_packages != "auto":
            return policy.kernel_packages
        if front_end.grant_packages:
            return True
        return front_end.kernel_packages and not (policy.image or policy.dockerfile)
