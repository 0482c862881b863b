"""The fuzz targets, on seeded input."""

import random
from collections import Counter

from tests.fuzz import link, tree, widgets


def test_the_host_withstands_any_frames_and_shows_no_secret():
    source = random.Random(0)
    shown = [link.check(source.randbytes(200)) for _ in range(1000)]
    # Else the target would have stopped reaching the code that it is for.
    for sign in ("a *** b", link.SECRET, "'status': 'ok'", "broke the protocol"):
        assert sum(sign in each for each in shown) >= 5, sign


def test_the_host_withstands_any_stream_of_a_folder():
    source = random.Random(0)
    ends = [tree.check(source.randbytes(200)) for _ in range(300)]
    made = Counter(kind for _, kinds in ends for kind in kinds)
    assert min(made[kind] for kind in ("file", "folder", "link", "skipped")) >= 10, made
    refusals = repr([refusal for refusal, _ in ends])
    for sign in ("leads out", "not a path", "too large", "Not a directory", "unknown kind"):
        assert sign in refusals, sign


def test_the_page_gets_only_safe_state_of_any_widgets():
    source = random.Random(0)
    reached = repr([widgets.check(source.randbytes(300)) for _ in range(100)])
    for sign in ("<section", "'children': ['IPY", "'outputs': [{", "sandboxed-", "\u29f5"):
        assert sign in reached, sign
