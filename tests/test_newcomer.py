"""A newcomer's first hour: the wheel, a new environment from conda-forge or uv, and the tour."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import nbformat
import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.support import conda, ports
from tests.support.pythons import CHECKOUT, NEWEST
from tests.support.rootfs import run

NOT_ROOT = os.geteuid() or 65534

START_A_SERVER = """
from jupyter_server.serverapp import ServerApp

ServerApp().initialize([], new_httpserver=False)
"""
IN_BOTH_KERNELS = f"""
import runpy, sys
from jupyter_client.manager import run_kernel

runpy.run_path({ports.__file__!r})["reserve_ports_of_kernels"]()
for name, magic in ("python3", "%%sandbox\\n"), ("nb-sandbox", ""):
    with run_kernel(kernel_name=name, startup_timeout=120) as client:
        client.execute_interactive(magic + sys.argv[1], timeout=120)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def open_folder():
    """Unlike pytest's folders, another user can enter it."""
    with tempfile.TemporaryDirectory(prefix="nb-sandbox-newcomer-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def test_the_wheel_holds_the_licence_and_asks_for_ipykernel(wheel):
    with zipfile.ZipFile(wheel) as archive:
        about = {
            name.partition(".dist-info/")[2]: archive.read(name).decode()
            for name in archive.namelist()
            if ".dist-info/" in name
        }
    assert about["licenses/LICENSE"] == (CHECKOUT / "LICENSE").read_text()
    lines = about["METADATA"].splitlines()
    assert "License-Expression: BSD-3-Clause" in lines
    (ipykernel,) = (line for line in lines if line.startswith("Requires-Dist: ipykernel"))
    assert "extra" not in ipykernel


@pytest.mark.parametrize(
    ("name", "needed", "not_needed"),
    [
        ("tomli", {"python_version": "3.10"}, {"python_version": "3.11"}),
        ("pywin32", {"sys_platform": "win32"}, {"sys_platform": "linux"}),
    ],
)
def test_the_wheel_asks_for_what_only_some_pythons_need(wheel, name, needed, not_needed):
    (about,) = metadata.distributions(path=[str(wheel)])
    (marker,) = (each.marker for each in map(Requirement, about.requires) if each.name == name)
    assert marker.evaluate(needed) and not marker.evaluate(not_needed)


@pytest.mark.needs("micromamba")
@pytest.mark.timeout(600)
def test_the_tour_runs_to_its_end(wheel, open_folder):
    python = conda.create(open_folder / "env", NEWEST)
    conda.install(python, wheel, "matplotlib", "nbclient", "pandas")
    home = open_folder / "home"
    home.mkdir()
    tour = shutil.copy(CHECKOUT / "notebooks/tour.ipynb", home)
    shutil.copytree(CHECKOUT / "notebooks/stranger", home / "stranger")
    notebook = nbformat.read(tour, 4)
    where = "import os, nb_sandbox; print(f'{os.geteuid()} {nb_sandbox.__file__}\\n', end='')"
    notebook.cells.append(nbformat.v4.new_code_cell(where))
    nbformat.write(notebook, tour)
    user = {}
    if os.geteuid() != NOT_ROOT:
        user = {"user": NOT_ROOT, "group": NOT_ROOT, "extra_groups": []}
        for path in (home, *home.rglob("*")):
            os.chown(path, NOT_ROOT, NOT_ROOT)

    env = {
        "HOME": home,
        "PATH": f"{python.parent}:/usr/bin:/bin",
        "NB_SANDBOX_ENGINE": "bubblewrap",
    }
    command = [python.with_name("jupyter"), "execute", "--inplace", "--timeout=120", tour]
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True, **user)
    assert done.returncode == 0, done.stderr

    cells = [cell for cell in nbformat.read(tour, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    outputs = [output for cell in cells for output in cell.outputs]
    assert outputs[-1].text.startswith(f"{NOT_ROOT} {open_folder}/env/")
    assert any("image/png" in output.get("data", {}) for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "I am sandbox, and the password is not here" in printed


@pytest.mark.needs("a package index")
@pytest.mark.timeout(600)
def test_all_is_there_when_uv_adds_jupyterlab_to_a_project_for_one_run(wheel, tmp_path):
    """``sys.prefix`` is then neither the project's environment nor the one with JupyterLab."""
    project = tmp_path / "project"
    project.mkdir()
    (project / "private.txt").write_text("CANARY")
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    env |= dict.fromkeys(("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"), str(tmp_path))
    env |= {"NB_SANDBOX_ENGINE": "bubblewrap", "NB_SANDBOX_KERNEL_PACKAGES": "false"}
    env |= {"UV_PYTHON": sys.executable, "UV_COMPILE_BYTECODE": "0"}

    def uv(*arguments):
        command = [find_uv_bin(), *arguments]
        said = subprocess.run(
            command, cwd=project, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert said.returncode == 0, said.stdout.decode()
        return re.sub(r"\x1b\[\d+m", "", said.stdout.decode())

    uv("init", "--bare")
    uv("add", wheel, "pandas", "ruff")
    with_lab = ("run", "--with", "jupyterlab")
    assert re.search(
        r"nb-sandbox v\S+ enabled OK", uv(*with_lab, "jupyter", "labextension", "list")
    )
    served = uv(*with_lab, "python", "-c", START_A_SERVER)
    assert re.search(r"nb_sandbox\S* \| extension was successfully loaded", served), served
    code = f"import pandas\n!echo $PWD has {{pandas.__name__}}; ruff version; cat {project}/*.txt"
    said = uv(*with_lab, "python", "-c", IN_BOTH_KERNELS, code.replace("$", "$$"))
    assert len(re.findall(r"/workspace has pandas\s+ruff \d", said)) == 2, said
    assert "CANARY" not in said
