"""``Port``: one port of the sandbox, offered on the host's loopback."""

from __future__ import annotations

import contextlib
import errno
import selectors
import socket
import threading

from ...errors import PolicyError
from ...protocol.messages import Dial
from ..connection import Connection
from .relay import SocketRelay, spawn

MAX_CONNECTIONS = 256
"""More wait in the listener's backlog."""


class Port:
    def __init__(self, connection: Connection, inside: int, fixed: int, earlier: int) -> None:
        """With no ``fixed`` port, ``earlier`` is taken if it is free, so that URLs keep working."""
        self._connection, self._inside = connection, inside
        self._listener = _listen(inside, fixed, earlier)
        self.number: int = self._listener.getsockname()[1]
        self._relays: set[SocketRelay] = set()
        self._closed = False
        self._changed = threading.Condition()
        self._bell, self._ear = socket.socketpair()
        self._thread = spawn(self._accept)

    def close(self) -> None:
        """The port is free again when this returns."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._bell.send(b".")
        self._thread.join()
        for relay in self._relays.copy():
            relay.cut()
        self._close_own()

    def disown(self) -> None:
        for relay in self._relays.copy():
            relay.disown()
        self._close_own()

    def _close_own(self) -> None:
        for each in self._listener, self._bell, self._ear:
            each.close()

    def _accept(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._ear, selectors.EVENT_READ)
            while selector.select():
                with self._changed:
                    self._changed.wait_for(
                        lambda: self._closed or len(self._relays) < MAX_CONNECTIONS
                    )
                    if self._closed:
                        return
                    try:
                        self._take(self._listener.accept()[0])
                    except (OSError, RuntimeError):
                        # Out of descriptors or threads. The listener stays readable meanwhile.
                        self._changed.wait(0.1)

    def _take(self, client: socket.socket) -> None:
        relay = SocketRelay(self._connection.open(Dial(port=self._inside)))
        relay.attach(client)
        try:
            spawn(self._serve, relay)
        except RuntimeError:
            relay.cut()
            client.close()
            raise
        self._relays.add(relay)

    def _serve(self, relay: SocketRelay) -> None:
        try:
            with relay.serving(self._connection):
                relay.run(relay.from_sandbox(), relay.from_socket())
        finally:
            with self._changed:
                self._relays.discard(relay)
                self._changed.notify()


def _listen(inside: int, fixed: int, earlier: int) -> socket.socket:
    if earlier and not fixed:
        with contextlib.suppress(PolicyError):
            return _listen(inside, earlier, 0)
    try:
        listener = socket.create_server(("127.0.0.1", fixed), backlog=512)
    except OSError as error:
        reasons = {errno.EADDRINUSE: "it is in use", errno.EACCES: "only root may use it"}
        raise PolicyError(
            f"Can't offer port {inside} at the host's port {fixed}: "
            f"{reasons.get(error.errno or 0, error.strerror)}. Choose another, or write "
            f"{inside} alone to take a free one."
        ) from None
    listener.setblocking(False)
    return listener
