"""After a rollback, a project's changes are true, and none would revert the person's work."""

import pytest

from nb_sandbox.client import project as requests
from tests.project.conftest import tree, write

from .conftest import listed, sh

FILES = {f"{name}.txt": "0\n" for name in ("a", "b", "c", "d", "e")}


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "project", FILES)
    return tmp_path / "project"


def inside(box):
    return dict(line.split(":") for line in sh(box, "grep -r ''").splitlines())


def test_work_from_before_stays_a_change_and_the_turns_goes(make, root):
    box = make(project=root)
    sh(box, "echo 1 | tee a.txt new.txt; rm b.txt")
    before, turn = listed(box), box.turn()
    sh(box, "echo 2 | tee a.txt b.txt c.txt more.txt; rm d.txt")
    box.discard("new.txt")
    assert turn.rollback().left == {}
    assert box.shell("true").notices == ()
    assert listed(box) == before == {"a.txt": "changed", "b.txt": "deleted", "new.txt": "added"}
    box.apply()
    assert (root / "a.txt").read_text() == "1\n" and (root / "c.txt").read_text() == "0\n"


@pytest.mark.parametrize("restarts", [False, True])
def test_the_hosts_edits_during_the_turn_are_kept(make_one, root, restarts):
    box = make_one(project=root)
    sh(box, "echo 1 > e.txt")
    turn = box.turn()
    write(root, {"a.txt": "host\n", "sub/new.txt": "host\n", "e.txt": "host\n"})
    (root / "b.txt").unlink()
    sh(box, "echo 2 >> a.txt; echo 2 > c.txt")
    write(root, {"c.txt": "host\n"})
    box.discard("e.txt")
    if restarts:
        box.restart()
    for _ in range(2):
        turn.rollback()
        assert [(each.path, each.conflict) for each in box.changes()] == [("e.txt", True)]
        host = {path: data.decode().strip() for path, data in tree(root).items()}
        assert inside(box) == host | {"e.txt": "1"}


def test_what_was_applied_is_named_and_never_comes_back_as_a_change(make_one, root):
    box = make_one(project=root)
    sh(box, "echo 1 | tee a.txt b.txt early.txt waits.txt; rm e.txt")
    turn = box.turn()
    sh(box, "mkdir sub; echo 2 | tee a.txt c.txt e.txt sub/new.txt; rm d.txt")
    applied = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "early.txt", "sub/new.txt"]
    box.apply(*applied)
    write(root, {"b.txt": "host\n"})
    (root / "early.txt").unlink()
    on_host = tree(root)
    for _ in range(2):
        assert list(turn.rollback().left) == applied
        assert listed(box) == {"waits.txt": "added"} and tree(root) == on_host
        host = {path: data.decode().strip() for path, data in on_host.items()}
        assert inside(box) == host | {"waits.txt": "1"}
    assert box.turn().rollback().left == {}


def test_a_file_that_has_to_stay_keeps_what_the_host_gave_it(make_one, root):
    box = make_one(project=root)
    job = box.spawn("read; exec 3>> a.txt; echo open; cat")
    turn = box.turn()
    write(root, {"a.txt": "host\n"})
    box.start()
    job.send("\n")
    job.wait_for("open")
    write(root, {"a.txt": "host again\n"})
    assert list(turn.rollback().left) == ["a.txt"]
    assert box.changes() == []


def test_a_rollback_reads_only_the_projects_files_that_changed(make_one, root, monkeypatch):
    box = make_one(project=root)
    box.start(), sh(box, "sleep .1")
    turn = box.turn()
    sh(box, "echo 2 > a.txt")
    read, hash_files = set(), requests.hash_files
    monkeypatch.setattr(
        requests, "hash_files", lambda c, paths, *k: read.update(paths) or hash_files(c, paths, *k)
    )
    turn.rollback()
    assert box.changes() == []
    assert {path for path in read if path.endswith(".txt")} == {"a.txt", "workspace/a.txt"}
