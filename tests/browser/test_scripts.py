"""Outputs that have script: one click, and then a frame."""

import io
import re
from importlib import resources
from pathlib import Path

import nbformat
import pytest
import vl_convert
from PIL import Image
from playwright.sync_api import expect
from xstatic.pkg import leaflet

from nb_sandbox.displays import PAGE

from .frames import assert_cut_off, inside, show_it
from .test_charts import ALTAIR, BARS, PLOTLY, POINTS
from .test_outputs import show, until
from .view import sidebar

SCRIPT = (
    "%%sandbox\nfrom IPython.display import HTML\nHTML('<script>document.write(6 * 7)</script>')"
)
BOKEH = """%%sandbox
from bokeh.plotting import figure, show
plot = figure(height=200)
plot.scatter([1, 2], [1, 2])
show(plot)"""
FOLIUM = (
    "%%sandbox\nimport folium\nm = folium.Map([0, 0])\nfolium.CircleMarker([0, 0]).add_to(m)\nm"
)
WARNING = "could send out what the sandbox holds"


def serve_libraries(route):
    """Stands in for every public host. Routing sees only what the frame's policy lets out."""
    url, headers = route.request.url, {"Access-Control-Allow-Origin": "*"}
    name = url.rpartition("/")[2]
    if name.startswith("vega-embed@"):
        route.fulfill(body=vl_convert.javascript_bundle(), content_type="text/javascript")
    elif name.startswith("plotly.js"):
        route.fulfill(path=resources.files("plotly") / "package_data/plotly.min.js")
    elif name.startswith("bokeh"):
        name = re.sub(r"-[\d.]+\.min", ".min", name)
        route.fulfill(path=resources.files("bokeh") / "server/static/js" / name, headers=headers)
    elif name in ("leaflet.js", "leaflet.css"):
        route.fulfill(path=next(Path(leaflet.BASE_DIR).rglob(name)))
    elif name.endswith(".png"):
        tile = io.BytesIO()
        Image.new("RGB", (256, 256), "lightblue").save(tile, "PNG")
        route.fulfill(body=tile.getvalue(), content_type="image/png")
    else:
        route.fulfill(body="")


@pytest.fixture
def online(lab):
    lab.context.route(re.compile("^https:"), serve_libraries)
    yield
    lab.context.unroute_all(behavior="ignoreErrors")


def waits(output):
    expect(output).to_contain_text(WARNING)
    expect(output.locator("iframe")).to_have_count(0)


def has_run(output):
    expect(inside(output).locator("body")).to_have_text("42")
    assert WARNING not in output.inner_text()


def test_one_click_holds_for_live_outputs_until_it_is_withdrawn_and_never_for_saved_ones(lab):
    with lab.open(["%%sandbox\nkept = 1", SCRIPT, SCRIPT, "%%sandbox\nkept"]) as notebook:
        for cell in range(3):
            notebook.run(cell)
        waits(notebook.output(1))
        assert "Left out" not in notebook.output(1).inner_text()
        assert_cut_off(show_it(notebook.output(1)))
        has_run(notebook.output(2))
        view = sidebar(notebook)
        expect(view.remembered()).to_contain_text(WARNING)
        has_run(notebook.run(1))
        expect(notebook.run(3)).to_contain_text("[5]:1")
        assert "text/html" not in notebook.saved_outputs(1)[0]["data"]

        notebook.reload()
        waits(notebook.output(1))
        show_it(notebook.output(1))
        has_run(notebook.output(1))
        waits(notebook.output(2))
        notebook.restart_kernel()
        has_run(notebook.run(2))

        sidebar(notebook).click("Withdraw")
        expect(view.remembered()).to_have_count(0)
        waits(notebook.run(2))


@pytest.mark.parametrize("kernel", ["python3", "nb-sandbox"])
def test_a_file_cant_say_that_its_script_is_live_or_a_library_of_live_outputs(lab, kernel):
    path = lab.write([SCRIPT, "", ""], kernel)
    document = nbformat.read(lab.folder / path, 4)
    script, said = "<script>document.write('saved')</script>", {PAGE: {"id": "1", "allowed": True}}
    for cell, more in (1, {}), (2, {"library": "x"}):
        form = {PAGE: {"html": script, **more}, "text/plain": "A page"}
        document.cells[cell].outputs = [nbformat.v4.new_output("display_data", form, metadata=said)]
    nbformat.write(document, lab.folder / path)
    with lab.open() as notebook:
        notebook.show(path)
        waits(notebook.output(1))
        show_it(notebook.run(0))
        waits(notebook.output(1))
        expect(sidebar(notebook).remembered()).to_contain_text(WARNING)
        notebook.reload()
        waits(notebook.run(0))


@pytest.mark.parametrize("resources", ["", "INLINE"])
def test_bokeh_loads_in_one_output_and_draws_in_another(lab, request, resources):
    if not resources:
        request.getfixturevalue("online")
    start = "%%sandbox\nfrom bokeh.io import output_notebook\nfrom bokeh.resources import INLINE"
    with lab.open([f"{start}\noutput_notebook({resources})", BOKEH]) as notebook:
        expect(notebook.run(0)).to_have_text(re.compile("^BokehJS is ready"))
        expect(show_it(notebook.run(1)).locator(".bk-Figure")).to_be_visible()
        assert len(str(notebook.saved_outputs(1))) < 20_000
        notebook.reload()
        expect(show_it(notebook.output(1)).locator(".bk-Figure")).to_be_visible()


def test_itables_shows_a_plain_table_and_after_a_click_its_own(lab):
    start = "%%sandbox\nimport itables, pandas\nitables.init_notebook_mode()"
    with lab.open([start, "%%sandbox\npandas.DataFrame({'a': range(100, 130)})"]) as notebook:
        notebook.run(0)
        expect(notebook.run(1).get_by_role("cell", name="101")).to_be_visible()
        frame = show_it(notebook.output(1))
        frame.get_by_role("searchbox").fill("127")
        expect(frame.locator("table.dataTable tbody tr")).to_have_text(["127"])


def test_folium_names_what_it_cant_load_and_draws_with_the_network(lab, request):
    with lab.open([FOLIUM]) as notebook:
        show_it(notebook.run(0))
        expect(notebook.output(0)).to_contain_text("could not load https://cdn.jsdelivr.net")
        request.getfixturevalue("online")
        frame = inside(notebook.run(0)).frame_locator("iframe")
        expect(frame.locator(".leaflet-tile-loaded").first).to_be_visible()
        expect(frame.locator("path.leaflet-interactive")).to_be_visible()


def test_with_no_extension_the_setting_shows_charts_and_scripts(lab, online):
    cells = [
        SCRIPT,
        "%sandbox set --interactive-html",
        f"%%sandbox\n{PLOTLY}",
        f"%%sandbox\n{ALTAIR}",
    ]
    with lab.open_in_new_tab(cells, extension=False) as notebook:
        expect(notebook.run(0)).to_contain_text(re.compile(f"{WARNING}.*--interactive-html"))
        notebook.run(1)
        for cell, shown in (0, "text=42"), (2, BARS), (3, POINTS):
            frame = notebook.run(cell).frame_locator("iframe").frame_locator("iframe")
            expect(frame.locator(shown).first).to_be_visible()
            assert_cut_off(frame)
        notebook.page.unroute_all()
        notebook.reload()
        waits(notebook.output(0))


class TestAFrame:
    @pytest.fixture(scope="class")
    @staticmethod
    def notebook(lab):
        with lab.open(["%sandbox start --interactive-html"]) as opened:
            opened.run(0)
            yield opened

    @pytest.mark.parametrize(
        "attempt",
        [
            "fetch(url, {mode: 'no-cors'}); navigator.sendBeacon(url); new Image().src = url",
            "new WebSocket(url.replace('http', 'ws')); new EventSource(url); import(url)",
            "new Worker(URL.createObjectURL(new Blob([`fetch('${url}')`])))",
            "document.write(`<iframe src=${url}></iframe><link rel=prefetch href=${url}>`)",
            "document.write(`<form action=${url}></form>`); document.forms[0].submit()",
            "document.write(`<meta http-equiv=refresh content='0;${url}'>`)",
            "location = url",
            "parent.location = url",
            "top.location = url",
            "open(url)",
        ],
    )
    def test_requests_nothing_from_loopback(self, notebook, listener, attempt):
        page = (
            f"<script>const url = '{listener.url}/canary';"
            f"try {{ {attempt} }} finally {{ top.postMessage(url, '*') }}</script>"
        )
        notebook.page.evaluate("() => { onmessage = ({data}) => data.at && (window.tried = data) }")
        notebook.run(notebook.add(f"%%sandbox\ndisplay({{'text/html': {page!r}}}, raw=True)"))
        notebook.page.wait_for_function("url => window.tried === url", arg=f"{listener.url}/canary")
        notebook.page.wait_for_timeout(200)
        notebook.command("notebook:clear-cell-output")
        assert listener.paths == []

    def test_alone_would_navigate_to_loopback(self, notebook, listener):
        page = f"<script>location = '{listener.url}/canary'</script>"
        show(notebook, "", [{"text/html": f'<iframe sandbox="allow-scripts" srcdoc="{page}">'}])
        until(notebook.page, lambda: listener.paths)
        assert listener.paths[0] == "/canary"

    @pytest.mark.parametrize(("css", "most"), [("100px", 100), ("101vh", 500), ("9e6px", 20_000)])
    def test_is_as_high_as_its_page_within_a_limit(self, notebook, css, most):
        page = f"<div style='height:{css}'></div><script></script>"
        cell = notebook.add(f"%%sandbox\ndisplay({{'text/html': {page!r}}}, raw=True)")
        frame = notebook.run(cell).locator("iframe")
        expect(frame).not_to_have_css("height", "480px")
        notebook.page.wait_for_timeout(500)
        assert 0.9 * most < frame.bounding_box()["height"] <= most
        notebook.command("notebook:clear-cell-output")
