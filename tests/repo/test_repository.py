"""The whole loop, on the installed source and tests of a real package."""

import importlib.util
import shutil
from pathlib import Path

from nb_sandbox.repo import Repo

TESTS = "sniffio/_tests/test_sniffio.py"
RIGHT, WRONG = (f"            if current_task() {test} None:\n" for test in ("is not", "is"))
FIX = f"""\
--- a/sniffio/_impl.py
+++ b/sniffio/_impl.py
@@ -1 +1 @@
-{WRONG}+{RIGHT}"""


def test_a_real_package_goes_from_a_failing_test_to_a_passing_one(clone, tmp_path):
    installed = Path(importlib.util.find_spec("sniffio").origin).parent
    skipped = shutil.ignore_patterns("__pycache__")
    module = shutil.copytree(installed, tmp_path / "sniffio", ignore=skipped) / "_impl.py"
    source = module.read_text()
    assert RIGHT in source
    module.write_text(source.replace(RIGHT, WRONG))

    repo = clone(tmp_path)
    before = repo.run_tests(args=["-k", "not curio"])
    assert before.failed == [f"{TESTS}::test_asyncio"]
    assert len(before.passed) == 2

    repo.apply_patch(FIX)
    verdict = repo.check(before.failed, before.passed)
    assert verdict.resolved
    assert verdict.report.all_passed
    assert f"-{WRONG}+{RIGHT}" in repo.diff()

    repo.reset()
    assert repo.diff() == ""


def test_git_can_commit_and_an_identity_of_the_users_wins(make_one, tmp_path):
    (tmp_path / "a").write_text("a")
    box = make_one()
    commit = "git commit -q --allow-empty -m x && git log -1 --format='%an %ae'"
    repo = Repo.clone(box, tmp_path, path="first")
    assert box.shell(commit, cwd=repo.path).stdout == "nb-sandbox nb-sandbox@localhost\n"
    box.shell("rm ~/.gitconfig; git config --global user.name Mine; git clone -q first second")
    assert box.shell(commit, cwd=Repo(box, "second").path).stdout == "Mine nb-sandbox@localhost\n"
