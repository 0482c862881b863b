"""What an environment asks of each engine, beyond the shared suite."""

import os

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.config import models
from nb_sandbox.errors import BuildError, PolicyError
from tests.conftest import settings_for
from tests.support import kubernetes, scope, servers
from tests.support.waiting import until

VERSION = "import tiny; tiny.main()"


@pytest.fixture
def index(monkeypatch):
    with servers.Index() as index:
        for version in "1.0", "2.0":
            index.add(*servers.wheel("tiny", version))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        yield index


@pytest.mark.needs(scope.TIME)
def test_a_private_wheel_folder_serves_and_gives_no_build_the_hosts_root(
    make_one, tmp_path, monkeypatch
):
    name, content = servers.sdist("tiny", "import os; assert os.stat('/usr').st_uid != os.getuid()")
    (tmp_path / name).write_bytes(content)
    tmp_path.chmod(0o700)
    servers.plain_host(monkeypatch, PIP_FIND_LINKS=tmp_path, PIP_NO_INDEX=1)
    assert make_one(packages="tiny").run(VERSION).check().stdout == "tiny 1.0\n"


def test_root_is_refused_a_model_that_only_root_can_read(make_one, tmp_path, monkeypatch):
    if os.getuid():
        scope.needs("root")
    (tmp_path / "models--a--b/snapshots/c/d").mkdir(parents=True)
    (tmp_path / "models--a--b").chmod(0o700)
    monkeypatch.setattr(models, "host_cache", tmp_path.resolve)
    with pytest.raises(PolicyError, match=r"chmod -R o\+rX .*models--a--b"):
        make_one(models="a/b").start()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_pod_is_sent_its_environment_once_and_no_builder_is_left(index, tmp_path):
    space = kubernetes.admin().namespace()
    settings = settings_for("kubernetes") | {"engine_options": {"kubeconfig": space.kubeconfig}}
    with Sandbox("pod", **settings, state_dir=tmp_path, packages="tiny==1.0") as box:
        box.run(f"{VERSION}; open(tiny.__file__ + '.mark', 'w').close()").check()
        box.restart()
        box.run(f"{VERSION}; open(tiny.__file__ + '.mark').close(); kept = 1").check()
        box.save("one")
        with pytest.raises(BuildError):
            box.configure(packages="tiny==3.0")
        box.configure(packages="tiny==2.0")
        box.load("one")
        assert box.run(f"{VERSION}; print(kept)").stdout == "tiny 2.0\n1\n"
    box.remove()
    kinds = map(space.path, ("jobs", "pods", "persistentvolumeclaims"))
    for path in kinds:
        until(lambda path=path: not space.admin.call("GET", path)["items"])
