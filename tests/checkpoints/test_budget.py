"""Untrusted code may save, within the sandbox's disk."""

import pytest

from nb_sandbox.checkpoints import budget
from nb_sandbox.errors import TransferError
from tests.support import scope


def save(box, label):
    return box._parts.checkpoints.save(label, within_disk=True)


def stored(box):
    files = box._runtime.store.checkpoints.rglob("*")
    return {path: path.stat().st_size for path in files if path.is_file()}


def test_the_checkpoints_together_stay_within_disk(make_one):
    box, fill = make_one(disk="8m"), "head -c {}M /dev/urandom > f"
    box.shell(fill.format(5)).check()
    for label in ("a", "a"):
        save(box, label)
        box.shell(fill.format(5)).check()
    before = stored(box)
    with pytest.raises(TransferError, match="more than disk, which is 8m"):
        save(box, "b")
    # What a save shares with the one that it replaces counts too.
    box.load("a")
    box.run("import os; noise = os.urandom(4 << 20)").check()
    with pytest.raises(TransferError, match="more than disk"):
        save(box, "a")
    assert stored(box) == before
    box.load("a")
    save(box, "same")
    assert sum(stored(box).values()) < 8 << 20


@pytest.mark.needs(scope.TIME)
def test_a_loop_of_empty_saves_cannot_use_up_the_inodes(make_one):
    box = make_one(disk="1m")
    with pytest.raises(TransferError, match="more than disk"):
        for number in range(100):
            save(box, f"n{number}")
    folder = box._runtime.store.checkpoints
    assert 50 < len(stored(box)) <= (1 << 20) // budget.SMALLEST_FILE
    assert not budget.is_spent(folder, "before-load-*", 1 << 20)
    box.save("before-load-1")
    assert budget.is_spent(folder, "before-load-*", 1 << 20)
