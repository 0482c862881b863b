import errno
import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.waiting import until


def test_files_are_written_whole_with_their_folders_and_keep_their_mode(box):
    box.write_file("a/b.txt", "é")
    assert box.read_file("/workspace/a/b.txt") == "é".encode()
    box.shell("chmod 750 a/b.txt; ln -s b.txt a/link").check()
    box.write_file("a/link", b"")
    assert box.shell("stat -c '%a %s' a/b.txt; ls -A a").stdout == "750 0\nb.txt\nlink\n"
    box.write_file("~/h", b"home")
    box.write_file("/tmp/t", b"tmpfs")
    assert box.shell("cat ~/h /tmp/t").stdout == "hometmpfs"


def test_file_calls_raise_the_usual_errors_with_the_name(box):
    box.shell("mkdir -p dir; touch closed; chmod 0 closed; mkfifo fifo").check()
    for path, kind in [
        ("missing", FileNotFoundError),
        ("dir", IsADirectoryError),
        ("closed", PermissionError),
        ("closed/x", NotADirectoryError),
        ("fifo", OSError),
        ("/dev/zero", OSError),
    ]:
        with pytest.raises(kind, match=path):
            box.read_file(path)
        if path != "missing":
            with pytest.raises(kind, match=path):
                box.write_file(path, "x")


def test_a_file_past_the_limit_is_refused_at_once(box):
    box.shell("truncate -s 5G /tmp/sparse").check()
    with pytest.raises(OSError, match="download") as caught:
        box.read_file("/tmp/sparse")
    assert caught.value.errno == errno.EFBIG and box.shell("rm /tmp/sparse").success


names = st.binary(min_size=1, max_size=8).filter(
    lambda name: not set(name) & set(b"/\0") and name not in (b".", b"..")
)
files = st.tuples(st.binary(max_size=50), st.sampled_from([0o644, 0o755, 0o444, 0o604]))
trees = st.recursive(files, lambda inner: st.dictionaries(names, inner, max_size=4), max_leaves=8)


def plant(path, tree):
    if isinstance(tree, dict):
        path.mkdir(0o750)
        for name, branch in tree.items():
            plant(path / os.fsdecode(name), branch)
    else:
        path.write_bytes(tree[0])
        path.chmod(tree[1])


def survey(path):
    info = path.stat()
    inside = {p.name: survey(p) for p in path.iterdir()} if path.is_dir() else path.read_bytes()
    return info.st_mode, info.st_mtime_ns, inside


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(trees)
def test_any_tree_comes_back_the_same(box, tree):
    with tempfile.TemporaryDirectory() as folder:
        plant(Path(folder, "there"), tree)
        remote = box.upload(Path(folder, "there"), f"trees/{os.urandom(4).hex()}")
        assert survey(box.download(remote, Path(folder, "back"))) == survey(Path(folder, "there"))


def test_destinations_work_as_for_cp_but_a_repeat_does_not_nest(box, tmp_path):
    plant(tmp_path / "data", {b"f": (b"1", 0o644)})
    assert [box.upload(tmp_path / "data") for _ in range(2)] == ["/workspace/data"] * 2
    assert box.upload(tmp_path / "data", "/tmp/") == "/tmp/data"
    assert box.upload(tmp_path / "data/f", "/tmp") == "/tmp/f"
    assert box.shell("ls -A data").stdout == "f\n"
    assert box.download("data/f", tmp_path) == tmp_path / "f"
    with pytest.raises(FileNotFoundError):
        box.upload(tmp_path / "missing")


def test_a_download_overwrites_nothing_unasked(box, tmp_path):
    box.shell("mkdir -p o; echo new > o/a; echo new > o/b").check()
    plant(tmp_path / "o", {b"b": (b"mine", 0o644)})
    with pytest.raises(FileExistsError, match="overwrite=True"):
        box.download("o", tmp_path / "o")
    assert os.listdir(tmp_path / "o") == ["b"] and (tmp_path / "o/b").read_text() == "mine"
    box.download("o", tmp_path / "o", overwrite=True)
    assert (tmp_path / "o/b").read_text() == (tmp_path / "o/a").read_text() == "new\n"


def test_only_links_that_stay_inside_come_out(box, tmp_path, caplog):
    box.shell(
        "mkdir -p l/d; cd l; touch f; ln -s ../f d/good; ln -s /etc abs; ln -s ../.. d/up\n"
        "ln -s .. d/top; ln -s d/top/.. sly; ln -s loop//etc loop; mkfifo pipe; cd .."
    ).check()
    box.download("l", tmp_path / "l")
    assert sorted(os.listdir(tmp_path / "l")) == ["d", "f"]
    assert sorted(os.listdir(tmp_path / "l/d")) == ["good", "top"] and "abs" in caplog.text


def test_a_module_downloaded_beside_the_notebook_warns(box, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    box.shell("touch pandas.py result.csv").check()
    box.download("result.csv")
    assert not caplog.text
    box.download("pandas.py")
    assert "Careful: pandas.py" in caplog.text


def test_an_interrupted_transfer_leaves_nothing_half_written(box, tmp_path):
    def interrupt(done, total):
        if done > total // 2:
            raise KeyboardInterrupt

    (tmp_path / "big").write_bytes(bytes(30 << 20))
    box.write_file("cut/big", "old")
    with pytest.raises(KeyboardInterrupt):
        box.upload(tmp_path / "big", "cut/", on_progress=interrupt)
    until(lambda: box.shell("ls -A cut; cat cut/big").stdout == "big\nold")
    box.upload(tmp_path / "big", "cut/")
    with pytest.raises(KeyboardInterrupt):
        box.download("cut", tmp_path / "back", on_progress=interrupt)
    assert os.listdir(tmp_path) == ["big"] and box.shell("rm -r cut").success


def test_an_upload_past_the_disk_limit_is_refused(make_one, tmp_path):
    (tmp_path / "big").write_bytes(bytes(3 << 20))
    box = make_one(disk="2m")
    with pytest.raises(OSError, match="No space"):
        box.upload(tmp_path / "big")
    assert box.shell("ls -A").stdout == ""


def test_mounts_are_read_only_unless_marked_and_reset_leaves_them(make, tmp_path):
    plant(tmp_path / "in", {b"f": (b"data", 0o644)})
    (tmp_path / "out").mkdir()
    (tmp_path / "key").write_text("key")
    box = make(mounts=[f"{tmp_path}/in", f"{tmp_path}/out:rw", f"{tmp_path}/key:~/.config/key"])
    box.save("empty")
    result = box.shell("cat in/f ~/.config/key > out/copy; touch in/new")
    assert "Read-only" in result.stderr
    box.load("empty")
    box.reset()
    box.remove()
    assert (tmp_path / "out/copy").read_text() == "datakey"
    assert (tmp_path / "out/copy").stat().st_uid == os.getuid()


def test_ctrl_c_in_a_download_leaves_no_descriptor_or_draft(make_one, tmp_path, monkeypatch):
    box, real_open = make_one(), os.open
    box.shell("mkdir d; touch d/f").check()
    before = len(os.listdir("/proc/self/fd"))

    def open_and_interrupt(path, *arguments, **options):
        fd = real_open(path, *arguments, **options)
        if str(path).endswith("/f"):
            signal.raise_signal(signal.SIGINT)
        return fd

    monkeypatch.setattr(os, "open", open_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        box.download("d", tmp_path / "d")
    assert (len(os.listdir("/proc/self/fd")), os.listdir(tmp_path)) == (before, [])
