"""Fuzzes all that the host does with a guest's frames, from the decoder to a ``Result``.

python -m tests.fuzz.link -max_total_time=600
"""

import contextlib
import json
import queue
import sys

with (
    __import__("atheris").instrument_imports(include=["nb_sandbox"])
    if __name__ == "__main__"
    else contextlib.nullcontext()
):
    from nb_sandbox import SandboxError, SandboxPolicy
    from nb_sandbox.client import files, variables
    from nb_sandbox.client.client import Guest
    from nb_sandbox.core.status import Status, _ask
    from nb_sandbox.engines import PROTECTIONS, Container, Protection
    from nb_sandbox.protocol import wire

POLICY = SandboxPolicy(max_output="1k", max_value="1m")
WORDS = """
type end display value clear input tool variable id size data metadata text/plain text/html
display_id update wait prompt password name error message traceback exit stopped timeout
interrupted disk died kept notes reason oom notices cwd errno filename failure unstarted starting
began missing too_large refused variables matches start text entries path total memory cpu
processes env standby no_standby
""".split()  # noqa: SIM905
ATOMS = [None, True, False, 0, 1, 2, -9, 137, 1 << 70, 1.5, float("nan"), "", "\ud800\x1b]", [], {}]
ERROR = {"name": "E", "message": "m", "traceback": "t", "exit": 1}
DEATH = {"exit": -9, "kept": True, "notes": ["n"], "oom": True, "reason": "r"}
TALK = [
    {"type": "display", "id": 1, "data": {"text/plain": "a"}, "display_id": "d", "update": False},
    {"type": "value", "data": {"text/plain": "a"}, "metadata": {}},
    {"type": "clear", "id": 2, "wait": True},
    {"type": "input", "id": 3, "prompt": "?", "password": False},
    {"type": "tool", "id": 4, "name": "f", "size": 0},
    {"type": "variable", "size": 0},
    {"type": "end", "error": ERROR},
    {
        "type": "end",
        "variables": [["a", "b", "c"]],
        "matches": [["a", "b"]],
        "start": 0,
        "text": "",
    },
]
REPLIES = [
    {"exit": 1, "stopped": "timeout", "oom": True, "cwd": "/", "notices": ["n"]},
    {"exit": None, "died": DEATH, "cwd": "/"},
    {"errno": "ENOENT", "filename": "f"},
    {"unstarted": "ENOENT"},
    {"path": "/", "entries": [["a", True, 1]], "total": 1},
    {"memory": 1, "cpu": 1, "processes": 1, "cwd": "/", "env": {"A": "b"}, "no_standby": "r"},
]
CALLS = [
    lambda guest: guest.python("", None, 0, str, lambda *_: "", {"f": print}),
    lambda guest: guest.program({"op": "shell"}, "", [b"x"], 0, str),
    lambda guest: variables.get(guest, "x"),
    lambda guest: variables.listing(guest),
    lambda guest: variables.complete(guest, "x", 1),
    lambda guest: files.read(guest, "x"),
    lambda guest: files.listing(guest, "x"),
    lambda guest: repr(_ask(guest, Status(name=None, state="idle", policy=POLICY))),
]


class Replay(Container):
    """Answers the first request with fixed bytes, and ends."""

    id = "replay"
    protections = dict.fromkeys(PROTECTIONS, Protection(True, ""))

    def __init__(self, answer):
        self._answer, self._sent, self._stream = answer, 0, queue.SimpleQueue()

    def send(self, data):
        self._sent += 1
        if self._sent == 2:
            self._stream.put(self._answer)
            self._stream.put(b"")

    def receive(self):
        return self._stream.get()

    def kill(self):
        self._stream.put(b"")

    def explain(self):
        return ""

    def disown(self):
        pass


def _bent(value, pick):
    """`value` with here and there a part swapped for something of another type."""
    if pick(8) == 1:
        return [*ATOMS, *WORDS][pick(len(ATOMS) + len(WORDS))]
    if isinstance(value, dict):
        extra = {WORDS[pick(len(WORDS))]: ATOMS[pick(len(ATOMS))]} if pick(4) == 1 else {}
        return {name: _bent(part, pick) for name, part in value.items()} | extra
    return [_bent(part, pick) for part in value] if isinstance(value, list) else value


def check(data):
    """Whatever arrives, the call returns or raises one of the documented errors."""
    rest = iter(data)

    def pick(count):
        return next(rest, 0) % count

    def raw():
        return bytes(pick(256) for _ in range(pick(24)))

    def bent(options):
        return json.dumps(_bent(options[pick(len(options))], pick)).encode()

    call, stream = CALLS[pick(len(CALLS))], b""
    for _ in range(pick(8)):
        step = pick(8)
        if step < 4:
            payload = bent(TALK)
            stream += wire.encode(1, wire.DATA, wire.COUNT.pack(len(payload)) + payload)
        elif step == 4:
            stream += wire.encode(
                1, wire.MESSAGE, bent([{"died": DEATH}, {"size": 1}, {"began": 1}])
            )
        else:
            stream += raw() if step == 5 else wire.encode(pick(3), pick(10), raw())
    guest = Guest(Replay(stream + wire.encode(1, wire.CLOSE, bent(REPLIES))), POLICY, False)
    try:
        with contextlib.suppress(SandboxError, OSError), guest.trusting_nothing():
            call(guest)
    finally:
        guest.close()


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
