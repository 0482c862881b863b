"""Whatever code wrote in the project is listed or named, and no route drops it without a copy."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

import pytest

from nb_sandbox import SandboxPool
from nb_sandbox.cli.command import main
from nb_sandbox.control import review
from nb_sandbox.control.commands import Context
from nb_sandbox.errors import PolicyError, TransferError
from nb_sandbox.notices import ChangeOption
from nb_sandbox.project import backup
from nb_sandbox.project.dropping import keeping_unapplied
from nb_sandbox.protocol.messages import RunShell
from nb_sandbox.runtime.front_end import FrontEnd
from tests.support import scope
from tests.support.waiting import until

from .conftest import listed, tree, write

WRITES_EVERYWHERE = """
mkdir -p ignored .git/refs venv/bin __pycache__ .pytest_cache outside
echo work | tee new.txt sales.csv .gitignore a.key ignored/model.bin .git/refs/x outside/m.csv
echo work | tee venv/pyvenv.cfg venv/bin/x __pycache__/a.pyc .pytest_cache/CACHEDIR.TAG
sed -i s/raw/work/ link.txt; ln -s sales.csv latest; mkfifo .git/pipe; chmod 0 .git/refs
rm helper.py; chmod 555 ignored
"""
BEHIND = {
    ".git/": "hidden",
    ".gitignore": "hidden",
    "a.key": "named as keys and tokens are",
    "ignored/model.bin": "listed in .sandboxignore",
    "latest": "a link",
    "link.txt": "in place of a link",
    "outside/m.csv": "a link that leads outside",
    "venv/": "an environment, or unreadable",
}
COPIED = dict.fromkeys(
    [
        "new.txt",
        "sales.csv",
        "_.gitignore",
        "a.key",
        "ignored/model.bin",
        "_.git/refs/x",
        "outside/m.csv",
        "link.txt",
        "venv/pyvenv.cfg",
        "venv/bin/x",
    ],
    b"work\n",
)
# It says each number only once that is in the file.
COUNTS = "for n in {1..100000}; do echo $n >> count.txt; echo $n; sleep 0.001; done"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def own(tmp_path, warnings):
    """Settings under which a sandbox has a state_dir of its own, and warns into the list."""
    return {"state_dir": tmp_path / "state", "_front_end": FrontEnd(warn=warnings.append)}


def copy_in(notices, code="changes_dropped"):
    (notice,) = [each for each in notices if each.code == code]
    return tree(Path(notice.text.partition(" is in ")[2]))


def backups(box):
    return list(Path(box.policy.state_dir).glob("backups/*"))


def leave(box, route, other):
    if route == "switch":
        box.configure(project=other)
    elif route == "load":
        box.load("early")
    else:
        getattr(box, route)()


@pytest.mark.parametrize("route", ["reset", "remove", "load", "switch", "stop"])
def test_all_that_code_wrote_is_named_and_then_copied(
    make_one, root, tmp_path, own, warnings, route
):
    write(tmp_path, {"project/.sandboxignore": "ignored/", "other/helper.py": "RATE = 1\n"})
    (root / "outside").symlink_to(tmp_path / "other")
    (root / "link.txt").symlink_to("data/raw.txt")
    box, before = make_one(project=root, **own).start(), tree(root)
    box.save("early")
    result = box.shell(WRITES_EVERYWHERE).check()
    assert [each.code for each in result.notice_data[-2:]] == ["files_changed", "stays_behind"]
    assert review.listing(Context(box)).value.behind == BEHIND
    assert not box.shell("echo work > .gitignore").notices
    leave(box, route, tmp_path / "other")
    assert copy_in(warnings) == COPIED and len(backups(box)) == 1
    assert not box.apply().changes and not review.listing(Context(box)).value.behind
    assert tree(root) == before and tree(tmp_path / "other") == {"helper.py": b"RATE = 1\n"}


@pytest.mark.parametrize("route", ["reset", "load"])
def test_the_copy_has_what_a_job_wrote_last(make, root, own, warnings, route):
    box = make(project=root, **own).start()
    box.save("early")
    job, said = box.spawn(COUNTS), []
    until(lambda: said.append(job.read()) or "20\n" in "".join(said))
    leave(box, route, None)
    last = "".join([*said, job.read()]).split()[-1]
    assert f"\n{last}\n" in copy_in(warnings)["count.txt"].decode()


def test_a_call_that_was_let_in_before_a_reset_writes_nothing_after_the_copy(make_one, root, own):
    box, let_in, copied = make_one(project=root, **own).start(), Event(), Event()

    def write_late():
        with box._runtime.client() as client:
            let_in.set()
            copied.wait()
            client.run_process(RunShell(code="echo work > late.txt"), "", timeout=60)

    with ThreadPoolExecutor() as pool:
        late = pool.submit(write_late)
        let_in.wait()
        with box._runtime.gate.shut(), keeping_unapplied(box._runtime, box._parts.project):
            copied.set()
            assert wait([late], 0.3).not_done
    assert not late.exception() and listed(box) == {"late.txt": "added"}


@pytest.mark.parametrize("route", ["reset", "remove", "load", "switch"])
def test_with_no_room_for_a_copy_nothing_is_dropped(make_one, root, own, monkeypatch, route):
    box = make_one("full", project=root, **own).start()
    box.save("early")
    box.run("x = 1; print('work', file=open('.notes', 'w'))").check()
    job = box.spawn("cat") if route != "switch" else None
    monkeypatch.setattr(backup, "free_space", lambda path: 0)
    with pytest.raises(TransferError, match="too full") as refusal:
        leave(box, route, root / "data")
    assert refusal.value.args[0].fix == ChangeOption("discard", True) and not backups(box)
    assert box.get("x") == 1 and box.read_file(".notes") == b"work\n"
    if job:
        job.send("goes on\n")
        until(job.read)
    box.reset(discard=True)
    assert not box.shell("ls .notes").success and not backups(box)


@pytest.mark.skipif(os.geteuid() != 0, reason="It mounts a small disk.")
@pytest.mark.needs(scope.TIME)
def test_on_a_disk_that_is_really_full_a_reset_is_refused_and_a_stop_spares(root, tmp_path):
    program = """
import os, subprocess, sys, pytest
from nb_sandbox import Sandbox
from nb_sandbox.errors import TransferError
root, disk = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,mode=755", "none", disk], check=True)
with Sandbox(project=root, state_dir=disk, engine="bubblewrap") as box:
    box.write_file("result.bin", b"w" * 3_000_000)
    subprocess.run(f"cat /dev/zero > {disk}/fill", shell=True, capture_output=True)
    pytest.raises(TransferError, box.reset)
os.unlink(f"{disk}/fill")
from nb_sandbox.cli.command import main
main(["prune", "--yes", "--state-dir", disk])
subprocess.run(["find", disk, "-name", "result.bin", "-size", "3000000c"])
"""
    (tmp_path / "disk").mkdir()
    command = ["unshare", "--mount", sys.executable, "-c", program, root, tmp_path / "disk"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.endswith("/result.bin\n"), done.stderr


def test_an_unnamed_one_stays_until_it_can_be_copied(make_one, root, own, warnings, monkeypatch):
    box = make_one(project=root, **own)
    box.write_file("new.txt", "work")
    with monkeypatch.context() as patch:
        patch.setattr(backup, "free_space", lambda path: 0)
        box.stop()
    assert warnings[-1].code == "sandbox_kept" and not box.changes()
    assert main([*shlex.split(warnings[-1].text.partition("nb-sandbox ")[2]), "--yes"]) == 0
    assert copy_in(box.shell("true").notice_data, "changes_left") == {"new.txt": b"work"}


def test_a_loop_of_resets_cannot_fill_the_hosts_disk(make_one, root, own):
    box = make_one(project=root, disk="2m", **own)
    with pytest.raises(TransferError, match="over 4m, which is twice disk"):
        for _ in range(5):
            box.write_file("data.bin", bytes(1 << 20))
            box.reset()
    assert len(backups(box)) == 3 and listed(box) == {"data.bin": "added"}
    box.discard()


def test_a_sandbox_that_cannot_start_is_kept_unless_its_work_is_discarded(
    make_one, root, own, capsys
):
    box = make_one("stuck", project=root, **own)
    box.write_file("new.txt", "work")
    box.stop()
    record = box._runtime.store.folder / "project.json"
    settings = {"settings": {"image": "bubblewrap-runs-none"}}
    record.write_text(json.dumps(json.loads(record.read_text()) | settings))
    with pytest.raises(TransferError, match="can't start"):
        box.remove()
    prune = ["prune", "--yes", "--state-dir", box.policy.state_dir, "stuck"]
    assert main(prune) == 1 and "prune --discard" in capsys.readouterr().out
    assert main([*prune, "--discard"]) == 0 and not record.exists()


def test_with_a_damaged_record_every_file_is_copied(make_one, root, own, warnings):
    box = make_one("damaged", project=root, **own)
    box.write_file("new.txt", "work")
    box.stop()
    (box._runtime.store.folder / "project.json").write_text("{")
    box.reset()
    assert copy_in(warnings) == tree(root) | {"new.txt": b"work"}


@pytest.mark.parametrize("name", ["killed", None])
@pytest.mark.needs(scope.TIME)
def test_what_a_job_wrote_before_a_kill_is_copied(make, settings, root, tmp_path, capsys, name):
    settings = settings | {"project": str(root), "state_dir": str(state := tmp_path / "state")}
    program = f"""
import os, nb_sandbox
box = nb_sandbox.Sandbox({name!r}, **{settings!r})
box.start().stop()
box.spawn("echo work > model.txt").wait()
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    if name:
        assert main(["prune", "--yes", "--state-dir", str(state)]) == 0
        where = capsys.readouterr().out.partition(" is in ")[2].split()[0]
        assert tree(Path(where)) == {"model.txt": b"work\n"}
    until(lambda: not list(state.glob("sandboxes/*")), 60)
    box = make(**settings)
    first, second = box.shell("true"), box.shell("true")
    assert name or copy_in(first.notice_data, "changes_left") == {"model.txt": b"work\n"}
    assert "changes_left" not in [each.code for each in (first if name else second).notice_data]


def test_what_stays_behind_is_discarded_only_by_its_name(make_one, root):
    box = make_one(project=root)
    box.shell("mkdir .git; touch .git/x out/.a out/b.txt data/pyvenv.cfg; rm data/raw.txt").check()
    assert [each.path for each in (*box.discard("out"), *box.discard())] == ["out/b.txt"]
    assert list(review.listing(Context(box)).value.behind) == [".git/", "data/", "out/.a"]
    with pytest.raises(TransferError, match="discarded whole"):
        box.discard(".git/x")
    assert len(box.discard(".git", "data", "out/.a")) == 3
    assert box.shell("ls -A . data out").stdout.split() == (
        [".:", "data", "helper.py", "out", "sales.csv", "data:", "raw.txt", "out:"]
    )


def test_a_mount_is_neither_copied_nor_discarded_nor_withdrawn(
    make_one, root, tmp_path, own, warnings
):
    write(tmp_path, {"mine/notes.txt": "mine"})
    box = make_one("m", project=root, mounts=f"{tmp_path}/mine:/workspace/env/.x/m:rw", **own)
    box.shell("echo work > env/pyvenv.cfg").check()
    assert not box.discard("env") and tree(tmp_path / "mine") == {"notes.txt": b"mine"}
    box.stop()
    # The same sandbox, which now has the folder itself in place of its copy.
    box, before = make_one("m", mounts=f"{root}:/workspace:rw", **own), tree(root)
    box.shell("true").check()
    box.remove()
    assert tree(root) == before and copy_in(warnings) == {"env/pyvenv.cfg": b"work\n"}


def test_changes_follow_their_folder_through_a_move_and_into_the_one_above(make_one, root, own):
    (mounted := root.with_name("mounted")).mkdir()
    box = make_one("follows", project=root, mounts=f"{mounted}:/workspace/data/m", **own)
    box.run("log = open('run.log', 'w')").check()
    box.shell("echo work >> sales.csv; rm helper.py; mkdir project; touch project/a.txt").check()
    box.shell("chmod 555 project").check()
    changes, above = listed(box), root.with_name("above")
    above.mkdir()
    box.configure(project=root.rename(above / "project"))
    assert listed(box) == changes
    write(above, {"sales.csv": "another", "project/sales.csv": "edited meanwhile"})
    box.configure(project=above)
    box.run("log.write('work'); log.close()").check()
    assert listed(box) == {f"project/{path}": kind for path, kind in changes.items()}
    with pytest.raises(TransferError, match="changed on the host too"):
        box.apply()
    assert box.shell("cat sales.csv project/run.log").stdout == "anotherwork" and not backups(box)


def test_a_checkpoints_changes_never_reach_another_folder(make_one, root, tmp_path, own, warnings):
    other = shutil.copytree(root, tmp_path / "other")
    box = make_one(**own).start()
    for project in (root, None, other, None, root):
        box.configure(project=project)
    box.shell("echo work > report.csv; rm sales.csv").check()
    box.save("early")
    box.discard()
    box.configure(project=other)
    box.load("early")
    assert not box.apply().changes and tree(other) == tree(root)
    assert copy_in(warnings) == {"report.csv": b"work\n"}


def test_a_switch_is_refused_while_anything_could_go_on_writing(make_one, root, own):
    box = make_one(project=root, **own)

    def refused(why):
        with pytest.raises(PolicyError, match=why):
            box.configure(project=root / "data")

    box.run("print('now')", on_output=lambda output: refused(r"still running.*'now'"))
    job = box.spawn(["cat"])
    refused("still running.*: cat")
    job.kill()
    box.run("import os; os.mkdir('.logs'); logs = open('run.log', 'w'), open('.logs/a', 'w')")
    refused(r"still writing.*\.logs, run\.log")
    assert box.policy.project == str(root) and listed(box) == {"run.log": "added"}
    assert not box.discard(".logs") and not backups(box)


def test_a_load_that_leaves_the_copy_as_it_is_leaves_its_changes(make_one, root, own, warnings):
    covered = {"mounts": f"{root}/data:/workspace:rw", **own}
    with make_one("c", **covered) as box:
        box.save("home")
    with make_one("c", project=root, **own) as box:
        box.write_file("new.txt", "work")
        box.save("all")
    with make_one("c", **covered) as box:
        box.load("all")
    box = make_one("c", **own)
    for label in ("home", "all"):
        box.load(label)
        assert box._parts.project.waiting() == (str(root), 1) and not backups(box)


def test_a_pool_keeps_the_work_of_a_sandbox_that_it_handed_out(root, tmp_path):
    with SandboxPool(1, project=root, state_dir=tmp_path / "state", engine="bubblewrap") as pool:
        (box := pool.get()).write_file("new.txt", "work")
    assert list(map(tree, filter(Path.is_dir, backups(box)))) == [{"new.txt": b"work"}]


def test_with_no_project_the_changes_can_be_reviewed_and_nothing_is_copied_in(make_one, root):
    with make_one("later", project=root) as box:
        box.shell("echo work | tee sales.csv new.txt data/raw.txt").check()
    write(root, {"sales.csv": "edited", "secret.txt": "canary"})
    box = make_one("later")
    assert box._parts.project.waiting() == (str(root), 3) and "Conflict" in box.diff("sales.csv")
    box.upload(root / "helper.py")
    box.restart()
    assert box.read_file("helper.py") == b"RATE = 1\n"
    box.discard("sales.csv", "helper.py")
    box.apply()
    box.restart()
    assert (root / "new.txt").read_text() == (root / "data/raw.txt").read_text() == "work\n"
    assert box.shell("find . -type f").stdout == "" and box._parts.project.waiting() == ("", 0)


def test_a_sync_never_takes_a_file_from_under_an_open_handle(make, root):
    box = make(project=root, recover=True)
    box.run("old = open('helper.py'); logs = [open(p, 'a') for p in ('sales.csv', 'data/raw.txt')]")
    write(root, {"helper.py": "RATE = 2", "sales.csv": "host\n", "data/raw.txt": "host\n"})
    result = box.run("print('work', file=logs[0], flush=True)")
    assert [each.code for each in result.notice_data[:2]] == [
        "open_file_kept",
        "open_file_replaced",
    ]
    assert not box.discard() and box.read_file("sales.csv").endswith(b"work\n")
    box.run("for log in logs: log.close()").check()
    assert box.shell("cat data/raw.txt helper.py").stdout == "host\nRATE = 2"
    assert listed(box) == {"sales.csv": "changed"}
