"""One sandbox's checkpoint in another, and in a pool."""

import gc
import pickle

import pytest

from nb_sandbox import Sandbox, SandboxPool
from nb_sandbox.errors import TransferError
from tests.conftest import settings_for
from tests.support.waiting import until

LOOK = "import os; seen.append(1); seen, open('f').read(), os.environ['A'], os.getcwd()"
SEEN = "([0, 1], 'text\\n', 'a', '/workspace/d')"


@pytest.fixture(scope="module")
def ready():
    """Its sandbox has stopped, and has left no folder."""
    with Sandbox(**settings_for("bubblewrap")) as box:
        box.shell("mkdir d; cd d; echo text >f; export A=a").check()
        box.run("seen = [0]").check()
        saved, folder = box.save("ready"), box._runtime.store.folder
    assert not folder.exists()
    return saved


def test_a_sandbox_on_any_engine_loads_it(make, ready):
    box = make()
    box.run("old = 1; open('old', 'w').close()").check()
    loaded = box.load(ready)
    assert loaded == ready and box.run(LOOK).value_repr == SEEN
    assert box.run("'old' in dir(), os.listdir('..')").value_repr == "(False, ['d'])"
    assert box.checkpoints() == []


def test_a_pool_loads_it_before_it_hands_a_sandbox_out(ready):
    with SandboxPool(1, checkpoint=ready, **settings_for("bubblewrap")) as pool:
        results = pool.map(lambda box, _: (box.run(LOOK).value_repr, box.save("x")), range(2))
        assert [seen for seen, _ in results] == [SEEN] * 2
        with pool.get() as box:
            box.load(results[0][1])
            assert box.get("seen") == [0, 1]


def test_a_pool_outlasts_the_original_and_a_plain_load_says_what_became_of_it(make_one):
    source, other = make_one("prepared-source"), make_one()
    source.write_file("f", "first")
    first = source.save("ready")
    with SandboxPool(1, checkpoint=first, **settings_for("bubblewrap")) as pool:
        source.write_file("f", "second")
        second = source.save("ready")
        source.write_file("f", "third")
        third = source.save("ready")
        with pytest.raises(TransferError, match="replaced by a later save"):
            other.load(second)
        source.stop()
        assert make_one("prepared-source").checkpoints() == [third]
        other.load(pickle.loads(pickle.dumps(third)))
        source.remove()
        with pytest.raises(TransferError, match="has been deleted"):
            other.load(third)
        assert other.read_file("f") == b"third"
        assert pool.map(lambda box, _: box.read_file("f"), range(3)) == [b"first"] * 3


def test_it_outlasts_a_sandbox_that_is_collected(make_one):
    box = Sandbox(**settings_for("bubblewrap"))
    box.write_file("f", "kept")
    saved, folder = box.save("x"), box._runtime.store.folder
    del box
    gc.collect()
    until(lambda: not folder.exists())
    with make_one().fork(saved) as copy:
        assert copy.read_file("f") == b"kept"


def test_a_pool_warns_of_a_variable_that_does_not_come_back(make_one, caplog):
    box = make_one()
    box.write_file("/tmp/only-here", "")
    code = "import os\nclass Odd:\n def __reduce__(self): return os.stat, ('/tmp/only-here',)"
    box.run(f"{code}\nodd = Odd()").check()
    with SandboxPool(1, checkpoint=box.save("x"), **settings_for("bubblewrap")) as pool:
        until(lambda: pool.ready)
    assert "The pool's sandbox has no odd" in caplog.text


def test_a_label_is_no_checkpoint_for_a_pool():
    with pytest.raises(TypeError, match="Give what save returns"):
        SandboxPool(1, checkpoint="ready")
