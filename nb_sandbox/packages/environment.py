"""Builds an environment: the Python and the packages that a policy asks for."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from packaging.requirements import Requirement

from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..engines.base import Progress
from ..errors import BuildError
from ..notices import ChangeSetting, Notice
from ..protocol.messages import BUILT, ENVIRONMENT
from ..protocol.text import one_line
from . import cache
from .builder import (
    Audience,
    Builder,
    StepFailed,
    indexes_of,
    lacking_hosts,
    needs_hosts,
    sources_of,
)
from .cache import CacheEntry
from .guest import describe
from .kernel import KernelPackages
from .plan import fits
from .requirements import Requirements, conda_parts, unpinned
from .wanted import NAME, SCRATCH

FOR_THE_WORKER = {
    "ipython>=7.34": "Cells have no magics, and show no tables",
    "matplotlib-inline": "Plots are not shown",
    "ipywidgets>=7.7": "There are no widgets",
    "pip": "There is no pip, though pip install works in a notebook",
}
"""Each is added where the pins allow. The text says what is lost where they don't."""
TOO_OLD = {
    "ipywidgets<7.7": "Widgets may not be shown",
    "pandas<1.5": "Some DataFrames can't be copied in or out",
}

_PYTHON = f"{ENVIRONMENT}/bin/python"


def obtain(engine: Engine, wanted: Requirements, progress: Progress) -> CacheEntry:
    """Return the environment from the cache, held, and first build it if need be."""
    policy = engine.policy
    engine.build(progress)
    key = cache.key_of(
        *(engine.name, dict(policy.engine_options), engine.fingerprint(), wanted.digest),
        *(list(sources_of(wanted, policy)), FOR_THE_WORKER, indexes_of(policy)),
        # With no image, the packages that it joins are the kernel's.
        KernelPackages().folders() if wanted.extends and not engine.runs_images else [],
    )
    entry = CacheEntry(cache.root(policy.state_dir) / key)
    entry.obtain(engine, lambda: _build(engine, entry, wanted, progress), progress)
    return entry


def title_of(wanted: Requirements) -> str:
    return one_line(wanted.path.name, 80) if wanted.path else ", ".join(wanted.shown[:3])


def _build(
    engine: Engine, entry: CacheEntry, wanted: Requirements, progress: Progress
) -> dict[str, Any]:
    policy, subject = engine.policy, title_of(wanted) or "Python"
    failed = f"Can't install {subject}"
    if entries := lacking_hosts(wanted, policy):
        raise BuildError(Notice("build_failed", f"{failed}."), needs_hosts(entries, policy))
    wanted.pythons()
    with Builder(
        engine, entry, wanted, Audience(f"Installing {subject}", progress)
    ).running() as builder:
        build = EnvironmentBuild(builder, wanted)
        try:
            made = build.make(entry.key)
        except StepFailed as failure:
            text = f"{failed} on Python 3.{build.minor}:\n{failure.cause()}"
            progress(f"{failed}. Looking for what would work")
            offers = failure.fixes(policy) or build.what_would_work(failure, policy)
            raise BuildError(Notice("build_failed", text), *offers) from None
        if not engine.home_mount(entry.storage, BUILT):
            made["size"] = builder.keep(ENVIRONMENT)
    return made


class EnvironmentBuild:
    """The steps in one builder. Each raises ``StepFailed``."""

    def __init__(self, builder: Builder, wanted: Requirements) -> None:
        self._builder, self._wanted = builder, wanted
        self._pythons = wanted.pythons(builder.base.minor)
        self.minor = next(iter(self._pythons))

    def make(self, key: str) -> dict[str, Any]:
        builder, wanted = self._builder, self._wanted
        builder.send_sources()
        self._make_python()
        if wanted.extends:
            present = builder.write(
                f"{SCRATCH}/present", describe(builder.client).encode().decode()
            )
            builder.step("stub", ENVIRONMENT, present)
        if words := self._arguments(wanted.pins):
            builder.uv("pip", "install", f"--python={_PYTHON}", *words, cwd=self._folder)
        lost = [] if wanted.extends else self._add_for_the_worker()
        builder.finish(ENVIRONMENT, _PYTHON)
        builder.step("seal", ENVIRONMENT, key, "yes" * wanted.extends, json.dumps(wanted.variables))
        made = describe(builder.client, _PYTHON, with_packages=False)
        tidy = 'chmod 755 ~; rm -rf "$0" /workspace/* /workspace/.[!.]*; du -sk "$1"'
        size = re.match(
            r"\d{1,12}",
            builder.run("sh", "-c", tidy, SCRATCH, ENVIRONMENT, cwd="/", quiet=True).stdout,
        )
        python = f"3.{made.minor}.{made.micro}"
        return {"python": python, "lost": lost, "size": int(size[0] if size else 0) * 1024 + 1}

    def what_would_work(self, failure: StepFailed, policy: SandboxPolicy) -> list[Notice]:
        """Each is offered only if the tools find a solution for it. Nothing is installed."""
        found, wanted = [], self._wanted
        unbuilt = re.search(r"Failed to (?:download and )?build `([\w.-]+)", failure.result.output)
        others = sorted(range(8, 15), key=lambda minor: (abs(minor - self.minor), minor))
        # One that was asked for by its micro version may be missing where its neighbours are not.
        others = others[len(self._pythons[self.minor]) > 1 :]
        for wheels in ":all:", *(unbuilt.groups() if unbuilt else ()):
            if minor := next((m for m in others if self._solves(m, wanted.pins, wheels)), None):
                text, fix = (
                    f"Python 3.{minor} has all of them.",
                    ChangeSetting("python", f"3.{minor}"),
                )
                found.append(Notice("build_offer", text, fix, "To have that, use {}"))
                break
        if wanted.pins and self._solves(self.minor, False, unbuilt[1] if unbuilt else ":none:"):
            text = "The same packages can be had at other versions, which the code may not suit."
            fix = ChangeSetting("pins", False)
            found.append(Notice("build_offer", text, fix, "To have those, use {}"))
        return found

    @property
    def _folder(self) -> str:
        """There, uv reads a project's own settings and sources."""
        return self._wanted.pyproject or SCRATCH

    def _make_python(self) -> None:
        builder, wanted, base = self._builder, self._wanted, self._builder.base
        specs = self._specs(wanted.pins)
        if not specs and base.micro in self._pythons.get(base.minor, ()):
            builder.uv(
                "venv", "-q", "--no-project", f"--python={builder.client.python_path}", ENVIRONMENT
            )
            return
        micros = self._pythons[self.minor]
        try:
            python = f"python>=3.{self.minor}.{micros[0]},<=3.{self.minor}.{micros[-1]}"
            builder.conda(ENVIRONMENT, python, *specs)
        except StepFailed as failure:
            if not specs or len(self._pythons) == 1 or "not solve" not in failure.result.output:
                raise
            # The file leaves the choice to conda.
            python = "|".join(f"3.{minor}.*" for minor in self._pythons)
            builder.conda(ENVIRONMENT, f"python {python}", *specs)
            self.minor = describe(builder.client, _PYTHON, with_packages=False).minor

    def _specs(self, pins: bool) -> list[str]:
        return [spec if pins else conda_parts(spec)[0] for spec in self._wanted.conda]

    def _arguments(self, pins: bool) -> list[str]:
        builder, wanted = self._builder, self._wanted
        lines, words = wanted.lines, []
        is_copy = bool(wanted.copies) and not any(each.editable for each in wanted.copies.values())
        if wanted.is_locked and pins:
            # The project's own list too, so that a lock which is out of date can't pass.
            lines, locked = [*lines, *wanted.dependencies], f"{SCRATCH}/locked.txt"
            export = ("export", "-q", "--frozen", "--no-emit-project", f"--output-file={locked}")
            builder.uv(*export, *["--no-editable"] * is_copy, cwd=wanted.pyproject)
            words += ["-r", locked]
        elif wanted.pyproject:
            words += ["-r", "pyproject.toml", *["--no-editable"] * is_copy]
        if not pins:
            lines = list(map(unpinned, lines))
            names = filter(NAME.match, [*lines, *map(unpinned, wanted.dependencies)])
            words += ["--override", builder.write(f"{SCRATCH}/overrides.txt", names)]
        elif wanted.constraints:
            words += ["-c", builder.write(f"{SCRATCH}/constraints.txt", wanted.constraints)]
        if lines:
            words += ["-r", builder.write(f"{SCRATCH}/requirements.txt", lines)]
        return words if "-r" in words else []

    def _add_for_the_worker(self) -> list[str]:
        """Nothing that is installed changes. Returns what is lost."""
        builder, present = self._builder, describe(self._builder.client, _PYTHON).packages
        pins = (f"{name}=={each[0]}" for name, each in present.items() if each)
        fixed = builder.write(f"{SCRATCH}/present.txt", pins)

        def adds(*lines: str) -> bool:
            try:
                builder.uv("pip", "install", f"--python={_PYTHON}", "-c", fixed, *lines, plain=True)
            except StepFailed as failure:
                # A download that failed must not be kept as a lack.
                if "No solution" not in failure.result.output:
                    raise
                return False
            return True

        lacking = [line for line in FOR_THE_WORKER if unpinned(line) not in present]
        lacking = [] if not lacking or adds(*lacking) else [e for e in lacking if not adds(e)]
        versions = {name: "".join(each[:1]) for name, each in present.items()}
        old = (e for e in TOO_OLD if fits(Requirement(e), versions.get(unpinned(e))))
        return [
            *(f"{FOR_THE_WORKER[e]}: {e} can't be had beside these packages." for e in lacking),
            *(f"{TOO_OLD[line]}, since the requirements have {line}." for line in old),
        ]

    def _solves(self, minor: int, pins: bool, wheels: str) -> bool:
        """``wheels`` names what may not be built from source."""
        builder = self._builder
        with contextlib.suppress(StepFailed):
            if specs := self._specs(pins):
                builder.conda(
                    f"{SCRATCH}/trial", "--dry-run", f"python=3.{minor}", *specs, quiet=True
                )
            if words := self._arguments(pins):
                options = (f"--python-version=3.{minor}.99", f"--only-binary={wheels}")
                sources = (word for word in words if word not in ("-r", "--no-editable"))
                builder.uv(
                    "pip", "compile", *options, *sources, cwd=self._folder, quiet=True, plain=True
                )
            return True
        return False


def notices_of(entry: CacheEntry, wanted: Requirements) -> Iterator[Notice]:
    """What each start tells."""
    yield from wanted.notices[:5]
    if not wanted.extends:
        yield Notice("environment", f"This sandbox has {summary(entry, wanted)}.")
    yield from (Notice("environment_lacks", text) for text in entry.record["lost"])


def summary(entry: CacheEntry, wanted: Requirements) -> str:
    what = f"the packages of {title_of(wanted)}" if wanted.path else title_of(wanted)
    unpinned = ", unpinned" * (not wanted.pins)
    return f"Python {entry.record['python']}{f', with {what}{unpinned}' if what else ''}"
