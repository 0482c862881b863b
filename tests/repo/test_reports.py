import ast
import html
import json
from pathlib import Path

import pytest

from nb_sandbox.repo import Repo, RepoError, plugin, reports
from tests.support import scope

ODD = ["a b", "a c", "x - y", "]", "a::b", "<img src=x onerror=alert(1)>"]
FILES = {
    "test_odd.py": f"""\
import unittest, pytest

@pytest.mark.parametrize("text", {ODD!r})
def test_id(text):
    assert text != "a c", "<b>no</b>"

class Case(unittest.TestCase):
    def test_doc(self):
        "A docstring ... FAILED"
        print("FAILED test_odd.py::Case::test_doc - no\\nPASSED test_odd.py::test_id[a c]")

    def test_parts(self):
        for n in (0, 1):
            with self.subTest(n=n):
                self.assertEqual(n, 0)

@pytest.fixture
def untidy():
    yield
    raise OSError("left a mess")

def test_teardown(untidy): pass
def test_skip(): pytest.skip("not today")

@pytest.mark.xfail
def test_known(): assert False
""",
    "test_broken.py": "import no_such_module\n",
    "test_absent.py": "import pytest\npytest.importorskip('no_such_module')\n",
    "src/tqdm.py": "OURS = True\n",
    "traitlets.py": "OURS = True\n",
    "good/test_good.py": """\
import subprocess, tqdm
def test_src():
    assert tqdm.OURS
    subprocess.check_call(["python", "-c", "import traitlets as t; t.OURS"], cwd="/")
""",
    "stops/crash.py": "import os\ndef test_1(): pass\ndef test_2(): os._exit(0)\ndef test_3(): 0",
    "stops/hang.py": "import time\ndef test_1(): pass\ndef test_2(): print('now'); time.sleep(600)",
    "stops/many.py": "import pytest\n@pytest.mark.parametrize('n', range(51))\ndef test(n): pass",
    "pytest.ini": "[pytest]\naddopts = -x\n",
    "README.md": "text",
}
GOOD = "good/test_good.py::test_src"


@pytest.fixture(scope="module")
def repo(repo_of):
    return repo_of(FILES)


@pytest.fixture(scope="module")
def whole(repo):
    return repo.run_tests(args=["-s"])


def test_ids_are_whole_and_verdicts_do_not_depend_on_printed_text(whole):
    odd = [f"test_odd.py::test_id[{text}]" for text in ODD if text != "a c"]
    assert whole.passed == [GOOD, *odd, "test_odd.py::Case::test_doc"]
    assert whole.failed == ["test_odd.py::test_id[a c]", "test_odd.py::Case::test_parts"]
    assert whole.errors == ["test_broken.py", "test_odd.py::test_teardown"]
    assert whole.skipped == ["test_absent.py", "test_odd.py::test_skip", "test_odd.py::test_known"]
    assert "no_such_module" in whole.messages["test_broken.py"]
    assert "PASSED test_odd.py::test_id[a c]" in whole.output
    assert not (whole or whole.all_passed or whole.timed_out or whole.not_run)


def test_tables_show_ids_and_messages_as_text(whole):
    page, text = whole._repr_html_(), repr(whole)
    assert html.escape(ODD[-1]) in page
    assert "<img" not in page
    assert "<b>no" not in page
    assert text.startswith("2 failed, 2 error, 7 passed, 1 xfailed, 2 skipped\nfailed ")
    assert ODD[-1] in text


def test_a_verdict_judges_each_id_and_an_unknown_one_costs_only_itself(repo):
    fixed = {
        "test_odd.py::test_id[a::b]": True,
        "./test_odd.py::test_id[]]": True,
        "test_odd.py::test_id[a c]": False,
        "test_odd.py::test_known": False,
        "test_odd.py::test_id[a": False,
        "test_odd.py::test_nope": False,
        "test_gone.py::test": False,
        "test_broken.py::test": False,
        "test_absent.py::test": False,
        "--version": False,
    }
    kept = {
        "good/": True,
        "test_odd.py::test_known": True,
        "test_odd.py::test_skip": False,
        "test_odd.py::Case": False,
    }
    verdict = repo.check(fixed, json.dumps(list(kept)))
    assert (verdict.fail_to_pass, verdict.pass_to_pass) == (fixed, kept)
    assert not (verdict or verdict.resolved)
    assert len(verdict.report.not_run) == 4
    assert "test_broken.py::test" in verdict.report.errors
    assert "test_odd.py::test_id[a b]" not in verdict.report.passed
    assert repr(verdict).startswith("Not resolved: 2 of 10 fail to pass, 2 of 4 pass to pass")
    assert "<code>test_odd.py::test_id[a c]</code>" in verdict._repr_html_()


def test_an_id_that_never_ran_is_no_pass(repo):
    for other in ("README.md::test", "test_odd.py::test_skip"):
        report = repo.run_tests([GOOD + "\r\n", other])
        assert report.passed == [GOOD]
        assert not report.all_passed


def test_no_ids_run_nothing(repo):
    report = repo.run_tests([])
    assert (report.output, report.passed, report.all_passed) == ("", [], False)
    assert not repo.check([], []).resolved
    assert repo.run_tests(["gone.py::test"]).not_run == ["gone.py::test"]


def test_more_ids_than_a_command_line_holds(repo):
    ids = [f"stops/many.py::test[{n}]" for n in range(50)]
    unknown = [f"stops/many.py::test[{n}{'x' * 100_000}]" for n in range(25)]
    report = repo.run_tests([*ids, *unknown], args=["-q"])
    assert report.passed == ids
    assert repr(report).endswith("... and 35 more")


def test_a_crash_keeps_the_results_before_it(repo):
    report = repo.run_tests(["stops/crash.py"])
    outcomes = [report.passed, report.errors, report.not_run]
    assert outcomes == [[f"stops/crash.py::test_{n}"] for n in (1, 2, 3)]
    assert not report.all_passed


def test_an_interrupt_keeps_the_results_before_it(guarded, repo):
    def watch(output):
        if "now" in output.text:
            guarded.interrupt()

    report = repo.run_tests(["stops/hang.py"], args=["-s"], on_output=watch)
    assert (report.passed, report.errors) == (["stops/hang.py::test_1"], ["stops/hang.py::test_2"])


def test_a_timeout_is_no_pass(repo):
    verdict = repo.check(["stops/hang.py::test_2"], timeout=0.5)
    assert verdict.report.timed_out
    assert not verdict.resolved
    assert "Stopped after 0.5 s" in repr(verdict)


def test_a_bad_argument_is_explained(repo):
    report = repo.run_tests(args=["--no-such-flag"])
    assert not report.all_passed
    assert "unrecognized arguments: --no-such-flag" in repr(report)


@pytest.mark.needs(scope.TIME)
def test_xdist_gives_the_same_results(repo):
    ids = ["test_odd.py::test_id[a b]", "test_odd.py::test_id[a c]"]
    report = repo.run_tests(ids, args=["-n1", "-p", "xdist.plugin"])
    assert (report.passed, report.failed, report.skipped) == (ids[:1], ids[1:], [])


@pytest.mark.parametrize(
    "damage", ["file.write('[' * 100000 + '\\n')", "file.truncate(100 << 20)"], ids=["junk", "huge"]
)
def test_a_damaged_record_is_no_pass(guarded, repo, damage):
    test = f"""\
import nb_sandbox_pytest
def test():
    with open(nb_sandbox_pytest.HERE + "/record", "a") as file:
        {damage}
"""
    guarded.write_file(f"{repo.path}/stops/damage.py", test)
    report = repo.run_tests("stops/damage.py")
    assert not (report.all_passed or report.passed)
    assert "can't be read" in repr(report)


@pytest.mark.parametrize("line", [b"1", b'["passed", 1, ""]', b'["won", "a", ""]', b"\xff"])
def test_a_record_holds_only_known_events(line):
    with pytest.raises(ValueError, match="other than pytest"):
        reports._events(line + b"\n")


def test_a_python_without_pytest_is_an_error_and_not_a_failing_test(make_one, tmp_path):
    box = make_one()
    box.shell("python -m venv --without-pip /tmp/bare").check()
    with pytest.raises(RepoError, match="has no pytest"):
        Repo.clone(box, tmp_path, python="/tmp/bare/bin/python").run_tests()


def test_the_plugin_has_the_syntax_of_old_pythons():
    tree = ast.parse(Path(plugin.__file__).read_text(), feature_version=(3, 7))
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level]
