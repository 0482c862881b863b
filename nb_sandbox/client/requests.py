"""Requests that run none of the user's code. The supervisor must keep answering them."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..errors import SandboxDeadError, SandboxError
from ..protocol import schema, wire
from ..protocol.messages import Failed, OSFailure, SessionReport, Size
from ..protocol.schema import Cleaner, Message
from ..system import linux
from ..system.cancellation import check_cancelled, on_cancel
from ..system.files import error_text
from .connection import Bytes, Connection

Reply = TypeVar("Reply", bound=Message)

SILENCE_TIMEOUT = 60.0
"""Seconds of silence after which the sandbox counts as dead."""


def request(
    connection: Connection,
    cleaner: Cleaner,
    message: Message,
    reply: type[Reply],
    *,
    send: Iterable[Bytes] | None = None,
    on_size: Callable[[int], object] | None = None,
    on_data: Callable[[bytes], object] | None = None,
    on_report: Callable[[SessionReport], object] | None = None,
) -> Reply:
    """Send a request, with a stream if given, and return the reply or raise its error."""
    check_cancelled()
    channel = connection.open(message)
    try:
        if send is not None:
            channel.feed(send, end=True)
        with on_cancel(channel.abandon):
            while frame := channel.receive(SILENCE_TIMEOUT):
                kind, payload = frame
                if kind == wire.DATA and on_data and payload:
                    on_data(payload)
                elif kind == wire.MESSAGE and on_size:
                    on_size(schema.decode(payload, [Size]).size)
                    on_size = None
                elif kind == wire.MESSAGE and on_report:
                    on_report(schema.decode(payload, [SessionReport], cleaner))
                    on_report = None
                else:
                    raise wire.ProtocolError("a frame that nothing asked for")
        check_cancelled()
        return read_reply(channel.reply or b"", reply, cleaner, getattr(message, "path", None))
    except wire.ProtocolError as error:
        raise connection.violation(error) from None
    except TimeoutError as error:
        if error.errno:
            raise
        connection.fail(f"The sandbox was silent for {SILENCE_TIMEOUT:g} s, and was ended.")
        raise SandboxDeadError(str(connection.failure)) from None
    finally:
        channel.abandon()


def read_reply(
    payload: bytes, kind: type[Reply], cleaner: Cleaner, path: str | None = None
) -> Reply:
    """Return the reply that was expected, or raise the failure that came in its place."""
    kinds: list[type[Message]] = [kind, OSFailure, Failed]
    reply = schema.decode(payload, kinds, cleaner)
    if isinstance(reply, OSFailure):
        code, path = linux.host_errno(reply.errno), reply.filename if path is None else path
        reason = "Not a regular file" if code == errno.EINVAL and path else error_text(code)
        raise OSError(code, f"{reason} (in the sandbox)", path)
    if isinstance(reply, Failed):
        raise SandboxError(reply.reason.strip())
    return schema.expect(reply, kind)
