"""``EngineSuite``: isolation, limits and the life cycle. Each hog is bounded, and needs a limit."""

from __future__ import annotations

import os
import random
import socket
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from ..api.sandbox import Sandbox
from ..control import stored, unattended
from ..errors import PolicyError
from .fixtures import Make, Settings, sandbox_maker, until

_PROTECTIONS = {
    *("user", "capabilities", "no_new_privileges", "seccomp", "network", "read_only"),
    *("memory", "cpus", "pids", "disk"),
}
_SMALL: Settings = {"memory": "256m", "pids": 64, "cpus": 0.5, "disk": "16m"}
_FORKS = """\
import os, time
for count in range(200):
    try:
        os.fork() or time.sleep(20) or os._exit(0)
    except OSError:
        break
print(count, flush=True)
os.killpg(0, 9)
"""
_SPIN = """\
import time
wall = time.monotonic()
cpu = time.process_time()
while time.monotonic() - wall < 1:
    pass
print(time.process_time() - cpu)
"""
_THREADS = """\
import threading
threading.stack_size(1 << 16)
for count in range(150):
    try:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    except RuntimeError:
        break
print(count)
"""
_HOLD_300M = "import time; data = b'x' * (300 << 20); time.sleep({})"


def _python(box: Sandbox, code: str) -> str:
    return box.exec(["python3", "-c", code]).check().stdout.strip()


def _claims(box: Sandbox, name: str) -> bool:
    """Whether the engine says that it enforces a protection. If not, it must say what to do."""
    protection = box.start().status().protections[name]
    assert protection.enforced or protection.fix, f"{name} is dropped in silence"
    return protection.enforced


def _wheel(folder: Path, name: str) -> str:
    """Make one whose module has its ``NAME``, and return the file's name."""
    file, info = f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(folder / file, "w") as wheel:
        wheel.writestr(f"{name}.py", f"NAME = {name!r}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return file


class EngineSuite:
    """An engine may lack a protection if it says so, but may not claim one that fails."""

    @pytest.fixture(scope="class")
    @classmethod
    def box(cls, settings: Settings) -> Iterator[Sandbox]:
        with Sandbox(**settings) as sandbox:
            yield sandbox

    @pytest.fixture(scope="class")
    @classmethod
    def small(cls, settings: Settings) -> Iterator[Sandbox]:
        with Sandbox(**settings | _SMALL) as sandbox:
            yield sandbox

    @pytest.fixture
    def make(self, settings: Settings) -> Iterator[Make]:
        yield from sandbox_maker(settings)

    # What a sandbox can't see or do, with no flags

    def test_every_protection_is_reported(self, box: Sandbox) -> None:
        assert set(box.start().status().protections) == _PROTECTIONS

    def test_code_is_not_root_and_has_a_home(self, box: Sandbox) -> None:
        uid, home = box.shell("id -u; cd ~ && touch file && pwd").check().stdout.split()
        assert (uid != "0" or not _claims(box, "user")) and home == "/home/sandbox"

    def test_the_user_has_a_name(self, box: Sandbox) -> None:
        assert _python(box, "import getpass; print(getpass.getuser())")

    def test_it_has_no_capabilities_and_can_gain_none(self, box: Sandbox) -> None:
        held = box.shell("grep -E '^Cap(Eff|Prm)' /proc/self/status").stdout.split()[1::2]
        assert [int(mask, 16) for mask in held] == [0, 0]
        assert _python(box, "import ctypes; print(ctypes.CDLL(None).prctl(39, 0, 0, 0, 0))") == "1"

    def test_seccomp_refuses_a_new_user_namespace(self, box: Sandbox) -> None:
        refused = _python(box, "import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))")
        # gVisor's own kernel makes the namespace, which is then none of the host's.
        is_gvisor = any(name in (box.policy.runtime or "") for name in ("runsc", "gvisor"))
        assert refused == "-1" or is_gvisor or not _claims(box, "seccomp")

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

    # Memory, processes, CPU, disk and time

    def test_a_memory_hog_is_killed_and_the_limit_named(self, small: Sandbox) -> None:
        if not _claims(small, "memory"):
            pytest.skip("the engine says that it has no memory limit here")
        result = small.run("import time\nhog = [b'x' * 2**20 for _ in range(600)]\ntime.sleep(20)")
        assert (result.status, result.returncode) == ("oom", 137)
        assert "256m" in " ".join(result.notices)
        assert small.run("1 + 1").value_repr == "2"

    def test_processes_are_limited(self, small: Sandbox) -> None:
        if not _claims(small, "pids"):
            pytest.skip("the engine says that it has no process limit here")
        result = small.exec(["python3", "-c", _FORKS])
        assert int(result.stdout) < 64
        assert small.shell("echo next").stdout == "next\n"

    def test_cpu_is_limited_and_sizes_the_thread_pools(self, small: Sandbox) -> None:
        used = float(small.exec(["python3", "-c", _SPIN]).stdout)
        assert used < 0.85 or not _claims(small, "cpus")
        assert small.shell("echo $OMP_NUM_THREADS").stdout == "1\n"

    def test_a_disk_hog_is_stopped_and_can_be_cleared_up(self, small: Sandbox) -> None:
        result = small.shell("head -c 64M /dev/zero > /workspace/hog && sleep 20")
        assert not result.success and "disk" in " ".join(result.notices)
        assert small.shell("sleep 0.3; rm /workspace/hog").success

    def test_limits_change_in_place_or_by_a_restart_that_keeps_the_variables(
        self, small: Sandbox
    ) -> None:
        small.run("kept = 1; lazy = (n for n in range(9)); file = open('/tmp/log', 'w')").check()
        job, before = small.spawn(["sleep", "600"]), small.status()
        restarts = [small.configure(memory="512m", cpus=1, disk="64m"), small.configure(pids=100)]
        try:
            now = small.status().protections
            assert "512m" in now["memory"].detail or not _claims(small, "memory")
            _python(small, _HOLD_300M.format(0.1))
            assert 64 < int(_python(small, _THREADS)) < 100 or not _claims(small, "pids")
            if not now["disk"].fix:
                small.write_file("/workspace/large", bytes(20 << 20))
                with pytest.raises(PolicyError, match="Can't lower disk to 16m"):
                    small.configure(disk="16m")
            restarts.append(small.configure(memory=0, cpus=0, pids=0, disk=0))
            assert not any(small.status().protections[name].enforced for name in _SMALL)
            assert int(_python(small, _THREADS)) == 149
            assert small.shell("echo $OMP_NUM_THREADS").stdout == "\n"
        finally:
            small.shell("rm -f /workspace/large")
            restarts.append(small.configure(**_SMALL))
        assert small.get("kept") == 1
        assert small.status().protections == before.protections
        assert (small.status().container != before.container) == any(restarts)
        if not any(restarts):
            assert small.run("next(lazy), file.write('a')").value_repr == "(0, 1)"
            assert job.returncode is None
            job.kill()
        assert int(_python(small, _THREADS)) < 64 or not _claims(small, "pids")
        if _claims(small, "memory"):
            assert small.exec(["python3", "-c", _HOLD_300M.format(20)]).status == "oom"
        with pytest.raises(OSError, match=r"space|quota"):
            small.write_file("/workspace/large", bytes(20 << 20))

    def test_a_timeout_kills_the_whole_tree_and_spares_earlier_jobs(self, box: Sandbox) -> None:
        job = box.shell("sleep 600 & echo $!").stdout.strip()
        result = box.shell(
            "trap '' INT TERM; (setsid sleep 601 & echo $!); sleep 602 & echo $!; wait", timeout=2
        )
        assert (result.status, result.returncode) == ("timeout", 124)
        pids = result.stdout.split()
        alive = box.shell(f"for p in {job} {' '.join(pids)}; do kill -0 $p && echo $p; done")
        assert len(pids) == 2 and alive.stdout.split() == [job]
        box.shell(f"kill {job}")

    # The pipe, and what lasts from one container to the next

    def test_python_and_shell_cells_share_env_and_cwd(self, box: Sandbox) -> None:
        box.shell("cd /workspace && mkdir -p out && cd out && export STAGE=test").check()
        box.run("import os; total = 41").check()
        value = box.run("os.getcwd(), os.environ['STAGE'], total + 1").value_repr
        assert value == "('/workspace/out', 'test', 42)"

    def test_the_pipe_carries_every_byte_both_ways(self, box: Sandbox) -> None:
        data = random.Random(0).randbytes(12 << 20)
        box.write_file("/workspace/random", data)
        assert box.read_file("/workspace/random") == data

    def test_streams_stay_apart(self, box: Sandbox) -> None:
        result = box.shell("cat; echo err >&2; exit 3", stdin="out\n")
        assert (result.stdout, result.stderr, result.returncode) == ("out\n", "err\n", 3)

    def test_a_web_server_runs_as_a_job(self, box: Sandbox) -> None:
        box.write_file("/tmp/site/page.txt", "served")
        job = box.spawn("python3 -m http.server 8071 --bind 127.0.0.1", cwd="/tmp/site")
        job.wait_for(port=8071)
        assert box.shell("sleep 600", timeout=0.1).timed_out
        fetch = (
            "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8071); "
            "c.request('GET', '/page.txt'); print(c.getresponse().read())"
        )
        assert box.exec(["python3", "-c", fetch]).stdout == "b'served'\n"
        assert '"GET /page.txt HTTP/1.1" 200' in job.wait_for(" 200 ").read()
        job.kill()
        assert job.returncode == 137
        assert "ConnectionRefusedError" in box.exec(["python3", "-c", fetch]).stderr

    def test_a_model_drives_python_and_pdb_at_a_terminal(self, box: Sandbox) -> None:
        tools = box.tools(show=False)

        def call(name: str, **arguments: object) -> str:
            reply = tools.call(name, arguments)
            assert not reply.is_error, reply.text
            return reply.text

        def send(text: str, **more: object) -> str:
            return call("send_to_job", job=box.jobs()[-1].number, text=text, **more)

        call("start_job", command="python3 -i", terminal=True, wait_for=">>> ")
        assert "(42, True)" in send("import os; 6 * 7, os.isatty(0)", wait_for=">>> ")
        assert "exited with 0" in send("", eof=True, timeout=60)

        call("write_file", path="/tmp/bug.py", content="total = 20\ntotal += 1\nprint(total)\n")
        call("start_job", command="python3 -m pdb /tmp/bug.py", terminal=True, wait_for="(Pdb) ")
        assert "-> total += 1" in send("next", wait_for="(Pdb) ")
        assert "\n40\n" in send("p total * 2", wait_for="(Pdb) ")
        assert "was killed" in call("kill_job", job=box.jobs()[-1].number)

    def test_a_named_sandbox_keeps_its_files_until_it_is_reset(self, make: Make) -> None:
        name = f"suite-{os.urandom(4).hex()}"
        first = make(name)
        first.shell("echo a > /workspace/a; echo b > ~/b; echo c > /tmp/c; export A=1").check()
        first.stop()
        second = make(name).start(resume=True)
        assert second.shell("cat /workspace/a ~/b /tmp/c; echo $A").stdout == "a\nb\n1\n"
        second.reset()
        assert second.shell("cat /workspace/a ~/b; echo $A").stdout == "\n"

    def test_an_unnamed_sandbox_survives_its_container_and_leaves_nothing(self, make: Make) -> None:
        box = make()
        box.run("import os; os.mkdir('d'); os.chdir('d'); open('f', 'w').write('kept')").check()
        unattended.kill_container(box)
        until(lambda: box.status().state == "dead")
        result = box.shell("cat f")
        assert (result.stdout, result.cwd, result.state_lost) == ("kept", "/workspace/d", True)
        assert any("Variables are gone" in notice for notice in result.notices)
        folder = unattended.state_folder(box)
        box.stop()
        assert not folder.exists()

    def test_it_has_its_requirements_and_no_sandbox_alters_them_for_another(
        self, box: Sandbox, make: Make, tmp_path: Path
    ) -> None:
        # With no index, the worker goes without IPython, and nothing is downloaded.
        (tmp_path / "requirements.txt").write_text(f"--no-index\n./{_wheel(tmp_path, 'first')}\n")
        one, other = (make(requirements=tmp_path, state_dir=tmp_path / "state") for _ in range(2))
        path = one.run("import first; print(first.__file__)").check().stdout.strip()
        one.shell(f"echo 'NAME = 0' > {path}")
        other.install("--no-index", str(tmp_path / _wheel(tmp_path, "second"))).check()
        other.restart()
        code = "import first, second; print(first.NAME, second.NAME)"
        assert _python(other, code) == "first second"
        assert _claims(other, "user") == _claims(box, "user")
        one.stop()
        other.stop()
        assert stored.prune(one.policy.state_dir, [], 0, None).value
