"""With --SandboxServer.enforce=True, nothing that a client asks for runs on the host."""

import json
import os
import sys
from pathlib import Path

import nbformat
import pytest
from traitlets.config.loader import PyFileConfigLoader

from nb_sandbox.cli.setup import kernelspec
from tests.support import scope, stranger
from tests.support.server import END_SOON, ENFORCE, INSIDE, Server

pytestmark = pytest.mark.needs(scope.TIME)

HUB_EXAMPLE = Path(__file__).parents[2] / "jupyter-config/examples/jupyterhub_config.py"
HOST_KERNEL = {
    "argv": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
    "display_name": "On the host",
    "language": "python",
}
TEXT = {"type": "file", "format": "text", "content": "c.SandboxPolicy.network = True"}


def install_kernel(folder, name, spec):
    (folder / "kernels" / name).mkdir(parents=True, exist_ok=True)
    (folder / "kernels" / name / "kernel.json").write_text(json.dumps(spec))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """It serves the folders of its own settings, as one that serves a home folder may."""
    home = tmp_path_factory.mktemp("enforcing")
    root = home / "notebooks"
    install_kernel(root / "setup/data", "mine", HOST_KERNEL)
    install_kernel(root / "setup/data", "ir", HOST_KERNEL | {"language": "R"})
    install_kernel(root / "setup/data", "lesson", kernelspec("python", "lesson", ["--timeout=7"]))
    served_file = [f"--env-file={root / 'served.env'}"]
    install_kernel(root / "setup/data", "loose", kernelspec("python", "loose", served_file))
    (root / "served.env").write_text("")
    (root / "work/bin").mkdir(parents=True)
    (root / "shortcut").symlink_to("setup/ipython")
    env = {
        "JUPYTER_DATA_DIR": str(root / "setup/data"),
        "IPYTHONDIR": str(root / "setup/ipython"),
        "NB_SANDBOX_STATE_DIR": str(root / "setup/state"),
        "PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    with Server(home, ENFORCE, END_SOON, env=env, off=()) as server:
        yield server


def test_each_python_kernel_is_the_sandboxed_one(server):
    for asked in ({}, *({"name": name} for name in ("python3", "PYTHON3", "python", "mine"))):
        assert server.ok("POST", "api/kernels", asked)["name"] == "nb-sandbox", asked
        server.end_kernels()
        assert server.session("console-1", asked, type="console")["kernel"]["name"] == "nb-sandbox"
        server.end_kernels()
    assert server.run(server.session("console-1", "mine", type="console")["kernel"]) == INSIDE


def test_only_sandboxed_kernels_are_listed_and_each_keeps_its_settings(server):
    listed = server.ok("GET", "api/kernelspecs")
    assert listed["kernelspecs"].keys() == {"nb-sandbox", "lesson", "loose"}
    assert listed["default"] == "nb-sandbox"
    assert server.ok("POST", "api/kernels", {"name": "lesson"})["name"] == "lesson"


@pytest.mark.parametrize("name", ["ir", "bash"])
def test_another_kernel_is_refused_with_the_reason(server, name):
    session = {"path": "other.ipynb", "type": "notebook", "kernel": {"name": name}}
    for route, body in (("api/kernels", {"name": name}), ("api/sessions", session)):
        status, reply = server.request("POST", route, body)
        assert status == 403 and "only in sandboxes" in reply["message"]
    url = f"api/sessions/{server.session('other.ipynb')['id']}"
    assert (
        "only in sandboxes"
        in server.request("PATCH", url, {"kernel": {"name": name}})[1]["message"]
    )
    assert [kernel["name"] for kernel in server.ok("GET", "api/kernels")] == ["nb-sandbox"]


def test_all_else_that_runs_code_is_off(server):
    nbformat.write(stranger.notebook(), server.folder / "export.ipynb")
    install = {"cmd": "install", "extension_name": "nb-sandbox-no-such-package"}
    for method, route, body, status in (
        ("POST", "api/terminals", {}, 404),
        ("POST", "lab/api/extensions", install, 403),
        ("POST", "lab/api/plugins", {"cmd": "disable", "plugin_name": "nb-sandbox"}, 403),
        ("POST", "lab/api/build", {}, 403),
        ("GET", "nbconvert/html/export.ipynb", None, 404),
        ("GET", "lsp/status", None, 404),
        ("GET", "nbgrader_version", None, 404),
        ("DELETE", "nb-sandbox/notebooks/export.ipynb", None, 403),
    ):
        assert server.request(method, route, body)[0] == status, route
    assert "widgets" not in server.read("export.ipynb")["metadata"]
    assert "jupyter_lsp | is off" in server.log.read_text()


def test_no_file_that_a_client_writes_changes_a_kernel(server):
    before = sorted(server.folder.glob("setup/*/**/*"))
    server.ok("PUT", "api/contents/work/notes.py", TEXT)
    for method, path, body in (
        ("PUT", "setup/data/kernels/lesson/kernel.json", TEXT),
        ("PUT", "setup/data/kernels/lesson/kernel.json", TEXT | {"chunk": 2}),
        ("PUT", "setup/ipython/ipython_config.py", TEXT),
        ("PUT", "shortcut/ipython_config.py", TEXT),
        ("PUT", "setup/state", {"type": "directory"}),
        ("POST", "setup/ipython", {"ext": ".py"}),
        ("POST", "setup/ipython", {"copy_from": "work/notes.py"}),
        ("POST", "", {"copy_from": "work/bin"}),
        ("PATCH", "work/notes.py", {"path": "setup/ipython/ipython_config.py"}),
        ("PATCH", "work/bin", {"path": "bin"}),
        ("PATCH", "setup", {"path": "away"}),
        ("DELETE", "setup/data/kernels/lesson/kernel.json", None),
    ):
        status, reply = server.request(method, f"api/contents/{path}", body)
        assert status == 403 and "only in sandboxes" in str(reply), (method, path)
    assert server.request("PUT", "api/contents/.bashrc", TEXT)[0] == 400
    assert sorted(server.folder.glob("setup/*/**/*")) == before

    install_kernel(server.folder / "setup/data", "lesson", HOST_KERNEL)
    assert server.run(server.ok("POST", "api/kernels", {"name": "lesson"})) == INSIDE


def test_a_kernel_takes_no_folder_and_no_settings_from_a_client(server):
    outside = server.session("anywhere", name=str(server.home / "runtime/x.ipynb"))
    assert "outside the served folder" in server.run(outside["kernel"])
    (server.folder / ".jupyter").mkdir()
    hidden = server.session(".jupyter/x.ipynb", name=".jupyter/x.ipynb")
    assert "hidden files" in server.run(hidden["kernel"])
    assert "any client" in server.run(server.ok("POST", "api/kernels", {"name": "loose"}))


def test_no_question_comes_at_a_prompt(server):
    (server.folder / "work/secret.csv").write_text("170")
    kernel = server.session("work/agent.ipynb")["kernel"]
    for code in (
        "%sandbox set --project",
        "%sandbox allow example.org",
        "open('secret.csv').read()",
    ):
        shown = server.run(kernel, code)
        assert "the answer is no this time" in shown and "170" not in shown
    assert server.run(kernel, "print(input('Name?'))").endswith("yes")


def test_a_sandbox_gets_no_folder_that_holds_settings(server):
    shown = server.run(server.session("top.ipynb")["kernel"], "%sandbox set --project")
    assert "takes programs or settings from there" in shown


def test_python_that_was_started_in_the_served_folder_gets_no_module(tmp_path):
    """It is started as the hub of the example starts a student's."""
    spawner = PyFileConfigLoader(str(HUB_EXAMPLE)).load_config().Spawner
    env = spawner.environment.get_value({})
    (tmp_path / "real").mkdir()
    (tmp_path / "notebooks").symlink_to("real")
    with Server(tmp_path, *spawner.args, env=env, cwd=tmp_path / "notebooks") as server:
        kernel = server.ok("POST", "api/kernels", {})
        assert server.run(kernel).endswith(INSIDE)
        assert "can't change" in server.run(kernel, "%sandbox allow example.org")
        assert server.request("PUT", "api/contents/jupyterlab.py", TEXT)[0] == 403
        server.ok("PUT", "api/contents/notes.txt", TEXT)


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ("--KernelSpecManager.allowed_kernelspecs=python3", "no sandboxed kernel"),
        ("--FileContentsManager.root_dir={}/config", "a folder of their own"),
    ],
)
def test_a_server_that_cannot_enforce_it_does_not_start(tmp_path, argument, reason):
    server = Server(tmp_path, ENFORCE, argument.format(tmp_path))
    with pytest.raises(RuntimeError, match=f"Can't enforce sandboxes.*{reason}"), server:
        pass
