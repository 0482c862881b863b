import contextlib
import csv
import io
import logging
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from nbformat import v4

from nb_sandbox.displays import PAGE
from nb_sandbox.displays.images import dimensions
from nb_sandbox.errors import EngineError, PolicyError
from tests.repo.conftest import write
from tests.support import scope
from tests.support.waiting import until

from .conftest import cells_of, notebook, printed, run, summary

OLD = v4.new_output("display_data", {"application/javascript": "alert('old')"})
CLASS = {
    "ann/hw.ipynb": notebook(
        "%load_ext nb_sandbox\n%sandbox start --memory 64g\nx = 20; open('mine', 'w').close()",
        v4.new_markdown_cell("# Answer"),
        "%%sandbox -t 0\nprint('hi')\nx + 1",
        "%%sandbox bash\necho $((1 + 2))",
        "from IPython.display import *\nh = display('a', display_id=True)\n"
        "HTML('<b onclick=alert(1)>b</b><script>alert(2)</script>')",
        "h.update('c'); print('gone'); clear_output(wait=True); print('\\x1b]0;title\\x07kept')",
        v4.new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        v4.new_code_cell("2 / 0", metadata={"tags": ["skip-execution"]}, outputs=[OLD]),
    ),
    "bob/hw.ipynb": notebook(
        "import os; print(os.listdir())",
        "raise ValueError('=1+1;@x')",
        "for n in range(2500, 3000): print(str(n) * 100)",
        "os._exit(3)",
        "print('after')",
    ),
    "bob/.ipynb_checkpoints/hw.ipynb": "old",
    "main.py": "import sys\r\nprint(__name__, __file__, 'é')\r\n".encode("utf-16"),
    "main.sh": "\ufeffif true; then\r\n  echo no >&2\r\nfi\r\nexit 4\r\n",
    "broken.ipynb": '{"cells": [',
    "cy/hw.ipynb": notebook(
        "import docx",
        "raise OSError(28, 'No space left on device')",
        "%%sandbox # not bash\nprint('''é\n%sandbox b''')",
        "%%sandbox bsh\nprint('ran')",
    ).encode("cp1252"),
    ".teacher/docx.py": "",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("class"), CLASS)
    out = folder / "out"
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as table:
        patch.chdir(folder / ".teacher")
        patch.setattr(logging.getLogger("nb_sandbox"), "handlers", [logging.StreamHandler(table)])
        status = run(folder, folder / "gone.py", "-o", out, "-j", 1, max_output="100k", memory="1g")
    entries = {str(Path(each["file"]).relative_to(folder)): each for each in summary(out)}
    return SimpleNamespace(
        folder=folder, out=out, status=status, entries=entries, table=table.getvalue()
    )


def test_each_file_has_its_own_status_and_copy(graded):
    assert {name: (each["status"], each["copy"]) for name, each in graded.entries.items()} == {
        "ann/hw.ipynb": ("ok", "ann/hw.ipynb"),
        "bob/hw.ipynb": ("crashed", "bob/hw.ipynb"),
        "cy/hw.ipynb": ("error", "cy/hw.ipynb"),
        "main.py": ("ok", "main.py.ipynb"),
        "main.sh": ("error", "main.sh.ipynb"),
        "broken.ipynb": ("unreadable", None),
        "gone.py": ("unreadable", None),
    }
    assert graded.status == 1
    assert "Exited with status 4. no" in graded.table
    assert (graded.folder / "ann/hw.ipynb").read_text() == CLASS["ann/hw.ipynb"]


def test_a_copy_shows_what_a_notebook_would(graded):
    _, prose, value, bash, rich, cleared, expected, skipped = cells_of(graded.out / "ann/hw.ipynb")
    assert prose.source == "# Answer"
    assert (printed(value), value.outputs[1].data) == ("hi\n", {"text/plain": "21"})
    assert value.execution_count == value.outputs[1].execution_count == 2
    assert printed(bash) == "3\n"
    assert rich.outputs[0].data == {"text/plain": "'c'"}
    assert "<b>b</b>" in rich.outputs[1].data["text/html"]
    assert "alert" in rich.outputs[1].data.pop(PAGE)["html"]
    assert "alert" not in str(rich.outputs)
    assert printed(cleared) == "kept\n"
    assert expected.outputs[0].ename == "ZeroDivisionError"
    assert (skipped.outputs, skipped.execution_count) == ([], None)


def test_the_cells_after_an_error_a_flood_and_a_crash_still_run(graded):
    fresh, _, flood, crash, after = cells_of(graded.out / "bob/hw.ipynb")
    assert "[]\n" in printed(fresh)
    text = printed(flood)
    assert text.startswith("2500" * 100)
    assert text.endswith("2999\n")
    assert "characters left out" in text
    assert len(text) < 11_000
    assert "exited with status 3" in printed(crash)
    assert printed(after) == "after\n"
    entry = graded.entries["bob/hw.ipynb"]
    assert (entry["cells_run"], entry["cells_failed"], entry["truncated"]) == (5, 2, True)
    assert entry["failures"][0] == {"cell": 2, "status": "error", "message": "ValueError: =1+1;@x"}


def test_a_script_runs_as_a_program(graded):
    (cell,) = cells_of(graded.out / "main.py.ipynb")
    assert "__main__ /workspace/main.py é\n" in printed(cell)


@pytest.mark.needs(scope.TIME)
def test_a_script_shows_its_plots_in_order(tmp_path):
    plot = "import matplotlib.pyplot as plt, lib\nfor n in 1, 2:\n"
    plot += "    plt.figure(figsize=(n, 1)).add_artist(plt.Rectangle((0, 0), 1, 1)); plt.show()"
    write(tmp_path, {"a.py": plot, "lib/lib.py": ""})
    settings = {"mounts": [tmp_path / "lib"], "env": {"PYTHONPATH": "/workspace/lib"}}
    assert run(tmp_path / "a.py", "-o", tmp_path / "out", **settings) == 0
    (cell,) = cells_of(tmp_path / "out/a.py.ipynb")
    images = [output.data["image/png"] for output in cell.outputs if "data" in output]
    narrow, wide = (dimensions(image)[0] for image in images)
    assert narrow < wide


def test_the_csv_says_what_the_json_does(graded):
    with open(graded.out / "summary.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["file"], row["status"], row["format_version"]) for row in csv.DictReader(file)]
    assert rows == [(each["file"], each["status"], "1") for each in graded.entries.values()]


def test_the_timeout_bounds_a_whole_file(tmp_path):
    naps = ["import time; time.sleep(0.2)"] * 20
    write(tmp_path, {"naps.ipynb": notebook(*naps), "loop.sh": "printf go; sleep 600"})
    assert run(tmp_path, "-o", tmp_path / "out", "-j", 2, timeout=0.5) == 1
    loop, napping = summary(tmp_path / "out")
    assert loop["status"] == napping["status"] == "timeout"
    assert napping["cells_run"] <= 3
    assert "Allow longer with --timeout" in loop["message"]
    assert "Stopped after 0.5 s" in printed(cells_of(tmp_path / "out/loop.sh.ipynb")[0])


def test_a_cell_is_read_as_the_magic_reads_it(graded):
    *_, python, unclear = cells_of(graded.out / "cy/hw.ipynb")
    assert "é\n%sandbox b\n" in printed(python)
    assert printed(unclear).startswith("nb-sandbox: This cell was not run")


def test_a_guessed_encoding_is_told_in_the_copy_and_to_the_teacher(graded):
    assert "--encoding" in printed(cells_of(graded.out / "cy/hw.ipynb")[0])
    (warning,) = (line for line in graded.table.splitlines() if "--encoding" in line)
    assert warning.startswith(str(graded.folder / "cy/hw.ipynb"))


def test_advice_names_flags_and_none_of_the_teachers_files(graded):
    module, disk, *_ = cells_of(graded.out / "cy/hw.ipynb")
    assert "--memory 2g\n" in printed(disk)
    assert "--packages python-docx" in printed(module)
    assert "docx.py" not in printed(module)
    assert "add --per-student" in graded.table


def test_a_notebook_can_stop_at_its_first_error(tmp_path):
    write(tmp_path, {"a.ipynb": notebook("%%sandbox bash\nfalse", "1")})
    assert run(tmp_path, "-o", tmp_path / "out", "--stop-on-error") == 1
    assert summary(tmp_path / "out")[0]["cells_run"] == 1


def test_a_script_is_not_written_over_a_mounted_file(tmp_path):
    write(
        tmp_path, {"data/a.py": "mine", "data/lib.py": "N = 7", "a.py": "import lib; print(lib.N)"}
    )
    mounts = [f"{tmp_path}/data:/workspace:rw"]
    assert run(tmp_path / "a.py", "-o", tmp_path / "out", mounts=mounts) == 0
    assert "7\n" in printed(cells_of(tmp_path / "out/a.py.ipynb")[0])
    assert (tmp_path / "data/a.py").read_text() == "mine"


def test_with_no_engine_there_is_one_error_and_nothing_runs(tmp_path):
    write(tmp_path, {"a.sh": f"touch {tmp_path}/canary"})
    with pytest.raises((EngineError, PolicyError), match="nothing-such"):
        run(tmp_path, "-o", tmp_path / "out", engine="nothing-such")
    assert not (tmp_path / "canary").exists()


@pytest.mark.needs(scope.TIME)
def test_ctrl_c_stops_all_and_writes_what_finished(tmp_path):
    slow = "echo begun; touch marks/$$; sleep 600"
    write(tmp_path, {"1.sh": "echo done", "2.sh": slow, "3.sh": slow})
    (tmp_path / "marks").mkdir()
    flags = ["--engine", "bubblewrap", "--mounts", "marks:/workspace/marks:rw", "-j", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "nb_sandbox", "run", *flags, "."],
        cwd=tmp_path,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            until(lambda: list((tmp_path / "marks").iterdir()) or command.poll() is not None, 90)
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == 130
        finally:
            command.kill()
    out = tmp_path / "executed"
    assert [each["status"] for each in summary(out)] == ["ok", "interrupted", "not_run"]
    assert "begun\n" in printed(cells_of(out / "2.sh.ipynb")[0])
