"""The chart: each time that has both a peer and a target, on one log scale."""

from pathlib import Path

from matplotlib.figure import Figure

from .rows import SCALES, Row

_CHARTED = ("calls", "kernel", "cold", "pool", "files", "frames")
"""The groups whose peer is another tool, and whose gaps a log scale can show."""


def _seconds(cell: str) -> float:
    figure, unit = cell.split()[-2:]
    return float(figure.replace(",", "")) * SCALES["seconds"][unit]


def draw(groups: dict[str, list[Row]], path: Path) -> bool:
    """Returns whether there was anything to draw."""
    rows = [
        row
        for name in _CHARTED
        for row in groups.get(name, ())
        if row.target and row.peer.endswith((" s", " ms"))
    ]
    if not rows:
        return False
    ours, peers = [_seconds(row.ours) for row in rows], [_seconds(row.peer) for row in rows]
    places = range(len(rows))
    figure = Figure(figsize=(11, 1.2 + 0.42 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.hlines(places, ours, peers, color="0.8", zorder=1)
    axes.scatter(peers, places, color="0.45", marker="s", label="peer")
    axes.scatter(ours, places, color="#0072b2", label="nb-sandbox")
    labels = [f"{row.measure}\nbeside {row.peer.rpartition(':')[0]}" for row in rows]
    axes.set_yticks(places, [label.replace("`", "") for label in labels], fontsize=8)
    ratios = [row.ratio + ("" if row.met else " (target missed)") for row in rows]
    axes.secondary_yaxis("right").set_yticks(places, ratios, fontsize=8)
    axes.set(xscale="log", xlabel="Time (log scale; left is faster)", ylim=(len(rows), -1))
    axes.xaxis.set_major_formatter(lambda s, _: f"{s:g} s" if s >= 1 else f"{s * 1000:g} ms")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
    return True
