"""Sandboxes on builds of Python that lack some of Linux's calls, and on hosts that aren't Linux."""

import errno
import signal

import psutil
import pytest

from nb_sandbox.runtime import lifecycle

OLD_LIBC = """
import os, resource
for name in "memfd_create posix_spawn pipe2 O_PATH".split():
    vars(os).pop(name, None)
del resource.prlimit
"""
NO_SETSID = """
import os
def posix_spawn(*arguments, **options): raise NotImplementedError("setsid")
os.posix_spawn = posix_spawn
"""
NO_CTYPES = "import sys; sys.modules['_ctypes'] = None\n"


@pytest.mark.parametrize(
    "lacking", [OLD_LIBC, NO_SETSID, OLD_LIBC + NO_CTYPES], ids=["old libc", "setsid", "ctypes"]
)
def test_a_python_that_lacks_calls_still_serves(make, monkeypatch, lacking):
    monkeypatch.setattr(lifecycle, "PROGRAM", lacking + lifecycle.PROGRAM)
    box = make(recover=True, memory="256m")
    first = box.shell("export A=1; cut -d' ' -f6 /proc/$$/stat; echo $$; yes | head -1")
    session, pid, line = first.stdout.split()
    assert (session, line, first.stderr) == (pid, "y", "")
    assert any("no ctypes" in notice for notice in first.notices) == ("_ctypes" in lacking)
    assert box.exec(["ls", "/proc/self/fd"]).stdout.split() == ["0", "1", "2", "3"]
    assert box.exec(["cat"], stdin="in").stdout == "in"
    assert box.exec(["/etc/passwd"]).error.name == "PermissionError"
    assert box.exec(["/no/such"]).returncode == 127

    box.shell("setsid sleep 600.61 &")
    assert box.shell("setsid sleep 600.62 & sleep 600", timeout=0.3).timed_out
    running = [each.info["cmdline"] for each in psutil.process_iter(["cmdline"])]
    assert ["sleep", "600.61"] in running and ["sleep", "600.62"] not in running

    if "memfd_create" in lacking:
        assert "No space left" in box.shell("head -c 300m /dev/zero > /tmp/full").stderr
    assert box.shell("rm -f /tmp/full; echo $A").stdout == "1\n"
    if "_ctypes" not in lacking:
        box.run("x = 1"), box.run("x += 1")
        assert box.run("import os; os._exit(1)").status == "crashed"
        assert box.get("x") == 2


def test_errors_and_signals_are_read_as_linux_meant_them(make_one, monkeypatch):
    """On a Mac, ELOOP is 62 and not 40, and signal 7 is SIGEMT and not SIGBUS."""
    box = make_one()
    box.shell("ln -s loop loop")
    monkeypatch.setattr(errno, "ELOOP", 62)
    monkeypatch.delattr(signal, "Signals")
    with pytest.raises(OSError) as raised:
        box.read_file("loop")
    assert raised.value.errno == 62
    assert "killed by SIGBUS" in box.run("import os; os.kill(os.getpid(), 7)").notices[-1]
    assert "killed by signal 40" in box.run("import os; os.kill(os.getpid(), 40)").notices[-1]
