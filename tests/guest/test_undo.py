"""Undo goes back to before a cell, whole or not at all."""

import pytest

from nb_sandbox import AsyncSandbox, Sandbox, SandboxError
from tests.conftest import settings_for
from tests.support.scope import needs_limits
from tests.support.waiting import until

from .conftest import on_docker_too

CRASH = "import ctypes; ctypes.string_at(0)"


@pytest.fixture
def box(make_one):
    return make_one(recover=True, memory="256m")


@pytest.fixture(scope="module")
def shared():
    """For the tests that neither go back to its start nor leave a thread or much data in it."""
    with Sandbox(**settings_for("bubblewrap"), recover=True) as box:
        yield box


def refusal(box, count=1):
    with pytest.raises(SandboxError) as caught:
        box.undo(count)
    return str(caught.value)


def place(box):
    return box.exec(["sh", "-c", "echo $A $PWD"]).stdout.strip()


@pytest.mark.core
@on_docker_too
def test_cells_of_both_kinds_are_undone_in_order(make):
    box = make(recover=True)
    box.run("import os; a = [1]")
    box.shell("export A=1; cd /tmp")
    box.run("\n  \na.append(2)\nos.environ['A'] = '2'; os.chdir('/'); open('/tmp/f', 'w').close()")
    box.run("del a; 1/0")
    box.get("os.sep")
    status = box.status()
    assert (status.standby, status.undo_depth) == (True, 4) and "4 cells back" in repr(status)
    assert box.undo().cells == ("del a; 1/0",) and box.get("a") == [1, 2] and place(box) == "2 /"
    said = repr(box.undo())
    assert "Undid the cell: a.append(2)\n" in said and "files stay as they are" in said
    assert box.get("a") == [1] and place(box) == "1 /tmp" and box.read_file("/tmp/f") == b""
    box.run("a.append(3)")
    assert box.undo(2).cells == ("a.append(3)", "export A=1; cd /tmp")
    assert box.get("a") == [1] and place(box) == "/workspace"
    box.undo()
    assert "no earlier cell" in refusal(box)
    result = box.run("'a' in globals()")
    assert (result.value_repr, result.state_lost, result.notices) == ("False", False, ())


def test_too_far_back_changes_nothing_and_forks_do_not_pile_up(shared):
    for number in range(8):
        shared.run(f"a = {number}")
    assert "Undo goes 3 cells back" in refusal(shared, 4) and shared.get("a") == 7
    assert shared.status().processes <= 8
    shared.undo(3)
    assert shared.get("a") == 4
    for bad in (0, -1, 1.0, "1", True):
        with pytest.raises(ValueError, match="1 or more"):
            shared.undo(bad)


def test_a_put_counts_with_the_cell_before_it_and_an_input_with_its_own(shared):
    shared.put("a", 1)
    shared.run("a = 2")
    shared.put("a", 3)
    client = shared._runtime.running()
    with client.cells.with_inputs("a += 1", client.masks):
        shared.put("a", 4)
        shared.run("a += 1")
    with shared._runtime.worker() as client:
        client.run_cell("ours = 1", 60, is_the_users=False)
    assert shared.undo().cells == ("a += 1",) and shared.get("a") == 3
    assert shared.undo().cells == ("a = 2",) and shared.get("a") == 1


def test_a_cell_that_crashed_or_timed_out_is_a_cell(shared):
    shared.run("import time; a = 1")
    shared.run("a = 2")
    shared.run(f"a = 3; {CRASH}")
    assert shared.run("a = 4; time.sleep(60)", timeout=0.3).timed_out
    for expected in (2, 2, 1):
        shared.undo()
        assert shared.get("a") == expected
    assert not shared.run(CRASH).state_lost and shared.get("a") == 1


def test_undo_stops_at_a_load_or_a_restart(box):
    box.run("a = 1")
    box.save("one")
    box.run("a = 2")
    box.load("one")
    box.run("a = 3")
    assert "past a load" in refusal(box, 2)
    box.undo()
    assert box.get("a") == 1
    box.run("a = 4")
    box.restart()
    assert "since the sandbox started" in refusal(box)


def test_it_needs_recovery_and_starts_nothing():
    assert "recover=True" in refusal(Sandbox())
    box = Sandbox(recover=True)
    assert "not running" in refusal(box) and box.status().state == "stopped"


async def test_it_can_be_awaited():
    async with AsyncSandbox(**settings_for("bubblewrap"), recover=True) as box:
        await box.shell("cd /tmp")
        assert (await box.undo()).cells == ("cd /tmp",)
        assert (await box.shell("pwd")).stdout == "/workspace\n"


def test_a_job_of_an_undone_cell_is_left_running(shared):
    job = shared.shell("sh -c 'sleep 60; :' worker >/dev/null 2>&1 & echo $!").stdout.strip()
    assert "still running" in repr(shared.undo()) and shared.exec(["kill", "-0", job]).success


def test_settings_that_changed_since_stay(box):
    box.shell("export A=1")
    box.configure(network=["example.org"])
    proxy = box.exec(["printenv", "HTTPS_PROXY"]).stdout
    box.undo()
    assert proxy and box.exec(["printenv", "HTTPS_PROXY"]).stdout == proxy


def test_it_tells_of_the_cell_safely_and_of_handles_and_jobs(make_one, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-hunter2")
    box = make_one(recover=True, forward_env=["MY_TOKEN"])
    box.run("import multiprocessing, subprocess; log = open('log', 'w')").check()
    code = "log.write('hunter2-hunter2'); log.flush()  # \x1b[2J\n"
    box.run(code + "pool = multiprocessing.Pool(4); job = subprocess.Popen(['sleep', '60'])")
    said = repr(box.undo())
    assert "log.write('***')" in said and "\x1b" not in said
    assert "/workspace/log can no longer write" in said and "still running" in said
    until(lambda: box.status().processes <= 4)


def test_its_memory_is_given_up_oldest_first_before_a_cell_runs_out(box):
    needs_limits(box, "memory")
    box.run("import time")
    for letter in "abc":
        box.run(f"data = b'{letter}' * (40 << 20)")
    box.run("data = b'd' * (40 << 20); time.sleep(0.2)")
    box.run("more = b'x' * (10 << 20); time.sleep(0.2); del more").check()
    assert 1 <= box.status().undo_depth <= 3
    box.run("more = b'x' * (140 << 20); del more").check()
    assert "memory='512m'" in refusal(box, 3)
    assert box.run("data[:1]").value_repr == "b'd'"


def test_having_no_standby_is_told_once_each_time(box):
    def told(code):
        return [
            notice for notice in box.run(code).check().notice_data if notice.code == "no_standby"
        ]

    (notice,) = told("data = b'x' * (100 << 20)")
    assert "a quarter of the memory limit" in notice.text and notice.fix
    assert not box.status().standby and not told("a = 1")
    assert "a quarter" in refusal(box) and box.get("a") == 1
    assert not told("del data") and box.status().standby
    (notice,) = told("data = b'x' * (100 << 20)")
    worker = box.run("import os; os.getpid()").value_repr
    box.configure(memory=notice.fix.value)
    assert box.status().standby and box.exec(["test", "-d", f"/proc/{worker}"]).success
    assert not box.run(f"del data; {CRASH}").state_lost and box.get("a") == 1


THREAD = "import threading, time; threading.Thread(target=time.sleep, args=[600]).start()\n"


def test_a_rescue_names_what_it_loses_and_keeps_the_rest(box):
    bomb = "class Bomb:\n def __reduce__(self): return __import__('os').abort, ()\n"
    box.run(THREAD + bomb + "a = [1]; bomb = Bomb(); lock = threading.Lock(); b = [a]").check()
    result = box.run(f"a.clear(); {CRASH}")
    assert result.state_lost and "Lost: bomb (unpickling it crashed" in result.notices[-1]
    assert "lock (TypeError" in result.notices[-1]
    assert box.run("b[0] is a, a").value_repr == "(True, [1])"
    box.run(THREAD + "numbers = (n for n in a)")
    box.run("a.clear()")
    assert box.undo().lost == ("numbers",) and box.get("a") == [1]


def test_a_rescue_keeps_seeds_and_the_source_of_functions(box):
    seed = "random.seed(1); numpy.random.seed(1)"
    box.run(f"{THREAD}import inspect, random, numpy.random; {seed}").check()
    box.run("def draw():\n    return random.random(), numpy.random.rand()").check()
    drawn = box.run("draw()").value_repr
    assert "new Python" in repr(box.undo()) and box.run("draw()").value_repr == drawn
    assert box.run("print(inspect.getsource(draw))").stdout.startswith("def draw():")


def test_what_a_rescue_would_lose_is_named_once_and_beforehand(box):
    def told(code):
        return " ".join(box.run(code).check().notices)

    assert not told("import socket, sys, types; numbers = (n for n in [1]); log = open('log', 'w')")
    said = told(THREAD)
    assert "would lose numbers, log." in said and "a thread is running" in said
    assert not told(
        "import collections, datetime, decimal, logging, pathlib, re; from os import environ\n"
        "class Own: pass\n"
        "own = Own(); own.me = own; out = sys.stdout; keys = {1: 2}.keys(); method = [].append\n"
        "fine = [re.compile(''), pathlib.Path(), logging.getLogger(), datetime.date.today()]\n"
        "fine += [decimal.Decimal(1), collections.deque(), range(3), iter([1]), bytearray(1), ...]"
    )
    said = told("deep = Own(); deep.parts = {'a': [threading.Lock()]}; end = socket.socket()")
    assert "would lose deep, end." in said and not told("numbers = (n for n in [2])")
    assert set(box.undo().lost) == {"numbers", "log", "deep", "end"}
