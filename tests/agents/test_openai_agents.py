import asyncio
import base64
import io
import itertools
import json
import tarfile
from pathlib import Path

import pytest
from agents import Agent, RunConfig, Runner, RunState, function_tool, set_tracing_disabled
from agents.sandbox import Manifest, SandboxAgent, SandboxPathGrant, SandboxRunConfig, errors
from agents.sandbox.entries import (
    File,
    InContainerMountStrategy,
    LocalDir,
    RcloneMountPattern,
    S3Mount,
)
from agents.sandbox.manifest import Environment
from agents.sandbox.snapshot import LocalSnapshot
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseCustomToolCall

from nb_sandbox import Sandbox
from nb_sandbox.agents.openai_agents import SandboxClient, function_tools
from nb_sandbox.errors import PolicyError, SandboxError

from ..conftest import settings_for
from .calls import FAILURES, PLOT

set_tracing_disabled(True)
IDS = map(str, itertools.count())


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    """The SDK makes a folder for snapshots here."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="module")
def quick():
    with Sandbox(**settings_for("bubblewrap"), recover=True) as sandbox:
        sandbox.run("pass")
        yield sandbox


def scripted(*steps):
    def item(name, arguments):
        if name != "apply_patch":
            return function_call(name, arguments, call_id=next(IDS))
        patch = f"*** Begin Patch\n{arguments}\n*** End Patch"
        return ResponseCustomToolCall(
            type="custom_tool_call", name=name, input=patch, call_id=next(IDS)
        )

    return ScriptedModel([*([item(*step)] for step in steps), [assistant_message("Done.")]])


def command(cmd, **options):
    return "exec_command", {"cmd": cmd, **options}


def config(box, **options):
    return RunConfig(sandbox=SandboxRunConfig(client=SandboxClient(box), **options))


def replies(model):
    """What the model itself was sent."""
    return [each["output"] for each in model.last_call.input if "output" in each]


async def run_in(box, *steps, tools=(), run_as=None, **options):
    model = scripted(*steps)
    agent = SandboxAgent(name="coder", model=model, tools=list(tools), run_as=run_as)
    run = await Runner.run(agent, "Go.", run_config=config(box, **options), max_turns=50)
    assert run.final_output == "Done."
    return replies(model)


async def test_an_agent_patches_and_runs_what_its_manifest_brought(
    box, tmp_path, monkeypatch, state_home
):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("src/run.sh").write_text("#!/bin/sh\nN=36\necho $N $WHO $(cat note)\n")
    Path("src/run.sh").chmod(0o755)
    manifest = Manifest(
        root="/workspace/task",
        entries={"src": LocalDir(src=Path("src")), "note": File(content=b"hi")},
        environment=Environment(value={"WHO": "me"}),
    )
    patch = "*** Update File: src/run.sh\n@@\n-N=36\n+N=42"
    steps = ("apply_patch", patch), command("src/run.sh; pwd"), command("echo $PATH")
    _, ran, path = await run_in(box, *steps, manifest=manifest)
    assert ran.endswith("exited with code 0\nOutput:\n42 me hi\n/workspace/task\n")
    assert path.endswith(box.shell("echo $PATH").stdout)
    assert "N=36" in Path("src/run.sh").read_text()
    assert [each for each in state_home.rglob("*") if each.is_file()] == []


async def test_the_model_sees_a_cells_plot_and_a_saved_one(quick):
    steps = ("run_python", {"code": PLOT}), ("view_image", {"path": "plot.png"})
    tools = function_tools(quick.tools(), "run_python")
    (_, drawn), (saved,) = await run_in(quick, *steps, tools=tools)
    assert drawn["image_url"].startswith("data:image/png;base64,iVBOR")
    assert base64.b64decode(saved["image_url"].partition(",")[2]) == quick.read_file("plot.png")


async def test_a_plain_agent_goes_on_after_each_failure(quick):
    failures = [*FAILURES, (("run_shell", "{"), "JSON")]
    model = scripted(*(step for step, _ in failures))
    agent = Agent(name="plain", model=model, tools=function_tools(quick.tools()))
    await Runner.run(agent, "Go.")
    for text, (_, expected) in zip(replies(model), failures, strict=True):
        assert expected in text
    with pytest.raises(ValueError, match="no tool 'install_packages'"):
        function_tools(quick.tools(), "install_packages")


async def test_a_sandbox_agent_goes_on_after_each_failure(quick):
    failures = [
        (command("exit 3"), "exited with code 3"),
        (command("kill -SEGV $$"), "exited with code 139"),
        (command("a\0b"), "NUL"),
        (command("true", shell="absent"), "absent"),
        (command("echo " + "a" * 200_000), "too long"),
        (command("cat"), "exited with code 0"),
        (command("seq 100000"), "characters left out"),
        (("write_stdin", {"session_id": 9999}), "write_stdin failed"),
        (("view_image", {"path": "absent.png"}), "not found"),
        (("view_image", {"path": "/etc/passwd"}), "Invalid path"),
        (("apply_patch", "*** Update File: absent\n@@\n-a\n+b"), "absent"),
    ]
    texts = await run_in(quick, *(step for step, _ in failures))
    for text, (_, expected) in zip(texts, failures, strict=True):
        assert expected in text and len(text) < 21_000


async def test_a_command_outlasts_its_call_takes_input_and_ends_with_the_run(make_one):
    box = make_one()
    own = box.spawn("sleep 600")
    started, answered, _, deaf, foreign = await run_in(
        box,
        command("read n; echo $((n * 7))", tty=True, yield_time_ms=0),
        ("write_stdin", {"session_id": 2, "chars": "6\n", "yield_time_ms": 60_000}),
        command("sleep 600", yield_time_ms=0),
        ("write_stdin", {"session_id": 3, "chars": "a"}),
        ("write_stdin", {"session_id": own.number, "chars": "a"}),
    )
    assert "running with session ID 2" in started
    assert answered.endswith("exited with code 0\nOutput:\n6\n42\n")
    assert "tty=true" in deaf and "write_stdin failed" in foreign
    assert [job for job in box.jobs() if job.returncode is None] == [own]


async def test_cancelling_a_command_kills_it(make_one):
    box = make_one()
    async with await SandboxClient(box).create() as session:
        task = asyncio.create_task(session.pty_exec_start("sleep 600", yield_time_s=600))
        while not box.jobs():
            await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])
        assert box.job(1).returncode is not None
        box.configure(timeout=0.2)
        with pytest.raises(errors.ExecTimeoutError):
            await session.exec("sleep 60", timeout=600)


async def test_a_run_that_waited_for_approval_has_its_files_and_variables(make_one):
    @function_tool(needs_approval=True)
    def ask() -> str:
        return "Yes."

    box = make_one()
    change = "kept = 42; open('note', 'w').write('changed')"
    look = "print(kept, open('note').read())"
    model = scripted(("run_python", {"code": change}), ("ask", {}), ("run_python", {"code": look}))
    agent = SandboxAgent(
        name="coder",
        model=model,
        tools=[ask, *function_tools(box.tools(), "run_python")],
        default_manifest=Manifest(entries={"note": File(content=b"first")}),
    )
    stored = json.dumps(
        (await Runner.run(agent, "Go.", run_config=config(box))).to_state().to_json()
    )

    async def resume(box):
        state = await RunState.from_json(agent, json.loads(stored))
        state.approve(state.get_interruptions()[0])
        await Runner.run(agent, state, run_config=config(box))

    with pytest.raises(SandboxError, match="files are gone"):
        await resume(make_one())
    await resume(box)
    assert replies(model)[-1] == "42 changed"


async def test_a_snapshot_that_was_asked_for_carries_files_to_another_sandbox(make, tmp_path):
    snapshot = LocalSnapshot(id="one", base_path=tmp_path)
    manifest = Manifest(entries={"brief": File(content=b"a", ephemeral=True)})
    await run_in(
        make(), command("echo 42 > made; ln -s made link"), snapshot=snapshot, manifest=manifest
    )
    with tarfile.open(tmp_path / "one.tar") as archive:
        assert sorted(archive.getnames()) == [".", "./link", "./made"]
    (text,) = await run_in(make(), command("cat link"), snapshot=snapshot)
    assert text.endswith("\n42\n")


async def test_a_bad_archive_and_a_huge_file_are_errors(quick):
    quick.shell("truncate -s 257M /workspace/sparse").check()
    async with await SandboxClient(quick).create() as session:
        with pytest.raises(errors.WorkspaceArchiveWriteError, match="could not be unpacked"):
            await session.hydrate_workspace(io.BytesIO(b"no archive" * 100))
        with pytest.raises(errors.WorkspaceArchiveReadError):
            await session.read(Path("sparse"))


async def test_what_would_widen_access_is_refused_before_anything_starts(make_one, tmp_path):
    box = make_one(mounts=[f"{tmp_path}:data:rw"])
    grant = SandboxPathGrant(path="/data", host_path=str(tmp_path))
    bucket = S3Mount(
        bucket="b", mount_strategy=InContainerMountStrategy(pattern=RcloneMountPattern())
    )
    for options, reason in [
        ({"run_as": "root"}, "one user"),
        ({"manifest": Manifest(extra_path_grants=(grant,))}, "can't mount"),
        ({"manifest": Manifest(entries={"bucket": bucket})}, "can't mount"),
        ({"snapshot": LocalSnapshot(id="a", base_path=tmp_path)}, "the mount at /workspace/data"),
    ]:
        with pytest.raises(PolicyError, match=reason):
            await run_in(box, **options)
    assert box.status().state == "stopped"
    with pytest.raises(PolicyError, match="one user"):
        await (await SandboxClient(box).create()).exec("id", user="root")


async def test_a_mask_is_explained_and_never_written_over_the_value(make_one):
    box = make_one(env={"MY_TOKEN": "canary-0123456789"})
    shown, refused = await run_in(
        box,
        command("echo token = $MY_TOKEN | tee app.ini"),
        ("apply_patch", "*** Add File: app.ini\n+token = ***"),
    )
    assert "token = ***\n\n[*** may stand for a private value" in shown
    assert "MY_TOKEN" in refused
    assert box.read_file("app.ini") == b"token = canary-0123456789\n"


async def test_a_forwarded_port_is_resolved(make_one):
    box = make_one(ports=[8000])
    async with await SandboxClient(box).create() as session:
        assert (await session.resolve_exposed_port(8000)).port == box.host_port(8000)
        with pytest.raises(errors.ExposedPortUnavailableError):
            await session.resolve_exposed_port(8001)
