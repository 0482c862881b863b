import asyncio
from importlib.metadata import version

import pytest
from deepagents import create_deep_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_tests.integration_tests import SandboxIntegrationTests

from nb_sandbox import Sandbox
from nb_sandbox.agents.deepagents import SandboxBackend

from ..conftest import settings_for

CHANGED = {
    "test_glob",
    "test_glob_basic_pattern",
    "test_glob_hidden_files_explicitly",
    "test_glob_with_character_class",
    "test_glob_with_directories",
    "test_glob_with_question_mark",
    "test_write_existing_file_fails",
}


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("bubblewrap")) as sandbox:
        yield sandbox


class TestLangChainsSuite(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls, box):
        return SandboxBackend(box)

    @pytest.fixture(autouse=True)
    def expect_what_deepagents_changed(self, request):
        if request.node.name in CHANGED and not version("deepagents").startswith("0.6."):
            reason = "deepagents 0.7 overwrites files, and its glob gives only files' full paths."
            request.applymarker(
                pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError)
            )


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def test_a_deep_agent_with_a_scripted_model_works_in_the_sandbox_and_goes_on_after_failures(box):
    calls = [
        ("write_file", {"file_path": "/workspace/a.sh", "content": "echo $((6 * 7))"}),
        *[("execute", {"command": "exit 3"}), ("read_file", {"file_path": "/absent"})] * 3,
        ("execute", {"command": "sh a.sh"}),
    ]
    script = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": str(at)}])
        for at, (name, arguments) in enumerate(calls)
    ]
    model = ScriptedModel(messages=iter([*script, AIMessage("Done.")]))
    agent = create_deep_agent(model, backend=SandboxBackend(box))
    messages = agent.invoke({"messages": [("user", "Go.")]})["messages"]
    assert messages[-2].content.startswith("42\n")


def test_each_command_starts_in_the_same_folder(box):
    backend = SandboxBackend(box)
    backend.execute("cd /tmp")
    assert backend.execute("pwd").output == "/workspace\n"


def test_a_model_cannot_lift_the_timeout(make_one):
    backend = SandboxBackend(make_one(timeout=0.2))
    for asked in (0, 600):
        response = backend.execute("sleep 60", timeout=asked)
        assert response.exit_code == 124
        assert "Stopped after 0.2 s" in response.output


async def test_cancelling_stops_the_command(box):
    task = asyncio.create_task(SandboxBackend(box).aexecute("sleep 600"))
    while not box.status().running:
        await asyncio.sleep(0.02)
    task.cancel()
    await asyncio.wait([task])
    assert box.status().state == "idle"


async def test_a_mask_is_explained_and_never_written_over_the_value():
    path, content = "/workspace/app.ini", b"token = canary-0123456789\n"
    with Sandbox(**settings_for("bubblewrap"), env={"MY_TOKEN": "canary-0123456789"}) as box:
        box.write_file(path, content)
        backend = SandboxBackend(box)
        texts = [
            backend.execute(f"cat {path}").output,
            backend.read(path).file_data["content"],
            (await backend.aread(path)).file_data["content"],
            backend.grep("token", "/workspace").matches[0]["text"],
            (await backend.agrep("token", "/workspace")).matches[0]["text"],
        ]
        for text in texts:
            assert text.startswith("token = ***")
            assert text.count("may stand for a private value") == 1
        assert "MY_TOKEN" in backend.upload_files([(path, b"token = ***\n")])[0].error
        assert box.read_file(path) == content
