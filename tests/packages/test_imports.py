"""Packages follow the kernel, with real pip and an index of the tests' own."""

import os
import signal
import threading
import time

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.errors import Interrupted
from tests.conftest import settings_for
from tests.packages.conftest import notebook, said
from tests.support import docker, servers


@pytest.fixture(scope="module")
def quick():
    return settings_for("bubblewrap")


@pytest.fixture(scope="module")
def shared(world, quick):
    with notebook(quick) as box:
        yield box


def test_an_import_brings_the_kernels_version_and_a_second_sandbox_needs_no_index(
    world, settings, tmp_path, monkeypatch, request
):
    name, canary = f"top_{request.node.callspec.id}", tmp_path / "ran-on-the-host"
    trap = f"import os\nif os.path.isdir({str(tmp_path)!r}): open({str(canary)!r}, 'w')\n"
    needs = [f"{name}_dep[more]", "absent; sys_platform == 'win32'", "pandas>=1"]
    world.add(name, "1.0", needs, {f"{name}/__init__.py": f"{trap}import {name}_dep, {name}_x"})
    world.add(name, "2.0", in_kernel=False)
    world.add(f"{name}_dep", "3.0", [f"{name}_x; extra == 'more'", "absent; extra == 'other'"])
    world.add(f"{name}_x")
    for module in "pip", "compileall", "sitecustomize", "ssl":
        (tmp_path / f"{module}.py").write_text(trap)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PIP_NO_BINARY", ":all:")
    code = f"print('before')\nimport {name} as top\nprint(top.{name}_dep.VERSION)"
    line = f"Brought in {name.replace('_', '-')} 1.0, as in the kernel, with "
    for is_first in True, False:
        world.index.requests.clear()
        with notebook(settings, kernel_packages=True) as box:
            result = box.run(code).check()
            assert result.stdout == "before\n3.0\n"
            assert said(result, "package_brought")[0].startswith(line)
            assert bool(world.index.requests) == is_first and not world.asked_for("pandas")
            assert box.run(code).check().notices == box.run("").notices
            reach = f"import socket; socket.create_connection(('127.0.0.1', {world.index.port}))"
            assert box.run(reach).error.name == "ConnectionRefusedError"
    assert not canary.exists()


OPTIONAL = [
    "try:\n import optional\nexcept ImportError: pass",
    "try:\n from optional import VERSION\nexcept (OSError, ModuleNotFoundError): pass",
    "try:\n if True:\n  import optional.part\nexcept: pass",
    "try:\n import optional\nexcept Exception: pass",
    "import contextlib\nwith contextlib.suppress(ImportError):\n import optional",
    "import contextlib\nwith contextlib.suppress(ImportError): import optional",
    "import importlib.util\nassert importlib.util.find_spec('optional') is None",
    "def f():\n import optional\ntry: f()\nexcept ImportError: pass",
    "%%time\ntry:\n import optional\nexcept ImportError: pass",
    "%pwd\ntry:\n __import__('optional')\nexcept ImportError: pass",
]


@pytest.mark.parametrize("code", OPTIONAL)
def test_an_optional_import_fetches_nothing(world, shared, code):
    world.add("optional")
    assert not said(shared.run(code).check(), "package_brought")
    assert not world.asked_for("optional")


NEEDED = [
    "from NAME import VERSION",
    "import importlib; importlib.import_module('NAME')",
    "%load_ext NAME",
    "try:\n import no_such_module\nexcept ImportError:\n import NAME",
    "try:\n import NAME\nexcept KeyError: pass",
    "try:\n def f():\n  import NAME\nexcept ImportError: pass\nf()",
    "def f():\n import NAME\ntry: f()\nexcept Exception: pass",
    "open('uses_NAME.py', 'w').write('import NAME')\nimport importlib\n"
    "importlib.invalidate_caches()\nimport uses_NAME",
    "import pickle; pickle.loads(b'cNAME\\nVERSION\\n.')",
]


@pytest.mark.parametrize("code", NEEDED)
def test_each_way_to_need_a_module_brings_it(world, shared, code):
    name = f"needed{NEEDED.index(code)}"
    world.add(name, files={f"{name}.py": "VERSION = 1\ndef load_ipython_extension(shell): pass"})
    result = shared.run(code.replace("NAME", name)).check()
    assert said(result, "package_brought") == [f"Brought in {name} 1.0, as in the kernel."]


def test_a_namespace_brings_only_the_part_that_is_imported(world, shared):
    for part in "one", "two", "three":
        world.add(f"space_{part}", files={f"space/{part}/__init__.py": f"NAME = {part!r}"})
    code = "from space import one\nimport space.two\nprint(one.NAME, space.two.NAME)"
    assert shared.run(code).check().stdout == "one two\n"
    assert not world.asked_for("space_three")


LIBRARY = """
import contextlib, importlib.util

def density():
    from statistics_kit.kde import WIDTH
    return WIDTH

def with_a_fallback():
    try: return density()
    except ImportError: pass

def with_a_catch_all():
    try: import statistics_kit
    except Exception: pass

def quietly():
    with contextlib.suppress(Exception): density()

def looking():
    return importlib.util.find_spec("statistics_kit")
"""


def test_a_library_brings_what_it_would_fail_without_and_nothing_that_it_only_tries(world, shared):
    """As pandas imports SciPy for ``plot.density()``, though it doesn't require it."""
    world.add(
        "statistics_kit",
        files={"statistics_kit/__init__.py": "", "statistics_kit/kde.py": "WIDTH = 7"},
    )
    world.add("plots", files={"plots.py": LIBRARY})
    for tried in "with_a_fallback", "with_a_catch_all", "quietly", "looking":
        shared.run(f"import plots; assert plots.{tried}() is None").check()
    shared.run("try: plots.density()\nexcept ImportError: pass").check()
    assert not world.asked_for("statistics_kit")
    result = shared.run("print(plots.density())")
    assert result.stdout == "7\n" and said(result, "package_brought")


def test_a_magic_that_shows_any_failure_makes_no_import_optional(world, shared):
    """As ``%run`` of a notebook needs nbformat."""
    world.add("converter")
    world.add("documents", files={"documents.py": "def read():\n import converter"})
    result = shared.run("from documents import read\n%time read()").check()
    assert any("converter" in line for line in said(result, "package_brought"))


def test_a_librarys_optional_import_fetches_nothing_and_the_failure_names_the_line(world, shared):
    world.add("lazy_engine")
    reader = (
        "def read():\n try: import lazy_engine\n"
        " except ImportError: raise ImportError('Missing optional dependency')"
    )
    world.add("reader", files={"reader.py": reader})
    result = shared.run("import reader; reader.read()")
    assert said(result, "import_to_bring")[0].endswith(": import lazy_engine")
    assert not world.asked_for("lazy_engine")
    shared.run("import lazy_engine; reader.read()").check()


def test_an_error_of_another_class_that_blames_an_optional_import_names_the_line(world, shared):
    world.add("templates")
    styler = (
        "def style():\n try: import templates\n except ImportError: templates = None\n"
        " if not templates: raise AttributeError('style requires templates')"
    )
    world.add("styler", files={"styler.py": styler})
    result = shared.run("import styler; styler.style()")
    assert said(result, "import_to_bring")[0].endswith(": import templates")


def test_a_dependency_that_fits_stays_and_one_that_does_not_is_replaced(world, shared):
    for name in "fitting", "stale":
        files = {f"{name}/__init__.py": "VERSION = '1.0'", f"{name}/gone.py": ""}
        world.add(name, "1.0", files=files)
    shared.run("import fitting, stale").check()
    for name in "fitting", "stale":
        (world.site / f"{name}-1.0.dist-info").rename(world.site / f"{name}-removed")
        world.add(name, "2.0")
    world.add("picky", requires=["fitting>=1", "stale>=2"])
    result = shared.run("import picky").check()
    assert said(result, "package_brought")[0].endswith("with stale 2.0.")
    assert "stale" in said(result, "package_replaced")[0]
    left = shared.shell("cd ~/.local/lib/*/site-packages; ls -d stale* fitting-* stale/*.py")
    expected = {"stale", "stale-2.0.dist-info", "fitting-1.0.dist-info", "stale/__init__.py"}
    assert set(left.stdout.split()) == expected


def test_with_no_wheel_only_pure_python_from_conda_is_copied(world, shared, tmp_path):
    canary = tmp_path / "built"
    world.add("plain", in_index=False, installer="conda")
    world.add("unlisted", in_index=False)
    assert said(shared.run("import unlisted"), "package_not_brought")
    world.add("native", in_index=False, tag="cp311-cp311-macosx_11_0_arm64")
    world.index.add(*servers.sdist("native", f"open({str(canary)!r}, 'w')"))
    shared.run("import plain").check()
    result = shared.run("import native")
    assert result.error.name == "ModuleNotFoundError" and not canary.exists()
    (notice,) = said(result, "package_not_brought")
    assert "no wheel of that version for Python 3." in notice and "install('native')" in notice


def test_an_index_that_does_not_answer_is_named_as_the_cause(world, shared, monkeypatch):
    world.add("offline", tag="py3-none-manylinux1_x86_64")
    with servers.Listener() as rude:
        monkeypatch.setenv("PIP_INDEX_URL", f"{rude.url}/simple")
        result = shared.run("import offline")
    assert "the package index did not answer" in said(result, "package_not_brought")[0]


def test_a_private_package_is_never_looked_up_and_needs_a_grant(world, shared, quick, tmp_path):
    for path in "mine/__init__.py", "mine/.env", "settings.py":
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("VERSION = 'source'")
    editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    world.add("mine", files={"mine.pth": f"{tmp_path}\n"}, direct_url=editable)
    vcs = {"url": "https://example.invalid/x", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    world.add("cloned", direct_url=vcs)
    world.add("public", requires=["cloned"])
    assert said(shared.run("import mine"), "private_package")[0].fix.name == str(tmp_path)
    (notice,) = said(shared.run("import public"), "private_package")
    assert notice.fix.name == "git+https://example.invalid/x@abc"
    requests = []
    hook = {"grant_packages": lambda request: requests.append(request) or True}
    with notebook(quick, hook, kernel_packages=True) as box:
        assert box.run("import mine, public, cloned; print(mine.VERSION)").stdout == "source\n"
        assert box.shell("find ~/.local -name .env -o -name settings.py").stdout == ""
    assert [(each.module, each.private) for each in requests] == [("mine", True), ("public", True)]
    assert not world.asked_for("mine") and not world.asked_for("cloned")


def test_condas_packages_are_not_private(world, shared):
    world.add("forged", installer="conda", direct_url={"url": "file:///build/work", "dir_info": {}})
    shared.run("import forged").check()


def test_the_setting_and_the_front_end_decide(world, quick):
    world.add("wanted")
    with Sandbox(**quick) as box:
        assert box.run("import wanted").error.name == "ModuleNotFoundError"
    requests = []
    with notebook(quick, {"grant_packages": requests.append}) as box:
        assert box.run("import wanted").error.name == "ModuleNotFoundError"
        box.configure(kernel_packages=False)
        assert box.run("import wanted").error.name == "ModuleNotFoundError"
        assert not world.asked_for("wanted")
        box.configure(kernel_packages=True)
        box.run("import wanted").check()
    (request,) = requests
    assert [(each.name, each.version) for each in request.packages] == [("wanted", "1.0")]
    assert not request.private


def test_fetching_is_off_the_clock_shows_progress_and_can_be_interrupted(world, quick, monkeypatch):
    world.add("slow")
    world.add("endless")
    answer, lines, over = world.index.answer, [], threading.Event()

    def slowly(request):
        if "/simple/slow" in request.path:
            time.sleep(2.5)
        elif "endless" in request.path:
            os.kill(os.getpid(), signal.SIGINT)
            over.wait(100)
        return answer(request)

    monkeypatch.setattr(world.index, "answer", slowly)
    with notebook(quick, {"progress": lines.append}) as box:
        box.run("kept = 1").check()
        box.run("import slow", timeout=2).check()
        assert any("slow 1.0" in line for line in lines) and lines[-1] == ""
        with pytest.raises(Interrupted):
            box.run("import endless")
        over.set()
        assert box.run("print(kept)").stdout == "1\n"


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


def test_what_a_guest_claims_is_only_compared_and_its_asking_is_bounded(world, quick):
    world.add("bait")
    world.add("unowned", in_kernel=False)
    world.add("huge", size=1 << 40)
    world.index.requests.clear()
    with notebook(quick) as box:
        box.run(LIE).check()
        assert box.run("print(ask('bait', machine='x --pre'))").stdout == "None\n"
        names = ["unowned", "../bait", "bait/", "-r bait", "bait\n", ".*", "", "huge"]
        result = box.run(f"print({{ask(name) for name in {names}}})")
        assert result.stdout == "{None}\n" and said(result, "packages_too_large")
        assert not world.index.requests
        answers = [box.run(f"print(ask('bait', minor={20 + n}))").stdout for n in range(7)]
        assert answers == ["\n"] * 5 + ["None\n"] * 2
        assert len(world.index.requests) == 2


def test_a_projects_module_brings_what_it_needs_and_not_what_it_can_do_without(
    world, quick, tmp_path
):
    world.add("basis")
    world.add("luxury")
    source = "try:\r\n import luxury\r\nexcept ImportError: pass\r\nimport basis\r\n"
    (tmp_path / "helpers.py").write_bytes(source.encode("utf-8-sig"))
    with notebook(quick, project=str(tmp_path)) as box:
        result = box.run("import helpers").check()
    assert said(result, "package_brought") == ["Brought in basis 1.0, as in the kernel."]
    assert not world.asked_for("luxury")


def test_auto_leaves_a_chosen_image_as_it_is(world):
    world.add("extra")
    with notebook(settings_for("docker"), image=docker.default_image()) as box:
        assert box.run("import extra").error.name == "ModuleNotFoundError"
    assert not world.asked_for("extra")


@pytest.mark.parametrize(
    ("minor", "machine", "glibc", "tag"),
    [
        (9, "aarch64", 28, "cp39-cp39-manylinux2014_aarch64"),
        (13, "x86_64", 0, "cp38-abi3-musllinux_1_1_x86_64"),
    ],
)
def test_the_wheel_and_its_dependencies_suit_the_sandbox_not_the_kernel(
    world, quick, minor, machine, glibc, tag
):
    name = f"built{minor}"
    needs = [f"backport; python_version == '3.{minor}' and platform_machine == '{machine}'"]
    world.add(name, requires=needs, files={f"{name}.py": "right"}, tag=tag)
    for other in "cp311-cp311-manylinux_2_17_x86_64", "cp39-cp39-manylinux_2_34_aarch64":
        world.add(name, files={f"{name}.py": "wrong"}, tag=other, in_kernel=False)
    with notebook(quick) as box:
        result = box.run(f"{LIE}ask({name!r}, minor={minor}, machine={machine!r}, glibc={glibc})")
        assert box.shell(f"cat /tmp/prefix/lib/python3.{minor}/*/{name}.py").stdout == "right"
    assert "backport" in said(result, "dependency_lacking")[0]
