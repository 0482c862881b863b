"""``ShellJobs``: lets ``$!``, ``jobs``, ``kill %1`` and ``wait`` reach jobs of earlier cells.

Each cell has a shell of its own, which knows only its own children. So it gets functions in front
of the three builtins, in which its own jobs come first.
"""

from __future__ import annotations

import contextlib
import os
import re

from ...protocol.messages import RUN_FOLDER
from . import loop, processes
from .scripts import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Collection, Iterator

MAX_JOBS = 100
FOLDER = f"{RUN_FOLDER}/jobs"
"""Has the exit status of each job that has ended, in a file named by its process id."""

_LISTED = re.compile(r"^(?:\[(\d+)\][+-]?)? +(\d{1,9}) +(.*)$", re.MULTILINE)
_TOKEN = re.compile(
    r"""\\.|\$[$!']|\$?\(\(?|<<<|<<(-?)[ \t]*((?:\\.|'[^']*'|"[^"]*"|[^\s;&|<>()])+)|["'`)\n]"""
    r"|(?<![^\s;&|(])#",
    re.DOTALL,
)
_BRACKETS = {"(": ["("], "((": ["(", "(("], "`": ["`"], '"': ['"']}
_LITERAL_ENDS = {"'": r"[^']*'", "$'": r"(?:\\.|[^'\\])*'", "#": r"[^\n]*"}
_FUNCTIONS = {
    "kill": """function kill {
        \\builtin local __nb_word __nb_found __nb_pid __nb_words __nb_count=0
        for __nb_word; do
            __nb_find "$__nb_word" || { __nb_words[__nb_count++]=$__nb_word; \\builtin continue; }
            for __nb_pid in "${__nb_found[@]}"; do __nb_words[__nb_count++]=$__nb_pid; done
        done
        \\builtin kill ${__nb_words[@]+"${__nb_words[@]}"}
    }""",
    "jobs": """function jobs {
        \\builtin local __nb_job __nb_pid
        for __nb_job in ${__nb_jobs[@]+"${!__nb_jobs[@]}"}; do
            \\builtin kill -0 ${__nb_jobs[__nb_job]} 2>/dev/null || \\builtin continue
            __nb_pid=${__nb_jobs[__nb_job]%% *}
            case "$*" in
                -p|-pr|-rp) \\builtin echo "$__nb_pid";;
                -l) \\builtin echo "[$__nb_job]  $__nb_pid ${__nb_texts[__nb_job]}";;
                ""|-r) \\builtin echo "[$__nb_job]   ${__nb_texts[__nb_job]}";;
            esac
        done
        \\builtin jobs "$@"
    }""",
    "wait": """function wait {
        \\builtin local __nb_word __nb_found __nb_pid __nb_status=0
        [[ $# != 0 && $1 != -* ]] || { \\builtin wait "$@"; \\builtin return; }
        for __nb_word; do
            __nb_pid=$__nb_word
            ! __nb_find "$__nb_word" || __nb_pid=${__nb_found[${#__nb_found[@]} - 1]}
            if [[ " $__nb_known " = *" $__nb_pid "* ]]; then
                while [[ -e /proc/$__nb_pid ]]; do \\command -p sleep 0.02; done
                [[ -s $__nb_folder/$__nb_pid ]] || \\command -p sleep 0.1
                \\builtin read -r __nb_status <"$__nb_folder/$__nb_pid" || __nb_status=127
            else
                \\builtin wait "$__nb_word" && __nb_status=0 || __nb_status=$?
            fi
        done
        \\builtin return "$__nb_status"
    }""",
}
# Fails unless the word names an earlier cell's job, which one that has named the shell's own never
# does. `jobs` without -p, and `name=(...)`, would make the shell forget its jobs that have ended.
_FIND = """__nb_find() {
    [[ $1 = %* && $__nb_own != *" $1 "* ]] || \\builtin return 1
    if \\builtin jobs -p "$1" >/dev/null 2>&1; then __nb_own+="$1 "; \\builtin return 1; fi
    \\builtin local __nb_job=${1#%}
    case $__nb_job in ""|%|+) __nb_job=$__nb_latest;; *[!0-9]*|0*) \\builtin return 1;; esac
    [[ -n ${__nb_jobs[__nb_job]-} ]] || \\builtin return 1
    IFS=' ' \\builtin read -ra __nb_found <<<"${__nb_jobs[__nb_job]}"
}"""


class ShellJob:
    def __init__(self, text: str) -> None:
        self.text = text
        self.children: list[processes.Child] = []

    def command(self) -> str:
        """The shell's listing has the state first."""
        words = " ".join(self.text.split()[1:])
        # Only the first line of a compound command is read.
        return words if words.endswith("&") else f"{words} ..."

    def pids(self) -> list[int]:
        """Never one that has ended, since it may be another process's by now."""
        return [child.pid for child in self.children if child.status is None]


class ShellJobs:
    def __init__(self) -> None:
        self._jobs: dict[int, ShellJob] = {}
        self._known: list[int] = []
        self._last = ""

    def take(self, report: str) -> list[ShellJob]:
        """Return the new jobs, given the ``$!`` of a shell that has ended and its ``jobs -rl``."""
        last, _, listing = report.partition("\n")
        if not re.fullmatch(r"[0-9]{1,9}", last):
            return []
        self._last, job, started = last, None, []
        for number, pid, text in _LISTED.findall(listing)[:MAX_JOBS]:
            if number:
                self._jobs = {key: each for key, each in self._jobs.items() if each.pids()}
                job = ShellJob(text) if len(self._jobs) < MAX_JOBS else None
                if job:
                    self._jobs[max(self._jobs, default=0) + 1] = job
                    started.append(job)
            elif job:
                job.text += f" {text}"
            child = processes.adopt(int(pid)) if job else None
            if job and child:
                job.children.append(child)
                self._known.append(child.pid)
                loop.Task(_record_end(child))
        for pid in self._known[: -4 * MAX_JOBS]:
            with contextlib.suppress(OSError):
                os.unlink(f"{FOLDER}/{pid}")
        del self._known[: -4 * MAX_JOBS]
        return started

    def prepare(self, code: str, functions: Collection[str]) -> tuple[str, str]:
        """Return the cell, and what to run before it. ``functions`` has the user's own."""
        if not self._last:
            return code, ""
        running = {number: job for number, job in self._jobs.items() if job.pids()}
        known = " ".join(map(str, self._known))
        lines = [
            f"__nb_last_job={self._last} __nb_latest={max(running, default=0)} __nb_jobs=()",
            f"__nb_known='{known}' __nb_own=' ' __nb_folder={FOLDER}",
            _FIND,
            *(text for name, text in _FUNCTIONS.items() if name not in functions),
        ]
        for number, job in running.items():
            pids = " ".join(map(str, job.pids()))
            lines.append(f"__nb_jobs[{number}]='{pids}' __nb_texts[{number}]={quote(job.text)}")
        # In a sourced file, one line that the shell can't read would end all the others.
        return with_last_job(code), "\\builtin eval " + quote("\n".join(lines)) + "\n"


async def _record_end(child: processes.Child) -> None:
    status = await child.wait()
    with contextlib.suppress(OSError):
        os.makedirs(FOLDER, exist_ok=True)
        # A cell may have put a pipe in its place, which must not hold up the supervisor.
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK | os.O_NOFOLLOW
        with open(os.open(f"{FOLDER}/{child.pid}", flags, 0o644), "w", encoding="ascii") as file:
            file.write(f"{128 - status if status < 0 else status}\n")


def with_last_job(code: str) -> str:
    """Give ``$!`` a default wherever the shell would expand it, as it can't be assigned."""
    for at in reversed(list(_last_job_uses(code, 0, len(code), [""])) if "$!" in code else []):
        code = code[:at] + "${!:-${__nb_last_job-}}" + code[at + 2 :]
    return code


def _last_job_uses(code: str, at: int, end: int, within: list[str]) -> Iterator[int]:
    """``within`` has the quotes and brackets that are open, or ``<<`` for a here-document."""
    documents: list[tuple[str, str]] = []
    while token := _TOKEN.search(code, at, end):
        text, at = token[0], token.end()
        if text == "$!":
            yield token.start()
        elif text == (")" if "(" in within[-1] else within[-1]):
            within.pop()
        elif text.startswith(("$(", "`")):
            within += _BRACKETS[text.lstrip("$")]
        elif within[-1] in ('"', "<<"):
            at = at if text[0] == "\\" or text == "$$" else token.start() + 1
        elif text in _BRACKETS:
            within += _BRACKETS[text]
        elif text in _LITERAL_ENDS:
            literal = re.compile(_LITERAL_ENDS[text], re.DOTALL).match(code, at, end)
            at = literal.end() if literal else end
        elif token[2] and "((" in within:
            at = token.start() + 2
        elif token[2]:
            documents.append((token[1], token[2]))
        elif text == "\n":
            for dash, word in documents:
                name = re.sub(r"""['"\\]""", "", word)
                last_line = ("^\t*" if dash else "^") + re.escape(name) + "$"
                found = re.compile(last_line, re.MULTILINE).search(code, at, end)
                if name == word:
                    yield from _last_job_uses(code, at, found.start() if found else end, ["<<"])
                at = found.end() if found else end
            documents = []
