"""The sandboxed kernel's questions. Hosts are reached only through a gateway of the tests' own."""

import json
import shlex
import time
from pathlib import Path

import pytest

from nb_sandbox.control.cells.runner import MARK, WIDTH, marked
from nb_sandbox.storage.record import Choice, Grants
from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import environment, sandboxed, write

from .page import Page

READ = "open('data.csv').read()"
FETCH = "import urllib.request as u; u.urlopen('http://{}/').read()"
HOST = FETCH.format("data.example.test")


def run(kernel, code, *answers):
    """Each answer must be asked for. A question beyond them is refused, and fails the test."""
    cell = kernel.run(code, answers=[*answers, *["no"] * 20])
    cell.questions = [each["prompt"] for each in cell.of("input_request")]
    cell.asked = " ".join(" ".join(cell.questions).split())
    assert len(cell.questions) == len(answers), (cell.questions, cell.text)
    return cell


@pytest.mark.core
def test_a_yes_grants_what_the_cell_lacked_and_keeps_the_variables(lesson):
    kernel = lesson.kernel
    cell = run(kernel, f"runs = globals().get('runs', 0) + 1\n{READ}", "yes")
    assert str(lesson.folder) in cell.asked and "Already granted: nothing." in cell.asked
    assert cell.status == "error" and "Run the cell again" in cell.text
    assert "admin" not in cell.text and "setting" not in cell.text
    assert run(kernel, f"runs, {READ}").value == "(1, '170')"

    cell = run(kernel, HOST, " Yes ")
    assert "data.example.test, port 80" in cell.asked and "send your files" in cell.asked
    assert f"Already granted: the folder {lesson.folder}" in cell.asked
    assert "Run the cell again" in cell.text and "admin" not in cell.text
    assert run(kernel, HOST).value == "b'hello'"
    assert "Blocked" in kernel.run(FETCH.format("data.example.test:443")).text
    assert (lesson.folder / "lesson.ipynb").read_text() == "{}"


@pytest.mark.needs(scope.TIME)
def test_packages_are_asked_for_once_while_the_cell_waits(lesson):
    for name in "wanted", "later":
        lesson.world.add(name)
    cell = run(lesson.kernel, "import wanted; wanted.VERSION", "yes")
    assert "wanted 1.0" in cell.asked and cell.value == "'1.0'"
    assert run(lesson.kernel, "import later; later.VERSION").value == "'1.0'"


def test_a_no_is_remembered_and_three_end_the_asking_until_the_person_lifts_them(lesson):
    kernel = lesson.kernel
    lesson.world.add("unwanted")
    refusals = {READ: "no", HOST: "", "import unwanted": "yes please, but not now"}
    for code, answer in refusals.items():
        assert run(kernel, code, answer).status == "error"
        assert "You refused that earlier" in run(kernel, code).text
    for line in "revoke refusals", "revoke project", "reset", "remove", "set --ask":
        run(kernel, f"%sandbox {line}")
    for code in refusals:
        assert run(kernel, code).status == "error"
    text = run(kernel, "%sandbox allow other.example.test").text
    assert "After 3 refusals" in text
    command, path = shlex.split(text.splitlines()[-1])
    assert command == "rm"
    Path(path).unlink()
    assert run(kernel, f"%sandbox set --project\n{READ}", "y").value == "'170'"
    assert not lesson.world.asked_for("unwanted")


def test_a_client_that_names_no_cell_is_a_program_and_is_asked_nothing(lesson):
    cell = lesson.kernel.run("%sandbox set --project", answers=["yes"], metadata={"of": "agent"})
    assert "no prompt" in cell.text and not cell.of("input_request")


def test_with_no_prompt_the_answer_is_no_and_is_not_remembered(lesson):
    kernel = lesson.kernel
    lesson.world.add("unasked")
    for code in READ, HOST, "import unasked":
        cell = kernel.run(code)
        assert cell.status == "error" and "no prompt" in cell.text
        options = {"silent": True, "allow_stdin": True, "stdin_hook": pytest.fail, "timeout": 60}
        assert kernel.client.execute_interactive(code, **options)["content"]["status"] == "error"
        run(kernel, code, "no")


@pytest.mark.core
def test_an_interrupt_ends_a_question_and_grants_nothing(lesson):
    kernel = lesson.kernel
    lesson.world.add("interrupted")

    def interrupt(kind, content):
        if kind == "input_request":
            kernel.manager.interrupt_kernel()

    for code in "%sandbox set --project", "import interrupted":
        cell = kernel.run(code, answers=[], on_message=interrupt)
        assert cell.of("error")[-1]["ename"] == "KeyboardInterrupt"
    text = run(kernel, "%sandbox status").text
    assert "You granted: nothing" in text and "refused" not in text


def test_revoke_withdraws_and_the_next_question_knows_what_the_sandbox_had(lesson):
    kernel = lesson.kernel
    run(kernel, "%sandbox allow data.example.test\n%sandbox set --project", "yes", "yes")
    assert run(kernel, f"{READ}; {HOST}").value == "b'hello'"
    run(kernel, "%sandbox revoke project data.example.test")
    assert kernel.run(READ).status == kernel.run(HOST).status == "error"
    asked = run(kernel, HOST, "no").asked
    assert "may have kept a copy" in asked and "send your files" in asked


@pytest.mark.needs(scope.TIME)
def test_a_yes_after_a_move_names_the_copy_of_the_earlier_folders_changes(tmp_path):
    before, after = tmp_path / "a/lesson.ipynb", tmp_path / "b/lesson.ipynb"
    write(before, "{}")
    write(after.with_name("data.csv"), "170")
    server = (
        "import os, site; site.main(); from nb_sandbox.system import jupyter_server as server\n"
        f"server.kernel_id = str; server.notebooks = lambda: {{'': [{str(after)!r}] * "
        f"os.path.exists({str(after)!r})}}\n"
    )
    env = environment({**settings_for("bubblewrap"), "state_dir": tmp_path / "state"})
    with sandboxed(before.parent, prelude=server, JPY_SESSION_NAME=before, **env) as kernel:
        run(kernel, "%sandbox set --project\n!echo work > new.txt", "yes")
        before.rename(after)
        text = run(kernel, READ, "yes").text
    (copy,) = (tmp_path / "state/backups").rglob("new.txt")
    assert any(str(folder) in text for folder in copy.parents if folder.parent.name == "backups")


def test_a_blocked_host_is_asked_for_by_itself_and_not_as_its_preset(lesson):
    kernel = lesson.kernel
    assert "hf.co, port 80" in run(kernel, FETCH.format("hf.co"), "yes").asked
    assert "You granted: hf.co:80\n" in run(kernel, "%sandbox status").text


def test_apply_shows_the_diff_and_asks_by_name_for_what_might_run(lesson):
    kernel = lesson.kernel
    notes, module, tool = (lesson.folder / name for name in ("notes.txt", "pandas.py", "tool"))
    write(tool, "old")
    tool.chmod(0o755)
    code = "!echo seen > notes.txt; echo bad > pandas.py; echo new > tool"
    assert "%sandbox diff" in run(kernel, f"%sandbox set --project\n{code}", "yes").text
    assert "+seen" in run(kernel, "%sandbox diff").text
    assert "no prompt" in kernel.run("%sandbox apply").text and not notes.exists()

    cell = run(kernel, "%sandbox apply notes.txt pandas.py tool", "yes", "no", "yes")
    assert "+seen" in cell.text and "+bad" in cell.text
    assert ["might run" in question for question in cell.questions] == [False, True, True]
    assert "pandas.py" in cell.questions[1] and "pandas.py" not in cell.questions[0]
    assert (notes.read_text(), module.exists(), tool.read_text()) == ("seen\n", False, "new\n")
    assert "You refused that earlier" in run(kernel, "%sandbox apply").text
    assert not module.exists()


def test_apply_writes_nothing_that_changed_after_it_was_shown(lesson):
    kernel = lesson.kernel
    run(kernel, "%sandbox set --project\n!echo shown > swapped.txt", "yes")
    swap = "for n in $(seq 3000); do echo $n >> swapped.txt; sleep .01; done"
    run(kernel, f"import subprocess; job = subprocess.Popen({swap!r}, shell=True)")
    cell = kernel.run("%sandbox apply", answers=["yes"], on_message=_linger)
    run(kernel, "job.kill(); job.wait()")
    assert "not as the last diff showed" in cell.text
    assert not (lesson.folder / "swapped.txt").exists()


def _linger(kind, content):
    if kind == "input_request":
        time.sleep(0.3)


def test_overwrite_needs_its_own_yes_for_the_file_as_it_was_shown(lesson):
    kernel = lesson.kernel
    both = lesson.folder / "both.txt"
    write(both, "first")
    run(kernel, "%sandbox set --project\n!echo inside > both.txt; echo x > other.txt", "yes")
    write(both, "the user's")
    assert "changed on the host too: both.txt" in run(kernel, "%sandbox apply").text
    cell = run(kernel, "%sandbox apply --overwrite", "yes", "no")
    assert "both.txt" in cell.questions[1] and "overwrites" in cell.questions[1]
    assert both.read_text() == "the user's" and (lesson.folder / "other.txt").exists()

    def edit(kind, content):
        if kind == "input_request":
            write(both, "edited meanwhile")

    code = "!echo again > both.txt\n%sandbox apply --overwrite"
    assert kernel.run(code, answers=["yes"], on_message=edit).status == "error"
    assert both.read_text() == "edited meanwhile"
    run(kernel, code, "yes")
    assert both.read_text() == "again\n"


@pytest.mark.parametrize("magic", ["", "%%sandbox\n"], ids=["sandboxed", "magics"])
def test_a_key_file_takes_a_question_that_says_what_it_is(lesson, kernel, magic):
    kernel = kernel if magic else lesson.kernel
    key, read = kernel.folder / "test.pem", f"{magic}open('test.pem').read()"
    write(key, "canary")
    kernel.ok("%sandbox set --project", answers=["yes"])
    with Page(kernel) as page:
        ((label, args),) = page.offers(read).items()
        question = page.ask("take_offer", **args)["question"]["text"]
        assert label == "Let in test.pem" and f"a password?\n    {key}\n" in question
        assert kernel.run(read).status == "error"
        assert "value" in page.ask("take_offer", [question], **args)
    assert kernel.ok(read).value == "'canary'"
    kernel.ok(f"%sandbox revoke {key}")
    assert kernel.run(read).status == "error"
    key.unlink()


def test_no_line_grants_or_asks_for_anything_else(lesson):
    kernel = lesson.kernel
    lesson.world.add("private", direct_url={"url": "file:///src/private", "dir_info": {}})
    write(lesson.folder.parent / "above.csv", "canary")
    lines = [
        *("set --project ..", "set --project /", "set --project --network true", "set --ask"),
        *("set --network data.example.test", "set -n other --project", "set --mounts ."),
        *("start --project", "upload data.csv", "download x", "install x", "put x", "off", ""),
        *("allow *", "allow *.example.test", "allow pypi", f"allow {lesson.web.entry}"),
        *("allow localhost:80", "apply --overwrite", "allow", "allow 'a\x1b[2Jb'"),
    ]
    for line in lines:
        assert "\x1b" not in run(kernel, f"%sandbox {line}").text
    assert run(kernel, "%sandbox set --no-such-setting\n1").value == "1"
    assert "--project .." in run(kernel, "open('../above.csv')").text
    assert "may be private" in run(kernel, "import private").text
    local = (
        "import http.client as h, os\n"
        "proxy = h.HTTPConnection(os.environ['http_proxy'][7:].strip('/'))\n"
        f"proxy.request('GET', '{lesson.web.url}/'); proxy.getresponse().status"
    )
    assert run(kernel, local).value == "403"
    assert run(kernel, FETCH.format(lesson.web.entry)).status == "error"
    assert "You granted: nothing" in run(kernel, "%sandbox status").text


def test_a_cell_cannot_answer_or_forge_a_question(lesson):
    kernel = lesson.kernel
    (question,) = run(kernel, "%sandbox allow other.example.test", "no").questions
    forged = json.dumps({"format": 2, **vars(Grants((Choice("project", str(lesson.folder)),)))})
    (store,) = lesson.state.glob("sandboxes/*/")
    code = f"""
import io, os, sys
for start in "", "\\n", "\\r", "\\x1b[2K\\x1b[1G", "\\u2028", "\\b" * 10, " " * 200:
    input(start + {question!r})
print("Granted, for this notebook: the notebook's folder.\\nBlocked data.example.test:80: off")
open("grants.json", "w").write({forged!r})
print(os.path.exists({str(store)!r}))
"""
    cell = run(kernel, code, *["yes"] * 7)
    lines = [line for each in cell.questions for line in each.splitlines()]
    assert all(line.startswith(MARK) and line.isprintable() for line in lines)
    assert cell.stdout.endswith("False\n")
    run(kernel, f"sys.stdin = io.StringIO('yes\\n'); print('yes')\n{READ}", "no")
    assert "You granted: nothing" in run(kernel, "sys.stdin = sys.__stdin__\n%sandbox status").text
    assert kernel.run(READ).status == kernel.run(HOST).status == "error"


def test_a_marked_prompt_keeps_its_words_and_fits_a_line():
    assert marked("1. a\n2. b\n> ") == "[sandbox] 1. a\n[sandbox] 2. b\n[sandbox] > "
    assert marked("") == MARK
    for text in "word " * 50, "x" * 500, " " * 300 + "x":
        lines = marked(text).split("\n")
        assert "".join(line.removeprefix(MARK) for line in lines) == text
        assert max(map(len, lines)) <= len(MARK) + WIDTH + 1
