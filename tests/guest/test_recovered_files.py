"""A handle that comes back with the standby never damages its file."""

import textwrap

import pytest

from nb_sandbox import Sandbox
from tests.conftest import settings_for

PRELUDE = """
import dbm.dumb, fcntl, gc, gzip, logging, mmap, os, shelve, sqlite3, subprocess, sys, tempfile
import threading, zipfile
from pathlib import Path
os.chdir(tempfile.mkdtemp(dir='/workspace'))
def elsewhere(code):
    done = subprocess.run([sys.executable, '-ISc', code], capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines()[-1]
def contents():
    return elsewhere(
        'import os, zlib\\n'
        'print(sorted((n, zlib.crc32(open(n, "rb").read())) for n in os.listdir()))'
    )
def query(sql):
    return elsewhere(
        f'import sqlite3; print(sqlite3.connect("a.db", timeout=0).execute({sql!r}).fetchall())'
    )
def fill(count):
    db.executemany('insert into t values (?)', [('x' * 100,)] * count)
"""


@pytest.fixture(scope="module")
def shared():
    with Sandbox(**settings_for("bubblewrap"), recover=True) as sandbox:
        # A full traceback takes longer than a crash and its recovery.
        sandbox.run("%xmode Minimal").check()
        yield sandbox


@pytest.fixture
def box(shared):
    value(shared, "%reset -f\n" + PRELUDE + "gc.collect()")
    return shared


def value(box, code):
    return box.run(textwrap.dedent(code), timeout=60).check().value_repr


def crash(box, code=""):
    result = box.run(f"{code}\nimport ctypes; ctypes.string_at(0)", timeout=60)
    assert (result.status, result.state_lost) == ("crashed", False), result
    return result.notices[-1]


def fails(box, code):
    return box.run(code, timeout=60).status == "error"


def open_database(box, *pragmas):
    value(box, "db = sqlite3.connect('a.db'); db.execute('pragma cache_size=10')")
    for pragma in pragmas:
        value(box, f"db.execute('pragma {pragma}').fetchall()")
    value(box, "db.execute('create table t(x)'); fill(500); db.commit()")


MODES = ["journal_mode=delete", "journal_mode=truncate", "journal_mode=wal"]


@pytest.mark.parametrize(
    ("mode", "ending", "rows"),
    [*((mode, "", 500) for mode in MODES), *((mode, "db.commit()", 3501) for mode in MODES[::2])],
)
def test_a_transaction_does_not_go_on_in_a_changed_database(box, mode, ending, rows):
    open_database(box, mode)
    value(box, "fill(1); reading = db.execute('select * from t'); reading.fetchone()")
    notice = crash(box, f"fill(3000); {ending}\nopen('../then', 'w').write(contents())")
    assert "/a.db can no longer write" in notice
    assert fails(box, "db.commit()") and fails(box, "reading.fetchall()")
    assert value(box, "db.close(); gc.collect(); contents() == open('../then').read()") == "True"
    value(box, "new = sqlite3.connect('a.db'); new.execute('insert into t values (1)')")
    checks = "new.commit(); query('pragma integrity_check'), query('select count(*) from t')"
    assert value(box, checks) == repr(("[('ok',)]", f"[({rows + 1},)]"))


@pytest.mark.parametrize("mode", MODES[::2])
def test_a_transaction_in_an_unchanged_database_goes_on_with_its_locks(box, mode):
    open_database(box, mode)
    value(box, "fill(1)")
    for _ in range(2):
        assert "a.db" not in crash(box, "db.execute('select count(*) from t').fetchall()")
        assert "locked" in value(box, "query('begin immediate')")
    after = "db.commit(); query('begin immediate'), query('select count(*) from t')"
    assert value(box, after) == repr(("[]", "[(501,)]"))


@pytest.mark.core
def test_a_cell_that_only_reads_a_wal_database_costs_nothing(box):
    open_database(box, "journal_mode=wal")
    assert "a.db" not in crash(box, "db.execute('select count(*) from t').fetchall()")
    # Without its lock, the other connection would take itself for the last, and delete the WAL.
    assert value(box, "query('select count(*) from t'); os.path.exists('a.db-wal')") == "True"
    assert value(box, "fill(1); db.commit(); query('select count(*) from t')") == "'[(501,)]'"


def test_a_rollback_that_changed_only_the_wal_index_counts(box):
    open_database(box, "journal_mode=wal")
    value(box, "fill(3000)")
    assert "/a.db can" in crash(box, "db.rollback()")
    assert fails(box, "db.commit()")
    assert value(box, "query('select count(*) from t')") == "'[(500,)]'"


@pytest.mark.core
def test_an_exclusive_connection_does_not_delete_the_wal(box):
    open_database(box, "locking_mode=exclusive", "journal_mode=wal")
    value(box, "db.execute('pragma wal_checkpoint(truncate)').fetchall()")
    assert "/a.db can" in crash(box, "fill(7); db.commit()")
    assert value(box, "del db; gc.collect(); query('select count(*) from t')") == "'[(507,)]'"


@pytest.mark.core
def test_a_reader_of_a_changed_database_fails(box):
    open_database(box)
    value(box, "db.close(); db = sqlite3.connect('file:a.db?mode=ro', uri=True)")
    value(box, "reading = db.execute('select * from t'); reading.fetchone()")
    crash(box, "reading.close(); sqlite3.connect('a.db').executescript('delete from t; vacuum')")
    assert fails(box, "reading.fetchall()")


WRITERS = {
    "append": ("f = open('a', 'a'); f.write('one')", "f.flush()", "f.write('two')"),
    "text": ("f = open('a', 'w'); f.write('one')", "f.write('two'); f.close()", "f.write('x')"),
    "gzip": ("f = gzip.open('a', 'wb'); f.write(b'1')", "f.close()", "f.write(b'2'); f.flush()"),
    "zip": (
        "f = zipfile.ZipFile('a', 'w'); f.writestr('1', '1')",
        "f.writestr('2', '2'); f.close()",
        "f.writestr('3', '3')",
    ),
    "renamed": ("f = open('a', 'w')", "os.rename('a', 'b')", "f.write('one')"),
    "deleted": ("f = open('a', 'w')", "os.remove('a')", "f.write('one')"),
    "replaced": ("f = open('a', 'w')", "Path('b').touch(); os.replace('b', 'a')", "f.write('1')"),
    "number": (
        "f = open('a', 'wb', 0); fd = f.fileno()",
        "f.write(b'one')",
        "other = open('../other', 'w'); os.write(fd, b'two')",
    ),
    "shelve": (
        "f = shelve.Shelf(dbm.dumb.open('a')); f['1'] = 1",
        "f['2'] = 2; f.sync()",
        "f['3'] = 3",
    ),
    "mmap": (
        "Path('a').write_text('....'); f = mmap.mmap(os.open('a', os.O_RDWR), 0); f[0] = 48",
        "f.write(b'12')",
        "f.write(b'34')",
    ),
    "memmap": (
        "import numpy; f = numpy.memmap('a', 'u1', 'w+', shape=9); f[0] = 1; v = numpy.asarray(f)",
        "f[1] = 2",
        "v[1] = 3",
    ),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_writer_whose_file_changed_fails_and_is_named(box, kind):
    setup, change, write = WRITERS[kind]
    value(box, setup)
    notice = crash(box, f"{change}\nopen('../then', 'w').write(contents())")
    assert value(box, "os.getcwd()").strip("'") + "/a" in notice
    assert fails(box, write)
    if kind in ("text", "number", "shelve", "mmap"):
        assert "can no longer write" not in crash(box) and fails(box, write)
    box.run("f.close()")
    assert value(box, "del f; gc.collect(); contents() == open('../then').read()") == "True"


@pytest.mark.parametrize("kind", ["append", "zip", "shelve", "mmap", "memmap"])
def test_a_writer_whose_file_did_not_change_goes_on(box, kind):
    setup, _, write = WRITERS[kind]
    value(box, setup)
    assert "can no longer write" not in crash(box)
    assert value(box, f"then = contents(); {write}; f = v = None; contents() != then") == "True"


@pytest.mark.core
def test_a_log_handler_fails_loudly_and_can_be_replaced(box):
    value(box, "logging.basicConfig(filename='log', format='%(message)s'); logging.error('1')")
    assert "/log can no longer write" in crash(box, "logging.error('2')")
    assert "Make a new one" in box.run("logging.error('3')").stderr
    value(box, "logging.basicConfig(filename='log', format='%(message)s', force=True)")
    assert value(box, "logging.error('4'); Path('log').read_text().split()") == "['1', '2', '4']"
    value(box, "logging.root.handlers.pop().close()")


def test_a_change_of_the_same_size_at_once_is_seen(box):
    for _ in range(3):
        value(box, "fd = os.open('a', os.O_WRONLY | os.O_CREAT); os.pwrite(fd, b'1', 0)")
        assert "/a can no longer write" in crash(box, "os.pwrite(fd, b'2', 0)")


def test_a_flock_comes_back_and_a_plain_reader_sees_the_change(box):
    value(box, "Path('a').touch(); reader = open('a'); lock = open('lock', 'w')")
    value(box, "fcntl.flock(lock, fcntl.LOCK_EX); twin = os.fdopen(os.dup(lock.fileno()), 'w')")
    assert "can no longer write" not in crash(box, "Path('a').write_text('new')")
    assert value(box, "reader.read()") == "'new'"
    assert fails(box, "fcntl.flock(open('lock'), fcntl.LOCK_EX | fcntl.LOCK_NB)")


@pytest.mark.core
def test_standbys_that_come_and_go_flush_and_unlock_nothing(box):
    open_database(box)
    code = """
        import concurrent.futures, signal
        fill(1); f = open('a', 'w'); f.write('one')
        signal.signal(signal.SIGUSR1, lambda *_: Path('signalled').touch())
        local, pool = threading.local(), concurrent.futures.ThreadPoolExecutor(1)
        def write():
            local.file = open('b', 'w'); local.file.write('two')
        pool.submit(write).result()
    """
    value(box, code)
    children = "Path(f'/proc/self/task/{os.getpid()}/children').read_text().split()"
    value(box, f"import time; [os.kill(int(pid), 10) for pid in {children}]; time.sleep(0.1)")
    assert "locked" in value(box, "query('begin immediate')")
    assert value(box, "os.path.getsize('a'), os.path.getsize('b')") == "(0, 0)"
    assert value(box, "os.path.exists('signalled')") == "False"
    value(box, "pool.shutdown()")
