"""The kernel's side of the views: a real kernel, and what a page would send it."""

import contextlib
import json
import queue
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nb_sandbox.notebook.magics.boxes import Boxes
from nb_sandbox.notebook.panel.requests import _with_longer_limit
from nb_sandbox.notebook.panel.tail import MAX_TAIL, OutputTail
from nb_sandbox.notebook.panel.widget import CAME_LATE
from nb_sandbox.results import Output
from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import running_kernel, write
from tests.support.scope import needs_limits

from .conftest import SECRET
from .page import Page

BLOCKED = "import urllib.request as r; r.urlopen('http://data.invalid/')"


@pytest.fixture(scope="module")
def page(kernel):
    kernel.ok("%sandbox set --forward-env FORWARDED")
    with Page(kernel) as opened:
        yield opened


def test_looking_starts_nothing(page):
    assert page.ask("variables")["value"] == {"rows": [], "total": 0}
    assert "not running" in page.ask("folder", path="")["error"]
    assert page.until(lambda state: state.get("sandbox"))["state"] == "stopped"


def test_a_first_look_during_start_leaves_its_settings_alone():
    boxes, asked, configured = Boxes(None, bool), threading.Event(), threading.Event()

    class Overtaken:
        """The view has found no sandbox, and is overtaken before it can make one."""

        def __enter__(self):
            if threading.current_thread() is view:
                asked.set()
                configured.wait()

        def __exit__(self, *_):
            pass

    boxes._making, view = Overtaken(), threading.Thread(target=boxes.own)
    view.start()
    asked.wait()
    boxes.use(None).box.configure(memory="1g")
    configured.set()
    view.join()
    assert boxes.own().policy.memory == 1 << 30


def test_only_who_can_read_the_private_file_is_served(page):
    assert stat.S_IMODE(page.file.stat().st_mode) == 0o600
    with socket.create_connection(("127.0.0.1", page.address["port"]), 60) as stranger:
        stranger.sendall(b"0" * 64 + b"\n")
        assert stranger.recv(100) == b""


def test_a_forwarded_secret_reaches_no_page(page):
    page.offers(
        "%%sandbox\nimport os\nkey = os.environ['FORWARDED']\nopen(key, 'w').close()\n"
        "os.environ['COPY'] = 'x' * 150 + key"
    )
    assert page.ask("variables")["value"]["total"] == 2
    assert [entry["name"] for entry in page.ask("folder", path="")["value"]["entries"]] == ["***"]
    assert page.ask("run", code="print(key)", language="python")["value"]["pieces"][0][1] == "***\n"
    page.until(lambda state: "COPY" in str(state["sandbox"]["env"]))
    assert SECRET[:12] not in page.heard


def test_a_button_works_once_for_its_own_cell_and_adds_to_the_settings(page):
    (args,) = page.offers(f"%%sandbox\n{BLOCKED}").values()
    assert "out of date" in page.ask("take_offer", **args | {"key": "0" * 16})["error"]
    assert "data.invalid" not in page.kernel.ok("%sandbox status").text
    assert "value" in page.ask("take_offer", **args)
    assert "data.invalid" in page.kernel.ok("%sandbox status").text
    assert "out of date" in page.ask("take_offer", **args)["error"]
    page.kernel.ok("%sandbox revoke data.invalid")


@pytest.mark.parametrize(
    ("first", "code", "by_hand", "back"),
    [
        ("set --timeout 0.2", "while True: pass", "set --timeout 900", "set --timeout 300"),
        ("status", BLOCKED, "allow data.invalid", "revoke data.invalid"),
    ],
    ids=["timeout", "host"],
)
def test_a_button_lapses_once_its_setting_is_changed_by_hand(page, first, code, by_hand, back):
    page.kernel.ok(f"%sandbox {first}")
    (args,) = page.offers(f"%%sandbox\n{code}").values()
    page.kernel.ok(f"%sandbox {by_hand}")
    assert "out of date" in page.ask("take_offer", **args)["error"]
    page.until(lambda state: not state["cells"][-1]["offers"])
    page.kernel.ok(f"%sandbox {back}")


def test_a_click_changes_no_setting_while_a_line_of_the_magic_is_running(page):
    (args,) = page.offers(f"%%sandbox\n{BLOCKED}").values()
    page.kernel.ok("%%sandbox\nimport time\nclass Slow: end = property(lambda _: time.sleep(200))")
    page.kernel.ok("%%sandbox\nslow = Slow()")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(page.kernel.run, "%sandbox proxy slow.end")
        (call,) = page.until(
            lambda state: [each for each in state["sandbox"]["calls"] if each["code"] == "slow.end"]
        )
        reply = page.ask("take_offer", **args)
        page.ask("stop", calls=[call["number"]], tasks=[])
    assert "A cell is running" in reply["error"]


def test_a_blocked_host_waits_until_the_person_agrees_to_it(page):
    page.kernel.run("%%sandbox\n" + BLOCKED.replace("data.", "other."))
    page.kernel.run("%%sandbox\n" + BLOCKED.replace("data.invalid", "localhost:1"))
    page.until(lambda state: state["sandbox"]["blocked"][:1] == ["other.invalid:80"])
    for host in ("localhost:1", "never.invalid:80", "*"):
        assert "no longer waiting" in page.ask("allow_blocked", host=host)["error"]
    assert "question" in page.ask("allow_blocked", host="other.invalid:80")
    assert "other.invalid" not in page.kernel.ok("%sandbox status").text
    page.agree("allow_blocked", host="other.invalid:80")
    page.until(lambda state: "other.invalid:80" not in state["sandbox"]["blocked"])
    page.kernel.ok("%sandbox revoke other.invalid:80")


def test_a_way_to_this_machine_gets_no_button(page):
    cell = "%%sandbox\n" + BLOCKED.replace("data.invalid", "localhost:1")
    assert "%sandbox allow localhost:1" in page.kernel.run(cell).text
    assert page.offers(cell) == {}


@pytest.mark.needs(scope.TIME)
def test_more_memory_keeps_the_variables(page, make_one):
    needs_limits(make_one(), "memory")
    page.kernel.ok("%sandbox set --memory 200m")
    page.kernel.ok("%%sandbox\nkept = 7")
    hog = "%%sandbox\nlen(b'x' * (220 << 20)), kept"
    ((label, args),) = page.offers(hog).items()
    assert label.endswith("of memory") and page.ask("take_offer", **args)["value"]["text"] == ""
    assert page.kernel.ok(hog).value.endswith(", 7)")


def test_apply_writes_only_the_diff_that_was_shown(page):
    project = page.kernel.folder / "project"
    project.mkdir()
    page.kernel.ok("%sandbox set --project project")
    page.kernel.ok("%%sandbox bash\nrm -f s3*; echo fair > out.txt")
    shown = page.ask("changes", chosen="")["value"]
    page.kernel.ok("%%sandbox bash\necho foul > out.txt")
    page.kernel.ok("%sandbox diff")
    assert "Nothing was done" in page.ask("apply", chosen="", digest=shown["digest"])["error"]

    (project / "out.txt").write_text("mine\n")
    shown = page.ask("changes", chosen="")["value"]
    assert "your machine too" in page.ask("apply", chosen="", digest=shown["digest"])["error"]
    chosen = shown["changes"][0]["key"]
    args = {"chosen": chosen, "digest": page.ask("changes", chosen=chosen)["value"]["digest"]}
    assert "overwrites" in page.ask("apply", **args)["question"]["text"]
    assert (project / "out.txt").read_text() == "mine\n"
    assert "is kept in" in page.agree("apply", **args)["value"]["text"]
    assert (project / "out.txt").read_text() == "foul\n"


def test_a_reset_tells_the_click_where_its_copy_is(page):
    page.kernel.ok("%%sandbox bash\necho unapplied > late.txt")
    said = page.agree("reset")["value"]
    assert said["warning"] and "late.txt" in said["text"] and "backups" in said["text"]
    assert "late.txt" not in page.kernel.ok("pass").text


def test_the_mark_is_about_the_cells_own_call_and_not_one_beside_it(page):
    def clocks(state):
        return [cell["clock"] for cell in state["cells"] if cell["clock"]]

    with ThreadPoolExecutor(2) as pool, Page(page.kernel) as other:
        pool.submit(page.kernel.run, "%%sandbox bash -t 77\nsleep 60", metadata={"cellId": "own"})
        page.until(clocks)
        pool.submit(other.ask, "run", code="sleep 60", language="bash")
        state = page.until(lambda state: len(state["sandbox"]["calls"]) == 2 and state)
        page.ask("more_time", cell="own", call=clocks(state)[0]["number"], seconds=3)
        calls = page.until(lambda now: (each := now["sandbox"]["calls"])[0]["limit"] != 77 and each)
        page.ask("stop", calls=[call["number"] for call in calls], tasks=[])
    assert [call["limit"] for call in calls] == [80, 300]
    assert "has ended" in page.ask("more_time", cell="own", call=0, seconds=3)["error"]


def test_an_undo_takes_back_only_the_cell_that_was_on_show(page):
    page.kernel.ok("%%sandbox\nstep = 1"), page.kernel.ok("%%sandbox\nstep = 2")
    has_ended = "['step = 2'], 'result': 'ok'"
    shown = page.until(
        lambda state: has_ended in str(state["sandbox"]["history"]) and state["sandbox"]
    )["undoTop"]
    assert "step = 2" in page.ask("undo", shown=shown)["value"]["text"]
    assert "error" in page.ask("undo", shown=shown)
    assert page.kernel.ok("%%sandbox\nstep").value == "1"


def test_a_download_keeps_what_it_replaces_and_never_replaces_the_notebook(page):
    folder = page.kernel.folder
    mine, notebook = folder / "out", folder / "My notes.ipynb"
    for path in (mine / "deep/both.txt", mine / "only-mine.txt", notebook):
        write(path, "{}")
    page.kernel.ok(
        "%%sandbox bash\nmkdir -p ~/out/deep; tee ~/{out/deep/both.txt,'My notes.ipynb'} <<< new"
    )
    home = page.kernel.ok("%%sandbox bash\necho ~").text.strip()

    def download(name):
        path = f"{home}/{name}".encode().hex()
        question = page.ask("download", path=path)["question"]["text"]
        return question, page.ask("download", [question], path=path)

    question, reply = download("out")
    assert "Merge" in question
    backup = Path(reply["value"]["text"].rpartition("is kept in ")[2])
    assert [path.read_text() for path in backup.rglob("*.txt")] == ["{}"]
    assert (mine / "deep/both.txt").read_text() == "new\n" and (mine / "only-mine.txt").exists()
    assert "this notebook" in download(notebook.name)[1]["error"]
    assert notebook.read_text() == "{}"


@pytest.mark.parametrize(
    ("line", "after"),
    [
        ("bash --timeout=5 -n a  # slow", "bash --timeout=60 -n a  # slow"),
        ("--cwd 'a -t b' -t5", "--cwd 'a -t b' -t60"),
        ("-t 2m", "-t 2m"),
        ("-t 0", "-t 0"),
        ("# -t 5", "# -t 5"),
    ],
)
def test_more_time_changes_only_a_shorter_limit_in_the_line_as_it_is_now(line, after):
    assert _with_longer_limit(f"%%sandbox {line}\n", 60) == f"%%sandbox {after}\n"


def test_an_upload_that_is_given_up_leaves_nothing(page):
    key = page.ask("begin_upload", folder="", name="half.bin", size=10)["value"]
    page.ask("add_to_upload", key=key, data="aGFsZg==")
    page.ask("end_upload", key=key, keep=False)
    assert "half.bin" not in page.kernel.ok("%%sandbox bash\nls -a").text
    assert "disk limit" in page.ask("begin_upload", folder="", name="a", size=1 << 50)["error"]


def test_a_click_on_the_widget_that_waited_behind_a_cell_destroys_nothing(page):
    client, shown = page.kernel.client, page.kernel.ok("%sandbox panel").of("display_data")[-1]
    assert "Protections" in shown["data"]["text/plain"]
    comm = shown["data"]["application/vnd.jupyter.widget-view+json"]["model_id"]

    def click(**content):
        data = {"comm_id": comm, "data": {"method": "custom", "content": content}}
        client.shell_channel.send(client.session.msg("comm_msg", data))
        while "id" in content:
            with contextlib.suppress(queue.Empty):
                said = client.get_iopub_msg(timeout=1)["content"].get("data", {}).get("content", {})
                if said.get("type") == "reply":
                    return said

    click(opened="view")
    question = click(id="1", op="restart", args={}, turn=0)["question"]["text"]
    page.kernel.ok("%%sandbox\nlater = 1")
    assert click(id="2", op="restart", args={}, turn=0, agreed=[question])["error"] == CAME_LATE
    assert page.kernel.ok("%%sandbox\nlater").value == "1"
    assert "value" in click(id="3", op="restart", args={}, turn=2, agreed=[question])
    assert page.kernel.run("%sandbox get later").status == "error"
    click(closed="view")


@pytest.mark.needs(scope.TIME)
def test_a_look_after_a_restart_has_the_sandbox_as_lines_left_it_and_no_cell_runs_in_that(tmp_path):
    folder, line = tmp_path / "nb", "%sandbox set --project .. --memory 1g --env-file .env"
    write(folder / "sub/untouched.txt", "")
    write(folder / ".env", f"TOKEN={SECRET}")
    settings = settings_for("bubblewrap") | {"state_dir": tmp_path / ".state"}

    @contextlib.contextmanager
    def new_kernel():
        started = running_kernel(settings, folder, "a.ipynb", as_a_server=True)
        with started as kernel, Page(kernel) as page:
            yield kernel, page

    with new_kernel() as (kernel, page):
        page.ask("choose", name="project", value=str(folder))
        kernel.ok(line)
        kernel.ok("%%sandbox bash\necho $TOKEN > made.txt; cd sub")
    with new_kernel() as (kernel, page):
        assert page.ask("open_files")["value"]["text"] == ""
        box = page.until(lambda state: (box := state.get("sandbox")) and box["live"] and box)
        assert box["limits"]["memory"] == 1 << 30
        assert "untouched" in str(page.ask("folder", path=b"/workspace/nb/sub".hex()))
        shown = page.ask("changes", chosen="")["value"]
        assert shown["folder"] == str(tmp_path) and "+***" in str(shown["lines"])
        assert SECRET[:12] not in page.heard
        kernel.ok(line)
        assert page.ask("resume")["value"]["text"]
        cell = kernel.ok("%%sandbox bash\necho $PWD ${#TOKEN} $(ls ..)")
        assert cell.stdout == f"/workspace/nb/sub {len(SECRET)} made.txt sub\n"


def test_in_the_sandboxed_kernel_a_grant_takes_a_yes_to_the_hosts_own_words(lesson):
    with Page(lesson.kernel) as page:
        ((label, args),) = page.offers(BLOCKED).items()
        assert label == "Allow data.invalid:80"
        assert "question" in page.ask("take_offer", ["Some other question?"], **args)
        assert "You granted: nothing" in page.kernel.ok("%sandbox status").text
        assert "%sandbox revoke" in page.agree("take_offer", **args)["value"]["text"]


def test_the_sidebars_run_draws_a_progress_bar_once_and_is_bounded():
    tail = OutputTail()
    for text in ("\x1b[32m 10%", "\r 50%", "\r100%\x1b[0m\n"):
        tail.take(Output("stderr", text))
    assert tail.shown()["pieces"] == [("stderr", "100%\n")]
    for number in range(2000):
        tail.take(Output(("stdout", "stderr")[number % 2], "x" * 1000))
    assert len(json.dumps(tail.shown())) < 3 * MAX_TAIL
