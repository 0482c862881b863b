"""The `secrets` setting, in each way that it can be given."""

import pickle

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.config import flags
from nb_sandbox.config.destinations import describe, placeholder
from nb_sandbox.config.environment import gather
from nb_sandbox.errors import PolicyError

VALUE = "sk-live.0123456789abcdef"
READ = {"A_KEY": "a.example.org,X-Key@b.example.org:8443", "B_KEY": "[::1]:443"}
ONE = {"A_KEY": "a.example.org"}


@pytest.fixture(autouse=True)
def on_the_host(monkeypatch):
    monkeypatch.setenv("A_KEY", VALUE)


@pytest.mark.parametrize(
    "given",
    [
        READ,
        {"A_KEY": ["A.example.org.:443", "X-Key@b.example.org:8443"], "B_KEY": "::1"},
        "A_KEY=a.example.org, X-Key@b.example.org:8443 B_KEY=[::1]",
        ["A_KEY=a.example.org", "B_KEY=::1", "A_KEY=X-Key@b.example.org:8443,a.example.org"],
    ],
)
def test_every_spelling_reads_back_the_same(given):
    policy = SandboxPolicy(secrets=given)
    assert policy.secrets == READ
    assert pickle.loads(pickle.dumps(policy)) == policy == policy.replace(secrets=policy.secrets)
    assert VALUE not in repr(policy) and VALUE.encode() not in pickle.dumps(policy)


def test_it_comes_from_a_flag_or_a_variable(monkeypatch):
    parser = flags.Parser()
    flags.add_settings(parser)
    line = ["--secrets", f"A_KEY={READ['A_KEY']}", "--secret", "B_KEY=::1"]
    assert SandboxPolicy(**flags.settings_in(parser.parse_args(line))).secrets == READ
    monkeypatch.setenv("NB_SANDBOX_SECRETS", "A_KEY=a.example.org")
    assert SandboxPolicy().secrets == ONE
    assert SandboxPolicy().replace(secrets=None).secrets == {}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"secrets": {"A_KEY": VALUE}}, "never its value"),
        ({"secrets": {"B_KEY": "sk-0123456789abcdef"}}, "never its value"),
        ({"secrets": {VALUE: "a.example.org"}}, "not a variable's"),
        ({"secrets": VALUE}, "a name and a host"),
        ({"secrets": {"A_KEY": []}}, "needs the host"),
        ({"secrets": {"A_KEY": None}}, "must be text"),
        ({"secrets": {"A_KEY": {"a.example.org": VALUE}}}, "must be text"),
        ({"secrets": "A_KEY=a.example.org:0"}, "needs the host"),
        ({"secrets": "A_KEY=https://a.example.org/v1"}, "no https://"),
        ({"secrets": "A_KEY=*.example.org"}, "exact name"),
        ({"secrets": "A_KEY=github"}, "exact name"),
        ({"secrets": "A_KEY=Host@a.example.org"}, "a header for keys"),
        ({"secrets": ONE, "env": {"A_KEY": VALUE}}, "and in env,"),
        ({"secrets": ONE, "forward_env": "A_KEY"}, "and in forward_env,"),
        ({"secrets": ONE, "engine_network": "bridge"}, "Use network"),
    ],
)
def test_a_mistake_is_refused_without_being_repeated(settings, said):
    with pytest.raises(PolicyError, match=said) as caught:
        SandboxPolicy(**settings)
    assert "0123456789" not in str(caught.value)


@pytest.mark.parametrize(
    ("value", "file", "said"),
    [
        ("", "", "not set here"),
        ("two\r\nlines: 0123456789", "", "one line"),
        ("abc", "", "4 to 8,192"),
        (VALUE, "A_KEY=other", "and in env_file,"),
        (VALUE, f"URL=https://me:{VALUE}@a.example.org", "URL holds the value"),
    ],
)
def test_a_secret_that_cannot_be_kept_out_is_refused(monkeypatch, tmp_path, value, file, said):
    monkeypatch.setenv("A_KEY", value)
    (tmp_path / ".env").write_text(file)
    with pytest.raises(PolicyError, match=said) as caught:
        gather(SandboxPolicy(secrets=ONE, env_file=tmp_path / ".env"))
    assert "0123456789" not in str(caught.value)


def test_a_pattern_does_not_forward_a_secret_with_a_harmless_name(monkeypatch):
    monkeypatch.setenv("MINE_ONE", VALUE)
    monkeypatch.setenv("MINE_TWO", "plain")
    given = gather(SandboxPolicy(secrets="MINE_ONE=a.example.org", forward_env="MINE_*"))
    assert (given.values, given.notices) == ({"MINE_TWO": "plain"}, [])


def test_the_placeholder_is_the_one_that_stored_checkpoints_hold():
    assert placeholder("A_KEY") == "nb-sandbox-A_KEY-placeholder"


def test_a_report_names_each_secret_with_its_hosts():
    line = "A_KEY, only for a.example.org, b.example.org:8443; B_KEY, only for [::1]:443"
    assert describe(READ) == line
