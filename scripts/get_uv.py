"""Puts uv in a folder, for a Python with no pip. uv.lock gives the wheel and its hash."""

import hashlib
import io
import platform
import re
import sys
import zipfile
from pathlib import Path
from urllib.request import urlopen


def main(folder):
    lock = (Path(__file__).parents[1] / "uv.lock").read_text(encoding="utf-8")
    name = rf'/uv-[^"/]*musllinux[^"/]*_{re.escape(platform.machine())}\.whl'
    found = re.search(rf'url = "([^"]*{name})", hash = "sha256:(\w+)"', lock)
    if not found:
        sys.exit("Install uv, then run this again: https://docs.astral.sh/uv/")
    with urlopen(found[1], timeout=60) as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != found[2]:
        sys.exit(f"{found[1]} doesn't have the hash in uv.lock.")
    wheel = zipfile.ZipFile(io.BytesIO(content))
    (member,) = (each for each in wheel.namelist() if each.endswith("/scripts/uv"))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "uv").write_bytes(wheel.read(member))
    (folder / "uv").chmod(0o755)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
