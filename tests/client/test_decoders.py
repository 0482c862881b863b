"""The fuzz targets, on seeded input."""

import random

from tests.fuzz import link, tree, widgets


def test_the_host_withstands_any_frames_and_shows_no_secret():
    source = random.Random(0)
    shown = [link.check(source.randbytes(200)) for _ in range(800)]
    # Else the target would have stopped reaching the code that it is for.
    for sign in ("a *** b", link.SECRET, "'status': 'ok'", "broke the protocol"):
        assert sum(sign in each for each in shown) >= 5, sign


def test_the_host_withstands_any_stream_of_a_folder():
    source = random.Random(0)
    for _ in range(500):
        tree.check(source.randbytes(200))


def test_the_page_gets_only_safe_state_of_any_widgets():
    source = random.Random(0)
    reached = repr([widgets.check(source.randbytes(300)) for _ in range(100)])
    for sign in ("<section", "'children': ['IPY", "'outputs': [{", "sandboxed-", "\u29f5"):
        assert sign in reached, sign
