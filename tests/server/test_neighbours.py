"""An enforcing server with the real programs that users put in front of it.

Each needs an install of its own. test_enforce.py and test_choice.py make the same requests in CI.
"""

import os
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support import stranger
from tests.support.installs import installed
from tests.support.ports import free_port
from tests.support.rootfs import run
from tests.support.server import ENFORCE, INSIDE, PATIENCE, WHO, Client, Server, stop

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "jupyter-config/examples/jupyterhub_config.py"
HUB = """
load_subconfig({example!r})
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.api_tokens = {{{token!r}: "student"}}
c.Authenticator.allowed_users = {{"student"}}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {home!r}
c.Spawner.args.append("--allow-root")
c.Spawner.http_timeout = 120
"""


@pytest.fixture(scope="module")
def with_mcp():
    # jupyter-mcp-server imports httpx, and doesn't declare it.
    packages = ("httpx", "jupyterlab", "jupyter-collaboration", "jupyter-mcp-server==2.2.4")
    with installed("mcp", *packages) as python:
        yield python


def agent(python, server, way):
    """The real jupyter-mcp-server, as a program of its own or inside Jupyter's server."""
    # Here, or every run would spend a second on it.
    import mcp
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared._httpx_utils import create_mcp_http_client

    if way == "extension":
        http = create_mcp_http_client({"Authorization": f"token {server.token}"})
        return mcp.Client(streamable_http_client(f"{server.url}mcp", http_client=http))
    env = {"JUPYTER_URL": server.url.rstrip("/"), "JUPYTER_TOKEN": server.token}
    env["HOME"] = str(server.home)
    command = str(python.with_name("jupyter-mcp-server"))
    return mcp.Client(
        mcp.StdioServerParameters(command=command, env=env, cwd=server.home / "start")
    )


async def call(client, tool, **arguments):
    return "".join(part.text for part in (await client.call_tool(tool, arguments)).content)


async def cell(client, source):
    return await call(client, "insert_execute_code_cell", cell_index=-1, cell_source=source)


@pytest.mark.parametrize("way", ["program", "extension"])
async def test_jupyter_mcp_server_makes_a_notebook_and_runs_all_of_it_inside(
    with_mcp, way, tmp_path
):
    with Server(tmp_path, ENFORCE, python=with_mcp, off=()) as server:
        (server.folder / "beside.csv").write_text("canary")
        async with agent(with_mcp, server, way) as client:
            await call(
                client, "use_notebook", notebook_name="a", notebook_path="a.ipynb", mode="create"
            )
            assert INSIDE in await cell(client, WHO)
            assert INSIDE in await call(client, "execute_code", code=WHO)
            assert "FileNotFoundError" in await cell(client, "print(open('beside.csv').read())")
            assert "No such file" in await cell(client, f"!cat {server.folder}/beside.csv")
            await call(client, "restart_notebook", notebook_name="a")
            assert INSIDE in await cell(client, WHO)
            assert {each["name"] for each in server.ok("GET", "api/kernels")} == {"nb-sandbox"}
        assert (server.folder / "a.ipynb").exists()


async def test_on_any_server_it_gets_a_sandboxed_notebooks_kernel_and_no_prompt(with_mcp, tmp_path):
    with Server(tmp_path, python=with_mcp, off=()) as server:
        (server.folder / "beside.csv").write_text("canary")
        server.save("a.ipynb", stranger.notebook())
        server.session("a.ipynb", "nb-sandbox")
        server.end_kernels()
        async with agent(with_mcp, server, "program") as client:
            await call(client, "use_notebook", notebook_name="a", notebook_path="a.ipynb")
            assert "FileNotFoundError" in await cell(client, "open('beside.csv')")
            assert INSIDE in await cell(client, WHO)


@contextmanager
def running_hub(python, folder):
    """Yield a client of a student's server. The hub adds only a login and a spawner."""
    proxy = python.parents[1] / "proxy"
    run(
        "npm",
        "install",
        "--silent",
        "--ignore-scripts",
        "--prefix",
        proxy,
        "configurable-http-proxy",
    )
    ports, token = [free_port() for _ in range(3)], secrets.token_hex(16)
    settings = HUB.format(example=str(EXAMPLE), ports=ports, token=token, home=str(folder / "home"))
    (folder / "jupyterhub_config.py").write_text(settings)
    path = os.pathsep.join(
        map(str, [python.parent, proxy / "node_modules/.bin", os.environ["PATH"]])
    )
    with open(folder / "hub.log", "wb") as log:
        hub = subprocess.Popen(
            [python, "-m", "jupyterhub"], cwd=folder, env={"PATH": path}, stdout=log, stderr=log
        )
    try:
        api = Client(f"http://127.0.0.1:{ports[0]}/hub/api/", token)
        deadline = time.monotonic() + 2 * PATIENCE
        while True:
            assert hub.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()
            with suppress(OSError, AssertionError):
                api.request("POST", "users/student/server")
                if api.ok("GET", "users/student")["server"]:
                    break
            time.sleep(0.5)
        yield Client(f"http://127.0.0.1:{ports[0]}/user/student/", token)
    finally:
        stop(hub)


def test_a_hub_from_the_example_gives_a_student_a_sandboxed_kernel_and_no_other(tmp_path):
    left = tmp_path / "home/.jupyter/jupyter_server_config.py"
    left.parent.mkdir(parents=True)
    left.write_text("c.SandboxServer.allowed_extensions = ['jupyter_lsp']")
    with (
        installed("hub", "jupyterhub", "jupyterlab") as python,
        running_hub(python, tmp_path) as student,
    ):
        assert student.ok("GET", "api/kernelspecs")["kernelspecs"].keys() == {"nb-sandbox"}
        student.ok("POST", "api/contents", {"type": "notebook"})
        for kernel in (
            student.session("Untitled.ipynb", "PYTHON3")["kernel"],
            student.ok("POST", "api/kernels", {"name": "python3"}),
        ):
            assert student.run(kernel).endswith(INSIDE)
        assert "can't change" in student.run(kernel, "%sandbox allow example.org")
        assert student.request("POST", "api/kernels", {"name": "bash"})[0] == 403
        assert student.request("POST", "api/terminals", {})[0] == 404
        assert student.request("GET", "lsp/status")[0] == 404
        assert student.request("POST", "lab/api/extensions", {})[0] == 403
