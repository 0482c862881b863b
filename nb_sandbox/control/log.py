"""The commands that read a sandbox's log: its calls, their results and its blocked connections."""

from __future__ import annotations

import time
from collections.abc import Iterable

from ..api.sandbox import parts_of
from ..config.hosts import authority
from ..errors import SandboxError
from ..project.changes import visible
from ..storage.record import BlockedRecord, CallRecord
from .commands import Context, Response, command

LogEntry = CallRecord | BlockedRecord


@command(watchers="record")
def log(context: Context, since: float = 0.0) -> Response[list[LogEntry]]:
    """Give what has happened since that time, the oldest first, and then the calls that run."""
    history = parts_of(context.box).runtime.history
    entries: list[LogEntry] = [*history.entries(), *history.blocked()]
    found = [each for each in entries if _is_running(each) or _time_of(each) >= since]
    return Response(sorted(found, key=lambda each: (_is_running(each), _time_of(each))))


@command(watchers="record")
def call(context: Context, number: int) -> Response[dict[str, str]]:
    """Give one call's code and output, safe to show."""
    for each in parts_of(context.box).runtime.history.entries():
        if each.number == number:
            texts = {"code": each.command, "output": each.output}
            return Response({name: "\n".join(_lines(text)) for name, text in texts.items()})
    raise SandboxError("That call is no longer in the log.")


def outcome_of(entry: CallRecord) -> str:
    failed = entry.status == "error" and entry.kind in ("shell", "exec")
    return f"exit {entry.returncode}" if failed else entry.status


def identity_of(entry: LogEntry) -> object:
    """It differs once there is news of the entry: a call has ended, or a place was tried again."""
    return entry.key, entry.status if isinstance(entry, CallRecord) else entry.count


def describe(entry: LogEntry) -> str:
    """Only the first line is ours. The others begin with a mark, so that none can pass for one."""
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(_time_of(entry)))
    if isinstance(entry, BlockedRecord):
        times = f" ({entry.count:,} times)" if entry.count > 1 else ""
        place = authority(entry.host, entry.port)
        return f"{when}  blocked {visible(place)}: {visible(entry.reason)}{times}"
    took = "" if entry.status == "cut off" else f", {entry.elapsed:.2f} s"
    return "\n".join(
        [
            f"{when}  #{entry.number} {entry.kind}: {outcome_of(entry)}{took}",
            *(f"  > {line}".rstrip() for line in _lines(entry.command)),
            *(f"  | {line}".rstrip() for line in _lines(entry.output)),
        ]
    )


def _lines(text: str) -> Iterable[str]:
    text = text.replace("\r\n", "\n").strip("\n")
    return map(visible, text.split("\n")) if text else ()


def _time_of(entry: LogEntry) -> float:
    return entry.ended if isinstance(entry, CallRecord) else entry.time


def _is_running(entry: LogEntry) -> bool:
    return isinstance(entry, CallRecord) and entry.status == "running"
