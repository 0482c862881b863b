"""What of the host goes into a sandbox for pip, and what never does."""

import os

import pytest
from nb_sandbox.packages.install import MAX_FILE, PipArguments, lines_of

from nb_sandbox.errors import PolicyError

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


def packed(folder, text, *more):
    (folder / "r.txt").write_text(text)
    return PipArguments("/in", ["-r", str(folder / "r.txt"), *more])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "r.txt").write_bytes(CLEAN.replace("\n", newline).encode(encoding))
    assert lines_of(tmp_path / "r.txt")[:5] == [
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
    with pytest.raises(PolicyError, match=r"Line 2 of .*r\.txt .* its own folder"):
        packed(folder, "a\n" + form.format(path.format(root=folder.parent)))


@pytest.mark.parametrize(
    "line",
    ["..", "-e ..", "./up", "./link.whl", "-f ..", "~", "x @ file://{root}", "-r file://{root}/x"],
)
def test_a_file_uploads_nothing_from_outside_its_folder(folder, line):
    line = line.format(root=folder.parent)
    parcel = packed(folder, line)
    assert not parcel.copies and [text.strip() for text in parcel.texts.values()] == [line]


def test_a_file_can_not_upload_a_folder_that_is_no_project(folder):
    with pytest.raises(PolicyError, match=r"no pyproject\.toml"):
        packed(folder, ".")


def test_includes_and_projects_in_the_folder_are_sent_and_renamed(folder):
    (folder / "sub").mkdir()
    (folder / "sub/a b.txt").write_text("-r ../base.txt")
    (folder / "base.txt").write_text("base")
    (folder / "setup.py").write_text("")
    (folder / "x-1-py3-none-any.whl").write_text("")
    parcel = packed(folder, '-r "sub/a b.txt"\n-e .[test]\n-f .\n./x-1-py3-none-any.whl ; a > "1"')
    assert {name: text.strip() for name, text in parcel.texts.items()} == {
        "/in/list-0/r.txt": "-r '/in/list-1/a b.txt'\n/in/copy-0/app[test]\n-f /in/copy-1\n"
        '/in/copy-2/x-1-py3-none-any.whl ; a > "1"',
        "/in/list-1/a b.txt": "-r /in/list-2/base.txt",
        "/in/list-2/base.txt": "base",
    }
    assert sorted(path.name for path in parcel.copies.values()) == [
        *("app", "x-1-py3-none-any.whl", "x-1-py3-none-any.whl")
    ]
    assert "as a copy" in parcel.notices[0]


def test_a_source_archive_that_the_user_names_is_sent(folder):
    (folder / "x-1.tar.gz").write_text("")
    parcel = PipArguments("/in", ["app/x-1.tar.gz"])
    assert parcel.copies == {parcel.arguments[0]: folder / "x-1.tar.gz"}


def test_a_file_that_the_user_also_names_may_be_included(folder):
    parcel = packed(folder, "-r ../secret.txt", "-r", "secret.txt")
    assert parcel.arguments == ["-r", "/in/list-0/r.txt", "-r", "/in/list-1/secret.txt"]


def test_only_the_users_own_urls_open_hosts(folder):
    typed = "git+https://me:pw@github.com/a/b@main", "--index-url=http://example.org:81/simple"
    assert packed(folder, "https://files.example/x.whl", *typed).hosts == [
        *("github", "example.org:81")
    ]


def test_a_bare_word_is_a_name_and_a_path_the_host_lacks_is_the_sandboxs(folder):
    words = ["app", "-U", "./cloned", "-r", "cloned/r.txt", "--target", "./app"]
    parcel = PipArguments("/in", words)
    assert (parcel.arguments, parcel.copies, parcel.texts) == (words, {}, {})
    assert "The host has no ./cloned" in parcel.notices[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("-r r.txt", "includes itself"),
        ("-r missing.txt", "does not exist"),
        ("a\0b", "Save it as UTF-8"),
        pytest.param("#" * (MAX_FILE + 1), "over 8 MB", id="large"),
        pytest.param("./a\n" * 100_001, "over 100,000 lines", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(folder, text, words):
    with pytest.raises(PolicyError, match=words):
        packed(folder, text)


def test_a_file_in_no_known_encoding_is_refused(tmp_path):
    (tmp_path / "r.txt").write_bytes(b"numpy # \x81\x8d")
    with pytest.raises(PolicyError, match="Save it as UTF-8"):
        lines_of(tmp_path / "r.txt")


def test_a_named_pipe_is_not_waited_for(folder):
    os.mkfifo(folder / "pipe.txt")
    with pytest.raises(OSError, match="No such requirements file"):
        packed(folder, "-r pipe.txt")
