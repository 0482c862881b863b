"""Ordinary sessions keep their data through each accident, and their libraries go on working."""

import sysconfig
import textwrap
from typing import NamedTuple

import pytest

from tests.support.scope import needs_limits


class Session(NamedTuple):
    setup: str
    data: str
    """An expression that is true while the data is whole."""
    spoil: str
    """Makes `data` false, in memory only. Each accident's cell starts with it."""
    use: str
    """An expression that is true each time, if the library works."""


def run(box, code):
    return box.run(textwrap.dedent(code), timeout=90).check().value_repr


def segfault(box, spoil):
    result = box.run(f"{spoil}\nimport ctypes; ctypes.string_at(0)", timeout=90)
    assert result.status == "crashed", result
    return result


def out_of_memory(box, spoil):
    needs_limits(box, "memory")
    result = box.run(f"{spoil}\nhog = [b'x' * 2**24 for _ in range(64)]", timeout=90)
    assert result.status == "oom", result
    return result


ACCIDENTS = [segfault, out_of_memory]
"""Each runs `spoil` in a cell that is then taken back. The one that may skip comes last."""

SESSIONS = {
    "pandas": Session(
        "import pandas as pd; df = pd.DataFrame({'k': list('abab'), 'x': [1, 2, 3, 4]})",
        "df.x.tolist() == [1, 2, 3, 4]",
        "df.loc[0, 'x'] = 9",
        "df.merge(df, on='k').groupby('k').x_x.sum().tolist() == [8, 12]",
    ),
    "numpy": Session(
        "import numpy as np; a = np.ones((400, 400)); view = a[:2]",
        "a.sum() == 160_000 and view.base is a",
        "view[:] = 0",
        "(a @ a).max() == 400",
    ),
    "pyarrow": Session(
        """
        import io, pyarrow.csv
        read = lambda: pyarrow.csv.read_csv(io.BytesIO(b'a\\n' + b'1\\n' * 300))
        table = read()
        """,
        "len(table) == 300",
        "table = table[:1]",
        "len(read().group_by('a').aggregate([])) == 1",
    ),
    "scikit-learn": Session(
        """
        import joblib, numpy as np
        from sklearn.cluster import KMeans
        from sklearn.linear_model import LinearRegression
        from sklearn.model_selection import cross_val_score
        X = np.random.rand(3000, 3); y = X @ [1, 2, 3]
        model = LinearRegression().fit(X, y); scores = cross_val_score(model, X, y, n_jobs=2)
        """,
        "model.coef_.round().tolist() == [1, 2, 3] and scores.min() > 0.99",
        "model.coef_[:] = 0",
        # The same pool as cross_val_score's, whose new processes would each import scikit-learn.
        "joblib.Parallel(2)(joblib.delayed(len)(a) for a in [np.ones(200_000)]) == [200_000]"
        " and KMeans(3).fit(X).n_iter_ > 0",
    ),
    "matplotlib": Session(
        """
        import io, matplotlib.pyplot as plt
        fig, ax = plt.subplots(); ax.plot([1, 2]); ax.set_title('kept')
        def draw():
            file = io.BytesIO(); fig.savefig(file, format='png'); return file.getvalue()
        first = draw()
        """,
        "ax in fig.axes and ax.get_title() == 'kept'",
        "ax.set_title('spoilt')",
        "draw() == first",
    ),
    "sqlite": Session(
        """
        import sqlite3
        db = sqlite3.connect('data.db'); db.execute('create table t(x)')
        memory = sqlite3.connect(':memory:'); memory.execute('create table t as select 1')
        """,
        "memory.execute('select * from t').fetchall() == [(1,)]",
        "memory.execute('delete from t')",
        "db.execute('insert into t values (1)').rowcount == 1 and db.commit() is None",
    ),
    "asyncio": Session(
        "import asyncio; found = [await asyncio.to_thread(abs, -1)]",
        "found == [1]",
        "found.clear()",
        "await asyncio.gather(asyncio.to_thread(abs, -2), asyncio.sleep(0.01, 3)) == [2, 3]",
    ),
    "thread pools": Session(
        """
        import concurrent.futures, multiprocessing.pool
        executor = concurrent.futures.ThreadPoolExecutor(2)
        pool = multiprocessing.pool.ThreadPool(2)
        futures = [executor.submit(abs, -1)]
        """,
        "[future.result() for future in futures] == [1]",
        "futures.clear()",
        "list(executor.map(abs, [-1, -2, -3])) == pool.map(abs, [-1, -2, -3]) == [1, 2, 3]",
    ),
    "process executor": Session(
        """
        import concurrent.futures
        def double(x): return 2 * x
        executor = concurrent.futures.ProcessPoolExecutor(2)
        found = list(executor.map(double, [1, 2]))
        """,
        "found == [2, 4]",
        "found.clear()",
        "list(executor.map(double, [3, 4])) == [6, 8]",
    ),
    "process pool": Session(
        """
        import multiprocessing
        def double(x): return 2 * x
        pool = multiprocessing.Pool(2); found = pool.map(double, [1, 2])
        """,
        "found == [2, 4]",
        "found.clear()",
        "list(pool.imap(double, [3, 4])) == [6, 8]",
    ),
    "open files": Session(
        """
        import pathlib
        pathlib.Path('in.txt').write_text('line\\n' * 9000)
        source, target = open('in.txt'), open('out.txt', 'w')
        def copy():
            target.write(source.readline()); target.flush()
            return pathlib.Path('out.txt').read_text() == 'line\\n' * (target.tell() // 5)
        """,
        "not source.closed and source.tell() == target.tell()",
        "source.read(); source.close()",
        "copy()",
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
        "len(log.handlers) == 1",
        "log.handlers.clear()",
        "say()",
    ),
    "random state": Session(
        """
        import random, numpy as np
        random.seed(1); np.random.seed(1)
        twin, np_twin = random.Random(1), np.random.RandomState(1)
        """,
        "random.getstate() == twin.getstate()",
        "random.random(); np.random.rand()",
        "(random.random(), np.random.rand()) == (twin.random(), np_twin.rand())",
    ),
    "classes and closures": Session(
        """
        import dataclasses, functools, itertools
        @dataclasses.dataclass
        class Point: x: int
        def adder(n): return functools.lru_cache(None)(lambda point: Point(point + n))
        add, points, numbers = adder(2), [Point(1)], (n for n in itertools.count())
        """,
        "points == [Point(1)]",
        "points[0].x = 5; del Point",
        "add(1) == Point(3) and next(numbers) + 1 == next(numbers)",
    ),
    "tqdm": Session(
        "from tqdm import tqdm; found = list(tqdm(range(3)))",
        "found == [0, 1, 2]",
        "found.clear(); tqdm.get_lock().acquire()",
        "sum(tqdm(range(4))) == 6 and tqdm.monitor.is_alive()",
    ),
    "shelve": Session(
        "import shelve; shelf = shelve.open('shelf'); shelf['a'] = [1]; keys = ['a']",
        "[shelf[key] for key in keys] == [[1]]",
        "keys.clear()",
        "shelf.update(b=2) or shelf.sync() or shelf['b'] == 2",
    ),
}
CORE = {"sqlite", "asyncio", "thread pools", "process executor", "process pool"}

NEED_RESCUE = {
    "polars": Session(
        "import polars as pl; df = pl.DataFrame({'k': [1, 1, 2]})",
        "df['k'].to_list() == [1, 1, 2]",
        "df = df.clear()",
        "len(df.group_by('k').len()) == 2",
    ),
    "duckdb": Session(
        """
        import duckdb
        db = duckdb.connect('data.duckdb'); db.sql('create table if not exists t as select 7')
        rows = db.sql('from t').fetchall()
        """,
        "rows == [(7,)]",
        "rows.clear()",
        "duckdb.connect('data.duckdb').sql('from t').fetchall() == [(7,)]",
    ),
    "thread": Session(
        """
        import threading, time
        found = [1]; threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        """,
        "found == [1]",
        "found.clear()",
        "threading.active_count() > 0",
    ),
}
"""Their forks can't be promoted. Each one's name is in the notice."""


def start(box, session):
    run(box, session.setup)
    assert run(box, f"bool({session.use})") == "True"


def go_through_accidents(box, session):
    start(box, session)
    for accident in ACCIDENTS:
        result = accident(box, session.spoil)
        assert not result.state_lost, result.notices
        assert "can no longer write" not in result.notices[-1]
        # pyarrow has a pipe of its own, for signals.
        assert "sockets and pipes" not in result.notices[-1] or "pyarrow" in session.setup
        assert run(box, f"bool({session.data})") == "True", accident.__name__
        assert run(box, f"bool({session.use})") == "True", accident.__name__
    run(box, session.spoil)
    assert box.run(f"bool({session.data})").value_repr != "True"


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.core] if name in CORE else []) for name in SESSIONS],
)
def test_a_session_goes_on(make_one, name):
    memory = "768m" if name == "scikit-learn" else "320m"
    go_through_accidents(make_one(recover=True, memory=memory), SESSIONS[name])


def test_a_session_goes_on_under_each_engine(make, settings):
    """The default image has only some of the libraries, so Docker borrows the test's own."""
    packages = f"{sysconfig.get_path('purelib')}:/libraries"
    borrowed = {"mounts": [packages], "env": {"PYTHONPATH": "/libraries"}}
    box = make(recover=True, memory="320m", **(borrowed if settings["engine"] == "docker" else {}))
    for name in ["sqlite", *(["numpy"] if settings["engine"] == "docker" else [])]:
        go_through_accidents(box, SESSIONS[name])


@pytest.mark.parametrize("name", NEED_RESCUE)
def test_a_session_that_cannot_be_promoted_is_told_why(make_one, name):
    box, session = make_one(recover=True, memory="320m"), NEED_RESCUE[name]
    for accident in ACCIDENTS:
        start(box, session)
        result = accident(box, session.spoil)
        assert result.state_lost and name in result.notices[-1]
        assert box.run(session.data).error.name == "NameError"
