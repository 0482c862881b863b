"""bubblewrap needs no set-up, only to be installed."""

from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.policy import SandboxPolicy


def settings() -> dict:
    BubblewrapEngine(SandboxPolicy()).probe()
    return {"engine": "bubblewrap"}
