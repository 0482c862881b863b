"""The same cells in ipykernel, under %%sandbox and in the sandboxed kernel."""

import contextlib
import dataclasses
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ipykernel
import pytest

from tests.conftest import settings_for
from tests.notebook.test_kernel import sandboxed
from tests.support import scope
from tests.support.kernel import environment, running_kernel

from .differences import DIFFERENCES
from .views import view_of

pytestmark = pytest.mark.core

HERE = Path(__file__).parent
WAYS = ("magic", "kernel")
FIRST_CELLS = {"plain": "pass", "magic": "%load_ext nb_sandbox", "kernel": "%sandbox status"}


def read_cells(file):
    cells = {}
    for part in (HERE / file).read_text("utf-8").split("\n## ")[1:]:
        heading, _, code = part.partition("\n")
        name, _, answers = heading.partition(" < ")
        assert name not in cells
        cells[name] = code.rstrip("\n"), answers.split()
    return cells


SAME = read_cells("cells.txt")
OF_LIBRARIES = read_cells("library_cells.txt")
DIFFERENT = {case.code: case for cases in DIFFERENCES.values() for case in cases}


def run_each_way(cells, ways, tmp_path_factory):
    """For each way of running, each cell's view."""
    settings = settings_for("bubblewrap")

    def run_all(way, folder):
        with contextlib.ExitStack() as stack:
            if way == "kernel":
                home = {"IPYTHONDIR": folder, "JUPYTER_CONFIG_DIR": folder, "JPY_SESSION_NAME": ""}
                kernel = stack.enter_context(sandboxed(folder, **environment(settings), **home))
            else:
                kernel = stack.enter_context(running_kernel(settings, folder, load=False))
            # The first cell is not the sandbox's, so that its count is not the notebook's.
            kernel.ok(FIRST_CELLS[way])
            header = "%%sandbox\n" if way == "magic" else ""
            return {
                name: view_of(kernel.run(header + code, answers=list(answers)), header.count("\n"))
                for name, (code, answers) in cells.items()
            }

    with ThreadPoolExecutor() as threads:
        found = threads.map(run_all, ways, [tmp_path_factory.mktemp(way) for way in ways])
        return dict(zip(ways, found, strict=True))


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    cells = dict(SAME)
    for code, case in DIFFERENT.items():
        if case.before:
            cells[case.before] = case.before, ()
        cells[code] = code, case.answers
    return run_each_way(cells, ("plain", *WAYS), tmp_path_factory)


@pytest.mark.parametrize("name", SAME)
def test_a_cell_does_as_in_ipykernel(views, name):
    plain = views["plain"][name]
    if name == "a repr that raises" and plain.status == "ok":
        assert ipykernel.version_info < (7, 4), "only older ones call this cell a success"
        plain.status = "error"
    assert views["magic"][name] == plain
    marked = [f"[sandbox] {prompt}" for prompt in plain.prompts]
    assert views["kernel"][name] == dataclasses.replace(plain, prompts=marked)
    if plain.status == "ok":
        assert views["magic"][name].notices == views["kernel"][name].notices == ""


@pytest.mark.needs(scope.TIME)
def test_numpy_pandas_and_matplotlib_do_as_in_ipykernel(tmp_path_factory):
    views = run_each_way(OF_LIBRARIES, ("plain", "magic"), tmp_path_factory)
    assert views["magic"] == views["plain"]
    failed = [name for name, view in views["magic"].items() if view.status != "ok" or view.notices]
    assert failed == ["an error of pandas", "a plot in a cell that fails"]


@pytest.mark.parametrize("code", DIFFERENT)
def test_a_known_difference_is_as_the_manual_says(views, code):
    case = DIFFERENT[code]
    for way in case.ways:
        view = views[way][code]
        assert view != views["plain"][code] or (view.notices and not view.errors)
        assert view.status == case.status
        assert case.shows in f"{view.outputs} {view.prompts} {view.notices}"
    for way in set(WAYS) - set(case.ways):
        assert views[way][code] == views["plain"][code]


def test_the_manual_lists_these_differences_and_no_others():
    page = (HERE.parents[1] / "docs" / "differences.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| \*\*(.*?)\*\* \|", page) == list(DIFFERENCES)


def test_the_cells_are_many_and_not_all_alike(views):
    plain = [views["plain"][name] for name in SAME]
    assert len(plain) >= 100 and len({str(view) for view in plain}) >= 100
    assert sum(view.status == "error" for view in plain) == 21
