import pytest

from .checks import check_bundle


@pytest.mark.parametrize(
    "source",
    [
        r"$\displaystyle \int\limits_{0}^{\infty} \frac{\sin{\left(x \right)}}{\sqrt{x}}\, dx$",
        r"$\left[\begin{array}{c|c}1 & \operatorname{erf}\\2 & \mathbb{R}\end{array}\right]$",
        r"\begin{cases} x & \text{for}\: x < 0 \\\color{red}{0} & \text{otherwise} \end{cases}",
    ],
)
def test_ordinary_maths_is_unchanged(source):
    result = check_bundle({"text/latex": source})
    assert (result.data, result.notices) == ({"text/latex": source}, ())


@pytest.mark.parametrize(
    "maths",
    [
        *(rf"\{name}{{x}}{{y}}" for name in ("href", "style", "class", "cssId", "data", "require")),
        *(
            rf"\{name}{{x}}"
            for name in ("def", "let", "newcommand", "definecolor", "label", "input")
        ),
        r"\DeclareMathOperator{\sin}{cos}",
        r"\unicode[a;color:red]{65}",
        r"\color{red;position:fixed}",
        r"\begin{array}{>{\le}c}t\end{array}",
        r"\begin{tikzpicture}",
        r"\\\href{x}{y}",
    ],
)
def test_other_commands_are_shown_as_source_wherever_they_stand(maths):
    source = f"${maths}$"
    result = check_bundle({"text/latex": source, "text/plain": "<Math object>"})
    assert result.data == {"text/plain": source}
    assert "LaTeX that uses \\" in result.omitted[0]
    for mime in ("text/html", "text/markdown"):
        assert "<code>$\\" in check_bundle({mime: source}).data["text/html"]


@pytest.mark.parametrize("source", [r"$<br>\href{x}{y}<br>$", r"$\hr<!-- --><wbr>ef{x}{y}$"])
def test_a_formula_is_judged_whole_across_what_mathjax_reads_through(source):
    assert "<code>$" in check_bundle({"text/html": source}).data["text/html"]


def test_code_is_left_alone():
    result = check_bundle({"text/html": r"<pre><b>$a \href $b \\n</b></pre>"})
    assert r"<b>$a \href $b \\n</b>" in result.data["text/html"]
    assert result.notices == ()


def test_latex_is_not_markup_to_a_reader_of_html_markdown_or_tex():
    result = check_bundle({"text/latex": r"a<b ![x](u) ^^5c \\href"})
    assert result.data == {"text/latex": r"a< b ! [x](u) ^ ^5c \\ href"}


def test_latex_behind_a_table_needs_no_notice():
    result = check_bundle({"text/html": "<table></table>", "text/latex": r"\begin{tabular}"})
    assert (list(result.data), result.notices) == (["text/html"], ())
