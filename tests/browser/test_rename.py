"""A notebook is renamed and moved in a real JupyterLab, and another takes its name."""

import sys

from playwright.sync_api import expect

from tests.support.lab import PANEL

LOAD, LIST = "%load_ext nb_sandbox", '%%sandbox bash\necho "[$(ls)]"'


def files(notebook):
    notebook.run(0)
    return notebook.run(1)


def test_a_sandbox_follows_its_notebook_and_not_its_name(lab):
    (lab.folder / "done").mkdir()
    with lab.open([LOAD, LIST, "%%sandbox bash\ntouch mine"]) as first:
        # Before the first cell, so that only the server knows which notebook is the kernel's.
        first.rename("Untitled.ipynb")
        first.run(0)
        first.run(2)
        first.rename("done/sales.ipynb")
        second = lab.open([LOAD, LIST])
        second.rename("Untitled.ipynb")
        expect(files(second)).to_have_text("[]")
        second.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
        first.show("done/sales.ipynb")
        first.restart_kernel()
        first.page.wait_for_function(f"{PANEL}.sessionContext.kernelDisplayStatus === 'idle'")
        expect(files(first)).to_have_text("[mine]")
        listing = first.run(first.add(f"!{sys.executable} -m nb_sandbox ls"))
        expect(listing).to_contain_text("done/sales.ipynb")
        expect(listing).not_to_contain_text(".old-")
