"""Damaged streams give a value or one of the two errors, and never take the process down."""

import contextlib
import random
import warnings

import polars as pl
import pytest

from nb_sandbox.protocol.values import Malformed, Unsendable, nodes
from nb_sandbox.protocol.values.stream import HEAD, LARGE, LENGTH

from .test_values_samples import SAMPLES, dumps, loads

SIZED = (nodes.BIG_INT, nodes.STR, nodes.BYTES, nodes.BYTEARRAY, nodes.RAW, nodes.RECORD)
EDGES = [
    -1,
    0,
    1,
    2,
    3,
    8,
    127,
    255,
    2**15,
    2**28 - 1,
    2**31 - 1,
    2**32,
    2**55,
    2**63 - 1,
    -(2**63),
]


def split(body):
    """The [tag, number, payload] of each node in one chunk."""
    tokens, at = [], 0
    while at + HEAD.size <= len(body):
        tag, number = HEAD.unpack_from(body, at)
        size = max(number, 0) if tag in SIZED else 0
        at += HEAD.size + size
        tokens.append([tag, number, body[at - size : at]])
    return tokens


def join(tokens):
    return b"".join(
        HEAD.pack(tag, len(payload) if tag in SIZED else number) + payload
        for tag, number, payload in tokens
    )


def end_of(tokens, at):
    """Where the node that starts at `at` ends, as near as damaged tokens can tell."""
    waiting = 1
    while waiting > 0 and at < len(tokens):
        tag, number, payload = tokens[at]
        at, waiting = at + 1, waiting - 1
        if tag == nodes.RECORD:
            waiting += len(nodes.BUILDERS.get(payload.decode("latin-1"), (None, ()))[1])
        elif tag == nodes.COLUMNS:
            return len(tokens)
        elif nodes.LIST <= tag <= nodes.DICT:
            waiting += number * (2 if tag == nodes.DICT else 1)
    return at


BODIES = {name: dumps(value)[LENGTH.size :] for name, value in SAMPLES.items()}
DONORS = [split(body) for body in BODIES.values()]
BY_TAG = {}
for donor in DONORS:
    for start, (donor_tag, _, _) in enumerate(donor):
        BY_TAG.setdefault(donor_tag, []).append((donor, start))


def mutate(body, rng):
    """Damage that keeps the framing whole, so that it reaches the builders."""
    tokens = split(body)
    if not tokens:
        return body
    at = rng.randrange(len(tokens))
    tag, number, payload = token = tokens[at]
    choice = rng.random()
    if choice < 0.4 or tag in (nodes.NONE, nodes.RECORD, nodes.COLUMNS):
        alike = tag in BY_TAG and rng.random() < 0.8
        donor, start = rng.choice(BY_TAG[tag if alike else nodes.RECORD])
        tokens[at : end_of(tokens, at)] = donor[start : end_of(donor, start)]
    elif tag not in SIZED:
        token[1] = rng.choice([*EDGES, number ^ 1, number // 2])
    elif choice < 0.55:
        token[2] = (payload * 2)[: rng.randrange(min(2 * len(payload), LARGE - 1) + 1)]
    else:
        width = rng.choice([1, 1, 4, 8])
        spot = rng.randrange(len(payload) // width + 1) * width
        patch = rng.choice([*EDGES, rng.getrandbits(63)]).to_bytes(8, "little", signed=True)
        token[2] = (payload[:spot] + patch[:width] + payload[spot + width :])[: len(payload)]
    return join(tokens)


def survive(body):
    """Decode one chunk and use the value as a notebook would. Returns whether there was one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            value = loads(LENGTH.pack(len(body)) + body, limit=1 << 21)
        except (Malformed, Unsendable, EOFError):
            return False
        if type(value).__module__.startswith("pyarrow") and hasattr(value, "validate"):
            value.validate(full=True)
        # A valid value may still be one that its library can't print, such as a year past 9999.
        with contextlib.suppress(Exception, pl.exceptions.PanicException):
            repr(value)
        return True


def test_a_damaged_stream_gives_a_value_or_a_clear_error():
    rng = random.Random(0)
    outcomes = [survive(mutate(body, rng)) for body in BODIES.values() for _ in range(10)]
    assert 0.05 < sum(outcomes) / len(outcomes) < 0.6


def test_a_stream_that_is_cut_short_never_gives_a_value():
    data = dumps([SAMPLES["frame"], b"x" * LARGE, 1])
    for size in random.Random(0).sample(range(len(data)), 20):
        with pytest.raises(EOFError):
            loads(data[:size])
