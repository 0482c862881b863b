"""Moves and modes, in diff, apply and discard."""

import os
import shutil
import subprocess

import pytest

from nb_sandbox.control import review
from nb_sandbox.control.commands import Context, Speaker
from nb_sandbox.errors import TransferError
from nb_sandbox.project.changes import Change

from .conftest import listed, tree, write

LINES = "".join(f"line {number}\n" for number in range(10))


def modes(root):
    return {path: (root / path).stat().st_mode & 0o7777 for path in tree(root)}


def paths(changes):
    return [change.path for change in changes]


@pytest.fixture
def umask():
    before = os.umask(0o027)
    yield
    os.umask(before)


def test_a_move_goes_whole_or_not_at_all(make_one, root):
    write(root, {"long.py": LINES, "data/b.txt": "b\n"})
    box, before = make_one(project=root), tree(root)
    for code, old, new in (
        ("mv helper.py util.py", "helper.py", "util.py"),
        ("mv long.py other.py; sed -i s/3/three/ other.py", "long.py", "other.py"),
        ("mkdir lib; mv helper.py lib; echo anew > lib/helper.py", "helper.py", "lib/helper.py"),
        ("mv long.py helper.py", "long.py", "helper.py"),
    ):
        box.shell(code).check()
        assert {c.path: c.other_end for c in box.changes()} == {old: new, new: old}
        for names in (), (old,):
            assert set(paths(box.apply(*names).must_be_named)) == {old, new}
        assert tree(root) == before
        assert set(paths(box.discard(new))) == {old, new} and not box.changes()

    box.shell("mv data moved; echo edit >> moved/b.txt; mv helper.py util.py").check()
    assert paths(box.discard("helper.py")) == ["helper.py", "util.py"]
    with pytest.raises(TransferError, match=r"data/b\.txt was moved and edited"):
        box.discard("data")
    write(root, {"data/raw.txt": "the user's\n"})
    assert [c for c in box.changes() if c.conflict] == [Change("data/raw.txt", "deleted")]
    with pytest.raises(TransferError, match=r"host too: data/raw\.txt"):
        box.apply("moved")
    assert len(box.apply("data", overwrite=True).changes) == 4 and not box.changes()
    assert not (root / "data").exists()
    assert tree(root / "moved") == {"raw.txt": b"raw\n", "b.txt": b"b\nedit\n"}


def test_a_deletion_that_may_be_a_move_waits_unless_it_is_named(make_one, root, caplog):
    box, before = make_one(project=root), tree(root)
    untrusted = Context(box, Speaker.UNTRUSTED, lambda question: True)
    for code, new in (
        ("mv data/raw.txt .raw", ".raw"),
        ("mv data/raw.txt raw.pem; echo edit >> raw.pem", "raw.pem"),
        ("mkdir .archive; mv data .archive", ".archive"),
    ):
        box.shell(code).check()
        # With another end, the sidebar would give it no row of its own.
        assert [change.other_end for change in box.changes()] == [""]
        assert paths(box.apply().must_be_named) == ["data/raw.txt"]
        assert "Not deleted, because they may have moved" in caplog.messages[-1]
        assert review.apply(untrusted).text.endswith(" data/raw.txt") and tree(root) == before
        box.discard(".", new)
    box.shell("rm helper.py sales.csv data/*; echo 'RATE = 2' > util.py; touch .flag").check()
    assert not box.apply().changes and tree(root) == before
    assert paths(box.apply("sales.csv", "data").changes) == ["data/raw.txt", "sales.csv"]


def test_a_mode_is_kept_and_only_the_executable_bit_is_the_sandboxes(
    make_one, root, tmp_path, umask
):
    given = {"build.sh": 0o755, "own.txt": 0o600, "off.txt": 0o755, "helper.py": 0o664}
    write(root, {path: f"{path}\n" for path in [*given, "private/a.txt"]})
    for path, mode in {**given, "private": 0o700}.items():
        (root / path).chmod(mode)
    box, before = make_one(project=root), modes(root)
    box.shell(
        "mkdir bin; mv build.sh bin; mv own.txt mine.txt; echo more >> mine.txt; mv private moved;"
        "chmod -x off.txt; chmod 6777 helper.py; echo n > new.txt; chmod 4777 new.txt;"
        "chmod 666 sales.csv"
    ).check()
    assert {c.path: c.executable for c in box.changes() if c.executable is not None} == {
        "helper.py": True,
        "new.txt": True,
        "off.txt": False,
    }
    patched = shutil.copytree(root, tmp_path / "patched")
    subprocess.run(["git", "apply"], input=box.diff().encode(), cwd=patched, check=True)
    left = paths(box.apply().must_be_named)
    assert left == ["bin/build.sh", "build.sh", "helper.py", "new.txt", "off.txt"]
    box.apply(*left)
    assert modes(root) == {
        "bin/build.sh": 0o755,
        "mine.txt": 0o600,
        "off.txt": 0o644,
        "helper.py": 0o774,
        "new.txt": 0o750,
        "moved/a.txt": before["private/a.txt"],
        **{path: before[path] for path in ("sales.csv", "data/raw.txt")},
    }
    assert (root / "moved").stat().st_mode & 0o777 == 0o700 and not listed(box)
    assert tree(patched) == tree(root)
    assert all(mode & 0o100 == modes(root)[path] & 0o100 for path, mode in modes(patched).items())

    box.shell("mv bin/build.sh sales.csv").check()
    assert "new mode 100755\n--- a/sales.csv" in box.diff() and box.apply("sales.csv").changes
    assert modes(root)["sales.csv"] == before["sales.csv"] & 0o755 | 0o110

    write(root, {"a.png": b"\0"})
    box.shell("mv a.png b.png").check()
    assert box.diff().endswith("b.png\n--- a/a.png\n+++ b/b.png\n\\ The bytes are the same.\n")
    # What was applied unread as data is shown whole when it becomes something to run.
    box.shell("mv mine.txt conftest.py").check()
    assert "+++ b/conftest.py\n@@ -0,0 +1,2 @@\n+own.txt\n" in box.diff()
