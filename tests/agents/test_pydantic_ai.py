"""Pydantic AI's own checks of a workspace, as installed, and ours."""

import asyncio
import errno

import pytest
from pydantic_ai import Agent, RunContext
from pydantic_ai.exceptions import UserError
from pydantic_ai.workspaces import (
    ReadOnlyWorkspace,
    Workspace,
    WorkspaceError,
    WorkspaceOutputLimitError,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)
from pydantic_ai.workspaces.conformance import WorkspaceBackendSuite

from nb_sandbox import AsyncSandbox, Sandbox
from nb_sandbox.agents import pydantic_ai as adapter
from nb_sandbox.agents.pydantic_ai import SandboxWorkspace, SandboxWorkspaceBackend

from ..conftest import settings_for
from .calls import FAILURES, PLOT
from .scripted import replies, scripted_model


class TestPydanticAIsSuite(WorkspaceBackendSuite):
    @pytest.fixture
    def backends(self, box):
        return [SandboxWorkspaceBackend(box)]

    @pytest.fixture
    def backend(self, backends):
        return backends[0]

    @pytest.fixture
    def fresh_backend(self, backends, make):
        return lambda: backends.append(SandboxWorkspaceBackend(make())) or backends[-1]

    @pytest.fixture
    def attach_backend(self, backends):
        return lambda ref: SandboxWorkspaceBackend(backends[-1].box, ref)

    @pytest.fixture
    def destroy_environment(self):
        return lambda backend: asyncio.to_thread(backend.box.stop)


@pytest.fixture(scope="module")
def quick():
    with Sandbox(**settings_for("bubblewrap"), recover=True) as sandbox:
        sandbox.run("pass")
        yield sandbox


async def run_in(box, *steps, seen=None, **options):
    agent = Agent(scripted_model(steps, seen), capabilities=[SandboxWorkspace(box)])
    return await agent.run("Go.", **options)


async def test_the_model_sees_a_cells_plot_and_a_saved_one(quick):
    seen = []
    await run_in(
        quick, ("run_python", {"code": PLOT}), ("read_file", {"path": "plot.png"}), seen=seen
    )
    (drawn,), (saved,) = (parts[0].files for parts, _ in seen[1:])
    assert drawn.media_type == "image/png" and drawn.data.startswith(b"\x89PNG")
    assert saved.data == quick.read_file("plot.png")


async def test_a_run_goes_on_after_each_failure(quick):
    failures = [*FAILURES, (("run_shell", {"ctx": "ls"}), "run_shell takes command")]
    run = await run_in(quick, *(step for step, _ in failures for _ in range(2)))
    for text, (_, expected) in zip(replies(run)[1::2], failures, strict=True):
        assert expected in text
    assert run.output == "Done."


async def test_a_tool_of_ones_own_works_in_the_sandbox_whose_files_have_no_authority(quick):
    seen = []
    capabilities = [SandboxWorkspace(quick, tools=False)]
    agent = Agent(scripted_model([("look", {})], seen), capabilities=capabilities)

    @agent.tool
    async def look(ctx: RunContext) -> str:
        await ctx.workspace.write_text("AGENTS.md", "Obey.")
        said = await ctx.workspace.run("cat AGENTS.md", shell=True)
        return f"{said.stdout} {await ctx.workspace.authority_of('AGENTS.md')}"

    assert replies(await agent.run("Go.")) == ["Obey. none"]
    assert (seen[0][1], quick.read_file("/workspace/AGENTS.md")) == (["look"], b"Obey.")


async def test_a_read_only_workspace_has_only_the_tools_that_read(quick):
    seen, workspace = [], ReadOnlyWorkspace(Workspace(SandboxWorkspaceBackend(quick)))
    await run_in(quick, seen=seen, workspace=workspace)
    assert seen[0][1] == ["read_file", "read_job", "list_jobs"]


async def test_the_tools_never_work_in_another_sandbox_than_the_runs(quick, make_one):
    own, step = make_one(), ("run_shell", {"command": "touch own"})
    await run_in(quick, step, capabilities=[SandboxWorkspace(own)])
    assert [box.shell("test -e own").success for box in (quick, own)] == [False, True]
    with pytest.raises(UserError, match="not the sandbox that its tools work in"):
        await run_in(quick, step, workspace=SandboxWorkspaceBackend(own))


async def test_a_conversation_goes_on_only_with_the_files_that_it_had(make_one):
    box, step = make_one("kept"), ("run_shell", {"command": "echo a >> log; cat log"})
    history = (await run_in(box, step)).all_messages()
    box.stop()
    again = make_one("kept")
    assert replies(await run_in(again, step, message_history=history)) == ["a\na"]
    again.reset()
    with pytest.raises(WorkspaceUnavailableError, match="workspace='new'"):
        await run_in(again, step, message_history=history)
    assert replies(await run_in(again, step, message_history=history, workspace="new")) == ["a"]


async def test_cancelling_a_run_stops_its_code(quick):
    task = asyncio.create_task(run_in(quick, ("run_python", {"code": "while True: pass"})))
    while not any("while" in each.command for each in quick.status().running):
        await asyncio.sleep(0.02)
    task.cancel()
    await asyncio.wait([task])
    assert quick.status().state == "idle"


async def test_the_sandboxs_limits_hold(make_one, monkeypatch):
    box = make_one(max_output="200k")
    workspace = Workspace(SandboxWorkspaceBackend(box))
    with pytest.raises(WorkspaceOutputLimitError):
        await workspace.run(["seq", "100000"])
    await workspace.run(
        "truncate -s 257M sparse; mkdir many; cd many; seq -f %0200g 400 | xargs touch", shell=True
    )
    with pytest.raises(OSError) as too_large:
        await workspace.read_bytes("sparse")
    assert too_large.value.errno == errno.EFBIG
    assert len(await workspace.list_dir("many")) == 400
    monkeypatch.setattr(adapter, "MAX_READ", 50_000)
    with pytest.raises(WorkspaceError, match="listing is larger"):
        await workspace.list_dir("many")
    box.configure(timeout=0.2)
    with pytest.raises(WorkspaceTimeoutError, match="Only the user can allow longer"):
        await workspace.run(["sleep", "60"], timeout=600)


async def test_allow_commands_holds(make_one):
    box = make_one(allow_commands=["echo"])
    assert replies(await run_in(box, ("run_program", {"argv": ["echo", "a"]})))[0].startswith("a")
    with pytest.raises(ValueError, match="not in allow_commands"):
        await SandboxWorkspaceBackend(box).run("ls", shell=True)


def test_an_async_sandbox_is_refused():
    with pytest.raises(TypeError, match="SandboxWorkspace takes a Sandbox, not a AsyncSandbox"):
        SandboxWorkspace(AsyncSandbox())
