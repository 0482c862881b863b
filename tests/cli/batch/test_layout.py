from pathlib import Path

import pytest

from nb_sandbox.cli.batch import copies, layout, summary
from nb_sandbox.errors import PolicyError
from tests.repo.conftest import write


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_of_the_same_name_are_kept_apart():
    names = ["c/a/hw.ipynb", "c/b/hw.ipynb", "c/b/HW.ipynb", "c/b/hw.py", "c/b/hw.py.ipynb"]
    planned = layout.plan([*names, "./c/b/../a/hw.ipynb"], Path("out"))
    expected = ["a/hw", "b/hw", "b/HW-2", "b/hw.py", "b/hw.py-2"]
    assert list(planned.values()) == [Path(f"{name}.ipynb") for name in expected]


@pytest.mark.parametrize(
    "files",
    [{"out/hw.ipynb": "{}"}, {"out/summary.csv": "name,grade"}, {"out/summary.json": "{}"}],
)
def test_a_file_of_the_users_is_never_overwritten(tmp_path, files):
    write(tmp_path, files)
    with pytest.raises(PolicyError, match="would be overwritten"):
        layout.plan(["hw.ipynb"], Path("out"))


def test_an_earlier_run_is_replaced_unless_it_is_what_runs(tmp_path):
    earlier = {
        "hw.ipynb": copies.notebook([]),
        "summary.csv": summary.as_csv([]),
        "summary.json": summary.as_json([]),
    }
    write(tmp_path / "out", earlier)
    write(tmp_path, {"hw.ipynb": "{}"})
    assert layout.plan(["."], Path("out")) == {Path("hw.ipynb"): Path("hw.ipynb")}
    with pytest.raises(PolicyError, match="would be overwritten"):
        layout.plan(["out/hw.ipynb"], Path("out"))


def test_a_folder_with_nothing_to_run_is_an_error():
    with pytest.raises(PolicyError, match="There is no"):
        layout.plan(["."], Path("out"))


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/ann").symlink_to(tmp_path)
    with pytest.raises(OSError, match="leads out"):
        layout.write(Path("out"), "ann/hw.ipynb", b"")
