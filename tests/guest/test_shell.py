"""Shell cells, programs, and the session that they share with Python."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.waiting import until

from .conftest import on_docker_too


@pytest.fixture(autouse=True)
def _in_workspace(box):
    box.shell("cd /workspace; unset A B")


def processes(box):
    """How many there are besides the waiting shell, which comes and goes."""
    listing = box.exec(["sh", "-c", "cat /proc/[0-9]*/comm"]).stdout.split()
    return len([name for name in listing if name not in ("bash", "sh", "cat")])


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("set -euo pipefail; export A=1; false", 1),
        ("export A=1; exit 3", 3),
        ("export A=1; exec true", 0),
        ("export A=1; trap 'echo bye' EXIT", 0),
        ("trap 'echo bye' EXIT; export A=1; exit 4", 4),
        ("set -e; trap 'echo bye' EXIT; export A=1; false", 1),
        ("export A=1; exec >/dev/null 2>&1; set -C", 0),
        ('export A=1\necho "open', 2),
        ("export A=1; exit 124", 124),
        ("export A=1; kill -TERM $$", 143),
    ],
)
def test_any_end_gives_the_true_status_and_saves_the_state(box, cell, code):
    result = box.shell(cell)
    assert (result.returncode, result.timed_out) == (code, False)
    assert result.stdout == ("bye\n" if "bye" in cell else "")
    assert box.shell("echo $A; false; echo on").stdout == "1\non\n"


def test_errors_are_bashs_own_with_the_cells_line_numbers(box):
    assert "unexpected EOF" in box.shell('echo "open').stderr
    assert box.shell("true\nnope").stderr == "bash: line 2: nope: command not found\n"


def test_bookkeeping_never_mixes_with_output(box):
    assert box.shell("set -x; echo a").stderr == "++ echo a\n"
    assert "nb_" not in box.shell("set -x; trap : EXIT; exec true").output
    frame = r"\0\0\0\2\0\0\0\1\3{}"
    assert box.shell(f"printf '{frame}'; exit 5").returncode == 5


@on_docker_too
def test_functions_aliases_variables_and_umask_carry_over(box):
    box.shell(
        "greet() { cat <<END\n}\nhi $1\nEND\n}; other() { :; }; alias hey='greet \"it'\\''s\"'\n"
        "list=(a 'b c'); declare -A map=([k]=v); plain=$'x\\ny'; readonly fixed=1; umask 027"
    ).check()
    result = box.shell('hey; echo "${list[1]} ${map[k]} $plain"; readonly fixed=2; umask')
    assert result.output == "}\nhi it's\nb c v x\ny\n0027\n"
    assert box.run("import os; os.umask(0o22)").value_repr == str(0o27)
    box.shell("unset -f greet; unalias hey; unset list")
    assert box.shell("type -t greet hey other; echo ${list-gone}").stdout == "function\ngone\n"


@settings(derandomize=True, max_examples=12, deadline=None, database=None)
@given(st.binary(max_size=40).filter(lambda data: b"\0" not in data))
def test_any_bytes_in_a_variable_survive_both_languages(box, data):
    box.shell("export A=$'" + "".join(f"\\x{byte:02x}" for byte in data) + "'").check()
    box.run("import os; os.environb[b'B'] = os.environb[b'A'] + b'.'").check()
    assert bytes.fromhex(box.shell('printf %s "$B" | od -An -v -tx1').stdout) == data + b"."


def test_nothing_in_a_value_runs(box):
    box.shell("export A=$'one\\ntouch /tmp/m\\n\"$x$(touch /tmp/m)'; B=$A")
    result = box.shell('echo "$A"; [ "$A" = "$B" ] && [ ! -e /tmp/m ]')
    assert result.success and result.stdout == 'one\ntouch /tmp/m\n"$x$(touch /tmp/m)\n'


def test_unset_carries_over_both_ways(box):
    box.shell("export A=1 B=2")
    box.run("import os; del os.environ['A']").check()
    box.shell("unset B")
    assert box.shell("echo ${A-no}").stdout == "no\n"
    assert box.run("'B' in os.environ").value_repr == "False"


def test_cwd_takes_home_spaces_and_odd_bytes(box):
    assert box.shell("mkdir -p ~/'a b' && cd ~/'a b'").cwd == "/home/sandbox/a b"
    box.shell("mkdir -p $'\\xff\\n' && cd $'\\xff\\n'").check()
    assert box.run("import os; os.getcwdb()").value_repr == repr(b"/home/sandbox/a b/\xff\n")
    assert box.shell("cd -").cwd == "/home/sandbox/a b"


@pytest.mark.parametrize("language", ["shell", "run"])
def test_a_deleted_cwd_moves_up_with_a_notice(box, language):
    if language == "shell":
        box.shell("mkdir /tmp/d; cd /tmp/d; rmdir /tmp/d")
    else:
        box.run("import os; os.mkdir('/tmp/d'); os.chdir('/tmp/d'); os.rmdir('/tmp/d')").check()
    result = box.shell("pwd")
    assert result.stdout == "/tmp\n" and result.notice_data[0].code == "cwd_gone"


def test_a_cwd_that_was_made_anew_is_entered_anew(box):
    box.shell("mkdir -p again; cd again")
    box.exec(["sh", "-c", "cd ..; mv again old; mkdir again; touch again/new; rm -r old"]).check()
    assert box.shell("ls").stdout == "new\n"


def test_cwd_and_env_of_one_call_do_not_last(box):
    assert (
        box.shell("pwd; echo $A; export B=2", cwd="~", env={"A": "1"}).stdout
        == "/home/sandbox\n1\n"
    )
    assert box.run("import os; os.getcwd()", cwd="/tmp").value_repr == "'/tmp'"
    assert box.shell("pwd; echo $A.$B").stdout == "/workspace\n.2\n"
    with pytest.raises(FileNotFoundError, match="/nowhere"):
        box.shell("true", cwd="/nowhere")


def test_a_large_cell_runs_and_a_large_variable_blocks_nothing(box):
    assert box.shell(f"wc -c <<'END'\n{'x' * 3_000_000}\nEND").stdout == "3000001\n"
    result = box.shell(f"export A={'x' * 200_000}")
    assert [notice.code for notice in result.notice_data] == ["variable_too_large"]
    box.run("import os; os.environ['B'] = 'x' * 200_000").check()
    assert box.shell("/bin/echo ok").stdout == "ok\n"
    assert box.run("os.system('true')").value_repr == "0"


def test_redefined_commands_and_an_empty_path_do_not_stop_the_bookkeeping(make):
    box = make()
    box.shell('for f in declare printf pwd alias cd eval trap; do eval "$f() { :; }"; done; PATH=')
    box.shell("builtin alias builtin=false command=false; export A=1; IFS=x")
    assert box.shell("echo $A.$PATH.").output == "1..\n"


def test_overlapping_calls_merge_their_changes(box):
    wait = "touch /tmp/{0}; until [ -e /tmp/{1} ]; do sleep 0.01; done; export {0}=1"
    with ThreadPoolExecutor() as pool:
        list(pool.map(box.shell, [wait.format("A", "B"), wait.format("B", "A")]))
    assert box.shell("echo $A$B").stdout == "11\n"


def test_a_partial_state_is_never_loaded(box):
    box.shell("export A=1")
    box.shell("export A=2; __nb_save; truncate -s 200 /proc/$$/fd/62; kill -9 $$")
    assert box.shell("echo $A").stdout == "1\n"


@on_docker_too
def test_stdin_is_empty_unless_given(box):
    assert box.shell("cat\necho after").stdout == "after\n"
    data = bytes(range(256)) * 40_000
    assert box.exec(["wc", "-c"], stdin=data).stdout == f"{len(data)}\n"
    assert box.exec(["true"], stdin=data).success
    assert len(box.shell("cat", stdin="x" * 6_000_000).stdout) == 6_000_000


def test_a_script_saved_on_windows_runs(box):
    assert box.shell("\ufeffif true; then\r\n echo a\r\nfi\r\n").output == "a\n"


def test_exec_has_no_shell_and_leaves_the_session_alone(box):
    assert box.exec(["echo", "$HOME; *"]).stdout == "$HOME; *\n"
    assert (
        box.exec(["sh", "-c", "cd /tmp; echo a; echo b >&2"], merge_stderr=True).stdout == "a\nb\n"
    )
    missing, closed = box.exec(["no-such-program"]), box.exec(["/etc/passwd"])
    assert (missing.returncode, missing.error.name, missing.cwd) == (
        127,
        "FileNotFoundError",
        "/workspace",
    )
    assert (closed.returncode, closed.error.name) == (126, "PermissionError")


@pytest.mark.parametrize("start", ["", "cd /tmp &&", "setsid"])
def test_a_background_job_returns_at_once_and_may_go_on_writing(box, start):
    job = "sh -c 'until [ -e /tmp/go ]; do sleep 0.02; done; seq 200000 && mv /tmp/go /tmp/went'"
    assert box.shell(f"rm -f /tmp/went; {start} {job} &", timeout=20).success
    assert box.shell("touch /tmp/go; until [ -e /tmp/went ]; do sleep 0.02; done").output == ""


@on_docker_too
def test_timeouts_and_orphans_leave_no_process(box):
    before = processes(box)
    with ThreadPoolExecutor(8) as pool:
        stubborn = "sh -c 'trap \"\" TERM INT; sleep 600 & wait'"
        assert all(pool.map(lambda _: box.shell(stubborn, timeout=0.5).timed_out, range(8)))
    box.shell("for i in $(seq 20); do (sleep 0.01 &); done")
    until(lambda: processes(box) == before)


def test_a_timeout_keeps_the_unfinished_line_and_the_state(box):
    result = box.shell("export A=1; printf 'step 1'; sleep 600", timeout=0.5)
    assert (result.stdout, result.status) == ("step 1", "timeout")
    assert result.notices == ("Stopped after 0.5 s (the limit). Allow longer with timeout=60.",)
    assert box.shell("echo $A").stdout == "1\n"


def test_the_clock_runs_while_a_callback_is_slow(box):
    def slow(output):
        until(lambda: not box.exec(["test", "-d", f"/proc/{output.text.strip()}"]).success)

    assert box.shell(
        "echo $$; sleep 600", timeout=0.5, on_output=lambda o: o.kind == "stdout" and slow(o)
    ).timed_out


def test_interrupt_works_from_another_thread(box):
    result = box.shell(
        "echo go; sleep 600",
        on_output=lambda _: (
            threading.Thread(target=box.interrupt).start() if _.kind == "stdout" else None
        ),
    )
    assert (result.status, result.returncode, result.stdout) == ("interrupted", 130, "go\n")


def test_a_callback_that_raises_stops_the_code(box):
    with pytest.raises(ZeroDivisionError):
        box.shell("echo $$ > /tmp/pid; yes", on_output=lambda _: 1 / 0)
    until(lambda: not box.shell("kill -0 $(cat /tmp/pid)").success)


def test_output_arrives_while_the_cell_runs(box):
    seen = []

    def on_output(output):
        seen.append(output.text)
        box.write_file(f"/tmp/seen{len(seen)}", "")

    wait = "until [ -e /tmp/seen$i ]; do sleep 0.01; done"
    box.shell(
        f"for i in 1 2 3; do printf '\\r%s' $i; {wait}; done", on_output=on_output, timeout=30
    )
    assert seen == ["\r1", "\r2", "\r3"]


def test_odd_bytes_colours_and_long_lines_come_through(box):
    assert box.shell(r"printf 'a\xff\xfe\0b\e[31m'").stdout == "a\ufffd\ufffd\0b\x1b[31m"
    assert box.shell(r"printf '\xc3'; sleep 0.05; printf '\xa9'").stdout == "é"
    assert len(box.shell("head -c 5000000 /dev/zero").stdout) == 5_000_000


@on_docker_too
def test_a_flood_keeps_its_head_and_tail(box):
    result = box.shell("seq 2000000")
    assert (
        result.truncated and len(result.stdout) < 10.1 * 2**20 and "bytes left out" in result.stdout
    )
    assert result.stdout.startswith("1\n2\n") and result.stdout.endswith("\n2000000\n")
    endless = box.shell("yes", timeout=0.2)
    assert endless.timed_out and len(endless.stdout) < 10.1 * 2**20


def test_a_supervisor_wakes_to_watch_a_job_and_never_when_it_is_idle(make_one):
    """It is watched from outside, since any call would wake it."""
    box = make_one(recover=True)
    box.run("1").check()
    argv = ["sleep", f"600.{os.getpid()}"]
    box.shell(f"{' '.join(argv)} &").check()
    (job,) = until(
        lambda: [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == argv]
    )
    supervisor = job.parent()

    def wakes(seconds):
        before = supervisor.num_ctx_switches().voluntary
        time.sleep(seconds)
        return supervisor.num_ctx_switches().voluntary - before

    assert all(wakes(0.4) for _ in range(2))
    box.shell("kill -9 %1").check()
    until(lambda: wakes(0.5) == 0, 10)
    assert wakes(1.0) == 0
