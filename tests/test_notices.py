"""A notice is data, and a result gives it as a plain string too."""

import copy
import dataclasses
import json
import pickle

import pytest

from nb_sandbox.notices import AllowHost, ChangeOption


def test_a_notice_has_a_code_and_a_fix_and_its_string_ends_with_the_fix(make_one):
    box = make_one(network="a.example")
    result = box.shell("sleep 60", timeout=0.2)
    notice, text = result.notice_data[-1], result.notices[-1]
    assert type(text) is str
    assert text == "Stopped after 0.2 s (the limit). Allow longer with timeout=60."
    assert (notice.code, notice.text) == ("timeout", "Stopped after 0.2 s (the limit).")
    assert notice.fix == ChangeOption("timeout", 60)
    assert notice.text in json.dumps(dataclasses.asdict(result))
    assert copy.deepcopy(result).notice_data[-1] == notice
    assert pickle.loads(pickle.dumps(result)) == result

    result = box.run("import urllib.request as u; u.urlopen('http://b.example/')")
    (notice,) = [each for each in result.notice_data if each.code == "blocked"]
    assert notice.fix == AllowHost("b.example", ("a.example",))
    assert str(notice).endswith("Allow it with network=['a.example', 'b.example'].")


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
