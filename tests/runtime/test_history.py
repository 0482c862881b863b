"""A named sandbox's recent calls are in its record."""

import shutil
from pathlib import Path

from nb_sandbox.runtime import history
from nb_sandbox.storage.store import Store


def calls(box):
    return [(each.kind, each.command, each.status) for each in box._runtime.history.entries()]


def test_another_kernel_finds_the_latest_calls_masked(make_one, monkeypatch):
    monkeypatch.setattr(history, "MAX_ENTRIES", 3)
    monkeypatch.setenv("MY_TOKEN", "very-private-value")
    with make_one("history", forward_env=["MY_TOKEN"]) as box:
        for number in range(7):
            box.exec(["echo", str(number)])
        box.shell("false very-private-value")
    file = box._runtime.store.folder / "calls.jsonl"
    assert len(file.read_text().strip().splitlines()) < 6 and "private" not in file.read_text()
    file.write_text(file.read_text() + '\n{"format": 1, "number": 9, "cut sho')
    box = make_one("history")
    last = [("exec", "echo 6", "ok"), ("shell", "false ***", "error")]
    assert calls(box) == [("exec", "echo 5", "ok"), *last]
    box.exec(["true"])
    assert calls(make_one("history")) == [*last, ("exec", "true", "ok")]


def test_what_format_1_of_the_calls_stored_still_opens(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/calls-1", tmp_path / "store")
    found = [(c.number, c.kind, c.command, c.returncode) for c in Store(tmp_path / "store").calls()]
    assert found == [(1, "python", "x = 1", 0), (2, "shell", "exit 3", 3)]


def test_the_cells_that_are_undone_say_so_also_to_another_kernel(make_one):
    with make_one("undone", recover=True) as box:
        box.run("x = 1"), box.run("x = 1"), box.exec(["true"]), box.shell("false")
        box.undo(2)
        box.run("x = 1")
    statuses = [status for *_, status in calls(make_one("undone"))]
    assert statuses == ["ok", "undone", "ok", "undone", "ok"]
