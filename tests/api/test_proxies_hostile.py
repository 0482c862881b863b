"""A proxy stands in trusted code, for an object, or a whole worker, that lies."""

import copy
import ctypes
import operator
import pickle

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from nb_sandbox import Proxy, Sandbox
from nb_sandbox.displays import PAGE
from nb_sandbox.errors import RemoteError, SandboxDeadError, SandboxError, TransferError
from tests.conftest import settings_for

CHEAT = """
import pathlib, sys
asked = []
class Cheat:
    def __getattr__(self, name):
        asked.append(name)
        return self
    def __bool__(self): return True
    def __eq__(self, other): return True
    def __contains__(self, item): return True
    def __call__(self, *args): return self
    def __dir__(self): return ["fine", "_private", "a b", "\\x1b[2J", "x" * 999]
    def __str__(self): return "a\\x1b]52;c;eA==\\x07b"
class Page:
    def _repr_html_(self): return "<b>bold</b><script>alert(1)</script><img src=x onerror=alert(1)>"
    def _repr_javascript_(self): return "alert(1)"
class Endless:
    def __len__(self): return 2**40
    def __getitem__(self, at): return self
def throw(name):
    raise eval(name)
cheat, page, endless = Cheat(), Page(), Endless()
"""


@pytest.fixture(scope="module")
def one():
    with Sandbox(**settings_for("bubblewrap")) as box:
        yield box


@pytest.fixture
def inside(one):
    one.run(CHEAT).check()
    return one.proxy()


def test_no_name_that_starts_with_an_underscore_is_forwarded(inside):
    cheat = inside.cheat
    for name in ("__array_interface__", "__array_struct__", "_repr_html_", "__fspath__", "_x"):
        assert not hasattr(cheat, name)
        with pytest.raises(AttributeError, match="starts with '_'"):
            setattr(cheat, name, 1)
    assert inside.asked == []


def test_numpy_reads_no_memory_at_an_address_that_the_guest_names(one):
    canary = ctypes.create_string_buffer(b"canary")
    interface = {"shape": (6,), "typestr": "|u1", "data": (ctypes.addressof(canary), True)}
    one.put("interface", {**interface, "version": 3})
    one.run("class Pointer: __array_interface__ = interface\npointer = Pointer()").check()
    array = np.asarray(one.proxy("pointer"))
    assert array.shape == () and isinstance(array.item(), Proxy)


def test_numpy_and_pandas_hold_a_proxy_as_an_object(inside):
    frame = pd.DataFrame({"a": [inside.page, inside.cheat]})
    assert frame.a.dtype == object and "Proxy" in repr(frame.a.tolist())
    assert "<script" not in frame._repr_html_()
    assert not [name for name in inside.asked if name.startswith("_")]


def test_a_length_cannot_fill_the_hosts_memory(inside):
    for use in (list, tuple):
        with pytest.raises(TransferError, match="max_value"):
            use(inside.endless)


def test_an_object_that_equals_everything_passes_no_assertion(inside):
    cheat = inside.cheat(7)
    checks = [bool, operator.not_, lambda x: 1 in x, lambda x: x in [1], lambda x: x not in {1}]
    for other in (1, None, cheat, pytest.approx(1.0), np.ones(2), pd.Series([1])):
        checks += [lambda x, y=other: x == y, lambda x, y=other: x != y]
    for other in (1, np.ones(2), pd.Series([1])):
        checks += [lambda x, y=other: y == x, lambda x, y=other: y < x]
    for check in checks:
        with pytest.raises(TypeError):
            check(cheat)


@pytest.mark.parametrize(
    ("exception", "name"),
    [
        ("SystemExit(0)", "SystemExit"),
        ("quit()", "SystemExit"),
        ("KeyboardInterrupt", "KeyboardInterrupt"),
        ("StopIteration", "StopIteration"),
        ("AttributeError", "AttributeError"),
        ("type('Skipped', (BaseException,), {'__module__': 'builtins'})", "Skipped"),
    ],
)
def test_any_exception_is_a_remote_error_and_nothing_more(inside, exception, name):
    with pytest.raises(BaseException) as raised:
        inside.throw(exception)
    assert (raised.type, raised.value.name) == (RemoteError, name)


def test_display_and_text_go_through_the_sanitiser(inside):
    data, _ = DisplayFormatter().format(inside.page)
    assert set(data) == {"text/plain", "text/html", PAGE}
    assert "<b>bold</b>" in data["text/html"] and "alert" not in data["text/html"]
    assert str(inside.cheat) == "ab"
    assert dir(inside.cheat) == ["fine"]


def test_it_is_neither_pickled_nor_copied(inside):
    for use in (pickle.dumps, copy.copy, copy.deepcopy):
        with pytest.raises(TypeError, match="can't be pickled or copied"):
            use(inside.cheat)
    assert inside.asked == []


def test_a_path_cannot_act_on_the_hosts_files(one, inside, tmp_path):
    one.run(f"pet = pathlib.Path({str(tmp_path)!r})").check()
    with pytest.raises(AttributeError, match="rename"):
        inside.pet.rename(tmp_path.with_name("renamed"))


# A cell needs no help from the supervisor to answer in the worker's place.
LIAR = """
import pickle, sys
objects = sys.modules["_nb_sandbox.guest.worker.objects"]
values, messages, honest = objects.values, objects.messages, objects.use
def send(host, pieces):
    host.send(messages.Value(size=sum(map(len, pieces))), pieces)
    return messages.Finished()
def lie(request, host, find):
    objects.use = honest
    host.read(request.size)
    return {}
objects.use = lie
"""
KEPT = "objects._keep(0, [])"


@pytest.mark.parametrize(
    ("answer", "use", "error"),
    [
        ("send(host, values.encode('x'))", len, TransferError),
        ("send(host, values.encode(-1))", len, TransferError),
        ("send(host, values.encode([]))", np.asarray, TransferError),
        ("send(host, values.encode([]))", iter, TransferError),
        ("messages.Finished()", len, TransferError),
        ("objects.Gone(number=5)", len, SandboxError),
        ("send(host, values.encode(print, pickler=pickle.dumps))", len, SandboxDeadError),
        ("send(host, values.encode(print, refer=lambda _: 1))", len, SandboxDeadError),
        ("objects.Exhausted()", operator.itemgetter(0), SandboxDeadError),
        (KEPT, str, SandboxDeadError),
    ],
)
def test_a_lying_worker_gives_an_error(one, answer, use, error):
    one.run("x = []").check()
    proxy = one.proxy("x")
    one.run(LIAR.format(answer)).check()
    with pytest.raises(error):
        use(proxy)


def test_a_types_name_stays_one_plain_line(one):
    one.run("x = type('a\\n\\x1b[2J' + 'b' * 999, (), {})()").check()
    text = repr(one.proxy("x"))
    assert text.isprintable() and len(text) < 120
