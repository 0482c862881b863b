"""The project is /workspace: what comes in, what stays out, and how it follows the host."""

import os
from pathlib import Path

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.errors import PolicyError
from nb_sandbox.project import folder
from nb_sandbox.runtime.front_end import FrontEnd

from .conftest import listed, tree, write


def names(box):
    return sorted(box.shell("find . -mindepth 1 -not -type d | cut -c3-").stdout.split())


def codes(result):
    return [notice.code for notice in result.notice_data if notice.code != "not_enforced"]


@pytest.mark.core
def test_code_reads_imports_and_writes_and_the_host_never_changes(make, root):
    write(root, {"run.sh": "echo ran"})
    (root / "run.sh").chmod(0o755)
    (root / "latest").symlink_to(root / "data/raw.txt")
    before, box = tree(root), make(project=root)
    result = box.run("import helper; helper.RATE, open('latest').read()")
    assert (result.value_repr, codes(result)) == ("(1, 'raw\\n')", [])
    result = box.shell("./run.sh; echo 3,4 >> sales.csv; echo x > out/x.txt; rm data/raw.txt")
    assert result.stdout == "ran\n" and result.notices[-1] == (
        "Changed in the sandbox only: data/raw.txt (deleted), out/x.txt (added), sales.csv "
        "(changed). Review with diff()"
    )
    assert not box.shell("cat sales.csv; touch helper.py; cp run.sh r; mv r run.sh").notices
    assert listed(box) == {"data/raw.txt": "deleted", "out/x.txt": "added", "sales.csv": "changed"}
    assert tree(root) == before


def test_an_edit_on_the_host_shows_in_the_next_cell_however_it_was_saved(make, root):
    box = make(project=root).start()
    for number in range(20):
        (root / "sales.csv").write_text(f"{number:02}")
        assert box.read_file("sales.csv") == b"%02d" % number
    write(root, {"draft": "renamed", "new/deep/f": "new"})
    (root / "draft").replace(root / "sales.csv")
    (root / "helper.py").unlink()
    (root / "data/raw.txt").unlink(), (root / "data").rmdir(), (root / "data").write_text("file")
    (root / "out").rmdir()
    result = box.shell("cat sales.csv new/deep/f data; ls")
    assert (result.stdout, codes(result)) == ("renamednewfiledata\nnew\nsales.csv\n", [])
    assert not box.changes()


def test_a_file_that_both_have_changed_keeps_the_sandboxes_and_says_so_once(make_one, root):
    box = make_one(project=root)
    box.shell("echo mine > sales.csv")
    write(root, {"sales.csv": "theirs\n"})
    first, second = box.shell("cat sales.csv"), box.shell("true")
    assert (first.stdout, codes(first), codes(second)) == ("mine\n", ["conflict"], [])
    write(root, {"sales.csv": "mine\n"})
    assert not box.changes()


def test_what_should_stay_out_stays_out(make_one, root, tmp_path):
    secret = dict.fromkeys(
        [
            ".env",
            ".git/config",
            "data/.hidden",
            "venv/pyvenv.cfg",
            "venv/lib/x.py",
            "conda/conda-meta/history",
            "__pycache__/a.pyc",
            "node_modules/a/b.js",
            "cache/CACHEDIR.TAG",
            "server.PEM",
            "id_rsa",
            "kaggle.json",
            "prod.env",
            "settings",
            "private/a",
            "notes.log",
            "data/big/a",
            "results/old",
        ],
        "A=canary",
    )
    write(root, {**secret, "keep.log": "", "../outside": "canary"})
    write(
        root, {".sandboxignore": "\ufeff# mine\r\nprivate/ \r\n\r\n*.log\r\n!keep.log\r\n!.env\r\n"}
    )
    with open(root / ".sandboxignore", "a") as file:
        file.write("./data\\big")
    for name, target in {"out1": "../outside", "out2": tmp_path, "to_env": ".env"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    mount = f"{root}/results:/results:rw"
    box = make_one(project=root, env_file=root / "settings", mounts=mount, state_dir=root / "state")
    assert names(box) == ["data/raw.txt", "helper.py", "keep.log", "sales.csv", "to_env"]
    assert box.shell("grep -Rs canary .").stdout == ""
    assert box._parts.project.why_left_out("venv/lib/x.py") == "an environment or a cache"
    write(root, {".sandboxignore": "*.csv\nprivate\n*.log\ndata/big"})
    assert names(box) == ["data/raw.txt", "helper.py", "to_env"] and not box.changes()


def test_with_no_project_a_sandbox_sees_none_of_it_and_its_changes_wait(
    make_one, root, monkeypatch
):
    monkeypatch.chdir(root)
    box = make_one("waits")
    assert names(box) == [] and box.run("x = 1").success
    assert not box.configure(project=True) and box.get("x") == 1
    box.shell("echo more >> sales.csv; rm helper.py").check()
    box.stop()
    without = make_one("waits")
    assert names(without) == ["sales.csv"]
    without.stop()
    assert listed(box) == {"helper.py": "deleted", "sales.csv": "changed"}
    assert names(box) == ["data/raw.txt", "sales.csv"]


def test_cells_of_a_notebook_start_in_its_own_subfolder(make_one, root, monkeypatch):
    (root / "notes").mkdir()
    monkeypatch.setenv("JPY_SESSION_NAME", str(root / "notes/a.ipynb"))
    notebook = {"_front_end": FrontEnd.for_notebook()}
    assert make_one(project="..", **notebook).shell("cat ../data/raw.txt").stdout == "raw\n"
    later = make_one(**notebook).start()
    assert not later.configure(project="..")
    assert later.run("open('../data/raw.txt').read()").value_repr == "'raw\\n'"


def test_a_home_or_a_folder_past_a_limit_is_refused_and_nothing_is_lost(
    make_one, root, monkeypatch
):
    box = make_one(disk="4m")
    box.run("x = 1")
    write(root, {"video/a": bytes(2 << 20), "b.bin": bytes(1 << 20)})
    with pytest.raises(PolicyError, match=r"limit is 2m, half of disk.* video/ \(2m\), b.bin \(1m"):
        box.configure(project=root)
    monkeypatch.setattr(folder, "MAX_FILES", 20)
    write(root, {f"many/{number}": "" for number in range(30)})
    with pytest.raises(PolicyError, match=r"over 20 files.* many/ \(30 or more\).*\.sandboxignore"):
        box.configure(project=root)
    for refused, why in (("~", "home"), ("/", "machine"), (root / "none", "not a folder")):
        with pytest.raises(PolicyError, match=why):
            box.configure(project=refused)
    assert (box.policy.project, box.get("x")) == (None, 1)
    with pytest.raises(PolicyError, match="within the writable mount"):
        make_one(project=root, mounts=f"{root}:/host:rw").start()


@pytest.fixture
def large(root, monkeypatch):
    for name, size in {"COPY_WHOLE": 5000, "COPY_BESIDE_MOUNTS": 100, "MIN_MOUNTED": 1000}.items():
        monkeypatch.setattr(folder, name, size)
    write(root, {"data/big.bin": b"1" * 4000, "data/other.bin": b"2" * 3000})
    return root


def test_large_files_are_mounted_and_never_go_stale(make, large):
    box = make(project=large)
    box.run("x = 1")
    assert box.shell("readlink data/big.bin").stdout == "/mnt/project/data/big.bin\n"
    refused = box.run("open('data/big.bin', 'a')")
    assert not refused.success and codes(refused) == ["large_file_is_read_only"]
    with open(large / "data/big.bin", "r+b") as file:
        file.write(b"edit")
    write(large, {"data/.env": "canary", "draft": "saved by renaming"})
    (large / "draft").replace(large / "data/other.bin")
    result = box.shell("head -c5 data/big.bin; cat data/other.bin; ls -A /mnt/project/data")
    assert result.stdout == "edit1saved by renamingbig.bin\nother.bin\n"
    assert box.get("x") == 1 and not box.changes()
    box.shell("mv data/big.bin moved").check()
    assert not box.changes()
    box.shell("echo new > data/big.bin").check()
    assert listed(box) == {"data/big.bin": "changed"}
    box.discard()
    assert box.shell("head -c4 data/big.bin; ls moved").stdout == "edit"


def test_only_large_files_take_a_restart_and_nothing_is_copied_twice(make_one, large):
    box = make_one("twice").start()
    assert box.configure(project=large)
    inodes = "stat -c %i,%z sales.csv data/raw.txt"
    before = box.shell(inodes).stdout
    box.stop()
    assert box.shell(inodes).stdout == before and box.read_file("data/big.bin") == b"1" * 4000


def test_a_folder_that_the_sandbox_closes_does_not_read_as_deleted(make_one, root):
    box = make_one("closed", project=root)
    for closing in "touch data/pyvenv.cfg", "rm data/pyvenv.cfg; chmod 0 data":
        box.shell(closing).check()
        assert not box.changes()
        box.restart()
        assert not box.changes()


def test_reset_and_load_restore_the_baseline_and_reset_keeps_a_copy(make_one, root, caplog):
    box = make_one("kept", project=root)
    box.shell("echo one >> sales.csv").check()
    box.save("one")
    write(root, {"later.txt": "host", "helper.py": "RATE = 2"})
    box.shell("echo two > out/two.txt").check()
    box.load("one")
    assert listed(box) == {"sales.csv": "changed"} and box.read_file("later.txt") == b"host"
    with box.fork() as copy:
        assert listed(copy) == {"sales.csv": "changed"}
    for ending in (Sandbox.reset, Sandbox.remove):
        box.shell("echo lost > sales.csv").check()
        box.stop()
        ending(box)
        warning = caplog.messages[-1]
        assert f"never applied to {root} were dropped: sales.csv." in warning
        assert tree(Path(warning.partition(" is in ")[2])) == {"sales.csv": b"lost\n"}
        assert not box.changes() and box.read_file("helper.py") == b"RATE = 2"


def test_mounted_files_go_with_their_project(make_one, large, monkeypatch):
    box, other = make_one(project=large), make_one(project=large).start()
    box.run("x = 1")
    monkeypatch.setattr(folder, "COPY_WHOLE", 7500)
    box.configure(project=large / "data")
    assert box.shell("head -c4 big.bin").stdout == "1111"
    assert other.shell("cat /mnt/project/data/big.bin").success
    other.configure(project=None)
    assert not other.shell("cat /mnt/project/data/big.bin").success and box.get("x") == 1


def test_a_mounted_file_that_is_then_ignored_is_said_to_be_in_reach(make_one, large):
    box = make_one(project=large).start()
    assert box.shell("test -e data/big.bin").success
    write(large, {".sandboxignore": "big.bin"})
    look = "test ! -e data/big.bin && head -c4 /mnt/project/data/big.bin"
    first, second = box.shell(look), box.shell(look)
    assert (first.stdout, codes(first), codes(second)) == ("1111", ["still_mounted"], [])
    box.restart()
    assert not box.shell(look).success


def test_a_file_that_is_made_executable_on_the_host_can_be_run(make_one, root):
    write(root, {"run.sh": "echo ran"})
    os.utime(root / "run.sh", (1.5, 1.5))
    box = make_one(project=root)
    assert not box.shell("./run.sh").success
    (root / "run.sh").chmod(0o755)
    assert box.shell("./run.sh").stdout == "ran\n" and not box.changes()
