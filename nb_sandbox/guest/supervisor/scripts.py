"""The shell code around a cell, and the reader of the state that it writes. No I/O.

The shell loads the session from one descriptor, waits for the cell on a second, and writes its
state to a third as it ends. The cell reaches ``eval`` as one quoted word, so only the shell
parses it. Our own commands are quoted builtins, which no alias, function or PATH can change.
"""

from __future__ import annotations

import os
import re

from ..session import difference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict

    from ..session import Changes

    Tables = Dict[str, Dict[str, str]]

LOAD, CELL, STATE = 60, 61, 62

# `&& :` keeps `set -e` and an ERR trap from acting on the status that __nb_save passes through.
_SAVE = "{ __nb_save && :; } 2>/dev/null"
_END = "\\printf '\\0'"
_BASH_SAVE = (
    "__nb_save() { \\builtin local __nb_status=$?; if [[ $BASH_SUBSHELL = 0 ]]; "
    "then \\builtin unset __nb_code; { "
    + "".join(
        f"\\builtin {command}; \\builtin {_END}; "
        for command in ("pwd", "umask", "declare -p", "alias -p", "declare -F", "declare -f")
    )
    + '\\builtin echo "${!:-}"; \\builtin jobs -rl; '
    + f'}} >|/proc/$$/fd/{STATE} || :; fi; \\builtin return "$__nb_status"; }}'
)
_SH_SAVE = (
    "__nb_save() { __nb_status=$?; { "
    + "".join(
        f"\\command {command}; \\command {_END}; "
        for command in ("pwd", "umask", "export -p", "alias", ":", ":")
    )
    + f'}} >|/proc/$$/fd/{STATE} || :; return "$__nb_status"; }}'
)
# A cell's own EXIT trap replaces ours, and `exec` runs none. Watching each command slows loops,
# so it is done only for cells that mention either.
_RISKY = re.compile(r"\b(?:exec|trap|source)\b|(?:^|[;&|\s])\.\s")
_WATCH = (
    "__nb_watch() { if [[ ${__nb_last-} = *trap* ]]; then "
    '\\builtin eval "\\builtin set -- $(\\builtin trap -p EXIT)"; '
    f'[[ ${{3-}} = *__nb_save* ]] || \\builtin trap "{_SAVE}; ${{3-}}" EXIT; '
    "__nb_save || :; fi; "
    "__nb_last=$BASH_COMMAND; [[ $__nb_last != 'exec '* ]] || __nb_save || :; }\n"
    "\\builtin trap '{ __nb_watch \"$_\"; } 2>/dev/null' DEBUG\n"
)

_VALUE = r"""(?:[^\n"'$\\]+|"[^"\\]*(?:\\.[^"\\]*)*"|\$'[^'\\]*(?:\\.[^'\\]*)*'|'[^']*'|\\.|\$)*"""
_VARIABLE = re.compile(rf"(?:declare -(\S+)|export) ([^=\n]+)(=?)({_VALUE})\n", re.DOTALL)
_OPTIONS = re.compile(r'^declare -\S+ BASHOPTS="([\w:]+)"$', re.MULTILINE)
_ALIAS = re.compile(rf"(?:alias )?(?:-- )?([^=\n]+)=({_VALUE})\n", re.DOTALL)
_QUOTED = re.compile(
    r""""([^"\\]*(?:\\.[^"\\]*)*)"|\$'([^'\\]*(?:\\.[^'\\]*)*)'|'([^']*)'|\\(.)""", re.DOTALL
)
_ESCAPES = dict(zip(b"abEefnrtv", (bytes([code]) for code in b"\a\b\033\033\f\n\r\t\v")))

_is_kept = re.compile(
    "(?!(_|BASHOPTS|BASHPID|LINENO|PWD|RANDOM|SECONDS|SHELLOPTS|SHLVL)$)[A-Za-z_][A-Za-z0-9_]*"
).fullmatch
_BUILT_IN = re.compile(
    "BASH(_.*)?|__nb_.*|COMP_WORDBREAKS|DIRSTACK|EPOCHREALTIME|EPOCHSECONDS|E?UID|FUNCNAME|GROUPS"
    "|HISTCMD|HOSTNAME|(HOST|MACH|OS)TYPE|IFS|OPTERR|OPTIND|PIPESTATUS|POSIXLY_CORRECT|PPID|PS4"
    "|SRANDOM"
)


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def command(bash: bool) -> str:
    """The argument of ``-c``: one line, so that the shell's line numbers are the cell's."""
    if not bash:
        return f'. /proc/$$/fd/{LOAD}; \\. /proc/$$/fd/{CELL}; \\eval "$__nb_code"'
    return (
        f"\\builtin . /proc/$$/fd/{LOAD}; \\builtin . /proc/$$/fd/{CELL}; "
        f'\\builtin eval "$__nb_code"'
    )


def loader(tables: Tables, bash: bool) -> str:
    """Shell code that brings the session back. Env and cwd come with the process itself."""
    aliases = [f"\\alias {quote(name)}={text}" for name, text in tables["aliases"].items()]
    if not bash:
        return "\n".join([_SH_SAVE, f"trap '{_SAVE}' EXIT", "trap 'exit 130' INT", *aliases, ""])
    return "\n".join(
        [
            f"exec {LOAD}<&-",
            _BASH_SAVE,
            f"trap '{_SAVE}' EXIT",
            "{ :",
            "shopt -s extglob",
            # In a sourced file, one line that the shell can't read would end all the others.
            *(f"\\builtin eval {quote(text)}" for text in tables["variables"].values()),
            *(f"\\builtin eval {quote(text)}" for text in tables["functions"].values()),
            *(f"\\builtin {alias}" for alias in aliases),
            "\\builtin shopt -u extglob",
            *_options(tables["place"].get("shopt", "")),
            "} 2>/dev/null\n",
        ]
    )


def _options(names: str) -> list[str]:
    """``names`` is a BASHOPTS, which has the options that are on."""
    if not names:
        return ["\\builtin shopt -s expand_aliases"]
    wanted = " ".join(map(quote, names.split(":")))
    return ["\\builtin shopt -u ${BASHOPTS//:/ }", f"\\builtin shopt -s {wanted}"]


def cell(code: str, bash: bool, merge_stderr: bool, before: str) -> str:
    script = f"{before}__nb_code={quote(code)}\n"
    if merge_stderr:
        script += "\\command exec 2>&1\n"
    if bash:
        script += f"\\command exec {CELL}<&-\n" + (_WATCH if _RISKY.search(code) else "")
    return script


def changes(before: Tables, state: bytes, bash: bool) -> Changes | None:
    """How a shell that started from ``before`` changed it. None if it wrote no whole state."""
    parts = os.fsdecode(state).split("\0")
    if len(parts) != 7:
        return None
    cwd, umask, variables, aliases, names, functions, _ = parts
    env, plain = _variables(variables)
    # A shell passes on the variables that it can't name, and doesn't list them.
    shown = {k: v for k, v in before["env"].items() if _is_kept(k)}
    place = {**before["place"], "umask": umask.strip()}
    if cwd.startswith("/"):
        place["cwd"] = cwd[:-1]
    for options in _OPTIONS.findall(variables)[:1]:
        place["shopt"] = options
    found: Changes = {
        "env": difference(shown, env),
        "place": difference(before["place"], place),
        "aliases": difference(before["aliases"], dict(_ALIAS.findall(aliases))),
    }
    if bash:
        found["variables"] = difference(before["variables"], plain)
        found["functions"] = difference(before["functions"], _functions(names, functions))
    return found


def jobs(state: bytes) -> str:
    """The part of a state that ``ShellJobs`` reads."""
    return os.fsdecode(state.rpartition(b"\0")[2])


def _variables(listing: str) -> tuple[dict[str, str], dict[str, str]]:
    env, plain = {}, {}
    for flags, name, assigned, value in _VARIABLE.findall(listing):
        if not _is_kept(name):
            continue
        array = "a" in flags or "A" in flags
        if ("x" in flags or not flags) and not array:
            if assigned:
                env[name] = _unquote(value)
        elif not _BUILT_IN.fullmatch(name):
            # Not read-only, so that a cell with `readonly A=1` can be run again.
            plain[name] = f"declare -{flags.replace('r', '') or '-'} {name}{assigned}{value}"
    return env, plain


def _functions(names: str, listing: str) -> dict[str, str]:
    heads = [f"\n{line.split(' ', 2)[-1]} () \n" for line in names.splitlines()]
    listing = "\n" + listing
    starts = [0]
    for head in heads[1:]:
        starts.append(max(listing.find(head, starts[-1] + 1), starts[-1]))
    return {
        head[1:-5]: listing[start:end].strip("\n")
        for head, start, end in zip(heads, starts, [*starts[1:], len(listing)])
        if not head.startswith("\n__nb_") and "local __nb_" not in listing[start:end]
    }


def _unquote(word: str) -> str:
    if word[:1] == '"' and "\\" not in word:
        return word[1:-1]
    return _QUOTED.sub(_unquote_part, word)


def _unquote_part(match: re.Match[str]) -> str:
    double, dollar, single, escaped = match.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])', r"\1", double)
    if dollar is not None:
        return os.fsdecode(re.sub(rb"\\([0-7]{1,3}|.)", _unescape, os.fsencode(dollar)))
    return single if single is not None else escaped


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8)]) if code.isdigit() else _ESCAPES.get(code[0], code)
