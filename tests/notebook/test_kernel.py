"""The kernel "Python (sandboxed)", started from its installed kernelspec."""

import json
import re
import tempfile

import ipykernel
import jupyter_kernel_test
import pytest
from jupyter_client.manager import start_new_kernel

from nb_sandbox import Sandbox
from nb_sandbox.errors import PolicyError
from nb_sandbox.notebook.launch import _policy
from tests.conftest import settings_for
from tests.support import scope, servers
from tests.support.kernel import environment, sandboxed, write
from tests.support.waiting import until

from .page import Page

PLANTED = (
    *("nb_sandbox", "zmq", "json", "site", "os", "linecache", "runpy", "sitecustomize"),
    *("usercustomize", "debugpy", "psutil", "docker", "nh3", "markdown_it", "codeop", "colorama"),
    *("ipython_config", "ipython_kernel_config", "jupyter_config"),
    "profile_default/ipython_config",
)


@pytest.fixture(scope="module", autouse=True)
def surroundings(tmp_path_factory):
    home = tmp_path_factory.mktemp("config")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("JPY_SESSION_NAME", raising=False)
        patch.setenv("IPYTHONDIR", str(home / "ipython"))
        patch.setenv("JUPYTER_CONFIG_DIR", str(home / "jupyter"))
        for name, value in environment(settings_for("bubblewrap")).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A notebook's folder, in which each module and config file leaves a mark if it is run."""
    folder = tmp_path_factory.mktemp("lesson")
    for name in PLANTED:
        write(folder / f"{name}.py", f"open({str(folder / 'ran')!r}, 'a').write({name!r})\n")
    write(folder / "ipython_config.json", '{"SandboxPolicy": {"network": true}}')
    write(folder / "notes" / "week 1.txt", "beside the notebook")
    write(folder / "data" / "heights.csv", "170\n")
    return folder


@pytest.fixture(scope="module")
def kernel(folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    write(
        home / "jupyter" / "jupyter_config.py",
        "c.SandboxPolicy.env = {'FROM': 'jupyter'}\nc.SandboxPolicy.mounts = ['data']\n",
    )
    write(
        home / "ipython" / "profile_default" / "ipython_config.py",
        "c.SandboxPolicy.env = {'FROM': 'ipython'}\nc.SandboxPolicy.cwd = '/tmp'\n"
        "c.IPKernelApp.kernel_class = 'ipykernel.ipkernel.IPythonKernel'\n",
    )
    with sandboxed(
        folder,
        *("--cwd", "/workspace", "--HistoryManager.hist_file=:memory:", "--ip=127.0.0.1"),
        as_a_server=True,
        IPYTHONDIR=home / "ipython",
        JUPYTER_CONFIG_DIR=home / "jupyter",
        JUPYTER_CONFIG_PATH=".",
        PYTHONPATH=f".::{folder}",
        NB_SANDBOX_CPUS=1,
        HOST_ONLY="canary",
    ) as running:
        yield running


@pytest.mark.core
@pytest.mark.needs(scope.TIME)
class TestOutsideSuite(jupyter_kernel_test.KernelTests):
    kernel_name = "nb-sandbox"
    language_name, file_extension = "python", ".py"
    code_hello_world = "print('hello, world')"
    code_stderr = "import sys; print('oops', file=sys.stderr)"
    completion_samples = ({"text": "zi", "matches": {"zip"}},)
    complete_code_samples = ("1", "a = 1\nb = 2", "def f(x):\n  return x\n\n", "%time 1", "zip?")
    incomplete_code_samples = ("print('''hello", "def f(x):\n  x * 2", "%%bash\nls")
    invalid_code_samples = ("import = 7q",)
    code_page_something = "zip?"
    code_generate_error = "raise ValueError('oops')"
    code_execute_result = ({"code": "1 + 2 + 3", "result": "6"}, {"code": "[1]", "result": "[1]"})
    code_display_data = (
        {"code": "import IPython.display as d; display(d.HTML('<b>a</b>'))", "mime": "text/html"},
        {"code": "import IPython.display as d; display(d.Math('x^2'))", "mime": "text/latex"},
    )
    code_history_pattern = "1 + 2*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "zip"
    code_clear_output = "from IPython.display import clear_output; clear_output()"

    @classmethod
    def setUpClass(cls):
        # Not in our own repository, whose requirements it would ask about.
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.km, cls.kc = start_new_kernel(kernel_name=cls.kernel_name, cwd=folder.name)
        # The suite's patience is for a request, and on a busy machine not also for a start.
        cls.kc.execute_interactive("print(1)", timeout=120, store_history=False)


@pytest.mark.skipif(ipykernel.version_info < (7,), reason="the welcome came with ipykernel 7")
@pytest.mark.timeout(60)
@pytest.mark.needs(scope.TIME)
class TestOutsideSuiteWelcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "nb-sandbox"
    support_iopub_welcome = True


def test_cells_see_neither_the_hosts_files_nor_its_environment(kernel, folder):
    code = f"import os; os.path.exists({str(folder)!r}), os.environ.get('HOST_ONLY')"
    assert kernel.ok(code).value == "(False, None)"
    for start in ("!", "%%bash\n", "%%sandbox bash\n"):
        assert kernel.ok(f"{start}test -e {folder} || echo absent").stdout == "absent\n"


def test_flags_win_over_ipythons_config_and_that_over_jupyters(kernel):
    cell = kernel.ok("%%sandbox bash\necho $PWD $FROM $OMP_NUM_THREADS; cat data/heights.csv")
    assert cell.stdout.splitlines()[-2:] == ["/workspace ipython 1", "170"]


def test_a_cell_cannot_change_the_policy(kernel):
    assert "ignores %sandbox" in kernel.ok("%load_ext nb_sandbox\n%sandbox start -e FROM=x").text
    kernel.run("%config SandboxPolicy.env = {'FROM': 'cell'}")
    cell = kernel.ok("%%sandbox -t 0.001 --cwd /tmp\n!sleep 0.1; echo $PWD $FROM")
    assert cell.stdout == "/workspace ipython\n"
    assert "ignores %sandbox" in cell.text


def test_where_a_class_has_set_the_policy_there_are_no_buttons_and_no_questions(kernel):
    with Page(kernel) as page:
        assert page.offers("open('notes/week 1.txt')") == {}
        assert "can't be changed" in page.ask("use_folder")["error"]
    asked = "%sandbox set --project\n%sandbox allow example.org\nopen('notes/week 1.txt')"
    cell = kernel.run(asked, answers=["yes"], metadata={"cellId": "any"})
    assert cell.status == "error" and "ask your admin" in cell.text
    assert not cell.of("input_request")


def test_jobs_and_undo_need_no_question(kernel):
    started = kernel.ok("%%sandbox bash --bg\n:").text
    assert "See its output with %sandbox logs 1\n" in started and "ignores" not in started
    kernel.ok("a = [1]")
    kernel.ok("a.append(2)")
    refused = kernel.run("%sandbox undo 999\na.clear()")
    assert refused.status == "error" and "Traceback" not in refused.text
    assert kernel.ok("%sandbox undo\na").value == "[1]"


def test_a_cell_saves_after_its_code_and_loads_before_it(kernel):
    kernel.ok("%sandbox save lesson\nstep = 1")
    kernel.ok("step = 2")
    assert "takes no --from" in kernel.run("%sandbox load lesson --from other\nstep = 3").text
    assert kernel.ok("step").value == "2"
    assert kernel.ok("%sandbox load lesson\nstep").value == "1"


def test_expressions_comms_debugging_and_subshells_run_nothing(kernel, folder):
    client, mark = kernel.client, folder / "ran-by-request"
    code = f"open({str(mark)!r}, 'w')"
    reply = client.execute("", user_expressions={"x": code}, reply=True, timeout=60)["content"]
    assert reply["user_expressions"]["x"]["status"] == "error"
    for kind, content in (
        ("debug_request", {"type": "request", "seq": 1, "command": "evaluate"}),
        ("create_subshell_request", {}),
        ("execute_request", {"code": code, "silent": False}),
        ("kernel_info_request", {}),
    ):
        client.control_channel.send(client.session.msg(kind, content))
    first = client.get_control_msg(timeout=60)
    assert (first["msg_type"], first["content"]["supported_features"]) == ("kernel_info_reply", [])
    client.shell_channel.send(client.session.msg("comm_open", {"comm_id": "c", "target_name": "t"}))
    until(lambda: client.get_iopub_msg(timeout=60)["msg_type"] == "comm_close")
    assert not mark.exists()


def test_silent_code_runs_unseen_and_uncounted(kernel):
    before = kernel.ok("0").of("execute_result")[0]["execution_count"]
    seen = []
    kernel.client.execute_interactive(
        "quiet = 5; print(1); 2", silent=True, output_hook=seen.append, timeout=60
    )
    assert {message["msg_type"] for message in seen} == {"status"}
    (result,) = kernel.ok("quiet").of("execute_result")
    assert (result["execution_count"], result["data"]) == (before + 1, {"text/plain": "5"})


def test_an_interrupt_stops_the_code_and_keeps_the_variables(kernel):
    def interrupt(kind, content):
        # The second line follows the first too closely to be flushed, so it needs the timer.
        if kind == "stream" and "second" in content["text"]:
            kernel.manager.interrupt_kernel()

    code = "kept = 7\nimport time\nprint('first')\ntime.sleep(0.01)\nprint('second')\nwhile 1: pass"
    cell = kernel.run(code, on_message=interrupt)
    assert [error["ename"] for error in cell.of("error")] == ["KeyboardInterrupt"]
    assert kernel.ok("kept").value == "7"


def test_input_and_getpass_ask_the_front_end(kernel):
    cell = kernel.ok("import getpass; input('Name? '), getpass.getpass()", answers=["Ada", "x"])
    assert cell.value == "('Ada', 'x')"
    assert cell.of("input_request") == [
        {"prompt": "[sandbox] Name? ", "password": False},
        {"prompt": "[sandbox] Password: ", "password": True},
    ]
    assert kernel.run("input()").of("error")[0]["ename"] == "EOFError"


def test_an_interrupt_ends_a_prompt(kernel):
    def interrupt(kind, content):
        if kind == "input_request":
            kernel.manager.interrupt_kernel()

    cell = kernel.run("input()", answers=[], on_message=interrupt)
    assert cell.of("error")[0]["ename"] == "KeyboardInterrupt"
    assert kernel.ok("1").value == "1"


def test_displays_are_sanitised_and_can_be_updated(kernel):
    cell = kernel.ok(
        "from IPython.display import HTML\n"
        "display(HTML('<b onclick=f()>a</b>'), display_id=True).update(HTML('<i>b</i>'))"
    )
    first, (second,) = cell.of("display_data")[0], cell.of("update_display_data")
    assert "<b>a</b>" in first["data"]["text/html"]
    assert first["transient"]["display_id"] == second["transient"]["display_id"]


def test_many_lines_come_whole_in_few_messages(kernel):
    cell = kernel.ok("for n in range(3000): print(n, flush=True)")
    assert cell.stdout.split() == [str(n) for n in range(3000)]
    assert len(cell.of("stream")) < 10 + 40 * cell.messages[-1][0]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("open('notes/week 1.txt')", "setting --project"),
        ("import docx", "use %pip install python-docx\nRun that only in this kernel"),
        ("import no_such_module", "has no no_such_module. Look up which package"),
        ("display({'text/html': '<script>1</script>'}, raw=True)", "setting --interactive-html"),
    ],
)
def test_advice_names_the_kernels_settings_and_no_magic(kernel, code, advice):
    text = kernel.run(code).text
    assert advice in text
    assert "%sandbox" not in text


@pytest.mark.needs(scope.TIME)
def test_the_line_advised_for_a_missing_package_installs_it_in_the_sandbox(tmp_path, monkeypatch):
    with servers.Index() as index:
        index.add(*servers.wheel("networkx"))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        with sandboxed(tmp_path, "--network=pypi") as kernel:
            kernel.ok(re.search("%pip .*", kernel.run("import networkx").text)[0])
            found = kernel.ok("import networkx; print(networkx.__file__)").stdout
    assert found.startswith("/home/sandbox/.local/")


def test_completion_counts_characters_past_a_header(kernel):
    assert kernel.complete("%%sandbox bash\necho 🙂 da") == ["%%sandbox bash\necho 🙂 data/"]


def test_a_cell_is_read_as_the_magic_reads_it(kernel):
    assert kernel.ok("%%sandbox # faster than bash\n1 + 1").text == "2\n"
    assert kernel.ok('print("""\n%sandbox stop\n""")').text == "\n%sandbox stop\n\n"
    unclear = kernel.run("%%sandbox bsh\nprint('ran')")
    assert (unclear.status, unclear.stdout) == ("error", "")
    assert "Python or bash" in unclear.text
    assert "There is no %sandbox here" in kernel.run("if 1:\n    %sandbox stop").text


@pytest.mark.core
def test_nothing_beside_the_notebook_runs_on_the_host(kernel, folder):
    kernel.ok("display({'text/markdown': '*a*', 'text/html': '<b>b</b>'}, raw=True)")
    assert not (folder / "ran").exists(), (folder / "ran").read_text()
    assert not (folder / "__pycache__").exists()


def test_on_docker_variables_outlive_a_timeout_and_a_crash_and_files_a_restart(tmp_path):
    settings = settings_for("docker")
    env = {**environment(settings), "JPY_SESSION_NAME": tmp_path / "lesson.ipynb"}
    try:
        with sandboxed(tmp_path, "--timeout=4", **env) as kernel:
            stopped = kernel.run("x = open('answer', 'w'); x.write('42'); x.close()\nwhile 1: pass")
            assert "Allow longer with the kernel's setting --timeout 60\n" in stopped.text
            assert "%sandbox" not in json.dumps(stopped.of("error"))
            pressed = kernel.run(
                "print('go', end='')\nwhile 1: pass",
                on_message=lambda kind, _: kind == "stream" and kernel.manager.interrupt_kernel(),
            )
            assert pressed.of("error")[0]["ename"] == "KeyboardInterrupt"
            assert "SIGSEGV" in kernel.run("import ctypes; ctypes.string_at(0)").text
            assert kernel.ok("x.closed").value == "True"
            kernel.manager.restart_kernel()
            kernel.client.wait_for_ready(60)
            assert kernel.ok("open('answer').read(), 'x' in dir()").value == "('42', False)"
    finally:
        Sandbox(str(env["JPY_SESSION_NAME"]), **settings).remove()


@pytest.mark.needs(scope.TIME)
def test_with_no_notebook_the_copy_of_its_work_is_named_at_the_folders_next_use(tmp_path, make_one):
    (folder := tmp_path / "project").mkdir()
    settings = {**settings_for("bubblewrap"), "state_dir": tmp_path / "state"}
    with sandboxed(folder, "--project", **environment(settings)) as kernel:
        kernel.ok("open('work.txt', 'w').close()")
    result = make_one(project=folder, state_dir=tmp_path / "state").shell("true")
    (copy,) = (tmp_path / "state/backups").iterdir()
    assert result.notices[-1].endswith(str(copy)) and (copy / "work.txt").exists()


def test_with_no_engine_a_cell_fails_and_does_not_run(tmp_path):
    env = {"NB_SANDBOX_ENGINE": "docker", "DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    with sandboxed(tmp_path, **env) as kernel:
        assert kernel.complete("zi") == []
        cell = kernel.run(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert [error["ename"] for error in cell.of("error")] == ["EngineError"]
    assert "none.sock" in cell.text
    assert not (tmp_path / "ran").exists()


def test_a_mistyped_flag_fails_each_cell_and_says_why(tmp_path):
    with sandboxed(tmp_path, "--memroy", "1g", as_a_server=True) as kernel:
        with Page(kernel) as page:
            assert "--memory" in page.until(lambda state: state.get("problem"))
        cell = kernel.run("1")
    assert not page.file.exists()
    assert (cell.status, cell.of("execute_result")) == ("error", [])
    assert "--memory" in cell.text


def test_a_broken_config_file_is_not_skipped(tmp_path):
    write(tmp_path / "ipython_config.py", "c.SandboxPolicy.memory = '1g\n")
    with pytest.raises(PolicyError, match=r"Can't read .*ipython_config\.py"):
        _policy([], [str(tmp_path)])


def test_a_link_beside_the_notebook_cannot_redirect_a_mount(tmp_path, monkeypatch):
    write(tmp_path / "private" / "key", "canary")
    (tmp_path / "lesson").mkdir()
    (tmp_path / "lesson" / "data").symlink_to(tmp_path / "private")
    monkeypatch.chdir(tmp_path / "lesson")
    with pytest.raises(PolicyError, match="may have come with the notebook"):
        _policy(["--mounts", "data"], [])
    assert _policy(["--mounts", "../private"], []).mounts[0].source == str(tmp_path / "private")


def test_asking_is_off_where_somebody_has_set_a_policy(tmp_path, monkeypatch):
    assert _policy(["--engine", "docker", "--state-dir", str(tmp_path)], []).ask is True
    assert _policy(["--memory", "1g"], []).ask is False
    assert _policy(["--ask", "false"], []).ask is False
    assert _policy(["--memory", "1g", "--ask"], []).ask is True
    monkeypatch.setenv("NB_SANDBOX_IMAGE", "python:3.12")
    assert _policy(["--packages", "numpy"], []).ask is True
    write(tmp_path / "ipython_config.py", "c.SandboxPolicy.network = False")
    assert _policy([], [str(tmp_path)]).ask is False
    monkeypatch.setenv("NB_SANDBOX_CPUS", "1")
    assert _policy([], []).ask is False


def test_a_link_beside_the_notebook_cannot_redirect_the_project(tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "lesson").mkdir()
    (tmp_path / "lesson" / "data").symlink_to(tmp_path / "private")
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "lesson" / "a.ipynb"))
    with pytest.raises(PolicyError, match="may have come with the notebook"):
        _policy(["--project", "data"], [])
    assert _policy(["--project"], []).project == str(tmp_path / "lesson")
