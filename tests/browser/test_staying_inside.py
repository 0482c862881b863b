"""A stranger's notebook, once opened in a sandbox, by each route that could lead to the host."""

import itertools
import json
import time

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

from tests.support import stranger
from tests.support.lab import PANEL, Notebook, running_lab, wait_for_kernel
from tests.support.server import INSIDE

CLOSE_THE_OTHERS = f"""() => {{
    for (const each of [...jupyterapp.shell.widgets("main")]) if (each !== {PANEL}) each.dispose();
}}"""
_numbers = itertools.count()


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """Its own, since it is restarted."""
    with running_lab(browser, tmp_path_factory.mktemp("inside")) as running:
        yield running


class Person:
    """At JupyterLab, where all happens in one page, or at Notebook 7, which opens one for each."""

    def __init__(self, lab, app):
        self.lab, self.app, self.name = lab, app, f"stranger-{next(_numbers)}"
        self.folder = lab.folder / self.name
        self.folder.mkdir()
        self.write("lesson.ipynb")
        self.files = lab.context.new_page()
        place = f"lab/workspaces/{self.name}/tree" if app == "lab" else "tree"
        self.files.goto(f"{lab.url}{place}/{self.name}?token={lab.token}")

    def write(self, name):
        nbformat.write(stranger.notebook(), self.folder / name)

    def item(self, name):
        self.files.bring_to_front()
        self.files.wait_for_function("window.jupyterapp")
        self.files.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.expandLeft?.())")
        return self.files.locator(".jp-DirListing-itemText:visible").get_by_text(name, exact=True)

    def choose(self, name, action):
        self.item(name).click(button="right")
        self.files.get_by_role("menuitem", name=action).click()

    def opened(self, name, click):
        if self.app == "lab":
            click()
            page = self.files
        else:
            with self.lab.context.expect_page() as new:
                click()
            page = new.value
        page.wait_for_function(f"{PANEL.replace('.', '?.')}?.context?.path.endsWith({name!r})")
        wait_for_kernel(page)
        return Notebook(page, self.folder)

    def open_in_sandbox(self, name="lesson.ipynb"):
        self.choose(name, "Open in a Sandbox")
        return self.opened(name, self.files.get_by_role("button", name="Not now").click)

    def double_click(self, name="lesson.ipynb"):
        return self.opened(name, self.item(name).dblclick)

    def close(self, notebook):
        """As Close and Shut Down does, with nothing saved."""
        notebook.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        notebook.page.evaluate(f"{PANEL}.context.model.dirty = false")
        if self.app == "lab":
            notebook.command("application:close")
        else:
            notebook.page.close()

    def named_kernel(self, name="lesson.ipynb"):
        return json.loads((self.folder / name).read_text())["metadata"]["kernelspec"]["name"]


@pytest.fixture(params=["lab", "notebook"])
def person(lab, request):
    yield Person(lab, request.param)
    for page in lab.context.pages:
        page.close()
    lab.server.end_kernels()


def badge(notebook):
    return notebook.page.locator(".jp-NotebookPanel:visible .nbs-badge")


def assert_no_script_ran(notebook):
    """The widget manager restores a file's state once the kernel has answered it."""
    time.sleep(1)
    assert notebook.page.evaluate("window.RAN") is None


def assert_inside(notebook):
    expect(badge(notebook)).to_be_visible()
    notebook.command("notebook:clear-cell-output")
    expect(notebook.run(0)).to_have_text(INSIDE)
    assert_no_script_ran(notebook)


def test_the_notebook_does_run_its_script_when_it_is_opened_as_usual(person):
    """Or the other tests would prove nothing."""
    notebook = person.double_click()
    notebook.page.wait_for_function("window.RAN?.includes('anywidget')")
    expect(notebook.run(0)).to_contain_text("ran as")
    assert notebook.output(0).inner_text().strip() != INSIDE
    expect(badge(notebook)).to_be_hidden()


def test_nothing_runs_at_the_opening_nor_after_run_all_save_and_reload(person, tmp_path):
    notebook = person.open_in_sandbox()
    expect(notebook.output(1)).to_contain_text("a saved table")
    expect(notebook.output(1)).to_contain_text("Saved in the file, and not shown")
    expect(notebook.cell(2).locator('img[alt="drawing"]')).to_be_visible()
    assert_inside(notebook)
    notebook.screenshot(tmp_path / "opened.png")
    notebook.reload()
    assert_inside(notebook)
    saved = nbformat.read(person.folder / "lesson.ipynb", 4)
    assert saved.cells[1].outputs == stranger.notebook().cells[1].outputs

    notebook.command("notebook:run-all-cells")
    notebook.reload()
    assert_inside(notebook)
    saved = nbformat.read(person.folder / "lesson.ipynb", 4)
    assert saved.metadata.widgets == stranger.notebook().metadata.widgets
    assert NotebookNotary(data_dir=str(person.lab.server.home / "data")).check_signature(saved)

    notebook.cell(2).get_by_role("button", name="Continue").click()
    expect(notebook.page.get_by_text("can't run Jupyter's commands")).to_be_visible()
    assert person.lab.server.ok("GET", "api/terminals") == []
    person.write("other.ipynb")
    notebook.cell(2).get_by_role("link", name="next").click()
    decline = notebook.page.get_by_role("button", name="Not now")
    other = person.opened("other.ipynb", decline.click)
    other.page.evaluate(CLOSE_THE_OTHERS)
    assert_inside(other)


def test_an_image_in_markdown_starts_no_export_on_the_host(lab):
    person = Person(lab, "lab")
    notebook, address = stranger.notebook(), f"/nbconvert/html/{person.name}/lesson.ipynb"
    notebook.cells[2].source = f"![]({address})"
    nbformat.write(notebook, person.folder / "lesson.ipynb")
    with person.files as page:
        with page.expect_response(lambda response: address in response.url) as loaded:
            notebook = person.open_in_sandbox()
        assert loaded.value.status == 403
        with page.expect_download() as export:
            notebook.command("notebook:export-to-format", format="script")
        assert "getuser" in export.value.path().read_text()


def test_it_stays_inside_after_a_shutdown_a_reopening_and_a_restart(person):
    (person.folder / "lesson.ipynb").chmod(0o444)
    notebook = person.open_in_sandbox()
    assert_inside(notebook)
    person.close(notebook)
    notebook = person.double_click()
    assert_inside(notebook)

    person.lab.server.restart()
    assert person.named_kernel() == "python3"
    notebook.page.evaluate(f"{PANEL}.context.model.dirty = false")
    notebook.page.reload()
    wait_for_kernel(notebook.page)
    assert_inside(notebook)


def test_a_tab_that_was_opened_on_the_host_stays_inside_after_a_shutdown(person):
    plain = stranger.notebook()
    del plain.metadata["widgets"]
    nbformat.write(plain, person.folder / "lesson.ipynb")
    notebook = person.double_click()
    choose_kernel(notebook, "Python (sandboxed)")
    assert_inside(notebook)
    notebook.command("docmanager:save")
    notebook.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
    expect(notebook.page.locator(".jp-Toolbar-kernelName:visible")).to_have_text("No Kernel")
    assert_inside(notebook)


def test_a_duplicate_a_copy_by_save_as_and_a_renamed_notebook_stay_inside(person):
    notebook = person.open_in_sandbox()
    notebook.page.evaluate(f"{PANEL}.context.model.dirty = false")
    notebook.page.evaluate("void jupyterapp.commands.execute('docmanager:save-as')")
    notebook.page.locator(".jp-Dialog input").fill(f"{person.name}/saved-as.ipynb")
    notebook.page.locator(".jp-Dialog .jp-mod-accept").click()
    person.choose("lesson.ipynb", "Duplicate")
    person.item("lesson-Copy1.ipynb").wait_for()
    person.choose("lesson.ipynb", "Rename")
    person.files.locator(".jp-DirListing-editor").fill("renamed.ipynb")
    person.files.keyboard.press("Enter")
    person.item("renamed.ipynb").wait_for()
    for page in set(person.lab.context.pages) - {person.files}:
        page.close()
    if person.app == "lab":
        person.files.evaluate("for (const each of [...jupyterapp.shell.widgets()]) each.dispose()")
    person.lab.server.end_kernels()
    for name in ("saved-as.ipynb", "lesson-Copy1.ipynb", "renamed.ipynb"):
        person.item(name).wait_for()
        person.write(name)
        notebook = person.double_click(name)
        assert_inside(notebook)
        person.close(notebook)


def choose_kernel(notebook, label):
    notebook.page.locator(".jp-Toolbar-kernelName:visible").click()
    notebook.page.locator(".jp-Dialog select").select_option(label=label)
    notebook.page.locator(".jp-Dialog .jp-mod-accept").click()


def test_only_the_persons_confirmation_takes_it_out(person, tmp_path):
    notebook = person.open_in_sandbox()
    page = notebook.page
    notebook.run(notebook.add("kept = 'still here'"))
    choose_kernel(notebook, "Python 3 (ipykernel)")
    expect(page.locator(".nbs-question")).to_contain_text("out of the sandbox?")
    notebook.screenshot(tmp_path / "leaving.png")
    page.keyboard.press("Enter")
    expect(notebook.run(notebook.add("kept"))).to_contain_text("still here")
    assert_inside(notebook)

    choose_kernel(notebook, "Python 3 (ipykernel)")
    with page.expect_response(lambda r: r.request.method == "PUT" and "api/contents" in r.url):
        page.get_by_role("button", name="Leave the sandbox").click()
    expect(badge(notebook)).to_be_hidden()
    assert person.named_kernel() == "python3"
    person.close(notebook)
    notebook = person.double_click()
    expect(notebook.run(0)).to_contain_text("ran as")
    assert notebook.output(0).inner_text().strip() != INSIDE
