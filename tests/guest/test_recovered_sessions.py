"""Ordinary sessions keep their data through a segfault, an out-of-memory kill and an undo."""

import re
import textwrap
from dataclasses import dataclass

import pytest

from nb_sandbox.conformance.fixtures import sandbox_maker
from tests.conftest import settings_for
from tests.support import scope
from tests.support.scope import needs_limits


@dataclass
class Session:
    set_up: str
    damage: str
    """Changes the data in place, in the cell that then crashes or is undone."""
    intact: str
    """True if the data is there and the library works."""
    lost: tuple = ()
    """What is named both before the fault and after it."""
    note: str = ""
    reopen: str = ""
    memory: str = "256m"


SESSIONS = {
    "classes and closures": Session(
        """
        import dataclasses, random
        @dataclasses.dataclass
        class Row:
            cells: list
        def counter(start):
            return lambda: start[0]
        row = Row([1]); first = counter(row.cells); numbers = (n for n in range(9))
        random.seed(1); state = random.getstate()
        """,
        "row.cells[0] = 2; next(numbers); random.random(); del Row",
        "row == Row([1]) and first() == 1 and random.getstate() == state"
        " and numbers.gi_frame.f_locals.get('n') is None",
    ),
    "numpy views": Session(
        "import numpy as np; grid = np.arange(1e6).reshape(1000, -1); column = grid[:, 1]",
        "column *= -1; grid.sort()",
        "column[1] == 1001 and np.shares_memory(grid, column) and (grid[:300] @ grid).min() > 0",
    ),
    "pandas": Session(
        """
        import pandas as pd
        df = pd.DataFrame({'key': list('aba'), 'x': [1, 2, 3]}); groups = df.groupby('key')
        df.to_parquet('df.parquet')
        """,
        "df.loc[0, 'x'] = 9; df.drop(columns='key', inplace=True)",
        "groups.x.sum().tolist() == [4, 2] and df.equals(pd.read_parquet('df.parquet'))",
        memory="384m",
    ),
    "polars": Session(
        """
        import polars as pl
        df = pl.DataFrame({'key': list('aba'), 'x': [1, 2, 3]})
        totals = df.lazy().group_by('key').sum().sort('key'); totals.collect()
        """,
        "df[0, 'x'] = 9; df.drop_in_place('key')",
        "totals.collect()['x'].to_list() == [4, 2] and df.group_by('key').len().height == 2",
    ),
    "duckdb in memory": Session(
        """
        import duckdb
        duckdb.sql('CREATE TABLE plain AS FROM range(5)')
        con = duckdb.connect(); other = con.cursor()
        con.sql('''
            CREATE TABLE t (i INT PRIMARY KEY); INSERT INTO t FROM range(1000);
            CREATE VIEW v AS SELECT sum(i) FROM t; CREATE MACRO twice(x) AS 2 * x;
            CREATE TEMP TABLE scratch AS SELECT 7; CREATE TEMP VIEW seen AS FROM scratch;
            ATTACH ':memory:' AS "second one"; CREATE TABLE "second one".u AS SELECT 8''')
        with duckdb.connect() as closed: pass
        one = lambda connection, query: connection.sql(query).fetchall()[0][0]
        """,
        "con.sql('DELETE FROM t; DROP TABLE scratch'); duckdb.sql('DROP TABLE plain')",
        """
        assert one(con, 'FROM v') == 499500 and one(con, 'SELECT twice(4)') == 8
        assert one(con, 'FROM seen') == 7 and one(con, 'FROM "second one".u') == 8
        assert len(con.sql('SHOW DATABASES')) == 2
        other.sql('CREATE TABLE shared AS SELECT 1'); con.sql('DROP TABLE shared')
        one(duckdb, 'SELECT count(*) FROM plain') == 5
        """,
    ),
    "duckdb in a file": Session(
        """
        import duckdb
        reopen = lambda: duckdb.connect('sales.duckdb')
        con = reopen(); con.sql('CREATE TABLE t AS FROM range(1000)')
        rows = con.sql('FROM t'); count = len(rows)
        """,
        "con.sql('BEGIN; DELETE FROM t'); count = 0",
        "con.sql('SELECT count(*) FROM t').fetchall() == [(count,)] == [(1000,)]",
        lost=("con", "rows"),
        note="/workspace/sales.duckdb, so connect again",
        reopen="con = reopen(); rows = con.sql('FROM t')",
    ),
    "duckdb over frames": Session(
        """
        import duckdb, pandas as pd, polars as pl
        df = pd.DataFrame({'x': [1, 2]}); con = duckdb.connect()
        con.register('a', df); con.register('b', pl.DataFrame({'x': [2, 3]}))
        con.sql('CREATE VIEW v AS FROM df; CREATE TABLE t AS FROM df')
        """,
        "con.unregister('a'); con.sql('DELETE FROM t'); df.loc[0, 'x'] = 9",
        "con.sql('FROM a NATURAL JOIN b NATURAL JOIN v NATURAL JOIN t').df().x.tolist() == [2]",
        memory="768m",
    ),
    "sqlite in memory": Session(
        """
        import sqlite3
        con = sqlite3.connect(':memory:'); cursor = con.cursor()
        cursor.executescript('CREATE TABLE t (i); INSERT INTO t VALUES (1), (2)')
        """,
        "cursor.execute('DELETE FROM t'); con.commit()",
        "cursor.execute('SELECT sum(i) FROM t').fetchall() == [(3,)]",
    ),
    "sqlite in a file": Session(
        """
        import sqlite3
        con = sqlite3.connect('a.db')
        con.executescript('CREATE TABLE t (i); INSERT INTO t VALUES (3)')
        """,
        "con.executemany('INSERT INTO t VALUES (?)', [['x' * 1000]] * 5000)",
        "[con.execute(q).fetchall() for q in ('SELECT * FROM t', 'PRAGMA integrity_check')]"
        " == [[(3,)], [('ok',)]]",
        note="/workspace/a.db can no longer write",
        reopen="con = sqlite3.connect('a.db')",
    ),
    "scikit-learn with n_jobs": Session(
        """
        from sklearn import datasets, ensemble, model_selection
        X, y = datasets.load_iris(return_X_y=True)
        model = ensemble.RandomForestClassifier(5, n_jobs=2, random_state=0).fit(X, y)
        score = lambda: model_selection.cross_val_score(model, X, y, cv=2, n_jobs=2).tolist()
        scores = score()
        """,
        "X[:] = 0; model.fit(X, y)",
        "model.score(X, y) > 0.9 and score() == scores",
        memory="1g",
    ),
    "matplotlib": Session(
        """
        import io, matplotlib.pyplot as plt
        fig, ax = plt.subplots(figsize=(1, 1)); line, = ax.plot([1, 2]); plt.close()
        def picture():
            fig.savefig(file := io.BytesIO(), format='raw')
            return file.getvalue()
        before = picture()
        """,
        "line.set_ydata([2, 1]); ax.set_title('changed')",
        "picture() == before and ax in fig.axes",
        memory="384m",
    ),
    "asyncio": Session(
        """
        import asyncio
        async def double(n): return 2 * await asyncio.to_thread(int, n)
        results = await asyncio.gather(double(1), double(2))
        """,
        "results.append(await double(3))",
        "results == await asyncio.gather(double(1), double(2))",
    ),
    "open files": Session(
        """
        open('in.txt', 'w').write('one\\ntwo\\n')
        source = open('in.txt'); lines = [source.readline()]
        report = open('out.txt', 'w'); report.write('head')
        """,
        "lines.append(source.readline()); report.write('never flushed')",
        """
        report.flush()
        assert lines == ['one\\n'] and open('out.txt').read() == 'head'
        following = source.readline(); source.seek(4)
        following == 'two\\n'
        """,
    ),
    "pyarrow": Session(
        """
        import io, pyarrow.csv
        read = lambda: pyarrow.csv.read_csv(io.BytesIO(b'a\\n' + b'1\\n' * 300))
        table = read()
        """,
        "table = table[:1]",
        "len(table) == 300 and len(read().group_by('a').aggregate([])) == 1",
    ),
    "logging": Session(
        """
        import logging
        log = logging.getLogger('job'); log.addHandler(logging.FileHandler('job.log'))
        said = []
        def say():
            said.append(f'{len(said)}\\n'); log.warning(len(said) - 1)
            return open('job.log').readlines() == said
        """,
        "log.handlers.clear()",
        "say()",
    ),
    "tqdm": Session(
        "from tqdm import tqdm; found = list(tqdm(range(3)))",
        "found.clear(); tqdm.get_lock().acquire()",
        "found == [0, 1, 2] and sum(tqdm(range(4))) == 6 and tqdm.monitor.is_alive()",
    ),
    "shelve": Session(
        "import shelve; shelf = shelve.open('shelf'); shelf['a'] = [1]; keys = ['a']",
        "keys.clear()",
        "shelf.update(b=2) or shelf.sync() or [shelf[key] for key in [*keys, 'b']] == [[1], 2]",
    ),
    "a running thread": Session(
        """
        import sqlite3, threading, time
        start = lambda: threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        start(); lock = threading.Lock(); shared = [1]; holder = {'list': shared}
        con = sqlite3.connect(':memory:'); con.row_factory = sqlite3.Row
        con.execute('CREATE TABLE t (i)'); con.execute('INSERT INTO t VALUES (3)');
        """,
        "shared.clear(); con.execute('DELETE FROM t')",
        "holder['list'] is shared == [1] and con.execute('SELECT i FROM t').fetchone()['i'] == 3",
        lost=("lock",),
        reopen="start(); lock = threading.Lock()",
    ),
    "a thread pool": Session(
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(2); sizes = list(pool.map(len, ['a', 'bc']))
        """,
        "pool.submit(sizes.clear).result()",
        "list(pool.map(len, ['a', 'bc'])) == sizes",
    ),
    "multiprocessing": Session(
        """
        import multiprocessing
        def square(n): return n * n
        pool = multiprocessing.Pool(2); squares = pool.map(square, range(4))
        """,
        "squares += pool.map(square, [9])",
        "pool.map(square, range(4)) == squares",
    ),
    "a process executor": Session(
        """
        from concurrent.futures import ProcessPoolExecutor
        pool = ProcessPoolExecutor(2); values = list(pool.map(abs, [-1, -2]))
        """,
        "values.append(pool.submit(abs, -3).result())",
        "list(pool.map(abs, [-1, -2])) == values",
    ),
}
HEAVY = (
    *("duckdb in a file", "duckdb over frames", "matplotlib", "pandas", "polars", "pyarrow"),
    "scikit-learn with n_jobs",
)
CORE = ("sqlite in a file", "asyncio", "a thread pool", "multiprocessing", "a process executor")
ON_DOCKER_TOO = ("sqlite in a file", "a running thread")
OUT_OF_MEMORY_TOO = ("numpy views", "a running thread", "multiprocessing")
"""Once the worker has ended, what follows is the same however it did."""
ONCE = ("polars", "duckdb in memory", "duckdb in a file", "duckdb over frames")
"""Each rescue imports the library anew. "a running thread" is rescued again and again."""

FAULTS = {
    "crashed": "import ctypes; ctypes.string_at(0)",
    "oom": "hog = b'x' * (2 << 30)",
    "ok": "pass",
}
"""By the status that each gives. The last is then undone."""


def cases():
    for name in SESSIONS:
        marks = [pytest.mark.needs(scope.TIME)] if name in HEAVY else []
        marks += [pytest.mark.core] if name in CORE else []
        yield pytest.param(name, "bubblewrap", marks=marks)
    for name in ON_DOCKER_TOO:
        yield name, "docker"


@pytest.fixture
def make_on(engine):
    yield from sandbox_maker(settings_for(engine))


def run(box, code):
    return box.run(textwrap.dedent(code), timeout=120)


@pytest.mark.parametrize(("name", "engine"), list(cases()))
def test_the_data_is_there_and_the_library_works(make_on, name):
    session = SESSIONS[name]
    box = make_on(recover=True, memory=session.memory)
    needs_limits(box, "memory")
    warnings = " ".join(run(box, session.set_up).check().notices)
    assert f"would lose {', '.join(session.lost)}." in warnings if session.lost else not warnings
    statuses = ["crashed", *["oom"] * (name in OUT_OF_MEMORY_TOO), *["ok"] * (name not in ONCE)]
    for status in statuses:
        result = run(box, f"{session.damage}\n{FAULTS[status]}")
        assert result.status == status, (result.error, result.notices)
        told = repr(box.undo()) if status == "ok" else result.notices[-1]
        assert "as they were before" in told and session.note in told
        assert tuple(re.findall(r"(\w+) \(\w+Error", told)) == session.lost, told
        assert ("Lost:" in told) == bool(session.lost), told
        if session.reopen:
            assert not run(box, session.reopen).check().notices
        assert run(box, session.intact).check().value_repr in ("True", "np.True_"), status
