"""``--per-student``: folders and zips, as course systems and hostile students make them."""

import stat
import struct
import zipfile

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.cli.batch import submission
from nb_sandbox.cli.batch.inside import unpack
from nb_sandbox.cli.batch.submission import Unreadable
from tests.conftest import settings_for
from tests.repo.conftest import write

from .conftest import cells_of, notebook, printed, run, summary, zipped

SHOW = """import helper, os
print(helper.NAME, open('data/own.csv').read(), open('data/all.csv').read())
"""
LOOK = """found = os.walk(os.path.expanduser('~/submission'))
print(sorted(name for _, _, names in found for name in names if '.pyc' not in name))
"""


@pytest.mark.core
def test_each_student_has_their_own_files_and_the_teachers(settings, tmp_path, capsys):
    bob = {
        "hw 1\\main.py": SHOW,
        "hw 1\\helper.py": "NAME = 'bob'",
        "hw 1\\data\\own.csv": "b",
        "hw 1\\data\\all.csv": "mine",
        "__MACOSX/hw 1/._main.py": "\0",
    }
    files = {
        "class/ann/hw.ipynb": notebook(SHOW + LOOK),
        "class/ann/helper.py": "NAME = 'ann'",
        "class/ann/data/own.csv": "a",
        "class/Bøb O'Neil_7_assignsubmission_file_/-final (2).zip": zipped({"in.zip": zipped(bob)}),
        "class/cy.rar": "Rar!",
        "data/all.csv": "shared",
    }
    write(tmp_path, files)
    out = tmp_path / "out"
    run(tmp_path / "class", "--per-student", "-o", out, **settings, mounts=[tmp_path / "data"])
    assert {entry["student"]: entry["status"] for entry in summary(out)} == {
        "Bøb O'Neil_7": "ok",
        "ann": "ok",
        "cy.rar": "unreadable",
    }
    seen = "ann a shared\n['all.csv', 'helper.py', 'hw.ipynb', 'own.csv']\n"
    assert seen in printed(cells_of(out / "ann.ipynb")[0])
    assert "bob b mine\n" in printed(cells_of(out / "Bøb O'Neil_7.ipynb")[0])
    assert "whole class" not in capsys.readouterr().out


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("bubblewrap")) as box:
        yield box


@pytest.fixture
def bring(box, tmp_path):
    def bring(content):
        box.shell("rm -rf ~/submission").check()
        write(tmp_path, {"a.zip": content})
        return submission.bring_in(box, tmp_path / "a.zip", "", None)

    return bring


def test_nothing_in_an_archive_lands_outside_its_folder(box, bring, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    names = {link: "/tmp", "link/a": "", "../../b": "", f"{tmp_path}/c": "", "hw.py": "1"}
    # As macOS writes a name: decomposed UTF-8, with no flag that says so.
    content = zipped({**names, "eXX.csv": ""}).replace(b"eXX.csv", "e\u0301.csv".encode())
    folder = bring(content).folder
    listed = box.shell("find . -type f -o -type l", cwd=folder).stdout.split()
    assert sorted(listed) == sorted(["./link/a", "./b", f".{tmp_path}/c", "./hw.py", "./é.csv"])
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def with_header(offset, value):
    content = bytearray(zipped({"hw.py": "1"}))
    struct.pack_into("<I", content, content.index(b"PK\1\2") + offset, value)
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"not a zip", "can't be unpacked"),
        (with_header(24, 2 << 30), "more than the limit of 1 GB"),
        (with_header(8, 1), "has a password"),
        (zipped({"essay.pdf": ""}), "holds no .ipynb"),
        (
            zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({"a.py": "1"})})})}),
            "holds no",
        ),
        (zipped({"hw.ipynb": "{"}), "hw.ipynb: It is no notebook"),
    ],
    ids=["garbage", "bomb", "password", "no code", "too deep", "broken notebook"],
)
def test_an_archive_that_cannot_run_says_why(bring, content, reason):
    with pytest.raises(Unreadable, match=reason):
        bring(content)


def test_a_link_brings_in_none_of_the_teachers_files(box, tmp_path):
    write(tmp_path, {"tests.py": "canary", "ann/hw.py": "1"})
    (tmp_path / "ann/look.py").symlink_to(tmp_path / "tests.py")
    (tmp_path / "ann/up").symlink_to("..")
    (tmp_path / "bob").symlink_to(tmp_path)
    box.shell("rm -rf ~/submission").check()
    assert submission.bring_in(box, tmp_path / "ann", "", None).name == "hw.py"
    assert "canary" not in box.shell("cat ~/submission/*.py ~/submission/up/*.py").stdout
    with pytest.raises(Unreadable, match="a link"):
        submission.bring_in(box, tmp_path / "bob", "", None)


@pytest.mark.parametrize(
    ("names", "pattern", "chosen"),
    [
        (["hw.ipynb", "Untitled1.ipynb", "hw-Copy1.ipynb", "old/hw.ipynb", "a.py"], "", "hw.ipynb"),
        (["a/Untitled.ipynb", "a/.ipynb_checkpoints/x.ipynb"], "", "a/Untitled.ipynb"),
        (["hw.py", "helper.py", "env/pyvenv.cfg", "env/a.ipynb"], "", "hw.py"),
        (["notes.ipynb", "src/HW1.py"], "hw*.py", "src/HW1.py"),
        (["renamed.ipynb"], "hw.ipynb", "renamed.ipynb"),
    ],
)
def test_the_file_to_run_is_found(tmp_path, names, pattern, chosen):
    write(tmp_path, dict.fromkeys(names, "from helper import area"))
    assert unpack.choose(str(tmp_path), pattern) == str(tmp_path / chosen)


def test_two_notebooks_are_not_chosen_between(tmp_path):
    write(tmp_path, {"a.ipynb": "", "b.ipynb": ""})
    with pytest.raises(unpack.UnpackError, match=r"a.ipynb, b.ipynb\). Name one with --main"):
        unpack.choose(str(tmp_path), "")


def test_files_of_one_name_are_told_apart_as_main_takes_them(tmp_path):
    write(tmp_path, {"x/ann/hw.ipynb": "", "x/bob/hw.ipynb": ""})
    with pytest.raises(unpack.UnpackError, match=r"\(ann/hw.ipynb, bob/hw.ipynb\)"):
        unpack.choose(str(tmp_path), "")
    assert unpack.choose(str(tmp_path), "bob/hw.ipynb") == str(tmp_path / "x/bob/hw.ipynb")


def test_a_whole_class_in_one_zip_is_not_taken_for_a_student_in_silence(tmp_path, capsys):
    # Only the shallowest file runs, and it runs cleanly.
    students = {"ann/hw.py": "1", "bob/hw/hw.py": "1"}
    write(tmp_path, {"class.zip": zipped(students)})
    flags = ["--per-student", "-o", tmp_path / "out"]
    assert run(tmp_path / "class.zip", *flags, allow_commands="python") == 0
    assert "If it is a whole class, unpack it" in capsys.readouterr().out


def test_a_folder_or_a_zip_that_is_too_large_is_not_sent(box, tmp_path, monkeypatch):
    write(tmp_path, {"many/a/1": "", "many/a/2": "", "large/a/1": "x" * 11, "large.zip": "x" * 11})
    monkeypatch.setattr(submission, "MAX_FILES", 2)
    monkeypatch.setattr(submission, "MAX_BYTES", 10)
    for name in ("many", "large", "large.zip"):
        with pytest.raises(Unreadable, match="over the limit"):
            submission.bring_in(box, tmp_path / name, "", None)
