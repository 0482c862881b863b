import copy
import pickle
import socket

import pytest

from nb_sandbox import Mount, Sandbox, SandboxPolicy
from nb_sandbox.api import arguments
from nb_sandbox.config.mounts import check_mounts, notebook_path
from nb_sandbox.config.parsing import show_size, size
from nb_sandbox.engines.bubblewrap.view import personal_folders
from nb_sandbox.errors import PolicyError


def test_the_defaults_are_closed_and_limited():
    policy = SandboxPolicy()
    assert (policy.network, policy.mounts, policy.read_only, dict(policy.env)) == (
        False,
        (),
        True,
        {},
    )
    assert (policy.memory, policy.cpus, policy.pids, policy.timeout) == (2 << 30, 2, 256, 300)


def test_arguments_win_over_variables_which_win_over_defaults(monkeypatch):
    monkeypatch.setenv("NB_SANDBOX_MEMORY", "1g")
    monkeypatch.setenv("NB_SANDBOX_NETWORK", "pypi, example.org")
    assert SandboxPolicy().network == ("pypi", "example.org")
    assert SandboxPolicy().memory == 1 << 30
    assert Sandbox(policy=SandboxPolicy(memory="3g", pids=9), pids=10).policy.pids == 10
    monkeypatch.setenv("NB_SANDBOX_CPUS", "many")
    with pytest.raises(PolicyError, match="NB_SANDBOX_CPUS = 'many'"):
        SandboxPolicy()


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("2g", 2 << 30),
        ("2GiB", 2 << 30),
        ("512 MB", 512 << 20),
        ("1.5k", 1536),
        (100, 100),
        ("0", 0),
    ],
)
def test_sizes_are_binary(text, count):
    assert size(text) == count == size(show_size(count))


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"memroy": "1g"}, "Did you mean 'memory'"),
        ({"memory": "1,5g"}, "not a size"),
        ({"memory": "-1g"}, "not a size"),
        ({"memory": 4}, "Did you mean '4g'"),
        ({"memory": "512"}, "Did you mean '512m'"),
        ({"disk": ""}, "not a size"),
        ({"timeout": -1}, "0 or more"),
        ({"cpus": float("nan")}, "a number"),
        ({"pids": 1.5}, "whole number"),
        ({"read_only": "maybe"}, "true or false"),
        ({"network": ["pipy"]}, "not a preset.*pypi"),
        ({"network": "https://example.org/x"}, "Did you mean 'example.org'"),
        ({"env": {"A B": "1"}}, "not a variable's name"),
        ({"env": ["TOKEN"]}, "forward_env"),
        ({"forward_env": "A=1"}, "use env"),
        ({"ports": "http"}, "not a port"),
        ({"packages": "--index-url=x"}, "not pip's options"),
        ({"platform": "windows/amd64"}, "linux/amd64"),
        ({"platform": "linux/amd46"}, "linux/amd64"),
        ({"image": "a", "dockerfile": "b"}, "only one"),
        ({"mounts": "a:b:c"}, "malformed"),
        ({"mounts": "a:rw:ro"}, "malformed"),
        ({"mounts": "a:"}, "empty path"),
        ({"mounts": "a:/proc/x"}, "Nothing can be mounted"),
        ({"mounts": ["a/x", "b/x"]}, "two mounts"),
    ],
    ids=str,
)
def test_a_bad_setting_names_the_cause_and_the_fix(settings, advice):
    with pytest.raises(PolicyError, match=advice):
        SandboxPolicy(**settings)


def test_an_unknown_engine_suggests_a_known_one():
    with pytest.raises(PolicyError, match="Did you mean 'docker'"):
        Sandbox(engine="dokcer").start()


def test_lists_may_be_text_and_version_ranges_stay_whole():
    policy = SandboxPolicy(
        packages="numpy>=1,<3,a[b,c]", ports="80, 9000:8000", env="A='x y' B=1,2"
    )
    assert policy.packages == ("numpy>=1,<3", "a[b,c]")
    assert (dict(policy.ports), dict(policy.env)) == ({80: 0, 8000: 9000}, {"A": "x y", "B": "1,2"})


def test_a_policy_is_a_value_that_shows_no_secret():
    policy = SandboxPolicy(
        env={"TOKEN": "hunter22"}, mounts="/tmp:rw", ports=[80], gpus="device=0,1"
    )
    assert pickle.loads(pickle.dumps(policy)) == copy.deepcopy(policy) == policy.replace()
    assert hash(policy) == hash(policy.replace()) and policy.replace(pids=9) != policy
    assert "TOKEN" in repr(policy) and "hunter22" not in repr(policy)
    with pytest.raises(AttributeError):
        policy.memory = 1


def test_mounts_start_at_the_notebook_and_are_read_only(tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "a.ipynb"))
    assert SandboxPolicy(mounts=["data", ".:/workspace:rw", "volume=cache:~/.cache"]).mounts == (
        Mount("cache", "/home/sandbox/.cache", volume=True),
        Mount(tmp_path, "/workspace", read_only=False),
        Mount(tmp_path / "data", "/workspace/data"),
    )


def test_under_nbclassic_mounts_start_in_the_folder_that_it_names(tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", f"{tmp_path}/")
    assert Mount("data").source == str(tmp_path / "data")
    assert tmp_path in personal_folders(SandboxPolicy())
    assert str(notebook_path()) == str(tmp_path), "stored sandboxes have this name"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("linux/amd64", "linux/amd64"),
        ("x86_64", "linux/amd64"),
        ("Linux/AArch64", "linux/arm64"),
        ("linux/arm64/v8", "linux/arm64"),
        ("linux/arm/v7", "linux/arm/v7"),
    ],
)
def test_a_platform_has_one_spelling(written, read):
    assert SandboxPolicy(platform=written).platform == read


def check(*entries):
    policy = SandboxPolicy(mounts=entries)
    return check_mounts(policy.mounts, policy.state_dir)


def test_what_hands_over_the_machine_needs_an_override(tmp_path, monkeypatch, state_dir):
    for name in ("home", "run"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/run/s")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as engine:
        engine.bind("run/s")
    for path in ("/", "~", tmp_path, "run", "run/s", state_dir):
        with pytest.raises(PolicyError, match=":unsafe"):
            check(f"{path}:/m")
        assert check(f"{path}:/m:unsafe") == []
    with pytest.raises(PolicyError, match="No such file"):
        check("missing")


def test_a_writable_notebook_folder_warns_and_its_links_are_not_followed(tmp_path, monkeypatch):
    for name in ("notebook/results", "keys"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "notebook")
    (tmp_path / "notebook/results/data").symlink_to(tmp_path / "keys")
    assert check("results:rw") == [] and "outside the sandbox" in check(".:rw")[0]
    with pytest.raises(PolicyError, match="may have made it"):
        check("results:rw", "results/data:/data")


def test_none_is_not_given_and_never_widens_a_limit(monkeypatch):
    monkeypatch.setenv("NB_SANDBOX_MEMORY", "256m")
    monkeypatch.setenv("NB_SANDBOX_ALLOW_COMMANDS", "ls")
    policy = SandboxPolicy(memory=None, allow_commands=None)
    assert (policy.memory, policy.allow_commands) == (256 << 20, ("ls",))
    cleared = SandboxPolicy(memory="64m").replace(memory=None, allow_commands=None)
    assert (cleared.memory, cleared.allow_commands) == (256 << 20, None)
    assert pickle.loads(pickle.dumps(cleared)) == copy.deepcopy(cleared) == cleared
    with pytest.raises(PolicyError, match="Did you mean 'memory'"):
        SandboxPolicy(memroy=None)


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("30s", 30), ("5m", 300), ("1.5h", 5400), ("500ms", 0.5), ("1h 30 min", 5400), ("1e2", 100)],
)
def test_a_timeout_takes_units(written, seconds):
    assert SandboxPolicy(timeout=written).timeout == seconds
    assert arguments.timeout(SandboxPolicy(), written) == seconds


@pytest.mark.parametrize("written", ["-5m", "5x", "m", "1,5h", "5m 3", "inf", True])
def test_a_bad_timeout_is_refused(written):
    with pytest.raises(PolicyError, match="such as '30s'"):
        SandboxPolicy(timeout=written)


def test_none_beside_a_policy_never_widens_its_limit():
    policy = Sandbox(policy=SandboxPolicy(memory="256m", image="x"), memory=None, image=None).policy
    assert (policy.memory, policy.image) == (256 << 20, None)
