"""The rules of the package's structure that import-linter and ruff don't hold."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import grimp
import pytest

import nb_sandbox
from nb_sandbox.engines.choice import BUILT_IN

PACKAGE = Path(nb_sandbox.__file__).parent
SHORTCUTS = {
    ("nb_sandbox.api.sandbox", f"nb_sandbox.{name}")
    for name in ("agents.tools", "control.attached", "control.serving")
}
"""For Sandbox.tools() and attaching: the only imports upward, which pyproject.toml allows too."""


@pytest.fixture(scope="module")
def nodes():
    """Each class and comparison of the package, with its module's path."""
    return [
        (path.relative_to(PACKAGE), node)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ClassDef | ast.Compare | ast.MatchValue)
    ]


def import_cycle(package):
    """An import inside a function counts, and so does each `__init__` that an import runs."""
    graph = grimp.build_graph(package, exclude_type_checking_imports=True, cache_dir=None)

    def with_parents(module):
        parts = module.split(".")
        return {".".join(parts[:length]) for length in range(1, len(parts) + 1)}

    runs = defaultdict(set)
    for module in graph.modules:
        for imported in graph.find_modules_directly_imported_by(module):
            if (module, imported) not in SHORTCUTS:
                runs[module] |= {imported} | (with_parents(imported) - with_parents(module))
    try:
        graphlib.TopologicalSorter(runs).prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return set()


def test_no_imports_form_a_cycle_at_run_time():
    assert import_cycle("nb_sandbox") == set()


@pytest.mark.parametrize(
    ("name", "source", "cycle"),
    [
        ("late", "def f():\n    from .. import a", {"late.a", "late.b"}),
        ("typed", "if TYPE_CHECKING:\n    from .. import a", set()),
    ],
)
def test_a_cycle_through_a_function_and_an_init_is_found(
    name, source, cycle, tmp_path, monkeypatch
):
    files = {"__init__": "", "a": "from .b import c", "b/__init__": source, "b/c": ""}
    (tmp_path / name / "b").mkdir(parents=True)
    for file, text in files.items():
        (tmp_path / name / f"{file}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert import_cycle(name) == cycle


def test_no_class_name_is_used_twice(nodes):
    places = defaultdict(list)
    for path, node in nodes:
        if isinstance(node, ast.ClassDef):
            places[node.name].append(path.as_posix())
    assert "Sandbox" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_nothing_outside_the_engines_compares_an_engines_name(nodes):
    comparisons = [
        (path, node) for path, node in nodes if isinstance(node, ast.Compare | ast.MatchValue)
    ]
    assert len(comparisons) > 100
    named = [
        f"{path}:{node.lineno}"
        for path, node in comparisons
        if path.parts[0] != "engines"
        and any(
            isinstance(part, ast.Constant) and part.value in BUILT_IN for part in ast.walk(node)
        )
    ]
    assert not named


def test_only_one_place_asks_which_system_this_is():
    asking = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if re.search(r"sys\.platform|os\.name\b|platform\.system", path.read_text("utf-8"))
    }
    # The last two run only on Linux.
    places = ("system/", "guest/", "engines/local/")
    elsewhere = {path for path in asking if not path.startswith(places)}
    assert elsewhere == {"protocol/disk.py"}
