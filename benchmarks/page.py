"""The results in docs/benchmarks.md, which is also where they are kept between runs."""

import datetime
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from . import table
from .groups import TITLES
from .rows import Row

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
START, END = "<!-- results -->", "<!-- /results -->"
_SECTION = re.compile(r"<!-- group (\w+) -->\n(.*?)(?=<!-- group |\Z)", re.DOTALL)
_STAMP = re.compile(r"<!-- measured: (.*) -->")


def stamp() -> str:
    """The date, the hardware and the versions."""
    import psutil

    from tests.support.docker import docker
    from tests.support.rootfs import run

    from .peers.packages import PINNED

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    software = [
        f"Linux {'.'.join(re.findall(r'[0-9]+', platform.release())[:2])}",
        f"Docker {docker('version', '--format={{.Server.Version}}')}",
        run("bwrap", "--version"),
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in ("nb-sandbox", "ipykernel", "numpy", "pandas")),
        f"docker-py {version('docker')}",
        *(f"{name} {pin}" for name, pin in PINNED.items()),
    ]
    return (
        f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d}, on "
        f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB of memory; {', '.join(software)}"
    )


def write(group: str, rows: list[Row], page: Path = PAGE) -> None:
    """Replace one group's table, keep the others, and draw the chart from them all."""
    from . import chart

    parts = re.split(f"{START}|{END}", page.read_text())
    if len(parts) != 3:
        raise SystemExit(f"{page} needs one {START} and one {END}, for the results to go between.")
    before, results, after = parts
    kept = {
        name: (_STAMP.findall(body)[0], table.parse(body))
        for name, body in _SECTION.findall(results)
    }
    kept[group] = stamp(), rows
    kept = {name: kept[name] for name in TITLES if name in kept}

    picture, blocks = page.with_suffix(".png"), []
    if chart.draw({name: rows for name, (_, rows) in kept.items()}, picture):
        blocks.append(f"![The times of nb-sandbox and its peers, as in the tables]({picture.name})")
    shown = ""
    for name, (measured, rows) in kept.items():
        section = f"<!-- group {name} -->\n<!-- measured: {measured} -->\n"
        if measured != shown:
            section += f"\nThe tables from here on were measured on {measured}.\n"
        shown = measured
        blocks.append(f"{section}\n### {TITLES[name]} (`{name}`)\n\n{table.markdown(rows)}")
    page.write_text("\n\n".join([before + START, *blocks, END + after]))
