"""A mark says where the output that is shown came from."""

import json

from playwright.sync_api import expect

from tests.support.lab import PANEL

from .view import expect_marks


def test_a_mark_outlasts_a_restart_and_a_reopening_and_ends_with_its_output(lab):
    progress = "%%sandbox\nprint('1%', end='\\r', flush=True)\nprint('done')\n1.0 / 0"
    with lab.open(["%%sandbox\nprint(1)", progress, "print(2)"]) as notebook:
        for cell in range(3):
            notebook.run(cell)
        notebook.restart_kernel()
        expect_marks(notebook, 0, 1)
        for _ in range(2):
            notebook.command("docmanager:save")
            notebook.reopen()
            expect_marks(notebook, 0, 1)
        path = lab.folder / notebook.path
        assert "nb_sandbox" not in path.read_text()

        # The same cell, count and output, from the host.
        notebook.cell(0).locator(".cm-content").click()
        notebook.command("nb-sandbox:toggle")
        notebook.run(0)
        expect(notebook.cell(0).locator(".jp-InputPrompt")).to_have_text("[1]:")
        expect_marks(notebook, 1)
        notebook.command("notebook:move-cell-down")
        notebook.command("docmanager:save")
        notebook.reopen()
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
        notebook.reopen()
        expect_marks(notebook, 0)
        notebook.command("notebook:clear-all-cell-outputs")
        expect_marks(notebook)
