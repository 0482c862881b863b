"""Work that outlasts its cell: asyncio tasks, threads, pools and a shell's jobs."""

import pytest

from nb_sandbox import Sandbox
from tests.support import scope
from tests.support.waiting import until

from .conftest import on_docker_too

pytestmark = pytest.mark.core

PRELUDE = """
import asyncio, concurrent.futures as futures, multiprocessing.pool, os, subprocess, threading, time
fork = multiprocessing.get_context("fork")
async def when_told():
    while not os.path.exists("/tmp/go"):
        await asyncio.sleep(0.01)
    os.remove("/tmp/go")
def job(_):
    subprocess.run("echo >>/tmp/begun; exec sleep 600", shell=True)
"""


@pytest.fixture(scope="module")
def shared(settings):
    with Sandbox(**settings, recover=True) as box:
        box.run(PRELUDE).check()
        yield box


def value(box, code):
    return box.run(code).check().value_repr


def codes(result):
    return [notice.code for notice in result.notice_data]


def tell_and_wait(box):
    """With no request to Python, so that only what runs between cells can answer."""
    box.shell("touch /tmp/go; until rm /tmp/done; do sleep 0.01; done", timeout=30).check()


def test_a_task_runs_between_cells_and_its_output_comes_with_the_next(shared):
    code = """
async def work():
    print("begun"); await when_told()
    for n in range(1000): print(n)
    display("shown"); open("/tmp/done", "w").close()
    return 7
task = asyncio.create_task(work())"""
    assert shared.run(code).stdout == "begun\n"
    tell_and_wait(shared)
    result = shared.run("print('own'); task.result()")
    assert result.stdout.endswith("999\nown\n") and result.value_repr == "7"
    assert codes(result) == ["late_output_cut"] and len(result.displays) == 1


def test_a_thread_that_displays_all_the_time_disturbs_no_request(make):
    box = make(timeout=30)
    code = """
import threading
shown, stop = display(0, display_id=True), threading.Event()
def update():
    while not stop.wait(0.0005):
        shown.update(1)
thread = threading.Thread(target=update); thread.start()"""
    value(box, code)
    for _ in range(8):
        box.put("data", bytes(1 << 20))
        assert value(box, "len(data), thread.is_alive()") == f"({1 << 20}, True)"
    value(box, "stop.set(); thread.join()")


def test_what_a_thread_outputs_during_a_transfer_comes_with_the_next_cell(shared):
    code = """
class Holder:
    @property
    def slow(self):
        thread = threading.Thread(target=lambda: (print("printed"), display("shown")))
        thread.start(); thread.join(); print("the transfer's own")
holder = Holder()"""
    value(shared, code)
    assert shared.get("holder.slow") is None
    result = shared.run("pass")
    assert (result.stdout, len(result.displays), codes(result)) == ("printed\n", 1, ["late_output"])


def test_a_task_that_blocks_costs_one_cell(shared):
    code = """
async def block():
    await when_told(); open("/tmp/done", "w").close()
    while True: pass
task = asyncio.create_task(block())"""
    value(shared, code)
    tell_and_wait(shared)
    assert codes(shared.run("ran = True", timeout=0.2)) == ["timeout", "behind_task"]
    result = shared.run("task.done(), 'ran' in globals(); del task")
    assert (result.status, result.output) == ("ok", "")


def test_after_a_crash_or_an_undo_tasks_are_cancelled_and_the_loop_works(shared):
    for lose in (lambda: shared.run("os.abort()").notices[-1], lambda: str(shared.undo())):
        value(shared, "task = asyncio.create_task(asyncio.sleep(600))")
        value(shared, "1")
        assert "asyncio tasks were cancelled" in lose()
        woken = "await asyncio.get_event_loop().run_in_executor(None, time.sleep, 0.02)"
        assert value(shared, f"{woken}\ntask.cancelled()") == "True"


def test_a_stopped_cell_shows_where_it_waited_and_spares_earlier_tasks(shared):
    value(shared, "early = asyncio.create_task(asyncio.sleep(600))")
    result = shared.run(
        "own = asyncio.create_task(asyncio.sleep(600))\nawait when_told()", timeout=0.5
    )
    assert "await when_told()" in result.error.traceback
    assert value(shared, "early.cancel(), own.cancelled()") == "(True, True)"


def test_loops_of_the_cells_own_still_work(shared):
    value(shared, "asyncio.run(asyncio.sleep(0))")
    assert value(shared, "asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, 1))") == "1"
    value(shared, "asyncio.get_event_loop().close()")
    assert value(shared, "await asyncio.sleep(0, 2)") == "2"
    code = "def child(): return asyncio.run(asyncio.sleep(0, 3))\n"
    assert value(shared, code + "with fork.Pool(1) as p: got = p.apply(child)\ngot") == "3"


@pytest.mark.parametrize(
    "code",
    [
        "p = futures.ThreadPoolExecutor(2); futures.wait([p.submit(job, n) for n in range(60)])",
        "with futures.ThreadPoolExecutor(2) as p: [p.submit(job, n) for n in range(60)]",
        "await asyncio.gather(*(asyncio.to_thread(job, n) for n in range(60)))",
        "p = multiprocessing.pool.ThreadPool(2); p.map(job, range(60), 1)",
        "p = fork.Pool(2); p.map(job, range(60), 1)",
    ],
)
def test_the_queued_jobs_of_a_stopped_cell_never_begin(shared, code):
    if "to_thread" in code and value(shared, "hasattr(asyncio, 'to_thread')") == "False":
        pytest.skip("before Python 3.9")
    result = shared.run(code, timeout=0.5)
    assert result.timed_out and not result.state_lost
    counts = shared.shell("wc -l </tmp/begun; sleep 0.1; wc -l </tmp/begun; rm /tmp/begun").stdout
    (count,) = set(counts.split())
    assert int(count) < 60
    assert not shared.shell("grep -als '^sleep.600' /proc/*/cmdline").stdout


def test_jobs_that_an_earlier_cell_queued_are_left(shared):
    value(shared, "gate = threading.Event(); p = futures.ThreadPoolExecutor(1)")
    value(shared, "queued = [p.submit(gate.wait) for _ in range(3)]")
    stopped = codes(shared.run("futures.wait(queued)", timeout=0.2))
    assert "timeout" in stopped and "threads_left" not in stopped
    assert value(shared, "gate.set(); [each.result() for each in queued]") == "[True, True, True]"


def test_a_thread_that_goes_on_is_named(shared):
    code = "gate = threading.Event(); threading.Thread(target=gate.wait, name='mine').start()"
    result = shared.run(f"{code}; gate.wait()", timeout=0.5)
    assert "threads_left" in codes(result) and "(mine)" in " ".join(result.notices)
    value(shared, "gate.set()")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_prints_in_the_cell_that_uses_it(shared, method):
    value(shared, f"p = futures.ProcessPoolExecutor(1, multiprocessing.get_context({method!r}))")
    # Python 3.8's executor can't be started anew after a crash, and a notice says so.
    is_old = value(shared, "os.sys.version_info < (3, 9)") == "True"
    for word in "abc":
        result = shared.run(f"p.submit(print, {word!r}).result()")
        assert result.stdout == f"{word}\n"
        assert set(codes(result)) <= ({"no_standby"} if is_old else set())
    value(shared, "p.shutdown()")


@pytest.mark.needs(scope.TIME)
def test_joblib_prints_every_time(make_one):
    pytest.importorskip("joblib")
    box = make_one()
    code = "from joblib import Parallel, delayed\nParallel(2)(delayed(print)(w) for w in 'ab');"
    assert [sorted(box.run(code).stdout.replace("\n", "")) for _ in range(2)] == [["a", "b"]] * 2


def test_a_captured_command_may_leave_a_job(shared):
    job = "(until rm /tmp/go; do sleep 0.01; done; echo late; touch /tmp/done) 2>/dev/null &"
    value(shared, f"%%capture taken\n!echo é; {job}")
    assert value(shared, "taken.stdout") == "'é\\n'"
    tell_and_wait(shared)


def test_shell_options_carry_over(make):
    box = make()
    box.shell("shopt -s nullglob extglob; shopt -u sourcepath; none() { echo /no-such*; }").check()
    assert (
        box.shell("none; echo /@(tmp); shopt -q sourcepath || echo off").stdout == "\n/tmp\noff\n"
    )
    box.restart()
    assert box.shell("none; shopt -u nullglob").stdout == "\n"
    assert box.shell("none").stdout == "/no-such*\n"


@on_docker_too
def test_a_shells_jobs_carry_over(shared):
    shared.shell("sleep 601 &\nsleep 602 | cat &")
    pid = shared.shell("(until rm /tmp/go; do sleep 0.01; done; exit 3) 2>&- & echo $!").stdout
    assert shared.shell("echo $! '$!'").stdout == f"{pid.strip()} $!\n"
    assert shared.shell("touch /tmp/go; wait $!").returncode == 3
    # A bash with an EXIT trap can lose a SIGTERM that comes before the job's program has begun.
    assert shared.shell("set -eu; sleep 603 & kill -9 %1; wait %1").returncode == 137
    ended = "sleep 603 & kill -9 %1; while [[ -e /proc/$! ]]; do :; done"
    assert shared.shell(f"{ended}; wait %1", timeout=20).returncode == 137
    assert "no such job" in shared.shell(f"{ended}; jobs; kill %1").stderr
    first, second = shared.shell("set -eu; jobs").stdout.splitlines()
    assert first.startswith("[1]") and "sleep 601" in first and "sleep 602 | cat" in second
    shared.shell("set -eu; kill %1; kill -9 %2").check()
    until(lambda: not shared.shell("jobs").stdout)
    assert "no such job" in shared.shell("kill %1").stderr


LAST_JOB = {
    "plain": """echo $! "it's $!" $(echo $!) 2>&1 && echo $!""",
    "literal": """echo '$!' \\$! $'\\'$!' "\\$!" # it's $!\necho $!""",
    "backquote": "echo `echo $!` \"`echo '$!'`\" $!",
    "nested quotes": """echo "$(echo "x" '$!' "$!") ' (" $!""",
    "documents": "cat <<'A' - /dev/fd/3 3<<-B\n$! '\nA\n\t'$!' \"\n\tB\necho $! '$!'; cat <<<$!",
    "arithmetic": "echo $((1 <<2)) $((1<<$!*0))\n((x = 1 << 2))\necho '$!' $!",
    "a job that is not begun": "if false; then true & fi; echo $!",
}


@pytest.mark.parametrize("name", LAST_JOB)
def test_the_last_job_of_an_earlier_cell_is_as_in_one_shell(shared, name):
    whole = shared.shell(f"true & echo $!\n{LAST_JOB[name]}").check().stdout
    pid, _, expected = whole.partition("\n")
    assert pid in expected
    assert shared.shell(LAST_JOB[name]).check().stdout == expected
