"""Models of the host's Hugging Face cache. All but the last test use a made-up one."""

import subprocess
import sys
from pathlib import Path

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.config import models
from nb_sandbox.control import offers, settings
from nb_sandbox.control.cells.hints import Surroundings, hints
from nb_sandbox.control.commands import Context, Speaker
from nb_sandbox.control.layers import Layers
from nb_sandbox.errors import PolicyError
from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import environment, sandboxed

TINY = "sentence-transformers/tiny"
FOLDER = "models--sentence-transformers--tiny"
SNAPSHOT = f"{models.HUB}/{FOLDER}/snapshots/{'c' * 40}"
WEIGHTS, OTHERS, LINKED = (f"blobs/{digit * 2}/{digit * 64}" for digit in "123")
BLOCKED = "import urllib.request as u; u.urlopen('https://huggingface.co/')"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = tmp_path / "huggingface/hub"
    for name in "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(hub.parent))
    files = {
        "../token": "canary",
        OTHERS: "canary",
        f"models--a--other/snapshots/{'d' * 40}/config.json": "canary",
        WEIGHTS: "w" * (2 << 20),
        f"{FOLDER}/refs/main": "c" * 40,
        f"{FOLDER}/blobs/config": "{}",
    }
    snapshot = f"{FOLDER}/snapshots/{'c' * 40}"
    links = {
        f"{FOLDER}/blobs/weights": f"../../{WEIGHTS}",
        f"{snapshot}/config.json": "../../blobs/config",
        f"{snapshot}/model.safetensors": "../../blobs/weights",
        f"{snapshot}/absolute": hub.parent / "token",
        f"{FOLDER}/blobs/relative": "../../../token",
        f"{FOLDER}/blobs/twice": f"../../{LINKED}",
        LINKED: "../../../token",
        "models--a--linked": "models--a--other",
    }
    for name in *files, *links:
        (hub / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (hub / name).write_text(text)
    for name, target in links.items():
        (hub / name).symlink_to(target)
    return hub


@pytest.mark.needs(scope.TIME)
def test_only_that_model_is_shown_and_nothing_of_it_stays(make, hub):
    box = make(models=TINY, disk="1m")
    read = box.shell(f"cd {SNAPSHOT}; cat config.json; wc -c <model.safetensors")
    assert read.stdout.split() == [f"{{}}{2 << 20}"] and read.success
    assert not box.shell("grep -Rs canary ~/.cache").stdout
    for name in "config.json", "model.safetensors", ".":
        flags = box.run(f"import os; os.statvfs('{SNAPSHOT}/{name}').f_flag & os.ST_RDONLY")
        assert flags.value_repr == "1"
    assert box.shell(f"mkdir {models.HUB}/models--own").success
    assert box.status().protections["user"] == make().start().status().protections["user"]

    offline = "echo $HF_HUB_OFFLINE"
    assert box.shell(offline).stdout == "1\n"
    box.configure(network="huggingface")
    assert box.shell(offline).stdout == "\n"

    saved = box.save("shown")
    assert saved.size < 1 << 20
    box.load(saved)
    assert box.read_file(f"{SNAPSHOT}/config.json") == b"{}"
    box.configure(models=None)
    assert box.shell(f"ls {models.HUB} | grep models; find {models.HUB} -type f").stdout == (
        "models--own\n"
    )


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("a/missing", "hf download a/missing"),
        ("tiny", f"whole id: {TINY}"),
        ("a/linked", "is a link"),
        ("../token", "write a model's id"),
    ],
)
def test_a_model_that_cannot_be_shown_is_refused(make_one, hub, model, said):
    with pytest.raises(PolicyError, match=said):
        make_one(models=model).start()


def test_the_cache_is_found_as_huggingface_hub_finds_it(tmp_path, monkeypatch):
    below = {"XDG_CACHE_HOME": "huggingface/hub", "HF_HOME": "hub"}
    names = (*below, "HUGGINGFACE_HUB_CACHE", "HF_HUB_CACHE")
    for name in names:
        monkeypatch.delenv(name, raising=False)
    for name in names:
        monkeypatch.setenv(name, str(tmp_path / name))
        assert models.host_cache() == tmp_path / name / below.get(name, "")


@pytest.mark.parametrize(
    ("given", "offline"),
    [
        ({"network": "pypi"}, True),
        ({"network": True}, False),
        ({"secrets": "HF_TOKEN=huggingface.co"}, False),
        ({"engine_network": "bridge"}, False),
    ],
)
def test_the_libraries_are_offline_only_with_no_way_to_the_hub(given, offline):
    assert ("HF_HUB_OFFLINE" in models.variables(SandboxPolicy(models=TINY, **given))) == offline


@pytest.mark.needs(scope.TIME)
def test_a_button_shares_the_model_that_a_failed_cell_named(make_one, hub):
    box = make_one()
    context = Context(box, Speaker.CLICK, settings=Layers(box))

    def offered(code, has_folder=True):
        result = box.run(code)
        told = hints(result, box.policy, Surroundings(has_folder=has_folder), None)
        return offers.for_notices(context, [*result.notice_data, *told])

    by_url = "raise OSError('https://huggingface.co/' + 'a/other/resolve/main/config.json')"
    assert [each.label for each in offered(by_url)] == ["Share a/other"]
    assert not offered(by_url, has_folder=False)
    assert not offered("name = 'a/other'; 1 / 0")
    assert not offered("raise OSError('huggingface.co has no a/linked, a--other or a/missing.')")
    model, host = offered(f"name = 'tiny'; {BLOCKED}")
    assert (model.label, host.label) == (f"Share {TINY}", "Allow huggingface")
    model.take(context)
    assert box.run(f"name, open('{SNAPSHOT}/config.json').read()").value_repr == "('tiny', '{}')"

    (hub / FOLDER).rename(hub / "gone")
    assert not context.layers.policy().models
    (hub / "gone").rename(hub / FOLDER)
    settings.revoke(context, [TINY])
    assert not (box.policy.models or context.layers.grants().chosen)


@pytest.mark.needs(scope.TIME)
def test_the_sandboxed_kernel_asks_for_the_model_in_place_of_the_host(hub, tmp_path):
    folder = tmp_path / "lesson"
    folder.mkdir()
    env = environment(settings_for("bubblewrap") | {"ask": True})
    with sandboxed(folder, JPY_SESSION_NAME=folder / "a.ipynb", **env) as kernel:
        cell = kernel.run(f"name = 'tiny'; {BLOCKED}", answers=["yes", "no"])
        (question,) = cell.of("input_request")
        assert TINY in question["prompt"] and "Run the cell again" in cell.text
        read = f"open('{SNAPSHOT}/config.json').read()"
        assert kernel.run(f"name, {read}").value == "('tiny', '{}')"
        assert kernel.run(f"name = 'a/other'; {BLOCKED}", answers=["no"]).status == "error"
        assert "You refused: a/other" in kernel.run("%sandbox status").text
        kernel.run(f"%sandbox revoke {TINY}")
        assert "FileNotFoundError" in kernel.run(read).text


EMBED = """
from huggingface_hub import snapshot_download
from nb_sandbox import Sandbox
model = "sentence-transformers/all-MiniLM-L6-v2"
snapshot_download(model, allow_patterns=["*.json", "*.txt", "model.safetensors"])
with Sandbox(engine="bubblewrap", models=model) as box:
    box.run("from sentence_transformers import SentenceTransformer")
    result = box.run("SentenceTransformer('all-MiniLM-L6-v2').encode('A sentence.').shape")
    print(result.value_repr or result.error, *(n for n in result.notices if "Blocked" in n))
"""


@pytest.mark.slow
def test_a_real_model_embeds_a_sentence_with_no_network(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    python, project = tmp_path / "env/bin/python", Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    wanted = ["torch==2.13.0", "sentence-transformers", "-e", project]
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", *wanted], check=True)
    assert subprocess.check_output([python, "-c", EMBED], text=True) == "(384,)\n"
