"""TCP through the pipe: the allow-list proxy outwards, and forwarded ports inwards."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..guest import Guest


class Network:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self.ports: dict[int, int] = {}
        """Each forwarded port of the sandbox, with the host's."""

    def open(self, proxy_port: int) -> None:
        """Start serving, once the guest has said where its proxy listens."""

    def update(self) -> None:
        """Follow a change of ``network`` or ``ports`` in the guest's policy."""

    def close(self) -> None:
        """End every connection and listener."""

    def disown(self) -> None:
        """In a fork of the host: close this copy's sockets, and disturb nothing."""
