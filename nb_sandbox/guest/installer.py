"""A script: ``pip install`` its arguments into the home, also with a Python that has no pip."""

from __future__ import annotations

import contextlib
import glob
import html
import importlib.util
import io
import os
import re
import runpy
import site
import sys
import sysconfig
import zipfile


def main() -> None:
    local = os.path.expanduser("~/.local")
    in_environment = sys.prefix != sys.base_prefix
    if in_environment and sys.prefix != local and _stands_in(local):
        for name in "python", "python3":
            with contextlib.suppress(FileExistsError):
                os.symlink(sys.executable, f"{local}/bin/{name}")
        if not os.environ.get("_NB_SANDBOX_MOVED"):
            env = {**os.environ, "_NB_SANDBOX_MOVED": "1"}
            os.execve(f"{local}/bin/python", [f"{local}/bin/python", *sys.argv], env)
    if not importlib.util.find_spec("pip"):
        packages = sysconfig.get_path("purelib") if in_environment else site.getusersitepackages()
        with zipfile.ZipFile(_bundled_pip() or _downloaded_pip()) as wheel:
            wheel.extractall(packages)
        site.addsitedir(packages)
        sys.path_importer_cache.pop(packages, None)
    sys.argv[1:1] = ["install"] if in_environment else ["install", "--user"]
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


def _stands_in(local: str) -> bool:
    """Whether the supervisor has made it an environment in place of a read-only one."""
    with contextlib.suppress(OSError), open(f"{local}/pyvenv.cfg", "rb") as file:
        return b"nb-sandbox = true" in file.read()
    return False


def _bundled_pip() -> str | None:
    folders = (f"{sysconfig.get_path('stdlib')}/ensurepip/_bundled", "/usr/share/python*-wheels")
    return next((path for folder in folders for path in glob.glob(f"{folder}/pip-*.whl")), None)


def _downloaded_pip() -> io.BytesIO:
    from urllib.parse import unquote, urljoin, urlsplit
    from urllib.request import HTTPBasicAuthHandler, HTTPPasswordMgrWithPriorAuth, build_opener

    index = urlsplit(os.environ.get("PIP_INDEX_URL") or "https://pypi.org/simple")
    root = f"{index.scheme}://{index.netloc.rpartition('@')[2]}"
    logins = HTTPPasswordMgrWithPriorAuth()
    if index.username:
        login = unquote(index.username), unquote(index.password or "")
        logins.add_password(None, root, *login, is_authenticated=True)
    fetch = build_opener(HTTPBasicAuthHandler(logins)).open
    try:
        with fetch(f"{root}{index.path.rstrip('/')}/pip/", timeout=60) as page:
            url = urljoin(page.url, newest_wheel(page.read().decode(), sys.version_info[:2]))
        with fetch(url, timeout=60) as wheel:
            return io.BytesIO(wheel.read())
    except (OSError, ValueError) as error:
        sys.exit(f"This Python has no pip, and {root} gave none ({error}). Add pip to it.")


def newest_wheel(page: str, python: tuple[int, ...]) -> str:
    """The link to the newest release of pip on an index's page that runs on this Python."""
    found = []
    for tag in map(html.unescape, re.findall(r"<a\s(?:\"[^\"]*\"|[^\">])*>", page)):
        link = re.search(r'href="([^"]*pip-([\d.]+)-py3-none-any\.whl[^"]*)"', tag)
        minimum = re.search(r'data-requires-python="[^"]*>=\s*(\d+\.\d+)', tag)
        if link and "data-yanked" not in tag and (not minimum or _numbers(minimum[1]) <= python):
            found.append((_numbers(link[2]), link[1]))
    if not found:
        raise ValueError("no wheel fits")
    return max(found)[1]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


if __name__ == "__main__":
    main()
