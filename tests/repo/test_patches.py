import difflib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.repo import PatchError, Repo, patches

CALC = "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n"
FIXED = CALC.replace("a - b", "a + b")
HEAD = "--- a/calc.py\n+++ b/calc.py\n"
BODY = " def add(a, b):\n-    return a - b\n+    return a + b\n \n \n def neg(a):\n"
PATCH = f"diff --git a/calc.py b/calc.py\nindex 123..456 100644\n{HEAD}@@ -1,5 +1,5 @@\n{BODY}"
FILES = {
    "calc.py": CALC,
    "dos.py": "\ufeff" + CALC.replace("\n", "\r\n"),
    "open.txt": "one\ntwo",
    "twice.txt": "x\ny\nx\ny\n",
    "sp ace/é.txt": "old\n",
    "latin.txt": b"caf\xe9\n",
    "image.bin": bytes(range(256)),
    ".gitignore": "*.dat\n",
}

WRITINGS = {
    "crlf": PATCH.replace("\n", "\r\n"),
    "cr": PATCH.replace("\n", "\r"),
    "bom": "\ufeff" + PATCH,
    "powershell": PATCH.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": PATCH.rstrip("\n"),
    "blank lines around": f"\n\n{PATCH}\n\n",
    "counts too small": f"{HEAD}@@ -1,1 +1,1 @@\n{BODY}",
    "counts too large": f"{HEAD}@@ -1,9 +1,9 @@\n{BODY}\n\n\n\n",
    "wrong line": f"{HEAD}@@ -40,5 +40,5 @@\n{BODY}",
    "no numbers": f"{HEAD}@@ ... @@\n{BODY}",
    "no context": f"{HEAD}@@ -2 +2 @@\n-    return a - b\n+    return a + b\n",
    "trimmed blank lines": PATCH.replace("\n \n \n", "\n\n\n"),
    "lost spaces": PATCH.replace("\n def", "\ndef"),
    "tabs in old lines": PATCH.replace("-    return", "-\treturn"),
    "no prefix": PATCH.replace("a/calc", "calc").replace("b/calc", "calc"),
    "diff -u": f"--- calc.py.orig\t2024-01-01\n+++ calc.py\t2024-01-02\n@@ -1,5 +1,5 @@\n{BODY}",
    "diff -r": f"diff -ru old new\n--- old/calc.py\n+++ new/calc.py\n@@ -1,5 +1,5 @@\n{BODY}",
    "indented": "".join(f"    {line}\n" for line in PATCH.splitlines()),
    "fenced": f"Here is the fix:\n\n```diff\n{PATCH}```\n\n- It adds.\n",
    "prose after": f"{PATCH}\nThis does two things:\n- it adds\n- it works\n",
    "mail": f"From {'0' * 40} Mon\nSubject: Fix\n\n---\n calc.py | 2 +-\n\n{PATCH}-- \n2.39.5\n\n",
}


@pytest.fixture(scope="module")
def shared(repo_of):
    return repo_of(FILES)


@pytest.fixture
def repo(shared):
    yield shared
    shared.reset()


@pytest.fixture
def read(guarded, shared):
    return lambda name: guarded.read_file(f"{shared.path}/{name}").decode()


def for_git(patch):
    return patches.exact(patches.parse(patch), {b"calc.py": CALC.encode()}.get, "/repo")


def test_a_patch_applies(repo, read):
    repo.apply_patch(PATCH)
    assert read("calc.py") == FIXED


@pytest.mark.parametrize("writing", WRITINGS)
def test_git_gets_the_same_patch_however_it_was_written(writing):
    assert for_git(WRITINGS[writing]) == for_git(PATCH)


def test_a_file_keeps_its_line_endings_and_byte_order_mark(repo, read):
    repo.apply_patch(f"--- a/dos.py\n+++ b/dos.py\n@@ -1,5 +1,5 @@\n{BODY}")
    assert read("dos.py") == "\ufeff" + FIXED.replace("\n", "\r\n")


def test_a_patch_that_is_not_unicode_keeps_its_bytes(guarded, repo):
    repo.apply_patch(b"--- a/latin.txt\n+++ b/latin.txt\n@@ -1 +1 @@\n-caf\xe9\n+\x81\xe9\n")
    assert guarded.read_file(f"{repo.path}/latin.txt") == b"\x81\xe9\n"


def test_a_last_line_with_no_newline_needs_no_marker(repo, read):
    repo.apply_patch("--- a/open.txt\n+++ b/open.txt\n@@ -1,2 +1,3 @@\n one\n two\n+three\n")
    assert read("open.txt") == "one\ntwo\nthree\n"


def test_lines_past_a_hunks_count_are_not_dropped(repo, read):
    repo.apply_patch("diff --git a/n/n b/n/n\n--- /dev/null\n+++ b/n/n\n@@ -0,0 +1 @@\n+1\n+2\n+3")
    assert read("n/n") == "1\n2\n3\n"


def test_an_insertion_with_no_context_goes_to_its_line(repo, read):
    repo.apply_patch("--- a/twice.txt\n+++ b/twice.txt\n@@ -1,0 +2 @@\n+new\n")
    assert read("twice.txt") == "x\nnew\ny\nx\ny\n"


def test_a_file_is_renamed_changed_and_changed_again(repo, read):
    moved = "diff --git a/calc.py b/sum.py\nrename from calc.py\nrename to sum.py\n"
    again = "--- a/sum.py\n+++ b/sum.py\n@@ -6 +6 @@\n-    return -a\n+    return 0 - a\n"
    repo.apply_patch(f"{moved}--- a/calc.py\n+++ b/sum.py\n@@ -1,5 +1,5 @@\n{BODY}{again}")
    assert read("sum.py") == FIXED.replace("-a", "0 - a")
    with pytest.raises(FileNotFoundError):
        read("calc.py")


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("--- a/open.txt\n+++ b/open.txt\n@@ -1 +1 @@\n-uno\n+1\n", "Hunk 1 of 'open.txt'.*'uno'"),
        ("--- a/open.txt\n+++ b/open.txt\n@@ -1 +1 @@\n-uno\n+one\n", "that change already"),
        ("--- a/gone\n+++ b/gone\n@@ -1 +1 @@\n-a\n+b\n", "'gone', which does not exist"),
        ("--- /dev/null\n+++ b/open.txt\n@@ -0,0 +1 @@\n+a\n", "exists already"),
        ("--- a/open.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n", "not all of its lines"),
        ("--- a/twice.txt\n+++ b/twice.txt\n@@\n-x\n+z\n", "fits in 2 places"),
        ("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+a\n", "not a path inside"),
        ("--- /dev/null\n+++ b/.git/hooks/x\n@@ -0,0 +1 @@\n+a\n", "invalid path"),
        ("Binary files a/image.bin and b/image.bin differ\n", "git diff --binary"),
        ("```\n+    more\n", "belongs to no hunk"),
        ("diff --git a/open.txt b/open.txt\n--- a/open.txt\n+++ b/open.txt\n", "no @@ hunk"),
    ],
)
def test_a_patch_with_one_bad_part_changes_nothing_and_says_why(repo, rest, reason):
    with pytest.raises(PatchError, match=reason):
        repo.apply_patch(PATCH + rest)
    assert repo.diff() == ""


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ("", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (f"{HEAD}@@ -1 +1 @@\n def add(a, b):\n", "changes nothing"),
        ("I could not find the bug.", "no unified diff"),
        ("@@ -1 +1 @@\n-a\n+b\n", "names no file"),
        pytest.param("+" * (33 << 20), "over the limit", id="huge"),
    ],
)
def test_what_is_no_patch_is_refused(patch, reason):
    with pytest.raises(PatchError, match=reason):
        for_git(patch)


def test_a_diff_of_every_kind_of_change_applies_again(guarded, repo):
    written = {
        "calc.py": FIXED.replace("\n", "\r\n").encode(),
        "dos.py": CALC.encode(),
        "open.txt": b"one\ntwo\n",
        "sp ace/é.txt": b"-- a\n++ b\n@@ c\n```\nno newline",
        "latin.txt": b"th\xe9\n",
        "image.bin": bytes(range(256))[::-1],
        'new/"q"\t.txt': b"new\n",
        "new/empty": b"",
        "new/blob": b"\0\1\2",
    }
    for name, content in written.items():
        guarded.write_file(f"{repo.path}/{name}", content)
    guarded.write_file(f"{repo.path}/__pycache__/calc.pyc", b"\0")
    change = (
        "import os; os.remove('twice.txt'); os.symlink('calc.py', 'ln'); os.chmod('dos.py', 493)"
    )
    guarded.exec(["python", "-c", change], cwd=repo.path).check()
    diff = repo.diff()
    for part in ("deleted file mode", "new file mode 120000", "new mode 100755", "new/empty"):
        assert part in diff
    assert "pycache" not in diff
    repo.reset()
    assert repo.diff() == ""
    repo.apply_patch(diff)
    assert {name: guarded.read_file(f"{repo.path}/{name}") for name in written} == written
    assert repo.diff() == diff


def test_reset_removes_an_ignored_file_only_if_a_patch_made_it(guarded, repo, read):
    guarded.write_file(f"{repo.path}/built.dat", "kept")
    repo.apply_patch("--- /dev/null\n+++ b/new.dat\n@@ -0,0 +1 @@\n+a\n")
    assert "new.dat" in repo.diff()
    repo.reset()
    assert read("built.dat") == "kept"
    with pytest.raises(FileNotFoundError):
        read("new.dat")


def test_a_diff_is_whole_whatever_max_output_is(make_one, tmp_path):
    box = make_one(max_output="1k")
    repo = Repo.clone(box, tmp_path)
    box.write_file(f"{repo.path}/long.txt", "line\n" * 1000)
    assert repo.diff().count("+line\n") == 1000


LINES = st.lists(st.sampled_from(["a", " a", "b", "", " ", "-- ", "- x", "+", "```", "@@", "c\r"]))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(LINES, LINES, st.integers(0, 3))
def test_a_correct_diff_gives_exactly_its_new_text(old, new, context):
    old, new = ([f"{line}\n" for line in ["top", *lines]] for lines in (old, [*new, "end"]))
    diff = "".join(difflib.unified_diff(old, new, "a/f", "b/f", n=context))
    (change,) = patches.parse(diff)
    patched = patches._patched("".join(old).encode(), change.hunks, b"f", math.inf)
    assert patched.decode() == "".join(new)


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("MAX_TEXT", len(CALC) - 1, "over the limit"), ("MAX_CPU_SECONDS", -1, "too long")],
)
def test_the_hosts_work_on_a_patch_is_bounded(monkeypatch, limit, value, reason):
    monkeypatch.setattr(patches, limit, value)
    with pytest.raises(PatchError, match=reason):
        for_git(PATCH)
