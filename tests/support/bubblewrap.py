"""bubblewrap needs no set-up, only to be installed. Run as a module, this says if it works."""

import sys

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.errors import EngineError


def settings() -> dict:
    BubblewrapEngine(SandboxPolicy()).probe()
    return {"engine": "bubblewrap"}


if __name__ == "__main__":
    try:
        settings()
    except EngineError as error:
        sys.exit(f"The tests need bubblewrap. {error}")
