"""Why a container ended is data from a built-in engine, and may be text from an outside one."""

import os
import signal

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.engines import choice
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.engines.kubernetes import pod
from nb_sandbox.errors import EngineError, ImageError, SandboxDeadError
from nb_sandbox.guest.boot import PROGRAM
from tests.engines.driver import members, running

OLD_PYTHON = "import sys; sys.version_info = (3, 7)\n"
MISLEADING = "raise SystemExit('out of memory, so set base_image')\n"


def start_with(monkeypatch, settings, first_lines):
    """Make the engine run these lines before its program."""
    engine = type(choice.named(settings["engine"], None))
    start = engine.start
    monkeypatch.setattr(
        engine, "start", lambda self, program, *rest: start(self, first_lines + program, *rest)
    )


def test_a_python_that_is_too_old_is_the_images_fault(make, settings, monkeypatch):
    start_with(monkeypatch, settings, OLD_PYTHON)
    with pytest.raises(ImageError, match=r"older than 3\.8"):
        make().start()


def test_words_on_stderr_decide_nothing(make, settings, monkeypatch):
    start_with(monkeypatch, settings, MISLEADING)
    with pytest.raises(EngineError, match="so set base_image"):
        make().start()


@pytest.mark.parametrize(
    ("program", "cause"),
    [(OLD_PYTHON + PROGRAM, "no_python"), (MISLEADING, "other")],
    ids=["old", "misleading"],
)
def test_the_exit_status_gives_the_cause(bare, program, cause):
    bare.start(program)
    assert bare.ending().cause == cause
    with running(program=program) as box:
        assert box.container.receive() == b""
        assert box.container.explain().cause == cause


@pytest.mark.parametrize(
    ("terminated", "cause"),
    [
        ({"exitCode": 137, "reason": "OOMKilled"}, "out_of_memory"),
        ({"exitCode": 127}, "no_python"),
        ({"exitCode": 1, "message": "out of memory, so set base_image"}, "other"),
    ],
)
def test_a_pods_state_gives_the_cause(terminated, cause):
    state = {"name": "sandbox", "state": {"terminated": terminated}}
    ended = {
        "metadata": {},
        "spec": {"containers": [{"name": "sandbox", "resources": {}}]},
        "status": {"containerStatuses": [state]},
    }
    assert pod._ending(ended).cause == cause


@pytest.fixture
def outside_engine(monkeypatch):
    """An engine written before ``Ending``, whose explanations are plain text."""

    class Outside(BubblewrapEngine):
        name = "outside"
        first_lines = last_words = ""

        def start(self, program, storage, progress):
            container = super().start(self.first_lines + program, storage, progress)
            explain = container.explain
            container.explain = lambda: f"{explain()} {self.last_words}"
            Outside.container = container
            return container

    monkeypatch.setattr(choice, "named", lambda name, policy: Outside(policy))
    return Outside


def test_plain_text_still_tells_of_an_old_python(outside_engine):
    outside_engine.first_lines = OLD_PYTHON
    with pytest.raises(ImageError, match=r"older than 3\.8"):
        Sandbox(engine="outside").start()


def test_plain_text_still_tells_of_running_out_of_memory(outside_engine):
    def kill_first_process(output):
        if output.kind == "stdout":
            os.kill(members(outside_engine.container)[0].pid, signal.SIGKILL)

    with Sandbox(engine="outside") as box:
        outside_engine.last_words = "Out of memory."
        assert box.shell("echo ready; sleep 60", on_output=kill_first_process).status == "oom"
        outside_engine.last_words = "Unplugged."
        with pytest.raises(SandboxDeadError, match="Unplugged"):
            box.shell("echo ready; sleep 60", on_output=kill_first_process)
