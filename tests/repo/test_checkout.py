import os

import pytest

from nb_sandbox.control import unattended
from nb_sandbox.errors import PolicyError
from nb_sandbox.repo import Repo, RepoError, checkout
from nb_sandbox.system.cancellation import Scope
from tests.support.servers import GitServer, basic, git

from .conftest import NO_PLUGINS, write

REACH = """\
import urllib.request, pytest
def test_closed():
    with pytest.raises(OSError):
        urllib.request.urlopen({url!r} + "/info/refs?service=git-upload-pack", timeout=20)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with GitServer(tmp_path_factory.mktemp("served")) as server:
        folder = server.root / "calc.git"
        server.add("calc.git", {"n.txt": "first"})
        server.first = git(folder, "rev-parse", "HEAD")
        git(folder, "tag", "v1")
        git(folder, "branch", "old")
        server.add("calc.git", {"n.txt": "proposed"})
        server.proposed = git(folder, "rev-parse", "HEAD")
        git(folder, "update-ref", "refs/pull/1/head", "HEAD")
        git(folder, "reset", "-q", "--hard", "v1")
        for number in range(3):
            server.add("calc.git", {"n.txt": f"later {number}"})
        yield server


def content(box, repo, name="n.txt"):
    return box.read_file(f"{repo.path}/{name}").decode()


def test_a_url_is_cloned_and_the_network_is_closed_for_the_tests(make, server):
    box, url = make(allow_commands=["git", "python"], env=NO_PLUGINS), f"{server.url}/calc.git"
    repo = Repo.clone(box, url)
    assert (repo.path, content(box, repo)) == ("/workspace/calc", "later 2")
    connections = server.connections
    box.write_file("calc/test_reach.py", REACH.format(url=url))
    assert repo.run_tests().passed == ["test_reach.py::test_closed"]
    assert not box.exec(["git", "ls-remote", url]).success
    assert server.connections == connections
    assert box.policy.network is False


def test_the_network_is_put_back_however_the_clone_ends(make_one, server):
    box = make_one(network=True).start()
    with checkout._allowing(box, server.entry):
        assert box.exec(["git", "ls-remote", f"{server.url}/calc.git"]).success
    assert box.policy.network is True
    with checkout._allowing(box, server.entry):
        box.configure(network=["other.invalid", server.entry])
    assert box.policy.network == ("other.invalid",)
    with checkout._allowing(box, "other.invalid"):
        pass
    assert box.policy.network == ("other.invalid",)
    scope = Scope()

    def cancelled():
        with checkout._allowing(box, server.entry):
            scope.cancel()

    scope.run(cancelled)
    assert box.policy.network == ("other.invalid",)
    with checkout._allowing(box, server.entry):
        unattended.kill_container(box)
    assert box.policy.network == ("other.invalid",)


@pytest.mark.parametrize("remote", [True, False])
def test_any_commit_is_reached(guarded, clone, server, remote):
    source = f"{server.url}/calc.git" if remote else server.root / "calc.git"
    # In a clone a branch is origin's, and the head of a pull request must be fetched.
    for commit in ("old",) if remote else (server.first[:8], "v1", "main~3"):
        repo = clone(source, commit)
        assert (repo.commit, content(guarded, repo)) == (server.first, "first")
    for commit in (server.proposed, "refs/pull/1/head") if remote else ["refs/pull/1/head"]:
        assert content(guarded, clone(source, commit)) == "proposed"


def test_a_failed_clone_leaves_no_folder_and_no_network(guarded, server):
    url = f"{server.url}/calc.git"
    with pytest.raises(RepoError, match="no commit, branch or tag 'nope'"):
        Repo.clone(guarded, url, "nope", path="again")
    with pytest.raises(RepoError, match=r"Could not clone .*missing"):
        Repo.clone(guarded, f"{server.url}/missing", path="again")
    assert not guarded.exec(["git", "ls-remote", url]).success
    Repo.clone(guarded, url, path="again")
    with pytest.raises(RepoError, match=r"already. Open it with Repo\(box, 'again'\)"):
        Repo.clone(guarded, url, path="again")
    assert content(guarded, Repo(guarded, "again")) == "later 2"


def test_a_password_in_the_url_is_used_and_not_kept(guarded, clone, server):
    with GitServer(server.root, login="me:s3 cret") as private:
        repo = clone(f"http://me:s3%20cret@{private.entry}/calc.git")
        assert private.requests[-1].headers["Authorization"] == basic("me:s3 cret")
        assert "cret" not in content(guarded, repo, ".git/config")
        with pytest.raises(RepoError) as refusal:
            clone(f"http://me:wrong-one@{private.entry}/calc.git")
        assert "wrong-one" not in str(refusal.value)


def test_of_a_local_repository_only_the_history_is_copied(guarded, clone, tmp_path):
    folder, canary = write(tmp_path / "r", {"n.txt": "committed"}), tmp_path / "canary"
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Add")
    git(folder, "config", "core.fsmonitor", f"touch {canary}")
    hook = f"#!/bin/sh\ntouch {canary} hooked\n"
    write(folder, {"n.txt": "edited", ".env": "A=1", ".git/hooks/post-checkout": hook})
    (folder / ".git/hooks/post-checkout").chmod(0o755)
    repo = clone(folder, "HEAD")
    assert content(guarded, repo) == "committed"
    assert repo.diff() == ""
    assert "fsmonitor" not in content(guarded, repo, ".git/config")
    assert not canary.exists()


def test_bare_packed_and_sha256_repositories_are_read(guarded, clone, server, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", "--no-local", str(server.root / "calc.git"), "bare")
    assert content(guarded, clone(f"file://{tmp_path}/bare", "v1")) == "first"
    folder = write(tmp_path / "long", {"n.txt": "long"})
    git(folder, "init", "-q", "--object-format=sha256")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Add")
    assert clone(folder).commit == git(folder, "rev-parse", "HEAD")


@pytest.mark.parametrize("part", [".git", ".git/objects", "file"])
def test_a_folder_cannot_point_at_other_files_of_the_host(tmp_path, part):
    other, folder = write(tmp_path / "other", {"HEAD": "private"}), tmp_path / "r"
    if part == "file":
        write(folder, {".git": f"gitdir: {other}"})
    else:
        (folder / part).parent.mkdir(parents=True)
        (folder / part).symlink_to(other)
    with pytest.raises(RepoError, match="lies elsewhere"):
        checkout.parse_source(folder, None)


@pytest.mark.parametrize(
    ("source", "url", "entry"),
    [
        ("psf/requests", "https://github.com/psf/requests", "github"),
        (" github.com/a/b.js/\n", "https://github.com/a/b.js", "github"),
        ("HTTPS://Example.org/a/b.git", "https://example.org/a/b.git", "example.org:443"),
        ("http://u:p@example.org:81/a", "http://example.org:81/a", "example.org:81"),
    ],
)
def test_a_source_opens_only_its_own_host(source, url, entry):
    remote = checkout.parse_source(source, None)
    assert (remote.url, remote.entry) == (url, entry)


def test_a_plain_folder_named_like_a_github_repository_has_no_commits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("django/django")
    assert checkout.parse_source("django/django", "abc123").entry == "github"
    assert checkout.parse_source("django/django", None).folder == tmp_path / "django/django"


@pytest.mark.parametrize(
    ("source", "commit", "reason"),
    [
        ("--upload-pack=x", None, "no folder"),
        ("ext::sh -c x", None, "no folder"),
        ("", None, "no folder"),
        ("https://*.example.org/a", None, "no valid host"),
        ("git://example.org/a", None, "Can't clone over 'git'"),
        ("git@example.org:a/b.git", None, "Use https://example.org/a/b.git"),
        *(("a/b", bad, "not the name of a commit") for bad in ("--all", "a b", "a:b", "", 7)),
    ],
)
def test_a_bad_source_or_commit_is_refused(source, commit, reason):
    with pytest.raises(RepoError, match=reason):
        checkout.parse_source(source, commit)


def test_a_program_that_is_not_allowed_is_named_before_anything_starts(make_one, tmp_path):
    box = make_one(allow_commands=["git"])
    with pytest.raises(PolicyError, match="'python' is not in allow_commands"):
        Repo.clone(box, tmp_path)
    assert "not running" in repr(box)


def test_a_folder_that_is_no_checkout_cannot_be_opened(guarded):
    with pytest.raises(RepoError, match="not a git repository"):
        Repo(guarded, "/tmp")
    with pytest.raises(RepoError, match="/nowhere"):
        Repo(guarded, "/nowhere")
