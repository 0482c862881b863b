"""A sandbox's widgets in a real JupyterLab."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.browser.test_outputs import until
from tests.displays import hostile_widgets

LESSON = """import ipywidgets as w, matplotlib.pyplot as plt, os

@w.interact(power=(1, 5))
def draw(power=1):
    print("power", power, "in", os.getcwd())
    plt.figure(figsize=(3, 2))
    plt.plot([x ** power for x in range(9)])
    plt.show()
"""


@pytest.mark.parametrize("kernel", ["python3", "nb-sandbox"])
def test_a_slider_redraws_a_plot_also_after_a_reload(lab, kernel, tmp_path):
    header = "%%sandbox\n" if kernel == "python3" else ""
    with lab.open([header + LESSON], kernel) as notebook:
        output = notebook.run(0)
        for power in (2, 3):
            before = output.locator("img").get_attribute("src")
            output.locator(".noUi-handle").press("ArrowRight")
            expect(output).to_contain_text(f"power {power} in /workspace")
            expect(output.locator("img")).not_to_have_attribute("src", before)
            expect(output.locator("img")).to_have_count(1)
            if power == 2:
                notebook.reload()
        notebook.screenshot(tmp_path / "slider.png")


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
    with lab.open() as notebook:
        assert acts(notebook, listener, "%%sandbox\n") == set()
        assert listener.paths == []
        # Else the cases would prove nothing.
        names = hostile_widgets.names()
        assert acts(notebook, listener, "", names) == names and listener.paths
