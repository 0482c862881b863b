"""What public notebooks do, in small: a cell must show in a sandbox what it shows without one."""

import contextlib
import os

import pytest
from jupyter_client import KernelManager

from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import connected, environment

FILES = {
    "data/rain.csv": "day,mm\n1,4\n2,7\n",
    ".export.py": "print('exported')\n",
    "week 1/notes.txt": "Hej världen\n",
    "week 1/helper.py": "RATE = 3\n",
    "week 1/lesson/__init__.py": "from .tables import ROWS\n",
    "week 1/lesson/tables.py": (
        "import pathlib\nROWS = pathlib.Path(__file__).with_name('rows.txt').read_text().split()\n"
    ),
    "week 1/lesson/rows.txt": "a b\n",
    "week 1/script.py": "import sys, helper\nn = helper.RATE * int(sys.argv[1])\nprint(n)\n",
}

# Each is some cells, and what the last of them prints.
ALIKE = {
    "a file beside it": (["print(open('notes.txt', encoding='utf-8').read())"], "Hej världen"),
    "a file above it": (["print(open('../data/rain.csv').readline())"], "day,mm"),
    "a module beside it": (["import helper; print(helper.RATE)"], "3"),
    "a package with data of its own": (["from lesson import *; print(ROWS)"], "['a', 'b']"),
    "%run": (["%run script.py 2", "print(n)"], "6"),
    "a script in a shell": (["!python script.py 5"], "15"),
    "a shell alias": (["cat helper.py"], "RATE = 3"),
    "%%writefile, then import": (["%%writefile new.py\nN = 8", "import new; print(new.N)"], "8"),
    "a copy of the data": (["!cp -r ../data ./", "!tail -1 data/rain.csv"], "2,7"),
    "%cd": (["%cd ../data", "rain = open('rain.csv')", "%cd -", "print(rain.read(3))"], "day"),
    "a file that is made and removed": (
        ["open('t', 'x').close()", "import os; os.remove('t')", "print(open('t', 'x').name)"],
        "t",
    ),
    "a database that stays open": (
        [
            "import sqlite3; db = sqlite3.connect('../data/new.sqlite')",
            "db.execute('create table t (n)'); db.execute('insert into t values (9)');",
            "db.commit(); print(db.execute('select n from t').fetchall())",
        ],
        "[(9,)]",
    ),
    "autoreload": (
        [
            "%load_ext autoreload\n%autoreload 2",
            "%%writefile edited.py\nN = 1",
            "import edited",
            "%%writefile edited.py\nN = 22",
            "print(edited.N)\n%autoreload 0",
        ],
        "22",
    ),
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextlib.contextmanager
def course(home, kernel_name, *arguments, settings=None):
    """A kernel for a notebook in a subfolder of a new copy of `FILES`."""
    root = home / "course"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    env = {
        **os.environ,
        **environment(settings or {}),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_CONFIG_DIR": str(home / "jupyter"),
        "JPY_SESSION_NAME": str(root / "week 1" / "lesson.ipynb"),
    }
    manager = KernelManager(kernel_name=kernel_name)
    before = contents(root)
    manager.start_kernel(cwd=str(root / "week 1"), env=env, extra_arguments=list(arguments))
    with connected(manager) as kernel:
        kernel.left_the_folder_alone = lambda: contents(root) == before
        yield kernel


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with course(tmp_path_factory.mktemp("plain"), "python3") as kernel:
        yield kernel


@pytest.fixture(scope="module")
def sandboxed(tmp_path_factory):
    home, settings = tmp_path_factory.mktemp("sandboxed"), settings_for("bubblewrap")
    with course(home, "nb-sandbox", "--project", "..", settings=settings) as kernel:
        yield kernel


def printed(kernel, cells):
    return [kernel.ok(cell) for cell in cells][-1].stdout.strip()


@pytest.mark.parametrize("case", ALIKE)
def test_cells_print_what_they_do_in_a_plain_kernel(sandboxed, case):
    cells, expected = ALIKE[case]
    assert printed(sandboxed, cells) == expected
    assert sandboxed.left_the_folder_alone()


@pytest.mark.needs(scope.TIME)
def test_a_plain_kernel_prints_just_that(plain):
    for cells, expected in ALIKE.values():
        assert printed(plain, cells) == expected


def test_a_hidden_script_stays_out_and_the_cell_says_so(sandboxed):
    cell = "!python ../.export.py"
    assert "../.export.py stays out of the project (hidden)" in sandboxed.ok(cell).text
