import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.protocol import wire

quick = settings(derandomize=True, max_examples=50, deadline=None, database=None)
frames = st.lists(st.tuples(st.integers(0, 2**32 - 1), st.integers(1, 8), st.binary(max_size=50)))


def encode(channel, kind, payload):
    """As ``HostPipe.post`` and ``Connection`` write a frame."""
    return wire.frame_header(channel, kind, len(payload)) + payload


def fed(data, size):
    decoder = wire.Decoder()
    return [f for at in range(0, len(data), size) for f in decoder.feed(data[at : at + size])]


@quick
@given(frames, st.integers(1, 200))
def test_frames_arrive_whole_however_the_stream_is_cut(sent, size):
    assert fed(b"".join(encode(*frame) for frame in sent), size) == sent


@quick
@given(st.binary(max_size=60), st.integers(1, 20))
def test_any_bytes_give_frames_that_they_start_with_or_a_protocol_error(data, size):
    try:
        found = fed(data, size)
    except wire.ProtocolError:
        return
    assert data.startswith(b"".join(encode(*frame) for frame in found))


def test_an_oversized_frame_is_refused_at_its_header_and_the_decoder_stays_failed():
    decoder = wire.Decoder()
    with pytest.raises(wire.ProtocolError):
        decoder.feed(wire.HEADER.pack(wire.MAX_FRAME + 1, 1, wire.DATA))
    with pytest.raises(wire.ProtocolError):
        decoder.feed(encode(1, wire.DATA, b"fine"))


@pytest.mark.parametrize(
    "payload", [b"", b"[]", b"\xff", b"{", b'{"a":' * 100_000, b"1" * 10**6], ids=len
)
def test_a_message_must_be_a_json_object(payload):
    with pytest.raises(wire.ProtocolError):
        wire.load(payload)


def test_neither_end_can_write_a_frame_that_the_other_would_refuse():
    assert fed(encode(1, wire.DATA, bytes(wire.MAX_FRAME)), 1 << 16)[0][2] == bytes(wire.MAX_FRAME)
    with pytest.raises(ValueError, match="too large"):
        wire.frame_header(1, wire.DATA, wire.MAX_FRAME + 1)
