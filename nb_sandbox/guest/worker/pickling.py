"""cloudpickle, with which the worker takes in the host's objects and saves its own."""

from __future__ import annotations

import pickle
import sys
from typing import Any

from ..boot import PACKAGE


def load_cloudpickle() -> Any:
    """Return the sandbox's own if it is recent, else the host's, which came with our modules."""
    try:
        import cloudpickle

        if int(cloudpickle.__version__.split(".")[0]) >= 3:
            return cloudpickle
    except ImportError:
        pass
    ours = __import__(f"{PACKAGE}.cloudpickle", fromlist=["dumps"])
    # Pickles name its functions by module, so it goes by its usual name.
    for value in vars(ours).values():
        if getattr(value, "__module__", None) == ours.__name__ and callable(value):
            value.__module__ = "cloudpickle.cloudpickle"
    sys.modules["cloudpickle"] = sys.modules["cloudpickle.cloudpickle"] = ours
    vars(ours).update(__version__="3", __path__=[])
    return ours


def unpickle(data: bytes) -> object:
    load_cloudpickle()
    return pickle.loads(data)
