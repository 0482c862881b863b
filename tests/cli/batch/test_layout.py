from pathlib import Path

import pytest

from nb_sandbox.cli.batch import summary
from nb_sandbox.cli.batch.layout import Layout
from nb_sandbox.errors import PolicyError
from tests.repo.conftest import write


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(*given, earlier=(), per_student=False, tests=None):
    return Layout(Path("out"), list(earlier), per_student, tests).plan(list(given))


def copies(rows):
    return [row.copy.removesuffix(".ipynb") for row in rows]


def test_files_of_the_same_name_are_kept_apart(tmp_path):
    write(tmp_path, {"c/a/hw.ipynb": "", "c/b/hw.py": ""})
    names = ["c/a/hw.ipynb", "c/b/hw.ipynb", "c/b/HW.ipynb", "c/b/hw.py", "c/b/hw.py.ipynb"]
    planned = plan(*names, "./c/b/../a/hw.ipynb")
    assert copies(planned) == ["a/hw", "b/hw", "b/HW-2", "b/hw.py", "b/hw.py-2"]


def test_a_file_that_runs_alone_later_is_named_as_in_the_class(tmp_path):
    write(tmp_path, {"c/ann/hw.py": "", "c/bob/hw.py": ""})
    earlier = plan("c")
    write(tmp_path, {"c/late/hw.py": ""})
    assert copies(plan("c/bob/hw.py", earlier=earlier)) == ["bob/hw.py"]
    assert copies(plan("c/late", earlier=earlier)) == ["late/hw.py"]


def test_results_and_the_tests_are_no_submissions(tmp_path):
    files = {"executed/hw.ipynb": "", "executed/summary.json": summary.as_json([])}
    write(tmp_path, {**files, "out/a.py": "", "__MACOSX/a.py": "", "tests.py": "", "hw.py": ""})
    assert copies(plan(".", tests=tmp_path / "tests.py")) == ["hw.py"]
    assert copies(plan(".", tests=tmp_path / "tests.py", per_student=True)) == ["hw"]


def test_each_student_has_one_name(tmp_path):
    names = ["Ann Lee_17_assignsubmission_file_/hw.py", "bob/hw.py", "bob/helper.py", "Bob.ZIP"]
    names += ["c.d/hw.py", "eve.rar", "fay.ipynb", ".DS_Store", "__MACOSX/bob/hw.py"]
    write(tmp_path / "c", dict.fromkeys(names, ""))
    students = [row.entry.student for row in plan("c", per_student=True)]
    assert students == ["Ann Lee_17", "Bob", "bob-2", "c.d", "eve.rar", "fay"]
    assert copies(plan("c/bob", "c/c.d", per_student=True)) == ["bob", "c.d"]


def test_a_student_keeps_a_row_and_never_takes_anothers(tmp_path):
    write(tmp_path, {"c/ann/hw.py": "", "c/bob.zip": "", "d/ann/hw.py": ""})
    later = {"earlier": plan("c", per_student=True), "per_student": True}
    (tmp_path / "c/bob.zip").unlink()
    write(tmp_path, {"c/bob/hw.py": "", "c/bob/helper.py": ""})
    assert copies(plan("c/bob", **later)) == ["bob"]
    assert copies(plan("d", **later)) == ["ann-2"]


def test_a_folder_with_nothing_to_run_is_an_error():
    with pytest.raises(PolicyError, match="There is no"):
        plan(".")


@pytest.mark.parametrize("given", [["clas"], ["gone.py"], ["hw.py", "clas"]])
def test_a_mistyped_name_runs_nothing(tmp_path, given):
    write(tmp_path, {"hw.py": ""})
    with pytest.raises(PolicyError, match="doesn't exist"):
        plan(*given)
