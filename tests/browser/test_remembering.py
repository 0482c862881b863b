"""What the person sets in the sidebar, and what is there after a restart or a move."""

import itertools
import json
import os
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from nb_sandbox import Sandbox
from nb_sandbox.cli.setup import kernelspec
from tests.support.kernel import environment, write
from tests.support.lab import Notebook

from .view import sidebar

WAIT = "%%sandbox\nimport os, time\nwhile not os.path.exists('/tmp/go'): time.sleep(0.02)\n'done'"
WORK = "%%sandbox bash\necho two >> notes.txt; echo made > made.txt; export STAGE=late; cd /tmp"
FORGED = {
    "text/html": "<label for='nb-sandbox-sidebar'>x</label><form><button>Allow</button></form>",
    "application/vnd.nb-sandbox.panel+json": {"op": "choose", "name": "network"},
}
TELL_THE_SERVER_LATE = """() => {
    const { session } = jupyterapp.shell.currentWidget.sessionContext;
    const told = new Promise((resolve) => (window.tellTheServer = resolve));
    const setPath = session.setPath.bind(session);
    session.setPath = (path) => told.then(() => setPath(path));
}"""
_numbers = itertools.count()


@pytest.fixture
def open_in(lab, settings):
    """Opens a notebook, in the folder `nb` of a new repository, and its sidebar."""
    repo, opened = f"repo-{next(_numbers)}", []
    write(lab.folder / repo / "nb/notes.txt", "one\n")
    write(lab.folder / repo / "nb/nb_sandbox.py", "open('ran', 'w').close()")
    write(lab.folder / repo / ".git/HEAD", "ref: refs/heads/main\n")
    env = environment(settings) | {k: v for k, v in os.environ.items() if k == "DOCKER_HOST"}

    def open_notebook(kind, *flags):
        name, spec = f"{kind}-{repo}", kernelspec(sys.executable, kind, list(flags))
        if kind == "plain":
            argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            spec |= {"argv": argv, "metadata": {}}
        path = lab.server.home / "data/kernels" / name / "kernel.json"
        write(path, json.dumps(spec | {"env": env}))
        notebook = Notebook(lab.page(), lab.folder / repo / "nb", is_shared=True)
        notebook.page.evaluate("jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
        notebook.show(lab.write(kernel=name, folder=f"{repo}/nb"))
        opened.append(notebook)
        view = sidebar(notebook)
        # Before this, a cell would import the nb_sandbox.py that is beside the notebook.
        expect(view.state).to_have_text("stopped")
        return view

    yield open_notebook
    for notebook in opened:
        notebook.close()
    lab.server.end_kernels()
    lab.page().evaluate("jupyterapp.shell.collapseRight()")
    for record in records(lab, lab.folder / repo):
        name = json.loads(record.read_text())["name"]
        Sandbox(name, **settings, state_dir=record.parents[2]).remove(discard=True)


def records(lab, repo):
    found = lab.server.home.glob("state/sandboxes/*/sandbox.json")
    return [each for each in found if f"{repo}/" in each.read_text()]


def limit(view, name):
    return expect(view.root.get_by_role("meter", name=name))


@pytest.mark.parametrize(
    ("settings", "kind"), [("docker", "plain"), ("bubblewrap", "sandboxed")], indirect=["settings"]
)
def test_settings_are_chosen_before_and_during_a_cell_and_remembered(open_in, lab, kind):
    view = open_in(kind)
    notebook, repo = view.notebook, view.notebook.folder.parent
    write(repo / "data/far.txt", "far")
    expect(view.tab("Files")).to_contain_text("not running")
    assert not records(lab, repo) and not (notebook.folder / "ran").exists()

    view.choose("Memory", "lots")
    expect(view.footer.locator(".nbs-error")).to_contain_text("lots")
    view.choose("Time", "10m")
    view.choose("Also read", "../data")
    expect(view.remembered()).to_have_count(2)
    expect(view.tab("Files")).to_contain_text("not running")
    expect(view.root).not_to_contain_text("Kept from before")

    view.run("%%sandbox\nkept = open('data/far.txt').read()")
    cell = notebook.add(WAIT)
    output, mark = notebook.run(cell, wait=False), notebook.cell(cell).locator(".nbs-cell-mark")
    mark.get_by_role("button", name="Give this cell 600 s more").click()
    expect(mark).to_contain_text("of 1200 s")
    view.choose("Memory", "1g")
    limit(view, "Memory").to_contain_text("of 1 GB")
    view.choose("Host", "data.invalid")
    expect(view.remembered()).to_have_count(4)
    view.root.get_by_label("Folder", exact=True).select_option(str(repo))
    view.click("Use: Folder")
    view.says("once the cell has ended")
    queued = notebook.run(notebook.add("%%sandbox\nkept, open('notes.txt').read()"), wait=False)
    tab = view.part("Run")
    tab.get_by_label("Language").select_option("bash")
    tab.locator("textarea").fill("touch /tmp/go")
    view.click("Run")
    expect(output).to_contain_text("done")
    expect(queued).to_contain_text("('far', 'one\\n')")
    output = view.run(f"%%sandbox\nimport IPython.display as d; d.display({FORGED}, raw=True)")
    expect(output.locator("label[for], form, button, .nbs-panel")).to_have_text(["Show it"])

    notebook.restart_kernel()
    expect(view.state).to_have_text("stopped")
    limit(view, "Memory").to_contain_text("limit 1 GB")
    expect(view.remembered()).to_have_count(5)
    if kind == "plain":
        write(notebook.folder / "beside.py", "answer = 42")
        expect(view.run("import beside; beside.answer")).to_contain_text("42")
        view.run("%sandbox set --timeout 50")
        expect(view.remembered().filter(has_text="overrides")).to_contain_text(re.compile("600|10"))
    view.click("Withdraw 1g")
    limit(view, "Memory").to_contain_text("limit 2 GB")
    expect(view.remembered()).to_have_count(4)


@pytest.mark.parametrize("settings", ["bubblewrap"], indirect=True)
def test_a_policy_that_cannot_be_widened_shows_no_way_to(open_in):
    view = open_in("sandboxed", "--memory", "1g")
    expect(view.tab("Settings").locator(".nbs-note-line")).to_be_visible()
    expect(view.tab("Settings").locator("input:visible, select:visible")).to_have_count(0)
    mark = view.notebook.cell(view.spin()).locator(".nbs-cell-mark")
    expect(mark).to_contain_text(" s of ")
    expect(mark.get_by_role("button")).to_have_count(0)
    view.click("Stop")


@pytest.mark.parametrize(
    ("settings", "by"), [("docker", "line"), ("bubblewrap", "click")], indirect=["settings"]
)
def test_after_a_move_and_a_restart_it_is_all_there_and_belongs_to_its_folder(open_in, lab, by):
    view = open_in("plain")
    notebook, old = view.notebook, view.notebook.folder
    new = old.with_name("elsewhere")
    write(new / "notes.txt", "other\n")
    write(old / "untouched.txt", "")
    if by == "line":
        view.run("%sandbox set --project")
    else:
        view.tab("Changes")
        view.click("Use this folder")
        view.says("Remembered")
    view.run("%sandbox save early"), view.run(WORK)

    # The kernel finds its notebook missing, and the server can't yet say where it is.
    notebook.page.evaluate(TELL_THE_SERVER_LATE)
    notebook.rename(f"{new.relative_to(lab.folder)}/moved.ipynb", wait=False)
    view.choose("Time", "200")
    view.says("200")
    notebook.page.evaluate("window.tellTheServer()")
    expect(view.root.get_by_label("Sandbox", exact=True)).to_have_text("moved.ipynb")
    view.tab("Files")
    view.click("Download made.txt")
    view.says(f"Downloaded to {new}")
    (new / "made.txt").unlink()

    view.part("Checkpoints")
    notebook.restart_kernel()
    expect(view.root).to_contain_text("Kept from before: files, 1 checkpoint")
    expect(view.top).to_contain_text("2 waiting changes")
    expect(view.part("Checkpoints")).to_contain_text("early")
    expect(view.state).to_have_text("stopped")
    expect(view.tab("Files")).to_contain_text("untouched.txt")
    expect(view.tab("Changes")).to_contain_text(f"2 changes for {old}")
    view.click("made.txt", "Apply this file")
    view.says("Applied made.txt")
    assert (old / "made.txt").exists() and not (new / "made.txt").exists()
    view.click("Bring back env and cwd")
    expect(view.part("Environment")).to_contain_text("STAGElate")

    view.tab("Settings")
    view.click("Use: Folder")
    view.says("backups")
    backup = Path(re.search(r"/\S+/backups/\S+\w", view.footer.inner_text())[0])
    assert (backup / "notes.txt").read_text() == "one\ntwo\n"
    expect(view.tab("Changes")).to_contain_text(f"no changes for {new}")
    output = view.run("%%sandbox bash\necho $STAGE $PWD $(cat /workspace/*.txt)")
    expect(output).to_have_text("late /tmp other")
    expect(view.root).not_to_contain_text("Kept from before")
    assert [(each / "notes.txt").read_text() for each in (old, new)] == ["one\n", "other\n"]
