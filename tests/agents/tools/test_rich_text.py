import pytest

from .conftest import SECRET
from .test_tools import PNG


@pytest.fixture(scope="module")
def text(box):
    box.run("from IPython.display import *\nimport base64, pandas as pd").check()
    tools = box.tools(max_chars=1000)
    return lambda code: tools.call("run_python", {"code": code}).text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Markdown('The total is **42**')", "The total is 42"),
        ("HTML('<style>p {color: red}</style><p>a &amp; b</p>')", "a & b"),
        ("JSON({'é': [1, None]})", '{"é": [1, null]}'),
        (r"Latex(r'$\frac12$')", r"$\frac12$"),
        ("pd.DataFrame({'a': [1]})", "   a\n0  1"),
        ("pd.DataFrame({'a': [1]}).style", " | a\n0 | 1"),
        ("Markdown('')", "[An output with no text.]"),
        (f"Image(base64.b64decode({PNG!r}))", "[Image 1]"),
        ("int", "int"),
    ],
)
def test_a_value_and_a_display_give_their_words_once(text, value, expected):
    assert text(value) == text(f"display({value})") == expected


def test_displays_that_share_a_name_with_the_value_are_all_kept(text):
    assert text("display(Markdown('a'), Markdown('b'))\nMarkdown('c')") == "a\nb\nc"
    assert text("object()").startswith("<object at 0x")


def test_the_words_are_masked_and_bounded(text):
    assert text(f"HTML('{SECRET[:9]}<b>{SECRET[9:]}</b>')").startswith("***\n[*** may stand")
    long = text("display(Markdown('word ' * 9000)); 1 / 0")
    assert len(long) <= 1000 and long.endswith("division by zero")


def test_a_model_is_told_what_it_cannot_see_and_offered_no_button(text):
    chart = text("import plotly.graph_objects as go; go.Figure()")
    assert chart.startswith("[A Plotly chart, which you can't see.") and "PNG" in chart
    page = text("HTML('<p>Total</p><script>draw()</script>')")
    assert page.startswith("Total\n[An interactive output.")
    assert "draw()" not in page and "interactive_html" not in chart + page


def test_recovery_offers_a_model_no_undo_or_checkpoint(make_one):
    tools = make_one(recover=True).tools()
    code = "import socket, threading\nthreading.Timer(600, int).start()\nline = socket.socket()"
    risky = tools.call("run_python", {"code": code})
    assert "no_standby" in [each.code for each in risky.result.notice_data]
    assert "undo" not in risky.text
    assert "Lost: line" in tools.call("run_python", {"code": "import os; os.abort()"}).text
