"""Python cells: IPython's habits, and the plain evaluator's."""

import textwrap

import pytest
from ipykernel.zmqshell import KernelMagics

from nb_sandbox.errors import CellError
from tests.support import scope

from .conftest import on_docker_too

pytestmark = pytest.mark.core


def value(box, code, **options):
    return box.run(textwrap.dedent(code), **options).check().value_repr


def codes(result):
    return [notice.code for notice in result.notice_data]


def outputs(box, code):
    seen = []
    box.run(textwrap.dedent(code), on_output=seen.append).check()
    return seen


def test_the_last_expression_is_the_value(box):
    assert value(box, "x = 20\nx + 1") == "21"
    assert value(box, "_ * 2") == "42"
    assert value(box, "x;") is None and value(box, "None") is None


def test_an_error_has_the_cells_traceback_and_none_of_our_frames(box):
    result = box.run("def f():\n    input('?')\nf()")
    assert (result.status, result.returncode, result.error.name) == ("error", 1, "EOFError")
    assert "input(" in result.error.traceback and "nb-sandbox" not in result.error.traceback
    assert "\x1b" not in result.error.traceback and "interactiveshell" not in result.error.traceback
    with pytest.raises(CellError, match="EOFError") as caught:
        result.check()
    assert caught.value.result is result
    assert box.run("def (").error.name == "SyntaxError"
    assert box.run("%nope").error.name == "UsageError"


def test_children_and_c_code_are_heard(box):
    result = box.run(
        "import os, sys, ctypes; os.system('echo child'); ctypes.CDLL(None).puts(b'C')\n"
        "sys.stdout.buffer.write(b'\\xff\\n'); os.write(2, b'fd')"
    )
    assert (result.stdout, result.stderr) == ("child\nC\n\ufffd\n", "fd")


@pytest.mark.parametrize(
    "trouble",
    [
        "signal.signal(signal.SIGALRM, lambda *_: None); signal.setitimer(0, 0.001, 0.001)",
        "os.set_blocking(1, False)",
    ],
)
def test_a_long_print_is_never_cut_short(box, trouble):
    code = f"import os, signal; {trouble}; print('x' * 5_000_000); signal.setitimer(0, 0)"
    assert len(box.run(code).check().stdout) == 5_000_001


@on_docker_too
def test_prints_and_displays_keep_their_order(box):
    seen = outputs(box, "import sys\nfor i in range(30):\n print(i, end=''); display(i)\n'end'")
    assert [(o.kind, o.text) for o in seen] == [
        *((kind, str(i)) for i in range(30) for kind in ("stdout", "display")),
        ("value", "'end'"),
    ]


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("print(2)", "stdout"),
        ("sys.stdout.buffer.write(b'2')", "stdout"),
        ("display(2)", "display"),
    ],
)
def test_the_value_stays_ahead_of_what_a_callback_outputs_after_it(box, output, kind):
    code = f"""
        import sys
        def after(result):
            get_ipython().events.unregister('post_run_cell', after); {output}
        get_ipython().events.register('post_run_cell', after)
    """
    seen = outputs(box, f"{code}    1")
    assert (seen[0].kind, seen[0].text, seen[1].kind) == ("value", "1", kind)


def test_a_value_that_does_not_end_the_cell_is_shown_at_once(box):
    code = """
        import os, time
        def wait():
            get_ipython().run_cell("1")
            while not os.path.exists("/tmp/shown"): time.sleep(0.01)
        wait()
    """
    assert value(box, code, on_output=lambda _: box.write_file("/tmp/shown", ""), timeout=30) == "1"


def test_a_value_that_json_cannot_hold_costs_only_its_cell(box):
    code = (
        "ring = {}; ring['ring'] = ring\nclass Odd:\n    def _repr_json_(self): return ring\nOdd()"
    )
    assert box.run(code).error.name == "ValueError"
    assert value(box, "len(ring)") == "1"


def test_displays_are_updated_and_cleared(box):
    code = """
        from IPython.display import HTML, clear_output
        display('gone'); clear_output(wait=True)
        handle = display(HTML('<b>1</b>'), display_id=True)
        handle.update(HTML('<b>2</b><script>x</script>'))
    """
    assert [o.kind for o in outputs(box, code)][:4] == ["display", "clear", "display", "update"]
    (shown,) = box.run(textwrap.dedent(code)).displays
    assert "<b>2</b>" in shown["text/html"] and "script" not in shown["text/html"]


@pytest.mark.needs(scope.TIME)
def test_plots_and_tables_are_rich_and_say_nothing_of_the_font_cache(make):
    """Matplotlib speaks up once its search for fonts has taken five seconds."""
    box = make()
    box.write_file("/tmp/fc-list", "#!/bin/sh\ntouch /tmp/searched; sleep 5.2; exit 1\n")
    box.shell("mv /tmp/fc-list ~; chmod +x ~/fc-list; export PATH=~:$PATH").check()
    result = box.run(
        "import matplotlib.pyplot as plt, pandas as pd\nplt.plot([1, 2]); plt.show()\n"
        "%matplotlib inline\nplt.plot([2, 1])\npd.DataFrame({'a': [1]})"
    ).check()
    kinds = [max(bundle, key=lambda mime: mime != "text/plain") for bundle in result.displays]
    assert kinds == ["image/png", "text/html", "image/png"] and result.stderr == ""
    assert box.shell("test -e /tmp/searched && echo $MPLBACKEND").stdout == "\n"
    assert "no such font" in box.run("plt.title('a', family='no such font');").check().stderr


def test_magics_and_help_work(box):
    box.run("name = 'world'\n%cd -q /tmp\n%env GREETING=hi").check()
    assert box.shell("echo $GREETING $PWD; cd /workspace").stdout == "hi /tmp\n"
    assert box.run("!echo {name} $name").stdout == "world world\n"
    assert value(box, "lines = !echo a\nlines") == "['a']"
    assert box.run("!sleep 600 &", timeout=30).success
    assert "Wall time" in box.run("%time 1").stdout
    assert "Return the number of items" in box.run("len?").stdout


def test_every_magic_of_a_plain_kernel_is_there(make):
    box = make()
    names = ["store", *KernelMagics.magics["line"]]
    assert value(box, f"[name for name in {names} if not get_ipython().find_magic(name)]") == "[]"
    result = box.run("rate = 3\n%store rate\n%store rate >f\n%more f\n%autosave 9\n%clear").check()
    assert result.stdout.endswith("\n3\n") and "needs Jupyter" in result.stderr
    box.restart()
    assert value(box, "%store -r\nrate") == "3"


def test_with_no_page_an_output_widget_clears_nothing_of_its_cell(box):
    code = """
        import ipywidgets, IPython.display
        print("before")
        ipywidgets.interact(lambda n=2: print(n * n), n=(1, 5))
        IPython.display.clear_output()
    """
    seen = [(each.kind, each.text.strip()) for each in outputs(box, code)]
    assert [kind for kind, _ in seen].index("clear") == len(seen) - 1
    assert ("stdout", "4") in seen or ("stdout", "before\n4") in seen


def test_tqdm_draws_as_text(box):
    result = box.run("from tqdm.notebook import tqdm\nfor _ in tqdm(range(3)): pass")
    assert "\r100%" in result.stderr and not result.displays


def test_with_no_page_rich_prints_text(box):
    result = box.run("from pip._vendor import rich\nrich.print('[b]hi[/b]')")
    assert result.stdout == "hi\n" and not result.displays


def test_top_level_await_works_and_a_stopped_cell_does_not_go_on(box):
    assert value(box, "import asyncio\nawait asyncio.sleep(0, 7)") == "7"
    assert value(box, "asyncio.run(asyncio.sleep(0, 8))") == "8"
    assert box.run("while True:\n print('tick'); await asyncio.sleep(0.01)", timeout=0.3).timed_out
    assert box.run("await asyncio.sleep(0.1)").output == ""


def test_input_is_answered_with_the_clock_stopped(box):
    def slowly(prompt, password):
        box.shell("sleep 0.4")
        return f"{prompt}{password}"

    code = "import getpass; input('a'), getpass.getpass('b')"
    assert value(box, code, on_input=slowly, timeout=0.7) == "('aFalse', 'bTrue')"


def test_multiprocessing_runs_functions_from_a_cell(box):
    code = """
        import multiprocessing, concurrent.futures as futures
        def square(x):
            return x * x
        with multiprocessing.Pool(2) as a, futures.ProcessPoolExecutor(2) as b:
            found = a.map(square, [1, 2]), list(b.map(square, [3]))
        found
    """
    assert value(box, code) == "([1, 4], [9])"


def test_a_fork_that_runs_off_the_end_of_the_cell_ends(box):
    assert value(box, "import os\npid = os.fork()\npid and os.waitpid(pid, 0)[1]") == "0"


def test_modules_in_the_cwd_import(box):
    box.write_file("/workspace/mine.py", "answer = 42")
    assert value(box, "import mine; mine.answer", cwd="/workspace") == "42"


@on_docker_too
def test_a_timeout_keeps_variables_and_output_and_kills_children(box):
    code = """\
import subprocess
child = subprocess.Popen(['sh', '-c', 'trap "" INT; sleep 600'], start_new_session=True)
print('so far', end='')
try: child.wait()
except Exception: print('swallowed')"""
    result = box.run(code, timeout=0.5)
    assert (result.status, result.returncode, result.stdout) == ("timeout", 124, "so far")
    assert not result.state_lost and codes(result) == ["timeout"]
    assert result.error.traceback.endswith("\nTimeLimitExceeded: The time ran out here.")
    after = box.run("print(child.wait(5))")
    assert after.output == "-9\n"


def test_a_timeout_that_comes_before_the_cell_starts_still_stops_it(box):
    box.run("kept = 1")
    for _ in range(8):
        result = box.run("while True: pass", timeout=0.0001)
        assert result.timed_out and not result.state_lost
    assert value(box, "kept") == "1"


def test_a_flood_of_displays_is_cut(box):
    result = box.run("for i in range(1010): display(i)\n'end'")
    assert len(result.displays) == 1000 and result.truncated and result.value_repr == "'end'"


def test_without_ipython_cells_still_run(make):
    box = make()
    box.write_file("/workspace/broken/IPython.py", "raise ImportError")
    box.shell("export PYTHONPATH=/workspace/broken")
    assert value(box, "import sys; 'asyncio' in sys.modules") == "False"
    value(box, "import asyncio; task = asyncio.create_task(asyncio.sleep(0, 1))")
    assert value(box, "await task") == "1"
    future = "from __future__ import annotations\ndef f(x: unknown): pass\nf.__annotations__"
    assert value(box, future) == "{'x': 'unknown'}"
    assert value(box, "import asyncio\ntotal = await asyncio.sleep(0, 20)\ntotal + 1") == "21"
    assert box.run("display(1)").displays == [{"text/plain": "1"}]
    error = box.run("x = 1\nx / 0").error
    assert "x / 0" in error.traceback and "nb-sandbox" not in error.traceback
    assert box.run("get_ipython()").error.name == "NameError"


def test_ipythons_shorthands_and_customisations_hold_for_plain_looking_cells(make_one):
    box = make_one()
    assert value(box, "pwd") == "'/workspace'" and value(box, ">>> 1 + 1") == "2"
    box.run(
        "shell = get_ipython()\n"
        "shell.display_formatter.formatters['text/html'].for_type(int, lambda n: f'<b>{n}</b>')\n"
        "shell.input_transformers_cleanup.append(lambda ls: [l.replace('X', '7') for l in ls])"
    ).check()
    assert "<b>7</b>" in box.run("X").displays[0]["text/html"]


def test_a_later_cell_shows_nothing_of_an_earlier_cells_job(box):
    job = "until [ -e /tmp/speak ]; do sleep 0.01; done; echo late; touch /tmp/spoke"
    box.run("import os, subprocess, time")
    box.run(f"job = subprocess.Popen({job!r}, shell=True)").check()
    code = "open('/tmp/speak', 'w').close(); job.wait(); print(os.path.exists('/tmp/spoke'))"
    result = box.run(code)
    assert result.output == "True\n" and "job_output" in codes(result)


def test_closed_streams_are_mended_for_the_next_cell(box):
    for _ in range(3):
        box.run("import os, sys; sys.stdout.close(); os.closerange(0, 3)")
        assert box.run("print('out'); os.write(2, b'err'); os.read(0, 1)").output == "out\nerr"
