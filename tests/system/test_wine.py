"""Windows' Python, under Wine, on a real Docker daemon through a named pipe."""

import re
import subprocess

import pytest

from tests.support import pythons, wine

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]


LEFT_OUT = {
    "compares with a plain kernel, which would run on Windows": (
        "differential/test_cells.py",
        "guest/test_python.py::test_every_magic_of_a_plain_kernel",
    ),
    "needs bubblewrap, or the host's own packages in the sandbox": (
        "checkpoints/test_checkpoints.py::test_what_format_1_stored_still_opens",
        "checkpoints/test_checkpoints.py::test_an_ordinary_session_comes_back",
        "guest/test_python.py::test_tqdm_draws_as_text",
        "notebook/test_widgets.py::test_tqdm_draws_a_widget",
    ),
    "makes a link on the host, which Wine can't": (
        "cli/batch/test_bundles.py::test_a_link_brings_in_none",
        "project/test_copy.py::test_code_reads_imports_and_writes",
        "notebook/test_kernel.py::test_a_link_beside_the_notebook",
    ),
    "runs a sandbox's code, or Linux's Python, on the host": (
        "cli/batch/test_bundles.py::test_the_file_to_run_is_found",
        "cli/batch/test_bundles.py::test_files_of_one_name_are_told_apart",
        "protocol/test_values.py::test_plain_values_need_only_the_oldest",
    ),
    "expects Linux's paths or long double on the host": (
        "cli/batch/test_bundles.py::test_nothing_in_an_archive_lands_outside",
        "protocol/test_values_samples.py::test_a_value_arrives_as_it_left[array g]",
        "protocol/test_values_samples.py::test_a_value_arrives_as_it_left[names]",
    ),
    "needs Linux's modes on the host, or git": (
        "project/test_review.py::test_apply_brings_what_diff_showed",
        "notebook/test_asking.py::test_apply_shows_the_diff_and_asks_by_name",
    ),
}


def passed(*arguments):
    options = ("-m", "pytest", "-p", "no:cacheprovider", "--verbose", "--tb=short")
    files = [
        each.relative_to(wine.CHECKOUT) if hasattr(each, "parts") else each for each in arguments
    ]
    done = wine.python(*options, *files, stdout=subprocess.PIPE, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-20_000:]
    assert "platform win32" in done.stdout
    return int(re.findall(r"(\d+) passed", done.stdout)[-1])


def test_the_core_tests_pass():
    for test in sum(LEFT_OUT.values(), ()):
        file, _, name = test.partition("::")
        assert name.partition("[")[0] in (wine.CHECKOUT / "tests" / file).read_text(), test
    left_out = [f"--deselect=tests/{test}" for tests in LEFT_OUT.values() for test in tests]
    assert passed("-m", "core", *left_out, *pythons.core_files()) > 300


def test_the_tour_and_what_is_special_to_windows():
    files = ("on_windows", "test_case", "test_names", "test_waiting")
    assert passed(*(f"tests/system/{name}.py" for name in files)) > 50
