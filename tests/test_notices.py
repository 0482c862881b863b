"""A notice is data, and still the string that was released."""

import copy
import dataclasses
import json
import pickle

import pytest

from nb_sandbox.notices import AllowHost, ChangeOption


def test_a_notice_has_a_code_and_a_fix_and_is_a_string(make_one):
    box = make_one()
    result = box.shell("sleep 60", timeout=0.2)
    notice = result.notices[-1]
    assert notice == "Stopped after 0.2 s (the limit). Allow longer with timeout=60."
    assert (notice.code, notice.text) == ("timeout", "Stopped after 0.2 s (the limit).")
    assert notice.fix == ChangeOption("timeout", 60)
    assert json.loads(json.dumps(dataclasses.asdict(result)))["notices"][-1] == notice
    assert copy.deepcopy(result).notice_data[-1].code == "timeout"
    assert pickle.loads(pickle.dumps(result)) == result
    box.put("notices", result.notices)
    assert box.get("notices") == result.notices


def test_a_blocked_host_comes_with_the_setting_that_allows_it(make_one):
    box = make_one(network="a.example")
    result = box.run("import urllib.request as u; u.urlopen('http://b.example/')")
    (notice,) = [each for each in result.notice_data if each.code == "blocked"]
    assert notice.fix == AllowHost("b.example", ("a.example",))
    assert notice.endswith("Allow it with network=['a.example', 'b.example'].")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("raise ModuleNotFoundError(name='IPython')", "This sandbox has no IPython, so cells"),
        ("raise ValueError('broken')", "IPython failed to start (ValueError: broken), so cells"),
    ],
)
def test_a_worker_that_falls_back_to_plain_python_says_so_once(make_one, source, said):
    box = make_one(env={"PYTHONPATH": "/workspace/lib"})
    box.write_file("lib/IPython.py", source)
    first, second = box.run("1 + 1"), box.run("1 + 1")
    assert (first.value_repr, second.notices) == ("2", ())
    assert first.notices[-1].startswith(said)
