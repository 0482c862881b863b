"""The descriptors that a request gives the worker: stdout, stderr, and its socket to the host.

They are fresh for each request, so that no cell sees another's output, unless nothing but the
worker can have come to hold them.
"""

from __future__ import annotations

import _socket
import os

from ...protocol import wire
from . import loop, processes
from .call import Pump

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .channels import Channel


def socket_pair() -> tuple[int, int]:
    ours, theirs = _socket.socketpair()
    for end in (ours, theirs):
        # The usual room is less than one frame of a value.
        end.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, wire.CHUNK)
    return ours.detach(), theirs.detach()


class Plumbing:
    def __init__(self, channel: Channel) -> None:
        (stdout, out), (stderr, err), (link, theirs) = os.pipe(), os.pipe(), socket_pair()
        self.theirs = [out, err, theirs]
        """To pass to the worker, and then close."""
        self.outgoing = os.dup(link)
        streams = [Pump(stdout, channel, wire.STDOUT, []), Pump(stderr, channel, wire.STDERR, [])]
        self.pumps = [*streams, Pump(link, channel, wire.DATA, streams)]
        self._newest = processes.newest()

    def reuse(self, channel: Channel) -> bool:
        """Attach it to another channel, if no process or thread has started since it was made."""
        if not self._newest or self._newest != processes.newest():
            return False
        for pump in self.pumps:
            pump.attach(channel)
        return True

    def close(self) -> None:
        """The streams stay open for as long as a background job holds them."""
        loop.close(self.outgoing)
        self.pumps[-1].close()
