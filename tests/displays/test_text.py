import random

import pytest

from nb_sandbox.displays import TextFilter, plain

from .checks import check_text


@pytest.mark.parametrize(
    "text",
    [
        "plain\ttext é 日本語 🎉\r\n",
        "\x1b[1;31mred\x1b[0m \x1b[38;2;1;2;3mtrue colour\x1b[m",
        "\r 50%|█████     |\x1b[K\n\x1b[A\x1b[2K\x1b[1G\b\b",
    ],
)
def test_colours_and_progress_bars_are_kept(text):
    assert plain(text) == text
    check_text(text, range(len(text)))


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b]52;c;ZXZpbA==\x07",
        "\x1b]0;title\x1b\\",
        "\x1b]8;;https://example.com\x9c",
        "\x1bP$q m\x1b\\",
        "\x1b_Ga=T;AAAA\x1b\\",
        "\x1b[2J\x1b[H\x1b[6n\x1b[21t\x1b[?1049h\x1b[>4;2m\x1b[999A",
        "\x1bc\x1b(0\x1b#8",
        "\x00\x05\x07\x0e\x7f\x90\x9b\x9d",
    ],
)
def test_other_controls_are_removed_however_they_are_cut(sequence):
    text = f"a{sequence}b"
    assert plain(text) == "ab"
    for cut in range(len(text)):
        check_text(text, [cut])


def test_a_removal_never_makes_a_new_sequence():
    assert plain("\x1b\x00]0;title\x07") == "]0;title"


def test_a_stray_opener_hides_only_its_own_line():
    assert plain("a\x1b]b\nc") == "a\nc"


def test_an_endless_control_string_is_not_stored():
    stream = TextFilter()
    assert [stream.feed(chunk) for chunk in ("a\x1b]52;", "x" * 10**6)] == ["a", ""]
    assert len(repr(vars(stream))) < 100
    assert stream.feed("\x07b") == "b"


def test_lone_surrogates_are_replaced():
    assert plain("a\udcffb") == "a\ufffdb"


def test_any_text_comes_out_safe_and_the_same_in_any_chunks():
    source, pieces = random.Random(0), [*"\x1b\x1b[]P\\\x07\x9c\n ;?1mKa\ud800", "\x1b[", "1" * 63]
    for _ in range(1000):
        text = "".join(source.choices(pieces, k=source.randrange(20)))
        check_text(text, source.sample(range(40), source.randrange(8)))
