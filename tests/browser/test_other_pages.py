"""Notebook 7, and an install or a JupyterLab that lacks a part."""

from playwright.sync_api import expect

from tests.support.installs import installed
from tests.support.lab import Notebook, running_lab, wait_for_kernel

from .view import View, sidebar


def test_the_sidebar_and_the_marks_work_in_notebook_7(lab):
    page = lab.context.new_page()
    page.goto(f"{lab.url}notebooks/{lab.write()}?token={lab.token}")
    wait_for_kernel(page)
    with Notebook(page, lab.folder) as notebook:
        view = sidebar(notebook)
        cell = view.spin()
        expect(notebook.cell(cell).locator(".nbs-cell-mark")).to_be_visible()
        view.click("Stop")
        notebook.wait(cell)
        expect(view.state).to_have_text("idle")


def test_without_the_extension_the_panel_is_a_widget(lab, tmp_path):
    with lab.open(["%%sandbox\nanswer = 42", "%sandbox panel"], extension=False) as notebook:
        view = View(notebook, "output")
        notebook.run(0), notebook.run(1)
        expect(notebook.page.locator(".nbs-cell-mark")).to_have_count(0)
        expect(view.tab("Variables")).to_contain_text("answer")
        (tmp_path / "large.bin").write_bytes(bytes(12 << 20))
        view.tab("Files")
        view.upload(tmp_path / "large.bin")
        view.says("Uploaded /workspace/large.bin")
        view.tab("History")
        view.spin()
        expect(view.state).to_have_text("busy")
        view.click("Stop")
        view.says("use Jupyter's interrupt button")
        notebook.interrupt()
        view.says("Nothing was stopped")
        notebook.restart_kernel()
        expect(view.root).to_contain_text("The kernel has restarted")


def test_after_a_plain_install_the_panel_needs_no_anywidget(browser, tmp_path):
    cells = ["%%sandbox\nanswer = 42", "%sandbox panel"]

    def look(lab, place):
        page = lab.context.new_page()
        page.goto(f"{lab.url}{place}/{lab.write(cells)}?token={lab.token}")
        wait_for_kernel(page)
        notebook = Notebook(page, lab.folder)
        notebook.run(0), notebook.run(1)
        assert "application/vnd.jupyter.widget-view+json" in notebook.saved_outputs(1)[0]["data"]
        expect(View(notebook, "output").tab("Variables")).to_contain_text("answer")
        return notebook

    with installed("plain", "notebook") as python:
        assert not list(python.parents[1].glob("lib/*/site-packages/anywidget*"))
        with running_lab(browser, tmp_path / "whole", python=python, off=()) as lab:
            for place in ("lab/tree", "notebooks"):
                look(lab, place).close()
            with lab.open(cells, extension=False) as notebook:
                expect(notebook.run(1)).to_contain_text("in this editor, install anywidget")
        # As with a remote kernel, only the widget's comm leads to it.
        with running_lab(
            browser, tmp_path / "part", python=python, off=["nb_sandbox.server"]
        ) as lab:
            notebook = look(lab, "lab/tree")
            notebook.reload()
            expect(View(notebook, "output").tab("Variables")).to_contain_text("answer")
            notebook.restart_kernel()
            expect(notebook.output(1)).to_contain_text("The kernel has restarted")
            notebook.reload()
            expect(notebook.output(1)).to_contain_text("The kernel has restarted")
