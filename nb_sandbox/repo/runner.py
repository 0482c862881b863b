"""One run of pytest in a checkout: the ids that go in, and the hostile record that comes out."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..api import arguments
from ..protocol.text import one_line
from ..results import OnOutput
from . import plugin
from .checkout import Checkout, complaint
from .errors import RepoError
from .reports import RANKS, Report

MAX_RECORD = 64 << 20
MAX_EVENTS = 1_000_000

_MODULE = "nb_sandbox_pytest"
_START = f"import sys; sys.path.append(sys.argv.pop()); import {_MODULE} as m; sys.exit(m.main())"


def listed(ids: Iterable[str]) -> list[str]:
    """Also takes one id, or a list as JSON text, which is how SWE-bench's data has them."""
    if isinstance(ids, str):
        try:
            ids = json.loads(ids) if ids.lstrip().startswith("[") else [ids]
        except ValueError as error:
            raise ValueError(f"The ids look like a JSON list, but are none: {error}.") from None
    given = list(ids)
    for each in given:
        if not isinstance(each, str):
            raise TypeError(f"A test's id is text, such as 'test_a.py::test_b', not {each!r:.80}.")
    return list(dict.fromkeys(filter(None, (each.lstrip("\ufeff").strip() for each in given))))


def run(
    checkout: Checkout,
    ids: list[str] | None,
    timeout: float | None,
    args: Sequence[str],
    on_output: OnOutput | None,
) -> Report:
    if isinstance(args, str):
        raise TypeError("args is a list of pytest's arguments, such as ['-k', 'parse'].")
    if ids == []:
        return Report({}, {}, [], None, "")
    box, scratch = checkout.box, checkout.scratch
    request = {
        "ids": ids and list(map(plugin.normal, ids)),
        "args": list(map(arguments.path, args)),
    }
    box.write_file(f"{scratch}/{_MODULE}.py", Path(plugin.__file__).read_bytes())
    box.write_file(f"{scratch}/request.json", json.dumps(request))
    box.write_file(f"{scratch}/record", "")
    result = checkout.run(
        *(checkout.python, "-c", _START, scratch),
        # Bytecode is matched by size and by the second, so it can outlive a quick, small patch.
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        timeout=timeout,
        on_output=on_output,
        merge_stderr=True,
    )
    try:
        outcomes, messages, ending = _events(checkout.read(f"{scratch}/record", MAX_RECORD))
    except (OSError, ValueError) as error:
        outcomes, messages, ending = {}, {}, f"The record of the tests can't be read: {error}."
    if ending == "no pytest":
        raise RepoError(
            f"The sandbox's {checkout.python} has no pytest. Add it with packages=['pytest']."
        )
    if result.status not in ("ok", "error"):
        problem = complaint(result)
    elif ending == "finished" and result.returncode in (0, 1, 5):
        problem = ""
    elif ending in ("", "finished"):
        problem = f"pytest ended early, with status {result.returncode}. See the output."
    else:
        problem = ending
    return Report(outcomes, messages, ids, result, problem)


def _events(record: bytes) -> tuple[dict[str, str], dict[str, str], str]:
    """Each id's outcome and message, and how the run ended."""
    if record.count(b"\n") > MAX_EVENTS:
        raise ValueError(f"it has over {MAX_EVENTS:,} lines")
    outcomes: dict[str, str] = {}
    messages, ending = {}, ""
    for line in io.BytesIO(record):
        if not line.endswith(b"\n"):
            break  # The run was killed while it wrote this one.
        event, name, message = _event(line)
        if event in ("finished", "no pytest"):
            ending = ending or event
        elif name not in outcomes or RANKS.index(event) < RANKS.index(outcomes[name]):
            outcomes[name], messages[name] = event, one_line(message, 300)
    for name, event in outcomes.items():
        if event == "began":
            outcomes[name], messages[name] = "error", "The run ended during this test."
    if outcomes and ending == "no pytest":
        raise ValueError("it contradicts itself")
    return outcomes, {name: text for name, text in messages.items() if text}, ending


def _event(line: bytes) -> tuple[str, str, str]:
    try:
        match json.loads(line) if len(line) < 1 << 20 else None:
            case [str(event), str(name), str(text)] if event in (*RANKS, "finished", "no pytest"):
                return event, name, text
    except (ValueError, RecursionError):
        pass
    raise ValueError("something other than pytest wrote to it")
