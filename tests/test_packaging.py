"""The package as pip installs it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ports, scope

CHECKOUT = Path(__file__).parents[1]

USE = f"""
import runpy, sys
from jupyter_client.manager import start_new_kernel

runpy.run_path({ports.__file__!r})["reserve_ports_of_kernels"]()
for name, code in (("python3", "%%sandbox\\n"), ("nb-sandbox", "")):
    manager, client = start_new_kernel(kernel_name=name, startup_timeout=120)
    try:
        assert manager.kernel_spec.resource_dir.startswith(sys.prefix) or name == "python3"
        client.execute_interactive(code + "import os; print('in', os.getcwd())", timeout=120)
        if name == "python3":
            client.execute_interactive("%time import nb_sandbox", timeout=120)
            client.execute_interactive("print(nb_sandbox.__file__)", timeout=120)
            client.execute_interactive("print(*get_ipython().magics_manager.lazy_magics)")
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
"""


def run(*command, cwd, **env):
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of what a build reads, as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    for name in ("nb_sandbox", "jupyter-config", "site-hook"):
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (CHECKOUT / name for name in ("pyproject.toml", "README.md", ".gitignore")):
        shutil.copy(path, copy)
    for path in CHECKOUT.glob("LICENSE*"):
        shutil.copy(path, copy)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "Source")):
        run(*git, *step, cwd=copy)
    return copy


def install(prefix, requirement, cwd):
    """Into a new environment that borrows this one's libraries, but not the checkout."""
    venv.create(prefix, symlinks=True)
    (packages,) = prefix.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "-I")
    run(prefix / "bin" / "python", "-m", "pip", "install", *options, requirement, cwd=cwd)
    return prefix


@pytest.fixture(scope="module")
def from_git(source, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("from-git")
    return install(prefix, f"git+{source.as_uri()}", prefix)


def files(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.mark.needs(scope.TIME)
def test_pip_installs_the_package_its_data_the_config_and_the_command(from_git, source):
    """From git, so that a file which is ignored there would be missed."""
    prefix, config = from_git, source / "jupyter-config"
    (package,) = prefix.glob("lib/python*/site-packages/nb_sandbox")
    installed = files(package)
    assert installed == files(source / "nb_sandbox")
    assert {"engines/docker/recipe/Dockerfile", "py.typed"} <= installed.keys()
    assert any(name.endswith(".bpf") for name in installed)
    shipped = files(prefix / "etc/ipython") | files(prefix / "share/jupyter")
    shipped |= files(prefix / "etc/jupyter")
    assert "labextensions/nb-sandbox/package.json" in shipped
    assert {"notebook/panel/view.js", "notebook/export/draw.js"} <= installed.keys()
    assert shipped | files(prefix / "share/nb-sandbox") == files(config)
    assert run(prefix / "bin" / "nb-sandbox", "--version", cwd=prefix).startswith("nb-sandbox ")


@pytest.mark.needs(scope.TIME)
def test_the_magic_needs_no_load_ext_and_the_kernel_is_there(from_git, tmp_path):
    profile = tmp_path / "ipython" / "profile_default"
    profile.mkdir(parents=True)
    (profile / "ipython_config.py").write_text("c.MagicsManager.lazy_magics = {'theirs': 'x'}")
    said = run(
        *(from_git / "bin" / "python", "-c", USE),
        cwd=tmp_path,
        IPYTHONDIR=str(profile.parent),
        JUPYTER_DATA_DIR=str(tmp_path / "data"),
        NB_SANDBOX_ENGINE="bubblewrap",
    )
    assert said.count("in /workspace\n") == 2, said
    assert f"\n{from_git}/lib/" in said
    assert "Wall time" in said
    assert "theirs" in said.split()


def test_importing_the_package_loads_no_heavy_library(tmp_path):
    code = "import sys, nb_sandbox, nb_sandbox.cli.setup; nb_sandbox.Sandbox(); print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code, cwd=tmp_path).split())
    assert "nb_sandbox.api.sandbox" in loaded
    assert not loaded & {"IPython", "ipykernel", "docker", "nbformat", "pandas"}


def test_jupyters_server_loads_nothing_that_runs_a_sandbox(tmp_path):
    code = "import sys, nb_sandbox.server; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code, cwd=tmp_path).split())
    assert "nb_sandbox.control.notebooks" in loaded
    assert not loaded & {f"nb_sandbox.{name}" for name in ("api", "client", "engines")}
