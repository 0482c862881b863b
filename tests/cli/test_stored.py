"""Sandboxes that no kernel is using: listing, pruning, and reviewing their changes."""

import json
import os
import shlex

import pytest

from tests.cli.test_command import run
from tests.runtime.test_lifecycle import leftovers
from tests.support import scope


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NB_SANDBOX_STATE_DIR", str(tmp_path_factory.mktemp("state")))


def test_changes_are_reviewed_with_no_kernel(make_one, tmp_path, capsys, monkeypatch):
    for name in ("a.txt", "b.txt", "settings.txt", "mounted.txt"):
        (tmp_path / name).write_text("A=old\n")
    others = {"env_file": tmp_path / "settings.txt", "mounts": tmp_path / "mounted.txt"}
    box = make_one(str(tmp_path / "n.ipynb"), project=tmp_path, **others)
    box.shell("echo new | tee a.txt b.txt settings.txt run.py").check()
    box.write_file("c.txt", "")
    monkeypatch.chdir(tmp_path)
    assert "-A=old\n+new" in run(capsys, "diff", "n.ipynb")[1]
    box.stop()
    code, text = run(capsys, "prune", "--yes")
    assert code == 0 and "4 changes" in text and "It is kept" in text
    advice = run(capsys, "ls")[1].partition("Review with: nb-sandbox ")[2]
    code, text = run(capsys, *shlex.split(advice))
    assert (
        code == 0 and "-A=old\n+new" in text and "b/settings" not in text and "mounted" not in text
    )
    assert "leaves it out: settings.txt (the env_file)" in text
    (tmp_path / "a.txt").write_text("host\n")
    code, text = run(capsys, "apply", "n.ipynb", "a.txt")
    assert code == 1 and "--overwrite" in text
    assert "b.txt" in run(capsys, "discard", "n.ipynb", "b.txt")[1]
    run(capsys, "diff", "n.ipynb")
    advice = run(capsys, "apply", "n.ipynb", "--overwrite")[1].splitlines()[-1]
    assert run(capsys, *shlex.split(advice)[1:]) == (0, "Applied run.py (added).\n")
    new = [path.name for path in sorted(tmp_path.iterdir()) if path.read_text() == "new\n"]
    assert new == ["a.txt", "run.py"]
    assert run(capsys, "prune", "--yes")[1].endswith("Deleted 1.\n")


def test_a_path_starts_at_the_current_folder_as_in_git(make_one, tmp_path, capsys, monkeypatch):
    (tmp_path / "sub").mkdir()
    with make_one("deep", project=tmp_path) as box:
        box.shell("touch a.txt sub/a.txt run.py").check()
    monkeypatch.chdir(tmp_path / "sub")
    assert run(capsys, "discard", "deep", ".")[1] == "Discarded sub/a.txt (added).\n"
    advice = run(capsys, "apply", "deep")[1].splitlines()[-1]
    assert run(capsys, *shlex.split(advice)[1:]) == (0, "Applied run.py (added).\n")


def test_a_diff_masks_the_values_that_the_sandbox_was_given(make_one, tmp_path, capsys):
    (tmp_path / ".env").write_text("MY_TOKEN=canary-0123456789\n")
    given = {"env_file": tmp_path / ".env", "env": {"API_KEY": "canary-abcdefgh"}}
    with make_one("keyed", project=tmp_path, **given) as box:
        box.shell("echo $MY_TOKEN,$API_KEY > a.txt").check()
    record = box._runtime.store.folder / "project.json"
    assert "canary" not in record.read_text()
    masked = "+***,***\n\\ Here, *** stands for the value of API_KEY, MY_TOKEN.\n"
    assert run(capsys, "diff", "keyed")[1].endswith(masked)
    # Version 1 of the record has no digests, but says where the values came from.
    stored = json.loads(record.read_text()) | {"private": {}}
    stored["settings"]["env_file"] = str(tmp_path / ".env")
    record.write_text(json.dumps(stored))
    assert "+***,canary" in run(capsys, "diff", "keyed")[1]
    (tmp_path / ".env").unlink()
    code, text = run(capsys, "diff", "keyed")
    assert code == 0 and "a.txt" in text and "not masked here. Can't read env_file" in text


def test_a_review_needs_a_sandbox_with_a_project(make_one, capsys):
    make_one("plain").start().stop()
    assert "has no project" in run(capsys, "diff", "plain")[1]
    assert "Did you mean 'plain'" in run(capsys, "apply", "plian")[1]


def test_age_counts_from_the_last_use_and_size_has_all_of_the_checkpoints(make_one, capsys):
    box = make_one("week").start()
    chunks = box._runtime.store.folder / "checkpoints/chunks/ab"
    chunks.mkdir(parents=True)
    (chunks / "one").write_bytes(bytes(5 << 20))
    for path in box._runtime.store.folder.iterdir():
        os.utime(path, (0, 0))
    box.stop()
    assert run(capsys, "prune", "--older-than", "1", "-y")[1] == "There is nothing to prune.\n"
    assert run(capsys, "ls")[1].splitlines()[1].split()[3].startswith("5")


def test_a_damaged_record_loses_neither_the_files_nor_track_of_them(make, settings, capsys):
    with make("hurt") as box:
        box.write_file("f", "kept")
    key, record = box._runtime.store.identity().key, box._runtime.store.folder / "sandbox.json"
    record.write_bytes(b"")
    with box:
        assert box.read_file("f") == b"kept"
    record.write_bytes(b"")
    assert run(capsys, "prune", "hurt", "-y")[1].endswith("Deleted 1.\n")
    assert not record.parent.exists() and not leftovers(settings, key)


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 1, "name": 1}'])
def test_a_sandbox_with_no_record_left_is_listed_and_removed(make_one, capsys, damage):
    boxes = [make_one(name) for name in ("first", "second")]
    for box in boxes:
        with box:
            box.shell("mkdir d; touch d/f; chmod 0 d")
        (box._runtime.store.folder / "sandbox.spare").unlink()
        (box._runtime.store.folder / "sandbox.json").write_bytes(damage)
    assert run(capsys, "ls")[1].count("damaged") == 2
    boxes[0].remove()
    assert run(capsys, "prune", "second", "-y")[1].endswith("Deleted 1.\n")
    assert not any(box._runtime.store.folder.exists() for box in boxes)


def test_run_offers_no_review_and_changes_nothing(tmp_path, capsys):
    (tmp_path / "project").mkdir()
    (tmp_path / "a.py").write_text("open('made', 'w')")
    places = ["--project", str(tmp_path / "project"), "-o", str(tmp_path / "out")]
    assert run(capsys, "run", str(tmp_path / "a.py"), "--engine", "bubblewrap", *places)[0] == 0
    (copy,) = (tmp_path / "out").rglob("*.ipynb")
    assert "nb-sandbox:" not in copy.read_text() and not list((tmp_path / "project").iterdir())


@pytest.mark.parametrize("script", ["touch made", "true"])
@pytest.mark.needs(scope.TIME)
def test_mcp_keeps_a_sandbox_only_for_its_changes(tmp_path, capsys, monkeypatch, script):
    monkeypatch.setattr("nb_sandbox.agents.mcp.serve", lambda box, _, install: box.shell(script))
    text = run(capsys, "mcp", "--engine", "bubblewrap", "--project", str(tmp_path))[1]
    if script == "true":
        assert run(capsys, "ls")[1] == "There are no sandboxes.\n"
    else:
        command = shlex.split(text.partition("Review with: nb-sandbox ")[2])
        assert "made" in run(capsys, *command)[1]
