"""``nb-sandbox diff``, ``apply`` and ``discard``: a stopped sandbox's changes to its project."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import environment
from ..config.policy import SandboxPolicy
from ..control.cells.wording import FlagWording
from ..errors import PolicyError, SandboxError
from ..notices import ChangeOption, Fix, RunCommand
from ..storage import inventory
from ..storage.record import ProjectRecord
from ..storage.store import Store
from . import stored

if TYPE_CHECKING:
    from ..api.sandbox import Sandbox

_NOT_NEEDED = (
    "secrets",
    "mounts",
    "env_file",
    "forward_env",
    "ports",
    "network",
    "engine_network",
    "gpus",
)


class _Wording(FlagWording):
    """Only what these commands take is offered."""

    def __init__(self, name: str, state_dir: str) -> None:
        self._name, self._state_dir = name, state_dir

    def how(self, fix: Fix) -> str:
        if isinstance(fix, RunCommand) and fix.name in ("diff", "apply", "discard"):
            return inventory.command(fix.name, self._name, self._state_dir)
        return "--overwrite" if fix == ChangeOption("overwrite", True) else ""

    def advice(self, template: str, fix: Fix) -> str:
        return template.format(how) if (how := self.how(fix)) else ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sandbox", metavar="NAME", help="a sandbox's name, or a notebook's path")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")


def diff(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.cells.review import coloured

    with _opened(args, policy) as (box, paths):
        text = _masked(
            box.diff(*paths), Store(box.internal.state_folder).read(ProjectRecord), policy
        )
    in_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    _show((coloured(text) if in_colour else text).removesuffix("\n") or "There are no changes.")
    return 0


def apply(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.cells.review import describe_applied

    with _opened(args, policy) as (box, paths):
        applied = box.apply(*paths, overwrite=args.overwrite)
    _show(describe_applied(applied, box.internal.front_end.wording.how(RunCommand("apply"))))
    return 0


def discard(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..project.changes import summarize

    with _opened(args, policy) as (box, paths):
        dropped = box.discard(*paths)
    _show(f"Discarded {summarize(dropped, 20)}." if dropped else "There are no changes to discard.")
    return 0


@contextlib.contextmanager
def _opened(args: argparse.Namespace, policy: SandboxPolicy) -> Iterator[tuple[Sandbox, list[str]]]:
    """Start the sandbox with its project and no more. Yield it, and the paths that were given."""
    from ..api.sandbox import Sandbox
    from ..runtime.front_end import FrontEnd

    everything = inventory.items(policy.state_dir, measure=False)
    item = stored.find(args.sandbox, everything, policy.state_dir)
    if item.in_use:
        raise SandboxError(
            f"The sandbox {item.name!r} is in use. Review its changes there, as with "
            "%sandbox diff, or stop it first."
        )
    record, project = item.store.identity(), item.store.read(ProjectRecord)
    if not (record and project and project.root):
        raise SandboxError(f"The sandbox {item.name!r} has no project, so it has no changes.")
    policy = policy.replace(
        **project.settings | dict.fromkeys((*_NOT_NEEDED, "engine_options", "cwd")),
        engine=record.engine,
        project=project.root,
    )
    wording = _Wording(item.name, policy.state_dir)
    # Its other warnings are about running code, or are in what apply prints.
    front_end = FrontEnd(wording=wording, warn=lambda notice: None)
    with Sandbox(item.name, policy, _front_end=front_end) as box:
        box.internal.open_for_review()
        try:
            yield box, [_from_here(path, project) for path in args.paths]
        except SandboxError as error:
            error.args = (error.worded(wording),)
            raise


def _masked(text: str, project: ProjectRecord | None, policy: SandboxPolicy) -> str:
    """Mask the values that the sandbox was given. It is not given them for a review."""
    from ..api.sandbox import Sandbox

    settings = project.settings if project else {}
    sources = {name: settings[name] for name in ("env_file", "forward_env") if settings.get(name)}
    try:
        environment.given_by(policy := policy.replace(**sources, secrets=None))
    except PolicyError as error:
        print(f"Private values are not masked here. {error}", file=sys.stderr)
        return text
    text, names = Sandbox(policy=policy).internal.mask(text)
    return f"{text}\\ Here, *** stands for the value of {', '.join(names)}.\n" if names else text


def _from_here(path: str, project: ProjectRecord) -> str:
    """A path starts at the current folder if a change lies there, else at the project's top."""
    here = Path(os.path.normpath(os.path.join(os.getcwd(), path)))
    changed = (Path(project.root, each) for each in project.unapplied)
    inside = here.is_relative_to(project.root) and Path.cwd().is_relative_to(project.root)
    is_meant = os.path.lexists(here) or any(each.is_relative_to(here) for each in changed)
    return str(here) if inside and is_meant else path


def _show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
