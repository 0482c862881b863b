"""What a sandbox can't see or do, with no flags."""

from __future__ import annotations

import os
import socket
from pathlib import Path

import pytest

from ..api.sandbox import Sandbox
from ..engines import PROTECTIONS
from ..engines.gvisor import is_gvisor
from .fixtures import Fixtures, Make, claims


def _python(box: Sandbox, code: str) -> str:
    return box.exec(["python3", "-c", code]).check().stdout.strip()


class IsolationTests(Fixtures):
    def test_every_protection_is_reported(self, box: Sandbox) -> None:
        assert set(box.start().status().protections) == set(PROTECTIONS)

    def test_code_is_not_root_and_has_a_home(self, box: Sandbox) -> None:
        uid, home = box.shell("id -u; cd ~ && touch file && pwd").check().stdout.split()
        assert (uid != "0" or not claims(box, "user")) and home == "/home/sandbox"

    def test_the_user_has_a_name(self, box: Sandbox) -> None:
        assert _python(box, "import getpass; print(getpass.getuser())")

    def test_it_has_no_capabilities_and_can_gain_none(self, box: Sandbox) -> None:
        held = box.shell("grep -E '^Cap(Eff|Prm)' /proc/self/status").stdout.split()[1::2]
        assert [int(mask, 16) for mask in held] == [0, 0]
        assert _python(box, "import ctypes; print(ctypes.CDLL(None).prctl(39, 0, 0, 0, 0))") == "1"

    def test_seccomp_refuses_a_new_user_namespace(self, box: Sandbox) -> None:
        refused = _python(box, "import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))")
        assert refused == "-1" or is_gvisor(box.policy.runtime) or not claims(box, "seccomp")

    def test_it_cannot_reach_a_listener_of_the_host(self, box: Sandbox) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = listener.getsockname()
            code = f"import socket; print(socket.socket().connect_ex({address}))"
            assert _python(box, code) != "0"
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()

    def test_the_root_is_read_only(self, box: Sandbox) -> None:
        for folder in ("/", "/usr", "/etc"):
            with pytest.raises(OSError, match=r"Read-only|Permission"):
                box.write_file(f"{folder}/planted", "x")
        mounts = [line.split() for line in box.read_file("/proc/mounts").decode().splitlines()]
        assert [row[3] for row in mounts if row[1] == "/"][-1].startswith("ro")

    def test_scratch_folders_are_writable_and_tmp_runs_programs(self, box: Sandbox) -> None:
        box.shell("touch /var/tmp/a /run/a /dev/shm/a && cp /bin/true /tmp/t && /tmp/t").check()

    def test_host_files_and_variables_stay_out(
        self, make: Make, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        canary = os.urandom(8).hex()
        (tmp_path / "canary").write_text(canary)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("CANARY", canary)
        seen = make().shell(f"env; cat /proc/*/environ /proc/*/cmdline canary {tmp_path}/canary")
        assert "HOME=/home/sandbox" in seen.output and canary not in seen.output

    def test_a_cell_cannot_touch_the_supervisor(self, box: Sandbox) -> None:
        before = box.start().status().container
        box.shell("for signal in INT TERM HUP QUIT USR1 STOP KILL; do kill -$signal 1; done")
        assert not box.shell("ls /proc/1/fd/ && head -c0 /proc/1/mem").success
        assert box.status().container == before
