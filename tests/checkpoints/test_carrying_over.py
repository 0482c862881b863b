"""What goes from one container to the next: sessions, mounts, settings, and nothing else."""

import os
import subprocess
import sys

import psutil
import pytest

from nb_sandbox.errors import SandboxError
from nb_sandbox.runtime.front_end import FrontEnd
from nb_sandbox.system import atomic
from tests.support import scope


def codes(notices):
    return [notice.code for notice in notices]


def save_by_renaming(path, text):
    path.with_name("draft").write_text(text)
    path.with_name("draft").replace(path)


def test_resume_works_after_other_cells_and_other_kernels(make_one):
    warned = []
    front_end = FrontEnd.for_notebook(warn=warned.append)
    with make_one("resumed", _front_end=front_end).start(resume=True) as box:
        assert codes(warned) == ["nothing_to_resume"]
        box.shell("export A=1; mkdir d; cd d")
    with make_one("resumed") as box:
        box.shell("ls")
        box.run("1")
    box = make_one("resumed", _front_end=front_end)
    box.run("x = 1")
    box.shell("export A=2")
    assert box.start(resume=True).shell("echo $A $PWD; A=3").stdout == "1 /workspace/d\n"
    assert box.start(resume=True).shell("echo $A").stdout == "3\n"
    assert box.get("x") == 1 and codes(warned) == ["nothing_to_resume", "session_replaced"]


def test_a_replaced_mount_is_renewed_if_that_is_free_and_else_told(make, tmp_path):
    file, folder = tmp_path / "sales.csv", tmp_path / "data"
    file.write_text("one")
    folder.mkdir()
    box = make(mounts=[file, folder])
    box.shell("export A=1")
    save_by_renaming(file, "two")
    folder.rename(tmp_path / "old")
    folder.mkdir()
    (folder / "new").touch()
    result = box.shell("cat sales.csv; ls data; echo $A")
    assert result.stdout == "twonew\n1\n" and "mount_renewed" in codes(result.notice_data)
    box.exec(["sh", "-c", "setsid sleep 60 >/dev/null 2>&1 &"])
    save_by_renaming(file, "three")
    assert codes(box.shell("true").notice_data) == ["mount_stale"]
    box.restart()
    box.run("x = 1")
    save_by_renaming(file, "four")
    result = box.run("x")
    assert (result.value_repr, codes(result.notice_data)) == ("1", ["mount_stale"])
    assert box.configure(mounts=box.policy.mounts)
    assert box.run("x, open('sales.csv').read()").value_repr == "(1, 'four')"


def test_a_mount_that_has_become_a_link_is_not_followed(make, tmp_path):
    (tmp_path / "canary").write_text("canary")
    (tmp_path / "file").write_text("given")
    box = make(mounts=[tmp_path / "file"]).start()
    (tmp_path / "file").unlink()
    (tmp_path / "file").symlink_to(tmp_path / "canary")
    assert box.shell("cat file").stdout == "given"
    with pytest.raises(SandboxError, match="has become a link"):
        box.restart()


def test_a_dropped_mount_leaves_only_what_the_user_made(make, tmp_path):
    (tmp_path / "file").write_text("host")
    (tmp_path / "folder").mkdir()
    file, folder = tmp_path / "file", tmp_path / "folder"
    box = make(mounts=[file, f"{folder}:a/b/c"])
    box.shell("touch own; mkdir empty")
    box.configure(mounts=[folder, f"{file}:own", f"{folder}:empty", f"{file}:used/file"])
    box.shell("touch used/mine").check()
    box.configure(mounts=[])
    assert sorted(box.shell("find * ").stdout.split()) == ["empty", "own", "used", "used/mine"]


@pytest.mark.parametrize("fault", ["start", "load"])
def test_settings_that_fail_give_way_to_the_old_with_the_variables(make_one, fault):
    box = make_one(memory="256m")
    scope.needs_limits(box, "memory")
    before = box.policy
    hog = "b'1' * (int(__import__('os').getenv('HOG', 0)) << 20)"
    box.run(f"class Hog:\n  def __reduce__(_): return eval, ({hog!r},)").check()
    box.run("x, hog = b'1' * (10 << 20), Hog()").check()
    settings = {"env": {"HOG": "600"}}
    if fault == "start":
        settings = {"mounts": "/usr/share:/usr/no/such/place"}
        with pytest.raises(SandboxError):
            make_one(**settings).start()
    with pytest.raises(SandboxError, match="back under its old settings"):
        box.configure(**settings)
    result = box.run("len(x) >> 20")
    assert (box.policy, result.value_repr, result.state_lost) == (before, "10", False)


def test_status_lists_the_project_its_packages_and_hosts(make_one, tmp_path):
    box = make_one(project=tmp_path, kernel_packages=False, network=["pypi"]).start()
    lines = {" ".join(line.split()) for line in repr(box.status()).splitlines()}
    assert {f"project {tmp_path}", "kernel packages off", "allowed hosts pypi"} <= lines


_KILLED_HOST = """
import os, signal, sys, psutil
from nb_sandbox import Sandbox
box = Sandbox("killed", engine="bubblewrap")
box.shell("setsid sh -c 'while :; do rm -f new; sleep 0.01; done' >/dev/null 2>&1 &")
# As a supervisor that is busy with a load does, this one fails to notice the end of its input.
(supervisor,) = psutil.Process(int(box.status().container)).children()
supervisor.suspend()
print(supervisor.pid, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_hosts_container_and_drafts_are_gone_before_the_next_start(make_one):
    host = subprocess.run([sys.executable, "-c", _KILLED_HOST], capture_output=True)
    old = psutil.Process(int(host.stdout))
    try:
        box = make_one("killed")
        folder = box._runtime.store.folder
        drafts = [folder / part / f"{atomic.DRAFT_PREFIX}1-0" for part in ("", "checkpoints/a")]
        for draft in drafts:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            os.utime(draft, (0, 0))
        assert box.shell("touch new; sleep 0.3; ls").stdout == "new\n"
        assert not any(draft.exists() for draft in drafts)
    finally:
        if old.is_running():
            old.kill()
