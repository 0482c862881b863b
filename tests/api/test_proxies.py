"""What a proxy does, and how long it lasts."""

import gc
import pathlib
import threading

import numpy as np
import pytest

from nb_sandbox import AsyncSandbox, Proxy, Sandbox
from nb_sandbox.errors import (
    CellError,
    PolicyError,
    RemoteError,
    SandboxError,
    StaleProxyError,
    TransferError,
)
from tests.conftest import settings_for

CLASSES = """
import ctypes, pathlib, sys, weakref
alive = weakref.WeakSet()
class Account:
    def __init__(self, owner="ann"):
        self.owner, self.entries = owner, {}
        alive.add(self)
    def __len__(self): return len(self.entries)
    def __iter__(self): return iter(self.entries.values())
    def __getitem__(self, key): return self.entries[key]
    def __setitem__(self, key, value): self.entries[key] = value
    def __delitem__(self, key): del self.entries[key]
    def __str__(self): return f"Account of {self.owner}"
    def owners(this, others, self=None): return [each.owner for each in [*others["all"], *self]]
def count(): yield from (1, Account("bob"), None)
def evaluate(code): return eval(code)
def crash(): ctypes.string_at(0)
account = Account()
"""


@pytest.fixture(scope="module")
def one():
    with Sandbox(**settings_for("bubblewrap"), recover=True) as box:
        yield box


@pytest.fixture
def inside(one):
    one.run(CLASSES).check()
    return one.proxy()


@pytest.mark.core
def test_attributes_items_and_calls_are_answered_inside(box):
    box.run(CLASSES).check()
    account, inside = box.proxy("account"), box.proxy()
    assert (account.owner, str(account), len(account)) == ("ann", "Account of ann", 0)
    assert repr(account) == "<Proxy of account (Account)>"
    bob = inside.Account(owner="bob")
    account.owner, account["n"], account["bob"] = "amy", (1, 2.5), bob
    assert box.get("account.owner") == "amy" and account["n"] == (1, 2.5)
    assert [type(each).__name__ for each in account] == ["tuple", "Proxy"]
    assert account.owners({"all": [bob] * 30}, self=(account,)) == ["bob"] * 30 + ["amy"]
    box.put("same", [bob])
    assert box.run("same[0] is account['bob']").value_repr == "True"
    del account["n"], account.owner
    assert len(account) == 1 and not hasattr(account, "owner")
    numbers = inside.count()
    assert next(numbers) == 1 and next(numbers).owner == "bob" and list(numbers) == [None]
    assert box.proxy("sys.path")[:1] == box.get("sys.path")[:1]


def test_it_has_only_the_abilities_of_its_object(inside):
    assert callable(inside.count) and not callable(inside.account)
    for use in (len, iter, next, lambda proxy: proxy[0]):
        with pytest.raises(TypeError):
            use(inside.count)


def test_data_comes_as_a_copy_unless_it_is_asked_for_by_name(one, inside):
    one.run("import numpy; grid = numpy.eye(3); mixed = [1, account]").check()
    assert type(inside.grid) is np.ndarray and isinstance(inside.mixed, Proxy)
    grid = one.proxy("grid")
    assert isinstance(grid, Proxy) and grid[..., :1].tolist() == [[1], [0], [0]]
    assert np.asarray(grid, int).tolist() == np.eye(3).tolist()
    assert inside.evaluate("[pathlib.Path('/a')]") == [pathlib.PurePosixPath("/a")]


def test_an_exception_has_its_name_message_and_traceback(inside):
    with pytest.raises(RemoteError, match=r"^KeyError: 'nothing'") as raised:
        inside.account["nothing"]
    assert (raised.value.name, raised.value.message) == ("KeyError", "'nothing'")
    assert "self.entries[key]" in raised.value.traceback
    assert "_nb_sandbox" not in raised.value.traceback
    with pytest.raises(RemoteError, match="no attribute 'ownr'") as raised:
        _ = inside.account.ownr
    assert raised.value.name == "AttributeError"


def test_mistakes_get_clear_errors(one, inside, make_one):
    with pytest.raises(TransferError, match="Did you mean 'account'"):
        one.proxy("acount")
    with pytest.raises(TransferError, match=r"Account.*use it in place, with proxy\('account'\)"):
        one.get("account")
    with pytest.raises(TransferError, match=r"arguments for __main__.Account\(\.\.\.\).*lock"):
        inside.Account(threading.Lock())
    with pytest.raises(TransferError, match="belongs to another sandbox"):
        make_one().put("x", inside.account)
    with pytest.raises(PolicyError, match="allow_commands"):
        make_one(allow_commands=["ls"]).proxy()


def test_calls_print_use_tools_and_keep_to_the_limits(one, inside, capsys):
    one.expose(lambda: 7, "seven")
    one.run("import time")
    assert (
        inside.evaluate(r"print('a\x1b]0;title\x07b') or print('c', file=sys.stderr) or seven()")
        == 7
    )
    assert capsys.readouterr() == ("ab\n", "c\n")
    policy = one.policy
    one.configure(timeout=0.5, max_value="1m", max_output="1k")
    try:
        with pytest.raises(CellError, match=r"Stopped after 0\.5 s") as raised:
            inside.evaluate("time.sleep(60)")
        assert raised.value.result.timed_out
        one.configure(timeout=60)
        with pytest.raises(TransferError, match="max_value"):
            inside.evaluate("bytes(2 << 20)")
        inside.evaluate("print('x' * 4999)")
    finally:
        one.configure(policy)
    out, err = capsys.readouterr()
    assert out == "x" * 1024 and "3,976 characters" in err
    assert inside.account.owner == "ann"


def test_a_proxy_holds_its_object_until_it_is_dropped(one, inside):
    def alive():
        gc.collect()
        return one.run("sorted(each.owner for each in alive)").value_repr

    account, others = inside.account, [inside.Account(name) for name in "bc"]
    one.run("account = None")
    assert account.owner == "ann" and alive() == "['ann', 'b', 'c']"
    del account, others[0]
    assert alive() == "['c']"
    one.undo()
    assert alive() == "['c']"
    others.clear()
    alive()
    one.undo(2)
    assert alive() == "[]"


def test_it_survives_a_crash_and_an_undo_that_bring_its_object_back(one, inside):
    older = inside.account
    one.run("account.owner = 'amy'")
    newer = inside.Account("bob")
    with pytest.raises(CellError, match="SIGSEGV"):
        inside.crash()
    assert (older.owner, newer.owner) == ("amy", "bob")
    one.undo()
    made_since = [inside.Account("cy") for _ in range(3)]
    assert older.owner == "ann" and made_since[0].owner == "cy"
    with pytest.raises(StaleProxyError, match=r"__main__.Account\(\.\.\.\) has outlived"):
        _ = newer.owner
    with pytest.raises(StaleProxyError, match=r"__main__.Account\(\.\.\.\) has outlived"):
        older["x"] = [newer]
    with pytest.raises(TransferError, match="outlived"):
        one.put("x", newer)


def test_it_never_points_at_another_object(make_one):
    box = make_one(recover=False)
    endings = {
        "restart": box.restart,
        "reset": box.reset,
        "load": lambda: (box.save("a"), box.load("a")),
        "crash": lambda: box.run("import ctypes; ctypes.string_at(0)"),
    }
    box.run("x = [1]")
    for end in endings.values():
        old = box.proxy("x")
        end()
        box.run("x = [2]")
        new = box.proxy("x")
        for use in (old.__len__, lambda: new.append(old)):  # noqa: B023
            with pytest.raises(StaleProxyError, match="The proxy of x has outlived its object"):
                use()
        assert list(new) == [2]
    box.stop()
    with pytest.raises(StaleProxyError):
        new[0]
    assert not box._runtime.running()


def test_it_does_not_outlast_a_rescue(make_one):
    box = make_one(recover=True)
    box.run("import threading, time; x = [1]")
    box.run("threading.Thread(target=time.sleep, args=[60], daemon=True).start()")
    old = box.proxy("x")
    box.run("import ctypes; ctypes.string_at(0)")
    assert box.get("x") == [1]
    with pytest.raises(StaleProxyError):
        old[0]


def test_it_keeps_its_sandbox_running():
    box = Sandbox(**settings_for("bubblewrap"))
    box.run("x = [1]")
    proxy = box.proxy("x")
    del box
    gc.collect()
    assert proxy[0] == 1
    proxy._nb_box.stop()


async def test_an_async_proxy_is_awaited():
    async with AsyncSandbox(**settings_for("bubblewrap")) as box:
        (await box.run(CLASSES)).check()
        inside, account = await box.proxy(), await box.proxy("account")
        bob = await inside.Account("bob")
        assert await inside.account.owner == "ann" and await inside.sys.version_info[0] == 3
        assert await account.owners({"all": [bob]}, self=[]) == ["bob"]
        first, second, third = [each async for each in await inside.count()]
        assert (first, await second.owner, third) == (1, "bob", None)
        assert [each async for each in account.owner] == ["a", "n", "n"]
        with pytest.raises(RemoteError, match="KeyError"):
            await account["x"]
        for mistake, fix in ((bool, "true"), (list, "async for")):
            with pytest.raises(TypeError, match=fix):
                mistake(account)
        with pytest.raises(TypeError, match=r"Await <AsyncProxy of account\.owner>"):
            await inside.Account(account.owner)

        async def again():
            return await account.owner

        box.expose(again)
        with pytest.raises(SandboxError, match="waiting for this callback"):
            (await box.run("again()")).check()


def test_hasattr_takes_any_kind_of_attribute_error_for_a_no(box):
    box.run(
        "class NotFitted(ValueError, AttributeError): pass\n"
        "class Model:\n    @property\n    def weights(self): raise NotFitted\n"
        "unfitted = Model()"
    ).check()
    assert not hasattr(box.proxy("unfitted"), "weights")
