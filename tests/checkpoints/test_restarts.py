"""What a change of settings carries across its restart, and what it says that it would lose."""

import itertools

import pytest

from nb_sandbox.checkpoints.losses import WouldLose, lost_variables
from tests.support import scope
from tests.support.waiting import until

_values = itertools.count()


def restart(box, may_lose=()):
    env = {"ROUND": str(next(_values))}
    done = box._parts.configure(lambda now: now.replace(env=env), may_lose)
    assert done.restarted
    return done.lost


def untrue(box, claims):
    return [claim for claim in claims if not box.run(f"assert {claim}").success]


SET_UP = """
import cfg, csv, decimal, locale, logging, random, socket, sys, warnings
from concurrent.futures import ThreadPoolExecutor
cfg.start(ThreadPoolExecutor(1)); cfg.POOL.submit(int).result()
rows = cfg.ROWS = [1]; rows.append(2); logging.root.name = 'root'; sys.path = sys.path[:]
import __main__; __main__.count = 1
random.seed(0); decimal.getcontext().prec = 3; sys.setrecursionlimit(4321)
csv.field_size_limit(5); socket.setdefaulttimeout(6); locale.setlocale(locale.LC_TIME, 'C.UTF-8')
sys.path.append('/workspace/env/site-packages')
class Mine(UserWarning): pass
warnings.simplefilter('error', Mine); warnings.simplefilter('ignore', DeprecationWarning)
logging.basicConfig(level='INFO', format='<%(message)s>'); logging.getLogger('csv').setLevel(40)
log, handler = logging.getLogger('run'), logging.FileHandler('run.log', 'w')
log.addHandler(handler); log.info('before'); logging.captureWarnings(True)
"""
STILL_SET = [
    "cfg.ROWS is rows == [1, 2]",
    "random.random() == 0.8444218515250481",
    "str(decimal.Decimal(1) / 3) == '0.333' and sys.getrecursionlimit() == 4321",
    "(csv.field_size_limit(), socket.getdefaulttimeout()) == (5, 6)",
    "locale.setlocale(locale.LC_TIME) == 'C.UTF-8'",
    "sys.path[-1] == '/workspace/env/site-packages'",
    "log.handlers == [handler] and logging.getLogger('csv').level == 40",
    "warnings.showwarning.__module__ == 'logging'",
]


@pytest.mark.core
def test_an_ordinary_session_crosses_with_no_question(make):
    box = make()
    box.write_file("cfg.py", "def start(pool): global POOL; POOL = pool")
    box.run(SET_UP).check()
    box.shell("mkdir /tmp/empty; ls").check()
    assert restart(box) == {"any change made inside cfg": "modules are imported afresh"}
    assert untrue(box, STILL_SET) == [] and box.checkpoints() == []
    result = box.run("log.info('after'); warnings.warn('old', DeprecationWarning)")
    assert (result.stderr, box.read_file("run.log")) == ("<after>\n", b"before\nafter\n")
    assert box.run("warnings.warn(Mine())").error.name == "Mine"


LOSSES = """
import asyncio, cfg as c, logging, multiprocessing, threading, time, urllib.parse
c.RATE += 1; c.SIZES['a'] = c.UNSET = 2; del c.UNSET; urllib.parse.MAX_CACHE_SIZE = 5
kept, box = 1, {'lazy': (i for i in [1])}
globals()['a\\x1b\\nb'] = open('/tmp/scratch.csv', 'w')
threading.Thread(target=time.sleep, args=[99], name='poller', daemon=True).start()
multiprocessing.Process(target=time.sleep, args=[99], name='trainer').start()
asyncio.get_event_loop().create_task(asyncio.sleep(99), name='ticker')
logging.basicConfig(stream=open('log', 'w'))
"""


def test_a_restart_names_all_that_it_would_lose_before_it_touches_anything(make):
    box = make()
    box.write_file("cfg.py", "RATE, SIZES, UNTOUCHED = 1, {}, 3")
    box.run("(")
    box.run(LOSSES).check()
    job, policy = box.spawn(["sleep", "98"]), box.policy
    with pytest.raises(WouldLose) as refused:
        restart(box)
    losses = dict(refused.value.losses)
    assert losses == {
        "running threads and tasks": "poller, ticker, trainer",
        "running processes": "sleep 98",
        "temporary files": "/tmp/scratch.csv",
        "box": "TypeError: cannot pickle 'generator' object",
        "a\ufffd\ufffdb": "TypeError: an open file can't be saved",
        "logging's set-up": "TypeError: an open file can't be saved",
        **dict.fromkeys(
            ["cfg.RATE", "cfg.SIZES", "urllib.parse.MAX_CACHE_SIZE"],
            "a cell set it, and modules are imported afresh",
        ),
    }
    assert (box.policy, box.checkpoints(), job.returncode) == (policy, [], None)
    box.run("late = box['lazy']; assert next(late) == 1").check()
    with pytest.raises(WouldLose):
        restart(box, losses)
    lost = restart(box, [*losses, "late"])
    assert set(lost) == {*losses, "late", "any change made inside cfg"} and box.get("kept") == 1


@pytest.mark.needs(scope.TIME)
def test_a_sandbox_with_no_python_session_has_things_to_lose_too(make_one, tmp_path):
    (tmp_path / "given").touch()
    box = make_one(mounts=[f"{tmp_path}:/tmp/mounted"])
    box.shell("cd /tmp; mkdir d; touch d/{1..7}; (setsid sleep 97 >/dev/null 2>&1 &)").check()
    until(lambda: "sleep\n" in box.shell("cat /proc/[0-9]*/comm").stdout)
    assert lost_variables(restart(box, None))[0].text == (
        "These could not be kept: running processes (sleep 97); "
        "temporary files (/tmp/d/1, /tmp/d/2, /tmp/d/3, /tmp/d/4, /tmp/d/5, and 2 more)"
    )


@pytest.mark.needs(scope.TIME)
def test_what_does_not_come_back_is_named_and_stays_in_a_checkpoint(make_one, caplog):
    box = make_one()
    box.write_file("/tmp/once", "")
    box.run(
        "import logging, os\n"
        "class Fussy:\n"
        "    def __reduce__(self): return os.stat, ('/tmp/once',)\n"
        "fussy = Fussy(); logging.getLogger('odd').level = 'none'; logging.root.setLevel(10)"
    ).check()
    lost = restart(box, ["temporary files"])
    assert set(lost) == {"temporary files", "fussy", "logging's set-up"}
    assert "can't set odd" in lost["logging's set-up"] and box.get("logging.root.level") == 10
    [kept] = box.checkpoints()
    box.write_file("/tmp/once", "")
    assert kept.label in caplog.text and "fussy" in box.load(kept).variables


def test_generators_go_on_in_their_own_sandbox_and_start_afresh_in_another(make_one):
    box, draw = make_one(), "__import__('random').random()"
    box.run("__import__('random').seed(0); __import__('sys').setrecursionlimit(4321)").check()
    saved = box.save("seeded")
    first = box.run(draw).value_repr
    assert saved.variables == () and first == "0.8444218515250481"
    with box.fork() as copy:
        assert copy.run(draw).value_repr != box.run(draw).value_repr
        copy.load(saved)
        assert copy.run(draw).value_repr != first
        assert copy.run("__import__('sys').getrecursionlimit()").value_repr == "4321"
    box.load(saved)
    assert box.run(draw).value_repr == first


MORE = """
%load_ext autoreload
%autoreload 2
%precision 2
%config InlineBackend.figure_formats = ['svg']
from IPython.core.interactiveshell import InteractiveShell
InteractiveShell.ast_node_interactivity = 'last_expr_or_assign'
import cfg, joblib, matplotlib.pyplot as plt, plotly.io as pio, sklearn, tqdm
sklearn.set_config(transform_output='pandas'); pio.templates.default = 'plotly_dark'
squares = joblib.Parallel(2)(joblib.delayed(pow)(n, 2) for n in tqdm.trange(4))
"""


@pytest.mark.needs(scope.TIME)
def test_the_options_of_ipython_and_of_larger_libraries_cross_too(make_one):
    box = make_one()
    box.write_file("cfg.py", "RATE = 1")
    box.run(MORE).check()
    assert set(restart(box)) == {"any change made inside cfg"}
    box.shell("echo RATE = 2 >cfg.py; touch -d tomorrow cfg.py").check()
    claims = [
        "sklearn.get_config()['transform_output'] == 'pandas'",
        "pio.templates.default == 'plotly_dark'",
        "cfg.RATE == 2",
    ]
    assert untrue(box, claims) == [] and box.run("third = 1 / 3").value_repr == "0.33"
    assert "image/svg+xml" in box.run("plt.plot([1]);").displays[-1]
