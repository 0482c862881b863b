"""The magics, through a real kernel."""

import re

import pytest

from tests.conftest import settings_for
from tests.support.kernel import running_kernel

pytestmark = pytest.mark.core


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def kernel(folder):
    with running_kernel(settings_for("bubblewrap"), folder, "My notes.ipynb") as running:
        yield running
        running.ok("%sandbox remove")


def test_the_example_and_the_interrupt_button_work_on_each_engine(settings, tmp_path):
    with running_kernel(settings, tmp_path) as kernel:
        kernel.ok("%%sandbox bash\nmkdir -p out && cd out && export STAGE=test")
        cell = kernel.run(
            "%%sandbox -t 2\nimport os, time\ntotal = 0\n"
            'print(os.getcwd(), os.environ["STAGE"])\n'
            "while True: total += 1; print(total); time.sleep(0.2)"
        )
        lines, notice = cell.stdout.splitlines(), cell.text.splitlines()[-1]
        assert cell.status == "error" and lines[:4] == ["/workspace/out test", "1", "2", "3"]
        assert len(cell.of("stream")) > 2
        assert notice == (
            "Stopped after 2 s (the limit). Variables are kept. Allow longer with %%sandbox -t 60"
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


def test_files_go_in_and_out(kernel, folder):
    (folder / "my data.csv").write_text("1")
    assert "%sandbox set --project" in kernel.run("%%sandbox\nopen('my data.csv')").text
    kernel.ok("%sandbox upload 'my data.csv'")
    kernel.ok("%%sandbox bash\necho -n 2 >> 'my data.csv'")
    assert "--overwrite" in kernel.run("%sandbox download 'my data.csv'").text
    kernel.ok("%sandbox download 'my data.csv' --overwrite")
    assert (folder / "my data.csv").read_text() == "12"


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
        "%%sandbox bash\nseq 3000000; echo end",
        "%%sandbox\nimport os\nfor i in range(5000): print(i); os.write(2, b'e')\nprint('end')",
    ],
    ids=["lines", "two-streams"],
)
def test_a_flood_stays_under_jupyters_limits(kernel, flood):
    cell = kernel.ok(flood)
    assert len(cell.messages) < 1500 and len(cell.text) < 1_000_000
    assert cell.stdout.endswith("end\n") and "left out" in cell.text


def test_a_flood_of_displays_is_slowed(kernel):
    cell = kernel.run("%%sandbox -t 1\nh = display(0, display_id=True)\nwhile True: h.update(1)")
    assert 10 < len(cell.messages) < 200 + 250 * cell.messages[-1][0]


def test_completion_knows_flags_and_the_sandboxs_names_only(kernel):
    kernel.ok("zebra_outside = 1")
    kernel.ok("%%sandbox\nzebra_inside = {'key': 1}")
    assert kernel.complete("%%sandbox\nx = zeb") == ["%%sandbox\nx = zebra_inside"]
    assert kernel.complete("%%sandbox -t 1\nzebra_inside.ke") == [
        "%%sandbox -t 1\nzebra_inside.keys"
    ]
    assert kernel.complete("%%sandbox\nzebra_o") == ["%%sandbox\nzebra_o"]
    assert kernel.complete("zeb") == ["zebra_outside"]
    assert kernel.complete("%sandbox start --mem") == ["%sandbox start --memory"]
    assert kernel.complete("%sandbox doc") == ["%sandbox doctor"]


def test_help_lists_flags_commands_and_settings(kernel):
    assert "--no-raise-error" in kernel.ok("%%sandbox?").payload[0]["data"]["text/plain"]
    assert "--forward-env" in kernel.ok("%sandbox?").payload[0]["data"]["text/plain"]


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


def test_start_is_safe_under_run_all_and_config_counts(kernel):
    kernel.ok("%config SandboxPolicy.pids = 99")
    assert "-n other" in kernel.ok("%sandbox start -n other --memory 1g -e A='x y'").text
    kernel.ok("%%sandbox -n other\nx = 1")
    assert kernel.ok("%sandbox start -n other --memory 1g -e A='x y'").text == ""
    assert (
        "no restart"
        in kernel.ok("%sandbox start -n other --memory 1g -e A='x y' --network pypi").text
    )
    assert kernel.ok("%%sandbox -n other\nimport os; x, os.environ['A']").value == "(1, 'x y')"
    assert "Restarted, for the change of memory" in kernel.ok("%sandbox start -n other").text
    assert kernel.ok("get_ipython()._nb_sandbox[0].find('other').policy.pids").value == "99"
    assert re.search(r"other +(bubblewrap|docker) +in use +\d", kernel.ok("%sandbox ls").text)
    kernel.ok("%sandbox rm -n other")
    assert "other" not in kernel.ok("%sandbox ls").text


def test_a_notebooks_files_outlast_its_kernel(tmp_path):
    settings = settings_for("bubblewrap")
    with running_kernel(settings, tmp_path, "a.ipynb") as kernel:
        kernel.ok("%%sandbox\nimport os; os.mkdir('d'); os.chdir('d'); x = 5")
        assert "2 variables" in kernel.ok("%sandbox save one").text
    with running_kernel(settings, tmp_path, "a.ipynb") as kernel:
        kernel.ok("%sandbox start --resume")
        assert re.search(
            rf"a.ipynb: idle on {settings['engine']}.\n +cwd +/workspace/d",
            kernel.ok("%sandbox status").text,
        )
        kernel.ok("%sandbox load one")
        assert kernel.ok("%%sandbox\nx").value == "5"
        kernel.ok("%sandbox restart\n%sandbox reset")
        assert kernel.ok("%%sandbox bash\npwd; ls").stdout == "/workspace\n"
        kernel.ok("%sandbox stop\n%sandbox remove")


def test_losing_the_name_to_another_package_warns(kernel):
    taken = kernel.ok("get_ipython().register_magic_function(lambda l, c: None, 'cell', 'sandbox')")
    assert "may NOT be isolated" in taken.text
    kernel.ok("%reload_ext nb_sandbox")
    assert kernel.ok("%%sandbox\n1").text == "1\n"
