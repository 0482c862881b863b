"""What each ``%sandbox`` command does."""

from __future__ import annotations

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ...api.internal import OnProgress
from ...api.sandbox import Sandbox
from ...api.status import port_url
from ...config import flags
from ...config.flags import FlagError
from ...config.mounts import notebook_folder
from ...config.parsing import show_size
from ...config.policy import SETTINGS
from ...control.cells import jobs, review
from ...control.cells.page import ShellPage
from ...control.cells.parser import parse_copies
from ...notices import Notice
from ...project.changes import summarize
from ..panel.host import PanelHost
from . import cell, grants
from .boxes import Boxes
from .routing import Router

if TYPE_CHECKING:
    from ...api.internal import Checkpoint

MAX_SKIPPED_SHOWN = 20

_KEPT = "Files, env and cwd are kept; variables are not."


class Commands:
    """Has one method for each name in ``grammar.COMMANDS``, and is made anew for each line."""

    def __init__(self, shell: Any, boxes: Boxes, router: Router, panel: PanelHost) -> None:
        self._shell, self._boxes, self._router, self._panel = shell, boxes, router, panel

    def start(self, args: Namespace) -> None:
        given = flags.settings_in(args)
        policy, box = self._boxes.policy(args.name, given), self._boxes.get(args.name)
        before, running = box.policy, box.internal.is_running
        restarted = box.configure(policy)
        box.start(resume=args.resume)
        lost = grants.dropped(before, policy, self._boxes.amended(box))
        self._boxes.remember(box, given)
        changed = ", ".join(n for n in SETTINGS if getattr(policy, n) != getattr(before, n))
        if restarted:
            print(f"Restarted, for the change of {changed}. {_KEPT}")
        elif not running:
            how = f" Use it with %%sandbox -n {args.name}" if args.name else ""
            print(f"Started on {box.internal.engine_name}.{how}")
        elif changed:
            print(f"Changed {changed}, with no restart.")
        if lost:
            print(f"start replaces every setting, so it dropped what was added since: {lost}")
        _show_ports(box)
        _show_notices(box)

    def set(self, args: Namespace) -> None:
        given, box = flags.settings_in(args), self._boxes.get(args.name)
        if not given:
            raise FlagError("Name a setting, as in: %sandbox set --memory 4g")
        before = box.policy
        self._change(box, given)
        lists = [name for name in given if SETTINGS[name].many]
        if lost := grants.dropped(before, box.policy, lists):
            print(f"A list is replaced whole, so this dropped: {lost}")
        if "ports" in given and box.internal.is_running:
            _show_ports(box)

    def allow(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        self._change(box, grants.allowing(box.policy, args.hosts))

    def revoke(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        self._change(box, grants.revoking(box.policy, args.grants))
        for word in args.grants:
            if wider := grants.covering(box.policy, word):
                print(f"{word} is still allowed, wholly or in part, by {wider}")

    def diff(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        text = review.coloured(box.diff(*args.paths).removesuffix("\n")) or "There are no changes."
        # As a display, since Jupyter drops printed text that comes too fast.
        ShellPage(self._shell).display({"text/plain": text}, {}, None, update=False)
        _show_notices(box)

    def apply(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        applied = box.apply(*args.paths, overwrite=args.overwrite)
        print(review.describe_applied(applied, cell.wording_of(box).line("apply")))
        _show_notices(box)

    def discard(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        names = summarize(box.discard(*args.paths), review.MAX_LISTED)
        print(f"Discarded {names}." if names else "There are no changes to discard.")
        _show_notices(box)

    def status(self, args: Namespace) -> None:
        print(self._boxes.get(args.name).status())

    def ls(self, args: Namespace) -> None:
        from ...storage import inventory

        print(inventory.table(inventory.items(self._boxes.policy(None).state_dir)))

    def panel(self, args: Namespace) -> None:
        from ..panel.show import show

        show(self._shell, self._panel, self._boxes.get(args.name))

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
        box = self._existing(args)
        box.reset()
        if box.policy.project:
            print(
                "Reset. /workspace is a fresh copy of the project, and home is empty; your own "
                "files, mounts and checkpoints are untouched."
            )
        else:
            print("Reset. /workspace and home are empty; mounts and checkpoints are untouched.")

    def remove(self, args: Namespace) -> None:
        self._existing(args).remove()
        print("Removed, with its files and checkpoints.")

    def doctor(self, args: Namespace) -> None:
        from ...control.doctor import examine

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
        cell.take_out(self._shell, self._boxes.get(args.name).get, parse_copies(args.variables))

    def proxy(self, args: Namespace) -> None:
        cell.take_out(self._shell, self._boxes.get(args.name).proxy, parse_copies(args.variables))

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
        wording, words = cell.wording_of(box), shlex.join(args.packages)
        with wording.timed_by(lambda seconds: wording.line("install", f"-t {seconds}", words)):
            outcome = cell.runner_in(self._shell, box).call(
                lambda on_output: box.install(
                    *args.packages, timeout=args.timeout, on_output=on_output
                ),
                with_hints=False,
            )
        cell.raise_if_failed(outcome)

    def jobs(self, args: Namespace) -> None:
        print(jobs.listing(self._boxes.get(args.name)))

    def logs(self, args: Namespace) -> None:
        text = jobs.logs(self._boxes.get(args.name), args.job)
        ShellPage(self._shell).display({"text/plain": text}, {}, None, update=False)

    def kill(self, args: Namespace) -> None:
        print(jobs.kill(self._boxes.get(args.name), args.job))

    def undo(self, args: Namespace) -> None:
        box = self._existing(args)
        print(box.undo(args.count))
        _show_notices(box)

    def save(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        _describe_checkpoint("Saved", box, box.save(args.label))
        if box.name is None:
            text = "This sandbox has no name, so the checkpoint ends with it. Use -n NAME."
            box.internal.warn(Notice("unnamed", text))
        _show_notices(box)

    def load(self, args: Namespace) -> None:
        box = self._boxes.get(args.name)
        which = args.label
        if args.source is not None:
            saved = {each.label: each for each in self._boxes.get(args.source).checkpoints()}
            if which not in saved:
                known = f"It has: {', '.join(saved)}." if saved else "For names, see %sandbox ls"
                raise FlagError(f"The sandbox {args.source!r} has no checkpoint {which!r}. {known}")
            which = saved[which]
        ending = jobs.running(box)
        _describe_checkpoint("Loaded", box, box.load(which))
        _show_ended(ending)
        _show_notices(box)

    def on(self, args: Namespace) -> None:
        self._router.turn_on(args.name, args.timeout)
        print("Cells now run in the sandbox, until a cell with only: %sandbox off")

    def off(self, args: Namespace) -> None:
        self._router.turn_off()
        print("Cells now run in the notebook's own kernel.")

    def _change(self, box: Sandbox, settings: dict[str, object]) -> None:
        running = box.internal.is_running
        ending = jobs.running(box)
        done = box.internal.reconfigure(box.policy.replace(**settings))
        self._boxes.amend(box, settings)
        changed = ", ".join(done.changed)
        if done.restarted:
            why = f"for the change of {changed}" if changed else "to renew the mounts"
            which = "the other variables" if done.lost else "variables"
            print(f"Restarted, {why}. Files, env, cwd and {which} are kept.")
            _show_ended(ending)
        elif not changed:
            print("That is so already.")
        else:
            print(f"Changed {changed}, {'with no restart' if running else 'for when it starts'}.")
        _show_skipped(box, done.lost)
        _show_notices(box)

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
    _show_skipped(box, checkpoint.skipped)


def _show_ended(numbers: list[int]) -> None:
    if numbers:
        print(f"That ended the running jobs: {', '.join(map(str, numbers))}.")


def _show_ports(box: Sandbox) -> None:
    for port in box.policy.ports:
        print(f"Port {port} is at {port_url(box.host_port(port))}")


def _show_skipped(box: Sandbox, reasons: Mapping[str, str]) -> None:
    skipped = list(reasons.items())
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
