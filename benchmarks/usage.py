"""Memory and CPU time as the host's kernel counts them, not as a sandbox reports them."""

import contextlib
import re
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

from nb_sandbox import Sandbox
from tests.support.docker import docker


def _field(text: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s+(\d+) kB", text, re.MULTILINE)[0]) * 1024


def resident() -> int:
    return psutil.Process().memory_info().rss


def reset_peak() -> int:
    """Start the kernel's high-water mark for this process afresh, and return what it holds now."""
    Path("/proc/self/clear_refs").write_text("5")
    return resident()


def peak() -> int:
    return _field(Path("/proc/self/status").read_text(), "VmHWM")


def first_process(box: Sandbox) -> psutil.Process:
    status = box.status()
    if status.engine == "docker":
        return psutil.Process(int(docker("inspect", "--format={{.State.Pid}}", status.container)))
    return psutil.Process(int(status.container))


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def memory(processes: Iterable[psutil.Process], files: bool = False) -> int:
    """Proportional set size, so that a page shared by a fork counts once.

    Pages of programs and libraries, which all sandboxes share, count only with ``files``.
    """
    total = 0
    for process in processes:
        # A standby that was just replaced may be on its way out.
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            text = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            names = ("Pss",) if files else ("Pss_Anon", "Pss_Shmem")
            total += sum(_field(text, name) for name in names)
    if not total:
        raise RuntimeError("The processes to measure have ended.")
    return total


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """By each one's CPU clock, as clock_getcpuclockid names it. /proc rounds to 10 ms."""
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)
