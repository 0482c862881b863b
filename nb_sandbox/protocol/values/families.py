"""Which module handles a type, or a record's kind."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Callable

from .nodes import BUILDERS, Malformed, Record, Unsendable

# Roughly the bytes that one object of each family takes beside its data.
_OVERHEADS = {"python": 64, "numpy": 128, "pandas": 256, "pyarrow": 512, "polars": 512}


@lru_cache(maxsize=64)
def _describer(family: str) -> Callable[[Any], Record | None]:
    """Each family of types has a module, which is imported on first use."""
    if family == "numpy":
        from .numpy_arrays import describe
    elif family == "pandas":
        from .pandas_frames import describe
    elif family == "pyarrow":
        from .arrow_tables import describe
    elif family == "polars":
        from .polars_frames import describe
    else:
        from .standard import describe
    return describe


def record_of(value: object) -> Record | None:
    return _describer(str(type(value).__module__).partition(".")[0])(value)


def builder_of(kind: str) -> tuple[Callable[..., Any], tuple[Any, ...], int]:
    """A kind's builder, the types of its parts, and its overhead in bytes."""
    family = kind.partition(".")[0]
    if kind not in BUILDERS and family in _OVERHEADS:
        try:
            _describer(family)
        except ImportError as error:
            package = (error.name or family).partition(".")[0]
            raise Unsendable(
                f"it holds {family} data, and the receiving side can't import {package}. "
                f"Install {package} there"
            ) from error
    if kind not in BUILDERS:
        raise Malformed("a record is of no known kind")
    return (*BUILDERS[kind], _OVERHEADS[family])
