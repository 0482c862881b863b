"""Turns an ended call into a ``Result``, with the notices that explain it."""

from __future__ import annotations

import errno
import os
import re
import time

from ..config.policy import SandboxPolicy
from ..errors import SandboxDeadError
from ..protocol.messages import CallEnded
from ..protocol.worker_messages import Raised
from ..results import Failure, Outcome, Result
from ..system import linux
from . import explanations, shortage
from .backlog import Backlog
from .call import Call
from .explanations import VARIABLES_GONE, VARIABLES_KEPT

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")
_KILLED = 128 + linux.SIGKILL
_STOPS: dict[str, tuple[Outcome, int]] = {
    "timeout": ("timeout", 124),
    "interrupted": ("interrupted", 130),
    "disk": ("error", _KILLED),
}
# What programs print when Linux refuses them room or a process. We have nothing else to go by.
_NO_SPACE = "No space left on device"
_NO_PROCESS = ("Resource temporarily unavailable", "can't start new thread", "Cannot fork")


def conclude(
    call: Call,
    raised: Raised | None,
    policy: SandboxPolicy,
    backlog: Backlog,
    cwd: str,
    machine: int,
) -> Result:
    """``raised`` is the exception that ended a request to the worker, if one did.

    ``machine`` is the memory of the one that runs the sandbox, or 0.
    """
    transcript, ended = call.transcript, call.ended()
    for notice in call.report.notices if call.report else ():
        transcript.notice(explanations.from_guest(policy, notice, machine))
    earlier = call.earlier_death
    if earlier:
        transcript.notice(explanations.worker_died(policy, earlier, machine, before_call=True))
    error, code = _failure(call, ended, raised)
    status, code = _status(call, ended, policy, machine) or ("error" if code else "ok", code)
    if ended.left_jobs:
        backlog.has_left_jobs = True
    if raised and raised.behind_task:
        transcript.notice(explanations.BEHIND_TASK)
    lost = backlog.take_loss(
        lost_before=bool(earlier and not earlier.recovered),
        lost_now=bool(call.lost or (ended.died and not ended.died.recovered)),
    )
    lost |= any(death.lost for death in (earlier, ended.died) if death)
    if ended.out_of_memory and status in ("ok", "error") and not ended.stopped:
        transcript.notice(shortage.killed(policy, machine, ended.shortage, "A process was killed."))
    elif ended.shortage and status == "error":
        transcript.notice(shortage.refused(policy, machine, ended.shortage))
    stdout, stderr = transcript.text("stdout"), transcript.text("stderr")
    if status == "error":
        complaint = (error.message if error else "") + (stderr or stdout)[-2000:]
        if _NO_SPACE in complaint:
            transcript.notice(explanations.no_space(policy, machine))
        if policy.pids and any(sign in complaint for sign in _NO_PROCESS):
            transcript.notice(explanations.too_many_processes(policy))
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
        notice_data=tuple(transcript.notices),
        command=call.command,
        elapsed=time.monotonic() - call.started,
        cwd=call.report.cwd if call.report else cwd,
        state_lost=lost,
    )


def _status(
    call: Call, ended: CallEnded, policy: SandboxPolicy, machine: int
) -> tuple[Outcome, int] | None:
    """Explain a call that didn't end by itself, and return its status and return code."""
    notify = call.transcript.notice
    if call.lost and not call.stopped:
        if call.lost.cause != "out_of_memory":
            raise SandboxDeadError(f"{call.lost} The next call starts a new one. {VARIABLES_GONE}")
        notify(shortage.killed(policy, machine, None, VARIABLES_GONE))
        return "oom", _KILLED
    if call.lost or ended.stopped or (call.stopped and call.discard_when_stopped):
        reason, kept = call.stopped or ended.stopped or "", _variables_after_stop(call, ended)
        if reason == "timeout":
            notify(explanations.timeout(call.timeout, kept))
        elif reason == "disk":
            notify(explanations.over_disk_limit(policy, f"The call was stopped. {kept}".strip()))
        else:
            notify(explanations.interrupted(kept))
        return _STOPS[reason]
    if ended.died:
        notify(explanations.worker_died(policy, ended.died, machine, before_call=False))
        status: Outcome = "oom" if explanations.is_out_of_memory(ended.died) else "crashed"
        return status, return_code(ended.died.status) or 1
    if ended.out_of_memory and return_code(ended.status) == _KILLED:
        notify(shortage.killed(policy, machine, ended.shortage))
        return "oom", _KILLED
    return None


def _variables_after_stop(call: Call, ended: CallEnded) -> str:
    if call.lost:
        return VARIABLES_GONE
    if not call.uses_worker:
        return ""
    return explanations.variables_after(ended.died) if ended.died else VARIABLES_KEPT


def return_code(status: int | None) -> int:
    """A signal, which is negative, becomes 128 + N as in a shell."""
    return 128 - status if status and status < 0 else status or 0


def _failure(call: Call, ended: CallEnded, raised: Raised | None) -> tuple[Failure | None, int]:
    if ended.not_started is not None:
        number = linux.host_errno(ended.not_started)
        missing = number == errno.ENOENT
        reason = "command not found" if missing else os.strerror(number)
        message = f"{call.command.split(' ')[0]}: {reason}"
        call.transcript.write("stderr", os.fsencode(message + "\n"))
        return Failure(type(OSError(number, "")).__name__, message, ""), 127 if missing else 126
    if raised:
        uncoloured = _COLOUR.sub("", raised.traceback)
        failure = Failure(raised.name, raised.message, uncoloured, raised.traceback)
        return failure, raised.exit_status
    return None, 0 if call.uses_worker else return_code(ended.status)
