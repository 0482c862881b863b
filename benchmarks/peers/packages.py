"""Packages from PyPI, each set in a folder of its own outside the checkout."""

import hashlib
import shutil
import sys
from pathlib import Path

from tests.support.rootfs import SCRATCH, locked, run

PINNED = {"llm-sandbox": "0.3.46", "swe-rex": "1.4.0"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def installed(*arguments: str) -> Path:
    """The folder that ``pip install`` with these arguments fills, once."""
    folder = SCRATCH / "peers" / digest(sys.version_info[:2], arguments)
    with locked("peers"):
        if not folder.exists():
            print("Installing", *arguments, file=sys.stderr)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            run(sys.executable, "-m", "pip", "install", f"--target={partial}", *arguments)
            partial.rename(folder)
    return folder
