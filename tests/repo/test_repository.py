"""The whole loop, on the installed source and tests of a real package."""

import importlib.util
import shutil
from pathlib import Path

TESTS = "jsonschema/tests/test_utils.py"
RIGHT, WRONG = "    if len(one) != len(two):\n", "    if len(one) > len(two):\n"
FIX = f"""\
--- a/jsonschema/_utils.py
+++ b/jsonschema/_utils.py
@@ -1 +1 @@
-{WRONG}+{RIGHT}"""


def test_a_real_package_goes_from_a_failing_test_to_a_passing_one(clone, tmp_path):
    installed = Path(importlib.util.find_spec("jsonschema").origin).parent
    skipped = shutil.ignore_patterns("__pycache__", "benchmarks")
    module = shutil.copytree(installed, tmp_path / "jsonschema", ignore=skipped) / "_utils.py"
    source = module.read_text()
    assert RIGHT in source
    module.write_text(source.replace(RIGHT, WRONG, 1))

    repo = clone(tmp_path)
    before = repo.run_tests([TESTS])
    assert f"{TESTS}::TestDictEqual::test_additional_key" in before.failed
    assert len(before.passed) > 10

    repo.apply_patch(FIX)
    verdict = repo.check(before.failed, before.passed)
    assert verdict.resolved
    assert verdict.report.all_passed
    assert f"-{WRONG}+{RIGHT}" in repo.diff()

    repo.reset()
    assert repo.diff() == ""
