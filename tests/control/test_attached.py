"""`Sandbox.attach` and the command, on a sandbox that another process runs or has left."""

import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.client import files
from nb_sandbox.control import attached, messages
from nb_sandbox.control.commands import Context, Speaker, table
from nb_sandbox.errors import PolicyError, SandboxDeadError, SandboxError, TransferError
from nb_sandbox.project.changes import Change
from nb_sandbox.runtime.lifecycle import FOR_A_WATCHER
from nb_sandbox.storage import store
from nb_sandbox.system import local_sockets
from tests.api.remote_host import Owner
from tests.cli.test_command import run
from tests.conftest import settings_for
from tests.support.waiting import until

TOKEN = "canary-0123456789abcdef"
SPIN = "import time\\nprint('spinning', flush=True)\\nwhile True: time.sleep(0.02)"


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """Its path is too long for a socket's, as many a home folder's is."""
    folder = tmp_path_factory.mktemp("state") / ("long" * 30)
    monkeypatch.setenv("NB_SANDBOX_STATE_DIR", str(folder))
    yield folder
    Sandbox("agent").remove(discard=True)


def agent(folder, settings=None, **more):
    (folder / "notes.txt").write_text("one\n")
    more = {"project": str(folder), "forward_env": ["MY_TOKEN"], **more}
    return Owner("agent", settings or settings_for("bubblewrap"), {"MY_TOKEN": TOKEN}, **more)


@pytest.fixture
def owner(tmp_path):
    with agent(tmp_path, env={"OWN_KEY": "not-for-a-watcher"}) as running:
        yield running


def spin(owner, other):
    owner.begin(f'box.run("{SPIN}").status')
    until(lambda: [each for each in other.history() if "spinning" in each.output])


def test_it_sees_the_true_state_and_stops_the_code(owner):
    other = Sandbox.attach("agent")
    owner.ask("box.run('x = 41'), box.shell('echo $MY_TOKEN; cd /tmp; false')")
    spin(owner, other)
    status = other.status()
    assert (status.state, status.cwd, len(status.running)) == ("busy", "/tmp", 1)
    assert str(status).startswith("Sandbox agent: busy") and status.protections["seccomp"].enforced
    assert status.policy.env == {"OWN_KEY": "***"} and status.policy.forward_env == ("MY_TOKEN",)
    calls = other.history()
    assert [each.status for each in calls] == ["ok", "error", "running"]
    assert calls[1].output.startswith("***\n") and calls[2].output == "spinning\n"
    other.interrupt()
    assert owner.answer() == "interrupted" == Sandbox("agent").history()[-1].status
    assert owner.ask("box.run('x + 1').value_repr") == "42"
    assert f"(process {owner.process.pid}) runs it" in Sandbox("agent").status().reason


def test_it_reads_reviews_applies_and_discards(owner, tmp_path):
    other = Sandbox.attach("agent")
    owner.ask("box.shell('echo $MY_TOKEN >> notes.txt; echo b > b.txt; echo c > run.py')")
    assert other.read_file("notes.txt") == f"one\n{TOKEN}\n".encode()
    with pytest.raises(FileNotFoundError) as missing:
        other.read_file("missing")
    assert missing.value.filename.endswith("missing")
    with pytest.raises(OSError, match="Over the limit"):
        other.read_file("notes.txt", limit=2)
    assert other.changes()[:2] == [Change("b.txt", "added"), Change("notes.txt", "changed")]
    assert "\n+***\n" in other.diff() and TOKEN not in other.diff("notes.txt")
    assert other.discard("b.txt") == [Change("b.txt", "added")]
    assert "The user has discarded" in owner.ask("box.shell(':').notices")
    (tmp_path / "notes.txt").write_text("the host's\n")
    with pytest.raises(TransferError, match="overwrite=True"):
        other.apply()
    applied = other.apply(overwrite=True)
    assert (applied.backup / "notes.txt").read_text() == "the host's\n"
    assert [each.path for each in applied.must_be_named] == ["run.py"]
    assert sorted(os.listdir(tmp_path)) == ["notes.txt"]


def test_when_its_owner_is_killed_it_says_so_and_nothing_is_lost(settings, tmp_path, capsys):
    with agent(tmp_path, settings) as owner:
        other = Sandbox.attach("agent")
        owner.ask("box.shell('echo $MY_TOKEN > new.txt')")
        spin(owner, other)
        owner.kill()
    status = other.status()
    assert status.state == "dead" and "ended without stopping it" in status.reason
    assert [each.status for each in other.history()] == ["ok", "cut off"]
    other.interrupt()
    assert other.read_file("notes.txt") == b"one\n"
    assert other.changes() == [Change("new.txt", "added")] and "\n+***\n" in other.diff()
    for verb, shown in (("log", "#2 python: cut off\n"), ("apply", "Applied new.txt")):
        code, text = run(capsys, verb, "agent")
        assert code == 0 and shown in text and status.reason in text
    assert (tmp_path / "new.txt").read_text() == f"{TOKEN}\n"
    with agent(tmp_path, settings):
        assert other.status().state == "idle" and other.history()[-1].status == "cut off"
    assert (other.status().state, other.status().reason) == ("stopped", "")
    Sandbox("agent").remove()
    with pytest.raises(SandboxError, match="no longer exists"):
        other.status()


def test_a_killed_apply_is_told_of_also_when_the_command_fails(tmp_path, caplog):
    with Owner("agent", settings_for("bubblewrap"), project=str(tmp_path)) as owner:
        owner.ask("box.shell('echo a > a.txt')")
        owner.begin("setattr(os, 'rename', lambda *_, **__: os._exit(1)), box.apply()")
        owner.process.wait()
    with pytest.raises(TransferError):
        Sandbox.attach("agent").apply("missing.txt")
    assert "was cut short" in caplog.text


def test_the_command_follows_the_log_and_stops_the_code(owner, capsys):
    argv = [sys.executable, "-m", "nb_sandbox", "log", "agent", "--follow"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as follower:
        try:
            owner.begin(f'box.run("{SPIN}").status')
            assert "#1 python: running" in follower.stdout.readline()
            assert run(capsys, "interrupt", "agent") == (0, "Stopped its code.\n")
            headings = (line for line in follower.stdout if not line.startswith(" "))
            assert "#1 python: interrupted" in next(headings)
            owner.answer(), owner.ask("box.shell('echo next')")
            assert "#2 shell" in next(headings)
        finally:
            follower.kill()
    assert run(capsys, "interrupt", "agent") == (0, "No code was running.\n")


def request(state, command, *args, **named):
    """As a watcher that keeps to none of the rules would."""
    (path,) = state.glob("sandboxes/*/socket")
    connection = local_sockets.dial(path, 30)
    assert messages.receive(connection) == messages.VERSION
    speaker = Speaker.TYPED
    messages.send(
        connection, {"command": command, "speaker": speaker, "args": args, "named": named}
    )
    return connection


def test_the_owner_itself_refuses_all_that_runs_code_or_widens(owner, state):
    allowed = {name for name, each in table().items() if each.watchers}
    assert allowed == {
        *("status", "overview", "choices", "log", "call", "jobs", "logs", "read", "folder", "file"),
        *("changes", "changes_mark", "list_changes", "diff"),
        *("interrupt", "kill", "apply", "discard", "settle_change"),
    }
    for name in (*table().keys() - allowed, "run"):
        with request(state, name) as connection:
            assert isinstance(messages.receive(connection), PolicyError), name
    context = attached.context_of(Sandbox.attach("agent"))
    with pytest.raises(PolicyError, match="another program's"):
        table()["restart"](context)
    with pytest.raises(PolicyError, match="another program's"):
        table()["apply"](Context(context.box, Speaker.UNTRUSTED, elsewhere=context.elsewhere))


def test_no_sandbox_can_see_the_socket(owner, state):
    (path,) = state.glob("sandboxes/*/socket")
    assert not path.parent.stat().st_mode & 0o077
    found = owner.ask("box.shell('find / -name socket -type s 2>/dev/null; true').stdout")
    assert found == ""
    for source in (path, *path.parents[:3]):
        with pytest.raises(PolicyError, match="Refusing to mount"):
            Sandbox(mounts=[f"{source}:/data"], **settings_for("bubblewrap")).start()


def test_a_watcher_that_is_stuck_or_talks_nonsense_holds_nothing_up(owner, state, tmp_path):
    owner.ask("box.shell('head -c 8000000 /dev/urandom > ~/big; echo x > run.py')")
    context = attached.context_of(Sandbox.attach("agent"))
    shown = table()["list_changes"](context, "", False).value
    asked, done = threading.Event(), threading.Event()

    def never_answer(question):
        asked.set()
        return not done.wait()

    click = Context(context.box, Speaker.CLICK, never_answer, elsewhere=context.elsewhere)
    with ThreadPoolExecutor() as pool, request(state, "read", "~/big") as unread:
        try:
            question = pool.submit(table()["settle_change"], click, False, "", shown["digest"])
            assert asked.wait(30) and unread.recv(4096)
            for nonsense in (b"\xff\n", b"[]\n", b'["Popen", "id"]\n', b'["dict"]\n'):
                with local_sockets.dial(next(state.glob("sandboxes/*/socket")), 30) as connection:
                    connection.sendall(nonsense)
                    assert connection.makefile("rb").read() == b"%d\n" % messages.VERSION
            assert owner.ask("box.run('6 * 7').value_repr, box.stop()") == "('42', None)"
        finally:
            done.set()
        with pytest.raises(SandboxError, match="Nothing was done"):
            question.result()
    assert Sandbox.attach("agent").changes() == [Change("run.py", "added")]


def test_a_look_from_elsewhere_is_no_review_for_the_program(owner, tmp_path):
    owner.ask("box.write_file('a.txt', 'first')")
    table()["list_changes"](attached.context_of(Sandbox.attach("agent")), "", False)
    owner.ask("box.write_file('a.txt', 'second'), box.apply()")
    assert (tmp_path / "a.txt").read_text() == "second"


def test_an_owner_that_is_suspended_or_ends_is_named(owner, monkeypatch):
    other = Sandbox.attach("agent")
    owner.ask("setattr(Sandbox, 'changes', lambda box: __import__('time').sleep(1.5) or [])")
    monkeypatch.setattr(attached, "ANSWER_TIMEOUT", 1)
    assert other.changes() == []
    monkeypatch.setattr(attached, "ANSWER_TIMEOUT", 0.3)
    suspend = f"__import__('signal').raise_signal({signal.SIGSTOP:d})"
    owner.ask(f"setattr(Sandbox, 'changes', lambda box: {suspend})")
    for during_and_before in other.changes, other.status:
        with pytest.raises(SandboxError, match=rf"process {owner.process.pid}\) does not answer"):
            during_and_before()
    monkeypatch.setattr(attached, "ANSWER_TIMEOUT", 30)
    owner.process.send_signal(signal.SIGCONT)
    owner.ask("setattr(Sandbox, 'changes', lambda box: __import__('os')._exit(1))")
    with pytest.raises(SandboxDeadError, match="ended during the request"):
        other.changes()


def test_another_version_and_a_missing_socket_are_named(owner, state, monkeypatch):
    other = Sandbox.attach("agent")
    monkeypatch.setattr(messages, "VERSION", messages.VERSION + 1)
    with pytest.raises(SandboxError, match="Upgrade both"):
        other.status()
    monkeypatch.setattr(attached, "ANSWER_TIMEOUT", 0.1)
    next(state.glob("sandboxes/*/socket")).unlink()
    with pytest.raises(SandboxError, match="can't be reached"):
        other.status()
    with pytest.raises(SandboxError, match="Did you mean 'agent'"):
        Sandbox.attach("agnet")


def test_a_request_that_comes_late_does_not_start_what_its_owner_stopped(make_one):
    box = make_one("agent").start()
    box.stop()

    def late():
        FOR_A_WATCHER.set(True)
        box.read_file("x")

    with ThreadPoolExecutor() as pool, pytest.raises(SandboxError, match="has just stopped it"):
        pool.submit(late).result()
    assert box.status().state == "stopped"


def test_a_program_that_starts_during_a_visit_waits_for_it(make_one, monkeypatch):
    with make_one("agent") as box:
        box.write_file("kept", "kept")
    monkeypatch.setattr(store, "LOCK_TIMEOUT", 0.1)
    visiting, read = threading.Event(), files.read
    monkeypatch.setattr(
        files, "read", lambda *args: (visiting.set(), threading.Event().wait(0.6), read(*args))[2]
    )
    with ThreadPoolExecutor() as pool:
        visit = pool.submit(Sandbox.attach("agent").read_file, "kept")
        assert visiting.wait(30) and Sandbox.attach("agent").status().state == "stopped"
        assert box.shell("cat kept").stdout == "kept" and visit.result() == b"kept"


def test_a_stop_leaves_no_socket_and_no_thread(make_one, state):
    def listeners():
        return [each for each in threading.enumerate() if each.name == "nb-sandbox listener"]

    before = listeners()
    with make_one("agent").start(), make_one().start():
        assert len(list(state.glob("sandboxes/*/socket"))) == 1
    until(lambda: set(listeners()) <= set(before))
    assert not list(state.glob("sandboxes/*/socket"))


def test_no_name_of_a_sandboxs_can_pass_for_a_class():
    value = {"list": ["Change", ["dict"]], 8000: ("path", b"\xff", Path("\udcff")), "": None}
    ours, theirs = socket.socketpair()
    with ours, theirs:
        messages.send(ours, value)
        assert messages.receive(theirs) == value
