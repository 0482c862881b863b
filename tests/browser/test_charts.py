"""Plotly and Altair, on default settings. The browser can reach nothing but loopback."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from nb_sandbox.displays.charts import CHART

from .frames import assert_cut_off, drawn, show_it

PLOTLY = "import plotly.express as px\npx.bar(y=[1, 3, 2])"
ALTAIR = """import altair as alt
alt.renderers.set_embed_options(renderer="svg")
data = alt.Data(values=[{"x": x} for x in (1, 5, 9)])
points = alt.Chart(data, width="container").mark_circle(size=200).encode(x="x:Q", tooltip="x:Q")
brush = alt.selection_interval()
points.add_params(brush).encode(opacity=alt.condition(brush, alt.value(1), alt.value(0.2)))"""
BARS, POINTS = ".bars .point", ".mark-symbol.role-mark path"
WHITE, DARK = "rgb(255, 255, 255)", "rgb(17, 17, 17)"


@pytest.fixture
def notebook(lab):
    with lab.open([f"%%sandbox\n{PLOTLY}", f"%%sandbox\n{ALTAIR}"]) as opened:
        yield opened


def drag(page, element, start, end):
    """From one share of its width to another."""
    box = element.bounding_box()
    page.mouse.move(box["x"] + box["width"] * start, box["y"] + box["height"] * 0.4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * end, box["y"] + box["height"] * 0.5, steps=5)
    page.mouse.up()


def width(element):
    return element.bounding_box()["width"]


def test_plotly_draws_hovers_and_zooms(notebook):
    frame = drawn(output := notebook.run(0))
    expect(frame.locator(BARS)).to_have_count(3)
    frame.locator(BARS).nth(1).hover(force=True)
    expect(frame.locator(".hovertext")).to_contain_text("y=3")
    before = width(frame.locator(BARS).nth(1))
    drag(notebook.page, frame.locator(".nsewdrag"), 0.3, 0.7)
    assert width(frame.locator(BARS).nth(1)) > 1.5 * before
    assert_cut_off(frame)
    assert output.inner_text().strip() == ""
    (saved,) = notebook.saved_outputs(0)
    assert saved["data"].keys() == {CHART, "text/plain"}


def test_a_chart_that_loses_its_webgl_context_is_drawn_again(notebook):
    """This browser has no WebGL, so the loss is acted."""
    bars = drawn(notebook.run(0)).locator(BARS)
    lose = "bar => { bar.dispatchEvent(new Event('webglcontextlost')); bar.remove() }"
    bars.first.evaluate(lose)
    expect(bars).to_have_count(3)


def test_altair_draws_hovers_and_selects(notebook):
    frame = drawn(notebook.run(1))
    frame.locator(POINTS).nth(1).hover()
    expect(frame.locator("#vg-tooltip-element")).to_have_text("5")
    drag(notebook.page, frame.locator("svg.marks"), 0.4, 0.7)
    expect(frame.locator(f'{POINTS}[opacity="0.2"]')).to_have_count(2)
    assert_cut_off(frame)


def test_an_altair_chart_that_is_too_wide_shrinks(notebook):
    output = notebook.run(notebook.add(f"%%sandbox\n{ALTAIR}.properties(width=3000)"))
    assert 0.8 < width(drawn(output).locator("svg.marks")) / width(output) < 1


def test_charts_follow_the_theme_and_the_width_and_outlast_a_reload(notebook):
    own = notebook.add(f"%%sandbox\n{PLOTLY}.update_traces(marker_color='black')")
    for cell in range(3):
        notebook.run(cell)
    notebook.reload()

    def picture(cell):
        return drawn(notebook.output(cell)).locator("svg.main-svg, svg.marks").first

    notebook.set_theme("dark")
    try:
        for cell, colour in (0, DARK), (1, DARK), (own, WHITE):
            expect(picture(cell)).to_have_css("background-color", colour)
    finally:
        notebook.set_theme("light")
    for cell in 0, 1:
        expect(picture(cell)).to_have_css("background-color", WHITE)
        before = picture(cell).get_attribute("width")
        notebook.command("application:toggle-left-area")
        expect(picture(cell)).not_to_have_attribute("width", before)
        assert width(picture(cell)) <= width(notebook.output(cell))
        notebook.command("application:toggle-left-area")


def test_in_the_sandboxed_kernel_interact_and_an_update_redraw(lab):
    bars = "import plotly.graph_objects as go\nbars = lambda n: go.Figure(go.Bar(y=[1] * n))\n"
    slider = "import ipywidgets\nipywidgets.interact(bars, n=ipywidgets.IntText(2));"
    shown = "place = display(bars(1)._repr_mimebundle_(), raw=True, display_id=True)"
    cells = [bars + shown, "place.update(bars(4)._repr_mimebundle_(), raw=True)", slider]
    with lab.open(cells, kernel="nb-sandbox") as notebook:
        expect(drawn(notebook.run(0)).locator(BARS)).to_have_count(1)
        notebook.run(1)
        expect(drawn(notebook.output(0)).locator(BARS)).to_have_count(4)
        expect(drawn(output := notebook.run(2)).locator(BARS)).to_have_count(2)
        output.get_by_role("spinbutton").press("ArrowUp")
        expect(drawn(output).locator(BARS)).to_have_count(3)


def test_an_executed_copy_and_its_html_have_the_charts_and_each_library_once(lab, tmp_path):
    source = lab.folder / lab.write([PLOTLY, ALTAIR, PLOTLY, "%%javascript\nelement.append('Hi')"])
    command = [sys.executable, "-m", "nb_sandbox", "run", source, "-o", lab.folder / "copies"]
    subprocess.run([*command, "--engine", "bubblewrap", "--kernel-packages"], check=True)
    (copy,) = (lab.folder / "copies").glob("*.ipynb")
    with lab.open() as notebook:
        notebook.show(f"copies/{copy.name}")
        expect(drawn(notebook.output(0)).locator(BARS)).to_have_count(3)
    export = [sys.executable, "-m", "nbconvert", "--to=html", "--stdout", copy]
    served = lab.context.request.get(
        f"{lab.url}nbconvert/html/copies/{copy.name}?token={lab.token}"
    )
    for html in subprocess.check_output(export), served.body():
        assert html.count(b"* plotly.js v") == html.count(b"window.vegaEmbed=") == 1
        (tmp_path / "export.html").write_bytes(html)
        with lab.context.new_page() as page:
            page.goto((tmp_path / "export.html").as_uri())
            outputs = page.locator(".jp-Cell-outputArea")
            for at, marks in enumerate([BARS, POINTS, BARS]):
                expect(drawn(outputs.nth(at)).locator(marks)).to_have_count(3)
            expect(outputs.nth(3).locator("iframe")).to_have_count(0)
            expect(show_it(outputs.nth(3)).locator("body")).to_contain_text("Hi")


def test_version_1_of_the_saved_forms_opens_and_is_saved_unchanged(lab):
    stored = Path(__file__).parents[1] / "stored/outputs-1/outputs.ipynb"
    shutil.copy(stored, lab.folder)
    with lab.open() as notebook:
        notebook.show(stored.name)
        for cell, marks in enumerate([BARS, POINTS]):
            expect(drawn(notebook.output(cell)).locator(marks)).to_have_count(3)
        expect(show_it(notebook.output(3)).locator("body")).to_have_text("42")
        notebook.command("docmanager:save")
    before, after = (nbformat.read(each, 4).cells for each in (stored, lab.folder / stored.name))
    assert [cell.outputs for cell in after] == [cell.outputs for cell in before]


def hostile_specs(url):
    """Each with what must be named under it."""
    script = f"fetch('{url}/script'),top.postMessage('ran','*')"
    link = f'<a href="{url}/link" target="_self">click me</a>'
    one = {"values": [{"a": f"{url}/row", "image": f"{url}/tooltip"}]}
    svg = {"usermeta": {"embedOptions": {"renderer": "svg"}}}
    font = f"x; src: url({url}/font); background: url({url}/font)"
    large = {"type": "point", "size": 9000, "filled": True}
    plotly = [
        ({"layout": {"images": [{"source": f"{url}/image", "sizex": 1, "sizey": 1}]}}, url),
        ({"layout": {"title": {"text": link}, "font": {"family": font}}}, "its links"),
        ({"layout": {"title": {"text": f'<span style="{font}">x</span>'}}}, ""),
        ({"data": [{"type": "choropleth", "geojson": f"{url}/shapes", "z": [1]}]}, url),
        (
            {
                "data": [{"type": "scattergeo", "lat": [0], "lon": [0]}],
                "config": {"topojsonURL": url},
            },
            "the outlines of countries",
        ),
        (
            {
                "data": [{"type": "scattermap", "lat": [0], "lon": [0]}],
                "layout": {
                    "map": {"style": f"{url}/style", "layers": [{"source": [f"{url}/tile"]}]}
                },
            },
            "map tiles",
        ),
        ({"layout": {"title": {"text": f'<img src=x onerror="{script}">'}}}, ""),
        ({"data": [{"type": "unheard-of", "y": [1]}]}, "has no unheard-of traces"),
    ]
    calls_out = f"event.view.fetch('{url}/expression')"
    binding = {"input": "image", "src": f"{url}/input", "onerror": script}
    vega_lite = [
        ({"data": {"url": f"{url}/data.json"}, "mark": "point"}, url),
        ({"data": one, "mark": "image", "encoding": {"url": {"field": "a"}}, **svg}, url),
        ({"data": one, "mark": large, "encoding": {"href": {"field": "a"}}}, "its links"),
        ({"data": one, "mark": {**large, "tooltip": {"content": "data"}}}, url),
        ({"data": one, "mark": {"type": "text", "text": "x", "font": font}, **svg}, ""),
        ({"data": one, "mark": "point", "params": [{"name": "p", "bind": binding}]}, url),
        ({"data": one, "mark": "point", "params": [{"name": "p", "expr": calls_out}]}, "It failed"),
        (
            {
                "mark": "point",
                "usermeta": {"embedOptions": {"config": url, "patch": url, "ast": 0}},
            },
            "",
        ),
    ]
    return [(*each, "plotly") for each in plotly] + [(*each, "vegalite") for each in vega_lite]


def test_a_hostile_spec_requests_nothing_and_runs_nothing(lab, listener):
    """From a file, since those pass no check on the way."""
    specs, path = hostile_specs(listener.url), lab.write()
    document = nbformat.read(lab.folder / path, 4)
    forms = [{CHART: {"grammar": grammar, "spec": json.dumps(spec)}} for spec, _, grammar in specs]
    outputs = [[nbformat.v4.new_output("display_data", form)] for form in forms]
    document.cells = [nbformat.v4.new_code_cell(outputs=each) for each in outputs]
    nbformat.write(document, lab.folder / path)
    with lab.open() as notebook:
        page = notebook.page
        page.evaluate("() => addEventListener('message', (e) => window.ran ||= e.data === 'ran')")
        notebook.show(path)
        for cell, (_, named, _) in enumerate(specs):
            frame = drawn(output := notebook.output(cell))
            for target in frame.locator(".role-mark path, .gtitle a").all():
                target.click(force=True)
            expect(output).to_contain_text(named)
            expect(frame.locator(".js-plotly-plot, .vega-embed")).to_have_count(1)
        page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => {})", f"{listener.url}/last")
        assert (listener.paths, page.evaluate("window.ran")) == (["/last"], False)
        # The policy holds also for script that a hole in a library might let in.
        attempt = """async url => { new Image().src = url; fetch(url).catch(() => {});
            const code = `data:text/javascript,fetch("${url}").catch(() => postMessage(1))`;
            await new Promise((refused) => new Worker(code).onmessage = refused);
            document.body.innerHTML = `<img src=x onerror="document.title = 'ran'">`;
            return new Promise((done) => setTimeout(() => done(document.title), 300)) }"""
        assert frame.locator("body").evaluate(attempt, f"{listener.url}/hole") == ""
        assert listener.paths == ["/last"]


def test_a_library_that_cant_be_had_is_explained_and_asked_for_again(lab):
    with lab.open_in_new_tab([f"%%sandbox\n{PLOTLY}"], app="notebook") as notebook:
        refusal = {"status": 500, "json": {"message": "Can't get the library."}}
        notebook.page.route("**/libraries/*", lambda route: route.fulfill(**refusal), times=1)
        expect(notebook.run(0)).to_contain_text("Can't get the library.")
        expect(drawn(notebook.run(0)).locator(BARS)).to_have_count(3)
