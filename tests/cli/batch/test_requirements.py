import pytest

from nb_sandbox.cli.command import main
from tests.repo.conftest import write
from tests.support import scope, servers

from .conftest import notebook, scores

FILES = {
    "class/ann/hw.py": "# /// script\n# dependencies = ['other']\n# ///\nfrom tiny import VERSION",
    "class/bob/hw.ipynb": notebook("from tiny import VERSION"),
    "class/bob/requirements.txt": "other",
    "mine.py": "# /// script\n# dependencies = ['tiny==1.0']\n# ///",
    "tests.py": "def test(student): assert student.VERSION == '1.0'",
}
GRADE = ["run", "--engine=bubblewrap", "-j2", "class", "--per-student", "--tests=tests.py"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("flag", ["--requirements=mine.py", "--packages=tiny"])
def test_a_class_shares_one_build_of_the_teachers_requirements(flag, tmp_path, monkeypatch):
    with servers.Index() as index:
        name, content = servers.wheel("tiny")
        index.add(name, content)
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        assert main([*GRADE, flag]) == 0
    asked = [request.path for request in index.requests]
    assert asked.count("/simple/tiny/") == 1 and "/simple/other/" not in asked
    assert [tests["test"]["score"] for tests in scores(tmp_path / "executed").values()] == [1, 1]


def test_a_class_takes_no_requirements_that_were_only_found(capsys):
    assert main([*GRADE, "--requirements"]) == 2
    assert "could be a student's" in capsys.readouterr().err


def test_the_flag_takes_no_script_in_silence(capsys):
    assert main(["run", "--requirements", "mine.py"]) == 2
    assert "--requirements mine.py mine.py" in capsys.readouterr().err
    main(["run", "--requirements", "mine.py", "missing.py"])
    assert "mine.py only gives the requirements" in capsys.readouterr().err
