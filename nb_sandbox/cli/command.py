"""The ``nb-sandbox`` command. A subcommand imports what it needs, so that ``--help`` is quick."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..config import flags
from ..config.policy import SandboxPolicy
from ..control.commands import Context, Response
from ..errors import SandboxError
from ..notices import RunCommand, Wording
from . import batch, setup
from .wording import McpWording, error_text

Subcommand = Callable[[argparse.Namespace, SandboxPolicy], int]

FOLLOW_INTERVAL = 0.5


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
        command: Subcommand = args.command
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

    def add(name: str, command: Subcommand, help: str, settings: bool) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=help, description=help)
        sub.set_defaults(command=command, verb=name, state_dir=None)
        if settings:
            flags.add_settings(sub)
        return sub

    add("doctor", _doctor, "name the engine, and try each protection from inside", True)
    add("build", _build, "make the image and the environment now", True)
    mcp = add("mcp", _mcp, "serve a sandbox to an MCP client, on stdin and stdout", True)
    mcp.add_argument(
        "-n", "--name", help="keep its files and its log, and let you watch it, by this name"
    )
    mcp.add_argument("--allow-install", action="store_true", help="let the model install packages")
    batch.add_arguments(
        add("run", batch.main, "run or grade notebooks and scripts, each in a sandbox", True)
    )
    setup.add_arguments(add("setup", setup.main, "set up IPython or the sandboxed kernel", True))
    ls = add("ls", _ls, "list the named sandboxes, with their sizes", False)
    help = "delete the files of stopped sandboxes, and cached packages, asking first"
    prune = add("prune", _prune, help, False)
    prune.add_argument("names", nargs="*", metavar="NAME", help="only these")
    prune.add_argument(
        "--older-than", type=float, default=0, metavar="DAYS", help="only those unused for so long"
    )
    prune.add_argument("-y", "--yes", action="store_true", help="don't ask")
    prune.add_argument(
        "--discard", action="store_true", help="keep no copy of changes that were never applied"
    )
    diff = add("diff", _review, "show what a sandbox has changed in its project", False)
    apply = add("apply", _review, "bring those changes to the project's folder", False)
    discard = add("discard", _review, "drop those changes", False)
    log = add("log", _log, "show a sandbox's latest calls and blocked connections", False)
    log.add_argument("-f", "--follow", action="store_true", help="go on showing them as they come")
    interrupt = add("interrupt", _interrupt, "stop the code that a sandbox is running", False)
    for each in (diff, apply, discard, log, interrupt):
        each.add_argument("sandbox", metavar="NAME", help="a sandbox's name, or a notebook's path")
    for each in (diff, apply, discard):
        each.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    apply.add_argument(
        "--overwrite", action="store_true", help="also replace files that changed on the host"
    )
    for each in (ls, prune, diff, apply, discard, log, interrupt):
        each.add_argument("--state-dir", help="where the host keeps sandboxes")
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"nb-sandbox {version('nb-sandbox')}")
        parser.exit()


def _context(policy: SandboxPolicy) -> Context:
    from ..api.sandbox import Sandbox

    return Context(Sandbox(policy=policy), on_output=lambda output: sys.stdout.write(output.text))


def _doctor(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.doctor import doctor

    return 0 if doctor(_context(policy), {}).value else 1


def _build(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    _context(policy).box.build()
    return 0


def _ls(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.stored import ls

    _show(ls(_context(policy)).text)
    return 0


def _prune(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.stored import prune

    confirm = None if args.yes else _confirm
    response = prune(policy.state_dir, args.names, args.older_than, confirm, args.discard)
    _show(response.text)
    return 0 if response.value else 1


def _attach(args: argparse.Namespace, policy: SandboxPolicy) -> tuple[Context, Wording]:
    from ..control import attached, stored

    item = stored.find(args.sandbox, policy.state_dir)
    wording = stored.ReviewWording(item.name, policy.state_dir)
    return attached.context_of(attached.Attached(item.store, wording)), wording


def _review(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    """As in git, a path starts at the current folder if that is in the project, else at its top."""
    from ..control import review, stored

    context, wording = _attach(args, policy)
    if not (folder := stored.folder_of(context.box)):
        raise SandboxError(
            f"The sandbox {context.box.name!r} has no project, so it has no changes."
        )
    root, here = Path(folder), Path.cwd()
    start = here if here.is_relative_to(root) else root
    paths = [os.path.normpath(start / path) for path in args.paths]
    response: Response[Any]
    try:
        if args.verb == "apply":
            response = review.apply(context, paths, args.overwrite)
            line, where = wording.how(RunCommand("apply")), start.relative_to(root).as_posix()
            text = review.describe_applied(response.value, line, where)
        elif args.verb == "discard":
            text = (response := review.discard(context, paths)).text
        else:
            response = review.diff(context, paths)
            text = response.value.diff.removesuffix("\n")
            if text and not paths and (behind := response.value.behind_text()):
                print(behind, file=sys.stderr)
            if text and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
                text = review.coloured(text)
    except SandboxError as error:
        error.args = (error.worded(wording),)
        raise
    for notice in response.notices:
        print(notice, file=sys.stderr)
    _show(text or response.text)
    return 0


def _log(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    """With ``--follow``, a call that lasts is shown while it runs, and again as it ends."""
    from ..control import log, settings

    context = _attach(args, policy)[0]
    since, seen, told = 0.0, set[object](), ""
    while True:
        # An entry gets its time a moment before it is in the log.
        asked = time.time() - 5
        entries = {log.identity_of(each): each for each in log.log(context, since).value}
        for key in [key for key in entries if key not in seen]:
            _show(log.describe(entries[key]))
        status = settings.status(context).value
        if (reason := status.reason if status.state == "dead" else "") not in ("", told):
            print(reason, file=sys.stderr)
        if not args.follow:
            if not entries:
                print("Nothing has run in it yet.", file=sys.stderr)
            return 0
        sys.stdout.flush()
        since, seen, told = asked, set(entries), reason
        time.sleep(FOLLOW_INTERVAL)


def _interrupt(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.lifecycle import interrupt

    _show(interrupt(_attach(args, policy)[0], None, build=True).text)
    return 0


def _mcp(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    from ..control.lifecycle import new_sandbox
    from ..control.stored import unapplied_warning

    try:
        from ..agents.mcp import serve
    except ImportError as error:
        raise SandboxError(str(error)) from None
    # Changes to a project can be reviewed only while the files last, and that takes a name.
    made_up = f"mcp-{os.urandom(4).hex()}" if policy.project and not args.name else None
    box = new_sandbox(args.name or made_up, policy, wording=McpWording())
    try:
        with box:
            serve(box, McpWording(), install=args.allow_install)
    finally:
        if warning := policy.project and unapplied_warning(box):
            print(warning, file=sys.stderr)
        elif made_up:
            box.remove()
    return 0


def _confirm(question: str) -> bool:
    listed, _, last = question.rpartition("\n")
    _show(listed)
    try:
        return input(f"{last} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def _show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
