import ast
import contextlib
import hashlib
import json
import os
import socket
import subprocess

import psutil
import pytest
import requests

from nb_sandbox.config.mounts import Mount
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import PROTECTIONS
from nb_sandbox.engines.apptainer import ApptainerEngine
from nb_sandbox.engines.isolation import scratch_mounts
from nb_sandbox.errors import EngineError, ImageError, PolicyError
from tests.support import apptainer
from tests.support.dockerd import wait_for
from tests.support.ports import free_port
from tests.support.rootfs import run

from .driver import NOT_ROOT, SYSTEM_PYTHON, as_host, eventually, is_gone, members, public_folder
from .driver import running as running_on

slow = pytest.mark.slow


def running(folder=None, **settings):
    image = settings.pop("image", None) or apptainer.settings()["image"]
    return running_on(folder, ApptainerEngine, image=image, **settings)


@pytest.fixture(scope="module")
def box():
    apptainer.settings()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("APPTAINER_BIND", "/etc:/site")
        patch.setenv("APPTAINERENV_TOKEN", "secret")
        patch.setenv("https_proxy", "http://user:secret@proxy.invalid")
        with running() as box:
            patch.undo()
            yield box


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A root file system with little but Python, which is quick to pack."""
    image = apptainer.settings()["image"]
    folder = tmp_path_factory.mktemp("small")
    skipped = ("./opt/*", "./usr/local/*", "./usr/share/*", "./var/lib/*", "./usr/lib/git-core")
    excludes = [f"--exclude={pattern}" for pattern in skipped]
    run("tar", "-cf", folder / "layer.tar", "-C", image, *excludes, ".")
    return folder / "layer.tar"


@slow
def test_the_program_is_pid_1_with_no_privileges(box):
    assert box.ask("os.getpid()") == 1
    assert box.sh("whoami; hostname; echo ~").split() == ["sandbox", "sandbox", "/home/sandbox"]
    status = box.status()
    assert {int(value, 16) for name, value in status.items() if name.startswith("Cap")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert box.ask("os.mkdir('/usr/x')") == "EROFS"
    assert set(box.protections) == set(PROTECTIONS)
    assert all(0 not in each.uids() for each in members(box.container))


@slow
def test_nothing_of_the_host_or_of_the_sites_variables_enters(box):
    assert box.ask("sorted(os.environ)") == ["HOME", "LANG", "PATH"]
    assert box.ask(f"list(filter(os.path.exists, ['/site', {__file__!r}]))") == []
    assert box.sh("ls -A ~ /tmp /var/tmp | grep -v :") == ""


@slow
def test_the_network_is_closed_but_its_own_loopback_works(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert box.ask(f"socket.create_connection({server.getsockname()})") == "ECONNREFUSED"
    own = "socket.create_connection((s := socket.create_server(('localhost', 0))).getsockname())"
    assert box.ask(f"{own}.close()") is None


@slow
def test_scratch_is_sized_and_noexec_where_it_should_be(box):
    for scratch in scratch_mounts(SandboxPolicy()):
        info = os.statvfs_result(box.ask(f"tuple(os.statvfs({scratch.path!r}))"))
        assert info.f_blocks * info.f_frsize == scratch.size
        assert bool(info.f_flag & os.ST_NOEXEC) != scratch.executable


@slow
def test_it_works_for_a_user_who_is_not_root():
    image = apptainer.settings()["image"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
        from nb_sandbox.engines.apptainer import ApptainerEngine
        with public_folder() as out:
            os.environ["HOME"] = str(out)
            with running(None, ApptainerEngine, image={image!r}, mounts=[f"{{out}}:o:rw"]) as box:
                print([
                    box.sh("whoami; touch /workspace/o/new ~/new"),
                    (out / "new").stat().st_uid,
                    box.ask("socket.create_connection({server.getsockname()})"),
                    box.status()["Seccomp"],
                ])
        """
        seen = ast.literal_eval(as_host(code, python=SYSTEM_PYTHON, user=NOT_ROOT))
    assert seen == ["sandbox", NOT_ROOT, "ECONNREFUSED", "2"]


@slow
def test_mounts_with_awkward_names_work_and_a_planted_link_redirects_nothing(tmp_path):
    data, outside, stored = (tmp_path / name for name in ('a,b:"c" $d', "outside", "stored"))
    for folder in (data, outside, stored):
        folder.mkdir()
    (data / "file").write_text("x")
    with running(stored) as box:
        box.sh(f"ln -s {outside} /workspace/a; echo kept > ~/kept")
    mounts = [Mount(data, "a/b", read_only=False), Mount(data / "file", "/tmp/in/file")]
    with running(stored, mounts=mounts) as box:
        assert box.sh("cat /workspace/a/b/file /tmp/in/file ~/kept") == "xxkept"
        assert box.ask("open('/tmp/in/file', 'w')") == "EROFS"
        assert box.sh("touch /workspace/a/b/new") == ""
    assert os.listdir(outside) == []
    assert (data / "new").stat().st_uid == os.geteuid()


@slow
@pytest.mark.parametrize("by", ["kill", "closing stdin"])
def test_no_process_is_left(by):
    with running() as box:
        box.sh("setsid sleep 600 >/dev/null 2>&1 &")
        pids = [each.pid for each in members(box.container)]
        assert len(pids) >= 2
        if by == "kill":
            box.container.kill()
        else:
            process = psutil.Process(box.container.process.pid)
            box.container.disown()
            process.wait(30)
        eventually(lambda: not any(map(psutil.pid_exists, pids)))


@contextlib.contextmanager
def registry(folder):
    address = f"127.0.0.1:{free_port()}"
    config = {"version": "0.1", "http": {"addr": address}}
    config["storage"] = {"filesystem": {"rootdirectory": str(folder)}}
    (folder / "registry.json").write_text(json.dumps(config))
    with subprocess.Popen(
        ["docker-registry", "serve", folder / "registry.json"], stdout=-3, stderr=-3
    ) as server:
        try:
            wait_for(lambda: psutil.Process(server.pid).net_connections(), "the registry")
            yield address
        finally:
            server.kill()


def push(address, layer):
    session = requests.Session()
    session.trust_env = False

    def blob(data, kind):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        place = session.post(f"http://{address}/v2/small/blobs/uploads/").headers["Location"]
        session.put(place, params={"digest": digest}, data=data).raise_for_status()
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": digest,
            "size": len(data),
        }

    layers = [blob(layer.read_bytes(), "layer.v1.tar")]
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "config": {"Env": ["PATH=/workspace/bin:/usr/bin:/bin", "FROM_IMAGE=a b"]},
        "rootfs": {"type": "layers", "diff_ids": [layers[0]["digest"]]},
    }
    config = blob(json.dumps(config).encode(), "config.v1+json")
    session.put(
        f"http://{address}/v2/small/manifests/latest",
        json={"schemaVersion": 2, "config": config, "layers": layers},
        headers={"Content-Type": "application/vnd.oci.image.manifest.v1+json"},
    ).raise_for_status()


@slow
def test_an_image_is_pulled_once_and_keeps_its_environment(tmp_path, small, monkeypatch):
    monkeypatch.setenv("APPTAINER_CACHEDIR", str(tmp_path / "cache"))
    monkeypatch.setenv("APPTAINER_NO_HTTPS", "true")
    (tmp_path / "stored").mkdir()
    with registry(tmp_path) as address:
        push(address, small)
        with pytest.raises(ImageError, match="Can't pull"), running(image=f"{address}/missing"):
            pass
        with running(tmp_path / "stored", image=f"{address}/small") as box:
            assert box.sh("echo $FROM_IMAGE") == "a b"
            box.sh("mkdir /workspace/bin; cp /bin/false /workspace/bin/python3")
    # The registry is gone, and the planted python3 comes first on the image's PATH.
    (sif,) = tmp_path.glob("stored/**/*.sif")
    for image in (f"docker://{address}/small", str(sif)):
        with running(tmp_path / "stored", image=image) as box:
            assert box.ask("sys.executable") == "/usr/bin/python3"
            helpers = members(box.container)
        eventually(lambda gone=helpers: all(map(is_gone, gone)))


@slow
def test_an_image_with_no_python_says_so(small):
    with public_folder() as folder:
        run("tar", "-xf", small, "-C", folder, "--exclude=python*")
        with pytest.raises(ImageError, match="no python3"), running(image=str(folder)):
            pass


@pytest.mark.parametrize(
    "settings",
    [
        {"base_image": "python"},
        {"gpus": "all"},
        {"cap_add": ["NET_RAW"]},
        {"read_only": False},
        {"engine_network": "bridge"},
        {"mounts": ["volume=cache:/cache"]},
        {"platform": "s390x"},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_a_setting_that_it_cannot_honour_is_refused(settings):
    with pytest.raises(PolicyError, match="can't take"):
        ApptainerEngine(SandboxPolicy(**settings)).build(print)


def test_a_missing_image_or_program_is_explained(tmp_path, monkeypatch):
    engine = ApptainerEngine(SandboxPolicy(image=str(tmp_path / "missing.sif")))
    with pytest.raises(ImageError, match=r"missing\.sif"):
        engine.build(print)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EngineError, match="module load apptainer"):
        engine.probe()
