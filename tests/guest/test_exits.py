"""When an exit with status 0 counts as success."""

import pytest

from nb_sandbox import Sandbox
from tests.conftest import settings_for

MAIN = "def main():\n    assert True\n    sys.exit(0)\n"
AS_A_SCRIPT = [
    "assert True\nsys.exit(0)",
    "exit()",
    "quit(0)",
    "raise SystemExit",
    "def main(): return 0\nsys.exit(main())",
    f"{MAIN}main()",
    f"{MAIN}sys.exit(main())",
    f"{MAIN}if __name__ == '__main__':\n    main()",
    "import argparse\nif __name__ == '__main__':\n    argparse.ArgumentParser().parse_args(['-h'])",
    "import asyncio\nawait asyncio.sleep(0)\nsys.exit()",
]
CUT_SHORT = [
    "assert area(1) == 3",
    "total = area(1)",
    "area(r=1)",
    "print(area(1))",
    "sys.exit(0)\nassert False",
    "exit(); assert False",
    "exit(); check()",
    "area(1); sys.exit(0)",
    "for r in (1, 2):\n    sys.exit(0)\n    assert False",
    "def own(r): quit()\nassert own(1) == 3",
    "def own(r): quit()\ndef test():\n    got = own(1)\n    assert got == 3\ntest()",
    "def test(): check(area(1), 3)\ntest()",
    "if __name__ == '__main__':\n    area(1)",
]


@pytest.fixture(scope="module", params=["ipython", "plain"])
def student(request):
    with Sandbox(**settings_for("bubblewrap")) as box:
        if request.param == "plain":
            box.write_file("/workspace/broken/IPython.py", "raise ImportError")
            box.shell("export PYTHONPATH=/workspace/broken")
        box.run("import sys\ncheck = print\ndef area(r): quit()").check()
        yield box


@pytest.mark.parametrize("code", AS_A_SCRIPT)
def test_a_cell_that_ends_as_a_script_succeeds(student, code):
    student.run(code).check()


@pytest.mark.parametrize("code", CUT_SHORT)
def test_an_exit_that_may_skip_a_check_fails(student, code):
    result = student.run(code)
    assert (result.status, result.returncode, result.error.name) == ("error", 1, "SystemExit")
    assert [notice.code for notice in result.notice_data] == ["early_exit"]


def test_a_status_other_than_0_is_the_cells(student):
    assert student.run("exit(3)").returncode == 3
