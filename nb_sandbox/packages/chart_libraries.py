"""The scripts that draw charts. They come from their makers' packages, and never from a sandbox."""

from __future__ import annotations

import io
import re
import subprocess
import sys
import tempfile
import threading
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.tags import sys_tags
from packaging.version import Version

from ..config.upstream import read_upstream
from ..errors import SandboxError
from .download import DownloadFailure
from .tools import is_kept, keep, wheel

# Older ones can't read the specs that today's Plotly and Altair make.
OLDEST = {"plotly": "6", "vl-convert-python": "1.9"}
PINNED = {"plotly": "7.3.0", "vl-convert-python": "1.9.0.post1"}
WHEELS = {
    "plotly": {"any": "b8f1723ead232c788fd26f1d49d2635d99f0040fc3b4a2544c4d90c490af6e95"},
    "vl-convert-python": {
        "macosx_10_12_x86_64": "43e9515f65bbcd317d1ef328787fd7bf0344c2fde9292eb7a0e64d5d3d29fccb",
        "macosx_11_0_arm64": "b0e7a3245f32addec7e7abeb1badf72b1513ed71ba1dba7aca853901217b3f4e",
        "manylinux2014_aarch64": "e6ecfe4b7e2ea9e8c30fd6d6eaea3ef85475be1ad249407d9796dce4ecdb5b32",
        "manylinux2014_x86_64": "3c1558fa0055e88c465bd3d71760cde9fa2c94a95f776a0ef9178252fd820b1f",
        "win_amd64": "7e263269ac0d304640ca842b44dfe430ed863accd9edecff42e279bfc48ce940",
    },
}
PACKAGES = {"plotly": "plotly", "vega": "vl-convert-python"}
BUNDLING_TIMEOUT = 120

_PLOTLY_SCRIPT = "plotly/package_data/plotly.min.js"
# In a process of its own, since it starts a JavaScript engine that a server would never be rid of.
_BUNDLE_VEGA = (
    "import sys; sys.path.insert(0, sys.argv[1]); import vl_convert; "
    "sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
)
_locks = {name: threading.Lock() for name in PACKAGES}


def script(library: str, folder: Path) -> Path:
    """The host's own package gives it, or else a wheel from the index. It is kept in ``folder``."""
    package = PACKAGES[library]
    own = _installed(package)
    path = folder / f"{library}-{own.version if own else PINNED[package]}.js"
    with _locks[library]:
        try:
            if is_kept(path):
                return path
            if own:
                return keep(path, _read(library, Path(str(own.locate_file("")))))
            with tempfile.TemporaryDirectory() as unpacked:
                zipfile.ZipFile(io.BytesIO(_wheel(package))).extractall(unpacked)
                return keep(path, _read(library, Path(unpacked)))
        except (DownloadFailure, OSError, subprocess.SubprocessError) as failure:
            raise SandboxError(
                f"Can't get the library that draws this chart. {failure} "
                f"Or install {package}>={OLDEST[package]} where Jupyter runs."
            ) from None


def _installed(package: str) -> metadata.Distribution | None:
    """Not one in the current folder, which may be a stranger's repository."""
    folders = [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    found = next(iter(metadata.distributions(name=package, path=folders)), None)
    return found if found and Version(found.version) >= Version(OLDEST[package]) else None


def _wheel(package: str) -> bytes:
    platforms = {tag.platform for tag in sys_tags()}
    for platform, digest in WHEELS[package].items():
        if platform in platforms:
            start = re.escape(f"{package.replace('-', '_')}-{PINNED[package]}-")
            return wheel(read_upstream(), package, rf"{start}.*{platform}\.whl", digest)
    raise DownloadFailure(f"{package} has no wheel for this machine.")


def _read(library: str, packages: Path) -> bytes:
    if library == "plotly":
        return (packages / _PLOTLY_SCRIPT).read_bytes()
    argv = [sys.executable, "-I", "-c", _BUNDLE_VEGA, str(packages)]
    return subprocess.run(argv, capture_output=True, check=True, timeout=BUNDLING_TIMEOUT).stdout
