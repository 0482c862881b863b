from html.parser import HTMLParser

from nb_sandbox.displays import PAGE, sanitize


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def framed(source):
    return sanitize({"text/html": source}, {}, scripts="framed").data["text/html"]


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


def test_a_page_that_would_grow_too_large_is_refused():
    result = sanitize({"text/html": "<script>" + '"' * 8_000_000}, {}, scripts="framed")
    assert result.data.keys() == {PAGE}
    assert "over 64 MB" in result.omitted[0]
