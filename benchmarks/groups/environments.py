"""A repository's environment: its first build, and a start once it is cached."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nb_sandbox import Sandbox, SandboxPolicy
from nb_sandbox.control.stored import prune
from nb_sandbox.packages import cache, tools
from nb_sandbox.runtime.front_end import FrontEnd

from ..bench import ENGINES, Bench
from ..rows import Row, row
from ..timing import expect, interleave, timed
from ..work import python_call

PACKAGES = ["numpy", "pandas", "matplotlib", "scikit-learn", "ipython", "ipywidgets", "pip"]
CONDA = ["python=3.10", *(name.replace("matplotlib", "matplotlib-base") for name in PACKAGES)]


def files(bench: Bench) -> dict[str, Path]:
    texts = {
        "requirements.txt": "".join(f"{name}\n" for name in PACKAGES),
        "environment.yml": "dependencies:\n" + "".join(f"  - {name}\n" for name in CONDA),
    }
    for name, text in texts.items():
        (bench.folder / name).write_text(text)
    return {name: bench.folder / name for name in texts}


def sandbox(bench: Bench, engine: str, file: Path | None) -> Sandbox:
    return bench.sandbox(engine, requirements=file, _front_end=FrontEnd(progress=lambda line: None))


def first_build(bench: Bench, engine: str, file: Path) -> float:
    prune(SandboxPolicy().state_dir, [], 0, None)
    if file.suffix == ".yml":
        # As the peer's micromamba is installed already, ours is fetched before the clock starts.
        tools.micromamba(os.uname().machine, cache.root(SandboxPolicy().state_dir) / "tools")
    os.sync()
    with sandbox(bench, engine, file) as box:
        seconds = timed(box.build, None)
        expect(box.run("import sklearn, pandas").status, "ok")
    return seconds


def by_hand(bench: Bench, *commands: list[str]) -> float:
    """With no sandbox, and an empty cache."""
    top = bench.folder / "peer"
    top.mkdir()
    env = {**os.environ, "UV_CACHE_DIR": f"{top}/cache", "MAMBA_ROOT_PREFIX": f"{top}/cache"}
    env["CONDA_PKGS_DIRS"], env["XDG_CACHE_HOME"] = f"{top}/cache/pkgs", f"{top}/cache"
    env.pop("UV_COMPILE_BYTECODE", None)
    os.sync()
    run = partial(subprocess.run, cwd=top, env=env, check=True, capture_output=True)
    seconds = timed(lambda: all(run(command) for command in commands), True)
    run([top / "env/bin/python", "-c", "import sklearn, pandas"])
    shutil.rmtree(top)
    return seconds


def builds(bench: Bench) -> Iterator[Row]:
    uv = [sys.executable, "-m", "uv"]
    venv, install = [*uv, "venv", "env"], [*uv, "pip", "install", "--python=env", *PACKAGES]
    create = ["micromamba", "create", "-y", "-p", "./env", "-c", "conda-forge", *CONDA]
    peers = {
        "requirements.txt": {
            "uv, with `--compile-bytecode`": partial(
                by_hand, bench, venv, [*install, "--compile-bytecode"]
            ),
            "uv, with no bytecode": partial(by_hand, bench, venv, install),
        },
        "environment.yml": {"micromamba": partial(by_hand, bench, create)},
    }
    for name, file in files(bench).items():
        ours = {engine: partial(first_build, bench, engine, file) for engine in ENGINES}
        took = interleave(ours | peers[name], bench.rounds(5), warm_up=False)
        for engine in ENGINES:
            for peer in peers[name]:
                yield row(f"First build of {name}, {engine}", took[engine], (peer, took[peer]))


def first_result(bench: Bench, engine: str, file: Path | None) -> float:
    began = time.perf_counter()
    with sandbox(bench, engine, file) as box:
        python_call(box)
        return time.perf_counter() - began


def cached(bench: Bench) -> Iterator[Row]:
    named = files(bench)
    for engine in ENGINES:
        samplers = {n: partial(first_result, bench, engine, named.get(n)) for n in ("", *named)}
        took = interleave(samplers, bench.rounds(9))
        for name in named:
            measure = f"First Python result with {name} cached, {engine}"
            yield row(measure, took[name], ("with none", took[""]))


def measure(bench: Bench) -> Iterator[Row]:
    yield from builds(bench)
    yield from cached(bench)
