"""JSON outputs, as values that a Jupyter message can carry."""

import math
from typing import Any

from .omissions import Refused
from .text import encodable, plain

MAX_DEPTH = 64
MAX_VALUES = 500_000
_MAX_INT_BITS = 1000  # A browser reads numbers as doubles.


def clean(document: object) -> Any:
    """Copy a document. Numbers that JSON lacks become their names, as in JavaScript."""
    left = MAX_VALUES

    def copy(value: object, depth: int) -> Any:
        nonlocal left
        left -= 1
        if left < 0:
            raise Refused(f"JSON of over {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise Refused(f"JSON nested over {MAX_DEPTH} deep")
        if isinstance(value, str):
            return encodable(value)
        if isinstance(value, dict):
            return {encodable(str(key)): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [copy(item, depth + 1) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        if isinstance(value, int) and value.bit_length() > _MAX_INT_BITS:
            raise Refused("JSON with a number too large for a browser")
        if value is None or isinstance(value, int | float):
            return value
        raise Refused("malformed application/json")

    return copy(document, 0)


def view_options(metadata: dict[Any, Any]) -> dict[str, Any]:
    """The two options of `IPython.display.JSON`."""
    options: dict[str, Any] = {}
    if isinstance(expanded := metadata.get("expanded"), bool):
        options["expanded"] = expanded
    if isinstance(root := metadata.get("root"), str):
        options["root"] = plain(root[:200])
    return options
