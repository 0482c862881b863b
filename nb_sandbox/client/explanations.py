"""The notices that explain why a call stopped, and what became of the variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..engines import Protection
from ..notices import ChangeOption, ChangeSetting, Notice, ReadJob
from ..protocol.messages import GuestNotice, Restored, WorkerDied
from ..protocol.text import MASK
from ..protocol.worker_messages import Remark
from ..system import linux
from . import shortage

VARIABLES_GONE = "Variables are gone; files, env and cwd are kept."
VARIABLES_KEPT = "Variables are kept."
MAX_REASONS = 10

BEHIND_TASK = Notice(
    "behind_task",
    "This code never began, because an asyncio task of an earlier cell was keeping Python busy. "
    "That task was stopped, so run the code again.",
)

_MORE = "Allow more with {}."
_LATE = "The output above came from earlier cells' tasks or threads, since the last cell ended."
_REMARKS = {
    "late_output": _LATE,
    "late_output_cut": f"{_LATE} Only its end was kept.",
    "early_exit": "The code exited before the cell's end, so the cell has failed. "
    "Variables are kept.",
    "threads_left": "Threads that the cell began were still at work ({}), and Python can't stop a "
    "thread. Restart the sandbox to end them.",
    "next_input": "A sandbox can't write cells, so the text for one was printed instead.",
}
_IN_COMPILED_CODE = (
    "That is a fault in compiled code, such as a library's or a ctypes call's, or a very deep "
    "recursion. To see where, run it again after `import faulthandler; faulthandler.enable()`."
)
_SIGNALS = {
    "SIGSEGV": f"It used memory that isn't its own. {_IN_COMPILED_CODE}",
    "SIGBUS": "It used memory that is gone, as when a mapped file shrinks or /dev/shm is full. "
    "Check those, then run the code again.",
    "SIGABRT": "Compiled code met an error and gave up. Its last output may say why.",
    "SIGFPE": "Compiled code divided by zero. Check the numbers that it was given.",
    "SIGILL": "A library used an instruction that this processor lacks. Install another build.",
    "SIGKILL": "Something in the sandbox or on its machine ended it. Run the code again.",
}


def timeout(seconds: float, kept: str) -> Notice:
    longer = ChangeOption("timeout", max(60, round(seconds * 4)))
    text = _joined(f"Stopped after {seconds:g} s (the limit).", kept)
    return Notice("timeout", text, longer, "Allow longer with {}.")


def interrupted(kept: str) -> Notice:
    return Notice("interrupted", _joined("Interrupted.", kept))


def job_output(number: int) -> Notice:
    text = f"A process that an earlier cell started has written output. It is job {number}."
    return Notice("job_output", text, ReadJob(number), "See its output with {}.")


def over_disk_limit(policy: SandboxPolicy, kept: str = "") -> Notice:
    text = f"The sandbox's files have passed the disk limit of {show_size(policy.disk)}."
    fix = ChangeSetting("disk", show_size(policy.disk * 2))
    return Notice("disk_limit", _joined(text, kept), fix, "Delete some, or allow more with {}.")


def no_space(policy: SandboxPolicy, machine: int) -> Notice:
    text = "A disk in the sandbox is full."
    fix = shortage.more_memory(policy, machine)
    if not fix:
        return Notice("no_space", f"{text} Delete files, or write them to /workspace.")
    return Notice(
        "no_space",
        f"{text} /tmp is sized by the memory limit, and /workspace and home share the disk limit.",
        fix,
        "Delete files, or allow more with {} or the disk setting.",
    )


def too_many_processes(policy: SandboxPolicy, first: str = "") -> Notice:
    text = f"The sandbox may be at its limit of {policy.pids} processes and threads."
    fix = ChangeSetting("pids", str(policy.pids * 2))
    return Notice("process_limit", _joined(first, text), fix, _MORE)


def is_out_of_memory(death: WorkerDied) -> bool:
    return death.out_of_memory and death.status == -linux.SIGKILL


def variables_after(death: WorkerDied, *, before_call: bool = False) -> str:
    if death.recovered:
        when = "after the last cell" if before_call else "before this cell"
        said = f"Variables are as they were {when}; files are not rolled back."
        return _joined(said, *recovery_notes(death))
    if death.why_no_standby:
        return f"{VARIABLES_GONE} There was no standby: {death.why_no_standby}."
    return VARIABLES_GONE


def recovery_notes(restored: Restored) -> list[str]:
    notes = list(restored.notes)
    if restored.why_rescue:
        notes.append(
            f"They were copied to a new Python, because {restored.why_rescue}. "
            "Its threads and connections are gone, and modules are imported afresh."
        )
    lost = [f"{name} ({reason})" for name, reason in restored.lost.items()]
    if lost:
        # The others are still named, without their reasons.
        listed = [*lost[:MAX_REASONS], *list(restored.lost)[MAX_REASONS:]]
        notes.append(f"Lost: {', '.join(listed)}.")
    return notes


def _no_standby(policy: SandboxPolicy, notice: GuestNotice, machine: int) -> Notice:
    text = "Variables would not survive a crash now, and the next cell can't be undone:"
    if notice.code == "no_standby":
        return Notice("no_standby", f"{text} {notice.detail}. Save a checkpoint to keep them.")
    size = int(notice.subject[:18]) if notice.subject.isdecimal() else 0
    return shortage.no_standby(policy, machine, size, text)


def worker_died(
    policy: SandboxPolicy, death: WorkerDied, machine: int, *, before_call: bool
) -> Notice:
    kept = variables_after(death, before_call=before_call)
    if is_out_of_memory(death):
        notice = shortage.killed(policy, machine, death.shortage, kept)
    elif death.status < 0:
        name = linux.signal_name(-death.status)
        killed = f"The sandbox's Python was killed by {name}."
        notice = Notice("crashed", _joined(killed, _SIGNALS.get(name, ""), kept))
    else:
        text = f"The sandbox's Python exited with status {death.status}. {kept}"
        notice = Notice("crashed", text)
    if not before_call:
        return notice
    return Notice(notice.code, f"Before this call: {notice.text}", notice.fix, notice.template)


def masked(names: Sequence[str]) -> Notice:
    listed = ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")
    return Notice(
        "masked",
        f"In output, {MASK} stands for the value of {listed}, which is kept private. "
        "The code itself sees the real value.",
    )


def from_worker(remark: Remark) -> Notice:
    return Notice(remark.code, _REMARKS[remark.code].format(remark.subject))


def from_guest(policy: SandboxPolicy, notice: GuestNotice, machine: int) -> Notice:
    subject, detail = notice.subject, notice.detail
    if notice.code == "disk":
        return over_disk_limit(policy)
    if notice.code == "jobs_took_pids":
        return too_many_processes(policy, "An earlier cell's jobs were ended.")
    if notice.code in ("no_standby", "too_much_data"):
        return _no_standby(policy, notice, machine)
    if notice.code == "unpicklable":
        return Notice(
            "no_standby",
            f"A crash or an undo would lose {subject}. Only variables that can be pickled are "
            f"kept, because {detail}.",
        )
    if notice.code == "no_ipython":
        why = f"IPython failed to start ({detail})" if detail else "This sandbox has no IPython"
        return Notice(notice.code, f"{why}, so cells run as plain Python, with no magics or plots.")
    texts = {
        "cwd_gone": f"The folder {subject} is gone or closed. Moved to {detail}.",
        "snapshot_damaged": "The saved env and cwd are damaged or of a newer format, and were not "
        "loaded.",
        "snapshot_too_large": "The shell's variables and functions pass 2 MB, so a restart won't "
        "bring back the latest. Keep large data in files.",
        "snapshot_needs_secret": f"The saved {subject or 'name'} was not brought back, because it "
        f"held the value of {detail}, which the sandbox is no longer given.",
        "variable_too_large": f"The variable {subject} ({detail}) was not kept, because Linux "
        "starts no program with so much in its environment. Write it to a file instead.",
        "turn_lost": f"The turn's copy of the variables is gone ({detail}), so a rollback can't "
        "bring them back. Begin a new turn.",
        "jobs_filled_disk": "Background jobs were ended, because they kept filling the disk.",
    }
    return Notice(notice.code, texts[notice.code])


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def not_enforced(protections: Mapping[str, Protection], shielded: bool) -> list[Notice]:
    """Name each protection that the policy asks for and a container lacks."""
    by_fix = defaultdict(list)
    for name, each in protections.items():
        if each.fix:
            by_fix[each.fix].append(f"{name.replace('_', ' ')} ({each.detail})")
    found = [f"{', '.join(names)}. {fix}" for fix, names in by_fix.items()]
    if not shielded:
        found.append(
            "the supervisor's shield. The image's Python has no ctypes, so code can "
            "interfere with the process that stops it. The host can still end the sandbox."
        )
    return [Notice("not_enforced", f"Not fully enforced here: {gap}") for gap in found]
