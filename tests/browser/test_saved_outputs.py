"""What a saved notebook shows: in JupyterLab, and exported to HTML."""

import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.cli.batch.conftest import notebook, run
from tests.support.lab import Notebook, running_lab

BARS = """import ipywidgets as w, time
from tqdm.auto import tqdm, trange
display(box := w.Text("old"))
for _ in trange(3, desc="outer"):
    for _ in trange(2, leave=False): pass
unclosed = tqdm(total=5, desc="unclosed")
unclosed.update(5)
box.value = "new"
time.sleep(0.5)
"""
COUNT_FRAMES_WITHOUT_A_BAR = """area => {
    window.gaps = 0;
    let most = 0;
    const look = () => {
        const bars = area.querySelectorAll(".widget-hprogress").length;
        most = Math.max(most, area.textContent.includes("unclosed:") ? 2 : 0);
        window.gaps += bars < most || (most > 0 && !area.querySelector("input"));
        if (area.isConnected) requestAnimationFrame(look);
    };
    look();
}"""
YELLOW = "rgb(255, 255, 0)"


@pytest.mark.parametrize(("kernel", "header"), [("python3", "%%sandbox\n"), ("nb-sandbox", "")])
def test_a_bar_exports_as_it_ended_and_stays_live(lab, kernel, header):
    with lab.open([header + BARS, f"{header}box.value += '!'"], kernel) as opened:
        opened.output(0).evaluate(COUNT_FRAMES_WITHOUT_A_BAR)
        output = opened.run(0)
        opened.run(1)
        expect(output.locator("input")).to_have_value("new!")
        expect(output.locator(".widget-hprogress")).to_have_count(2)
        assert opened.page.evaluate("gaps") == 0
        opened.command("docmanager:save")
        page = HTMLExporter(template_name="basic").from_filename(str(lab.folder / opened.path))[0]
    shown = page.replace("&#39;", "'")
    assert "outer: 100%" in shown and "unclosed: 100%" in shown and "Text(value='new')" in shown
    assert " 0%" not in shown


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
