"""Whatever a cell does to its worker, it costs that one cell."""

import textwrap
import threading

import pytest

from nb_sandbox import Sandbox
from tests.support import scope
from tests.support.scope import needs_limits
from tests.support.waiting import until

from .conftest import on_docker_too

CRASH = "import ctypes; ctypes.string_at(0)"


@pytest.fixture(scope="module")
def box(settings):
    with Sandbox(**settings, recover=True, memory="256m", pids=64) as sandbox:
        yield sandbox


def value(box, code):
    return box.run(textwrap.dedent(code), timeout=60).check().value_repr


FAULTS = {
    "segfault": (CRASH, "crashed", "SIGSEGV"),
    "os._exit": ("import os; os._exit(3)", "crashed", "status 3"),
    "memory hog": ("hog = [b'x' * 2**20 for _ in range(1000)]", "oom", "256m"),
    "ignores SIGINT": (
        "import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(600)",
        "timeout",
        "0.3 s",
    ),
    "SIGSTOP": (
        "import os\nwhile 1:\n try: os.kill(os.getpid(), 19)\n except BaseException: pass",
        "timeout",
        "0.3 s",
    ),
    "closes everything": ("import os; os.closerange(0, 4096)", "crashed", "exited"),
}


@pytest.mark.core
@pytest.mark.parametrize("fault", FAULTS)
@on_docker_too
def test_variables_survive_as_they_were_before_the_cell(box, fault):
    code, status, cause = FAULTS[fault]
    if status == "oom":
        needs_limits(box, "memory")
    box.run("kept = ['before']").check()
    result = box.run(f"kept.append('during')\n{code}", timeout=0.3 if status == "timeout" else 60)
    assert (result.status, result.state_lost) == (status, False)
    assert cause in result.notices[-1] and "as they were before this cell" in result.notices[-1]
    assert value(box, "kept") == "['before']"


@pytest.mark.core
def test_two_crashes_in_a_row_keep_what_was_put(box):
    box.put("given", 5)
    assert [box.run(CRASH).status for _ in range(2)] == ["crashed"] * 2
    assert box.get("given") == 5


def test_a_default_timeout_for_sockets_does_not_end_the_standby(box):
    box.run("import socket, time; kept = 1; socket.setdefaulttimeout(0.01)").check()
    box.run(f"time.sleep(0.1); {CRASH}")
    assert value(box, "socket.setdefaulttimeout(None); kept") == "1"


HARMLESS = {
    "closed descriptors": "import os, sys; sys.stdout.close(); os.closerange(0, 256)",
    "replaced descriptors": "import os; [os.dup2(0, fd) for fd in range(50)]",
    "no streams": "import sys; sys.stdout = sys.stderr = None",
    "patched builtins": "import builtins as b; b.len = b.isinstance = b.print = b.open = None",
    "deleted builtins": "import builtins as b; del b.str, b.range",
    "blocked signals": "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2])",
    "a daemon": "import os, time\nos.fork() or (os.setsid(), os.fork() or time.sleep(1));",
}


@pytest.mark.core
@pytest.mark.parametrize("fault", HARMLESS)
def test_the_next_cell_is_unharmed(box, fault):
    box.run("kept = 'abc'").check()
    assert not box.run(HARMLESS[fault]).state_lost

    def stop(output):
        if output.kind == "stdout" and output.text.endswith("\n"):
            threading.Thread(target=box.interrupt).start()

    result = box.run("print(len(kept)); import time; time.sleep(60)", on_output=stop, timeout=30)
    assert (result.stdout, result.status, result.state_lost) == ("3\n", "interrupted", False)


STORM = "f() { [ $1 -lt 12 ] && { f $(($1 + 1)) & f $(($1 + 1)) & }; sleep 20; }; f 0 &"


@pytest.mark.parametrize(
    "foreground", ["while :; do :; done", ""], ids=["in a cell", "left behind"]
)
@pytest.mark.core
@on_docker_too
def test_a_fork_storm_is_cleared(box, foreground):
    needs_limits(box, "memory", "pids")
    box.run("kept = 1").check()
    before = box.status().processes
    assert box.shell(STORM + foreground, timeout=0.5 if foreground else 10).timed_out == bool(
        foreground
    )
    until(lambda: box.status().processes <= before + 3, 15)
    assert value(box, "kept") == "1" and box.shell("/bin/echo ok").stdout == "ok\n"


@pytest.mark.core
@on_docker_too
def test_a_full_tmp_is_explained_and_can_be_cleared(box):
    result = box.shell("head -c 300M /dev/zero > /tmp/full")
    assert "No space left" in result.stderr and "is full" in result.notices[-1]
    assert box.shell("export A=1; rm /tmp/full").success


@pytest.mark.core
def test_killing_everything_is_told_and_the_next_cell_works(box):
    box.run("kept = 1").check()
    until(lambda: box.status().standby)
    box.shell("kill -9 -1")
    until(lambda: not box.status().standby)
    result = box.run("'kept' in globals()")
    assert (result.value_repr, result.state_lost) == ("False", True)
    assert "Variables are gone" in result.notices[0]
    assert not box.run("1").state_lost and box.shell("echo ok").stdout == "ok\n"


def test_a_cell_is_not_given_to_a_worker_that_is_still_dying(box):
    """Freeing its memory takes a killed worker longer than the next cell takes to arrive."""
    for _ in range(2):
        pid = value(box, "import os; large = b'x' * (120 << 20); os.getpid()")
        box.shell(f"kill -9 {pid}").check()
        assert box.run("1 + 1").value_repr == "2"


@pytest.mark.core
def test_random_files_and_popen_are_restored_or_told(box):
    value(
        box,
        """
        import random, subprocess
        random.seed(1); expected = random.Random(1).random()
        open('/tmp/text', 'w').write('abcdef'); file = open('/tmp/text', 'rb', 0); file.read(2)
        job = subprocess.Popen(['sleep', '30'])
        """,
    )
    notice = box.run(f"random.random(); file.read(2); {CRASH}").notices[-1]
    assert (
        value(box, "random.random() == expected, file.read(2), job.poll()") == "(True, b'cd', -1)"
    )
    assert "Popen" in notice


@pytest.mark.core
def test_files_that_a_library_closes_in_a_fork_get_no_notice(box):
    box.restart()
    value(box, "import os; own = open('/etc/hosts'); os.register_at_fork(after_in_child=own.close)")
    assert box.run(CRASH).notices[-1].endswith("files are not rolled back.")


@pytest.mark.core
def test_a_bash_magic_does_not_cost_the_standby(box):
    for _ in range(2):
        assert box.run("%%bash\necho a").stdout == "a\n"
    result = box.run(CRASH)
    assert not result.state_lost, result.notices


@pytest.mark.core
@on_docker_too
def test_the_standby_holds_no_pipe_port_or_lock(box):
    value(
        box,
        """
        import fcntl, socket, subprocess
        cat = subprocess.Popen(['cat'], stdin=-1, stdout=-1)
        server = socket.create_server(('127.0.0.1', 8123))
        lock = open('/tmp/lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)
        """,
    )
    until(lambda: box.status().standby)
    code = """
        server.close(); socket.create_server(('127.0.0.1', 8123)).close()
        lock.close(); fcntl.flock(open('/tmp/lock'), fcntl.LOCK_EX | fcntl.LOCK_NB)
        cat.communicate(b'end', timeout=20)[0]
    """
    assert value(box, code) == "b'end'"


def test_the_standby_holds_no_terminal_and_no_lock_on_a_folder(make_one):
    box = make_one(recover=True, timeout=20)
    lock = "folder = os.open('/tmp', 0); fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    value(box, f"import fcntl, os; ours, theirs = os.openpty(); {lock}")
    value(box, f"os.close(folder); {lock}")
    assert "Input/output" in box.run("os.close(theirs); os.read(ours, 1)").error.message
    box.undo()
    assert box.run(lock).error.name == "BlockingIOError"


@pytest.mark.parametrize(
    "take",
    [
        "held = socket.create_server(('127.0.0.1', 8123))",
        "held = open('/tmp/lock'); fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)",
    ],
)
def test_the_next_cell_can_take_a_port_or_lock_again_however_slow_the_standby_is(box, take):
    box.write_file("/tmp/lock", "")
    slow = "os.register_at_fork(after_in_child=lambda: time.sleep(0.2))"
    value(box, f"import fcntl, os, socket, time; {slow}; {take}")
    assert box.run(f"held.close(); {take}").success
    box.undo(2)


def test_undo_takes_a_lock_again_however_slow_the_latest_standby_is(make_one):
    box = make_one(recover=True)
    lock = "fcntl.flock(open('/tmp/lock', 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    value(box, "import fcntl, os, time; held = open('/tmp/lock', 'a'); fcntl.flock(held, 2)")
    value(box, "os.register_at_fork(after_in_child=lambda: time.sleep(0.5))")
    box.shell("sleep 0.1")
    box.undo(2)
    assert box.run(lock).error.name == "BlockingIOError"
    assert value(box, "held.write('x')") == "1"


def test_a_cell_that_waits_for_its_child_is_not_given_a_standby_that_was_ended(make_one):
    box = make_one(recover=True)
    value(box, "import os, time; data = b'x' * (50 << 20)")
    code = """
        child = os.fork()
        if not child:
            time.sleep(0.02); os._exit(0)
        os.wait()[0] == child
    """
    assert {value(box, code) for _ in range(12)} == {"True"}


@pytest.mark.core
def test_without_recover_the_loss_is_told(make):
    box = make()
    box.run("import os; os.environ['A'] = '1'; gone = 1")
    result = box.run(CRASH)
    assert (result.status, result.returncode, result.state_lost) == ("crashed", 139, True)
    assert value(box, "import os; os.environ['A'], 'gone' in globals()") == "('1', False)"


def test_what_tunes_the_workers_memory_is_not_in_the_env(box):
    assert "TUNABLES" not in box.run("import os; print(os.environ); os.system('env')").stdout


@pytest.mark.needs(scope.TIME)
def test_only_data_counts_toward_the_memory_rule(make_one):
    box = make_one(memory="256m", recover=True)
    value(box, "import pandas, matplotlib.pyplot; data = b'x' * (20 << 20)")
    assert not box.run(CRASH).state_lost
    value(box, "data = b'x' * (100 << 20)")
    assert "data in memory takes more than a quarter" in box.run(CRASH).notices[-1]


@pytest.mark.parametrize(
    "code",
    [
        "pool = f.ThreadPoolExecutor(); pool.submit(time.sleep, 60)",
        "pool = f.ProcessPoolExecutor(1); pool.submit(time.sleep, 60)",
        "pool = multiprocessing.pool.ThreadPool(1); pool.apply_async(time.sleep, [60])",
        "import _thread; _thread.start_new_thread(lambda: time.sleep(60), ()); time.sleep(0.1)",
        "pool = f.ThreadPoolExecutor(); pool.submit(int).result()\n"
        "time.sleep(0.1); del pool._idle_semaphore",
    ],
    ids=["executor", "process executor", "pool", "bare thread", "unknown internals"],
)
def test_a_pool_that_is_not_known_to_be_idle_is_an_obstacle(box, code):
    value(box, "import concurrent.futures as f, multiprocessing.pool, time")
    assert "a thread is running" not in box.status().recovery
    value(box, code)
    until(lambda: "a thread is running" in box.status().recovery)
    box.undo()
