import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from fastmcp.client.transports import StdioTransport
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

from tests.support import scope, servers
from tests.support.waiting import until

from .calls import FAILURES
from .scripted import replies, scripted_model
from .tools.test_tools import JOB_NAMES, NAMES, PNG, SHOW_PNG
from .tools.test_turns import TURN_NAMES

COMMAND = str(Path(sys.executable).with_name("nb-sandbox"))


async def test_a_real_client_drives_a_sandbox():
    server = StdioServerParameters(
        command=COMMAND, args=["mcp", "--engine", "bubblewrap"], env=dict(os.environ)
    )
    async with Client(server) as client:

        async def text(name, **arguments):
            return (await client.call_tool(name, arguments)).content[0].text

        listed = NAMES + JOB_NAMES + TURN_NAMES
        assert [each.name for each in (await client.list_tools()).tools] == listed
        await text("start_job", command="python -i -q", terminal=True, wait_for=">>> ")
        assert "42\n" in await text("send_to_job", job=1, text="6 * 7", wait_for="42\n")
        assert "1    running  python -i -q" in await text("list_jobs")
        await text("run_python", code="x = 20")
        await text("mark_point"), await text("run_python", code="x = open('new', 'w').write('a')")
        assert (await text("show_changes")).startswith("new (added)")
        assert (await text("go_back")).startswith("Rolled back.")
        assert await text("run_python", code="x + 1") == "21"
        assert "1    running  python -i -q" in await text("list_jobs")

        _, image = (await client.call_tool("run_python", {"code": SHOW_PNG})).content
        assert (image.mime_type, image.data) == ("image/png", PNG)

        mistake = await client.call_tool("run_shell", {"cmd": "ls"})
        assert mistake.is_error
        assert "run_shell takes command" in mistake.content[0].text

        with pytest.raises(MCPError, match="Did you mean 'run_python'") as unknown:
            await client.call_tool("run_pyhton", {})
        assert unknown.value.code == -32602
        assert "Only the user can allow it, by giving your tools --allow-install." in await text(
            "run_python", code="import absent"
        )
        code = "import urllib.request; urllib.request.urlopen('http://blocked.invalid')"
        assert "only they can set --network " in await text("run_python", code=code)

        endless = "open('on', 'w').close()\nwhile True: pass"
        task = asyncio.create_task(text("run_python", code=endless))
        await text("run_shell", command="until [ -e on ]; do sleep 0.05; done", timeout=60)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await asyncio.wait_for(text("run_python", code="x"), 60) == "20"


async def test_a_pydantic_ai_run_goes_on_after_each_failure_and_keeps_its_variables():
    steps = [
        ("run_python", {"code": "kept = 42"}),
        *(step for step, _ in FAILURES for _ in range(2)),
        ("run_python", {"code": "kept"}),
    ]
    server = StdioTransport(
        COMMAND, ["mcp", "--engine", "bubblewrap"], env=dict(os.environ), keep_alive=False
    )
    run = await Agent(scripted_model(steps), toolsets=[MCPToolset(server)]).run("Go.")
    _, *failed, kept = replies(run)
    for text, (_, expected) in zip(failed[1::2], FAILURES, strict=True):
        assert expected in text
    assert "Variables are as they were before this cell; files are not rolled back." in failed[0]
    assert kept == "42"


async def test_the_user_can_allow_installs_and_turn_recovery_off(monkeypatch):
    args = ["mcp", "--engine", "bubblewrap", "--allow-install", "--recover=false"]
    with servers.Index() as index:
        index.add(*servers.wheel("tiny"))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        async with Client(
            StdioServerParameters(command=COMMAND, args=args, env=dict(os.environ))
        ) as client:
            await client.call_tool("install_packages", {"packages": ["tiny"]})
            used = await client.call_tool("run_python", {"code": "import tiny; tiny.VERSION"})
            crashed = await client.call_tool(*FAILURES[0][0])
    assert used.content[0].text == "'1.0'"
    assert "Variables are gone" in crashed.content[0].text


def test_stdout_holds_only_protocol_and_hanging_up_leaves_nothing(tmp_path):
    def send(method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        print(json.dumps(message), file=server.stdin, flush=True)

    def shell(number, command):
        send("tools/call", {"name": "run_shell", "arguments": {"command": command}}, id=number)

    argv = [COMMAND, "mcp", "--engine", "bubblewrap", "--state-dir", tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        send("initialize", hello, id=1)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "nb-sandbox"
        send("notifications/initialized", {})
        shell(2, "touch mine; sleep 600")
        shell(3, "until [ -e mine ]; do sleep 0.05; done; echo out; echo err >&2")
        assert "out\nerr" in json.loads(server.stdout.readline())["result"]["content"][0]["text"]
        assert list(tmp_path.rglob("mine"))
        rest, _ = server.communicate(timeout=60)
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
    assert (server.returncode, list(tmp_path.rglob("mine"))) == (0, [])


@pytest.mark.needs(scope.TIME)
async def test_a_build_delays_no_handshake_and_its_failure_names_a_flag(monkeypatch, tmp_path):
    (tmp_path / "requirements.txt").write_text("tiny==9")
    args = ["mcp", "--engine", "bubblewrap", "--requirements", str(tmp_path)]
    with servers.Index() as index:
        index.add(*servers.wheel("tiny"))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        answer, may_answer = index.answer, threading.Event()
        index.answer = lambda request: may_answer.wait() and answer(request)
        try:
            async with Client(
                StdioServerParameters(command=COMMAND, args=args, env=dict(os.environ))
            ) as client:
                assert (await client.list_tools()).tools
                may_answer.set()
                reply = await client.call_tool("run_shell", {"command": ":"})
        finally:
            may_answer.set()
    assert reply.is_error and "--pins False\nOnly the user" in reply.content[0].text


@pytest.mark.needs(scope.TIME)
def test_hanging_up_stops_a_build(monkeypatch, tmp_path):
    with servers.Listener(lambda connection: connection.makefile("rb").read()) as silent:
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{silent.url}/simple")
        argv = [COMMAND, "mcp", "--engine=bubblewrap", "--packages=tiny", "--state-dir", tmp_path]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            until(lambda: silent.connections)
            assert server.communicate(timeout=60)[0] == b""
    assert (server.returncode, list(tmp_path.rglob("home"))) == (0, [])
