"""A namespace as a byte stream, and back: ``saver.save`` and ``loader.load``.

The stream is a row of frames, each a counted JSON header with a ``kind`` and a ``size``, and then
that many bytes. Checkpoints store it, so it may gain kinds and fields but never change.

    imports     JSON: the version of Python, additions to sys.path, and the user's modules
    variable    JSON: a name, and what ties its value to modules
    pickle      a part of its pickle, which may be followed by that of its shared objects
    buffer      begins an out-of-band buffer of ``total`` bytes
    data        a part of that buffer
    keep        ends a variable
    drop        JSON: ends a variable that could not be saved, with its name and the reason
    end

A persistent id is "" for the namespace, a name for that variable, ``(name,)`` for a function of
``builders``, or ``(name, index)`` for a shared object of an earlier variable.
"""

from __future__ import annotations

first_path: list[str] = []
"""``sys.path`` before any cell ran, which the worker fills in."""


def reason(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:300]
    except Exception:
        return type(error).__name__
