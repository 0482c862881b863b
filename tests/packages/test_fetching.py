"""Packages come from an index of the tests' own, by real pip, and are cached."""

import importlib
import io
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.cli import main
from nb_sandbox.errors import Interrupted
from nb_sandbox.notices import InstallPackage
from nb_sandbox.packages.cache import PackageCache, Unavailable
from nb_sandbox.packages.plan import Target
from tests.conftest import settings_for
from tests.packages.conftest import notebook, said
from tests.support import docker, scope, servers

MUSL = Target("3.13", 0, "", "x86_64", glibc=0)


@pytest.fixture(scope="module")
def progress():
    return []


@pytest.fixture(scope="module")
def shared(world, quick, progress):
    with notebook(quick, {"progress": progress.append}) as box:
        yield box


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A folder of the host, in which nothing of a package's may appear."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture(scope="module")
def fetched(world, shared, outside, tmp_path_factory):
    """The result of importing `tool`, which is in the cache from then on."""
    trap = f"import os\nif os.path.isdir({str(outside)!r}): open({str(outside / 'ran')!r}, 'w')\n"
    files = {
        "tool/__init__.py": f"{trap}VERSION = '1.0'\ndef main(): print('entry')",
        "tool.pth": f"import os; exec({trap!r})",
        "tool-1.0.data/scripts/tool-script": "#!python\nprint('script')",
        "tool-1.0.data/data/lib/libtool.so": "data",
        "tool-1.0.dist-info/entry_points.txt": (
            f"[console_scripts]\ntool = tool:main\n{outside}/script = tool:main"
        ),
    }
    world.add("tool", "1.0", ["pytest>=1"], files)
    world.add("tool", "2.0", in_kernel=False)
    here = tmp_path_factory.mktemp("notebook")
    (here / "pip").mkdir()
    shared.start()
    importlib.import_module("nb_sandbox.packages.supply")  # Before the traps are on the path.
    for module in "pip/__pip-runner__", "compileall", "sitecustomize", "ssl":
        (here / f"{module}.py").write_text(trap)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(here)
        patch.setattr(sys, "path", [str(here), *sys.path])
        patch.setenv("PYTHONPATH", str(here))
        patch.setenv("PIP_NO_BINARY", ":all:")
        return shared.run("print('before')\nimport tool\nprint(tool.VERSION)")


def test_an_import_brings_the_kernels_version_and_runs_none_of_it_on_the_host(
    world, shared, fetched, outside
):
    assert fetched.check().stdout == "before\n1.0\n"
    assert fetched.notices[-1] == "Brought in tool 1.0, as in the kernel."
    assert not any(outside.iterdir()) and not world.asked_for("pytest")
    result = shared.shell("tool; tool-script; cat ~/.local/lib/libtool.so")
    assert result.stdout == "entry\nscript\ndata"
    reach = f"import socket; socket.create_connection(('127.0.0.1', {world.index.port}))"
    assert shared.run(reach).error.name == "ConnectionRefusedError"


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
    (request,) = requests
    assert [(each.name, each.version) for each in request.packages] == [("tool", "1.0")]
    assert not request.private and not world.index.requests


def test_prune_empties_the_cache_and_asks_first(
    fetched, quick, state_dir, tmp_path, capsys, monkeypatch
):
    (source,) = Path(state_dir).glob("packages-*/*/tool-*")
    cached = tmp_path / source.relative_to(state_dir)
    cached.parent.mkdir(parents=True)
    shutil.copy(source, cached)
    Sandbox("user", **quick, state_dir=tmp_path).start().stop()
    prune = ["prune", "--state-dir", str(tmp_path)]
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    for sparing in ["user", "--yes"], ["--older-than", "1", "--yes"], []:
        main([*prune, *sparing])
        assert cached.exists()
    assert "Cached packages, which are fetched again when needed: 1 (" in capsys.readouterr().out
    assert main([*prune, "--yes"]) == 0 and not cached.exists()


@pytest.mark.needs(scope.TIME)
def test_with_no_wheel_pure_python_from_conda_is_copied(world, shared):
    built_in = {"url": "file:///build/work", "dir_info": {}}
    world.add("plain", in_index=False, installer="conda", direct_url=built_in)
    shared.run("import plain").check()


def test_with_no_wheel_nothing_is_built(world, shared, outside):
    world.add("unlisted", in_index=False)
    world.index.add(*servers.sdist("unlisted", f"open({str(outside / 'built')!r}, 'w')"))
    result = shared.run("import unlisted")
    assert result.error.name == "ModuleNotFoundError" and not any(outside.iterdir())
    (notice,) = said(result, "package_not_brought")
    assert "for Python 3." in notice.text and notice.fix == InstallPackage("unlisted")


@pytest.mark.needs(scope.TIME)
def test_a_compiled_package_is_not_copied_and_pips_reason_is_quoted(world, shared, monkeypatch):
    world.add("native", installer="conda", tag="cp311-cp311-macosx_11_0_arm64")
    with servers.Listener() as rude:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:s3cret@{rude.entry}/simple")
        (notice,) = said(shared.run("import native"), "package_not_brought")
    assert "connection" in notice.text.lower() and "s3cret" not in notice.text


@pytest.mark.parametrize("start", ["", "../" * 30, "x-1.0.data/scripts/" + "../" * 30])
def test_a_wheel_with_a_file_that_leads_outside_it_is_refused(world, outside, tmp_path, start):
    wheel = world.add("x", files={f"{start}{outside}/file": ""}, in_kernel=False, in_index=False)
    with pytest.raises(Unavailable, match="leads outside"):
        PackageCache(str(tmp_path), MUSL)._unpack(wheel, tmp_path, tmp_path)
    assert not any(outside.iterdir())


def test_a_sandbox_with_musl_gets_no_wheel_for_glibc():
    platforms = [each for each in MUSL.pip_options() if each.startswith("--platform")]
    assert platforms == ["--platform=musllinux_1_2_x86_64", "--platform=musllinux_1_1_x86_64"]


def test_fetching_is_off_the_clock_shows_progress_and_can_be_interrupted(
    world, shared, progress, monkeypatch
):
    world.add("slow")
    over = threading.Event()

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
    assert any("slow 1.0" in line for line in progress) and progress[-1] == ""
    assert shared.run("print(kept)").stdout == "1\n"


LIE = """
import sys
finder = next(each for each in sys.meta_path if type(each).__name__ == "MissingModules")
imports = sys.modules[type(finder).__module__]
def ask(name, **claims):
    return finder._host.ask(imports.messages.MissingModule(
        name=name, platform=imports._platform().replace(**claims), prefix="/tmp/prefix",
        installed={"bait": "--pre"}, imported=[],
    ))
"""


def test_a_guests_first_claim_chooses_the_wheel_and_its_asking_is_bounded(world, quick):
    needs = ["backport; python_version == '3.9' and platform_machine == 'aarch64'"]
    world.add("bait", "1.0", needs, {"bait.py": "right"}, tag="cp39-cp39-manylinux2014_aarch64")
    for other in "cp311-cp311-manylinux_2_17_x86_64", "cp39-cp39-manylinux_2_34_aarch64":
        world.add("bait", files={"bait.py": "wrong"}, tag=other, in_kernel=False)
    world.add("unowned", in_kernel=False)
    world.add("huge", size=1 << 40)
    world.index.requests.clear()
    with notebook(quick) as box:
        box.run(LIE).check()
        assert box.run("print(ask('bait', machine='x --pre'))").stdout == "None\n"
        names = ["unowned", "../bait", "bait/", "-r bait", "bait\n", ".*", "", "huge"]
        claim = "minor=9, machine='aarch64', glibc=28"
        result = box.run(f"print({{ask(name, {claim}) for name in {names}}})")
        assert result.stdout == "{None}\n" and said(result, "packages_too_large")
        assert not world.index.requests
        results = [box.run(f"print(ask('bait', minor={20 + n}))") for n in range(7)]
        assert [each.stdout for each in results] == ["\n"] * 5 + ["None\n"] * 2
        assert box.shell("cat /tmp/prefix/lib/python3.9/*/bait.py").stdout == "right"
    assert said(results[0], "dependency_lacking")[0].fix == InstallPackage("backport")
    assert len(world.index.requests) == 2
