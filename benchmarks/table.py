"""Rows as a table, for a terminal or in Markdown, and back."""

from dataclasses import astuple

from .rows import Row

HEAD = ("Measure", "Ours", "Peer", "Ratio")


def text(rows: list[Row]) -> str:
    lines = [[cell.replace("`", "") for cell in line] for line in (HEAD, *map(astuple, rows))]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def markdown(rows: list[tuple[str, Row]]) -> str:
    """Each row comes with the name of its group."""
    cells = ((*astuple(row), f"`{group}`") for group, row in rows)
    lines = ((*HEAD, "Group"), ("---",) * (len(HEAD) + 1), *cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parse(source: str) -> list[tuple[str, Row]]:
    """The rows of the one table in ``source``."""
    lines = [line for line in source.splitlines() if line.startswith("|")][2:]
    split = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return [(cells[-1].strip("`"), Row(*cells[:-1])) for cells in split]
