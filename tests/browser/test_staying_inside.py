"""A stranger's notebook, once opened in a sandbox, by each route that could lead to the host.

The routes in which the page has no part, such as a copy, a rename and a restart of the server, are
in tests/server.
"""

import itertools
import json
import time

import nbformat
import pytest
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

from tests.support import stranger
from tests.support.lab import PANEL, Notebook, close_documents, wait_for_kernel
from tests.support.server import INSIDE

CLOSE_THE_OTHERS = f"""() => {{
    for (const each of [...jupyterapp.shell.widgets("main")]) if (each !== {PANEL}) each.dispose();
}}"""
_numbers = itertools.count()


class Person:
    """At JupyterLab, where all happens in one page, or at Notebook 7, which opens one for each."""

    def __init__(self, lab, app):
        self.lab, self.app, self.name = lab, app, f"stranger-{next(_numbers)}"
        self.folder = lab.folder / self.name
        self.folder.mkdir()
        self.write("lesson.ipynb")
        if app == "lab":
            self.files = lab.page()
            Notebook(self.files, self.folder).command("filebrowser:go-to-path", path=self.name)
        else:
            self.files = lab.context.new_page()
            self.files.goto(f"{lab.url}tree/{self.name}?token={lab.token}")

    def write(self, name):
        nbformat.write(stranger.notebook(), self.folder / name)

    def item(self, name):
        self.files.bring_to_front()
        self.files.wait_for_function("window.jupyterapp")
        self.files.evaluate("jupyterapp.restored.then(() => {})")
        if self.app == "lab":
            self.files.evaluate("jupyterapp.shell.activateById('filebrowser')")
            self.files.evaluate("jupyterapp.commands.execute('filebrowser:refresh').then(() => {})")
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
        wait_for_kernel(page, f"{self.name}/{name}")
        return Notebook(page, self.folder)

    def open_in_sandbox(self, name="lesson.ipynb"):
        self.choose(name, "Open in a Sandbox")
        return self.opened(name, self.files.get_by_role("button", name="Not now").click)

    def double_click(self, name="lesson.ipynb"):
        return self.opened(name, self.item(name).dblclick)

    def close(self, notebook):
        """As Close and Shut Down does, with nothing saved."""
        notebook.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        if self.app == "lab":
            close_documents(notebook.page)
        else:
            notebook.page.close()

    def named_kernel(self, name="lesson.ipynb"):
        return json.loads((self.folder / name).read_text())["metadata"]["kernelspec"]["name"]


@pytest.fixture(params=["lab", pytest.param("notebook", marks=pytest.mark.slow)])
def person(lab, request):
    """Notebook 7 loads a page for each notebook. In CI, one test takes the routes of its own."""
    person = Person(lab, request.param)
    yield person
    if person.app == "lab":
        close_documents(person.files)
    # The next test must not find a script of this one.
    lab.close_tabs(but_the_shared=not person.files.evaluate("window.RAN"))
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


def assert_its_links_stay_inside(person, notebook):
    notebook.cell(2).get_by_role("button", name="Continue").click()
    expect(notebook.page.get_by_text("can't run Jupyter's commands")).to_be_visible()
    assert person.lab.server.ok("GET", "api/terminals") == []
    person.write("other.ipynb")
    notebook.cell(2).get_by_role("link", name="next").click()
    decline = notebook.page.get_by_role("button", name="Not now")
    other = person.opened("other.ipynb", decline.click)
    other.page.evaluate(CLOSE_THE_OTHERS)
    assert_inside(other)
    return other


def is_save(response):
    return response.request.method == "PUT" and "api/contents" in response.url


def choose_kernel(notebook, label):
    notebook.page.locator(".jp-Toolbar-kernelName:visible").click()
    notebook.page.locator(".jp-Dialog select").select_option(label=label)
    notebook.page.locator(".jp-Dialog .jp-mod-accept").click()


def assert_only_a_confirmation_takes_it_out(notebook):
    page = notebook.page
    notebook.run(notebook.add("kept = 'still here'"))
    choose_kernel(notebook, "Python 3 (ipykernel)")
    expect(page.locator(".nbs-question")).to_contain_text("out of the sandbox?")
    page.keyboard.press("Enter")
    expect(notebook.run(notebook.add("kept"))).to_contain_text("still here")
    expect(badge(notebook)).to_be_visible()
    expect(notebook.run(0)).to_have_text(INSIDE)

    choose_kernel(notebook, "Python 3 (ipykernel)")
    with page.expect_response(is_save):
        page.get_by_role("button", name="Leave the sandbox").click()
    expect(badge(notebook)).to_be_hidden()


def test_nothing_runs_at_the_opening_nor_after_run_all_save_and_reload(person):
    notebook = person.open_in_sandbox()
    expect(notebook.output(1)).to_contain_text("a saved table")
    expect(notebook.output(1)).to_contain_text("Saved in the file, and not shown")
    expect(notebook.cell(2).locator('img[alt="drawing"]')).to_be_visible()
    assert_inside(notebook)
    notebook.command("docmanager:save")
    if person.app == "lab":
        notebook.reopen()
    else:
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
    assert_its_links_stay_inside(person, notebook)


@pytest.mark.parametrize("person", ["notebook"], indirect=True)
def test_notebook_7_opens_it_inside_follows_its_link_inside_and_asks_before_it_leaves(person):
    notebook = person.open_in_sandbox()
    assert_inside(notebook)
    assert_only_a_confirmation_takes_it_out(assert_its_links_stay_inside(person, notebook))
    assert person.named_kernel("other.ipynb") == "python3"


@pytest.mark.parametrize("person", ["lab"], indirect=True)
def test_an_image_in_markdown_starts_no_export_on_the_host(person):
    notebook, address = stranger.notebook(), f"/nbconvert/html/{person.name}/lesson.ipynb"
    notebook.cells[2].source = f"![]({address})"
    nbformat.write(notebook, person.folder / "lesson.ipynb")
    with person.files.expect_response(lambda response: address in response.url) as loaded:
        notebook = person.open_in_sandbox()
    assert loaded.value.status == 403
    with person.files.expect_download() as export:
        notebook.command("notebook:export-to-format", format="script")
    assert "getuser" in export.value.path().read_text()


def test_it_stays_inside_after_a_shutdown_and_a_reopening_though_its_file_is_read_only(person):
    (person.folder / "lesson.ipynb").chmod(0o444)
    notebook = person.open_in_sandbox()
    assert_inside(notebook)
    person.close(notebook)
    assert_inside(person.double_click())
    assert person.named_kernel() == "python3"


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


def test_a_copy_by_save_as_stays_inside(person):
    notebook = person.open_in_sandbox()
    notebook.page.evaluate(f"{PANEL}.context.model.dirty = false")
    notebook.page.evaluate("void jupyterapp.commands.execute('docmanager:save-as')")
    notebook.page.locator(".jp-Dialog input").fill(f"{person.name}/saved-as.ipynb")
    with notebook.page.expect_response(is_save):
        notebook.page.locator(".jp-Dialog .jp-mod-accept").click()
    if person.app == "lab":
        close_documents(person.files)
    else:
        notebook.page.close()
    person.lab.server.end_kernels()
    # Its file no longer names the sandboxed kernel.
    person.write("saved-as.ipynb")
    assert_inside(person.double_click("saved-as.ipynb"))


def test_only_the_persons_confirmation_takes_it_out_and_then_its_script_runs(person):
    notebook = person.open_in_sandbox()
    assert_only_a_confirmation_takes_it_out(notebook)
    assert person.named_kernel() == "python3"
    person.close(notebook)
    notebook = person.double_click()
    # Or the other tests would prove nothing.
    notebook.page.wait_for_function("window.RAN?.includes('anywidget')")
    expect(notebook.run(0)).to_contain_text("ran as")
    assert notebook.output(0).inner_text().strip() != INSIDE
    expect(badge(notebook)).to_be_hidden()
