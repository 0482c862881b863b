"""What each ``%sandbox`` command does."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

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
from .grammar import pairs
from .routing import Router

if TYPE_CHECKING:
    from ...core.internal import Checkpoint

_KEPT = "Files, env and cwd are kept; variables are not."


class Commands:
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
        self._show_notices(box)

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
        print(
            ("Stopped." if running else "It was not running.")
            + " Its files are kept." * bool(box.name)
        )

    def restart(self, args: Namespace) -> None:
        box = self._existing(args)
        if not box.configure(self._boxes.policy(args.name)):
            box.restart()
        print(f"Restarted. {_KEPT}")
        self._show_notices(box)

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
        values = {new: cell.host_value(self._shell, old) for new, old in pairs(args.variables)}
        for name, value in values.items():
            self._boxes.get(args.name).put(name, value)

    def get(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        self._shell.user_ns.update({new: box.get(old) for new, old in pairs(args.variables)})

    def upload(self, args: Namespace) -> None:
        with _bar() as progress:
            box = self._boxes.get(args.name)
            where = box.upload(_local(args.local), args.remote, on_progress=progress)
        print(f"Uploaded to {where if where.isprintable() else ascii(where)}")

    def download(self, args: Namespace) -> None:
        with _bar() as progress:
            where = self._boxes.get(args.name).download(
                args.remote,
                _local(args.local or ""),
                overwrite=args.overwrite,
                on_progress=progress,
            )
        print(f"Downloaded to {where}")

    def install(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        result, notices = cell.rendered(
            self._shell,
            box,
            lambda show: box.install(*args.packages, timeout=args.timeout, on_output=show),
        )
        cell.conclude(self._shell, result, notices)

    def save(self, args: Namespace) -> None:
        self._tell_of("Saved", self._boxes.get(args.name), lambda box: box.save(args.label))

    def load(self, args: Namespace) -> None:
        self._tell_of("Loaded", self._boxes.get(args.name), lambda box: box.load(args.label))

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

    def _tell_of(self, verb: str, box: Sandbox, action: Callable[[Sandbox], Checkpoint]) -> None:
        checkpoint = action(box)
        count = len(checkpoint.variables)
        print(
            f"{verb} {checkpoint.label!r} ({show_size(checkpoint.size)}): files, env, cwd and "
            f"{count} variable{'s' * (count != 1)}."
        )
        for name, reason in list(checkpoint.skipped.items())[:20]:
            box.internal.warn(Notice("variable_skipped", f"Without {name}: {reason}"))
        if len(checkpoint.skipped) > 20:
            text = f"Without {len(checkpoint.skipped) - 20} more variables."
            box.internal.warn(Notice("variable_skipped", text))
        if box.name is None and verb == "Saved":
            text = "This sandbox has no name, so the checkpoint ends with it. Use -n NAME."
            box.internal.warn(Notice("unnamed", text))
        self._show_notices(box)

    def _show_notices(self, box: Sandbox) -> None:
        for notice in box.internal.take_notices():
            box.internal.warn(notice)


def _local(path: str) -> str:
    """Relative to the notebook, as mounts are. Keeps a final "/" or ".", which mean "inside"."""
    return os.path.join(notebook_folder(), os.path.expanduser(path))


@contextmanager
def _bar() -> Iterator[OnProgress]:
    from tqdm import tqdm

    with tqdm(unit="B", unit_scale=True, unit_divisor=1024, delay=0.3, file=sys.stdout) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
