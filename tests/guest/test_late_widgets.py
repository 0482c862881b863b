"""A widget that is displayed while no cell runs."""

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


@pytest.mark.needs(scope.TIME)
def test_it_comes_with_the_next_cell(tmp_path):
    with running_kernel(settings_for("bubblewrap"), tmp_path) as kernel:
        page = WidgetPage(kernel, "%%sandbox")
        page.run(f"\n{WAITING}")
        page.run(" bash\ntouch /tmp/go; while [ -e /tmp/go ]; do sleep 0.01; done")
        assert "[widget]" in page.run("\npass")
        assert page.state("IntSlider")["value"] == 7
