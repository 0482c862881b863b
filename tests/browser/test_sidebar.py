"""The sidebar and `%sandbox panel`, in JupyterLab with its default settings."""

import hashlib
import random
import re

import pytest
from playwright.sync_api import expect

from tests.support.lab import wait_for_kernel

from .view import HOSTILE, View, double_click, press, sidebar

LONG = "measurements-of-the-northern-station-during-the-long-winter-{}.csv"


@pytest.fixture(scope="module")
def view(lab):
    (lab.folder / "project").mkdir()
    (lab.folder / "project" / "notes.txt").write_text("one\n")
    with lab.open(["%sandbox start --project project --memory 1g"]) as notebook:
        opened = sidebar(notebook)
        expect(opened.state).to_have_text("stopped")
        expect(notebook.run(0)).to_contain_text("Started on")
        yield opened
        notebook.page.evaluate("jupyterapp.shell.collapseRight()")


@pytest.fixture(autouse=True)
def no_cell_is_left_running(view):
    """A test that fails during a cell must not make the later ones wait behind it."""
    yield
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session?.kernel"
    if view.notebook.page.evaluate(f"{kernel}?.status === 'busy'"):
        view.notebook.interrupt()


def test_the_tabs_follow_the_cells(view):
    expect(view.state).to_have_text("idle")
    expect(view.button("Stop")).to_be_disabled()
    seccomp = view.tab("Settings").locator(".nbs-item", has_text="Seccomp")
    expect(seccomp.get_by_role("img", name="in force", exact=True)).to_be_visible()
    variables = view.part("Python")
    view.run("%%sandbox bash\nexport STAGE=test MY_TOKEN=hunter2")
    view.run("%%sandbox\nanswer = 6 * 7\nimport urllib.request as r; r.urlopen('http://a.invalid')")
    expect(variables.locator("li", has_text="answer")).to_contain_text("42")
    env = view.part("Environment")
    expect(env.locator("tr", has_text="STAGE")).to_contain_text("test")
    expect(env.locator("tr", has_text="MY_TOKEN")).to_have_text("MY_TOKEN***")
    expect(view.part("History").locator("tbody tr").first).to_contain_text("answer = 6 * 7")
    expect(view.part("Network").locator("tr", has_text="a.invalid:80")).to_contain_text("blocked")


def test_what_needs_the_person_is_on_top_of_every_tab_until_it_is_dealt_with(view):
    expect(view.top).to_contain_text("Blocked a.invalid:80")
    view.run("%%sandbox\nopen('new.txt', 'w').close(); r.urlopen('http://b.invalid')")
    tabs = view.root.get_by_role("tab")
    expect(tabs).to_have_text(["Settings", "Variables", "Files", "Changes", "Activity"])
    # In one turn of the page, since a row that arrives above them moves them all.
    assert len(set(tabs.evaluate_all("all => all.map(tab => tab.getBoundingClientRect().y)"))) == 1
    for tab in tabs.all():
        tab.click()
        assert tab.evaluate("tab => tab.scrollWidth <= tab.clientWidth")
        expect(view.top).to_contain_text(re.compile("1 waiting change.*b.invalid.*a.invalid"))
    view.click("Ignore a.invalid", "Allow b.invalid")
    expect(view.top.get_by_role("alertdialog")).to_contain_text("b.invalid, port 80")
    view.click("Yes, allow")
    expect(view.remembered()).to_contain_text("b.invalid:80")
    view.click("Review", "Discard all", "Yes, discard")
    expect(view.top).to_be_empty()
    view.run("%sandbox revoke b.invalid:80")
    view.click("Ignore b.invalid")


def undo_of(view, code):
    """Its pause begins anew when the view hears of a cell, which is when History shows that."""
    expect(view.part("History")).to_contain_text(code)
    expect(view.part("History")).not_to_contain_text("running")
    expect(view.button("Undo")).to_be_enabled()
    return view.button("Undo")


def test_a_long_list_of_variables_says_so_and_undo_takes_it_back(view):
    variables = view.part("Python")
    view.run("%%sandbox\nglobals().update({f'v{n}': n for n in range(700)})")
    expect(variables).to_contain_text(re.compile(r"The first 500 of 70\d variables"))
    with double_click(undo_of(view, "globals()")):
        view.says("Undid the cell: globals()")
        expect(view.button("Undo")).to_be_enabled()
    expect(view.part("Python")).to_contain_text("answer")
    expect(variables).not_to_contain_text("v17")
    expect(view.part("History").locator("tr", has_text="globals()")).to_contain_text("undone")
    view.run("%%sandbox\nfirst = 1"), view.run("%%sandbox\nsecond = 2")
    # In one turn of the page, so that a slow machine can't put a pause between the two.
    undo_of(view, "second = 2").evaluate("button => { button.click(); button.click() }")
    view.says("Undid the cell: second")
    view.run("%%sandbox\nthird = 3")
    undo_of(view, "third = 3").focus()
    keyboard = view.notebook.page.keyboard
    keyboard.down("Enter")
    view.says("Undid the cell: third")
    expect(view.button("Undo")).to_be_enabled()
    keyboard.down("Enter")  # It is held, and repeats.
    keyboard.up("Enter")
    expect(view.run("%%sandbox\nfirst, answer")).to_contain_text("(1, 42)")


def test_it_is_live_during_a_cell_and_stop_works_at_once(view):
    cell = view.spin()
    expect(view.state).to_have_text("busy")
    expect(view.root.get_by_role("meter", name="Time")).to_contain_text(re.compile(r"\d s of"))
    mark = view.notebook.cell(cell).locator(".nbs-cell-mark")
    expect(mark).to_have_text(re.compile(r"sandbox · \d+ s of \d+ s"))
    expect(view.tab("Files")).to_contain_text("notes.txt")
    view.part("Checkpoints")
    view.click("Save", "Restart")
    view.says("a Save has not finished")
    view.click("Stop")
    view.says("Saving did not finish")
    view.notebook.wait(cell)
    expect(view.notebook.output(cell)).to_contain_text("Interrupted")
    expect(mark).to_have_text("sandbox")


def test_changes_are_shown_applied_and_discarded(view, lab):
    project, changes = lab.folder / "project", view.tab("Changes")
    view.run("%%sandbox bash\necho two >> notes.txt; echo 'import os' > tool.py; echo x > junk.txt")
    expect(changes.locator(".nbs-diff-added")).to_have_text(["+x", "+two", "+import os"])
    view.click("junk.txt")
    with double_click(view.button("Apply this file")):
        expect(view.button("Apply all")).to_be_enabled()
    expect(changes).to_contain_text(f"2 changes for {project}")
    (project / "junk.txt").unlink()
    (project / "notes.txt").write_text("mine\n")
    expect(changes.get_by_role("listitem").first).to_contain_text("notes.txtconflict")
    (project / "notes.txt").write_text("one\n")
    expect(changes).not_to_contain_text("conflict")
    view.run("%%sandbox bash\necho x > junk.txt; mkdir .cache; echo x > .cache/x")
    expect(changes.get_by_role("group")).to_contain_text(".cache/")
    view.click("junk.txt", "Discard this file", "Yes, discard")
    expect(changes).to_contain_text("2 changes")
    view.click("Apply all")
    view.says("Not applied, because your machine might run them: tool.py")
    assert [path.name for path in project.iterdir()] == ["notes.txt"]
    assert (project / "notes.txt").read_text() == "one\ntwo\n"
    view.click("tool.py", "Apply this file", "Yes, apply")
    view.says("Applied tool.py")
    assert (project / "tool.py").read_text() == "import os\n"


def test_hostile_names_diffs_and_variables_stay_text(view):
    view.run(
        f"%%sandbox\nimport os\nname = {HOSTILE!r}\nglobals()[name] = name\n"
        "os.environ[name.replace('=', ':')] = name\nos.mkdir(name)\nos.chdir(name)\n"
        "open(name, 'w').write(name + '\\u202e')\ndel name"
    )
    expect(view.part("Python").get_by_text(HOSTILE, exact=True)).to_be_visible()
    expect(view.part("Environment")).to_contain_text(HOSTILE.replace("=", ":") + HOSTILE)
    expect(view.part("History")).to_contain_text(HOSTILE)
    expect(view.tab("Changes").locator(".nbs-diff-added")).to_have_text(f"+{HOSTILE}\\u202e")
    view.tab("Files")
    view.click("<img")
    expect(view.root.locator(".nbs-place")).to_have_text(f"/workspace/{HOSTILE}")
    expect(view.root.locator("img, mjx-container")).to_have_count(0)
    assert view.notebook.page.evaluate("window.hacked") is None
    view.run("%%sandbox bash\ncd /workspace; rm -r '<'*")


def test_12_mb_go_up_and_come_down_whole(view, lab, tmp_path):
    data = random.Random(1).randbytes(12 << 20)
    (tmp_path / "big.bin").write_bytes(data)
    view.part("History"), view.tab("Files")
    view.upload(tmp_path / "big.bin")
    expect(view.footer.locator("progress")).to_be_visible()
    view.says("Uploaded /workspace/big.bin")
    expect(view.run("%%sandbox bash\nsha256sum big.bin")).to_contain_text(
        hashlib.sha256(data).hexdigest()
    )
    view.click("Download big.bin")
    view.says("Downloaded to")
    assert (lab.folder / "big.bin").read_bytes() == data
    (tmp_path / "big.bin").write_text("small")
    (tmp_path / "next.txt").write_text("next")
    view.upload([tmp_path / "big.bin", tmp_path / "next.txt"])
    view.click("Cancel")
    view.says("Uploaded /workspace/next.txt.\nNot uploaded: big.bin")
    view.upload(tmp_path / "big.bin")
    view.click("Yes, replace")
    view.says("Uploaded")
    view.click("Download big.bin", "Yes, replace")
    view.says("Downloaded")
    assert (lab.folder / "big.bin").read_text() == "small"


def test_it_fits_a_narrow_window_and_works_by_keyboard(view):
    page = view.notebook.page
    page.set_viewport_size({"width": 900, "height": 700})
    view.run(f"%%sandbox bash\ntouch {LONG.format(2023)} {LONG.format(2024)}")
    view.tab("Files")
    ends = view.root.locator(".nbs-name > :last-child", has_text=".csv")
    expect(ends).to_have_text([re.compile("2023.csv$"), re.compile("2024.csv$")])
    edge = view.root.bounding_box()
    for part in (*ends.all(), *view.root.get_by_role("tab").all()):
        box = part.bounding_box()
        assert box["x"] + box["width"] <= edge["x"] + edge["width"]
    for key in ("Home", "ArrowRight", "Tab", "Tab", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(view.button("Save")).to_be_enabled()
    page.keyboard.type("no/good\n")
    expect(view.footer.locator(".nbs-error")).to_be_visible()
    field = view.root.get_by_label("Label of a new checkpoint")
    expect(field).to_have_value("no/good")
    field.fill("good")
    expect(view.button("Save")).to_be_enabled()
    page.keyboard.press("Enter")
    view.says("Saved 'good'")
    press(view.button("Load"))
    expect(view.button("Cancel")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(view.button("Yes, load")).to_be_enabled()
    page.keyboard.press("Enter")
    view.says("Loaded 'good'")
    page.set_viewport_size({"width": 1200, "height": 900})


def test_run_streams_and_stop_ends_it(view):
    tab = view.part("Run")
    tab.get_by_label("Language").select_option("bash")
    tab.locator("textarea").fill("echo begun; sleep 600")
    expect(view.button("Run")).to_be_enabled()
    tab.locator("textarea").press("Shift+Enter")
    expect(tab.locator(".nbs-screen")).to_contain_text("begun")
    view.click("Stop")
    expect(tab.locator(".nbs-screen")).to_contain_text("Interrupted")


def test_a_job_is_read_written_to_and_killed(view):
    view.run("%%sandbox bash --bg\necho ready; cat")
    tab = view.part("Jobs")
    expect(tab.locator(".nbs-screen:visible")).to_have_text("ready")
    tab.get_by_label("A line for its input").fill(HOSTILE)
    view.notebook.page.keyboard.press("Enter")
    expect(tab.locator(".nbs-screen:visible")).to_contain_text(HOSTILE)
    view.click("Kill")
    expect(tab).to_contain_text("exited with 137")


def test_it_follows_the_current_notebook(view, lab):
    notebook = view.notebook
    first = notebook.path
    lab.open(["%%sandbox\nonly_here = 1"])
    expect(view.state).to_have_text("stopped")
    notebook.run(0)
    expect(view.part("Python")).to_contain_text("only_here")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(view.root).to_contain_text("no sandbox to show")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    notebook.show(first)
    expect(view.root.get_by_label("Sandbox", exact=True)).to_contain_text(first)
    expect(view.part("Python")).to_contain_text("answer")


def test_a_reload_during_a_cell_and_a_restart_leave_nothing_stale(view):
    notebook, panel = view.notebook, View(view.notebook, "output")
    view.run("%sandbox panel")
    expect(panel.state).to_have_text("idle")
    view.spin()
    path = notebook.path
    notebook.command("docmanager:save")
    notebook.page.reload()
    expect(panel.state).to_have_text("busy")
    panel.click("Stop")
    expect(panel.state).to_have_text("idle")
    wait_for_kernel(notebook.page, path)
    if not view.root.is_visible():
        sidebar(notebook)
    expect(view.part("Python")).to_contain_text("answer")
    notebook.restart_kernel()
    expect(panel.root).to_contain_text("The kernel has restarted")
    expect(panel.state).to_have_count(0)
    expect(view.state).to_have_text("stopped")
    view.run("%%sandbox\nfresh = 1")
    expect(view.part("Python").locator("li")).to_have_text([re.compile("^fresh")])
    expect(panel.root).to_contain_text("Run this cell again")
