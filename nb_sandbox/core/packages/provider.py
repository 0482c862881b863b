"""``PackageProvider``: answers a cell that imports a module which the sandbox lacks."""

from __future__ import annotations

from ...client.call import Call
from ...client.client import Client
from ..front_end import FrontEnd


class PackageProvider:
    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end

    def provide(self, client: Client, call: Call, module: str) -> bool:
        """Return whether the import is worth trying again. The cell waits meanwhile."""
        return False
