import os
import runpy
import socket
from pathlib import Path

import pyseccomp
import pytest

from nb_sandbox.engines.local.engine import seccomp_filters
from nb_sandbox.errors import EngineError

from .driver import running


@pytest.fixture(scope="module")
def box():
    with running() as box:
        yield box


def call(box, name, *arguments):
    number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)
    return box.ask(f"call(*{(number, *map(int, arguments), *[0] * (6 - len(arguments)))})")


@pytest.mark.needs("Debian's libseccomp")
def test_the_shipped_filters_are_what_the_script_makes():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "make_seccomp.py"))
    shipped = {path.name: path.read_bytes() for path in script["FOLDER"].glob("*.bpf")}
    assert len(shipped) == 4
    assert shipped == script["filters"]()


# With no filter each of these succeeds, or fails with another error for its arguments.
@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("unshare", (), "EPERM"),
        ("setns", (-1,), "EPERM"),
        ("mount", (), "EPERM"),
        ("chroot", (), "EPERM"),
        ("keyctl", (-1,), "EPERM"),
        ("add_key", (), "EPERM"),
        ("bpf", (-1,), "EPERM"),
        ("perf_event_open", (), "EPERM"),
        ("userfaultfd", (1,), "EPERM"),
        ("clone", (0x10000000 | 0x200,), "EPERM"),
        ("clone", (0x20000 | 0x200,), "EPERM"),
        ("ioctl", (-1, 0x5412), "EPERM"),
        ("ioctl", (-1, 0x5412 | 1 << 32), "EPERM"),
        ("ioctl", (-1, 0x541C), "EPERM"),
        ("clone3", (), "ENOSYS"),
        ("io_uring_setup", (), "ENOSYS"),
        ("fsopen", (), "ENOSYS"),
        ("open_tree", (-1,), "ENOSYS"),
        ("pidfd_getfd", (-1,), "ENOSYS"),
        ("personality", (0x400000,), "ENOSYS"),
        ("socket", (socket.AF_PACKET, 3), "EAFNOSUPPORT"),
        ("socket", (socket.AF_VSOCK, 1), "EAFNOSUPPORT"),
        ("socket", (socket.AF_ALG, 5), "EAFNOSUPPORT"),
        ("socket", (socket.AF_INET | 1 << 32, 1), "EAFNOSUPPORT"),
        ("socket", (socket.AF_NETLINK, 3, 15), "EPROTONOSUPPORT"),
    ],
)
def test_a_dangerous_call_is_refused(box, name, arguments, error):
    assert call(box, name, *arguments) == error


def test_a_call_by_the_x32_abi_ends_the_process(box):
    code = "import ctypes; ctypes.CDLL(None).syscall(0x40000027)"
    expected = "159" if os.uname().machine == "x86_64" else "0"
    assert box.sh(f"ulimit -c 0; python -c '{code}'; echo $?").split()[-1] == expected


def test_what_ordinary_programs_need_works(box):
    code = """
import asyncio, multiprocessing, os, pty, resource, socket, sqlite3, threading, ctypes
resource.prlimit(0, resource.RLIMIT_CORE, (0, 0))
import ctypes; assert ctypes.CDLL(None).memfd_create(b"x", 0) >= 0
pty.openpty(); socket.if_nameindex(); socket.socketpair()
assert ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) == 0
sqlite3.connect("/workspace/db").execute("create table t (a)")
asyncio.run(asyncio.to_thread(int))
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, [-1, -2]))
"""
    assert box.sh(f"python -c '{code}'") == "[1, 2]"


def test_a_machine_with_no_filter_is_refused(monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("", "", "", "", "riscv64")))
    with pytest.raises(EngineError, match="not for riscv64"):
        seccomp_filters.__wrapped__()
