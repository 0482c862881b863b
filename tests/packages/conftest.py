"""A kernel that has made-up packages, and an index that has their wheels."""

import io
import json
import sys
import zipfile

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.runtime.front_end import FrontEnd
from tests.conftest import settings_for
from tests.support import servers


class World:
    def __init__(self, folder, index):
        self.site, self.index = folder / "site-packages", index
        self.site.mkdir()
        self.granted = []

    def add(self, name, version="1.0", requires=(), files=None, **options):
        """Put a package in the index and in the kernel. Returns the path of its wheel."""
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
        if installer := options.get("installer"):
            (self.site / info / "INSTALLER").write_text(f"{installer}\n")
        wheel = self.site.parent / f"{name}-{version}-{tag}.whl"
        wheel.write_bytes(buffer.getvalue())
        if options.get("in_index", True):
            self.index.add(wheel.name, buffer.getvalue())
        return wheel

    def add_private(self, name, *more, **options):
        """Such a package is copied from the kernel, which is many times quicker than pip."""
        self.add(name, *more, **options, direct_url={"url": "file:///wheels"}, in_index=False)

    def grant(self, request):
        self.granted.append(request)
        return True

    def asked_for(self, name):
        return any(name in request.path.replace("-", "_") for request in self.index.requests)

    def was_granted(self, module):
        return any(request.module == module for request in self.granted)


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
