"""When an exit with status 0 counts as success."""

import pytest

from nb_sandbox import Sandbox

pytestmark = pytest.mark.core

MAIN = "def main(*arguments):\n    sys.exit(0)\n"
SUCCEED = [
    "assert True\nsys.exit(0)",
    "import sys; check(); sys.exit(0)",
    "exit()",
    "quit(0)",
    "raise SystemExit",
    "if check:\n    sys.exit()",
    f"{MAIN}main()",
    f"{MAIN}main(1)",
    "def main(): return 0\nsys.exit(main())",
    f"{MAIN}if __name__ == '__main__':\n    main()",
    f"{MAIN}if __name__ == '__main__':\n    main(1)",
    "import argparse\nif __name__ == '__main__':\n    argparse.ArgumentParser().parse_args(['-h'])",
    "import asyncio\nawait asyncio.sleep(0)\nsys.exit()",
]
FAIL = [
    "sys.exit(0)\nassert False",
    "exit(); check()",
    "area(1); sys.exit(0)",
    "if __name__ == '__main__':\n    exit()\ncheck()",
    "assert area(1) == 3",
    "print(area(1))",
    f"{MAIN}assert main() == 3",
    f"{MAIN}def test():\n    assert main() == 3\ntest()",
    f"{MAIN}for _ in [1]:\n    assert main() == 3",
    "if __name__ == '__main__':\n    assert area(1) == 3",
    "if __name__ != 'x':\n    area(1)",
    "exec('exit()')",
]


@pytest.fixture(scope="module", params=["ipython", "plain"])
def student(request, settings):
    with Sandbox(**settings) as box:
        if request.param == "plain":
            box.write_file("/workspace/broken/IPython.py", "raise ImportError")
            box.shell("export PYTHONPATH=/workspace/broken")
        box.run("import sys\ncheck = print\ndef area(r): quit()").check()
        yield box


@pytest.mark.parametrize("code", SUCCEED)
def test_an_exit_by_the_last_statement_or_under_a_last_main_block_succeeds(student, code):
    assert student.run(code).check().stderr == ""
    assert student.run("area").success


@pytest.mark.parametrize("code", FAIL)
def test_any_other_exit_fails(student, code):
    result = student.run(code)
    assert (result.status, result.returncode, result.error.name) == ("error", 1, "SystemExit")
    assert [notice.code for notice in result.notice_data] == ["early_exit"]


def test_a_status_other_than_0_is_the_cells(student):
    assert student.run("exit(3)").returncode == 3
