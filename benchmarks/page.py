"""The figures in the manual, which is also where they are kept between runs."""

import datetime
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from . import table
from .groups import TITLES
from .rows import Row

DOCS = Path(__file__).parents[1] / "docs"
FIRST_PAGE, SECOND_PAGE = DOCS / "benchmarks.md", DOCS / "more-figures.md"
HEADLINES = (
    r"Run All of",
    r"First build of .*(compile-bytecode|micromamba)",
    r"First Python result with requirements.txt",
    r"First Python result.*a plain kernel",
    r"`%%sandbox` cell, 50 ms apart$",
    r"Undo with",
    r".* DataFrame (in|out), Docker",
    r"100,000 small dicts",
    r"`run\(.*(exec_run|llm-sandbox)",
    r"`shell\(.*(exec_run|SWE-ReX)",
)
"""What a user feels, in order. Each matches a row's measure, alone or with its peer after it."""

_RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)
_MACHINE = re.compile(r"Measured on [\d-]+, (on .*)\.\n")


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


def write(group: str, rows: list[Row]) -> None:
    """Replace one group's rows. The others stay, unless another machine has measured them."""
    first, second = (_RESULTS.findall(page.read_text())[0] for page in (FIRST_PAGE, SECOND_PAGE))
    machine = f"Measured on {stamp()}.\n"
    is_same = _MACHINE.findall(first) == _MACHINE.findall(machine)
    kept = table.parse(first) + table.parse(second) if is_same else []
    kept = [each for each in kept if each[0] != group] + [(group, row) for row in rows]
    kept.sort(key=lambda each: list(TITLES).index(each[0]))
    headlines = [
        (name, row)
        for pattern in HEADLINES
        for name, row in kept
        if re.match(pattern, row.measure) or re.match(pattern, f"{row.measure} {row.peer}")
    ]
    rest = [each for each in kept if each not in headlines]
    _fill(FIRST_PAGE, f"\n{table.markdown(headlines)}\n\n{machine}\n")
    _fill(SECOND_PAGE, f"\n{table.markdown(rest)}\n\n")


def _fill(page: Path, results: str) -> None:
    page.write_text(_RESULTS.sub(lambda _: results, page.read_text()))
