"""``Row``: one figure, the peer's beside it, and the target that it is held to."""

from collections.abc import Callable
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
class Target:
    text: str
    holds: Callable[[float, float], bool]
    """Takes our figure and the peer's."""
    ratio: Callable[[float, float], str] | None = None


def _times(ours: float, peer: float) -> str:
    return f"{number(ours / peer)}x" if peer else ""


def _speed(ours: float, peer: float) -> str:
    return f"{number(peer / ours)}x faster" if ours <= peer else f"{number(ours / peer)}x slower"


def _share(ours: float, peer: float) -> str:
    return f"{peer / ours:.0%} of its speed"


def faster(times: float) -> Target:
    text = "faster" if times == 1 else f"{times:g}x faster"
    return Target(text, lambda ours, peer: ours * times < peer, _speed)


def within(times: float) -> Target:
    return Target(f"at most {times:g}x", lambda ours, peer: ours <= peer * times)


def share(part: float) -> Target:
    return Target(f"at least {part:.0%}", lambda ours, peer: ours * part <= peer, _share)


def under(limit: float, unit: Unit) -> Target:
    return Target(f"under {show(limit, unit)}", lambda ours, _: ours < limit)


def flat(slack: float = 0, unit: Unit = "count") -> Target:
    text = f"at most {show(slack, unit)} more" if slack else "no more"
    return Target(text, lambda ours, peer: ours <= peer + slack)


@dataclass(frozen=True)
class Row:
    """As it is printed. ``met`` is None where there is no target."""

    measure: str
    ours: str
    peer: str
    ratio: str
    target: str
    met: bool | None


def row(
    measure: str,
    ours: float,
    peer: tuple[str, float] | None = None,
    target: Target | None = None,
    unit: Unit = "seconds",
) -> Row:
    """``peer`` is a name and a figure. A plain ratio is ours over the peer's."""
    name, theirs = peer or ("", 0)
    ratio = (target and target.ratio) or _times
    return Row(
        measure,
        show(ours, unit),
        f"{name}: {show(theirs, unit)}" if peer else "",
        ratio(ours, theirs) if peer else "",
        target.text if target else "",
        bool(target.holds(ours, theirs)) if target else None,
    )
