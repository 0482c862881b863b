"""Which imports bring a package, and what comes with it. Fetching is in test_fetching.py."""

import importlib
import sys

import pytest

from nb_sandbox.notices import InstallPackage
from tests.packages.conftest import notebook, said


@pytest.fixture(scope="module")
def shared(world, quick, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    source = "try:\r\n import luxury\r\nexcept ImportError: pass\r\nimport basis\r\n"
    (project / "helpers.py").write_bytes(source.encode("utf-8-sig"))
    with notebook(quick, {"grant_packages": world.grant}, project=str(project)) as box:
        yield box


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
def test_an_optional_import_brings_nothing(world, shared, code):
    world.add_private("optional")
    assert not said(shared.run(code).check(), "package_brought")
    assert not world.was_granted("optional")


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
    world.add_private(
        name, files={f"{name}.py": "VERSION = 1\ndef load_ipython_extension(shell): pass"}
    )
    result = shared.run(code.replace("NAME", name)).check()
    assert said(result, "package_brought") and world.was_granted(name)


def test_a_namespace_brings_only_the_part_that_is_imported(world, shared):
    for part in "one", "two", "three":
        world.add_private(f"space_{part}", files={f"space/{part}/__init__.py": f"NAME = {part!r}"})
    code = "from space import one\nimport space.two\nprint(one.NAME, space.two.NAME)"
    assert shared.run(code).check().stdout == "one two\n"
    assert not world.was_granted("space.three")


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
    world.add_private(
        "statistics_kit",
        files={"statistics_kit/__init__.py": "", "statistics_kit/kde.py": "WIDTH = 7"},
    )
    world.add_private("plots", files={"plots.py": LIBRARY})
    for tried in "with_a_fallback", "with_a_catch_all", "quietly", "looking":
        shared.run(f"import plots; assert plots.{tried}() is None").check()
    shared.run("try: plots.density()\nexcept ImportError: pass").check()
    assert not world.was_granted("statistics_kit")
    result = shared.run("print(plots.density())")
    assert result.stdout == "7\n" and said(result, "package_brought")


def test_a_magic_that_shows_any_failure_makes_no_import_optional(world, shared):
    """As ``%run`` of a notebook needs nbformat."""
    world.add_private("converter")
    world.add_private("documents", files={"documents.py": "def read():\n import converter"})
    result = shared.run("from documents import read\n%time read()").check()
    assert said(result, "package_brought") and world.was_granted("converter")


def test_a_librarys_optional_import_brings_nothing_and_the_failure_names_the_line(world, shared):
    world.add_private("lazy_engine")
    reader = (
        "def read():\n try: import lazy_engine\n"
        " except ImportError: raise ImportError('Missing optional dependency')"
    )
    world.add_private("reader", files={"reader.py": reader})
    result = shared.run("import reader; reader.read()")
    assert said(result, "import_to_bring")[0].text.endswith(": import lazy_engine")
    assert not world.was_granted("lazy_engine")
    shared.run("import lazy_engine; reader.read()").check()


def test_an_error_of_another_class_that_blames_an_optional_import_names_the_line(world, shared):
    world.add_private("templates")
    styler = (
        "def style():\n try: import templates\n except ImportError: templates = None\n"
        " if not templates: raise AttributeError('style requires templates')"
    )
    world.add_private("styler", files={"styler.py": styler})
    result = shared.run("import styler; styler.style()")
    assert said(result, "import_to_bring")[0].text.endswith(": import templates")


def test_a_dependency_that_fits_stays_and_one_that_does_not_is_replaced(world, shared):
    for name in "fitting", "stale":
        files = {f"{name}/__init__.py": "VERSION = '1.0'", f"{name}/gone.py": ""}
        world.add_private(name, "1.0", files=files)
    shared.run("import fitting, stale").check()
    for name in "fitting", "stale":
        (world.site / f"{name}-1.0.dist-info").rename(world.site / f"{name}-removed")
        world.add_private(name, "2.0")
    world.add_private("picky", requires=["fitting>=1", "stale>=2"])
    result = shared.run("import picky").check()
    assert said(result, "package_brought")[0].text.endswith("with stale 2.0.")
    assert "stale" in said(result, "package_replaced")[0].text
    left = shared.shell("(cd ~/.local/lib/*/site-packages; ls -d stale* fitting-* stale/*.py)")
    expected = {"stale", "stale-2.0.dist-info", "fitting-1.0.dist-info", "stale/__init__.py"}
    assert set(left.stdout.split()) == expected


def test_a_projects_module_brings_what_it_needs_and_not_what_it_can_do_without(world, shared):
    world.add_private("basis")
    world.add_private("luxury")
    shared.run("import helpers").check()
    assert world.was_granted("basis") and not world.was_granted("luxury")


def test_requirements_count_by_their_extras_and_markers(world, shared):
    world.add_private("top", "1.0", ["middle[more]", "on_windows; sys_platform == 'win32'"])
    world.add_private("middle", "3.0", ["added; extra == 'more'", "unused; extra == 'other'"])
    for name in "added", "unused", "on_windows":
        world.add_private(name)
    result = shared.run("import top, middle, added").check()
    assert result.notices == ("Brought in top 1.0, as in the kernel, with middle 3.0, added 1.0.",)


def test_a_private_package_is_never_looked_up_and_needs_a_grant(world, shared, quick, tmp_path):
    for path in "mine/__init__.py", "mine/.env", "settings.py":
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("VERSION = 'source'")
    editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    vcs = {"url": "https://example.invalid/x", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    world.add("mine", "1.0", ["cloned"], {"mine.pth": f"{tmp_path}\n"}, direct_url=editable)
    world.add("cloned", direct_url=vcs)
    world.add("public", requires=["mine"])
    with notebook(quick) as box:
        assert [notice.fix for notice in said(box.run("import public"), "private_package")] == [
            InstallPackage("git+https://example.invalid/x@abc"),
            InstallPackage(str(tmp_path)),
        ]
    assert shared.run("import mine, cloned; print(mine.VERSION)").stdout == "source\n"
    assert shared.shell("find ~/.local -name .env -o -name settings.py").stdout == ""
    assert world.granted[-1].module == "mine" and world.granted[-1].private
    assert not world.index.requests


def test_put_and_load_bring_the_package_of_a_class(world, shared, monkeypatch):
    world.add_private("shapes", files={"shapes.py": "class Circle:\n radius = 2"})
    importlib.invalidate_caches()
    circle = importlib.import_module("shapes").Circle()
    monkeypatch.setitem(sys.modules, "shapes", sys.modules.pop("shapes"))
    shared.put("things", [circle, b"x" * 5_000_000])
    result = shared.run("after = b'y' * 5_000_000; print(things[0].radius, len(things[1]))")
    assert result.stdout == "2 5000000\n" and said(result, "package_brought")
    shared.shell("rm -r ~/.local/lib/*/site-packages/shapes*").check()
    shared.save("without")
    shared.load("without")
    assert shared.run("print(things[0].radius, len(after))").stdout == "2 5000000\n"
    shared.shell("ls ~/.local/lib/*/site-packages/shapes.py").check()
