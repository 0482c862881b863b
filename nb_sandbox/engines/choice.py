"""Finds an engine by its name, or for ``auto`` the first on which a sandbox starts."""

from __future__ import annotations

import importlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar, cast

from .. import system
from ..config.parsing import suggest
from ..config.policy import SandboxPolicy
from ..errors import BuildError, EngineError, ImageError, PolicyError, SandboxError
from .base import Container, Engine, Storage

T = TypeVar("T")

# Also entry points, but reading those takes longer than starting a sandbox.
BUILT_IN = ("docker", "podman", "bubblewrap", "kubernetes", "apptainer")
AUTOMATIC = ("docker", "podman", "bubblewrap")
ON_WINDOWS = ("docker",)

RETRY_AFTER = 300.0
"""Seconds for which an engine that another has stood in for isn't tried again. A registry that
doesn't answer would otherwise delay every sandbox of a pool."""

_DISCOVERY = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "PATH")


@dataclass(frozen=True)
class EngineFailure:
    """Why an engine gave no sandbox. ``present``: it answered, so the user expects it to serve."""

    engine: str
    kind: type[SandboxError]
    reason: str
    present: bool


_known: dict[tuple[object, ...], tuple[float, str, list[EngineFailure]]] = {}
"""For each situation: until when it holds, the engine that served, and those passed over."""


def named(name: str, policy: SandboxPolicy) -> Engine:
    if name in BUILT_IN:
        if system.WINDOWS and name not in ON_WINDOWS:
            raise EngineError(f"The {name} engine doesn't run on Windows. Use Docker, or WSL.")
        module = importlib.import_module(f".{name}", __package__)
        return cast(Engine, getattr(module, f"{name.capitalize()}Engine")(policy))
    from importlib.metadata import entry_points

    points = entry_points(group="nb_sandbox.engines")
    if name not in points.names:
        names = sorted({*BUILT_IN, *points.names})
        raise PolicyError(
            f"There is no engine {name!r}.{suggest(name, names)} There are: {', '.join(names)}."
        )
    return cast(Engine, points[name].load()(policy))


def wants_image(policy: SandboxPolicy) -> bool:
    return bool(policy.image or policy.base_image or policy.dockerfile)


def choose(policy: SandboxPolicy) -> Engine:
    """Return the policy's engine, or for ``auto`` the first that answers."""
    if policy.engine != "auto":
        return named(policy.engine, policy)
    failures: list[EngineFailure] = []
    for engine in _answering(policy, failures):
        return engine
    raise _no_engine(failures)


def start_on_first(
    policy: SandboxPolicy, start: Callable[[Engine], T]
) -> tuple[T, list[EngineFailure]]:
    """Call ``start`` with one engine after another, until it succeeds.

    It must leave nothing behind when it fails. Returns also the engines that were passed over.
    """
    if policy.engine != "auto":
        return start(named(policy.engine, policy)), []
    situation = (policy, *map(os.environ.get, _DISCOVERY))
    for each, (until, _, _) in list(_known.items()):
        if until < time.monotonic():
            _known.pop(each, None)
    if known := _known.get(situation):
        _, name, failures = known
        try:
            return start(named(name, policy)), failures
        except (EngineError, ImageError):
            _known.pop(situation, None)
    failures = []
    for engine in _answering(policy, failures):
        try:
            started = start(engine)
        except (EngineError, ImageError, PolicyError) as error:
            standing_in = any(failure.present for failure in failures)
            if not (standing_in or _is_the_engines_fault(error, policy)):
                raise
            failures.append(EngineFailure(engine.name, type(error), str(error), present=True))
        else:
            _known[situation] = time.monotonic() + RETRY_AFTER, engine.name, failures
            return started, failures
    raise _no_engine(failures)


def explain_fallback(
    engine: Engine, container: Container, failures: list[EngineFailure]
) -> str | None:
    """Tell the user why the sandbox isn't on the engine that they expect, and what differs."""
    failed = [failure for failure in failures if failure.present]
    if not failed:
        return None
    differences = dict(engine.differences)
    for name, protection in container.protections.items():
        if protection.fix:
            differences[name.replace("_", " ")] = protection.detail
    listed = "; ".join(f"{name} ({how})" for name, how in differences.items())
    return "\n".join(
        [
            f"This sandbox runs on {engine.name}, because it could not start on "
            f"{' or '.join(failure.engine for failure in failed)}.",
            *(f"- {failure.engine}: {_brief(failure.reason)}" for failure in failed),
            f"What differs here: {listed}." if listed else "Its protections are the same.",
        ]
    )


def _answering(policy: SandboxPolicy, failures: list[EngineFailure]) -> Iterator[Engine]:
    for name in AUTOMATIC:
        try:
            engine = named(name, policy)
            if wants_image(policy) and not engine.runs_images:
                raise EngineError("It runs no images, and an image was asked for.")
            engine.probe()
        except (EngineError, PolicyError) as error:
            if isinstance(error, PolicyError) and not any(each.present for each in failures):
                raise
            failures.append(EngineFailure(name, type(error), str(error), present=False))
        else:
            yield engine


def _is_the_engines_fault(error: SandboxError, policy: SandboxPolicy) -> bool:
    """A wrong setting, or a wrong image that the user named, would be as wrong on the next."""
    if isinstance(error, ImageError):
        return not (wants_image(policy) or isinstance(error, BuildError))
    return isinstance(error, EngineError)


def _no_engine(failures: list[EngineFailure]) -> SandboxError:
    kind = next((failure.kind for failure in failures if failure.present), EngineError)
    reasons = [f"- {failure.engine}: {failure.reason}" for failure in failures]
    return kind("\n".join(["No engine works here, so nothing was run.", *reasons]))


def _brief(reason: str) -> str:
    """A failed build's reason has its log, of which the first and last lines say the most."""
    lines = [line.strip() for line in reason.splitlines() if line.strip()]
    return " ".join(lines if len(lines) <= 4 else [lines[0], "...", *lines[-3:]])


def erase_unknown(storage: Storage, policy: SandboxPolicy) -> str:
    """Erase a storage whose engine is no longer known, by what is in its folder.

    ``storage.key`` is only how the key began. Returns what may be left, in a sentence.
    """
    if not system.WINDOWS:
        from .local import engine

        engine.erase(storage)
    if (storage.folder / "kubernetes.json").exists():
        named("kubernetes", policy).erase(storage)
    if (storage.folder / "volumes.json").exists():
        return (
            f"Its volumes could not be told from those of others, and are left. Their names begin "
            f"with nb-sandbox-{storage.key}- in `docker volume ls` or `podman volume ls`."
        )
    return ""
