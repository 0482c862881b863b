"""A namespace as a byte stream, and back: ``saver.save`` and ``loader.load``.

It is the one way in which variables reach another worker: for a checkpoint, for a change of
settings, and in the rescue of a standby.

The stream is a row of frames, each a counted JSON header with a ``kind`` and a ``size``, and then
that many bytes. Checkpoints store it, so it may gain kinds and fields but never change.

    context     only in a rescue: a pickle of the cells' source
    imports     JSON: the version of Python, additions to sys.path, and the user's modules
    variable    JSON: a name, and what ties its value to modules
    pickle      a part of its pickle, which may be followed by that of its shared objects
    buffer      begins an out-of-band buffer of ``total`` bytes
    data        a part of that buffer
    keep        ends a variable
    drop        JSON: ends a variable that could not be saved, with its name and the reason
    end

After the variables come the rows of ``options``, each as a variable of the row's name.

A persistent id is "" for the namespace, a name for that variable, ``(name,)`` for a function of
``builders``, or ``(name, index)`` for a shared object of an earlier variable.
"""

from __future__ import annotations

import pickle
import sys
from typing import Any

from ...boot import PACKAGE

first_path: list[str] = []
"""``sys.path`` before any cell ran, which the worker fills in."""


def reason(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:300]
    except Exception:
        return type(error).__name__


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
