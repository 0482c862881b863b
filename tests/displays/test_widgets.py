import itertools
from types import SimpleNamespace

import pytest

from nb_sandbox.displays import widgets
from nb_sandbox.displays.omissions import Omissions


@pytest.mark.parametrize(
    ("model", "key", "item"),
    [
        ("OutputModel", "outputs", {"data": {"text/markdown": "*a*"}}),
        ("ColorsInputModel", "value", "red"),
    ],
)
def test_a_list_of_slow_items_is_given_up(monkeypatch, model, key, item):
    # By this clock, each item takes a second.
    clock = SimpleNamespace(thread_time=itertools.count().__next__)
    monkeypatch.setattr(widgets, "time", clock, raising=False)
    omissions = Omissions()

    def clean(count):
        cleaner = widgets.StateCleaner(model, SimpleNamespace(view=str), omissions, old_page=False)
        return cleaner.clean({key: [item] * count})

    assert len(clean(3)[key]) == 3 and not omissions.kinds
    assert clean(100) == {}
    assert omissions.kinds == ["a widget's contents that take too long to check"]
