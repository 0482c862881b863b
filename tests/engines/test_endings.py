"""Why a container ended is data, whatever its stderr says."""

import pytest

from nb_sandbox.engines import choice
from nb_sandbox.engines.kubernetes import pod
from nb_sandbox.errors import EngineError, ImageError

OLD_PYTHON = "import sys; sys.version_info = (3, 7)\n"
MISLEADING = "raise SystemExit('out of memory, so set base_image')\n"


def start_with(monkeypatch, settings, first_lines):
    """Make the engine run these lines before its program."""
    engine = type(choice.named(settings["engine"], None))
    start = engine.start
    monkeypatch.setattr(
        engine, "start", lambda self, program, *rest: start(self, first_lines + program, *rest)
    )


@pytest.mark.parametrize(
    ("first_lines", "error", "words"),
    [(OLD_PYTHON, ImageError, r"older than 3\.8"), (MISLEADING, EngineError, "so set base_image")],
    ids=["old", "misleading"],
)
def test_the_exit_status_decides_the_error(make, settings, monkeypatch, first_lines, error, words):
    start_with(monkeypatch, settings, first_lines)
    with pytest.raises(error, match=words):
        make().start()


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
