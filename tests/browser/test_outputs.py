"""Outputs of real %%sandbox cells, in a real JupyterLab."""

import io
import re
from contextlib import suppress

import pytest
from PIL import Image, ImageChops, ImageDraw
from playwright.sync_api import expect

from nb_sandbox.displays import sanitize
from tests.displays import hostile

NOTICE = "Left out of this output"


@pytest.fixture(scope="module")
def notebook(lab):
    with lab.open(["%load_ext nb_sandbox"]) as opened:
        opened.run(0)
        yield opened


def run(notebook, code, flags="", **options):
    return notebook.run(notebook.add(f"%%sandbox {flags}\n{code}"), **options)


def until(page, condition):
    for _ in range(1200):
        if condition():
            return
        page.wait_for_timeout(50)
    raise TimeoutError


def test_output_shows_before_the_cell_ends(notebook):
    cell = notebook.add("%%sandbox\nimport time\nprint('early')\ntime.sleep(150)")
    expect(notebook.run(cell, wait=False)).to_contain_text("early")
    assert notebook.is_running(cell)
    notebook.interrupt()
    notebook.wait(cell)


def test_a_plot_renders(notebook):
    output = run(notebook, "import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);")
    until(notebook.page, lambda: output.locator("img").evaluate("img => img.naturalWidth") > 300)
    assert NOTICE not in output.inner_text()


def test_a_table_looks_as_it_does_from_the_kernel(notebook):
    code = "import pandas as pd\npd.DataFrame({'a': [1, 22], 'b': ['x', '$5']})"

    def look(output):
        return output.locator("th, td").evaluate_all(
            """cells => cells.map(cell => {
                const {textAlign, verticalAlign, fontWeight, fontSize} = getComputedStyle(cell);
                return [cell.textContent, cell.offsetWidth, textAlign, verticalAlign, fontWeight,
                        fontSize];
            })"""
        )

    sandboxed = run(notebook, code)
    expect(sandboxed.locator("td")).to_have_text(["1", "x", "22", "$5"])
    native = notebook.run(notebook.add(code))
    expect(native.locator("td")).to_have_count(4)
    assert look(sandboxed) == look(native)
    assert NOTICE not in sandboxed.inner_text()


def test_a_styled_table_keeps_its_colours_and_bars(notebook):
    output = run(
        notebook,
        "import pandas as pd\n"
        "style = pd.DataFrame({'a': [1, 2], 'b': [1, 2]}).style\n"
        "style.background_gradient(subset='a').bar(subset='b')",
    )
    expect(output.locator("td").nth(2)).to_have_css("background-color", "rgb(2, 56, 88)")
    expect(output.locator("td").nth(1)).to_have_css("background-image", re.compile("gradient.*50%"))
    assert NOTICE not in output.inner_text()


def test_markdown_renders_with_its_maths(notebook):
    source = "## Title\n**bold** $a_1 * b_1 * c < \\alpha$\n\n$$\\frac{1}{2}$$"
    output = run(notebook, f"from IPython.display import Markdown\nMarkdown({source!r})")
    expect(output.locator("strong")).to_have_text("bold")
    expect(output.locator("mjx-container")).to_have_count(2)
    expect(output.locator("mjx-mfrac")).to_be_visible()
    expect(output.locator("em, mjx-merror")).to_have_count(0)


def test_latex_renders(notebook):
    source = r"\begin{bmatrix}a & \sqrt{b}\\c & d\end{bmatrix}"
    output = run(notebook, f"from IPython.display import Math\nMath({source!r})")
    expect(output.locator("mjx-mtr")).to_have_count(2)
    expect(output.locator("mjx-msqrt")).to_be_visible()


def test_json_renders(notebook):
    output = run(notebook, "from IPython.display import JSON\nJSON({'key': [7]}, expanded=True)")
    expect(output.locator(".jp-RenderedJSON")).to_contain_text(re.compile("key.*7"))


def test_svg_renders(notebook):
    source = '<svg width="40" height="30"><circle r="9" cx="9" cy="9"/></svg>'
    output = run(notebook, f"from IPython.display import SVG\nSVG({source!r})")
    until(notebook.page, lambda: output.locator("img").evaluate("img => img.naturalWidth") == 40)


def show(notebook, magic, bundles):
    """Display bundles, and wait until the page has rendered them and typeset their maths."""
    last = {"text/html": f"<p title=last>{hostile.REDEFINED_MATHS}</p>"}
    code = f"for bundle in {[*bundles, last]!r}: display(bundle, raw=True)"
    output = notebook.run(notebook.add(f"{magic}\n{code}"))
    expect(output.locator("[title=last] mjx-container")).to_be_visible()
    return output


def acts(notebook, listener, magic, expected=frozenset()):
    """The names of the hostile outputs that ran script, caused a request or left state behind."""
    page, seen = notebook.page, set()

    def note(text):
        seen.update(re.findall(r"canary-([a-z-]+)", text))

    page.on("request", lambda request: note(request.url))
    page.evaluate(
        """() => {
            window.breaches = [];
            window.breach = (name) => { breaches.push(name); };
            jupyterapp.commands.addCommand("breach", {execute: ({name}) => breach(name)});
        }"""
    )
    output = show(notebook, magic, list(hostile.acting(listener.url).values()))
    later = show(notebook, "", [])
    note(later.locator("[title=last]").text_content())
    targets = output.get_by_text("click me", exact=True)
    expect(targets).to_have_count(4)
    targets.evaluate_all("targets => targets.forEach(target => target.click())")
    page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => {})", f"{listener.url}/last")
    assert "/last" in listener.paths

    def found():
        for path in listener.paths:
            note(path)
        return seen | set(page.evaluate("'canary' in window ? [...breaches, 'clobber'] : breaches"))

    page.wait_for_timeout(500)
    if expected:
        with suppress(TimeoutError):  # The caller says which are missing.
            until(page, lambda: found() >= expected)
    return found()


def has_magenta_outside(element):
    box = element.bounding_box()
    image = Image.open(io.BytesIO(element.page.screenshot())).convert("RGB")
    corners = box["x"] - 1, box["y"] - 1, box["x"] + box["width"] + 1, box["y"] + box["height"] + 1
    ImageDraw.Draw(image).rectangle(corners, fill="white")
    distance = ImageChops.difference(image, Image.new("RGB", image.size, "#f0f")).convert("L")
    return distance.getextrema()[0] < 5


def paints_outside(notebook, magic, name):
    output = show(notebook, magic, [hostile.painting()[name]])
    painted = has_magenta_outside(output.locator(".jp-OutputArea-output").first)
    notebook.command("notebook:clear-cell-output")
    return painted


def test_hostile_outputs_run_no_script_and_fetch_nothing(notebook, listener):
    assert acts(notebook, listener, "%%sandbox") == set()
    assert listener.paths == ["/last"]


@pytest.mark.parametrize("name", hostile.painting())
def test_a_hostile_output_paints_nothing_outside_itself(notebook, name):
    assert not paints_outside(notebook, "%%sandbox", name)


def test_the_detectors_fire_on_the_same_outputs_from_the_kernel(lab, listener):
    painting = hostile.painting().keys() - hostile.HARMLESS_IN_JUPYTERLAB
    acting = hostile.acting("").keys() - hostile.HARMLESS_IN_JUPYTERLAB
    with lab.open_in_new_tab() as control:
        assert {name for name in painting if paints_outside(control, "", name)} == painting
        assert acts(control, listener, "", expected=acting) == acting
    assert len(acting) >= 30
    assert "/canary-img" in listener.paths


def test_an_output_stays_in_its_box_in_a_page_that_does_not_clip(browser):
    def leaks(bundle):
        page.set_content(f'<div id="output" style="margin:100px">{bundle["text/html"]}</div>')
        return has_magenta_outside(page.locator("#output"))

    with browser.new_page() as page:
        page.set_viewport_size({"width": 400, "height": 400})
        for name in hostile.CLIPPED_BY_JUPYTERLAB:
            bundle = hostile.painting()[name]
            assert leaks(bundle), name
            assert not leaks(sanitize(bundle, {}).data), name
