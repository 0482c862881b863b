import pytest

from nb_sandbox.displays import sanitize
from nb_sandbox.displays.words import words


def of(mime, source, **options):
    return words(sanitize({"text/plain": "<a.B object>", mime: source}, {}, **options).data)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# Title\n\nOne *two*\nthree.\n\n---\n> said", "# Title\nOne two three.\n---\n> said"),
        ("- a\n\n  3. b\n  4. c\n-\n- d", "- a\n  3. b\n  4. c\n-\n- d"),
        ("```python\nif a:\n    b < 1\n```\nafter", "if a:\n    b < 1\nafter"),
        ("| a | b |\n|-|-|\n| 1 | |\n| | 4 |", "a | b\n1 |\n | 4"),
        (
            "[docs](https://a.invalid/) https://b.invalid/",
            "docs (https://a.invalid/) https://b.invalid/",
        ),
        (r"$x_1 < \alpha$ costs ~~5~~ 10<sup>3</sup>", r"$x_1 < \alpha$ costs ~~5~~ 10^(3)"),
    ],
)
def test_markdown(source, expected):
    assert of("text/markdown", source) == expected


def test_a_value_stays_in_its_column_past_cells_that_span():
    rows = [
        "<th colspan=2>a<th>b",
        "<td rowspan=2>c<td><p>d<br>e<td><table><tr><td>f<td>g</table>",
        "<td>h<td>i",
        "<td>j<td>k<td>l",
    ]
    table = f"<table><tr>{'<tr>'.join(rows)}</table>"
    assert of("text/html", table) == "a |  | b\nc | d e | f g\n | h | i\nj | k | l"


def test_short_markup_never_makes_a_long_text():
    table = "<table>" + "<tr><td colspan=999999 rowspan=999999>a<td>b" * 100
    assert len(of("text/html", table)) < 5 * len(table)


@pytest.mark.parametrize("scripts", ["named", "offered", "framed"])
def test_a_page_with_script_gives_its_words_however_it_is_shown(scripts):
    said = of("text/html", "<p>a</p><script>b()</script>", scripts=scripts)
    assert said == "a\n[An interactive output. You can't see what its script would draw.]"


def test_what_has_no_words_is_named():
    assert of("image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg'/>").startswith("[An SVG")
    assert "vl-convert-python" in of("application/vnd.vegalite.v6+json", {"mark": "bar"})
    assert of("text/html", "<style></style>") == "<a.B object>"
