"""Widgets whose state the worker must send outside the cell that made them."""

import pytest

from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import running_kernel
from tests.support.widgets import WidgetPage

WAITING = """
import ipywidgets, os, threading, time
def show_when_told():
    while not os.path.exists("/tmp/go"):
        time.sleep(0.01)
    display(ipywidgets.IntSlider(7)); os.remove("/tmp/go")
threading.Thread(target=show_when_told).start()"""


pytestmark = pytest.mark.needs(scope.TIME)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with running_kernel(settings_for("bubblewrap"), tmp_path_factory.mktemp("page")) as kernel:
        yield WidgetPage(kernel, "%%sandbox")


def test_a_widget_that_is_displayed_between_cells_comes_with_the_next(page):
    page.run(f"\n{WAITING}")
    page.run(" bash\ntouch /tmp/go; while [ -e /tmp/go ]; do sleep 0.01; done")
    assert "[widget]" in page.run("\npass")
    assert page.state("IntSlider")["value"] == 7


def test_a_box_with_a_closed_child_and_layout_comes_back_after_an_undo(page):
    page.run(
        "\nimport ipywidgets as w; gone, kept = w.Text(), w.Label('1'); box = w.VBox([gone, kept])"
    )
    page.run("\ndisplay(box); gone.close(); box.layout.close()")
    page.run("\nkept.value = '2'")
    page.kernel.ok("%sandbox undo")
    page.run("\nkept.value += '3'")
    assert page.state("Label")["value"] == "13"


def test_an_output_keeps_every_line_through_a_crash(page):
    def lines():
        return [output["text"] for output in page.state("Output")["outputs"]]

    page.run("\nimport ctypes, ipywidgets as w; out = w.Output(); display(out)")
    captured = {"output_type": "stream", "name": "stdout", "text": "captured"}
    page.set(page.find("Output"), outputs=[captured])
    page.run("\nout.append_stdout('a'); out.append_stdout('b'); ctypes.string_at(0)")
    page.run("\nout.append_stdout('after')")
    page.until(lambda: lines()[-1:] == ["after"])
    assert lines() == ["captured", "a", "b", "after"]
