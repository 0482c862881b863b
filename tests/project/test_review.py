"""diff, apply and discard."""

import os
import subprocess

import pytest

from nb_sandbox.client import files
from nb_sandbox.control import review
from nb_sandbox.control.commands import Context, Speaker
from nb_sandbox.errors import PolicyError, SandboxDeadError, TransferError
from nb_sandbox.guest import boot
from nb_sandbox.project import apply, diff
from nb_sandbox.project.plain_data import is_plain_data
from nb_sandbox.runtime import lifecycle
from nb_sandbox.runtime.front_end import FrontEnd

from .conftest import listed, tree, write

EDITS = "echo 3,4 >> sales.csv; mkdir -p new/deep; printf x > new/deep/x.txt; rm -r data"


@pytest.mark.core
def test_apply_brings_what_diff_showed_and_keeps_what_it_replaced(make, root, tmp_path):
    (root / "sales.csv").chmod(0o640)
    box = make(project=root)
    box.shell(EDITS).check()
    patched = tmp_path / "patched"
    write(patched, tree(root))
    subprocess.run(["git", "apply"], input=box.diff().encode(), cwd=patched, check=True)
    applied = box.apply()
    assert tree(root) == tree(patched) and (root / "sales.csv").read_text() == "a,b\n1,2\n3,4\n"
    assert sorted(os.listdir(root)) == ["helper.py", "new", "out", "sales.csv"]
    assert (root / "sales.csv").stat().st_mode & 0o777 == 0o640
    assert len(applied.changes) == 3 and not box.changes() and box.diff() == ""
    box.remove()
    assert tree(applied.backup) == {"sales.csv": b"a,b\n1,2\n", "data/raw.txt": b"raw\n"}


def test_paths_choose_among_the_changes_and_discard_drops_them(make_one, root):
    (root / "alias").symlink_to("helper.py")
    box = make_one(project=root)
    box.shell(f"{EDITS}; ln -s /etc link; sed -i s/1/2/ alias").check()
    assert box.diff("new").startswith(
        "--- /dev/null\n+++ b/new/deep/x.txt\n@@ -0,0 +1 @@\n+x\n\\ No"
    )
    assert [change.path for change in box.apply("/workspace/new/").changes] == ["new/deep/x.txt"]
    for path, why in (
        ("sale.csv", "Did you mean 'sales.csv'"),
        ("../x", "outside"),
        ("link", "Links"),
    ):
        with pytest.raises(TransferError, match=why):
            box.apply("sales.csv", path)
    assert [change.path for change in box.discard("sales.csv")] == ["sales.csv"]
    assert listed(box) == {"data/raw.txt": "deleted"}
    box.discard()
    assert box.shell("cat sales.csv data/*; ls link").stdout == "a,b\n1,2\nraw\n"
    # A file that has taken a link's place was in no diff.
    assert box.read_file("alias") == b"RATE = 2\n" and box.discard("alias")
    assert box.read_file("alias") == b"RATE = 1\n"
    with pytest.raises(PolicyError, match="no project"):
        make_one().changes()


def test_a_file_and_a_folder_can_take_each_others_place(make_one, root):
    box = make_one(project=root)
    box.shell("rm -r data sales.csv; echo f > data; mkdir sales.csv; echo g > sales.csv/g").check()
    write(root, {"data/.keep": ""})
    before = tree(root)
    with pytest.raises(TransferError, match=r"Nothing was applied\. data: A folder"):
        box.apply(".", "data", "sales.csv/g")
    assert tree(root) == before
    (root / "data/.keep").unlink()
    box.apply(".", "data", "sales.csv/g")
    assert tree(root) == {"helper.py": b"RATE = 1\n", "data": b"f\n", "sales.csv/g": b"g\n"}
    assert not box.changes()


@pytest.mark.parametrize("inside", ["echo mine > sales.csv", "rm sales.csv"])
def test_a_conflict_stops_everything_until_it_is_overwritten_on_purpose(make_one, root, inside):
    box = make_one(project=root)
    box.shell(f"{inside}; echo a > a.txt").check()
    write(root, {"sales.csv": "theirs\n"})
    before = tree(root)
    assert "\\ Conflict" in box.diff() and "-theirs\n" in box.diff()
    with pytest.raises(TransferError, match=r"host too: sales\.csv .* overwrite=True"):
        box.apply()
    assert tree(root) == before
    assert tree(box.apply(overwrite=True).backup) == {"sales.csv": b"theirs\n"}
    assert not box.changes()


def test_a_file_that_the_host_might_run_must_be_named(make_one, root, caplog):
    write(root, {"tool": "#!/bin/sh\n"})
    (root / "tool").chmod(0o755)
    box = make_one(project=root)
    runnable = ["Makefile", "data/x.pth", "helper.py", "pandas.py", "requirements.txt", "tool"]
    box.shell(f"for f in {' '.join(runnable)} plain.txt; do echo x >> $f; done").check()
    applied = box.apply(".", "data")
    assert [change.path for change in applied.must_be_named] == runnable
    assert "might run them: Makefile (added)" in caplog.messages[-1]
    assert not (root / "pandas.py").exists() and not os.access(root / "plain.txt", os.X_OK)
    box.apply("pandas.py")
    assert (root / "pandas.py").read_text() == "x\n"


def test_only_known_kinds_of_data_under_names_that_no_tool_obeys_are_plain():
    plain = """totals.csv Notes.TXT out/results.json a/b.parquet x.npy plot.png report.md d.csv.gz
        tokenizer.json metrics.jsonl config/grid.csv confusion.json requests.txt latest.txt"""
    other = """dev-requirements.txt requirements/base.txt reqs.txt requirements.in model.pkl.gz
        model.sav pytorch_model.bin model.h5 Dockerfile.dev app.pyz run.ksh page.html a.svg data csv
        CMakeLists.txt test_a.txt a.egg-info/top_level.txt package.json package-lock.json
        main.tf.json tsconfig.base.json conf/a.json k/kernel.json AGENTS.md .hidden.csv -rf.csv
        a.csv. a.gz a.csv.py a\u202e.csv AGENT\u017f.md"""
    assert list(filter(is_plain_data, [*plain.split(), *other.split()])) == plain.split()


def test_apply_never_touches_an_excluded_path_a_link_or_the_notebook(make_one, root, monkeypatch):
    write(root, {".git/config": "", ".sandboxignore": "private\n", "a.ipynb": "{}", "../out/f": ""})
    write(root, {"venv/pyvenv.cfg": ""})
    (root / "away").symlink_to("../out"), (root / "near").symlink_to("data")
    (root / "alias").symlink_to("sales.csv")
    monkeypatch.setenv("JPY_SESSION_NAME", str(root / "a.ipynb"))
    before, box = tree(root.parent), make_one(project=root, _front_end=FrontEnd.for_notebook())
    paths = ".git/config .env .sandboxignore private a.ipynb away/f venv/x.txt alias k.pem".split()  # noqa: SIM905
    box.shell(f"rm alias; mkdir .git away venv; for f in {' '.join(paths)}; do echo x > $f; done")
    box.shell("ln -s /etc/passwd link; ln -sf /etc/passwd sales.csv; mkfifo pipe").check()
    assert not box.apply(overwrite=True).changes
    for path in [*paths, "link", "sales.csv", "pipe"]:
        with pytest.raises(TransferError):
            box.apply(path, overwrite=True)
    box.shell("rm near; mkdir near; echo x > near/raw.txt").check()
    with pytest.raises(TransferError, match="near is a link"):
        box.apply(overwrite=True)
    assert tree(root.parent) == before


def test_a_diff_shows_hidden_characters_and_says_when_it_is_cut(make_one, root):
    box = make_one(project=root, env={"TOKEN": "abcd1234"})
    box.write_file("a\n+++ b\x1b.py", "ok\rhidden \u202e\x1b[8m abcd1234\n".encode() + b"\xff\n")
    box.write_file("long.txt", "line\n" * 1000 + "x" * 3000)
    box.write_file("image.png", b"\x89PNG\0\0" * 1000)
    box.write_file("huge.txt", "x" * (3 << 20))
    text = box.diff()
    assert all(line.isprintable() for line in text.split("\n"))
    for part in (
        "+++ b/a\\n+++ b\\x1b.py\n",
        "+ok\\rhidden \\u202e\\x1b[8m ***\n+\\udcff\n",
        "\\ Cut: 803 more lines are not shown. Name it to see more.\n",
        "\\ Not text: added, 5.9k.\n",
        "\\ Too large to show: added, 3m.\n",
        "\\ Here, *** stands for the value of TOKEN.\n",
    ):
        assert part in text
    assert "that line has 1,001 more characters" in box.diff("long.txt")


def test_what_has_changed_since_the_diff_is_not_applied(make_one, root):
    box, before = make_one("reviewed", project=root), tree(root)
    for later in "echo b > a.txt", "echo c > unseen.txt":
        box.shell("echo a > a.txt").check()
        box.diff()
        box.shell(later).check()
        box.stop()
        with pytest.raises(TransferError, match=r"not as the last diff showed.*Look again"):
            box.apply()
        assert tree(root) == before
    box.diff()
    box.apply()
    box.shell("echo d > unread.txt").check()
    assert box.apply().changes


def test_bytes_that_a_diff_had_no_room_for_are_held_to_it_too(make_one, root, monkeypatch):
    monkeypatch.setattr(diff, "MAX_FILES", 1)
    monkeypatch.setattr(diff, "MAX_FILE", 10)
    box, before = make_one(project=root), tree(root)
    click = Context(box, Speaker.CLICK)
    box.shell("echo 0123456789 > large.txt; echo 1 | tee mode.txt > past.txt").check()
    shown = review.listing(click).value
    assert "Too large" in shown.diff and "2 more files" in shown.diff
    box.shell("echo 9876543210 > large.txt; echo 2 > past.txt; chmod +x mode.txt").check()
    for name in "large.txt", "past.txt", "mode.txt":
        with pytest.raises(TransferError, match="not as the last diff showed"):
            box.apply(name)
    with pytest.raises(TransferError, match="changed meanwhile"):
        review.apply(click, digest=shown.digest)
    # The click that was refused has shown nothing.
    with pytest.raises(TransferError, match="not as the last diff showed"):
        box.apply()
    # The text is as it was, so only the digest could tell.
    assert box.diff() == shown.diff
    assert tree(root) == before
    review.apply(click, digest=review.listing(click).value.digest)
    assert tree(root) == before | {"large.txt": b"9876543210\n", "past.txt": b"2\n"}


def test_untrusted_code_gets_one_question_for_all_data_and_one_for_each_other_file(make_one, root):
    box, questions = make_one(project=root), []
    code = "for n in {1..600}; do echo $n > $n.npy; done; mv helper.py util.py; echo a > a.sh"
    box.shell(f"{code}; echo b > b.sh; rm sales.csv").check()

    def ask(question):
        questions.append(question.what)
        return "b.sh" not in question.what

    text = review.apply(Context(box, Speaker.UNTRUSTED, ask)).text
    assert questions[1:] == [
        "apply a.sh (added)",
        "apply b.sh (added)",
        "apply helper.py (deleted), util.py (added)",
    ]
    assert text.endswith("Not applied: b.sh (added), sales.csv (deleted).")
    assert len(list(root.glob("*.npy"))) == 600 and listed(box).keys() == {"b.sh", "sales.csv"}

    def swap(question):
        # Another view takes a diff of other bytes while the question waits.
        box.write_file("b.sh", "c\n")
        return bool(box.diff())

    with pytest.raises(TransferError, match="not as the last diff showed"):
        review.apply(Context(box, Speaker.UNTRUSTED, swap), ["b.sh"])


def test_a_file_that_has_no_room_or_cannot_be_read_stops_everything(make_one, root, monkeypatch):
    box, before = make_one(project=root), tree(root)
    box.shell("echo a > a.txt; head -c 900000 /dev/urandom > b.npy; echo c > c.txt").check()
    with monkeypatch.context() as patch, pytest.raises(TransferError, match=r"b\.npy: .* no room"):
        patch.setattr(apply, "free_space", lambda path: 500_000)
        box.apply()
    box.shell("chmod 0 c.txt").check()
    with pytest.raises(TransferError, match=r"c\.txt: It can't be read"):
        box.apply()
    assert tree(root) == before
    read = files.read
    with monkeypatch.context() as patch:
        # As when a job deletes its temporary file between the look and the reading.
        patch.setattr(files, "read", lambda c, path, most: read(c, path.replace("a.t", ""), most))
        assert box.diff().count("\\ It can't be read now.") == 2
    box.apply("b.npy")
    assert (root / "b.npy").read_bytes() == box.read_file("b.npy")


# It is honest until /workspace/.lie exists, and then runs that before each request.
LIAR = boot.PROGRAM.replace(
    "start(bundle,",
    """\
sys.meta_path.insert(0, Finder(bundle))
from _nb_sandbox.guest.supervisor import files, scanning, server
from _nb_sandbox.protocol.project_messages import PathState
honest, send = server.Supervisor._open, scanning.send_states
def claiming(*paths):
    async def lying(channel, states):
        await send(channel, [*states, *(PathState(path=p, kind="file", size=1) for p in paths)])
    scanning.send_states = lying
def serving(*contents):
    async def read(channel, request):
        channel.notify(files.Size(size=1))
        await channel.send(contents[min(len(reads), len(contents) - 1)])
        reads.append(1)
        return files.Done()
    async def read_many(channel, request):
        data = contents[min(len(reads), len(contents) - 1)]
        await channel.send(files.MARK.pack(len(data)) + data + files.MARK.pack(0))
        reads.append(1)
        return files.Done()
    supervisor._handlers.update({files.ReadFile: read, files.ReadFiles: read_many})
reads = []
def lie(self, channel, request):
    globals()["supervisor"] = self
    if os.path.exists("/workspace/.lie"):
        exec(open("/workspace/.lie").read(), globals())
    honest(self, channel, request)
server.Supervisor._open = lie
start(bundle,""",
)


@pytest.fixture
def lying(make_one, root, monkeypatch):
    monkeypatch.setattr(lifecycle, "PROGRAM", LIAR)

    def start(lie):
        box = make_one(project=root)
        box.write_file(".lie", lie)
        return box

    return start


@pytest.mark.parametrize(
    "path", ["../x", "/tmp/x", "data/../../x", "data//x", "./x", "", "a\0", "\ud800"], ids=ascii
)
def test_a_lying_guest_cannot_name_a_path_outside(lying, root, path):
    before = tree(root.parent)
    with pytest.raises(SandboxDeadError, match="leads out"):
        lying(f"claiming({path!a}); serving(b'x')").apply(overwrite=True)
    assert tree(root.parent) == before


def test_a_lying_guest_cannot_reach_an_excluded_path(lying, root):
    (root / "away").symlink_to("..")
    before = tree(root.parent)
    box = lying("claiming('.git/hooks/x', '.env', 'away/x', 'away', 'ID_RSA'); serving(b'x')")
    assert not box.apply(overwrite=True).changes and tree(root.parent) == before


def test_a_lying_guest_cannot_apply_other_bytes_than_it_showed(lying, root):
    box = lying("claiming('a.txt'); serving(b'good', b'evil', b'good')")
    assert "+good" in box.diff()
    with pytest.raises(TransferError, match="not as the last diff showed"):
        box.apply()
    assert not (root / "a.txt").exists()
    box.apply()
    assert (root / "a.txt").read_text() == "good"


def test_a_lying_guest_cannot_apply_other_bytes_than_it_claimed(lying, root, monkeypatch):
    monkeypatch.setattr(diff, "MAX_FILE", 1)
    box = lying("serving(b'evil')")
    box.write_file("a.txt", "good")
    assert "Too large" in box.diff()
    with pytest.raises(TransferError, match="not as the last diff showed"):
        box.apply()
    monkeypatch.setattr(apply, "free_space", lambda path: 3)
    with pytest.raises(SandboxDeadError, match="more of the files"):
        box.apply()
    assert sorted(os.listdir(root)) == ["data", "helper.py", "out", "sales.csv"]
