import pytest

from nb_sandbox.agents.tools.installs import requirement
from tests.support import servers


@pytest.fixture
def index(monkeypatch):
    with servers.Index() as index:
        for version in ("1.0", "2.0"):
            index.add(*servers.wheel("tiny", version))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        yield index


def test_unless_allowed_a_model_installs_nothing_and_is_told_who_can(index, make_one):
    tools = make_one().tools()
    assert "no tool" in tools.call("install_packages", {"packages": ["tiny"]}).text
    for name, arguments in [
        ("run_shell", {"command": "python -m pip install --retries 0 tiny"}),
        ("run_python", {"code": "%pip install --retries 0 tiny"}),
        ("run_shell", {"command": "python -c 'import tiny'"}),
        ("run_python", {"code": "import tiny"}),
    ]:
        text = tools.call(name, arguments).text
        assert text.endswith("Only the user can allow it, by giving your tools install=True.]")
    assert not index.requests


def test_once_allowed_it_installs_by_name_and_gets_no_network(index, make_one):
    box = make_one()
    tools = box.tools(install=True)
    assert "use install_packages" in tools.call("run_python", {"code": "import tiny"}).text
    absent = tools.call("install_packages", {"packages": ["absent"]})
    assert absent.is_error and "absent" in absent.text
    assert "tiny==1.0" in tools.call("install_packages", {"packages": ["tiny < 2"]}).text
    assert tools.call("run_python", {"code": "import tiny; tiny.VERSION"}).text == "'1.0'"
    assert not box.policy.network


def test_a_name_never_means_a_file_of_the_hosts(index, make_one, tmp_path, monkeypatch):
    name, content = servers.wheel("private")
    (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    box = make_one()
    assert box.tools(install=True).call("install_packages", {"packages": [name]}).is_error
    assert box.run("import private").error.name == "ModuleNotFoundError"


@pytest.mark.parametrize(
    "word",
    [
        *("", ".", "./tiny", "/srv/tiny", "~", "a\\b", "C:tiny", "file:tiny"),
        *("-e.", "-rrequirements.txt", "--index-url=http://index.invalid", "tiny --pre"),
        *("tiny @ http://index.invalid/a.whl", "git+https://index.invalid/a", "tiny\n-e ."),
        *("tiny===a.whl", "tiny==1+a.zip", "tiny[../a]", "tiny; os_name=='a'", "a b", "a" * 201),
    ],
)
def test_nothing_but_a_name_with_versions_is_taken(box, word):
    reply = box.tools(install=True).call("install_packages", {"packages": ["tiny", word]})
    assert reply.is_error and reply.text.startswith("Nothing was installed")


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("ruamel.yaml", "ruamel-yaml"),
        ("data.tar.gz", "data-tar-gz"),
        (" dask[array, dataframe] >= 2024.1, != 2025.* ", "dask[array,dataframe]>=2024.1,!=2025.*"),
        ("a_b~=1.0rc1", "a_b~=1.0rc1"),
    ],
)
def test_usual_requirements_are_taken(given, passed):
    assert requirement(given) == passed
