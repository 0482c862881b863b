"""A turn's variables and processes, and what else can happen to a sandbox during one."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nb_sandbox import AsyncSandbox, SandboxError, Turn
from nb_sandbox.api.sandbox import parts_of
from nb_sandbox.errors import StaleProxyError, StaleTurnError, TransferError
from tests.conftest import settings_for
from tests.support import scope
from tests.support.waiting import until

from .conftest import listed, running, sh, value

THREAD = "import threading, time; threading.Thread(target=time.sleep, args=(999,)).start()"
KILL_STANDBYS = """
import os
me = open("/proc/self/cmdline").read()
for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
    if pid not in (1, os.getpid()) and open(f"/proc/{pid}/cmdline").read() == me:
        os.kill(pid, 9)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
"""


def begin(box):
    value(box, "x = [1]")
    sh(box, "mkdir d; cd d; echo one > f; export STAGE=one; greet() { echo one; }")
    return box.turn()


def work(box):
    value(box, "x = [2]; y = 3")
    sh(box, "echo two > f; touch g; cd /; export STAGE=two; greet() { echo two; }")


def is_as_before(box, variables="([1], False)"):
    assert sh(box, "echo $PWD $STAGE `greet` *; cat f") == "/workspace/d one one f\none\n"
    return value(box, "globals().get('x'), 'y' in dir()") == variables


@pytest.mark.core
@pytest.mark.parametrize("recover", [False, True])
def test_a_block_that_raises_is_rolled_back_and_one_that_ends_is_not(make, recover, warnings):
    box = make(recover=recover)
    begin(box)
    value(box, "lazy = (n for n in range(9)); next(lazy)")
    with pytest.raises(ZeroDivisionError), box.turn() as turn:
        work(box)
        value(box, "next(lazy)")
        raise ZeroDivisionError
    assert isinstance(turn, Turn) and is_as_before(box) and value(box, "next(lazy)") == "1"
    assert not [each for each in warnings() if "rolled" in each.code]
    with box.turn() as turn:
        work(box)
    assert listed(turn) == {"d/f": "changed", "d/g": "added"}
    assert repr(turn.rollback()) == (
        "Rolled back. Variables, env, cwd and files are as they were.\n"
        "Taken back: d/f (changed), d/g (added)."
    )
    assert is_as_before(box)


def test_before_any_python_there_is_none_to_go_back_to(make_one):
    box = make_one()
    turn = box.turn()
    value(box, "x = 1")
    assert turn.rollback().lost == {}
    result = box.run("'x' in dir()")
    assert (result.value_repr, result.state_lost, result.notices) == ("False", False, ())


def test_the_turns_processes_end_and_earlier_ones_go_on(make):
    box = make()
    server = box.spawn("cat")
    sh(box, "sleep 1001 &")
    value(box, "import subprocess; child = subprocess.Popen(['sleep', '1001'])")
    turn = box.turn()
    for _ in range(2):
        sh(box, "sleep 1002 & setsid sh -c 'sleep 1002 &' >/dev/null 2>&1")
        value(box, "subprocess.Popen(['sleep', '1002'], start_new_session=True)")
        job = box.spawn(["sleep", "1002"])
        until(lambda: running(box, "1002") == 4)
        assert turn.rollback().ended == ("sleep 1002",)
        assert (running(box, "1001"), running(box, "1002"), job.wait(30)) == (2, 0, 137)
    server.send("still here\n")
    server.wait_for("still here")


def test_a_terminals_foreground_job_stays_there(make_one):
    box = make_one()
    job = box.spawn(["bash", "--norc"], pty=True)
    job.send("echo be''gun; cat | tr a-z A-Z\n")
    job.wait_for("begun")
    for _ in range(10):
        box.turn().rollback()
    job.send("word\n")
    assert "Stopped" not in job.read()
    until(lambda: "WORD" in job.read())


def test_calls_of_the_turn_are_stopped_and_an_earlier_one_goes_on(make_one):
    box, begun = make_one(), threading.Semaphore(0)

    def start(call, code):
        future = pool.submit(call, code, on_output=lambda _: begun.release())
        assert begun.acquire(timeout=60)
        return future

    with ThreadPoolExecutor() as pool:
        earlier = start(box.shell, "echo; until [ -e /tmp/go ]; do sleep .05; done")
        turn = begin(box)
        later = [
            start(box.shell, "echo; while :; do echo two > f; done"),
            start(box.run, "print()\nwhile True: x.append(open('g', 'w').close())"),
        ]
        turn.rollback()
        assert [each.result().status for each in later] == ["interrupted"] * 2
        assert is_as_before(box) and not earlier.done()
        sh(box, "touch /tmp/go")
        assert earlier.result().success


@pytest.mark.parametrize("recover", [False, True])
def test_a_crash_or_a_timeout_in_the_turn_costs_nothing(make_one, recover):
    box = make_one(recover=recover)
    turn = begin(box)
    assert box.run("import os; os.kill(os.getpid(), 9)").status == "crashed"
    work(box)
    assert box.run("import os; os.abort()").status == "crashed"
    assert turn.rollback().lost == {} and is_as_before(box)
    work(box)
    assert box.run("while True: pass", timeout=0.2).status == "timeout"
    sh(box, f"kill -9 {value(box, 'import os; os.getpid()')}")
    assert turn.rollback().lost == {} and is_as_before(box)


def test_threads_go_on_unless_python_was_used_and_a_rescue_names_its_losses(make_one):
    box = make_one()
    value(box, f"{THREAD}; lazy = (n for n in 'a')")
    turn = begin(box)
    sh(box, "echo two > f")
    done = turn.rollback()
    assert (done.lost, done.notes, value(box, "threading.active_count()")) == ({}, (), "2")
    for is_first in (True, False):
        work(box)
        done = turn.rollback()
        assert list(done.lost) == ["lazy"] and is_as_before(box)
        assert ("threads and connections are gone" in repr(done)) == is_first


def test_the_mark_has_what_a_thread_did_after_the_last_cell(make_one):
    box = make_one(recover=True)
    value(
        box,
        "import os, threading, time\n"
        "def fill():\n"
        "    while not os.path.exists('go'): time.sleep(.01)\n"
        "    found.append(1); os.remove('go')\n"
        "found = []; threading.Thread(target=fill).start()",
    )
    sh(box, "touch go; while [ -e go ]; do sleep .01; done")
    turn = box.turn()
    value(box, "found.clear()")
    turn.rollback()
    assert value(box, "found") == "[1]"


def test_a_pool_of_before_works_after_each_rollback(make_one):
    box = make_one()
    value(box, "import multiprocessing; pool = multiprocessing.Pool(1)")
    turn = box.turn()
    assert box.run("import os; os.abort()").status == "crashed"
    turn.rollback()
    turn.rollback()
    assert box.run("pool.apply_async(abs, [-1]).get(20)").value_repr == "1"


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("megabytes", [90, 190], ids=["beside", "alone"])
def test_with_too_much_data_for_a_standby_a_checkpoint_has_the_variables(make_one, megabytes):
    box = make_one(memory="320m")
    scope.needs_limits(box, "memory")
    server = box.spawn("cat")
    value(box, f"globals().update((f'v{{n}}', bytes([n]) * (1 << 20)) for n in range({megabytes}))")
    value(box, "lazy = (n for n in 'a')")
    turn = begin(box)
    sh(box, "echo two > f")
    assert turn.rollback().lost == {} and value(box, "next(lazy)") == "'a'"
    for _ in range(2):
        work(box)
        done = turn.rollback()
        assert list(done.lost) == ["lazy"] and "from a checkpoint" in done.notes[0]
        assert is_as_before(box) and value(box, "len(v89) >> 20, v89[0]") == "(1, 89)"
    server.send("still here\n")
    server.wait_for("still here")
    assert box.checkpoints() == []


@pytest.mark.needs(scope.TIME)
def test_variables_that_could_not_be_loaded_back_refuse_the_turn(make_one):
    box = make_one(memory="256m")
    value(box, "data = b'x' * (150 << 20)")
    with pytest.raises(TransferError, match=r"Can't begin a turn.*raise memory"), box.turn():
        pytest.fail("The block must not run.")
    assert value(box, "len(data) >> 20") == "150"
    assert not (parts_of(box).runtime.store.turn / "variables").exists()


@pytest.mark.needs(scope.TIME)
def test_variables_that_fail_to_load_leave_all_as_it_was(make_one):
    box = make_one(memory="400m")
    value(
        box,
        "CODE = 'import os; os.path.exists(\"/tmp/x\") and os.abort()'\n"
        "class Fatal:\n    def __reduce__(self): return exec, (CODE,)\n"
        "a, b, c, d = (bytes([n]) * (28 << 20) for n in range(4)); fatal = Fatal()",
    )
    turn = begin(box)
    work(box)
    sh(box, "touch /tmp/x; sleep 1002 &")
    with pytest.raises(TransferError, match="not rolled back, and nothing was changed"):
        turn.rollback()
    assert sh(box, "echo $PWD $STAGE; cat /workspace/d/f; rm /tmp/x") == "/ two\ntwo\n"
    assert (value(box, "x, y"), running(box, "1002")) == ("([2], 3)", 1)
    turn.rollback()
    assert is_as_before(box) and running(box, "1002") == 0


@pytest.mark.needs(scope.TIME)
def test_the_standby_outlasts_those_of_undo_and_a_cell_that_fills_the_memory(make):
    box = make(memory="256m", recover=True)
    scope.needs_limits(box, "memory")
    turn = begin(box)
    for _ in range(5):
        work(box)
    assert box.run("hog = [b'x' * (1 << 20) + bytes(n) for n in range(1000)]").status == "oom"
    assert turn.rollback().lost == {} and is_as_before(box)


def test_a_standby_that_is_killed_is_told_of_and_the_rollback_refuses(make_one):
    box = make_one()
    turn = begin(box)
    work(box)
    results = box.run(KILL_STANDBYS).check(), box.shell("true"), box.shell("true")
    assert [notice.code for each in results for notice in each.notice_data] == ["turn_lost"]
    with pytest.raises(TransferError, match=r"nothing was changed.*restart"):
        turn.rollback()
    assert value(box, "y") == "3" and listed(turn) == {"d/f": "changed", "d/g": "added"}
    box.restart()
    assert list(turn.rollback().lost) == ["all variables"] and is_as_before(box, "(None, False)")


def test_undo_works_within_a_turn_past_its_start_and_after_it(make_one):
    box = make_one(recover=True)
    for number in range(3):
        value(box, f"x = {number}")
    turn = box.turn()
    value(box, "x = 3"), value(box, "x = 4")
    assert box.undo(2).cells == ("x = 4", "x = 3") and box.get("x") == 2
    value(box, "x = 5")
    turn.rollback()
    assert box.undo().cells == ("x = 2",) and box.get("x") == 1
    value(box, "x = 6")
    turn.rollback()
    assert box.get("x") == 2
    with pytest.raises(SandboxError, match="Can't undo"):
        box.undo()


def test_the_history_marks_the_cells_that_were_taken_back(make_one):
    box = make_one()
    turn = begin(box)
    work(box)
    turn.rollback()
    assert [each.status for each in box.history()] == ["ok"] * 3 + ["undone"] * 2 + ["ok"]
    assert box.history()[-1].output.startswith("Rolled back.")


def test_a_proxy_of_before_goes_on_and_one_of_the_turn_is_stale(make_one):
    box = make_one()
    value(box, "class Thing: size = 1\nthing = Thing()")
    thing, turn = box.proxy("thing"), box.turn()
    thing.size, later = 2, box.proxy("Thing")()
    turn.rollback()
    assert thing.size == 1
    with pytest.raises(StaleProxyError):
        later.size  # noqa: B018


@pytest.mark.parametrize("how", ["restart", "configure"])
def test_a_turn_outlasts_a_restart(make, how):
    box = make()
    turn = begin(box)
    work(box)
    box.restart() if how == "restart" else box.configure(env={"NEW": "kept"})
    sh(box, "sleep 1002 &")
    assert listed(turn) == {"d/f": "changed", "d/g": "added"}
    assert turn.rollback().lost == {} and is_as_before(box) and running(box, "1002") == 0
    assert sh(box, "echo $NEW") == ("\n" if how == "restart" else "kept\n")


def test_after_a_dead_container_all_but_the_variables_comes_back(make):
    box = make()
    turn = begin(box)
    work(box)
    parts_of(box).runtime.running().container.kill()
    until(lambda: box.status().state == "dead")
    value(box, "y = 4")
    assert list(turn.rollback().lost) == ["all variables"] and is_as_before(box, "(None, False)")


def test_a_change_of_limits_or_of_recovery_keeps_the_standby(make_one):
    box = make_one(recover=True)
    turn = begin(box)
    box.configure(recover=False, memory="1g")
    work(box)
    assert turn.rollback().notes == () and is_as_before(box)


def test_a_load_that_fails_keeps_the_turn(make_one):
    box = make_one()
    value(box, "class Fatal:\n    def __reduce__(self): return exec, ('import os; os.abort()',)")
    value(box, "import os; pad = Fatal(); pad.more = 0; fatal = [b'x' * (2 << 20), pad]; del pad")
    box.save("bad")
    value(box, "del fatal")
    turn = begin(box)
    work(box)
    with pytest.raises(TransferError, match="not loaded"):
        box.load("bad")
    assert turn.rollback().notes == () and is_as_before(box)


@pytest.mark.parametrize(
    ("end", "why"),
    [
        (lambda box, _: box.turn(), "a later one"),
        (lambda box, _: box.stop(), "stopped"),
        (lambda box, _: box.reset(), "reset"),
        (lambda box, _: box.load(box.save("now")), "loaded"),
        (lambda box, folder: box.configure(project=folder), "project"),
    ],
    ids=["turn", "stop", "reset", "load", "project"],
)
def test_a_turn_that_is_over_says_why(make_one, tmp_path, end, why):
    box = make_one()
    turn = begin(box)
    end(box, tmp_path)
    state = box.status().state
    for use in (turn.changes, turn.diff, turn.rollback, turn.__enter__):
        with pytest.raises(StaleTurnError, match=why):
            use()
    assert box.status().state == state
    turn = box.turn()
    sh(box, "touch /workspace/new")
    assert [change.path for change in turn.rollback().changes] == ["new"]


def test_no_turn_begins_within_anothers_block(make_one):
    box = make_one()
    with pytest.raises(SandboxError, match="with block of another"), begin(box):
        work(box)
        box.turn()
    assert is_as_before(box) and box.turn().changes() == []


def test_a_rollback_that_fails_or_leaves_something_warns_and_hides_no_exception(make_one, warnings):
    box = make_one()
    for act in (lambda: sh(box, "touch /tmp/new"), box.stop):
        with pytest.raises(ZeroDivisionError), box.turn():
            act()
            raise ZeroDivisionError
    told = [each for each in warnings() if "rolled" in each.code]
    assert [each.code for each in told] == ["rolled_back", "not_rolled_back"]
    assert "/tmp/new" in told[0].text


async def test_with_await_and_a_cancelled_task():
    async with AsyncSandbox(**settings_for("bubblewrap")) as box:
        await box.put("x", 1)
        begun = asyncio.Event()

        async def attempt():
            async with box.turn():
                code = "x = 2; open('f', 'w'); print()\nwhile True: pass"
                await box.run(code, on_output=lambda _: begun.set())

        task = asyncio.create_task(attempt())
        await begun.wait()
        while not task.done():
            task.cancel()
            await asyncio.sleep(0)
        assert task.cancelled()
        assert (await box.get("x"), (await box.shell("ls")).stdout) == (1, "")
        with pytest.raises(SandboxError, match="await box"):
            await box.turn().changes()
        turn = await box.turn()
        await box.write_file("f", "new\n")
        assert (await turn.diff("f")).endswith("+new\n")
        assert await turn.changes() == list((await turn.rollback()).changes) != []
