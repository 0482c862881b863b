"""What a saved notebook shows: in JupyterLab, and exported to HTML."""

from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.cli.batch.conftest import notebook, run
from tests.support.lab import Notebook, running_lab

YELLOW = "rgb(255, 255, 0)"


def expect_highlight(page):
    cells = page.locator(".jp-OutputArea:visible td")
    expect(cells.nth(1)).to_have_css("background-color", YELLOW)
    expect(cells.nth(0)).not_to_have_css("background-color", YELLOW)


def test_a_copy_keeps_a_stylers_highlight(browser, lab, tmp_path):
    code = "import pandas as pd\npd.DataFrame({'a': [1, 9]}).style.highlight_max()"
    (tmp_path / "a.ipynb").write_text(notebook(code))
    assert run(tmp_path / "a.ipynb", "--out", tmp_path / "out") == 0
    copy = tmp_path / "out/a.ipynb"
    with browser.new_page() as page:
        (tmp_path / "a.html").write_text(HTMLExporter().from_filename(str(copy))[0], "utf-8")
        page.goto((tmp_path / "a.html").as_uri())
        expect_highlight(page)
    off = "--ServerApp.jpserver_extensions=nb_sandbox.server=False"
    with running_lab(browser, tmp_path / "plain", off) as plain:
        for each, is_trusted in (plain, False), (lab, True):
            (each.folder / "copy.ipynb").write_bytes(copy.read_bytes())
            assert each.server.read("copy.ipynb")["cells"][0]["metadata"]["trusted"] is is_trusted
            with Notebook(each.page(), each.folder, is_shared=True) as opened:
                opened.show("copy.ipynb")
                expect_highlight(opened.page)
