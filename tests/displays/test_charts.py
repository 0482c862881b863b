"""The guest's half. That the charts draw is shown in tests/browser."""

import subprocess
import sys

import pytest

from nb_sandbox.guest.worker.charts import self_contained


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


def test_a_plotly_page_has_the_figures_height_and_keeps_its_text_as_text():
    figure = {"data": [], "layout": {"height": 700, "title": "</script>"}}
    (page,) = self_contained({"application/vnd.plotly.v1+json": figure}).values()
    assert page.startswith('<meta name="frame-height" content="700">')
    assert page.count("</script>") == 1


def test_stacked_altair_charts_get_room_for_both():
    html = '<div id="altair-viz-1"></div><script>(f})({"vconcat": [{"height": 100}, {}]}, {})'
    assert self_contained({"text/html": html})["text/html"].startswith(
        '<meta name="frame-height" content="620">'
    )


@pytest.mark.parametrize(
    "bundle",
    [
        {"text/plain": "1"},
        {"text/html": '<div id="altair-viz-1">'},
        {"text/html": "Make this Notebook Trusted to load map"},
        {"application/vnd.plotly.v1+json": 1},
    ],
)
def test_what_is_not_a_chart_passes_as_it_is(bundle):
    assert self_contained(bundle) is bundle
