"""What of the host goes to a builder, and what never does."""

import os
from pathlib import Path

import pytest

from nb_sandbox.errors import PolicyError
from nb_sandbox.packages.wanted import MAX_FILE, SCRATCH, Origin, Wanted, lines_of

CLEAN = "# café\nnumpy==2.0 \\\n  --hash=sha256:00\n\npandas>=2; python_version > '3'  # why\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in "secret.txt", "app/.env", "app/.private/a.txt", "app/keys.json", "setup.py":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("CANARY")
    (tmp_path / "app/link.txt").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "app/link.whl").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "app/up").symlink_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / "app"


def typed(*words):
    """Each of the sandbox's files has one line."""
    wanted = Wanted(read_inside=lambda path, limit: b"inside")
    wanted.add_words(words, Origin(Path.cwd()))
    return wanted


def packed(folder, text, *more):
    (folder / "r.txt").write_text(text)
    return typed("-r", str(folder / "r.txt"), *more)


def sources(wanted):
    return [each.source for each in wanted.copies.values()]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "r.txt").write_bytes(CLEAN.replace("\n", newline).encode(encoding))
    assert lines_of(Wanted().text_of(tmp_path / "r.txt"))[:5] == [
        *("", "numpy==2.0   --hash=sha256:00", "", "", "pandas>=2; python_version > '3'")
    ]


@pytest.mark.parametrize("form", ["-r {}", "-r{}", "--requirement={}", "-c '{}'", "-r \\\n{}"])
@pytest.mark.parametrize(
    "path",
    [
        *("../secret.txt", "{root}/secret.txt", "link.txt", "up/secret.txt", "..\\secret.txt"),
        *(".env", ".private/a.txt", "keys.json"),
    ],
)
def test_a_file_includes_nothing_outside_its_folder_or_hidden(folder, form, path):
    with pytest.raises(PolicyError, match=r"Line 2 of .*r\.txt: .* its own repository"):
        packed(folder, "a\n" + form.format(path.format(root=folder.parent)))


@pytest.mark.parametrize(
    "line",
    ["..", "-e ..", "./up", "./link.whl", "-f ..", "~", "x @ file://{root}"],
)
def test_a_file_uploads_nothing_from_outside_its_folder(folder, line):
    wanted = packed(folder, line.format(root=folder.parent))
    assert not any(isinstance(each, Path) for each in sources(wanted))


@pytest.mark.parametrize(
    ("line", "words"), [(".", "no folder with a pyproject"), ("-f keys.json", "folder of wheels")]
)
def test_a_file_can_not_upload_what_is_no_package(folder, line, words):
    with pytest.raises(PolicyError, match=words):
        packed(folder, line)


def test_includes_and_projects_in_the_folder_are_sent_and_renamed(folder):
    (folder / "sub").mkdir()
    (folder / "sub/a b.txt").write_text("-r ../base.txt")
    (folder / "base.txt").write_text("base")
    (folder / "setup.py").write_text("")
    (folder / "x-1-py3-none-any.whl").write_text("")
    wanted = packed(folder, '-r "sub/a b.txt"\n-e .[test]\n-f .\n./x-1-py3-none-any.whl ; a > "1"')
    assert wanted.lines == [
        *("base", f"{SCRATCH}/0/app[test]", f'{SCRATCH}/2/x-1-py3-none-any.whl ; a > "1"')
    ]
    assert wanted.options == [f"--find-links={SCRATCH}/1/app"]
    assert sources(wanted) == [folder, folder, folder / "x-1-py3-none-any.whl"]
    assert "as a copy" in wanted.notices[0].text


def test_what_the_user_names_is_sent_and_may_be_included(folder):
    (folder / "x-1.tar.gz").write_text("")
    wanted = packed(folder, "-r ../secret.txt", "-r", "secret.txt", "app/x-1.tar.gz")
    assert wanted.lines[1:] == ["CANARY"] * 2 and sources(wanted) == [folder / "x-1.tar.gz"]


def test_only_the_users_own_urls_open_hosts(folder):
    words = "git+https://me:pw@github.com/a/b@main", "--index-url=http://example.org:81/simple"
    wanted = packed(folder, "https://files.example/x.whl\nx @ http://[broken", *words)
    assert (wanted.own_hosts, wanted.other_hosts) == (
        ["github", "example.org:81"],
        ["files.example"],
    )
    assert "pw" not in repr(wanted.shown)


def test_a_bare_word_is_a_name_and_a_path_the_host_lacks_is_the_sandboxs(folder):
    wanted = typed("app", "./cloned", "-U", "-r", "cloned/r.txt", "--target", "./app")
    assert wanted.lines == ["app", f"{SCRATCH}/0/cloned", "inside"]
    assert (sources(wanted), wanted.target) == (["/workspace/cloned"], "/workspace/./app")
    assert "./cloned is looked for in the sandbox" in wanted.notices[0].text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("-r r.txt", "includes itself"),
        ("-r missing.txt", "does not exist"),
        ("a\0b", "Save it as UTF-8"),
        pytest.param("#" * (MAX_FILE + 1), "over 8 MB", id="large"),
        pytest.param("./a\n" * 100_001, "over 100,000 lines", id="long"),
        pytest.param("a" + " " * 1_000_000 + "b", "too long", id="wide"),
        pytest.param("-f " + "a" * 1_000_000, "too long", id="wide option"),
        pytest.param(("-q " * 300 + "\n") * 10, "over 2,000 arguments", id="options"),
        pytest.param("a\n" * 10_001, "over 10,000 packages", id="packages"),
        pytest.param("../a\n" * 501, "over 500 paths", id="paths"),
        ("--no-such-option", "Line 1 .* --no-such-option"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(folder, text, words):
    with pytest.raises(PolicyError, match=words):
        packed(folder, text)


def test_a_file_in_no_known_encoding_is_refused(tmp_path):
    (tmp_path / "r.txt").write_bytes(b"numpy # \x81\x8d")
    with pytest.raises(PolicyError, match="Save it as UTF-8"):
        Wanted().text_of(tmp_path / "r.txt")


def test_a_named_pipe_is_not_waited_for(folder):
    os.mkfifo(folder / "pipe.txt")
    with pytest.raises(OSError, match="No such requirements file"):
        packed(folder, "-r pipe.txt")
