"""One ``%%sandbox`` cell: values in, run, render, values out."""

from __future__ import annotations

import argparse
import builtins
import getpass
from collections.abc import Callable
from typing import Any

from ...cells import failures
from ...cells.hints import hints
from ...cells.page import ShellPage
from ...cells.renderer import Renderer, show_notice
from ...config.flags import FlagError
from ...config.parsing import suggest
from ...core.sandbox import Sandbox
from ...errors import Interrupted
from ...results import Result
from .grammar import pairs


def host_value(shell: Any, source: str) -> object:
    first, *rest = source.split(".")
    try:
        value = shell.user_ns[first]
        for part in rest:
            value = getattr(value, part)
    except (KeyError, AttributeError):
        guess = suggest(source, shell.user_ns)
        raise FlagError(f"The notebook has no variable {source!r}.{guess}") from None
    return value


def run_cell(shell: Any, box: Sandbox, args: argparse.Namespace, code: str) -> None:
    inputs = {target: host_value(shell, source) for target, source in pairs(args.input)}
    outputs = pairs(args.output)
    if args.result is not None and not args.result.isidentifier():
        raise FlagError(f"--result takes a variable's name, not {args.result!r}.")
    options = {"timeout": args.timeout, "cwd": args.cwd}
    if args.language == "python":
        for name, value in inputs.items():
            box.put(name, value)
        result, notices = rendered(
            shell, box, lambda show: box.run(code, on_output=show, on_input=_asker(show), **options)
        )
    else:
        if outputs:
            raise FlagError("-o is for Python cells. For a bash cell's output, use --result VAR.")
        env: Any = inputs
        result, notices = rendered(
            shell, box, lambda show: box.shell(code, env=env, on_output=show, **options)
        )
    if args.result:
        shell.user_ns[args.result] = result
    names = shell.user_ns.keys() - shell.user_ns_hidden.keys()
    notices += [
        hint.worded(box.internal.front_end.wording) for hint in hints(result, names, box.policy)
    ]
    conclude(shell, result, notices, args.no_raise_error)
    if result.success:
        shell.user_ns.update({target: box.get(source) for target, source in outputs})


def rendered(
    shell: Any, box: Sandbox, call: Callable[[Renderer], Result]
) -> tuple[Result, list[str]]:
    """Make a call with its output in the cell. Returns also the notices not yet shown."""
    page = ShellPage(shell)
    renderer = Renderer(page, f"nb-sandbox-{id(box):x}")
    try:
        result = call(renderer)
    except Interrupted as interrupt:
        result = interrupt.result
        if result.status != "interrupted":
            # The code ended by itself just then, but the user still wants Run All to stop.
            renderer.finish()
            raise
    except BaseException:
        for text in renderer.finish():
            show_notice(page, text)
        raise
    return result, renderer.finish()


def conclude(shell: Any, result: Result, notices: list[str], carry_on: bool = False) -> None:
    page = ShellPage(shell)
    if result.success:
        for text in notices:
            show_notice(page, text)
    elif carry_on and result.status != "interrupted":
        page.write("stderr", "\n".join(failures.report(result, notices)[2]) + "\n")
    else:
        raise failures.failure(result, notices)


def _asker(renderer: Renderer) -> Callable[[str, bool], str]:
    def ask(prompt: str, password: bool) -> str:
        renderer.catch_up()
        try:
            # So that the sandbox can't pass its question off as Jupyter's or the system's.
            return getpass.getpass(f"[sandbox] {prompt}") if password else builtins.input(prompt)
        except NotImplementedError:
            raise EOFError from None

    return ask
