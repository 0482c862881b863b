"""The ``nb-sandbox`` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from ..config import flags
from ..config.policy import SandboxPolicy
from ..errors import SandboxError
from ..storage import inventory
from . import batch, review, setup, stored
from .wording import McpWording, error_text

Command = Callable[[argparse.Namespace, SandboxPolicy], int]


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    try:
        args = parser.parse_args(argv)
        if "command" not in args:
            parser.print_help()
            return 2
        given = flags.settings_in(args) if "engine" in args else {"state_dir": args.state_dir}
        policy = SandboxPolicy(
            **{name: value for name, value in given.items() if value is not None}
        )
        command: Command = args.command
        return command(args, policy)
    except (flags.FlagError, SandboxError, OSError) as error:
        print(error_text(error), file=sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        return 130


def _parser() -> flags.Parser:
    parser = flags.Parser(prog="nb-sandbox", description="Hardened containers for notebook cells.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version")
    commands = parser.add_subparsers(metavar="COMMAND")

    def add(name: str, command: Command, help: str, settings: bool) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=help, description=help)
        sub.set_defaults(command=command, state_dir=None)
        if settings:
            flags.add_settings(sub)
        return sub

    add("doctor", _doctor, "name the engine, and try each protection from inside", True)
    add("build", _build, "pull or build the image now", True)
    mcp = add("mcp", _mcp, "serve a sandbox to an MCP client, on stdin and stdout", True)
    mcp.add_argument("-n", "--name", help="keep the sandbox's files under this name")
    batch.add_arguments(
        add("run", batch.main, "run or grade notebooks and scripts, each in a sandbox", True)
    )
    setup.add_arguments(add("setup", setup.main, "set up IPython or the sandboxed kernel", True))
    ls = add("ls", stored.ls, "list the named sandboxes, with their sizes", False)
    help = "delete the files of stopped sandboxes, and cached packages, asking first"
    prune = add("prune", stored.prune, help, False)
    prune.add_argument("names", nargs="*", metavar="NAME", help="only these")
    prune.add_argument(
        "--older-than", type=float, default=0, metavar="DAYS", help="only those unused for so long"
    )
    prune.add_argument("-y", "--yes", action="store_true", help="don't ask")
    diff = add("diff", review.diff, "show what a stopped sandbox changed in its project", False)
    apply = add("apply", review.apply, "bring those changes to the project's folder", False)
    discard = add("discard", review.discard, "drop those changes", False)
    for each in (diff, apply, discard):
        review.add_arguments(each)
    apply.add_argument(
        "--overwrite", action="store_true", help="also replace files that changed on the host"
    )
    for each in (ls, prune, diff, apply, discard):
        each.add_argument("--state-dir", help="where the host keeps sandboxes")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"nb-sandbox {version('nb-sandbox')}")
        parser.exit()


def _doctor(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.doctor import examine

    return 0 if examine(policy, print) else 1


def _build(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..api.sandbox import Sandbox

    Sandbox(policy=policy).build()
    return 0


def _mcp(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..api.sandbox import Sandbox
    from ..runtime.front_end import FrontEnd

    try:
        from ..agents.mcp import serve
    except ImportError as error:
        raise SandboxError(str(error)) from None
    # Changes to a project can be reviewed only while the files last, and that takes a name.
    made_up = f"mcp-{os.urandom(4).hex()}" if policy.project and not args.name else None
    box = Sandbox(args.name or made_up, policy, _front_end=FrontEnd(wording=McpWording()))
    try:
        with box:
            serve(box)
    finally:
        for item in inventory.items(policy.state_dir, measure=False) if policy.project else ():
            if item.name == box.name and item.unapplied:
                print(item.warning(), file=sys.stderr)
            elif item.name == made_up:
                box.remove()
    return 0
