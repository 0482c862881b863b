"""The ``nb-sandbox`` command."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Sequence

from ..config import flags, parsing
from ..config.policy import SandboxPolicy
from ..errors import SandboxError
from ..storage import inventory, janitor
from . import batch, setup
from .wording import McpWording, error_text

SECONDS_IN_A_DAY = 86_400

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
        add("run", batch.main, "run notebooks and scripts, each in a sandbox", True)
    )
    setup.add_arguments(add("setup", setup.main, "set up IPython or the sandboxed kernel", True))
    ls = add("ls", _ls, "list the named sandboxes, with their sizes", False)
    prune = add("prune", _prune, "delete the files of stopped sandboxes, asking first", False)
    prune.add_argument("names", nargs="*", metavar="NAME", help="only these")
    prune.add_argument(
        "--older-than", type=float, default=0, metavar="DAYS", help="only those unused for so long"
    )
    prune.add_argument("-y", "--yes", action="store_true", help="don't ask")
    for each in (ls, prune):
        each.add_argument("--state-dir", help="where the host keeps sandboxes")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"nb-sandbox {version('nb-sandbox')}")
        parser.exit()


def _doctor(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..core.doctor import examine

    return 0 if examine(policy, print) else 1


def _build(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..core.sandbox import Sandbox

    Sandbox(policy=policy).build()
    return 0


def _mcp(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..core.front_end import FrontEnd
    from ..core.sandbox import Sandbox

    try:
        from ..agents.mcp import serve
    except ImportError as error:
        raise SandboxError(str(error)) from None
    with Sandbox(args.name, policy, _front_end=FrontEnd(wording=McpWording())) as box:
        serve(box)
    return 0


def _ls(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    print(inventory.table(inventory.items(policy.state_dir)))
    return 0


def _prune(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    janitor.sweep(policy.state_dir)
    everything = inventory.items(policy.state_dir)
    known = {item.record.name: item for item in everything if item.record.name}
    for name in args.names:
        if name not in known:
            raise SandboxError(f"There is no sandbox {name!r}.{parsing.suggest(name, known)}")
        if known[name].in_use:
            raise SandboxError(f"The sandbox {name!r} is in use. Stop it first.")
    candidates = [known[name] for name in dict.fromkeys(args.names)] or everything
    cutoff = time.time() - args.older_than * SECONDS_IN_A_DAY
    chosen = [item for item in candidates if not item.in_use and item.last_used <= cutoff]
    if not chosen:
        print("There is nothing to prune.")
        return 0
    print(inventory.table(chosen))
    if not args.yes and not _confirm("Delete the files and checkpoints of these? [y/N] "):
        print("Nothing was deleted. To delete without asking, add --yes.")
        return 1
    failed = 0
    for item in chosen:
        try:
            item.store.acquire()
            item.store.delete()
        except (SandboxError, OSError) as error:
            print(f"Kept {item.record.name}: {error}", file=sys.stderr)
            failed += 1
        finally:
            item.store.release()
    print(f"Deleted {len(chosen) - failed}.")
    return 1 if failed else 0


def _confirm(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False
