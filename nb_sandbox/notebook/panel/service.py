"""Serves the extension's views on a thread, so that they need not wait for the running cell.

The kernel listens on loopback, and leaves the port and two secrets in a private file beside its
connection file, where the server's ``RelayHandler`` finds them. Each end proves itself with one.
Each later line is JSON.
"""

from __future__ import annotations

import atexit
import contextlib
import hmac
import json
import os
import socket
import threading
from pathlib import Path

from ...system import atomic, jupyter_server
from .host import PanelHost

MAX_LINE = 16 << 20
GREETING_TIMEOUT = 5.0


def address_file(connection_file: Path) -> Path:
    return connection_file.with_name(
        f"nb-sandbox-{connection_file.stem.removeprefix('kernel-')}.json"
    )


def serve(host: PanelHost) -> None:
    """Does nothing in a kernel that no Jupyter server has started."""
    connection_file = jupyter_server.connection_file()
    if not (connection_file and jupyter_server.kernel_id()):
        return
    path, pid = address_file(connection_file), os.getpid()
    secrets = {"server": os.urandom(32).hex(), "kernel": os.urandom(32).hex()}
    try:
        listener = socket.create_server(("127.0.0.1", 0))
        address = {"port": listener.getsockname()[1], **secrets}
        atomic.write(path, json.dumps(address).encode(), mode=0o600)
    except OSError:
        # The sidebar then shows no sandbox, and %sandbox panel draws its widget.
        return
    host.is_served = True

    @atexit.register
    def withdraw() -> None:
        if os.getpid() == pid:
            path.unlink(missing_ok=True)

    def accept() -> None:
        while True:
            work = _converse, "nb-sandbox-panel-page", (host, listener.accept()[0], secrets)
            threading.Thread(None, *work, daemon=True).start()

    threading.Thread(target=accept, name="nb-sandbox-service", daemon=True).start()


def _converse(host: PanelHost, connection: socket.socket, secrets: dict[str, str]) -> None:
    lock = threading.Lock()

    def send(message: object) -> None:
        with lock, contextlib.suppress(OSError):
            connection.sendall(json.dumps(message).encode() + b"\n")

    with connection, connection.makefile("rb") as lines, contextlib.suppress(OSError):
        connection.settimeout(GREETING_TIMEOUT)
        if not hmac.compare_digest(lines.readline(100).strip(), secrets["server"].encode()):
            return
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(secrets["kernel"].encode() + b"\n")
        from .session import PanelSession

        session = PanelSession(host, send)
        host.pages.add(session)
        try:
            while (line := lines.readline(MAX_LINE)).endswith(b"\n"):
                session.receive(json.loads(line))
        finally:
            host.pages.discard(session)
            session.close()
