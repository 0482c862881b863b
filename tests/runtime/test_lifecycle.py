"""Starting, stopping, dying, and leaving nothing behind."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from nb_sandbox import Sandbox
from nb_sandbox.engines import choice
from nb_sandbox.errors import EngineError, PolicyError, SandboxDeadError, SandboxError
from tests.support import docker
from tests.support.kernel import running_kernel
from tests.support.waiting import until


def leftovers(settings, key):
    """The containers and volumes that Docker has of a storage."""
    if settings["engine"] != "docker":
        return []
    listing = docker.docker("volume", "ls", "-q") + docker.docker(
        "ps", "-a", "--no-trunc", "--format", "{{.Names}} {{.Mounts}}"
    )
    return [line for line in listing.splitlines() if key in line]


def marked(mark):
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if mark in (each.info["cmdline"] or [])]


def test_a_killed_kernel_leaves_nothing_even_with_a_forked_child(settings, tmp_path):
    mark = f"600.{os.getpid()}"
    with running_kernel({**settings, "state_dir": tmp_path / "state"}, tmp_path) as kernel:
        kernel.ok(f"%%sandbox bash\nsetsid sleep {mark} &")
        forked = kernel.ok("import os, time\nos.fork() or time.sleep(60) or os._exit(0)")
        key = kernel.ok("print(get_ipython()._nb_sandbox[0].own()._runtime.store.identity().key)")
        child = psutil.Process(int(forked.value))
        helpers = [p for p in psutil.Process(kernel.pid).children(recursive=True) if p != child]
        assert until(lambda: marked(mark)) and helpers
        try:
            os.kill(kernel.pid, signal.SIGKILL)
            until(lambda: not marked(mark), 5)
            until(lambda: not list((tmp_path / "state/sandboxes").iterdir()))
            assert not leftovers(settings, key.stdout.strip())
            until(lambda: not [p for p in helpers if p.is_running() and p.status() != "zombie"])
        finally:
            child.kill()


def test_a_name_in_use_is_an_error_that_harms_neither(make_one, monkeypatch):
    monkeypatch.setattr("nb_sandbox.storage.store.LOCK_TIMEOUT", 0.05)
    first = make_one("shared")
    first.run("x = 1; open('f', 'w').write('a')")
    for action in (Sandbox.start, Sandbox.reset, Sandbox.remove):
        with pytest.raises(SandboxError, match="'shared' is in use"):
            action(make_one("shared"))
    code = "from nb_sandbox import Sandbox; Sandbox('shared').start()"
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f"another program (process {os.getpid()})" in other.stderr
    assert (first.get("x"), first.read_file("f")) == (1, b"a")


def test_restart_keeps_files_env_and_cwd_and_stop_keeps_only_files(make):
    box = make("kept")
    box.shell("mkdir d; cd d; touch f; export A=1; unset PAGER; hi() { echo hi; }")
    box.run("x = 1")
    box.restart()
    result = box.shell("echo $PWD $A ${PAGER-unset}; ls; hi")
    assert (result.stdout, result.state_lost) == ("/workspace/d 1 unset\nf\nhi\n", True)
    assert box.run("x").error.name == "NameError"
    box.stop()
    assert box.status().state == "stopped"
    assert box.shell("echo $PWD $A; ls").stdout == "/workspace\nd\n"


@pytest.mark.parametrize(
    "snapshot",
    [b"\xff\0", b'{"format": 99}', b'{"format": 1, "changes": {"env": {"A": 1}}}'],
    ids=["bytes", "newer", "types"],
)
def test_a_corrupted_snapshot_costs_only_a_notice(make_one, snapshot):
    box = make_one("corrupted")
    box.write_file("f", "kept")
    box.stop()
    box._runtime.store.write_snapshot(snapshot)
    result = box.start(resume=True).shell("cat f")
    assert result.stdout == "kept" and any("damaged" in notice for notice in result.notices)


def test_a_named_sandbox_keeps_its_engine(make_one):
    make_one("settled").start().stop()
    with pytest.raises(PolicyError, match="kept by bubblewrap"):
        make_one("settled", engine="docker").start()
    assert make_one("settled", engine="auto").start().status().engine == "bubblewrap"


def test_only_some_settings_take_a_restart_and_none_loses_a_variable_untold(make, caplog):
    box = make()
    box.run("x = 1")
    assert not box.configure(timeout=5, network=["pypi"])
    with pytest.raises(PolicyError, match="Can't mount"):
        box.configure(mounts="/no/such/folder")
    assert box.policy.mounts == () and box.get("x") == 1
    box.run("lazy = (i for i in [1])")
    assert box.configure(env="A=1") and "could not be kept: lazy (" in caplog.text
    result = box.run("x")
    assert (result.value_repr, result.state_lost, box.checkpoints()) == ("1", False, [])


def test_allow_commands_leaves_only_those_programs(make_one):
    box = make_one(allow_commands=["echo"])
    assert box.exec(["echo", "a"]).stdout == "a\n"
    for refused in (lambda: box.exec(["./echo"]), lambda: box.shell(""), lambda: box.run("")):
        with pytest.raises(PolicyError, match="allow_commands"):
            refused()


def test_a_cell_whose_container_dies_is_never_run_twice(make, settings):
    box = make()

    def kill(output):
        if output.kind == "notice":
            return
        if settings["engine"] == "docker":
            docker.docker("kill", box.status().container)
        else:
            box._runtime.running().container.kill()

    with pytest.raises(SandboxDeadError, match="next call starts a new one"):
        box.shell("echo once >> f; echo now; sleep 600", on_output=kill)
    assert box.shell("cat f").stdout == "once\n"


def test_a_restarted_daemon_is_noticed_and_files_env_and_cwd_come_back():
    with docker.spare_daemon() as daemon, Sandbox(**daemon.settings) as box:
        box.run("import os; os.mkdir('d'); os.chdir('d'); os.environ['A'] = '1'").check()
        daemon.stop()
        until(lambda: box.status().state == "dead")
        with pytest.raises(EngineError):
            box.shell("true")
        daemon.start()
        result = box.shell("echo $PWD $A")
        assert (result.stdout, result.state_lost) == ("/workspace/d 1\n", True)
        assert "Variables are gone" in result.notices[0]


def test_stop_from_another_thread_ends_a_running_call(make_one):
    box = make_one()
    stopper = threading.Thread(target=box.stop)
    result = box.shell(
        "echo a; sleep 600", on_output=lambda o: o.kind == "stdout" and stopper.start()
    )
    stopper.join()
    assert result.status == "interrupted"


def test_threads_share_one_start_and_take_turns_with_python(make_one):
    box = make_one()
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(
            lambda _: box.run("n = globals().get('n', 0) + 1; n").value_repr, range(8)
        )
        assert sorted(counts) == list("12345678")


def test_an_interrupt_at_any_point_of_the_start_leaves_nothing(settings, tmp_path):
    Sandbox(**settings, state_dir=tmp_path).start().stop()
    children = set(psutil.Process().children(recursive=True))
    keys, interrupted = set(), 0
    # Each attempt is cut later than the last, until one gets through.
    for attempt in range(30):
        box = Sandbox(**settings, state_dir=tmp_path)
        timer = threading.Timer(0.001 * 1.7**attempt, os.kill, [os.getpid(), signal.SIGINT])
        create = box._runtime.store.create
        box._runtime.store.create = lambda *given, f=create: keys.add((r := f(*given)).key) or r
        finished = False
        with contextlib.suppress(KeyboardInterrupt):
            timer.start()
            finished = box.start() is box
            timer.cancel()
            timer.join()
        timer.join()
        if finished:
            break
        interrupted += 1
        box.stop()
        assert not list((tmp_path / "sandboxes").iterdir())
    assert interrupted and box.shell("echo ok").stdout == "ok\n"
    box.stop()
    until(lambda: not [key for key in keys if leftovers(settings, key)])
    until(lambda: set(psutil.Process().children(recursive=True)) <= children)


def test_a_forgotten_sandbox_is_stopped(settings):
    box = Sandbox(**settings).start()
    folder = Path(box._runtime.store.folder)
    box.expose(box.read_file)
    del box
    gc.collect()
    until(lambda: not folder.exists())


def test_with_no_engine_nothing_runs_and_each_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with pytest.raises(EngineError, match=r"(?s)No engine works.*docker.*podman.*bubblewrap"):
        Sandbox().shell(f"/bin/touch {tmp_path}/ran")
    assert not (tmp_path / "ran").exists()


def test_the_built_in_engines_are_entry_points():
    from importlib.metadata import entry_points

    points = entry_points(group="nb_sandbox.engines")
    assert {point.name: point.load().name for point in points} == {n: n for n in choice.BUILT_IN}
