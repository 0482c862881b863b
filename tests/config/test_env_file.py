import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.config.environment import gather
from nb_sandbox.errors import PolicyError


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("ON_HOST", "canary")

    def read(text, **settings):
        (tmp_path / ".env").write_text(text)
        return gather(SandboxPolicy(env_file=tmp_path / ".env", **settings))

    return read


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${BASE}/raw", "/srv/raw"),
        ('"${BASE} and ${BASE}"', "/srv and /srv"),
        ("'${BASE}/raw'", "${BASE}/raw"),
        ("${BASE:-other}", "/srv"),
        ("${EMPTY:-other}", "other"),
        ("${EMPTY-other}", ""),
        ("${ON_HOST:-${BASE}/raw}", "/srv/raw"),
        ("${QUOTED}", "${BASE}"),
        ("pa$$word$BASE", "pa$$word$BASE"),
    ],
)
def test_references_are_filled_in_from_earlier_lines(read, written, value):
    given = read(f"BASE=/srv\nEMPTY=\nQUOTED='${{BASE}}'\nRAW={written}\n")
    assert (given.values["RAW"], given.notices) == (value, [])


@pytest.mark.parametrize("name", ["ON_HOST", "LATER"])
def test_a_name_that_the_file_lacks_stays_and_is_told_without_the_value(read, name):
    given = read(f"RAW=hunter${{{name}}}\nLATER=1\n", forward_env=["ON_HOST"])
    assert given.values["RAW"] == f"hunter${{{name}}}"
    (notice,) = given.notices
    assert notice.code == "env_not_expanded" and " RAW " in notice.text
    assert name not in str(notice) and "hunter" not in str(notice)


def test_a_value_built_from_a_secret_is_masked(read):
    given = read("PASSWORD=tiger\nA=${PASSWORD}\nB=${A}s\nPASSWORD=other\nMODE=dev\nC=${MODE}\n")
    assert given.secrets == {"PASSWORD": "other", "A": "tiger", "B": "tigers"}


def test_expansion_is_bounded(read):
    with pytest.raises(PolicyError, match="add over 4 MB"):
        read("A=x\n" + "A=${A}${A}\n" * 60)
