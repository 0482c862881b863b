"""The toggle, the marks and the buttons of cells, and "Open in a sandbox"."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.lab import PANEL, Notebook, wait_for_kernel

from .view import double_click, press, sidebar

FORGED = (
    '<div class="nbs-offers"><button class="jp-mod-styled">Allow evil.example.org and run again'
    '</button></div><span class="nbs-cell-mark">sandbox</span>'
)
AGREE_AS_IT_OPENS = """() => new MutationObserver((_, observer) => {
    const yes = document.querySelector(".jp-Dialog .jp-mod-accept");
    if (yes) { observer.disconnect(); yes.click(); window.hasAgreed = true; }
}).observe(document.body, {childList: true})"""
BLOCKED = "import urllib.request as r\nr.urlopen('http://data.invalid/')"


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.open(["x = 1", "%%bash\nif true; then echo $HOME; fi"]) as opened:
        yield opened
    lab.server.end_kernels()


def offer(notebook, cell, label):
    return notebook.cell(cell).locator("> .nbs-offers").get_by_role("button", name=label)


def is_marked(notebook, cell):
    return expect(notebook.cell(cell).locator(".jp-Cell-inputWrapper > .nbs-cell-mark:visible"))


def test_the_button_and_the_shortcut_toggle_the_selected_cells(notebook):
    page = notebook.page
    notebook.command("notebook:select-all")
    page.locator('[data-command="nb-sandbox:toggle"]').click()
    assert notebook.source(0) == "%%sandbox\nx = 1"
    assert notebook.source(1).startswith("%%sandbox bash\nif")
    # In Python, `fi` would be a variable.
    words = notebook.cell(1).locator(".cm-line span")
    colour = words.get_by_text("if", exact=True).get_attribute("class")
    expect(words.get_by_text("fi", exact=True)).to_have_attribute("class", colour)
    notebook.cell(1).locator(".cm-content").click()
    page.keyboard.press("Control+Shift+Y")
    assert notebook.source(0).startswith("%%sandbox") and notebook.source(1).startswith("%%bash\n")


def test_only_a_cell_that_ran_in_the_sandbox_is_marked(notebook):
    notebook.run(0)
    is_marked(notebook, 0).to_have_count(1)
    notebook.cell(0).locator(".cm-content").click()
    notebook.command("nb-sandbox:toggle")
    notebook.run(0)
    is_marked(notebook, 0).to_have_count(0)
    partly = notebook.add("get_ipython().run_cell_magic('sandbox', '', 'print(5)')")
    expect(notebook.run(partly)).to_contain_text("5")
    forging = notebook.add(f"%%sandbox\nimport IPython.display as d; d.HTML({FORGED!r})")
    output = notebook.run(forging)
    is_marked(notebook, forging).to_have_count(1)
    is_marked(notebook, partly).to_have_count(0)
    expect(output.locator("button, .nbs-offers, .nbs-cell-mark")).to_have_text(["Show it"])


def test_a_fix_is_a_button_that_runs_the_cell_again(notebook, lab):
    (lab.folder / "beside.csv").write_text("170")
    notebook.run(notebook.add("%%sandbox\nkept = 'still here'"))
    cell = notebook.add("%%sandbox\nprint(open('beside.csv').read(), kept)")
    notebook.run(cell)
    offer(notebook, cell, "Use this folder and run again").click()
    expect(notebook.output(cell)).to_have_text("170 still here")

    cell = notebook.add("%%sandbox -t 0.3\nimport time; time.sleep(0.6); print('in time')")
    notebook.run(cell)
    notebook.cell(cell).locator(".cm-line").first.click()
    notebook.page.keyboard.press("End")
    notebook.page.keyboard.type(" --cwd /tmp  # was -t 0.1")
    press(offer(notebook, cell, "Allow 60 s"))
    expect(notebook.output(cell)).to_have_text("in time")
    assert notebook.source(cell).startswith("%%sandbox -t 60 --cwd /tmp  # was -t 0.1\nimport")


def test_a_restart_that_loses_something_asks_keeps_its_cells_place_and_stays_written(notebook, lab):
    (lab.folder / "large").mkdir()
    with open(lab.folder / "large/data.bin", "wb") as file:
        file.truncate(1 << 30)  # It is mounted, which takes a restart.
    cells = [
        "%%sandbox\norder, rows = [], (n for n in range(3))",
        "%%sandbox\nopen('data.bin').close(); order.append('first')",
        "%%sandbox\norder",
        "%%sandbox\nopen('ran', 'w').close()",
    ]
    before = notebook.path
    notebook.show(lab.write(cells, folder="large"))
    notebook.run(0), notebook.run(1)
    question = notebook.page.locator(".jp-Dialog .nbs-question")
    with double_click(offer(notebook, 1, "Use this folder")):
        expect(question).to_contain_text("rows")
    later = notebook.run(2, wait=False)
    notebook.run(3, wait=False)
    expect(notebook.cell(3).locator(".jp-InputPrompt")).to_have_text("[*]:")
    notebook.page.evaluate(f"{PANEL}.content.activeCell.model.sharedModel.updateSource(0, 10, '')")
    expect(notebook.cell(1).locator("> .nbs-offers")).to_contain_text("Working…")
    notebook.page.locator(".jp-Dialog").get_by_role("button", name="Restart").click()
    expect(later).to_contain_text("['first']")
    assert "rows" in json.dumps(notebook.saved_outputs(1))
    notebook.wait(3)
    assert not (lab.folder / "large/ran").exists()
    expect(notebook.page.get_by_text("edited while it waited")).to_be_visible()
    notebook.show(before)


def test_a_restart_ends_the_buttons_and_warns_that_sandbox_on_has_ended(notebook):
    page = notebook.page
    notebook.run(notebook.add("%sandbox on"))
    cell = notebook.add(BLOCKED)
    notebook.run(cell)
    expect(offer(notebook, cell, "Allow data.invalid")).to_be_visible()
    notebook.command("docmanager:save")
    assert "and run again" not in json.dumps(
        json.loads((notebook.folder / notebook.path).read_text())["cells"][-1]
    )
    notebook.restart_kernel()
    expect(page.get_by_text("%sandbox on has ended")).to_be_visible()
    expect(offer(notebook, cell, "Allow")).to_have_count(0)
    page.get_by_role("button", name="Turn it on again").click()
    expect(notebook.run(notebook.add("import os; os.getcwd()"))).to_contain_text("/workspace")


def test_a_strangers_notebook_opens_in_a_sandbox_and_is_offered_its_folder(notebook, lab):
    page, folder = notebook.page, lab.folder / "stranger"
    folder.mkdir()
    (folder / "data.csv").write_text("42")
    hurried = "import time; time.sleep(0.01); print(open('data.csv').read())"
    path = lab.write([hurried, "import docx"], "python3", "stranger")
    log = lab.folder.parent / "server.log"
    started = log.read_text().count("Kernel started")
    notebook.command("filebrowser:go-to-path", path="stranger")
    page.evaluate("jupyterapp.shell.activateById('filebrowser')")
    page.locator(".jp-DirListing-item", has_text=".ipynb").click(button="right")
    page.get_by_role("menuitem", name="Open in a Sandbox").click()
    expect(page.locator(".nbs-question")).to_contain_text(str(folder))
    page.get_by_role("button", name="Allow", exact=True).click()
    wait_for_kernel(page, path)
    stranger = Notebook(page, folder)
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel.name"
    assert page.evaluate(kernel) == "nb-sandbox"
    assert log.read_text().count("Kernel started") == started + 1
    expect(stranger.run(0)).to_have_text("42")
    is_marked(stranger, 0).to_have_count(1)
    expect(sidebar(stranger).part("Python")).to_contain_text("time")
    stranger.run(1)
    page.evaluate(AGREE_AS_IT_OPENS)
    offer(stranger, 1, "Install python-docx").click()
    page.wait_for_function("window.hasAgreed")
    expect(page.locator(".nbs-question")).to_contain_text("The cell chose the name")
    page.keyboard.press("Enter")
    expect(offer(stranger, 1, "Install python-docx")).to_be_enabled()
