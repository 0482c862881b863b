"""Jobs: what `spawn` starts, and what cells leave running."""

import asyncio
import gc
import re

import pytest

from nb_sandbox import AsyncSandbox, Sandbox
from nb_sandbox.errors import JobError, PolicyError, SandboxError
from nb_sandbox.notices import ReadJob
from nb_sandbox.protocol.job_messages import KEPT_OUTPUT, MAX_JOBS
from tests.conftest import settings_for
from tests.support import scope
from tests.support.waiting import until

WHEN_TOLD = "until rm /tmp/go 2>/dev/null; do sleep 0.01; done"


@pytest.fixture(scope="module")
def one():
    with Sandbox(**settings_for("bubblewrap"), env={"MY_TOKEN": "canary-0123456789"}) as box:
        yield box


def sleepers(box, seconds):
    return box.shell(f"grep -als '^sleep.{seconds}' /proc/*/cmdline").stdout.split()


def test_a_job_has_the_session_and_changes_nothing_of_it(box):
    box.shell("cd /tmp; export A=1; greet() { echo hi $1; }").check()
    job = box.spawn("greet $A$B; pwd >&2; cd /; export A=2; exit 3", env={"B": "b"})
    assert (job.wait(), job.read(), job.read()) == (3, "hi 1b\n/tmp\n", "")
    assert box.shell("echo $A $PWD; cd /workspace").stdout == "1 /tmp\n"
    assert box.jobs()[-1] == job == box.job(job.number) and job.state == "exited with 3"


@pytest.mark.core
def test_a_terminal_is_there_only_when_asked_for(box):
    check = "test -t 0 && test -t 1 && stty size </dev/tty"
    assert box.spawn(check).wait() == 1
    job = box.spawn(check, pty=True)
    assert (job.wait(), job.read()) == (0, "50 120\n")
    job = box.spawn(["sh", "-c", "echo up; exec sleep 600"], pty=True).wait_for("up")
    job.send("\x03")
    assert job.wait() == 130


@pytest.mark.parametrize("pty", [False, True])
def test_input_and_its_end(box, pty):
    job = box.spawn("tr a-z A-Z", pty=pty)
    job.send("one\n")
    job.send(b"two", eof=True)
    assert job.wait() == 0 and re.findall("[A-Z]+", job.read()) == ["ONE", "TWO"]
    with pytest.raises(JobError, match="exited with 0, so it takes no input"):
        job.send("late")


@pytest.mark.core
def test_a_timeout_spares_a_job_and_kill_ends_all_that_it_started(box):
    job = box.spawn("(setsid sleep 701 &); trap '' TERM INT HUP; sleep 701 & wait")
    other = box.spawn("sleep 702")
    until(lambda: len(sleepers(box, 701)) == 2)
    assert box.shell("sleep 600", timeout=0.1).timed_out
    box.interrupt()
    assert job.returncode is None and len(sleepers(box, 701)) == 2
    job.kill()
    job.kill()
    assert (job.returncode, sleepers(box, 701), other.returncode) == (137, [], None)
    other.kill()


def test_a_job_that_has_exited_keeps_what_it_left_behind(one):
    job = one.spawn(f"({WHEN_TOLD}; echo late; exec sleep 703) &")
    assert job.wait() == 0
    one.write_file("/tmp/go", "")
    job.wait_for("late")
    job.kill()
    assert (job.returncode, sleepers(one, 703)) == (0, [])


def test_each_wait_goes_on_from_the_last_and_leaves_the_output(one):
    job = one.spawn("echo '> a > '; cat").wait_for("> ").wait_for("> ")
    with pytest.raises(TimeoutError, match=r"(?s)not written '> ' after 0.05 s, and goes on.*> a"):
        job.wait_for("> ", timeout=0.05)
    with pytest.raises(TimeoutError, match="not ended"):
        job.wait(0.01)
    assert one._parts.jobs.latest_output(job.number) == job.read() == "> a > \n"
    job.send("é")
    assert job.wait_for().read() == "é"
    job.kill()


@pytest.mark.parametrize("wanted", [{"text": "ready"}, {"port": 8123}, {}])
def test_a_wait_ends_with_the_job_and_quotes_it(one, wanted):
    job = one.spawn("echo no such option; exit 2")
    job.wait()
    job.read()
    with pytest.raises(JobError, match=r"(?s)exited with 2 before it .*no such option"):
        job.wait_for(**wanted)


def test_waiting_for_a_port_takes_no_connection(one):
    code = "import socket; print(socket.create_server(('', 8124)).accept()[0].recv(9))"
    job = one.spawn(["python", "-c", code]).wait_for(port=8124)
    one.shell("printf first >/dev/tcp/127.0.0.1/8124").check()
    assert (job.wait(), job.read()) == (0, "b'first'\n")


@pytest.mark.parametrize("size", [KEPT_OUTPUT + 5, 40 * KEPT_OUTPUT])
def test_a_flood_keeps_its_end_and_counts_the_rest(one, size):
    job = one.spawn(f"yes | head -c {size - 3}; printf end")
    job.wait()
    first, _, kept = job.read().partition("\n")
    missing = int(
        re.fullmatch(r"\[\.\.\. ([\d,]+) bytes left out \.\.\.\]", first)[1].replace(",", "")
    )
    assert kept.endswith("end") and len(kept) <= KEPT_OUTPUT and missing + len(kept) == size


def test_private_values_are_masked_however_they_are_cut(one):
    job = one.spawn(r"printf 'a %s' ${MY_TOKEN:0:9}; read; echo ${MY_TOKEN:9} $'\xff\e]0;x\a'")
    assert job.wait_for("a ").read() == "a "
    job.send("\n")
    job.wait()
    assert one._parts.jobs.latest_output(job.number) == "a *** \ufffd\n"
    assert job._stream.masks.used == {"MY_TOKEN"}


def test_a_shells_background_command_is_a_job(box):
    assert not box.shell(f"({WHEN_TOLD}; echo late >&2; {WHEN_TOLD}; exit 4) &").notices
    job = box.jobs()[-1]
    assert "until rm /tmp/go" in job.command and job.returncode is None
    box.write_file("/tmp/go", "")
    until(lambda: job._stream.size)
    (notice,) = box.shell("true").notice_data
    assert (notice.code, notice.fix) == ("job_output", ReadJob(job.number))
    with pytest.raises(JobError, match="has no input"):
        job.send("x")
    assert not box.shell("touch /tmp/go").notices
    assert (job.wait(), job.read()) == (4, "late\n")

    box.shell("nohup sleep 704 >/dev/null 2>&1 &")
    box.jobs()[-1].kill()
    assert (box.jobs()[-1].returncode, sleepers(box, 704)) == (137, [])


@pytest.mark.core
def test_a_python_cells_process_is_a_job_and_killing_it_spares_python(box):
    command = f"{WHEN_TOLD}; echo x; sleep 705"
    box.run(f"import subprocess; p = subprocess.Popen({command!r}, shell=True)")
    job = box.jobs()[-1]
    assert job.returncode is None and "sleep 705" in job.command
    box.write_file("/tmp/go", "")
    assert job.wait_for("x\n").read() == "x\n"
    job.kill()
    assert (job.returncode, box.run("p.wait()").value_repr) == (137, "-9")


def test_output_is_kept_though_its_process_ended_before_anyone_asked(one):
    one.run(f"!({WHEN_TOLD}; echo brief; touch /tmp/said) &")
    one.shell("touch /tmp/go; until rm /tmp/said; do sleep 0.01; done").check()
    job = one.jobs()[-1]
    assert (job.read(), job.wait(), job.state) == ("brief\n", -1, "ended")


def test_calls_that_leave_nothing_make_no_job(one):
    before = one.jobs()
    one.shell("sleep 0 & wait; echo a | cat")
    one.shell("sleep 600 & wait", timeout=0.1)
    one.run("import multiprocessing as m; pool = m.get_context('fork').Pool(1); pool.map(abs, [1])")
    one.run("from multiprocessing import resource_tracker; resource_tracker.ensure_running()")
    assert one.jobs() == before
    one.run("pool.terminate()")


@pytest.mark.needs(scope.TIME)
def test_joblibs_pool_is_no_job(one):
    pytest.importorskip("joblib")
    before = one.jobs()
    one.run("import joblib; joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (1, 2))").check()
    assert one.jobs() == before


def test_what_a_program_leaves_running_is_a_job(one):
    one.exec(["sh", "-c", "sleep 706 &"]).check()
    one.jobs()[-1].kill()
    assert "sleep 706" in one.jobs()[-1].command and not sleepers(one, 706)


def test_jobs_end_with_a_load_or_a_restart_and_stay_listed(make_one):
    box, events = make_one(), []
    box._runtime.events.subscribe(events.append)
    assert box.jobs() == [] and not box._runtime.running()
    box.save("empty")
    first = box.spawn("echo one; sleep 600").wait_for("one")
    assert events.count("jobs") == 1
    box.load("empty")
    assert first.wait() == 137
    until(lambda: events.count("jobs") > 1)
    second = box.spawn("sleep 600")
    box.restart()
    assert (second.wait(), second.state, first.read()) == (137, "ended with the sandbox", "one\n")
    box.spawn("true")
    assert [job.number for job in box.jobs()] == [1, 2, 3]


def test_a_job_keeps_its_sandbox_and_obeys_its_limits():
    job = Sandbox(**settings_for("bubblewrap"), allow_commands=["cat"]).spawn(["cat"])
    gc.collect()
    job.send("alive")
    job.wait_for("alive")
    with job._owner as box:
        for command in ("cat", ["sh"]):
            with pytest.raises(PolicyError, match="allow_commands"):
                box.spawn(command)
        for _ in range(MAX_JOBS - 1):
            box.spawn(["cat"])
        with pytest.raises(SandboxError, match=r"at most 64 jobs at once\. Kill one"):
            box.spawn(["cat"])
        job.kill()
        assert box.spawn(["cat"]).number == MAX_JOBS + 1


def test_mistakes_are_named(one):
    before = one.jobs()
    for call, kind, text in [
        (lambda: one.spawn(["no-such"]), FileNotFoundError, "no-such"),
        (lambda: one.spawn("true", cwd="/no-such"), FileNotFoundError, "no-such"),
        (lambda: one.spawn([]), TypeError, "spawn takes"),
        (lambda: one.job(999), JobError, "no job 999"),
    ]:
        with pytest.raises(kind, match=text):
            call()
    assert one.jobs() == before
    with pytest.raises(TypeError, match="port=8000"):
        one.spawn("true").wait_for(8000)


def test_cancelling_an_async_wait_leaves_the_job():
    async def main():
        async with AsyncSandbox(**settings_for("bubblewrap")) as box:
            job = await box.spawn("cat", pty=True)
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(job.wait_for("never"), 0.05)
            await job.send("a\n")
            await job.wait_for("a\na\n")
            assert await job.read() == "a\na\n" and await box.jobs() == [job]
            await job.kill()
            assert await job.wait() == 137

    asyncio.run(main())
