import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from nb_sandbox import system
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Storage, choice
from nb_sandbox.engines.local.cgroups import Cgroup
from nb_sandbox.engines.local.container import ProcessContainer
from nb_sandbox.errors import EngineError


def start(command):
    return ProcessContainer(command, Cgroup(SandboxPolicy()), env={"PATH": os.defpath})


def read_all(container):
    return b"".join(iter(container.receive, b""))


def test_more_than_a_pipe_holds_arrives_whole():
    data = os.urandom(3 << 20)
    container = start(["head", "-c", str(len(data))])
    with ThreadPoolExecutor() as pool:
        echoed = pool.submit(read_all, container)
        container.send(memoryview(data))
        assert echoed.result() == data
    with pytest.raises(BrokenPipeError):
        container.wait(30)
        container.send(b"late")
    container.kill()


def test_kill_wakes_a_blocked_receive_and_send_and_closes_everything():
    before = set(os.listdir("/dev/fd"))
    container = start(["sleep", "600"])
    with ThreadPoolExecutor() as pool:
        receiving, sending = (
            pool.submit(container.receive),
            pool.submit(container.send, bytes(9**7)),
        )
        assert not wait([sending], 0.1).done
        container.kill()
        container.kill()
        assert receiving.result() == b""
        assert isinstance(sending.exception(), OSError)
    assert container.process.returncode == -9
    assert set(os.listdir("/dev/fd")) <= before


def test_a_flood_on_stderr_blocks_nothing_and_only_its_clean_tail_is_kept():
    script = r"head -c 3000000 /dev/zero | tr '\0' x >&2; printf '\033[2Jlast' >&2; echo ok; exit 3"
    container = start(["sh", "-c", script])
    assert read_all(container) == b"ok\n"
    told = container.explain().text
    container.kill()
    assert told.startswith("It exited with status 3: xxx")
    assert told.endswith("x[2Jlast")
    assert len(told) < 5000


def test_the_process_is_outside_the_session_that_jupyter_interrupts():
    container = start(["cat"])
    assert os.getsid(container.process.pid) == container.process.pid
    container.kill()


@pytest.mark.parametrize("name", ["bubblewrap", "apptainer"])
def test_on_a_mac_a_start_says_that_it_needs_linux(tmp_path, monkeypatch, name):
    monkeypatch.setattr(system, "LINUX", False)
    monkeypatch.delattr(os, "sched_getaffinity")
    with pytest.raises(EngineError, match="only on Linux"):
        choice.named(name, SandboxPolicy()).start("", Storage("box", tmp_path, named=False), print)


def test_a_missing_program_is_an_engine_error(tmp_path):
    with pytest.raises(EngineError, match="No such file"):
        start([str(tmp_path / "missing")])
