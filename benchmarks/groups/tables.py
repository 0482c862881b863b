"""A page of a large frame in JupyterLab: from the click or the scroll until it is painted.

The peer is what shows the same rows with no grid: a cell of a plain kernel, until its output is
painted.
"""

import statistics
from collections.abc import Iterator

from tests.browser.view import View, sidebar
from tests.support.grid import PaintedGrid
from tests.support.lab import Notebook, running_browser, running_lab

from ..bench import Bench
from ..rows import Row, row
from ..timing import expect

FIRST_ID = 10**9
MAKE = """import numpy as np, pandas as pd
n = {rows}
df = pd.DataFrame({{
    "x": np.random.default_rng(0).permutation(n) + 0.5,
    "id": np.arange(n) + {first},
    "when": pd.date_range("2020", periods=n, freq="s"),
    "kind": pd.Categorical.from_codes(np.arange(n) % 2, ["north", "south"]),
}})"""
X = 130
"""Pixels that lie in the column ``x``."""
RUN_UNTIL_SHOWN = """async ([code, text]) => {
    const notebook = jupyterapp.shell.currentWidget.content, cell = notebook.widgets[1];
    notebook.activeCellIndex = 1;
    cell.model.sharedModel.setSource(code);
    cell.model.outputs.clear();
    const { node } = cell.outputArea;
    const shown = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!node.textContent.includes(text)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
        });
        observer.observe(node, { childList: true, subtree: true });
    });
    const began = performance.now();
    await jupyterapp.commands.execute("notebook:run-cell");
    return (await shown - began) / 1000;
}"""


def _in_the_grid(view: View, far: int) -> list[float]:
    grid = PaintedGrid(view.notebook.page, "df")
    view.click("df")
    took = [grid.shows(str(FIRST_ID))]
    grid.scroll(rows=far)
    took.append(grid.shows(str(FIRST_ID + far)))
    grid.scroll(rows=-far)
    grid.shows(str(FIRST_ID))
    grid.click(X)
    took.append(grid.shows("0.5"))
    grid.scroll(rows=far)
    took.append(grid.shows(f"{far}.5"))
    expect(grid.status.inner_text(), "")
    grid.close()
    return took


def _in_a_cell(notebook: Notebook, far: int) -> list[float]:
    steps = [
        ("df.iloc[:35]", str(FIRST_ID)),
        (f"df.iloc[{far}:][:35]", str(FIRST_ID + far)),
        ("ordered = df.sort_values('x', kind='stable'); ordered.iloc[:35]", "34.5"),
        (f"ordered.iloc[{far}:][:35]", f"{far}.5"),
    ]
    return [notebook.page.evaluate(RUN_UNTIL_SHOWN, step) for step in steps]


def measure(bench: Bench) -> Iterator[Row]:
    rows = bench.size(10_000_000)
    make, far = MAKE.format(rows=rows, first=FIRST_ID), rows * 7 // 10
    ours, plain = [], []
    with (
        running_browser(as_shipped=True) as browser,
        running_lab(browser, bench.folder / "lab") as lab,
    ):
        notebook = lab.open([make, "", f"%%sandbox\n{make}"])
        notebook.run(0), notebook.run(2)
        path, view = notebook.path, sidebar(notebook)
        view.tab("Variables")
        for _ in range(1 + bench.rounds(9)):
            ours.append(_in_the_grid(view, far))
            notebook.show(path)
            plain.append(_in_a_cell(notebook, far))
    names = ("Its first page", "A page far down", "The first page of a sort", "A later page of it")
    for step, name in enumerate(names):
        own, peer = (statistics.median(each[step] for each in took[1:]) for took in (ours, plain))
        yield row(f"{rows:,} rows: {name.lower()}", own, ("a cell in a plain kernel", peer))
    yield row(f"{rows:,} rows: the first table since the page was loaded", ours[0][0])
