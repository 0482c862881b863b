"""What a project costs: in Run All, in each cell, with large files in it, and to apply."""

import dataclasses
import itertools
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

from nb_sandbox import Sandbox
from nb_sandbox.runtime.front_end import FrontEnd

from ..bench import ENGINES, Bench
from ..peers.ipykernel import started
from ..rows import Row, row
from ..timing import burst, expect, interleave, timed
from ..work import python_call

HELPER = """
def add_features(frame):
    frame["weekday"] = frame["day"].dt.weekday
    frame["revenue"] = frame["price"] * frame["units"]
    frame["shop_mean"] = frame.groupby("shop")["revenue"].transform("mean")
    return frame
"""
ANALYSIS = [
    "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\nimport features",
    "sales = pd.read_csv('data/sales.csv', parse_dates=['day'])\nsales.head()",
    "sales.describe()",
    "sales = features.add_features(sales)\nsales.groupby('weekday')['revenue'].sum()",
    "sales.groupby('day')['revenue'].sum().rolling(7).mean().plot();",
    "sales.pivot_table(index='shop', columns='weekday', values='units').round(1)",
    "sales.sample(5000, random_state=0).plot.scatter('price', 'units', alpha=0.2);",
    "from sklearn.ensemble import RandomForestClassifier\n"
    "from sklearn.model_selection import cross_val_score, train_test_split",
    "X, y = sales[['price', 'units', 'weekday', 'shop_mean']], sales['returned']\n"
    "train, test, y_train, y_test = train_test_split(X, y, train_size=0.25, random_state=0)",
    "model = RandomForestClassifier(50, max_depth=10, random_state=0)\n"
    "cross_val_score(model, train, y_train, cv=3).round(3)",
    "model.fit(train, y_train)\nplt.barh(X.columns, model.feature_importances_);",
    "sales.groupby('shop')['revenue'].sum().to_csv('by_shop.csv')",
]
CHECK = "bool(0.6 < model.score(test, y_test) < 1)"


def write_analysis(folder: Path, rows: int) -> None:
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    price = random.uniform(1, 100, rows).round(2)
    columns = {
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 730, rows), "D"),
        "shop": random.integers(0, 200, rows),
        "price": price,
        "units": random.poisson(5, rows),
        "returned": random.uniform(0, 100, rows) < price,
    }
    (folder / "data").mkdir(parents=True)
    pd.DataFrame(columns).to_csv(folder / "data/sales.csv", index=False)
    (folder / "features.py").write_text(HELPER)


def run_all(bench: Bench, engine: str | None, flags: str = "") -> float:
    """From the kernel's launch to the last cell's end, in a sandbox that is new each time."""
    began = time.perf_counter()
    with started(bench, bench.settings(engine) if engine else None) as (kernel, _):
        if engine:
            for line in "%load_ext nb_sandbox", f"%sandbox set --project {flags}", "%sandbox on":
                kernel.run(line)
        for cell in ANALYSIS:
            kernel.run(cell)
        shown = kernel.run(CHECK)
        seconds = time.perf_counter() - began
    expect(shown, "True")
    expect((bench.folder / "by_shop.csv").exists(), engine is None)
    (bench.folder / "by_shop.csv").unlink(missing_ok=True)
    return seconds


def analysis(bench: Bench) -> Iterator[Row]:
    bench = dataclasses.replace(bench, folder=bench.folder / "analysis")
    write_analysis(bench.folder, bench.size(500_000))
    # The kernel's versions, so that both sides do the same work.
    pins = (
        f"{name}=={version(name)}\n"
        for name in ("numpy", "pandas", "matplotlib", "pyarrow", "scikit-learn")
    )
    (bench.folder / "requirements.txt").write_text("".join(pins))
    samplers = {
        engine: partial(run_all, bench, engine, "--requirements") for engine in (None, *ENGINES)
    }
    samplers["kernel's"] = partial(run_all, bench, "Docker")
    first = {engine: sampler() for engine, sampler in samplers.items()}
    took = interleave(samplers, bench.rounds(3), warm_up=False)
    plain = "a plain kernel", took[None]
    for engine in ENGINES:
        measure = f"Run All of an analysis, start included, on {engine}"
        yield row(measure, took[engine], plain)
    measure = "The same on Docker, with the kernel's packages in place of requirements"
    yield row(measure, took["kernel's"], plain)
    measure = "The first time on Docker, which builds the environment"
    yield row(measure, first["Docker"], plain)


def with_project(bench: Bench, engine: str, folder: Path) -> Sandbox:
    return bench.sandbox(engine, project=folder, _front_end=FrontEnd(progress=lambda line: None))


def small_files(folder: Path, count: int) -> Path:
    for number in range(count):
        path = folder / f"part{number // 100}/file{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n" * 50)
    return folder


def each_cell(bench: Bench) -> Iterator[Row]:
    for count in 100, bench.size(10_000):
        folder = small_files(bench.folder / f"files{count}", count)
        with bench.sandbox() as without, with_project(bench, "Docker", folder) as box:
            expect(box.shell("find . -type f | wc -l").stdout, f"{count}\n")
            samplers = {each: burst(partial(python_call, each), 5) for each in (without, box)}
            took = interleave(samplers, bench.rounds(9))
        measure = f"A cell, with an unchanged project of {count:,} files"
        yield row(measure, took[box], ("no project", took[without]))


def large_files(bench: Bench) -> Iterator[Row]:
    light = small_files(bench.folder / "light", 100)
    heavy = shutil.copytree(light, bench.folder / "heavy")
    size, block = bench.size(500 * 10**6), os.urandom(10**6)
    for number in range(10):
        with open(heavy / f"part0/large{number}.bin", "wb") as file:
            file.writelines([block] * (size // len(block)))
    os.sync()
    cell = "import glob, os; sum(map(os.path.getsize, glob.glob('*/*.bin')))"

    def first_cell(engine: str, folder: Path) -> float:
        with with_project(bench, engine, folder) as box:
            return timed(lambda: box.run(cell).value_repr, str(10 * size * (folder == heavy)))

    for engine in ENGINES:
        samplers = {folder: partial(first_cell, engine, folder) for folder in (light, heavy)}
        took = interleave(samplers, bench.rounds(3))
        measure = f"The first cell, with {size / 1e8:g} GB of large files, on {engine}"
        yield row(measure, took[heavy], ("without them", took[light]))
        with with_project(bench, engine, heavy) as box:
            copied = int(box.shell("du -sb /workspace").stdout.split()[0])
        yield row(f"Copied of that project, on {engine}", copied, unit="bytes")


def many_changes(bench: Bench) -> Iterator[Row]:
    """Each sample writes into a new folder, with nothing else waiting for the disk."""
    count = bench.size(20_000)
    source = small_files(bench.folder / "made", count)
    targets = (bench.folder / f"applied{number}" for number in itertools.count())

    def checked(target: Path, seconds: float) -> float:
        expect(sum(len(names) for _, _, names in os.walk(target)), count)
        return seconds

    def copy() -> float:
        target = next(targets)
        command = ["sh", "-c", 'cp -r "$0" "$1" && sync', source, target]
        os.sync()
        return checked(target, timed(partial(subprocess.call, command), 0))

    def apply(engine: str) -> float:
        (target := next(targets)).mkdir()
        with with_project(bench, engine, target) as box:
            box.upload(source, "/workspace")
            box.run("pass").check()
            os.sync()
            return checked(target, timed(lambda: len(box.apply().changes), count))

    samplers = {engine: partial(apply, engine) for engine in ENGINES}
    took = interleave({"cp": copy, **samplers}, bench.rounds(3), warm_up=False)
    for engine in ENGINES:
        measure = f"`apply` of {count:,} small files, on {engine}"
        yield row(measure, took[engine], ("`cp -r` and `sync`", took["cp"]))


def measure(bench: Bench) -> Iterator[Row]:
    yield from analysis(bench)
    yield from each_cell(bench)
    yield from large_files(bench)
    yield from many_changes(bench)
