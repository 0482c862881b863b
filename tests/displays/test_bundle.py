import random
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from nb_sandbox.displays import PAGE, Sanitized, bundle, sanitize
from nb_sandbox.displays.charts import CHART
from nb_sandbox.notices import ChangeSetting

from . import hostile
from .checks import check_bundle

HOSTILE = {**hostile.acting("http://127.0.0.1:9"), **hostile.painting()}


def test_plain_text_passes_without_loading_a_parser():
    code = """if True:
        import sys
        from nb_sandbox.displays import sanitize
        print(sanitize({"text/plain": "1\\a"}, {"x": 1}))
        print({"nh3", "tinycss2", "markdown_it"} & set(sys.modules))"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert lines == [repr(Sanitized({"text/plain": "1"}, {}, ())), "set()"]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_output_is_made_inert(name):
    result = check_bundle(HOSTILE[name])
    forms = {mime: form for mime, form in result.data.items() if mime != PAGE}
    if name.startswith("latex-") and "canary-" in str(HOSTILE[name]):
        # A refused formula shows as its source, where MathJax doesn't look: as plain text, or code.
        source = forms.pop("text/plain", "")
        page = BeautifulSoup(forms.get("text/html", ""), "html.parser")
        source += "".join(code.extract().text for code in page.find_all("code"))
        forms["text/html"] = str(page)
        assert "canary-" in source
        assert "\\" not in forms["text/html"] and "text/latex" not in forms
    assert "canary-" not in str(forms)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (None, "malformed data"),
        ({"text/plain": 1}, "malformed text/plain"),
        ({"application/pdf": "JVBERg=="}, "application/pdf content"),
        ({"application/vnd.vega.v5+json": []}, "a malformed chart"),
        ({PAGE: {"html": 1}}, "a malformed page"),
        ({"text/html": '<iframe src="https://example.com"></iframe>'}, "an embedded page"),
        ({"application/vnd.jupyter.widget-view+json": {"model_id": "1"}}, "a widget"),
        ({"\x1b]0;\n": ""}, "an unknown type"),
    ],
)
@pytest.mark.parametrize("scripts", ["offered", "framed", "named"])
def test_what_is_dropped_is_named(data, named, scripts):
    result = sanitize(data, None, scripts=scripts)
    assert result.data == {}
    assert named in result.omitted[0]
    assert result.notices[0].fix is None


@pytest.mark.parametrize(
    "data",
    [
        {"application/javascript": "1"},
        {"text/html": "<div></div><script>1</script>"},
        {"text/html": 'Trust this notebook<iframe srcdoc="map"></iframe>'},
    ],
)
def test_script_is_held_for_a_click_and_other_editors_are_told_the_setting(data):
    result = check_bundle({**data, "text/plain": "Chart"})
    offered = sanitize({**data, "text/plain": "Chart"}, {}, scripts="offered")
    assert result.data.keys() == {"text/plain", PAGE}
    assert (offered.data, offered.notices) == (result.data, ())
    assert check_bundle(result.data).data == result.data
    assert result.notices[0].fix == ChangeSetting("interactive_html", True)


def test_one_notice_names_all_that_is_left_out():
    (notice,) = check_bundle({"text/html": "<script></script><form>x"}).notices
    assert notice.code == "output_removed"
    assert str(notice) == (
        "Left out of this output: scripts; form controls. "
        "JupyterLab and Notebook have a button to show it. Its script could send out what the "
        "sandbox holds. To accept that in another editor, use interactive_html=True."
    )


def test_an_unknown_form_needs_no_notice_beside_a_rich_one():
    result = check_bundle({"image/png": hostile.PIXEL, "application/pdf": ""})
    assert (list(result.data), result.notices) == (["image/png"], ())


def test_text_may_come_as_a_list_of_lines():
    assert check_bundle({"text/plain": ["a\n", "b"]}).data == {"text/plain": "a\nb"}


def test_json_keeps_its_values_and_view_options():
    document = {"a": [1, 2.5, None, True, "<b>"], "\ud800": [float("nan"), float("-inf")]}
    options = {"expanded": True, "root": "r"}
    result = check_bundle({"application/json": document}, {"application/json": {**options, "x": 1}})
    assert result.data["application/json"] == {"a": document["a"], "\ufffd": ["NaN", "-Infinity"]}
    assert result.metadata == {"application/json": options}


def test_json_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(bundle, "MAX_JSON_VALUES", 1000)
    deep = []
    for _ in range(5000):
        deep = [deep]
    for document, named in [(deep, "nested"), ([0] * 1001, "values"), (10**5000, "number")]:
        result = check_bundle({"application/json": document})
        assert result.data == {}
        assert named in result.omitted[0]


_KEYS = [
    *("text/plain", "text/html", "text/markdown", "text/latex", "application/json"),
    *("image/png", "image/svg+xml", "width", "root", "\ud800"),
    *(PAGE, "html", "library", CHART, "grammar", "spec", "application/vnd.plotly.v1+json"),
]
_LEAVES = [None, True, 0.5, float("nan"), 1e308, "", "\0\x1b<\U0001f600", hostile.PIXEL, *_KEYS]


def any_json(source, depth):
    kind, count = source.randrange(3 if depth else 1), source.randrange(4)
    if kind == 0:
        return source.choice(_LEAVES)
    items = [any_json(source, depth - 1) for _ in range(count)]
    return items if kind == 1 else dict(zip(source.sample(_KEYS, count), items, strict=True))


def test_any_json_gives_a_bundle_that_a_message_can_carry():
    source = random.Random(0)
    for _ in range(300):
        data = {key: any_json(source, 2) for key in source.sample(_KEYS, 3)}
        check_bundle(data, any_json(source, 2))
