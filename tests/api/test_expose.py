import datetime
import threading
import time

import numpy as np
import pandas as pd
import pytest

from nb_sandbox import Sandbox

from ..conftest import settings_for


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("bubblewrap")) as sandbox:
        yield sandbox


def test_a_cell_calls_a_host_function(make_one):
    box = make_one()

    @box.expose
    def add(a, b=1):
        """Add up."""
        return a + b

    assert add(1) == 2
    assert box.run("add(2, b=3), add.__doc__").value_repr == "(5, 'Add up.')"


def test_it_runs_on_the_calling_thread(box):
    box.expose(lambda: threading.get_ident(), "where")
    assert box.run("where()").value_repr == str(threading.get_ident())


def test_safe_values_cross_both_ways(box):
    sent = {"b": b"\0\xff", "t": (1, None), "s": {2.5}, "d": datetime.date(2020, 1, 2)}
    heard = []
    box.expose(lambda: (sent, np.arange(3), pd.DataFrame({"x": [1, 2]})), "give")
    box.expose(lambda *parts: heard.extend(parts), "take")
    box.run("take(*give())").check()
    assert heard[0] == sent
    assert heard[1].tolist() == [0, 1, 2]
    assert heard[2].equals(pd.DataFrame({"x": [1, 2]}))


def test_an_argument_that_is_not_data_never_reaches_the_host(box):
    heard = []
    box.expose(heard.append, "take")
    error = box.run("class Mine: pass\ntake(Mine())").error
    assert (error.name, heard) == ("TypeError", [])
    assert "Can't pass these arguments to take" in error.message


def test_a_result_that_is_not_data_never_reaches_the_sandbox(box):
    box.expose(lambda: box, "leak")
    error = box.run("leak()").error
    assert error.name == "TypeError"
    assert "Can't return what leak gave" in error.message


def test_arguments_past_max_value_are_refused_and_the_cell_goes_on(make_one):
    box, heard = make_one(max_value="64k"), []
    box.expose(heard.append, "take")
    result = box.run("try: take(b'x' * 200_000)\nexcept TypeError: take('small')")
    assert (result.status, heard) == ("ok", ["small"])


def test_an_exception_is_raised_in_the_cell_without_the_hosts_traceback(box):
    class QuotaError(Exception):
        pass

    @box.expose
    def fail(kind):
        raise {"builtin": ValueError, "own": QuotaError}[kind]("no more")

    assert box.run("try: fail('builtin')\nexcept ValueError as e: print(e)").stdout == "no more\n"
    error = box.run("fail('own')").error
    assert (error.name, error.message) == ("QuotaError", "no more")
    assert "test_expose" not in error.traceback
    assert box.run("fail()").error.name == "TypeError"


def test_time_in_a_tool_counts_against_the_cell(box):
    box.expose(lambda: time.sleep(1), "slow")
    box.run("after = False")
    assert box.run("slow()\nafter = True", timeout=0.3).timed_out
    assert box.run("after").value_repr == "False"


def test_only_exposed_names_can_be_called(box):
    box.expose(lambda: 1, "known")
    assert box.run("unknown()").error.name == "NameError"
    box.run("kept = known")
    del box._parts.tools["known"]
    assert box.run("kept()").error.message == "The host has no tool named known."


@pytest.mark.parametrize("arguments", [(lambda: 1,), (len, "two words"), ("text", "name")])
def test_what_cannot_be_exposed_is_refused(box, arguments):
    with pytest.raises(ValueError, match="expose takes a function"):
        box.expose(*arguments)


def test_a_tool_may_use_shell_and_files_but_not_python(box):
    box.write_file("note", "hello")
    box.expose(lambda: (box.shell("cat note").stdout, box.read_file("note")), "look")
    box.expose(lambda: box.run("1"), "again")
    assert box.run("look()").value_repr == "('hello', b'hello')"
    assert "waiting for this callback or tool" in box.run("again()").error.message


def test_threads_of_a_cell_each_get_their_own_answer(box):
    box.expose(lambda n: n * 2, "double")
    code = (
        "import concurrent.futures as f\nout = list(f.ThreadPoolExecutor(4).map(double, range(40)))"
    )
    box.run(code).check()
    assert box.get("out") == list(range(0, 80, 2))


def test_tools_outlast_a_restart(box):
    box.expose(lambda: 7, "seven")
    box.restart()
    assert box.run("seven()").value_repr == "7"
