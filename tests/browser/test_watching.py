"""The sidebar and `%sandbox panel`, on the sandbox of a real `nb-sandbox mcp` and its client."""

import os
import signal
import sys
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect

from .view import HOSTILE, View, sidebar

COMMAND = str(Path(sys.executable).with_name("nb-sandbox"))
COUNT = "import time\nfor n in range(10**6):\n    print('step', n, flush=True); time.sleep(0.1)"


@contextmanager
def agent(state, project):
    """Yields the function that begins a tool call. The client's loop has a thread of its own."""
    flags = ["--engine", "bubblewrap", "--state-dir", str(state), "--project", str(project)]
    server = StdioServerParameters(command=COMMAND, args=["mcp", "--name", "agent1", *flags])
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):

        def call(name, **arguments) -> Future:
            return portal.start_task_soon(client.call_tool, name, arguments)

        yield call


def test_an_agent_is_watched_and_stopped_and_its_work_outlasts_it(lab, tmp_path):
    state = lab.server.home / "state"
    (tmp_path / "notes.txt").write_text("one\n")
    with lab.open(["%sandbox panel -n agent1"]) as notebook, agent(state, tmp_path) as call:
        view = sidebar(notebook)
        expect(view.state).to_have_text("stopped")
        call("write_file", path="notes.txt", content=f"one\n{HOSTILE}\n").result()
        call("run_shell", command="echo b > b.txt; echo c > c.txt").result()
        picker = view.root.get_by_label("Sandbox", exact=True)
        picker.hover()
        picker.select_option(label="agent1")
        expect(view.state).to_have_text("idle")
        expect(view.root.get_by_role("tab", selected=True)).to_have_text("Activity")
        for gone in ("Restart", "Reset", "Undo", "Run"):
            expect(view.button(gone)).to_be_hidden()

        counting = call("run_python", code=COUNT)
        expect(view.state).to_have_text("busy")
        expect(view.root.get_by_label("Its output")).to_contain_text("step 9\n")
        notebook.reload()
        if not view.root.is_visible():
            sidebar(notebook)
        expect(view.state).to_have_text("busy")
        view.click("Stop")
        assert "Interrupted" in counting.result(60).content[0].text
        expect(view.part("History").locator("tbody tr").first).to_contain_text("interrupted")
        view.click("write_file notes.txt")
        expect(view.root.get_by_label("Its code")).to_contain_text(HOSTILE)
        view.tab("Files"), view.click("notes.txt")
        expect(view.root.locator("pre:visible")).to_contain_text(HOSTILE)

        view.click("Review", "notes.txt", "Apply this file")
        view.says("Applied notes.txt")
        assert os.listdir(tmp_path) == ["notes.txt"]
        assert HOSTILE in (tmp_path / "notes.txt").read_text()

        notebook.run(0)
        panel = View(notebook, "output")
        expect(panel.part("History")).to_contain_text("interrupted")
        (lock,) = state.glob("sandboxes/agent1-*/lock")
        os.kill(int(lock.read_text()), signal.SIGKILL)
        for each in view, panel:
            expect(each.state).to_have_text("dead")
            expect(each.root).to_contain_text("ended without stopping it")
        view.click("b.txt", "Apply this file")
        view.says("Applied b.txt")
        assert sorted(os.listdir(tmp_path)) == ["b.txt", "notes.txt"]

        # The look at its files has left it free for the next run.
        with agent(state, tmp_path) as again:
            assert again("run_shell", command="cat c.txt").result().content[0].text == "c"
            expect(panel.state).to_have_text("idle")
        assert not notebook.page.evaluate("window.hacked")
        notebook.page.evaluate("jupyterapp.shell.collapseRight()")
