"""``nb-sandbox run``: each notebook or script in a fresh sandbox. The command is its interface."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...config.policy import SandboxPolicy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help=".ipynb, .py and .sh files, or folders of them"
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=_jobs,
        default=min(os.cpu_count() or 1, 4),
        metavar="N",
        help="how many files run at once (default: one for each CPU, up to 4)",
    )
    parser.add_argument(
        "-o",
        "--output",
        default="executed",
        metavar="DIR",
        help="where the executed copies and the summary go (default: executed)",
    )
    parser.add_argument(
        "--stop-on-error", action="store_true", help="end a notebook at its first failing cell"
    )


def main(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    """Return 0 if every file ran cleanly, 1 if not, and 130 after Ctrl-C."""
    from .run import Batch

    return Batch(args.files, args.output, policy, args.stop_on_error).run(args.jobs)


def _jobs(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"write a whole number, 1 or more, not {text!r}")
    return int(text)
