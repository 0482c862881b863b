import base64
import random
import re

import pandas as pd
import polars as pl
import pytest

from nb_sandbox.displays import PAGE

from . import hostile
from .checks import check_bundle

FRAME = pd.DataFrame({"a": [1.0, None], "b": ["<b>", r"$5 in C:\Users"], "c": [-1, 2]})


def body(source):
    html = check_bundle({"text/html": source}).data["text/html"]
    return re.search("<section[^>]*>(.*)</section>", html, re.DOTALL)[1]


@pytest.mark.parametrize(
    "table",
    [
        lambda: FRAME,
        lambda: FRAME.set_index(["a", "b"]),
        lambda: pl.DataFrame({"a": [1, None], "b": ["<b>", "x"]}),
        lambda: FRAME.style.bar(subset="c").highlight_null().set_caption("c").set_sticky(),
        lambda: FRAME.style.set_tooltips(pd.DataFrame({"a": ["tip"]})),
        lambda: FRAME.style.set_table_styles(
            [{"selector": "tr:nth-child(2n+1):hover", "props": 'font: 1em/2 "A B", serif'}]
        ),
    ],
)
def test_an_ordinary_table_keeps_every_cell_and_rule_with_no_notice(table):
    source = table()._repr_html_()
    result = check_bundle({"text/html": source})
    assert result.notices == ()
    for part in ("<td", "<th", "{"):
        assert result.data["text/html"].count(part) == source.count(part)


def test_html_that_has_a_text_fallback_gives_way_to_it():
    source = '<div class="sk-text-repr-fallback">Ridge()</div><input><script></script>'
    result = check_bundle({"text/html": source, "text/plain": "Ridge()"})
    assert (result.data, result.notices) == ({"text/plain": "Ridge()", PAGE: {"html": source}}, ())


def test_the_static_part_of_a_scripted_output_is_shown():
    source = "<p onclick=f()>kept</p><script>hidden</script>"
    assert body(source) == "<p>kept</p>"
    assert "scripts" in check_bundle({"text/html": source}).omitted[0]


def test_names_are_private_in_markup_and_rules_alike():
    source = '<style>#main.jp-Cell{color:red}</style><b id="main" class="jp-Cell">x</b>'
    html = check_bundle({"text/html": source}).data["text/html"]
    assert " #sandboxed-main.sandboxed-jp-Cell{color:red}" in html
    assert '<b id="sandboxed-main" class="sandboxed-jp-Cell">' in html


@pytest.mark.parametrize(
    ("sheet", "style"),
    [
        ("#a,#z{color:red}#a{width:1px}", "color:red;width:1px;top:0"),
        ("#a{color:red;background:url(x);position:fixed}", "color:red;top:0"),
        ("#a{color:red}i,tr:hover{color:blue}b{width:1px}", "color:red;top:0"),
        ("#a{color:red;background-color:red}p>b:hover{background:blue}", "top:0"),
        ("#a{color:red}p .c{color:blue}", "top:0"),
        ("#a:hover,#a i{color:red}", "top:0"),
    ],
)
def test_an_element_has_the_rules_for_its_id_unless_another_might_override_them(sheet, style):
    element, sheet = '<b id="a" style="top:0">x</b>', f"<style>{sheet}</style>"
    expected = f'<b id="sandboxed-a" style="{style}">x</b>'
    assert body(sheet + element) == body(element + sheet) == expected


def test_a_rule_for_many_ids_is_not_copied_without_limit():
    names = [f"a{number}" for number in range(5000)]
    sheet = f"<style>#{',#'.join(names)}{{{'color:red;' * 5000}}}</style>"
    assert len(body(sheet + "".join(f"<b id={name}>x</b>" for name in names))) < 2_500_000


def test_two_outputs_never_share_a_scope():
    pages = [check_bundle({"text/html": text}).data["text/html"] for text in "ab"]
    assert len({re.search('class="(.*?)"', page)[1] for page in pages}) == 2


@pytest.mark.parametrize(
    "rule",
    [
        "+ div{color:red}",
        "/**/ ~ div{color:red}",
        ":root{color:red}",
        ":is(body) b{color:red}",
        "& b{color:red}",
        "b{body &{color:red}}",
        "b{position:var(--fixed)}",
        "b{background:ur/**/l(x)}",
        "b{--jp-layout-color1:red}",
        "b{animation:spin 1s}",
        "b{width:" + "calc(" * 5000 + "}",
        "b{width:" + "9" * 5000 + "}",
    ],
    ids=lambda rule: rule[:30],
)
def test_a_rule_that_could_reach_out_is_dropped_with_a_notice(rule):
    result = check_bundle({"text/html": f"<style>{rule}</style>x"})
    assert "<style>" not in result.data["text/html"]
    assert "some styles" in result.omitted[0]


def test_a_string_in_a_rule_stays_a_string():
    source = r"""<style>b::after{content:"\3c/style>'}"}</style><b>x</b>"""
    html = check_bundle({"text/html": source}).data["text/html"]
    assert r"{content:'\3c \2f style\3e \27 \7d '}" in html


@pytest.mark.parametrize(
    "url", ["a.ipynb", "/api", "//h/", "#top", "https:x", "javascript:1", "data:text/html,x"]
)
def test_a_link_that_is_not_a_web_address_is_only_text(url):
    assert "href" not in body(f'<a href="{url}">x</a>')


def test_a_web_link_opens_apart_from_the_notebook():
    assert body('<a href="https://example.com/?a&amp;b" target=_top>x</a>') == (
        '<a href="https://example.com/?a&amp;b" target="_blank" rel="noopener noreferrer">x</a>'
    )


def test_an_embedded_image_is_kept():
    image = f'<img src="data:image/png;base64,{hostile.PIXEL}">'
    assert body(image) == image


def test_inline_svg_becomes_an_image():
    encoded = re.fullmatch('<img src=".*,(.*)">', body('<svg><rect width="50%25"/></svg>'))[1]
    assert b'<rect width="50%25"/>' in base64.b64decode(encoded)


def test_optional_end_tags_do_not_count_as_nesting():
    assert body("<table>" + "<tr><td><b>x<td><p>y" * 100 + "</table>").count("<td>") == 200


def test_stray_content_in_a_table_gets_a_cell():
    assert body("<table>a<tr><b>b</b></table>") == (
        "<table><tbody><tr><td>a</td></tr><tr><td><b>b</b></td></tr></tbody></table>"
    )


def test_a_table_with_too_many_styles_is_shown_without_them():
    result = check_bundle({"text/html": f"<style>{'b,' * 200_000}b{{color:red}}</style><b>x</b>"})
    assert result.data["text/html"].startswith("<section")
    assert "styles past the limit" in result.omitted[0]


def test_misnesting_cannot_close_the_box_or_multiply_the_output():
    assert body("<li><div><li>x</div></section>y") == "<li><div></div></li><li>x</li>y"
    source = "<p>" + f'<b title="{"x" * 900}"><i>' * 25 + "<div>x</div>" * 500
    assert len(body(source)) < 2 * len(source)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("<div>" * 100_000, "nested over 64"),
        ("<div><!--</div>-->" * 1000, "nested over 64"),
        ("x" * 16_000_001, "over 16 MB"),
        ("<!>" * 200_001, "over 200,000 tags"),
        ("&" * 1_000_001, "markup characters"),
        ("<img>" * 10_001, "over 10,000 images"),
        ("°" * 100_000, "very long text"),
    ],
    ids=["deep", "deep-in-disguise", "long", "many", "entities", "images", "rescanned"],
)
def test_html_past_a_limit_gives_way_to_its_text(source, named):
    result = check_bundle({"text/html": source, "text/plain": "text"})
    assert result.data == {"text/plain": "text"}
    assert named in result.omitted[0]


_PIECES = """
<div> </div> <p> </p> <table> </table> <tr> <td> <li> <b> </b> <a <img <svg> </svg> <math> <style>
</style> <pre> </pre> <code> <br> <!-- --> <section> </section> <noscript> style=" href= src= " ' >
url( ) { } b ; : , + color:red $ \\href &#92;href &lt; \x00 \n
"""


def test_any_tag_soup_comes_out_inert():
    source, pieces = random.Random(0), [*_PIECES.split(), " ", "\n"]
    for _ in range(150):
        soup = "".join(source.choices(pieces, k=source.randint(8, 40)))
        check_bundle({"text/html": soup})
        check_bundle({"text/markdown": soup})
