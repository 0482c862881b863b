"""Measure nb-sandbox beside its peers."""

import argparse
import multiprocessing
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

from . import groups, page, table


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = ", ".join(groups.TITLES)
    parser.add_argument(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"{names}, or all (default: all but the long ones)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="fewer rounds and a tenth of the data")
    mode.add_argument("--write", action="store_true", help="update the manual's figures")
    chosen = parser.parse_args()
    if unknown := [name for name in chosen.groups if name not in (*groups.TITLES, "all")]:
        parser.error(f"there is no group {unknown[0]!r}. Choose from {names}, or all.")
    if sys.platform != "linux":
        parser.error("the benchmarks read /proc and use bubblewrap, so they need Linux.")
    if "all" in chosen.groups:
        chosen.groups = list(groups.TITLES)
    chosen.groups = chosen.groups or [name for name in groups.TITLES if name not in groups.LONG]
    return chosen


def main() -> int:
    chosen, failed = options(), []
    for name in chosen.groups:
        print(f"\n{groups.TITLES[name]} ({name})", flush=True)
        started = time.monotonic()
        try:
            # A process for each, so that no group's heap, threads or imports show in the next.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                rows = process.submit(groups.run, name, chosen.quick).result()
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        print(table.text(rows), f"Took {time.monotonic() - started:.0f} s.", sep="\n", flush=True)
        if chosen.write:
            page.write(name, rows)
    for name in failed:
        print(f"{name} failed to run.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
