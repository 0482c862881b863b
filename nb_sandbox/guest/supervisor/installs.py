"""Passes a stand-in's request to the host, on the channel of the call that it belongs to."""

from __future__ import annotations

import _socket
import contextlib
import os

from ...protocol import wire
from ...protocol.messages import RUN_FOLDER, InstallAsked
from . import loop
from .call import running

MAX_REQUEST = 64 << 10


def listen() -> None:
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM | _socket.SOCK_NONBLOCK)
    os.makedirs(RUN_FOLDER, exist_ok=True)
    listener.bind(f"{RUN_FOLDER}/install")
    listener.listen(16)

    def accept() -> None:
        with contextlib.suppress(OSError):
            loop.Task(_serve(listener._accept()[0]))  # type: ignore[attr-defined]  # noqa: SLF001

    loop.on_readable(listener.fileno(), accept)


async def _serve(fd: int) -> None:
    """With no answer, as to a background job, the real program runs."""
    try:
        os.set_blocking(fd, False)
        data = more = await loop.read(fd, MAX_REQUEST)
        while more and len(data) < MAX_REQUEST:
            more = await loop.read(fd, MAX_REQUEST)
            data += more
        tag, tool, words, cwd = wire.load(data)["asked"]
        answer = await running[tag].ask(InstallAsked(tool=tool, words=words, cwd=cwd))
        await loop.write(fd, wire.dump([answer.status, answer.text]))
    except (OSError, LookupError, TypeError, ValueError, wire.ProtocolError):
        pass
    finally:
        loop.close(fd)
