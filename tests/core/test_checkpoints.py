import json
import shutil
import zipfile
from pathlib import Path

import pytest

from nb_sandbox.core import checkpoints
from nb_sandbox.errors import TransferError
from nb_sandbox.storage import checkpoint_file

pytestmark = pytest.mark.core

SETUP = """
import numpy as np, threading
class Point:
    def norm(self):
        return scale
def scaled(x):
    return x * scale
scale, point, array = 2, Point(), np.arange(3)
same, holder = array, [array]
lock, file, lazy = threading.Lock(), open('log', 'w'), (i for i in [1])
"""


def test_a_checkpoint_brings_everything_back_in_another_kernel(make):
    box = make("saved")
    box.shell("mkdir d; cd d; echo 1 > f; ln -s /etc l; echo 2 > ~/g; export A=3; hi() { echo 4; }")
    box.run(SETUP).check()
    saved = box.save("first try")
    assert set(saved.skipped) == {"lock", "file", "lazy"} and "array" in saved.variables
    box.shell("echo changed > f; touch extra; export A=0 B=0; cd /tmp")
    box.stop()
    box = make("saved")
    assert [each.label for each in box.checkpoints()] == ["first try"]
    assert box.load("first try").skipped == saved.skipped
    assert box.shell("cat f ~/g; echo $A$B; hi; ls").stdout == "1\n2\n3\n4\nf\nl\nlog\n"
    result = box.run(
        "scale = 3; array += 1\n"
        "scaled(1), point.norm(), isinstance(point, Point), same is holder[0] is array"
    )
    assert (result.value_repr, result.state_lost) == ("(3, 3, True, True)", False)


def test_a_fork_is_independent(make):
    box = make()
    box.run("items = [1]; open('f', 'w').write('one')").check()
    with box.fork() as copy:
        copy.run("items.append(2); open('f', 'a').write('two')").check()
        assert (copy.get("items"), copy.read_file("f")) == ([1, 2], b"onetwo")
    assert (box.get("items"), box.read_file("f"), box.checkpoints()) == ([1], b"one", [])


def test_a_variable_that_cannot_be_loaded_costs_no_other(make_one):
    box = make_one()
    box.write_file("/tmp/fleeting.py", "class Thing: pass")
    box.run("import sys; sys.path.append('/tmp'); import fleeting; a = fleeting.Thing(); b = 2")
    box.save("x")
    assert set(box.load("x").skipped) == {"fleeting", "a"} and box.get("b") == 2


def test_a_save_that_is_cut_short_leaves_the_last_one_whole(make_one, monkeypatch):
    box = make_one()
    box.run("x = 1")
    box.save("x")
    box.run("x = 2")

    def cut(saver, data):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints._Saver, "_write", cut)
        with pytest.raises(KeyboardInterrupt):
            box.save("x")
    assert box.get("x") == 2
    assert [path.name for path in box._life.store.checkpoints.iterdir()] == ["x.zip"]
    box.load("x")
    assert box.get("x") == 1


def test_a_missing_damaged_or_newer_checkpoint_changes_nothing(make_one):
    box = make_one()
    box.write_file("f", "precious")
    box.save("good")
    box.run("x = 1")
    folder = box._life.store.checkpoints
    data = (folder / "good.zip").read_bytes()
    (folder / "short.zip").write_bytes(data[:-30])
    (folder / "flipped.zip").write_bytes(data.replace(b"precious", b"previous"))
    with zipfile.ZipFile(folder / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": checkpoint_file.FORMAT + 1}))
    for label, cause in [
        ("god", "Did you mean 'good'"),
        ("../good", "can't be a label"),
        ("short", "damaged"),
        ("flipped", "damaged"),
        ("newer", "Upgrade"),
    ]:
        with pytest.raises(TransferError, match=cause):
            box.load(label)
    assert (box.get("x"), box.read_file("f")) == (1, b"precious")


def test_what_format_1_stored_still_opens(make_one, tmp_path):
    """The folder was written by the first release. Never regenerate it: add one for each format."""
    shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path / "state")
    box = make_one("stored", state_dir=tmp_path / "state").start(resume=True)
    assert box.shell("echo $PWD $STAGE; cat f; hi").stdout == "/workspace/d later\nlater\nhi\n"
    assert box.load("first").skipped == {}
    assert box.shell("echo $PWD $STAGE; cat f ~/g").stdout == "/workspace/d first\nfirst\nhome\n"
    assert box.run("numbers, same is numbers, array.sum().item()").value_repr == "([1, 2], True, 3)"
