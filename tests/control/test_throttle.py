import re

from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.control.cells.throttle import ALLOWANCE, Throttle


def shown(writes, pause):
    throttle, pieces, now = Throttle(0), [], 0
    for stream, text in writes:
        now += pause
        if throttle.due is not None and throttle.due <= now:
            pieces += throttle.release(now)
        pieces += throttle.feed(stream, text, now)
    return pieces + throttle.release(now)


def test_a_slow_log_is_never_cut_however_long_it_runs():
    writes = [("stdout", f"epoch {n}\n" * 10) for n in range(20_000)]
    assert shown(writes, pause=0.2) == writes


def test_a_fast_progress_bar_is_thinned_and_ends_on_its_last_state():
    pieces = shown([("stderr", f"\r{n}%") for n in range(10_000)], pause=0.001)
    assert 100 < len(pieces) < 250 and pieces[-1] == ("stderr", "\r9999%")


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["stdout", "stderr"]),
            st.sampled_from(["a", "b\n"]),
            st.integers(1, 300_000),
        ),
        max_size=6,
    )
)
def test_every_character_is_shown_or_counted(spec):
    writes = [(stream, text * count) for stream, text, count in spec]
    pieces = shown(writes, pause=0)
    seen = sum(len(text) for stream, text in pieces if stream != "notice")
    counted = [re.match(r"[\d,]+", text)[0] for stream, text in pieces if stream == "notice"]
    assert seen + sum(int(n.replace(",", "")) for n in counted) == sum(len(t) for _, t in writes)
    assert seen < 1.1 * ALLOWANCE
