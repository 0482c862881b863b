"""A load on a full disk, one with too little memory, and one whose renames are cut short."""

import itertools
import os
import shutil
import signal

import pytest

from nb_sandbox.errors import SandboxError, TransferError
from nb_sandbox.guest.supervisor import swap
from tests.conftest import settings_for
from tests.support import scope

from ..api.remote_host import on_a_small_disk

STATE = "box.shell('echo $STAGE; ls -A . ~; cat f ~/g').stdout, box.run('x').value_repr"


WRITER = """
import hashlib, os, threading

def write():
    while True:
        open("/workspace/late", "w").close()

# The thread that gets a signal has to wait for the processor, while the other goes on.
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
threading.Thread(target=write).start()
os.nice(10)
hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
"""


def test_no_thread_of_an_earlier_program_writes_to_the_loaded_files(make_one):
    box = make_one()
    box.write_file("writer.py", WRITER)
    box.save("clean")
    for _ in range(3):
        box.shell("python3 writer.py & until [ -e late ]; do sleep .01; done; sleep .1").check()
        box.load("clean")
        assert box.shell("ls").stdout == "writer.py\n"


@pytest.mark.needs(scope.TIME)
def test_a_load_on_a_full_disk_changes_nothing():
    """The disk is given one more page each time, so it runs out at every step of the load."""
    states, refusals = {}, 0
    with on_a_small_disk(settings_for("bubblewrap"), 2) as (host, fill_but_for):
        for stage in ("saved", "live"):
            script = f"echo {stage} | tee f ~/g only-{stage}; export STAGE={stage}"
            host.ask(f"box.shell({script!r}).check().status, box.put('x', {stage!r})")
            states[stage] = host.ask(STATE)
            host.ask(f"box.save({stage!r}).label")
        for pages in range(40):
            fill_but_for(pages)
            try:
                host.ask("box.load('saved').label")
                break
            except SandboxError as error:
                assert "nothing was changed: the disk has no room" in str(error)
            refusals += 1
            assert host.ask(STATE) == states["live"]
        assert refusals > 3 and host.ask(STATE) == states["saved"]
        host.ask("box.stop()")
        assert host.ask("box.start(resume=True).shell('echo $STAGE').stdout") == "saved\n"


@pytest.mark.needs(scope.TIME)
def test_variables_are_put_back_if_a_checkpoint_fits_neither_beside_them_nor_alone(make_one):
    box = make_one(memory="256m")
    scope.needs_limits(box, "memory")
    box.run(
        "class Greedy:\n"
        "    def __reduce__(self): return exec, (\"b'x' * (600 << 20)\",)\n"
        "data, greedy = b'x' * (30 << 20), Greedy()"
    ).check()
    assert box.save("large").skipped == {}
    box.run("del greedy; data = b'y' * (30 << 20); a = [1]; b = [a]; lazy = (i for i in a)").check()
    box.shell("mkdir d; cd d; echo live > f; export STAGE=live")
    with pytest.raises(TransferError, match=r"Raise memory.*put back, apart from lazy") as caught:
        box.load("large")
    assert "nothing was changed" not in str(caught.value) and "/tmp" in str(caught.value)
    result = box.run("data[:1], len(data) >> 20, b[0] is a")
    assert result.value_repr == "(b'y', 30, True)"
    assert [notice.code for notice in result.notice_data] == ["restarted_for_load"]
    assert box.shell("echo $PWD $STAGE; cat f").stdout == "/workspace/d live\nlive\n"
    assert [each.label for each in box.checkpoints()] == ["large"]


OLD = {"w/both": "old", "w/gone": "old", "w/closed/f": "old", "w/kind": "old", "h/g": "old"}
NEW = {"w/both": "new", "w/added": "new", "w/closed/g": "new", "w/kind/f": "new", "h/g": "new"}
OLD |= {"w/way/beside": "old"}
NEW |= {"w/way/beside": "new"}
MOUNTED = {"w/way/mount/f": "the host's"}


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def finish(coroutine):
    """So few files never make it wait."""
    with pytest.raises(StopIteration) as end:
        coroutine.send(None)
    return end.value.value


def killed_after(operations, action):
    """Run it in a fork, which is killed after so many changes. Returns whether it got that far."""
    left = itertools.count(operations - 1, -1)

    def counted(function):
        def call(*given, **options):
            function(*given, **options)
            if not next(left):
                os.kill(os.getpid(), signal.SIGKILL)

        return call

    if not (pid := os.fork()):
        try:
            for name in ("rename", "chmod", "unlink", "rmdir"):
                setattr(os, name, counted(getattr(os, name)))
            action()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("is_rollback", [False, True], ids=["load", "rollback"])
def test_a_kill_among_the_renames_leaves_the_old_files_or_the_new(tmp_path, is_rollback):
    """The containers that come next, and clear up, are killed too."""
    root, outcomes = tmp_path / "root", []
    paths = [f"{root}/{path}" for path in OLD.keys() | NEW.keys() if path != "w/kind/f"]
    some = (paths, {f"{root}/w/closed": (0o500, None)}) if is_rollback else ()

    def new_swap():
        return swap.Swap([f"{root}/w", f"{root}/h"], [f"{root}/w/way/mount"])

    def load():
        each = new_swap()
        finish(each.begin())
        write(root, {f"{p[0]}/{swap.FOLDER}/new/{p[2:]}": text for p, text in NEW.items()})
        (root / f"w/{swap.FOLDER}/new/closed").chmod(0o500)
        finish(each.exchange("token", *some))
        each.commit()
        finish(each.settle())

    for operations in itertools.count(1):
        write(root, OLD | MOUNTED)
        (root / "w/closed").chmod(0o555)
        killed = killed_after(operations, load)
        for steps in (2, 5):
            killed_after(steps, lambda: finish(new_swap().settle()))
        finish(new_swap().settle())
        found = {str(p.relative_to(root)): p.read_text() for p in root.rglob("*") if p.is_file()}
        state = found, (root / "w/closed").stat().st_mode & 0o777
        outcomes.append([(OLD | MOUNTED, 0o555), (NEW | MOUNTED, 0o500)].index(state))
        assert not list(root.rglob(swap.FOLDER))
        (root / "w/closed").chmod(0o700)
        shutil.rmtree(root)
        if not killed:
            break
    assert outcomes == sorted(outcomes) and outcomes.count(0) > 10 and outcomes[-1] == 1
