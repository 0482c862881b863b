"""Notebook 7, and an install or a JupyterLab that lacks a part."""

import pytest
from playwright.sync_api import expect

from tests.support.installs import plain_install
from tests.support.lab import running_lab

from .view import View, sidebar

CELLS = ["%%sandbox\nanswer = 42", "%sandbox panel"]
JUPYTEXT = "jupyterlab_jupytext"


@pytest.fixture(scope="module")
def python():
    with plain_install() as python:
        assert not list(python.parents[1].glob("lib/*/site-packages/anywidget*"))
        yield python


def expect_panel(notebook):
    notebook.run(0), notebook.run(1)
    assert "application/vnd.jupyter.widget-view+json" in notebook.saved_outputs(1)[0]["data"]
    expect(View(notebook, "output").part("Python")).to_contain_text("answer")


def test_without_the_extension_the_panel_is_a_widget(lab, tmp_path):
    with lab.open_in_new_tab(CELLS, extension=False) as notebook:
        view = View(notebook, "output")
        notebook.run(0), notebook.run(1)
        expect(notebook.page.locator(".nbs-cell-mark")).to_have_count(0)
        expect(view.part("Python")).to_contain_text("answer")
        view.run("%%sandbox\nimport numpy; grid = numpy.arange(3000).reshape(-1, 2)")
        view.click("grid")
        expect(view.part("Python")).to_contain_text("the first 100 rows")
        expect(view.part("Python").get_by_role("row").last).to_have_text("99198199")
        (tmp_path / "large.bin").write_bytes(bytes(12 << 20))
        view.tab("Files")
        view.upload(tmp_path / "large.bin")
        view.says("Uploaded /workspace/large.bin")
        view.part("History")
        view.spin()
        expect(view.state).to_have_text("busy")
        view.click("Stop")
        view.says("use Jupyter's interrupt button")
        notebook.interrupt()
        view.says("Nothing was stopped")
        notebook.restart_kernel()
        expect(view.root).to_contain_text("The kernel has restarted")


def test_after_a_plain_install_all_works_in_notebook_7_with_no_anywidget(browser, python, tmp_path):
    with running_lab(browser, tmp_path, python=python, off=[JUPYTEXT]) as lab:
        with lab.open_in_new_tab(CELLS, app="notebook") as notebook:
            expect_panel(notebook)
            view = sidebar(notebook)
            cell = view.spin()
            expect(notebook.cell(cell).locator(".nbs-cell-mark")).to_be_visible()
            view.click("Stop")
            notebook.wait(cell)
            expect(view.state).to_have_text("idle")
        with lab.open_in_new_tab(CELLS, app="notebook", extension=False) as notebook:
            expect(notebook.run(1)).to_contain_text("in this editor, install anywidget")


def test_the_panel_reaches_a_kernel_whose_server_has_no_relay(browser, python, tmp_path):
    """As with a remote kernel, only the widget's comm leads to it."""
    with running_lab(browser, tmp_path, python=python, off=[JUPYTEXT, "nb_sandbox.server"]) as lab:
        notebook = lab.open_in_new_tab(CELLS)
        expect_panel(notebook)
        notebook.reload()
        expect(View(notebook, "output").part("Python")).to_contain_text("answer")
        notebook.restart_kernel()
        expect(notebook.output(1)).to_contain_text("The kernel has restarted")
        notebook.command("docmanager:save")
        notebook.reopen()
        expect(notebook.output(1)).to_contain_text("The kernel has restarted")
