"""Inspect's own checks of a sandbox provider, as installed, and ours."""

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import (
    OutputLimitExceededError,
    SandboxEnvironmentSpec,
    SandboxUserUnsupportedError,
)
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from nb_sandbox import Sandbox
from nb_sandbox.agents.inspect import Environment, Settings, _policy
from nb_sandbox.errors import PolicyError

from ..conftest import settings_for

NEED_ROOT = ("test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user")


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("docker")) as sandbox:
        yield sandbox


@pytest.fixture
async def sandbox_env(box, request):
    if request.node.originalname in NEED_ROOT:
        reason = "It becomes root to add an account. A sandbox never gains privileges."
        request.applymarker(
            pytest.mark.xfail(reason=reason, strict=True, raises=SandboxUserUnsupportedError)
        )
    return Environment(box)


def test_an_evaluation_with_a_scripted_model_runs_in_a_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    script = [
        *(
            ModelOutput.for_tool_call("mockllm/model", "bash", {"command": command})
            for command in ("exit 3", "kill -SEGV $$", "sleep 60")
        ),
        ModelOutput.for_tool_call("mockllm/model", "bash", {"command": "cat given; echo $A; pwd"}),
        ModelOutput.from_content("mockllm/model", "Done."),
    ]
    for output in script:
        output.usage = ModelUsage()  # Or Inspect downloads a tokenizer to count with.
    config = Settings(**settings_for("bubblewrap"), env=["A=set"])
    task = inspect_ai.Task(
        dataset=[Sample("Look.", files={"given": "a file\n"})],
        solver=[use_tools(bash(timeout=2)), generate()],
        sandbox=SandboxEnvironmentSpec("nb-sandbox", config),
    )
    model, started, start = get_model("mockllm/model", custom_outputs=script), [], Sandbox.start
    monkeypatch.setattr(Sandbox, "start", lambda box: started.append(box) or start(box))
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none")
    assert log.status == "success", log.error
    *_, timed_out, answer = [each for each in log.samples[0].messages if each.role == "tool"]
    assert timed_out.error.type == "timeout"
    assert answer.text == "a file\nset\n/workspace\n"
    assert [box.status().state for box in started] == ["stopped"]
    assert read_eval_log(log.location).eval.sandbox.config == config


def test_a_dockerfile_is_built_and_a_compose_file_is_refused():
    assert _policy("/task/Dockerfile").dockerfile == "/task/Dockerfile"
    with pytest.raises(PolicyError, match="configured by a Dockerfile or by"):
        _policy("compose.yaml")


async def test_too_much_output_is_never_passed_off_as_whole(make_one):
    with pytest.raises(OutputLimitExceededError) as raised:
        await Environment(make_one(max_output="1k")).exec(["seq", "5000"])
    assert raised.value.truncated_output.endswith("5000\n")


async def test_only_the_policys_user_can_be_named():
    with Sandbox(**settings_for("docker"), user="root") as box:
        environment = Environment(box)
        assert (await environment.exec(["id", "-u"], user="0")).stdout == "0\n"
        with pytest.raises(SandboxUserUnsupportedError):
            await environment.read_file("/etc/passwd", user="nobody")
