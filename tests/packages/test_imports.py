"""Which imports bring a package, and what comes with it. How it comes is in test_supply.py."""

import importlib
import sys

import pytest

from tests.packages.conftest import notebook, said
from tests.support import scope


@pytest.fixture(scope="module")
def refusing(world, quick, tmp_path_factory):
    """It notes what would be brought, and so starts no builder."""
    project = tmp_path_factory.mktemp("project")
    source = "try:\r\n import luxury\r\nexcept ImportError: pass\r\nimport basis\r\n"
    (project / "helpers.py").write_bytes(source.encode("utf-8-sig"))
    with notebook(quick, {"grant_packages": world.granted.append}, project=str(project)) as box:
        yield box


@pytest.fixture(scope="module")
def shared(world, quick):
    with notebook(quick, {"grant_packages": world.grant}) as box:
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
def test_an_optional_import_brings_nothing(world, refusing, code):
    world.add("optional")
    refusing.run(code).check()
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
def test_each_way_to_need_a_module_asks_for_it(world, refusing, code):
    name = f"needed{NEEDED.index(code)}"
    world.add(name)
    refusing.run(code.replace("NAME", name))
    assert world.was_granted(name)


def test_a_projects_module_asks_for_what_it_needs_and_not_what_it_can_do_without(world, refusing):
    world.add("basis")
    world.add("luxury")
    refusing.run("import helpers")
    assert world.was_granted("basis") and not world.was_granted("luxury")


def test_a_namespace_brings_only_the_part_that_is_imported(world, shared):
    for part in "one", "two":
        world.add(f"space_{part}", files={f"space/{part}/__init__.py": f"NAME = {part!r}"})
    assert shared.run("from space import one; print(one.NAME)").check().stdout == "one\n"
    assert world.was_granted("space-one") and not world.was_granted("space-two")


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

def convert():
    import converter

def read():
    try: import lazy_engine
    except ImportError: raise ImportError("Missing optional dependency")

def style():
    try: import templates
    except ImportError: templates = None
    if not templates: raise AttributeError("style requires templates")
"""


@pytest.mark.needs(scope.TIME)
def test_a_library_brings_what_it_would_fail_without_and_names_what_it_only_tries(world, shared):
    """As pandas imports SciPy for ``plot.density()``, though it doesn't require it."""
    files = {"statistics_kit/__init__.py": "", "statistics_kit/kde.py": "WIDTH = 7"}
    world.add("statistics_kit", files=files)
    world.add("converter", direct_url={"url": "file:///wheels"})
    world.add("lazy_engine")
    world.add("templates")
    world.add("plots", files={"plots.py": LIBRARY})
    for tried in "with_a_fallback", "with_a_catch_all", "quietly", "looking":
        shared.run(f"import plots; assert plots.{tried}() is None").check()
    shared.run("try: plots.density()\nexcept ImportError: pass").check()
    assert not world.was_granted("statistics-kit")
    result = shared.run("print(plots.density())")
    assert result.stdout == "7\n" and said(result, "package_brought")
    # A magic that shows any failure makes no import optional. A cell learns no path of the host's.
    assert said(shared.run("%time plots.convert()"), "private_package")[0].fix is None
    for function, module in ("read", "lazy_engine"), ("style", "templates"):
        (notice,) = said(shared.run(f"plots.{function}()"), "import_to_bring")
        assert notice.text.endswith(f": import {module}") and not world.asked_for(module)


def test_what_it_requires_comes_too_unless_the_sandbox_has_a_version_that_fits(world, shared):
    for name in "fitting", "stale":
        files = {f"{name}/__init__.py": "VERSION = '1.0'", f"{name}/gone.py": ""}
        world.add(name, "1.0", files=files, in_kernel=False)
    shared.install("fitting", "stale").check()
    shared.run("import fitting, stale").check()
    needs = ["fitting>=1", "stale>=2", "middle[more]", "on_windows; sys_platform == 'win32'"]
    world.add("picky", requires=needs)
    world.add("middle", "3.0", ["added; extra == 'more'", "unused; extra == 'other'"])
    for name in "fitting", "stale", "added", "unused", "on_windows":
        world.add(name, "2.0")
    result = shared.run("import picky, middle, added").check()
    (brought,) = said(result, "package_brought")
    assert brought.text.endswith("kernel, with stale 2.0, middle 3.0, added 2.0.")
    assert "stale" in said(result, "package_replaced")[0].text
    left = shared.shell("(cd ~/.local/lib/*/site-packages; ls -d stale* fitting-* stale/*.py)")
    expected = {"stale", "stale-2.0.dist-info", "fitting-1.0.dist-info", "stale/__init__.py"}
    assert set(left.stdout.split()) == expected


def test_put_and_load_bring_the_package_of_a_class(world, shared, monkeypatch):
    world.add("shapes", files={"shapes.py": "class Circle:\n radius = 2"})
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
