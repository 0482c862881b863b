"""A sandbox's widgets in a real JupyterLab."""

import re
from contextlib import suppress

from playwright.sync_api import expect

from tests.browser.test_outputs import until
from tests.displays import hostile_widgets
from tests.support.lab import PANEL

from .view import expect_marks

LESSON = """import ipywidgets as w, matplotlib.pyplot as plt, os

@w.interact(power=(1, 5))
def draw(power=1):
    print("power", power, "in", os.getcwd())
    plt.figure(figsize=(3, 2))
    plt.plot([x ** power for x in range(9)])
    plt.show()
"""


def slide_to(output, power):
    before = output.locator("img").get_attribute("src")
    output.locator(".noUi-handle").press("ArrowRight")
    expect(output).to_contain_text(f"power {power} in /workspace")
    expect(output.locator("img")).not_to_have_attribute("src", before)
    expect(output.locator("img")).to_have_count(1)


def test_a_slider_redraws_a_plot_also_after_a_reload(lab):
    with lab.open([f"%%sandbox\n{LESSON}"]) as notebook:
        slide_to(notebook.run(0), 2)
        notebook.reload()
        slide_to(notebook.output(0), 3)


def test_the_sandboxed_kernels_own_outputs_are_whole_and_live_after_a_reload(lab):
    table = "import pandas as pd\npd.DataFrame({'a': [1.0]}).style.set_properties(color='red')"
    with lab.open([LESSON, table, "1 / 0"], kernel="nb-sandbox") as notebook:
        slide_to(notebook.run(0), 2)
        notebook.run(1), notebook.run(2)
        before = [notebook.saved_outputs(cell) for cell in range(3)]
        notebook.reload()
        expect_marks(notebook, 0, 1, 2)
        assert not notebook.page.evaluate(f"{PANEL}.context.model.dirty")
        assert [notebook.saved_outputs(cell) for cell in range(3)] == before
        expect(notebook.output(1).locator("td")).to_have_css("color", "rgb(255, 0, 0)")
        slide_to(notebook.output(0), 3)


def acts(notebook, listener, header, expected=frozenset()):
    page, seen = notebook.page, set()
    page.on("request", lambda request: seen.update(re.findall(r"canary-([a-z-]+)", request.url)))
    page.evaluate("() => { window.breaches = []; window.breach = (n) => { breaches.push(n); }; }")
    output = notebook.run(notebook.add(header + hostile_widgets.program(listener.url)))
    expect(output.locator(".widget-checkbox")).to_have_count(2)
    # A widget that failed shows its error, as HTML, when it is clicked.
    targets = output.get_by_text("click me").or_(output.locator(".icon-error"))
    targets.evaluate_all("targets => targets.forEach(target => target.click())")
    page.wait_for_timeout(1000)
    probe = f"import ipywidgets; ipywidgets.Label({hostile_widgets.REDEFINED_MATHS!r})"
    formula = notebook.run(notebook.add(probe)).locator("mjx-container")
    seen.update(re.findall(r"canary-([a-z-]+)", formula.text_content()))

    def found():
        return seen | set(page.evaluate("breaches"))

    with suppress(TimeoutError):  # The caller says which are missing.
        until(page, lambda: found() >= expected)
    return found()


def test_hostile_widgets_run_no_script_and_fetch_nothing(lab, listener):
    with lab.open_in_new_tab() as notebook:
        assert acts(notebook, listener, "%%sandbox\n") == set()
        assert listener.paths == []
        # Else the cases would prove nothing.
        names = hostile_widgets.names()
        assert acts(notebook, listener, "", names) == names and listener.paths
