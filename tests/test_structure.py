"""The rules of the package's structure that import-linter and ruff don't hold."""

import ast
import graphlib
import re
from pathlib import Path

import grimp

import nb_sandbox
from nb_sandbox.engines.choice import BUILT_IN

PACKAGE = Path(nb_sandbox.__file__).parent


def test_no_imports_form_a_cycle_at_run_time():
    """An import inside a function counts too."""
    graph = grimp.build_graph("nb_sandbox", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "nb_sandbox.runtime.lifecycle" in imports["nb_sandbox.api.sandbox"]
    graphlib.TopologicalSorter(imports).prepare()


def test_nothing_outside_the_engines_compares_an_engines_name():
    comparisons = [
        (path.relative_to(PACKAGE), node)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Compare | ast.MatchValue)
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
