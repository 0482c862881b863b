"""``Row``: one figure, and the peer's beside it."""

from dataclasses import dataclass
from typing import Literal

MB = 10**6
Unit = Literal["seconds", "bytes", "count"]
SCALES = {
    "seconds": {"s": 1, "ms": 1e-3},
    "bytes": {"GB": 1e9, "MB": 1e6},
}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"


def show(value: float, unit: Unit) -> str:
    if unit == "count":
        return f"{value:,.0f}"
    (large, step), (small, least) = SCALES[unit].items()
    name, scale = (large, step) if value >= step else (small, least)
    return f"{number(value / scale)} {name}"


@dataclass(frozen=True)
class Row:
    """As it is printed."""

    measure: str
    ours: str
    peer: str
    ratio: str


def _ratio(ours: float, peer: float, unit: Unit) -> str:
    if unit == "seconds" and 0 < ours < peer:
        return f"{number(peer / ours)}x faster"
    return f"{number(ours / peer)}x" if peer else ""


def row(
    measure: str, ours: float, peer: tuple[str, float] | None = None, unit: Unit = "seconds"
) -> Row:
    """``peer`` is a name and a figure. A plain ratio is ours over the peer's."""
    name, theirs = peer or ("", 0)
    beside = f"{name}: {show(theirs, unit)}" if peer else ""
    return Row(measure, show(ours, unit), beside, _ratio(ours, theirs, unit))
