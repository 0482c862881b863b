"""Values through a real sandbox. The codec's own tests cover each type."""

import dataclasses
import datetime
import decimal
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.client import variables
from nb_sandbox.errors import TransferError
from tests.support.waiting import press_interrupt, until

pytestmark = pytest.mark.core

scalars = st.one_of(
    st.none(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(),
    st.binary(),
    st.datetimes(),
    st.decimals(allow_nan=False),
)
nested = st.recursive(
    scalars, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(scalars, x), max_leaves=8
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(nested)
def test_values_come_back_the_same(box, value):
    box.put("x", value)
    assert repr(box.get("x")) == repr(value)


@pytest.fixture
def common_strings(box):
    """Text has pandas 3's own dtype only where both sides have it."""
    box.run("import pandas").check()
    if int(box.get("pandas.__version__")[0]) < 3 <= int(pd.__version__[0]):
        with pd.option_context("future.infer_string", False):
            yield
    else:
        yield


@pytest.fixture
def same_python(box):
    box.run("import sys; version = tuple(sys.version_info[:2])").check()
    return box.get("version") == sys.version_info[:2]


def test_a_frame_keeps_its_index_and_types_and_is_usable_inside(box, common_strings):
    frame = pd.DataFrame(
        {
            "n": np.arange(300_000),
            "kind": pd.Categorical(["a", "b"] * 150_000, ordered=True),
            "when": pd.Timestamp("2024-03-31", tz="Europe/Paris"),
            "text": "é",
            "exact": decimal.Decimal("1.10"),
        },
        index=pd.date_range(datetime.date(2020, 1, 1), periods=300_000, freq="s", name="at"),
    ).iloc[:20_000]
    box.put("df", frame)
    box.run("df.loc[:, 'n'] += 1").check()
    pd.testing.assert_frame_equal(box.get("df"), frame.assign(n=frame.n + 1))
    assert box.get("df.shape") == frame.shape


def test_functions_and_objects_go_in_but_never_come_out(box, same_python):
    @dataclasses.dataclass
    class Point:
        x: int

    given = {"f": lambda point: point.x + 1, "p": Point(1)}
    if same_python:
        box.put("given", given)
        assert box.run("given['f'](given['p'])").value_repr == "2"
    else:
        with pytest.raises(TransferError, match="need the same Python on both sides"):
            box.put("given", given)
        box.run("given = {'f': lambda: 1}").check()
    with pytest.raises(TransferError, match=r"Can't get 'given'.*function"):
        box.get("given")
    with pytest.raises(TransferError, match=r"Can't put 'lock'.*lock"):
        box.put("lock", threading.Lock())
    with pytest.raises(TransferError, match="Did you mean 'given'"):
        box.get("gievn")


def test_an_object_whose_module_the_sandbox_lacks_is_a_clear_error(box, same_python):
    cause = "No module named 'tests" if same_python else "need the same Python"
    with pytest.raises(TransferError, match=cause):
        box.put("f", [until, bytes(5 << 20)])
    assert box.run("1").success


def test_a_value_past_the_limit_is_refused_and_nothing_is_lost(box):
    box.run("big = bytes(3 << 20); many = [[]] * 300_000").check()
    box.configure(max_value="2m")
    try:
        for name in ("big", "many"):
            with pytest.raises(TransferError, match="max_value"):
                box.get(name)
    finally:
        box.configure(max_value="1g")
    assert len(box.get("big")) == 3 << 20


@pytest.mark.parametrize("way", ["put", "get"])
def test_an_interrupted_transfer_keeps_the_session(box, way):
    box.run("kept = 1; huge = bytes(600 << 20)").check()
    client = box._runtime.ensure()

    def interrupt():
        until(lambda: any(hasattr(call, "channel") for call in client.calls()))
        press_interrupt()

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        box.put("other", bytes(600 << 20)) if way == "put" else box.get("huge")
    thread.join()
    assert box.run("del huge; kept, 'other' in globals()").value_repr == "(1, False)"


def test_only_the_names_that_python_sets_are_left_out_of_a_checkpoint(make_one):
    box = make_one()
    box.run("import warnings; warnings.warn('x'); __n: int = 1; __version__ = '2'").check()
    box.run("'A text.'").check()
    assert set(box.save("x").variables) == {"warnings", "__n", "__version__"}
    box.load("x")
    assert box.run("__n, __version__").value_repr == "(1, '2')"


def test_a_value_with_no_summary_is_still_listed(make_one):
    box = make_one()
    box.run("odd = type('Odd', (), {'__module__': None})(); n = 1").check()
    with box._runtime.worker() as client:
        listed = variables.summarize(client).variables
    assert [variable.name for variable in listed] == ["odd", "n"]


def test_a_sqlite_database_that_gives_text_as_bytes_is_saved(make_one):
    box = make_one()
    box.run("import sqlite3; db = sqlite3.connect(':memory:'); db.text_factory = bytes").check()
    box.run("db.execute(\"CREATE TABLE t AS SELECT 'a'\");").check()
    assert box.save("x").skipped == {}
    box.load("x")
    assert box.run("db.execute('SELECT * FROM t').fetchall()").value_repr == "[(b'a',)]"
