import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from nb_sandbox.errors import TransferError
from nb_sandbox.protocol import disk
from nb_sandbox.storage import checkpoint_file
from nb_sandbox.storage.chunks import Chunks
from tests.conftest import settings_for
from tests.support import scope
from tests.support.waiting import KILLED, press_interrupt

SETUP = """
import numpy as np, threading
class Point:
    def norm(self):
        return scale
def scaled(x):
    return x * scale
scale, point, array = 2, Point(), np.arange(3)
same, holder = array, [array]
lock, file, lazy = threading.Lock(), open('log', 'w'), (i for i in [1])
"""


@pytest.mark.core
def test_a_checkpoint_brings_everything_back_in_another_kernel(make):
    box = make("saved")
    box.shell("mkdir d; cd d; echo 1 > f; ln -s /etc l; echo 2 > ~/g; export A=3; hi() { echo 4; }")
    box.run(SETUP).check()
    saved = box.save("first try")
    assert set(saved.skipped) == {"lock", "file", "lazy"} and "array" in saved.variables
    box.shell("echo changed > f; touch extra; export A=0 B=0; cd /tmp")
    box.stop()
    box = make("saved")
    assert [each.label for each in box.checkpoints()] == ["first try"]
    assert box.load("first try").skipped == saved.skipped
    assert box.shell("cat f ~/g; echo $A$B; hi; ls").stdout == "1\n2\n3\n4\nf\nl\nlog\n"
    result = box.run(
        "scale = 3; array += 1\n"
        "scaled(1), point.norm(), isinstance(point, Point), same is holder[0] is array"
    )
    assert (result.value_repr, result.state_lost) == ("(3, 3, True, True)", False)


def test_a_fork_is_independent(make_one):
    box = make_one()
    box.run("items = [1]; open('f', 'w').write('one')").check()
    with box.fork() as copy:
        copy.run("items.append(2); open('f', 'a').write('two')").check()
        assert (copy.get("items"), copy.read_file("f")) == ([1, 2], b"onetwo")
    assert (box.get("items"), box.read_file("f"), box.checkpoints()) == ([1], b"one", [])


def test_a_save_that_is_cut_short_leaves_the_last_one_whole(make_one, monkeypatch):
    box = make_one()
    box.run("x = 1")
    box.save("x")
    box.run("x = 2")
    stored = set(box._runtime.store.checkpoints.rglob("*"))

    def cut(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Chunks, "sync", cut)
        with pytest.raises(KeyboardInterrupt):
            box.save("x")
    assert box.get("x") == 2
    assert set(box._runtime.store.checkpoints.rglob("*")) == stored
    box.load("x")
    assert box.get("x") == 1


def test_a_missing_damaged_or_newer_checkpoint_changes_nothing(make_one):
    box = make_one()
    box.write_file("f", "precious")
    box.run("x = 1")
    box.save("good")
    folder = box._runtime.store.checkpoints
    data = (folder / "good.zip").read_bytes()
    (folder / "short.zip").write_bytes(data[:-30])
    box.write_file("g", "fragile")
    box.save("flipped")
    [chunk] = [path for path in folder.glob("chunks/*") if b"fragile" in path.read_bytes()]
    chunk.write_bytes(chunk.read_bytes().replace(b"fragile", b"fragine"))
    with zipfile.ZipFile(folder / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": checkpoint_file.FORMAT + 1}))
    for label, cause in [
        ("god", "Did you mean 'good'"),
        ("../good", "can't be a label"),
        ("short", "damaged"),
        ("flipped", "damaged"),
        ("newer", "Upgrade"),
    ]:
        with pytest.raises(TransferError, match=cause):
            box.load(label)
    assert (box.get("x"), box.read_file("f")) == (1, b"precious")


@pytest.mark.core
def test_what_format_1_stored_still_opens(make_one, tmp_path):
    """The folder was written by the first release. Never regenerate it: add one for each format."""
    shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path / "state")
    box = make_one("stored", state_dir=tmp_path / "state").start(resume=True)
    assert box.shell("echo $PWD $STAGE; cat f; hi").stdout == "/workspace/d later\nlater\nhi\n"
    assert box.load("first").skipped == {}
    assert box.shell("echo $PWD $STAGE; cat f ~/g").stdout == "/workspace/d first\nfirst\nhome\n"
    assert box.run("numbers, same is numbers, array.sum().item()").value_repr == "([1, 2], True, 3)"


@pytest.mark.core
def test_what_format_2_stored_still_opens(make_one):
    """Never regenerate the folder."""
    box = make_one().start()
    shutil.copytree(
        Path(__file__).parents[1] / "stored/checkpoint-2", box._runtime.store.checkpoints
    )
    assert list(box.load("second").skipped) == ["lock"]
    assert box.shell("echo $PWD $STAGE; cat f ~/g").stdout == "/workspace/d second\nsecond\nhome\n"
    result = box.run(
        "array += 1\n"
        "(left[0] is right[0], view[:2].tolist(), randint.__self__ is random._inst, log.closed,"
        " table is helper.table, table)"
    )
    assert result.value_repr == "(True, [1, 3], True, True, True, {'a': 1})"


@pytest.mark.core
def test_what_format_3_stored_still_opens(make_one):
    """Never regenerate the folder. Its sandbox had a project, of which it had changed one file."""
    box = make_one().start()
    shutil.copytree(
        Path(__file__).parents[1] / "stored/checkpoint-3", box._runtime.store.checkpoints
    )
    assert box.load("third").skipped == {}
    assert box.shell("echo $STAGE; cat notes.txt ~/g").stdout == "third\nthird\nhome\n"
    result = box.run(
        "logging.info(numbers)\n"
        "print(random.random(), np.random.rand(1), decimal.Decimal(1) / 3)\n"
        "warnings.warn(str(pd.options.display.max_rows))"
    )
    assert (result.stdout, result.stderr) == ("0.8444218515250481 [0.42] 0.333\n", "<[1, 2]>\n")
    assert (result.error.name, result.error.message) == ("UserWarning", "7")


ORDINARY = """
import dataclasses, enum, functools, random, sqlite3, sys, types, typing, urllib.request
from os import environ
from random import randint
import duckdb, matplotlib.pyplot as plt, numpy as np, pandas as pd, polars as pl
from numpy.random import rand
sys.path.insert(0, '/workspace/lib'); sys.path.append('/tmp')
import helper, fleeting
from helper import table
table['a'] = 1
thing, passing = helper.Thing(), fleeting.Thing()
made = sys.modules['made'] = types.ModuleType('made'); made.x = 5
sys.modules['alias'] = helper
@functools.lru_cache(8)
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
functions = {'fib': fib}
class Colour(enum.Enum): RED = 1
@dataclasses.dataclass
class Row:
    colour: Colour
    @functools.cached_property
    def name(self): return self.colour.name
Id = typing.NewType('Id', int)
row = Row(Colour.RED)
fig, ax = plt.subplots(); plt.close()
grid = np.arange(6000).reshape(3, -1); column = grid[:, 1]; dates = np.arange(900).astype('M8[D]')
strided = np.arange(200_000.).reshape(-1, 10)[::-1, :3]; fortran = np.asfortranarray(grid)
frame = pd.DataFrame({'a': np.arange(2000)}); lazy_copy = frame[:]
series = frame['a']; shallow = series.copy(deep=False)
polar = pl.DataFrame({'a': [1, 1, 2], 'b': list('xyz')}); polar.group_by('a').len()
with open('log', 'w') as log: pass
database = sqlite3.connect('a.db'); in_memory = sqlite3.connect(':memory:')
in_memory.execute('CREATE TABLE t AS SELECT 1'); duckdb.sql('CREATE TABLE t AS SELECT 2')
class Picky(Exception):
    def __init__(self, a, b): super().__init__(a)
picky = Picky(1, 2)
left = [[1]]; broken = [left[0], [2], (i for i in [1])]; right = [left[0], broken[1]]
np.set_printoptions(precision=2, formatter={'int': lambda n: f'#{n}'}); np.seterr(divide='raise')
pd.set_option('display.max_rows', 7); pd.options.display.float_format = '{:.1f}'.format
pl.Config.set_tbl_rows(3); pl.Config.set_float_precision(0)
plt.style.use('ggplot'); plt.rcParams['figure.figsize'] = 3, 2
np.random.seed(1); random.seed(1); rand(), random.random()
"""
STILL_TRUE = [
    "fib(20) == 6765 and functions['fib'] is fib and fib.cache_info().maxsize == 8",
    "urllib.request.quote(' ') == '%20'",
    "type(thing) is helper.Thing and type(passing) is fleeting.Thing",
    "table is helper.table and table == {'a': 1}",
    "__import__('alias') is helper and __import__('made').x == 5",
    "randint is random.randint and rand is np.random.rand and environ is sys.modules['os'].environ",
    "row == Row(Colour.RED) and dataclasses.asdict(row) and row.name == 'RED' and Id(1) == 1",
    "ax in fig.axes",
    "np.shares_memory(grid, column) and column.tolist() == [1, 2001, 4001]",
    "(strided == np.arange(200_000.).reshape(-1, 10)[::-1, :3]).all()",
    "(fortran == grid).all() and fortran.flags.f_contiguous and str(dates[1]) == '1970-01-02'",
    "not np.shares_memory(frame['a'].values, lazy_copy['a'].values)",
    "not np.shares_memory(series.values, shallow.values) and series.sum() == 1999000",
    "len(polar.group_by('a').len()) == 2",
    "log.closed and log.name == 'log'",
    "in_memory.execute('SELECT * FROM t').fetchall() == [(1,)]",
    "duckdb.sql('FROM t').fetchall() == [(2,)]",
    "left[0] is right[0] and right[1] == [2]",
    "str(np.array([1])) == '[#1]' and str(np.array([1 / 3])) == '[0.33]'",
    "np.geterr()['divide'] == 'raise'",
    "pd.options.display.max_rows == 7 and '0.3\\n' in repr(pd.Series([1 / 3]))",
    "(text := repr(pl.Series([7.25] * 9))).count('7') == 3 and '7.' not in text",
    "plt.rcParams['axes.grid'] and plt.rcParams['figure.figsize'] == [3, 2]",
    "(rand(), random.random()) == (0.7203244934421581, 0.8474337369372327)",
]


@pytest.mark.core
def test_an_ordinary_session_comes_back_and_save_lists_the_rest(make_one):
    box = make_one()
    for path in ("lib/helper.py", "/tmp/fleeting.py"):
        box.write_file(path, "class Thing: pass\ntable = {}")
    box.run(ORDINARY).check()
    box.shell(
        "mkdir closed; echo 1 > closed/f; chmod 0 closed/f; chmod 644 closed; mkfifo pipe;"
        "touch -d 2128-01-01 late"
    ).check()
    saved = box.save("x")
    assert set(saved.skipped) == {"database", "picky", "broken", "/workspace/pipe"}
    assert box.shell("stat -c %a closed; rm /tmp/fleeting.py").stdout == "644\n"
    assert set(box.load("x").skipped) == set(saved.skipped)
    assert [claim for claim in STILL_TRUE if not box.run(f"assert {claim}").success] == []
    look = "stat -c %a closed; chmod -R u+rX closed; cat closed/f; date -r late +%Y"
    assert box.shell(look).stdout == "644\n1\n2128\n"


@pytest.mark.core
def test_a_variable_that_cannot_be_loaded_costs_no_other(make_one):
    box = make_one()
    box.write_file("/tmp/once", "")
    box.run(
        "import os\n"
        "class Fussy:\n"
        "    def __reduce__(self): return os.stat, ('/tmp/once',)\n"
        "first = [Fussy(), [1]]; second = first[1]; third = [first]"
    ).check()
    assert box.save("x").skipped == {}
    box.shell("rm /tmp/once")
    assert set(box.load("x").skipped) == {"first", "third"} and box.get("second") == [1]


@pytest.mark.needs(scope.TIME)
def test_pickling_that_goes_wrong_costs_nothing(make_one, caplog):
    box = make_one(timeout=6)
    box.run(
        "import os, time\n"
        "class Bad:\n"
        "    def __init__(self, act): self.act = act\n"
        "    def __reduce__(self): return self.act() or (list, ())\n"
        "items = [[1]]\n"
        "crashes, hangs = Bad(os.abort), Bad(lambda: time.sleep(99))\n"
        "later = [items[0]]\n"
        "mutates, bomb = Bad(lambda: items.clear()), Bad(lambda: (os.abort, ()))\n"
        "writes = Bad(lambda: (open, ('precious', 'w')))\n"
        "open('precious', 'w').write('kept')"
    ).check()
    saved = box.save("x")
    assert saved.skipped == {
        "crashes": "pickling it crashed Python",
        "hangs": "pickling it took more than 2 s",
        "bomb": "unpickling it crashes Python",
    }
    assert (box.get("items"), box.read_file("precious")) == ([[1]], b"kept")
    assert box.load("x").skipped == saved.skipped
    assert box.run("later[0] is items[0]").value_repr == "True" and "copies" not in caplog.text


@pytest.mark.needs(scope.TIME)
def test_saving_touches_none_of_the_sessions_open_files(make_one):
    box = make_one()
    box.run(
        """
import duckdb
log = open('log', 'w+'); log.write('once')
class Flushing:
    def __reduce__(self): return log.seek(2) and (list, ())
flushing = Flushing()
spilled = duckdb.connect(config={'memory_limit': '10MB', 'threads': 1})
spilled.execute('CREATE TABLE t AS SELECT range i, random() FROM range(1500000)')
"""
    ).check()
    look = "cat log; cksum .tmp/*"
    before = box.shell(look).check().stdout
    assert "moved a part of it to disk" in box.save("x").skipped["spilled"]
    assert box.shell(look).stdout == before
    result = box.run("log.close(); open('log').read(), spilled.sql('FROM t').sum('i').fetchall()")
    assert result.check().value_repr == "('once', [(1124999250000,)])"


@pytest.mark.parametrize("spilled_earlier", [False, True])
@pytest.mark.needs(scope.TIME)
def test_a_duckdb_near_its_memory_limit_is_saved_and_leaves_no_files(make_one, spilled_earlier):
    box = make_one()
    box.run(
        "import duckdb; db = duckdb.connect(config={'memory_limit': '10MB', 'threads': 1})"
    ).check()
    table = "db.execute('CREATE TABLE t AS SELECT range i, random() FROM range({})')"
    if spilled_earlier:
        box.run(table.format(1_500_000) + ".execute('DROP TABLE t')").check()
    box.run(table.format(420_000)).check()
    limit = "db.sql(\"SELECT current_setting('memory_limit')\").fetchall()"
    before = box.shell("find . | sort").check().stdout, box.run(limit).check().value_repr
    assert box.save("x").skipped == {}
    assert (box.shell("find . | sort").stdout, box.run(limit).value_repr) == before
    box.run("db.execute('DROP TABLE t')").check()
    box.load("x")
    assert box.run("db.sql('FROM t').sum('i').fetchall()").value_repr == "[(88199790000,)]"


@pytest.mark.needs(scope.TIME)
def test_there_may_be_very_many_variables(make_one):
    box = make_one()
    box.run("globals().update({f'v{i}': i for i in range(10_001)})")
    box.save("x")
    assert len(box.load("x").variables) == 10_001 and box.get("v10000") == 10_000


@pytest.mark.needs(scope.TIME)
def test_variables_that_fill_the_memory_are_saved_and_loaded(make):
    box = make(memory="256m")
    scope.needs_limits(box, "memory")
    box.run(
        "import numpy as np\n"
        "class Greedy:\n"
        "    def __reduce__(self): return bytes, (b'x' * (600 << 20),)\n"
        "a = np.ones((1_800_000, 9)); X = a[:, :-1]; greedy = Greedy()"
    ).check()
    assert box.save("x").skipped == {"greedy": "pickling it ran out of memory"}
    box.run("a += 1").check()
    box.load("x")
    result = box.run("X.sum().item(), X.base is a")
    assert result.value_repr == "(14400000.0, True)" and "emptied /tmp" in "".join(result.notices)


@pytest.mark.needs(scope.TIME)
def test_save_names_the_variables_whose_sharing_did_not_fit_in_memory(make_one, caplog):
    box = make_one(memory="256m")
    scope.needs_limits(box, "memory")
    box.run(
        "class Keeper:\n"
        "    def __reduce__(self):\n"
        "        self.cache = b'x' * (130 << 20)\n"
        "        return list, ()\n"
        "early = [[1]]; beside = [early[0]]; one, two = Keeper(), Keeper()\n"
        "late = [early[0]]; alone = [[2]]; friend = [alone[0]]; same = early"
    ).check()
    assert box.save("x").skipped == {}
    [warning] = [message for message in caplog.messages if "copies" in message]
    assert warning.startswith("late, same will come back with copies")
    box.load("x")
    result = box.run("beside[0] is early[0], friend[0] is alone[0], late[0] is early[0], late")
    assert result.value_repr == "(True, True, False, [[1]])"


TRAP = """
import os, time
class Trap:
    def __reduce__(self): return exec, ("exec(open('/tmp/act').read())",)
x, trap = 'saved', Trap()
"""
STATE = "echo $PWD $STAGE; cd /workspace; ls -A; cat f ~/g; cd - >/dev/null"


def set_trap(box):
    box.write_file("/tmp/act", "")
    box.shell("echo saved | tee f > ~/g; touch only-saved; export STAGE=saved")
    box.run(TRAP).check()
    box.save("trap")
    box.shell("echo live | tee f > ~/g; rm only-saved; mkdir -m 555 d; cd d; export STAGE=live")
    return box.shell(STATE).stdout


def test_a_load_that_fails_changes_nothing(make):
    box = make(memory="256m")
    before = set_trap(box)
    box.run("x = (i for i in range(9))")
    job = box.shell("sleep 99 >/dev/null 2>&1 & echo $!").stdout.strip()
    acts = [
        ("open('litter', 'w'); import os; os.abort()", TransferError, "crashed"),
        ("b'x' * (600 << 20)", TransferError, "more memory"),
        ("import time; time.sleep(99)", KeyboardInterrupt, None),
    ]
    for count, (act, error, cause) in enumerate(acts):
        box.write_file("/tmp/act", act)
        if error is KeyboardInterrupt:
            threading.Timer(1.5, press_interrupt).start()
        with pytest.raises(error, match=cause):
            box.load("trap")
        result = box.run("next(x)")
        assert (result.value_repr, result.state_lost, result.notices) == (str(count), False, ())
        assert box.shell(STATE).stdout == before
    assert box.shell(f"cut -d' ' -f3 /proc/{job}/stat").stdout == "S\n"
    box.write_file("/tmp/act", "")
    box.load("trap")
    assert box.shell(STATE).stdout == "/workspace saved\nf\nonly-saved\nsaved\nsaved\n"
    assert box.get("x") == "saved" and not box.shell(f"kill -0 {job}").success


def test_a_host_that_is_killed_during_a_load_leaves_the_old_state(make_one):
    box = make_one("killed")
    before = set_trap(box)
    box.stop()
    program = (
        "import os; from nb_sandbox import Sandbox\n"
        f"box = Sandbox('killed', **{settings_for('bubblewrap')}).start(resume=True)\n"
        "box._runtime.running().load_variables = lambda *_: os.kill(os.getpid(), 9)\n"
        "box.load('trap')"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == KILLED
    assert make_one("killed").start(resume=True).shell(STATE).stdout == before


def test_a_load_that_only_the_sandbox_committed_is_finished_by_the_host(make_one):
    box = make_one("committed")
    set_trap(box)
    box.stop()
    program = (
        "import os; from nb_sandbox import Sandbox\n"
        f"box = Sandbox('committed', **{settings_for('bubblewrap')}).start(resume=True)\n"
        "box.write_file('/tmp/act', '')\n"
        "box._parts.project.files_replaced = lambda *_: os.kill(os.getpid(), 9)\n"
        "box.load('trap')"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == KILLED
    box = make_one("committed").start(resume=True)
    assert box.shell(STATE).stdout == "/workspace saved\nf\nonly-saved\nsaved\nsaved\n"


def test_variables_that_fail_to_cross_a_restart_are_kept(make_one):
    box = make_one()
    box.write_file("/tmp/act", "")
    act = "import os; os.path.exists('/tmp/act') or os.abort()"
    box.run(TRAP.replace("exec(open('/tmp/act').read())", act)).check()
    box.write_file("f", "stays")
    with pytest.raises(TransferError, match="kept as the checkpoint 'before-set-"):
        box.configure(env={"A": "1"})
    box.write_file("/tmp/act", "")
    box.load(box.checkpoints()[0].label)
    assert (box.get("x"), box.read_file("f")) == ("saved", b"stays")


def test_unchanged_data_is_stored_once_and_unused_data_goes(make_one):
    box = make_one()
    folder = box._runtime.store.checkpoints

    def used():
        return sum(path.stat().st_size for path in folder.rglob("*"))

    # The bytes and dates of small files decide where chunks end, so both are fixed.
    box.run(
        "import os, numpy as np; random = np.random.RandomState(0)\n"
        "a = [1]; b = random.rand(2_000_000); open('a', 'w').write('1')\n"
        "open('b', 'wb').write(random.bytes(8 << 20))\n"
        "for i in range(400):\n"
        "    open(f'c{i}', 'wb').write(random.bytes(20_000)); os.utime(f'c{i}', (1e9, 1e9))"
    ).check()
    box.save("one")
    first = used()
    box.run("a += range(999); b[1_000_000] = 0; open('a', 'a').write('2' * 999); os.remove('c0')")
    box.save("two")
    assert first > 32e6 and used() - first < 1.6e6
    box.shell("rm b c*")
    box.run("del b")
    with checkpoint_file.reading(folder / "one.zip") as reader:
        box.save("one")
        box.save("two")
        assert sum(map(len, reader.stream("workspace"))) > 16e6
    assert used() < 1e6


def test_drafts_that_a_killed_host_left_are_swept(make_one, tmp_path):
    box, draft = make_one("drafts"), ".nb-sandbox-0123456789abcdef"
    box.shell(f"mkdir d; touch {draft} d/{draft} f; ln -s $PWD/d ~/.nb-sandbox-writing-1").check()
    box.save("x")
    (box._runtime.store.checkpoints / ".nb-sandbox-1-2").touch()
    box.stop()
    box = make_one("drafts")
    assert box.shell("find . ~ -name '.nb-sandbox*'").stdout == ""
    box.save("x")
    assert not list(box._runtime.store.checkpoints.glob(".*"))
    (tmp_path / draft).mkdir()
    with open(tmp_path / f"{draft[:-1]}0", "w") as in_use:
        disk.claim(in_use.fileno())
        box.download("f", tmp_path / "f")
    assert sorted(os.listdir(tmp_path)) == [f"{draft[:-1]}0", "f"]
