"""What each tool takes: described to the model, and checked against what it sends."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...api.status import allowed_hosts
from ...config.destinations import describe
from ...config.parsing import suggest
from ...config.policy import SandboxPolicy

READ_ONLY = ("read_file", "read_job", "list_jobs", "show_changes")
"""The tools that change nothing."""

DEFAULT_WAIT = 30.0
"""Seconds that a job's tool waits for a text or a port, unless the model says."""


class InvalidCall(Exception):
    """The model's call can't be carried out. The message tells the model why."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    description: str
    required: bool = False

    def schema(self) -> dict[str, Any]:
        items = {"items": {"type": "string"}} if self.type == "array" else {}
        return {"type": self.type, **items, "description": self.description}

    def read(self, value: Any) -> object:
        # Models often quote numbers and switches.
        if isinstance(value, str) and self.type != "string":
            value = _parsed(value.lower() if self.type == "boolean" else value)
        kind = type(value)
        if self.type == "string" and kind is str:
            return self._checked_text(value)
        if self.type == "boolean" and kind is bool:
            return value
        is_texts = kind is list and all(type(each) is str for each in value)
        if self.type == "array" and is_texts and (value or not self.required):
            return [self._checked_text(each) for each in value]
        if kind in (int, float) and 0 < value < math.inf:
            if self.type == "number":
                return min(value, 1e9)
            if self.type == "integer" and value == int(value):
                return int(min(value, 1e18))
        raise InvalidCall(f"{self.name} must be {_EXPECTED[self.type]}.")

    def _checked_text(self, text: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InvalidCall(f"{self.name} holds half of a surrogate pair.") from None
        if "\0" in text and self.name not in ("content", "old_text", "new_text", "text"):
            raise InvalidCall(f"{self.name} holds a NUL character.")
        return text


_EXPECTED = {
    "string": "a string",
    "boolean": "true or false",
    "number": "a number above 0",
    "integer": "a whole number, 1 or more",
    "array": "a list of one or more strings",
}


def _parsed(text: str | bytes) -> object:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    parameters: tuple[Parameter, ...]

    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {each.name: each.schema() for each in self.parameters},
            "required": [each.name for each in self.parameters if each.required],
            "additionalProperties": False,
        }

    def read(self, arguments: object) -> dict[str, Any]:
        """The checked arguments. Raises ``InvalidCall``, which ends with the tool's usage."""
        try:
            return self._read(arguments)
        except InvalidCall as error:
            usage = ", ".join(
                f"{each.name} ({each.type}{'' if each.required else ', optional'})"
                for each in self.parameters
            )
            raise InvalidCall(f"{error} {self.name} takes {usage or 'no arguments'}.") from None

    def _read(self, arguments: object) -> dict[str, Any]:
        if isinstance(arguments, str | bytes):
            try:
                arguments = json.loads(arguments.strip() or "{}", strict=False)
            except (ValueError, RecursionError) as error:
                raise InvalidCall(f"The arguments are not valid JSON: {error}.") from None
        given = {} if arguments is None else arguments
        if not isinstance(given, Mapping):
            raise InvalidCall("The arguments must be a JSON object.")
        known = {each.name: each for each in self.parameters}
        for name in given:
            if name not in known:
                shown = str(name)[:80]
                raise InvalidCall(f"There is no argument {shown!r}.{suggest(shown, known)}")
        for each in self.parameters:
            if each.required and given.get(each.name) is None:
                raise InvalidCall(f"{each.name} is missing.")
        return {name: known[name].read(value) for name, value in given.items() if value is not None}


def signatures(
    policy: SandboxPolicy, jobs: bool, install: bool, turns: bool
) -> dict[str, Signature]:
    """The tools that ``policy`` allows."""
    limit = f" The default, and the most, is {policy.timeout:g}." if policy.timeout else ""
    timeout = Parameter("timeout", "number", f"Seconds after which it is stopped.{limit}")
    path = Parameter("path", "string", "Absolute, or relative to the current folder.", True)
    where = f"It starts in {policy.cwd}. {_network(policy)}"
    servers = "use start_job for those, and for servers" if jobs else "start servers with &"
    if policy.allow_commands is None:
        running = [
            Signature(
                "run_python",
                "Run Python in a sandbox, as a notebook cell. Variables and imports carry over to "
                "later calls. Returns what it prints, the value of its last expression and any "
                f"plots. {where}",
                (Parameter("code", "string", "The Python to run.", True), timeout),
            ),
            Signature(
                "run_shell",
                "Run bash in the sandbox. The current folder and exported variables carry over to "
                "later calls, and are shared with run_python. There is no terminal and no input; "
                f"{servers}. {where}",
                (Parameter("command", "string", "The bash to run.", True), timeout),
            ),
        ]
    else:
        running = [
            Signature(
                "run_program",
                "Run a program in a sandbox, with no shell. The programs allowed are: "
                f"{', '.join(policy.allow_commands)}. {where}",
                (Parameter("argv", "array", "The program, then its arguments.", True), timeout),
            )
        ]
    files = [
        Signature(
            "read_file",
            "Read a text file in the sandbox, with each line's number and a tab before it. Read a "
            "long one in ranges. Also shows an image, or lists a folder.",
            (
                path,
                Parameter("start_line", "integer", "The first line to show, counted from 1."),
                Parameter("end_line", "integer", "The last line to show."),
            ),
        ),
        Signature(
            "write_file",
            "Create or replace a text file in the sandbox. Missing folders are made.",
            (path, Parameter("content", "string", "The whole text of the file.", True)),
        ),
        Signature(
            "edit_file",
            "Replace text in a file in the sandbox. old_text must match exactly, and in only one "
            "place unless replace_all is true.",
            (
                path,
                Parameter("old_text", "string", "The text to find, with no line numbers.", True),
                Parameter("new_text", "string", "The text to put in its place.", True),
                Parameter("replace_all", "boolean", "Replace every match."),
            ),
        ),
    ]
    of_jobs = _of_jobs(policy) if jobs and policy.allow_commands is None else []
    optional = *of_jobs, *_OF_TURNS * turns, *[_INSTALL] * install
    return {each.name: each for each in (*running, *files, *optional)}


_OF_TURNS = (
    Signature(
        "mark_point",
        "Mark the sandbox as it is now, before work that may go wrong. It replaces the last point.",
        (),
    ),
    Signature(
        "show_changes",
        "List the files that have changed since the marked point, with their diff.",
        (Parameter("paths", "array", "Show only these files or folders, and more of each."),),
    ),
    Signature(
        "go_back",
        "Put the variables, environment, current folder and files back to the marked point, and "
        "end the processes that were started since. Earlier ones go on. All work since the point "
        "is lost. The point stays marked.",
        (),
    ),
)


_INSTALL = Signature(
    "install_packages",
    "Install Python packages in the sandbox, from the user's package index. Use this in place of "
    "pip. They can be imported at once.",
    (Parameter("packages", "array", "Names, such as polars or numpy<3.", True),),
)


def _of_jobs(policy: SandboxPolicy) -> list[Signature]:
    job = Parameter("job", "integer", "The job's number.", True)
    wait_for = Parameter("wait_for", "string", "Wait until it writes this text, such as a prompt.")
    port = Parameter("port", "integer", "Wait until this TCP port is listening.")
    most = f" The most is {policy.timeout:g}." if policy.timeout else ""
    timeout = Parameter(
        "timeout",
        "number",
        f"Seconds to wait, by default {DEFAULT_WAIT:g}. If it is given with nothing else to wait "
        f"for, wait for the job's end. The job goes on afterwards.{most}",
    )
    return [
        Signature(
            "start_job",
            "Start bash in the background of the sandbox, in the current folder: a server, a long "
            "build or an interactive program. Returns the job's number and its first output.",
            (
                Parameter("command", "string", "The bash to run.", True),
                Parameter(
                    "terminal", "boolean", "Give it a terminal, as a REPL or debugger needs."
                ),
                wait_for,
                port,
                timeout,
            ),
        ),
        Signature(
            "read_job",
            "Return what a job has written since it was last read, and whether it is running.",
            (job, wait_for, port, timeout),
        ),
        Signature(
            "send_to_job",
            "Type text into a job and press Enter, then return its new output. A terminal echoes "
            "the text. A lone control character, such as \\u0003 for Ctrl-C, gets no Enter.",
            (
                job,
                Parameter("text", "string", "What to type.", True),
                Parameter("enter", "boolean", "Set it to false to leave out Enter."),
                Parameter("eof", "boolean", "End its input afterwards, as Ctrl-D does."),
                wait_for,
                timeout,
            ),
        ),
        Signature("kill_job", "End a job and every process that it started.", (job,)),
        Signature("list_jobs", "List the jobs, with those that a command left running.", ()),
    ]


def _network(policy: SandboxPolicy) -> str:
    keys = describe(policy.secrets)
    keys = (
        keys and f" These variables hold placeholders that work as keys in HTTPS headers: {keys}."
    )
    if policy.network is True or policy.engine_network:
        return f"It can reach the internet.{keys}"
    if hosts := allowed_hosts(policy):
        return f"It can reach only these hosts: {hosts}.{keys}"
    return "It has no network."
