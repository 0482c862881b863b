"""Finds an engine by its name, or the first that works."""

from __future__ import annotations

import importlib
import os
from typing import cast

from ..errors import EngineError, PolicyError
from ..parsing import suggest
from ..policy import SandboxPolicy
from .base import Engine

# Also entry points, but reading those takes longer than starting a sandbox.
BUILT_IN = ("docker", "podman", "bubblewrap", "kubernetes", "apptainer")
AUTOMATIC = BUILT_IN[:3]

_DISCOVERY = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "PATH")
_chosen: dict[tuple[object, ...], str] = {}


def named(name: str, policy: SandboxPolicy) -> Engine:
    if name in BUILT_IN:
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
    return bool(policy.image or policy.base_image or policy.dockerfile or policy.packages)


def choose(policy: SandboxPolicy) -> Engine:
    if policy.engine != "auto":
        return named(policy.engine, policy)
    situation = (wants_image(policy), *map(os.environ.get, _DISCOVERY))
    if situation in _chosen:
        return named(_chosen[situation], policy)
    reasons = []
    for name in AUTOMATIC:
        try:
            if name == "bubblewrap" and wants_image(policy):
                raise EngineError("It runs no images, and an image was asked for.")
            engine = named(name, policy)
            engine.probe()
        except EngineError as error:
            reasons.append(f"- {name}: {error}")
        else:
            _chosen[situation] = name
            return engine
    raise EngineError("\n".join(["No engine works here, so nothing was run.", *reasons]))
