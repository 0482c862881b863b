"""A newcomer's first hour: the wheel, a new conda-forge environment, no root, and the tour."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
import pytest

from tests.support import conda
from tests.support.pythons import CHECKOUT, NEWEST
from tests.support.rootfs import run

NOT_ROOT = os.geteuid() or 65534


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
    assert {"License-Expression: BSD-3-Clause", "Provides-Extra: kernel"} <= set(lines)
    (ipykernel,) = (line for line in lines if line.startswith("Requires-Dist: ipykernel"))
    assert "extra" not in ipykernel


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
    where = "import os, nb_sandbox; print(os.geteuid(), nb_sandbox.__file__)"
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
