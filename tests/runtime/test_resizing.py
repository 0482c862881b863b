"""Settings that change in place. The engine suite shows that each new limit is enforced."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nb_sandbox import Sandbox, engines
from nb_sandbox.api.sandbox import parts_of
from nb_sandbox.checkpoints.losses import WouldLose
from nb_sandbox.config.policy import SETTINGS
from nb_sandbox.engines import Container
from nb_sandbox.engines.base import LIMITS
from nb_sandbox.engines.local.cgroups import Cgroup
from nb_sandbox.engines.local.container import ProcessContainer
from nb_sandbox.engines.local.engine import LocalEngine
from nb_sandbox.errors import EngineError, PolicyError, SandboxError
from tests.conftest import settings_for
from tests.support import scope
from tests.support.waiting import until

START = {"memory": "256m", "cpus": 1, "pids": 64, "disk": "64m"}
THREADS = """
import threading
def count_threads():
    done, threads = threading.Event(), []
    try:
        while len(threads) < 120:
            (thread := threading.Thread(target=done.wait)).start()
            threads.append(thread)
    except RuntimeError:
        pass
    done.set()
    return len([thread.join() for thread in threads])
"""


@pytest.fixture(scope="module")
def shared():
    with Sandbox(**settings_for("bubblewrap") | START, env="MKL_NUM_THREADS=1") as box:
        yield box


@pytest.fixture
def one(shared):
    policy, container = shared.policy, shared.start().status().container
    yield shared
    assert not shared.configure(policy) and shared.status().container == container


def size_of_tmp(box):
    blocks, size = box.shell("stat -f -c '%b %S' /tmp").check().stdout.split()
    return int(blocks) * int(size) >> 20


def test_no_engine_reads_a_live_setting_but_the_limits():
    sources = (path.read_text("utf-8") for path in Path(engines.__file__).parent.rglob("*.py"))
    read = set(re.findall(r"policy\.(\w+)", "".join(sources))) & set(SETTINGS)
    fixed = {name for name in SETTINGS if not SETTINGS[name].live}
    assert read - fixed == set(LIMITS)
    assert fixed - read == {"env", "forward_env", "env_file", "packages", "pins"}


def test_limits_rise_under_a_running_cell_and_what_is_sized_by_them_follows(one, caplog):
    one.expose(lambda: one.configure(memory="512m", cpus=2, pids=100, disk="1g"), "raise_limits")
    one.shell("export RAYON_NUM_THREADS=7").check()
    cell = one.run("assert not raise_limits(); len(b'x' * (270 << 20)) >> 20")
    assert cell.value_repr == "270" and size_of_tmp(one) == 256
    pools = one.shell("printenv {OMP,MKL,RAYON,NUMBA}_NUM_THREADS")
    assert pools.stdout.split() == [str(min(2, os.cpu_count())), "1", "7", "1"]
    assert "keep their number of threads" in caplog.text
    assert "512m" in str(one.status()) and "until a restart" not in str(one.status())


def test_a_limit_below_what_is_in_use_is_refused_and_the_least_that_it_names_is_not(one):
    one.run("data = b'x' * (60 << 20); open('file', 'wb').write(data[: 9 << 20])").check()
    job = one.spawn("for n in 1 2 3 4 5 6 7 8; do sleep 600 & done; echo ready; wait")
    job.wait_for("ready")
    for name, low in {"memory": "64m", "pids": 8, "disk": "8m"}.items():
        policy = one.policy
        with pytest.raises(PolicyError, match=f"Can't lower {name} to {low}: ") as refusal:
            one.configure(timeout=77, **{name: low})
        with pytest.raises(PolicyError, match=f"Can't lower {name} to {low}: "):
            one.configure(env="RESTARTS=1", **{name: low})
        assert one.policy == policy
        least = re.search(r"needs (\d+)(m?)", str(refusal.value))
        assert not one.configure(**{name: f"{int(least[1]) + 1}{least[2]}"})
    assert one.run("len(data) >> 20").value_repr == "60" and job.returncode is None
    job.kill()
    one.run("import os; del data; os.remove('file')").check()


def test_no_restart_is_begun_while_the_files_are_over_the_limit(one):
    one.run("x = 1").check()
    one.configure(disk="2m")
    try:
        # The writing may be stopped anywhere past the limit. Each such size rounds up to 3m.
        stopped = one.shell("head -c 2500K /dev/zero > file; sleep 10")
        assert "disk_limit" in [notice.code for notice in stopped.notice_data]
        with pytest.raises(PolicyError, match="raise disk to at least 3m"):
            one.configure(env="RESTARTS=1")
    finally:
        one.shell("rm file").check()


@pytest.mark.parametrize("step", ["engine", "guest"])
def test_a_change_that_fails_half_way_leaves_the_old_limits(one, monkeypatch, step):
    before, write, client = one.status(), Path.write_text, one._runtime.running()

    def refuse_pids(path, text):
        if (path.name, text) == ("pids.max", "99"):
            raise PermissionError(13, "Permission denied")
        return write(path, text)

    def fail_once(*_):
        monkeypatch.undo()
        raise SandboxError("The guest refused.")

    if step == "guest":
        monkeypatch.setattr(client, "change_session", fail_once)
    elif before.protections["pids"].enforced and not client.container.cgroup.launcher:
        monkeypatch.setattr(Path, "write_text", refuse_pids)
    else:
        pytest.skip("no cgroup is written to here")
    with pytest.raises(EngineError if step == "engine" else SandboxError, match=r"denied|refused"):
        one.configure(memory="1g", pids=99, timeout=77)
    assert (one.policy, one.status().protections) == (before.policy, before.protections)
    assert size_of_tmp(one) == 128
    of_kernel = client.container.cgroup.protections(as_root=client.container.as_root)
    assert of_kernel["memory"] == before.protections["memory"]


def test_a_load_keeps_the_limits_that_have_changed_since_the_start(one):
    one.configure(disk="2m")
    one.load(one.save("small"))
    with pytest.raises(OSError, match="No space"):
        one.write_file("large", bytes(3 << 20))


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("fails", [False, True])
def test_a_limit_changes_during_a_load_and_outlasts_it(make_one, tmp_path, fails):
    """A change that waited in the guest would have it ended as silent, if the load were long."""
    tmp_path.chmod(0o755)
    box = make_one(**START, mounts=f"{tmp_path}:/signs", recover=True, timeout=20)
    wait = "import os, time\nwhile os.path.exists('/signs/wait'): time.sleep(0.01)\n"
    wait += "os.path.exists('/signs/fail') and b'x' * (900 << 20)"
    box.run(f"class Slow:\n  def __reduce__(_): return exec, ({wait!r}, {{}})").check()
    box.run("slow, x = Slow(), 1").check()
    saved, client = box.save("slow"), box._runtime.running()
    box.run("x = 2").check()
    for name in ["wait", "fail"] if fails else ["wait"]:
        (tmp_path / name).touch()
    with ThreadPoolExecutor() as pool:
        load = pool.submit(box.load, saved)
        until(client.calls)
        assert not box.configure(memory="300m", pids=80, cpus=0) and client.calls()
        (tmp_path / "wait").unlink()
        assert bool(load.exception()) == fails
    assert box.get("x") == 1 + fails and size_of_tmp(box) == 150
    assert box.shell("echo $OMP_NUM_THREADS").stdout == "\n"


def test_cwd_engine_recovery_and_frames_change_with_no_restart(one):
    one.run("lazy = iter([1])").check()
    assert not one.configure(cwd="new/place", engine="auto", recover=True, interactive_html=True)
    until(lambda: one.status().standby)
    assert one.run("import os; os._exit(1)").cwd == "/workspace/new/place"
    result = one.run("display({'text/html': '<script>1</script>'}, raw=True); next(lazy)")
    assert result.value_repr == "1"
    assert "<iframe" in result.displays[0]["text/html"]

    one.shell("cd /tmp").check()
    assert not one.configure(cwd="/workspace", recover=False)
    assert one.run("1").cwd == "/tmp" and not one.status().standby
    assert one.status().undo_depth == 0
    one.shell("cd /workspace").check()


@pytest.mark.needs(scope.TIME)
def test_with_no_cgroup_the_guests_own_limits_change_and_no_cell_can_change_them(
    make_one, monkeypatch, caplog
):
    monkeypatch.setattr(Cgroup, "_make", lambda *_: None)
    box = make_one(memory="96m", pids=40)
    if "ulimit" not in box.start().status().protections["pids"].detail:
        pytest.skip("root has no limit on processes")
    box.run(THREADS).check()
    assert 25 < int(box.run("count_threads()").value_repr) < 40
    caplog.clear()
    assert not box.configure(memory="256m", pids=80) and not caplog.text
    assert 65 < int(box.run("count_threads()").value_repr) < 80
    hog = "import time; data = b'x' * (120 << 20); time.sleep({})"
    assert box.exec(["python3", "-c", hog.format(0.2)]).success
    assert not box.configure(pids=0) and box.run("count_threads()").value_repr == "120"

    assert not box.configure(memory="96m", pids=40)
    assert "Not fully enforced here: pids (no cgroup" in caplog.text
    assert "Operation not permitted" in box.shell("ulimit -Su 100").stderr
    own = "import resource as r; r.setrlimit(r.RLIMIT_NPROC, (100, r.getrlimit(r.RLIMIT_NPROC)[1]))"
    assert box.run(own).error.name == "ValueError"
    assert box.shell("ulimit -Sn 100 && ulimit -Su").stdout == "40\n"
    assert int(box.run("count_threads()").value_repr) < 40
    assert box.exec(["python3", "-c", hog.format(20)]).status == "oom"


@pytest.mark.needs(scope.TIME)
def test_a_hard_limit_on_processes_falls_in_place_and_rises_by_a_restart(make_one, monkeypatch):
    monkeypatch.setattr(Cgroup, "_make", lambda *_: None)
    box = make_one(pids=0).start()
    assert not box.configure(pids=40) and box.shell("ulimit -Hu").stdout == "40\n"
    assert box.configure(pids=50) and box.shell("ulimit -Su").stdout == "50\n"
    # A cell that may read the supervisor's memory could find the key to a soft limit.
    assert box.configure(cap_add="SYS_PTRACE") and box.shell("ulimit -Hu").stdout == "50\n"


@pytest.mark.needs(scope.TIME)
def test_an_engine_that_lacks_the_verb_restarts_with_the_variables(make_one, monkeypatch):
    monkeypatch.setattr(ProcessContainer, "set_limits", Container.set_limits)
    box = make_one(**START)
    box.run("x = 1").check()
    assert box.configure(memory="512m") and (box.get("x"), size_of_tmp(box)) == (1, 256)


@pytest.mark.needs(scope.TIME)
def test_files_that_end_with_their_container_are_not_dropped_in_silence(
    make_one, monkeypatch, tmp_path, caplog
):
    """As with Kubernetes' option ``ephemeral``."""
    start = LocalEngine.start

    def start_empty(engine, program, storage, progress):
        engine.erase(storage)
        container = start(engine, program, storage, progress)
        container.keeps_files = False
        return container

    monkeypatch.setattr(LocalEngine, "start", start_empty)
    (project := tmp_path / "project").mkdir()
    (project / "given.txt").write_text("given")
    box = make_one(name="fleeting", project=project)
    with pytest.raises(WouldLose, match="all files"):
        parts_of(box.start()).configure(lambda now: now.replace(env="A=1"), may_lose=())
    routes = {"set": lambda: box.configure(env="A=1"), "restart": box.restart, "stop": box.stop}
    for name, route in routes.items():
        box.run(f"open('{name}.txt', 'w').write('work')").check()
        caplog.clear()
        route()
        (copy,) = re.findall(r"A copy of them is in (\S+)", caplog.text)
        assert Path(copy, f"{name}.txt").read_text() == "work"
        assert box.shell("ls").stdout == "given.txt\n" and not box.changes()


def test_more_memory_for_a_full_tmp_enlarges_it_on_every_engine(make):
    box = make(memory="64m")
    follows = box.start().status().engine == "bubblewrap"
    assert not box.configure(memory="96m") and size_of_tmp(box) == (48 if follows else 32)
    assert ("until a restart" in str(box.status())) != follows
    fill = "head -c 50M /dev/zero > /tmp/file; status=$?; rm /tmp/file; exit $status"
    (fix,) = (each.fix for each in box.shell(fill).notice_data if each.code == "no_space")
    assert box.configure(**{fix.name: fix.value}) != follows
    assert box.shell(fill).success and "until a restart" not in str(box.status())
