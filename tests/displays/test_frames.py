from html.parser import HTMLParser

import pytest

from nb_sandbox.displays import sanitize


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def framed(source):
    return sanitize({"text/html": source}, {}, interactive_html=True).data["text/html"]


def test_a_page_arrives_whole_two_sandboxed_frames_down():
    source = '"></iframe><script>a && "&amp;" < 1</script>'
    (box, _), (tag, outer) = elements(framed(source))
    (_, policy), (style, _), (_, inner) = elements(outer["srcdoc"])
    assert (box, tag, style) == ("div", "iframe", "style")
    assert outer["sandbox"] == inner["sandbox"] == "allow-scripts"
    assert "frame-src 'none'" in policy["content"]
    assert inner["srcdoc"].endswith(source)


def test_a_table_needs_no_frame():
    assert "<iframe" not in framed("<table><tr><td>1</table>")


@pytest.mark.parametrize(("asked", "given"), [("300", 300), ("999999", 2000), ("1;top:0", 480)])
def test_a_page_chooses_its_height_within_a_limit(asked, given):
    html = framed(f'<meta name="frame-height" content="{asked}"><script></script>')
    assert elements(html)[0][1]["style"].startswith(f"height:{given}px;")


def test_a_page_that_would_grow_too_large_is_refused():
    result = sanitize({"text/html": "<script>" + '"' * 8_000_000}, {}, interactive_html=True)
    assert result.data == {}
    assert "over 64 MB" in result.omitted[0]
