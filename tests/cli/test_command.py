import io
import os
import time

from nb_sandbox.cli import command as cli
from nb_sandbox.config import flags
from tests.support import docker


def run(capsys, *argv):
    code = cli.main(argv)
    printed = capsys.readouterr()
    return code, printed.out + printed.err


def as_flags(settings):
    return [word for name, value in settings.items() for word in (flags.flag(name), value)]


def test_doctor_finds_every_protection_in_place(capsys):
    code, text = run(capsys, "doctor", *as_flags(docker.settings()))
    assert "docker" in text.splitlines()[0].lower()
    assert (code, text.count("  ok  ")) == (0, 14), text


def test_doctor_names_what_is_missing(capsys):
    weak = ["--user", "root", "--read-only", "false", "--security-opt", "seccomp=unconfined"]
    code, text = run(capsys, "doctor", *as_flags(docker.settings()), *weak, "--pids", "0")
    missing = [line[11:30].strip() for line in text.splitlines() if "MISSING" in line]
    assert (code, missing) == (1, ["user", "capabilities", "seccomp", "read only", "pids"]), text


def test_doctor_says_how_to_get_an_engine(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    code, text = run(capsys, "doctor")
    assert code == 1 and "install" in text.lower()


def test_a_mistyped_command_or_flag_gets_a_suggestion(capsys):
    assert "Did you mean 'doctor'" in run(capsys, "docter")[1]
    code, text = run(capsys, "doctor", "--memroy", "1g")
    assert code == 2 and "Did you mean '--memory'" in text


def test_prune_asks_first_and_spares_what_is_in_use(make, tmp_path, capsys, monkeypatch):
    where = ["--state-dir", str(tmp_path)]
    old, busy = make("old", state_dir=tmp_path), make("busy", state_dir=tmp_path).start()
    old.write_file("f", bytes(3 << 20))
    old.stop()
    (row,) = [line.split() for line in run(capsys, "ls", *where)[1].splitlines() if "old" in line]
    assert row[2] == "stopped" and row[3].startswith("3") and row[3].endswith("m")
    assert "in use" in run(capsys, "prune", *where, "busy")[1]
    for answer, left in (("", True), ("n\n", True), ("y\n", False)):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        run(capsys, "prune", *where)
        assert ("old" in run(capsys, "ls", *where)[1]) == left
    assert busy.shell("true").success and old.shell("ls").stdout == ""


def test_prune_older_than_deletes_only_what_was_unused_for_so_long(make_one, tmp_path, capsys):
    where = ["--state-dir", str(tmp_path)]
    for name, days in (("stale", 3), ("recent", 1)):
        box = make_one(name, state_dir=tmp_path).start()
        box.stop()
        then = time.time() - days * 86_400
        for path in box._runtime.store.folder.iterdir():
            os.utime(path, (then, then))
    assert run(capsys, "prune", *where, "--older-than", "4", "-y") == (
        0,
        "There is nothing to prune.\n",
    )
    assert run(capsys, "prune", *where, "--older-than", "2", "-y")[1].endswith("Deleted 1.\n")
    rows = run(capsys, "ls", *where)[1].splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["recent"]
