"""The cache of environments: who builds, what a build leaves, and what prune takes."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nb_sandbox import AsyncSandbox, Sandbox
from nb_sandbox.cli import main
from nb_sandbox.errors import BuildError, SandboxError
from nb_sandbox.packages import cache
from tests.packages.conftest import entries, notebook, saved, version
from tests.support import docker, scope, servers
from tests.support.waiting import until


class SlowIndex(servers.Index):
    """A request for `stuck` waits for `go`, after it has called `on_stuck`."""

    def __init__(self):
        super().__init__()
        self.go, self.stuck = threading.Event(), threading.Event()
        self.on_stuck = lambda: None
        for name, number in ("pinned", "1.0"), ("pinned", "2.0"), ("stuck", "1.0"):
            self.add(*servers.wheel(name, number))

    def answer(self, request):
        if request.path == "/simple/stuck/":
            self.stuck.set()
            self.on_stuck()
            self.go.wait(100)
        return super().answer(request)


@pytest.fixture
def index(monkeypatch):
    with SlowIndex() as server:
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{server.url}/simple")
        yield server
        server.go.set()


@pytest.fixture
def state(tmp_path):
    yield tmp_path / "state"
    main(["prune", "--yes", "--state-dir", str(tmp_path / "state")])


def volumes(settings, state):
    """A way to list those that the cache's present entries have, now and later."""
    if settings["engine"] != "docker":
        return list
    found = [cache.CacheEntry(cache.root(state) / name) for name in entries(state)]
    keys = [cache._record(each.folder)["storage"] for each in found]
    names = docker.docker("volume", "ls", "-q").split()
    names = {name for name in names if any(key in name for key in keys)}
    assert names
    return lambda: names.intersection(docker.docker("volume", "ls", "-q").split())


def elsewhere(settings, state, code):
    given = settings | {"state_dir": str(state), "packages": ["stuck"]}
    head = f"from nb_sandbox import Sandbox\nbox = Sandbox(**{given!r})\n"
    return subprocess.Popen([sys.executable, "-c", head + code], stdin=subprocess.PIPE)


@pytest.mark.needs(scope.TIME)
def test_it_is_built_once_and_prune_asks_and_spares_it_while_in_use(
    settings, index, state, capsys, monkeypatch
):
    waiting = threading.Semaphore(0)
    front_end = {"progress": lambda line: "Waiting" in line and waiting.release()}
    boxes = [notebook(settings, front_end, state_dir=state, packages=["stuck"]) for _ in "ab"]
    with elsewhere(settings, state, "box.build()") as process, ThreadPoolExecutor() as threads:
        assert index.stuck.wait(60)
        starts = threads.map(Sandbox.start, boxes)
        assert waiting.acquire(timeout=60) and waiting.acquire(timeout=60)
        index.go.set()
        assert [version(box, "stuck") for box in starts] == ["1.0"] * 2
    assert process.returncode == 0 and len(entries(state)) == 1
    assert [each.path for each in index.requests].count("/simple/stuck/") == 1

    left, prune = volumes(settings, state), ["prune", "--state-dir", str(state)]
    loose = [saved(state, name, "x" * 1024) for name in ("packages-1/a/b", "packages-2/tools/uv")]
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    for sparing in ["--older-than", "1", "--yes"], []:
        main([*prune, *sparing])
        assert all(map(Path.exists, loose))
    assert "installed again when needed: 2 (2" in capsys.readouterr().out
    boxes[0].stop()
    if not (child := os.fork()):
        try:
            boxes[1].stop()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert main([*prune, "--yes"]) == 0 and not any(map(Path.exists, loose))
    assert entries(state) and version(boxes[1], "stuck") == "1.0"
    boxes[1].stop()
    assert main([*prune, "--yes"]) == 0 and not entries(state) and not left()


FORKING = """
import os, sys, threading
threading.Thread(target=box.build).start()
input()
if os.fork(): os.kill(os.getpid(), 9)
input()
os._exit(0)
"""


@pytest.mark.needs(scope.TIME)
def test_a_killed_build_is_cleared_up_though_a_fork_of_its_host_lives(settings, index, state):
    with elsewhere(settings, state, FORKING) as process:
        assert index.stuck.wait(60)
        left = volumes(settings, state)
        os.write(process.stdin.fileno(), b"\n")
        process.wait()
        until(lambda: not entries(state))
        os.write(process.stdin.fileno(), b"\n")
    assert not left()


@pytest.mark.needs(scope.TIME)
def test_a_build_that_is_stopped_or_fails_leaves_nothing(make, settings, index, state):
    box, left = make(state_dir=state), []
    box.run("kept = 1").check()
    files = box.shell("find ~").stdout

    def stop_by(action):
        index.on_stuck = lambda: (left.append(volumes(settings, state)), action())

    stop_by(box.interrupt)
    assert box.install("stuck").status == "interrupted"
    with pytest.raises(SandboxError, match="stopped"):
        box.configure(packages=["stuck"])
    stop_by(lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        box.configure(packages=["stuck"])
    stop_by(list)
    assert box.install("stuck", timeout=1).status == "timeout"
    with pytest.raises(BuildError, match="unknown"):
        box.configure(packages=["unknown"])
    assert not box.policy.packages and box.run("kept").value_repr == "1"
    assert box.shell("find ~").stdout == files

    starting = make(state_dir=state, packages=["stuck"])
    stop_by(starting.stop)
    with pytest.raises(SandboxError, match="stopped"):
        starting.start()

    async def cancelled():
        task = asyncio.create_task(
            AsyncSandbox(**settings, state_dir=state, packages=["stuck"]).start()
        )
        loop = asyncio.get_running_loop()
        stop_by(lambda: loop.call_soon_threadsafe(task.cancel))
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    until(lambda: not entries(state))
    assert not any(each() for each in left)


@pytest.mark.needs(scope.TIME)
def test_an_environment_outlasts_a_load_an_undo_a_crash_and_its_loss(make, index, state):
    box = make("named", state_dir=state, recover=True)
    box.install("pinned==2.0").check()
    box.save("before")
    box.configure(packages=["pinned==1.0"])
    assert version(box, "pinned") == "1.0"
    box.run("import pinned; kept = pinned.main").check()
    box.run("del kept").check()
    box.undo()
    box.run("import os; os.abort()")
    assert box.run("kept()").stdout == "pinned 1.0\n"
    box.save("with")
    for label in "before", "with":
        box.load(label)
        assert box.run("import pinned; pinned.VERSION").value_repr == "'1.0'"

    # As `docker volume prune` does, at a moment when no container has it.
    box._runtime._end()
    box._runtime.engine.erase(box._parts.packages._entry.storage)
    assert version(box, "pinned") == "1.0"

    box.configure(packages=[])
    box.load("with")
    assert version(box, "pinned") == ""
    box.install("pinned==2.0").check()
    box.write_file("~/.nb-sandbox-env/nb-sandbox.json", "[broken")
    box.restart()
    box.configure(packages=["pinned==1.0"])
    assert version(box, "pinned") == "1.0"


@pytest.mark.needs(scope.TIME)
def test_a_folder_added_to_the_kernels_path_takes_no_second_build(
    quick, index, state, tmp_path, monkeypatch
):
    """Importing setuptools adds one, with packages that no sandbox imports."""
    for _ in "before", "after":
        Sandbox(**quick, state_dir=state, packages=["pinned"]).build()
        saved(tmp_path, "vendored/more-1.0.dist-info/METADATA", "Name: more\nVersion: 1.0\n")
        monkeypatch.syspath_prepend(tmp_path / "vendored")
    assert len(entries(state)) == 1
