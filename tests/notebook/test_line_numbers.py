"""Line numbers are the editor's, in which a `%%sandbox` line counts."""

import pytest

from tests.cli.batch.conftest import cells_of, notebook, run
from tests.support.kernel import write

pytestmark = pytest.mark.core

CELLS = {
    "%%sandbox\nx = 1\n1 / 0": "----> 3 1 / 0",
    "\n%%sandbox  # why\n\n# A comment.\n1 / 0\n\n": "----> 5 1 / 0",
    "%%sandbox\nx = 1\nx = = 2": "line 3\n    x = = 2",
    "%%sandbox\nif 1:\n    x\n  x": "4\n    x\n",
    "%%sandbox\nimport warnings\nwarnings.warn('mind')": ":3: UserWarning: mind",
    "%%sandbox\n%%time\n\nwarnings.warn('timed')": ":4: UserWarning: timed",
    "%%sandbox\n%%capture\n1 / 0": "----> 3 1 / 0",
    "%%sandbox bash\n\nnope": "line 3: nope",
}


@pytest.fixture(params=["magic", "on", "kernel"])
def way(request, kernel):
    if request.param == "on":
        kernel.ok("%sandbox on")
    yield request.getfixturevalue("lesson").kernel if request.param == "kernel" else kernel
    kernel.ok("%sandbox off")


def test_errors_and_warnings_name_the_editors_line(way):
    for source, place in CELLS.items():
        assert place in way.run(source).text, source


def test_a_function_keeps_its_lines_and_history_has_only_the_code(way):
    source = "def fail():\n    1 / 0\n"
    way.ok(f"%%sandbox\n\n{source}")
    assert "----> 4     1 / 0" in way.run("%%sandbox\nfail()").text
    shown = way.ok("%%sandbox\nimport inspect\nprint(inspect.getsource(fail), In[-1], sep='')")
    assert shown.stdout.startswith(f"{source}import inspect\n")
    assert way.ok("%%sandbox\npwd").value == "'/workspace'"


def test_a_cell_with_no_header_starts_at_its_code(kernel, lesson):
    assert "----> 1 1 / 0" in lesson.kernel.run("1 / 0").text
    call = "x = 1\nget_ipython().run_cell_magic('sandbox', '', '1 / 0')"
    assert "----> 1 1 / 0" in kernel.run(call).text
    kernel.ok("%sandbox on")
    text = kernel.run("1 / 0").text
    kernel.ok("%sandbox off")
    assert "----> 1 1 / 0" in text


def test_a_job_and_a_header_under_another_magic_count_too(kernel):
    kernel.ok("%%sandbox bash --bg --result job\necho at $LINENO")
    assert kernel.ok("job.wait(30); job.read(), job.command.rstrip()").value == (
        r"('at 2\n', 'echo at $LINENO')"
    )
    assert "at 3" in kernel.ok("%%time\n%%sandbox bash\necho at $LINENO").text


def test_an_executed_copy_has_the_editors_lines(tmp_path):
    write(
        tmp_path / "a.ipynb", notebook("%%sandbox bash\necho at $LINENO", "%%sandbox\n1 +", "1 +")
    )
    run(tmp_path / "a.ipynb", "--out", tmp_path / "out")
    first, second, third = (str(cell.outputs) for cell in cells_of(tmp_path / "out/a.ipynb"))
    assert "at 2" in first and "line 2)" in second and "line 1)" in third


def test_without_ipython_the_lines_are_the_editors_too(kernel):
    kernel.ok("%%sandbox bash -n plain\nmkdir hidden\necho 'raise ImportError' > hidden/IPython.py")
    kernel.ok("%sandbox set -n plain --env PYTHONPATH=/workspace/hidden")
    assert (
        '>", line 4, in <module>\n    1 / 0'
        in kernel.run("%%sandbox -n plain\n\nx = 1\n1 / 0").text
    )
