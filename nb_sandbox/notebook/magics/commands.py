"""What each ``%sandbox`` command does."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ...cells.parser import parse_copies
from ...config import flags
from ...config.flags import FlagError
from ...config.mounts import notebook_folder
from ...config.parsing import show_size
from ...config.policy import SETTINGS
from ...core.internal import OnProgress
from ...core.sandbox import Sandbox
from ...core.status import port_url
from ...notices import Notice
from . import cell
from .boxes import Boxes
from .routing import Router

if TYPE_CHECKING:
    from ...core.internal import Checkpoint

MAX_SKIPPED_SHOWN = 20

_KEPT = "Files, env and cwd are kept; variables are not."


class Commands:
    """Has one method for each name in ``grammar.COMMANDS``, and is made anew for each line."""

    def __init__(self, shell: Any, boxes: Boxes, router: Router) -> None:
        self._shell, self._boxes, self._router = shell, boxes, router

    def start(self, args: Namespace) -> None:
        given = flags.settings_in(args)
        policy, box = self._boxes.policy(args.name, given), self._boxes.get(args.name)
        before, running = box.policy, box.internal.is_running
        restarted = box.configure(policy)
        box.start(resume=args.resume)
        self._boxes.remember(box, given)
        changed = ", ".join(n for n in SETTINGS if getattr(policy, n) != getattr(before, n))
        if restarted:
            print(f"Restarted, for the change of {changed}. {_KEPT}")
        elif not running:
            how = f" Use it with %%sandbox -n {args.name}" if args.name else ""
            print(f"Started on {box.internal.engine_name}.{how}")
        elif changed:
            print(f"Changed {changed}, with no restart.")
        for port in policy.ports:
            print(f"Port {port} is at {port_url(box.host_port(port))}")
        _show_notices(box)

    def status(self, args: Namespace) -> None:
        print(self._boxes.get(args.name).status())

    def ls(self, args: Namespace) -> None:
        from ...storage import inventory

        print(inventory.table(inventory.items(self._boxes.policy(None).state_dir)))

    def panel(self, args: Namespace) -> None:
        from ..panel import show

        show(self._shell, self._boxes.get(args.name))

    def stop(self, args: Namespace) -> None:
        box = self._existing(args)
        running = box.internal.is_running
        box.stop()
        said = "Stopped." if running else "It was not running."
        print(f"{said} Its files are kept." if box.name else said)

    def restart(self, args: Namespace) -> None:
        box = self._existing(args)
        if not box.configure(self._boxes.policy(args.name)):
            box.restart()
        print(f"Restarted. {_KEPT}")
        _show_notices(box)

    def reset(self, args: Namespace) -> None:
        self._existing(args).reset()
        print("Reset. /workspace and home are empty; mounts and checkpoints are untouched.")

    def remove(self, args: Namespace) -> None:
        self._existing(args).remove()
        print("Removed, with its files and checkpoints.")

    def doctor(self, args: Namespace) -> None:
        from ...core.doctor import examine

        box, policy = self._boxes.get(args.name), self._boxes.policy(args.name)
        engine = box.internal.stored_engine()
        if engine and policy.engine == "auto":
            policy = policy.replace(engine=engine)
        examine(policy.replace(**flags.settings_in(args)), print)

    def put(self, args: Namespace) -> None:
        values = cell.notebook_values(self._shell, parse_copies(args.variables))
        for name, value in values.items():
            self._boxes.get(args.name).put(name, value)

    def get(self, args: Namespace) -> None:
        cell.copy_out(self._shell, self._boxes.get(args.name), parse_copies(args.variables))

    def upload(self, args: Namespace) -> None:
        with _progress_bar() as progress:
            box = self._boxes.get(args.name)
            where = box.upload(_local_path(args.local), args.remote, on_progress=progress)
        print(f"Uploaded to {where if where.isprintable() else ascii(where)}")

    def download(self, args: Namespace) -> None:
        with _progress_bar() as progress:
            where = self._boxes.get(args.name).download(
                args.remote,
                _local_path(args.local or ""),
                overwrite=args.overwrite,
                on_progress=progress,
            )
        print(f"Downloaded to {where}")

    def install(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        outcome = cell.runner_in(self._shell, box).call(
            lambda on_output: box.install(
                *args.packages, timeout=args.timeout, on_output=on_output
            ),
            with_hints=False,
        )
        cell.raise_if_failed(outcome)

    def save(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        _describe_checkpoint("Saved", box, box.save(args.label))
        if box.name is None:
            text = "This sandbox has no name, so the checkpoint ends with it. Use -n NAME."
            box.internal.warn(Notice("unnamed", text))
        _show_notices(box)

    def load(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        _describe_checkpoint("Loaded", box, box.load(args.label))
        _show_notices(box)

    def on(self, args: Namespace) -> None:
        self._router.turn_on(args.name, args.timeout)
        print("Cells now run in the sandbox, until a cell with only: %sandbox off")

    def off(self, args: Namespace) -> None:
        self._router.turn_off()
        print("Cells now run in the notebook's own kernel.")

    def _existing(self, args: Namespace) -> Sandbox:
        box = self._boxes.get(args.name)
        if args.name is not None and not box.internal.stored_engine():
            raise FlagError(f"There is no sandbox {args.name!r}. See %sandbox ls")
        return box


def _describe_checkpoint(verb: str, box: Sandbox, checkpoint: Checkpoint) -> None:
    count = len(checkpoint.variables)
    variables = "1 variable" if count == 1 else f"{count} variables"
    size = show_size(checkpoint.size)
    print(f"{verb} {checkpoint.label!r} ({size}): files, env, cwd and {variables}.")
    skipped = list(checkpoint.skipped.items())
    for name, reason in skipped[:MAX_SKIPPED_SHOWN]:
        box.internal.warn(Notice("variable_skipped", f"Without {name}: {reason}"))
    if len(skipped) > MAX_SKIPPED_SHOWN:
        text = f"Without {len(skipped) - MAX_SKIPPED_SHOWN} more variables."
        box.internal.warn(Notice("variable_skipped", text))


def _show_notices(box: Sandbox) -> None:
    for notice in box.internal.take_notices():
        box.internal.warn(notice)


def _local_path(path: str) -> str:
    """Start a path at the notebook's folder. A final "/" or "." stays, as it means "inside"."""
    return os.path.join(notebook_folder(), os.path.expanduser(path))


@contextmanager
def _progress_bar() -> Iterator[OnProgress]:
    from tqdm import tqdm

    with tqdm(unit="B", unit_scale=True, unit_divisor=1024, delay=0.3, file=sys.stdout) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
