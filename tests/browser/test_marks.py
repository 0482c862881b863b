"""A mark says where the output that is shown came from."""

import json

from playwright.sync_api import expect

from tests.support.lab import PANEL, wait_for_kernel


def expect_marks(notebook, *cells):
    marks = notebook.page.locator(".jp-Cell-inputWrapper > .nbs-cell-mark:visible")
    for cell in cells:
        expect(notebook.cell(cell).locator(".nbs-cell-mark")).to_be_visible()
    expect(marks).to_have_count(len(cells))


def test_a_mark_outlasts_a_restart_and_a_reload_and_ends_with_its_output(lab):
    progress = "%%sandbox\nprint('1%', end='\\r', flush=True)\nprint('done')\n1.0 / 0"
    with lab.open(["%%sandbox\nprint(1)", progress, "print(2)"]) as notebook:
        for cell in range(3):
            notebook.run(cell)
        notebook.restart_kernel()
        expect_marks(notebook, 0, 1)
        for _ in range(2):
            notebook.reload()
            expect_marks(notebook, 0, 1)
        path = lab.folder / notebook.page.evaluate(f"{PANEL}.context.path")
        assert "nb_sandbox" not in path.read_text()

        # The same cell, count and output, from the host.
        notebook.cell(0).locator(".cm-content").click()
        notebook.command("nb-sandbox:toggle")
        notebook.run(0)
        expect(notebook.cell(0).locator(".jp-InputPrompt")).to_have_text("[1]:")
        expect_marks(notebook, 1)
        notebook.command("notebook:move-cell-down")
        notebook.reload()
        expect_marks(notebook, 0)

        forged = json.loads(path.read_text())
        tag = notebook.page.evaluate(f"{PANEL}.content.widgets[0].model.metadata.nb_sandbox_mark")
        for cell in forged["cells"][1:]:
            cell["metadata"]["nb_sandbox_mark"] = f"{tag.split(':')[0]}:{cell['execution_count']}"
        drawn = '<div class="jp-Cell-inputWrapper"><span class="nbs-cell-mark">sandbox</span></div>'
        forged["cells"].append(
            {"cell_type": "markdown", "id": "a", "metadata": {}, "source": drawn}
        )
        path.write_text(json.dumps(forged))
        notebook.page.reload()
        wait_for_kernel(notebook.page)
        expect_marks(notebook, 0)
        notebook.command("notebook:clear-all-cell-outputs")
        expect_marks(notebook)


def test_the_sandboxed_kernels_own_outputs_are_whole_after_a_reload(lab):
    table = "import pandas as pd\npd.DataFrame({'a': [1.0]}).style.set_properties(color='red')"
    slider = "import ipywidgets\nipywidgets.IntSlider(7)"
    with lab.open([table, slider, "1 / 0"], kernel="nb-sandbox") as notebook:
        for cell in range(3):
            notebook.run(cell)
        before = [notebook.saved_outputs(cell) for cell in range(3)]
        notebook.reload()
        expect_marks(notebook, 0, 1, 2)
        assert not notebook.page.evaluate(f"{PANEL}.context.model.dirty")
        assert [notebook.saved_outputs(cell) for cell in range(3)] == before
        expect(notebook.output(0).locator("td")).to_have_css("color", "rgb(255, 0, 0)")
        expect(notebook.output(1).locator(".widget-readout")).to_have_text("7")
