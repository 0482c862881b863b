"""How a package of the kernel's comes from an index of the tests' own, or why it doesn't."""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import zipfile

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.errors import Interrupted
from nb_sandbox.notices import InstallPackage
from tests.conftest import settings_for
from tests.packages.conftest import entries, notebook, said, saved
from tests.support import docker, scope


@pytest.fixture(scope="module")
def progress():
    return []


@pytest.fixture(scope="module")
def shared(world, quick, progress):
    with notebook(quick, {"progress": progress.append}, max_value="1k") as box:
        yield box


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A folder of the host, in which nothing of a package's may appear."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture(scope="module")
def fetched(world, shared, outside):
    """The result of importing `tool`, which is in the cache from then on."""
    trap = f"import os\nif os.path.isdir({str(outside)!r}): open({str(outside / 'ran')!r}, 'w')\n"
    files = {
        "tool/__init__.py": f"{trap}VERSION = '1.0'\ndef main(): print('entry')",
        "tool.pth": f"import os; exec({trap!r})",
        "tool-1.0.data/scripts/tool-script": "#!python\nprint('script')",
        "tool-1.0.data/data/lib/libtool.so": "data",
        "tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
    }
    world.add("tool", "1.0", ["pytest>=1"], files)
    world.add("tool", "2.0", in_kernel=False)
    return shared.run("print('before')\nimport tool\nprint(tool.VERSION)")


def test_an_import_brings_the_kernels_version_and_runs_none_of_it_on_the_host(
    world, shared, fetched, outside
):
    assert fetched.check().stdout == "before\n1.0\n"
    assert fetched.notices[-1] == "Brought in tool 1.0, as in the kernel."
    assert not any(outside.iterdir()) and not world.asked_for("pytest")
    result = shared.shell("tool; tool-script; cat ~/.local/lib/libtool.so")
    assert result.stdout == "entry\nscript\ndata"


def test_a_package_arrives_in_an_image_unless_that_was_chosen(world):
    world.add("extra")
    with notebook(settings_for("docker"), image=docker.default_image()) as box:
        assert box.run("import extra").error.name == "ModuleNotFoundError"
        assert not world.asked_for("extra")
        box.configure(kernel_packages=True)
        assert box.run("import extra; print(extra.VERSION)").stdout == "1.0\n"


def test_the_setting_and_the_front_end_decide_and_the_cache_needs_no_index(world, quick, fetched):
    world.index.requests.clear()
    with Sandbox(**quick) as box:
        assert box.run("import tool").error.name == "ModuleNotFoundError"
    requests = []
    with notebook(quick, {"grant_packages": requests.append}) as box:
        assert box.run("import tool").error.name == "ModuleNotFoundError"
        box.configure(kernel_packages=False)
        assert box.run("import tool").error.name == "ModuleNotFoundError"
        box.configure(kernel_packages=True)
        box.run("import tool").check()
    assert requests == ["tool 1.0"] and not world.index.requests


@pytest.mark.needs(scope.TIME)
def test_each_cause_of_a_failure_is_named(world, shared, monkeypatch):
    world.add("native", tag=f"py3-none-linux_{os.uname().machine}")
    shared.run("import native").check()
    world.add("foreign", tag="py3-none-macosx_11_0_arm64")
    (notice,) = said(shared.run("import foreign"), "package_not_brought")
    assert "macosx_11_0_arm64" in notice.text and notice.fix == InstallPackage("foreign")
    world.add("tensors", "2.5.0+cpu", in_index=False)
    world.add("tensors", "2.5.0", in_kernel=False)
    (notice,) = said(shared.run("import tensors"), "package_not_brought")
    assert "no version of tensors==2.5.0+cpu" in notice.text
    assert notice.fix == InstallPackage("tensors==2.5.0")
    world.add("guarded")
    monkeypatch.setattr(world.index, "login", "me:right")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:s3cret@{world.index.entry}/simple")
    (notice,) = said(shared.run("import guarded"), "package_not_brought")
    assert "401" in notice.text and "s3cret" not in notice.text and "wheel" not in notice.text


def test_a_private_package_is_never_looked_up(world, shared):
    vcs = {"url": "https://example.invalid/x", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    world.add("cloned", direct_url=vcs)
    world.add("public", requires=["cloned"])
    (notice,) = said(shared.run("import public"), "private_package")
    assert notice.fix == InstallPackage("git+https://example.invalid/x@abc")
    assert not world.asked_for("cloned")


LAYOUTS = {
    "corp.billing": (
        "src/corp/billing",
        "setuptools",
        "[tool.setuptools.packages.find]\nwhere=['src']",
    ),
    "corp.mail": ("corp/mail", "setuptools", "[tool.setuptools]\npackages=['corp.mail']"),
    "renamed": (
        *("lib", "setuptools"),
        "[tool.setuptools]\npackages=['renamed']\npackage-dir={renamed='lib'}",
    ),
    "firm.deep.part": (
        *("code", "setuptools"),
        "[tool.setuptools]\npackages=['firm.deep.part']\npackage-dir={'firm.deep.part'='code'}",
    ),
    "corp.hatched": (
        "src/corp/hatched",
        "hatchling",
        "[tool.hatch.build]\ndev-mode-dirs=['src']\npackages=['src/corp']",
    ),
}
BUILD = """
import hatchling.build, setuptools.build_meta, os, sys
for folder, backend in zip(sys.argv[1::2], sys.argv[2::2]):
    os.chdir(folder)
    (hatchling.build if backend == "hatchling" else setuptools.build_meta).build_editable("dist")
"""


@pytest.mark.needs(scope.TIME)
def test_an_editable_install_of_any_layout_gets_a_notice(world, shared, tmp_path):
    words = []
    for module, (place, backend, table) in LAYOUTS.items():
        saved(tmp_path / module, f"{place}/__init__.py", "")
        saved(
            tmp_path / module, "pyproject.toml", f"[project]\nname='{module}'\nversion='1'\n{table}"
        )
        words += [tmp_path / module, backend]
    subprocess.run([sys.executable, "-c", BUILD, *words], check=True, capture_output=True)
    for module in LAYOUTS:
        with zipfile.ZipFile(*(tmp_path / module).glob("dist/*.whl")) as wheel:
            wheel.extractall(world.site)
        source = {"url": (tmp_path / module).as_uri(), "dir_info": {"editable": True}}
        saved(
            world.site,
            f"{module.replace('.', '_')}-1.dist-info/direct_url.json",
            json.dumps(source),
        )
    importlib.invalidate_caches()
    for module in LAYOUTS:
        fixes = [each.fix for each in said(shared.run(f"import {module}"), "private_package")]
        assert fixes == [InstallPackage(str(tmp_path / module))], module


def test_fetching_is_off_the_clock_shows_progress_and_can_be_interrupted(
    world, shared, progress, state_dir, monkeypatch
):
    world.add("slow")
    over, before = threading.Event(), entries(state_dir)

    def interrupt_after_the_timeout(request):
        if not over.wait(0.5):
            os.kill(os.getpid(), signal.SIGINT)
        over.wait(100)
        return 404, {}, b""

    monkeypatch.setattr(world.index, "answer", interrupt_after_the_timeout)
    shared.run("kept = 1").check()
    try:
        with pytest.raises(Interrupted):
            shared.run("import slow", timeout=0.5)
    finally:
        over.set()
    assert any("slow==1.0" in line for line in progress) and progress[-1] == ""
    assert shared.run("print(kept)").stdout == "1\n" and entries(state_dir) == before


ASK = """
import sys
finder = next(each for each in sys.meta_path if type(each).__name__ == "MissingModules")
def ask(name): return finder._ask_for(name)
"""


@pytest.mark.needs(scope.TIME)
def test_a_sandbox_gets_only_what_the_kernel_has_and_only_so_often(world, shared):
    world.add("bait")
    world.add("unowned", in_kernel=False)
    world.add("huge", size=1 << 40)
    world.index.requests.clear()
    names = ["unowned", "../bait", "bait/", "-r bait", "bait\n", ".*", "", "huge"]
    result = shared.run(f"{ASK}print({{ask(name) for name in {names}}})")
    assert result.stdout == "{False}\n" and said(result, "packages_too_large")
    assert not world.index.requests
    results = [shared.run("print(ask('bait'), ask('bait'))").stdout for _ in range(6)]
    assert results == ["True False\n"] * 5 + ["False False\n"]
    assert len([each for each in world.index.requests if "simple" in each.path]) == 1
