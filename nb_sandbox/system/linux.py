"""Linux's signals and errors, for a host whose own numbers may differ, as a Mac's do."""

from __future__ import annotations

import errno

SIGKILL = 9

_SIGNALS = (
    *("HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2"),
    *("PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG"),
    *("XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS"),
)


def signal_name(number: int) -> str:
    return f"SIG{_SIGNALS[number - 1]}" if 0 < number <= len(_SIGNALS) else f"signal {number}"


def host_errno(name: str) -> int:
    """Return the host's number for an error that the sandbox has named, such as ``ELOOP``."""
    number = getattr(errno, name, None)
    return number if isinstance(number, int) else errno.EIO
