"""What a turn shows and puts back of the files, and what it keeps on the host."""

import os
import time
from pathlib import Path

import pytest

from nb_sandbox import Mount
from nb_sandbox.api.sandbox import parts_of
from nb_sandbox.client import fetching
from nb_sandbox.client import project as requests
from nb_sandbox.errors import TransferError
from tests.support import scope
from tests.support.waiting import until

from .conftest import files, listed, sh, value

BEFORE = r"""
mkdir -p sub/deep empty to-file closed/in read-only ~/notes '~'
echo one | tee a sub/b sub/deep/c to-file/d to-folder closed/in/e read-only/f secret ~/notes/g \
    'odd name' $'new\nline' $'\xff\xfe' '~/h' same-stamp touched private script > /dev/null
head -c 3000000 /dev/urandom > large; : > nothing
ln -s a link; ln -s /nowhere broken; ln -s sub to-real
chmod 000 secret closed/in closed; chmod 555 read-only; chmod 1777 empty
"""
DURING = r"""
echo two | tee a 'odd name' $'new\nline' $'\xff\xfe' '~/h' nothing added ~/added > /dev/null
rm -r sub to-file to-folder link broken to-real empty ~/notes
echo file > to-file; mkdir -p to-folder/x to-real new/empty; ln -s /etc sub; echo file > link
ln -s elsewhere broken; mkfifo pipe
printf x | dd of=large bs=1 seek=2000000 conv=notrunc 2>/dev/null
touch -r same-stamp stamp; echo two > same-stamp; touch -r stamp same-stamp; rm stamp
touch touched; chmod 600 private; chmod +x script
chmod 700 secret closed closed/in read-only; echo two | tee secret closed/in/{e,more} read-only/more
chmod 000 secret closed/in; chmod 500 closed read-only new; chmod 555 . ~
"""


@pytest.mark.core
def test_every_kind_of_change_is_listed_and_put_back(make):
    box = make()
    sh(box, BEFORE)
    before, turn = files(box), box.turn()
    for _ in range(2):
        assert turn.changes() == []
        sh(box, DURING)
        during = files(box)
        changed = [
            "a",
            "odd name",
            "new\nline",
            "\udcff\udcfe",
            "./~/h",
            "nothing",
            "link",
            "large",
        ]
        changed += ["broken", "same-stamp", "private", "script", "secret", "closed/in/e"]
        deleted = ["sub/b", "sub/deep/c", "to-file/d", "to-folder", "to-real", "~/notes/g"]
        added = ["added", "~/added", "to-file", "sub", "closed/in/more", "read-only/more"]
        kinds = {"changed": changed, "deleted": deleted, "added": added}
        assert listed(turn) == {path: kind for kind in kinds for path in kinds[kind]}
        changes = turn.changes()
        assert files(box) == during
        done = turn.rollback()
        assert files(box) == before and sh(box, "ls pipe 2>/dev/null; :") == ""
        assert (list(done.changes), done.left, done.lost) == (changes, {}, {})


def test_a_closed_workspace_is_opened_again(make_one):
    box = make_one()
    sh(box, "mkdir d; echo one > d/f")
    before, turn = files(box), box.turn()
    sh(box, "echo two > d/f; chmod 000 d/f d /workspace")
    assert listed(turn) == {"d/f": "changed"}
    turn.rollback()
    assert files(box) == before and sh(box, "pwd") == "/workspace\n"


def test_an_edit_in_the_same_tick_as_the_mark_is_seen(make_one):
    box = make_one()
    box.run("import os\ndef put(n): open('f', 'w').write(str(n)); os.utime('f', (0, 0))").check()
    for number in range(5):
        box.run(f"put({number})").check()
        turn = box.turn()
        box.run("put(9)").check()
        turn.rollback()
        assert box.read_file("f") == b"%d" % number


def test_a_write_through_a_mapping_is_seen(make_one):
    box = make_one()
    box.write_file("f", "....")
    box.run("import mmap; f = open('f', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0] = 97").check()
    time.sleep(0.1)
    turn = box.turn()
    box.run("m[1] = 98").check()
    done = turn.rollback()
    assert box.read_file("f") == b"a..." and "/workspace/f" in done.notes[0]


def test_the_diff_is_that_of_a_project(make_one, tmp_path):
    (tmp_path / "edit.txt").write_text("a\nb\n")
    (tmp_path / "gone.txt").write_text("gone\n")
    (tmp_path / "old.txt").write_text("moves\n")
    (tmp_path / "run.sh").write_text("true\n")
    box = make_one(project=tmp_path, env={"MY_TOKEN": "hunter2hunter2"})
    turn = box.turn()
    sh(box, "echo $MY_TOKEN >> edit.txt; rm gone.txt; mv old.txt new.txt; chmod +x run.sh")
    sh(box, "mkdir d; printf '\\0' > d/binary; seq 1000 > d/long; head -c 3M /dev/zero > d/large")
    assert turn.diff() == box.diff() and turn.diff("d/long") == box.diff("d/long")
    assert "+***" in turn.diff() and "hunter2" not in turn.diff()
    assert list(map(vars, turn.changes())) == [
        vars(change) | {"must_be_named": False} for change in box.changes()
    ]
    sh(box, "cd d")
    assert turn.diff("long") == turn.diff("/workspace/d/long") == turn.diff(Path("d/long"))
    with pytest.raises(TransferError, match="outside /workspace"):
        turn.diff("/etc")


def test_caches_are_left_out_and_a_tools_folder_counts_as_one(make_one):
    box = make_one()
    sh(box, "mkdir -p .git .github; echo 'x = 1' > mine.py; echo one > .git/HEAD")
    turn = box.turn()
    value(box, "import mine, json")
    assert turn.changes() == []
    sh(
        box,
        "mkdir -p ~/.cache/pip ~/.local/lib/p env/lib .tool; echo two > .git/HEAD\n"
        "touch ~/.cache/pip/x ~/.local/lib/p/{a,b} env/{pyvenv.cfg,lib/c} .tool/{CACHEDIR.TAG,d}\n"
        "touch .github/ci.yml; ln -s mine.py l",
    )
    found = listed(turn)
    assert found.pop("~/.local/") in ("added", "changed")
    assert found == {".git/": "changed", ".github/ci.yml": "added", "env/": "added", "l": "added"}
    assert "Not shown: .git/ (changed)" in turn.diff() and "+A link to mine.py" in turn.diff()
    assert turn.diff(".git").endswith("-one\n+two\n")
    turn.rollback()
    assert sh(box, "ls -A; ls -d ~/.cache/pip ~/.local/lib/p 2>/dev/null; :").split() == [
        *(".git", ".github", "mine.py")
    ]


def test_later_turns_neither_read_nor_touch_what_is_unchanged(make_one, monkeypatch):
    box = make_one()
    sh(box, "for n in `seq 50`; do echo $n > f$n; done; sleep .1")
    box.turn()
    read, stamps = set(), sh(box, "stat -c '%i %z' f[2-9]*")

    def noting(function):
        return lambda client, paths, *rest: read.update(paths) or function(client, paths, *rest)

    monkeypatch.setattr(fetching, "of_roots", noting(fetching.of_roots))
    monkeypatch.setattr(requests, "hash_files", noting(requests.hash_files))
    for text in "ab":
        sh(box, f"echo {text} > f1")
        turn = box.turn()
        sh(box, "echo c > f1")
        turn.rollback()
        assert sh(box, "cat f1") == f"{text}\n"
    assert {path for path in read if path.startswith("workspace")} == {"workspace/f1"}
    assert sh(box, "stat -c '%i %z' f[2-9]*") == stamps


def test_kept_contents_do_not_pile_up_and_go_with_a_stop(make_one):
    box = make_one("turns-pile")
    sizes = []
    for _ in range(12):
        box.write_file("data", os.urandom(600_000))
        box.turn()
        folder = parts_of(box).runtime.store.turn
        sizes.append(sum(path.stat().st_size for path in folder.rglob("*")))
    assert sizes[0] > 600_000 and max(sizes) < sizes[0] + 100_000
    assert box.checkpoints() == []
    box.stop()
    assert not folder.exists()


def test_a_damaged_copy_changes_nothing(make_one):
    box = make_one()
    sh(box, "echo one > f; echo one > g")
    turn = box.turn()
    sh(box, "echo two > f; rm g; touch h")
    during = files(box)
    for chunk in (parts_of(box).runtime.store.turn / "chunks").iterdir():
        chunk.write_text("other")
    with pytest.raises(TransferError, match="is damaged"):
        turn.rollback()
    assert files(box) == during


@pytest.mark.needs(scope.TIME)
def test_a_turn_is_refused_if_the_files_pass_the_sandboxs_limits(make_one):
    box = make_one(memory="128m", disk="16m")
    sh(box, "truncate -s 1G sparse; sleep 1000 &")
    with pytest.raises(TransferError, match=r"Can't begin a turn.*Delete large files"):
        box.turn()
    assert sum(p.stat().st_size for p in parts_of(box).runtime.store.turn.rglob("*")) < 100_000
    assert sh(box, "rm sparse; cut -d ' ' -f 3 /proc/$!/stat") == "S\n"
    assert box.turn().changes() == []


@pytest.mark.needs(scope.TIME)
def test_a_turn_that_has_passed_the_disk_limit_is_rolled_back(make):
    box = make(disk="16m")
    sh(box, "echo one > f")
    before, turn = files(box), box.turn()
    assert not box.shell("echo two > f; head -c 40M /dev/zero > large; sleep 60").success
    turn.rollback()
    assert files(box) == before


def test_what_is_outside_or_cant_be_kept_is_named(make, tmp_path):
    tmp_path.chmod(0o777)
    box = make(mounts=[Mount(tmp_path, "shared", read_only=False)])
    sh(box, "mkfifo pipe; echo one | tee /tmp/same /tmp/gone")
    turn = box.turn()
    sh(box, "rm pipe /tmp/gone; echo two | tee shared/f /tmp/new")
    assert turn.changes() == []
    done = turn.rollback()
    assert set(done.left) == {"pipe", "/workspace/shared", "/tmp/gone", "/tmp/new"}
    assert (tmp_path / "f").read_text() == "two\n"
    assert "Not put back: pipe (it is a pipe" in repr(done)


def test_with_a_mount_for_its_workspace_the_home_is_put_back(make_one, tmp_path):
    box = make_one(mounts=[Mount(tmp_path, "/workspace", read_only=False)])
    turn = box.turn()
    sh(box, "touch f ~/g")
    assert listed(turn) == {"~/g": "added"} and list(turn.rollback().left) == ["/workspace"]
    assert sh(box, "ls . ~").split() == [".:", "f", "/home/sandbox:"]


def test_what_lies_too_deep_is_left_and_named(make_one):
    box = make_one()
    turn = box.turn()
    sh(box, f"mkdir -p {'d/' * 210}; touch d/f")
    (left,) = turn.rollback().left
    assert left.startswith("d/d/") and sh(box, "ls d") == "d\n"


def test_a_mount_that_the_turn_has_moved_is_not_emptied(make_one, tmp_path):
    (tmp_path / "f").write_text("the host's")
    box = make_one(mounts=[Mount(tmp_path, "way/shared", read_only=False)])
    box.save("before")
    turn = box.turn()
    sh(box, "mv way other; touch other/new")
    assert "other/shared" in turn.rollback().left
    assert sh(box, "ls other") == "shared\n"
    box.load("before")
    assert (tmp_path / "f").read_text() == "the host's"


def test_a_servers_open_files_are_left_and_named(make):
    box = make()
    box.write_file(
        "server.py",
        "import os, sqlite3, sys\n"
        "log, settings = open('logs/log', 'a', 1), open('settings')\n"
        "db = sqlite3.connect('db', isolation_level=None)\n"
        "db.executescript('pragma journal_mode=wal; create table t (x)')\n"
        "os.chdir('site'); print('ready', flush=True)\n"
        "for line in sys.stdin:\n"
        "    log.write(line); db.execute('insert into t values (1)')\n"
        "    print('rows', *db.execute('select count(*) from t').fetchone(), flush=True)\n",
    )
    sh(box, "mkdir logs site; echo one > settings")
    job = box.spawn("python3 -B server.py").wait_for("ready")
    turn = box.turn()
    job.send("during\n")
    job.wait_for("rows 1")
    sh(box, "echo two > settings; touch logs/other; rmdir site")
    done = turn.rollback()
    writing = {path for path, why in done.left.items() if "open for writing" in why}
    assert {"logs/log", "db-wal"} <= writing <= {"logs/log", "db", "db-wal", "db-shm"}
    assert done.left.keys() - writing == {"settings", "site"}
    job.send("after\n")
    job.wait_for("rows 2")
    assert sh(box, "cat logs/* settings") == "during\nafter\none\n"
    job.kill()
    until(lambda: job.returncode is not None)
    assert turn.rollback().left == {} and box.read_file("logs/log") == b""
    count = "import sqlite3; sqlite3.connect('db').execute('select count(*) from t').fetchone()"
    assert value(box, count) == "(0,)"


@pytest.mark.parametrize("by", ["shell", "python"])
def test_a_cells_handles_on_changed_files_are_named(make_one, by):
    box = make_one()
    sh(box, "echo one > read")
    value(box, "log, same, read = open('log', 'a', 1), open('same', 'a', 1), open('read')")
    turn = box.turn()
    script = "echo two | tee log read"
    sh(box, script) if by == "shell" else value(box, f"import os; os.system({script!r})")
    done = turn.rollback()
    assert sh(box, "cat log read") == "one\n" and "read" in done.left
    assert "/workspace/log" in done.notes[0] and not box.run("log.write('x\\n')").success
    value(box, "same.write('goes on\\n')")
    assert box.read_file("same") == b"goes on\n"
