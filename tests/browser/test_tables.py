"""A variable as a table, in JupyterLab's grid."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.grid import PaintedGrid
from tests.support.lab import wait_for_kernel

from .view import HOSTILE, View, sidebar

MAKE = f"""%%sandbox
import numpy as np, pandas as pd
df = pd.DataFrame({{"height": np.arange(1_000_000) + 0.5, "mixed": [{HOSTILE!r}, 1] * 500_000}})
wide = np.arange(100_000).reshape(1, -1) + 10**9"""
HEIGHT, MIXED = 110, 300
"""Pixels that lie in each column of `df`."""
BESIDE = """() => {
    const [notebook, table] = [...jupyterapp.shell.widgets("main")].slice(-2);
    jupyterapp.shell.add(table, "main", { mode: "split-bottom", ref: notebook.id });
    jupyterapp.shell.activateById(notebook.id);
}"""


@pytest.fixture
def view(lab):
    notebook = lab.open_in_new_tab([MAKE])
    notebook.run(0)
    yield sidebar(notebook)
    notebook.page.close()
    lab.server.end_kernels()


def open_table(view, name):
    grid = PaintedGrid(view.notebook.page, name)
    view.tab("Variables")
    view.click(name)
    return grid


def test_a_table_scrolls_sorts_and_follows_the_theme(view):
    page, grid = view.notebook.page, open_table(view, "df")
    expect(grid.root).to_contain_text("df: 1,000,000 rows \N{MULTIPLICATION SIGN} 2 columns")
    for text in ("height", "float64", "0.5"):
        grid.shows(text)
    grid.click(MIXED, row=0)
    expect(grid.root).to_contain_text(HOSTILE)
    assert page.evaluate("window.hacked") is None
    page.keyboard.press("s")
    expect(grid.status).to_contain_text("can't be sorted by that column")
    grid.click(HEIGHT), grid.shows("▲ height")
    grid.click(HEIGHT), grid.shows("999999.5")
    expect(grid.status).to_be_empty()
    grid.scroll(rows=600_000), grid.shows("399999.5")
    grid.click(HEIGHT), grid.shows("600000.5")

    corner = (
        "node => node.querySelector('canvas').getContext('2d').getImageData(2, 2, 1, 1).data[0]"
    )
    assert grid.canvas.evaluate(corner) > 200
    try:
        view.notebook.set_theme("dark")
        page.wait_for_function(f"node => ({corner})(node) < 100", arg=grid.canvas.element_handle())
    finally:
        view.notebook.set_theme("light")

    grid = open_table(view, "wide")
    grid.shows("1000000000")
    grid.scroll(pixels_right=10**8), grid.shows("1000099999")
    expect(view.part("History").locator("tbody tr")).to_have_count(1)


def test_a_table_says_what_has_become_of_its_variable(view):
    notebook, path = view.notebook, view.notebook.path
    grid = open_table(view, "df")
    grid.shows("0.5")
    notebook.page.evaluate(BESIDE)
    wait_for_kernel(notebook.page, path)
    view.run("%%sandbox\ndf.loc[0, 'height'] = -7.25")
    grid.shows("-7.25")
    expect(grid.status).to_contain_text("It changed")
    cell = view.spin()
    expect(grid.status).to_contain_text("Python is busy")
    notebook.interrupt(), notebook.wait(cell)
    expect(grid.status).not_to_contain_text("busy")
    view.run("%%sandbox\nkept = df; del df")
    expect(grid.status).to_contain_text("This variable is gone")
    view.run("%%sandbox\ndf = kept.head(3)")
    expect(grid.root).to_contain_text("3 rows")

    saved = re.compile("/api/workspaces/")
    with notebook.page.expect_response(lambda reply: saved.search(reply.url) and reply.ok):
        notebook.page.evaluate("jupyterapp.shell.collapseRight()")
    notebook.reload()
    expect(grid.root).to_contain_text("3 rows")
    notebook.restart_kernel()
    expect(grid.status).to_contain_text("The kernel has restarted")
    expect(grid.root).not_to_contain_text("3 rows")
    notebook.run(0)
    expect(grid.root).to_contain_text("1,000,000 rows")
    notebook.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    expect(grid.root).to_have_count(0)


def test_in_notebook_7_the_panel_opens_a_table_below_the_cells(lab):
    with lab.open_in_new_tab([MAKE, "%sandbox panel"], app="notebook") as notebook:
        notebook.run(0), notebook.run(1)
        grid = open_table(View(notebook, "output"), "df")
        grid.shows("5.5")
        grid.close()
