"""Turns an ended call into a ``Result``, with the notices that explain it."""

from __future__ import annotations

import errno
import os
import re
import time

from .. import linux
from ..displays import plain
from ..errors import SandboxDeadError
from ..results import Failure, Outcome, Result
from . import fields
from .call import Call
from .fields import Message
from .requests import checked
from .wording import Wording

MAX_ERROR = 500_000
GONE = "Variables are gone; files, env and cwd are kept."

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")
_STOPS: dict[str, tuple[Outcome, int]] = {
    "timeout": ("timeout", 124),
    "interrupted": ("interrupted", 130),
    "disk": ("error", 137),
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a call, raised once its code has stopped."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def conclude(call: Call, end: Message | None, wording: Wording, cwd: str, lost: bool) -> Result:
    """``end`` is the worker's last message, or None for a program. ``lost``: before the call."""
    transcript, reply = call.transcript, checked(call.reply)
    for text in (fields.optional(reply, "notices", list) or [])[:20]:
        transcript.notice(transcript.masks.apply(fields.line(text)))
    if call.earlier_death is not None:
        lost |= _explain_death(call, fields.typed(call.earlier_death, dict), wording, before=True)
    error, code = _failure(call, end)
    death = fields.optional(reply, "died", dict)
    stopped = fields.optional(reply, "stopped", str)
    status: Outcome = "error" if code else "ok"
    if call.lost or (death and not death.get("kept")):
        lost = True
    if call.lost and not call.stopped:
        if "out of memory" not in call.lost.lower():
            raise SandboxDeadError(f"{call.lost} The next call starts a new one. {GONE}")
        status, code = "oom", 137
        transcript.notice(wording.memory(GONE))
    elif call.lost or stopped in _STOPS or (call.stopped and call.discard_when_stopped):
        stopped = call.stopped or stopped or ""
        status, code = _STOPS[stopped]
        kept = GONE if call.lost else _kept(death) if death else "Variables are kept."
        _explain_stop(call, stopped, kept if end is not None or call.lost else "", wording)
    elif death is not None:
        _explain_death(call, death, wording, before=False)
        status = "oom" if _is_oom(death) else "crashed"
        code = _code(death.get("exit")) or 1
    elif reply.get("oom") and code == 137:
        status = "oom"
        transcript.notice(wording.memory())
    elif reply.get("oom"):
        transcript.notice(wording.memory("A process was killed."))
    stdout, stderr = transcript.text("stdout"), transcript.text("stderr")
    if status == "error":
        _explain_shortage(
            call, (error.message if error else "") + (stderr or stdout)[-2000:], wording
        )
    return Result(
        status=status,
        returncode=code,
        stdout=stdout,
        stderr=stderr,
        output=transcript.text("stdout", "stderr") if stdout and stderr else stdout or stderr,
        truncated=transcript.truncated,
        value_repr=transcript.value_repr,
        displays=transcript.displays,
        error=error,
        notices=tuple(transcript.notices),
        command=call.command,
        elapsed=time.monotonic() - call.started,
        cwd=fields.typed(reply["cwd"], str)[:4096] if "cwd" in reply else cwd,
        state_lost=lost,
    )


def _code(status: object) -> int:
    number = 0 if status is None else fields.whole(status, -127, 255)
    return 128 - number if number < 0 else number


def _failure(call: Call, end: Message | None) -> tuple[Failure | None, int]:
    if "unstarted" in call.reply:
        number = linux.host_errno(fields.line(call.reply["unstarted"], 20))
        missing = number == errno.ENOENT
        reason = "command not found" if missing else os.strerror(number)
        message = f"{call.command.split(' ')[0]}: {reason}"
        call.transcript.write("stderr", os.fsencode(message + "\n"))
        return Failure(type(OSError(number, "")).__name__, message, ""), 127 if missing else 126
    if end is None:
        return None, _code(call.reply.get("exit"))
    error = call.transcript.masks.apply(fields.optional(end, "error", dict))
    if not error:
        return None, 0
    traceback = plain(fields.text(error.get("traceback"), MAX_ERROR))
    message = plain(fields.text(error.get("message"), MAX_ERROR))
    failure = Failure(
        fields.line(error.get("name"), 100), message, _COLOUR.sub("", traceback), traceback
    )
    return failure, fields.whole(error.get("exit"), 1, 255)


def _is_oom(death: Message) -> bool:
    return bool(death.get("oom")) and death.get("exit") == -linux.SIGKILL


def _kept(death: Message, before: bool = False) -> str:
    if death.get("kept"):
        notes = [fields.line(note) for note in (fields.optional(death, "notes", list) or [])[:5]]
        when = "after the last cell" if before else "before this cell"
        return " ".join([f"Variables are as they were {when}; files are not rolled back.", *notes])
    reason = fields.line(death.get("reason") or "")
    return f"{GONE} There was no standby: {reason}." if reason else GONE


def _explain_death(call: Call, death: Message, wording: Wording, before: bool) -> bool:
    kept = _kept(death, before)
    if _is_oom(death):
        text = wording.memory(kept)
    else:
        text = wording.crash(fields.whole(death.get("exit"), -127, 255), kept)
    call.transcript.notice(f"Before this call: {text}" if before else text)
    return not death.get("kept")


def _explain_stop(call: Call, reason: str, kept: str, wording: Wording) -> None:
    if reason == "timeout":
        call.transcript.notice(wording.timeout(call.timeout, kept))
    elif reason == "disk":
        call.transcript.notice(wording.disk(f"The call was stopped. {kept}".strip()))
    else:
        call.transcript.notice(f"Interrupted. {kept}".strip())


def _explain_shortage(call: Call, text: str, wording: Wording) -> None:
    if "No space left on device" in text:
        call.transcript.notice(wording.no_space())
    signs = ("Resource temporarily unavailable", "can't start new thread", "Cannot fork")
    if wording.policy.pids and any(sign in text for sign in signs):
        call.transcript.notice(wording.no_process())
