"""A chart in JupyterLab: from Run until it is drawn, and what it adds to the saved notebook."""

import json
import re
import time
from collections.abc import Iterator
from functools import partial

import vl_convert

from tests.support.lab import Notebook, running_browser, running_lab

from ..bench import Bench
from ..rows import Row, row
from ..timing import expect, interleave

START = """import altair as alt, numpy as np, pandas as pd, plotly.express as px
alt.data_transformers.disable_max_rows()
df = pd.DataFrame(np.random.default_rng(0).normal(size=({points}, 2)), columns=["x", "y"])"""
CHARTS = {
    "Plotly": "px.scatter({}, x='x', y='y')",
    "Altair": "alt.Chart({}).mark_point().encode(x='x', y='y')",
}
PAUSE = 1500
"""Milliseconds in which the browser gets rid of the last chart."""
PREPARE = """([index, code]) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    for (const each of notebook.widgets) each.model.outputs.clear();
    notebook.activeCellIndex = index;
    notebook.widgets[index].model.sharedModel.setSource(code);
}"""
# Each mark is there once its library has finished.
RUN_UNTIL_DRAWN = """async () => {
    const { node } = jupyterapp.shell.currentWidget.content.activeCell;
    const marks = ".nbs-frame[data-drawn], .js-plotly-plot .modebar-btn, .vega-embed details";
    const deadline = performance.now() + 120000;
    jupyterapp.commands.execute("notebook:run-cell");
    while (!node.querySelector(marks) && performance.now() < deadline) {
        await new Promise(requestAnimationFrame);
    }
    return Boolean(node.querySelector(marks)) && !node.querySelector(".nbs-frame-note:not(:empty)");
}"""
PAINTED = "async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }"


def _draw(notebook: Notebook, cell: int, code: str) -> float:
    page = notebook.page
    page.evaluate(PREPARE, [cell, code])
    page.wait_for_timeout(PAUSE)
    began = time.perf_counter()
    expect(page.evaluate(RUN_UNTIL_DRAWN), True)
    # A frame is painted apart from its page.
    inner = [each for outer in page.main_frame.child_frames for each in outer.child_frames]
    for frame in *inner[:1], page:
        frame.evaluate(PAINTED)
    return time.perf_counter() - began


def _added(notebook: Notebook, cell: int, code: str) -> int:
    """The bytes by which a cell's outputs grow the file."""
    _draw(notebook, cell, code)
    notebook.page.locator(".jp-Cell").nth(cell).locator(".jp-OutputArea-child").nth(9).wait_for()
    sizes = []
    for _ in range(2):
        notebook.command("docmanager:save")
        sizes.append((notebook.folder / notebook.path).stat().st_size)
        notebook.command("notebook:clear-all-cell-outputs")
    return sizes[0] - sizes[1]


def measure(bench: Bench) -> Iterator[Row]:
    points, vega = bench.size(100_000), vl_convert.javascript_bundle()
    start = START.format(points=points)
    with running_browser(as_shipped=True) as browser, running_lab(browser, bench.folder) as lab:
        # The peer draws with Plotly's own extension, and with Vega from its CDN.
        (bench.folder / "config/labconfig/page_config.json").write_text(json.dumps({}))
        browser.route(
            re.compile("jsdelivr"),
            lambda route: route.fulfill(body=vega * ("vega-embed" in route.request.url)),
        )
        notebook = lab.open(["", "", start, f"%%sandbox\n{start}"])
        notebook.run(2), notebook.run(3)
        for name, chart in CHARTS.items():
            for count in 100, points:
                code = chart.format(f"df[:{count}]")
                samplers = {
                    "plain": partial(_draw, notebook, 0, code),
                    "ours": partial(_draw, notebook, 1, f"%%sandbox\n{code}"),
                }
                took = interleave(samplers, bench.rounds(7))
                yield row(
                    f"{name}, {count:,} points", took["ours"], ("a plain kernel", took["plain"])
                )
            ten = f"for n in range(10): display({chart.format('df[n:][:20]')})"
            ours, plain = _added(notebook, 1, f"%%sandbox\n{ten}"), _added(notebook, 0, ten)
            yield row(
                f"{name}, ten of 20 points in the file", ours, ("a plain kernel", plain), "bytes"
            )
