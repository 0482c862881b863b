"""A kernel that has made-up packages, and an index that has their wheels."""

import io
import json
import sys
import zipfile

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.packages import cache
from nb_sandbox.runtime.front_end import FrontEnd
from tests.conftest import settings_for
from tests.support import servers


class World:
    def __init__(self, folder, index):
        self.site, self.index = folder / "site-packages", index
        self.site.mkdir()
        self.granted = []

    def add(self, name, version="1.0", requires=(), files=None, **options):
        """Put a package in the index and in the kernel."""
        info = f"{name}-{version}.dist-info"
        tag = options.get("tag", "py3-none-any")
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        files = {f"{name}/__init__.py": f"VERSION = {version!r}\n"} if files is None else files
        files = files | {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        }
        size = options.get("size")
        rows = [f"{path},,{size or len(text)}\n" for path, text in files.items()]
        files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
            if options.get("in_kernel", True):
                archive.extractall(self.site)
        if direct := options.get("direct_url"):
            (self.site / info / "direct_url.json").write_text(json.dumps(direct))
        if options.get("in_index", True):
            self.index.add(f"{name}-{version}-{tag}.whl", buffer.getvalue())

    def grant(self, names):
        self.granted.append(names)
        return True

    def was_granted(self, name):
        return any(names.startswith(f"{name} ") for names in self.granted)

    def asked_for(self, name):
        return any(name in request.path.replace("-", "_") for request in self.index.requests)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with servers.Index() as index, pytest.MonkeyPatch.context() as patch:
        servers.plain_host(patch, PIP_INDEX_URL=f"{index.url}/simple")
        made = World(tmp_path_factory.mktemp("kernel"), index)
        patch.setattr(sys, "path", [*sys.path, str(made.site)])
        yield made


@pytest.fixture(scope="module")
def quick():
    return settings_for("bubblewrap")


def notebook(settings, front_end=None, **more):
    """A sandbox as the magics make it."""
    made = FrontEnd.for_notebook(**{"progress": lambda line: None, **(front_end or {})})
    return Sandbox(**settings, **more, _front_end=made)


def said(result, code):
    return [notice for notice in result.notice_data if notice.code == code]


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def version(box, module):
    """In a new process, so that what a cell has imported doesn't count."""
    return box.exec(["python3", "-c", f"import {module} as m; print(m.VERSION)"]).stdout.strip()


def entries(state_dir):
    return {path.name for path in cache.root(state_dir).glob("*")} - {"tools"}
