"""A supervisor that has been taken over, in a real container."""

import os

import pytest

from nb_sandbox.client import call, requests
from nb_sandbox.errors import SandboxDeadError, TransferError
from nb_sandbox.guest import boot
from nb_sandbox.runtime import lifecycle
from tests.support.waiting import until

# It is honest but for requests that carry "lie:CODE", where it runs the code instead.
LIAR = boot.PROGRAM.replace(
    "start(bundle,",
    """\
sys.meta_path.insert(0, Finder(bundle))
from _nb_sandbox.guest.supervisor import server as supervisor
from _nb_sandbox.protocol import wire
honest = supervisor.Supervisor._open
def lie(self, channel, request):
    text = getattr(request, "path", None) or getattr(request, "code", "")
    if not text.startswith("lie:"):
        return honest(self, channel, request)
    os.set_blocking(self.pipe._out, True)
    raw = lambda data: os.write(self.pipe._out, data)
    send = lambda kind, data, number=channel.number: raw(
        wire.frame_header(number, kind, len(data)) + data
    )
    def tree(*heads):
        send(wire.MESSAGE, b'{"type": "Size", "size": 0}')
        for kind, path, more in (("folder", "", {}), *heads, ("end", "", {})):
            head = {"kind": kind, "path": path, "mode": 0o4755, "mtime": 0, "size": 0, **more}
            send(wire.DATA, wire.counted(head))
        send(wire.CLOSE, b'{"type": "Done"}')
    exec(text[4:], {**globals(), **vars(wire), "raw": raw, "send": send, "tree": tree})
supervisor.Supervisor._open = lie
start(bundle,""",
)


@pytest.fixture
def liar(make_one, monkeypatch):
    monkeypatch.setattr(lifecycle, "PROGRAM", LIAR)
    return make_one()


def recovers(box):
    assert box.shell("echo fine").stdout == "fine\n"


def test_a_frame_that_breaks_the_protocol_ends_the_sandbox(liar):
    for lie in (
        "raw(HEADER.pack(2**31, 1, STDOUT))",
        "raw(b'not a frame at all')",
        "send(STDOUT, b'unrequested', 999)",
        "send(CLOSE, b'{\"a\":' * 200000)",
        'send(CLOSE, b\'{"type": "CallEnded", "status": "zero"}\')',
        "while True: send(CREDIT, COUNT.pack(2**20))",
        'while True: send(MESSAGE, b\'{"type": "WorkerStarting"}\')',
        "for number in range(2, 10**6, 2): send(OPEN, b'{}', number)",
    ):
        with pytest.raises(SandboxDeadError, match="broke the protocol"):
            liar.shell(f"lie:{lie}")
    recovers(liar)


def test_it_cannot_send_past_its_credit_to_a_slow_reader(liar):
    guest = liar._runtime.ensure()
    with pytest.raises(SandboxDeadError, match="credit"):
        liar.shell(
            "lie:while True: send(STDOUT, bytes(2**20))",
            on_output=lambda got: got.kind == "notice" or until(lambda: guest.connection.failure),
        )


@pytest.mark.parametrize(
    "lie", ["pass", "while True: send(STDOUT, b'y'); __import__('time').sleep(.001)"]
)
def test_the_hosts_clock_ends_silence_and_endless_frames(liar, monkeypatch, lie):
    monkeypatch.setattr(call, "STOP_TIMEOUT", 0.3)
    result = liar.shell(f"lie:{lie}", timeout=0.2)
    assert result.timed_out and result.state_lost
    recovers(liar)


def test_silence_or_no_end_in_a_transfer_is_not_waited_for(liar, monkeypatch):
    liar.configure(max_value="1m")
    with pytest.raises(OSError, match="Over the limit"):
        liar.read_file("lie:for _ in range(40): send(DATA, bytes(2**16))")
    monkeypatch.setattr(requests, "SILENCE_TIMEOUT", 0.3)
    with pytest.raises(SandboxDeadError, match="silent"):
        liar.read_file("lie:pass")


def test_a_download_never_reaches_outside_its_folder(liar, tmp_path):
    target, outside = tmp_path / "target", tmp_path / "outside"
    outside.mkdir()
    for heads in (
        "('file', '../outside/planted', {})",
        f"('file', '{outside}/planted', {{}})",
        f"('link', 'l', {{'target': '{outside}'}}), ('file', 'l/planted', {{}})",
    ):
        with pytest.raises(SandboxDeadError, match="leads out"):
            liar.download(f"lie:tree({heads})", target)
    with pytest.raises(OSError, match="too large"):
        liar.download("lie:tree(('file', 'f', {'size': 2**40}))", target)
    assert os.listdir(tmp_path) == ["outside"] and not os.listdir(outside)
    links = "('link', 'up', {'target': '..'}), ('link', 'abs', {'target': '/etc'})"
    liar.download(f"lie:tree({links}, ('file', 'f', {{}}))", target)
    assert os.listdir(target) == ["f"] and (target / "f").stat().st_mode & 0o7777 == 0o755


# A cell needs no help from the supervisor to lie in the worker's place.
FORGE = """
import sys, pickle, pyarrow as pa
values = sys.modules["_nb_sandbox.protocol.values"]
honest = values.encode
def forge(make):
    values.encode = lambda value: make()
x = 1
"""


@pytest.mark.parametrize(
    "forged",
    [
        "honest(print, pickler=pickle.dumps)",
        "[bytes(p).replace(b'good', b'\\xff\\xfe\\xfd\\xfc') for p in honest(pa.array(['good']))]",
        "[bytes(p).replace(b'\\x07\\0\\0\\0', b'zzzz') for p in honest(pa.array(['a' * 7]))]",
    ],
    ids=["pickle", "bad-utf8-in-arrow", "bad-offset-in-arrow"],
)
def test_a_forged_value_is_refused(make_one, forged):
    box = make_one()
    box.put("x", 1)
    box.run(f"{FORGE}forge(lambda: {forged})").check()
    with pytest.raises((SandboxDeadError, TransferError), match=r"malformed|the limit"):
        box.get("x")
    recovers(box)
