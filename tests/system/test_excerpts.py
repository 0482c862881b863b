import random

import pytest

from nb_sandbox.system.excerpts import HeadAndTail, Tail, excerpt


def joined(pieces):
    return "".join(data for _, data in pieces)


def writes(seed):
    rng = random.Random(seed)
    sizes = [rng.choice([0, 1, 7, 300, 5000]) for _ in range(rng.randrange(30))]
    return [(rng.choice(["out", "err"]), "".join(rng.choices("abcdefg\n", k=n))) for n in sizes]


def test_a_long_text_keeps_both_ends_and_counts_the_rest():
    assert excerpt("abc", 3) == "abc"
    assert excerpt("a" * 500 + "z" * 500, 45) == "aaaa\n[... 992 characters left out ...]\nzzzz"


@pytest.mark.parametrize("limit", [0, 10, 1000, 20_000, None])
def test_output_is_a_head_and_a_tail_and_the_rest_is_counted(limit):
    for seed in range(30):
        kept, whole = HeadAndTail(limit), joined(writes(seed))
        sure = "".join(kept.add(*piece) for piece in writes(seed))
        head, tail = joined(kept.head), joined(kept.tail.pieces)
        assert sure == head
        assert head + tail == whole[: len(head)] + whole[len(head) + kept.tail.left_out.total() :]
        assert len(head + tail) == (len(whole) if limit is None else min(len(whole), limit))


def test_a_tail_keeps_the_last_lines():
    for seed in range(30):
        tail = Tail(1 << 30, max_lines=5)
        for piece in writes(seed):
            tail.add(*piece)
        assert joined(tail.pieces) == "\n".join(joined(writes(seed)).split("\n")[-6:])


def test_changes_of_stream_bound_the_number_of_pieces():
    kept = HeadAndTail(2000, switch_cost=99)
    for at in range(1000):
        kept.add("out" if at % 2 else "err", b"x")
    assert (len(kept.head), len(kept.tail.pieces)) == (11, 10)
    assert kept.tail.left_out == {"out": 490, "err": 489}
