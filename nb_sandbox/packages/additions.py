"""Adds packages to a running sandbox. A builder makes them, and they come in through the pipe.

The builder is told what the sandbox has, so it keeps what fits, as pip would. The sandbox gets no
network, and is as it was unless all of them have arrived.
"""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from ..client.client import Client
from ..engines import Engine
from ..notices import Notice
from ..protocol import messages
from ..protocol.messages import Installed
from ..protocol.text import one_line
from ..results import Result
from ..system.cancellation import Scope
from . import cache
from .builder import Audience, Builder, StepFailed, indexes_of
from .cache import CacheEntry
from .guest import run, script
from .requirements import conda_parts
from .wanted import NAME, SCRATCH, Wanted

_MADE = f"{SCRATCH}/made"
_TO_ITS_MINOR = re.compile(r"[\w.-]+ \d+(\.\d+)?")
_PINNED = re.compile(r"[\w.\[\],-]+==[\w.!+]+")


def add(
    client: Client,
    engine: Engine,
    environment: CacheEntry | None,
    wanted: Wanted,
    audience: Audience,
    seconds: float,
    present: Installed,
) -> Result:
    """Raises ``StepFailed``. ``present`` is the sandbox's word on what it has."""
    results = [Result(status="ok", returncode=0)]
    # Anything else may be newer by tomorrow.
    lasts = not (wanted.conda or wanted.copies) and all(map(_PINNED.fullmatch, wanted.lines))
    alone = wanted.target or "--no-deps" in wanted.options
    known = present.replace(packages={}) if alone else present
    key = cache.key_of(
        *(engine.name, engine.fingerprint(), environment and environment.key),
        *(indexes_of(engine.policy), wanted.lines, wanted.constraints, wanted.options),
        *(known.encode().decode(), lasts or os.urandom(16)),
    )
    entry = CacheEntry(cache.root(client.policy.state_dir) / key)

    def make() -> dict[str, Any]:
        with Builder(engine, entry, wanted, audience, environment, seconds).running() as builder:
            builder.send_sources(client)
            listed = builder.write(f"{SCRATCH}/present", known.encode().decode())
            if wanted.conda:
                results.append(_from_conda(builder, wanted, known, listed))
            else:
                results.append(_from_index(builder, wanted, listed))
            builder.finish(_MADE)
            return {"size": builder.keep(_MADE)}

    entry.obtain(engine, make, audience.progress)
    try:
        added = _send(client, entry, present, wanted.target)
    finally:
        entry.release()
        if not lasts:
            entry.delete()
    notices = wanted.notices[:5]
    replaced = one_line(", ".join(name for name in added if name in present.packages), 200)
    if replaced and client.has_run_python and not alone:
        text = f"If a cell has imported {replaced}, the old one stays until a restart."
        notices.append(Notice("package_replaced", text))
    return replace(results[0 if wanted.is_quiet else -1], notice_data=tuple(notices))


def _from_index(builder: Builder, wanted: Wanted, listed: str) -> Result:
    builder.step("stub", _MADE, listed)
    words = [f"--python={builder.client.python_path}", f"--prefix={_MADE}"]
    words += ["-r", builder.write(f"{SCRATCH}/requirements.txt", wanted.lines)]
    if wanted.constraints:
        words += ["-c", builder.write(f"{SCRATCH}/constraints.txt", wanted.constraints)]
    # uv's own --upgrade would also replace all that they need.
    names = filter(None, map(NAME.match, wanted.lines * wanted.upgrades))
    return builder.uv("pip", "install", *words, *(f"--upgrade-package={e[1]}" for e in names))


def _from_conda(builder: Builder, wanted: Wanted, present: Installed, listed: str) -> Result:
    """They join any Python of the same version, with the libraries and programs that they need."""
    top, names = f"{SCRATCH}/conda", [conda_parts(spec)[0] for spec in wanted.conda]
    words = [f"--relocate-prefix={present.prefix}", f"python=3.{present.minor}", *wanted.conda]
    others = (f"{n} {e[0]}" for n, e in present.packages.items() if e and n not in names)
    pins = [f"- {e[0]}.*" for e in map(_TO_ITS_MINOR.match, others) if e]
    try:
        kept = builder.write(f"{SCRATCH}/pins.yaml", ["pinned_packages:", *pins])
        result = builder.conda(top, f"--rc-file={kept}", *words, quiet=True)
    except StepFailed:
        result = builder.conda(top, *words)
    builder.step("take_from_conda", top, _MADE, listed, *names)
    return result


def _send(client: Client, entry: CacheEntry, present: Installed, target: str) -> list[str]:
    """Return the names of the packages. What has arrived is moved into place even after a stop."""
    stage = f"{present.prefix}/.incoming-{os.urandom(4).hex()}"
    try:
        client.request(messages.UnpackTree(path=stage), messages.Unpacked, send=entry.pieces())
    except OSError as error:
        text = f"error: Can't write to {one_line(present.prefix, 200)}: {error.strerror}.\n"
        raise StepFailed(Result(status="error", returncode=1, stderr=text, output=text)) from None
    merge = client.python_path, "-c", script(), "merge", stage, target
    result = Scope().run(lambda: run(client, *merge, seconds=600))
    if not result.success:
        raise StepFailed(result)
    return result.stdout.split()
