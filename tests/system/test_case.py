"""Names that differ only in case, on a disk that can't tell them apart."""

import os
import tempfile
from pathlib import Path

import pytest

from nb_sandbox import system
from nb_sandbox.errors import TransferError
from nb_sandbox.storage import checkpoint_file
from tests.project.conftest import listed, tree, write
from tests.support import caseless

ON_LINUX = pytest.mark.slow if system.LINUX else ()


@pytest.fixture(scope="module", params=[pytest.param("caseless", marks=ON_LINUX)])
def disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    if system.LINUX:
        with caseless.disk(folder) as mounted:
            yield mounted
    else:
        yield folder


@pytest.fixture
def folder(disk):
    folder = Path(tempfile.mkdtemp(dir=disk))
    write(folder, {"data.csv": "mine", "lib/util.txt": "mine"})
    assert (folder / "DATA.CSV").exists()
    return folder


def test_a_download_keeps_the_first_of_two_twins_and_says_so(make_one, folder, caplog):
    box = make_one()
    box.shell("mkdir -p o/D o/d; echo 1 > o/A; echo 2 > o/a; touch o/D/x o/d/y")
    box.download("o", folder / "o")
    assert tree(folder / "o") == {"A": b"1\n", "D/x": b""}
    assert "tell it from another): a, d." in caplog.text


@pytest.mark.parametrize("made", ["o/Data.csv", "o/LIB/util.txt", "o/LIB/new.txt"])
def test_a_download_replaces_nothing_under_another_spelling(make_one, folder, made):
    box, before = make_one(), tree(folder)
    box.write_file(made, "theirs")
    with pytest.raises(TransferError, match="spelled differently"):
        box.download("o", folder, overwrite=True)
    box.write_file("Data.csv", "theirs")
    for local in (folder, f"{folder}/"):
        with pytest.raises(TransferError, match="spelled differently"):
            box.download("Data.csv", local, overwrite=True)
    assert tree(folder) == before


def test_apply_refuses_another_spelling_and_loses_nothing(make_one, folder):
    box, before = make_one(project=folder), tree(folder)
    box.shell("mkdir LIB; echo theirs | tee Data.csv LIB/new.txt x.txt X.txt").check()
    for paths in (["Data.csv"], ["LIB"], ["x.txt", "X.txt"]):
        with pytest.raises(TransferError, match=r"this disk takes .* Rename it in the sandbox"):
            box.apply(*paths, overwrite=True)
    assert tree(folder) == before and len(listed(box)) == 4
    box.remove()
    (backup,) = Path(box.policy.state_dir).glob(f"backups/*-{folder.name}-unapplied-*")
    assert list(tree(backup).values()) == [b"theirs\n"] * 4


def test_a_checkpoint_is_not_replaced_under_another_spelling(folder):
    write(folder, {"good.zip": "saved"})
    assert checkpoint_file.path_of(folder, "good").read_text() == "saved"
    with pytest.raises(TransferError, match="another checkpoint"):
        checkpoint_file.path_of(folder, "Good")


def test_a_change_of_case_alone_is_applied(make_one, folder):
    box = make_one(project=folder)
    box.shell("mv data.csv Data.csv").check()
    box.apply("data.csv", "Data.csv")
    assert sorted(os.listdir(folder)) == ["Data.csv", "lib"] and not listed(box)
    assert (folder / "Data.csv").read_text() == "mine"
