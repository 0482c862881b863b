import pytest

from nb_sandbox.displays import markdown

from .checks import check_bundle


@pytest.mark.parametrize(
    ("source", "rendered"),
    [
        ("\ufeff# Title\r\n\r\ntext", "<h1>Title</h1>"),
        ("| a |\n|--:|\n| ~~1~~ |", '<td style="text-align:right"><s>1</s></td>'),
        ("```\n<script>\n```", "<pre><code>&lt;script&gt;\n</code></pre>"),
        ("```python\nif x < 1: pass\n```", 'keyword-color , #008000)">if</span> x <span'),
        ("```klingon\nif x < 1\n```", ">if x &lt; 1\n</code>"),
        (
            "- [ ] a\n- [x] b\n- c [x] d",
            '\u2610 a</li>\n<li style="list-style:none">\u2611 b</li>\n<li>c [x]',
        ),
        ("(see https://example.com/a_b?c&d).", 'href="https://example.com/a_b?c&amp;d"'),
        ("www.example.com, <", 'href="http://www.example.com"'),
        ("me@example.com.", 'href="mailto:me@example.com"'),
        ("`https://example.com`", "<code>https://example.com</code>"),
        ("[www.example.com](https://example.org)", '">www.example.com</a></p>'),
        ("$a_1 * b_1 * c < d$", "$a_1 * b_1 * c &lt; d$"),
        ("$$\n\\{x\\} \\\\ y\n$$", "$$\n\\{x\\} \\\\ y\n$$"),
        ("\\begin{align}a &= *b*\\end{align}", "\\begin{align}a &amp;= *b*\\end{align}"),
    ],
)
def test_markdown_is_rendered_and_its_maths_left_for_the_page(source, rendered):
    result = check_bundle({"text/markdown": source})
    assert list(result.data) == ["text/html"]
    assert rendered in result.data["text/html"]
    assert result.notices == ()


def test_a_remote_image_leaves_its_text_and_a_notice():
    result = check_bundle({"text/markdown": "a ![logo](https://example.com/a.png)"})
    assert '<img alt="logo">' in result.data["text/html"]
    assert "an image loaded from a URL" in result.omitted[0]


def test_markdown_that_would_grow_hugely_is_shown_as_source():
    source = f"[r]: https://example.com/{'a' * 20_000}\n\n" + "[r] " * 500
    result = check_bundle({"text/markdown": source})
    assert result.data == {"text/plain": source}
    assert "large or complex" in result.omitted[0]


def test_markdown_that_takes_too_long_is_shown_as_source(monkeypatch):
    monkeypatch.setattr(markdown, "MAX_CPU_SECONDS", 0.02)
    source = "![" * 50_000
    assert check_bundle({"text/markdown": source}).data == {"text/plain": source}
