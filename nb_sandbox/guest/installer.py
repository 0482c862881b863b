"""A script for the steps around uv and micromamba: ``python -c SOURCE STEP ARGUMENT ...``.

It runs on the Python that the packages are for, in a builder or in the sandbox that gets them.
"""

from __future__ import annotations

import contextlib
import csv
import glob
import json
import os
import re
import shutil
import signal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator

SITE = "lib/python{}.{}{}/site-packages".format(*sys.version_info[:2], "t" * ("t" in sys.abiflags))
CONDA_RECORDS = "share/nb-sandbox/conda"
GENERATED = "share/nb-sandbox/generated"
"""What an editable build has written among its sources, by its path from /workspace."""
DESCRIPTION = "nb-sandbox.json"
_STUB = "nb-sandbox stub"
_PYTHON_LINE = re.compile(rb"#!\S*python[\d.]*\s")


def describe(output: str, with_packages: str) -> None:
    folders = [each for each in sys.path if each] if with_packages else []
    packages = {}
    for name, path in distributions(reversed(folders)).items():
        head = _read(f"{path}/METADATA") or _read(f"{path}/PKG-INFO") or _read(path)
        head = head.partition("\n\n")[0]
        version = re.findall(r"(?m)^Version: *(\S+)", head)[:1] or ["0"]
        packages[name] = version + re.findall(r"(?m)^Requires-Dist: *(.+)", head)
    records = glob.glob(f"{sys.prefix}/conda-meta/*-*-*.json")
    records += glob.glob(f"{prefix()}/{CONDA_RECORDS}/*-*-*")
    machine = os.uname().machine
    if sys.maxsize < 1 << 32:
        machine = {"x86_64": "i686", "aarch64": "armv7l"}.get(machine, machine)
    found = {
        "type": "Installed",
        "minor": sys.version_info[1],
        "micro": sys.version_info[2],
        "machine": machine,
        "musl": "CS_GNU_LIBC_VERSION" not in os.confstr_names,
        "prefix": prefix(),
        "site": SITE,
        "packages": packages,
        "conda": dict(os.path.basename(path).rsplit("-", 2)[:2] for path in records),
    }
    # Another may be read meanwhile.
    _write(f"{output}.{os.getpid()}", json.dumps(found))
    os.rename(f"{output}.{os.getpid()}", output)


def prefix() -> str:
    """Where packages are added: a virtual environment that can be written to, or else ~/.local."""
    is_open = sys.prefix != sys.base_prefix and os.access(f"{sys.prefix}/lib", os.W_OK)
    return sys.prefix if is_open else os.path.expanduser("~/.local")


def distributions(folders: Iterable[str]) -> dict[str, str]:
    """The metadata of each package in these folders, by its name. A later folder wins."""
    return {
        re.sub(r"[_.]+", "-", name.rpartition(".")[0].partition("-")[0]).lower(): f"{folder}/{name}"
        for folder in filter(os.path.isdir, folders)
        for name in os.listdir(folder)
        if name.endswith((".dist-info", ".egg-info"))
    }


def stub(top: str, installed: str) -> None:
    """Have uv see these packages as installed in a prefix, so that it keeps those that fit."""
    for name, (version, *needs) in json.loads(_read(installed))["packages"].items():
        if re.fullmatch(
            r"[\w.-]+ \d+(\.\d+)*(\.?(a|b|rc|post|dev)\d+)*(\+[\w.]+)?", f"{name} {version}"
        ):
            folder = f"{name.replace('-', '_')}-{version}.dist-info"
            extras = set(re.findall(r"""extra *== *['"]([\w.-]+)""", " ".join(needs)))
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
            lines += [f"Requires-Dist: {each}" for each in needs]
            lines += [f"Provides-Extra: {each}" for each in extras]
            files = {"METADATA": "\n".join(lines), "INSTALLER": _STUB}
            files["RECORD"] = "".join(f"{folder}/{each},,\n" for each in (*files, "RECORD"))
            for file, text in files.items():
                _write(f"{top}/{SITE}/{folder}/{file}", text)


def note_sources(listing: str) -> None:
    _write(listing, json.dumps(list(_sources())))


def finish(top: str, listing: str, workers: str) -> None:
    """Make a prefix ready to be shown to a sandbox, or sent to one."""
    for path in distributions([f"{top}/{SITE}"]).values():
        if _read(f"{path}/INSTALLER") == _STUB:
            shutil.rmtree(path)
    for path in set(_sources()).difference(json.loads(_read(listing))):
        _move(f"/workspace/{path}", f"{top}/{GENERATED}/{path}")
    _compile(f"{top}/{SITE}", int(workers))


def seal(top: str, key: str, extends: str, variables: str) -> None:
    """Finish an environment. With ``extends``, it also has the packages of this Python."""
    site = glob.glob(f"{top}/lib/python3.*/site-packages")[0]
    # The environment's own scripts must see what a sandbox adds in its home.
    local = os.path.expanduser(f"~/.local{site[len(top) :]}")
    lines = [
        f"import sys; p = {local!r}; p in sys.path or sys.path.insert(sys.path.index({site!r}), p)"
    ]
    if extends:
        lines += [
            f"import site; site.addsitedir({each!r})"
            for each in sys.path
            if each.endswith("-packages") and each != local
        ]
        import sysconfig

        for folder in {sysconfig.get_path("scripts"), f"{sys.base_prefix}/bin"} - {"/usr/bin"}:
            for name in set(_listed(folder)) - set(_listed(f"{top}/bin")):
                _copy_script(f"{folder}/{name}", f"{top}/bin/{name}", f"{top}/bin/python")
    _write(f"{site}/_nb_sandbox_environment.pth", "".join(f"{line}\n" for line in lines))
    env = _activated(top) if os.path.isdir(f"{top}/conda-meta") else {}
    _write(
        f"{top}/{DESCRIPTION}", json.dumps({"key": key, "env": {**env, **json.loads(variables)}})
    )


def take_from_conda(source: str, top: str, installed: str, *names: str) -> None:
    """Move these packages and what they need, but for Python and what the sandbox has."""
    records = [json.loads(_read(path)) for path in glob.glob(f"{source}/conda-meta/*.json")]
    left = {each["name"]: each for each in records if each["name"] not in ("python", "pip")}
    present, pending = json.loads(_read(installed))["packages"], list(names)
    own = distributions([f"{source}/{SITE}"])
    while pending:
        record: Any = left.pop(pending.pop(), None)
        if not record:
            continue
        version = record["version"].split(".")[: None if record["name"] in names else 2]
        folders = {f"{source}/{path}".rpartition("/")[0] for path in record["files"]}
        has = (present.get(name, [""])[0] for name, path in own.items() if path in folders)
        if not any(each.split(".")[: len(version)] == version for each in has):
            pending += [re.split(r"[ =<>!\[]", each)[0] for each in record["depends"]]
            for path in filter(lambda each: os.path.lexists(f"{source}/{each}"), record["files"]):
                _move(f"{source}/{path}", f"{top}/{path}")
        _write(f"{top}/{CONDA_RECORDS}/{record['name']}-{record['version']}-0", "")


def merge(stage: str, target: str) -> None:
    """In the sandbox: move what a builder made into place, and print each package's name."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It would leave a package half moved.
    top, new = prefix(), distributions([f"{stage}/{SITE}"])
    try:
        restore_generated(stage)
        shutil.rmtree(f"{stage}/{GENERATED}", ignore_errors=True)
        for name in _listed(f"{stage}/bin"):
            _copy_script(f"{stage}/bin/{name}", f"{stage}/bin/{name}", "/usr/bin/env python3")
        if target:
            _move(f"{stage}/{SITE}", target)
            _move(f"{stage}/bin", f"{target}/bin")
        else:
            uninstall(f"{top}/{SITE}", new)
            _move(stage, top)
            print(*new)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def uninstall(site: str, names: Iterable[str]) -> None:
    present = distributions([site])
    for folder in filter(None, map(present.get, names)):
        for row in filter(None, csv.reader(_read(f"{folder}/RECORD").splitlines())):
            path = os.path.normpath(os.path.join(site, row[0]))
            stem = os.path.basename(path)[:-3] if path.endswith(".py") else "\0"
            cache = f"{os.path.dirname(path)}/__pycache__"
            compiled = [f"{cache}/{name}" for name in _listed(cache) if name.startswith(f"{stem}.")]
            for each in [*compiled, path]:
                with contextlib.suppress(OSError):
                    os.unlink(each)
                    os.removedirs(os.path.dirname(each))
        shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(site, exist_ok=True)


def restore_generated(top: str) -> None:
    for path in _files(f"{top}/{GENERATED}"):
        if not os.path.lexists(f"/workspace/{path}"):
            os.makedirs(os.path.dirname(f"/workspace/{path}"), exist_ok=True)
            shutil.copy(f"{top}/{GENERATED}/{path}", f"/workspace/{path}")


def _sources() -> Iterator[str]:
    modules = (path for path in _files("/workspace") if path.endswith((".py", ".so")))
    return (path for path in modules if not re.search(r"(^|/)(build/|\.)", path))


def _compile(site: str, workers: int) -> None:
    """No sandbox can write bytecode here. A package's tests are seldom imported."""
    import importlib.util
    import py_compile
    import warnings

    warnings.simplefilter("ignore")
    paths = [f"{site}/{p}" for p in _files(site) if p.endswith(".py") and "/tests/" not in p]
    for number in range(workers):
        if not os.fork():
            for path in paths[number::workers]:
                if not os.path.exists(importlib.util.cache_from_source(path)):
                    with contextlib.suppress(py_compile.PyCompileError, OSError):
                        py_compile.compile(path, doraise=True)
            os._exit(0)
    for _ in range(workers):
        os.wait()


def _activated(top: str) -> dict[str, str]:
    """The variables that ``conda activate`` would set, such as where PROJ has its data."""
    import subprocess

    env = {"PATH": f"{top}/bin:{os.environ['PATH']}", "CONDA_PREFIX": top}
    script = (
        'for f in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ -f "$f" ] && . "$f" >&2; done'
    )
    dump = "import json, os; print(json.dumps(dict(os.environ)))"
    command = [shutil.which("bash") or "sh", "-c", f'{script}; exec "$0" -ISc "$1"', sys.executable]
    found = json.loads(subprocess.check_output([*command, dump], env=env))
    ours = ("PATH", "PWD", "SHLVL", "_", "LC_CTYPE")
    return {name: text for name, text in found.items() if name not in ours}


def _copy_script(source: str, target: str, python: str) -> None:
    with contextlib.suppress(OSError), open(source, "rb") as file:
        if _PYTHON_LINE.match(file.readline(500)):
            text = file.read()
            with contextlib.suppress(FileNotFoundError):
                os.unlink(target)
            with open(os.open(target, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as copy:
                copy.write(f"#!{python}\n".encode() + text)


def _move(source: str, target: str) -> None:
    if os.path.isdir(target) and os.path.isdir(source) and not os.path.islink(source):
        for name in os.listdir(source):
            _move(f"{source}/{name}", f"{target}/{name}")
    elif os.path.lexists(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if os.path.islink(target):
            os.unlink(target)
        shutil.move(source, target)


def _files(top: str) -> Iterator[str]:
    return (
        f"{folder}/{name}"[len(top) + 1 :] for folder, _, names in os.walk(top) for name in names
    )


def _listed(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


def _read(path: str) -> str:
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
