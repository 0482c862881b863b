"""``ProcessLimit``: the ``pids`` setting as RLIMIT_NPROC, where the engine has no cgroup for it.

A cell could raise a soft limit, and not even we can raise a hard one. So it is a soft limit, and a
seccomp filter refuses to change it unless the call has a key, in two arguments that it doesn't use.
Only the supervisor knows the key. Where no such filter can be had, or a cell could read the
supervisor's memory, the limit is a hard one.
"""

from __future__ import annotations

import contextlib
import errno
import os
import resource
import struct
import sys
from resource import RLIM_INFINITY, RLIMIT_NPROC

from .. import system
from . import processes

_X32 = 1 << 30
_CALLS = {
    "x86_64": ((0xC000003E, 160, 302), (0xC000003E, 160 | _X32, 302 | _X32), (0x40000003, 75, 340)),
    "aarch64": ((0xC00000B7, 164, 261), (0x40000028, 75, 369)),
}
"""For each way to call Linux, the native one first: its id, and setrlimit's and prlimit64's."""
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, range(16, 64, 8)
"""Where a filter finds these in ``seccomp_data``."""
_LOAD, _SKIP_UNLESS, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | errno.EPERM
_SET_SECCOMP, _FILTER_MODE = 22, 2
_CAP_SYS_PTRACE = 1 << 19


class ProcessLimit:
    """Make it before any other process is started, since only later ones inherit the filter."""

    def __init__(self, count: int) -> None:
        self._count = 0
        self._key = struct.unpack("II", os.urandom(8))
        self._most = resource.getrlimit(RLIMIT_NPROC)[1]
        self._is_guarded = bool(count) and self._guard()
        self.change(count)

    def can_become(self, count: int) -> bool:
        falls = not self._count or 0 < count <= self._count
        # Not every build of Python has prlimit.
        return self._is_guarded or (falls and hasattr(resource, "prlimit"))

    def change(self, count: int) -> None:
        """For every process. 0 is no limit of ours."""
        if count == self._count:
            return
        most = self._most
        limit = count if count and (most == RLIM_INFINITY or count < most) else most
        done: set[int] = set()
        # One that is forked meanwhile may have the old limit. A storm must not keep us here.
        for _ in range(100):
            pids = [pid for pid in (0, *processes.everyone()) if pid not in done]
            if not pids:
                break
            done.update(pids)
            for pid in pids:
                self._set(pid, limit)
        self._count = count

    def _set(self, pid: int, limit: int) -> None:
        if self._is_guarded:
            limits = struct.pack("qq", limit, self._most)
            number = _CALLS[os.uname().machine][0][2]
            self._libc.syscall(number, pid, RLIMIT_NPROC, limits, None, *self._key)
        elif pid:
            with contextlib.suppress(AttributeError, ProcessLookupError, PermissionError):
                resource.prlimit(pid, RLIMIT_NPROC, (limit, limit))
        else:
            resource.setrlimit(RLIMIT_NPROC, (limit, limit))

    def _guard(self) -> bool:
        """Load the filter, and return whether it works."""
        calls = _CALLS.get(os.uname().machine)
        if not calls or sys.maxsize < 1 << 32 or not _keeps_secrets():
            return False
        try:
            import ctypes
        except ImportError:
            return False
        self._libc = ctypes.CDLL(None)
        code = b"".join(self._rules(*each) for each in calls) + _rule({}, _ALLOW)
        buffer = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
        self._libc.prctl(_SET_SECCOMP, ctypes.c_ulong(_FILTER_MODE), program, None, None)
        try:
            resource.setrlimit(RLIMIT_NPROC, resource.getrlimit(RLIMIT_NPROC))
        except ValueError:
            return True
        return False

    def _rules(self, arch: int, setrlimit: int, prlimit: int) -> bytes:
        first, second, new_limits, _, fifth, sixth = _ARGUMENTS
        is_prlimit = {_ARCH: arch, _NUMBER: prlimit}
        return (
            _rule({**is_prlimit, new_limits: 0, new_limits + 4: 0}, _ALLOW)
            + _rule({**is_prlimit, fifth: self._key[0], sixth: self._key[1]}, _ALLOW)
            + _rule({**is_prlimit, second: RLIMIT_NPROC}, _REFUSE)
            + _rule({_ARCH: arch, _NUMBER: setrlimit, first: RLIMIT_NPROC}, _REFUSE)
        )


def _keeps_secrets() -> bool:
    """Cells have the capabilities that we have."""
    words = processes.read_text("/proc/self/status").partition("CapPrm:")[2].split()
    return bool(words) and not int(words[0], 16) & _CAP_SYS_PTRACE and system.forbid_tracing()


def _rule(words: dict[int, int], verdict: int) -> bytes:
    """BPF that gives the verdict if the 32 bits at each offset have that value, or else goes on."""
    code = struct.pack("HBBI", _RETURN, 0, 0, verdict)
    for offset, value in reversed(list(words.items())):
        test = struct.pack("HBBI", _SKIP_UNLESS, 0, len(code) // 8, value)
        code = struct.pack("HBBI", _LOAD, 0, 0, offset) + test + code
    return code
