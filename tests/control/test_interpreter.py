"""Summaries of variables, and pages of tables, from a real sandbox."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nb_sandbox.control import interpreter
from nb_sandbox.control.commands import Context
from tests.conftest import sandbox_maker, settings_for
from tests.support.waiting import until

SECRET = "s3cr3t-" + "0123456789abcdef" * 50
PRELUDE = """
import collections, dataclasses, datetime as dt, decimal, enum, fractions
import os, pathlib, re, sys, time
import numpy as np, pandas as pd, polars as pl
touched = []
def touch(*args, **named):
    touched.append(sys._getframe(1).f_globals['__name__'])
    raise RuntimeError
def nosy(base, *names):
    methods = "__repr__ __str__ __len__ __iter__ __getitem__ __getattr__".split()
    return type("Nosy", (base,), dict.fromkeys(names or methods, touch))
"""


@pytest.fixture(scope="module")
def box():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORWARDED", SECRET)
        for make in sandbox_maker(settings_for("bubblewrap")):
            made = make(forward_env=["FORWARDED"], recover=True)
            made.run(PRELUDE).check()
            yield made


def listed(box):
    return {each.name: each for each in interpreter.variables(Context(box)).value.variables}


def page(box, name="x", **wanted):
    return interpreter.page(Context(box), name, **wanted).value


def lines(found):
    """The headings, and then each row."""
    columns = [*found["index"], *found["body"]]
    rows = zip(*([each["name"], *each["cells"]] for each in columns), strict=True)
    return ["|".join(row) for row in rows]


PLAIN = {
    "None": "None",
    "True": "True",
    "1 << 300": "a number of 301 bits",
    "'a\\nb'": "'a\\nb'",
    "'x' * 10**7": "'" + "x" * 118 + "…",
    "range(3)": "range(0, 3)",
    "[1, 'a', (2.5,)]": "3 items: [1, 'a', (2.5,)]",
    "[]": "[]",
    "collections.Counter('aab')": "2 items: {'a': 2, 'b': 1}",
    "(lambda a: (a.append(a), a)[1])([])": "1 item: [[[[…]]]]",
    "dt.date(2024, 2, 29)": "2024-02-29",
    "dt.datetime(2024, 2, 29, 12, tzinfo=dt.timezone.utc)": "2024-02-29 12:00:00+00:00",
    "dt.timedelta(hours=25)": "1 day, 1:00:00",
    "pathlib.Path('/a') / 'b'": "/a/b",
    "decimal.Decimal('1.10')": "1.10",
    "fractions.Fraction(1, 3)": "1/3",
    "re.compile('a+')": "a+",
    "enum.Enum('Colour', 'RED').RED": "Colour.RED",
    "enum.IntEnum('Size', 'BIG').BIG": "Size.BIG",
    "dataclasses.make_dataclass('Point', 'xy')(1, [2])": "Point(x=1, y=[2])",
    "KeyError('a')": "KeyError('a')",
    "lambda a, *b, c, **d: 0": "<lambda>(a, *b, c, **d)",
    "{1: 2}.keys()": "1 item: [1]",
    "open(os.devnull)": "/dev/null",
    "pathlib.Path().exists": "exists",
    "dict": "class dict",
    "os": "os",
}
OF_LIBRARIES = {
    "np.float32(0.1)": "0.1",
    "np.float64(0.5)": "0.5",
    "np.int8(3)": "3",
    "np.bool_(True)": "True",
    "np.datetime64('2024-02-29')": "2024-02-29",
    "np.array(7)": "7",
    "np.dtype('f4')": "float32",
    "np.eye(2)": "2 x 2, float64: [[1.0, 0.0], [0.0, 1.0]]",
    "pd.Timestamp('2024-02-29 00:00:00.000000001')": "2024-02-29 00:00:00.000000001",
    "pd.NaT": "NaT",
    "pd.DataFrame({'a': range(1000), 2: 0})": "1,000 x 2: 'a', 2",
    "pd.Series([1, 2])": "2, int64: [1, 2]",
    "pd.Index(['a', 'b'], dtype=object)": "2, object: ['a', 'b']",
    "pl.DataFrame({'a': [1]})": "1 x 1: 'a'",
    "pl.Series([1, None])": "2, Int64: [1, None]",
    "pl.LazyFrame({'a': [1]}).map_batches(touch)": "not collected",
}


def summaries(box, values):
    box.run("\n".join(f"v{n} = {code}" for n, code in enumerate(values))).check()
    found = listed(box)
    return {code: found[f"v{n}"].summary for n, code in enumerate(values)}


@pytest.mark.core
def test_the_standard_librarys_values_have_summaries(make):
    box = make()
    box.run(PRELUDE.replace("import numpy", "# ")).check()
    assert summaries(box, PLAIN) == PLAIN


def test_the_libraries_values_have_summaries(box):
    assert summaries(box, OF_LIBRARIES) == OF_LIBRARIES
    tables = [code for n, code in enumerate(OF_LIBRARIES) if listed(box)[f"v{n}"].is_table]
    assert [code.partition("(")[0] for code in tables] == [
        *("np.array", "np.eye", "pd.DataFrame", "pd.Series", "pl.DataFrame", "pl.Series")
    ]


def test_looking_runs_none_of_the_cells_code(box):
    values = {
        "nosy(object)()": "Nosy()",
        "nosy(list)([nosy(int)(1), nosy(str)('a')])": "2 items: [1, 'a']",
        "nosy(dict)(a=nosy(float)(1))": "1 item: {'a': 1.0}",
        "nosy(dt.date)(2024, 2, 29)": "2024-02-29",
        "nosy(np.float32)(0.5)": "0.5",
        "type('P', (), {'__dict__': property(touch), '__class__': property(touch)})()": "P()",
        "nosy(type, '__eq__', '__repr__', '__getattr__')('M', (), {})()": "M()",
        "np.arange(2).view(nosy(np.ndarray))": "2, int64: [0, 1]",
        "pd.DataFrame({'a': [nosy(object, '__repr__', '__str__')()]})": "1 x 1: 'a'",
        "nosy(pd.DataFrame, '__repr__', '__getitem__', '_ixs')({'a': [1]})": "1 x 1: 'a'",
        "nosy(pl.DataFrame, '__repr__', '__getitem__', 'to_series')({'a': [1]})": "1 x 1: 'a'",
    }
    assert summaries(box, values) == values
    cells = [page(box, f"v{n}", sort=0)["body"][0]["cells"] for n in range(7, 11)]
    assert cells == [("0", "1"), ("Nosy()",), ("1",), ("1",)]
    # Recovery has a look of its own after each cell.
    assert box.run("[by for by in touched if 'forecast' not in by]").value_repr == "[]"


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (
            "pd.DataFrame([[1, None, 'a\\nb']], columns=['a', 'a', 3.5], index=['r'])",
            ["|a|a|3.5", "r|1|None|a↵b"],
        ),
        (
            "pd.DataFrame({('a', 1): 0.5}, pd.MultiIndex.from_tuples([('x', 2)], names=['k', 0]))",
            ["k|0|a / 1", "x|2|0.5"],
        ),
        ("pd.Series([1, None], dtype='Int64', name='n')", ["|n", "0|1", "1|<NA>"]),
        ("pd.Series(['a', None], dtype='category')", ["|", "0|a", "1|nan"]),
        ("pd.DataFrame(columns=['a'])", ["|a"]),
        ("pd.DataFrame(index=[5])", ["", "5"]),
        (
            "pl.DataFrame({'f': pl.Series([0.1], dtype=pl.Float32), 'l': [[1, 2]], 'n': [None], "
            "'s': [{'a': 1}], 't': pl.Series([1]).cast(pl.Datetime('ns'))})",
            ["|f|l|n|s|t", "0|0.1|[1, 2]|null|{'a': 1}|1970-01-01 00:00:00.000000001"],
        ),
        ("pl.Series('s', ['a'])", ["|s", "0|a"]),
        ("np.array(7)", ["|", "0|7"]),
        ("np.array([b'a'])", ["|", "0|b'a'"]),
        ("np.zeros((0, 2))", ["|0|1"]),
        ("np.matrix([[1, 2]])", ["|0|1", "0|1|2"]),
        ("np.arange(4).reshape(2, 1, 2).T", ["axis 0|axis 1|0|1", "0|0|0|2", "1|0|1|3"]),
        ("np.array([(1, [2, 3])], [('a', 'i4'), ('b', 'i4', 2)])", ["|a|b", "0|1|[2, 3]"]),
        ("np.ma.array([1, 2], mask=[1, 0])", ["|", "0|--", "1|2"]),
    ],
)
def test_a_page_has_the_index_the_headings_and_the_cells(box, code, shown):
    box.run(f"x = {code}").check()
    assert lines(page(box)) == shown


@pytest.mark.parametrize("make_it", ["{}", "pd.DataFrame({})", "pl.DataFrame({}, orient='row')"])
def test_a_page_is_a_part_of_both_the_rows_and_the_columns(box, make_it):
    box.run("x = " + make_it.format("np.arange(150 * 3000).reshape(150, 3000)")).check()
    found = page(box, row=30, column=2990)
    assert (found["rows"], found["columns"], len(found["body"])) == (150, 3000, 10)
    assert found["index"][0]["cells"] == tuple(map(str, range(30, 130)))
    assert found["body"][0]["cells"][0] == "92990" and found["body"][0]["dtype"].lower() == "int64"
    assert len(page(box)["body"]) == 20 and lines(page(box, row=999, column=9999)) == [""]


@pytest.mark.parametrize(
    "code",
    [
        "np.array([2, np.nan, 1, 2])",
        "np.array(['b', None, 'a', 'b'])",
        "np.ma.array([2, 0, 1, 2], mask=[0, 1, 0, 0])",
        "pd.Series([2, None, 1, 2])",
        "pd.DataFrame({'a': ['b', None, 'a', 'b']})",
        "pl.DataFrame({'a': ['b', None, 'a', 'b']})",
    ],
)
def test_a_sort_is_stable_puts_missing_values_last_and_changes_nothing(box, code):
    box.run(f"x = {code}").check()
    before = lines(page(box))
    assert "".join(page(box, sort=0)["index"][0]["cells"]) == "2031"
    assert "".join(page(box, sort=0, descending=True)["index"][0]["cells"]) == "0321"
    assert "".join(page(box, sort=-1, descending=True)["index"][0]["cells"]) == "3210"
    assert lines(page(box)) == before


def test_a_sort_that_cannot_be_made_says_why(box):
    box.run("x = pd.Series([1, 'a']); huge = np.broadcast_to(0, 10**12)").check()
    assert "not supported between" in page(box, sort=0)["unsorted"]
    assert "unsorted" in page(box, sort=1)
    assert "more than the sandbox has free" in page(box, "huge", sort=0)["unsorted"]
    assert page(box, "huge", row=10**12 - 1)["index"][0]["cells"] == ("999999999999",)


def test_an_order_is_kept_until_the_next_cell_and_holds_no_variable(box):
    box.run("""
import weakref
seen = []
class Counted(int):
    def __lt__(self, other):
        seen.append(1)
        with open("compared", "a") as file:
            file.write(".")
        return int(self) < int(other)
x = np.array([Counted(2), Counted(1)], object)
ref = weakref.ref(x)
""").check()
    assert page(box, sort=0)["body"][0]["cells"] == ("1", "2")
    compared = box.read_file("compared")
    assert page(box, row=1, sort=0)["body"][0]["cells"] == ("2",)
    assert box.read_file("compared") == compared
    box.run("x[0] = Counted(0)").check()
    assert page(box, sort=0)["body"][0]["cells"] == ("0", "1")
    assert box.run("del x; ref(), seen").value_repr == "(None, [])"
    assert page(box) == {"gone": True}


def test_a_sort_gives_way_to_a_cell_and_no_look_waits_for_one(box):
    box.run("""
class Endless:
    def __lt__(self, other):
        open("sorting", "w").close()
        time.sleep(600)
x = pd.Series([Endless(), Endless()])
""").check()
    with ThreadPoolExecutor(2) as pool:
        sort = pool.submit(page, box, sort=0)
        until(lambda: box.shell("test -e sorting").success)
        assert interpreter.variables(Context(box)).value is None
        cell = pool.submit(box.run, "while os.path.exists('sorting'): time.sleep(0.01)")
        assert sort.result() == page(box) == {"busy": True}
        box.shell("rm sorting")
        assert cell.result().success and not cell.result().notices
    assert page(box)["rows"] == 2 and box.jobs() == []


def test_looking_is_no_cell(box):
    box.run("x = pd.Series([2, 1])").check()
    count = int(box.run("get_ipython().execution_count").value_repr)
    before, history = box.status(), box._runtime.history.entries()
    assert listed(box)["x"].is_table and page(box, sort=0)["body"][0]["cells"] == ("1", "2")
    after = box.status()
    assert after.undo_depth == before.undo_depth and after.processes <= before.processes
    assert box._runtime.history.entries() == history
    assert int(box.run("get_ipython().execution_count").value_repr) == count + 1


def test_looking_starts_no_sandbox(make_one):
    box = make_one()
    assert page(box) == {"gone": True} and listed(box) == {}
    assert box.status().state == "stopped"


def test_a_secret_that_is_cut_short_is_still_masked(box):
    box.run("""
key = os.environ["FORWARDED"]
x = pd.DataFrame({key: [key, "a" * 250 + key, [key], "a" * 10**6]}, [key] * 4)
""").check()
    found = page(box)
    assert found["body"][0]["cells"] == ("***", "a" * 250 + "***", "['***", "a" * 299 + "…")
    assert SECRET[:8] not in repr([found, listed(box)]) and listed(box)["key"].summary == "'***"
