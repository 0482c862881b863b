"""Accidents around a project, after which the user's files and changes must still be there."""

import os
import shutil
import time
from concurrent import futures
from pathlib import Path

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.checkpoints import checkpoints, loading
from nb_sandbox.client import project as requests
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.errors import TransferError
from nb_sandbox.project import folder, staging
from nb_sandbox.runtime.front_end import FrontEnd
from nb_sandbox.storage import inventory
from tests.support import scope

from .conftest import listed, tree, write

CRASHES_ONCE_TOLD = """
class Fragile:
    def __reduce__(self):
        return exec, ("import os; os.path.exists('/tmp/crash') and os.abort()",)
fragile = Fragile()
"""


def copy_named_in(warning):
    assert " is in " in str(warning)
    return tree(Path(str(warning).partition(" is in ")[2]))


def test_files_that_the_engine_has_lost_do_not_read_as_deleted(make_one, root):
    box, before = make_one("lost", project=root), tree(root)
    box.shell("echo work > new.txt").check()
    box.stop()
    # As after docker volume prune.
    shutil.rmtree(box._runtime.store.folder / "storage/workspace")
    assert not box.apply().changes and tree(root) == before
    result = box.shell("cat helper.py")
    assert result.stdout == "RATE = 1\n"
    assert any(
        each.code == "project_copied_again" and "new.txt" in each.text
        for each in result.notice_data
    )
    box.shell("rm -r ./*").check()
    box.save("empty")
    for step in Sandbox.stop, lambda box: box.load("empty"):
        step(box)
        assert listed(box) == dict.fromkeys(before, "deleted")


@pytest.mark.parametrize("ending", [Sandbox.reset, Sandbox.remove])
def test_an_interrupted_erasure_does_not_read_as_deletions(make_one, root, monkeypatch, ending):
    box = make_one("half-erased", project=root).start()

    def interrupted(engine, storage):
        (storage.folder / "workspace/sales.csv").unlink()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BubblewrapEngine, "erase", interrupted)
        ending(box)
    assert not box.changes() and box.read_file("sales.csv") == b"a,b\n1,2\n"


def test_an_interrupted_withdrawal_does_not_read_as_deletions(make_one, root, monkeypatch):
    box, update = make_one(project=root), requests.update
    box.shell("echo work > new.txt; rm helper.py").check()

    def interrupted(*args):
        update(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(requests, "update", interrupted)
        box.configure(project=None)
    assert listed(box) == {"helper.py": "deleted", "new.txt": "added"}


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("accident", ["revoked", "moved"])
def test_dropped_changes_are_copied_though_the_project_is_out_of_reach(
    make_one, root, caplog, accident, running
):
    box = make_one("out-of-reach", project=root)
    box.shell("echo work > sales.csv; rm helper.py").check()
    box.configure(project=None) if accident == "revoked" else root.rename(root.with_name("moved"))
    if not running:
        box.stop()
    box.remove()
    assert "dropped: helper.py, sales.csv. A copy of them" in caplog.messages[-1]
    assert copy_named_in(caplog.messages[-1]) == {"sales.csv": b"work\n"}


def test_two_backups_in_one_second_never_share_a_folder(root, tmp_path, monkeypatch):
    drawn = iter([b"a", b"a", b"b"])
    with monkeypatch.context() as patch:
        patch.setattr(time, "strftime", lambda pattern: "the-same-second")
        patch.setattr(os, "urandom", lambda size: next(drawn) * size)
        staging.new_backup_folder(tmp_path, root, "unapplied").mkdir()
        second = staging.new_backup_folder(tmp_path, root, "unapplied")
    assert not second.exists()


def test_a_load_in_a_notebook_keeps_the_changes_that_its_checkpoint_lacks(make_one, root, tmp_path):
    warnings, backups = [], tmp_path / "state/backups"
    front_end = FrontEnd.for_notebook(warn=warnings.append)
    box = make_one("loaded", project=root, state_dir=backups.parent, _front_end=front_end)
    box.shell("echo saved | tee out/same.txt sales.csv").check()
    box.save("early")
    box.load("early")
    assert not warnings and not list(backups.iterdir())
    box.shell("echo later | tee data/new.txt sales.csv; rm helper.py").check()
    box.restart()
    box.load("early")
    (warning,) = warnings
    assert warning.code == "changes_dropped" and "dropped: data/new.txt, sales.csv." in warning.text
    assert copy_named_in(warning) == {"data/new.txt": b"later\n", "sales.csv": b"later\n"}
    assert listed(box) == {"out/same.txt": "added", "sales.csv": "changed"}


def test_a_load_that_fails_drops_no_change_and_leaves_no_copy(make_one, root, tmp_path):
    warnings, backups = [], tmp_path / "state/backups"
    front_end = FrontEnd.for_notebook(warn=warnings.append)
    box = make_one(project=root, state_dir=backups.parent, _front_end=front_end)
    box.run(CRASHES_ONCE_TOLD).check()
    box.save("early")
    box.shell("echo later > new.txt; touch /tmp/crash").check()
    with pytest.raises(TransferError, match="nothing was changed"):
        box.load("early")
    assert listed(box) == {"new.txt": "added"} and not warnings and not list(backups.iterdir())


def test_apply_has_each_file_on_the_disk_before_it_takes_its_place(make_one, root, monkeypatch):
    box, before, synced, fsync = make_one(project=root), tree(root), set(), os.fsync
    box.shell("echo work | tee new.txt sales.csv").check()

    def noted(fd):
        if (root / "sales.csv").read_bytes() == before["sales.csv"]:
            synced.add(os.fstat(fd).st_ino)
        fsync(fd)

    monkeypatch.setattr(os, "fsync", noted)
    box.apply()
    assert {(root / name).stat().st_ino for name in ("new.txt", "sales.csv")} <= synced


@pytest.mark.parametrize("how", ["load", "job"])
def test_prune_knows_of_changes_that_no_cell_made(make_one, root, tmp_path, how):
    box = make_one("unseen", project=root, state_dir=tmp_path / "state")
    if how == "load":
        box.write_file("work.txt", "work")
        box.load(box.save("work"))
    else:
        box.spawn("echo work > work.txt").wait()
        box.stop()
    assert [item.unapplied for item in inventory.items(box.policy.state_dir, False)] == [1]


def test_what_was_applied_is_not_counted_as_still_to_copy(make_one, root):
    box = make_one(project=root, disk="8m")
    box.write_file("model.npy", bytes(5 << 20))
    assert box.apply().changes
    box.restart()
    assert box.shell("wc -c < model.npy").stdout == f"{5 << 20}\n"


def test_an_apply_that_takes_the_project_past_a_limit_still_reports(make_one, root, monkeypatch):
    monkeypatch.setattr(folder, "MAX_FILES", 10)
    box = make_one(project=root)
    box.shell("touch {1..10}.txt; echo new > sales.csv").check()
    assert tree(box.apply().backup) == {"sales.csv": b"a,b\n1,2\n"}


def test_old_files_stay_in_the_project_if_state_dir_cannot_take_them(make_one, root, tmp_path):
    write(tmp_path, {"state/backups": "in the way"})
    box = make_one(project=root, state_dir=tmp_path / "state")
    box.write_file("sales.csv", "new")
    backup = box.apply().backup
    assert box.shell("cat sales.csv").stdout == (root / "sales.csv").read_text() == "new"
    assert tree(backup) == {"sales.csv": b"a,b\n1,2\n"} and not box.changes()


@pytest.mark.needs(scope.TIME)
def test_a_file_too_deep_to_copy_stops_no_apply_and_goes_only_if_discarded(make_one, root):
    box = make_one("deep", project=root)
    box.shell("p=$(printf 'd/%.0s' {1..1500}); mkdir -p $p; touch $p/f a.txt b.txt").check()
    box.apply("a.txt")
    assert listed(box) == {"b.txt": "added"}
    with pytest.raises(TransferError, match="too deep"):
        box.remove()
    assert listed(box) == {"b.txt": "added"}
    box.remove(discard=True)


def test_a_checkpoint_says_that_its_projects_files_need_a_project(make_one, root):
    first, second = make_one(project=root), make_one()
    first.write_file("own.txt", "own")
    second.load(first.save("ready"))
    result = second.shell("ls")
    assert result.stdout == "own.txt\n"
    assert any(
        each.code == "project_withdrawn" and "3 files" in each.text for each in result.notice_data
    )


@pytest.mark.parametrize("during", ["save", "load"])
def test_a_look_during_a_save_or_a_load_makes_no_deletions(make_one, root, monkeypatch, during):
    box, looks = make_one(project=root).start(), []
    box.save("ready")
    write(root, {"later.txt": "host"})
    module, name = (checkpoints, "_save_files") if during == "save" else (loading, "load_variables")
    step = getattr(module, name)

    def with_a_look(*args):
        step(*args)
        # As the sidebar does. One that waits, as it should, passes however long this is.
        looks.append(pool.submit(box.changes))
        futures.wait(looks, 1)

    monkeypatch.setattr(module, name, with_a_look)
    with futures.ThreadPoolExecutor(1) as pool:
        box.save("ready") if during == "save" else box.start()
        box.load("ready")
    assert not looks[0].result() and not box.changes() and box.read_file("later.txt") == b"host"
