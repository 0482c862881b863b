"""``Bench``: what every group is given."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nb_sandbox import Sandbox
from nb_sandbox.control.stored import prune
from tests.support import bubblewrap, docker
from tests.support.rootfs import SCRATCH

ENGINES = ("Docker", "bubblewrap")


@dataclass(frozen=True)
class Bench:
    quick: bool
    folder: Path
    """Scratch space on a disk, deleted after the group."""

    def settings(self, engine: str = "Docker") -> dict[str, Any]:
        """Only those that select the engine and its image."""
        return {"Docker": docker, "bubblewrap": bubblewrap}[engine].settings()

    def sandbox(self, engine: str = "Docker", **more: Any) -> Sandbox:
        return Sandbox(**self.settings(engine), **more)

    def rounds(self, full: int) -> int:
        return max(1, full // 3) if self.quick else full

    def size(self, full: int) -> int:
        return full // 10 if self.quick else full


@contextlib.contextmanager
def prepared(quick: bool) -> Iterator[Bench]:
    """The user's own sandboxes, settings and IPython profile play no part."""
    for name in list(os.environ):
        if name.startswith("NB_SANDBOX_") and not name.startswith("NB_SANDBOX_TEST"):
            del os.environ[name]
    os.environ.pop("JPY_SESSION_NAME", None)
    docker.settings()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=SCRATCH) as folder:
        os.environ["NB_SANDBOX_STATE_DIR"] = f"{folder}/state"
        os.environ["IPYTHONDIR"] = f"{folder}/ipython"
        try:
            yield Bench(quick, Path(folder))
        finally:
            # An environment on Docker is a volume.
            prune(f"{folder}/state", [], 0, None)
