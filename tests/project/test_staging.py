"""An apply that fails or is killed leaves the folder whole."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nb_sandbox.errors import TransferError
from nb_sandbox.project import staging
from nb_sandbox.system import files
from tests.support import scope

from .conftest import listed, tree, write

STORED = Path(__file__).parents[1] / "stored"
EDITS = "echo 3,4 >> sales.csv; mkdir -p new/deep; echo x > new/deep/x.txt; rm -r data; >z.txt"
KILLED = """
import os, sys
from nb_sandbox import Sandbox
box = Sandbox(project=sys.argv[1], state_dir=sys.argv[2], engine="bubblewrap")
box.shell(sys.argv[3]).check()
rename = os.rename
os.rename = lambda old, new: os.kill(os.getpid(), 9) if "z.txt" in new else rename(old, new)
box.apply()
"""


def told(result):
    return [each.text for each in result.notice_data if each.code == "apply_cut_short"]


def named_in(text, words):
    return tree(Path(text.partition(f"{words} is in ")[2].split()[0].rstrip(".")))


def test_a_failure_or_a_kill_at_any_rename_leaves_the_host_as_it_was(make_one, root, monkeypatch):
    box, before, rename = make_one(project=root), tree(root), os.rename
    box.shell(EDITS).check()
    for step, is_killed in itertools.product(range(1, 7), (False, True)):
        count = itertools.count(1)

        def failing(old, new, step=step, count=count):
            if next(count) == step:
                raise OSError(28, "No space left on device", new)
            rename(old, new)

        with monkeypatch.context() as patch, pytest.raises(TransferError, match="No space"):
            patch.setattr(os, "rename", failing)
            if is_killed:
                patch.setattr(staging.Staging, "close", lambda *_: None)
            box.apply()
        assert len(told(box.shell("true"))) == is_killed
        assert tree(root) == before and not (root / "new").exists() and len(box.changes()) == 4

    def to_another_disk(old, new):
        if "backups" in str(new):
            raise OSError(18, "Invalid cross-device link")
        rename(old, new)

    monkeypatch.setattr(os, "rename", to_another_disk)
    assert tree(box.apply().backup) == {
        path: before[path] for path in ("sales.csv", "data/raw.txt")
    }
    assert not list(root.glob(".*")) and not os.listdir(f"{box.policy.state_dir}/applying")


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("then", ["edited", "renamed", "above"])
def test_any_sandbox_undoes_a_killed_apply_and_keeps_its_files(make_one, root, tmp_path, then):
    root, state = shutil.copytree(root, tmp_path / "top/project"), tmp_path / "state"
    wanted = tree(root)
    assert subprocess.call([sys.executable, "-c", KILLED, root, state, EDITS]) == -9
    assert (root / "new/deep/x.txt").exists() and not (root / "data/raw.txt").exists()
    kept = {"sales.csv": b"a,b\n1,2\n3,4\n", "new/deep/x.txt": b"x\n", "z.txt": b""}
    if then == "edited":
        write(root, {"sales.csv": "the user's"})
        wanted["sales.csv"] = b"the user's"
        del kept["sales.csv"]
    elif then == "renamed":
        root = root.rename(root.with_name("renamed"))
    box = make_one(project=root.parent if then == "above" else root, state_dir=state)
    (text,) = told(box.shell("true"))
    assert tree(root) == wanted and not box.changes() and named_in(text, "writing") == kept
    if then == "edited":
        assert "edited since then stays: sales.csv." in text
        assert named_in(text, "deleted") == {"sales.csv": b"a,b\n1,2\n"}


def test_an_apply_that_still_runs_is_left_alone(root, tmp_path):
    with staging.begin(str(tmp_path), root) as (stage, _):
        write(Path(stage.new), {"a.txt": "a"})
        assert not staging.recover(str(tmp_path), root) and tree(Path(stage.new))


def test_many_files_are_flushed_at_once_before_any_takes_its_place(make_one, root, monkeypatch):
    box, flushed, sync_all = make_one(project=root), [], files.sync_all
    box.shell("touch {1..100}.txt").check()

    def noted(paths):
        sync_all(paths)
        if not (root / "1.txt").exists():
            flushed.extend(os.path.basename(path) for path in paths)

    monkeypatch.setattr(files, "sync_all", noted)
    assert {change.path for change in box.apply().changes} < set(flushed)


@pytest.mark.parametrize("sample", ["applying-1", "project-applying-1"])
def test_a_stored_journal_is_honoured_and_one_in_the_folder_alone_is_not(
    make_one, tmp_path, sample
):
    top = shutil.copytree(STORED / sample, tmp_path / "stored")
    for file in (top / "state").rglob("*.json"):
        file.write_text(file.read_text().replace("/tmp/stored", str(top)))
    strangers = shutil.copytree(top / "course", tmp_path / "strangers")
    before = tree(strangers)
    assert not staging.recover(str(top / "state"), strangers) and tree(strangers) == before

    box = make_one("stored", project=top / "course", state_dir=top / "state")
    (text,) = told(box.shell("true"))
    assert tree(top / "course") == {"gone.txt": b"gone\n", "notes.txt": b"one\n"}
    assert named_in(text, "writing") == {"notes.txt": b"one\ntwo\n"}
    if sample == "project-applying-1":
        assert listed(box) == {"gone.txt": "deleted", "notes.txt": "changed"}
