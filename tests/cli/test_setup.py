"""`nb-sandbox setup`, and the examples in jupyter-config."""

import codecs
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from jupyter_client import KernelManager
from traitlets.config import PyFileConfigLoader

from nb_sandbox import SandboxError, SandboxPolicy
from nb_sandbox.cli import setup as profile
from nb_sandbox.config import flags
from tests.support import scope
from tests.support.kernel import connected

SHIPPED = Path(__file__).parents[2] / "jupyter-config"
THEIRS = "# café\n\nc.MagicsManager.lazy_magics = {'theirs': 'theirs'}\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def config(tmp_path):
    (tmp_path / "ipython" / "profile_default").mkdir(parents=True)
    return tmp_path / "ipython" / "profile_default" / "ipython_config.py"


def set_up(*words):
    parser = flags.Parser(prog="nb-sandbox setup")
    flags.add_settings(parser)
    profile.add_arguments(parser)
    args = parser.parse_args(words)
    assert profile.main(args, SandboxPolicy(**flags.settings_in(args))) == 0


def load(path):
    return PyFileConfigLoader(path.name, path=str(path.parent)).load_config()


@pytest.mark.parametrize(
    "before",
    [
        THEIRS.encode(),
        THEIRS.rstrip().encode(),
        THEIRS.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + THEIRS.replace("\n", "\r\n").encode() + b"\r\n\r\n",
        b"# coding: latin-1\n" + THEIRS.encode("latin-1"),
    ],
)
def test_setup_adds_once_to_what_is_there_and_undo_restores_every_byte(config, before):
    config.write_bytes(before)
    set_up()
    after = config.read_bytes()
    assert after.startswith(before)
    assert set(re.findall(rb"\r?\n", after)) == set(re.findall(rb"\r?\n", before))
    assert set(load(config).MagicsManager.lazy_magics) == {"theirs", "sandbox", "nb_sandbox"}
    set_up()
    assert config.read_bytes() == after
    set_up("--undo")
    assert config.read_bytes() == before
    assert os.listdir(config.parent) == [config.name]


def test_undo_keeps_lines_added_since(config):
    config.write_text("a = 1")
    set_up()
    config.write_text(config.read_text() + "b = 2\n")
    set_up("--undo")
    assert config.read_text() == "a = 1\nb = 2\n"


def test_a_linked_file_stays_linked_with_its_mode(config, tmp_path):
    kept = tmp_path / "dotfile.py"
    kept.write_text(THEIRS)
    kept.chmod(0o640)
    config.symlink_to(kept)
    set_up()
    assert config.is_symlink()
    assert ("nb_sandbox" in kept.read_text(), kept.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    ("before", "advice"),
    [
        (b"c.x = [\n", "Correct it"),
        (THEIRS.encode("utf-16"), "Save it as UTF-8"),
        (b"# nb-sandbox setup: begin\nmine = 1\n", "half of setup's lines"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_left_alone(config, before, advice):
    config.write_bytes(before)
    with pytest.raises(SandboxError, match=advice):
        set_up()
    assert (config.read_bytes(), os.listdir(config.parent)) == (before, [config.name])


@pytest.mark.needs(scope.TIME)
def test_after_setup_terminal_ipython_has_the_magic():
    set_up("--profile", "work")
    code = "get_ipython().run_cell('%%sandbox\\nimport os; print(os.getcwd())')\n%sandbox panel"
    done = subprocess.run(
        [sys.executable, "-m", "IPython", "--profile=work", "-c", code],
        env={**os.environ, "NB_SANDBOX_ENGINE": "bubblewrap"},
        capture_output=True,
        text=True,
    )
    assert "/workspace\nSandbox (unnamed): idle" in done.stdout, done


@pytest.mark.needs(scope.TIME)
def test_an_installed_kernel_runs_with_its_settings_until_undone(tmp_path):
    (tmp_path / "class.env").write_text("B=2\n")
    set_up("--kernel", "Lesson", "--engine=bubblewrap", "-e", "A=-1 1", "--env-file=class.env")
    (tmp_path / "elsewhere").mkdir()
    manager = KernelManager(kernel_name="lesson")
    assert manager.kernel_spec.display_name == "Python (sandboxed, lesson)"
    manager.start_kernel(cwd=str(tmp_path / "elsewhere"))
    with connected(manager) as kernel:
        cell = kernel.ok("import os; os.environ['A'], int(os.environ['B']) * 2")
    assert cell.value == "('-1 1', 4)"
    set_up("--kernel", "lesson", "--undo")
    assert os.listdir(tmp_path / "data" / "kernels") == []


def test_settings_that_would_have_no_effect_are_refused(tmp_path):
    with pytest.raises(SandboxError, match="--kernel mine --memory=1g"):
        set_up("--kernel", "--memory", "1g")
    with pytest.raises(ValueError, match="add --kernel"):
        set_up("--memory", "1g")
    with pytest.raises(ValueError, match="not a name"):
        set_up("--kernel", "../up")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("undo", [(), ("--undo",)])
def test_another_kernel_is_never_replaced_or_removed(tmp_path, undo):
    theirs = tmp_path / "data" / "kernels" / "r" / "kernel.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"argv": ["R"]}')
    with pytest.raises(SandboxError, match="another kernel's"):
        set_up("--kernel", "r", *undo)
    assert theirs.read_text() == '{"argv": ["R"]}'


def test_the_shipped_kernelspec_is_the_one_that_setup_writes():
    shipped = json.loads((SHIPPED / "kernels" / "nb-sandbox" / "kernel.json").read_text())
    assert shipped == profile.kernelspec("python", "nb-sandbox", [])


def uncommented(name, tmp_path):
    example = SHIPPED / "examples" / name
    assert not load(example)
    (tmp_path / name).write_text(re.sub(r"(?m)^# (?=c\.)", "", example.read_text()))
    return load(tmp_path / name)


def test_the_example_for_one_user_is_a_valid_policy(tmp_path):
    policy = SandboxPolicy(**uncommented("ipython_config.py", tmp_path).SandboxPolicy)
    assert (policy.memory, policy.mounts[0].target) == (4 << 30, "/workspace/datasets")


@pytest.mark.parametrize("example", ["examples", "kubernetes"])
def test_the_examples_for_a_class_set_a_policy_and_enforce_it(example, monkeypatch):
    from jupyter_server.serverapp import ServerApp

    from nb_sandbox.server import SandboxServer

    (spawner,) = load(SHIPPED / example / "jupyterhub_config.py").values()
    variables, default = spawner.environment.get_value({}), vars(SandboxPolicy())
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    changed = {name for name, value in vars(SandboxPolicy()).items() if value != default[name]}
    assert {f"NB_SANDBOX_{name.upper()}" for name in changed} == set(variables)
    server = ServerApp()
    server.parse_command_line(spawner.args)
    assert SandboxServer(parent=server).enforce is True
    assert server.jpserver_extensions["nb_sandbox.server"]
    assert server.reraise_server_extension_failures and spawner.disable_user_config
