"""A chart on its way from a cell to a page. That it draws is shown in tests/browser."""

import json
import subprocess
import sys

import pytest

from nb_sandbox.displays import charts, sanitize
from nb_sandbox.displays.charts import CHART

from .checks import check_bundle

PLOTLY, ALTAIR = "application/vnd.plotly.v1+json", "application/vnd.vegalite.v6.json"


def test_plotly_shows_in_an_image_with_no_ipython_or_nbformat():
    code = """if True:
        import builtins, sys
        from nb_sandbox.guest.worker import charts
        sys.modules["IPython"] = sys.modules["nbformat"] = None
        builtins.display = lambda bundle, raw: print(*bundle)
        charts.prepare()
        print("plotly" in sys.modules)
        import plotly.io
        plotly.io.show({"data": []}, validate=False)"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert lines == ["False", "application/vnd.plotly.v1+json"]


@pytest.mark.parametrize(
    ("code", "grammar"),
    [
        ("import plotly.io as io; io.renderers.default = 'notebook'; io.show({})", "plotly"),
        ("import plotly.io as io; io.show({}, renderer='browser')", "plotly"),
        ("import plotly.offline as o; o.init_notebook_mode(); o.iplot({'data': [{}]})", "plotly"),
        ("import altair as a; display(a.Chart().mark_bar())", "vegalite"),
        (
            "import altair as a; a.renderers.enable('colab'); a.Chart().mark_bar().show()",
            "vegalite",
        ),
    ],
)
def test_whichever_renderer_a_notebook_names_only_the_spec_comes_out(code, grammar):
    start = """if True:
        import json, IPython
        from nb_sandbox.guest.worker import charts
        shell = IPython.InteractiveShell.instance()
        shell.display_pub.publish = lambda data, **_: print(json.dumps(data))
        charts.prepare()
        """
    shown = json.loads(subprocess.check_output([sys.executable, "-c", start + code]))
    assert "text/html" not in shown
    assert check_bundle(shown).data[CHART]["grammar"] == grammar


def test_a_spec_is_kept_only_under_our_type_and_is_read_back_from_it():
    spec = {"layout": {"title": "</script>\ud800"}, "data": [{"y": [1, float("nan")]}]}
    result = check_bundle({PLOTLY: spec, "text/html": "<script>draw()</script>"})
    assert (result.data.keys(), result.notices) == ({CHART, "text/plain"}, ())
    assert json.loads(result.data[CHART]["spec"]) == {**spec, "data": [{"y": [1, None]}]}
    assert check_bundle(result.data).data == result.data


def test_altairs_embed_options_go_into_the_spec_whose_own_win():
    spec = {"usermeta": {"embedOptions": {"theme": "dark"}}}
    options = {ALTAIR: {"embed_options": {"theme": "excel", "renderer": "svg"}}}
    kept = json.loads(check_bundle({ALTAIR: spec}, options).data[CHART]["spec"])
    assert kept["usermeta"]["embedOptions"] == {"theme": "dark", "renderer": "svg"}


def test_for_another_editor_a_spec_stays_text_in_its_page():
    chart = check_bundle({PLOTLY: {"layout": {"title": "</script>"}}}).data[CHART]
    assert charts.as_page(chart).count("</script>") == 2
    assert "<iframe" in sanitize({CHART: chart}, {}, scripts="framed").data["text/html"]


def test_a_spec_that_is_too_deep_or_too_large_is_named(monkeypatch):
    monkeypatch.setattr(charts, "MAX_LENGTH", 10**6)
    deep = {}
    for _ in range(200_000):
        deep = {"layer": deep}
    for spec, named in (deep, "a malformed chart"), ({"x": "y" * 10**6}, "a chart of over 1 MB"):
        result = check_bundle({ALTAIR: spec})
        assert (result.data, result.omitted) == ({}, (named,))
