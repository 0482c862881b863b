"""Requests that run none of the user's code. The supervisor must keep answering them."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable

from .. import linux
from ..cancellation import check_cancelled, on_cancel
from ..errors import SandboxDeadError, SandboxError
from ..protocol import wire
from . import fields
from .connection import Bytes, Connection
from .fields import Message

PATIENCE = 60.0
"""Seconds of silence after which the sandbox counts as dead."""


def request(
    connection: Connection,
    message: Message,
    *,
    send: Iterable[Bytes] | None = None,
    on_size: Callable[[int], object] | None = None,
    on_data: Callable[[bytes], object] | None = None,
) -> Message:
    """Send a request, with a stream if given, and return the reply or raise its error."""
    check_cancelled()
    channel = connection.open(message)
    try:
        if send is not None:
            channel.feed(send, end=True)
        with on_cancel(channel.abandon):
            while frame := channel.receive(PATIENCE):
                kind, payload = frame
                if kind == wire.DATA and on_data and payload:
                    on_data(payload)
                elif kind == wire.MESSAGE and on_size:
                    on_size(fields.whole(wire.load(payload).get("size")))
                    on_size = None
                else:
                    raise wire.ProtocolError("a frame that nothing asked for")
        check_cancelled()
        return checked(channel.reply or {}, message.get("path"))
    except wire.ProtocolError as error:
        raise connection.violation(error) from None
    except TimeoutError as error:
        if error.errno:
            raise
        connection.fail(f"The sandbox was silent for {PATIENCE:g} s, and was ended.")
        raise SandboxDeadError(connection.failure) from None
    finally:
        channel.abandon()


def checked(reply: Message, path: str | None = None) -> Message:
    """Raise the failure that a reply reports, in our words."""
    if "errno" in reply:
        code = linux.host_errno(fields.line(reply["errno"], 20))
        name = fields.optional(reply, "filename", str)
        if path is None and name is not None:
            path = fields.line(name)
        reason = "Not a regular file" if code == errno.EINVAL and path else os.strerror(code)
        raise OSError(code, f"{reason} (in the sandbox)", path)
    if "failure" in reply:
        from ..displays import plain

        raise SandboxError(plain(fields.text(reply["failure"], 2000)).strip())
    return reply
