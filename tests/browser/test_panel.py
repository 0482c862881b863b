"""The panel's controls, clicked in a real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import until

HOSTILE = "<img src=x onerror=window.hacked=1> $x^2$ &amp;"
# The cell goes on until the test has seen enough, and says so with a file in a mounted folder.
WAIT = "import os, time\nwhile not os.path.exists('/workspace/signals/{}'): time.sleep(0.02)"


class Panel:
    def __init__(self, notebook):
        self.notebook = notebook
        self.root = notebook.page.locator(".nbs-panel")
        self.state = self.root.locator(".nbs-state")
        self.footer = self.root.locator(".nbs-footer")

    def run(self, source, **options):
        return self.notebook.run(self.notebook.add(source), **options)

    def start(self, source):
        """Run a cell without waiting for it, and return its index."""
        cell = self.notebook.add(source)
        self.notebook.run(cell, wait=False)
        return cell

    def signal(self, name):
        (self.notebook.folder / "signals" / name).touch()

    def tab(self, title):
        self.root.get_by_role("tab", name=title).click()
        return self.root.locator(".nbs-tab:visible")

    def button(self, name):
        return self.root.locator("button:visible").filter(has_text=re.compile(f"^{name}"))

    def click(self, name):
        self.button(name).click()

    def meter(self, name):
        return self.root.get_by_role("meter", name=name)

    def type_and_run(self, code, language="Python"):
        tab = self.tab("Run")
        tab.locator("select").select_option(label=language)
        tab.locator("textarea").fill(code)
        self.click("Run")
        return tab.locator(".nbs-screen")

    def pick(self, name):
        self.root.locator(".nbs-tab:visible option").filter(has_text=name).click()

    def upload(self, name, content):
        with self.notebook.page.expect_file_chooser() as chooser:
            self.root.locator(".nbs-upload").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def open_panel(lab):
    (lab.folder / "signals").mkdir(exist_ok=True)
    notebook = lab.open(
        ["%load_ext nb_sandbox\n%sandbox start --mounts signals --memory 1g", "%sandbox panel"]
    )
    notebook.run(0)
    notebook.run(1)
    return Panel(notebook)


@pytest.fixture(scope="module")
def panel(lab):
    opened = open_panel(lab)
    with opened.notebook:
        yield opened


def test_it_shows_the_state_and_protections_under_the_notebooks_short_name(panel):
    expect(panel.state).to_have_text("idle")
    expect(panel.root.locator(".nbs-picker option")).to_have_text([re.compile(r"^notebook-\d+\.")])
    seccomp = panel.tab("Protections").locator(".nbs-item", has_text="Seccomp")
    expect(seccomp.locator(".nbs-on")).to_be_visible()
    expect(panel.button("Stop")).to_be_disabled()


def test_the_tabs_follow_the_cells(panel):
    panel.run("%%sandbox bash\nmkdir -p made && cd made && export STAGE=test MY_TOKEN=hunter2")
    panel.run("%%sandbox\nanswer = 6 * 7")
    expect(panel.tab("Variables").locator("tr", has_text="answer")).to_contain_text("42")
    env = panel.tab("Environment")
    expect(env.locator("tr", has_text="cwd")).to_contain_text("/workspace/made")
    expect(env.locator("tr", has_text="STAGE")).to_contain_text("test")
    expect(env.locator("tr", has_text="MY_TOKEN")).to_have_text("MY_TOKEN***")
    expect(panel.tab("History").locator("tbody tr").first).to_contain_text("answer = 6 * 7")
    expect(panel.tab("Files")).to_contain_text("made/")
    panel.run("%%sandbox bash\ncd /workspace")


def test_a_blocked_request_is_listed(panel):
    panel.run("%%sandbox\nimport urllib.request\nurllib.request.urlopen('http://blocked.invalid/')")
    row = panel.tab("Network").locator("tr", has_text="blocked.invalid:80")
    expect(row.locator(".nbs-badge")).to_have_text("blocked")


def test_hostile_names_stay_text(panel):
    panel.run(
        f"%%sandbox\nimport os\nname = {HOSTILE!r}\nglobals()[name] = name\n"
        "os.environ[name.replace('=', ':')] = name\nos.mkdir(name)\nos.chdir(name)\n"
        "open(name, 'w').close()\ndel name"
    )
    expect(panel.footer).to_contain_text(HOSTILE)
    expect(panel.tab("Variables").get_by_role("cell", name=HOSTILE, exact=True)).to_be_visible()
    expect(panel.tab("Environment")).to_contain_text(HOSTILE.replace("=", ":") + HOSTILE)
    expect(panel.tab("History")).to_contain_text(HOSTILE)
    panel.tab("Files")
    panel.pick(HOSTILE)
    expect(panel.root.locator(".nbs-place")).to_contain_text(HOSTILE)
    panel.pick(HOSTILE)
    panel.click("Download")
    expect(panel.footer).to_contain_text(f"Downloaded {HOSTILE}")
    panel.pick("../")
    screen = panel.type_and_run(
        f"from IPython.display import HTML\nprint({HOSTILE!r})\nos.chdir('/tmp')\nHTML({HOSTILE!r})"
    )
    expect(screen).to_contain_text(HOSTILE)
    expect(screen).to_contain_text("Done in")
    expect(panel.root.locator("img, mjx-container")).to_have_count(0)
    assert panel.notebook.page.evaluate("window.hacked") is None


def test_the_meters_move_while_a_cell_runs(panel):
    cell = panel.start(
        "%%sandbox -t 200\nimport os\nheld = b'x' * (300 << 20)\n"
        "while not os.path.exists('/workspace/signals/meters'): pass\ndel held"
    )
    expect(panel.state).to_have_text("busy")
    expect(panel.meter("Memory")).to_have_attribute("aria-valuenow", re.compile(r"^[3-6]\d$"))
    expect(panel.meter("CPU")).not_to_have_attribute("aria-valuenow", "0")
    expect(panel.meter("Time")).to_contain_text("of 200 s")
    expect(panel.meter("Time")).not_to_have_text(panel.meter("Time").text_content())
    assert panel.notebook.is_running(cell)
    panel.signal("meters")
    expect(panel.state).to_have_text("idle")
    expect(panel.meter("Time")).to_contain_text("limit 300 s")


def test_the_run_box_streams_and_stop_ends_it(panel):
    screen = panel.type_and_run("echo started $((1 + 1)); sleep 600", "bash")
    expect(screen).to_contain_text("started 2")
    panel.click("Stop")
    expect(screen).to_contain_text("Interrupted.")
    expect(panel.state).to_have_text("idle")
    expect(panel.type_and_run("1 / 0")).to_contain_text("ZeroDivisionError")


def test_the_run_box_keeps_only_the_end_of_a_flood(panel):
    screen = panel.type_and_run("seq 500000", "bash")
    expect(screen).to_contain_text("500000\nDone in")
    expect(screen).to_contain_text("Earlier output is left out.")
    assert len(screen.text_content()) < 50_000


def test_upload_asks_before_it_replaces(panel):
    files = panel.tab("Files")
    panel.upload("sent.txt", b"first")
    expect(files).to_contain_text("sent.txt")
    panel.upload("sent.txt", b"second")
    expect(panel.footer).to_contain_text("already has sent.txt")
    panel.click("Cancel")
    expect(panel.run("%%sandbox bash\ncat /workspace/sent.txt")).to_contain_text("first")
    panel.upload("sent.txt", b"second")
    panel.click("Yes, replace")
    expect(panel.footer).to_contain_text("Uploaded sent.txt")
    expect(panel.run("%%sandbox bash\ncat /workspace/sent.txt")).to_contain_text("second")


def test_download_asks_before_it_replaces_and_warns_of_a_module(panel):
    local = panel.notebook.folder / "planted.py"
    local.write_text("mine")
    panel.run("%%sandbox bash\nprintf theirs > /workspace/planted.py")
    panel.tab("Files")
    panel.pick("planted.py")
    panel.click("Download")
    expect(panel.footer).to_contain_text("already a planted.py")
    assert local.read_text() == "mine"
    panel.click("Yes, replace")
    expect(panel.footer).to_contain_text("Careful: planted.py came from the sandbox")
    assert local.read_text() == "theirs"


def test_refresh_finds_what_a_background_job_wrote(panel):
    panel.run(
        "%%sandbox bash\ncd /workspace\n"
        "(until [ -e signals/write ]; do sleep 0.05; done; touch later.txt) &\ntouch now.txt"
    )
    files = panel.tab("Files")
    expect(files).to_contain_text("now.txt")
    panel.signal("write")
    until(lambda: panel.click("Refresh") or "later.txt" in files.text_content())


def test_a_checkpoint_is_saved_listed_and_loaded(panel):
    panel.run("%%sandbox\nstage = 'saved'")
    tab = panel.tab("Checkpoints")
    tab.locator("input").fill("before")
    panel.click("Save")
    expect(tab.locator("option")).to_contain_text(["before"])
    panel.run("%%sandbox\nstage = 'changed'")
    panel.click("Load")
    panel.click("Yes, load")
    expect(panel.footer).to_contain_text("Loaded 'before'")
    expect(panel.run("%%sandbox\nstage")).to_contain_text("'saved'")


def test_late_clicks_harm_no_later_cell(panel):
    first = panel.start(f"%%sandbox\nkept = 1\n{WAIT.format('first')}")
    expect(panel.footer).to_contain_text("interrupt button")
    # As under Run All, but this cell awaits, so the kernel takes the clicks while it runs.
    second = panel.start(
        "import asyncio\nbox = get_ipython()._nb_sandbox[0].get(None)\n"
        f"(await asyncio.to_thread(box.run, {WAIT.format('second')!r})).status"
    )
    panel.click("Reset")
    panel.click("Stop")
    panel.signal("first")
    panel.notebook.wait(first)
    expect(panel.button("Yes, reset")).to_be_visible()
    panel.click("Cancel")
    expect(panel.button("Yes, reset")).to_have_count(0)
    panel.signal("second")
    expect(panel.notebook.output(second)).to_contain_text("'ok'")
    expect(panel.run("%%sandbox\nkept + 1")).to_contain_text("2")


def test_a_late_stop_says_so(panel):
    cell = panel.start(f"%%sandbox\n{WAIT.format('late')}\nprint('finished')")
    panel.click("Stop")
    panel.signal("late")
    expect(panel.footer).to_contain_text("Nothing was stopped")
    expect(panel.notebook.output(cell)).to_contain_text("finished")


def test_restart_and_reset_ask_first(panel):
    probe = "%%sandbox\nimport os\n'mark' in globals(), os.path.exists('/workspace/mark')"
    panel.run("%%sandbox\nmark = open('/workspace/mark', 'w').close()")
    panel.click("Restart")
    panel.click("Cancel")
    expect(panel.run(probe)).to_contain_text("(True, True)")
    panel.click("Restart")
    panel.click("Yes, restart")
    expect(panel.run(probe)).to_contain_text("(False, True)")
    panel.click("Reset")
    panel.click("Yes, reset")
    expect(panel.run(probe)).to_contain_text("(False, False)")


def test_the_picker_switches_to_another_sandbox_and_start_starts_it(panel):
    panel.run(f"from nb_sandbox import Sandbox\nother = Sandbox({HOSTILE!r})")
    picker = panel.root.locator(".nbs-picker select")
    expect(picker.locator("option").last).to_have_text(HOSTILE)
    picker.select_option(index=1)
    expect(panel.state).to_have_text("stopped")
    panel.click("Start")
    expect(panel.state).to_have_text("idle")
    expect(panel.run("other")).to_contain_text("running on bubblewrap")
    picker.select_option(index=0)
    # The tabs are made anew for each sandbox, and a click may land on the old ones.
    until(lambda: "signals" in panel.tab("Protections").inner_text())
    panel.run("other.remove()\ndel other")


def test_its_thread_ends_when_its_output_is_cleared_and_a_rerun_leaves_one(panel):
    def watchers():
        count = "sum(t.name == 'nb-sandbox-panel' for t in __import__('threading').enumerate())"
        return panel.run(f"print({count})").inner_text().strip()

    panel.notebook.run(1)
    until(lambda: watchers() == "1")
    panel.notebook.command("notebook:clear-all-cell-outputs")
    until(lambda: watchers() == "0")
    panel.notebook.run(1)
    expect(panel.state).to_have_text("idle")


def test_stop_ends_a_running_cell_where_the_click_is_delivered(panel):
    page = panel.notebook.page
    kernel = "window.jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"{kernel}.commsOverSubshells = 'perCommTarget'")
    panel.notebook.run(1)
    cell = panel.start("%%sandbox\nimport time\nprint('began')\ntime.sleep(600)")
    expect(panel.notebook.output(cell)).to_contain_text("began")
    panel.click("Stop")
    expect(panel.notebook.output(cell)).to_contain_text("Interrupted. Variables are kept.")
