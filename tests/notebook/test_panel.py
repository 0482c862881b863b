"""The panel as a front end sees it: messages from a real kernel, and clicks sent to it."""

import contextlib
import json
import queue
import time
from types import SimpleNamespace

import pytest
from IPython.core.events import EventManager, available_events

from nb_sandbox.notebook.panel import show
from nb_sandbox.notebook.panel.model import PanelModel
from nb_sandbox.notebook.panel.run_tab import MAX_TAIL, OutputTail
from nb_sandbox.notebook.panel.view import PanelView
from nb_sandbox.notebook.panel.watcher import MIN_INTERVAL, Watcher
from nb_sandbox.results import Output
from tests.conftest import settings_for
from tests.support.kernel import running_kernel
from tests.support.waiting import until

SECRET = "s3cr3t-" + "0123456789abcdef" * 8
THREADS = "sum(t.name.startswith('nb-sandbox-panel') for t in threading.enumerate())"


class Front:
    """Keeps the state of each open widget, and all that the kernel has published."""

    def __init__(self, kernel):
        self.client, self.widgets, self.heard = kernel.client, {}, []

    def listen(self, seconds=0.05):
        with contextlib.suppress(queue.Empty):
            while True:
                message = self.client.get_iopub_msg(timeout=seconds)
                kind, content = message["msg_type"], message["content"]
                self.heard.append(message)
                if kind in ("comm_open", "comm_msg"):
                    state = content["data"].get("state", {})
                    self.widgets.setdefault(content["comm_id"], {}).update(state)
                elif kind == "comm_close":
                    del self.widgets[content["comm_id"]]

    def send(self, kind, content, **metadata):
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def start(self, code, **metadata):
        return self.send("execute_request", {"code": code, "silent": False}, **metadata)

    def finish(self, request):
        """The data of the cell's last output."""

        def mine():
            return [m for m in self.heard if m["parent_header"].get("msg_id") == request]

        until(
            lambda: self.listen() or {"execution_state": "idle"} in [m["content"] for m in mine()]
        )
        assert not [m["content"] for m in mine() if m["msg_type"] == "error"]
        shown = [m for m in mine() if m["msg_type"] in ("execute_result", "display_data")]
        return shown[-1]["content"]["data"] if shown else {}

    def run(self, code, **metadata):
        return self.finish(self.start(code, **metadata))

    def value(self, code):
        return self.run(code)["text/plain"]

    def see(self, text):
        until(lambda: self.listen() or text in json.dumps(self.widgets))

    def button(self, label):
        def found():
            self.listen()
            held = {child for each in self.widgets.values() for child in each.get("children", ())}
            return [
                name
                for name, each in self.widgets.items()
                if each.get("description") == label
                and not each["disabled"]
                and f"IPY_MODEL_{name}" in held
            ]

        return until(found)[-1]

    def click(self, button):
        data = {"method": "custom", "content": {"event": "click"}}
        self.send("comm_msg", {"comm_id": button, "data": data})


@pytest.fixture(scope="module")
def kernel_front(tmp_path_factory):
    with running_kernel(settings_for("bubblewrap"), tmp_path_factory.mktemp("panel")) as kernel:
        front = Front(kernel)
        front.run(f"import os, threading\nos.environ['FORWARDED'] = {SECRET!r}")
        front.run("box = get_ipython()._nb_sandbox[0].get(None)")
        yield front


@pytest.fixture
def front(kernel_front):
    kernel_front.heard.clear()
    yield kernel_front
    kernel_front.run("%sandbox stop", deletedCells=["panel"])


def test_without_a_kernel_the_status_is_printed(make_one, capsys):
    box = make_one().start()
    show(SimpleNamespace(), box)
    printed = capsys.readouterr().out
    assert printed.startswith("Sandbox (unnamed): idle on bubblewrap.")
    assert "seccomp" in printed


def test_the_output_holds_the_whole_status_as_plain_text(front):
    text = front.run("%sandbox start\n%sandbox panel", cellId="panel")["text/plain"]
    assert "idle on bubblewrap" in text
    assert "seccomp" in text


def test_it_starts_neither_the_sandbox_nor_its_python(front):
    front.run("%sandbox panel", cellId="panel")
    front.see("No variables yet")
    assert front.value("box.status().state") == "'stopped'"
    front.run("%sandbox start\n%sandbox panel", cellId="panel")
    front.see("No variables yet")
    assert front.value("box.status().processes") == "1"


def test_an_idle_panel_falls_silent(front):
    front.run("%sandbox start\n%sandbox panel", cellId="panel")

    def silent():
        before = len(front.heard)
        time.sleep(1.5)
        front.listen()
        return len(front.heard) == before

    until(silent)


def test_each_change_asks_for_a_redraw_until_the_panel_is_closed(make_one, monkeypatch):
    monkeypatch.setattr(Watcher, "start", lambda watcher: None)
    redraws = []
    monkeypatch.setattr(Watcher, "redraw_soon", lambda watcher: redraws.append(1))
    shell = SimpleNamespace(events=EventManager(None, available_events))
    box = make_one().start()
    panel = PanelView(shell, PanelModel(box))
    for change in (lambda: box.shell("true"), make_one, box.stop):
        redraws.clear()
        change()
        assert redraws
    panel.close()
    redraws.clear()
    box.shell("true")
    make_one()
    assert not redraws


def test_a_run_of_quick_cells_does_not_redraw_once_each(front):
    front.run("%sandbox start\n%sandbox panel", cellId="panel")
    front.run("%%sandbox\npass")
    front.heard.clear()
    began = time.monotonic()
    front.finish([front.start(f"%%sandbox\nquick = {number}") for number in range(40)][-1])
    front.see("quick = 39")
    histories = [each for each in front.heard if ">Ended</th>" in json.dumps(each["content"])]
    assert 1 <= len(histories) <= (time.monotonic() - began) / MIN_INTERVAL + 2


def test_a_rerun_replaces_the_panel_and_deleting_its_cell_leaves_nothing(front):
    first = front.run("%sandbox panel", cellId="panel")
    front.run("%sandbox panel", cellId="panel")
    assert first["application/vnd.jupyter.widget-view+json"]["model_id"] not in front.widgets
    front.run("pass", deletedCells=["panel"])
    assert front.widgets == {}
    until(lambda: front.value(THREADS) == "0")


def test_with_no_cell_ids_a_panel_replaces_that_of_its_sandbox_and_can_be_closed(front):
    front.run("%sandbox panel")
    front.run("%sandbox panel")
    until(lambda: front.value(THREADS) == "1")
    front.run("from nb_sandbox.notebook.panel import view\nview._open_panels[0].root.close()")
    assert front.widgets == {}
    until(lambda: front.value(THREADS) == "0")


@pytest.mark.parametrize("label", ["Restart", "Reset"])
def test_a_yes_that_waited_behind_a_cell_destroys_nothing(front, label):
    front.run("%sandbox start\n%sandbox panel", cellId="panel")
    front.click(front.button(label))
    yes = front.button(f"Yes, {label.lower()}")
    front.start("%%sandbox\nprecious = 42")
    front.click(yes)
    front.see("Nothing was done")
    assert front.value("%%sandbox\nprecious") == "42"


def test_a_cell_run_just_after_a_yes_runs_in_the_new_sandbox(front):
    front.run("%sandbox panel", cellId="panel")
    front.run("%%sandbox\nold = 1")
    front.click(front.button("Restart"))
    front.click(front.button("Yes, restart"))
    assert front.value("%%sandbox\n'old' in globals()") == "False"


def test_a_stop_meant_for_one_call_spares_the_next(front):
    front.run("%sandbox panel", cellId="panel")
    begin = "threading.Thread(target=box.shell, args=['sleep {}']).start()"
    front.run(begin.format(600))
    stale = front.button("Stop")
    front.run("box.interrupt()")
    front.run(begin.format(601))
    front.see("sleep 601")
    until(lambda: front.value("len(box.status().running)") == "1")
    front.click(stale)
    front.see("Nothing was stopped")
    assert front.value("box.status().state") == "'busy'"
    front.click(front.button("Stop"))
    until(lambda: front.value("box.status().state") == "'idle'")


def test_a_forwarded_secret_is_in_no_widget_state(front):
    front.run("%sandbox start --forward-env FORWARDED\n%sandbox panel", cellId="panel")
    front.run(
        "%%sandbox\nimport os\nvalue = os.environ['FORWARDED']\nglobals()[value] = 1\n"
        "os.environ[value] = 'named'\nos.mkdir(value)\nos.chdir(value)\nlast = 'ready'"
    )
    front.run("box.shell('echo ' + os.environ['FORWARDED']);")
    for text in ("echo ***", "***/", "&#x27;ready&#x27;", "/workspace/***"):
        front.see(text)
    front.run("%sandbox panel", cellId="panel")
    assert SECRET[:16] not in json.dumps([each["content"] for each in front.heard])


def test_the_run_box_draws_a_progress_bar_once_and_without_colours():
    tail = OutputTail()
    for text in ("\r 10%", "\r\x1b[3", "2m100%\x1b[0m\r\n<b>"):
        tail.take(Output("stdout", text))
    assert tail.markup() == '<pre><span class="nbs-stdout">100%\n&lt;b&gt;</span></pre>'


def test_the_run_box_is_bounded_when_streams_alternate():
    tail = OutputTail()
    for count in range(2000):
        tail.take(Output("stderr" if count % 2 else "stdout", f"{count:>999}\n"))
    assert len(tail.markup()) < 3 * MAX_TAIL
    assert "1999" in tail.markup()
