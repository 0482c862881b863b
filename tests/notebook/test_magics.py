"""The magics, through a real kernel."""

import re

import pytest

from nb_sandbox.notebook.magics.grammar import parse_line


@pytest.fixture
def folder(kernel):
    return kernel.folder


@pytest.mark.core
def test_the_example_and_the_interrupt_button_work(kernel):
    kernel.ok("%%sandbox bash\nmkdir -p out && cd out && export STAGE=test")
    kernel.ok("%%sandbox\nimport os, time\ntotal = 0")
    cell = kernel.run(
        '%%sandbox -t 1\nprint(os.getcwd(), os.environ["STAGE"])\n'
        "while True: total += 1; print(total); time.sleep(0.1)"
    )
    lines, notice = cell.stdout.splitlines(), cell.text.splitlines()[-1]
    assert cell.status == "error" and lines[:4] == ["/workspace/out test", "1", "2", "3"]
    assert len(cell.of("stream")) > 2
    assert notice == (
        "Stopped after 1 s (the limit). Variables are kept. Allow longer with %%sandbox -t 60"
    )
    assert int(kernel.ok("%%sandbox\ntotal").value) - int(lines[-1]) in (0, 1)

    def press(kind, content):
        if kind == "stream":
            kernel.manager.interrupt_kernel()

    for code in (
        "%%sandbox\nprint('go', end='')\nwhile 1: pass",
        "%%sandbox bash\nprintf go; sleep 600",
    ):
        cell = kernel.run(code, on_message=press)
        assert cell.stdout == "go" and cell.of("error")[0]["ename"] == "KeyboardInterrupt"
    assert kernel.ok("%%sandbox\nprint(total > 0)").text == "True\n"
    crash = kernel.run("%%sandbox\nimport ctypes; ctypes.string_at(0)")
    assert "SIGSEGV" in crash.text and kernel.ok("%%sandbox\ntotal > 0").value == "True"
    kernel.ok("%%sandbox bash\ncd /workspace")


@pytest.mark.core
def test_a_failure_shows_only_the_sandboxs_traceback(kernel):
    cell = kernel.run("%%sandbox\ndef f():\n    return 1 / 0\nf()")
    assert cell.of("error")[0]["ename"] == "ZeroDivisionError"
    assert "return 1 / 0" in cell.text and not re.search("nb.sandbox|run_cell_magic", cell.text)
    assert kernel.run("%%sandbox bash\necho a >&2; exit 3").text == "a\nExited with status 3.\n"
    assert "status 3" in kernel.ok("%%sandbox bash --no-raise-error --result r\nexit 3").text
    assert kernel.ok("r.returncode").value == "3"


@pytest.mark.parametrize("line", ["%sandbox", "%sandbox bash", "%sandbox -t 2", "%sandbox stat"])
def test_one_percent_sign_runs_nothing(kernel, folder, line):
    cell = kernel.run(f"{line}\nopen('ran', 'w')")
    assert cell.status == "error" and "two % signs" in cell.text and not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("%%sandbox --time 1\n1", "Did you mean '--timeout'"),
        ("%%sandbox --memory 1g\n1", "%sandbox set --memory"),
        ("%%sandbox bsh\n1", "Did you mean 'bash'"),
        ("%%sandbox -t soon\n1", "must be a number"),
        ("%%sandbox -i nothing\n1", "no variable 'nothing'"),
        ("%%sandbox -n 'open\n1", "no closing quotation"),
        ("%sandbox start --memory lots", "not a size"),
        ("%sandbox stop -n nobody", "no sandbox 'nobody'"),
        ("%sandbox upload nothing.csv", "FileNotFoundError"),
    ],
)
def test_a_mistake_is_one_line(kernel, cell, advice):
    result = kernel.run(cell)
    assert result.status == "error" and advice in result.text and result.text.count("\n") == 1


@pytest.mark.core
def test_neither_the_line_nor_the_body_is_touched_by_ipython(kernel):
    body = "cat <<'END'\n>>> 1\n   ... (\n  {secret} $secret\nEND"
    assert (
        kernel.ok(f"%%sandbox bash # note\n{body}").stdout
        == ">>> 1\n   ... (\n  {secret} $secret\n"
    )
    assert "{1+1}" in kernel.run("%%sandbox --cwd {1+1}\n1").text


def test_values_go_in_and_out(kernel):
    kernel.ok("import math; a, b = 1, 2")
    kernel.ok("%%nb_sandbox -i a,b -i half=math.pi -o c -o d=c\nc = a + b + int(half)")
    assert kernel.ok("%sandbox put e=d\n%sandbox get f=e\nc, d, f").value == "(6, 6, 6)"
    assert kernel.ok("%%sandbox bash -i a, b -t 1m\necho $a $b").stdout == "1 2\n"


def test_a_download_replaces_nothing_unless_told(kernel, folder):
    (folder / "my data.csv").write_text("1")
    kernel.ok("%sandbox upload 'my data.csv'")
    assert "--overwrite" in kernel.run("%sandbox download 'my data.csv'").text


def test_hints_name_what_helps(kernel, folder):
    (folder / "helper.py").touch()
    (folder / ".env").touch()
    kernel.ok("only_outside = 1")
    for code, hint in [
        ("only_outside", "-i only_outside"),
        ("import helper", "%sandbox set --project"),
        ("import cv2", "%sandbox install opencv-python-headless"),
        (
            "import socket; raise socket.gaierror(-3, 'Temporary failure in name resolution')",
            "has no network",
        ),
    ]:
        assert hint in kernel.run(f"%%sandbox\n{code}").text
    for code in ("nowhere", "open('.env')", "open('../x')"):
        assert "sandbox" not in kernel.run(f"%%sandbox\n{code}").text


def test_prompts_go_through_the_notebook_and_can_be_interrupted(kernel):
    cell = kernel.ok(
        "%%sandbox\nimport getpass\ninput('a? ') + getpass.getpass()", answers=["1", "2"]
    )
    assert cell.value == "'12'" and [p["password"] for p in cell.of("input_request")] == [
        False,
        True,
    ]
    assert "EOFError" in kernel.run("%%sandbox\ninput()").text

    def press(kind, content):
        if kind == "input_request":
            kernel.manager.interrupt_kernel()

    assert (
        "Variables are kept" in kernel.run("%%sandbox\ninput()", answers=[], on_message=press).text
    )


def test_a_sandbox_cannot_update_a_display_of_the_host(kernel):
    cell = kernel.ok("%%sandbox\ndisplay('a', display_id='mine').update('b')")
    (first,), (second,) = cell.of("display_data"), cell.of("update_display_data")
    assert first["transient"] == second["transient"] != {"display_id": "mine"}


@pytest.mark.parametrize(
    "flood",
    [
        "%%sandbox bash\nseq 300000; echo end",
        "%%sandbox\nimport os\nfor i in range(2000): print('x' * 300); os.write(2, b'e')\n"
        "print('end')",
    ],
    ids=["lines", "two-streams"],
)
def test_a_flood_stays_under_jupyters_limits(kernel, flood):
    cell = kernel.ok(flood)
    assert len(cell.messages) < 1500 and len(cell.text) < 1_000_000
    assert cell.stdout.endswith("end\n") and "left out" in cell.text


def test_a_flood_of_displays_is_slowed(kernel):
    cell = kernel.run("%%sandbox -t 0.5\nh = display(0, display_id=True)\nwhile True: h.update(1)")
    assert 10 < len(cell.messages) < 200 + 250 * cell.messages[-1][0]


def test_help_lists_flags_commands_and_settings(kernel):
    assert "--no-raise-error" in kernel.ok("%%sandbox?").payload[0]["data"]["text/plain"]
    assert "--forward-env" in kernel.ok("%sandbox?").payload[0]["data"]["text/plain"]


@pytest.mark.core
def test_on_sends_every_cell_until_off_stands_alone(kernel, folder):
    plant = f"open({(folder / 'ran').as_posix()!r}, 'w')"
    assert "was not run" in kernel.run(f"%sandbox on\n{plant}").text
    try:
        assert kernel.ok("import os; os.environ['HOME']").value == "'/home/sandbox'"
        assert kernel.ok("%%sandbox bash\necho ~").stdout == "/home/sandbox\n"
        for trick in (
            "%sandbox off\n",
            "%sandbox off\x0c",
            "%%sandbox?\n",
            "%%time\n",
            "%sandbox status\r",
        ):
            assert "Error" in kernel.run(trick + plant).text, trick
            assert not (folder / "ran").exists(), trick
            assert kernel.ok("os.environ['HOME']").value == "'/home/sandbox'", trick
    finally:
        kernel.ok("%sandbox off")
    assert kernel.ok("import os; os.path.expanduser('~')").value != "'/home/sandbox'"


def test_start_is_safe_under_run_all_keeps_the_variables_and_takes_up_config(kernel):
    start = "%sandbox start -n other --memory 1g -e A='x y'"
    kernel.ok("%config SandboxPolicy.pids = 99")
    assert "-n other" in kernel.ok(start).text
    kernel.ok("%%sandbox -n other\nx = 1")
    assert kernel.ok(start).text == ""
    assert "no restart" in kernel.ok(f"{start} --network pypi").text
    said = kernel.ok("%sandbox start -n other -e A='x y'").text
    assert "Changed memory, network, with no restart" in said
    assert kernel.ok("%%sandbox -n other\nimport os; x, os.environ['A']").value == "(1, 'x y')"
    assert policy(kernel, "other", "pids") == "99"
    kernel.ok("del get_ipython().config.SandboxPolicy.pids\n%sandbox restart -n other")
    assert policy(kernel, "other", "pids") != "99"
    assert kernel.run("%sandbox get -n other x").status == "error"
    kernel.ok("%sandbox rm -n other")


def test_resume_alone_keeps_the_settings_and_brings_back_the_session(kernel, folder):
    kernel.ok("%sandbox set -n again --project --memory 1g")
    kernel.ok("%%sandbox bash -n again\nmkdir d; cd d")
    assert (
        "dropped" not in kernel.ok("%sandbox stop -n again\n%sandbox start -n again --resume").text
    )
    assert kernel.ok("%%sandbox bash -n again\npwd").stdout == "/workspace/d\n"
    assert policy(kernel, "again", "memory") == str(1 << 30)
    assert policy(kernel, "again", "project") == repr(str(folder))
    assert "--memory 1g" in kernel.ok("%sandbox start -n again --resume --timeout 9").text


def test_a_start_that_fails_leaves_the_earlier_settings(kernel):
    kernel.ok("%sandbox set -n failed --timeout 77")
    assert kernel.run("%sandbox start -n failed --mounts missing").status == "error"
    kernel.ok("%sandbox status -n failed")
    assert policy(kernel, "failed", "timeout") == "77.0"
    assert policy(kernel, "failed", "mounts") == "()"


def policy(kernel, name, setting):
    return kernel.ok(f"get_ipython()._nb_sandbox[0].find({name!r}).policy.{setting}").value


def test_a_background_cell_is_listed_read_and_killed(kernel):
    assert kernel.ok("%sandbox jobs").text == "There are no jobs.\n"
    kernel.ok("word = 'up'")
    started = kernel.ok("%%sandbox bash --bg -i word --result job\necho $word\nsleep 600").text
    assert "Started job 1. See its output with %sandbox logs 1\n" in started
    kernel.ok("job.wait_for('up')")
    for _ in range(2):
        assert kernel.ok("%sandbox logs 1").text.strip() == "up\n[Job 1 is running.]"
    kernel.ok("%%sandbox bash\nsleep 601 &")
    assert kernel.ok("%sandbox kill 1").text == "Killed job 1.\n"
    assert kernel.ok("%sandbox jobs").text.splitlines() == [
        "JOB  STATE            COMMAND",
        "1    exited with 137  echo $word sleep 600",
        "2    running          sleep 601 &",
    ]
    for cell, text in [
        ("%sandbox logs 9", "There is no job 9. There are: 1, 2."),
        ("%sandbox kill all", "give a number from %sandbox jobs"),
        ("%%sandbox --bg\n1", "--bg is for bash cells"),
        ("%%sandbox bash --bg -t 5\n:", "no time limit"),
        ("%sandbox load x --from nobody", "'nobody' has no checkpoint 'x'"),
    ]:
        refused = kernel.run(cell)
        assert refused.status == "error" and text in refused.text
        assert "Traceback" not in refused.text

    kernel.ok("%%sandbox bash -n jobs-source\necho theirs >f")
    kernel.ok("%sandbox save ready -n jobs-source")
    assert "ended the running jobs: 2." in kernel.ok("%sandbox load ready --from jobs-source").text
    assert kernel.ok("%%sandbox bash\ncat f").text == "theirs\n"
    kernel.ok("%sandbox remove -n jobs-source")


def test_a_cell_is_undone_with_its_inputs_and_our_lines_are_no_cells(kernel):
    kernel.ok("%sandbox restart")
    kernel.ok("%%sandbox\na = [1]")
    kernel.ok("a, b = [2], 3")
    kernel.ok("%%sandbox -i a,b -o a\na.append(b)")
    assert "2 cells back" in kernel.ok("%sandbox status").text
    assert "Undid the cell: a.append(b)\n" in kernel.ok("%sandbox undo").text
    kernel.ok("%sandbox on")
    assert kernel.ok("a, 'b' in globals()").value == "([1], False)"
    assert "Undid 2 cells" in kernel.ok("%sandbox undo 2").text
    refused = kernel.run("%sandbox undo")
    assert refused.status == "error" and "Nothing was changed" in refused.text
    assert "Traceback" not in refused.text
    kernel.ok("%sandbox off")


def test_losing_the_name_to_another_package_warns(kernel):
    taken = kernel.ok("get_ipython().register_magic_function(lambda l, c: None, 'cell', 'sandbox')")
    assert "may NOT be isolated" in taken.text
    kernel.ok("%reload_ext nb_sandbox")
    assert kernel.ok("%%sandbox\n1").text == "1\n"


@pytest.mark.parametrize(
    ("line", "timeout", "packages"),
    [
        ("-t ./lib six", None, ["-t", "./lib", "six"]),
        ("-t 30 six", 30, ["six"]),
        ("six -t 5m -t lib -U", 300, ["six", "-t", "lib", "-U"]),
    ],
)
def test_install_takes_t_only_with_a_time(line, timeout, packages):
    _, _, args = parse_line(f"install {line}")
    assert args == {"timeout": timeout, "packages": packages}
