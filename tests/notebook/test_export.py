"""What nbconvert is given. That the page draws is shown in tests/browser."""

import json

import nbformat
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

from nb_sandbox.displays import PAGE
from nb_sandbox.displays.charts import CHART
from nb_sandbox.packages import chart_libraries

HOSTILE = "</script><script>hacked()</script><!--"
FRAME = '<iframe sandbox="allow-scripts" srcdoc="a page"></iframe>'


def exported(*bundles):
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    exporter = HTMLExporter(preprocessors=["nb_sandbox.notebook.export.ExportFrames"])
    return BeautifulSoup(exporter.from_notebook_node(notebook)[0], "html.parser").body


def test_a_notebook_with_none_of_our_forms_gains_nothing():
    assert "nbs-" not in str(
        exported({"text/html": "<b>1</b>"}, {CHART: "no chart", "text/plain": ""})
    )


def test_a_page_stays_data_and_a_library_that_cant_be_had_costs_no_export(monkeypatch, tmp_path):
    monkeypatch.setenv("NB_SANDBOX_STATE_DIR", str(tmp_path))
    monkeypatch.setitem(chart_libraries.OLDEST, "plotly", "99")
    monkeypatch.setitem(chart_libraries.WHEELS, "plotly", {})
    chart, page = {"grammar": "plotly", "spec": HOSTILE}, {"html": HOSTILE}
    body = exported({CHART: chart, "text/plain": HOSTILE}, {PAGE: page, "text/html": FRAME})
    assert not body.select("iframe")
    *data, libraries, own = body.select(".jp-OutputArea script")
    assert [json.loads(each.string) for each in data] == [
        {"chart": chart, "page": None},
        {"chart": None, "page": page},
    ]
    assert "install plotly" in json.loads(libraries.string)["plotly"]["error"]
    assert "hacked" not in own.string
