"""The recipe in docs/grading.md, as it is written there."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import settings_for
from tests.repo.conftest import write
from tests.support import nbgrader_course, scope
from tests.support.kernel import environment

RECIPE = (Path(__file__).parents[2] / "docs/grading.md").read_text().partition("## nbgrader")[2]


@pytest.mark.needs(scope.TIME)
def test_nbgrader_grades_in_sandboxes_and_leaves_none_behind(tmp_path):
    course, state = tmp_path / "course", tmp_path / "state"
    tests = {
        "total": ("assert total() == 5", 3),
        "writes": ("open('result.txt', 'w').close()", 1),
        "apart": (f"import os; assert not os.path.exists({str(course)!r})", 1),
    }
    solutions = {"ann": "from helper import total", "bob": "def total(): quit()"}
    nbgrader_course.create(course, tests, solutions)
    helper = "def total(): return int(open('own.txt').read()) + int(open('given.txt').read())"
    files = {"submitted/ann/ps1/helper.py": helper, "submitted/ann/ps1/own.txt": "2"}
    write(course, {**files, "source/ps1/given.txt": "3"})

    env = os.environ | environment({**settings_for("bubblewrap"), "state_dir": state})
    env["JUPYTER_DATA_DIR"] = str(tmp_path / "jupyter")
    setup, autograde = map(
        shlex.split, re.findall(r"```sh\n(.*?)```", RECIPE, re.S)[0].splitlines()
    )
    subprocess.run([sys.executable, "-m", "nb_sandbox", *setup[1:]], env=env, check=True)
    nbgrader_course.nbgrader(course, *autograde[1:], env=env)

    assert nbgrader_course.scores(course) == {"ann": 5, "bob": 2}
    assert not (course / "autograded/ann/ps1/result.txt").exists()
    assert "%sandbox" not in (course / "autograded/ann/ps1/hw.ipynb").read_text()
    assert list(state.glob("*/*")) == []
