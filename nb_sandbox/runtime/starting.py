"""The steps of a start that need none of the runtime's state: checks, the engine, the greeting."""

from __future__ import annotations

import shlex

from ..client.client import Client
from ..config import environment, models
from ..config.mounts import check_mounts
from ..config.policy import SandboxPolicy
from ..engines import Engine, choice
from ..engines.isolation import needs_owner
from ..errors import EngineError, ImageError, PolicyError, SandboxDeadError
from ..notices import Notice
from ..storage.record import Identity
from ..system.processes import user_ids


def check(policy: SandboxPolicy) -> environment.GivenVariables:
    """Raise whatever can be found wrong with these settings before a start."""
    warnings = check_mounts(policy.mounts, policy.state_dir)
    private = [each for each in models.mounts(policy.models) if needs_owner([each])]
    if private and (user_ids() or [1])[0] == 0 and not needs_owner(policy.mounts):
        raise PolicyError(
            "Only its owner can read this model, so the sandbox would have to run as root. First "
            f"run: chmod -R o+rX {shlex.join(each.source for each in private)}"
        )
    given = environment.gather(policy)
    given.notices += [Notice("risky_mount", text) for text in warnings]
    return given


def engine_of(identity: Identity, policy: SandboxPolicy) -> Engine:
    if policy.engine not in ("auto", identity.engine):
        choice.named(policy.engine, policy)
        raise PolicyError(
            f"This sandbox's files are kept by {identity.engine}, so it can't run on "
            f"{policy.engine}. Choose another name, or remove it first."
        )
    options = identity.engine_options | dict(policy.engine_options)
    engine = choice.named(identity.engine, policy.replace(engine_options=options))
    lacks_image = choice.wants_image(policy) and not engine.runs_images
    if lacks_image and policy.engine == "auto":
        raise PolicyError(
            f"This sandbox's files are kept by {identity.engine}, which runs no images. Choose "
            "another name, or remove it first."
        )
    return engine


def greet(
    client: Client,
    given: environment.GivenVariables,
    snapshot: bytes | None,
    cwd: str,
    recover: bool,
) -> bool:
    """Like ``Client.greet``, but a container that ends meanwhile has failed to start."""
    try:
        return client.greet(given, snapshot, cwd, recover)
    except SandboxDeadError:
        ending = client.connection.failure
        assert ending is not None
        kind = ImageError if ending.cause == "no_python" else EngineError
        raise kind(f"The sandbox did not start: {ending.reason}") from None
